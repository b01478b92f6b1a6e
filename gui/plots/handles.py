"""Handles: where they stand, how they look, and the value that a drag or a key gives them."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from analysis.results.figure import Handle
from gui.plots.labels import place_labels
from gui.plots.room import Room
from gui.plots.scale import Plot, Span, placed
from gui.plots.style import LEFT, Style, faded

GRIP = 9.0
KEY_STEPS = 100


def handles_of(plot: Plot) -> Iterator[Handle]:
    return (layer for layer in plot.figure.layers if isinstance(layer, Handle) and math.isfinite(layer.value))


def position_of(plot: Plot, handle: Handle, value: float) -> QPointF:
    if handle.track is None:
        return QPointF(plot.x.pixel(value), plot.area.center().y())
    x, y, _ = handle.track
    point = _track_point(handle, value)
    return QPointF(plot.x.pixel(x[point]), plot.y.pixel(y[point]))


def _track_point(handle: Handle, value: float) -> int:
    """The track's point with the least value not below this one: a cut-off acts like the next value up."""
    assert handle.track is not None
    gaps = np.nan_to_num(np.asarray(handle.track[2], np.float64) - value, nan=-np.inf)
    return int(np.argmin(np.where(gaps >= 0, gaps, np.inf)) if (gaps >= 0).any() else np.argmax(gaps))


def is_under(plot: Plot, handle: Handle, value: float, pointer: QPointF) -> bool:
    gap = position_of(plot, handle, value) - pointer
    return abs(gap.x()) <= GRIP and (handle.track is None or abs(gap.y()) <= GRIP)


def value_under(plot: Plot, handle: Handle, pointer: QPointF) -> float:
    if handle.track is None:
        return _rounded(plot, pointer.x(), 1.0)
    x, y, values = handle.track
    distances = np.hypot(plot.x.pixels(x) - pointer.x(), plot.y.pixels(y) - pointer.y())
    return float(values[np.argmin(np.where(np.isfinite(values) & ~np.isnan(distances), distances, np.inf))])


def value_stepped(plot: Plot, handle: Handle, value: float, steps: int) -> float:
    """The value after this many presses of the right arrow."""
    if handle.track is None:
        step = plot.x.length / KEY_STEPS
        return _rounded(plot, plot.x.pixel(value) + steps * step, step)
    x, _, values = handle.track
    stride = max(1, len(values) // (2 * KEY_STEPS)) * (1 if x[-1] >= x[0] else -1)
    finite = np.flatnonzero(np.isfinite(values))
    return float(values[np.clip(_track_point(handle, value) + steps * stride, finite[0], finite[-1])])


def _rounded(plot: Plot, pixel: float, precision: float) -> float:
    """The roundest value within `precision` pixels of this one, kept inside the data's range."""
    value = plot.x.value(min(max(pixel, plot.area.left()), plot.area.right()))
    step = abs(plot.x.value(plot.x.pixel(value) + precision) - value)
    low, high = _reach(plot)
    return min(max(round(value, -math.floor(math.log10(step))), low), high)


def _reach(plot: Plot) -> Span:
    if plot.x.axis.limits:
        return min(plot.x.axis.limits), max(plot.x.axis.limits)
    values = np.concatenate([[], *(np.ravel(getattr(layer, "x", [])) for layer in plot.figure.layers)])
    values = values[np.isfinite(placed(values, plot.x.axis))]
    return (float(values.min()), float(values.max())) if len(values) else (-math.inf, math.inf)


def draw_handle(painter: QPainter, plot: Plot, handle: Handle, value: float, style: Style, focused: bool) -> None:
    style = style.of(plot.figure)
    area, spot, colour = plot.area, position_of(plot, handle, value), style.colour(handle.colour)
    if not area.contains(spot):
        return
    if handle.track is None:
        painter.setPen(style.pen(colour, 1.2))
        painter.drawLine(QLineF(spot.x(), area.top(), spot.x(), area.bottom()))
    radius = (4.0 if style.on_paper else 6.0) * style.zoom
    if focused:
        painter.setPen(style.pen(faded(colour, 0.3), 5))
        painter.drawEllipse(spot, radius + 2, radius + 2)
    if handle.track is not None or not style.on_paper:
        painter.setPen(style.pen(colour, 2))
        painter.setBrush(style.paper)
        painter.drawEllipse(spot, radius, radius)
    if handle.label:
        _write_label(painter, plot, style.words(handle.label), spot, handle.track is None, style)


def _write_label(painter: QPainter, plot: Plot, text: str, spot: QPointF, upright: bool, style: Style) -> None:
    """Beside the ring, or anywhere along an upright line: wherever it hides no curve and no other words."""
    area, font = plot.area, style.small
    lines = font.wrapped(text, max(area.right() - spot.x(), spot.x() - area.left()) - 2 * GRIP, 3)
    width, height = font.widest(lines) + 4, len(lines) * font.line
    if upright:
        heights = area.top() + 2 + np.array([0, 1, 0.12, 0.88, 0.25, 0.75]) * (area.height() - height - 4)
    else:
        heights = spot.y() + np.array([3, -height / 2, -height - 3, height])
    gap = 4 if upright else GRIP - 2
    left, top = np.resize([spot.x() + gap, spot.x() - gap - width], 2 * len(heights)), np.repeat(heights, 2)
    room = Room(replace(plot, taken=plot.taken + tuple(label.box for label in place_labels(plot, style))))
    place = room.take(left, top, width, height, np.arange(len(left), dtype=float))
    box = place[1] if place else QRectF(min(left[0], area.right() - width), top[0], width, height)
    painter.fillRect(box, faded(style.paper, 0.8))
    font.write(painter, box.translated(2, 0), lines, LEFT, style.ink)
