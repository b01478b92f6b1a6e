"""The same measures within strata, and adjusted by Mantel and Haenszel's method."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.charts.forest import POOLED, forest_plot
from analysis.blocks.describing.association import occupied
from analysis.blocks.describing.wording import with_interval
from analysis.core.number_format import SIGNIFICANCE, UNDEFINED
from analysis.core.text import Text, msg
from analysis.estimators import contingency
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.procedures.describe.crosstab.counts import are_matched_sets
from analysis.procedures.describe.crosstab.risks import (
    MEASURES,
    NOTABLE,
    ODDS_RATIO,
    AgainstReference,
    Row,
    measure_rows,
    under_headings,
)
from analysis.results.fields import MEASURE_FIELDS, N, interval
from analysis.results.figure import Figure
from analysis.results.result import Block, Notice
from analysis.results.table import STRONG, Absent, Field, ResultTable, titled_in_points

ADJUSTED = msg("Adjusted (Mantel–Haenszel)")


def adjusted_blocks(comparisons: list[AgainstReference], name: Text, strata: tuple[Text, ...]) -> Iterator[Block]:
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
    if len(comparisons) == 1 and strata:
        (only,) = comparisons
        tables = [*only.strata[:, None], only.crude, only.strata]
        rows = [
            _stratum_row(title, table) for title, table in zip((*strata, msg("Crude"), ADJUSTED), tables, strict=True)
        ]
        rows[-1][STRONG] = True
        yield _stratum_table(only, rows)
        yield _forest(only, rows)


def adjusted_sentence(comparisons: list[AgainstReference], name: Text, test: Text) -> Text:
    adjusted = contingency.odds_ratio(comparisons[0].strata) if len(comparisons) == 1 else None
    if adjusted is None or np.isnan(adjusted.low):
        return msg("The association was also tested within each level of {name} ({test}).", name=name, test=test)
    ratio = with_interval(adjusted, "ratio")
    return msg("Adjusted for {name}, the odds ratio was {ratio}; {test}.", name=name, ratio=ratio, test=test)


def _stratum_row(title: Text, strata: Floats) -> Row:
    row: Row = {"stratum": title}
    for key, (_, measure, _) in zip(("rr", "or", "rd"), MEASURES, strict=True):
        found = measure(strata)
        row |= {key: found.value, f"{key}_low": found.low, f"{key}_high": found.high}
    return row


def _stratum_table(comparison: AgainstReference, rows: list[Row]) -> ResultTable:
    fields = []
    for key, (name, _, style) in zip(("rr", "or", "rd"), MEASURES, strict=True):
        heading = msg("{measure} (95% CI)", measure=titled_in_points(name) if style == "points" else name)
        fields.append(Field(key, heading, style, beside=interval(style, f"{key}_")))
    help = msg(
        "If the strata agree with each other but not with the crude figure, the stratifying variable is a confounder. "
        "If they disagree with each other, it modifies the effect."
    )
    title = msg("In each stratum: {comparison}", comparison=comparison.title)
    return ResultTable("strata", title, (Field("stratum", msg("Stratum"), "text"), *fields), rows, help)


def _forest(comparison: AgainstReference, rows: list[Row]) -> Figure:
    drawn = [
        {"term": row["stratum"], POOLED: row is rows[-1], "low": row["or_low"], "high": row["or_high"]}
        | {"estimate": row["or"] if np.isfinite(row["or_low"]) else Absent(UNDEFINED), "n": int(size)}
        for row, size in zip(rows, [*comparison.strata.sum(axis=(1, 2)), *[comparison.strata.sum()] * 2], strict=True)
    ]
    help = msg("Each square is an odds ratio, and its line the 95% interval. A stratum with an empty cell has none.")
    title = msg("Odds ratios of “{event}”: {comparison}", event=comparison.event, comparison=comparison.title)
    left = Field("term", msg("Stratum"), "text"), N
    return forest_plot("strata_plot", title, ODDS_RATIO, drawn, ratios=True, left=left, right=(), reading=help)


def _may_confound(strata: Floats) -> bool:
    """Whether the strata go with both the exposure and the outcome. In a trial, a ratio moves by chance alone."""
    with_exposure = occupied(strata.sum(axis=2))
    if min(with_exposure.shape) < 2 or not contingency.pearson_test(with_exposure).p < SIGNIFICANCE:
        return False
    by_outcome = [occupied(strata[:, row]) for row in range(2)]
    tests = [contingency.pearson_test(each) for each in by_outcome if min(each.shape) > 1]
    return Test(sum(each.statistic for each in tests), sum(each.df for each in tests)).p < 2 * SIGNIFICANCE


def allows_homogeneity_test(strata: Floats) -> bool:
    """Breslow and Day's test rejects too often where the strata are sparse."""
    sizes = strata.sum(axis=(1, 2))
    emptiest = strata.sum(axis=2).min(axis=1) * strata.sum(axis=1).min(axis=1) / np.maximum(sizes, 1)
    return not are_matched_sets(strata) and bool(emptiest.mean() >= 1)


def stratum_checks(comparison: AgainstReference, name: Text, comparisons: int) -> Iterator[Notice]:
    crude, adjusted = (contingency.odds_ratio(strata).value for strata in (comparison.crude, comparison.strata))
    if (
        allows_homogeneity_test(comparison.strata)
        and (p := contingency.breslow_day(comparison.strata).p) < SIGNIFICANCE / comparisons
    ):
        yield Notice(
            "heterogeneous_strata",
            msg(
                "{comparison}: the odds ratio seems to differ with {name} (p {p:p_is}).",
                comparison=comparison.title,
                name=name,
                p=p,
            ),
            msg("One adjusted figure would hide that. Look at each stratum."),
        )
    elif 0 < adjusted < np.inf and abs(crude / adjusted - 1) > NOTABLE and _may_confound(comparison.strata):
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
