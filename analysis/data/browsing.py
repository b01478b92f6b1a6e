"""Sorting, searching and summarising columns for the grid and the list of variables. None of it changes the data."""

from dataclasses import dataclass

import numpy as np
import pyarrow.compute
from numpy.typing import NDArray

from analysis.core import pieces
from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import current_language, render
from analysis.data.arrow import from_arrow, to_arrow
from analysis.data.cells import read_as, read_number
from analysis.data.derived import first_doubt
from analysis.data.names import searchable
from analysis.data.table import Column, Kind, Level, Table

BARS = 16


def sort_order(column: Column, descending: bool) -> NDArray[np.intp]:
    """Empty cells come last either way, and ties keep their order. Ids made of digits sort as numbers."""
    if column.kind is not Kind.TEXT:
        keys = np.where(column.values < 0, np.nan, column.values) if column.kind is Kind.CATEGORICAL else column.values
        return pieces.sort_order(-keys if descending else keys, stable=True)
    filled = np.flatnonzero(column.values != "")
    texts = pyarrow.compute.utf8_lower(to_arrow(column.values)).take(to_arrow(filled))
    if pyarrow.compute.all(pyarrow.compute.utf8_is_digit(texts)).as_py():
        texts = pyarrow.compute.utf8_lpad(texts, 20, "0")
    elif not pyarrow.compute.all(pyarrow.compute.string_is_ascii(texts)).as_py():
        texts = pyarrow.compute.utf8_normalize(texts, "NFD")
    order = pyarrow.compute.array_sort_indices(texts, order="descending" if descending else "ascending")
    return np.concatenate([filled[from_arrow(order)], np.flatnonzero(column.values == "")])


def find_cells(table: Table, text: str) -> dict[int, NDArray[np.bool_]]:
    """For each column with a match, its rows that contain the text, or equal it as a number or a date."""
    sought = {Kind.CONTINUOUS: read_number(text), Kind.DATE: None}
    typed = read_as(Kind.DATE, [text.strip()], current_language()).values[0]
    # Five digits are a number sought, though a spreadsheet would take them for a date.
    if sought[Kind.CONTINUOUS] is None and not np.isnan(typed):
        sought[Kind.DATE] = float(np.floor(typed))
    found = {}
    for index, column in enumerate(table.columns):
        checkpoint(index / len(table.columns))
        if column.kind is Kind.CATEGORICAL:
            named = [searchable(text) in searchable(render(level.title)) for level in column.levels]
            rows = np.array([*named, False])[column.values]
        elif column.kind is Kind.TEXT:
            rows = _containing(column.values, text)
        else:
            rows = (np.floor(column.values) if column.kind is Kind.DATE else column.values) == (
                np.nan if sought[column.kind] is None else sought[column.kind]
            )
            if column.unread is not None:
                rows |= _containing(column.unread, text)
        if rows.any():
            found[index] = rows
    return found


def _containing(texts: np.ndarray, text: str) -> NDArray[np.bool_]:
    found = pyarrow.compute.match_substring(to_arrow(texts), text, ignore_case=True)
    return from_arrow(found.cast(pyarrow.int8())).astype(bool)


@dataclass(frozen=True, eq=False)
class Summary:
    missing: int
    # A histogram's counts, or each level's, missing codes included.
    counts: NDArray[np.intp]
    extremes: tuple[int, int] | None
    doubt: Refusal | None
    # The levels as analyses see them: without missing codes, and merged where they share a label.
    levels: tuple[Level, ...] = ()
    level_counts: tuple[int, ...] = ()


def summarise(column: Column) -> Summary:
    """`extremes` are the rows of the smallest and the largest value."""
    checkpoint()
    missing, doubt = len(column) - int(np.count_nonzero(column.present)), first_doubt([column])
    if column.kind is Kind.CATEGORICAL:
        own, merged = (
            np.bincount(each + 1, minlength=len(column.levels) + 1)[1:] for each in (column.values, column.codes)
        )
        kept = np.flatnonzero((merged > 0) | (own == 0))
        return Summary(missing, own, None, doubt, tuple(column.levels[at] for at in kept), tuple(merged[kept].tolist()))
    rows = np.empty(0, np.intp) if column.kind is Kind.TEXT else np.flatnonzero(np.isfinite(column.numbers))
    if not len(rows):
        return Summary(missing, rows, None, doubt)
    values = column.values[rows]
    low, high = values.argmin(), values.argmax()
    # Halved, so that the span of the largest numbers does not overflow.
    offsets = values / 2 - values[low] / 2
    span = offsets[high]
    # Whole numbers get a bar each where they are few, since uneven bins would show a false comb.
    bars = int(2 * span) + 1 if span < BARS and np.array_equal(values, np.round(values)) else BARS
    counts = np.bincount(np.minimum((offsets / (span or 1) * bars).astype(np.intp), bars - 1))
    return Summary(missing, counts, (int(rows[low]), int(rows[high])), doubt)
