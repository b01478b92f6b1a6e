"""Pairs of rows that agree more than two different patients would by chance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.data.checks.finding import SAMPLED_ROWS, Rows, sampled
from analysis.data.matching import group_rows
from analysis.data.table import Column, Kind

# Rows that differ somewhat are sought among those that share a value of one of this many telling variables.
BLOCKING_COLUMNS = 3
LARGEST_BLOCK = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def copies(columns: Sequence[Column], length: int) -> tuple[Rows, Rows]:
    """Each row that repeats an earlier one in all these columns, after the first such row."""
    rows, mixed = np.arange(length), np.zeros(length, np.uint64)
    numeric = [each for each in columns if each.kind is not Kind.TEXT]
    # A hash of the numbers leaves few rows to compare cell by cell.
    for count, column in enumerate(numeric, 1):
        checkpoint()
        values = (column.values if len(rows) == length else column.values[rows]) + 0.0
        mixed = (mixed ^ np.nan_to_num(values, copy=False, nan=np.inf, posinf=np.inf).view(np.uint64)) * _MIXER
        mixed ^= mixed >> np.uint64(32)
        if count % 8 == 0 or count == len(numeric):
            ranked = np.sort(mixed)
            repeated = ranked[1:][ranked[1:] == ranked[:-1]]
            if len(repeated) < len(rows) / 10:
                shared = np.isin(mixed, repeated)
                rows, mixed = rows[shared], mixed[shared]
    nothing = rows[:0]
    groups = group_rows(((each.take(rows), each.take(nothing)) for each in columns), (len(rows), 0)).left
    return later_ones(rows, groups)


def later_ones(rows: Rows, groups: Rows) -> tuple[Rows, Rows]:
    _, firsts, positions = np.unique(groups, return_index=True, return_inverse=True)
    later = firsts[positions] != np.arange(len(rows))
    return rows[firsts[positions][later]], rows[later]


def _keys(column: Column, rows: Rows) -> NDArray[np.float64]:
    """Numbers that are equal where the cells are, and NaN where they are empty."""
    part = column.take(rows)
    if column.kind is Kind.TEXT:
        return np.array([hash(text.casefold()) >> 12 if text else np.nan for text in part.values.tolist()], np.float64)
    return np.where(part.present, part.values, np.nan)


def near_copies(columns: Sequence[Column], length: int) -> tuple[Rows, Rows]:
    """Pairs worth comparing. In a large table there are too many."""
    pairs = [np.empty((2, 0), np.intp)]
    keyed = [_keys(each, np.arange(length)) for each in columns] if length <= SAMPLED_ROWS else []
    for keys in sorted(keyed, key=lambda keys: -len(np.unique(keys)))[:BLOCKING_COLUMNS]:
        order = np.argsort(keys, kind="stable")
        for apart in range(1, LARGEST_BLOCK):
            pairs.append(np.stack([order[:-apart], order[apart:]])[:, keys[order[:-apart]] == keys[order[apart:]]])
    first, second = np.unique(np.concatenate(pairs, axis=1), axis=1)
    return first, second


@dataclass(frozen=True, eq=False)
class Likeness:
    """For each pair: in how many variables its rows agree and differ, and the logarithm of that agreement's chance."""

    agreeing: Rows
    differing: Rows
    log_chance: NDArray[np.float64]


def likeness(columns: Sequence[Column], first: Rows, second: Rows) -> Likeness:
    """Variables are taken as independent, so the callers ask for a chance far below the usual."""
    agreeing, differing, log_chance = np.zeros(len(first), np.intp), np.zeros(len(first), np.intp), np.zeros(len(first))
    for column in columns if len(first) else ():
        checkpoint()
        ours, theirs = _keys(column, first), _keys(column, second)
        known = np.sort(_keys(column, sampled(np.arange(len(column)))))
        known = known[~np.isnan(known)]
        same = ours == theirs
        others = np.searchsorted(known, ours[same], "right") - np.searchsorted(known, ours[same]) - 1
        agreeing += same
        differing += ~same & ~np.isnan(ours + theirs)
        log_chance[same] += np.log(np.maximum(others, 1) / max(len(known) - 1, 1))
    return Likeness(agreeing, differing, log_chance)
