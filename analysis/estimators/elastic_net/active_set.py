"""One proximal Newton step: a quadratic plus an L1 penalty, minimised exactly by moving between sets of signs."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dposv

from analysis.estimators.algebra import Floats

Positions = NDArray[np.intp]

# Added to the curvature, so that duplicated columns can be solved for. It shortens steps and leaves the optimum alone.
DAMPING = 1e-9
MOST_MOVES = 500


class Curvature(Protocol):
    def times(self, vector: Floats) -> Floats: ...

    def solve(self, active: Positions, ridge: Floats, right: Floats) -> Floats:
        """Solve (H + diag(ridge)) x = right, where H is the curvature among the active columns."""


@dataclass(frozen=True)
class Gram:
    matrix: Floats

    def times(self, vector: Floats) -> Floats:
        return self.matrix @ vector

    def solve(self, active: Positions, ridge: Floats, right: Floats) -> Floats:
        return _solve(self.matrix[active][:, active], ridge, right)


@dataclass(frozen=True)
class Root:
    """The curvature `root @ root.T`, never formed whole: for more columns than rows."""

    root: Floats

    def times(self, vector: Floats) -> Floats:
        return self.root @ (vector @ self.root)

    def solve(self, active: Positions, ridge: Floats, right: Floats) -> Floats:
        root = self.root[active]
        if len(active) <= 2 * root.shape[1]:
            return _solve(root @ root.T, ridge, right)
        # Woodbury's identity: a system with one equation for each row.
        scaled = root / np.sqrt(ridge)[:, None]
        return (right - root @ _solve(scaled.T @ scaled, 1.0, (right / ridge) @ root)) / ridge


def _solve(matrix: Floats, ridge: Floats | float, right: Floats) -> Floats:
    matrix.flat[:: len(matrix) + 1] += ridge
    _, solution, failed = dposv(matrix if matrix.flags.f_contiguous else matrix.T, right, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError
    return solution


def newton_step(curvature: Curvature, gradient: Floats, start: Floats, l1: Floats, l2: Floats) -> Floats:
    """The minimum over b of gradient·d + d·Hd/2 + l1·|b| + l2·b²/2, where d = b − start."""
    ridge, free = l2 + DAMPING, l1 == 0
    first = gradient + l2 * start

    def slope_at(point: Floats) -> Floats:
        return first + curvature.times(point - start) + ridge * (point - start)

    point, slope, settled = start, first, False
    signs = np.where(start != 0, np.sign(start), -np.sign(slope) * (np.abs(slope) > l1))
    for _ in range(MOST_MOVES):
        if settled:
            entering = (point == 0) & ~free & (np.abs(slope) > l1 + 1e-12)
            if not entering.any():
                break
            signs = np.where(entering, -np.sign(slope), np.sign(point))
        active = np.flatnonzero((signs != 0) | free)
        target = point.copy()
        target[active] -= curvature.solve(active, ridge[active], (slope + l1 * signs)[active])
        crossed = (target * signs < 0) & ~free
        settled = not crossed.any()
        moved = np.where(crossed, 0.0, target)
        moved_slope = slope_at(moved)
        # Dropping every coefficient that changed sign is quick; dropping only the first always descends.
        if not settled and (slope + moved_slope) @ (moved - point) / 2 + l1 @ (np.abs(moved) - np.abs(point)) >= 0:
            reach = np.full(len(point), np.inf)
            reach[crossed] = point[crossed] / (point - target)[crossed]
            crossed = reach == reach.min()
            moved = np.where(crossed, 0.0, point + reach.min() * (target - point))
            moved_slope = slope_at(moved)
        signs[crossed] = 0
        point, slope = moved, moved_slope
    return point
