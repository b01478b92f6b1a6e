"""Nearest-neighbour matching on one score, without replacement, the highest treated score first."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import sort_order
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats

Rows = NDArray[np.intp]
BETWEEN_CHECKPOINTS = 50_000


def drawing_order(scores: Floats, keys: Sequence[NDArray[Any]], seed: int) -> Rows:
    """The rows by rising score. Ties are sorted by `keys` and then shuffled, so the order of the file plays no part."""
    order = sort_order(scores)
    repeats = np.diff(scores[order]) == 0
    is_tied = np.append(repeats, False) | np.append(False, repeats)
    tied = order[is_tied]
    tied = np.random.default_rng(seed).permutation(tied[np.lexsort([key[tied] for key in (*keys, scores)])])
    order[is_tied] = tied[np.argsort(scores[tied], stable=True)]
    return order


def matched_sets(
    scores: Floats, treated: NDArray[np.bool_], order: Rows, ratio: int, caliper: float, strata: Rows | None = None
) -> Rows:
    """Each row's set, from 0, or −1. Only the rows of `order` take part, and only within their stratum.

    Every treated patient gets a first control before any gets a second.
    """
    leaders, parts = np.full(len(scores), -1), [order]
    if strata is not None:
        order = order[np.argsort(strata[order], stable=True)]
        parts = np.split(order, np.flatnonzero(np.diff(strata[order])) + 1)
    for rows in parts:
        seeking, free = rows[treated[rows]][::-1], rows[~treated[rows]]
        for _ in range(ratio):
            found = _nearest(scores[seeking], scores[free], caliper)
            seeking, found = seeking[found >= 0], found[found >= 0]
            leaders[seeking] = leaders[free[found]] = seeking
            free = np.delete(free, found)
    heads = order[leaders[order] == order][::-1]
    numbers = np.full(len(scores) + 1, -1)
    numbers[heads] = np.arange(len(heads))
    return numbers[leaders]


def _nearest(falling: Floats, rising: Floats, caliper: float) -> Rows:
    """For each treated score in turn, the position of the nearest free control, or −1.

    The free controls above it are a stack, and those below it are all still free: one pass is enough.
    """
    controls, found = [-np.inf, *rising.tolist(), np.inf], list[int]()
    above, below = [len(controls) - 1], len(controls) - 2
    for start in range(0, len(falling), BETWEEN_CHECKPOINTS):
        checkpoint()
        for score in falling[start : start + BETWEEN_CHECKPOINTS].tolist():
            while controls[below] >= score:
                above.append(below)
                below -= 1
            up, down = controls[above[-1]] - score, score - controls[below]
            if up < down:
                found.append(above.pop() if up <= caliper else 0)
            elif down <= caliper and below:
                found.append(below)
                below -= 1
            else:
                found.append(0)
    return np.array(found, np.intp) - 1
