"""Risk ratios, odds ratios and risk differences of a yes/no outcome."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.association import SMALLEST_EXPECTED
from analysis.blocks.describing.groups import named
from analysis.core.text import Text, msg
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.contingency import Estimate
from analysis.procedures.describe.crosstab.counts import Counts
from analysis.results.fields import MEASURE_FIELDS, under_heading
from analysis.results.result import Block, Notice, Sentences
from analysis.results.table import STYLE, ResultTable

Row = dict[str, Any]

RISK_RATIO, ODDS_RATIO, RISK_DIFFERENCE = msg("Risk ratio"), msg("Odds ratio"), msg("Risk difference")
MEASURES = (
    (RISK_RATIO, contingency.risk_ratio, "ratio"),
    (ODDS_RATIO, contingency.odds_ratio, "ratio"),
    (RISK_DIFFERENCE, contingency.risk_difference, "percent"),
)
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


def measure_rows(strata: Floats) -> list[Row]:
    return [measure_row(title, measure(strata), style) for title, measure, style in MEASURES]


def under_headings(comparisons: list[Comparison], rows: list[list[Row]]) -> Iterator[Row]:
    for comparison, own in zip(comparisons, rows, strict=True):
        yield from under_heading("measure", comparison.title, own)


def crude_blocks(comparisons: list[Comparison]) -> Iterator[Block]:
    rows = [measure_rows(comparison.crude) for comparison in comparisons]
    for own, comparison in zip(rows, comparisons, strict=True):
        if comparison.needs_exact:
            own.insert(
                2, measure_row(msg("Odds ratio, exact"), contingency.exact_odds_ratio(comparison.crude[0]), "ratio")
            )
    yield ResultTable(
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


def risk_checks(comparisons: list[Comparison]) -> Iterator[Notice]:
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
