"""The linear mixed model, by REML or maximum likelihood, with β and σ profiled out."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from analysis.errors import Refusal
from analysis.estimators.grouping import standardised_columns
from analysis.estimators.mixed.components import Component, Modes, describe
from analysis.estimators.mixed.nearby import Anchor, Products
from analysis.estimators.mixed.one_grouping import OneGrouping
from analysis.estimators.mixed.satterthwaite import Satterthwaite
from analysis.estimators.mixed.search import best_minimum, moments
from analysis.estimators.mixed.structure import Grouping, Structure
from analysis.estimators.trust_region import Expansion, Minimum, expand_by_values, minimise
from analysis.progress import checkpoint
from analysis.text import msg

MANY_GROUPS = 150
SAMPLED_GROUPS = 1500
MOST_ROWS_WITH_RESTARTS = 1000
REMEMBERED_POINTS = 200
REMEMBERED_CELLS = 5_000_000
SMALLEST_RESIDUAL_SHARE = 1e-11


class _Equations(Protocol):
    @property
    def rows(self) -> float: ...

    def products(self, loadings: Sequence[np.ndarray]) -> tuple[float, np.ndarray]: ...

    def near(self, anchor: Anchor) -> Products: ...

    def modes(self, loadings: Sequence[np.ndarray], combination: np.ndarray) -> list[Modes]: ...


@dataclass(frozen=True)
class LinearMixedFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    satterthwaite: Satterthwaite
    sigma: float
    log_sigma_error: float
    components: list[Component]
    log_likelihood: float
    parameter_count: int
    converged: bool


class _Profile:
    """The deviance as a function of the relative loadings. The columns are X's, then y, of variance `spread`."""

    def __init__(self, structure: Structure, equations: _Equations, fixed: int, spread: float, reml: bool) -> None:
        self.structure, self.equations, self._spread, self._reml = structure, equations, spread, reml
        self._fixed, self.freedom = fixed, equations.rows - fixed * reml
        self._products: Products = equations.products
        self._known: dict[bytes, tuple[float, np.ndarray]] = {}

    def near(self, point: np.ndarray) -> "_Profile":
        """A faster profile that is right only close to the point."""
        if len(self._known) > REMEMBERED_POINTS or len(self._known) * self._fixed**2 > REMEMBERED_CELLS:
            self._known.clear()
        nearby, (log_determinant, lower) = copy(self), self._factorise(point)
        emphasis = np.linalg.inv(lower) * np.append(np.full(self._fixed, self._reml), np.sqrt(self.freedom))[:, None]
        anchor = Anchor(self.structure.loadings(point), log_determinant, lower @ lower.T, emphasis)
        nearby._products = self.equations.near(anchor)
        return nearby

    def _factorise(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        key = point.tobytes()
        if key not in self._known:
            checkpoint()
            log_determinant, products = self._products(self.structure.loadings(point))
            self._known[key] = log_determinant, np.linalg.cholesky(products)
        return self._known[key]

    def value(self, point: np.ndarray) -> float:
        try:
            log_determinant, lower = self._factorise(point)
        except np.linalg.LinAlgError:
            return np.inf
        if self._reml:
            log_determinant += 2 * np.log(lower.diagonal()[:-1]).sum()
        return float(log_determinant + self.freedom * (1 + np.log(2 * np.pi * self.residual_variance(point))))

    def expand(self, point: np.ndarray) -> Expansion:
        if self.residual_variance(point) < SMALLEST_RESIDUAL_SHARE * self._spread:
            raise _no_residual_variation()
        origin, basis = self.structure.chart(point)
        return expand_by_values(self.near(origin).value, origin, basis)

    def residual_variance(self, point: np.ndarray) -> float:
        return float(self._factorise(point)[1][-1, -1] ** 2 / self.freedom)

    def coefficients(self, point: np.ndarray) -> np.ndarray:
        lower = self._factorise(point)[1]
        return np.linalg.solve(lower[:-1, :-1].T, lower[-1, :-1])

    def covariance(self, point: np.ndarray) -> np.ndarray:
        inverse = np.linalg.inv(self._factorise(point)[1][:-1, :-1])
        return self.residual_variance(point) * inverse.T @ inverse


class LinearMixedModel:
    """One outcome and design, to which several random parts can be fitted. `x` has full column rank."""

    def __init__(self, x: np.ndarray, y: np.ndarray, reml: bool = True) -> None:
        standard, self._transform = standardised_columns(x)
        self._least_squares = standard @ y / len(y)
        residuals = y - self._least_squares @ standard
        self._spread = float(np.mean(residuals**2))
        if len(y) <= len(standard) or self._spread <= 1e-26 * np.mean(y**2):
            raise _no_residual_variation()
        self._columns, self._reml = np.vstack([standard, residuals]), reml

    def log_likelihood(self, groupings: Sequence[Grouping]) -> float:
        """The greatest log-likelihood under this random part, which may be empty."""
        if groupings:
            return self._log_likelihood(self._search(groupings)[1].value)
        fixed, rows = len(self._transform), self._columns.shape[1]
        freedom = rows - fixed * self._reml
        deviance = freedom * (1 + np.log(2 * np.pi * self._spread * rows / freedom))
        return self._log_likelihood(deviance + self._reml * fixed * np.log(rows))

    def _log_likelihood(self, deviance: float) -> float:
        """The restricted likelihood depends on the units of X, which standardising changed."""
        return float(-deviance / 2 + self._reml * np.log(self._transform.diagonal()).sum())

    def _search(self, groupings: Sequence[Grouping]) -> tuple[_Profile, Minimum]:
        structure = Structure(groupings)

        def profile(equations: _Equations) -> _Profile:
            return _Profile(structure, equations, len(self._transform), self._spread, self._reml)

        if len(groupings) > 1:
            from analysis.estimators.mixed.several_groupings import several_groupings  # scipy.sparse is slow to import

            whole, start = profile(several_groupings(structure, self._columns)), moments(structure, self._columns[-1])
            restarts = None if whole.equations.rows <= MOST_ROWS_WITH_RESTARTS else int(structure.has_rival_effects)
            return whole, best_minimum(whole, structure, start, restarts)
        reduced = OneGrouping.reduce(structure.codes[0], structure.z[0], self._columns)
        whole, sample = profile(reduced), reduced.sample(SAMPLED_GROUPS)
        is_regular = reduced.full_groups >= MANY_GROUPS and not structure.has_rival_effects
        rough = whole if sample is reduced else profile(sample)
        found = best_minimum(rough, structure, structure.start(), 1 if is_regular else None)
        return whole, found if rough is whole else minimise(whole, found.point)

    def fit(self, groupings: Sequence[Grouping]) -> LinearMixedFit:
        profile, minimum = self._search(groupings)
        structure, transform = profile.structure, self._transform
        point, singular = structure.snap(minimum.point, profile.value)
        expansion = profile.expand(point) if any(singular) else minimum.expansion
        point = expansion.origin
        profile = profile.near(point)
        variance = profile.residual_variance(point)

        def covariance(at: np.ndarray) -> np.ndarray:
            return transform @ profile.covariance(at) @ transform.T

        coefficients, uncertainty = profile.coefficients(point), expansion.covariance()
        modes = profile.equations.modes(structure.loadings(point), np.append(-coefficients, 1))
        sigma_slopes = expansion.jacobian(lambda at: np.log([profile.residual_variance(at)]) / 2)[:, 0]
        sigma_noise = 1 / (2 * profile.freedom)
        return LinearMixedFit(
            coefficients=transform @ (self._least_squares + coefficients),
            covariance=covariance(point),
            satterthwaite=Satterthwaite(
                covariance(point), expansion.jacobian(covariance), uncertainty, profile.freedom
            ),
            sigma=np.sqrt(variance),
            log_sigma_error=np.sqrt(sigma_slopes @ uncertainty @ sigma_slopes + sigma_noise),
            components=describe(structure, expansion, singular, modes, profile.residual_variance, sigma_noise),
            log_likelihood=self._log_likelihood(profile.value(point)),
            parameter_count=len(transform) + structure.parameter_count + 1,
            converged=minimum.converged,
        )


def _no_residual_variation() -> Refusal:
    return Refusal(
        msg(
            "The terms and the groups explain the outcome exactly, so no residual variation is left to estimate. "
            "Check that the outcome varies within groups and is not computed from a term."
        )
    )
