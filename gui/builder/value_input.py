"""One value of one variable, as profiles need it: a level to choose, or a number to type."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from analysis.core.memory import cached_property
from analysis.core.options import Value, Variable
from analysis.core.text import Text
from analysis.data.table import Column
from gui.builder.columns import factor, has_levels, level_choices, level_named
from gui.builder.inputs import Chooser, NumberField
from gui.widgets.layouts import row


class ValueInput(QWidget):
    entered = Signal(object)

    def __init__(self, name: Text, empty: Text | None = None) -> None:
        """`empty` says what no value means; without it, one is required."""
        super().__init__()
        self._name, self._empty, self._row = name, empty, row(on=self)
        self._shown: QWidget | None = None

    @cached_property
    def level(self) -> Chooser:
        chooser = Chooser(self._name)
        chooser.chosen.connect(self.entered)
        self._row.addWidget(chooser)
        return chooser

    @cached_property
    def number(self) -> NumberField:
        field = NumberField(self._name, self._empty)
        field.entered.connect(self.entered)
        self._row.addWidget(field)
        return field

    def show_value(self, column: Column, variable: Variable, value: Value | None) -> None:
        if has_levels(column, variable):
            levels = factor(column, variable)
            unset = [(None, self._empty)] if self._empty else []
            self.level.offer([*unset, *level_choices(levels)], level_named(levels, value))
            self._show(self.level)
        else:
            self.number.show_value(None if isinstance(value, str) else value)
            self._show(self.number)

    def _show(self, field: QWidget) -> None:
        if self._shown and self._shown is not field:
            self._shown.hide()
        self._shown = field
        self.setFocusProxy(field)
        field.show()
