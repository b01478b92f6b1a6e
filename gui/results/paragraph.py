"""The running text of a result."""

import re

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QLabel

# Narrower than any page: layouts ask about such widths only while they work out their own hints.
NARROWEST = 120
# It stays on one line.
_P_VALUE = re.compile(r"\bp (?=[=<>])")


class ParagraphView(QLabel):
    """Plain text as wide as the page. A label would set it several times over, in search of a pleasing width."""

    def __init__(self, role: str = "") -> None:
        super().__init__(wordWrap=True, textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._heights: dict[int, int] = {}

    def setText(self, text: str) -> None:
        text = _P_VALUE.sub("p\u00a0", text)
        if text != self.text():
            self._heights.clear()
            super().setText(text)

    def heightForWidth(self, width: int) -> int:
        width = max(width, NARROWEST)
        if width not in self._heights:
            self.ensurePolished()
            self._heights[width] = super().heightForWidth(width)
        return self._heights[width]

    def sizeHint(self) -> QSize:
        return QSize(1, 1)

    def minimumSizeHint(self) -> QSize:
        return QSize(1, 1)
