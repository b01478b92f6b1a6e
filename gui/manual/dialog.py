"""What every dialog is made on."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QShortcut
from PySide6.QtWidgets import QDialog, QWidget

from gui.manual import help_keys, show_manual
from gui.manual.pages import place_of


class Dialog(QDialog):
    """It deletes itself once closed, and F1 opens this page of the manual at this English heading."""

    def __init__(self, parent: QWidget | None, title: str, page: str, heading: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        # A dialog blocks the shortcuts of its window.
        shortcut = QShortcut(self)
        shortcut.setKeys(help_keys())
        shortcut.activated.connect(lambda: show_manual(self, place_of(page, heading, "en")))
