"""Finding a place for words among the data."""

import numpy as np
from PySide6.QtCore import QRectF

from analysis.results.figure import Array, Bars, Curves, Layer, Line, Points, Segments, Violin
from gui.plots.geometry import bar_pixels, line_pixels, segment_pixels
from gui.plots.scale import Plot

NEAR = 9.0
MOST_AVOIDED_POINTS = 1_000


class Room:
    """What is left of a plot's area for labels."""

    def __init__(self, plot: Plot) -> None:
        self.area = plot.area
        self._taken = np.array([box.getCoords() for box in plot.taken]).reshape(-1, 4)
        self.named = np.empty((0, 2))
        self._spots = np.concatenate([np.empty((2, 0)), *(_spots(plot, layer) for layer in plot.figure.layers)], axis=1)

    def reserve(self, boxes: Array) -> None:
        """Boxes are rows of left, top, right and bottom."""
        self._taken = np.concatenate([self._taken, boxes])

    def crowding(self, left: Array, top: Array, width: float, height: float, own: tuple[float, float]) -> Array:
        """For each place, the other named points that lie so near that the label could be read as theirs."""
        x, y = self.named[(self.named != own).any(axis=1)].T
        across, up = np.abs(x - left[:, None] - width / 2), np.abs(y - top[:, None] - height / 2)
        return ((across < width / 2 + NEAR) & (up < height / 2 + NEAR / 2)).sum(axis=1)

    def take(self, left: Array, top: Array, width: float, height: float, costs: Array) -> tuple[int, QRectF] | None:
        """The free place that hides the fewest points at the least cost."""
        area, taken, (x, y) = self.area, self._taken, self._spots
        right, bottom = left + width, top + height
        inside = (left >= area.left()) & (right <= area.right()) & (top >= area.top()) & (bottom <= area.bottom())
        left, top, right, bottom = (edge[:, None] for edge in (left, top, right, bottom))
        clash = (left < taken[:, 2]) & (right > taken[:, 0]) & (top < taken[:, 3]) & (bottom > taken[:, 1])
        free = inside & ~clash.any(axis=1)
        if not free.any():
            return None
        near = (x > left.min() - 2) & (x < right.max() + 2) & (y > top.min() - 2) & (y < bottom.max() + 2)
        x, y = x[near], y[near]
        hidden = ((x > left - 2) & (x < right + 2) & (y > top - 2) & (y < bottom + 2)).sum(axis=1)
        best = int(np.argmin(np.where(free, costs + 14 * np.sqrt(hidden), np.inf)))
        self.reserve(np.hstack([left[best] - 2, top[best], right[best] + 2, bottom[best]])[None])
        return best, QRectF(left[best, 0], top[best, 0], width, height)

    def corner(self, width: float, height: float, inset: float) -> QRectF:
        """The emptiest corner, or else side, of the plot."""
        area = self.area.adjusted(inset, inset / 2, -inset, -inset / 2)
        left = area.left() + np.array([1, 1, 0, 0, 0.5, 0.5, 1, 0]) * (area.width() - width)
        top = area.top() + np.array([0, 1, 0, 1, 0, 1, 0.5, 0.5]) * (area.height() - height)
        place = self.take(left, top, width, height, np.arange(len(left), dtype=float))
        return place[1] if place else QRectF(left[0], top[0], width, height)


def _spots(plot: Plot, layer: Layer) -> Array:
    """Pixels, x above y, that stand for where the layer has ink."""
    match layer:
        case Points() | Curves():
            step = np.size(layer.y) // MOST_AVOIDED_POINTS + 1
            x, y = (each.flat[::step] for each in np.broadcast_arrays(layer.x, layer.y))
            return np.array([plot.x.pixels(x), plot.y.pixels(y)])
        case Line() if len(layer.x):
            vertices = np.array(line_pixels(plot, layer))
            along = np.linspace(0, vertices.shape[1] - 1, MOST_AVOIDED_POINTS // 4)
            return np.array([np.interp(along, np.arange(len(each)), each) for each in vertices])
        case Segments():
            ends = np.array(segment_pixels(plot, layer))[:, :: len(layer.x0) // 100 + 1]
            return np.hstack(list(np.linspace(ends[:2], ends[2:], 10)))
        case Bars() if not layer.labels:
            left, top, right, bottom = (edge[:100] for edge in bar_pixels(plot, layer))
            across, up = np.broadcast_arrays(np.linspace(left, right, 3)[:, None], np.linspace(top, bottom, 12))
            return np.array([across.ravel(), up.ravel()])
        case Violin():
            return np.array([plot.x.pixels(layer.x + layer.half_width), plot.y.pixels(layer.y)])
    return np.empty((2, 0))
