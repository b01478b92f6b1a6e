"""Exact conditional logistic regression, in time that grows only with the number of rows.

A stratum's likelihood is that of independent outcomes divided by the probability of its number of events. That
probability is a Fourier coefficient of ∏(1 − p + pω). Once the stratum's intercept is set so that the number of
events is the expected one, a few dozen frequencies give it to full precision, whatever the stratum's size.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from analysis.estimators.grouping import Runs, standardiser
from analysis.estimators.links import LOGIT
from analysis.estimators.trust_region import Expansion, minimise
from analysis.progress import checkpoint

LOST_INFORMATION = 1e-6


@dataclass(frozen=True)
class ConditionalFit:
    coefficients: np.ndarray
    covariance: np.ndarray
    log_likelihood: float
    null_log_likelihood: float
    undetermined: np.ndarray
    """A column for each direction in which separation sends the coefficients to infinity."""
    converged: bool


class _Likelihood:
    def __init__(self, runs: Runs, columns: np.ndarray, y: np.ndarray) -> None:
        self._runs, self._columns, self._y, self._events = runs, columns, y, runs.total(y)

    def _balanced(self, eta: np.ndarray) -> np.ndarray:
        """Add the intercepts that make each stratum expect its own events, nearly; any gives the same likelihood."""
        runs = self._runs
        odds = np.log(self._events / (runs.sizes - self._events))
        low, high = odds - np.maximum.reduceat(eta, runs.starts), odds - np.minimum.reduceat(eta, runs.starts)
        for _ in range(60):
            checkpoint()
            middle = (low + high) / 2
            shifted = eta + runs.spread(middle)
            excess = runs.total(expit(shifted)) - self._events
            if np.abs(excess).max() < 0.25:
                break
            low, high = np.where(excess < 0, middle, low), np.where(excess < 0, high, middle)
        return shifted

    def _spectrum(self, risks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The frequencies that matter, and their terms in the probability of the events: frequencies by strata."""
        runs = self._runs
        variance = runs.total(risks * (1 - risks))
        # By Bernstein's inequality, counts this far from the mean have a probability under 1e-17. An odd period
        # avoids ω = −1, where a factor can vanish.
        period = np.minimum(runs.sizes + 1, 28 + 9 * np.sqrt(variance)).astype(int) | 1
        orders = np.arange(min(period.max() // 2, 40) + 1)[:, None]
        angles = 2 * np.pi * orders / period
        # A term's modulus is at most exp(−variance × (1 − cos angle)).
        counted = (orders <= period // 2) & (variance * (1 - np.cos(angles)) < 36)
        orders, angles, counted = (each[counted.any(axis=1)] for each in (orders, angles, counted))
        terms = np.where(orders == 0, 1, 2) * counted / period * np.exp(-1j * angles * self._events)
        turns = np.exp(1j * angles)
        for term, turn in zip(terms, turns, strict=True):
            checkpoint()
            term *= np.multiply.reduceat(1 + risks * runs.spread(turn - 1), runs.starts)
        return turns, terms

    def value(self, point: np.ndarray) -> float:
        eta = self._balanced(point @ self._columns)
        probabilities = self._spectrum(expit(eta))[1].real.sum(axis=0)
        return -2 * float(LOGIT.derivatives(eta, self._y)[0].sum() - np.log(probabilities).sum())

    def expand(self, point: np.ndarray) -> Expansion:
        """The score and information are the conditional mean and variance of the columns' sums over events."""
        runs, columns = self._runs, self._columns
        risks = expit(self._balanced(point @ columns))
        turns, terms = self._spectrum(risks)
        means, weights = np.zeros((len(columns), len(runs.sizes))), np.zeros(len(risks))
        information = np.zeros((len(columns), len(columns)))
        for turn, share in zip(turns, terms / terms.real.sum(axis=0), strict=True):
            checkpoint()
            turned = risks * runs.spread(turn)
            turned /= 1 - risks + turned
            sums = runs.total(columns * (turned - self._y))
            means += (share * sums).real
            information += ((share * sums) @ sums.T).real
            weights += (runs.spread(share) * turned * (1 - turned)).real
        information += (columns * weights) @ columns.T - means @ means.T
        return Expansion(point, np.eye(len(point)), 2 * means.sum(axis=1), 2 * information)


def fit_conditional(x: np.ndarray, y: np.ndarray, strata: np.ndarray) -> ConditionalFit:
    """Every stratum has both outcomes, and `x` has full rank within strata."""
    runs, order = Runs.gather(strata)
    centred = runs.centre(x.T.take(order, axis=1))
    transform = standardiser(centred.T)
    likelihood, origin = _Likelihood(runs, transform.T @ centred, y[order]), np.zeros(x.shape[1])
    minimum = minimise(likelihood, origin)
    curvatures, axes = np.linalg.eigh(minimum.expansion.hessian)
    flat = transform @ axes[:, curvatures < LOST_INFORMATION]
    return ConditionalFit(
        coefficients=transform @ minimum.point,
        covariance=transform @ minimum.expansion.covariance() @ transform.T,
        log_likelihood=-minimum.value / 2,
        null_log_likelihood=-likelihood.value(origin) / 2,
        undetermined=np.where(np.abs(flat) * centred.std(axis=1)[:, None] > 1e-3, flat, 0),
        converged=minimum.converged,
    )
