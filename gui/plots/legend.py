"""The legend. Unless the user moves it, it stands above the plot, where it can cover no data."""

from collections.abc import Iterable, Set
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QPainter

from analysis.core.text import plural
from analysis.results.figure import Band, Bars, Colour, Curves, Figure, Layer, Line, Points, Rule, Violin
from analysis.results.figure_contents import named_colours
from gui.plots.marks import BAND_OPACITY, BOX_OPACITY, bar_opacity
from gui.plots.points import draw_markers
from gui.plots.style import LEFT, Style, faded

MOST_ROWS = 5
MOST_ROWS_UPRIGHT = 12


@dataclass(frozen=True)
class Swatch:
    layer: Layer
    colour: Colour
    style: Style


# Layers of one name, such as a line and its band, share an entry.
Entries = dict[str, list[Swatch]]


def legend_entries(figures: Iterable[Figure], style: Style) -> Entries:
    entries: Entries = {}
    for figure in (figure for figure in figures if figure.look.legend != "none"):
        own = style.of(figure)
        for layer in figure.layers:
            for name, colour in named_colours(layer):
                swatches = entries.setdefault(style.words(name), [])
                if not any(type(other.layer) is type(layer) for other in swatches):
                    swatches.append(Swatch(layer, colour, own))
    return entries


def without(figure: Figure, hidden: Set[str], style: Style) -> Figure:
    """The figure without the series of these names. A group takes all the marks of its colour with it."""
    if not hidden:
        return figure
    named = [(layer, style.words(name), colour) for layer in figure.layers for name, colour in named_colours(layer)]
    gone = [colour for _, name, colour in named if name in hidden]
    left = [colour for _, name, colour in named if name not in hidden]
    # Unnamed marks in the first colour are only a group's where colours stand for groups.
    grouped = figure.coloured_by or len(set(gone + left) - {"ink", "muted", "alert"}) > 1
    followed = [colour for colour in gone if grouped and not isinstance(colour, str) and colour not in left]
    layers: list[Layer] = []
    for layer in figure.layers:
        own = [colour for each, name, colour in named if each is layer and name in hidden]
        if isinstance(layer, Points | Curves) and layer.series is not None:
            y = np.array(layer.y, float)
            y[np.isin(layer.series, [colour for colour in own + followed if isinstance(colour, int)])] = np.nan
            layers.append(replace(layer, y=y))
        elif not own and (layer.name or layer.colour not in followed):
            layers.append(layer)
    return replace(figure, layers=tuple(layers))


class Legend:
    def __init__(self, entries: Entries, style: Style, width: float, *, upright: bool = False) -> None:
        """An upright legend has one entry on each line. Set `corner` to place it."""
        self._style, self._entries = style, entries
        self._swatch, line = 1.7 * style.em, style.body.line + 2
        self._places: list[tuple[QRectF, str, str | None]] = []
        self.corner = QPointF()
        x, row, self.width = 0.0, 0, 0.0
        for position, name in enumerate(entries):
            text = style.body.elided(name, width - self._swatch - 6)
            length = self._swatch + 5 + style.body.width(text)
            if x and (upright or x + length > width):
                x, row = 0.0, row + 1
            if row == (MOST_ROWS_UPRIGHT if upright else MOST_ROWS):
                rest = plural("and {n} more", "and {n} more", len(entries) - position)
                self._places.append((QRectF(0, row * line, length, line), style.words(rest), None))
                break
            self._places.append((QRectF(x, row * line, length, line), text, name))
            self.width = max(self.width, x + length)
            x += length + 1.1 * style.em
        self.height = (row + 1) * line + 5 if entries else 0.0

    @property
    def boxes(self) -> dict[str, QRectF]:
        return {name: box.translated(self.corner) for box, _, name in self._places if name is not None}

    def draw(self, painter: QPainter, hidden: Set[str] = frozenset()) -> None:
        for place, text, name in self._places:
            box = place.translated(self.corner)
            painter.fillRect(box.adjusted(-2, 0, 2, 0), faded(self._style.paper, 0.8))
            box.setWidth(self._swatch)
            painter.setOpacity(0.3 if name in hidden else 1.0)
            for swatch in [] if name is None else self._entries[name]:
                _draw_swatch(painter, box, swatch)
            self._style.body.write(painter, box.translated(self._swatch + 5, 0), [text], LEFT, self._style.ink)
            painter.setOpacity(1.0)


def _draw_swatch(painter: QPainter, box: QRectF, swatch: Swatch) -> None:
    layer, style, centre = swatch.layer, swatch.style, box.center()
    colour = style.colour(swatch.colour)
    if isinstance(layer, Points):
        marker = style.marker(layer.marker, swatch.colour)
        draw_markers(painter, [(centre.x(), centre.y(), 3.5 * style.zoom)], marker, colour)
    elif isinstance(layer, Band):
        painter.fillRect(box.adjusted(0, 3, 0, -3), faded(colour, BAND_OPACITY))
    elif isinstance(layer, Bars | Violin):
        painter.setPen(style.outline(colour, solid=isinstance(layer, Bars) and bool(layer.labels)))
        painter.setBrush(faded(colour, bar_opacity(layer) if isinstance(layer, Bars) else BOX_OPACITY))
        painter.drawRect(box.adjusted(3, 3, -1, -3))
    else:
        dash = layer.dash if isinstance(layer, Line) else "dashed" if isinstance(layer, Rule) else "solid"
        painter.setPen(style.line_pen(swatch.colour, dash))
        painter.drawLine(QLineF(box.left(), centre.y(), box.right(), centre.y()))
