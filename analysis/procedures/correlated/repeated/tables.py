"""Differences between groups, changes, means and tests, visit by visit."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.blocks.model.by_group import with_interval
from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.multiplicity import Adjustment, adjust, adjusted_fields
from analysis.blocks.model.tables import test_fields
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.models.fitted import Estimates
from analysis.procedures.correlated.repeated.means import Means
from analysis.results.fields import N, P, interval, test_cells, under_headings
from analysis.results.table import STYLE, Field, ResultTable

Rows = list[dict[str, Any]]
CORRECTED = Field("corrected_p", msg("Corrected p"), "p")
BETWEEN_GROUPS = msg(
    "The difference between the groups at each visit, as if every patient had attended. Judge by the adjusted p, "
    "unless the protocol named one visit beforehand. The intervals are not adjusted."
)
SE_AND_DF = Field("se", msg("SE")), Field("df", msg("df"), ".1f")


def _rows(means: Means, visits: Sequence[int], found: Estimates) -> Rows:
    is_ratio, rows = means.model.outcome.is_multiplicative, Rows()
    for visit, value, low, high, se, df, p in zip(
        visits, *found.limits(is_ratio), found.se, found.df, found.p, strict=True
    ):
        cells = {"estimate": value, "low": low, "high": high, "se": se, "df": df, "p": p}
        cells |= {STYLE: means.model.outcome.effect_style(low, high)}
        rows.append({"visit": means.visits[visit], **(cells if se > 0 else {"estimate": NO_ESTIMATE})})
    return rows


def _fields(means: Means, title: Text, rows: Rows, adjustment: Adjustment, *, with_se: bool = False) -> list[Field]:
    # The SE of a ratio's logarithm would be misread beside the ratio.
    precision = SE_AND_DF * (with_se and not means.model.outcome.is_multiplicative)
    visit = Field("visit", means.visit.title, "text")
    return [visit, Field("estimate", title), interval(), *precision, P, *adjusted_fields(rows, adjustment)]


def differences(means: Means, adjustment: Adjustment) -> list[Rows]:
    """For each compared group, a row for each visit."""
    gaps = means.rows[means.compared] - means.rows[means.reference]
    parts = [_rows(means, range(len(means.visits)), means.model.wald(gap)) for gap in gaps]
    adjust((row for part in parts for row in part), adjustment)
    return parts


def differences_in_change(means: Means, adjustment: Adjustment) -> list[Rows]:
    control = means.changes(means.reference)[1]
    parts = [_rows(means, means.later, means.model.wald(means.changes(one)[1] - control)) for one in means.compared]
    adjust((row for part in parts for row in part), adjustment)
    return parts


def changes(means: Means, adjustment: Adjustment) -> list[Rows]:
    """For each group."""
    parts = [_rows(means, means.later, means.model.delta(*means.changes(one))) for one in range(len(means.groups))]
    adjust((row for part in parts for row in part), adjustment)
    return parts


def difference_table(means: Means, parts: list[Rows], adjustment: Adjustment) -> ResultTable:
    outcome, pairs = means.model.outcome, [means.against(group) for group in means.compared]
    rows = under_headings(pairs, parts, "visit")
    title = msg("Differences in detail, {pairs}", pairs=pairs)
    fields = tuple(_fields(means, outcome.effect_title, rows, adjustment, with_se=True))
    return ResultTable("differences", title, fields, rows, BETWEEN_GROUPS)


def trial_table(means: Means, parts: list[Rows], adjustment: Adjustment) -> ResultTable:
    """Each group's mean beside the difference, as journals print them. With several comparisons, one under another."""
    outcome, counts, is_pair = means.model.outcome, means.totals(), len(parts) == 1
    fitted = outcome.natural(np.array([means.model.wald(rows).value for rows in means.rows]))

    def beside(group: int, visit: int) -> dict[str, Any]:
        sides = {"first": group, "second": means.reference}
        return {f"{key}_mean": fitted[at, visit] for key, at in sides.items()} | {
            f"{key}_n": counts[at, visit] for key, at in sides.items()
        }

    shown = [
        [
            {key: cell for key, cell in row.items() if key not in ("se", "df")} | beside(group, at)
            for at, row in enumerate(part)
        ]
        for group, part in zip(means.compared, parts, strict=True)
    ]
    pairs = [means.against(group) for group in means.compared]
    rows = under_headings(pairs, shown, "visit")
    names = {
        "first": means.groups[means.compared[0]] if is_pair else msg("Group"),
        "second": means.groups[means.reference],
    }
    fields = (
        Field("visit", means.visit.title, "text"),
        *(
            Field(f"{key}_mean", msg("{group}, mean (n)", group=name), beside=Field(f"{key}_n", "", "integer"))
            for key, name in names.items()
        ),
        Field(
            "estimate",
            with_interval(msg("Ratio") if outcome.is_multiplicative else msg("Difference")),
            beside=interval(),
        ),
        P,
        *adjusted_fields(rows, adjustment),
    )
    kind = msg("geometric means") if outcome.is_multiplicative else msg("means")
    note = msg("The {means} are the model’s, and n is the number measured.", means=kind)
    same = msg("Being adjusted for the baseline, these are also the differences in change from baseline.")
    title = msg("{outcome} at each visit, {pairs}", outcome=outcome.title_with_unit, pairs=pairs)
    return ResultTable("trial", title, fields, rows, BETWEEN_GROUPS, (note, *[same] * (means.baseline is not None)))


def change_table(means: Means, within: list[Rows], between: list[Rows], adjustment: Adjustment) -> ResultTable:
    rows = under_headings([*means.groups, *map(means.against, means.compared)], [*within, *between], "visit")
    measure = msg("Ratio of geometric means") if means.model.outcome.is_multiplicative else msg("Mean change")
    title = msg("Change in {outcome} from {start}", outcome=means.model.outcome.title_with_unit, start=means.start)
    reading = msg(
        "A change within one group holds the natural course and regression to the mean. Only the difference between "
        "the groups’ changes speaks of the treatment."
    )
    return ResultTable("changes", title, tuple(_fields(means, measure, rows, adjustment)), rows, reading)


def mean_table(means: Means) -> ResultTable:
    outcome, counts, visits = means.model.outcome, means.totals(), range(len(means.visits))
    observed = outcome.natural(means.totals(outcome.values) / counts)
    parts = [
        [
            {key: cell for key, cell in row.items() if key not in ("p", STYLE)} | {"n": int(n), "observed": mean}
            for row, n, mean in zip(_rows(means, visits, means.model.wald(rows)), sizes, seen, strict=True)
        ]
        for rows, sizes, seen in zip(means.rows, counts, observed, strict=True)
    ]
    fields = (
        Field("visit", means.visit.title, "text"),
        N,
        Field("observed", msg("Of those measured")),
        Field("estimate", msg("From the model")),
        interval(),
    )
    reading = msg(
        "The model’s mean is that of all the patients analysed, had they all been in this group and attended. It "
        "parts from the mean of those measured where the groups differ in other variables, or where drop-out is "
        "related to earlier values."
    )
    return ResultTable("means", outcome.prediction_title, fields, under_headings(means.groups, parts, "visit"), reading)


def _joint(means: Means, contrasts: Floats) -> dict[str, Any]:
    """The cells of a test; none where no contrast can be estimated."""
    model, contrasts = means.model, contrasts.reshape(-1, contrasts.shape[-1])
    known = contrasts[~np.isnan(contrasts).any(axis=1)]
    if not len(known):
        return {}
    scaled = model.fit.degrees.scaled_test(known, model.fit.coefficients, model.fit.covariance)
    return test_cells(model.wald_test(known)) | {CORRECTED.key: scaled.p}


def _course(means: Means) -> dict[str, Any]:
    if means.group is None:
        return _joint(means, np.diff(means.rows, axis=1))
    columns = means.model.design.columns_of((means.roles.group, means.roles.visit))
    return _joint(means, np.eye(len(means.model.coefficients))[columns])


def course_p(means: Means) -> float:
    """Of the group × visit interaction or, without groups, of the visits."""
    return float(_course(means).get(CORRECTED.key, np.nan))


def _tests(means: Means) -> Iterator[tuple[Text, dict[str, Any]]]:
    if means.group is None:
        yield msg("The mean changes between visits"), _course(means)
        return
    gaps = means.rows[means.compared] - means.rows[means.reference]
    yield msg("Group × visit: the difference changes between visits"), _course(means)
    yield msg("The groups differ at some visit"), _joint(means, gaps)
    yield msg("The groups differ on average over the visits"), _joint(means, gaps.mean(axis=1))


def overall_table(means: Means) -> ResultTable:
    rows = [{"question": question, **cells} for question, cells in _tests(means) if cells]
    fields = Field("question", msg("Question"), "text"), *test_fields(means.model), CORRECTED
    reading = msg(
        "The group × visit test asks whether the curves are parallel. If the first visit already follows the "
        "treatment, parallel curves can still lie apart: see the other tests."
    )
    note = msg("The plain F test rejects too often in small trials. The corrected p has Kenward and Roger’s scaling.")
    return ResultTable("overall_tests", msg("Tests over all the visits"), fields, rows, reading, (note,))
