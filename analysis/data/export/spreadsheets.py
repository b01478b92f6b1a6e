"""CSV and Excel files."""

import csv
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg, render, tr
from analysis.data.export.cells import has_times, moments, texts
from analysis.data.spelling import inert
from analysis.data.table import Column, Kind, Level, Table

BLOCK_ROWS = 5_000
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS, EXCEL_WIDTH = 1_048_575, 16_384, 32_767, 255
# Excel has no dates before 1900, and takes that year for a leap year.
FIRST_EXCEL_DATE = np.datetime64("1900-03-01")


def _blocks(table: Table) -> Iterator[list[Column]]:
    for start in range(0, len(table), BLOCK_ROWS):
        checkpoint(start / len(table))
        yield [column.take(slice(start, start + BLOCK_ROWS)) for column in table.columns]


def write_csv(table: Table, path: Path) -> None:
    # The byte-order mark is what makes Excel read the accents.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(inert, table.names))
        for block in _blocks(table):
            writer.writerows(zip(*map(_csv_cells, block), strict=True))


def _csv_cells(column: Column) -> list[str]:
    only_numbers = column.kind is Kind.CONTINUOUS and column.unread is None
    return texts(column) if only_numbers else list(map(inert, texts(column)))


def write_excel(table: Table, path: Path, title: str = "") -> None:
    from xlsxwriter import Workbook

    if len(table) > EXCEL_ROWS or len(table.columns) > EXCEL_COLUMNS:
        limits = {"rows": EXCEL_ROWS, "columns": EXCEL_COLUMNS}
        raise Refusal(msg("An Excel sheet holds at most {rows} rows and {columns} columns. Export as CSV.", **limits))
    # Its working files hold the data too: they stay on the same disk, and go even if the export is cancelled.
    with TemporaryDirectory(prefix=".clinistat-", dir=path.parent, ignore_cleanup_errors=True) as folder:
        book = Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        try:
            _fill(book, table, title or tr("Data"))
        finally:
            # Windows cannot delete the working files until they are closed.
            _close(book)


def _fill(book: Any, table: Table, title: str) -> None:
    heading = book.add_format({"bold": True})
    _write_data(book, _sheet(book, title, table.names, heading), table)
    if any(column.label or column.unit or column.missing for column in table.columns):
        titles = [tr("Name"), tr("Label"), tr("Unit"), tr("Missing codes")]
        _write_dictionary(_sheet(book, tr("Variables"), titles, heading), table)


def _close(book: Any) -> None:
    from xlsxwriter.exceptions import FileCreateError

    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from error


def _sheet(book: Any, name: str, titles: list[str], heading: Any) -> Any:
    sheet = book.add_worksheet(name)
    sheet.freeze_panes(1, 0)
    for position, title in enumerate(titles):
        sheet.set_column(position, position, min(max(18, len(title) + 2), EXCEL_WIDTH))
        sheet.write_string(0, position, title, heading)
    return sheet


def _write_data(book: Any, sheet: Any, table: Table) -> None:
    day, minute = (book.add_format({"num_format": style}) for style in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm"))
    styles = [minute if column.kind is Kind.DATE and has_times(column) else day for column in table.columns]
    rows = (row for block in _blocks(table) for row in zip(*map(_excel_cells, block), strict=True))
    for number, row in enumerate(rows, 1):
        for position, cell in enumerate(row):
            if isinstance(cell, float):
                sheet.write_number(number, position, cell)
            elif not isinstance(cell, str):
                sheet.write_datetime(number, position, cell, styles[position])
            elif len(cell) > EXCEL_CHARACTERS:
                raise Refusal(msg("“{name}” holds a text too long for Excel.", name=table.names[position]))
            elif cell:
                sheet.write_string(number, position, cell)


def _excel_cells(column: Column) -> list[Any]:
    if column.kind is Kind.CATEGORICAL:
        return np.array([*(level.name for level in column.levels), ""], object)[column.codes].tolist()
    if column.kind is Kind.TEXT:
        return texts(column)
    if column.kind is Kind.DATE:
        cells, native = moments(column).astype(object), moments(column) >= FIRST_EXCEL_DATE
    else:
        cells, native = column.numbers.astype(object), np.isfinite(column.numbers)
    cells[~native] = texts(column.take(~native))
    return cells.tolist()


def _write_dictionary(sheet: Any, table: Table) -> None:
    for number, column in enumerate(table.columns, 1):
        codes = "; ".join(render(Level(code).title) for code in column.missing)
        for position, cell in enumerate((column.name, column.label, column.unit, codes)):
            sheet.write_string(number, position, cell)
