"""The logistic likelihood with one random effect a group, by adaptive Gauss–Hermite quadrature.

A point is the standardised coefficients, then the effect's loading.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import gram
from analysis.estimators.batches import Batch, batches, weighted_sums
from analysis.estimators.links import LOGIT, risks_in_place
from analysis.estimators.mixed.components import Modes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion

# With columns of zero, this outcome leaves no residual, and adds a constant to the log-likelihood.
PADDED_OUTCOME = 0.5


@dataclass(frozen=True)
class _Posterior:
    """Each group's effect at each node, and that node's share of the integral: nodes by groups."""

    effects: np.ndarray
    shares: np.ndarray
    log_likelihood: float


class GroupBatch:
    def __init__(self, batch: Batch, columns: np.ndarray, y: np.ndarray, z: np.ndarray) -> None:
        self.batch, self._columns, self._y, self._z = batch, columns, batch.take(y, PADDED_OUTCOME), batch.take(z)
        self._modes = np.zeros(len(batch.groups))

    def _predictors(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return (self._columns @ point[:-1]).reshape(self._y.shape), point[-1] * self._z

    def locate(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._locate(*self._predictors(point))

    def _locate(self, fixed: np.ndarray, loaded: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's mode and the curvature there, by Newton's method kept inside a shrinking bracket."""
        modes = self._modes
        high = np.abs(loaded).sum(axis=0) + np.abs(modes)
        low, previous = -high, 2 * high
        for _ in range(100):
            checkpoint()
            risks = risks_in_place(fixed + loaded * modes)
            slope = np.einsum("rg,rg->g", loaded, self._y - risks) - modes
            curvature = np.einsum("rg,rg->g", loaded**2, risks - risks**2) + 1
            step = slope / curvature
            length = np.abs(step)
            if length.max() < 1e-9:
                break
            low, high = np.where(slope > 0, modes, low), np.where(slope > 0, high, modes)
            wild = (length > 1e-9) & (length > np.minimum(high - low, 0.7 * previous))
            step = np.where(wild, (low + high) / 2 - modes, step)
            modes, previous = modes + step, np.abs(step)
        self._modes = modes
        return modes, curvature

    def integrate(self, point: np.ndarray, nodes: np.ndarray, log_weights: np.ndarray) -> _Posterior:
        fixed, loaded = self._predictors(point)
        modes, curvature = self._locate(fixed, loaded)
        effects = modes + np.outer(nodes, curvature**-0.5)
        logs = log_weights[:, None] - (effects**2 + np.log(curvature)) / 2
        for some in self.batch.layers(len(nodes)):
            logs[some] += LOGIT.derivatives(fixed + loaded * effects[some, None], self._y)[0].sum(axis=1)
        highest = logs.max(axis=0)
        terms = np.exp(logs - highest)
        totals, padding = terms.sum(axis=0), np.count_nonzero(~self.batch.real) * np.log(PADDED_OUTCOME)
        return _Posterior(effects, terms / totals, float((highest + np.log(totals)).sum() - padding))

    def derivatives(self, point: np.ndarray, posterior: _Posterior) -> tuple[np.ndarray, np.ndarray]:
        """Louis's identity: the information is its posterior mean less the posterior variance of the score."""
        (fixed, loaded), columns, z = self._predictors(point), self._columns, self._z.ravel()
        effects, shares = posterior.effects, posterior.shares
        scores, moments = np.empty((*effects.T.shape, len(point))), np.zeros((3, *fixed.shape))
        powers = np.array([shares, shares * effects, shares * effects**2])
        for some in self.batch.layers(len(effects)):
            risks = risks_in_place(fixed + loaded * effects[some, None])
            residuals = self._y - risks
            scores[:, some, :-1] = weighted_sums(columns, residuals)
            scores[:, some, -1] = (np.einsum("nrg,rg->ng", residuals, self._z) * effects[some]).T
            moments += np.einsum("mng,nrg->mrg", powers[:, some], risks - risks**2)
        means = shares.T[:, None] @ scores
        scores -= means
        scores *= np.sqrt(shares.T)[..., None]
        deviations, moments = scores.reshape(-1, len(point)), moments.reshape(3, -1)
        information = -(deviations.T @ deviations)
        information[:-1, :-1] += gram(columns, moments[0])
        information[-1] += np.append((z * moments[1]) @ columns, z**2 @ moments[2])
        information[:-1, -1] = information[-1, :-1]
        return means.sum(axis=(0, 1)), information


def group_batches(structure: Structure, x: np.ndarray, transform: np.ndarray, y: np.ndarray) -> list[GroupBatch]:
    z = structure.z[0][0]
    return [GroupBatch(batch, batch.columns(x, transform), y, z) for batch in batches(structure.codes[0])]


class Quadrature:
    def __init__(self, parts: Sequence[GroupBatch], points: int) -> None:
        self._parts = parts
        self._nodes, weights = hermegauss(points)
        self._log_weights = np.log(weights / weights.sum()) + self._nodes**2 / 2
        self._last: tuple[bytes, list[_Posterior]] = b"", []

    def _posteriors(self, point: np.ndarray) -> list[_Posterior]:
        if self._last[0] != point.tobytes():
            self._last = (
                point.tobytes(),
                [each.integrate(point, self._nodes, self._log_weights) for each in self._parts],
            )
        return self._last[1]

    def value(self, point: np.ndarray) -> float:
        return -2 * sum(posterior.log_likelihood for posterior in self._posteriors(point))

    def expand(self, point: np.ndarray) -> Expansion:
        score, information = np.zeros(len(point)), np.zeros((len(point), len(point)))
        for part, posterior in zip(self._parts, self._posteriors(point), strict=True):
            own_score, own_information = part.derivatives(point, posterior)
            score += own_score
            information += own_information
        return Expansion(point, np.eye(len(point)), -2 * score, 2 * information)

    def modes(self, point: np.ndarray) -> list[Modes]:
        found = np.empty((2, sum(len(part.batch.groups) for part in self._parts)))
        for part in self._parts:
            found[:, part.batch.groups] = part.locate(point)
        return [Modes(found[:1], 1 / found[None, 1:])]
