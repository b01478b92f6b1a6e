"""Tables that line up with a plot: columns beside its rows, and lines under the ticks of its x axis."""

import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter

from analysis.results.figure import Figure, RowTable
from analysis.results.table import INDENT, STRONG, Field, Row, cell_text
from gui.plots import axes
from gui.plots.scale import Plot
from gui.plots.style import CENTRE, LEFT, RIGHT, Style, Type, faded

# Beyond this many rows a figure stops growing, and writes only the rows that fit.
MOST_ROWS = 60
SMALLEST_PLOT_SHARE = 0.24


@dataclass(frozen=True)
class TextColumn:
    header: list[str]
    # The lines of each row.
    cells: list[list[str]]
    width: float


class Beside:
    """A figure's `RowTable`, fitted to a width. `left`, `right` and `header` are the room it takes around the plot."""

    def __init__(self, figure: Figure, style: Style, width: float) -> None:
        self._style, self._gap = style, 1.1 * style.em
        self._rows = figure.beside.rows if figure.beside else ()
        self.before, self.after = self._fitted(figure.beside, width) if figure.beside else ([], [])
        self.left, self.right = self._span(self.before), self._span(self.after)
        header_lines = max((len(each.header) for each in self.before + self.after), default=0)
        self.header = header_lines * style.body.line + style.em / 2 if header_lines else 0.0
        # A name on two lines borrows room from its neighbours, so that it does not double the height of every row.
        lines = [1, *(len(cell) for each in self.before[:1] for cell in each.cells), 1]
        tightest = max(one + other for one, other in pairwise(lines)) / 2 * style.body.line + 0.3 * style.em
        pitch = max(tightest, 1.75 * style.em * (len(self._rows) <= 25))
        self.height = min(len(self._rows), MOST_ROWS) * pitch

    def _span(self, columns: list[TextColumn]) -> float:
        return sum(each.width + self._gap for each in columns)

    def _fitted(self, table: RowTable, width: float) -> tuple[list[TextColumn], list[TextColumn]]:
        before, after = ([self._numbers(field) for field in fields] for fields in (table.left[1:], table.right))
        room, least = (1 - SMALLEST_PLOT_SHARE) * width - self._gap, 0.22 * width
        least = min(least, self._names(table.left[0], width).width)
        while self._span(before + after) + least > room and (before or after):
            # One group's counts would mislead without the other's.
            before, after = [], after if before else after[:-1]
        names = self._names(table.left[0], min(room - self._span(before + after), 0.5 * width))
        return [names, *before], after

    def _numbers(self, field: Field) -> TextColumn:
        style = self._style
        cells = [[self._text(field, row)] for row in self._rows]
        width = style.body.widest([cell[0] for cell in cells])
        # A bracket, such as (95% CI), stays on one line.
        title = re.sub(r"\(.{,12}\)", lambda found: found[0].replace(" ", "\u00a0"), style.words(field.title))
        header = style.bold.wrapped(title, max(width, 4 * style.em, style.bold.widest(title.split(" "))))
        return TextColumn(header, cells, max(width, style.bold.widest(header)))

    def _names(self, field: Field, most: float) -> TextColumn:
        style, cells = self._style, []
        header = style.bold.wrapped(style.words(field.title), most, 2)
        width = style.bold.widest(header)
        for row in self._rows:
            font, indent = self._look(row)
            cells.append(font.wrapped(self._text(field, row), most - indent, 3))
            width = max(width, indent + font.widest(cells[-1]))
        return TextColumn(header, cells, width)

    def _text(self, field: Field, row: Row) -> str:
        return self._style.words(cell_text(field, row, self._style.language))

    def _look(self, row: Row) -> tuple[Type, float]:
        """The font and the indent of a row's name."""
        return self._style.bold if row.get(STRONG) else self._style.body, self._style.em * bool(row.get(INDENT))

    def draw(self, painter: QPainter, style: Style, plot: Plot) -> None:
        if not self.before:
            return
        area = plot.area
        left, right, pitch = area.left() - self.left, area.right() + self.right, abs(plot.y.slope)
        stride = int(0.9 * style.em / pitch) + 1
        heights = {at: plot.y.pixel(at) for at in range(0, len(self._rows), stride)}
        heights = {at: y for at, y in heights.items() if area.top() + 4 < y < area.bottom() - 4}
        for at, y in heights.items():
            if at % 2 and stride == 1:
                stripe = QRectF(left, y - pitch / 2, right - left, pitch) & area.adjusted(-self.left, 0, self.right, 0)
                painter.fillRect(stripe, faded(style.muted, 0.07))
        painter.setPen(style.pen(style.ink if style.on_paper else style.muted, 0.8))
        painter.drawLine(QLineF(left, area.top(), right, area.top()))
        for x, columns in ((left, self.before), (area.right() + self._gap, self.after)):
            for column in columns:
                self._draw_column(painter, column, x, area.top(), heights, pitch)
                x += column.width + self._gap

    def _draw_column(
        self, painter: QPainter, column: TextColumn, x: float, top: float, heights: dict[int, float], pitch: float
    ) -> None:
        style, names = self._style, column is self.before[0]
        tall = len(column.header) * style.bold.line
        header = QRectF(x, top - tall - style.em / 4, column.width, tall)
        style.bold.write(painter, header, column.header, LEFT if names else RIGHT, style.ink)
        for at, y in heights.items():
            font, indent = self._look(self._rows[at]) if names else (style.body, 0.0)
            box, lines = QRectF(x + indent, y, column.width - indent, 0), column.cells[at]
            if len(lines) > 1 and pitch < (len(lines) + 1) / 2 * style.em:
                lines = [font.elided(" ".join(lines), box.width())]
            font.write(painter, box, lines, LEFT if names else RIGHT, style.ink)


class Below:
    """A figure's `AxisTable`. `names` is the room that its rows' names take left of the plot."""

    def __init__(self, figure: Figure, style: Style, width: float) -> None:
        self._line = style.body.line + 1
        self._rows = figure.below.rows if figure.below else ()
        self._title = style.words(figure.below.title) if figure.below else ""
        self._names = [style.body.elided(style.words(row.name), 0.3 * width) for row in self._rows]
        self._swatch = 1.3 * style.em * any(row.colour is not None for row in self._rows)
        # The first number is centred on its tick, at the plot's very edge.
        first = style.body.widest(
            [style.words(row.text_at(0.0)) for row in self._rows if self._title and not row.places]
        )
        widest = style.body.widest(self._names)
        self.names = self._swatch + widest + first / 2 + style.em if widest else 0.0
        self.height = len(self._rows) * self._line + (self._line + style.em / 2 if self._title else 0.0)
        self.before_label = 0.0 if self._title else self.height

    def draw(
        self,
        painter: QPainter,
        style: Style,
        plot: Plot,
        ticks: axes.Labels,
        left: float,
        *,
        labelled: bool,
        named: bool,
    ) -> None:
        """`labelled` says that the axis has its tick labels, and `named` that there is room for the rows' names."""
        top = plot.area.bottom() + (ticks.depth if labelled else axes.TICK) + 1
        if self._title:
            label = style.body.wrapped(style.words(plot.figure.x.label), plot.area.width(), 2)
            top += style.em / 2 + (len(label) * style.body.line + 3 if labelled and label[0] else 0)
            if named:
                style.bold.write(painter, QRectF(left, top, 0, self._line), [self._title], LEFT, style.ink)
            top += self._line
        at_ticks = [10**position if plot.x.axis.log else position for position, _ in ticks.ticks]
        for row, name in zip(self._rows, self._names, strict=True):
            values = [
                each
                for each in row.places or at_ticks
                if abs(plot.x.pixel(each) - plot.area.center().x()) <= plot.area.width() / 2 + 1
            ]
            places, middle = plot.x.pixels(values), top + self._line / 2
            slot = max(float(np.abs(np.diff(places)).min(initial=plot.area.width())), 1.0)
            start = left if self._title else plot.area.left() - self.names
            if named and row.colour is not None:
                painter.setPen(style.line_pen(row.colour, "solid"))
                painter.drawLine(QLineF(start, middle, start + style.em, middle))
            texts = [style.words(row.text_at(value)) for value in values]
            spelled = [f"{name} = {text}" for text in texts]
            if not self._title and style.small.widest(spelled) + style.em / 2 < slot:
                texts = spelled
            elif named:
                style.body.write(painter, QRectF(start + self._swatch, middle, 0, 0), [name], LEFT, style.ink)
            font = style.body if self._title and style.body.widest(texts) < slot - 4 else style.small
            stride = int((font.widest(texts) + 2) / slot) + 1
            for x, text in zip(places[::stride], texts[::stride], strict=True):
                font.write(painter, QRectF(x, middle, 0, 0), [text], CENTRE, style.ink)
            top += self._line
