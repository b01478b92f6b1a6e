"""The legend. It stands above the plot, where it can cover no data."""

from collections.abc import Iterable, Iterator

from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from analysis.core.text import Text, plural
from analysis.results.figure import Band, Bars, Colour, Curves, Figure, Layer, Line, Points, Rule, Violin
from gui.plots.marks import BAND_OPACITY, bar_opacity
from gui.plots.points import draw_markers
from gui.plots.style import LEFT, Style, faded

MOST_ROWS = 5
# Layers of one name, such as a line and its band, share an entry.
Entries = dict[str, list[tuple[Layer, Colour]]]


def legend_entries(figures: Iterable[Figure], style: Style) -> Entries:
    entries: Entries = {}
    for layer in (layer for figure in figures for layer in figure.layers):
        for name, colour in _names(layer):
            swatches = entries.setdefault(style.words(name), [])
            if not any(type(other) is type(layer) for other, _ in swatches):
                swatches.append((layer, colour))
    return entries


def _names(layer: Layer) -> Iterator[tuple[Text, Colour]]:
    if isinstance(layer, Points | Curves) and layer.series is not None:
        yield from ((name, position) for position, name in enumerate(layer.series_names))
    elif layer.name:
        yield layer.name, layer.colour


class Legend:
    def __init__(self, entries: Entries, style: Style, width: float) -> None:
        self._style = style
        self._swatch = 1.7 * style.em
        self._row = style.body.line + 2
        self._places: list[tuple[QPointF, str, list[tuple[Layer, Colour]]]] = []
        x, row, self.width = 0.0, 0, 0.0
        for position, (name, swatches) in enumerate(entries.items()):
            text = style.body.elided(name, width - self._swatch - 6)
            length = self._swatch + 5 + style.body.width(text)
            if x and x + length > width:
                x, row = 0.0, row + 1
            if row == MOST_ROWS:
                rest = plural("and {n} more", "and {n} more", len(entries) - position)
                self._places.append((QPointF(0, row * self._row), style.words(rest), []))
                break
            self._places.append((QPointF(x, row * self._row), text, swatches))
            self.width = max(self.width, x + length)
            x += length + 1.1 * style.em
        self.height = (row + 1) * self._row + 5 if entries else 0.0

    def draw(self, painter: QPainter, corner: QPointF) -> None:
        for offset, text, swatches in self._places:
            box = QRectF((corner + offset).x(), (corner + offset).y(), self._swatch, self._row)
            for layer, colour in swatches:
                self._draw_swatch(painter, box, layer, colour)
            self._style.body.write(painter, box.translated(self._swatch + 5, 0), [text], LEFT, self._style.ink)

    def _draw_swatch(self, painter: QPainter, box: QRectF, layer: Layer, colour: Colour) -> None:
        style, centre = self._style, box.center()
        if isinstance(layer, Points):
            draw_markers(painter, [(centre.x(), centre.y(), 3.5 * style.zoom)], layer.marker, style.colour(colour))
        elif isinstance(layer, Band):
            painter.fillRect(box.adjusted(0, 3, 0, -3), faded(style.colour(colour), BAND_OPACITY))
        elif isinstance(layer, Bars | Violin):
            solid = isinstance(layer, Bars) and layer.labels
            painter.setPen(style.pen(style.muted if solid else style.colour(colour), 0.9))
            painter.setBrush(faded(style.colour(colour), bar_opacity(layer) if isinstance(layer, Bars) else 0.33))
            painter.drawRect(box.adjusted(3, 3, -1, -3))
        else:
            dash = layer.dash if isinstance(layer, Line) else "dashed" if isinstance(layer, Rule) else "solid"
            painter.setPen(style.line_pen(colour, dash))
            painter.drawLine(QLineF(box.left(), centre.y(), box.right(), centre.y()))
