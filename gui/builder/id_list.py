"""A short list of patients' ids, typed in one line."""

import re

from PySide6.QtWidgets import QLineEdit

from analysis.core.options import Control
from analysis.core.text import render, tr
from gui.builder.editor import FieldEditor
from gui.widgets.layouts import column


class Editor(FieldEditor):
    def __init__(self, field: str, control: Control) -> None:
        super().__init__(field, control)
        self.line = QLineEdit(placeholderText=tr("As on the plots: 188, 36"))
        self.line.setAccessibleName(render(control.label))
        self.line.editingFinished.connect(self._read)
        column(self.line, on=self)

    def refresh(self) -> None:
        self.line.setText(", ".join(self.value))

    def _read(self) -> None:
        self.commit(tuple(filter(None, map(str.strip, re.split("[,;]", self.line.text())))))
