"""The script of a cross-table."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.blocks.describing import wording
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.procedures.describe.crosstab import independent, paired, read_counts, risks
from analysis.procedures.describe.crosstab.counts import Counts
from analysis.procedures.describe.crosstab.options import CrosstabOptions
from analysis.results.result import Result
from analysis.results.table import ResultTable, Row
from analysis.scripts.everyday import ON_COUNTS, check_tests, p_of
from analysis.scripts.part import LIMITS, Part
from analysis.scripts.syntax import vector

TESTS: dict[Text, str] = {
    **{name: p_of(call.format(counts="counts")) for name, call in ON_COUNTS.items()},
    independent.COCHRAN: "mantelhaen.test(strata, correct = FALSE)$p.value",
    independent.ARMITAGE: "prop.trend.test(tall[, 1], rowSums(tall))$p.value",
    paired.MCNEMAR: "mcnemar.test(counts, correct = FALSE)$p.value",
    wording.EXACT_MCNEMAR: "binom.test(counts[1, 2], counts[1, 2] + counts[2, 1])$p.value",
}


def crosstab(table: Table, options: CrosstabOptions, result: Result, language: str) -> Iterator[Part]:
    counts, part = read_counts(table, options)[1], Part(language, options.id)
    _read(part, counts)
    tests = [(row["test"], TESTS[row["test"]], row) for row in result["tests"].rows if _has_equal(row, counts)]
    if any(name == independent.ARMITAGE for name, _, _ in tests):
        part.run(f"tall <- {'counts' if len(counts.columns) == 2 else 't(counts)'}")
    check_tests(part, tests)
    if counts.event is not None and not options.paired:
        _measures(part, counts, result)
    yield part


def _has_equal(row: Row, counts: Counts) -> bool:
    if row["test"] == wording.EXACT_MCNEMAR:
        return bool(counts.pooled[0, 1] + counts.pooled[1, 0])
    if row["test"] == independent.COCHRAN:
        return bool((counts.cells.sum(axis=(1, 2)) > 1).sum() > 1)
    return row["test"] in TESTS


def _read(part: Part, counts: Counts) -> None:
    """The data are the table's cells, which say less of any patient than their rows would."""
    stratum, row, column = np.indices(counts.cells.shape).reshape(3, -1) + 1.0
    names = []
    for key, groups, values in (("rows", counts.rows, row), ("columns", counts.columns, column)):
        part.data.require_no_id(name := groups.factor.name if groups.factor else key)
        names.append(part.data.categories(name, values, groups.titles, groups.name))
    formula = f"{part.data.numbers('patients', counts.cells.ravel())} ~ {' + '.join(names)}"
    part.run(f"counts <- xtabs({formula}, d)", "print(counts)")
    if counts.strata:
        part.run(
            f"strata <- xtabs({formula} + {part.data.serial(stratum, counts.strata.name)}, d)",
            "strata <- strata[, , apply(strata, 3, sum) > 1, drop = FALSE]",
        )


def _by_comparison(table: ResultTable) -> Iterator[dict[Text, Row]]:
    starts = [index for index, row in enumerate(table.rows) if "estimate" not in row]
    for start, end in zip(starts, [*starts[1:], len(table.rows)], strict=True):
        yield {row["measure"]: row for row in table.rows[start + 1 : end]}


def _measures(part: Part, counts: Counts, result: Result) -> None:
    assert counts.event is not None
    comparisons, crude = risks.comparisons_of(counts), result["measures"]
    sides = vector(map(str, (counts.event + 1, 2 - counts.event)))
    cells = [
        f"c({row + 1}, {counts.reference + 1}), {sides}" for row in range(len(counts.rows)) if row != counts.reference
    ]
    ratios: list[tuple[Text, str, Row]] = []
    differences: list[tuple[Text, str, Row]] = []
    for own, comparison, rows in zip(cells, comparisons, _by_comparison(crude), strict=True):
        differences.append((comparison.title, f"risk_difference(counts[{own}])", rows[risks.RISK_DIFFERENCE]))
        for name, function in ((risks.RISK_RATIO, "risk_ratio"), (risks.ODDS_RATIO, "odds_ratio")):
            # With an empty cell, the limits are of another kind.
            row = rows[name] if comparison.crude.all() else {"estimate": rows[name]["estimate"]}
            ratios.append(
                (msg("{name}: {level}", name=comparison.title, level=name), f"{function}(counts[{own}])", row)
            )
    part.check("ratios", crude.title, ratios, LIMITS, ratios=True)
    part.check("differences", risks.RISK_DIFFERENCE, differences, LIMITS)
    if counts.strata and len(counts.cells) > 1:
        _adjusted(part, cells, comparisons, result["mantel_haenszel"])


def _adjusted(part: Part, cells: Sequence[str], comparisons: list[risks.AgainstReference], table: ResultTable) -> None:
    rows = [
        (comparison.title, f"common_odds_ratio(strata[{own}, ])", printed[risks.ODDS_RATIO])
        for own, comparison, printed in zip(cells, comparisons, _by_comparison(table), strict=True)
    ]
    part.check("adjusted", table.title, rows, LIMITS, ratios=True)
