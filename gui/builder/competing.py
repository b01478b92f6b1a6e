"""A box to tick for each value of the status that is not the event."""

from PySide6.QtWidgets import QCheckBox, QSizePolicy

from analysis.core.options import Control, Value
from analysis.core.text import Text, msg, render
from analysis.data.levels import censoring_levels
from gui.builder.columns import factor, level_choices, level_named
from gui.builder.editor import FieldEditor
from gui.widgets.layouts import column, refill
from gui.widgets.messages import label, literal

MOST_VALUES = 12


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.boxes: dict[Value, QCheckBox] = {}
        self._offered: list[tuple[Value, Text]] | None = None
        self._lines = column(on=self, spacing=2)

    def refresh(self) -> None:
        offered, ticked = [], []
        if (name := self.options.outcome) in self.table:
            status = factor(self.table[name], self.options.variable(name))
            choices, event = level_choices(status), level_named(status, self.options.event)
            ticked = [level_named(status, value) for value in self.value]
            settled = censoring_levels(status)
            if 2 < len(choices) <= MOST_VALUES:
                offered = [one for at, one in enumerate(choices) if at not in settled and one[0] != event]
        if offered != self._offered:
            self._offered, self.boxes = offered, {value: QCheckBox(literal(render(title))) for value, title in offered}
            refill(self._lines, *self.boxes.values() or [label(msg("The status has no other value."), "muted")])
            for box in self.boxes.values():
                box.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
                box.toggled.connect(self._read)
        for value, box in self.boxes.items():
            box.setChecked(value in ticked)

    def _read(self) -> None:
        self.commit(tuple(value for value, box in self.boxes.items() if box.isChecked()))
