"""Asking a student's name."""

from collections.abc import Callable

from PySide6.QtWidgets import QDialogButtonBox, QLineEdit, QWidget

from analysis.core.text import Text, tr
from analysis.lessons.hand_in import LONGEST_NAME
from analysis.lessons.sampling import student_key
from gui.manual.dialog import Dialog
from gui.prepare.step_dialog import dialog_buttons
from gui.widgets.layouts import column, em
from gui.widgets.messages import label


class NameDialog(Dialog):
    def __init__(self, parent: QWidget, why: Text, named: Callable[[str], object]) -> None:
        super().__init__(parent, tr("Your name"), "lessons", "Hand in your answers")
        self.name = QLineEdit(maxLength=LONGEST_NAME, placeholderText=tr("First name and surname, or student number"))
        self.name.setAccessibleName(tr("Your name"))
        buttons = dialog_buttons(self, tr("Continue"))
        go_on = buttons.button(QDialogButtonBox.StandardButton.Ok)
        go_on.setEnabled(False)
        self.name.textChanged.connect(lambda text: go_on.setEnabled(bool(student_key(text))))
        column(label(why, wrap=True), self.name, buttons, on=self, margin=14, spacing=10)
        self.setMinimumWidth(em(self, 24))
        self.accepted.connect(lambda: named(" ".join(self.name.text().split())))
