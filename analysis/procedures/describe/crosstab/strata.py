"""The same measures within strata, and adjusted by Mantel and Haenszel's method."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing.wording import LEVEL
from analysis.core.text import Text, msg
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.crosstab.counts import are_matched_sets
from analysis.procedures.describe.crosstab.risks import (
    MEASURES,
    NOTABLE,
    ODDS_RATIO,
    Comparison,
    Row,
    measure_rows,
    under_headings,
)
from analysis.results.fields import MEASURE_FIELDS, interval
from analysis.results.figure import Axis, Figure, Points, Rule, Segments, category_axis
from analysis.results.result import Block, Notice, Sentences
from analysis.results.table import STRONG, Field, ResultTable

ADJUSTED = msg("Adjusted (Mantel–Haenszel)")


def adjusted_blocks(comparisons: list[Comparison], name: str, strata: list[Text]) -> Iterator[Block]:
    yield ResultTable(
        "mantel_haenszel",
        msg("Risk of “{event}”, adjusted for {name} (Mantel–Haenszel)", event=comparisons[0].event, name=name),
        MEASURE_FIELDS,
        list(under_headings(comparisons, [measure_rows(comparison.strata) for comparison in comparisons])),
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
        category_axis("", [row["stratum"] for row in rows], reverse=True),
        (
            Rule("x", 1, colour="muted"),
            Segments(low[line], line, high[line], line),
            Points(value[line], line, marker="square"),
        ),
        msg("Each square is an odds ratio, and its line the 95% interval. A stratum with an empty cell has none."),
        wide=True,
        rows=len(rows),
    )


def stratum_checks(comparison: Comparison, name: str) -> Iterator[Notice]:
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
