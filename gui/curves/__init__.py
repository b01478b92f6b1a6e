"""Opening a folder of recordings."""

from collections.abc import Callable
from typing import Any

from PySide6.QtWidgets import QWidget

from analysis.data.table import Table
from gui.curves.folder_dialog import FolderDialog


def import_folder(parent: QWidget, done: Callable[[Table, dict[str, Any]], object]) -> None:
    """`done` gets the long table, and the options with which an analysis of curves reads it."""
    FolderDialog(parent, done).open()
