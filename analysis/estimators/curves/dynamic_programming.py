"""The warps that best match many SRVFs to one template, by dynamic programming.

Warping keeps an SRVF's norm, so the nearest warp is the one with the largest inner product ⟨template, (q∘γ)·√γ′⟩. A
warp is a path through the lattice of (template sample, curve sample). The inner product along an edge is linear in the
curve's last few values, so one matrix product gives a whole row's edges for a batch of curves.
"""

from functools import cache
from math import gcd

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.warps import norm

Singles = NDArray[np.float32]

REACH = 5
"""The longest side of an edge, in samples."""
STIFFNESS = 0.005
"""The reward for ∫√γ′, against a perfect match of 1. It keeps a warp straight where the curves are flat."""

_EDGES = [(a, b) for a in range(1, REACH + 1) for b in range(1, REACH + 1) if gcd(a, b) == 1]
_ROWS, _COLUMNS = np.array(_EDGES).T
# A row's candidates should stay in the processor's cache, and a batch's scores in a modest amount of memory.
_ROW_CELLS = 4096
_BATCH_CELLS = 4_000_000


def best_warps(template: Floats, velocities: Floats, band: int) -> Floats:
    """For each SRVF, the best warp among those that move no sample by more than `band` steps."""
    weights = _edge_weights(template / (norm(template) or 1.0))
    sizes = norm(velocities)[:, None]
    scaled = velocities / np.where(sizes > 0, sizes, 1.0)
    batch = max(16, _BATCH_CELLS // (len(template) * (2 * (band + REACH) + 1)))
    warps = []
    for part in np.array_split(scaled, -(-len(scaled) // batch)):
        checkpoint()
        lattice = _Lattice(weights, part, band)
        lattice.fill()
        warps.append(lattice.trace_back())
    return np.concatenate(warps)


@cache
def _overlaps() -> Floats:
    """[edge, u, v]: √slope times the time that the template's u-th last step shares with the curve's v-th last."""
    overlaps = np.zeros((len(_EDGES), REACH, REACH))
    for edge, (rows, columns) in enumerate(_EDGES):
        u, v = np.arange(rows)[:, None], np.arange(columns)
        shared = np.minimum(u + 1, (v + 1) * rows / columns) - np.maximum(u, v * rows / columns)
        overlaps[edge, :rows, :columns] = np.maximum(shared, 0) * np.sqrt(columns / rows)
    return overlaps


def _edge_weights(template: Floats) -> Singles:
    """[row, edge, v]: what multiplies the curve's v-th last value on an edge that ends in that row; then a constant."""
    recent = sliding_window_view(np.pad(template, (REACH, 0)), REACH)[:, ::-1]
    weights = np.empty((len(recent), len(_EDGES), REACH + 1), np.float32)
    weights[..., :REACH] = np.tensordot(recent, _overlaps(), axes=(1, 1))
    weights[..., REACH] = STIFFNESS * np.sqrt(_ROWS * _COLUMNS)
    return weights


class _Lattice:
    """The best score of a path to each node near the diagonal, for a batch of curves held innermost."""

    def __init__(self, weights: Singles, velocities: Floats, band: int) -> None:
        self.weights, self.band = weights, band
        self.count, self.steps = velocities.shape
        padded = np.pad(velocities.T, ((REACH, 0), (0, 0)))
        self.recent = np.ones((REACH + 1, self.steps + 1, self.count), np.float32)
        for lag in range(REACH):
            self.recent[lag] = padded[REACH - 1 - lag : len(padded) - lag]
        # Rows are sheared to follow the diagonal, with a margin of unreachable nodes in place of bounds checks.
        self.stride = 2 * band + REACH
        self.origin = REACH * (self.stride + 1)
        self.back = _ROWS * self.stride + _COLUMNS
        self.scores = np.full((self.origin + self.steps * (self.stride + 1) + 1, self.count), -np.inf, np.float32)
        self.scores[self.origin] = 0

    def fill(self) -> None:
        sources = np.arange(2 * self.band + 1) - self.back[:, None]
        chunk = max(1, _ROW_CELLS // self.count)
        for row in range(1, self.steps + 1):
            left = self.steps - row
            first = max(row - self.band, -(-row // REACH), self.steps - left * REACH)
            stop = min(row + self.band, row * REACH, self.steps + left // -REACH) + 1
            for column in range(first, stop, chunk):
                width = min(chunk, stop - column)
                node = self.origin + row * self.stride + column
                paths = self.weights[row] @ self.recent[:, column : column + width].reshape(REACH + 1, -1)
                paths += self.scores.take(sources[:, :width] + node, axis=0).reshape(paths.shape)
                paths.max(axis=0, out=self.scores[node : node + width].reshape(-1))

    def trace_back(self) -> Floats:
        """Finding each winning edge again along the one best path is cheaper than storing it for every node."""
        corners = np.full((self.count, self.steps + 1), -1, np.intp)
        corners[:, 0] = 0
        curves = np.arange(self.count)
        by_lag, recent = self.weights.transpose(2, 0, 1).copy(), self.recent.reshape(REACH + 1, -1)
        rows = columns = np.full(self.count, self.steps)
        while len(curves):
            corners[curves, rows] = columns
            nodes = self.origin + rows * self.stride + columns
            paths = self.scores.take((nodes * self.count + curves)[:, None] - self.back * self.count)
            paths += np.einsum("vce,vc->ce", by_lag.take(rows, axis=1), recent.take(columns * self.count + curves, 1))
            edges = paths.argmax(axis=1)
            rows, columns = rows - _ROWS[edges], columns - _COLUMNS[edges]
            if not rows.all():
                going = rows > 0
                curves, rows, columns = curves[going], rows[going], columns[going]
        return _join(corners) / self.steps


def _join(corners: Integers) -> Floats:
    """Straight lines across the -1 entries; every row starts and ends on a corner."""
    known = np.flatnonzero(corners >= 0)
    return np.interp(np.arange(corners.size), known, corners.take(known)).reshape(corners.shape)
