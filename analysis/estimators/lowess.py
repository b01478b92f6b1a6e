"""Stata's lowess: a running line with tricube weights, over a window of ranks that shortens at both ends."""

import numpy as np

from analysis.core.pieces import gathered, sort_order, tie_starts
from analysis.estimators.algebra import Floats

MOST_POINTS = 200
MOST_BINS = 4_000
# Arrays of this size stay in the processor's cache.
CELLS_AT_ONCE = 20_000


def lowess(x: Floats, y: Floats, weights: Floats | None = None, bandwidth: float = 0.8) -> tuple[Floats, Floats]:
    """The smooth at up to `MOST_POINTS` values of x, in rising order. `weights` are frequencies.

    Rows with the same x share their mean and their middle rank, so that their order in the file does not matter.
    """
    x, y, counts = _pooled(x, y, np.ones(len(x)) if weights is None else weights)
    last = np.cumsum(counts)
    first = last - counts + 1
    spaced = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_POINTS)).clip(max=len(x) - 1)
    shown = np.arange(len(x)) if len(x) <= MOST_POINTS else np.unique(spaced)
    middle = np.floor((first + last)[shown] / 2)
    reach = max(0, (last[-1] * bandwidth - 0.5) // 2)
    smooth = []
    for some in np.array_split(np.arange(len(shown)), min(len(shown), 1 + len(shown) * len(x) // CELLS_AT_ONCE)):
        low, high = middle[some, None] - reach, middle[some, None] + reach
        near = slice(np.searchsorted(last, low[0, 0] - 1), np.searchsorted(first, high[-1, 0] + 1, "right"))
        inside = np.maximum(np.minimum(last[near], high) - np.maximum(first[near], low) + 1, 0)
        gap = np.where(inside > 0, x[near] - x[shown[some], None], 0)
        distance = np.abs(gap)
        radius = 1.0001 * distance.max(axis=1, keepdims=True)
        scale = 1 / np.where(radius > 0, radius, 1)
        smooth.append(_line_at_zero(gap * scale, y[near], inside * _cube(1 - _cube(distance * scale))))
    return x[shown], np.concatenate(smooth)


def _cube(values: Floats) -> Floats:
    """numpy's power is many times slower."""
    return values * values * values


def _pooled(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean x, mean y and count of each distinct x or, where there are many, of narrow slices."""
    if (x[1:] < x[:-1]).any():
        order = sort_order(x)
        x, y, weights = (gathered(column, order) for column in (x, y, weights))
    starts = tie_starts(x)
    if len(starts) > MOST_BINS:
        # Slices narrow both in rank and in value follow dense stretches as well as long tails.
        by_value = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_BINS // 2)).clip(max=starts[-1])
        starts = np.union1d(starts[:: 2 * len(starts) // MOST_BINS], by_value)
    counts = np.add.reduceat(weights, starts)
    return np.add.reduceat(weights * x, starts) / counts, np.add.reduceat(weights * y, starts) / counts, counts


def _line_at_zero(gap: Floats, y: Floats, weights: Floats) -> Floats:
    weights = weights / weights.sum(axis=1, keepdims=True)
    centre = np.einsum("ij,ij->i", weights, gap)
    centred = gap - centre[:, None]
    leverage = weights * centred
    spread = np.einsum("ij,ij->i", leverage, centred)
    return weights @ y - centre * (leverage @ y) / np.where(spread > 1e-20, spread, np.inf)
