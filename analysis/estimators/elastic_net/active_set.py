"""One proximal Newton step: a quadratic plus an L1 penalty, minimised exactly by moving between sets of signs.

Arrays have a row for each fit. The fits move together, so that only the solving is paid for once a fit.
"""

from typing import Protocol

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.curvature import DAMPING
from analysis.estimators.elastic_net.folds import Positions

MOST_MOVES = 500


class Quadratic(Protocol):
    def times(self, fits: Positions, steps: Floats, /) -> Floats: ...

    def solve(self, fit: int, active: Positions, ridge: Floats, right: Floats, /) -> Floats: ...


def newton_steps(
    curvature: Quadratic, fits: Positions, gradient: Floats, start: Floats, l1: Floats, l2: Floats
) -> tuple[Floats, Floats]:
    """The minima over b of gradient·d + d·Hd/2 + l1·|b| + l2·b²/2, where d = b − start; and each d·(H + l2)d."""
    ridge, free = np.maximum(l2, DAMPING), l1 == 0
    first = gradient + l2 * start

    def slope_at(rows: Positions, points: Floats) -> Floats:
        step = points - start[rows]
        return first[rows] + curvature.times(fits[rows], step) + ridge[rows] * step

    point, slope, going = start, first, np.arange(len(fits))
    signs = np.where(start != 0, np.sign(start), -np.sign(slope) * (np.abs(slope) > l1))
    for _ in range(MOST_MOVES):
        target, right, active = point.copy(), slope + l1 * signs, (signs != 0) | free
        for i in going.tolist():
            checkpoint()
            (at,) = active[i].nonzero()
            target[i][at] -= curvature.solve(fits[i], at, ridge[i][at], right[i][at])
        crossed = (target * signs < 0) & ~free
        unsettled = crossed.any(axis=1)
        moved, moved_slope = target * ~crossed, slope.copy()
        moved_slope[going] = slope_at(going, moved[going])
        if unsettled.any():
            # Dropping every coefficient that changed sign is quick; dropping only the first always descends.
            rise = np.vecdot(slope + moved_slope, moved - point) / 2 + np.vecdot(l1, np.abs(moved) - np.abs(point))
            if len(back := np.flatnonzero(unsettled & (rise >= 0))):
                moved[back], crossed[back] = _to_first_zero(point[back], target[back], crossed[back])
                moved_slope[back] = slope_at(back, moved[back])
        point, slope = moved, moved_slope
        entering = (point == 0) & ~free & (np.abs(slope) > l1 + 1e-12) & ~unsettled[:, None]
        signs = np.where(entering, -np.sign(slope), signs * ~crossed)
        going = np.flatnonzero(unsettled | entering.any(axis=1))
        if not len(going):
            break
    step = point - start
    return point, np.vecdot(step, slope - first - (ridge - l2) * step)


def _to_first_zero(point: Floats, target: Floats, crossed: np.ndarray) -> tuple[Floats, np.ndarray]:
    reach = np.divide(point, point - target, out=np.full(point.shape, np.inf), where=crossed)
    nearest = reach.min(axis=1, keepdims=True)
    return np.where(reach == nearest, 0.0, point + nearest * (target - point)), reach == nearest
