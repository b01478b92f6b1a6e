"""The linear mixed model, by REML or maximum likelihood, with β and σ profiled out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from analysis.estimators.grouping import Standardised
from analysis.estimators.mixed.components import Component, describe
from analysis.estimators.mixed.intervals import RandomSd, sd_interval
from analysis.estimators.mixed.one_grouping import OneGrouping
from analysis.estimators.mixed.profile import PenalisedLeastSquares, ProfiledDeviance, WithSigma, no_residual_variation
from analysis.estimators.mixed.satterthwaite import Satterthwaite
from analysis.estimators.mixed.search import MOST_ROWS_WITH_RESTARTS, best_minimum, moments
from analysis.estimators.mixed.serial import SerialDeviance, Series
from analysis.estimators.mixed.structure import Grouping, Structure
from analysis.estimators.trust_region import Minimum, minimise

MANY_GROUPS = 150
SAMPLED_GROUPS = 1500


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
    # With AR(1) residuals: their correlation one step apart, then σ, each with its profile limits.
    serial: Callable[[], np.ndarray] | None


def _equations(structure: Structure, x: Standardised, y: np.ndarray) -> PenalisedLeastSquares:
    if len(structure.codes) == 1:
        return OneGrouping.reduce(structure.codes[0], structure.effects[0], x, y)
    from analysis.estimators.mixed.several_groupings import several_groupings  # scipy.sparse is slow to import

    return several_groupings(structure, np.vstack([x.ordered(), y]))


class LinearMixedModel:
    """One outcome and design, to which several random parts can be fitted. `x` has full column rank."""

    def __init__(self, x: np.ndarray, y: np.ndarray, reml: bool = True, series: Series | None = None) -> None:
        self._x, self._reml, self._series = Standardised(x), reml, series
        self._transform = self._x.transform
        self._least_squares = y @ x @ self._transform / len(y)
        self._residuals = x @ (self._transform @ -self._least_squares)
        self._residuals += y
        self._spread = float(self._residuals @ self._residuals / len(y))
        if len(y) <= len(self._transform) or self._spread <= 1e-26 * (y @ y) / len(y):
            raise no_residual_variation()

    def log_likelihood(self, groupings: Sequence[Grouping]) -> float:
        """The greatest log-likelihood under this random part, which may be empty."""
        if groupings:
            return self._log_likelihood(self._search(groupings)[1].value)
        if self._series:
            return self._log_likelihood(self._least_serial_deviance(self._series))
        fixed, rows = len(self._transform), len(self._residuals)
        residual_df = rows - fixed * self._reml
        deviance = residual_df * (1 + np.log(2 * np.pi * self._spread * rows / residual_df))
        return self._log_likelihood(deviance + self._reml * fixed * np.log(rows))

    def _log_likelihood(self, deviance: float) -> float:
        """The restricted likelihood depends on the units of X, which standardising changed."""
        return float(-deviance / 2 + self._reml * np.log(self._transform.diagonal()).sum())

    def _least_serial_deviance(self, series: Series) -> float:
        """Without random effects: a level whose variance is held at zero stands for none."""
        from scipy.optimize import minimize_scalar

        plain = self._independent([Grouping(series.codes, np.ones((len(series.codes), 1)), (1,))])[0]
        profile = SerialDeviance(plain, series, self._x, self._residuals, _equations, self._reml)
        return float(minimize_scalar(lambda at: profile.value(np.array([at, 0])), bounds=(-6, 8)).fun)

    def _search(self, groupings: Sequence[Grouping]) -> tuple[ProfiledDeviance, Minimum]:
        plain, found = self._independent(groupings)
        if self._series is None:
            return plain, found
        profile = SerialDeviance(plain, self._series, self._x, self._residuals, _equations, self._reml)
        # Slow drift and differences between groups explain the same likeness, so each gets a start.
        starts = np.append(0, found.point), np.append(1.5, 0.2 * found.point)
        return profile, min((minimise(profile, start) for start in starts), key=lambda one: one.value)

    def _independent(self, groupings: Sequence[Grouping]) -> tuple[ProfiledDeviance, Minimum]:
        structure = Structure(groupings)

        def profile(equations: PenalisedLeastSquares) -> ProfiledDeviance:
            return ProfiledDeviance(structure, equations, len(self._transform), self._spread, self._reml)

        if len(groupings) > 1:
            whole = profile(_equations(structure, self._x, self._residuals))
            start = moments(structure, self._residuals)
            restarts = (
                None if whole.equations.rows <= MOST_ROWS_WITH_RESTARTS else int(structure.has_uncorrelated_effects)
            )
            return whole, best_minimum(whole, structure, start, restarts)
        reduced = OneGrouping.reduce(structure.codes[0], structure.effects[0], self._x, self._residuals)
        whole, sample = profile(reduced), reduced.sample(SAMPLED_GROUPS)
        is_regular = reduced.full_groups >= MANY_GROUPS and not structure.has_uncorrelated_effects
        rough = whole if sample is reduced else profile(sample)
        found = best_minimum(rough, structure, structure.start(), 1 if is_regular else None)
        return whole, found if rough is whole else minimise(whole, found.point)

    def fit(self, groupings: Sequence[Grouping]) -> LinearMixedFit:
        profile, minimum = self._search(groupings)
        structure, transform = profile.structure, self._transform
        serial, entries = np.split(minimum.point, [-structure.size])
        entries, singular = structure.to_boundary(
            entries, minimum.value, lambda at: profile.value(np.append(serial, at))
        )
        point = np.append(serial, entries)
        expansion = profile.expand(point) if any(singular) else minimum.expansion
        profiled, unprofiled = profile, WithSigma(profile)

        def interval(grouping: int, effect: int) -> tuple[float, float]:
            rows = structure.factor_rows(grouping, effect, len(point) + 1)
            sd = RandomSd(rows, unprofiled.sigma, unprofiled.log_sigma_slopes)
            return sd_interval(unprofiled, unprofiled.expand(np.append(0, expansion.origin)), sd)

        def relative_interval(grouping: int, effect: int) -> tuple[float, float]:
            return sd_interval(profiled, expansion, RandomSd(structure.factor_rows(grouping, effect, len(point))))

        @cache
        def serial_limits() -> np.ndarray:
            """ρ and σ rise together as τ falls, along a curved ridge that Wald's limits do not follow."""
            assert self._series is not None
            sigma = RandomSd(None, unprofiled.sigma, unprofiled.log_sigma_slopes)
            sigmas = sd_interval(unprofiled, unprofiled.expand(np.append(0, point)), sigma)
            growing = RandomSd(None, lambda at: np.exp(at[0]), lambda at: at.basis[0])
            with np.errstate(divide="ignore"):
                coordinates = point[0], *np.log(sd_interval(profiled, expansion, growing))
            return np.array([[*map(self._series.correlation, coordinates)], [np.sqrt(variance), *sigmas]])

        point, profile = expansion.origin, profile.near(expansion)
        variance = profile.residual_variance(point)

        def covariance(at: np.ndarray) -> np.ndarray:
            return transform @ profile.covariance(at) @ transform.T

        coefficients, uncertainty = profile.coefficients(point), expansion.covariance()
        modes = profile.equations_at(point).modes(
            structure.cov_factors(point[len(serial) :]), np.append(-coefficients, 1)
        )
        sigma_slopes = expansion.jacobian(lambda at: np.log([profile.residual_variance(at)]) / 2)[:, 0]
        sigma_noise = 1 / (2 * profile.residual_df)
        return LinearMixedFit(
            coefficients=transform @ (self._least_squares + coefficients),
            covariance=covariance(point),
            satterthwaite=Satterthwaite(
                covariance(point), expansion.jacobian(covariance), uncertainty, profile.residual_df
            ),
            sigma=np.sqrt(variance),
            log_sigma_error=np.sqrt(sigma_slopes @ uncertainty @ sigma_slopes + sigma_noise),
            components=describe(
                structure,
                expansion,
                singular,
                modes,
                interval,
                profile.residual_variance,
                sigma_noise,
                relative_interval,
            ),
            log_likelihood=self._log_likelihood(profile.value(point)),
            parameter_count=len(transform) + structure.parameter_count + 1 + len(serial),
            converged=minimum.converged,
            serial=serial_limits if self._series else None,
        )
