"""Where the items of each kind of layer lie, in pixels."""

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtGui import QPainterPath

from analysis.results.figure import Array, Bars, Curves, Line, Segments
from gui.plots.scale import Plot


def path_through(x: Array, y: Array) -> QPainterPath:
    return arrayToQPath(x, y, connect="finite")


def stepped(x: Array, y: Array) -> tuple[Array, Array]:
    """The corners of the stairs on which each y holds until the next x."""
    return np.repeat(x, 2)[1:], np.repeat(y, 2)[:-1]


def line_pixels(plot: Plot, layer: Line) -> tuple[Array, Array]:
    x, y = plot.x.pixels(layer.x), plot.y.pixels(layer.y)
    return stepped(x, y) if layer.steps else (x, y)


def curve_pixels(plot: Plot, layer: Curves, chosen: Array | int) -> tuple[Array, Array]:
    y = plot.y.pixels(layer.y[chosen])
    return np.broadcast_to(plot.x.pixels(layer.x if np.ndim(layer.x) == 1 else layer.x[chosen]), y.shape), y


def bar_pixels(plot: Plot, layer: Bars) -> tuple[Array, Array, Array, Array]:
    """Left, top, right and bottom."""
    x, half = np.asarray(layer.x), layer.width / 2
    across, along = [x - half, x + half], [layer.top, np.zeros(len(x)) if layer.bottom is None else layer.bottom]
    left, right = np.sort(plot.x.pixels(along if layer.horizontal else across), axis=0)
    top, bottom = np.sort(plot.y.pixels(across if layer.horizontal else along), axis=0)
    return left, top, right, bottom


def segment_pixels(plot: Plot, layer: Segments) -> tuple[Array, Array, Array, Array]:
    return plot.x.pixels(layer.x0), plot.y.pixels(layer.y0), plot.x.pixels(layer.x1), plot.y.pixels(layer.y1)
