"""Quantiles by Stata's rule (`xtile`, `summarize, detail`; type 2 in R), with ties in the lower group."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import gathered, rowwise, sort_order
from analysis.core.progress import checkpoint

Floats = NDArray[np.float64]


def quantiles(values: Floats, parts: Sequence[int], whole: int, weights: Floats | None = None) -> Floats:
    """The quantiles at each `part / whole` of values without NaN; `weights` are frequencies.

    Ranks are worked out in whole numbers: a floating-point level such as 0.3 would move a cut by one row.
    """
    checkpoint()
    if weights is None:
        ordered, count = np.sort(values), len(values)
    else:
        order = sort_order(values)
        ordered, running = gathered(values, order), np.cumsum(gathered(weights, order))
        count = round(running[-1])
    rank, remainder = np.divmod(count * np.asarray(parts, np.int64), whole)
    ranks = np.clip([rank - (remainder == 0), rank], 0, count - 1)
    below, above = ordered[ranks if weights is None else np.searchsorted(running, ranks, side="right")]
    return (below + above) / 2


def median(values: Floats, weights: Floats | None = None) -> float:
    """Without weights it needs no sorting, and takes a third of the time."""
    if weights is not None:
        return float(quantiles(values, [1], 2, weights)[0])
    checkpoint()
    middle = len(values) // 2
    split = np.partition(values, middle)
    return float(split[middle] + split[: len(values) - middle].max()) / 2


def quantile_cuts(values: Floats, groups: int, weights: Floats | None = None) -> Floats:
    """The distinct cuts between groups of equal size. Ties can leave fewer than `groups - 1`; no group is empty."""
    cuts = np.unique(quantiles(values, range(1, groups), groups, weights))
    counts = np.bincount(group_by_cuts(values, cuts), minlength=len(cuts) + 1)
    return cuts[(counts[:-1] > 0) & (cuts < values.max())]


def group_by_cuts(values: Floats, cuts: Floats) -> NDArray[Any]:
    """Each value's group, from 0; a value on a cut falls in the lower group."""
    return rowwise(np.asarray(cuts).searchsorted, values)
