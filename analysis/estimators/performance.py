"""How well predicted risks match outcomes: discrimination, accuracy and calibration, for many models at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from analysis.core.pieces import gathered, sort_order, tie_starts
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.logistic import fit_binary
from analysis.estimators.roc import Roc

# In single or double precision.
Reals = NDArray[Any]

# The columns of `performance`.
AUC, BRIER, SLOPE, INTERCEPT, DXY, NAGELKERKE = range(6)
# The exponential of a larger one overflows in single precision.
LARGEST_LOGIT = 80
# The error left after a Newton step of this size is about its square.
SMALL_STEP = 2e-3


def performance(logits: Reals, y: Reals, *weightings: Reals) -> list[Reals]:
    """For each weighting, the measures of each row of logits on the same row of weights, in the precision of these."""
    precision = weightings[0].dtype
    logits, y = logits.astype(precision, copy=False).clip(-LARGEST_LOGIT, LARGEST_LOGIT), y.astype(precision)
    residuals, variances = _weighted_derivatives(logits, y, 1.0)
    found = []
    for weights, areas in zip(weightings, _areas(logits, y, weightings), strict=True):
        start = weights * residuals, weights * variances
        brier = _dot(start[0], residuals) / weights.sum(axis=1)
        shifts, slopes = _recalibration(logits, y, weights, *start)
        explained = _nagelkerke(slopes[:, None] * logits + shifts[:, None], y, weights)
        intercepts = _intercepts(logits, y, weights, *start)
        found.append(np.column_stack([areas, brier, slopes, intercepts, 2 * areas - 1, explained]))
    return found


def _nagelkerke(logits: Reals, y: Reals, weights: Reals) -> Reals:
    """Of logits already recalibrated, as in R's rms."""
    n, events = weights.sum(axis=1), _dot(weights, y)
    against = np.minimum(logits * (1 - 2 * y), LARGEST_LOGIT)
    loglik, null = (
        -_dot(weights, np.log(1 + np.exp(against))),
        xlogy(events, events / n) + xlogy(n - events, 1 - events / n),
    )
    return np.expm1(2 * (null - loglik) / n) / np.expm1(2 * null / n)


def measured_performance(predictions: Reals, y: Reals, weights: Reals) -> Reals:
    """For each row of predictions of a measurement: R², the root mean squared error, the slope and the mean error."""
    shares = weights / weights.sum(axis=1, keepdims=True, dtype=np.float64)
    errors, observed = y - predictions, y - _dot(shares, y)[:, None]
    predicted, squared = predictions - _dot(shares, predictions)[:, None], _dot(shares, errors**2)
    slopes = np.where(
        np.ptp(predictions, axis=1) > 0, _dot(shares * predicted, observed) / _dot(shares, predicted**2), np.nan
    )
    return np.column_stack([1 - squared / _dot(shares, observed**2), np.sqrt(squared), slopes, _dot(shares, errors)])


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


def _recalibration(logits: Reals, y: Reals, weights: Reals, residuals: Reals, variances: Reals) -> tuple[Reals, Reals]:
    """The intercepts and slopes of a logistic regression on the logits. Where plain steps fail, a careful fit."""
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
        shifts[row], slopes[row], _ = calibration_line(
            *(part.astype(np.float64) for part in (logits[row], y, weights[row]))
        )
    return shifts, slopes


def calibration_line(logits: Reals, y: Reals, weights: Reals) -> tuple[float, float, float]:
    """Its intercept, its slope and the slope's error. There is none where risks are all equal, or separate outcomes."""
    fit = fit_binary(np.array([np.ones(len(y)), logits - logits[0]]).T, y, weights)
    if fit.undetermined is not None or not fit.converged:
        return np.nan, np.nan, np.nan
    level, slope = fit.coefficients
    return level - slope * logits[0], slope, np.sqrt(fit.covariance[1, 1])


def intercept_se(logits: Reals, y: Reals, weights: Reals, intercept: float) -> float:
    return _weighted_derivatives(logits + intercept, y, weights)[1].sum() ** -0.5


def net_benefits(roc: Roc, thresholds: Floats) -> tuple[Floats, Floats]:
    """Of treating the patients whose risk reaches each threshold, and of treating everyone."""
    count, harm = roc.true_positives[0] + roc.false_positives[0], thresholds / (1 - thresholds)
    treated = np.searchsorted(roc.scores, thresholds)
    own, everyone = ((roc.true_positives[at] - harm * roc.false_positives[at]) / count for at in (treated, 0))
    return own, everyone
