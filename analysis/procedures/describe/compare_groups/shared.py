"""What independent and paired comparisons both show."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.describing import wording
from analysis.blocks.describing.margin import margin_sentence
from analysis.blocks.describing.statistics import MEAN_FIELDS, MEAN_HELP, MEDIAN_FIELDS
from analysis.blocks.describing.wording import against
from analysis.core.errors import Refusal
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import Action, changed
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, msg
from analysis.estimators.means import TTest, holm
from analysis.estimators.proportions import Estimate
from analysis.estimators.ranks import RankTest
from analysis.procedures.describe.compare_groups.options import CompareOptions
from analysis.results.fields import N, P, interval
from analysis.results.figure import Bracket
from analysis.results.result import Notice
from analysis.results.table import Field, ResultTable

Row = dict[str, Any]
MOST_IN_PAIRS = 12
MOST_BRACKETS = 6
MOST_PAIRS_NAMED = 4
DIFFERENCE = msg("Difference")
DIFFERENCE_FIELDS = Field("difference", DIFFERENCE, "precise"), interval("precise")
HOLM_METHOD = msg("Comparisons two by two were corrected for their number by Holm’s method.")
SHIFT_METHOD = msg("Rank tests were accompanied by the Hodges–Lehmann difference and its interval.")
SHIFT_NOTE = msg(
    "Beside a rank test, the difference is Hodges and Lehmann’s. Beside a t test, it is that of the means."
)


def groups_table(
    title: Text, heading: Text, names: Sequence[Text], rows: list[Row], notes: tuple[Text, ...]
) -> ResultTable:
    """From `statistics_of` each group."""
    named = [{"group": name, **row} for name, row in zip(names, rows, strict=True)]
    fields = Field("group", heading, "text"), N, *MEAN_FIELDS, *MEDIAN_FIELDS
    return ResultTable("groups", title, fields, named, MEAN_HELP, notes)


def limits_row(found: Estimate) -> Row:
    return {"difference": found.value, "low": found.low, "high": found.high}


def limits_of(row: Row) -> Estimate:
    return Estimate(row["difference"], row["low"], row["high"])


def t_row(name: Message, test: TTest) -> Row:
    return {
        "test": name,
        **limits_row(test.with_limits),
        "se": test.se,
        "statistic": test.t,
        "df": test.df,
        "p": test.p,
    }


def rank_row(name: Message, test: RankTest, shift: Estimate) -> Row:
    title = msg("{test}, exact", test=name) if test.exact else name
    return {"test": title, **limits_row(shift), "statistic": test.statistic, "p": test.p}


def t_table(title: Text, rows: list[Row], help: Message) -> ResultTable:
    tests = wording.tests_table(rows, help)
    fields = tests.fields[0], *DIFFERENCE_FIELDS, *tests.fields[1:]
    return ResultTable(tests.key, title, fields, rows, help, (SHIFT_NOTE,))


def two_sentences(what: Text, names: Sequence[Text], texts: Sequence[Text], by_rank: bool) -> Text:
    """The reference comes first in `names` and `texts`, and last in the sentence."""
    said = {"centre": _centre(what, by_rank), "a": names[1], "b": names[0], "first": texts[1], "second": texts[0]}
    return msg("{centre} was {first} for “{a}” and {second} for “{b}”.", **said)


def _centre(what: Text, by_rank: bool) -> Text:
    if by_rank:
        return msg("The median of {what}", what=what) if what else msg("The median")
    return msg("The mean of {what}", what=what) if what else msg("The mean")


def difference_sentence(row: Row, test: Message, style: str, by_rank: bool) -> Text:
    said = {"value": wording.with_interval(limits_of(row), style), "test": wording.tested(test, row["p"])}
    if by_rank:
        return msg("The Hodges–Lehmann difference was {value}; {test}.", **said)
    return msg("The difference was {value}; {test}.", **said)


def range_sentence(
    what: Text, names: Sequence[Text], rows: list[Row], texts: Sequence[Text], by_rank: bool, test: Text
) -> Text:
    order = np.argsort([row["median" if by_rank else "mean"] for row in rows], kind="stable")
    lowest, highest = order[0], order[-1]
    said = {"a": names[lowest], "b": names[highest], "first": texts[lowest], "last": texts[highest], "test": test}
    return msg(
        "{centre} ranged from {first} for “{a}” to {last} for “{b}” ({test}).", centre=_centre(what, by_rank), **said
    )


def two_by_two(names: Sequence[Text], order: Sequence[int], compare: Callable[[int, int], Row]) -> list[Row]:
    """Each later one of `order` against each earlier one, with Holm's p."""
    rows = []
    for earlier, later in combinations(order if len(order) <= MOST_IN_PAIRS else (), 2):
        checkpoint()
        title = against(names[later], names[earlier])
        rows.append({"groups": title, "_places": (earlier, later)} | compare(later, earlier))
    return [row | {"holm": p} for row, p in zip(rows, holm(np.array([row["p"] for row in rows])), strict=True)]


def pairs_table(rows: list[Row], test: Message) -> ResultTable:
    return ResultTable(
        "pairs",
        msg("Groups two by two"),
        (Field("groups", msg("Groups"), "text"), *DIFFERENCE_FIELDS, P, Field("holm", msg("p (Holm)"), "p")),
        rows,
        msg("Many tests give many chances of a false finding. Holm’s p allows for their number: judge by it."),
        (msg("{test}. The intervals are not adjusted for the number of comparisons.", test=test), SHIFT_NOTE),
    )


def _differing(pairs: list[Row], overall_p: float) -> list[Row]:
    return [row for row in pairs if row["holm"] < SIGNIFICANCE and overall_p < SIGNIFICANCE]


def pairs_sentences(pairs: list[Row], overall_p: float) -> Iterator[Text]:
    found = [msg("{pair} (p {p:p_is})", pair=row["groups"], p=row["holm"]) for row in _differing(pairs, overall_p)]
    if len(found) > MOST_PAIRS_NAMED:
        yield msg("After Holm’s correction, {n} of the {total} pairs differed.", n=len(found), total=len(pairs))
    elif found:
        yield msg("After Holm’s correction, a difference remained for: {pairs}.", pairs=found)


def pair_brackets(pairs: list[Row], overall_p: float) -> list[Bracket]:
    """With Holm's p, over the pairs that differ."""
    shown = _differing(pairs, overall_p)
    if len(shown) > MOST_BRACKETS:
        return []
    texts = (msg("adjusted p {p:p_is}", p=row["holm"]) for row in shown)
    return [Bracket(min(row["_places"]), max(row["_places"]), text) for row, text in zip(shown, texts, strict=True)]


def margin_sentences(name: Text, row: Row, style: str, options: CompareOptions) -> Iterator[Text]:
    if options.margin is not None:
        yield margin_sentence(name, limits_of(row), options.margin, options.worse, style)


def require_no_margin(options: CompareOptions) -> None:
    if options.margin is not None:
        raise Refusal(msg("A non-inferiority margin needs two groups. Filter the others out, or clear the margin."))


def ranks_notice(code: str, finding: Text, options: CompareOptions) -> Notice:
    why = msg("A test of means is then less reliable, so the conclusion uses medians and a rank test.")
    return Notice(code, finding, why, "info", (Action(msg("Compare the means"), changed(options, summary="mean")),))


def skewness_notice(skewness: float, options: CompareOptions) -> Notice:
    return ranks_notice("skewed", msg("The skewness is {x:statistic}, beyond the limit of ±1.", x=skewness), options)
