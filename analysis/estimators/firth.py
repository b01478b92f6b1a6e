"""Firth's penalised logistic regression, with profile intervals (Heinze and Schemper 2002)."""

from dataclasses import dataclass

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.text import msg
from analysis.estimators.algebra import Floats, gram, inverse, over_blocks, row_quadratic
from analysis.estimators.distributions import Z95, chi2_p
from analysis.estimators.firth_profiles import FixedLeverages
from analysis.estimators.fit import Fit
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import Likelihood

ALWAYS_COEFFICIENTS, MOST_COEFFICIENTS, ROWS_A_COEFFICIENT = 100, 320, 25
# Rows times coefficients squared, from which exact profiles would take several seconds.
MANY_PRODUCTS = 2e7
MOST_STEPS = 500
LONGEST_STEP = 5.0
# Newton's decrement at which the estimates, and a point of a profile, are taken as found.
SETTLED, SETTLED_ON_PROFILE = 1e-13, 1e-6


@dataclass(frozen=True, eq=False)
class _Point:
    coefficients: Floats
    # Penalised by half the log-determinant of the information.
    loglik: float
    gradient: Floats
    covariance: Floats
    # The inverse of the curvature, for Newton's step.
    stepping: Floats


def is_within_reach(rows: float, coefficients: int) -> bool:
    """Each coefficient's profile costs several fits, and many more where few rows bear on it."""
    return coefficients <= ALWAYS_COEFFICIENTS or coefficients <= min(MOST_COEFFICIENTS, rows / ROWS_A_COEFFICIENT)


class Firth:
    def __init__(self, x: Floats, y: Floats, weights: Floats | None = None) -> None:
        if not is_within_reach(len(y) if weights is None else weights.sum(), x.shape[1]):
            raise Refusal(
                msg(
                    "This model has {count} coefficients. Firth’s regression takes up to {always}, or up to {most} "
                    "with {rows} rows for each. If a term names the patient or the centre, use conditional or mixed "
                    "logistic regression instead.",
                    count=x.shape[1],
                    always=ALWAYS_COEFFICIENTS,
                    most=MOST_COEFFICIENTS,
                    rows=ROWS_A_COEFFICIENT,
                )
            )
        self.likelihood = Likelihood(x, y, weights, LOGIT)
        self.weights = np.ones(len(y)) if weights is None else weights
        self.best, maximum = self._maximise(self._evaluate(self.likelihood.null_start()), x[:0], SETTLED)
        self._statistics: dict[bytes, float] = {}
        self._quick_profiles: dict[bytes, tuple[float, float, float] | None] = {}
        self.fit = Fit(
            coefficients=self.best.coefficients,
            covariance=self.best.covariance,
            loglik=self.best.loglik,
            n=self.likelihood.n,
            rank=x.shape[1],
            converged=not np.isnan(maximum),
        )

    def ratio_statistic(self, contrasts: Floats) -> float:
        """The penalised likelihood-ratio chi-square for "these contrasts are all zero"."""
        if len(contrasts) == 1 and (quick := self._quick_profile(contrasts[0])):
            return quick[2]
        key = contrasts.tobytes()
        if key not in self._statistics:
            start = self._evaluate(self._moved(self.best.coefficients, self.best.covariance, contrasts, 0))
            # Under separation that start can be worse than giving every patient a risk of one half.
            if start.loglik < -self.likelihood.n * np.log(2):
                start = self._evaluate(np.zeros(contrasts.shape[1]))
            _, maximum = self._maximise(start, contrasts, SETTLED_ON_PROFILE)
            self._statistics[key] = float(np.maximum(2 * (self.best.loglik - maximum), 0))
        return self._statistics[key]

    def profile(self, contrast: Floats) -> tuple[float, float, float]:
        """A contrast's 95% profile interval, and its likelihood-ratio p."""
        p = float(chi2_p(self.ratio_statistic(contrast[None]), 1))
        if quick := self._quick_profile(contrast):
            return quick[0], quick[1], p
        return self._limit(contrast, -1), self._limit(contrast, 1), p

    @cached_property
    def _fixed_leverages(self) -> FixedLeverages:
        return FixedLeverages(self.likelihood, self.best.coefficients, self.best.covariance)

    def _quick_profile(self, contrast: Floats) -> tuple[float, float, float] | None:
        if self.likelihood.x.size * len(contrast) < MANY_PRODUCTS or not self.fit.converged:
            return None
        size = np.abs(contrast).max()
        key = (contrast / size + 0).tobytes()
        if key not in self._quick_profiles:
            self._quick_profiles[key] = self._fixed_leverages.profile(contrast / size)
        found = self._quick_profiles[key]
        return found and (found[0] * size, found[1] * size, found[2])

    def _limit(self, contrast: Floats, side: int) -> float:
        """Newton's method on the root of the deviance, which is nearly linear in the distance from the estimate."""
        point, estimate = self.best, float(contrast @ self.best.coefficients)
        distance = Z95 * float(np.sqrt(contrast @ point.covariance @ contrast))
        inside, outside = 0.0, np.inf
        for _ in range(60):
            start = self._moved(point.coefficients, self.best.covariance, contrast[None], estimate + side * distance)
            reached, maximum = self._maximise(self._evaluate(start), contrast[None], SETTLED_ON_PROFILE)
            if np.isnan(maximum):
                distance = (inside + distance) / 2
                continue
            point, root = reached, np.sqrt(max(2 * (self.best.loglik - maximum), 1e-12))
            inside, outside = (distance, outside) if root < Z95 else (inside, distance)
            along = self.best.covariance @ contrast
            slope = -side * (point.gradient @ along) / (contrast @ along) / root
            proposal = distance + (Z95 - root) / slope
            if abs(root - Z95) < 2e-3:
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
        loglik, gradient, information = self.likelihood.evaluate(coefficients)
        try:
            covariance = inverse(information)
        except np.linalg.LinAlgError:
            # So far out, every risk has rounded to 0 or 1, and the penalty is infinite.
            return _Point(coefficients, -np.inf, gradient, information, information)
        curvatures, leverages = np.empty((2, len(x)))

        def penalty_gradient(rows: slice) -> tuple[Floats]:
            _, excess, variances = LOGIT.derivatives(x[rows] @ coefficients, np.array(0.5))
            leverages[rows] = variances * row_quadratic(x[rows], covariance)
            curvatures[rows] = self.weights[rows] * (1 + leverages[rows]) * variances
            return ((self.weights[rows] * leverages[rows] * excess) @ x[rows],)

        gradient += over_blocks(x, penalty_gradient)[0]
        # The penalty curves the likelihood as would h more patients in each row: negligibly, where h is small.
        stepping = covariance if leverages.max() < 0.02 else inverse(gram(x, curvatures))
        return _Point(coefficients, loglik + np.linalg.slogdet(information)[1] / 2, gradient, covariance, stepping)

    def _maximise(self, point: _Point, fixed: Floats, settled: float) -> tuple[_Point, float]:
        """Climb, leaving the contrasts in `fixed` as they are. Returns the last point, and the maximum or NaN."""
        for _ in range(MOST_STEPS if np.isfinite(point.loglik) else 0):
            step = self._moved(point.stepping @ point.gradient, point.stepping, fixed, 0)
            decrement = float(point.gradient @ step)
            if decrement < settled:
                return point, point.loglik + decrement / 2
            step *= min(1.0, LONGEST_STEP / np.abs(self.likelihood.x @ step).max())
            for _ in range(30):
                reached = self._evaluate(point.coefficients + step)
                if reached.loglik >= point.loglik - 1e-12 * abs(point.loglik):
                    break
                step /= 2
            point = reached
        return point, np.nan
