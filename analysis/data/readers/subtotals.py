"""Rows in the middle of a table that sum up the rows above them, as a spreadsheet's Subtotal command leaves."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.readers.arrays import characters, matches, select
from analysis.data.readers.cells import column_from_text
from analysis.data.table import Kind

SUBTOTAL = r"(?i).*\b(?:sous|sub)[- ]?tot(?:al|aux).*"
_WORDS = "total|somme|sum|moyenne|mean|average"
# These may as well be a patient's: a total hip replacement, a severity of "moyenne". The figures decide.
SUMMARY = rf"(?i)\s*(?:(?:{_WORDS})\b.*|.*\b(?:{_WORDS})\s*)|{SUBTOTAL}"
# Labels are looked for in full only in the columns that have one near either end.
GLANCED_ROWS = 1000
FIRST_CHECKED = 20


def subtotal_rows(body: list[pa.ChunkedArray]) -> dict[int, str]:
    """Each such row's label, by its position."""
    found: dict[int, str] = {}
    for cells in body:
        ends = (cells[:GLANCED_ROWS], cells[-GLANCED_ROWS:]) if len(cells) > GLANCED_ROWS else (cells,)
        if any(_has_label(chunk) for end in ends for chunk in end.chunks if len(chunk)):
            found |= _labelled_in(cells, [other for other in body if other is not cells])
    return dict(sorted(found.items()))


def _has_label(words: pa.Array) -> bool:
    text, starts = characters(words)
    # Most columns hold no letter, which is far quicker to see.
    return bool(text[starts[0] : starts[-1]].max(initial=0) >= ord("A") and matches(words, SUMMARY).any())


def _labelled_in(cells: pa.ChunkedArray, others: list[pa.ChunkedArray]) -> dict[int, str]:
    words = cells.combine_chunks()
    labelled = matches(words, SUMMARY)
    rows, labels = np.flatnonzero(labelled), select(words, labelled)
    checked = rows[:FIRST_CHECKED].tolist()
    proven = sum(_sums_up(others, start + 1, row) for start, row in zip([-1, *checked], checked, strict=False))
    kept = np.ones(len(rows), bool) if 2 * proven > len(checked) else matches(labels, SUBTOTAL)
    return dict(zip(rows[kept].tolist(), select(labels, kept).to_pylist(), strict=True))


def _sums_up(columns: list[pa.ChunkedArray], start: int, row: int) -> bool:
    """Whether the row holds nothing but the sums, means or counts of the rows since `start`."""
    filled = [cells for cells in columns if (cells[row].as_py() or "").strip()]
    # One figure alone could agree by chance in a patient's row, but that row would have no gaps.
    if row - start < 2 or not filled or len(columns) == 1:
        return False
    blocks = ([cell or "" for cell in cells[start : row + 1].to_pylist()] for cells in filled)
    return all(_is_summary(column_from_text("", block, Kind.CONTINUOUS).values) for block in blocks)


def _is_summary(values: NDArray[np.float64]) -> bool:
    above, last = values[:-1][~np.isnan(values[:-1])], float(values[-1])
    if len(np.unique(above)) < 2 or np.isnan(last):
        return last == len(values) - 1 or (len(above) > 1 and last == above.sum())
    # A text file holds the figure as the cell showed it.
    rounding = 0.5 * 10.0 ** -len(f"{last:.10g}".partition(".")[2]) + 1e-9 * abs(last)
    return bool(min(abs(last - figure) for figure in (above.sum(), above.mean(), len(above))) <= rounding)
