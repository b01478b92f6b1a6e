"""The calculator: one patient's value for each variable of the model."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QWidget

from analysis.design.matrix import term_variables
from analysis.options import Control, Value
from analysis.text import tr
from gui.builder.editor import FieldEditor
from gui.builder.value_input import ValueInput
from gui.messages import label
from gui.widgets import column, frame, refill, row


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.inputs: dict[str, ValueInput] = {}
        self._titles: dict[str, str] = {}
        self.switch = QCheckBox(tr("Show the calculator"))
        self.switch.toggled.connect(lambda shown: self.commit({} if shown else None))
        self._card = frame("card")
        self._rows = column(on=self._card, margin=8, spacing=4)
        column(row(self.switch, None), self._card, on=self)

    def refresh(self) -> None:
        self.switch.setChecked(self.value is not None)
        names = [name for name in term_variables(self.options.terms) if name in self.table]
        titles = {} if self.value is None else {name: self.table[name].title_with_unit for name in names}
        if titles != self._titles:
            self._titles = titles
            self.inputs = {name: ValueInput(title, tr("Typical")) for name, title in titles.items()}
            refill(self._rows, *map(self._make_row, titles))
        for name, field in self.inputs.items():
            field.show_value(self.table[name], self.options.variable(name), self.value.get(name))
        self._card.setVisible(bool(titles))

    def _make_row(self, name: str) -> QWidget:
        self.inputs[name].entered.connect(partial(self._set, name))
        holder = QWidget()
        line = row(on=holder)
        line.addWidget(label(self._titles[name], wrap=True), 1)
        line.addWidget(self.inputs[name], 1)
        return holder

    def _set(self, name: str, value: Value | None) -> None:
        self.commit({key: each for key, each in {**self.value, name: value}.items() if each is not None})
