"""The means by visit, with the numbers measured, and the differences between groups."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.estimators.algebra import Floats
from analysis.models.fitted import Limits
from analysis.procedures.correlated.repeated.means import Means
from analysis.results.figure import Axis, AxisRow, AxisTable, Figure, Layer, Line, Points, Rule, Segments, grouping


def _places(means: Means, with_baseline: bool) -> tuple[Floats, Axis]:
    """Visits that are numbers stand at their own distances."""
    levels, titles = means.visit.column.levels, [*[msg("Baseline value")] * with_baseline, *means.visits]
    times = [*[0.0] * with_baseline, *(level.value for level in levels if isinstance(level.value, float))]
    is_timed = len(times) == len(titles) and (np.diff(times) > 0).all()
    x = np.array(times if is_timed else range(len(titles)), np.float64)
    margin = 0.4 * np.ptp(x) / (len(x) - 1)
    ticks = tuple(zip(x.tolist(), titles, strict=True))
    return x, Axis(means.visit.column.title_with_unit, limits=(x[0] - margin, x[-1] + margin), ticks=ticks)


def _joined(x: Floats, curves: Sequence[tuple[int, Text | None, Limits]]) -> Iterator[Layer]:
    """Side by side, so that no interval hides another."""
    for index, (colour, name, (value, low, high)) in enumerate(curves):
        at = x + (index - (len(curves) - 1) / 2) * np.ptp(x) * min(0.02, 0.4 / len(curves) / len(x))
        yield Line(at, value, colour=colour)
        yield Segments(at, low, at, high, capped=True, colour=colour)
        yield Points(at, value, colour=colour, name=name)


def _sizes(x: Floats, name: Text, counts: Floats, colour: int) -> AxisRow:
    return AxisRow(
        name, lambda at: compose("{n:integer}", n=counts[np.abs(x - at).argmin()]), colour, tuple(x.tolist())
    )


def mean_figure(means: Means) -> Figure:
    model, counts = means.model, means.totals()
    x, axis = _places(means, means.baseline is not None)
    limits = np.array([model.wald(rows).limits(model.outcome.is_multiplicative) for rows in means.rows])
    if means.baseline is not None:
        start = model.outcome.natural(np.array([means.origin, np.nan, np.nan]))
        limits, counts = np.insert(limits, 0, start, axis=2), np.column_stack([means.patients, counts])
    curves = [(at, name if means.group else None, tuple(limits[at])) for at, name in enumerate(means.groups)]
    reading = msg(
        "The model’s mean at each visit, with its 95% interval, and below it the number measured. Adjusted for the "
        "baseline, all groups start from its overall mean. Overlapping intervals do not show that the groups are alike."
    )
    if means.holds_changes:
        reading = msg("The model’s mean change at each visit, with its 95% interval, and below it the number measured.")
    sizes = tuple(_sizes(x, name, counts[at], at) for at, name in enumerate(means.groups))
    return Figure(
        "visit_means",
        msg("{outcome} by visit", outcome=model.outcome.title),
        axis,
        Axis(model.outcome.prediction_title),
        tuple(_joined(x, curves)),
        reading,
        wide=True,
        below=AxisTable(sizes, msg("Patients measured")),
        coloured_by=grouping(means.group.column) if means.group else None,
    )


def difference_figure(means: Means) -> Figure:
    model, (x, axis) = means.model, _places(means, with_baseline=False)
    is_ratio, control = model.outcome.is_multiplicative, means.rows[means.reference]
    curves = [(at, means.against(at), model.wald(means.rows[at] - control).limits(is_ratio)) for at in means.compared]
    return Figure(
        "visit_differences",
        msg("Difference between groups, by visit"),
        axis,
        Axis(model.outcome.effect_title, log=is_ratio),
        (Rule("y", float(is_ratio), colour="muted"), *_joined(x, curves)),
        msg("The difference at each visit, with its 95% interval, which is not adjusted for the number of visits."),
        coloured_by=grouping(means.group.column) if means.group else None,
    )
