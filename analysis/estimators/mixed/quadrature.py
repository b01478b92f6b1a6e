"""The logistic likelihood with one random effect a group, by adaptive Gauss–Hermite quadrature.

A point is the standardised coefficients, then the effect's loading.
"""

import numpy as np
from numpy.polynomial.hermite_e import hermegauss
from scipy.special import expit, logsumexp

from analysis.estimators.grouping import Runs
from analysis.estimators.links import LOGIT
from analysis.estimators.mixed.components import Modes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion
from analysis.progress import checkpoint

NEGLIGIBLE_WEIGHT = 1e-14


class Quadrature:
    def __init__(self, structure: Structure, columns: np.ndarray, y: np.ndarray, points: int) -> None:
        self._runs, order = Runs.gather(structure.codes[0])
        self._columns, self._y, self._z = columns.take(order, axis=1), y[order], structure.z[0][0, order]
        self._nodes, weights = hermegauss(points)
        self._log_weights = np.log(weights / weights.sum()) + self._nodes**2 / 2
        self._modes = np.zeros(len(self._runs.sizes))
        self._last: tuple[bytes, np.ndarray, np.ndarray] | None = None

    def _locate(self, fixed: np.ndarray, loaded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mode and the curvature there, by Newton's method kept inside a shrinking bracket."""
        runs, modes = self._runs, self._modes
        high = runs.total(np.abs(loaded)) + np.abs(modes)
        low, previous = -high, 2 * high
        for _ in range(100):
            checkpoint()
            risks = expit(fixed + loaded * runs.spread(modes))
            slope = runs.total(loaded * (self._y - risks)) - modes
            curvature = runs.total(loaded**2 * risks * (1 - risks)) + 1
            step = slope / curvature
            if np.abs(step).max() < 1e-9:
                break
            low, high = np.where(slope > 0, modes, low), np.where(slope > 0, high, modes)
            wild = (np.abs(step) > 1e-9) & (np.abs(step) > np.minimum(high - low, 0.7 * previous))
            step = np.where(wild, (low + high) / 2 - modes, step)
            modes, previous = modes + step, np.abs(step)
        self._modes = modes
        return modes, curvature

    def _integrand(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The effect at each node and the log of its weighted integrand: nodes by groups."""
        if self._last is None or self._last[0] != point.tobytes():
            fixed, loaded = point[:-1] @ self._columns, point[-1] * self._z
            modes, curvature = self._locate(fixed, loaded)
            effects = modes + np.outer(self._nodes, curvature**-0.5)
            logs = self._log_weights[:, None] - (effects**2 + np.log(curvature)) / 2
            for log, effect in zip(logs, effects, strict=True):
                checkpoint()
                log += self._runs.total(LOGIT.derivatives(fixed + loaded * self._runs.spread(effect), self._y)[0])
            self._last = point.tobytes(), effects, logs
        return self._last[1:]

    def value(self, point: np.ndarray) -> float:
        return -2 * float(logsumexp(self._integrand(point)[1], axis=0).sum())

    def expand(self, point: np.ndarray) -> Expansion:
        """Louis's identity: the information is its posterior mean less the posterior variance of the score."""
        effects, logs = self._integrand(point)
        runs, fixed = self._runs, point[:-1] @ self._columns
        columns = np.vstack([self._columns, self._z])
        mean_scores = np.zeros((len(point), len(runs.sizes)))
        information, moments = np.zeros((len(point), len(point))), np.zeros((3, len(fixed)))
        for effect, posterior in zip(effects, np.exp(logs - logsumexp(logs, axis=0)), strict=True):
            checkpoint()
            if posterior.max() < NEGLIGIBLE_WEIGHT:
                continue
            by_row = runs.spread(effect)
            risks = expit(fixed + point[-1] * self._z * by_row)
            scores = runs.total(columns * (self._y - risks))
            scores[-1] *= effect
            mean_scores += posterior * scores
            information -= (posterior * scores) @ scores.T
            weights = runs.spread(posterior) * risks * (1 - risks)
            for moment in moments:
                moment += weights
                weights *= by_row
        information += mean_scores @ mean_scores.T
        information[:-1, :-1] += (self._columns * moments[0]) @ self._columns.T
        information[-1] += np.append(self._columns @ (self._z * moments[1]), self._z**2 @ moments[2])
        information[:-1, -1] = information[-1, :-1]
        return Expansion(point, np.eye(len(point)), -2 * mean_scores.sum(axis=1), 2 * information)

    def modes(self, point: np.ndarray) -> list[Modes]:
        modes, curvature = self._locate(point[:-1] @ self._columns, point[-1] * self._z)
        return [Modes(modes[None], 1 / curvature[None, None])]
