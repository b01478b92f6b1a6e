"""A lesson's words. Only **bold** and `code` are marks: anything else, HTML included, stays text."""

import re
from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel

from gui.widgets.messages import label


def as_html(text: str) -> str:
    marked = re.sub(r"\*\*(.+?)\*\*", r"<b>\1</b>", escape(text.strip()), flags=re.DOTALL)
    marked = re.sub(r"`([^`]+)`", r"<code>\1</code>", marked)
    return "".join(f"<p>{paragraph}</p>" for paragraph in re.split(r"\n\s*\n", marked))


def prose(text: str = "", role: str = "") -> QLabel:
    widget = label(role=role, wrap=True, selectable=True)
    widget.setTextFormat(Qt.TextFormat.RichText)
    widget.setText(as_html(text))
    # A long word is cut off rather than widening the panel.
    widget.setMinimumWidth(1)
    return widget


def numbered(lines: Sequence[str]) -> QGridLayout:
    grid = QGridLayout()
    grid.setColumnStretch(1, 1)
    for position, line in enumerate(lines):
        grid.addWidget(label(f"{position + 1}.", "muted"), position, 0, Qt.AlignmentFlag.AlignTop)
        grid.addWidget(prose(line), position, 1, Qt.AlignmentFlag.AlignTop)
    return grid
