"""The quick way to read a column of nothing but bare numbers and words for "missing": no pattern sees every cell."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.readers.arrays import characters, ends_with_digit, lengths, select, to_numpy, with_nulls
from analysis.data.readers.numbers import MARKS, cast, ungrouped, would_lose_digits
from analysis.data.readers.settings import Mark
from analysis.data.spelling import EITHER_WAY, MISSING_AMONG_NUMBERS

MISSING = re.compile(MISSING_AMONG_NUMBERS)
NUMBER_OR_MISSING = re.compile("|".join([*map(ungrouped, MARKS), MISSING_AMONG_NUMBERS]))
# A number that holds the mark shows it to be the decimal one, unless it is like 1,234.
PROOFS = {mark: re.compile(f"(?!(?:{EITHER_WAY})$){ungrouped(mark)}") for mark in MARKS}
# Arrow is slow to fail on words, so columns of them are turned away on their first few.
GLANCED = 20


@dataclass(frozen=True)
class Plain:
    values: NDArray[np.float64]
    blank: NDArray[np.bool_]
    # The decimal mark that the column proves, if any.
    decimal: frozenset[Mark]
    missing: Counter[str]


def plain_numbers(cells: pa.ChunkedArray, sample: list[str]) -> Plain | None:
    """None where any cell needs a closer look. The sample is the first cells that are not empty."""
    if not all(map(NUMBER_OR_MISSING.fullmatch, sample[:GLANCED])):
        return None
    proven = next((mark for word in sample for mark in MARKS if mark in word and PROOFS[mark].fullmatch(word)), None)
    convert = partial(_decimals, mark=proven) if proven else _whole_numbers
    values, blank = np.empty(len(cells)), np.zeros(len(cells), bool)
    missing: Counter[str] = Counter()
    start = 0
    for chunk in filter(len, cells.chunks):
        rows, start = slice(start, start + len(chunk)), start + len(chunk)
        part = None if missing else convert(chunk)
        if part is None or chunk.null_count:
            blank[rows] = lengths(chunk) == 0
        if part is None and (numbers := _without_words(chunk, blank[rows], missing)) is not None:
            part = convert(numbers)
        if part is None:
            return None
        values[rows] = part
    return Plain(values, blank, frozenset([proven] if proven else ()), missing)


def _without_words(chunk: pa.Array, blank: NDArray[np.bool_], missing: Counter[str]) -> pa.Array | None:
    """The chunk with its words for "missing" made null, and counted; None if it has any other word."""
    # A number ends with a digit, and no word for "missing" does.
    absent = ~ends_with_digit(chunk)
    counts = {each["values"]: each["counts"] for each in select(chunk, absent & ~blank).value_counts().to_pylist()}
    if not all(map(MISSING.fullmatch, counts)):
        return None
    missing.update(counts)
    return with_nulls(chunk, absent)


def _decimals(chunk: pa.Array, mark: Mark) -> NDArray[np.float64] | None:
    text, offsets = characters(chunk)
    if mark == "," and (text[offsets[0] : offsets[-1]] == ord(".")).any():
        return None
    try:
        values = cast(chunk, mark)
    except pa.ArrowInvalid:
        return None
    return values if np.count_nonzero(np.isfinite(values)) == len(chunk) - chunk.null_count else None


def _whole_numbers(chunk: pa.Array) -> NDArray[np.float64] | None:
    if would_lose_digits(chunk):
        return None
    try:
        return to_numpy(chunk.cast(pa.int64()).cast(pa.float64(), safe=False), np.float64, np.nan)
    except pa.ArrowInvalid:
        return None
