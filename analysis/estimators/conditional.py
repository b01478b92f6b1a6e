"""Exact conditional logistic regression, in time that grows only with the number of rows.

A stratum's likelihood is that of independent outcomes divided by the probability of its number of events. That
probability is a Fourier coefficient of ∏(1 − p + pω). Once the stratum's intercept is set so that the number of
events is the expected one, a few dozen frequencies give it to full precision, whatever the stratum's size.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import gram
from analysis.estimators.batches import Batch, batches, weighted_sums
from analysis.estimators.grouping import standardiser
from analysis.estimators.links import LOGIT, risks_in_place
from analysis.estimators.trust_region import Expansion, minimise

LOST_INFORMATION = 1e-6
REDUCED_DEVIANCE_ERROR = 1e-8
NEWTON_STEPS = 4


class _Strata:
    """One batch of strata. Arrays are places by strata, after the frequencies where they have any."""

    def __init__(self, batch: Batch, columns: np.ndarray, y: np.ndarray) -> None:
        self._batch, self._columns, self._y = batch, columns, batch.take(y)
        self._events = self._y.sum(axis=0).astype(np.intp)
        self._log_odds = np.log(self._events / (batch.real.sum(axis=0) - self._events))
        # A place with no risk changes nothing.
        self._padding = np.where(batch.real, 0, -1e30)

    def _balanced(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Predictors and risks at which each stratum expects its own events, nearly. Any intercepts would be right."""
        eta, shift = (self._columns @ point).reshape(self._y.shape), self._log_odds
        low, high = shift - eta.max(axis=0), shift - eta.min(axis=0)
        eta += self._padding
        for attempt in range(60):
            checkpoint()
            risks = risks_in_place(eta + shift)
            excess = risks.sum(axis=0) - self._events
            if np.abs(excess).max() < 0.25:
                break
            low, high = np.where(excess < 0, shift, low), np.where(excess < 0, high, shift)
            newton = shift - excess / ((risks - risks**2).sum(axis=0) + 1e-9)
            shift = np.where((low <= newton) & (newton <= high) & (attempt < NEWTON_STEPS), newton, (low + high) / 2)
        return eta + shift, risks

    def _spectrum(self, risks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The frequencies that matter, and their terms in the probability of each stratum's events."""
        variance = (risks - risks**2).sum(axis=0)
        # By Bernstein's inequality, counts this far from the mean have a probability under 1e-17. An odd period
        # avoids ω = −1, where a factor can vanish.
        period = int(min(len(risks), 28 + 9 * np.sqrt(variance.max()))) | 1
        roots, orders = np.exp(2j * np.pi * np.arange(period) / period), np.arange(period // 2 + 1)
        # A term's modulus is at most exp(−variance × (1 − cos angle)).
        orders = orders[variance.min() * (1 - roots[orders].real) < 36]
        turns, terms = roots[orders, None, None], roots[np.outer(orders, -self._events) % period] * (2 / period)
        terms[0] /= 2
        for some in self._batch.layers(len(orders)):
            terms[some] *= (1 + risks * (turns[some] - 1)).prod(axis=1)
        return turns, terms

    def evaluate(self, point: np.ndarray, order: int) -> list[np.ndarray]:
        """The log-likelihood and, up to this order, the score and the information."""
        eta, risks = self._balanced(point)
        turns, terms = self._spectrum(risks)
        probabilities = terms.real.sum(axis=0)
        found = [LOGIT.derivatives(eta, self._y)[0].sum() - np.log(probabilities).sum()]
        if order > 0:
            shares, chances = (terms / probabilities)[:, None], np.zeros_like(risks)
            for some in self._batch.layers(len(turns)):
                chances += (shares[some] * _turned(risks, turns[some])).real.sum(axis=0)
            found.append((self._y - chances).ravel() @ self._columns)
        if order > 1:
            found.append(self._information(risks, turns, shares, chances))
        return found

    def _information(self, risks: np.ndarray, turns: np.ndarray, shares: np.ndarray, chances: np.ndarray) -> np.ndarray:
        """The variance of the columns' sums over events, given each row's chance of being one of them."""
        weights, information = np.zeros_like(risks), np.zeros((self._columns.shape[1],) * 2)
        for some in self._batch.layers(len(turns)):
            turned = _turned(risks, turns[some])
            weights += (shares[some] * (turned - turned * turned)).real.sum(axis=0)
            deviations = np.sqrt(shares[some]) * (turned - chances)
            for sign, part in ((1, deviations.real), (-1, deviations.imag)):
                sums = weighted_sums(self._columns, part).reshape(-1, len(information))
                information += sign * (sums.T @ sums)
        signed = weights.ravel()
        below = signed < 0
        return information + gram(self._columns, signed * ~below) - gram(self._columns[below], -signed[below])


def _turned(risks: np.ndarray, turns: np.ndarray) -> np.ndarray:
    turned = risks * turns
    return np.divide(turned, turned + (1 - risks), out=turned)


@dataclass(frozen=True)
class _Deviance:
    strata: Sequence[_Strata]
    basis: np.ndarray
    """The directions in which the coefficients may move."""

    def evaluate(self, point: np.ndarray, order: int) -> list[np.ndarray]:
        totals = self.strata[0].evaluate(point, order)
        for part in self.strata[1:]:
            totals = [total + own for total, own in zip(totals, part.evaluate(point, order), strict=True)]
        return totals

    def value(self, point: np.ndarray) -> float:
        return -2 * float(self.evaluate(point, 0)[0])

    def expand(self, point: np.ndarray) -> Expansion:
        _, score, information = self.evaluate(point, 2)
        return Expansion(point, self.basis, -2 * score @ self.basis, 2 * self.basis.T @ information @ self.basis)


class ConditionalFit:
    """Every stratum has both outcomes, and `centred` has full rank and a mean of zero within each."""

    def __init__(self, centred: np.ndarray, y: np.ndarray, strata: np.ndarray) -> None:
        self._transform = transform = standardiser(centred)
        parts = [_Strata(batch, batch.columns(centred, transform), y) for batch in batches(strata)]
        self._deviance, origin = _Deviance(parts, np.eye(len(transform))), np.zeros(len(transform))
        self._minimum = minimise(self._deviance, origin)
        self._uncertainty = self._minimum.expansion.covariance()
        curvatures, axes = np.linalg.eigh(self._minimum.expansion.hessian)
        flat, spreads = (
            transform @ axes[:, curvatures < LOST_INFORMATION],
            np.linalg.norm(np.linalg.inv(transform), axis=0),
        )
        self.coefficients, self.covariance = (
            transform @ self._minimum.point,
            transform @ self._uncertainty @ transform.T,
        )
        self.log_likelihood, self.null_log_likelihood = -self._minimum.value / 2, -self._deviance.value(origin) / 2
        # A column for each direction in which separation sends the coefficients to infinity.
        self.undetermined = np.where(np.abs(flat) * spreads[:, None] > 1e-3, flat, 0)
        self.converged = self._minimum.converged

    def log_likelihood_without(self, contrasts: np.ndarray) -> float:
        """The greatest log-likelihood at which these independent combinations of the coefficients are zero."""
        constraints = contrasts @ self._transform
        if len(constraints) == len(self._transform):
            return self.null_log_likelihood
        if not self.undetermined.size and (found := self._climb_with_own_curvature(constraints)) is not None:
            return found
        basis = np.linalg.qr(constraints.T, mode="complete").Q[:, len(constraints) :]
        return -minimise(_Deviance(self._deviance.strata, basis), np.zeros(len(basis))).value / 2

    def _climb_with_own_curvature(self, constraints: np.ndarray) -> float | None:
        """Newton's method on the full model's information, which saves computing any; None if that is too far off."""
        point, loaded = self._minimum.point, constraints @ self._uncertainty
        pull = np.linalg.solve(loaded @ constraints.T, loaded)
        distances = constraints @ point
        previous, point = distances @ np.linalg.solve(loaded @ constraints.T, distances), point - distances @ pull
        while True:
            log_likelihood, score = self._deviance.evaluate(point, 1)
            step = self._uncertainty @ score - (loaded @ score) @ pull
            gain = abs(float(step @ score))
            # The gain is foreseen about as well as the last one was.
            if gain**3 <= REDUCED_DEVIANCE_ERROR**2 * previous or gain < 1e-12:
                return float(log_likelihood + gain / 2)
            if not gain < previous / 4:
                return None
            point, previous = point + step, gain
