"""Asking why rows are left out, or why a cell was changed."""

from collections.abc import Callable, Iterable

from PySide6.QtWidgets import QComboBox, QWidget

from analysis.core.text import Text, render, tr
from analysis.data.reasons import reason_text, stored_reason
from gui.manual.dialog import Dialog
from gui.prepare.fields import form
from gui.prepare.step_dialog import dialog_buttons
from gui.widgets.layouts import column, em
from gui.widgets.messages import label


class ReasonField(QComboBox):
    """The usual reasons are offered, and any other can be typed."""

    def __init__(self, usual: Iterable[Text], stored: str = "") -> None:
        super().__init__(editable=True)
        self.setAccessibleName(tr("Reason"))
        self.setInsertPolicy(QComboBox.InsertPolicy.NoInsert)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.addItems(list(dict.fromkeys(map(render, usual))))
        self.setCurrentIndex(-1)
        self.setEditText(render(reason_text(stored)))
        if line := self.lineEdit():
            line.setPlaceholderText(tr("Choose or type; optional"))

    @property
    def reason(self) -> str:
        return stored_reason(self.currentText())


class ReasonDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        title: str,
        explanation: Text,
        verb: str,
        field: ReasonField,
        then: Callable[[str], object],
    ) -> None:
        super().__init__(parent.window(), title, "preparing-data", "The log")
        self.field = field
        column(
            label(explanation, wrap=True), form(field), None, dialog_buttons(self, verb), on=self, margin=16, spacing=12
        )
        self.resize(em(self, 30), em(self, 9))
        self.accepted.connect(lambda: then(field.reason))
        field.setFocus()
