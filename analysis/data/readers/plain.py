"""The quick way to read a column of nothing but bare numbers and words for "missing": no pattern sees every cell."""

from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.readers.arrays import characters, matches, select, to_numpy, with_nulls
from analysis.data.readers.numbers import MARKS, MOST_DIGITS, SAMPLE, cast, ungrouped
from analysis.data.readers.settings import Mark
from analysis.data.spelling import EITHER_WAY, MISSING_AMONG_NUMBERS

ZERO, POINT = ord("0"), ord(".")


@dataclass(frozen=True)
class Plain:
    values: NDArray[np.float64]
    blank: NDArray[np.bool_]
    # The decimal mark that the column proves, if any.
    decimal: frozenset[Mark]
    missing: Counter[str]


def plain_numbers(cells: pa.ChunkedArray) -> Plain | None:
    """None where any cell needs a closer look."""
    sample = cells.slice(0, SAMPLE).combine_chunks().drop_null()
    sample = select(sample, ~matches(sample, f"|{MISSING_AMONG_NUMBERS}"))
    marks = [mark for mark in MARKS if matches(sample, ungrouped(mark)).all()]
    if not marks:
        return None
    proven = marks[0] if len(marks) == 1 and not matches(sample, rf"[+-]?\d+|{EITHER_WAY}").all() else None
    convert = partial(_decimals, mark=proven) if proven else _whole_numbers
    values, blank = np.empty(len(cells)), np.zeros(len(cells), bool)
    missing: Counter[str] = Counter()
    start = 0
    for chunk in filter(len, cells.chunks):
        rows, start = slice(start, start + len(chunk)), start + len(chunk)
        part = None if missing else convert(chunk)
        if part is None or chunk.null_count:
            blank[rows] = np.diff(characters(chunk)[1]) == 0
        if part is None and (numbers := _without_words(chunk, blank[rows], missing)) is not None:
            part = convert(numbers)
        if part is None:
            return None
        values[rows] = part
    return Plain(values, blank, frozenset([proven] if proven else ()), missing)


def _without_words(chunk: pa.Array, blank: NDArray[np.bool_], missing: Counter[str]) -> pa.Array | None:
    """The chunk with its words for "missing" made null, and counted; None if it has any other word."""
    text, offsets = characters(chunk)
    # A number ends with a digit, and no word for "missing" does.
    worded = ~blank & (text.take(offsets[1:] - 1) - ZERO > 9) if len(text) else ~blank
    words = select(chunk, worded).value_counts()
    if not matches(words.field("values"), MISSING_AMONG_NUMBERS).all():
        return None
    missing.update({each["values"]: each["counts"] for each in words.to_pylist()})
    return with_nulls(chunk, blank | worded)


def _decimals(chunk: pa.Array, mark: Mark) -> NDArray[np.float64] | None:
    text, offsets = characters(chunk)
    if mark == "," and (text[offsets[0] : offsets[-1]] == POINT).any():
        return None
    try:
        values = cast(chunk, mark)
    except pa.ArrowInvalid:
        return None
    return values if np.count_nonzero(np.isfinite(values)) == len(chunk) - chunk.null_count else None


def _whole_numbers(chunk: pa.Array) -> NDArray[np.float64] | None:
    """None where one may be an id: it has a leading zero, or too many digits."""
    text, offsets = characters(chunk)
    lengths = np.diff(offsets)
    longest = lengths.max()
    if longest > MOST_DIGITS or (
        longest > 1 and ((text.take(offsets[:-1], mode="clip") == ZERO) & (lengths > 1)).any()
    ):
        return None
    try:
        return to_numpy(chunk.cast(pa.int64()).cast(pa.float64(), safe=False), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None
