"""A row for each variable of a model or, where they are many, for the first few and those that the user asks for."""

from collections.abc import Callable, Container, Mapping
from typing import Generic, TypeVar

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from gui.builder.inputs import Chooser
from gui.widgets.layouts import column, refill

LISTED_UNASKED = 12
Row = TypeVar("Row", bound=QWidget)


class VariableRows(QWidget, Generic[Row]):
    # One more variable is wanted: the owner should call `list_variables` again.
    extended = Signal()

    def __init__(self, make_row: Callable[[str, str], Row]) -> None:
        """`make_row` takes a variable's name and title."""
        super().__init__()
        self.rows: dict[str, Row] = {}
        self.others = Chooser(tr("Another variable…"))
        self.others.setPlaceholderText(tr("Another variable…"))
        self.others.chosen.connect(self._ask_for)
        self._make_row, self._lines = make_row, column()
        self._listed: list[tuple[str, str]] = []
        self._asked: set[str] = set()
        column(self._lines, self.others, on=self)

    def list_variables(self, titles: Mapping[str, str], in_use: Container[str]) -> None:
        self._asked |= {name for name in titles if name in in_use}
        listed = [each for at, each in enumerate(titles.items()) if at < LISTED_UNASKED or each[0] in self._asked]
        if listed != self._listed:
            kept = {name: self.rows[name] for name, title in self._listed if titles.get(name) == title}
            self.rows = {name: kept.get(name) or self._make_row(name, title) for name, title in listed}
            self._listed = listed
            refill(self._lines, *self.rows.values())
        self.others.offer((each for each in titles.items() if each[0] not in self.rows), None)
        self.others.setVisible(len(listed) < len(titles))

    def _ask_for(self, name: str) -> None:
        self._asked.add(name)
        self.extended.emit()
        self.rows[name].setFocus()
