"""A table as a Qt model. Only the cells on the screen are ever formatted."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, Qt, Signal

from analysis.core.number_format import format_number
from analysis.core.options import Variable
from analysis.core.text import Text, current_language, joined, msg, render
from analysis.data.sheet import Sheet
from analysis.data.table import Column, Kind, Table
from gui.builder.columns import type_icon
from gui.widgets.layouts import Index
from gui.widgets.messages import tooltip
from gui.widgets.theme import icon

ROOT = QModelIndex()
Role = Qt.ItemDataRole
DISPLAY, EDIT, TOOLTIP, ICON = map(int, (Role.DisplayRole, Role.EditRole, Role.ToolTipRole, Role.DecorationRole))
LEFT, RIGHT = (
    side | Qt.AlignmentFlag.AlignVCenter for side in (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
)
READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
EDITABLE = READ_ONLY | Qt.ItemFlag.ItemIsEditable
SHOWN_DIGITS = 7
State = Literal["plain", "missing", "left out", "unread"]
EXPLANATIONS = {
    "unread": msg("This text is not a value of the variable’s type. Correct it, or declare it missing."),
    "left out": msg("A filter leaves this row out of the analyses."),
    "missing": msg("Counted as missing."),
}


def shown_cell(column: Column, row: int, digits: int = SHOWN_DIGITS) -> str:
    """Long decimals are shortened; editing and copying give them in full."""
    if column.kind is Kind.CONTINUOUS and abs(value := float(column.values[row])) < 10**digits:
        return format_number(float(f"{value:.{digits}g}"), "exact", current_language())
    return render(column.cell(row))


class TableModel(QAbstractTableModel):
    # A row of the table, a column's position, and what the user typed there.
    typed = Signal(int, int, str)

    def __init__(self, parent: QObject, *, editable: bool = False) -> None:
        super().__init__(parent)
        self.table, self._flags = Table(), EDITABLE if editable else READ_ONLY
        # Qt asks for it each time that it names a cell.
        self._shape = 0, 0
        self.derived: frozenset[str] = frozenset()
        self.keeps: NDArray[np.bool_] | None = None
        # The table's rows in the order shown, and the column and direction that gave it.
        self.order: NDArray[np.intp] | None = None
        self.sorted_by: tuple[str, bool] | None = None
        self.found: dict[int, NDArray[np.bool_]] = {}
        self._icons: dict[int, str] = {}
        # Where the table is a sheet's own, that sheet, which knows the corrected cells.
        self.sheet: Sheet | None = None

    def show(self, table: Table, keeps: NDArray[np.bool_] | None = None, derived: frozenset[str] = frozenset()) -> bool:
        """Whether the shape changed. If not, the order and the selection stay, so that an edited row does not jump."""
        shape = len(table), len(table.columns)
        reshaped = shape != self._shape
        if reshaped:
            self.beginResetModel()
            self.order = self.order if len(table) == len(self.table) else None
        self.table, self.keeps, self.derived, self.found, self._icons = table, keeps, derived, {}, {}
        if reshaped:
            self._shape = shape
            self.endResetModel()
        else:
            self.repaint()
        return reshaped

    def repaint(self) -> None:
        if len(self.table):
            self.dataChanged.emit(self.index(0, 0), self.index(len(self.table) - 1, len(self.table.columns) - 1))

    @property
    def highest_number(self) -> int:
        """A preview may show only some rows, under their own numbers."""
        return len(self.table) if self.table.grid_rows is None else int(self.table.grid_rows.max(initial=0)) + 1

    def table_rows(self, shown: Any) -> Any:
        return shown if self.order is None else self.order[shown]

    def shown_rows(self, rows: NDArray[np.intp]) -> NDArray[np.intp]:
        """Where these rows of the table are shown, from top to bottom."""
        wanted = np.zeros(len(self.table), bool)
        wanted[rows] = True
        return np.flatnonzero(wanted if self.order is None else wanted[self.order])

    def is_left_out(self, shown: int) -> bool:
        return self.keeps is not None and not self.keeps[self.table_rows(shown)]

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._shape[0]

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._shape[1]

    def flags(self, index: Index) -> Qt.ItemFlag:
        return self._flags

    def data(self, index: Index, role: int = DISPLAY) -> Any:
        if role not in (DISPLAY, EDIT, TOOLTIP) or not index.isValid():
            return None
        column, row = self.table.columns[index.column()], self.table_rows(index.row())
        if role == TOOLTIP:
            former = self.former(column, row)
            was = "" if former is None else msg("Corrected. It was: {value}", value=former or msg("(empty)"))
            return tooltip(joined("\n", filter(None, (was, EXPLANATIONS.get(self.state(column, row)))))) or None
        return shown_cell(column, row) if role == DISPLAY else render(column.cell(row))

    def former(self, column: Column, row: int) -> Text | None:
        """What a corrected cell held before, and None for any other."""
        sheet = self.sheet
        if sheet is None or column.name not in sheet.former or sheet.table is not self.table:
            return None
        return sheet.former_cell(column.name, row)

    def state(self, column: Column, row: int) -> State:
        word = "" if column.unread is None else column.unread[row]
        if word and not column.is_missing_code(word):
            return "unread"
        if self.keeps is not None and not self.keeps[row]:
            return "left out"
        return "missing" if word or (column.missing and not column.present[row]) else "plain"

    def setData(self, index: Index, value: Any, role: int = EDIT) -> bool:
        if value != self.data(index, EDIT):
            self.typed.emit(int(self.table_rows(index.row())), index.column(), value)
        return True

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> Any:
        if orientation == Qt.Orientation.Vertical:
            if role != DISPLAY or section >= len(self.table):
                return None
            row = self.table_rows(section)
            return str((row if self.table.grid_rows is None else self.table.grid_rows[row]) + 1)
        if section >= len(self.table.columns):
            return None
        column = self.table.columns[section]
        if role == ICON:
            if section not in self._icons:
                self._icons[section] = column_icon(column, column.name in self.derived)
            return icon(self._icons[section])
        return {DISPLAY: column.name, TOOLTIP: tooltip(column.title_with_unit)}.get(role)


def column_icon(column: Column, derived: bool) -> str:
    return "formula" if derived else type_icon(column, Variable())
