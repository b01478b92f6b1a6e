"""Excel and OpenDocument workbooks."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

import pyarrow as pa
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint, stage
from analysis.core.text import msg
from analysis.data.readers import from_numbers, parsing, protected
from analysis.data.readers.arrays import string_column
from analysis.data.readers.clocks import duration_text
from analysis.data.readers.grid import read_grid
from analysis.data.readers.layout import find_header
from analysis.data.readers.limits import MOST_SHEET_CELLS, check_bytes, check_shape
from analysis.data.readers.settings import TOP_ROWS, Imported, Note, Settings, choose_sheet
from analysis.data.readers.sheet_xml import MergedCells, open_document_cells, uncomputed_formulas
from analysis.data.spelling import EITHER_WAY, UNCOMPUTED

_EITHER_WAY = re.compile(EITHER_WAY)
# A spreadsheet's day 0, for the days before the 29 February that it counts in 1900.
_DAY_ZERO, _LEAP_DAY = datetime(1899, 12, 31), datetime(1900, 3, 1)


def read(path: Path, settings: Settings) -> Imported:
    with path.open("rb") as file, parsing(path):
        archive = ZipFile(file) if is_zipfile(file) else None
        if archive:
            _check_archive(archive, path)
        names, sheet = _choose(_open(file, path, archive), settings.sheet)
        last_row, last_column = sheet.end or (0, 0)
        check_shape(last_row + 1, last_column + 1)
        rows = _rows(sheet)
        merges, rewritten = _untold(sheet, archive)
    for (top, left), text in rewritten.items():
        if top < len(rows) and left <= last_column:
            rows[top][left] = text
    header = find_header([list(map(_written, row)) for row in rows[:TOP_ROWS]], settings)
    if settings.fill_merged and _fill_merged(rows, merges, header.skipped):
        filled = Note(msg("A cell merged over several rows gives its value to each of them."), "fill_merged")
        header = replace(header, notes=(*header.notes, filled))
    body: list[pa.ChunkedArray] = []
    below = rows[header.skipped :]
    for position in range(last_column + 1 if below else 0):
        checkpoint(0.4 + 0.4 * position / (last_column + 1))
        body.append(string_column(list(map(_unmistakable, _with_durations([row[position] for row in below])))))
    with stage(0.8, 1):
        return replace(read_grid(header, body, settings, None), sheets=tuple(names), sheet=sheet.name)


def _check_archive(archive: ZipFile, path: Path) -> None:
    members = archive.namelist()
    if any(name.endswith((".iwa", "Index.zip")) for name in members):
        raise from_numbers(path)
    if not any(name.lower().startswith("xl") or name == "content.xml" for name in members):
        message = msg(
            "“{name}” is a zip archive or a document, not a workbook. Unzip it, or save its table as CSV or .xlsx.",
            name=path.name,
        )
        raise Refusal(message)
    check_bytes(sum(member.file_size for member in archive.infolist()))


def _repacked(archive: ZipFile) -> BytesIO:
    """Without the members' extra fields, whose timestamps calamine checks more strictly than spreadsheets do."""
    copy = BytesIO()
    with ZipFile(copy, "w", ZIP_DEFLATED, compresslevel=1) as plain:
        for member in archive.infolist():
            checkpoint()
            plain.writestr(member.filename, archive.read(member))
    copy.seek(0)
    return copy


def _open(file: BinaryIO, path: Path, archive: ZipFile | None) -> CalamineWorkbook:
    """From a file, calamine finds the format whatever the name; only from a path does it say why it failed."""
    file.seek(0)
    with suppress(CalamineError):
        return CalamineWorkbook.from_filelike(file)
    if archive:
        with suppress(CalamineError):
            return CalamineWorkbook.from_filelike(_repacked(archive))
    try:
        return CalamineWorkbook.from_path(path)
    except PasswordError as error:
        raise protected(path) from error


def _choose(book: CalamineWorkbook, asked: str | None) -> tuple[list[str], CalamineSheet]:
    worksheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in worksheets]
    visible = [sheet.name for sheet in worksheets if sheet.visible == SheetVisibleEnum.Visible]
    loaded = {}
    for name in visible if asked is None else ():
        checkpoint()
        loaded[name] = _load(book, name)
    tables = [name for name, sheet in loaded.items() if _holds_table(sheet)]
    name = choose_sheet(names, tables or [name for name, sheet in loaded.items() if sheet.height > 1], asked)
    return names, loaded.get(name) or _load(book, name)


def _load(book: CalamineWorkbook, name: str) -> CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)
    except CalamineError as error:
        # calamine has no exception of its own for this, and does not document the wording.
        if "limit exceeded" not in str(error).lower():
            raise
        message = msg(
            "The sheet “{name}” is too large: the limit is {limit} cells. Look for a stray value far from the table.",
            name=name,
            limit=MOST_SHEET_CELLS,
        )
        raise Refusal(message) from error


def _rows(sheet: CalamineSheet) -> list[list[Any]]:
    """From cell A1, and one by one: `to_python` would hold up every other thread until the last."""
    rows: list[list[Any]] = []
    if sheet.end:
        for cells in sheet.iter_rows(preserve_errors=True):
            checkpoint()
            # Undocumented: the empty rows above the table are given, but not the empty columns to its left.
            rows.append([""] * (sheet.end[1] + 1 - len(cells)) + cells)
    return rows


def _holds_table(sheet: CalamineSheet) -> bool:
    """A sheet of remarks has a single column of words."""
    rows = [[cell for cell in row if cell != ""] for row in sheet.to_python(nrows=TOP_ROWS)]
    return sum(len(row) > 1 or any(isinstance(cell, int | float) for cell in row) for row in rows) > 1


def _untold(sheet: CalamineSheet, archive: ZipFile | None) -> tuple[list[MergedCells], dict[tuple[int, int], str]]:
    """The merged cells, and the text of the cells whose saved value is not theirs."""
    members = archive.namelist() if archive else []
    if archive and "content.xml" in members:
        return open_document_cells(archive.read("content.xml"), sheet.name)
    formulas = uncomputed_formulas(archive, sheet.name) if archive and "xl/workbook.xml" in members else []
    merges = [MergedCells(top, bottom, left) for (top, left), (bottom, _) in sheet.merged_cell_ranges]
    return merges, dict.fromkeys(formulas, UNCOMPUTED)


def _fill_merged(rows: list[list[Any]], merges: list[MergedCells], first_row: int) -> bool:
    """A cell merged over several rows belongs to each of them. Whether any was filled."""
    filled = False
    for top, bottom, column in merges:
        for row in rows[top + 1 : bottom + 1] if top >= first_row else ():
            if column < len(row) and rows[top][column] != "" and any(cell != "" for cell in row):
                row[column], filled = rows[top][column], True
    return filled


def _with_durations(cells: list[Any]) -> list[Any]:
    """Under the format h:mm, 62:20 is stored as 2 January 1900 at 14:20."""
    kinds = set(map(type, cells))
    if datetime not in kinds:
        return cells
    moments = {cell: datetime.fromisoformat(cell.isoformat()) for cell in cells if isinstance(cell, date)}
    if max(moments.values()) >= _LEAP_DAY:
        return cells
    return [moments[cell] - _DAY_ZERO if isinstance(cell, date) else cell for cell in cells]


def _written(cell: object) -> str:
    if isinstance(cell, float):
        # Fifteen digits are what a spreadsheet shows and compares: a formula's 0.1 + 0.2 is 0.3.
        return f"{cell:.0f}" if cell.is_integer() and abs(cell) < 1e15 else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return duration_text(cell.total_seconds())
    return cell.value if isinstance(cell, CellError) else str(cell)


def _unmistakable(cell: object) -> str:
    """A stored 1.234 gains a zero, since unlike a typed one it cannot mean 1234."""
    text = _written(cell)
    return f"{text}0" if isinstance(cell, float) and _EITHER_WAY.fullmatch(text) else text
