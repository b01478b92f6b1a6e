"""Asking where to save a file."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from analysis.core.files import exists
from analysis.core.text import msg
from gui.widgets.file_dialog import file_dialog
from gui.widgets.messages import ask

_UNFIT_FOR_A_NAME = re.compile(r'[\x00-\x1f<>:"/\\|?*\s]+')


def ask_where_to_save(
    parent: QWidget,
    caption: str,
    name: str,
    formats: Mapping[str, str],
    chosen: Callable[[Path], object],
    folder: Path | None = None,
) -> None:
    """`formats` maps suffixes to their descriptions. The path given to `chosen` ends with one of them."""
    filters = {f"{description} (*{suffix})": suffix for suffix, description in formats.items()}
    dialog = file_dialog(parent, caption, folder, ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(formats)))
    dialog.filterSelected.connect(lambda name_filter: dialog.setDefaultSuffix(filters[name_filter]))
    # Without its ending, the name of a folder beside it would open that folder.
    ending = next(iter(formats)) if len(formats) == 1 else ""
    dialog.selectFile(_UNFIT_FOR_A_NAME.sub(" ", name).strip()[:80] + ending)

    def accept(selected: str) -> None:
        """Another ending is kept as part of the name, so that a click on the data file does not overwrite it."""
        typed = Path(selected)
        suffix = filters[dialog.selectedNameFilter()]
        path = typed if typed.suffix.lower() in map(str.lower, formats) else typed.with_name(typed.name + suffix)
        if path != typed and exists(path):
            ask(parent, msg("“{name}” already exists.", name=path.name), (msg("Replace it"), lambda: chosen(path)))
        else:
            chosen(path)

    dialog.fileSelected.connect(accept)
    dialog.open()
