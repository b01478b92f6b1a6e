"""The profiled deviance and REML criterion of a linear mixed model, as functions of θ (Bates et al. 2015)."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Protocol

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.estimators.algebra import lower_inverse
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.mixed.taylor import Sums, TaylorExpansion
from analysis.estimators.trust_region import Expansion, expand_by_values

REMEMBERED_POINTS = 200
REMEMBERED_CELLS = 5_000_000
SMALLEST_RESIDUAL_SHARE = 1e-11


class PenalisedLeastSquares(Protocol):
    """The columns of X, then y, under V = I + Z F F' Z'."""

    @property
    def rows(self) -> float: ...

    def products(self, cov_factors: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        """log |V|, and the cross-products of the columns under V⁻¹."""

    def sums(self, cov_factors: Sequence[np.ndarray], weighting: np.ndarray) -> Sums | None:
        """What `TaylorExpansion` needs, or None where differences of `products` cost less."""

    def modes(self, cov_factors: Sequence[np.ndarray], combination: np.ndarray) -> list[ConditionalModes]:
        """The effects that explain this combination of the columns."""


class ProfiledDeviance:
    """`spread` is the variance of y."""

    def __init__(
        self, structure: Structure, equations: PenalisedLeastSquares, fixed: int, spread: float, reml: bool
    ) -> None:
        self.structure, self.equations, self.spread = structure, equations, spread
        self.residual_df = equations.rows - fixed * reml
        self._powers = np.append(np.full(fixed, reml), self.residual_df)
        self._products: Callable[[np.ndarray], tuple[float, np.ndarray]]
        self._products = lambda point: equations.products(structure.cov_factors(point))
        self._known: dict[bytes, tuple[float, np.ndarray]] = {}
        self._last_expansion: tuple[np.ndarray | None, TaylorExpansion | None] = None, None

    def _factorise(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        key = point.tobytes()
        if key not in self._known:
            checkpoint()
            log_determinant, products = self._products(point)
            self._known[key] = log_determinant, np.linalg.cholesky(products)
        return self._known[key]

    def value(self, point: np.ndarray) -> float:
        try:
            log_determinant, lower = self._factorise(point)
        except np.linalg.LinAlgError:
            return np.inf
        constant = self.residual_df * (1 + np.log(2 * np.pi / self.residual_df))
        return float(log_determinant + 2 * self._powers @ np.log(lower.diagonal()) + constant)

    def expand(self, point: np.ndarray) -> Expansion:
        if self.residual_variance(point) < SMALLEST_RESIDUAL_SHARE * self.spread:
            raise no_residual_variation()
        (origin, basis), factors = self.structure.principal_coordinates(point), self._factorise(point)
        if len(self._known) > REMEMBERED_POINTS or len(self._known) * factors[1].size > REMEMBERED_CELLS:
            self._known.clear()
        self._known[origin.tobytes()] = factors
        taylor = self._taylor(origin)
        self._last_expansion = basis, taylor
        if taylor is None:
            return expand_by_values(self.value, origin, basis)
        return Expansion(origin, basis, *taylor.derivatives(self.structure.joined(basis.T), self._powers))

    def _taylor(self, point: np.ndarray) -> TaylorExpansion | None:
        log_determinant, lower = self._factorise(point)
        weighting = lower_inverse(lower) * np.sqrt(self._powers)[:, None]
        sums = self.equations.sums(self.structure.cov_factors(point), weighting)
        return None if sums is None else TaylorExpansion.of(self.structure.joined(point), log_determinant, lower, sums)

    def near(self, expansion: Expansion) -> "ProfiledDeviance":
        """A faster profile that is right only close to the expansion's origin."""
        profile, (basis, last) = copy(self), self._last_expansion
        if taylor := last if basis is expansion.basis else self._taylor(expansion.origin):
            profile._known = {}
            profile._products = lambda point: taylor.products(self.structure.joined(point))
        return profile

    def equations_at(self, point: np.ndarray) -> PenalisedLeastSquares:
        return self.equations

    def residual_variance(self, point: np.ndarray) -> float:
        return float(self._factorise(point)[1][-1, -1] ** 2 / self.residual_df)

    def coefficients(self, point: np.ndarray) -> np.ndarray:
        lower = self._factorise(point)[1]
        return np.linalg.solve(lower[:-1, :-1].T, lower[-1, :-1])

    def covariance(self, point: np.ndarray) -> np.ndarray:
        inverse = lower_inverse(self._factorise(point)[1][:-1, :-1])
        return self.residual_variance(point) * inverse.T @ inverse


class WithSigma:
    """The deviance with σ free. A point starts with the logarithm of σ over its best value for the other entries."""

    def __init__(self, profile: ProfiledDeviance) -> None:
        self._profile, self._unit = profile, profile.residual_df**-0.5
        self._slopes = np.zeros(0)

    def value(self, point: np.ndarray) -> float:
        return self._profile.value(point[1:]) + self._profile.residual_df * float(
            np.expm1(-2 * point[0]) + 2 * point[0]
        )

    def sigma(self, point: np.ndarray) -> float:
        return float(np.exp(point[0]) * np.sqrt(self._profile.residual_variance(point[1:])))

    def expand(self, point: np.ndarray) -> Expansion:
        inner, shrinking = self._profile.expand(point[1:]), np.exp(-2 * point[0])
        near = self._profile.near(inner)
        self._slopes = np.append(self._unit, inner.jacobian(lambda at: np.log(near.residual_variance(at)) / 2))
        basis, hessian = (np.pad(matrix, (1, 0)) for matrix in (inner.basis, inner.hessian))
        basis[0, 0], hessian[0, 0] = self._unit, 4 * shrinking
        gradient = np.append(2 * (1 - shrinking) / self._unit, inner.gradient)
        return Expansion(np.append(point[0], inner.origin), basis, gradient, hessian)

    def log_sigma_slopes(self, _: Expansion) -> np.ndarray:
        """Along the steps of the last expansion."""
        return self._slopes


def no_residual_variation() -> Refusal:
    return Refusal(
        msg(
            "The terms and the groups explain the outcome exactly, so no residual variation is left to estimate. "
            "Check that the outcome varies within groups and is not computed from a term."
        )
    )
