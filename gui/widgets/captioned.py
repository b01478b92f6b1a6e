"""A check box or a radio button whose text wraps, as Qt's own cannot."""

from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QAbstractButton, QWidget

from analysis.core.text import Text, render
from gui.widgets.layouts import row
from gui.widgets.messages import label


class Captioned(QWidget):
    def __init__(self, button: QAbstractButton, text: Text = "") -> None:
        super().__init__()
        self.button, self._caption = button, label(wrap=True)
        row(button, self._caption, on=self, spacing=2).setStretch(1, 1)
        self.set_text(text)

    def set_text(self, text: Text) -> None:
        self._caption.setText(render(text))
        self.button.setAccessibleName(render(text))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.button.setFocus()
        self.button.click()
