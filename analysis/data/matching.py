"""Finding, for each row of one table, the rows of another that hold the same values."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.data.describing import as_texts
from analysis.data.table import Column, Kind, Level
from analysis.progress import checkpoint

Positions = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Groups:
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


def group_rows(pairs: Iterable[tuple[Column, Column]], lengths: tuple[int, int]) -> Groups:
    numbers, count = np.zeros(sum(lengths), np.intp), 1
    for left, right in pairs:
        checkpoint()
        codes, distinct = _numbered(_comparable(left, right))
        numbers, count = _numbered(numbers * distinct + codes)
    return Groups(numbers[: lengths[0]], numbers[lengths[0] :], count)


def _numbered(values: np.ndarray) -> tuple[Positions, int]:
    import pyarrow

    encoded = pyarrow.array(values).dictionary_encode()
    return encoded.indices.to_numpy().astype(np.intp), len(encoded.dictionary)


def _comparable(left: Column, right: Column) -> np.ndarray:
    """Both columns' cells, end to end. Beside numbers, the text 007 is the number 7; case does not count."""
    sides = (left, right)
    if left.kind is right.kind and all(
        side.kind in (Kind.CONTINUOUS, Kind.DATE) and side.unread is None for side in sides
    ):
        values = np.concatenate([left.values, right.values]) + 0.0
        return np.where(np.isnan(values), np.inf, values)
    bare = (replace(side, levels=tuple(Level(level.value) for level in side.levels)) for side in sides)
    texts = np.strings.lower(np.concatenate([as_texts(side) for side in bare]))
    if any(side.kind is Kind.CONTINUOUS for side in sides):
        padded = np.strings.isdigit(texts) & np.strings.startswith(texts, "0")
        texts[padded] = np.strings.zfill(np.strings.lstrip(texts[padded], "0"), 1)
    return texts.astype(object)
