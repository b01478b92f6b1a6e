"""Firth's penalty on the partial likelihood, with profile intervals (Heinze and Schemper 2001)."""

from collections import deque
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from analysis.estimators.algebra import Floats, inverse, row_quadratic
from analysis.estimators.distributions import Z95, chi2_p
from analysis.estimators.newton import Evaluation, Maximum, maximise
from analysis.estimators.survival.partial import Partial, Point
from analysis.estimators.survival.risk_sets import Mask

SETTLED, SETTLED_ON_PROFILE = 1e-9, 1e-7
REMEMBERED = 6


@dataclass(frozen=True, eq=False)
class PenalisedPartial:
    """With a `basis`, the coefficients are held to `origin` plus its combinations."""

    partial: Partial
    origin: Floats | float = 0
    basis: Floats | None = None
    # The latest coefficients, each with its gradient.
    _trail: deque[tuple[Floats, Floats]] = field(default_factory=lambda: deque(maxlen=REMEMBERED))

    def evaluate(self, coefficients: Floats) -> Evaluation:
        basis = np.eye(len(coefficients)) if self.basis is None else self.basis
        point = self.partial.at(self.origin + basis @ coefficients)
        information = point.information()
        try:
            gradient = point.residuals @ self.partial.x + _penalty_gradient(point, inverse(information))
        except np.linalg.LinAlgError:
            return -np.inf, coefficients, np.eye(len(coefficients))
        self._trail.append((coefficients, gradient @ basis))
        curvature = basis.T @ information @ basis
        # With few events the penalty curves as much as the likelihood. BFGS's updates learn that from the last steps.
        for (start, slope), (end, next_slope) in pairwise(self._trail):
            step, fall = end - start, slope - next_slope
            if (pushed := curvature @ step) @ step < 10 * (step @ fall):
                curvature = (
                    curvature + np.outer(fall, fall) / (step @ fall) - np.outer(pushed, pushed) / (pushed @ step)
                )
        return point.loglik + np.linalg.slogdet(information)[1] / 2, gradient @ basis, curvature

    def longest_move(self, step: Floats) -> float:
        return self.partial.longest_move(step if self.basis is None else self.basis @ step)

    def separated(self) -> Mask:
        return np.zeros(0, bool)

    def separated_along(self, step: Floats) -> None:
        return None


def _penalty_gradient(point: Point, covariance: Floats) -> Floats:
    """Half the third central moments of the columns within the risk sets, contracted with the covariance."""
    partial, x, (at_risk, failing) = point.partial, point.partial.x, point.sums
    means = ((at_risk[:, partial.slots] - partial.shares * failing[:, partial.slots]) / point.denominators).T
    drifts = np.array([partial.sets.accrued(whole, -spared) for whole, spared in zip(*point.drifts, strict=True)])
    drifts = drifts.reshape(x.T.shape) * point.relative * partial.sets.spells.counts
    squares = row_quadratic(x, covariance)
    crossed = np.einsum("ij,ji->i", x @ covariance, drifts)
    centres = (partial.weights * row_quadratic(means, covariance)) @ means
    return ((point.expected * squares - 2 * crossed) @ x - drifts @ squares + 2 * centres) / 2


@dataclass(frozen=True, eq=False)
class Profiles:
    partial: Partial
    best: Maximum
    # Contrasts are given over every column, of which these have a coefficient.
    kept: Mask

    def ratio_statistic(self, contrasts: Floats) -> float:
        return self._fall(contrasts[:, self.kept], 0)

    def profile(self, contrast: Floats) -> tuple[float, float, float]:
        contrast = contrast[self.kept]
        return self._limit(contrast, -1), self._limit(contrast, 1), float(chi2_p(self._fall(contrast[None], 0), 1))

    def _fall(self, contrasts: Floats, target: float) -> float:
        """Twice the loss of penalised likelihood when the contrasts are held at `target`."""
        best, along = self.best, self.best.covariance @ contrasts.T
        origin = best.coefficients + along @ np.linalg.pinv(contrasts @ along) @ (
            target - contrasts @ best.coefficients
        )
        root = np.linalg.cholesky(best.covariance)
        basis = root @ np.linalg.qr((contrasts @ root).T, mode="complete").Q[:, len(contrasts) :]
        held = PenalisedPartial(self.partial, origin, basis)
        found = maximise(held, np.zeros(basis.shape[1]), near_enough=SETTLED_ON_PROFILE)
        assert isinstance(found, Maximum)
        return max(2 * (best.loglik - found.loglik), 0) if found.converged else np.nan

    def _limit(self, contrast: Floats, side: int) -> float:
        """The secant method on the root of the fall, which is nearly linear in the distance from the estimate."""
        estimate = float(contrast @ self.best.coefficients)
        before, root_before, distance = 0.0, 0.0, Z95 * float(np.sqrt(contrast @ self.best.covariance @ contrast))
        for _ in range(40):
            root = np.sqrt(self._fall(contrast[None], estimate + side * distance))
            if not np.isfinite(root):
                distance = (before + distance) / 2
                continue
            step = (Z95 - root) * (distance - before) / (root - root_before)
            before, root_before, distance = distance, root, distance + np.clip(step, -distance / 2, distance)
            if abs(root - Z95) < 1e-3:
                return estimate + side * distance
        return np.nan
