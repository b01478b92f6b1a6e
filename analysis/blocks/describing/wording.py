"""Words and fields that several descriptions share."""

from typing import Any

from analysis.core.options import Role
from analysis.core.text import Message, msg
from analysis.estimators.fit import Test
from analysis.results.fields import P, test_cells
from analysis.results.table import Field, ResultTable

LEVEL = 0.05

GROUP_ROLE = Role(msg("By group"), wants="categorical")


WELCH = msg("Welch’s t test")
WELCH_ANOVA = msg("Welch’s analysis of variance")
MANN_WHITNEY = msg("Mann–Whitney test")
KRUSKAL_WALLIS = msg("Kruskal–Wallis test")


def test_row(name: Message, test: Test) -> dict[str, Any]:
    return {"test": name, **test_cells(test)}


def tests_table(rows: list[dict[str, Any]], help: Message) -> ResultTable:
    fields = [
        Field("test", msg("Test"), "text"),
        Field("statistic", msg("Statistic"), "statistic"),
        Field("df", msg("df"), "short"),
    ]
    if any("denominator_df" in row for row in rows):
        fields.append(Field("denominator_df", msg("Residual df"), "short"))
    return ResultTable("tests", msg("Tests of a difference"), (*fields, P), rows, help)


def verdict(test: Message, p: float) -> Message:
    """What a test of no difference lets one say."""
    if p < LEVEL:
        return msg("Chance alone would rarely give such a difference ({test}, p {p:p_is}).", test=test, p=p)
    if p >= LEVEL:
        return msg(
            "Chance alone could give such a difference ({test}, p {p:p_is}); that does not show there is none.",
            test=test,
            p=p,
        )
    return msg("The difference cannot be tested: there are too few values, or they do not vary.")
