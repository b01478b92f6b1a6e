"""The dialog that renames a table's rows, groups them under headings and hides its columns."""

from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QDialogButtonBox,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from analysis.core.text import current_language, render, tr
from analysis.reports.table_edits import TableEdits, entries, has_named_rows, read_table_edits
from analysis.results.table import INDENT, ResultTable, cell_text
from gui.manual.dialog import Dialog
from gui.widgets.layouts import FlowLayout, column, em, row
from gui.widgets.messages import button, literal

ROW, NAME, HEADING = range(3)
Standard = QDialogButtonBox.StandardButton


class TableDialog(Dialog):
    edited = Signal(object)

    def __init__(self, parent: QWidget, table: ResultTable, stored: Mapping[str, Any]) -> None:
        super().__init__(parent, tr("Edit the table"), "reports", "Copy, save or edit a table")
        self._table, self._entries = table, list(entries(table)) if has_named_rows(table) else []
        self.title = QLineEdit(placeholderText=render(table.title))
        self.columns = {field.key: QCheckBox(literal(field.title or "…")) for field in table.fields[1:]}
        self.rows = self._make_rows()
        self.heading = QLineEdit(placeholderText=tr("A heading, such as “Medical history”"))
        self.heading.setAccessibleName(tr("Under the heading"))
        self.group_button = button(tr("Group the selected rows"), self._group)
        self.group_button.setAutoDefault(False)
        ticks, form = QWidget(), QFormLayout()
        flow = FlowLayout()
        ticks.setLayout(flow)
        for box in self.columns.values():
            flow.addWidget(box)
        form.addRow(tr("Title"), self.title)
        form.addRow(tr("Columns shown"), ticks)
        buttons = QDialogButtonBox(Standard.Ok | Standard.Cancel | Standard.Reset)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        buttons.button(Standard.Reset).clicked.connect(self._reset)
        column(form, self.rows, row(self.heading, self.group_button), buttons, on=self, margin=12, spacing=8)
        for widget in (self.rows, self.heading, self.group_button):
            widget.setVisible(bool(self._entries))
        self._before = read_table_edits(stored)
        self._show(self._before)
        self.resize(em(self, 42), em(self, 30 if self._entries else 0))

    def _make_rows(self) -> QTableWidget:
        rows = QTableWidget(len(self._entries), 3)
        rows.setAccessibleName(tr("Rows"))
        rows.setHorizontalHeaderLabels([tr("Row"), tr("New name"), tr("Under the heading")])
        rows.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        rows.verticalHeader().hide()
        rows.setTabKeyNavigation(False)
        rows.setEditTriggers(rows.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        for line, entry in enumerate(self._entries):
            is_level = bool(entry.row.get(INDENT))
            label = "    " * is_level + cell_text(self._table.fields[0], entry.row, current_language())
            for position, editable in ((ROW, False), (NAME, True), (HEADING, not is_level)):
                item = QTableWidgetItem(label if position == ROW else "")
                item.setFlags(item.flags() if editable else item.flags() & ~Qt.ItemFlag.ItemIsEditable)
                rows.setItem(line, position, item)
        return rows

    def _cell(self, line: int, position: int) -> QTableWidgetItem:
        item = self.rows.item(line, position)
        assert item is not None
        return item

    def _show(self, edits: TableEdits) -> None:
        self.title.setText(edits.title)
        for key, box in self.columns.items():
            box.setChecked(key not in edits.hidden)
        for line, entry in enumerate(self._entries):
            self._cell(line, NAME).setText(edits.names.get(entry.key, ""))
            self._cell(line, HEADING).setText(edits.headings.get(entry.key, ""))

    def _reset(self) -> None:
        self._before = TableEdits()
        self._show(self._before)

    def _group(self) -> None:
        for line in {index.row() for index in self.rows.selectedIndexes()}:
            if not self._entries[line].row.get(INDENT):
                self._cell(line, HEADING).setText(self.heading.text().strip())

    def _typed(self, position: int, before: dict[str, str]) -> dict[str, str]:
        """What was said of a row that the table lacks for now is kept, for when it comes back."""
        now = {entry.key: self._cell(line, position).text().strip() for line, entry in enumerate(self._entries)}
        return {key: text for key, text in (before | now).items() if text}

    def accept(self) -> None:
        # Leaving a cell enters what was being typed in it.
        self.title.setFocus()
        edits = TableEdits(
            title=self.title.text().strip(),
            names=self._typed(NAME, self._before.names),
            headings=self._typed(HEADING, self._before.headings),
            hidden=tuple(key for key, box in self.columns.items() if not box.isChecked()),
        )
        self.edited.emit(
            {name: list(value) if name == "hidden" else value for name, value in to_builtins(edits).items()}
        )
        super().accept()
