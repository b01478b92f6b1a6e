"""Stata's lowess: a running line with tricube weights, over a window of ranks that shortens at both ends."""

import numpy as np

from analysis.estimators.algebra import Floats

MOST_POINTS = 200
MOST_BINS = 4_000


def lowess(x: Floats, y: Floats, weights: Floats | None = None, bandwidth: float = 0.8) -> tuple[Floats, Floats]:
    """The smooth at up to `MOST_POINTS` values of x, in rising order. `weights` are frequencies.

    Rows with the same x share their mean and their middle rank, so that their order in the file does not matter.
    """
    x, y, counts = _pooled(x, y, np.ones(len(x)) if weights is None else weights)
    last = np.cumsum(counts)
    first = last - counts + 1
    spaced = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_POINTS)).clip(max=len(x) - 1)
    shown = np.arange(len(x)) if len(x) <= MOST_POINTS else np.unique(spaced)
    middle = np.floor((first + last)[shown, None] / 2)
    reach = max(0, (last[-1] * bandwidth - 0.5) // 2)
    inside = np.maximum(np.minimum(last, middle + reach) - np.maximum(first, middle - reach) + 1, 0)
    gap = np.where(inside > 0, x - x[shown, None], 0)
    radius = 1.0001 * np.abs(gap).max(axis=1, keepdims=True)
    gap /= np.where(radius > 0, radius, 1)
    return x[shown], _line_at_zero(gap, y, inside * (1 - np.abs(gap) ** 3) ** 3)


def _pooled(x: Floats, y: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Mean x, mean y and count of each distinct x or, where there are many, of narrow slices."""
    if (x[1:] < x[:-1]).any():
        order = np.argsort(x)
        x, y, weights = x[order], y[order], weights[order]
    starts = np.flatnonzero(np.append(True, x[1:] != x[:-1]))
    if len(starts) > MOST_BINS:
        # Slices narrow both in rank and in value follow dense stretches as well as long tails.
        by_value = np.searchsorted(x, np.linspace(x[0], x[-1], MOST_BINS // 2)).clip(max=starts[-1])
        starts = np.union1d(starts[:: 2 * len(starts) // MOST_BINS], by_value)
    counts = np.add.reduceat(weights, starts)
    return np.add.reduceat(weights * x, starts) / counts, np.add.reduceat(weights * y, starts) / counts, counts


def _line_at_zero(gap: Floats, y: Floats, weights: Floats) -> Floats:
    weights = weights / weights.sum(axis=1, keepdims=True)
    centre = (weights * gap).sum(axis=1)
    centred = gap - centre[:, None]
    spread = (weights * centred**2).sum(axis=1)
    return weights @ y - centre * ((weights * centred) @ y) / np.where(spread > 1e-20, spread, np.inf)
