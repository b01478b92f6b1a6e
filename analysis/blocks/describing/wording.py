"""Words and fields that several descriptions share."""

from collections.abc import Sequence
from math import isnan
from typing import Any

from analysis.core.number_format import SIGNIFICANCE, ratio_style
from analysis.core.options import Role
from analysis.core.text import Message, Text, compose, joined, msg, number, plural, with_semicolons
from analysis.estimators.fit import Test
from analysis.estimators.proportions import Estimate
from analysis.results.fields import P, test_cells
from analysis.results.table import STYLE, Field, ResultTable

GROUP_ROLE = Role(msg("By group"), wants="categorical")


WELCH = msg("Welch’s t test")
WELCH_ANOVA = msg("Welch’s analysis of variance")
MANN_WHITNEY = msg("Mann–Whitney test")
NEWCOMBE_METHOD = msg("Differences between proportions were given with Newcombe’s score intervals.")
PAIRED_SHARES_METHOD = msg("Differences between paired proportions were given with Bonett and Price’s intervals.")
TREND, TREND_HINT = msg("Test for trend"), msg("For three or more groups, in the order of their levels.")
WILCOXON = msg("Wilcoxon’s signed-rank test")
EXACT_MCNEMAR = msg("McNemar’s exact test")
KRUSKAL_WALLIS = msg("Kruskal–Wallis test")


def with_interval(found: Estimate, style: str) -> Message:
    """“1.61 (95% CI 1.06 to 2.44)”, or the estimate alone where it has no interval."""
    style = ratio_style(found.low, found.high) if style == "ratio" else style
    value, low, high = (number(each, style) for each in (found.value, found.low, found.high))
    return value if isnan(found.low) else msg("{value} (95% CI {low} to {high})", value=value, low=low, high=high)


def points(difference: float) -> Message:
    # In French, the plural starts at 2.
    n = 2 if abs(difference) >= 0.0195 else 1
    return plural("{value:points} percentage points", "{value:points} percentage points", n, value=difference)


def in_points(found: Estimate, p: float | None = None) -> Message:
    limits = msg("95% CI {low} to {high}", low=number(found.low, "points"), high=number(found.high, "points"))
    return compose(
        "{value} ({limits})",
        value=points(found.value),
        limits=limits if p is None else with_semicolons([limits, compose("p {p:p_is}", p=p)]),
    )


def measure_row(title: Text, found: Estimate, style: str) -> dict[str, Any]:
    return {"measure": title, "estimate": found.value, "low": found.low, "high": found.high, STYLE: style}


def tested(test: Message, p: float) -> Message:
    """For the brackets that end a sentence."""
    return msg("no test was possible") if isnan(p) else msg("{test:inline}, p {p:p_is}", test=test, p=p)


def test_note(test: Message, p: float) -> tuple[Text, ...]:
    return () if isnan(p) else (msg("{test}: p {p:p_is}.", test=test, p=p),)


def against(first: Text, second: Text) -> Message:
    """Two levels that each carry their variable's name share it: “Smoking (Yes vs No)”."""
    if isinstance(first, Message) and isinstance(second, Message):
        one, other = first.arguments, second.arguments
        if one.keys() == other.keys() == {"name", "level"} and one["name"] == other["name"]:
            levels = msg("{first} vs {second}", first=one["level"], second=other["level"])
            return compose("{name} ({levels})", name=one["name"], levels=levels)
    return msg("{a} against {b}", a=first, b=second)


def test_method(*tests: Message) -> Message:
    return plural(
        "Groups were compared with a two-sided test: {tests:inline}.",
        "Groups were compared with two-sided tests: {tests:inline}.",
        len(tests),
        tests=tests,
    )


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
    if p < SIGNIFICANCE:
        return msg("Chance alone would rarely give such a difference ({test:inline}, p {p:p_is}).", test=test, p=p)
    if p >= SIGNIFICANCE:
        return msg(
            "Chance alone could give such a difference ({test:inline}, p {p:p_is}); that does not show there is none.",
            test=test,
            p=p,
        )
    return msg("The difference cannot be tested: there are too few values, or they do not vary.")


def trend_sentence(order: Sequence[Text], test: Message, p: float, slope: float) -> Message:
    """It gives the order, since a test for trend means nothing in a wrong one. A slope of 0 names no direction."""
    steps = joined(" → ", order if len(order) <= 6 else (*order[:2], "…", order[-1]))
    said = {"order": steps, "test": tested(test, p)}
    if not p < SIGNIFICANCE:
        return msg("No trend was shown in the order {order} ({test}).", **said)
    if slope > 0:
        return msg("There was an upward trend in the order {order} ({test}).", **said)
    if slope < 0:
        return msg("There was a downward trend in the order {order} ({test}).", **said)
    return msg("There was a trend in the order {order} ({test}).", **said)


def trend_method(test: Message) -> Message:
    return msg("A trend across ordered groups was tested ({test:inline}).", test=test)
