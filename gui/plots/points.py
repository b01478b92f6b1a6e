"""Points: one marker each where they can be told apart, and counted by pixel where they are too many."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen

from analysis.results.figure import Array, Colour, Curves, Points
from gui.plots.scale import Plot
from gui.plots.style import Style, faded

MOST_MARKERS = 3_000
LARGEST_BUBBLE = 17.0
BLOCK = 100_000
MARKERS_AT_ONCE = 200
_CORNERS = {
    "diamond": ((-1.25, 0.0), (0.0, -1.25), (1.25, 0.0), (0.0, 1.25)),
    "triangle": ((-1.2, 0.9), (0.0, -1.3), (1.2, 0.9)),
}


def _crowd(plot: Plot, layer: Points) -> int:
    """The groups of one cloud are counted together, or a small group would get larger dots."""
    if layer.members is None:
        return len(layer.x)
    return sum(len(each.x) for each in plot.figure.layers if isinstance(each, Points) and each.members is not None)


def radius_of(plot: Plot, layer: Points, style: Style) -> float:
    """Markers shrink as they grow many, and in small panels."""
    count, room = _crowd(plot, layer), 1.0 if plot.figure.rows else min(1.0, 0.5 + plot.area.width() / 500)
    room *= 0.75 if layer.faint else 1.0
    return room * style.zoom * float(np.interp(math.log10(max(count, 1)), [1.3, 2.3, 3.3, 5], [3.6, 2.9, 2.1, 1.3]))


def radii(plot: Plot, layer: Points, chosen: Array, style: Style) -> Array:
    if layer.marker in ("tick", "diamond"):
        return np.full(len(chosen), (3.2 if layer.marker == "tick" else 5.5) * style.zoom)
    if layer.size is None:
        return np.full(len(chosen), radius_of(plot, layer, style))
    sizes = np.asarray(layer.size, np.float64)
    largest = np.max(sizes, where=np.isfinite(sizes), initial=0.0) or 1.0
    shares = np.nan_to_num(sizes[chosen] / largest, nan=0.0).clip(0, 1)
    widest = min(LARGEST_BUBBLE * style.zoom, 0.065 * min(plot.x.length, plot.y.length))
    return np.maximum(widest * np.sqrt(shares), 1.2 * style.zoom)


def by_colour(layer: Points | Curves, chosen: Array) -> Iterator[tuple[Colour, Array]]:
    if layer.series is None:
        yield layer.colour, chosen
        return
    series = np.asarray(layer.series)[chosen].astype(np.intp)
    for position in np.flatnonzero(np.bincount(series.clip(0))):
        yield int(position), chosen[series == position]


def draw_points(painter: QPainter, plot: Plot, layer: Points, style: Style, density: float) -> Iterator[None]:
    """`density` is the number of dots, along one pixel, of the image in which a crowd is counted."""
    xs, ys, blocks = np.asarray(layer.x), np.asarray(layer.y), [np.empty(0, np.intp)]
    for start in range(0, len(xs), BLOCK):
        block = slice(start, start + BLOCK)
        blocks.append(start + np.flatnonzero(plot.holds(plot.x.pixels(xs[block]), plot.y.pixels(ys[block]))))
        yield
    shown = np.concatenate(blocks)
    flagged = flagged_in_view(plot, layer)
    if len(shown) > MOST_MARKERS:
        for colour, chosen in by_colour(layer, shown):
            yield from _draw_crowd(
                painter, plot, layer, chosen, style.colour(colour), radius_of(plot, layer, style), density
            )
        shown = _largest(layer, shown)
    opacity = 0.3 if layer.size is not None else 1.0 if _crowd(plot, layer) <= 40 or plot.figure.rows else 0.6
    opacity *= 0.85 if layer.faint else 1.0
    for colour, chosen in by_colour(layer, shown[~np.isin(shown, flagged[:MOST_MARKERS], kind="table")]):
        yield from _draw_each(painter, plot, layer, chosen, style, style.colour(colour), opacity, colour)
    alert = style.colour("alert")
    if len(flagged) > MOST_MARKERS:
        yield from _draw_crowd(painter, plot, layer, flagged, alert, radius_of(plot, layer, style), density)
    # Points coloured by group keep their colour: their label singles them out.
    for colour, chosen in by_colour(layer, flagged[:MOST_MARKERS]):
        ink = alert if layer.series is None else style.colour(colour)
        yield from _draw_each(painter, plot, layer, chosen, style, ink, 0.9 if layer.size is None else 0.4, colour)


def flagged_in_view(plot: Plot, layer: Points) -> Array:
    flagged = np.asarray([] if layer.flagged is None else layer.flagged, np.intp)
    return flagged[plot.holds(*pixels_of(plot, layer, flagged))]


def pixels_of(plot: Plot, layer: Points, chosen: Array) -> tuple[Array, Array]:
    return plot.x.pixels(np.asarray(layer.x)[chosen]), plot.y.pixels(np.asarray(layer.y)[chosen])


def _largest(layer: Points, shown: Array) -> Array:
    """The bubbles that are still drawn one by one over a crowd."""
    if layer.size is None:
        return shown[:0]
    count = MOST_MARKERS // 6
    return shown[np.argpartition(-np.asarray(layer.size)[shown], count)[:count]]


def _draw_each(
    painter: QPainter,
    plot: Plot,
    layer: Points,
    chosen: Array,
    style: Style,
    colour: QColor,
    opacity: float,
    series: Colour,
) -> Iterator[None]:
    markers = np.column_stack([*pixels_of(plot, layer, chosen), radii(plot, layer, chosen, style)]).tolist()
    for start in range(0, len(markers), MARKERS_AT_ONCE):
        some = markers[start : start + MARKERS_AT_ONCE]
        draw_markers(
            painter, some, style.marker(layer.marker, series), colour, opacity, outlined=layer.size is not None
        )
        yield


def draw_markers(
    painter: QPainter,
    markers: Iterable[Iterable[float]],
    shape: str,
    colour: QColor,
    opacity: float = 1.0,
    *,
    outlined: bool = False,
) -> None:
    """Each marker is its x, its y and its radius."""
    ring = shape in ("ring", "tick")
    painter.setPen(QPen(colour, 1.1 if ring else 0.7) if ring or outlined else Qt.PenStyle.NoPen)
    painter.setBrush(Qt.BrushStyle.NoBrush if ring else faded(colour, opacity))
    draw = painter.drawRect if shape == "square" else painter.drawEllipse
    for x, y, radius in markers:
        if shape == "tick":
            painter.drawLine(QLineF(x, y - radius, x, y + radius))
        elif shape in _CORNERS:
            painter.drawPolygon([QPointF(x + across * radius, y + up * radius) for across, up in _CORNERS[shape]])
        else:
            draw(QRectF(x - radius, y - radius, 2 * radius, 2 * radius))


def _draw_crowd(
    painter: QPainter, plot: Plot, layer: Points, chosen: Array, colour: QColor, radius: float, density: float
) -> Iterator[None]:
    """Every point leaves a dot, however alone it is; the colour deepens with the number that overlap."""
    area = plot.area
    width, height = int(area.width() * density) + 1, int(area.height() * density) + 1
    counts = np.zeros(height * width, np.float32)
    for start in range(0, len(chosen), BLOCK):
        x, y = pixels_of(plot, layer, chosen[start : start + BLOCK])
        cells = ((y - area.top()) * density).astype(np.intp) * width + ((x - area.left()) * density).astype(np.intp)
        np.add.at(counts, cells, np.float32(1))
        yield
    covered = np.zeros((height, width), np.float32)
    yield from _spread(counts.reshape(height, width), radius * density, covered)
    depth = np.log(np.maximum(covered, 1)) / math.log(max(float(covered.max()), 8))
    opacity = (np.minimum(covered, 1) * (0.4 + 0.6 * depth) * colour.alpha()).astype(np.uint32)
    yield
    dots = opacity << 24 | np.uint32(colour.rgb() & 0xFFFFFF)
    image = QImage(dots.data, width, height, QImage.Format.Format_ARGB32).copy()
    painter.drawImage(QRectF(area.left(), area.top(), width / density, height / density), image)


def _spread(counts: Array, radius: float, covered: Array) -> Iterator[None]:
    """Add each count to the dots within `radius` of it: a disc is a stack of rows that widen towards its middle."""
    reach = int(radius + 0.25)
    rows, half = counts.copy(), 0
    for offset in range(reach, -1, -1):
        while (half + 1) ** 2 + offset**2 <= (radius + 0.25) ** 2:
            half += 1
            rows[:, half:] += counts[:, :-half]
            rows[:, :-half] += counts[:, half:]
        if offset:
            covered[offset:] += rows[:-offset]
            covered[:-offset] += rows[offset:]
        else:
            covered += rows
        yield
