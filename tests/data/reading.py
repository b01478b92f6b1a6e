"""Helpers for the readers' tests."""

from pathlib import Path

from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.describing import described
from analysis.data.readers import read_file, read_pasted
from analysis.data.readers.settings import Settings
from analysis.data.steps import Description

AS_SAVED = Path(__file__).parent / "as_saved"
WARD = Path(__file__).parent / "ward"


def read(path, **settings):
    return read_file(path, from_json(Settings, settings))


def typed(text, **settings):
    """The table that this text gives as a CSV file."""
    return read_pasted(text, from_json(Settings, settings)).table


def column_of(*written, name="x", **own):
    """These cells, read beside a column of ids."""
    rows = "".join(f"p{number}\t{cell}\n" for number, cell in enumerate(written))
    return typed(f"id\t{name}\n{rows}", header_row=1, columns={name: own})[name]


def answer(column, word):
    return described(column, Description(answer=word))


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
