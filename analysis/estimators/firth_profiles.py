"""Firth's profiles in a large model, at the cost of one determinant a limit.

With the leverages held fixed, the penalty is that of h/2 more events and as many non-events in each row. That
likelihood is cheap to maximise, and its maximum lies so near the true one that the true value there is enough.
"""

import numpy as np

from analysis.estimators.algebra import Floats, inverse, over_blocks, row_quadratic
from analysis.estimators.distributions import Z95
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import Likelihood

MOST_STEPS, SETTLED = 12, 2e-3
# How far the fixed leverages may misjudge the fall of the likelihood, and a first guess miss its limit, as shares.
MOST_MISMATCH, MOST_MISS = 0.12, 0.12


class FixedLeverages:
    def __init__(self, likelihood: Likelihood, coefficients: Floats, covariance: Floats) -> None:
        x, self._coefficients, self._likelihood = likelihood.x, coefficients, likelihood
        self._counts = np.ones(len(x)) if likelihood.weights is None else likelihood.weights
        leverages = LOGIT.slope(x @ coefficients) * row_quadratic(x, covariance)
        shares = (likelihood.y + leverages / 2) / (1 + leverages)
        self._padded = Likelihood(x, shares, self._counts * (1 + leverages), LOGIT)
        self._padded_top, _, information = self._padded.evaluate(coefficients)
        self._stepping = inverse(information)
        # On columns of unit information, single precision gives the log-determinant to five decimals, twice as fast.
        self._whitened = np.ascontiguousarray(x @ np.linalg.cholesky(covariance), np.float32)
        self._top = self._penalised(coefficients)

    def profile(self, contrast: Floats) -> tuple[float, float, float] | None:
        """The 95% limits, and the likelihood-ratio statistic for zero. None where this short cut is not accurate."""
        along, estimate = self._stepping @ contrast, float(contrast @ self._coefficients)
        reach = Z95 * np.sqrt(contrast @ along)
        distances = np.array([-reach, reach, -estimate][: 2 + (abs(estimate) > reach)])
        roots = self._roots(contrast, along / (contrast @ along), distances)
        if roots is None or np.abs(np.abs(roots[:2]) / Z95 - 1).max() > MOST_MISS:
            return None
        # The signed root of the deviance is nearly linear in the distance.
        slope, bend = (roots[1] - roots[0]) / (2 * reach), (roots[1] + roots[0]) / (2 * reach**2)
        limits = np.array([-Z95, Z95])
        low, high = estimate + 2 * limits / (slope + np.sqrt(slope**2 + 4 * bend * limits))
        return low, high, float(roots[2] if len(roots) > 2 else estimate * (slope - bend * estimate)) ** 2

    def _roots(self, contrast: Floats, along: Floats, distances: Floats) -> Floats | None:
        points = self._coefficients + np.outer(distances, along)
        for _ in range(MOST_STEPS):
            values, gradients = self._padded.evaluate_many(points)
            steps = gradients @ self._stepping
            steps -= np.outer(steps @ contrast, along)
            points, gains = points + steps, np.einsum("ij,ij->i", gradients, steps) / 2
            if (gains < SETTLED * (self._padded_top - values)).all():
                falls = self._top - np.array([self._penalised(point) for point in points])
                mismatch = np.abs((self._padded_top - values - gains) / falls - 1)
                return np.sign(distances) * np.sqrt(2 * falls) if (mismatch < MOST_MISMATCH).all() else None
        return None

    def _penalised(self, coefficients: Floats) -> float:
        terms, _, variances = LOGIT.derivatives(self._likelihood.x @ coefficients, self._likelihood.y)
        roots = np.sqrt(self._counts * variances).astype(np.float32)[:, None]

        def of_block(rows: slice) -> tuple[Floats]:
            block = self._whitened[rows] * roots[rows]
            return (np.dot(block.T, block),)

        (information,) = over_blocks(self._likelihood.x, of_block)
        return float(self._counts @ terms + np.linalg.slogdet(information.astype(np.float64))[1] / 2)
