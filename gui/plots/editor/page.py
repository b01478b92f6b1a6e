"""What the editor's pages have in common."""

from collections.abc import Mapping
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QFormLayout, QWidget

from analysis.reports.figure_edits import Edits


class Page(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.form = QFormLayout(self, horizontalSpacing=10, verticalSpacing=8)
        self.form.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)

    def show_edits(self, edits: Edits) -> None:
        raise NotImplementedError

    def fields(self) -> dict[str, Any]:
        """The fields of `Edits` that the page sets."""
        raise NotImplementedError

    def add_choice(self, title: str, choices: Mapping[str, str]) -> QComboBox:
        box = QComboBox()
        for value, text in choices.items():
            box.addItem(text, value)
        box.currentIndexChanged.connect(self.changed)
        self.form.addRow(title, box)
        return box


def select(box: QComboBox, value: str) -> None:
    box.setCurrentIndex(box.findData(value))
