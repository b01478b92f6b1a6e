"""The first rows of a file as they were read, under a row that shows and changes each column's type."""

from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QAbstractItemView, QMenu, QTableView

from analysis.core.text import msg, render, tr
from analysis.data.table import Column, Kind, Table
from gui.widgets.layouts import Index, em
from gui.widgets.messages import tooltip
from gui.widgets.theme import colours, icon

ROWS_SHOWN = 100
COLUMNS_FITTED = 60
TYPES = {
    Kind.CONTINUOUS: msg("Numbers"),
    Kind.CATEGORICAL: msg("Categories"),
    Kind.DATE: msg("Dates"),
    Kind.TEXT: msg("Text"),
}
Role = Qt.ItemDataRole
ROOT = QModelIndex()


class PreviewModel(QAbstractTableModel):
    """Row 0 holds the types."""

    table = Table()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() or not self.table.columns else 1 + min(len(self.table), ROWS_SHOWN)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.table.columns)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return (str(section) if section else tr("Type")) if role == Role.DisplayRole else None
        if section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        return {Role.DisplayRole.value: column.name, Role.ToolTipRole.value: tooltip(column.title_with_unit)}.get(role)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column = self.table.columns[index.column()]
        return _cell(column, index.row() - 1, role) if index.row() else _type(column, role)


def _type(column: Column, role: int) -> Any:
    match role:
        case Role.DisplayRole:
            return f"{render(TYPES[column.kind])} ▾"
        case Role.DecorationRole:
            return icon(column.kind)
        case Role.ForegroundRole:
            return QColor(colours().accent)
        case Role.ToolTipRole:
            return tooltip(msg("Click to change this column’s type."))
    return None


def _cell(column: Column, row: int, role: int) -> Any:
    if role == Role.DisplayRole:
        return render(column.cell(row))
    if role == Role.TextAlignmentRole and column.kind is Kind.CONTINUOUS:
        return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
    if role == Role.ForegroundRole and not (cell := column.take(slice(row, row + 1))).present[0]:
        word = "" if cell.unread is None else str(cell.unread[0])
        return QColor(colours().problem if word and not cell.is_missing_code(word) else colours().muted)
    return None


class PreviewTable(QTableView):
    type_chosen = Signal(str, str)

    def __init__(self) -> None:
        super().__init__()
        self._model = PreviewModel(self)
        self.setModel(self._model)
        self.setAccessibleName(tr("Preview"))
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().setDefaultSectionSize(em(self, 1.5))
        self.horizontalHeader().setDefaultSectionSize(em(self, 7.5))
        self.horizontalHeader().setMaximumSectionSize(em(self, 16))
        self.clicked.connect(lambda index: None if index.row() else self._offer_types(index.column()))

    def show_table(self, table: Table) -> None:
        self._model.beginResetModel()
        self._model.table = table
        self._model.endResetModel()
        for position in range(min(len(table.columns), COLUMNS_FITTED)):
            self.resizeColumnToContents(position)
            self.setColumnWidth(position, self.columnWidth(position) + em(self, 0.8))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self._offer_types(self.currentIndex().column())
        else:
            super().keyPressEvent(event)

    def _offer_types(self, position: int) -> None:
        column = self._model.table.columns[position]
        menu = QMenu(self)
        menu.aboutToHide.connect(menu.deleteLater)
        for kind, title in TYPES.items():
            action = menu.addAction(icon(kind), render(title))
            action.triggered.connect(partial(self._choose, column.name, kind))
            if kind is column.kind:
                menu.setDefaultAction(action)
        menu.popup(self.viewport().mapToGlobal(self.visualRect(self._model.index(0, position)).bottomLeft()))

    def _choose(self, name: str, kind: Kind) -> None:
        self.type_chosen.emit(name, kind.value)
