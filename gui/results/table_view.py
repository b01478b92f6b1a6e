"""A table of results, as a journal would set it. Only the cells in view are ever written."""

from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QFont, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from analysis.results.table import GRID_ROWS, INDENT, STRONG, Absent, Field, ResultTable, cell_text
from analysis.text import current_language, render
from gui.theme import colours
from gui.widgets import em

Index = QModelIndex | QPersistentModelIndex
# Longer tables scroll within the pane.
MOST_ROWS_IN_FULL = 60
ROWS_IN_VIEW = 14
CELLS_REMEMBERED = 2000
PADDING = 8
WRAPPED = Qt.TextFlag.TextWordWrap.value


def _alignment(field: Field) -> Qt.AlignmentFlag:
    return Qt.AlignmentFlag.AlignLeft if field.style == "text" else Qt.AlignmentFlag.AlignRight


def _height(metrics: QFontMetrics, text: str, width: int) -> int:
    return metrics.boundingRect(QRect(0, 0, width, 0), WRAPPED, text).height()


def _text(table: ResultTable, row: int, column: int) -> str:
    return cell_text(table.fields[column], table.rows[row], current_language())


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.hold(ResultTable("", "", (), ()))

    def hold(self, table: ResultTable) -> None:
        self.beginResetModel()
        self.table = table
        self.text = lru_cache(CELLS_REMEMBERED)(partial(_text, table))
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.fields)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self.text(index.row(), index.column()) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        titled = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return render(self.table.fields[section].title) if titled else None


class _Header(QHeaderView):
    def __init__(self, view: "TableView") -> None:
        super().__init__(Qt.Orientation.Horizontal, view)
        self._view = view
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.setMinimumSectionSize(1)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        field = self._view.table.fields[section]
        painter.setPen(colours().muted)
        painter.drawLine(area.bottomLeft(), area.bottomRight())
        painter.setPen(colours().ink)
        painter.setFont(self._view.strong_font)
        flags = (_alignment(field) | Qt.AlignmentFlag.AlignBottom).value | WRAPPED
        painter.drawText(area.adjusted(PADDING, 0, -PADDING, -5), flags, render(field.title))


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "TableView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, column = self._view, index.column()
        field, row = view.table.fields[column], view.table.rows[index.row()]
        if view.hasFocus() and option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, colours().selection)
        painter.setPen(colours().muted if isinstance(row.get(field.key), Absent) else colours().ink)
        painter.setFont(view.strong_font if row.get(STRONG) else view.font())
        area = option.rect.adjusted(PADDING + view.indent(index.row(), column), 0, -PADDING, 0)
        text, flags = view.cells.text(index.row(), column), (_alignment(field) | Qt.AlignmentFlag.AlignVCenter).value
        if view.in_full:
            painter.drawText(area, flags | WRAPPED, text)
        else:
            painter.drawText(
                area, flags, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            )


class TableView(QTableView):
    rows_clicked = Signal(object)
    copy_pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells = _Model(self)
        self.strong_font = QFont(self.font())
        self.strong_font.setWeight(QFont.Weight.DemiBold)
        # For each column, the width that it would like and the least that it can take.
        self._widths: list[tuple[int, int]] = []
        self._cell_widths: list[list[int]] = []
        self.setProperty("role", "journal")
        self.setHorizontalHeader(_Header(self))
        self.setModel(self.cells)
        self.setItemDelegate(_Delegate(self))
        self.verticalHeader().hide()
        self.verticalHeader().setMinimumSectionSize(1)
        self.verticalHeader().setDefaultSectionSize(em(self, 1) + 8)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.clicked.connect(self._select_in_grid)

    @property
    def table(self) -> ResultTable:
        return self.cells.table

    @property
    def in_full(self) -> bool:
        return len(self.table.rows) <= MOST_ROWS_IN_FULL

    def indent(self, row: int, column: int) -> int:
        return em(self, 1) if column == 0 and self.table.rows[row].get(INDENT) else 0

    def show_table(self, table: ResultTable) -> None:
        self.cells.hold(table)
        self.setAccessibleName(render(table.title))
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if self.in_full else policy.ScrollBarAlwaysOn)
        self._measure()
        self._fit()

    def _measure(self) -> None:
        count, plain, strong = len(self.table.rows), self.fontMetrics(), QFontMetrics(self.strong_font)
        rows = range(count) if self.in_full else [*range(ROWS_IN_VIEW), *range(0, count, count // 30), count - 1]
        metrics = [strong if self.table.rows[row].get(STRONG) else plain for row in rows]
        self._widths, self._cell_widths = [], []
        for column, field in enumerate(self.table.fields):
            cells = [
                each.horizontalAdvance(self.cells.text(row, column)) + self.indent(row, column)
                for row, each in zip(rows, metrics, strict=True)
            ]
            # A long table was only sampled: leave room for a sign and a digit more.
            widest, title = max(cells, default=0) + (0 if self.in_full else em(self, 1)), render(field.title)
            least = min(widest, em(self, 9)) if field.style == "text" else widest
            word = max(map(strong.horizontalAdvance, title.split(" ")))
            edges = 2 * PADDING + 2
            self._widths.append((max(widest, strong.horizontalAdvance(title)) + edges, max(least, word) + edges))
            self._cell_widths.append(cells)
        self.setMaximumWidth(sum(liked + em(self, 1.5) for liked, _ in self._widths) + self._scroll_bar_width())

    def _scroll_bar_width(self) -> int:
        return 0 if self.in_full else self.verticalScrollBar().sizeHint().width()

    def _fit(self) -> None:
        """Share out the width, wrapping titles and words where it is short, then take the height that this needs."""
        room = self.width() - self._scroll_bar_width()
        liked, least = (sum(pair[side] for pair in self._widths) for side in (0, 1))
        for column, (wide, narrow) in enumerate(self._widths):
            squeezed = narrow + (wide - narrow) * max(0, room - least) // max(1, liked - least)
            self.setColumnWidth(column, wide + (room - liked) // len(self._widths) if liked <= room else squeezed)
        strong = QFontMetrics(self.strong_font)
        titles = (
            _height(strong, render(field.title), self.columnWidth(column) - 2 * PADDING)
            for column, field in enumerate(self.table.fields)
        )
        header = max(titles, default=0) + 10
        self.horizontalHeader().setFixedHeight(header)
        body = self._fit_rows() if self.in_full else ROWS_IN_VIEW * self.verticalHeader().defaultSectionSize()
        self.setFixedHeight(header + body + 4 + (self.horizontalScrollBar().sizeHint().height() if least > room else 0))

    def _fit_rows(self) -> int:
        plain, strong = self.fontMetrics(), QFontMetrics(self.strong_font)
        widths = [self.columnWidth(column) - 2 * PADDING for column in range(len(self._widths))]
        for row, cells in enumerate(self.table.rows):
            metrics = strong if cells.get(STRONG) else plain
            wrapped = (
                _height(metrics, self.cells.text(row, column), width - self.indent(row, column))
                for column, width in enumerate(widths)
                if self._cell_widths[column][row] > width
            )
            self.setRowHeight(row, max(wrapped, default=em(self, 1)) + 8)
        return self.verticalHeader().length()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()
        super().resizeEvent(event)

    def _select_in_grid(self, index: QModelIndex) -> None:
        if index.isValid() and (rows := self.table.rows[index.row()].get(GRID_ROWS)) is not None:
            self.rows_clicked.emit(rows)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_pressed.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._select_in_grid(self.currentIndex())
        else:
            super().keyPressEvent(event)
