"""The path of a model with more columns than rows, where forming the curvature would cost far more than it saves.

Limited-memory BFGS within an orthant (Andrew and Gao 2007), for all fits at once and in single precision. What it has
learnt of the curvature carries over from one penalty to the next.
"""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.folds import Folds

Singles = NDArray[Any]

# A bound on twice what a further step would gain. Cross-validated errors are then nearer the exact ones than glmnet's.
TOLERANCE = 1e-7
MOST_STEPS = 1000
MEMORY = 3
# A column whose gradient is this near its penalty may enter before the next one.
NEARLY_ENTERING = 0.93


class QuasiNewton:
    """It works on the columns that have come near to entering some fit, and checks the others at each penalty."""

    def __init__(self, folds: Folds) -> None:
        self._folds, self._fits = folds, np.arange(len(folds.sizes))
        self._all = folds.whole.single[0]
        self._columns, self._room = np.zeros(0, np.intp), np.empty_like(self._all)
        # The last steps, how the gradient changed over each, and 1 / their product. Older ones have fewer columns.
        self._memory: deque[tuple[Singles, Singles, Singles]] = deque(maxlen=MEMORY)
        self._scale = np.ones((len(self._fits), 1), np.float32)

    def solve(self, start: Floats, l1: Floats, l2: Floats) -> Floats:
        points, wanted = start.copy(), ((start != 0) | (l1 == 0)).any(axis=0)
        while True:
            self._add(wanted)
            at = self._columns
            points[:, at], residuals = self._descend(*(np.float32(each.take(at, axis=1)) for each in (points, l1, l2)))
            pull = np.abs(self._all @ residuals.T).T
            pull[:, at] = 0
            wanted = (pull > NEARLY_ENTERING * l1).any(axis=0)
            if not (pull > l1).any():
                self._add(wanted)
                return points

    def _add(self, wanted: NDArray[np.bool_]) -> None:
        wanted[self._columns] = False
        added, before = np.flatnonzero(wanted), len(self._columns)
        self._columns = np.append(self._columns, added)
        self._room[before : len(self._columns)] = self._all[added]

    def _gradients(self, points: Singles, l2: Singles) -> tuple[Singles, Singles]:
        """Of all but the L1 penalty, and the residuals behind them."""
        checkpoint()
        x, folds = self._room[: len(self._columns)], self._folds
        residuals = folds.residuals(folds.whole, self._fits, np.ascontiguousarray((x.T @ points.T).T))
        residuals /= np.float32(folds.sizes[:, None])
        return l2 * points + (x @ residuals.T).T, residuals

    def _descend(self, points: Any, l1: Any, l2: Any) -> tuple[Singles, Singles]:
        (gradients, residuals), shares = self._gradients(points, l2), np.ones_like(self._scale)
        for count in range(MOST_STEPS):
            # A coefficient at zero takes the sign that its gradient asks for, if that overcomes the penalty.
            signs = np.sign(np.where(points == 0, gradients.clip(-l1, l1) - gradients, points))
            slopes = (gradients + l1 * signs) * (moving := signs != 0)
            directions = self._inverse_curvature(slopes) * moving
            if count and np.vecdot(directions, slopes).max() < TOLERANCE:
                break
            reached = points - shares * directions
            reached *= (reached * signs > 0) | (l1 == 0)
            found, residuals = self._gradients(reached, l2)
            self._learn(step := reached - points, (found - gradients) * moving)
            rise = np.vecdot(gradients + found, step) / 2 + np.vecdot(l1, np.abs(reached) - np.abs(points))
            if (back := rise > 0).any():
                reached[back], found[back] = points[back], gradients[back]
            points, gradients, shares = reached, found, np.where(back[:, None], shares / 2, 1)
        return points, residuals

    def _learn(self, step: Singles, change: Singles) -> None:
        curved, size = np.vecdot(step, change), np.vecdot(change, change)
        telling = (curved > 1e-15) & (size > 0)
        np.divide(curved, size, out=self._scale[:, 0], where=telling)
        self._memory.append((step, change, np.divide(1, curved, out=np.zeros_like(curved), where=telling)))

    def _inverse_curvature(self, slopes: Singles) -> Singles:
        """Nocedal's two loops."""
        product, shares = slopes.copy(), []
        for step, change, weight in reversed(self._memory):
            known = product[:, : step.shape[1]]
            shares.append(weight * np.vecdot(step, known))
            known -= shares[-1][:, None] * change
        product *= self._scale
        for step, change, weight in self._memory:
            known = product[:, : step.shape[1]]
            known += (shares.pop() - weight * np.vecdot(change, known))[:, None] * step
        return product
