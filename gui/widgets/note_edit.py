"""A field for the user's notes."""

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QPlainTextEdit

from gui.widgets.layouts import ProjectUndo, em


class NoteEdit(QPlainTextEdit):
    """Each keystroke reaches the project at once, so the project's undo is this field's undo too."""

    edited = Signal(str)

    def __init__(self, name: str, invitation: str, lines: int) -> None:
        super().__init__(placeholderText=invitation, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName(name)
        self.setFixedHeight(em(self, lines + 1))
        self.installEventFilter(ProjectUndo(self))
        self.text = ""
        self.textChanged.connect(self._announce)

    def show_text(self, text: str) -> None:
        if text != self.text:
            with QSignalBlocker(self):
                self.setPlainText(text)
            self.text = text

    def _announce(self) -> None:
        self.text = self.toPlainText()
        self.edited.emit(self.text)
