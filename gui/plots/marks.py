"""The layers of a plot. Drawing yields after each small piece of work, so that it can be paused or cancelled."""

import math
from collections.abc import Iterator

import numpy as np
from pyqtgraph import arrayToQPath
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPen

from analysis.results.figure import Array, Band, Bars, Curves, Line, Points, Rule, Segments
from gui.plots.labels import draw_labels
from gui.plots.points import by_colour, draw_points
from gui.plots.scale import FAR, Plot
from gui.plots.style import Style, faded

BAND_OPACITY = 0.2
BAR_OPACITY = 0.55
# Qt strokes a line of one dot's width many times faster than a wider one.
MOST_WIDE_VERTICES = 10_000
AT_ONCE = 500


def draw_marks(painter: QPainter, plot: Plot, style: Style, density: float) -> Iterator[None]:
    """`density` is the number of the device's dots along one pixel."""
    painter.setClipRect(plot.area)
    # Thresholds come last, or a crowd would bury them.
    for layer in sorted(plot.figure.layers, key=lambda layer: isinstance(layer, Rule)):
        painter.setBrush(Qt.BrushStyle.NoBrush)
        match layer:
            case Points():
                yield from draw_points(painter, plot, layer, style, density)
            case Line():
                yield from _draw_line(painter, plot, layer, style, density)
            case Curves():
                yield from _draw_curves(painter, plot, layer, style, density)
            case Segments():
                yield from _draw_segments(painter, plot, layer, style, density)
            case Bars():
                yield from _draw_bars(painter, plot, layer, style)
            case Band():
                _draw_band(painter, plot, layer, style)
            case Rule():
                _draw_rule(painter, plot, layer, style)
        yield
    painter.setClipping(False)
    yield from draw_labels(painter, plot, style)


def path_through(x: Array, y: Array) -> QPainterPath:
    return arrayToQPath(x, y, connect="finite")


def curve_pixels(plot: Plot, layer: Curves, chosen: Array | int) -> tuple[Array, Array]:
    y = plot.y.pixels(layer.y[chosen])
    return np.broadcast_to(plot.x.pixels(layer.x if np.ndim(layer.x) == 1 else layer.x[chosen]), y.shape), y


def bar_pixels(plot: Plot, layer: Bars) -> tuple[Array, Array, Array, Array]:
    """Left, top, right and bottom."""
    x, half = np.asarray(layer.x), layer.width / 2
    left, right = np.sort([plot.x.pixels(x - half), plot.x.pixels(x + half)], axis=0)
    base = np.zeros(len(x)) if layer.bottom is None else layer.bottom
    top, bottom = np.sort([plot.y.pixels(layer.top), plot.y.pixels(base)], axis=0)
    return left, top, right, bottom


def segment_pixels(plot: Plot, layer: Segments) -> tuple[Array, Array, Array, Array]:
    return plot.x.pixels(layer.x0), plot.y.pixels(layer.y0), plot.x.pixels(layer.x1), plot.y.pixels(layer.y1)


def _moves(x: Array, y: Array, density: float) -> Array:
    """The vertices that leave the dot of the one before, and the last."""
    across, up = np.floor(x * density), np.floor(y * density)
    moves = np.ones(len(x), bool)
    moves[1:-1] = (across[1:-1] != across[:-2]) | (up[1:-1] != up[:-2])
    return moves


def _draw_line(painter: QPainter, plot: Plot, layer: Line, style: Style, density: float) -> Iterator[None]:
    x, y = plot.x.pixels(layer.x), plot.y.pixels(layer.y)
    yield
    moves = _moves(x, y, density)
    x, y = x[moves], y[moves]
    pen = style.line_pen(layer.colour, layer.dash)
    pen.setJoinStyle(Qt.PenJoinStyle.RoundJoin)
    painter.setPen(pen)
    for start in range(0, len(x) - 1, AT_ONCE):
        painter.drawPath(path_through(x[start : start + AT_ONCE + 1], y[start : start + AT_ONCE + 1]))
        yield


def _draw_curves(painter: QPainter, plot: Plot, layer: Curves, style: Style, density: float) -> Iterator[None]:
    count = len(layer.y)
    wide = layer.y.size <= MOST_WIDE_VERTICES
    opacity = float(np.interp(math.log10(max(count, 1)), [0.5, 1.5, 2.5, 3.3], [0.9, 0.5, 0.22, 0.09]))
    opacity, width = (opacity, style.zoom) if wide else (min(1.0, opacity * density**0.7), 0.99 / density)
    pens: dict[int, QPen] = {}
    for colour, chosen in by_colour(layer, np.arange(count)):
        pens |= dict.fromkeys(chosen.tolist(), QPen(faded(style.colour(colour), opacity), width))
        yield
    # Shuffled, so that no group hides another for having come last in the file.
    order = np.random.default_rng(0).permutation(list(pens))
    batch = 1 + AT_ONCE * (1 if wide else 16) // max(layer.y.shape[1], 25)
    for start in range(0, len(order), batch):
        some = order[start : start + batch]
        for curve, x, y in zip(some.tolist(), *curve_pixels(plot, layer, some), strict=True):
            painter.strokePath(path_through(x, y), pens[curve])
        yield


def _draw_band(painter: QPainter, plot: Plot, layer: Band, style: Style) -> None:
    x, low, high = plot.x.pixels(layer.x), plot.y.pixels(layer.low), plot.y.pixels(layer.high)
    known = np.flatnonzero(~np.isnan(x + low + high))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        outline = path_through(np.append(x[run], x[run][::-1]), np.append(low[run], high[run][::-1]))
        painter.fillPath(outline, faded(style.colour(layer.colour), BAND_OPACITY))


def _draw_segments(painter: QPainter, plot: Plot, layer: Segments, style: Style, density: float) -> Iterator[None]:
    ends = np.column_stack(segment_pixels(plot, layer))
    x, y, area = ends[:, ::2], ends[:, 1::2], plot.area
    across = (x.max(axis=1) >= area.left()) & (x.min(axis=1) <= area.right())
    ends = ends[across & (y.max(axis=1) >= area.top()) & (y.min(axis=1) <= area.bottom())]
    crowd = math.log10(max(len(ends), 1))
    # Paler, not transparent: thousands of intervals would add up to a block that hides their estimates.
    colour = style.paler(style.colour(layer.colour), float(np.interp(crowd, [1.7, 2.5], [1, 0.4])))
    wide = style.pen(colour, 1 if layer.arrow or crowd > 1.7 else 1.5)
    painter.setPen(wide if len(ends) <= AT_ONCE else QPen(colour, 0.99 / density))
    for start in range(0, len(ends), AT_ONCE):
        lines = [QLineF(*line) for line in ends[start : start + AT_ONCE].tolist()]
        arrows = lines if layer.arrow else [_cut(line, area) for line in lines if _is_endless(line)]
        painter.drawLines(lines + [barb for arrow in arrows for barb in _barbs(arrow, 6 * style.zoom)])
        yield


def _is_endless(line: QLineF) -> bool:
    return line.dy() == 0 and FAR in (abs(line.x1()), abs(line.x2()))


def _cut(line: QLineF, area: QRectF) -> QLineF:
    """An interval without a bound ends in an arrow at the edge."""
    start, end = sorted((line.x1(), line.x2()), key=abs)
    return QLineF(start, line.y1(), min(max(end, area.left() + 1), area.right() - 1), line.y1())


def _barbs(line: QLineF, length: float) -> Iterator[QLineF]:
    for turn in (155, 205):
        yield QLineF.fromPolar(min(length, line.length()), line.angle() + turn).translated(line.p2())


def _draw_bars(painter: QPainter, plot: Plot, layer: Bars, style: Style) -> Iterator[None]:
    colour = style.colour(layer.colour)
    painter.setPen(style.pen(colour, 0.9))
    painter.setBrush(faded(colour, BAR_OPACITY if layer.bottom is None else BAR_OPACITY * 0.6))
    corners = np.column_stack(bar_pixels(plot, layer))
    for left, top, right, bottom in corners[corners[:, 1] < corners[:, 3]].tolist():
        painter.drawRect(QRectF(QPointF(left, top), QPointF(right, bottom)))
        yield


def _draw_rule(painter: QPainter, plot: Plot, layer: Rule, style: Style) -> None:
    area = plot.area
    pixel = (plot.x if layer.axis == "x" else plot.y).pixel(layer.value)
    if math.isnan(pixel):
        return
    painter.setPen(style.pen(style.colour(layer.colour), 1, "dashed"))
    upright = layer.axis == "x"
    painter.drawLine(
        QLineF(pixel, area.top(), pixel, area.bottom()) if upright else QLineF(area.left(), pixel, area.right(), pixel)
    )
