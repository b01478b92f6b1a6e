"""Asking which file, files or folder to open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QStandardPaths
from PySide6.QtWidgets import QFileDialog, QWidget

from gui import preferences

Mode = QFileDialog.FileMode


def ask_what_to_open(
    parent: QWidget,
    caption: str,
    name_filter: str,
    chosen: Callable[..., object],
    mode: Mode = Mode.ExistingFile,
    folder: Path | None = None,
) -> None:
    """`chosen` gets each path as an argument. Without `folder`, the dialog starts beside the last file opened."""
    documents = QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation)
    start = folder or next((path.parent for path in preferences.recent_files()), documents)
    dialog = QFileDialog(parent, caption, str(start), name_filter)
    dialog.setFileMode(mode)
    dialog.filesSelected.connect(lambda names: chosen(*map(Path, names)))
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()
