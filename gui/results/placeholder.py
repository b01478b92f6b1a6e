"""What stands in a result's place while there is none."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QPushButton

from analysis.core.text import Text, render
from gui.widgets.layouts import column, em, picture, refill, row
from gui.widgets.messages import label
from gui.widgets.theme import icon


class Placeholder(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "paper")
        self._picture = picture("chart", em(self, 3))
        self.heading = label(role="heading", wrap=True, selectable=True)
        self.detail = label(role="muted", wrap=True, selectable=True)
        self._buttons = column()
        for each in (self.heading, self.detail):
            each.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        parts = (row(None, self._picture, None), self.heading, self.detail, row(None, self._buttons, None))
        column(None, *parts, None, None, on=self, margin=em(self, 3), spacing=10)

    def say(self, icon_name: str, heading: Text, detail: Text = "", *buttons: QPushButton) -> None:
        self._picture.setPixmap(icon(icon_name).pixmap(self._picture.size()))
        self.heading.setText(render(heading))
        self.detail.setText(render(detail))
        refill(self._buttons, *buttons)
