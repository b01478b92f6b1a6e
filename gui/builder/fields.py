"""The editors of the simple controls, and which editor each control gets."""

from contextlib import suppress
from importlib import import_module
from typing import get_args, get_type_hints

from PySide6.QtWidgets import QCheckBox

from analysis.core.errors import Refusal
from analysis.core.options import Choice, Control, Custom, Duration, LevelOf, Number, Options, Percentage, Role, Switch
from analysis.core.text import msg, render
from analysis.data.levels import usual_event
from gui.builder.columns import factor, level_choices, level_named
from gui.builder.durations import DurationField
from gui.builder.editor import FieldEditor
from gui.builder.inputs import Chooser, NumberField, PercentField
from gui.builder.roles import RoleEditor
from gui.widgets.captioned import Captioned
from gui.widgets.layouts import row
from gui.widgets.messages import tooltip


class _ChooserEditor(FieldEditor):
    def __init__(self, field: str, control: Choice | LevelOf) -> None:
        super().__init__(field, control)
        self.chooser = Chooser(control.label)
        self.chooser.chosen.connect(self.commit)
        row(self.chooser, on=self)


class ChoiceEditor(_ChooserEditor):
    control: Choice

    def refresh(self) -> None:
        choices = self.control.open_to(self.options)
        self.chooser.offer(choices.items(), self.value if self.value in choices else next(iter(choices)))


class LevelEditor(_ChooserEditor):
    control: LevelOf

    def refresh(self) -> None:
        name = getattr(self.options, self.control.role)
        self.chooser.setEnabled(name in self.table)
        if name not in self.table:
            self.chooser.offer((), None)
            return
        levels = factor(self.table[name], self.options.variable(name))
        choices, shown = level_choices(levels), level_named(levels, self.value)
        if self.value is None and choices:
            # A declared reference that no row holds is the result's to report.
            with suppress(Refusal):
                default = (self.control.default or usual_event)(levels)
                shown = None if default is None or default >= len(choices) else choices[default][0]
        self.chooser.offer(choices, shown)


class NumberEditor(FieldEditor):
    def __init__(self, field: str, control: Number, record: type[Options]) -> None:
        super().__init__(field, control)
        hint = get_type_hints(record)[field]
        kind, scale = (PercentField, 100) if isinstance(control, Percentage) else (NumberField, 1)
        kind = DurationField if isinstance(control, Duration) else kind
        self.input = kind(control.label, control.automatic)
        self.input.minimum, self.input.maximum = control.minimum, control.maximum
        self.input.whole = int in (hint, *get_args(hint))
        limits = msg("From {low:exact} to {high:exact}.", low=scale * control.minimum, high=scale * control.maximum)
        self.input.setToolTip(tooltip(f"{render(control.hint or '')} {render(limits)}".strip()))
        self.input.entered.connect(self.commit)
        row(self.input, on=self)

    def refresh(self) -> None:
        if isinstance(self.input, DurationField):
            self.input.follow(self.table, self.options.time)
        self.input.show_value(self.value)


class SwitchEditor(FieldEditor):
    def __init__(self, field: str, control: Switch) -> None:
        super().__init__(field, control)
        self.box = QCheckBox()
        self.box.toggled.connect(self.commit)
        row(Captioned(self.box, control.label), on=self)

    def refresh(self) -> None:
        self.box.setChecked(self.value)


def editor_for(record: type[Options], field: str, control: Control) -> FieldEditor:
    match control:
        case Role():
            return RoleEditor(field, control)
        case LevelOf():
            return LevelEditor(field, control)
        case Choice():
            return ChoiceEditor(field, control)
        case Number():
            return NumberEditor(field, control, record)
        case Switch():
            return SwitchEditor(field, control)
        case Custom():
            return import_module(f"{__package__}.{control.editor}").Editor(field, control)
    raise TypeError(f"{type(control).__name__} has no editor")
