"""The curvature of each fit's loss, kept from one step to the next with its last Cholesky factor."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial

import numpy as np

from analysis.core.parallel import in_parallel
from analysis.estimators.algebra import Floats, block_gram
from analysis.estimators.elastic_net.factor import Cholesky, cholesky, solve_factored
from analysis.estimators.elastic_net.folds import Folds, Positions

Solve = Callable[[Floats], Floats]

# The least ridge, so that duplicated columns can be solved for. It shortens steps and leaves the optimum alone.
DAMPING = 1e-9
# A column whose gradient is this near its penalty may enter during the step.
NEARLY_ENTERING = 0.9
# A smaller factor is sooner made again than updated.
FEWEST_UPDATED = 200
FEWEST_PRODUCTS_SHARED = 20_000_000


class Curvature(ABC):
    def __init__(self, folds: Folds) -> None:
        self._folds = folds
        self._solvers: dict[int, tuple[bytes, Solve]] = {}
        self._factors: dict[int, tuple[Cholesky, Floats]] = {}

    def focus(self, points: Floats, gradients: Floats, l1: Floats) -> Positions | slice:
        """Choose the columns that `times` and `solve` work on."""
        return slice(None)

    def renew(self, fits: Positions, points: Floats) -> None:
        for fit in fits:
            self._solvers.pop(fit, None)
            self._factors.pop(fit, None)

    def solve(self, fit: int, active: Positions, ridge: Floats, right: Floats) -> Floats:
        """Solve (H + diag(ridge)) x = right, where H is the curvature among the active columns."""
        key = self._names(active).tobytes() + ridge.tobytes()
        if fit not in self._solvers or self._solvers[fit][0] != key:
            self._solvers[fit] = key, self._factorise(fit, active, ridge)
        return self._solvers[fit][1](right)

    def _names(self, active: Positions) -> Positions:
        return active

    @abstractmethod
    def times(self, fits: Positions, vectors: Floats) -> Floats: ...

    @abstractmethod
    def _entries(self, fit: int, rows: Positions, columns: Positions) -> Floats:
        """Part of a fit's curvature, by the model's own columns."""

    def _factorise(self, fit: int, active: Positions, ridge: Floats) -> Solve:
        names = self._names(active)
        if len(names) < FEWEST_UPDATED:
            return partial(solve_factored, cholesky(self._entries(fit, names, names), ridge))
        factor = self._updated(fit, names, ridge)
        order = np.searchsorted(names, factor.columns)
        self._factors[fit], back = (factor, ridge[order]), np.argsort(order)
        return lambda right: solve_factored(factor.lower, right[order])[back]

    def _updated(self, fit: int, names: Positions, ridge: Floats) -> Cholesky:
        ridges = np.zeros(len(self._folds.centre) + 1)
        ridges[names] = ridge
        if fit not in self._factors:
            return Cholesky(names, cholesky(self._entries(fit, names, names), ridge))
        factor, before = self._factors[fit]
        kept, added = ridges[factor.columns] > 0, np.setdiff1d(names, factor.columns, assume_unique=True)
        if np.array_equal(ridges[factor.columns[kept]], before[kept]):
            return factor.keeping(kept).adding(added, partial(self._entries, fit), ridges[added])
        columns = np.append(factor.columns[kept], added)
        return Cholesky(columns, cholesky(self._entries(fit, columns, columns), ridges[columns]))


class Grams(Curvature):
    """A whole matrix for each fit: for more rows than columns."""

    def __init__(self, folds: Folds, point: Floats) -> None:
        super().__init__(folds)
        self._matrices = folds.grams(point)

    def renew(self, fits: Positions, points: Floats) -> None:
        super().renew(fits, points)
        each = in_parallel if self._folds.sizes[-1] * self._matrices[0].size > FEWEST_PRODUCTS_SHARED else map
        self._matrices[fits] = list(each(lambda at: self._folds.gram(int(fits[at]), points[at]), range(len(fits))))

    def times(self, fits: Positions, vectors: Floats) -> Floats:
        return np.array([self._matrices[fit] @ vector for fit, vector in zip(fits, vectors, strict=True)])

    def _entries(self, fit: int, rows: Positions, columns: Positions) -> Floats:
        return np.asarray(self._matrices[fit].take(rows, axis=0).take(columns, axis=1))


class Roots(Curvature):
    """Only each fit's weights of the rows, and the columns that may have a coefficient: for more columns than rows."""

    def __init__(self, folds: Folds, point: Floats) -> None:
        super().__init__(folds)
        fits = np.arange(len(folds.sizes))
        self._weights = folds.row_weights(fits, point[None])

    def focus(self, points: Floats, gradients: Floats, l1: Floats) -> Positions:
        self._columns = np.flatnonzero(((points != 0) | (np.abs(gradients) >= NEARLY_ENTERING * l1)).any(axis=0))
        x = self._folds.whole.x
        self._x = x if len(self._columns) == len(x) else x[self._columns]
        return self._columns

    def renew(self, fits: Positions, points: Floats) -> None:
        super().renew(fits, points)
        self._weights[fits] = self._folds.row_weights(fits, points)

    def times(self, fits: Positions, vectors: Floats) -> Floats:
        return (vectors @ self._x * self._weights[fits]) @ self._x.T

    def _names(self, active: Positions) -> Positions:
        return self._columns[active]

    def _entries(self, fit: int, rows: Positions, columns: Positions) -> Floats:
        x, weights = self._folds.whole.x, self._weights[fit]
        if rows is not columns:
            return np.asarray((x[rows] * weights) @ x.take(columns, axis=0).T)
        return block_gram(x.take(rows, axis=0).T, weights)

    def _factorise(self, fit: int, active: Positions, ridge: Floats) -> Solve:
        x, scale = self._x, np.sqrt(self._weights[fit])
        if len(active) <= 2 * len(scale):
            return super()._factorise(fit, active, ridge)
        root = x[active] * scale / np.sqrt(ridge[:, None])
        by_rows = partial(solve_factored, cholesky(root.T @ root, 1.0))

        def by_woodbury(right: Floats) -> Floats:
            spread = np.zeros(len(x))
            spread[active] = right / ridge
            return (right - (x @ (scale * by_rows(spread @ x * scale)))[active]) / ridge

        return by_woodbury
