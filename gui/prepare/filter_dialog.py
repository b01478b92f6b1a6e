"""Choosing the rows to analyse, by conditions picked from lists or by a formula."""

from collections.abc import Sequence
from contextlib import suppress

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QScrollArea, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg, render, tr
from analysis.data.conditions import VALUELESS, Condition, compared_value, conditions_of, formula_of
from analysis.data.formula.syntax import COMPARISONS
from analysis.data.identifying import identifies
from analysis.data.names import free_name, require_free
from analysis.data.reasons import EXCLUSIONS
from analysis.data.steps import RemoveFilter, SetFilter, Step
from analysis.data.table import Column, Kind, Level, Table
from gui.prepare.fields import Pick, VariablePick, form, text_field
from gui.prepare.formula_dialog import FormulaEditor
from gui.prepare.reason import ReasonField
from gui.prepare.step_dialog import StepDialog
from gui.project.document import Document
from gui.widgets.layouts import column, discard, row
from gui.widgets.messages import button, icon_button

TESTS: dict[str, Text] = {
    **{sign: sign for sign in COMPARISONS},
    "missing": msg("is missing"),
    "present": msg("is known"),
}


def usual_test(variable: Column | None) -> str:
    """A measurement or a date seldom has to equal one value."""
    return (
        "≥"
        if variable is not None and variable.kind in (Kind.CONTINUOUS, Kind.DATE) and not identifies(variable)
        else "="
    )


class ConditionRow(QWidget):
    changed = Signal()

    def __init__(self, table: Table, shown: Condition) -> None:
        super().__init__()
        self.variable = VariablePick(tr("Variable"), table, shown.name)
        self.test, self.level, self.value = Pick(tr("Condition")), Pick(tr("Category")), text_field(tr("Value"))
        self.remove = icon_button("close", tr("Remove this condition"))
        layout = row(self.variable, self.test, self.level, self.value, self.remove, on=self)
        for position, stretch in enumerate((7, 4, 5, 5)):
            layout.setStretch(position, stretch)
        self.value.setText(render(Level(shown.value).title))
        self._adapt(shown.test, shown.value)
        self.variable.chosen.connect(self._variable_chosen)
        self.test.chosen.connect(lambda test: self._adapt(test, self.level.value))
        self.level.chosen.connect(self.changed)
        self.value.textChanged.connect(self.changed)

    def _variable_chosen(self) -> None:
        test = self.test.value
        self._adapt(usual_test(self.variable.column) if test in ("=", "≥") else test, None)

    def _adapt(self, test: str, value: float | str | None) -> None:
        """Offer the tests and the values that suit the variable."""
        chosen = self.variable.column if self.variable.value else None
        kind, levels = (chosen.kind, chosen.levels) if chosen is not None else (Kind.CONTINUOUS, ())
        ordered = kind is not Kind.TEXT and not any(isinstance(level.value, str) for level in levels)
        tests = [sign for sign in TESTS if ordered or sign in ("=", "≠", *VALUELESS)]
        self.test.offer([(sign, TESTS[sign]) for sign in tests], test if test in tests else "=")
        named = (level.value for level in levels if value is not None and level.is_named(value))
        self.level.offer([(level.value, level.title) for level in levels], next(named, None))
        self._by_level = kind is Kind.CATEGORICAL
        self.level.setVisible(self._by_level)
        self.value.setVisible(not self._by_level)
        self.value.setPlaceholderText("2025-03-31" if kind is Kind.DATE else "")
        for field in (self.level, self.value):
            field.setEnabled(self.test.value not in VALUELESS)
        self.changed.emit()

    @property
    def meets_gaps(self) -> bool:
        """Whether some rows cannot be judged, for want of a value."""
        compares = self.variable.value is not None and self.test.value not in VALUELESS
        return compares and not self.variable.column.present.all()

    def condition(self) -> Condition:
        chosen, test = self.variable.column, self.test.value
        if test in VALUELESS:
            return Condition(chosen.name, test)
        if self._by_level and self.level.value is not None:
            return Condition(chosen.name, test, self.level.value)
        return Condition(chosen.name, test, compared_value(chosen, "" if self._by_level else self.value.text()))

    def in_words(self) -> str:
        value = self.level.currentText() if self._by_level else self.value.text().strip()
        parts = (self.variable.currentText(), self.test.currentText(), "" if self.test.value in VALUELESS else value)
        return " ".join(filter(None, parts))


class FilterDialog(StepDialog):
    manual_heading = "Filters"

    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: SetFilter | None = None) -> None:
        super().__init__(parent, document, tr("Filter the rows"), tr("Apply"))
        self._editing = editing
        self._taken = [each.name for each in document.sheet.filters if each != editing]
        simple = (
            conditions_of(editing.formula, self.table)
            if editing
            else ([Condition(source, usual_test(self.table.get(source)))], True)
        )
        conditions, every = simple or ([Condition("", "=")], True)
        links = [(True, msg("all of these conditions")), (False, msg("at least one of these conditions"))]
        self.name, self.every = text_field(tr("Name")), Pick(tr("Keep the rows that meet"), links, every)
        self.reason, self.naming = ReasonField(EXCLUSIONS, editing.reason if editing else ""), QWidget()
        self.reason.setAccessibleName(tr("Why the others are left out"))
        column(form(self.name, self.reason), on=self.naming)
        self.reason.editTextChanged.connect(self.changed)
        self.by_formula = QCheckBox(tr("Write a formula instead"))
        self.by_formula.setChecked(simple is None)
        self.editor = FormulaEditor(self.table, tr("For example: age >= 18 and not missing(weight)"))
        self.editor.edit.setPlainText(editing.formula if editing else "")
        self.rows: list[ConditionRow] = []
        self._rows, self._simple, listed = column(), QScrollArea(widgetResizable=True), QWidget()
        more = button(tr("Add a condition"), lambda: self._add(Condition("", "=")), "link")
        self.keep_missing = button(tr("Also keep the rows where it is missing"), self._keep_missing, "link")
        column(form(self.every), self._rows, row(more, None), row(self.keep_missing, None), None, on=listed)
        self._simple.setWidget(listed)
        self._simple.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        for condition in conditions:
            self._add(condition)
        # A name that only repeated the conditions follows them.
        self.name.setText(editing.name if editing and editing.name != self._in_words() else "")
        self.by_formula.toggled.connect(self._switch)
        watched = (self.name.textChanged, self.every.chosen, self.editor.edit.textChanged, self.by_formula.toggled)
        explanation = tr(
            "Every analysis uses only the rows kept, and nothing is deleted. To limit a single analysis, use "
            "“Analyse a subgroup” under its options."
        )
        self.lay_out(explanation, self._simple, self.editor, self.by_formula, self.naming, watched=watched)
        self._show_mode()
        (self.rows[0].variable if simple else self.editor.edit).setFocus()

    def changed(self) -> None:
        self.keep_missing.setVisible(len(self.rows) == 1 and self.rows[0].meets_gaps)
        super().changed()

    def _keep_missing(self) -> None:
        """“Comment ≠ lost to follow-up” is seldom meant to leave out those who have no comment."""
        self.every.choose(False)
        self._add(Condition(self.rows[0].variable.value, "missing"))

    def _add(self, condition: Condition) -> None:
        added = ConditionRow(self.table, condition)
        added.changed.connect(self.changed)
        added.remove.clicked.connect(lambda: self._remove(added))
        self.rows.append(added)
        self._rows.addWidget(added)
        added.show()
        added.variable.setFocus()
        self._rows_changed()

    def _remove(self, removed: ConditionRow) -> None:
        self.rows.remove(removed)
        discard(removed)
        self._rows_changed()

    def _rows_changed(self) -> None:
        for each in self.rows:
            each.remove.setEnabled(len(self.rows) > 1)
        self.changed()

    def _switch(self, by_formula: bool) -> None:
        with suppress(Refusal):
            if by_formula:
                self.editor.edit.setPlainText(self._built())
        self._show_mode()

    def _show_mode(self) -> None:
        self.editor.setVisible(self.by_formula.isChecked())
        self._simple.setVisible(not self.by_formula.isChecked())

    def _built(self) -> str:
        return formula_of([each.condition() for each in self.rows], self.every.value)

    def _in_words(self) -> str:
        if self.by_formula.isChecked():
            return " ".join(self.editor.edit.toPlainText().split())
        return f" {tr('and') if self.every.value else tr('or')} ".join(each.in_words() for each in self.rows)

    @property
    def formula(self) -> str:
        return self.editor.formula if self.by_formula.isChecked() else self._built()

    def steps(self) -> Sequence[Step]:
        formula = self.formula
        self.name.setPlaceholderText(free_name(self._in_words(), self._taken))
        step = SetFilter(
            name=self.name.text().strip() or self.name.placeholderText(), formula=formula, reason=self.reason.reason
        )
        require_free(step.name, self._taken)
        if self._editing and self._editing.name != step.name:
            return [RemoveFilter(name=self._editing.name), step]
        return [step]
