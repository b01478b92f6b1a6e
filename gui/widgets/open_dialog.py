"""Asking which file, files or folder to open."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from gui.widgets import preferences
from gui.widgets.file_dialog import file_dialog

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
    start = folder or next((path.parent for path in preferences.recent_files()), None)
    dialog = file_dialog(parent, caption, start, name_filter)
    dialog.setFileMode(mode)
    if mode == Mode.ExistingFiles:
        dialog.filesSelected.connect(lambda names: chosen(*map(Path, names)))
    else:
        dialog.fileSelected.connect(lambda name: chosen(Path(name)))
    dialog.open()
