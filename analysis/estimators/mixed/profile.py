"""The deviance of a linear mixed model as a function of its relative loadings, with β and σ profiled out."""

from collections.abc import Callable, Sequence
from copy import copy
from typing import Protocol

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.estimators.mixed.components import Modes
from analysis.estimators.mixed.nearby import Nearby, Sums
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion, expand_by_values

REMEMBERED_POINTS = 200
REMEMBERED_CELLS = 5_000_000
SMALLEST_RESIDUAL_SHARE = 1e-11


class Equations(Protocol):
    """The columns of X, then y, under V = I + Z F F' Z'."""

    @property
    def rows(self) -> float: ...

    def products(self, loadings: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        """log |V|, and the cross-products of the columns under V⁻¹."""

    def sums(self, loadings: Sequence[np.ndarray], emphasis: np.ndarray) -> Sums | None:
        """What `Nearby` needs, or None where differences of `products` cost less."""

    def modes(self, loadings: Sequence[np.ndarray], combination: np.ndarray) -> list[Modes]:
        """The effects that explain this combination of the columns."""


class Profile:
    """`spread` is the variance of y."""

    def __init__(self, structure: Structure, equations: Equations, fixed: int, spread: float, reml: bool) -> None:
        self.structure, self.equations, self._spread = structure, equations, spread
        self.freedom = equations.rows - fixed * reml
        self._powers = np.append(np.full(fixed, reml), self.freedom)
        self._products: Callable[[np.ndarray], tuple[float, np.ndarray]]
        self._products = lambda point: equations.products(structure.loadings(point))
        self._known: dict[bytes, tuple[float, np.ndarray]] = {}
        self._last_expansion: tuple[np.ndarray | None, Nearby | None] = None, None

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
        constant = self.freedom * (1 + np.log(2 * np.pi / self.freedom))
        return float(log_determinant + 2 * self._powers @ np.log(lower.diagonal()) + constant)

    def expand(self, point: np.ndarray) -> Expansion:
        if self.residual_variance(point) < SMALLEST_RESIDUAL_SHARE * self._spread:
            raise no_residual_variation()
        (origin, basis), factors = self.structure.chart(point), self._factorise(point)
        if len(self._known) > REMEMBERED_POINTS or len(self._known) * factors[1].size > REMEMBERED_CELLS:
            self._known.clear()
        self._known[origin.tobytes()] = factors
        nearby = self._nearby(origin)
        self._last_expansion = basis, nearby
        if nearby is None:
            return expand_by_values(self.value, origin, basis)
        return Expansion(origin, basis, *nearby.derivatives(self.structure.joined(basis.T), self._powers))

    def _nearby(self, point: np.ndarray) -> Nearby | None:
        log_determinant, lower = self._factorise(point)
        emphasis = np.linalg.inv(lower) * np.sqrt(self._powers)[:, None]
        sums = self.equations.sums(self.structure.loadings(point), emphasis)
        return None if sums is None else Nearby.of(self.structure.joined(point), log_determinant, lower, sums)

    def near(self, expansion: Expansion) -> "Profile":
        """A faster profile that is right only close to the expansion's origin."""
        profile, (basis, last) = copy(self), self._last_expansion
        if nearby := last if basis is expansion.basis else self._nearby(expansion.origin):
            profile._products = lambda point: nearby.products(self.structure.joined(point))
        return profile

    def residual_variance(self, point: np.ndarray) -> float:
        return float(self._factorise(point)[1][-1, -1] ** 2 / self.freedom)

    def coefficients(self, point: np.ndarray) -> np.ndarray:
        lower = self._factorise(point)[1]
        return np.linalg.solve(lower[:-1, :-1].T, lower[-1, :-1])

    def covariance(self, point: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self._factorise(point)[1][:-1, :-1])
        return self.residual_variance(point) * inverse.T @ inverse


def no_residual_variation() -> Refusal:
    return Refusal(
        msg(
            "The terms and the groups explain the outcome exactly, so no residual variation is left to estimate. "
            "Check that the outcome varies within groups and is not computed from a term."
        )
    )
