"""Names, each beside a choice. It serves hundreds of rows, since only the row in use has a drop-down list."""

from collections.abc import Iterable, Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTableWidget

from analysis.core.text import Text, render
from gui.prepare.fields import Pick, SmallTable
from gui.widgets.layouts import em
from gui.widgets.theme import icon

Choices = Sequence[tuple[Any, Text]]


class ChoiceTable(SmallTable):
    chosen = Signal()

    def __init__(self, names: str, choices: str) -> None:
        super().__init__(names, [names, choices], editable=1)
        self.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        self.verticalHeader().setDefaultSectionSize(em(self, 1.8))
        self._lines: list[tuple[str, Choices, Any]] = []
        self.pick = Pick(choices)
        self.pick.setParent(self.viewport())
        self.pick.hide()
        self.pick.chosen.connect(self._choose)
        self.currentCellChanged.connect(self._offer)
        self.cellClicked.connect(lambda _, left: self.pick.showPopup() if left else None)

    def offer(self, lines: Iterable[tuple[str, Choices, Any]]) -> None:
        self._lines = list(lines)
        self._show()

    def values(self) -> list[tuple[str, Any]]:
        return [(name, value) for name, _, value in self._lines]

    def repeat_current(self) -> None:
        if (top := self.currentRow()) >= 0:
            self._lines.insert(top, self._lines[top])
            self._show()
            self.setCurrentCell(top + 1, 1)
            self.pick.showPopup()

    def _show(self) -> None:
        self.fill((name, render(dict(choices)[value])) for name, choices, value in self._lines)
        for item in filter(None, (self.item(top, 1) for top in range(len(self._lines)))):
            item.setIcon(icon("down"))
        self._offer()

    def _offer(self) -> None:
        self.pick.setVisible(self.currentRow() >= 0)
        if self.currentRow() >= 0:
            name, choices, value = self._lines[self.currentRow()]
            self.pick.offer(choices, value)
            self.pick.setAccessibleDescription(name)
            self.pick.setGeometry(self.visualRect(self.model().index(self.currentRow(), 1)))

    def updateGeometries(self) -> None:
        super().updateGeometries()
        if hasattr(self, "pick"):
            self.pick.setGeometry(self.visualRect(self.model().index(self.currentRow(), 1)))

    def _choose(self, value: Any) -> None:
        name, choices, _ = self._lines[self.currentRow()]
        self._lines[self.currentRow()] = name, choices, value
        self._show()
        self.chosen.emit()
