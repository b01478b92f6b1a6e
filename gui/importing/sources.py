"""Reading a file or the clipboard as a job, then showing the preview where there is something to decide."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json
from analysis.core.text import msg, tr
from analysis.data.project_file import SUFFIX
from analysis.data.readers import SUFFIXES, read_file, read_pasted
from analysis.data.readers.settings import Imported, Misshapen, NoSuchSheet, Settings, SeveralSheets
from analysis.data.table import Kind, Table
from gui.importing.preview import ImportPreview, PreviewDialog, Reader, previewed
from gui.widgets.jobs import runner_of
from gui.widgets.messages import inform, show_refusal

Done = Callable[[Imported], object]


def file_filter(*, projects: bool = True, also: tuple[str, ...] = ()) -> str:
    patterns = [f"*{suffix}" for suffixes in SUFFIXES.values() for suffix in suffixes] + ["*.RData", *also]
    title = tr("Data and projects") if projects else tr("Data")
    return f"{title} ({' '.join([f'*{SUFFIX}'] * projects + patterns)});;{tr('All files')} (*)"


def import_file(
    parent: QWidget,
    path: Path,
    done: Done,
    settings: dict[str, Any] | None = None,
    rather_than: str | None = None,
    like: Table | None = None,
) -> None:
    """`settings` and `like` are those of an earlier import: a file with the same columns needs no preview.

    Among several sheets, another than `rather_than` is proposed.
    """
    _start(
        parent,
        path.name,
        partial(read_file, path),
        from_json(Settings, settings or {}),
        done,
        rather_than,
        folder=path.parent,
        like=like,
    )


def import_clipboard(parent: QWidget, done: Done) -> None:
    text = QGuiApplication.clipboard().text()
    if text.strip():
        _start(parent, tr("Pasted data"), partial(read_pasted, text), Settings(), done)
    else:
        inform(parent, msg("There is nothing to paste. Copy a block of cells from a spreadsheet, with its header."))


def _kinds(table: Table) -> dict[str, Kind]:
    return {column.name: column.kind for column in table.columns}


def _start(
    parent: QWidget,
    title: str,
    read: Reader,
    settings: Settings,
    done: Done,
    rather_than: str | None = None,
    *,
    ask: bool = False,
    folder: Path | None = None,
    like: Table | None = None,
) -> None:
    def show(outcome: ImportPreview | Refusal) -> None:
        dialog = PreviewDialog(parent, title, read, settings, outcome, several_sheets=ask, folder=folder)
        dialog.chosen.connect(done)
        dialog.open()

    def arrived(preview: ImportPreview) -> None:
        imported = preview.imported
        is_familiar = like is not None and _kinds(like) == _kinds(imported.table)
        if ask or (not is_familiar and (imported.notes or imported.header_row is not None)):
            show(preview)
        else:
            done(imported)

    def failed(refusal: Refusal) -> None:
        if isinstance(refusal, SeveralSheets):
            proposed = next(name for name in refusal.names if name != rather_than)
            _start(parent, title, read, changed(settings, sheet=proposed), done, ask=True, folder=folder)
        elif isinstance(refusal, NoSuchSheet):
            _start(parent, title, read, changed(settings, sheet=None), done, folder=folder)
        elif isinstance(refusal, Misshapen):
            show(refusal)
        else:
            show_refusal(parent, refusal)

    work = partial(previewed, read, settings)
    reading = tr("Reading {name}", name=title)
    runner_of(parent).submit(("import", read), work, arrived, failed, title=reading, owner=parent)
