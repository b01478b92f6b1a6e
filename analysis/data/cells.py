"""What users type into cells, and columns with some of their cells changed."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import current_language, msg
from analysis.data.readers.settings import ColumnSettings, Settings
from analysis.data.spelling import EITHER_WAY
from analysis.data.steps import Cell
from analysis.data.table import EPOCH, STRINGS, Column, Kind, Level

FIRST_DAY, LAST_DAY = (datetime.min - EPOCH).days, (datetime.max - EPOCH).days
EMPTY = {Kind.CONTINUOUS: np.nan, Kind.DATE: np.nan, Kind.CATEGORICAL: np.int32(-1), Kind.TEXT: np.array("", STRINGS)}


def within_calendar(days: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where((days >= FIRST_DAY) & (days <= LAST_DAY), days, np.nan)


def read_as(kind: Kind, texts: Sequence[str], language: str | None = None) -> Column:
    """Texts read by the same rules as a file's cells. The language they were typed in settles 1,234 and 03/04/2025."""
    from analysis.data.readers.arrays import string_column
    from analysis.data.readers.cells import read_columns

    if language and kind is Kind.CONTINUOUS:
        # With a fourth decimal, the mark can no longer be taken for thousands.
        marks = ".," if language == "fr" else "."
        texts = [f"{text}0" if re.fullmatch(EITHER_WAY, text) and text[-4] in marks else text for text in texts]
    settings = Settings(dates="dmy" if language == "fr" else None, columns={"": ColumnSettings(type=kind.value)})
    return read_columns({"": string_column(texts)}, settings)[0].column


def read_number(text: str) -> float | None:
    value = float(read_as(Kind.CONTINUOUS, [text.strip()], current_language()).values[0])
    return value if math.isfinite(value) else None


def read_iso_date(text: str) -> float:
    try:
        return (datetime.fromisoformat(text).replace(tzinfo=None) - EPOCH).total_seconds() / 86400
    except ValueError:
        raise Refusal(msg("“{text}” is not a date. Write it year first: 2025-03-31.", text=text)) from None


def number_or_word(text: str) -> float | str:
    number = read_number(text)
    return text if number is None else number


def typed_cells(column: Column, texts: Sequence[str], language: str | None) -> tuple[Cell, ...]:
    """Typed or pasted texts as cells of this column. A text that is no number stays a text, and opens a question."""
    texts = [text.strip() for text in texts]
    if column.kind is Kind.TEXT:
        return tuple(text or None for text in texts)
    if column.kind is Kind.CATEGORICAL:
        spellings: dict[str, str] = {}
        meant = {
            text: _level_value(column, spellings.setdefault(text.casefold(), text)) for text in dict.fromkeys(texts)
        }
        return tuple(meant[text] for text in texts)
    return cells_of(read_as(column.kind, texts, language))


def _level_value(column: Column, text: str) -> Cell:
    if not text:
        return None
    value = text if column.has_worded_levels else number_or_word(text)
    for name in (text, value):
        if any(level.is_named(name) for level in column.levels):
            return column.levels[column.level_index(name)].value
    return value


def cells_of(column: Column) -> tuple[Cell, ...]:
    """The cells as stored, missing codes included."""
    values = column.values.tolist()
    if column.kind is Kind.CATEGORICAL:
        return tuple(column.levels[code].value if code >= 0 else None for code in values)
    if column.kind is Kind.TEXT:
        return tuple(text or None for text in values)
    unread = [""] * len(values) if column.unread is None else column.unread.tolist()
    return tuple((text or None) if math.isnan(value) else value for value, text in zip(values, unread, strict=True))


def with_cells(column: Column, rows: NDArray[np.intp], cells: Sequence[Cell]) -> Column:
    """The column with one cell for each of these rows, or with a single cell in them all."""
    values = column.values.copy()
    if column.kind is Kind.TEXT:
        values[rows] = [f"{cell:.15g}" if isinstance(cell, float) else cell or "" for cell in cells]
        return replace(column, values=values)
    if column.kind is Kind.CATEGORICAL:
        positions = {level.value: index for index, level in enumerate(column.levels)}
        values[rows] = [-1 if cell is None else positions.setdefault(cell, len(positions)) for cell in cells]
        added = map(Level, list(positions)[len(column.levels) :])
        return replace(column, values=values, levels=(*column.levels, *added))
    numbers = np.array([np.nan if isinstance(cell, str) else cell for cell in cells], np.float64)
    values[rows] = within_calendar(numbers) if column.kind is Kind.DATE else numbers
    words = [cell if isinstance(cell, str) else "" for cell in cells]
    if column.unread is None and not any(words):
        return replace(column, values=values)
    unread = np.zeros(len(column), STRINGS) if column.unread is None else column.unread.copy()
    unread[rows] = words
    return replace(column, values=values, unread=unread if np.count_nonzero(unread) else None)


def with_values_replaced(column: Column, replacements: dict[float | str, Cell]) -> Column:
    if column.kind is Kind.CATEGORICAL:
        held = np.array([*(level.value in replacements for level in column.levels), False])[column.values]
    elif column.kind is Kind.TEXT:
        held = column.values != ""
    else:
        held = np.isin(column.values, [old for old in replacements if not isinstance(old, str)])
        held |= False if column.unread is None else column.unread != ""
    rows = np.flatnonzero(held)
    return with_cells(
        column, rows, [cell if cell is None else replacements.get(cell, cell) for cell in cells_of(column.take(rows))]
    )


def empty_column(name: str, kind: Kind, length: int) -> Column:
    return Column(name, kind, np.full(length, EMPTY[kind]))


def with_empty_rows(column: Column, count: int) -> Column:
    unread = None if column.unread is None else np.append(column.unread, np.zeros(count, STRINGS))
    return replace(column, values=np.append(column.values, np.full(count, EMPTY[column.kind])), unread=unread)


def picked(column: Column, rows: NDArray[Any]) -> Column:
    """The cells at these positions, and an empty cell for each -1."""
    if not len(column):
        return replace(column, values=np.full(len(rows), EMPTY[column.kind]), unread=None)
    taken, gaps = column.take(rows), rows < 0
    taken.values[gaps] = EMPTY[column.kind]
    if taken.unread is not None:
        taken.unread[gaps] = ""
    return taken
