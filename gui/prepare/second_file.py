"""What a second file does to an open project: it is joined or appended to the data, or it replaces them."""

from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs
from PySide6.QtWidgets import QWidget

from analysis.core.text import msg, tr
from analysis.data.readers.settings import Imported
from analysis.data.replace import joins_read_again
from analysis.data.steps import Attached, Join
from gui.importing import import_file
from gui.prepare.replace_dialog import ReplaceDialog
from gui.prepare.shape_dialogs import AppendDialog
from gui.prepare.table_dialogs import JoinDialog
from gui.project.document import Document
from gui.widgets.jobs import runner_of
from gui.widgets.messages import ask


def replace_with_file(window: QWidget, document: Document, path: Path) -> None:
    def read_with(settings: dict[str, Any]) -> None:
        import_file(window, path, compare, settings, like=document.project.source)

    def compare(read: Imported) -> None:
        def show(joins: dict[int, Join]) -> None:
            dialog = ReplaceDialog(window, document, read, joins, path.name)
            dialog.undo_requested.connect(lambda note: read_with(note.undone_in(read.settings)))
            dialog.open()

        work = partial(joins_read_again, document.project, path)
        runner_of(window).submit("joined sheets", work, show, title=tr("Reading {name}", name=path.name))

    read_with(document.project.settings)


def _sheet_in_use(document: Document, path: Path) -> str | None:
    return document.project.settings.get("sheet") if path.name == document.project.origin else None


def append_file(window: QWidget, document: Document, path: Path) -> None:
    def show(read: Imported) -> None:
        AppendDialog(window, document, read.table, (read.sheet if in_use else None) or path.name).open()

    in_use = _sheet_in_use(document, path)
    import_file(window, path, show, rather_than=in_use)


def join_file(window: QWidget, document: Document, path: Path) -> None:
    in_use = _sheet_in_use(document, path)
    import_file(window, path, partial(_join, window, document, in_use), rather_than=in_use)


def _join(window: QWidget, document: Document, in_use: str | None, read: Imported) -> None:
    own_workbook = in_use in read.sheets and in_use != read.sheet
    project, settings = document.project, read.settings if own_workbook else None

    def add() -> None:
        JoinDialog(window, document, read.table, settings).open()

    renewed = [
        (index, structs.replace(step, other=Attached(read.table), settings=settings))
        for index, step in enumerate(project.steps)
        if isinstance(step, Join) and set(step.other.table.names) <= set(read.table.names)
    ]
    if not renewed:
        add()
        return

    def renew() -> None:
        data = Imported(project.source, settings=project.settings, origin=project.origin)
        ReplaceDialog(window, document, data, dict(renewed[-1:]), read.origin).open()

    question = msg("A sheet with these columns is already joined.")
    ask(window, question, (tr("Renew its values"), renew), (tr("Add new columns"), add))
