"""Opening a folder of recordings."""

from pathlib import Path

from PySide6.QtWidgets import QWidget

from gui.curves.folder_dialog import FolderDialog, Opened


def import_folder(parent: QWidget, done: Opened, folder: Path | None) -> None:
    dialog = FolderDialog(parent, done)
    dialog.open()
    if folder:
        dialog.read_folder(folder)
    else:
        dialog.ask_for_folder()
