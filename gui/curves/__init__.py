"""Opening a folder of recordings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QWidget

from analysis.data.table import Table
from gui.curves.folder_dialog import FolderDialog


def import_folder(parent: QWidget, done: Callable[[Table, dict[str, Any]], object], folder: Path | None) -> None:
    """`done` gets the long table, and the options with which an analysis of curves reads it."""
    dialog = FolderDialog(parent, done)
    dialog.open()
    if folder:
        dialog.read_folder(folder)
