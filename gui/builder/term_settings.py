"""What an analysis declares about one variable: its type, reference, centre, unit and form."""

import sys
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFormLayout, QFrame, QWidget

from analysis.blocks.building.forms import FORMS
from analysis.core.options import Options, Variable, changed
from analysis.core.text import Text, joined, msg, render, tr
from analysis.data.table import Column, Level
from analysis.design.sample import is_categorical
from gui.builder.assignments import declare
from gui.builder.columns import factor, level_choices, reads_both_ways, reference_choice, type_icon
from gui.builder.inputs import Chooser, NumberField, NumbersField
from gui.widgets.messages import label, tooltip

TYPES = {"continuous": msg("Continuous"), "categorical": msg("Categorical")}
CENTRES = {None: msg("Not centred"), "mean": msg("At the mean"), "value": msg("At a value")}


def summary(column: Column, variable: Variable) -> str:
    """The settings in a few words, for the list of terms."""
    if column.answers:
        return tr("yes/no for each answer")
    if is_categorical(column, variable):
        levels = factor(column, variable)
        titles, reference = dict(level_choices(levels)), reference_choice(levels)
        return "" if reference is None else tr("ref. {level}", level=titles[reference])
    parts: list[Text] = [] if variable.form == "linear" else [FORMS[variable.form]]
    if variable.center is not None:
        parts.append(msg("centred") if variable.center == "mean" else msg("centred at {x:exact}", x=variable.center))
    if variable.per is not None:
        parts.append(msg("per {amount}", amount=joined(" ", filter(None, (Level(variable.per).title, column.unit)))))
    return render(joined(", ", parts))


class TermSettings(QFrame):
    edited = Signal(object)

    def __init__(self, in_model: bool) -> None:
        """A variable that does not enter a model has only its type to set."""
        super().__init__()
        self.setProperty("role", "card")
        self._in_model = in_model
        self._name, self._options = "", Options()
        self._title = label(role="strong", wrap=True)
        self.type = Chooser(tr("Type"))
        self.reference = Chooser(tr("Reference"))
        self.form = Chooser(tr("Form"))
        self.centring = Chooser(tr("Centring"))
        self.centre = NumberField(tr("Value"))
        self.per = NumberField(tr("Effect per"), "1")
        self.knot_count = Chooser(tr("Knots"))
        self.knots = NumbersField(tr("Knots at"), tr("Quantiles"), range(3, 8))
        self.powers = NumbersField(tr("Powers"), tr("Best fit"), range(1, 3))
        self.groups = NumberField(tr("Groups"))
        self.per.minimum = sys.float_info.min
        self.groups.minimum, self.groups.maximum, self.groups.whole = 2, 20, True
        self.per.setToolTip(tooltip(tr("The increase that the effect is given for: 10 for “per 10 years”.")))
        self.knots.setToolTip(tooltip(tr("Three to seven values, separated by spaces.")))
        self.powers.setToolTip(tooltip(tr("One or two powers, separated by a space; 0 is the logarithm.")))
        self._lay_out()
        self.type.chosen.connect(self._set_type)
        self.reference.chosen.connect(lambda level: self._declare(reference=level))
        self.form.chosen.connect(self._set_form)
        self.centring.chosen.connect(self._set_centring)
        self.centre.entered.connect(lambda value: self._declare(center=value))
        self.per.entered.connect(lambda value: self._declare(per=value))
        self.knot_count.chosen.connect(lambda count: self._declare(knots=count))
        self.knots.entered.connect(lambda knots: self._declare(knots=knots or Variable().knots))
        self.powers.entered.connect(lambda powers: self._declare(powers=powers or ()))
        self.groups.entered.connect(lambda count: self._declare(groups=count))

    def _lay_out(self) -> None:
        self._rows = QFormLayout(self)
        self._rows.setContentsMargins(8, 6, 8, 8)
        self._rows.setVerticalSpacing(4)
        self._rows.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self._rows.addRow(self._title)
        self._fields: tuple[QWidget, ...] = (
            *(self.type, self.reference, self.form, self.knot_count, self.knots, self.powers, self.groups),
            *(self.centring, self.centre, self.per),
        )
        for field in self._fields:
            self._rows.addRow(label(field.accessibleName()), field)

    def show_variable(self, column: Column, options: Options) -> bool:
        """Returns whether there is anything to set."""
        self._name, self._options = column.name, options
        variable = options.variable(column.name)
        shown = self._relevant(column, variable)
        for field in self._fields:
            self._rows.setRowVisible(field, field in shown)
        self._title.setText(column.title_with_unit)
        self.type.offer(TYPES.items(), "categorical" if is_categorical(column, variable) else "continuous")
        if self.reference in shown:
            levels = factor(column, variable)
            self.reference.offer(level_choices(levels), reference_choice(levels))
        self._show_numbers(variable)
        return bool(shown)

    def _relevant(self, column: Column, variable: Variable) -> list[QWidget]:
        fields: list[QWidget] = [self.type] if variable.type or reads_both_ways(column) else []
        if not self._in_model or column.answers:
            return fields
        if is_categorical(column, variable):
            return [*fields, self.reference]
        if type_icon(column, variable) == "binary" and variable == Variable():
            return fields
        centre = [self.centring] if variable.center in (None, "mean") else [self.centring, self.centre]
        by_form: dict[str, list[Any]] = {
            "linear": [*centre, self.per],
            "quadratic": [*centre, self.per],
            "spline": [self.knot_count, self.knots],
            "fp": [self.powers],
            "quantiles": [self.groups],
        }
        return [*fields, self.form, *by_form.get(variable.form, [])]

    def _show_numbers(self, variable: Variable) -> None:
        self.form.offer(FORMS.items(), variable.form)
        at_value = variable.center not in (None, "mean")
        self.centring.offer(CENTRES.items(), "value" if at_value else variable.center)
        self.centre.show_value(variable.center if at_value else None)
        self.per.show_value(variable.per)
        placed = variable.knots if isinstance(variable.knots, tuple) else None
        self.knot_count.offer(((count, str(count)) for count in range(3, 8)), len(placed) if placed else variable.knots)
        self.knots.show_value(placed)
        self.powers.show_value(variable.powers or None)
        self.groups.show_value(variable.groups)

    def _declare(self, **settings: Any) -> None:
        self.edited.emit(declare(self._options, self._name, **settings))

    def _start_afresh(self, **settings: Any) -> None:
        """Settings that go out of view must not go on acting."""
        fresh = Variable(missing=self._options.variable(self._name).missing, **settings)
        self.edited.emit(changed(self._options, variables={**self._options.variables, self._name: fresh}))

    def _set_type(self, kind: str) -> None:
        if kind != self._options.variable(self._name).type:
            self._start_afresh(type=kind)

    def _set_form(self, form: str) -> None:
        variable = self._options.variable(self._name)
        if {form, variable.form} <= {"linear", "quadratic"}:
            self._declare(form=form)
        elif form != variable.form:
            self._start_afresh(type=variable.type, form=form)

    def _set_centring(self, centring: str | None) -> None:
        if centring != "value":
            self._declare(center=centring)
            return
        if self._options.variable(self._name).center in (None, "mean"):
            self._declare(center=0.0)
        self.centre.setFocus()
        self.centre.selectAll()
