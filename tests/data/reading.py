"""Helpers for the readers' tests."""

from pathlib import Path

from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.readers import read_file
from analysis.data.readers.settings import Settings

AS_SAVED = Path(__file__).parent / "as_saved"


def read(path, **settings):
    return read_file(path, from_json(Settings, settings))


def cells(column):
    """Numbers as floats, anything else as it is shown, and None where missing."""
    shown = (
        column.numbers.tolist()
        if column.kind == "continuous"
        else [render(column.cell(row)) for row in range(len(column))]
    )
    return [cell if present else None for cell, present in zip(shown, column.present, strict=True)]


def contents(table):
    return {column.name: cells(column) for column in table.columns}


def notes(imported):
    return "\n".join(render(note.message) for note in imported.notes)
