"""Risk ratios, odds ratios and risk differences of a yes/no outcome, crude and within strata."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.contingency import Estimate
from analysis.procedures.crosstab.counts import Counts, are_matched_sets
from analysis.procedures.describing.association import SMALLEST_EXPECTED
from analysis.procedures.describing.groups import named
from analysis.procedures.describing.wording import LEVEL, interval
from analysis.results.figure import Axis, Figure, Points, Rule, Segments
from analysis.results.result import Block, Notice, Sentences
from analysis.results.table import INDENT, STRONG, STYLE, Field, ResultTable
from analysis.text import Text, msg

Row = dict[str, Any]

RISK_RATIO, ODDS_RATIO, RISK_DIFFERENCE = msg("Risk ratio"), msg("Odds ratio"), msg("Risk difference")
MEASURES = (
    (RISK_RATIO, contingency.risk_ratio, "ratio"),
    (ODDS_RATIO, contingency.odds_ratio, "ratio"),
    (RISK_DIFFERENCE, contingency.risk_difference, "percent"),
)
MEASURE_FIELDS = Field("measure", msg("Measure"), "text"), Field("estimate", msg("Estimate")), interval("number")
ADJUSTED = msg("Adjusted (Mantel–Haenszel)")
# A relative change that matters: of the odds ratio over the risk ratio, or on adjustment.
NOTABLE = 0.1
MOST_FOR_EXACT = 1_000_000


@dataclass(frozen=True, eq=False)
class Comparison:
    """One row of the table against the reference row."""

    exposed: Text
    unexposed: Text
    event: Text
    # One fourfold table for each stratum.
    strata: Floats

    @property
    def crude(self) -> Floats:
        return self.strata.sum(axis=0, keepdims=True)

    @property
    def risks(self) -> Floats:
        return self.crude[0, :, 0] / self.crude[0].sum(axis=1)

    @property
    def needs_exact(self) -> bool:
        return bool(self.crude.min() < SMALLEST_EXPECTED and self.crude.sum() <= MOST_FOR_EXACT)

    @property
    def title(self) -> Text:
        return msg("{a} against {b}", a=self.exposed, b=self.unexposed)


def comparisons_of(counts: Counts, reference: int, event: int) -> list[Comparison]:
    outcome, cells = named(counts.columns, event), counts.cells[:, :, [event, 1 - event]]
    return [
        Comparison(named(counts.rows, row), named(counts.rows, reference), outcome, cells[:, [row, reference]])
        for row in range(len(counts.rows.levels))
        if row != reference
    ]


def measure_row(title: Text, found: Estimate, style: str) -> Row:
    return {"measure": title, "estimate": found.value, "low": found.low, "high": found.high, STYLE: style}


def _measures(strata: Floats) -> list[Row]:
    return [measure_row(title, measure(strata), style) for title, measure, style in MEASURES]


def _under_headings(comparisons: list[Comparison], rows: list[list[Row]]) -> Iterator[Row]:
    for comparison, own in zip(comparisons, rows, strict=True):
        yield {"measure": comparison.title, STRONG: True}
        yield from ({**row, INDENT: True} for row in own)


def crude_blocks(comparisons: list[Comparison]) -> Iterator[Block]:
    rows = [_measures(comparison.crude) for comparison in comparisons]
    for own, comparison in zip(rows, comparisons, strict=True):
        if comparison.needs_exact:
            own.insert(
                2, measure_row(msg("Odds ratio, exact"), contingency.exact_odds_ratio(comparison.crude[0]), "ratio")
            )
    yield ResultTable(
        "measures",
        msg("Risk of “{event}”, unadjusted", event=comparisons[0].event),
        MEASURE_FIELDS,
        list(_under_headings(comparisons, rows)),
        msg(
            "The risk ratio divides the two risks, and the risk difference subtracts them. The odds ratio divides the "
            "odds, p / (1 − p). An interval that holds 1 (0 for a difference) is compatible with no association."
        ),
        (msg("In a case-control study, only the odds ratio has a meaning."),),
    )
    yield Sentences("reading", tuple(map(_reading, comparisons)))


def _reading(comparison: Comparison) -> Text:
    ratio, (first, second) = contingency.risk_ratio(comparison.crude), comparison.risks
    facts = {
        "event": comparison.event,
        "a": comparison.exposed,
        "b": comparison.unexposed,
        "first": first,
        "second": second,
    }
    if np.isnan(ratio.low):
        return msg("The risk of “{event}” is {first:percent} with “{a}” and {second:percent} with “{b}”.", **facts)
    return msg(
        "The risk of “{event}” is {first:percent} with “{a}” and {second:percent} with “{b}”: {ratio:ratio} times as "
        "high (95% CI {low:ratio} to {high:ratio}).",
        **facts,
        ratio=ratio.value,
        low=ratio.low,
        high=ratio.high,
    )


def adjusted_blocks(comparisons: list[Comparison], name: str, strata: list[Text]) -> Iterator[Block]:
    yield ResultTable(
        "mantel_haenszel",
        msg("Risk of “{event}”, adjusted for {name} (Mantel–Haenszel)", event=comparisons[0].event, name=name),
        MEASURE_FIELDS,
        list(_under_headings(comparisons, [_measures(comparison.strata) for comparison in comparisons])),
        msg(
            "Each figure is a weighted mean of the strata’s own, so it compares patients of the same stratum. It sums "
            "them up well only if the strata agree."
        ),
    )
    yield Sentences("adjusted_reading", tuple(_adjusted_reading(comparison, name) for comparison in comparisons))
    if len(comparisons) == 1 and strata:
        (only,) = comparisons
        tables = [*only.strata[:, None], only.crude, only.strata]
        rows = [
            _stratum_row(title, table) for title, table in zip((*strata, msg("Crude"), ADJUSTED), tables, strict=True)
        ]
        rows[-1][STRONG] = True
        yield _stratum_table(only, rows)
        yield _forest(only, rows)


def _adjusted_reading(comparison: Comparison, name: str) -> Text:
    adjusted = contingency.odds_ratio(comparison.strata)
    if np.isnan(adjusted.low):
        return msg(
            "{comparison}: at equal {name}, too many cells are empty for the odds ratio to have an estimate.",
            comparison=comparison.title,
            name=name,
        )
    return msg(
        "{comparison}: at equal {name}, the odds ratio is {ratio:ratio} (95% CI {low:ratio} to {high:ratio}); "
        "unadjusted, it is {crude:ratio}.",
        comparison=comparison.title,
        name=name,
        ratio=adjusted.value,
        low=adjusted.low,
        high=adjusted.high,
        crude=contingency.odds_ratio(comparison.crude).value,
    )


def _stratum_row(title: Text, strata: Floats) -> Row:
    row: Row = {"stratum": title}
    for key, (_, measure, _) in zip(("rr", "or", "rd"), MEASURES, strict=True):
        found = measure(strata)
        row |= {key: found.value, f"{key}_low": found.low, f"{key}_high": found.high}
    return row


def _stratum_table(comparison: Comparison, rows: list[Row]) -> ResultTable:
    fields = (
        Field(key, msg("{measure} (95% CI)", measure=title), style, beside=interval(style, f"{key}_"))
        for key, (title, _, style) in zip(("rr", "or", "rd"), MEASURES, strict=True)
    )
    help = msg(
        "If the strata agree with each other but not with the crude figure, the stratifying variable is a confounder. "
        "If they disagree with each other, it modifies the effect."
    )
    title = msg("In each stratum: {comparison}", comparison=comparison.title)
    return ResultTable("strata", title, (Field("stratum", msg("Stratum"), "text"), *fields), rows, help)


def _forest(comparison: Comparison, rows: list[Row]) -> Figure:
    value, low, high = np.array([(row["or"], row["or_low"], row["or_high"]) for row in rows]).T
    line = np.flatnonzero(np.isfinite(low))
    return Figure(
        "strata_plot",
        comparison.title,
        Axis(ODDS_RATIO, log=True),
        Axis(limits=(-0.6, len(rows) - 0.4), ticks=tuple(enumerate(row["stratum"] for row in rows)), reverse=True),
        (
            Rule("x", 1, colour="muted"),
            Segments(low[line], line, high[line], line),
            Points(value[line], line, marker="square"),
        ),
        msg("Each square is an odds ratio, and its line the 95% interval. A stratum with an empty cell has none."),
        wide=True,
        rows=len(rows),
    )


def risk_checks(comparisons: list[Comparison], name: str) -> Iterator[Notice]:
    for comparison in comparisons:
        if name:
            yield from _stratum_checks(comparison, name)
    pairs = [
        (contingency.odds_ratio(each.crude).value, contingency.risk_ratio(each.crude).value) for each in comparisons
    ]
    apart = [(odds, risk) for odds, risk in pairs if 0 < odds < np.inf and abs(odds / risk - 1) > NOTABLE]
    if apart:
        yield Notice(
            "common_outcome",
            msg(
                "The odds ratio ({odds:ratio}) is further from 1 than the risk ratio ({risk:ratio}).",
                odds=apart[0][0],
                risk=apart[0][1],
            ),
            msg("The two are close only when the event is rare. Do not read this odds ratio as “times the risk”."),
            "info",
        )


def _stratum_checks(comparison: Comparison, name: str) -> Iterator[Notice]:
    crude, adjusted = (contingency.odds_ratio(strata).value for strata in (comparison.crude, comparison.strata))
    if not are_matched_sets(comparison.strata) and (p := contingency.breslow_day(comparison.strata).p) < LEVEL:
        yield Notice(
            "heterogeneous_strata",
            msg(
                "{comparison}: the odds ratio differs with {name} (p {p:p_is}).",
                comparison=comparison.title,
                name=name,
                p=p,
            ),
            msg("One adjusted figure hides that. Report each stratum."),
        )
    elif 0 < adjusted < np.inf and abs(crude / adjusted - 1) > NOTABLE:
        yield Notice(
            "confounding",
            msg(
                "{comparison}: adjusting for {name} moves the odds ratio from {crude:ratio} to {adjusted:ratio}.",
                comparison=comparison.title,
                name=name,
                crude=crude,
                adjusted=adjusted,
            ),
            msg(
                "A change above 10% suggests confounding, unless the variable lies on the path from "
                "exposure to outcome."
            ),
            "info",
        )
