"""Fields that the preparation dialogs and the Variables tab share."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QAbstractItemDelegate,
    QFormLayout,
    QHeaderView,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg
from analysis.data.cells import read_number
from analysis.data.table import Column, Table
from gui.builder.inputs import Chooser
from gui.widgets.entering import EnteringDelegate
from gui.widgets.layouts import em
from gui.widgets.messages import label
from gui.widgets.theme import icon

# More would run off the bottom of a small screen.
MOST_VARIABLES_LISTED = 12


def form(*fields: QWidget) -> QFormLayout:
    """Each field beside its accessible name."""
    layout = QFormLayout()
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for field in fields:
        layout.addRow(label(field.accessibleName()), field)
    return layout


def text_field(name: str, hint: str = "") -> QLineEdit:
    field = QLineEdit(placeholderText=hint)
    field.setAccessibleName(name)
    return field


def tick_list(listed: QListWidget, names: Iterable[str], ticked: bool = False) -> None:
    with QSignalBlocker(listed):
        listed.clear()
        for name in names:
            QListWidgetItem(name, listed).setCheckState(Qt.CheckState.Checked if ticked else Qt.CheckState.Unchecked)


def ticked_in(listed: QListWidget) -> list[str]:
    items = map(listed.item, range(listed.count()))
    return [item.text() for item in items if item.checkState() == Qt.CheckState.Checked]


def split_list(text: str) -> list[str]:
    """Items separated by semicolons, or by a comma and a space: a comma alone may mark decimals."""
    return [item.strip() for item in re.split(r";|,\s", text) if item.strip()]


def number_in(text: str) -> float:
    number = read_number(text)
    if number is None:
        raise Refusal(msg("“{text}” is not a number.", text=text))
    return number


class Pick(Chooser):
    """A drop-down list that is asked for its value."""

    def __init__(self, name: Text, choices: Iterable[tuple[Any, Text]] = (), current: Any = None) -> None:
        super().__init__(name)
        self.offer(choices, current)

    @property
    def value(self) -> Any:
        return self._choices[self.currentIndex()][0] if self.currentIndex() >= 0 else None

    def choose(self, value: Any) -> None:
        self.offer(self._choices, value)


class VariablePick(Pick):
    def __init__(self, name: Text, table: Table, current: str, fits: Callable[[Column], bool] = lambda _: True) -> None:
        self._table, offered = table, [column for column in table.columns if fits(column)]
        super().__init__(name, [(column.name, column.name) for column in offered], current)
        self.setMaxVisibleItems(MOST_VARIABLES_LISTED)
        for position, column in enumerate(offered):
            self.setItemIcon(position, icon(column.kind.value))

    @property
    def column(self) -> Column:
        if self.value is None:
            raise Refusal(msg("Choose a variable."))
        return self._table[self.value]


class SmallTable(QTableWidget):
    """A few rows of text, of which one column can be edited."""

    def __init__(self, name: str, headings: Sequence[str], editable: int) -> None:
        super().__init__(0, len(headings))
        self._editable = editable
        self.setAccessibleName(name)
        self.setHorizontalHeaderLabels(headings)
        self.setProperty("role", "sheet")
        if heading := self.horizontalHeaderItem(editable):
            heading.setIcon(icon("edit"))
        self.setItemDelegate(EnteringDelegate(self))
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        self.setEditTriggers(self.editTriggers() | QTableWidget.EditTrigger.SelectedClicked)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(em(self, 1.6))
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.itemDelegate().closeEditor.connect(self._go_on)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Whichever cell of a row was reached, keys act on the one that can be edited."""
        if self.currentColumn() != self._editable:
            self.setCurrentCell(max(self.currentRow(), 0), self._editable)
        # A Mac's Delete key is Backspace.
        if (
            event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace)
            and self.editTriggers()
            and (item := self.currentItem())
        ):
            item.setText("")
        elif event.key() not in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            super().keyPressEvent(event)

    def _go_on(self, editor: QWidget, hint: QAbstractItemDelegate.EndEditHint) -> None:
        """Enter leads to the next row, as in a spreadsheet."""
        if hint == QAbstractItemDelegate.EndEditHint.SubmitModelCache:
            self.setCurrentCell(min(self.currentRow() + 1, self.rowCount() - 1), self._editable)

    def fill(self, rows: Iterable[Sequence[str]]) -> None:
        """Items are reused, since this may be called while one of them announces its change."""
        lines = list(rows)
        with QSignalBlocker(self):
            self.setRowCount(len(lines))
            for top, texts in enumerate(lines):
                for left, text in enumerate(texts):
                    (self.item(top, left) or self._new_item(top, left)).setText(text)

    def _new_item(self, top: int, left: int) -> QTableWidgetItem:
        item = QTableWidgetItem()
        if left != self._editable:
            item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsEditable)
        self.setItem(top, left, item)
        return item

    def texts(self) -> list[str]:
        """Those of the editable column."""
        items = (self.item(top, self._editable) for top in range(self.rowCount()))
        return [item.text().strip() for item in items if item]
