"""Risk ratios, odds ratios and risk differences of a yes/no outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.association import SMALLEST_EXPECTED
from analysis.blocks.describing.wording import against, in_points, measure_row, with_interval
from analysis.core.memory import cached_property
from analysis.core.text import Text, msg
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.proportions import Estimate
from analysis.procedures.describe.crosstab.counts import Counts
from analysis.results.fields import MEASURE_FIELDS, interval, under_heading
from analysis.results.result import Notice
from analysis.results.table import Absent, Field, ResultTable

Row = dict[str, Any]

RISK_RATIO, ODDS_RATIO, RISK_DIFFERENCE = msg("Risk ratio"), msg("Odds ratio"), msg("Risk difference")
MEASURES = (
    (RISK_RATIO, contingency.risk_ratio, "ratio"),
    (ODDS_RATIO, contingency.odds_ratio, "ratio"),
    (RISK_DIFFERENCE, contingency.risk_difference, "points"),
)
# A relative change that matters: of the odds ratio over the risk ratio, or on adjustment.
NOTABLE = 0.1
MOST_FOR_EXACT = 1_000_000
MOST_RISKS_NAMED = 5


@dataclass(frozen=True, eq=False)
class AgainstReference:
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
    def needs_exact(self) -> bool:
        return bool(self.crude.min() < SMALLEST_EXPECTED and self.crude.sum() <= MOST_FOR_EXACT)

    @cached_property
    def exact_odds(self) -> Estimate:
        return contingency.exact_odds_ratio(self.crude[0])

    @property
    def title(self) -> Text:
        return against(self.exposed, self.unexposed)


def comparisons_of(counts: Counts) -> list[AgainstReference]:
    if counts.event is None:
        return []
    names, cells = counts.rows.full_titles, counts.cells[:, :, [counts.event, 1 - counts.event]]
    return [
        AgainstReference(names[row], names[counts.reference], counts.event_title, cells[:, [row, counts.reference]])
        for row in range(len(names))
        if row != counts.reference
    ]


def measure_rows(strata: Floats) -> list[Row]:
    return [measure_row(title, measure(strata), style) for title, measure, style in MEASURES]


def under_headings(comparisons: list[AgainstReference], rows: list[list[Row]]) -> Iterator[Row]:
    for comparison, own in zip(comparisons, rows, strict=True):
        yield from under_heading("measure", comparison.title, own)


def crude_table(comparisons: list[AgainstReference]) -> ResultTable:
    rows = [measure_rows(comparison.crude) for comparison in comparisons]
    for own, comparison in zip(rows, comparisons, strict=True):
        if comparison.needs_exact:
            own.insert(2, measure_row(msg("Odds ratio, exact"), comparison.exact_odds, "ratio"))
    return ResultTable(
        "measures",
        msg("Risk of “{event}”, unadjusted", event=comparisons[0].event),
        MEASURE_FIELDS,
        list(under_headings(comparisons, rows)),
        msg(
            "The risk ratio divides the two risks, and the risk difference subtracts them. The odds ratio divides the "
            "odds, p / (1 − p). An interval that holds 1 (0 for a difference) is compatible with no association."
        ),
        (msg("In a case-control study, only the odds ratio has a meaning."),),
    )


def needed_table(comparisons: list[AgainstReference]) -> ResultTable:
    rows = []
    for comparison in comparisons:
        found = contingency.risk_difference(comparison.strata)
        way = msg("one event fewer") if found.value < 0 else msg("one event more") if found.value > 0 else ""
        row: Row = {"comparison": comparison.title, "for": way, "needed": np.divide(1, abs(found.value))}
        if found.low * found.high > 0:
            row |= dict(zip(("low", "high"), sorted(1 / np.abs([found.low, found.high])), strict=True))
        else:
            fewer, more = 1 / np.abs([found.low, found.high])
            said = msg("{a:number} for one fewer, through ∞, to {b:number} for one more", a=fewer, b=more)
            row |= {"low": Absent(said), "needed_for_one_fewer": fewer, "needed_for_one_more": more}
        rows.append(row)
    title = msg("Number needed to treat")
    fields = (
        Field("comparison", msg("Groups"), "text"),
        Field("needed", title),
        Field("for", msg("For"), "text"),
        interval(),
    )
    help = msg(
        "One over the risk difference, adjusted if there are strata: how many patients must get this treatment in "
        "place of the reference for one event more or fewer. Where the difference may be zero, the interval runs "
        "through infinity (Altman). It supposes that the treatment is the cause."
    )
    return ResultTable("needed_to_treat", title, fields, rows, help)


def wald_table(rows: list[Row]) -> ResultTable:
    help = msg(
        "Many programs print this interval. With few events it misses the truth too often, so report the other one."
    )
    return ResultTable("wald", msg("The difference with Wald’s interval"), MEASURE_FIELDS, rows, help)


def wald_rows(comparisons: list[AgainstReference]) -> list[Row]:
    return [measure_row(each.title, contingency.wald_difference(each.strata), "points") for each in comparisons]


def risk_slope(counts: Counts) -> float:
    """Its sign says whether the event's risk rises down the rows. 0 where the outcome is not yes or no."""
    if counts.pooled.shape[1] != 2 or counts.event is None:
        return 0
    return contingency.linear_association(counts.cells) * (-1 if counts.event == 0 else 1)


def risks_sentence(counts: Counts, test: Text) -> Text:
    events, totals = counts.pooled[:, counts.event], counts.pooled.sum(axis=1)
    order = [*(row for row in range(len(totals)) if row != counts.reference), counts.reference]
    shares = [
        msg(
            "{share:percent} ({n:integer}/{total:integer}) for “{name}”",
            share=events[row] / totals[row],
            n=events[row],
            total=totals[row],
            name=name,
        )
        for row, name in enumerate(counts.rows.full_titles)
    ]
    said = {"event": counts.event_title, "test": test}
    if len(shares) > MOST_RISKS_NAMED:
        lowest, highest = (shares[row] for row in np.argsort(events / totals)[[0, -1]])
        return msg("The frequency of “{event}” ranged from {a} to {b} ({test}).", a=lowest, b=highest, **said)
    *others, last = (shares[row] for row in order) if len(shares) == 2 else shares
    return msg("The frequency of “{event}” was {a} and {b} ({test}).", a=others, b=last, **said)


def ratios_sentence(comparison: AgainstReference) -> Text:
    odds = contingency.odds_ratio(comparison.crude)
    odds = comparison.exact_odds if np.isnan(odds.low) and comparison.needs_exact else odds
    return msg(
        "The risk ratio was {risk}, the odds ratio {odds} and the risk difference {difference}.",
        risk=with_interval(contingency.risk_ratio(comparison.crude), "ratio"),
        odds=with_interval(odds, "ratio"),
        difference=in_points(contingency.risk_difference(comparison.crude)),
    )


def risk_checks(comparisons: list[AgainstReference]) -> Iterator[Notice]:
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
