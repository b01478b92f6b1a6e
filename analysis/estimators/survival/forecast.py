"""Absolute risks from a proportional-hazards model, averaged over any patients, with their errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.cox import CoxFit
from analysis.estimators.survival.curves import log_log_limits
from analysis.estimators.survival.risk_sets import Codes, sums_by

TINY = 1e-300
MOST_UNITS = 1000


@dataclass(frozen=True, eq=False)
class Forecasts:
    """At each time. The errors are `loadings` times independent ones of unit variance, so two can be subtracted."""

    values: Floats
    loadings: Floats

    @property
    def se(self) -> Floats:
        return np.linalg.norm(self.loadings, axis=1)

    @property
    def limits(self) -> tuple[Floats, Floats]:
        return log_log_limits(self.values, self.se)

    def __sub__(self, other: "Forecasts") -> "Forecasts":
        return Forecasts(self.values - other.values, self.loadings - other.loadings)


def pooled_risks(each: Sequence[Forecasts]) -> Forecasts:
    """By Rubin's rules, from one for each imputed data set."""
    values, count = np.column_stack([one.values for one in each]), len(each)
    between = (values - values.mean(axis=1, keepdims=True)) * np.sqrt((1 + 1 / count) / (count - 1))
    return Forecasts(values.mean(axis=1), np.hstack([*(one.loadings / np.sqrt(count) for one in each), between]))


class Baseline:
    """Breslow's hazard of one cause, in the intervals that end at `times`. Arrays are strata by intervals."""

    def __init__(self, fit: CoxFit, covariance: Floats, times: Floats) -> None:
        point, sets = fit.partial.at(fit.coefficients[fit.kept]), fit.partial.sets
        self.kept, self.coefficients = fit.kept, fit.coefficients
        extents, axes = np.linalg.eigh(covariance[np.ix_(fit.kept, fit.kept)])
        self.root = axes * np.sqrt(np.maximum(extents, 0))
        shape = len(sets.starts), len(times) + 1
        cells = np.repeat(np.arange(shape[0]), sets.ends - sets.starts) * shape[1] + times.searchsorted(sets.times)

        def pooled(values: Floats) -> Floats:
            return sums_by(cells, values, shape[0] * shape[1]).reshape(shape)[:, :-1]

        self.hazards, self.noise = pooled(point.hazards[0]), np.sqrt(pooled(point.squares[0]))
        self.drifts = np.moveaxis(np.reshape(list(map(pooled, point.drifts[0])), (-1, *self.hazards.shape)), 0, -1)
        self.cells = cells
        # By strata, intervals and the columns of `root`: the errors of the hazards that go with the coefficients'.
        self.shared: Floats | None = None

    def by_sandwich(self, fit: CoxFit, units: Codes) -> Self:
        """For sampling weights: the errors become those that each independent unit of rows brings."""
        point, sets = fit.partial.at(fit.coefficients[fit.kept]), fit.partial.sets
        # Units merged at random estimate the same variance, in bounded memory.
        units = np.random.default_rng(0).permutation(units.max() + 1)[units] % MOST_UNITS
        (count, size), width = self.hazards.shape, units.max() + 1
        places = self.cells[sets.last] // (size + 1) * width + units
        inverses = point.squares[0] / np.maximum(point.hazards[0], TINY)
        moves = (point.scaled_residuals(inverses * (self.cells % (size + 1) == at)) for at in range(size))
        self.shared = np.stack([sums_by(places, own, count * width).reshape(count, width) for own in moves], axis=1)
        scores = fit.scores() * sets.spells.counts[:, None] @ fit.inverse_information[:, fit.kept]
        self.root = np.reshape([sums_by(units, column, width) for column in scores.T], (-1, width))
        self.noise = 0 * self.noise
        return self


def _paths(causes: Sequence[Baseline], x: Floats, strata: Codes | int) -> tuple[list[Floats], Floats, list[Floats]]:
    """Each cause's relative hazards; and, patients by times, the risk of the first cause and each cause's gain.

    More of a cause's hazard at one time adds its gain then, less the risk at t, to the risk at any later t.
    """
    checkpoint()
    relative = [np.exp(x @ cause.coefficients) for cause in causes]
    hazards = [own[:, None] * cause.hazards[strata] for own, cause in zip(relative, causes, strict=True)]
    total = np.sum(hazards, axis=0) + TINY
    free, share = np.exp(-total.cumsum(axis=1)), hazards[0] / total
    # The mean, over an interval, of the chance of having had no event.
    mean = np.insert(free[:, :-1], 0, 1, axis=1) * -np.expm1(-total) / total
    risk = np.cumsum(mean * hazards[0], axis=1)
    rival = risk + share * (free - mean)
    return relative, risk, [rival + mean, rival]


def last_risks(causes: Sequence[Baseline], x: Floats, strata: Codes) -> Floats:
    """Each patient's, at the last time."""
    pieces = (slice(start, start + 4096) for start in range(0, len(x), 4096))
    return np.concatenate([_paths(causes, x[rows], strata[rows])[1][:, -1] for rows in pieces])


def mean_risks(causes: Sequence[Baseline], x: Floats, strata: Codes, shares: Floats) -> Forecasts:
    """Of the first cause; any other competes with it. The errors take these patients as given."""
    count, size = causes[0].hazards.shape
    values, until = np.zeros(size), np.tri(size)
    noises = np.zeros((size, len(causes), count, size))
    slopes = [np.zeros((size, cause.kept.sum())) for cause in causes]
    shared = [np.zeros((size, cause.root.shape[1])) for cause in causes]
    for stratum in np.unique(strata).tolist():
        rows, share = x[strata == stratum], shares[strata == stratum]
        relative, risk, gains = _paths(causes, rows, stratum)
        values += share @ risk
        for index, cause in enumerate(causes):
            gain, weights = gains[index], share * relative[index]
            effects = until * (weights @ gain - (weights @ risk)[:, None])
            noises[:, index, stratum] = effects * cause.noise[stratum]
            columns, hazards = rows[:, cause.kept] * weights[:, None], cause.hazards[stratum]
            slopes[index] += (until * hazards) @ (gain.T @ columns) - hazards.cumsum()[:, None] * (risk.T @ columns)
            slopes[index] -= effects @ cause.drifts[stratum]
            if cause.shared is not None:
                shared[index] += effects @ cause.shared[stratum]
    own = (slope @ cause.root + more for slope, more, cause in zip(slopes, shared, causes, strict=True))
    return Forecasts(values, np.hstack([noises.reshape(size, -1), *own]))
