"""Tables for a spreadsheet: each number unrounded, in a cell of its own."""

import csv
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from io import BytesIO, StringIO
from numbers import Real
from string import Formatter
from typing import Any

from analysis.core.errors import Refusal
from analysis.core.number_format import format_number
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, msg
from analysis.data.export.spreadsheets import EXCEL_ROWS
from analysis.data.spelling import inert
from analysis.reports.written import one_line
from analysis.results.decimals import with_even_decimals
from analysis.results.table import INDENT, STRONG, Field, ResultTable, Row, cell_style, cell_text

LONGEST_SHEET_NAME = 31
WIDEST_COLUMN = 60


@dataclass(frozen=True)
class NumberCell:
    value: float
    style: str


Cell = str | NumberCell


def cells_of(table: ResultTable, language: str) -> Iterator[list[Cell]]:
    """The header, then each row."""
    columns = [[_cells(field, row, language) for row in table.rows] for field in table.fields]
    headers = [
        _headers(field, max(map(len, column), default=1), language)
        for field, column in zip(table.fields, columns, strict=True)
    ]
    yield [title for titles in headers for title in titles]
    for row in zip(*columns, strict=True):
        padded = ([*cells, *[""] * (len(titles) - len(cells))] for cells, titles in zip(row, headers, strict=True))
        yield [cell for cells in padded for cell in cells]


def _headers(field: Field, count: int, language: str) -> list[str]:
    """Where a cell such as “mean (SD)” spreads over several columns, the row's label says what they hold."""
    titles: list[Text] = [field.title]
    if field.upper:
        # The limits that stand beside an estimate have no title of their own.
        title = field.title or msg("95% CI")
        titles = [msg("{title}, lower limit", title=title), msg("{title}, upper limit", title=title)]
    written = [one_line(title, language) for title in titles]
    written += _headers(field.beside, 1, language) if field.beside else []
    return [*written, *[""] * (count - len(written))]


def _cells(field: Field, row: Row, language: str) -> list[Cell]:
    checkpoint()
    value = row.get(field.key)
    if isinstance(value, Real):
        values = (value, row[field.upper]) if field.upper else (value,)
        cells = [_number(each, cell_style(field, row)) for each in values]
        return cells + (_cells(field.beside, row, language) if field.beside else [])
    numbers = _numbers_in(value, "") if field.style != "text" else None
    return numbers or [one_line(cell_text(field, row, language))]


def _number(value: Any, style: str) -> Cell:
    if isinstance(value, Real) and math.isfinite(value):
        if style == "points":
            return NumberCell(100 * float(value), ".1f")
        return NumberCell(float(value), style or ("number" if value % 1 else "integer"))
    return format_number(float(value), "exact", "en") if isinstance(value, Real) and math.isinf(value) else ""


def _numbers_in(value: Any, style: str) -> list[Cell] | None:
    """The numbers of a cell such as “44 (33.8%)”. None if it holds words too."""
    if isinstance(value, Real):
        return [_number(value, style)]
    if isinstance(value, str):
        # The mark of a footnote.
        return [] if len(value) == 1 and not value.isascii() else None
    if not isinstance(value, Message):
        return None
    found: list[Cell] = []
    for words, name, own_style, _ in Formatter().parse(value.template):
        inner = [] if name is None else _numbers_in(value.arguments[name], own_style or "")
        if inner is None or re.search(r"[^\W\d]|[<>≤≥]", words.replace(" to ", "")):
            return None
        found += inner
    return found


def numbers_tsv(table: ResultTable, language: str, decimal_mark: str) -> str:
    """For the clipboard. A spreadsheet reads numbers with the computer's decimal mark, whatever the language."""
    out = StringIO()
    csv.writer(out, delimiter="\t", lineterminator="\n").writerows(
        [
            f"{cell.value:.15g}".replace(".", decimal_mark) if isinstance(cell, NumberCell) else inert(cell)
            for cell in cells
        ]
        for cells in cells_of(table, language)
    )
    return out.getvalue()


def workbook(tables: Iterable[tuple[str, ResultTable]], language: str) -> bytes:
    """A sheet for each table, under the name given. Cells show the table's decimals, and hold them all."""
    from xlsxwriter import Workbook

    saved = BytesIO()
    with Workbook(saved, {"in_memory": True}) as book:
        formats: dict[tuple[tuple[str, Any], ...], Any] = {}

        def look(**traits: Any) -> Any:
            key = tuple(traits.items())
            return formats.get(key) or formats.setdefault(key, book.add_format(traits))

        for name, table in tables:
            if len(table.rows) + len(table.notes) + 2 > EXCEL_ROWS:
                raise Refusal(msg("This table has more rows than an Excel sheet can hold."))
            _fill(book.add_worksheet(name[:LONGEST_SHEET_NAME]), with_even_decimals(table), language, look)
    return saved.getvalue()


def _fill(sheet: Any, table: ResultTable, language: str, look: Any) -> None:
    header, *body = cells_of(table, language)
    sheet.write_string(0, 0, one_line(table.title, language), look(bold=True))
    for column, title in enumerate(header):
        sheet.write_string(1, column, str(title), look(bold=True, top=1, bottom=1, text_wrap=True))
        longest = max((len(cell) for cells in body if isinstance(cell := cells[column], str)), default=0)
        sheet.set_column(column, column, min(max(13, longest + 4), WIDEST_COLUMN))
    sheet.freeze_panes(2, 1)
    for line, (cells, row) in enumerate(zip(body, table.rows, strict=True), 2):
        checkpoint()
        for column, cell in enumerate(cells):
            if isinstance(cell, NumberCell):
                sheet.write_number(line, column, cell.value, look(num_format=_excel_format(cell)))
            elif cell:
                indent = 0 if column else int(row.get(INDENT, 0))
                sheet.write_string(line, column, cell, look(bold=bool(row.get(STRONG)), indent=indent))
    for line, note in enumerate(table.notes, len(body) + 3):
        sheet.write_string(line, 0, one_line(note, language))


def _excel_format(number: NumberCell) -> str:
    if number.style in ("p", "p_is"):
        return "0.000" if number.value >= 0.001 else "0.0E+00"
    written = format_number(number.value, number.style, "en")
    if "e" in written:
        return "0.00E+00"
    decimals = sum(map(str.isdigit, written.partition(".")[2]))
    return f"0.{'0' * decimals}".rstrip(".") + "%" * written.endswith("%")
