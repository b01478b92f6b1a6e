"""What a fit says of one grouping: the spread of its effects, and each group's prediction."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion

NEGLIGIBLE_SD = 1e-5


@dataclass(frozen=True)
class ConditionalModes:
    """One grouping's spherical effects given the data: their modes (effects by groups) and covariances."""

    values: np.ndarray
    covariances: np.ndarray


@dataclass(frozen=True)
class Component:
    covariance: np.ndarray
    errors: np.ndarray
    """Standard errors of log SD on the diagonal and of atanh(correlation) off it; NaN on a boundary."""
    singular: bool
    predictions: np.ndarray
    """Groups by effects: the BLUPs."""
    conditional_covariances: np.ndarray
    """Effects by effects by groups."""
    interval: Callable[[int], tuple[float, float]]
    """The 95% profile interval of an effect's SD. It costs a few fits, so it is found when asked for."""
    relative_interval: Callable[[int], tuple[float, float]]
    """The same, of the SD over σ in a model that has one."""

    @property
    def conditional_sds(self) -> np.ndarray:
        return np.sqrt(np.maximum(self.conditional_covariances.diagonal(), 0))

    @property
    def sds(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal())

    @property
    def correlations(self) -> np.ndarray:
        return _correlations(self.covariance)


def _correlations(covariance: np.ndarray) -> np.ndarray:
    sds = np.sqrt(covariance.diagonal())
    with np.errstate(invalid="ignore"):
        return np.clip(covariance / np.outer(sds, sds), -1, 1)


def _unbounded(covariance: np.ndarray) -> np.ndarray:
    """Log SDs and Fisher-transformed correlations: the scales on which intervals are symmetric."""
    with np.errstate(divide="ignore"):
        scaled = np.arctanh(_correlations(covariance))
        np.fill_diagonal(scaled, np.log(covariance.diagonal()) / 2)
    return scaled


def describe(
    structure: Structure,
    expansion: Expansion,
    singular: Sequence[bool],
    modes: Sequence[ConditionalModes],
    interval: Callable[[int, int], tuple[float, float]],
    residual_variance: Callable[[np.ndarray], float] = lambda _: 1.0,
    log_sigma_variance: float = 0.0,
    relative_interval: Callable[[int, int], tuple[float, float]] | None = None,
) -> list[Component]:
    """The components at an optimum whose point ends with the structure's entries.

    `log_sigma_variance` is the sampling variance of log σ that remains when the point is known.
    """

    def variances(of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            slopes = expansion.jacobian(lambda point: _unbounded(of(point)))
            return np.maximum(np.einsum("aij,ab,bij->ij", slopes, expansion.covariance(), slopes), 0)

    def component(index: int) -> Component:
        def relative(point: np.ndarray) -> np.ndarray:
            return structure.covariances(point[-structure.size :])[index]

        def covariance(point: np.ndarray) -> np.ndarray:
            return residual_variance(point) * relative(point)

        estimate = covariance(expansion.origin)
        errors = np.sqrt(variances(covariance) + log_sigma_variance * np.eye(len(estimate)))
        transform = structure.transforms[index]
        factor = transform @ structure.cov_factors(expansion.origin[-structure.size :])[index]
        # On a boundary, rounding would turn a variance of zero into a tiny one with a correlation of ±1.
        absent = singular[index] & (np.linalg.norm(factor, axis=1) < NEGLIGIBLE_SD * np.linalg.norm(transform, axis=1))
        factor[absent] = estimate[absent] = estimate[:, absent] = 0
        errors[absent] = errors[:, absent] = np.nan
        if singular[index]:
            errors[~np.eye(len(errors), dtype=bool)] = np.nan
        spread = np.einsum("ia,abg,jb->ijg", factor, modes[index].covariances, factor, optimize=True)
        spread *= residual_variance(expansion.origin)
        predictions, limits = (factor @ modes[index].values).T, cache(partial(interval, index))
        relative_limits = partial(relative_interval, index) if relative_interval else limits
        return Component(estimate, errors, singular[index], predictions, spread, limits, relative_limits)

    return [component(index) for index in range(len(modes))]
