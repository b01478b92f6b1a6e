"""Generalised estimating equations, linear, logistic and Poisson, with the sandwich and geepack's estimators."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from analysis.core.pieces import distinct, rowwise
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import gram
from analysis.estimators.grouping import Runs, Standardised
from analysis.estimators.sandwich import Sandwich, cluster_sandwich

Correlation = Literal["independence", "exchangeable", "ar1"]
Whitener = Callable[[np.ndarray], np.ndarray]

MAX_STEPS = 100
LARGEST_CORRELATION = 0.9999
LONGEST_LAG = 50
"""Rows further apart than this in a cluster say next to nothing about a correlation that decays."""


@dataclass(frozen=True)
class GeeFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    sandwich: Sandwich | None
    """The bias-reduced sandwich that gave the covariance, unless geepack's was asked for."""
    correlation: float
    scale: float
    at_limit: bool
    """Whether the working correlation was held back to keep its matrix positive definite."""
    converged: bool


class _Independence:
    lowest = -LARGEST_CORRELATION
    steady = -np.inf
    """Below this correlation, the largest clusters would outweigh the others."""

    def estimate(self, residuals: np.ndarray) -> float:
        """The correlation of residuals whose mean square is 1."""
        return 0.0

    def whitener(self, correlation: float) -> Whitener:
        """What makes a column's rows uncorrelated."""
        return lambda values: values


class _Exchangeable(_Independence):
    def __init__(self, runs: Runs) -> None:
        self._runs, self._pairs = runs, float(runs.sizes @ (runs.sizes - 1.0))
        self.lowest = -LARGEST_CORRELATION / max(runs.sizes.max() - 1, 1)
        # Chance alone often takes the estimate near `lowest`, where the largest cluster's weight is infinite.
        # Here its rows weigh twice as much as those of the median cluster.
        self.steady = -1 / max(2 * runs.sizes.max() - np.median(runs.sizes) - 1, 1)

    def estimate(self, residuals: np.ndarray) -> float:
        sums = self._runs.total(residuals)
        return float(sums @ sums - residuals @ residuals) / max(self._pairs, 1)

    def whitener(self, correlation: float) -> Whitener:
        runs = self._runs
        removed = (1 - np.sqrt((1 - correlation) / (1 + (runs.sizes - 1) * correlation))) / runs.sizes
        return lambda values: values - runs.spread(runs.total(values) * removed)


class _Autoregressive(_Independence):
    """Rows a distance d apart in time have correlation α^d."""

    def __init__(self, runs: Runs, times: np.ndarray) -> None:
        position = np.arange(len(times)) - runs.spread(runs.starts)
        self._follows, self._gaps = position > 0, np.where(position > 0, np.diff(times, prepend=0), 1)
        self._later = [np.flatnonzero(position >= lag) for lag in range(1, min(runs.sizes.max(), LONGEST_LAG + 1))]
        distances = np.concatenate([times[rows] - times[rows - lag] for lag, rows in enumerate(self._later, 1)])
        first, self._distance_of = distinct(distances := distances.round(3))
        self._distances, self._counts = distances[first], np.bincount(self._distance_of)
        if np.any(self._gaps % 1):
            self.lowest = 0.0

    def estimate(self, residuals: np.ndarray) -> float:
        """Least squares of α^d on the products of residuals, by ever finer grids."""
        products = [residuals[rows] * residuals[rows - lag] for lag, rows in enumerate(self._later, 1)]
        sums = np.bincount(self._distance_of, np.concatenate(products))
        low, high = -1.0 if self.lowest else 0.0, 1.0
        for _ in range(8):
            grid = np.linspace(low, high, 21)
            powers = grid[:, None] ** self._distances
            best = int(np.argmin(powers**2 @ self._counts - 2 * powers @ sums))
            low, high = grid[max(best - 1, 0)], grid[min(best + 1, 20)]
        return float(grid[best])

    def whitener(self, correlation: float) -> Whitener:
        carried = self._follows * correlation**self._gaps
        fresh = np.sqrt(1 - carried**2)
        return lambda values: (values - carried * np.roll(values, 1)) / fresh


def fit_gee(
    x: np.ndarray,
    y: np.ndarray,
    clusters: np.ndarray,
    start: np.ndarray,
    *,
    logistic: bool,
    correlation: Correlation,
    times: np.ndarray | None = None,
    corrected: bool = False,
    offset: np.ndarray | None = None,
) -> GeeFit:
    """`start` holds the coefficients that ignore the clusters. `times`, for ar1, are distinct within a cluster.

    With an `offset`, the logarithm of each row's person-time, the outcome is a count.
    """
    runs, order = Runs.gather(clusters, times)
    standard = Standardised(x)
    columns, transform, y = standard.ordered(order), standard.transform, y[order]
    offset = None if offset is None else offset[order]
    working = _Independence()
    if correlation == "exchangeable":
        working = _Exchangeable(runs)
    elif correlation == "ar1" and times is not None:
        working = _Autoregressive(runs, times[order])
    coefficients, converged = np.linalg.solve(transform, start), False
    slopes = np.empty_like(columns)
    for _ in range(MAX_STEPS):
        checkpoint()
        sds, residuals = _pearson(columns, y, coefficients, logistic, offset)
        scale = float(np.mean(residuals**2))
        estimate = working.estimate(residuals / np.sqrt(scale))
        estimate = max(estimate, working.steady) if corrected and working.steady > working.lowest else estimate
        alpha = float(np.clip(estimate, working.lowest, LARGEST_CORRELATION))
        whiten = working.whitener(alpha)
        for slope, column in zip(slopes, columns, strict=True):
            checkpoint()
            slope[:] = whiten(column * sds)
        residuals = whiten(residuals)
        bread, score = np.linalg.pinv(gram(slopes.T), hermitian=True), slopes @ residuals
        step = bread @ score
        coefficients = coefficients + step / (max(np.abs(step).max(), 1) if logistic or offset is not None else 1)
        if converged := bool(step @ score < 1e-12 * np.mean(residuals**2)):
            break
    checkpoint()
    if corrected:
        sandwich = cluster_sandwich(slopes.T, residuals, None, runs.spread(np.arange(len(runs.sizes)))).of(transform)
        covariance = sandwich.covariance
    else:
        influence = transform @ bread @ np.array([runs.total(slope * residuals) for slope in slopes])
        sandwich, covariance = None, influence @ influence.T
    return GeeFit(transform @ coefficients, covariance, sandwich, alpha, scale, alpha != estimate, converged)


def _pearson(
    columns: np.ndarray, y: np.ndarray, coefficients: np.ndarray, logistic: bool, offset: np.ndarray | None
) -> tuple[np.ndarray | float, np.ndarray]:
    """The root of the variance function, and the residuals over it."""
    eta = coefficients @ columns
    if offset is not None:
        means = np.exp(np.clip(eta + offset, -100, 100))
        return np.sqrt(means), (y - means) / np.sqrt(means)
    if not logistic:
        return 1.0, y - eta
    risks = rowwise(lambda piece: expit(np.clip(piece, -30, 30)), eta)
    sds = np.sqrt(risks * (1 - risks))
    return sds, (y - risks) / sds
