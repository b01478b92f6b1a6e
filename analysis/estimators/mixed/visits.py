"""Least squares with a covariance between a patient's visits, by REML or ML (Jennrich and Schluchter 1986).

Patients who attended the same visits share one inverse, K. With a missed visit's row left at zero, every sum over
patients is a product of dense arrays, and Newton's method has exact derivatives.
"""

from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import distinct
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.grouping import standardiser
from analysis.estimators.mixed.profile import no_residual_variation
from analysis.estimators.mixed.satterthwaite import Satterthwaite
from analysis.estimators.trust_region import Expansion, minimise

Covariance = Literal["unstructured", "ar1", "compound"]
CELLS_AT_ONCE = 200_000
# A visit that the others predict to within this share of its variance: the likelihood is on its way to infinity.
DEGENERATE = 1e-7
# Below it, intervals are too narrow unless they allow for the covariance's being estimated.
SMALL_TRIAL = 100


class Degenerate(ArithmeticError):
    """The likelihood has no maximum inside this structure."""


class _Structure(Protocol):
    def start(self, rough: Floats) -> Floats: ...

    def matrix(self, point: Floats) -> Floats: ...

    def steps(self, point: Floats, slope: Floats) -> tuple[Floats, Floats, Floats | float]:
        """A basis of steps, the matrix's derivative along each, and its second derivatives summed against `slope`."""


@dataclass(frozen=True)
class _Unstructured:
    """The point is the matrix itself, and steps are relative to it."""

    visits: int

    def start(self, rough: Floats) -> Floats:
        return rough.ravel()

    def matrix(self, point: Floats) -> Floats:
        return point.reshape(self.visits, self.visits)

    def steps(self, point: Floats, slope: Floats) -> tuple[Floats, Floats, float]:
        root, (rows, columns) = np.linalg.cholesky(self.matrix(point)).T, np.tril_indices(self.visits)
        half = root[rows, :, None] * root[columns, None, :] / 2
        derivatives = half + half.mT
        return derivatives.reshape(len(rows), -1).T, derivatives, 0


@dataclass(frozen=True)
class _Faded:
    """σ² ρ^lag, at the point (ln σ², atanh ρ)."""

    lags: NDArray[np.intp]

    def start(self, rough: Floats) -> Floats:
        variance = rough.diagonal().mean()
        return np.array([np.log(variance), np.arctanh(np.clip(rough[self.lags == 1].mean() / variance, 0, 0.99))])

    def matrix(self, point: Floats) -> Floats:
        return np.asarray(np.exp(point[0]) * np.tanh(point[1]) ** self.lags)

    def steps(self, point: Floats, slope: Floats) -> tuple[Floats, Floats, Floats]:
        rho, lags, matrix = np.tanh(point[1]), self.lags, self.matrix(point)
        rate = 1 - rho**2
        scale = np.exp(point[0]) * lags * rate
        first = scale * rho ** np.maximum(lags - 1, 0)
        second = scale * (lags - 1) * rate * rho ** np.maximum(lags - 2, 0) - 2 * rho * first
        return np.eye(2), np.array([matrix, first]), np.tensordot(np.array([[matrix, first], [first, second]]), slope)


def _structure(kind: Covariance, visits: int) -> _Structure:
    lags = np.abs(np.subtract.outer(np.arange(visits), np.arange(visits)))
    return _Unstructured(visits) if kind == "unstructured" else _Faded(lags if kind == "ar1" else np.minimum(lags, 1))


@dataclass(frozen=True)
class _Solved:
    deviance: float
    inverses: Floats
    # The inverse of the Cholesky factor of [X y]' V⁻¹ [X y], scaled so that its last row gives the residuals.
    whitening: Floats


class _Deviance:
    def __init__(self, columns: Floats, subjects: NDArray[np.integer], visits: NDArray[np.integer], reml: bool) -> None:
        """`columns` are those of X, then y."""
        seen = np.zeros((subjects.max() + 1, visits.max() + 1), bool)
        seen[subjects, visits] = True
        first, self._pattern = distinct(seen @ (1 << np.arange(seen.shape[1])))
        self._both = seen[first, :, None] & seen[first, None, :]
        self._counts = np.bincount(self._pattern)
        self._data = np.zeros((*seen.shape, columns.shape[1]))
        self._data[subjects, visits] = columns
        size = max(64, CELLS_AT_ONCE // self._data[0].size)
        self._batches = [slice(start, start + size) for start in range(0, len(seen), size)]
        self._reml, self._last = reml, dict[bytes, _Solved]()
        self.structure: _Structure
        # Of the last expansion: the derivatives of the whitened coefficients' covariance.
        self.slopes = np.zeros(0)

    @property
    def together(self) -> Floats:
        """How many patients attended each pair of visits."""
        return np.asarray(np.tensordot(self._counts, self._both, 1), np.float64)

    def rough(self, floor: float) -> Floats:
        """The covariances of the last column, pair by pair, with no axis of their correlations below `floor`."""
        y = self._data[..., -1]
        pairwise = y.T @ y / np.maximum(self.together, 1)
        sds = np.sqrt(np.maximum(pairwise.diagonal(), 1e-4))
        extents, axes = np.linalg.eigh(pairwise / np.outer(sds, sds))
        return np.asarray((axes * np.maximum(extents, floor)) @ axes.T * np.outer(sds, sds))

    def solve(self, point: Floats) -> _Solved:
        if (key := point.tobytes()) not in self._last:
            matrix, width = self.structure.matrix(point), self._data.shape[-1]
            np.linalg.cholesky(matrix)
            lower = np.linalg.cholesky(np.where(self._both, matrix, np.eye(len(matrix))))
            roots, products = np.linalg.inv(lower) * self._both, np.zeros((width, width))
            for batch in self._batches:
                checkpoint()
                whitened = (roots[self._pattern[batch]] @ self._data[batch]).reshape(-1, width)
                products += whitened.T @ whitened
            factor = np.linalg.cholesky(products)
            logs = self._counts @ np.log(lower.diagonal(0, 1, 2)).sum(axis=1)
            logs += self._reml * np.log(factor.diagonal()[:-1]).sum()
            whitening = np.asarray(np.linalg.inv(factor), np.float64)
            whitening[-1] *= factor[-1, -1]
            self._last = {key: _Solved(float(2 * logs + factor[-1, -1] ** 2), roots.mT @ roots, whitening)}
        return self._last[key]

    def value(self, point: Floats) -> float:
        try:
            return self.solve(point).deviance
        except np.linalg.LinAlgError:
            return np.inf

    def expand(self, point: Floats) -> Expansion:
        extents = np.linalg.eigvalsh(self.structure.matrix(point))
        if extents[0] < DEGENERATE**2 * extents[-1]:
            raise Degenerate
        solved, (_, visits, width) = self.solve(point), self._data.shape
        inverses, counted = solved.inverses, slice(None) if self._reml else slice(-1, None)
        # With U = K [X r], whitened: the sum of U ⊗ U, and for each pattern that of U U'.
        cross, spreads = np.zeros((visits * width,) * 2), np.zeros_like(inverses)
        for batch in self._batches:
            checkpoint()
            data = self._data[batch]
            u = inverses[self._pattern[batch]] @ (data.reshape(-1, width) @ solved.whitening.T).reshape(data.shape)
            flat = u.reshape(len(u), -1)
            cross += flat.T @ flat
            np.add.at(spreads, self._pattern[batch], u[..., counted] @ u[..., counted].mT)
        totals = self._counts[:, None, None] * inverses
        slope = (totals - spreads).sum(axis=0)
        basis, derivatives, bend = self.structure.steps(point, slope)
        moved = np.tensordot(derivatives, cross.reshape(visits, width, visits, width), ((1, 2), (0, 2)))
        self.slopes, shifts = moved[:, :-1, :-1], moved[:, :-1, -1]
        within = np.tensordot(inverses, 2 * spreads - totals, (0, 0))
        hessian = np.tensordot(np.tensordot(derivatives, within, ((1, 2), (3, 0))), derivatives, ((1, 2), (1, 2)))
        hessian += bend - 2 * shifts @ shifts.T - self._reml * np.tensordot(self.slopes, self.slopes, ((1, 2), (1, 2)))
        return Expansion(point, basis, np.tensordot(derivatives, slope), hessian)

    def inflation(self, point: Floats, parameter_covariance: Floats) -> Floats:
        """What estimating the structure adds to the whitened coefficients' covariance (Kenward and Roger 1997).

        Without their second derivatives, it is the same however the structure is written. `point` is the last expanded.
        """
        solved = self.solve(point)
        derivatives = self.structure.steps(point, solved.inverses[0])[1]
        pairs = np.tensordot(derivatives, np.tensordot(parameter_covariance, derivatives, 1), (0, 0))
        middles = np.tensordot(solved.inverses, pairs, ((1, 2), (1, 2)))
        u = solved.inverses[self._pattern] @ (self._data @ solved.whitening[:-1].T)
        within = np.tensordot(u, middles[self._pattern] @ u, ((0, 1), (0, 1)))
        between = np.tensordot(self.slopes, np.tensordot(parameter_covariance, self.slopes, 1), ((0, 2), (0, 1)))
        return np.asarray(2 * (within - between))


@dataclass(frozen=True)
class VisitsFit:
    coefficients: Floats
    covariance: Floats
    is_corrected: bool
    satterthwaite: Satterthwaite
    # Of a patient's measurements: visits by visits.
    between_visits: Floats
    log_likelihood: float
    parameter_count: int


def fit_visits(
    x: Floats, y: Floats, subjects: NDArray[np.integer], visits: NDArray[np.integer], kind: Covariance, reml: bool
) -> VisitsFit:
    """Subjects and visits count from 0, and no pair of them comes twice. `x` has full rank. Raises Degenerate."""
    transform = standardiser(x)
    orthogonal, (rows, fixed) = x @ transform, x.shape
    least_squares = y @ orthogonal / rows
    residuals = y - orthogonal @ least_squares
    sd = np.sqrt(residuals @ residuals / rows)
    if rows <= fixed or sd**2 <= 1e-26 * (y @ y) / rows:
        raise no_residual_variation()
    deviance = _Deviance(np.column_stack([orthogonal, residuals / sd]), subjects, visits, reml)
    structure = deviance.structure = _structure(kind, int(visits.max()) + 1)
    # With missed visits, the pairs may disagree and need a high floor. Without, they are nearly the answer.
    starts = (structure.start(deviance.rough(floor)) for floor in (0.05, 1e-3, 1e-6))
    minimum = minimise(deviance, min(starts, key=deviance.value))
    if not minimum.converged or np.isinf(deviance.value(minimum.point)):
        raise Degenerate
    expansion, solved = deviance.expand(minimum.point), deviance.solve(minimum.point)
    matrix = structure.matrix(minimum.point)
    unpredicted = 1 / (np.linalg.inv(matrix).diagonal() * matrix.diagonal())
    if unpredicted.min() < DEGENERATE or np.linalg.eigvalsh(expansion.hessian)[0] < 1e-4:
        raise Degenerate
    root = sd * transform @ solved.whitening[:-1, :-1].T
    # The restricted likelihood depends on the units of X, which standardising changed.
    constant = (rows - fixed * reml) * np.log(2 * np.pi * sd**2) - 2 * reml * np.log(transform.diagonal()).sum()
    plain, uncertainty = root @ root.T, expansion.covariance()
    is_corrected = bool(reml and subjects.max() + 1 < SMALL_TRIAL)
    return VisitsFit(
        transform @ (least_squares - sd * solved.whitening[-1, :-1]),
        plain + root @ deviance.inflation(minimum.point, uncertainty) @ root.T if is_corrected else plain,
        is_corrected,
        Satterthwaite(plain, root @ deviance.slopes @ root.T, uncertainty, np.inf),
        sd**2 * matrix,
        float(-(solved.deviance + constant) / 2),
        len(expansion.gradient),
    )
