"""Messages and tables written out in one language: what every output format starts from."""

import re
from dataclasses import dataclass
from numbers import Real

from analysis.core.journals import journal_of
from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg, render
from analysis.results.decimals import with_even_decimals
from analysis.results.table import INDENT, STRONG, Field, ResultTable, Row, cell_text

# XML cannot hold these; a tab or a line break would split a cell.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+")


def one_line(text: Text, language: str | None = None) -> str:
    return _UNPRINTABLE.sub(" ", render(text, language))


@dataclass(frozen=True)
class WrittenRow:
    cells: tuple[str, ...]
    # For each cell, whether it is one number and nothing else.
    numbers: tuple[bool, ...]
    indent: int
    strong: bool


@dataclass(frozen=True)
class WrittenTable:
    title: str
    header: tuple[str, ...]
    # For each column, whether it holds words, which are set flush left.
    words: tuple[bool, ...]
    rows: tuple[WrittenRow, ...]
    notes: tuple[str, ...]


def column_title(field: Field, language: str) -> Text:
    return journal_of(language).p_letter if field.title in ("p", msg("p")) else field.title


def write_table(table: ResultTable, language: str) -> WrittenTable:
    return WrittenTable(
        one_line(table.title, language),
        tuple(one_line(column_title(field, language), language) for field in table.fields),
        tuple(field.style == "text" for field in table.fields),
        tuple(_write_row(table.fields, row, language) for row in with_even_decimals(table).rows),
        tuple(one_line(note, language) for note in table.notes),
    )


def _write_row(fields: tuple[Field, ...], row: Row, language: str) -> WrittenRow:
    checkpoint()
    return WrittenRow(
        tuple(one_line(cell_text(field, row, language)) for field in fields),
        tuple(isinstance(row.get(field.key), Real) and not field.upper and not field.beside for field in fields),
        int(row.get(INDENT, 0)),
        bool(row.get(STRONG)),
    )
