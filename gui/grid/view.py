"""The grid's view and headers, also used for previews."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QItemSelection, QItemSelectionModel, QRect, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter, QPainterStateGuard
from PySide6.QtWidgets import QHeaderView, QTableView

from gui.grid.delegate import PADDING, CellDelegate
from gui.grid.model import ICON, TableModel, shown_cell
from gui.widgets.layouts import em
from gui.widgets.theme import colours, icon

ICON_SIZE = 16
MEASURED_ROWS = 25
MEASURED_COLUMNS = 60
# Qt's selections slow down with the number of separate runs of rows.
MOST_RUNS = 2000


class _Header(QHeaderView):
    """Painted here, since Qt's own painting asks for the flags of every row of a selected column."""

    def __init__(self, orientation: Qt.Orientation, view: "GridView") -> None:
        super().__init__(orientation, view)
        self.source = view.source
        self.setSectionsClickable(True)

    def paintSection(self, painter: QPainter, area: QRect, section: int) -> None:
        with QPainterStateGuard(painter):
            painter.fillRect(area, QColor(colours().window))
            painter.setPen(QColor(colours().border))
            painter.drawLine(area.topRight(), area.bottomRight())
            painter.drawLine(area.bottomLeft(), area.bottomRight())
            self.paint_content(painter, area.adjusted(PADDING, 0, -PADDING, 0), section)

    def paint_content(self, painter: QPainter, area: QRect, section: int) -> None:
        raise NotImplementedError


class _ColumnHeader(_Header):
    @property
    def bold(self) -> QFont:
        font = self.font()
        font.setWeight(QFont.Weight.DemiBold)
        return font

    def sizeHint(self) -> QSize:
        return QSize(0, em(self, 1.8))

    def paint_content(self, painter: QPainter, area: QRect, section: int) -> None:
        name = self.source.table.columns[section].name
        square = QRect(area.left(), area.center().y() - ICON_SIZE // 2, ICON_SIZE, ICON_SIZE)
        self.source.headerData(section, self.orientation(), ICON).paint(painter, square)
        area = area.adjusted(ICON_SIZE + 4, 0, 0, 0)
        if self.source.sorted_by and self.source.sorted_by[0] == name:
            square.moveRight(area.right() + 2)
            icon("down" if self.source.sorted_by[1] else "up").paint(painter, square)
            area.setRight(square.left())
        painter.setFont(self.bold)
        painter.setPen(QColor(colours().ink))
        written = painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, area.width())
        painter.drawText(area, Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, written)


class _RowHeader(_Header):
    def sizeHint(self) -> QSize:
        digits = "0" * max(3, len(str(self.source.highest_number)))
        return QSize(self.fontMetrics().horizontalAdvance(digits) + 2 * PADDING + 2, 0)

    def paint_content(self, painter: QPainter, area: QRect, section: int) -> None:
        font = self.font()
        font.setStrikeOut(self.source.is_left_out(section))
        painter.setFont(font)
        painter.setPen(QColor(colours().muted))
        number = self.source.headerData(section, self.orientation())
        painter.drawText(area, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, number)


class GridView(QTableView):
    def __init__(self, name: str, *, editable: bool = False) -> None:
        super().__init__()
        self.source = TableModel(self, editable=editable)
        self._columns = _ColumnHeader(Qt.Orientation.Horizontal, self)
        self._rows = _RowHeader(Qt.Orientation.Vertical, self)
        self.setHorizontalHeader(self._columns)
        self.setVerticalHeader(self._rows)
        self._rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self._rows.setDefaultSectionSize(em(self, 1.5))
        self.setModel(self.source)
        self.setItemDelegate(CellDelegate(self, self.source))
        self.setProperty("role", "sheet")
        self.setAccessibleName(name)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)

    def sizeHintForColumn(self, position: int) -> int:
        column, metrics = self.source.table.columns[position], self.fontMetrics()
        cells = (shown_cell(column, row) for row in range(0, len(column), max(1, len(column) // MEASURED_ROWS)))
        widest = max(map(metrics.horizontalAdvance, cells), default=0) + 3 * PADDING
        # A row that was not measured may have one digit more.
        widest += metrics.horizontalAdvance("0")
        title = QFontMetrics(self._columns.bold).horizontalAdvance(column.name) + 2 * ICON_SIZE + 3 * PADDING
        return min(max(widest, title, em(self, 4.5)), em(self, 16))

    def fit_columns(self, widths: dict[str, int] | None = None) -> None:
        for position, name in enumerate(self.source.table.names):
            width = (widths or {}).get(name)
            if width is None:
                width = self.sizeHintForColumn(position) if position < MEASURED_COLUMNS else em(self, 7)
            self.setColumnWidth(position, width)

    def selected_blocks(self) -> list[tuple[range, range]]:
        """The selection as shown rows and columns, without an index for each cell."""
        selection = self.selectionModel().selection()
        parts = (selection.at(position) for position in range(selection.count()))
        return [(range(part.top(), part.bottom() + 1), range(part.left(), part.right() + 1)) for part in parts]

    def selected_rows(self) -> NDArray[np.intp]:
        """The table's rows that have a selected cell, in the order shown."""
        chosen = np.zeros(len(self.source.table), bool)
        for rows, _ in self.selected_blocks():
            chosen[rows.start : rows.stop] = True
        return self.source.table_rows(np.flatnonzero(chosen))

    def selected_columns(self) -> list[int]:
        return sorted({position for _, columns in self.selected_blocks() for position in columns})

    def gather(self, cells: dict[str, NDArray[np.intp]], whole_rows: bool) -> None:
        """Bring the rows of these cells to the top, where they can be seen together, and select the cells."""
        source, names = self.source, self.source.table.names
        rows = np.concatenate(list(cells.values()))
        rows = rows[np.sort(np.unique(rows, return_index=True)[1])]
        self.selectionModel().clear()
        source.order, source.sorted_by = np.append(rows, np.delete(source.table.rows, rows)), None
        selection, places = QItemSelection(), np.argsort(rows)
        for name, own in () if whole_rows else cells.items():
            for shown in places[np.searchsorted(rows[places], own[: MOST_RUNS // len(cells) + 1])].tolist():
                selection.select(source.index(shown, names.index(name)), source.index(shown, names.index(name)))
        if whole_rows:
            selection.select(source.index(0, 0), source.index(len(rows) - 1, len(names) - 1))
        for name in reversed(list(cells)[:2]):
            self.scrollTo(current := source.index(0, names.index(name)))
        self.selectionModel().setCurrentIndex(current, QItemSelectionModel.SelectionFlag.NoUpdate)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)

    def select_shown(self, shown: NDArray[np.intp]) -> int:
        """Select these rows, in rising order, and scroll to the first. Returns how many were selected."""
        if not len(shown):
            self.clearSelection()
            return 0
        breaks = np.flatnonzero(np.diff(shown) > 1)
        starts, ends = shown[np.append(0, breaks + 1)][:MOST_RUNS], shown[np.append(breaks, -1)][:MOST_RUNS]
        selection, last = QItemSelection(), self.source.columnCount() - 1
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            selection.select(self.source.index(start, 0), self.source.index(end, last))
        first = self.source.index(int(shown[0]), max(0, self.columnAt(0)))
        self.selectionModel().setCurrentIndex(first, QItemSelectionModel.SelectionFlag.Clear)
        self.selectionModel().select(selection, QItemSelectionModel.SelectionFlag.Select)
        self.scrollTo(first, QTableView.ScrollHint.PositionAtCenter)
        return int((ends - starts + 1).sum())
