"""R's call for each of the everyday tests, found by the name that a result gives it."""

from collections.abc import Sequence

import numpy as np

from analysis.blocks.describing import association, wording
from analysis.blocks.describing.testing import SEVERAL, TWO_MEANS
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.fisher import SIMULATED_TABLES
from analysis.estimators.ranks import MOST_FOR_EXACT
from analysis.results.table import Row
from analysis.scripts.part import Part

# Between two p-values that are each drawn from random tables.
SIMULATION_GAP = 0.02
TESTS = msg("Tests")

ON_COUNTS: dict[Text, str] = {
    association.CHI_SQUARE: "chisq.test({counts}, correct = FALSE)",
    association.FISHER: "fisher.test({counts}, workspace = 2e7)",
    association.SIMULATED: f"fisher.test({{counts}}, simulate.p.value = TRUE, B = {SIMULATED_TABLES})",
}
ON_GROUPS: dict[Text, str] = {
    TWO_MEANS["welch"][0]: "t.test({y} ~ {group}, d)",
    TWO_MEANS["pooled"][0]: "t.test({y} ~ {group}, d, var.equal = TRUE)",
    # Once logistf is loaded, oneway.test no longer reads a plain formula.
    SEVERAL["welch"][0]: "oneway.test(quote({y} ~ {group}), d)",
    SEVERAL["pooled"][0]: 'anova(lm({y} ~ {group}, d))[["Pr(>F)"]][1]',
    wording.KRUSKAL_WALLIS: "kruskal.test({y} ~ {group}, d)",
}


def p_of(call: str) -> str:
    return call if call.endswith("]") else f"{call}$p.value"


def rank_p(samples: str, values: Floats, paired: bool = False) -> str:
    """Of two samples, or of differences. R's own exact test takes no ties."""
    sizes = np.abs(values[values != 0]) if paired else values
    if len(sizes) > MOST_FOR_EXACT:
        return f"wilcox.test({samples}, exact = FALSE, correct = FALSE)$p.value"
    if len(np.unique(sizes)) == len(values):
        return f"wilcox.test({samples}, exact = TRUE)$p.value"
    return f"exact_ranks({samples})"


def check_tests(part: Part, rows: Sequence[tuple[Text, str, Row]]) -> None:
    """Each expression gives a p."""
    drawn = [each for each in rows if each[2]["test"] == association.SIMULATED]
    part.check("tests", TESTS, [each for each in rows if each not in drawn], ["p"])
    if drawn:
        part.say(msg("This p is drawn from random tables, so it is compared more loosely: within 0.02."))
        part.run("set.seed(1)")
        part.check("drawn", association.SIMULATED, drawn, ["p"], names=["drawn_p"], tolerance=SIMULATION_GAP, unit=1)
