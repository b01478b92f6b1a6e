"""Firth's penalised logistic regression, with profile intervals (Heinze and Schemper 2002)."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import Floats, gram, inverse, row_quadratic
from analysis.estimators.distributions import Z95, chi2_p
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import BinaryFit, Likelihood

MOST_STEPS = 500
LONGEST_STEP = 5.0


@dataclass(frozen=True, eq=False)
class _Point:
    coefficients: Floats
    # Penalised by half the log-determinant of the information.
    loglik: float
    gradient: Floats
    covariance: Floats
    curvatures: Floats


class Firth:
    def __init__(self, x: Floats, y: Floats, weights: Floats | None = None) -> None:
        self.likelihood = Likelihood(x, y, weights, LOGIT)
        self.weights = np.ones(len(y)) if weights is None else weights
        self.best, converged = self._maximise(self.likelihood.null_start(), np.zeros((0, x.shape[1])))
        self.fit = BinaryFit(
            coefficients=self.best.coefficients,
            covariance=self.best.covariance,
            loglik=self.best.loglik,
            n=self.likelihood.n,
            rank=x.shape[1],
            converged=converged,
        )

    def ratio_statistic(self, contrasts: Floats) -> float:
        """The penalised likelihood-ratio chi-square for "these contrasts are all zero"."""
        start = self._moved(self.best.coefficients, self.best.covariance, contrasts, 0)
        point, converged = self._maximise(start, contrasts)
        return max(0.0, 2 * (self.best.loglik - point.loglik)) if converged else np.nan

    def profile(self, contrast: Floats) -> tuple[float, float, float]:
        """A contrast's 95% profile interval, and its likelihood-ratio p."""
        p = float(chi2_p(self.ratio_statistic(contrast[None]), 1))
        return self._limit(contrast, -1), self._limit(contrast, 1), p

    def _limit(self, contrast: Floats, side: int) -> float:
        """Newton's method on the root of the deviance, which is nearly linear in the distance from the estimate."""
        point, estimate = self.best, contrast @ self.best.coefficients
        distance = Z95 * np.sqrt(contrast @ point.covariance @ contrast)
        inside, outside = 0.0, np.inf
        for _ in range(60):
            start = self._moved(point.coefficients, self.best.covariance, contrast[None], estimate + side * distance)
            point, _ = self._maximise(start, contrast[None])
            root = np.sqrt(max(2 * (self.best.loglik - point.loglik), 1e-12))
            inside, outside = (distance, outside) if root < Z95 else (inside, distance)
            along = self.best.covariance @ contrast
            slope = -side * (point.gradient @ along) / (contrast @ along) / root
            proposal = distance + (Z95 - root) / slope
            if abs(root - Z95) < 1e-4:
                return float(estimate + side * proposal)
            usable = inside < proposal < min(outside, 2 * distance)
            distance = proposal if usable else min((inside + outside) / 2, 2 * distance)
        return np.nan

    @staticmethod
    def _moved(vector: Floats, covariance: Floats, contrasts: Floats, target: float) -> Floats:
        """The nearest vector, in the metric of the covariance, whose contrasts equal `target`."""
        along = covariance @ contrasts.T
        return vector + along @ np.linalg.solve(contrasts @ along, target - contrasts @ vector)

    def _evaluate(self, coefficients: Floats) -> _Point:
        x = self.likelihood.x
        predictor = x @ coefficients
        terms, scores, variances = LOGIT.derivatives(predictor, self.likelihood.y)
        information = gram(x, self.weights * variances)
        covariance = inverse(information)
        leverages = self.weights * variances * row_quadratic(x, covariance)
        loglik = self.weights @ terms + np.linalg.slogdet(information)[1] / 2
        gradient = x.T @ (self.weights * scores + leverages * (0.5 - LOGIT.risk(predictor)))
        return _Point(coefficients, loglik, gradient, covariance, (self.weights + leverages) * variances)

    def _maximise(self, start: Floats, fixed: Floats) -> tuple[_Point, bool]:
        """Climb from `start`, leaving the contrasts in `fixed` as they are there."""
        x, point = self.likelihood.x, self._evaluate(start)
        for _ in range(MOST_STEPS):
            covariance = inverse(gram(x, point.curvatures))
            step = self._moved(covariance @ point.gradient, covariance, fixed, 0)
            if point.gradient @ step < 1e-13:
                return point, True
            step *= min(1.0, LONGEST_STEP / np.abs(x @ step).max())
            for _ in range(20):
                reached = self._evaluate(point.coefficients + step)
                if reached.loglik >= point.loglik - 1e-12 * abs(point.loglik):
                    break
                step /= 2
            point = reached
        return point, False
