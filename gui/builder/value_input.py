"""One value of one variable, as profiles need it: a level to choose, or a number to type."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.data.table import Column
from analysis.options import Value, Variable
from analysis.text import Text
from gui.builder.columns import factor, has_levels, level_choices, level_named
from gui.builder.inputs import Chooser, NumberField
from gui.widgets import row


class ValueInput(QWidget):
    entered = Signal(object)

    def __init__(self, name: Text, empty: Text | None = None) -> None:
        """`empty` says what no value means; without it, one is required."""
        super().__init__()
        self._empty = empty
        self.level, self.number = Chooser(name), NumberField(name, empty)
        row(self.level, self.number, on=self)
        self.level.chosen.connect(self.entered)
        self.number.entered.connect(self.entered)

    def show_value(self, column: Column, variable: Variable, value: Value | None) -> None:
        by_level = has_levels(column, variable)
        self.level.setVisible(by_level)
        self.number.setVisible(not by_level)
        if by_level:
            levels = factor(column, variable)
            unset = [(None, self._empty)] if self._empty else []
            self.level.offer([*unset, *level_choices(levels)], level_named(levels, value))
        else:
            self.number.show_value(None if isinstance(value, str) else value)
