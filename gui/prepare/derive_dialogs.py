"""The dialogs that make a new variable from an existing one, or an empty one."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import Text, current_language, msg, render, tr
from analysis.data.describing import KINDS
from analysis.data.names import free_name, require_free
from analysis.data.steps import AddColumn, Cut, Derive, Rescale, Rule, Step
from analysis.data.table import Column, Kind, Level
from gui.prepare.fields import Pick, VariablePick, form, number_in, split_list, text_field
from gui.prepare.step_dialog import StepDialog
from gui.project.document import Document

TYPED = "typed"


def _is_numeric(column: Column) -> bool:
    coded = column.kind is Kind.CATEGORICAL and not column.has_worded_levels
    return coded or column.kind is Kind.CONTINUOUS


def _written(number: float) -> str:
    return render(Level(number).title)


class EmptyVariableDialog(StepDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "") -> None:
        super().__init__(parent, document, tr("Add an empty variable"), tr("Add"))
        self.name, self.kind = text_field(tr("Name")), Pick(tr("Type"), KINDS.items(), Kind.CONTINUOUS)
        watched = (self.name.textChanged, self.kind.chosen)
        self.lay_out(
            tr("A column for values that you type or paste."), form(self.name, self.kind), None, watched=watched
        )

    def steps(self) -> Sequence[Step]:
        require_free(self.name.text().strip(), self.table)
        return [AddColumn(name=self.name.text().strip(), kind=self.kind.value)]


class DeriveDialog(StepDialog):
    """`editing` names the derived variable whose rule is being changed."""

    def __init__(self, parent: QWidget, document: Document, title: str, editing: str) -> None:
        super().__init__(parent, document, title, tr("Apply") if editing else tr("Add"))
        self.editing = editing
        self.known = document.sheet.derived[editing].rule if editing else None
        self.name = text_field(tr("New variable"))
        self.name.setText(editing)
        self.name.setEnabled(not editing)
        self.name.textChanged.connect(self.changed)

    def rule(self) -> Rule:
        raise NotImplementedError

    def propose_name(self, name: str) -> None:
        """It shows faintly, and is used unless the user types another."""
        self.name.setPlaceholderText(free_name(name, self.table))

    def steps(self) -> Sequence[Step]:
        rule, name = self.rule(), self.name.text().strip() or self.name.placeholderText()
        if not self.editing:
            require_free(name, self.table)
        return [Derive(name=name, rule=rule)]


class CutDialog(DeriveDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: str = "") -> None:
        super().__init__(parent, document, tr("Cut into groups"), editing)
        known = self.known if isinstance(self.known, Cut) else Cut(source=source)
        ways = [(False, msg("At thresholds")), (True, msg("Into groups of equal size (quantiles)"))]
        sides = [(False, msg("goes to the group above")), (True, msg("goes to the group below"))]
        self.source = VariablePick(tr("Variable"), self.table, known.source, _is_numeric)
        self.by_quantiles = Pick(tr("Cut"), ways, bool(editing and not known.thresholds))
        self.thresholds = text_field(tr("Thresholds"), tr("For example: 18.5; 25; 30"))
        self.thresholds.setText("; ".join(map(_written, known.thresholds)))
        self.ties_below = Pick(tr("A value on a threshold"), sides, known.ties_below)
        self.groups = QSpinBox(minimum=2, maximum=20, value=known.groups)
        self.groups.setAccessibleName(tr("Number of groups"))
        self._form = form(self.source, self.by_quantiles, self.thresholds, self.ties_below, self.groups, self.name)
        picks = (self.source.chosen, self.by_quantiles.chosen, self.ties_below.chosen)
        explanation = tr("Groups are easy to read, but a model loses information when a measurement is cut.")
        self.lay_out(
            explanation, self._form, None, watched=(*picks, self.thresholds.textChanged, self.groups.valueChanged)
        )
        self.changed()

    def changed(self) -> None:
        for field in (self.thresholds, self.ties_below, self.groups):
            self._form.setRowVisible(field, (field is self.groups) == self.by_quantiles.value)
        super().changed()

    def rule(self) -> Rule:
        name, language = self.source.column.name, current_language()
        self.propose_name(tr("{name}_group", name=name))
        if self.by_quantiles.value:
            return Cut(source=name, groups=self.groups.value(), language=language, worded=True)
        typed = [part for item in split_list(self.thresholds.text()) for part in _numbers_apart(item)]
        if not typed:
            raise Refusal(msg("Type the thresholds, separated by semicolons."))
        thresholds = tuple(sorted(set(map(number_in, typed))))
        return Cut(source=name, thresholds=thresholds, ties_below=self.ties_below.value, language=language, worded=True)


def _numbers_apart(text: str) -> list[str]:
    """“18 25 30” is three numbers; “2 500” is one, and the preview's labels show it."""
    parts = text.split()
    return [text] if all(len(part) == 3 for part in parts[1:]) and len(parts[0]) < 3 else parts


class RescaleDialog(DeriveDialog):
    def __init__(self, parent: QWidget, document: Document, source: str = "", editing: str = "") -> None:
        super().__init__(parent, document, tr("Centre or rescale"), editing)
        known = self.known if isinstance(self.known, Rescale) else Rescale(source=source, center="mean")
        centres = [(0.0, msg("Nothing")), ("mean", msg("The mean")), ("median", msg("The median"))]
        scales = [(1.0, msg("Nothing")), ("sd", msg("The standard deviation"))]
        self.source = VariablePick(tr("Variable"), self.table, known.source, _is_numeric)
        self.center, self.center_value = _pick_or_number(
            tr("Subtract"), tr("Number to subtract"), centres, known.center
        )
        self.per, self.per_value = _pick_or_number(tr("Divide by"), tr("Number to divide by"), scales, known.per)
        self._form = form(self.source, self.center, self.center_value, self.per, self.per_value, self.name)
        picks = (self.source.chosen, self.center.chosen, self.per.chosen)
        explanation = tr("Centring moves the zero to a typical patient. Dividing gives effects per 10 units, say.")
        self.lay_out(
            explanation, self._form, None, watched=(*picks, self.center_value.textChanged, self.per_value.textChanged)
        )
        self.changed()

    def changed(self) -> None:
        self._form.setRowVisible(self.center_value, self.center.value == TYPED)
        self._form.setRowVisible(self.per_value, self.per.value == TYPED)
        super().changed()

    def rule(self) -> Rule:
        name = self.source.column.name
        center, per = _chosen(self.center, self.center_value), _chosen(self.per, self.per_value)
        if not isinstance(per, str) and per <= 0:
            raise Refusal(msg("Divide by a number above 0."))
        self.propose_name(f"{name}_{'z' if per == 'sd' else 'c' if per == 1 else _written(per)}")
        return Rescale(source=name, center=center, per=per)


def _pick_or_number(
    name: str, number_name: str, choices: Sequence[tuple[Any, Text]], current: float | str
) -> tuple[Pick, QLineEdit]:
    listed, field = current in dict(choices), text_field(number_name)
    field.setText("" if listed else _written(float(current)))
    return Pick(name, [*choices, (TYPED, msg("A number"))], current if listed else TYPED), field


def _chosen(pick: Pick, field: QLineEdit) -> Any:
    if pick.value == TYPED and not field.text().strip():
        raise Refusal(msg("Type the number."))
    return number_in(field.text()) if pick.value == TYPED else pick.value
