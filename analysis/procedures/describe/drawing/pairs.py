"""Each row at its own x and y: a scatter plot, or a line for each patient."""

from dataclasses import replace

import numpy as np

from analysis.blocks.describing.groups import is_measured, limited_factor
from analysis.blocks.describing.plots import value_axis
from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.procedures.describe.drawing.estimates import needs_time
from analysis.procedures.describe.drawing.scene import MOST_VISITS, Cell, Scene
from analysis.results.figure import Axis, Colour, Curves, Figure, Layer, Line, Points, category_axis

MOST_VERTICES = 5_000_000
MOST_DOTS_ON_LINES = 120


def _across(scene: Scene) -> tuple[Floats, Axis]:
    if scene.x is None:
        raise needs_time()
    if is_measured(scene.x):
        return scene.x.numbers, value_axis(scene.x)
    factor = limited_factor(scene.x)
    axis = category_axis(factor.title, list(factor.level_titles))
    return factor.codes.astype(np.float64), replace(axis, personal=factor.name == scene.identity)


def scatter(scene: Scene, panel: int) -> Figure:
    (x, axis), points, trends = _across(scene), list[Layer](), list[Layer]()
    for cell in scene.cells_of(panel):
        across, up, members = x[cell.rows], scene.values[cell.rows], scene.sample.members.take(cell.rows)
        points.append(Points(across, up, colour=cell.colour, name=scene.legend(cell), members=members))
        if scene.options.trend != "none" and len(across) > 2 and np.ptp(across):
            line = lowess(across, up) if scene.options.trend == "smooth" else _straight(across, up)
            trends.append(Line(*line, colour=cell.colour if scene.options.colour else "ink", name=scene.legend(cell)))
    reading = msg("Each dot is one row. Click a dot to select its row in the data.")
    return Figure("", "", axis, value_axis(scene.y), (*points, *trends), reading)


def _straight(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    # Through many points, so that it stays right on a log axis.
    grid = np.linspace(x.min(), x.max(), 100)
    return grid, np.polyval(np.polyfit(x - x.mean(), y, 1), grid - x.mean())


def lines(scene: Scene, panel: int) -> Figure:
    (x, axis), layers, means = _across(scene), list[Layer](), list[Layer]()
    visits, visit = np.unique(x, return_inverse=True)
    for cell in scene.cells_of(panel):
        layers += _patients(scene, cell, x)
        if len(visits) <= MOST_VISITS:
            counts = np.bincount(visit[cell.rows])
            mean = np.bincount(visit[cell.rows], scene.values[cell.rows])[counts > 0] / counts[counts > 0]
            colour: Colour = cell.colour if scene.options.colour else "ink"
            if counts.max() > 1:
                means.append(
                    Line(visits[np.flatnonzero(counts)], mean, colour=colour, name=scene.legend(cell) or msg("Mean"))
                )
    reading = msg("Each thin line is one patient. Where visits are shared, a thick line joins their means.")
    return Figure("", "", axis, value_axis(scene.y), (*layers, *means), reading)


def _patients(scene: Scene, cell: Cell, x: Floats) -> list[Layer]:
    sample = scene.sample
    if sample.patients is None:
        raise Refusal(msg("To join each patient’s values, choose the “Patient id” under “More options”."))
    rows = cell.rows[np.lexsort((x[cell.rows], sample.patients[cell.rows]))]
    _, firsts, owner, counts = np.unique(sample.patients[rows], True, True, True)
    if len(counts) * counts.max() > MOST_VERTICES:
        raise Refusal(msg("There are too many values to draw a line for each patient. Filter the rows first."))
    across, up = np.full((2, len(counts), counts.max()), np.nan)
    step = np.arange(len(rows)) - firsts[owner]
    across[owner, step], up[owner, step] = x[rows], scene.values[rows]
    members = sample.members.take(rows)
    names = tuple(members.first_id(first) for first in firsts.tolist())
    curves = Curves(
        across, up, colour=cell.colour, name=scene.legend(cell), members=replace(members, owner=owner, names=names)
    )
    # A patient seen once has no line.
    dots = rows if len(sample) <= MOST_DOTS_ON_LINES * len(scene.panels) else rows[counts[owner] == 1]
    return [
        curves,
        Points(x[dots], scene.values[dots], colour=cell.colour, faint=True, members=sample.members.take(dots)),
    ]
