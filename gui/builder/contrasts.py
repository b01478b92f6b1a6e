"""Comparisons of two patient profiles: Stata's lincom, without the algebra."""

from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QWidget

from analysis.blocks.model.options import Contrast
from analysis.core.options import Control, Options, Variable, changed
from analysis.core.text import msg, tr
from analysis.data.table import Column, Table
from analysis.design.matrix import term_variables
from gui.builder.columns import has_levels, two_values
from gui.builder.editor import FieldEditor
from gui.builder.inputs import Chooser, NumberField
from gui.builder.value_input import ValueInput
from gui.builder.variable_rows import VariableRows
from gui.widgets.layouts import column, discard, row
from gui.widgets.messages import icon_button, label, link_button, tooltip

PARTS = ("compare", "with_", "at", "increase")
# By the part of a contrast that holds the variable.
MODES = {
    None: msg("Left free"),
    "compare": msg("Differs"),
    "increase": msg("Higher in A by"),
    "at": msg("Held at"),
}


def _mode(contrast: Contrast, name: str) -> str | None:
    return next((part for part in MODES if part and name in getattr(contrast, part)), None)


def _with_mode(contrast: Contrast, column: Column, variable: Variable, mode: str | None) -> Contrast:
    first, second = two_values(column, variable)
    starts: dict[str | None, dict[str, Any]] = {
        "compare": {"compare": first, "with_": second},
        "increase": {"increase": variable.per or 1.0},
        "at": {"at": second},
    }
    parts = {part: {key: each for key, each in getattr(contrast, part).items() if key != column.name} for part in PARTS}
    for part, value in starts.get(mode, {}).items():
        parts[part][column.name] = value
    return Contrast(**parts)


class VariableRow(QWidget):
    edited = Signal(object)

    def __init__(self, title: str) -> None:
        super().__init__()
        self._title, self.mode = title, Chooser(title)
        self.mode.chosen.connect(self._set_mode)
        self.setFocusProxy(self.mode)
        # By mode, made when first needed: most variables are left free.
        self._details: dict[str, QWidget] = {}
        self.values: dict[str, ValueInput] = {}
        heading = row()
        heading.addWidget(label(title, wrap=True), 1)
        heading.addWidget(self.mode, 1)
        self._column = column(heading, on=self, spacing=3)

    def _make_details(self, mode: str) -> QWidget:
        if mode == "increase":
            self.increase = NumberField(tr("{name}, increase", name=self._title))
            self.increase.entered.connect(partial(self._set, "increase"))
            return self.increase
        if mode == "at":
            return self._make_input("at", tr("{name}, both profiles", name=self._title))
        pair = QWidget()
        line = row(on=pair)
        for letter, part, name in (
            ("A", "compare", tr("{name}, profile A", name=self._title)),
            ("B", "with_", tr("{name}, profile B", name=self._title)),
        ):
            line.addWidget(label(letter, "strong"))
            line.addWidget(self._make_input(part, name), 1)
        return pair

    def _make_input(self, part: str, name: str) -> ValueInput:
        self.values[part] = ValueInput(name)
        self.values[part].entered.connect(partial(self._set, part))
        return self.values[part]

    def show_contrast(self, contrast: Contrast, column: Column, variable: Variable) -> None:
        self._contrast, self._variable = contrast, (column, variable)
        mode = _mode(contrast, column.name)
        offered = (
            each
            for each in MODES.items()
            if each[0] != "increase" or mode == "increase" or not has_levels(column, variable)
        )
        self.mode.offer(offered, mode)
        if mode and mode not in self._details:
            self._details[mode] = self._make_details(mode)
            self._column.addWidget(self._details[mode])
        for part, field in self.values.items():
            field.show_value(column, variable, getattr(contrast, part).get(column.name))
        if mode == "increase":
            self.increase.show_value(contrast.increase[column.name])
        for own_mode, details in self._details.items():
            details.setVisible(own_mode == mode)

    def _set_mode(self, mode: str | None) -> None:
        if mode != _mode(self._contrast, self._variable[0].name):
            self.edited.emit(_with_mode(self._contrast, *self._variable, mode))

    def _set(self, part: str, value: Any) -> None:
        settings = {**getattr(self._contrast, part), self._variable[0].name: value}
        self.edited.emit(changed(self._contrast, **{part: settings}))


class ContrastCard(QFrame):
    # The contrast, or None to remove it.
    edited = Signal(object)

    def __init__(self, number: int) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.variables = VariableRows(self._make_row)
        remove = icon_button("close", tr("Remove this comparison"), partial(self.edited.emit, None))
        heading = row(label(tr("Comparison {n}: A against B", n=number), "strong", wrap=True), remove)
        column(heading, self.variables, on=self, margin=8)

    def _make_row(self, name: str, title: str) -> VariableRow:
        line = VariableRow(title)
        line.edited.connect(self.edited)
        return line

    def show_contrast(self, contrast: Contrast, table: Table, options: Options, names: list[str]) -> None:
        mentioned = [name for part in PARTS for name in getattr(contrast, part)]
        titles = {name: table[name].title_with_unit for name in (*names, *mentioned) if name in table}
        self.variables.list_variables(titles, mentioned)
        for name, line in self.variables.rows.items():
            line.show_contrast(contrast, table[name], options.variable(name))


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.cards: list[ContrastCard] = []
        self.add = link_button("add", tr("Add a comparison"), self._add)
        self.add.setToolTip(tooltip(tr("Say how two patients differ. Variables left free are the same in both.")))
        self._column = column(row(self.add, None), on=self)

    def _names(self) -> list[str]:
        return [name for name in term_variables(self.options.terms) if name in self.table]

    def refresh(self) -> None:
        while len(self.cards) > len(self.value):
            discard(self.cards.pop())
        for position in range(len(self.cards), len(self.value)):
            self.cards.append(ContrastCard(position + 1))
            self.cards[-1].edited.connect(partial(self._replace, position))
            self.cards[-1].variables.extended.connect(self.refresh)
            self._column.insertWidget(position, self.cards[-1])
        for card, contrast in zip(self.cards, self.value, strict=True):
            card.show_contrast(contrast, self.table, self.options, self._names())
        self.add.setEnabled(bool(self._names()))

    def _add(self) -> None:
        name = self._names()[0]
        self.commit((*self.value, _with_mode(Contrast(), self.table[name], self.options.variable(name), "compare")))
        if self.cards:
            self.cards[-1].variables.rows[name].setFocus()

    def _replace(self, position: int, contrast: Contrast | None) -> None:
        replacement = () if contrast is None else (contrast,)
        if contrast is None:
            self.add.setFocus()
        self.commit((*self.value[:position], *replacement, *self.value[position + 1 :]))
