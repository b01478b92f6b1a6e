"""Finding, for each row of one table, the rows of another that hold the same values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute
from numpy.typing import NDArray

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
        before, now = self.sizes(self.left), self.sizes(self.right)
        sure = (before == now) & ((before == 1) | in_order)
        left, right = (np.argsort(side, kind="stable") for side in (self.left, self.right))
        found = np.full(len(left), -1)
        found[left[sure[self.left[left]]]] = right[sure[self.right[right]]]
        return found

    def within(self, other: "RowKeys") -> "RowKeys":
        """Rows are together where they are in both groupings."""
        both = np.concatenate([self.left * other.count + other.left, self.right * other.count + other.right])
        return _grouped(to_arrow(both), len(self.left))


def group_rows(pairs: Iterable[tuple[Column, Column]], lengths: tuple[int, int]) -> RowKeys:
    groups = RowKeys(np.zeros(lengths[0], np.intp), np.zeros(lengths[1], np.intp), 1)
    for left, right in pairs:
        checkpoint()
        groups = groups.within(_grouped(_comparable(left, right), len(left)))
    return groups


def _grouped(values: Any, left_length: int) -> RowKeys:
    encoded = values.dictionary_encode().combine_chunks()
    numbers = to_numpy(encoded.indices, np.int32).astype(np.intp)
    return RowKeys(numbers[:left_length], numbers[left_length:], len(encoded.dictionary))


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
