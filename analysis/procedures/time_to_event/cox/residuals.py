"""Schoenfeld, martingale and influence plots."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.survival.times import time_axis
from analysis.core.text import Text, msg
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats, largest, row_blocks, row_quadratic
from analysis.estimators.lowess import lowess
from analysis.models.families.cox import CoxModel, hazard_of
from analysis.results.figure import Axis, Figure, Line, Panels, Points, Rule
from analysis.results.result import Block
from analysis.results.table import GRID_ROWS, Field, ResultTable

MOST_PANELS, MOST_POINTS, NAMED, LISTED = 12, 20_000, 3, 10
MOST_UNSLICED, SLICES = 300, 80


def _some(rows: NDArray[np.intp]) -> NDArray[np.intp]:
    """Evenly spaced, where they are more than a plot can show."""
    return rows[:: (len(rows) - 1) // MOST_POINTS + 1]


def _smooth(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Many points are first averaged in slices: a plot is not as wide as their number."""
    if len(x) <= MOST_UNSLICED:
        return lowess(x, y)
    slices = np.unique(np.sort(x)[np.linspace(0, len(x) - 1, SLICES, dtype=np.intp)]).searchsorted(x)
    counts = np.bincount(slices).astype(np.float64)
    return lowess(np.bincount(slices, x) / counts, np.bincount(slices, y) / counts, counts)


def _smoothed(
    key: str, title: Text, axes: tuple[Axis, Axis], x: Floats, y: Floats, level: float, members: Members
) -> Figure:
    points = Points(x, y, members=members, faint=True, named=largest(np.abs(y - level), NAMED))
    return Figure(key, title, *axes, (Rule("y", level, colour="muted"), points, Line(*_smooth(x, y), colour=1)))


def schoenfeld_panels(model: CoxModel, first: list[int]) -> Panels:
    """`first` are the columns that must be among those shown."""
    fit, design, outcome = model.fit, model.design, hazard_of(model)
    rows, reported = _some(fit.partial.sets.rows), design.reported
    scaled = fit.point.schoenfeld(rows) @ fit.bread[fit.kept] @ reported.T * fit.partial.sets.events.sum()
    estimates, time = reported @ fit.coefficients, outcome.time[rows]
    axes = replace(time_axis(outcome, 0, float(time.max())), limits=None, step=None), Axis(msg("Log hazard ratio"))
    shown = [column for column in dict.fromkeys([*first, *range(len(fit.kept))]) if fit.kept[column]][:MOST_PANELS]
    members = design.sample.members.take(rows)
    figures = (
        _smoothed(
            f"schoenfeld_{at}",
            design.coefficients[at].title,
            axes,
            time,
            scaled[:, at] + estimates[at],
            estimates[at],
            members,
        )
        for at in sorted(shown)
    )
    reading = msg(
        "One point for each event. The curve follows the log hazard ratio over time: under proportional hazards, it "
        "stays near the horizontal line."
    )
    return Panels(
        "schoenfeld", msg("Scaled Schoenfeld residuals"), tuple(figures), min(len(shown), 2), reading, shared_axes=False
    )


def martingale_panels(model: CoxModel) -> list[Panels]:
    design, rows = model.design, _some(np.arange(len(model.design.sample)))
    residuals, members = (model.fit.point.residuals / design.sample.frequencies)[rows], design.sample.members.take(rows)
    measured = [coding for coding in design.codings.values() if not coding.is_discrete][:MOST_PANELS]
    figures = tuple(
        _smoothed(
            f"martingale_{at}",
            coding.title,
            (Axis(coding.column.title_with_unit), Axis(msg("Residual"))),
            coding.observed[rows],
            residuals,
            0,
            members,
        )
        for at, coding in enumerate(measured)
    )
    reading = msg(
        "Observed less expected events, for each row. A curve that bends away from zero suggests another form for "
        "that variable. Very low points are patients who lived much longer than predicted."
    )
    title = msg("Martingale residuals")
    return [Panels("martingale", title, figures, min(len(figures), 2), reading, shared_axes=False)] if figures else []


def influence_blocks(model: CoxModel) -> tuple[Block, ...]:
    """Of each patient, on the coefficient that they move the most."""
    fit, design, outcome = model.fit, model.design, hazard_of(model)
    scores, members, time = fit.point.scores, design.sample.members, outcome.time
    if outcome.owners is not None:
        scores = np.array([np.bincount(outcome.owners, column) for column in scores.T], np.float64).T
        last = np.flatnonzero(outcome.is_last)
        last = last[np.argsort(outcome.owners[last])]
        members, time = members.take(last), time[last]
    reported = design.reported[fit.kept]
    to_changes = (reported @ fit.bread)[:, fit.kept] / np.sqrt(row_quadratic(reported, fit.covariance))[:, None]
    sizes = np.concatenate([np.abs(to_changes @ scores[rows].T).max(axis=0) for rows in row_blocks(scores)])
    top, titles = largest(sizes, LISTED), [design.coefficients[at].title for at in np.flatnonzero(fit.kept)]
    rows = [
        {
            "id": members.label(point),
            "time": time[point],
            "term": titles[np.abs(changes).argmax()],
            "change": changes[np.abs(changes).argmax()],
            GRID_ROWS: members.rows_of(point),
        }
        for point, changes in zip(top.tolist(), scores[top] @ to_changes.T, strict=True)
    ]
    size = msg("Change, in standard errors")
    reading = msg(
        "How far each patient moves the coefficient that they move the most (dfbeta). Check the data of those who "
        "stand out; influence alone is no reason to leave anyone out."
    )
    fields = (
        Field("id", msg("Patient"), "text"),
        Field("time", outcome.time_title),
        Field("term", msg("Term"), "text"),
        Field("change", size, "statistic"),
    )
    points = Points(time, sizes, members=members, named=top[:NAMED])
    return (
        Figure("influence", msg("Influence of each patient"), Axis(outcome.time_title), Axis(size), (points,), reading),
        ResultTable("influential", msg("The most influential patients"), fields, rows, reading, personal=True),
    )
