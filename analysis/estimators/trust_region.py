"""Newton's method in a trust region, for likelihoods that are not concave.

It stops only where the gradient vanishes and no direction curves downwards, so a saddle point (such as a variance
left at zero when the data want it larger) is never taken for the optimum.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Protocol

import numpy as np

from analysis.core.progress import checkpoint

MAX_STEPS = 200
SETTLED_GAIN = 1e-12
SETTLED_STEP = 5e-6
ROUNDING_GAIN = 1e-6
DIFFERENCE_STEP = 4e-4


@dataclass(frozen=True)
class Expansion:
    """A quadratic model of the objective at `origin + basis @ step`, in which a step of 1 is a large one."""

    origin: np.ndarray
    basis: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray

    def covariance(self) -> np.ndarray:
        """The sampling covariance of the step when the objective is a deviance; flat directions count for nothing."""
        curvatures, axes = np.linalg.eigh(self.hessian)
        curved = curvatures > 1e-6
        return 2 * (axes[:, curved] / curvatures[curved]) @ axes[:, curved].T

    def jacobian(self, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """The derivatives of a function of the point, one along each step coordinate."""
        steps = DIFFERENCE_STEP * self.basis.T
        return np.array([function(self.origin + s) - function(self.origin - s) for s in steps]) / (2 * DIFFERENCE_STEP)


class Objective(Protocol):
    def value(self, point: np.ndarray) -> float: ...

    def expand(self, point: np.ndarray) -> Expansion: ...


@dataclass(frozen=True)
class Minimum:
    value: float
    expansion: Expansion
    converged: bool

    @property
    def point(self) -> np.ndarray:
        return self.expansion.origin


def minimise(
    objective: Objective,
    start: np.ndarray,
    longest_step: float = np.inf,
    *,
    noise: float = 0.0,
    near_enough: float = SETTLED_GAIN,
) -> Minimum:
    """Gains below `noise` are lost in the error of the objective's values, so its derivatives alone are followed."""
    value, model, radius, before = objective.value(start), objective.expand(start), 1.0, np.inf
    for _ in range(MAX_STEPS):
        checkpoint()
        remaining, available = _best_step(model, 1.0)
        if available < max(ROUNDING_GAIN, near_enough) and np.abs(remaining).max() < max(
            SETTLED_STEP, near_enough**0.5
        ):
            return Minimum(value - available, replace(model, origin=model.origin + model.basis @ remaining), True)
        if available < near_enough:
            return Minimum(value, model, converged=True)
        step, promised = _best_step(model, min(radius, longest_step))
        point = model.origin + model.basis @ step
        gain = value - (trial := objective.value(point))
        if available < min(noise, 0.8 * before) and gain > -noise:
            gain = promised
        length = float(np.linalg.norm(step))
        if gain > 0 and np.isfinite((moved := objective.expand(point)).hessian).all():
            value, model, before = trial, moved, available
            radius = max(radius, 2 * length) if gain > 0.5 * promised else length / 2
        elif available < ROUNDING_GAIN or length < 1e-9 or promised < 1e-4 * noise:
            break
        else:
            radius = length / 4
    return Minimum(value, model, converged=_best_step(model, 1.0)[1] < max(1e-4, noise / 50))


def _best_step(model: Expansion, radius: float) -> tuple[np.ndarray, float]:
    """The step within the radius that most lowers the quadratic model, and by how much."""
    curvatures, axes = np.linalg.eigh(model.hessian)
    slopes = axes.T @ model.gradient
    shifted = curvatures - min(curvatures[0], 0) + 1e-12
    step = -slopes / shifted
    for _ in range(50):
        length = np.linalg.norm(step)
        if length <= 1.01 * radius:
            break
        shifted = shifted + (length / radius - 1) * length**2 / (step**2 / shifted).sum()
        step = -slopes / shifted
    if curvatures[0] < 0:
        step[0] = np.copysign(np.sqrt(max(radius**2 - step[1:] @ step[1:], 0)), step[0])
    return axes @ step, float(-slopes @ step - curvatures @ step**2 / 2)


def expand_by_values(value: Callable[[np.ndarray], float], origin: np.ndarray, basis: np.ndarray) -> Expansion:
    """Central differences of the objective."""
    steps = DIFFERENCE_STEP * basis.T
    centre = value(origin)
    ahead, behind = (np.array([value(origin + sign * step) for step in steps]) for sign in (1, -1))
    bend = ahead + behind - 2 * centre
    hessian = np.diag(bend)
    for i, j in combinations(range(len(steps)), 2):
        both = value(origin + steps[i] + steps[j]) + value(origin - steps[i] - steps[j]) - 2 * centre
        hessian[i, j] = hessian[j, i] = (both - bend[i] - bend[j]) / 2
    return Expansion(origin, basis, (ahead - behind) / (2 * DIFFERENCE_STEP), hessian / DIFFERENCE_STEP**2)


def expand_by_gradients(
    gradient: Callable[[np.ndarray], np.ndarray], origin: np.ndarray, basis: np.ndarray
) -> Expansion:
    """Forward differences of an exact gradient."""
    length = 1e-5
    centre = gradient(origin) @ basis
    hessian = np.array([gradient(origin + length * step) @ basis - centre for step in basis.T]) / length
    return Expansion(origin, basis, centre, (hessian + hessian.T) / 2)
