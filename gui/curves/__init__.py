"""Opening a folder of recordings."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.core.text import tr
from gui.curves.folder_dialog import FolderDialog, Opened
from gui.widgets.open_dialog import Mode, ask_what_to_open


def import_folder(parent: QWidget, done: Opened, folder: Path | None) -> None:
    if folder is None:
        chosen = partial(import_folder, parent, done)
        ask_what_to_open(parent, tr("Open a folder of recordings"), "", chosen, Mode.Directory)
        return
    dialog = FolderDialog(parent, done)
    dialog.open()
    dialog.read_folder(folder)
