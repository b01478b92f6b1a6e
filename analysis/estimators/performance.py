"""How well predicted risks match outcomes: discrimination, accuracy and calibration, for many models at once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import gathered, sort_order, tie_starts
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.logistic import fit_binary

# In single or double precision.
Reals = NDArray[Any]

# The columns of `performance`.
MEASURES = AUC, BRIER, SLOPE, INTERCEPT = range(4)
# The error left after a Newton step of this size is about its square.
SMALL_STEP = 2e-3


def performance(logits: Reals, y: Reals, *weightings: Reals) -> list[Reals]:
    """For each weighting, the four measures of each row of logits on the same row of weights."""
    residuals, variances = _weighted_derivatives(logits, y, 1.0)
    found = []
    for weights, areas in zip(weightings, _areas(logits, y, weightings), strict=True):
        start = weights * residuals, weights * variances
        brier = _dot(start[0], residuals) / weights.sum(axis=1)
        slopes, intercepts = _slopes(logits, y, weights, *start), _intercepts(logits, y, weights, *start)
        found.append(np.column_stack([areas, brier, slopes, intercepts]))
    return found


def _dot(first: Reals, second: Reals) -> Reals:
    """Row by row. Unlike a matrix product, `sum` adds in pairs, which single precision needs on long rows."""
    checkpoint()
    return (first * second).sum(axis=1)


def _areas(logits: Reals, y: Reals, weightings: tuple[Reals, ...]) -> Reals:
    """One sort of each row serves every weighting."""
    areas = np.empty((len(weightings), len(logits)))
    for row, scores in enumerate(logits):
        order = sort_order(scores)
        ordered, outcomes = gathered(scores, order), gathered(y, order)
        last_of_tie = np.append(tie_starts(ordered)[1:], len(order)) - 1
        for index, weights in enumerate(weightings):
            counts = gathered(weights[row], order).astype(np.float64)
            events = counts * outcomes
            areas[index, row] = _area(*(gathered(np.cumsum(each), last_of_tie) for each in (events, counts - events)))
    return areas


def _area(events: Reals, others: Reals) -> float:
    """By trapezoids, from the running counts at each distinct score."""
    return (events[0] * others[0] + (events[1:] - events[:-1]) @ (others[1:] + others[:-1])) / (
        2 * events[-1] * others[-1]
    )


def _weighted_derivatives(logits: Reals, y: Reals, weights: Reals | float) -> tuple[Reals, Reals]:
    """Each row's residual and variance under the logit, in the precision of `logits`."""
    checkpoint()
    risks = np.reciprocal(1 + np.exp(-logits))
    checkpoint()
    expected = weights * risks
    return weights * y - expected, expected - expected * risks


def _intercepts(logits: Reals, y: Reals, weights: Reals, residuals: Reals, variances: Reals) -> Reals:
    """The shift of all logits that makes the expected events match the observed ones."""
    shifts = np.zeros(len(logits), logits.dtype)
    for _ in range(50):
        steps = np.clip(residuals.sum(axis=1) / variances.sum(axis=1), -1, 1)
        shifts += steps
        if not (np.abs(steps) > SMALL_STEP).any():
            break
        residuals, variances = _weighted_derivatives(logits + shifts[:, None], y, weights)
    return np.where(np.abs(steps) <= SMALL_STEP, shifts, np.nan)


def _slopes(logits: Reals, y: Reals, weights: Reals, residuals: Reals, variances: Reals) -> Reals:
    """The slope of a logistic regression on the logits. Those that plain Newton steps miss get a careful fit."""
    shifts, slopes = np.zeros(len(logits), logits.dtype), np.ones(len(logits), logits.dtype)
    for _ in range(6):
        total, leaning = variances.sum(axis=1), variances * logits
        centre, excess = leaning.sum(axis=1) / total, residuals.sum(axis=1)
        steps = (_dot(residuals, logits) - centre * excess) / (_dot(leaning, logits) - total * centre**2)
        moves = np.abs(steps) + np.abs(excess / total)
        shifts, slopes = shifts + excess / total - steps * centre, slopes + steps
        if not (moves > SMALL_STEP).any():
            break
        residuals, variances = _weighted_derivatives(slopes[:, None] * logits + shifts[:, None], y, weights)
    for row in np.flatnonzero(~(moves <= SMALL_STEP) | (logits.min(axis=1) == logits.max(axis=1))):
        slopes[row] = calibration_slope(*(part.astype(np.float64) for part in (logits[row], y, weights[row])))[0]
    return slopes


def calibration_slope(logits: Reals, y: Reals, weights: Reals) -> tuple[float, float]:
    """With its standard error. It does not exist where the risks are all equal, or separate the outcomes."""
    fit = fit_binary(np.array([np.ones(len(y)), logits - logits[0]]).T, y, weights)
    if fit.undetermined is not None or not fit.converged:
        return np.nan, np.nan
    return fit.coefficients[1], np.sqrt(fit.covariance[1, 1])


def intercept_se(logits: Reals, y: Reals, weights: Reals, intercept: float) -> float:
    return _weighted_derivatives(logits + intercept, y, weights)[1].sum() ** -0.5


@dataclass(frozen=True, eq=False)
class Tested:
    """Patients, with the logits of a model that did not see them."""

    logits: Floats
    y: Floats
    weights: Floats

    def performance(self) -> Floats:
        return performance(self.logits[None], self.y, self.weights[None])[0][0]
