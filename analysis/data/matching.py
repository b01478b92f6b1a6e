"""Finding, for each row of one table, the rows of another that hold the same values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import starmap
from typing import Any

import numpy as np
import pyarrow.compute
from numpy.typing import NDArray

from analysis.core.pieces import sort_order
from analysis.core.progress import checkpoint
from analysis.data.arrow import to_arrow
from analysis.data.describing import as_texts
from analysis.data.readers.arrays import to_numpy
from analysis.data.table import Column, Kind, Level

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class RowKeys:
    """The rows of two tables, numbered so that equal rows have equal numbers."""

    left: Positions
    right: Positions
    count: int

    def sizes(self, side: Positions) -> Positions:
        return np.bincount(side, minlength=self.count)

    def in_right(self, last: bool = False) -> Positions:
        """For each left row, the first (or last) right row of its group, or -1."""
        found = np.full(self.count, -1 if last else len(self.right))
        (np.maximum if last else np.minimum).at(found, self.right, np.arange(len(self.right)))
        return np.where(found == len(self.right), -1, found)[self.left]

    def pairs(self, in_order: bool = False) -> Positions:
        """For each left row, the right row of its group where there is one on each side; else -1.

        Rows alike in every column are interchangeable, so with `in_order` as many on each side pair off too.
        """
        checkpoint()
        before, now = self.sizes(self.left), self.sizes(self.right)
        sure = (before == now) & ((before == 1) | in_order)
        left, right = (sort_order(side, stable=True) for side in (self.left, self.right))
        found = np.full(len(left), -1)
        found[left[sure[self.left[left]]]] = right[sure[self.right[right]]]
        return found


def together(groupings: Iterable[RowKeys], lengths: tuple[int, int]) -> RowKeys:
    """Rows are together where they are in every grouping, each of which gives them one digit of a number."""
    numbers, count = np.zeros(sum(lengths), np.intp), 1
    for keys in groupings:
        checkpoint()
        if count * keys.count > np.iinfo(np.intp).max:
            numbers, count = _numbered(to_arrow(numbers))
        numbers, count = numbers * keys.count + np.concatenate([keys.left, keys.right]), count * keys.count
    return _grouped(to_arrow(numbers), lengths[0])


def group_rows(pairs: Iterable[tuple[Column, Column]], lengths: tuple[int, int]) -> RowKeys:
    return together(starmap(column_keys, pairs), lengths)


def column_keys(left: Column, right: Column) -> RowKeys:
    checkpoint()
    if not left.kind is right.kind is Kind.CATEGORICAL:
        return _grouped(_comparable(left, right), len(left))
    # Each level is compared once. The last is the empty cell, whose code is −1.
    first, second = (replace(side, values=np.append(np.arange(len(side.levels)), -1)) for side in (left, right))
    levels = _grouped(_comparable(first, second), len(first))
    return RowKeys(levels.left[left.values], levels.right[right.values], levels.count)


def _numbered(values: Any) -> tuple[Positions, int]:
    encoded = values.dictionary_encode().combine_chunks()
    return to_numpy(encoded.indices, np.int32).astype(np.intp), len(encoded.dictionary)


def _grouped(values: Any, left_length: int) -> RowKeys:
    numbers, count = _numbered(values)
    return RowKeys(numbers[:left_length], numbers[left_length:], count)


def _comparable(left: Column, right: Column) -> Any:
    """Both columns' cells, end to end. Beside numbers, the text 007 is the number 7; case does not count."""
    sides = (left, right)
    if left.kind is right.kind and left.values.dtype == np.float64 and left.unread is None and right.unread is None:
        values = np.concatenate([left.values, right.values]) + 0.0
        return to_arrow(np.where(np.isnan(values), np.inf, values))
    # A level's code is compared, not its label.
    bare = (replace(side, levels=tuple(Level(level.value) for level in side.levels)) for side in sides)
    texts = pyarrow.compute.utf8_lower(to_arrow(np.concatenate([as_texts(side) for side in bare])))
    if any(side.kind is Kind.CONTINUOUS for side in sides):
        return pyarrow.compute.replace_substring_regex(texts, "^0+([0-9]+)$", r"\1")
    return texts
