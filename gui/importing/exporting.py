"""Exporting the prepared data."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from analysis.core.text import msg, plural, tr
from analysis.data.export import export_table
from analysis.data.export.dictionary import export_dictionary
from analysis.data.table import Table
from gui.project.document import Document
from gui.widgets.jobs import runner_of
from gui.widgets.messages import announce, ask
from gui.widgets.save_dialog import ask_where_to_save

FORMATS = {".xlsx": "Excel", ".csv": "CSV", ".dta": "Stata", ".sav": "SPSS"}


def export_data(parent: QWidget, document: Document) -> None:
    every, kept = document.table, document.analysed
    if len(kept) == len(every):
        _ask_where(parent, document, every)
        return
    ask(
        parent,
        msg("A filter is on. Which rows do you want to export?"),
        (msg("The rows kept ({count})", count=len(kept)), partial(_ask_where, parent, document, kept)),
        (msg("All rows ({count})", count=len(every)), partial(_ask_where, parent, document, every)),
    )


def export_data_dictionary(parent: QWidget, document: Document) -> None:
    sheet, title = document.sheet, tr("Export a data dictionary")

    def write(path: Path) -> None:
        said = msg("Data dictionary exported to “{name}”.", name=path.name)
        work = partial(export_dictionary, sheet, path)
        runner_of(parent).submit(("export", path), work, lambda _: announce(parent, said), title=title, vital=True)

    name = tr("{name} dictionary", name=Path(document.path or document.project.origin).stem)
    formats = {suffix: FORMATS[suffix] for suffix in (".xlsx", ".csv")}
    ask_where_to_save(parent, title, name, formats, write, document.path and document.path.parent)


def _ask_where(parent: QWidget, document: Document, table: Table) -> None:
    def write(path: Path) -> None:
        said = plural("{n} row exported to “{name}”.", "{n} rows exported to “{name}”.", len(table), name=path.name)
        work = partial(export_table, table, path)
        runner_of(parent).submit(
            ("export", path), work, lambda _: announce(parent, said), title=tr("Export the data"), vital=True
        )

    # Not the imported file's own name, which one click would overwrite.
    name = f"{Path(document.path or document.project.origin).stem} export"
    folder = document.path.parent if document.path else None
    ask_where_to_save(parent, tr("Export the data"), name, FORMATS, write, folder)
