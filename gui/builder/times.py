"""A few times, typed in one line."""

from analysis.core.options import MOST_TIMES, Control
from analysis.core.text import tr
from gui.builder.durations import DurationsField
from gui.builder.editor import FieldEditor
from gui.widgets.layouts import row


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.input = DurationsField(control.label, tr("Such as 12; 24; 60"), range(1, MOST_TIMES + 1))
        self.input.minimum = 0
        self.input.entered.connect(lambda times: self.commit(times or ()))
        row(self.input, on=self)

    def refresh(self) -> None:
        self.input.follow(self.table, self.options.time)
        self.input.show_value(self.value or None)
