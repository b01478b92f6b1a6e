"""Profile-likelihood intervals of the random effects' standard deviations (Venzon and Moolgavkar 1988).

A point of a profile is the minimum of the deviance plus a quadratic penalty that pulls the SD towards a target: the
method of multipliers. The penalty's slope there is the profile's, for Newton's step to the next target.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.estimators.distributions import Z95
from analysis.estimators.trust_region import Expansion, Objective, minimise

# Below this standard error of log SD, the other parameters follow a straight line along the profile.
NEARLY_QUADRATIC = 0.08
STIFFNESS, NEAR_ENOUGH, ROOT_ERROR = 30.0, 2e-3, 0.03
# An upper limit past this many times the first guess is infinite.
UNBOUNDED = 300


@dataclass(frozen=True)
class RandomSd:
    """One effect's SD at a point: the length of `rows` times the point, times σ in a model that has one.

    With no rows it is `sigma` alone, which can be any positive function of the point.
    """

    rows: np.ndarray | None
    sigma: Callable[[np.ndarray], float] = lambda _: 1.0
    log_sigma_slopes: Callable[[Expansion], np.ndarray | float] = lambda _: 0.0

    def __call__(self, point: np.ndarray) -> float:
        return self.sigma(point) * (1 if self.rows is None else float(np.linalg.norm(self.rows @ point)))

    def variance_derivatives(self, at: Expansion) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and, but for the curvature of log σ, the Hessian of the variance."""
        row, slopes = np.ones(1), np.zeros((1, at.basis.shape[1]))
        if self.rows is not None:
            row, slopes = self.rows @ at.origin, self.rows @ at.basis
        slopes = slopes + np.outer(row, self.log_sigma_slopes(at))
        scale = 2 * self.sigma(at.origin) ** 2
        return scale * row @ slopes, scale * slopes.T @ slopes


@dataclass(frozen=True)
class _Penalised:
    deviance: Objective
    sd: RandomSd
    target: float
    stiffness: float

    def value(self, point: np.ndarray) -> float:
        value = self.deviance.value(point)
        return value + self.stiffness * (self.sd(point) - self.target) ** 2 if np.isfinite(value) else value

    def expand(self, point: np.ndarray) -> Expansion:
        at = self.deviance.expand(point)
        (gradient, hessian), sd = self.sd.variance_derivatives(at), max(self.sd(at.origin), 1e-3 * self.target, 1e-100)
        slope, curvature = self.stiffness * (1 - self.target / sd), self.stiffness * self.target / (2 * sd**3)
        hessian = slope * hessian + curvature * np.outer(gradient, gradient)
        return Expansion(at.origin, at.basis, at.gradient + slope * gradient, at.hessian + hessian)


def sd_interval(deviance: Objective, optimum: Expansion, sd: RandomSd, noise: float = 0.0) -> tuple[float, float]:
    """The 95% interval. `noise` is the error of the deviance, where it is an approximation."""
    least, estimate = deviance.value(optimum.origin), sd(optimum.origin)
    gradient, hessian = sd.variance_derivatives(optimum)
    direction = optimum.covariance() @ gradient
    variance_error = np.sqrt(max(gradient @ direction, 0))
    if 0 < variance_error < 2 * NEARLY_QUADRATIC * estimate**2:
        step = optimum.basis @ direction * Z95 / variance_error
        low, high = (sd(_along(deviance, optimum.origin, side * step, least)) for side in (-1, 1))
        return low, high
    # On the boundary the variance has no slope, and its curvature tells how far the deviance lets it go.
    reach = Z95 * variance_error + Z95**2 * np.vdot(hessian, optimum.covariance()) / 2
    reach = np.sqrt(estimate**2 + np.clip(reach, 1e-6 * hessian.trace(), hessian.trace())) - estimate
    down = estimate if variance_error > estimate**2 else 0.7 * min(reach, estimate)
    low = _limit(deviance, optimum.origin, least, sd, -down, noise) if estimate > 0.01 * reach else 0.0
    return low, _limit(deviance, optimum.origin, least, sd, reach, noise)


def _along(deviance: Objective, origin: np.ndarray, step: np.ndarray, least: float) -> np.ndarray:
    return np.asarray(origin + step * Z95 / np.sqrt(deviance.value(origin + step) - least))


def _limit(deviance: Objective, point: np.ndarray, least: float, sd: RandomSd, first: float, noise: float) -> float:
    """Newton's method on the root of the profile's rise, from a first step of the SD, kept inside a bracket."""
    side, estimate = np.sign(first), sd(point)
    inside, outside, reached, distance, slope = 0.0, np.inf, 0.0, abs(first), Z95**2 * 2 / abs(first)
    for _ in range(30):
        stiffness = STIFFNESS / max(abs(distance - reached), 1e-3 * distance) ** 2
        target = max(estimate + side * (distance + slope / (2 * stiffness)), 0)
        point = minimise(_Penalised(deviance, sd, target, stiffness), point, noise=noise, near_enough=NEAR_ENOUGH).point
        reached, root = side * (sd(point) - estimate), np.sqrt(max(deviance.value(point) - least, 1e-12))
        slope = max(2 * stiffness * (side * (target - estimate) - reached), 1e-9 / distance)
        inside, outside = (reached, outside) if root < Z95 else (inside, reached)
        if root < Z95 and (reached > UNBOUNDED * first if side > 0 else reached > 0.99 * estimate):
            return np.inf if side > 0 else 0.0
        proposal = reached + (Z95 - root) * 2 * root / slope
        is_usable = inside <= proposal <= min(outside, 3 * max(reached, distance))
        if (abs(root - Z95) < ROOT_ERROR and is_usable) or outside - inside < 1e-3 * inside:
            return float(max(estimate + side * np.clip(proposal, inside, outside), 0))
        distance = proposal if is_usable else min((inside + outside) / 2, 3 * max(reached, distance))
        distance = distance if side > 0 else min(distance, estimate)
    return np.nan
