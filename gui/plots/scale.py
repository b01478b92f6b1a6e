"""From a figure's values to pixels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import QRectF

from analysis.results.figure import Array, Axis, Bars, Figure, Layer, Note, Points, Tags
from analysis.results.figure_contents import Side, coordinates

Span = tuple[float, float]
# The part of a plot's whole extent that is in view, as fractions of it along x and along y.
Zoom = tuple[Span, Span]
WHOLE: Zoom = ((0.0, 1.0), (0.0, 1.0))
# An infinite bound is drawn this far away: Qt draws nothing at infinity.
FAR = 1e6
# Larger values count as infinite, since their differences could overflow.
LARGEST = 1e150


def placed(values: ArrayLike, axis: Axis) -> Array:
    """Values as positions along the axis: their logarithms on a log axis."""
    array = np.asarray(values, np.float64)
    if not axis.log:
        return array
    with np.errstate(divide="ignore"):
        return np.log10(np.maximum(array, 0.0))


@dataclass(frozen=True)
class Scale:
    axis: Axis
    # The positions at the two ends, left then right or bottom then top, and the pixels where they lie.
    span: Span
    ends: Span

    @property
    def length(self) -> float:
        return abs(self.ends[1] - self.ends[0])

    @property
    def slope(self) -> float:
        return (self.ends[1] - self.ends[0]) / (self.span[1] - self.span[0])

    def at(self, position: float) -> float:
        return self.ends[0] + (position - self.span[0]) * self.slope

    def pixels(self, values: ArrayLike) -> Array:
        with np.errstate(over="ignore"):
            return np.clip((placed(values, self.axis) - self.span[0]) * self.slope + self.ends[0], -FAR, FAR)

    def pixel(self, value: float) -> float:
        return float(self.pixels(value))

    def value(self, pixel: float) -> float:
        position = self.span[0] + (pixel - self.ends[0]) / self.slope
        return 10 ** min(position, 300) if self.axis.log else position


@dataclass(frozen=True)
class Plot:
    """A figure given a place."""

    figure: Figure
    area: QRectF
    x: Scale
    y: Scale
    # Parts of the area that labels must leave free, such as a legend's.
    taken: tuple[QRectF, ...] = ()

    @classmethod
    def within(cls, area: QRectF, figure: Figure, x: Span, y: Span) -> "Plot":
        across, up = (area.left(), area.right()), (area.bottom(), area.top())
        return cls(figure, area, Scale(figure.x, x, across), Scale(figure.y, y, up))

    def holds(self, x: Array, y: Array) -> Array:
        area = self.area
        return (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())


def zoomed(whole: Span, part: Span) -> Span:
    start, end = whole
    return start + part[0] * (end - start), start + part[1] * (end - start)


def extent(figures: Sequence[Figure], side: Side) -> Span:
    """The span that shows all that the figures hold along one axis, with a margin."""
    axis: Axis = getattr(figures[0], side)
    layers = [layer for figure in figures for layer in figure.layers]
    given = _bounds([axis.limits], axis) if axis.limits else None
    if given and given[0] < given[1]:
        (low, high), share = given, 0.015
    else:
        columns = [column for layer in layers for column in coordinates(layer, side)]
        low, high = _bounds([*columns, _tick_room(axis)], axis) or (0.0, 1.0)
        share = 0.08 if any(map(_needs_room, layers)) else 0.04
    margin = share * (high - low) if high - low > 1e-9 * abs(high) else max(0.5, 0.05 * abs(high))
    stands = low == 0 and any(_stands_on_zero(layer, side) for layer in layers)
    tagged = side == "y" and not given and any(isinstance(layer, Tags) and layer.side == "above" for layer in layers)
    # A note needs a strip of its own above a cloud of points.
    noted = sum(len(layer.lines) for layer in figures[0].layers if isinstance(layer, Note)) * (
        side == "y" and not given
    )
    above = margin * (3 if tagged else 1) + min(noted, 4) * 0.1 * (high - low)
    held, room = (low, high), (low - margin * (not stands), high + above)
    low, high = room if axis.ends == (None, None) else _asked_for(axis, held, room, stands)
    return (high, low) if axis.reverse else (low, high)


def _asked_for(axis: Axis, held: Span, room: Span, stands: bool) -> Span:
    """The axis ends where the user said, but for a hair's breadth where that would cut marks in half."""
    low, high = (usual if end is None else float(placed(end, axis)) for end, usual in zip(axis.ends, room, strict=True))
    if not high - low > 1e-9 * abs(high) or max(abs(low), abs(high)) > LARGEST:
        return room
    hair = 0.015 * (high - low)
    return low - hair * (abs(held[0] - low) < hair and not stands), high + hair * (abs(held[1] - high) < hair)


def _stands_on_zero(layer: Layer, side: Side) -> bool:
    return isinstance(layer, Bars) and layer.horizontal == (side == "x") and (layer.bottom is None or layer.horizontal)


def _needs_room(layer: Layer) -> bool:
    """Bubbles and labels reach beyond their points."""
    return isinstance(layer, Points) and (
        layer.size is not None or layer.flagged is not None or layer.named is not None
    )


def _tick_room(axis: Axis) -> list[float]:
    """Named categories each get a slot, the first and last included."""
    positions = [position for position, _ in axis.ticks or ()]
    if not positions or axis.log:
        return positions
    half = 0.4 * float(np.diff(np.sort(positions)).min()) if len(positions) > 1 else 0.5
    return [min(positions) - half, max(positions) + half]


def _bounds(columns: Sequence[ArrayLike], axis: Axis) -> Span | None:
    found = []
    for column in (np.asarray(column, np.float64) for column in columns):
        ends = placed([column.min(), column.max()], axis) if column.size else column
        if not (np.abs(ends) < LARGEST).all():
            positions = placed(column, axis)
            ends = positions[np.abs(positions) < LARGEST]
        if ends.size:
            found += [float(ends.min()), float(ends.max())]
    return (min(found), max(found)) if found else None
