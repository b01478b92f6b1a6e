"""A table of results, as a journal would set it. Only the cells in view are ever written."""

from functools import lru_cache, partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRect, Qt, Signal
from PySide6.QtGui import QFocusEvent, QFont, QFontMetrics, QKeyEvent, QKeySequence, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from analysis.core.text import current_language, render
from analysis.reports.written import column_title
from analysis.results.table import GRID_ROWS, INDENT, SETS, STRONG, Absent, Field, ResultTable, cell_text
from gui.results.column_widths import PADDING, MeasuredText, figures_unbroken, share_out, words_breakable
from gui.widgets.buttons import ENTER
from gui.widgets.layouts import Index, em
from gui.widgets.theme import colours

# Longer tables scroll within the pane.
MOST_ROWS_IN_FULL = 60
ROWS_IN_VIEW = 14
CELLS_REMEMBERED = 2000
# A table that is too wide takes smaller type, by this step, before it scrolls sideways.
SMALLER, SMALLEST_POINTS = 0.92, 8.0
# As plain numbers, since Python's enumerations are slow and each cell needs them.
WRAPPED, SELECTED = Qt.TextFlag.TextWordWrap.value, QStyle.StateFlag.State_Selected.value
LEFT, RIGHT = Qt.AlignmentFlag.AlignLeft.value, Qt.AlignmentFlag.AlignRight.value
MIDDLE, BOTTOM = Qt.AlignmentFlag.AlignVCenter.value, Qt.AlignmentFlag.AlignBottom.value


def _alignment(field: Field) -> int:
    return LEFT if field.style == "text" else RIGHT


def _holds_figures(field: Field, text: str) -> bool:
    return field.style != "text" and not text[:1].isalpha()


def _height(metrics: QFontMetrics, text: str, width: int) -> int:
    return metrics.boundingRect(QRect(0, 0, width, 0), WRAPPED, text).height()


def _text(table: ResultTable, language: str, row: int, column: int) -> str:
    return cell_text(table.fields[column], table.rows[row], language)


class _Model(QAbstractTableModel):
    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.hold(ResultTable("", "", (), ()), current_language())

    def hold(self, table: ResultTable, language: str) -> None:
        self.beginResetModel()
        self.table = table
        self.titles = [render(column_title(field, language), language) for field in table.fields]
        self.text = lru_cache(CELLS_REMEMBERED)(partial(_text, table, language))
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.table.rows)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(self.table.fields)

    def data(self, index: Index, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        return self.text(index.row(), index.column()) if role == Qt.ItemDataRole.DisplayRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        titled = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.titles[section] if titled else None


class _Header(QHeaderView):
    def __init__(self, view: "ResultTableView") -> None:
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
        flags = _alignment(field) | BOTTOM | WRAPPED
        padding = self._view.padding
        painter.drawText(area.adjusted(padding, 0, -padding, -5), flags, self._view.written(-1, section))


class _Delegate(QStyledItemDelegate):
    def __init__(self, view: "ResultTableView") -> None:
        super().__init__(view)
        self._view = view

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        view, column = self._view, index.column()
        field, row = view.table.fields[column], view.table.rows[index.row()]
        if option.state.value & SELECTED:
            painter.fillRect(option.rect, colours().selection)
        painter.setPen(colours().muted if isinstance(row.get(field.key), Absent) else colours().ink)
        painter.setFont(view.strong_font if row.get(STRONG) else view.plain_font)
        area = option.rect.adjusted(view.padding + view.indent(index.row(), column), 0, -view.padding, 0)
        flags = _alignment(field) | MIDDLE
        if view.in_full:
            painter.drawText(area, flags | WRAPPED, view.written(index.row(), column))
        else:
            text = view.cells.text(index.row(), column)
            elided = painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, area.width())
            painter.drawText(area, flags, elided)


class ResultTableView(QTableView):
    rows_clicked = Signal(object)
    # Its row and its column.
    cell_chosen = Signal(int, int)
    option_set = Signal(str, object)
    copy_pressed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.cells = _Model(self)
        self._take_type(1)
        self.padding = PADDING
        # For each column, the cells that were measured, then its title.
        self._columns: list[list[MeasuredText]] = []
        # The same, for each size of type that was tried.
        self._measured: dict[float, list[list[MeasuredText]]] = {}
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
        self.clicked.connect(self._choose)

    @property
    def table(self) -> ResultTable:
        return self.cells.table

    @property
    def in_full(self) -> bool:
        return len(self.table.rows) <= MOST_ROWS_IN_FULL

    def indent(self, row: int, column: int) -> int:
        return em(self, self.table.rows[row].get(INDENT, 0)) if column == 0 else 0

    def show_table(self, table: ResultTable, language: str | None = None) -> None:
        self.cells.hold(table, language or current_language())
        self.setAccessibleName(render(table.title))
        policy = Qt.ScrollBarPolicy
        self.setVerticalScrollBarPolicy(policy.ScrollBarAlwaysOff if self.in_full else policy.ScrollBarAlwaysOn)
        self._measured.clear()
        self._take_type(1)
        liked = (max(each.width for each in cells) + 2 * PADDING + 2 for cells in self._measure())
        self.setMaximumWidth(sum(each + em(self, 1.5) for each in liked) + self._scroll_bar_width())
        self._fit()

    def _take_type(self, scale: float) -> None:
        self.plain_font = QFont(self.font())
        self.plain_font.setPointSizeF(self.font().pointSizeF() * scale)
        self.strong_font = QFont(self.plain_font)
        self.strong_font.setWeight(QFont.Weight.DemiBold)

    def _measure(self) -> list[list[MeasuredText]]:
        if (size := self.plain_font.pointSizeF()) in self._measured:
            return self._measured[size]
        count, plain, strong = len(self.table.rows), QFontMetrics(self.plain_font), QFontMetrics(self.strong_font)
        rows = range(count) if self.in_full else [*range(ROWS_IN_VIEW), *range(0, count, count // 30), count - 1]
        # A long table was only sampled: leave room for a sign and a digit more.
        spare, words = 0 if self.in_full else em(self, 1), em(self, 9)

        def cell(row: int, column: int) -> MeasuredText:
            text, metrics = self.cells.text(row, column), strong if self.table.rows[row].get(STRONG) else plain
            extra = self.indent(row, column) + spare
            if _holds_figures(self.table.fields[column], text):
                return MeasuredText(figures_unbroken(text), metrics, extra, None)
            return MeasuredText(words_breakable(text), metrics, extra, words)

        self._measured[size] = [
            [*(cell(row, column) for row in rows), MeasuredText(words_breakable(title), strong, 0, 0)]
            for column, title in enumerate(self.cells.titles)
        ]
        return self._measured[size]

    def written(self, row: int, column: int) -> str:
        """The text of a cell, or for row -1 a column's title, with spaces only where it may wrap."""
        return self._columns[column][row].text

    def _scroll_bar_width(self) -> int:
        return 0 if self.in_full else self.verticalScrollBar().sizeHint().width()

    def _fit(self) -> None:
        """Share out the width, wrapping titles and words where it is short, then take the height that this needs."""
        room = self.width() - self._scroll_bar_width()
        widths = self._share_out(room)
        for column, width in enumerate(widths):
            self.setColumnWidth(column, width)
        header = self._height_of(-1) + 10
        self.horizontalHeader().setFixedHeight(header)
        if self.in_full:
            for row in range(len(self.table.rows)):
                self.setRowHeight(row, self._height_of(row) + 8)
        rows = self.verticalHeader()
        body = rows.length() if self.in_full else ROWS_IN_VIEW * rows.defaultSectionSize()
        scroll_bar = self.horizontalScrollBar().sizeHint().height() if sum(widths) > room else 0
        self.setFixedHeight(header + body + 4 + scroll_bar)
        # Qt would leave the rows where they were, and a taller header would cover the first.
        self.updateGeometries()
        self.viewport().update()

    def _share_out(self, room: int) -> list[int]:
        scale = 1.0
        while True:
            self._take_type(scale)
            self._columns = self._measure()
            widths, self.padding = share_out(self._columns, room, may_wrap_figures=self.in_full)
            scale *= SMALLER
            if sum(widths) <= room or not self.isVisible() or self.font().pointSizeF() * scale < SMALLEST_POINTS:
                return widths

    def _height_of(self, row: int) -> int:
        places = ((cells[row], self.columnWidth(at) - 2 * self.padding) for at, cells in enumerate(self._columns))
        wrapped = (
            _height(cell.metrics, cell.text, room - cell.extra)
            for cell, room in places
            if cell.width > room or "\n" in cell.text
        )
        return max([em(self, 1), *wrapped])

    def focusInEvent(self, event: QFocusEvent) -> None:
        super().focusInEvent(event)
        # The selected row is what shows that the table has the focus.
        if event.reason() in (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason):
            self.selectRow(max(self.currentIndex().row(), 0))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.clearSelection()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():
            self._fit()
        super().resizeEvent(event)

    def _choose(self, index: QModelIndex) -> None:
        if not index.isValid():
            return
        if (rows := self.table.rows[index.row()].get(GRID_ROWS)) is not None:
            self.rows_clicked.emit(rows)
        if setting := self.table.rows[index.row()].get(SETS):
            self.option_set.emit(*setting)
        self.cell_chosen.emit(index.row(), index.column())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_pressed.emit()
        elif event.key() in ENTER:
            self._choose(self.currentIndex())
        else:
            super().keyPressEvent(event)
