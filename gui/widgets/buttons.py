"""Buttons that answer to Enter. Qt's own ignore it or, in a dialog, pass it to the default button."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QPushButton, QToolButton

ENTER = (Qt.Key.Key_Return, Qt.Key.Key_Enter)


class _AnswersEnter:
    click: Callable[[], None]

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in ENTER:
            self.click()
        else:
            super().keyPressEvent(event)  # type: ignore[misc]


class PushButton(_AnswersEnter, QPushButton):
    pass


class ToolButton(_AnswersEnter, QToolButton):
    pass
