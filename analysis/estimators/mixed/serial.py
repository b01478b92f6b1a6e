"""AR(1) residuals in a linear mixed model. Each row less ρ times the one before leaves an ordinary one."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.pieces import order_by
from analysis.estimators.grouping import Standardised
from analysis.estimators.mixed.profile import PenalisedLeastSquares, ProfiledDeviance
from analysis.estimators.mixed.structure import Structure

# Equations from a structure, the columns of X and y.
Reduce = Callable[[Structure, Standardised, np.ndarray], PenalisedLeastSquares]


@dataclass(frozen=True, eq=False)
class Series:
    """Two residuals of one series correlate by ρ to the power of the time between them, which is never zero."""

    codes: NDArray[np.integer]
    times: np.ndarray

    @cached_property
    def _steps(self) -> tuple[NDArray[np.intp], NDArray[np.intp], np.ndarray]:
        """The rows that follow another, the rows that they follow, and the time between."""
        order = order_by(self.codes, self.times)
        follows = np.diff(self.codes[order]) == 0
        rows, before = order[1:][follows], order[:-1][follows]
        return rows, before, self.times[rows] - self.times[before]

    @cached_property
    def _is_regular(self) -> bool:
        return bool((self._steps[2] % 1 == 0).all())

    def correlation(self, coordinate: float) -> float:
        """A negative one has no fractional power."""
        return float(np.tanh(coordinate) if self._is_regular else (1 + np.tanh(coordinate - 1)) / 2)

    def whitened(self, columns: np.ndarray, rho: float) -> np.ndarray:
        """The rows are on the last axis."""
        (rows, before, gaps), result = self._steps, columns.copy()
        carried = rho**gaps
        result[..., rows] = (columns[..., rows] - carried * columns[..., before]) / np.sqrt(1 - carried**2)
        return result

    def log_determinant(self, rho: float) -> float:
        return float(np.log1p(-((rho ** self._steps[2]) ** 2)).sum())


class SerialDeviance(ProfiledDeviance):
    """A point starts with the coordinate of ρ, so that every interval and df allows for its uncertainty."""

    def __init__(
        self, plain: ProfiledDeviance, series: Series, x: Standardised, y: np.ndarray, reduce: Reduce, reml: bool
    ) -> None:
        structure, columns = plain.structure, x.ordered()
        super().__init__(structure, plain.equations, len(columns), plain.spread, reml)

        @lru_cache(maxsize=4)
        def at(coordinate: float) -> tuple[float, PenalisedLeastSquares]:
            rho = series.correlation(coordinate)
            if abs(rho) > 1 - 1e-9:
                raise np.linalg.LinAlgError("The residuals of a series are all equal")

            def whitened(rows: np.ndarray) -> Standardised:
                return Standardised(series.whitened(rows, rho).T, np.eye(len(rows)))

            own = copy(structure)
            own.effects = [whitened(z) for z in structure.z]
            own.z = [effects.ordered() for effects in own.effects]
            return series.log_determinant(rho), reduce(own, whitened(columns), series.whitened(y, rho))

        def products(point: np.ndarray) -> tuple[float, np.ndarray]:
            serial, equations = at(point[0])
            log_determinant, crossed = equations.products(structure.cov_factors(point[1:]))
            return serial + log_determinant, crossed

        self._at, self._products = at, products

    def _taylor(self, point: np.ndarray) -> None:
        return None

    def equations_at(self, point: np.ndarray) -> PenalisedLeastSquares:
        return self._at(point[0])[1]
