"""Mixed logistic regression: adaptive quadrature for up to three effects of one grouping, or else Laplace's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import expit

from analysis.estimators.grouping import standardiser
from analysis.estimators.mixed.components import Component, ConditionalModes, describe
from analysis.estimators.mixed.intervals import RandomSd, sd_interval
from analysis.estimators.mixed.quadrature import Quadrature, group_batches
from analysis.estimators.mixed.restricted import FEW_GROUPS, Restricted
from analysis.estimators.mixed.search import MOST_ROWS_WITH_RESTARTS
from analysis.estimators.mixed.structure import Grouping, Structure
from analysis.estimators.trust_region import Minimum, Objective, minimise

# Small data can have a second optimum, at larger variances.
WIDE_START = 5
# By the number of effects: the points to try for each, and how far the next count may move the deviance of a
# thousand groups.
POINT_COUNTS = {1: (15, 31, 63, 127, 255, 301), 2: (5, 7, 11, 17, 27, 41, 61), 3: (3, 5, 7, 11, 15, 21)}
QUADRATURE_ERRORS = {1: 1e-4, 2: 5e-3, 3: 2e-2}
# The error of a deviance that changes no conclusion.
HARMLESS_ERROR = 0.1
MOST_NODES = 30_000_000


class _Likelihood(Objective, Protocol):
    def modes(self, point: np.ndarray) -> list[ConditionalModes]: ...


class Integration(NamedTuple):
    likelihood: _Likelihood
    minimum: Minimum
    points: int


@dataclass(frozen=True)
class IntegratedFit:
    coefficients: np.ndarray
    joint_covariance: np.ndarray
    """Of the coefficients, then of every entry of each grouping's covariance matrix."""
    components: list[Component]
    log_likelihood: float
    parameter_count: int
    points: int
    """Quadrature points a group; 1 is Laplace's approximation."""
    converged: bool

    @property
    def covariance(self) -> np.ndarray:
        return self.joint_covariance[: len(self.coefficients), : len(self.coefficients)]


def fit_logistic_mixed(
    x: np.ndarray,
    y: np.ndarray,
    groupings: Sequence[Grouping],
    start: np.ndarray,
    laplace: bool = False,
    weights: np.ndarray | None = None,
) -> IntegratedFit:
    """`start` holds the coefficients of the ordinary logistic fit; `x` has full column rank.

    A row stands for `weights` trials of its group, and `y` is the share of them with the event.
    """
    structure, transform = Structure(groupings), standardiser(x)
    fixed, weights = len(transform), np.ones(len(y)) if weights is None else weights
    point = np.concatenate([np.linalg.solve(transform, start), structure.start()])
    if len(groupings) == 1 and len(structure.z[0]) in POINT_COUNTS and not laplace:
        parts = list(group_batches(structure, x, transform, y, weights))
        rough, last = integrate(structure, partial(Quadrature, structure, parts), point)
    else:
        from analysis.estimators.mixed.laplace import Laplace  # scipy.sparse is slow to import

        likelihood = Laplace(structure, transform.T @ x.T, y, weights)
        minimum = minimise(likelihood, point)
        if minimum.converged and len(y) <= MOST_ROWS_WITH_RESTARTS:
            other = minimise(likelihood, np.append(point[:fixed], WIDE_START * structure.start()))
            minimum = other if other.converged and other.value < minimum.value - 1e-5 else minimum
        rough = last = Integration(likelihood, minimum, 1)

    def working() -> tuple[np.ndarray, np.ndarray]:
        risks = expit(x @ transform @ last.minimum.point[:fixed])
        return x @ transform, weights * risks * (1 - risks)

    return summarised(structure, transform, rough, last, working)


def summarised(
    structure: Structure,
    transform: np.ndarray,
    rough: Integration,
    last: Integration,
    working: Callable[[], tuple[np.ndarray, np.ndarray]],
) -> IntegratedFit:
    """`rough` is accurate enough for the profiles. `working` gives the standardised columns and the rows' weights."""
    (likelihood, minimum, points), fixed = last, len(transform)
    coefficients, entries = np.split(minimum.point, [fixed])
    entries, singular = structure.to_boundary(
        entries, minimum.value, lambda at: likelihood.value(np.append(coefficients, at))
    )
    expansion = likelihood.expand(np.concatenate([coefficients, entries])) if any(singular) else minimum.expansion

    def interval(grouping: int, effect: int) -> tuple[float, float]:
        sd = RandomSd(structure.factor_rows(grouping, effect, len(minimum.point)))
        if not minimum.converged:
            return np.nan, np.nan
        low, high = sd_interval(rough.likelihood, rough.minimum.expansion, sd, HARMLESS_ERROR)
        if structure.levels[grouping] < FEW_GROUPS and high < np.inf:
            # The lower limit stays that of the likelihood, which gives the estimate and the test.
            restricted = Restricted(rough.likelihood, structure, grouping, *working())
            if (least := minimise(restricted, rough.minimum.point, noise=HARMLESS_ERROR)).converged:
                high = max(high, sd_interval(restricted, least.expansion, sd, HARMLESS_ERROR)[1])
        return low, high

    slopes = expansion.jacobian(
        lambda at: np.concatenate([transform @ at[:fixed], *map(np.ravel, structure.covariances(at[fixed:]))])
    )
    return IntegratedFit(
        coefficients=transform @ coefficients,
        joint_covariance=slopes.T @ expansion.covariance() @ slopes,
        components=describe(structure, expansion, singular, likelihood.modes(expansion.origin), interval),
        log_likelihood=-minimum.value / 2,
        parameter_count=fixed + structure.parameter_count,
        points=points,
        converged=minimum.converged,
    )


def integrate(
    structure: Structure, quadrature: Callable[[int], _Likelihood], point: np.ndarray
) -> tuple[Integration, Integration]:
    """Fit with more and more points, until adding to them no longer moves the likelihood.

    Returns the first fit whose error is harmless, which is enough for the profiles, and the last.
    """
    effects, groups = len(structure.z[0]), structure.levels[0]
    thousands, harmless = max(groups / 1000, 1), []
    noise = HARMLESS_ERROR * thousands
    # Few groups give a flat likelihood, whose curvature, and so the standard errors, a smaller error still moves.
    allowed = QUADRATURE_ERRORS[effects] * (max(0.1, min(groups / 200, 1)) if effects == 2 else 1)
    for points, more in pairwise(POINT_COUNTS[effects]):
        likelihood = quadrature(points)
        minimum = minimise(likelihood, point, noise=noise, near_enough=QUADRATURE_ERRORS[effects] / 10)
        point = minimum.point
        error = abs(quadrature(more).value(point) - minimum.value) / thousands
        stage = Integration(
            likelihood, replace(minimum, converged=minimum.converged and error < HARMLESS_ERROR), points
        )
        harmless += [stage] * (minimum.converged and error < HARMLESS_ERROR / 2)
        if (minimum.converged and error < allowed) or groups * more**effects > MOST_NODES:
            break
    minimum = minimise(likelihood, point, noise=noise) if stage.minimum.converged else stage.minimum
    return [*harmless, stage][0], Integration(likelihood, minimum, points)
