"""The selected patients, marked in a plot."""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterPath, QPainterStateGuard

from analysis.design.sample import Members
from analysis.results.figure import Array, Bars, Curves, Layer, Points, Segments
from gui.plots.geometry import bar_pixels, curve_pixels, path_through, segment_pixels
from gui.plots.labels import Label, place_labels, write_labels
from gui.plots.points import pixels_of, radii
from gui.plots.scale import Plot
from gui.plots.style import Style, faded

# More are thinned evenly: the marks are drawn again at each move of the pointer.
MOST_MARKED = 400
MOST_CURVES = 20
MOST_NAMED = 8


def items_holding(members: Members, rows: Array) -> Array:
    """The items that stand for at least one of these rows of the grid."""
    held = np.flatnonzero(np.isin(members.grid_rows, rows, kind="table"))
    items = held if members.owner is None else np.unique(members.owner[held])
    return items[items >= 0]


def rows_within(plot: Plot, box: QRectF) -> Array:
    found = [np.empty(0, np.intp)]
    for layer in plot.figure.layers:
        if isinstance(layer, Points) and (members := layer.members):
            inside = replace(plot, area=box & plot.area).holds(plot.x.pixels(layer.x), plot.y.pixels(layer.y))
            found.append(members.grid_rows[inside if members.owner is None else inside[members.owner]])
    return np.unique(np.concatenate(found))


class Highlight:
    def __init__(self, plot: Plot, rows: Array, style: Style) -> None:
        self._plot, self._style = plot, style
        self.items = {layer: items_holding(layer.members, rows) for layer in plot.figure.layers if layer.members}
        self._rings: list[list[float]] = []
        self._lines = QPainterPath()
        for layer, items in self.items.items():
            self._add(layer, items)
        self.labels = self._labels()

    def _add(self, layer: Layer, items: Array) -> None:
        plot = self._plot
        match layer:
            case Points():
                items = _thinned(items[plot.holds(*pixels_of(plot, layer, items))], MOST_MARKED)
                sizes = radii(plot, layer, items, self._style) + 2.5 * self._style.zoom
                self._rings += np.column_stack([*pixels_of(plot, layer, items), sizes]).tolist()
            case Curves():
                for item in _thinned(items, MOST_CURVES):
                    self._lines.addPath(path_through(*curve_pixels(plot, layer, int(item))))
            case Segments():
                for ends in np.column_stack(segment_pixels(plot, layer))[_thinned(items, MOST_MARKED)].tolist():
                    self._lines.moveTo(QLineF(*ends).p1())
                    self._lines.lineTo(QLineF(*ends).p2())
            case Bars():
                for left, top, right, bottom in np.column_stack(bar_pixels(plot, layer))[items].tolist():
                    self._lines.addRect(QRectF(QPointF(left, top), QPointF(right, bottom)))

    def _labels(self) -> list[Label]:
        """A few are named, unless they already are."""
        figure, chosen = self._plot.figure, {}
        for layer, items in self.items.items():
            if isinstance(layer, Points) and layer.labelled and 0 < len(items) <= MOST_NAMED and not figure.rows:
                chosen[layer] = replace(layer, named=np.setdiff1d(items, layer.with_ids), flagged=None)
        if not chosen:
            return []
        layers = tuple(chosen.values())
        taken = tuple(label.box for label in place_labels(self._plot, self._style))
        taken += tuple(QRectF(x - size, y - size, 2 * size, 2 * size) for x, y, size in self._rings)
        plot = replace(self._plot, figure=replace(figure, layers=layers), taken=self._plot.taken + taken)
        return list(place_labels(plot, self._style))

    def draw(self, painter: QPainter) -> None:
        style = self._style
        with QPainterStateGuard(painter):
            painter.setClipRect(self._plot.area)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            for pen in (style.pen(faded(style.highlight, 0.85), 5), style.pen(style.ink, 1.3)):
                painter.setPen(pen)
                painter.drawPath(self._lines)
                for x, y, radius in self._rings:
                    painter.drawEllipse(QPointF(x, y), radius, radius)
        write_labels(painter, self.labels, style)


def _thinned(items: Array, most: int) -> Array:
    return items[:: len(items) // (most + 1) + 1]
