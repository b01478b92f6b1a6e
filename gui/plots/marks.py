"""The layers of a plot. Drawing yields after each small piece of work, so that it can be paused or cancelled."""

import math
from collections.abc import Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPen

from analysis.results.figure import Array, Band, Bars, Curves, Line, Points, Rule, Segments, Tiles, Violin
from gui.plots.geometry import bar_pixels, curve_pixels, line_pixels, path_through, segment_pixels, stepped
from gui.plots.labels import draw_labels
from gui.plots.points import by_colour, draw_points
from gui.plots.scale import Plot
from gui.plots.style import Style, faded

BAND_OPACITY = 0.2
BAR_OPACITY = 0.7
BOX_OPACITY = 0.33
# Qt strokes a line of one dot's width many times faster than a wider one.
MOST_WIDE_VERTICES = 10_000
AT_ONCE = 500
SHADES = 20


def draw_marks(painter: QPainter, plot: Plot, style: Style, density: float) -> Iterator[None]:
    """`density` is the number of the device's dots along one pixel."""
    style = style.of(plot.figure)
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
            case Tiles():
                yield from _draw_tiles(painter, plot, layer, style)
            case Band():
                _draw_band(painter, plot, layer, style)
            case Violin():
                _draw_violin(painter, plot, layer, style)
            case Rule():
                _draw_rule(painter, plot, layer, style)
        yield
    painter.setClipping(False)
    yield from draw_labels(painter, plot, style)


def _moves(x: Array, y: Array, density: float) -> Array:
    """The vertices that leave the dot of the one before, and the last."""
    across, up = np.floor(x * density), np.floor(y * density)
    moves = np.ones(len(x), bool)
    moves[1:-1] = (across[1:-1] != across[:-2]) | (up[1:-1] != up[:-2])
    return moves


def _draw_line(painter: QPainter, plot: Plot, layer: Line, style: Style, density: float) -> Iterator[None]:
    x, y = line_pixels(plot, layer)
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
    if layer.steps:
        (_, low), (x, high) = stepped(x, low), stepped(x, high)
    known = np.flatnonzero(~np.isnan(x + low + high))
    for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
        outline = path_through(np.append(x[run], x[run][::-1]), np.append(low[run], high[run][::-1]))
        painter.fillPath(outline, faded(style.colour(layer.colour), BAND_OPACITY))


def _draw_violin(painter: QPainter, plot: Plot, layer: Violin, style: Style) -> None:
    x = np.concatenate([layer.x - layer.half_width, (layer.x + layer.half_width)[::-1]])
    outline = path_through(plot.x.pixels(x), plot.y.pixels(np.concatenate([layer.y, layer.y[::-1]])))
    outline.closeSubpath()
    painter.setPen(style.outline(style.colour(layer.colour)))
    painter.setBrush(faded(style.colour(layer.colour), BOX_OPACITY))
    painter.drawPath(outline)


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
        arrows = lines if layer.arrow else [cut for line in lines if crowd < 2 for cut in _cuts(line, plot)]
        caps = [cap for line in lines if layer.capped for cap in _caps(line, 4 * style.zoom)]
        painter.drawLines(lines + caps + [barb for arrow in arrows for barb in _barbs(arrow, 6 * style.zoom)])
        yield


def _cuts(line: QLineF, plot: Plot) -> Iterator[QLineF]:
    """An interval that runs off the plot ends in an arrow at the edge."""
    if line.dy() == 0 and plot.figure.rows:
        (low, high), left, right = sorted((line.x1(), line.x2())), plot.area.left() + 1, plot.area.right() - 1
        if low < left - 1:
            yield QLineF(right, line.y1(), left, line.y1())
        if high > right + 1:
            yield QLineF(left, line.y1(), right, line.y1())


def _caps(line: QLineF, half: float) -> Iterator[QLineF]:
    across = QLineF.fromPolar(half, line.angle() + 90).p2()
    return (QLineF(end - across, end + across) for end in (line.p1(), line.p2()))


def _barbs(line: QLineF, length: float) -> Iterator[QLineF]:
    for turn in (155, 205):
        yield QLineF.fromPolar(min(length, line.length()), line.angle() + turn).translated(line.p2())


def bar_opacity(layer: Bars) -> float:
    return 1.0 if layer.labels else BAR_OPACITY if layer.bottom is None else BOX_OPACITY


def _draw_bars(painter: QPainter, plot: Plot, layer: Bars, style: Style) -> Iterator[None]:
    colour = style.colour(layer.colour)
    painter.setPen(style.outline(colour, solid=bool(layer.labels)))
    painter.setBrush(faded(colour, bar_opacity(layer)))
    corners = np.column_stack(bar_pixels(plot, layer))
    for left, top, right, bottom in corners[(corners[:, :2] < corners[:, 2:]).all(axis=1)].tolist():
        painter.drawRect(QRectF(QPointF(left, top), QPointF(right, bottom)))
        yield


def _draw_tiles(painter: QPainter, plot: Plot, layer: Tiles, style: Style) -> Iterator[None]:
    rows, columns = layer.strengths.shape
    # On whole pixels, or seams show between the tiles.
    x, y = (np.rint(scale.pixels(np.arange(n + 1) - 0.5)).tolist() for scale, n in ((plot.x, columns), (plot.y, rows)))
    shades = [style.paler(style.colour(layer.colour), step / SHADES) for step in range(SHADES + 1)]
    for row, steps in enumerate(np.rint(SHADES * layer.strengths).astype(np.intp).tolist()):
        for at, step in enumerate(steps):
            painter.fillRect(QRectF(QPointF(x[at], y[row]), QPointF(x[at + 1], y[row + 1])).normalized(), shades[step])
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
