"""How a measurement is spread: boxes, violins, dots and histograms."""

from dataclasses import replace

import numpy as np

from analysis.blocks.charts.boxes import Box, swarm
from analysis.blocks.charts.violins import violin
from analysis.blocks.describing.plots import BOX_HELP, HISTOGRAM_HELP, SHARES, bin_edges, histogram_bars, value_axis
from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.procedures.describe.drawing.scene import Cell, Scene
from analysis.results.figure import Axis, Band, Figure, Layer, Line, Points, Segments

# In a larger group, only the values beyond the whiskers are drawn.
MOST_POINTS = 150
# The distance between dots side by side, as a share of the plot's width.
DOT_GAP = 0.019
READINGS = {
    "box": BOX_HELP,
    "violin": msg(
        "The shape is widest where values are most common. Inside, a box shows the median and the quartiles."
    ),
    "dots": msg("Each dot is one value, and the line is the median. Click a dot to select its row in the data."),
}


def spreads(scene: Scene, panel: int) -> Figure:
    layers = tuple(layer for cell in scene.cells_of(panel) for layer in _spread(scene, cell))
    return Figure("", "", scene.place_axis, value_axis(scene.y), layers, READINGS[scene.plot], below=scene.sizes(panel))


def _spread(scene: Scene, cell: Cell) -> tuple[Layer, ...]:
    values, x, colour, name = scene.values[cell.rows], scene.position(cell), scene.colour(cell), scene.legend(cell)
    box, width = Box.of(values), scene.width * (0.85 if len(scene.colours) > 1 else 0.7)
    every = scene.plot == "dots" or (
        scene.options.points and max(len(each.rows) for each in scene.cells) <= MOST_POINTS
    )
    shown = np.arange(len(values)) if every else np.flatnonzero(box.beyond(values))
    gap = DOT_GAP * len(scene.places) * min(len(scene.panels), 2) * (1 if scene.plot == "dots" else 0.75)
    offsets = swarm(values[shown], scene.span, 0.85 * width, gap) if len(shown) else np.empty(0)
    places, members = (x + offsets, values[shown]), scene.sample.members.take(cell.rows[shown])
    if scene.plot == "dots":
        left, right, median = np.array([[x - width / 2], [x + width / 2], [box.median]])
        return Points(*places, colour=colour, name=name, members=members), Segments(
            left, median, right, median, colour="ink"
        )
    points = Points(*places, colour=colour, members=members, faint=every)
    if scene.plot == "box":
        body, lines = box.marks(x, width, colour, name)
        return body, points, lines
    body, lines = box.marks(x, width / 6, "ink")
    outline = tuple(replace(each, name=name) for each in violin(x, values, scene.width * 0.92, colour))
    return *outline, points, body, lines


def histogram(scene: Scene, panel: int) -> Figure:
    """Colours are outlines laid over each other, each in percentages of its group so that their shapes compare."""
    if scene.x is not None:
        raise Refusal(
            msg("A histogram shows one measurement. Move “{name}” to the colours or the panels.", name=scene.x.title)
        )
    edges, layers = bin_edges(scene.values, scene.options.bins), list[Layer]()
    compared = len(scene.colours) * len(scene.panels) > 1
    for cell in scene.cells_of(panel):
        bars = histogram_bars(scene.values[cell.rows], edges, len(cell.rows) if compared else 1)
        if scene.options.colour:
            x, tops = np.append(edges[0], edges), np.concatenate([[0], bars.top, [0]])
            layers.append(Band(x, 0 * tops, tops, steps=True, colour=cell.colour, name=scene.legend(cell)))
            layers.append(Line(x, tops, steps=True, colour=cell.colour, name=scene.legend(cell)))
        else:
            layers.append(bars)
    return Figure(
        "", "", value_axis(scene.y), SHARES if compared else Axis(msg("Count")), tuple(layers), HISTOGRAM_HELP
    )
