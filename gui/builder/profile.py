"""The calculator: one patient's value for each variable of the model."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from analysis.core.options import Control, Value
from analysis.core.text import tr
from analysis.design.matrix import term_variables
from gui.builder.editor import FieldEditor
from gui.builder.value_input import ValueInput
from gui.builder.variable_rows import VariableRows
from gui.widgets.layouts import column, frame, row
from gui.widgets.messages import label


class ValueRow(QWidget):
    def __init__(self, title: str) -> None:
        super().__init__()
        self.value = ValueInput(title, tr("Typical"))
        self.setFocusProxy(self.value)
        line = row(on=self)
        line.addWidget(label(title, wrap=True), 1)
        line.addWidget(self.value, 1)


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.switch = QCheckBox(tr("Show the calculator"))
        self.switch.toggled.connect(lambda shown: self.commit({} if shown else None))
        self.variables = VariableRows(self._make_row)
        self.variables.extended.connect(self.refresh)
        self._card = frame("card")
        column(self.variables, on=self._card, margin=8)
        column(row(self.switch, None), self._card, on=self)

    def refresh(self) -> None:
        self.switch.setChecked(self.value is not None)
        names = [name for name in term_variables(self.options.terms) if name in self.table]
        titles = {} if self.value is None else {name: self.table[name].title_with_unit for name in names}
        self.variables.list_variables(titles, self.value or ())
        for name, line in self.variables.rows.items():
            line.value.show_value(self.table[name], self.options.variable(name), self.value.get(name))
        self._card.setVisible(bool(titles))

    def _make_row(self, name: str, title: str) -> ValueRow:
        line = ValueRow(title)
        line.value.entered.connect(partial(self._set, name))
        return line

    def _set(self, name: str, value: Value | None) -> None:
        self.commit({key: each for key, each in {**self.value, name: value}.items() if each is not None})
