"""A field for the user's notes."""

from PySide6.QtCore import QEvent, Signal
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QPlainTextEdit

from gui.widgets import em


class NoteEdit(QPlainTextEdit):
    """Each keystroke reaches the project at once, so the project's undo is this field's undo too."""

    edited = Signal(str)

    def __init__(self, name: str, invitation: str, lines: int) -> None:
        super().__init__(placeholderText=invitation, tabChangesFocus=True, undoRedoEnabled=False)
        self.setAccessibleName(name)
        self.setFixedHeight(em(self, lines + 1))
        self._shown = ""
        self.textChanged.connect(self._announce)

    def show_text(self, text: str) -> None:
        if text != self._shown:
            self.blockSignals(True)
            self.setPlainText(text)
            self.blockSignals(False)
            self._shown = text

    def _announce(self) -> None:
        self._shown = self.toPlainText()
        self.edited.emit(self._shown)

    def event(self, event: QEvent) -> bool:
        keys = (QKeySequence.StandardKey.Undo, QKeySequence.StandardKey.Redo)
        if (
            event.type() == QEvent.Type.ShortcutOverride
            and isinstance(event, QKeyEvent)
            and any(map(event.matches, keys))
        ):
            return False
        return super().event(event)
