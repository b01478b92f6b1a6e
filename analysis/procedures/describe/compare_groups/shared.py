"""What independent and paired comparisons both show."""

from collections.abc import Iterator, Sequence
from math import isnan
from typing import Any

from analysis.blocks.describing import wording
from analysis.blocks.describing.comparison import SKEWED
from analysis.blocks.describing.statistics import MEAN_FIELDS, MEAN_HELP, MEDIAN_FIELDS, statistics_of
from analysis.core.text import Message, Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, TTest
from analysis.estimators.ranks import RankTest
from analysis.results.fields import N, interval
from analysis.results.result import Notice
from analysis.results.table import Field, ResultTable

# From this size on, a mean is close to normal unless its values are very skewed.
LARGE_GROUP = 30
DIFFERENCE_FIELDS = Field("difference", msg("Difference in means"), "precise"), interval("precise")


def groups_table(title: Text, heading: Text, names: Sequence[Text], parts: Sequence[Floats]) -> ResultTable:
    return ResultTable(
        "groups",
        title,
        (Field("group", heading, "text"), N, *MEAN_FIELDS, *MEDIAN_FIELDS),
        [{"group": name, **statistics_of(values)} for name, values in zip(names, parts, strict=True)],
        MEAN_HELP,
    )


def difference_row(test: TTest) -> dict[str, Any]:
    low, high = test.interval
    return {
        "difference": test.estimate,
        "se": test.se,
        "low": low,
        "high": high,
        "statistic": test.t,
        "df": test.df,
        "p": test.p,
    }


def rank_row(name: Message, test: RankTest) -> dict[str, Any]:
    return {"test": msg("{test}, exact", test=name) if test.exact else name, "statistic": test.statistic, "p": test.p}


def t_table(title: Text, rows: list[dict[str, Any]], help: Message) -> ResultTable:
    tests = wording.tests_table(rows, help)
    return ResultTable(tests.key, title, (tests.fields[0], *DIFFERENCE_FIELDS, *tests.fields[1:]), rows, help)


def difference_sentence(what: Text, first: Text, second: Text, test: TTest) -> Text:
    low, high = test.interval
    said = {"what": what, "a": first, "b": second, "difference": test.estimate}
    if isnan(low):
        return msg("{what}: the mean of “{a}” minus that of “{b}” is {difference:precise}.", **said)
    return msg(
        "{what}: the mean of “{a}” minus that of “{b}” is {difference:precise} (95% CI {low:precise} to "
        "{high:precise}).",
        **said,
        low=low,
        high=high,
    )


def skew_check(names: Sequence[Text], moments: Sequence[Moments]) -> Iterator[Notice]:
    """Skewness beyond two standard errors, in a group smaller than Cochran's rule asks: 25 times its square."""
    doubtful = [
        name
        for name, each in zip(names, moments, strict=True)
        if abs(each.skewness) > max(SKEWED, 2 * (6 / (each.n + 6)) ** 0.5)
        and each.n < max(LARGE_GROUP, 25 * each.skewness**2)
    ]
    if doubtful:
        yield Notice(
            "skewed",
            msg("The values are skewed, for so few patients, in: {names}.", names=doubtful),
            msg("A few extreme values then drive the mean and its test. Look at the plot, and prefer the rank test."),
        )
