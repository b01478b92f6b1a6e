"""How a cell is painted and edited."""

from functools import cache

from PySide6.QtCore import QObject, QPoint, QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPainterStateGuard, QPen
from PySide6.QtWidgets import QCompleter, QLineEdit, QStyle, QStyleOptionViewItem, QWidget

from analysis.core.text import render
from analysis.data.table import Kind
from gui.grid.model import LEFT, RIGHT, State, TableModel, shown_cell
from gui.widgets.entering import EnteringDelegate
from gui.widgets.layouts import Index
from gui.widgets.theme import Colours, colours

PADDING = 6
FOUND = QColor(255, 200, 0, 90)
MOST_COMPLETED = 1000
# Looked up once: this is the window’s hottest code.
SELECTED, FOCUSED = QStyle.StateFlag.State_Selected.value, QStyle.StateFlag.State_HasFocus.value
WORDS, NUMBERS = (int(side | Qt.TextFlag.TextSingleLine) for side in (LEFT, RIGHT))
ELIDED = Qt.TextElideMode.ElideRight


@cache
def _inks(theme: Colours) -> dict[State, tuple[str, QColor]]:
    """The ground, if any, and the colour of the text."""
    faded = QColor(theme.muted)
    faded.setAlphaF(0.65)
    return {
        "plain": ("", QColor(theme.ink)),
        "missing": ("", faded),
        "left out": (theme.window, faded),
        "unread": (theme.problem_ground, QColor(theme.problem)),
    }


def _mark_corner(painter: QPainter, area: QRect) -> None:
    corner, size = area.topLeft(), area.height() // 3
    with QPainterStateGuard(painter):
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colours().warning))
        painter.drawPolygon([corner, corner + QPoint(size, 0), corner + QPoint(0, size)])


class CellDelegate(EnteringDelegate):
    """Qt's own painting would ask the model seven times for each cell."""

    def __init__(self, parent: QObject, model: TableModel) -> None:
        super().__init__(parent)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        model, area, flags, position = self._model, option.rect, option.state.value, index.column()
        column, row = model.table.columns[position], model.table_rows(index.row())
        ground, ink = _inks(colours())[model.state(column, row)]
        if ground := colours().selection if flags & SELECTED else ground:
            painter.fillRect(area, QColor(ground))
        if position in model.found and model.found[position][row]:
            painter.fillRect(area, FOUND)
        if model.former(column, row) is not None:
            _mark_corner(painter, area)
        inside, text = area.adjusted(PADDING, 0, -PADDING, 0), shown_cell(column, row)
        painter.setPen(ink)
        side = NUMBERS if column.kind is Kind.CONTINUOUS else WORDS
        painter.drawText(inside, side, option.fontMetrics.elidedText(text, ELIDED, inside.width()))
        if flags & FOCUSED:
            painter.setPen(QPen(QColor(colours().accent), 2))
            painter.drawRect(area.adjusted(1, 1, -1, -1))

    def createEditor(self, parent: QWidget, option: QStyleOptionViewItem, index: Index) -> QWidget:
        editor = QLineEdit(parent)
        if levels := self._model.table.columns[index.column()].levels:
            completer = QCompleter([render(level.title) for level in levels[:MOST_COMPLETED]], editor)
            completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
            editor.setCompleter(completer)
        return editor
