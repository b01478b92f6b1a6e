"""Sorting and arithmetic on whole columns, a piece at a time: on millions of rows, one call would outlast Cancel."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.parallel import in_parallel
from analysis.core.progress import checkpoint

Array = NDArray[Any]
Positions = NDArray[np.intp]

ROWS_AT_ONCE = 65_536
SORTED_AT_ONCE = 1_000_000
BUCKETS, SAMPLED_FOR_A_BUCKET = 64, 32


def _pieces(rows: int) -> Iterator[slice]:
    for start in range(0, rows, ROWS_AT_ONCE):
        checkpoint()
        yield slice(start, start + ROWS_AT_ONCE)


def rowwise(function: Callable[..., Array], *columns: Array) -> Array:
    """`function(*columns)`, where each row of the result depends on that row of the columns alone."""
    if np.size(columns[0]) <= ROWS_AT_ONCE:
        return function(*columns)
    first = function(*(column[:1] for column in columns))
    result = np.empty((len(columns[0]), *first.shape[1:]), first.dtype, order="F")

    def fill(rows: slice) -> None:
        result[rows] = function(*(column[rows] for column in columns))

    list(in_parallel(fill, _pieces(len(result))))
    return result


def gathered(values: Array, rows: Positions) -> Array:
    return rowwise(values.__getitem__, rows)


def _is_sorted(values: Array) -> bool:
    """NaN, which differs from itself, sorts last."""
    return bool(((values[:-1] <= values[1:]) | (values[1:] != values[1:])).all())


def sort_order(values: Array, *, stable: bool = False) -> Positions:
    """`np.argsort` of numbers. A long column is dealt into ranges of values, and those are sorted side by side."""
    checkpoint()
    if _is_sorted(values):
        return np.arange(len(values))
    if len(values) <= SORTED_AT_ONCE:
        return np.argsort(values, stable=stable)
    sample = np.sort(np.random.default_rng(0).choice(values, BUCKETS * SAMPLED_FOR_A_BUCKET))
    cuts = np.unique(sample[::SAMPLED_FOR_A_BUCKET])
    buckets = rowwise(lambda piece: np.asarray(cuts.searchsorted(piece), np.uint8), values)
    dealt = np.split(np.argsort(buckets, stable=True), np.cumsum(np.bincount(buckets))[:-1])
    return np.concatenate(
        list(in_parallel(lambda rows: rows[np.argsort(gathered(values, rows), stable=stable)], dealt))
    )


def order_by(first: Array, then: Array) -> Positions:
    """The stable order of rows by one column, and among its ties by another."""
    order = sort_order(then, stable=True)
    return gathered(order, sort_order(gathered(first, order), stable=True))


def tie_starts(ordered: Array) -> Positions:
    """Where each run of equal values begins."""
    checkpoint()
    return np.flatnonzero(np.append(len(ordered) > 0, ordered[1:] != ordered[:-1]))


def distinct(values: Array) -> tuple[Positions, Positions]:
    """The first row of each distinct number, in rising order, and each row's rank among them. No two NaN are equal."""
    if _is_sorted(values):
        starts = tie_starts(values)
        return starts, np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))
    order = sort_order(values)
    (starts, in_order), ranks = distinct(gathered(values, order)), np.empty_like(order)
    for rows in _pieces(len(order)):
        ranks[order[rows]] = in_order[rows]
    return np.minimum.reduceat(order, starts), ranks
