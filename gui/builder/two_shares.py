"""Two percentages side by side, such as the risks of two groups."""

from functools import partial

from PySide6.QtWidgets import QWidget

from analysis.core.options import Control
from analysis.core.text import render
from gui.builder.editor import FieldEditor
from gui.builder.inputs import PercentField
from gui.widgets.layouts import column, row
from gui.widgets.messages import label


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.inputs = PercentField(control.label), PercentField(control.label)
        self._titles, self._sides = (label(role="muted"), label(role="muted")), (QWidget(), QWidget())
        for position, entry in enumerate(self.inputs):
            entry.minimum, entry.maximum = 1e-6, 1 - 1e-6
            entry.entered.connect(partial(self._enter, position))
            column(self._titles[position], entry, on=self._sides[position], spacing=2)
        row(*self._sides, on=self, spacing=8)

    def _enter(self, position: int, share: float) -> None:
        shares = list(getattr(self.latest_options(), self.field))
        shares[position] = share
        self.commit(tuple(shares))

    def refresh(self) -> None:
        titles = self.options.share_titles(self.field)
        self._sides[1].setVisible(len(titles) > 1)
        for title, heading, entry, share in zip(titles, self._titles, self.inputs, self.value, strict=False):
            heading.setText(render(title))
            entry.setAccessibleName(render(title))
            entry.show_value(share)
