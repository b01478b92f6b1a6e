"""What every dialog is made on."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QWidget

from gui.manual import offer_help


class Dialog(QDialog):
    """It deletes itself once closed, and F1 opens this page of the manual at this English heading."""

    def __init__(self, parent: QWidget | None, title: str, page: str, heading: str) -> None:
        super().__init__(parent)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle(title)
        offer_help(self, page, heading)
