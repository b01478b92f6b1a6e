"""Poisson and negative binomial regression with a normal random intercept, by adaptive Gauss–Hermite quadrature.

A point is the standardised coefficients, then ln α where there is one, then τ. A group's effect is τu.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import BLOCK_CELLS, Floats, gram
from analysis.estimators.counts import LARGEST_EXPONENT, NEGLIGIBLE, Poisson
from analysis.estimators.grouping import Runs, standardiser
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.logistic import IntegratedFit, integrate, summarised
from analysis.estimators.mixed.structure import Grouping, Structure
from analysis.estimators.trust_region import Expansion

_hermite = cache(hermegauss)


@dataclass(eq=False)
class _Quadrature:
    # In the order of the groups.
    rows: Poisson
    runs: Runs
    structure: Structure
    dispersed: bool
    points: int
    _last: tuple[bytes, tuple[float, Floats, Floats]] | None = None

    def _parts(self, point: Floats) -> tuple[Floats, float, float]:
        return self.rows.predictors(point), float(np.exp(point[-2])) if self.dispersed else 0.0, point[-1]

    def _at(self, fixed: Floats, alpha: float, effects: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Each row's mean, then the terms of its log-likelihood that hold it, their slope and their curvature."""
        checkpoint()
        y, predictors = self.rows.y, np.minimum(fixed + self._spread(effects), LARGEST_EXPONENT)
        means = np.exp(predictors)
        loglik = y * predictors - ((y + 1 / alpha) * np.log1p(alpha * means) if alpha else means)
        shrinking = 1 / (1 + alpha * means)
        return means, loglik, (y - means) * shrinking, means * (1 + alpha * y) * shrinking**2

    def _total(self, values: Floats) -> Floats:
        return np.add.reduceat(self.rows.weights * values, self.runs.starts, axis=-1)

    def _spread(self, values: Floats) -> Floats:
        return np.repeat(values, self.runs.sizes, axis=-1)

    def _layers(self) -> Iterator[slice]:
        """As many nodes at a time as the cache holds."""
        size = max(1, BLOCK_CELLS // self.rows.x.size)
        return (slice(start, start + size) for start in range(0, self.points, size))

    def _locate(self, fixed: Floats, alpha: float, tau: float) -> tuple[Floats, Floats]:
        """Each group's conditional mode of u, and its variance there."""
        modes = np.zeros(len(self.runs.sizes))
        for _ in range(200):
            _, _, slopes, curvatures = self._at(fixed, alpha, tau * modes)
            variances = 1 / (1 + tau**2 * self._total(curvatures))
            step = variances * (tau * self._total(slopes) - modes)
            # Damped thus, a Newton step never lowers the likelihood (Sun and Tran-Dinh 2019).
            move = np.abs(tau * step) + 1e-300
            modes += step * np.log1p(move) / move
            if np.abs(step).max() < 1e-6:
                break
        return modes, variances

    def _posterior(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The log-likelihood; then u, and its share of the integral, in nodes by groups."""
        if self._last is None or self._last[0] != point.tobytes():
            self._last = point.tobytes(), self._integrated(point)
        return self._last[1]

    def _integrated(self, point: Floats) -> tuple[float, Floats, Floats]:
        fixed, alpha, tau = self._parts(point)
        (modes, variances), (nodes, weights) = self._locate(fixed, alpha, tau), _hermite(self.points)
        u = modes + np.sqrt(variances) * nodes[:, None]
        logs = np.vstack([self._total(self._at(fixed, alpha, tau * u[some])[1]) for some in self._layers()])
        logs += (np.log(weights / weights.sum()) + nodes**2 / 2)[:, None] + (np.log(variances) - u**2) / 2
        terms = np.exp(logs - logs.max(axis=0))
        loglik = (logs.max(axis=0) + np.log(terms.sum(axis=0))).sum() - self.rows.log_factorials
        return loglik + (self.rows.gamma_terms(1 / alpha)[0] if alpha else 0), u, terms / terms.sum(axis=0)

    def value(self, point: Floats) -> float:
        return float(np.nan_to_num(-2 * self._posterior(point)[0], nan=np.inf))

    def nodes(self, point: Floats) -> Iterator[tuple[Floats, Floats, Floats, tuple[Floats, ...]]]:
        """For a few nodes at a time: each group's u and share, and each row's weight at that node and `_at`."""
        (fixed, alpha, tau), (_, u, shares) = self._parts(point), self._posterior(point)
        for some in self._layers():
            held = self.rows.weights * self._spread(shares[some])
            yield u[some], shares[some], held, self._at(fixed, alpha, tau * u[some])

    def expand(self, point: Floats) -> Expansion:
        """The information is its posterior mean less the posterior variance of the score (Louis 1982)."""
        origin, basis = self.structure.principal_coordinates(point)
        x, y, alpha, width = self.rows.x, self.rows.y, self._parts(origin)[1], self.rows.x.shape[1]
        # Here α's place is the last but one, whether the model has it or not.
        means, information = np.zeros((width + 2, len(self.runs.sizes))), np.zeros((width + 2, width + 2))
        # For each row, the mean curvature in the predictor twice, in it and ln α, and in it and τ.
        curved = np.zeros((3, len(y)))
        for u, shares, held, (mu, _, slopes, curvatures) in self.nodes(origin):
            effects, share = self._spread(u), alpha * mu / (1 + alpha * mu)
            logs, ratio = (np.log1p(alpha * mu) / alpha, share / alpha) if alpha else (mu, mu)
            own = self._total(logs - y * share - ratio), self._total(slopes) * u
            scores = np.concatenate([self._total(x.T[:, None] * slopes), own])
            means += (scores * shares).sum(axis=1)
            information -= np.tensordot(scores * shares, scores, ((1, 2), (1, 2)))
            curved += (held * np.array([curvatures, share * slopes, curvatures * effects])).sum(axis=1)
            across = np.vdot(held, share * slopes * effects)
            information[width:, width:] += [
                [np.vdot(held, logs - 2 * ratio + curvatures), across],
                [across, np.vdot(held, curvatures * effects**2)],
            ]
        information[:width, :width] += gram(x, curved[0])
        information[width:, :width] += curved[1:] @ x
        information[:width, width:] += (curved[1:] @ x).T
        score, information = means.sum(axis=1), information + means @ means.T
        if alpha:
            _, slope, curvature = self.rows.gamma_terms(1 / alpha)
            score[width] += slope
            information[width, width] -= curvature
        steps = basis if alpha else np.insert(basis, width, 0, axis=0)
        return Expansion(origin, basis, -2 * score @ steps, 2 * steps.T @ information @ steps)

    def modes(self, point: Floats) -> list[ConditionalModes]:
        modes, variances = self._locate(*self._parts(point))
        return [ConditionalModes(modes[None], variances[None, None])]


def fit_count_mixed(rows: Poisson, grouping: Grouping, start: Floats, dispersed: bool) -> tuple[IntegratedFit, float]:
    """The fit and its α, which is 0 unless `dispersed` and the counts vary within groups more than Poisson allows."""
    structure, transform, (runs, order) = Structure([grouping]), standardiser(rows.x), Runs.gather(grouping.codes)
    rows = Poisson(np.asfortranarray(rows.x[order] @ transform), rows.weights[order], rows.y[order], rows.offset[order])
    point = np.append(np.linalg.solve(transform, start), structure.start())
    rough, last = integrate(structure, partial(_Quadrature, rows, runs, structure, False), point)
    point, alpha, excess, squares = last.minimum.point, 0.0, 0.0, 0.0
    if dispersed:
        for *_, held, (means, *_) in _Quadrature(rows, runs, structure, False, last.points).nodes(point):
            excess += np.vdot(held, (rows.y - means) ** 2 - rows.y)
            squares += np.vdot(held, means**2)

    def working() -> tuple[Floats, Floats]:
        means = np.exp(np.minimum(rows.predictors(last.minimum.point), LARGEST_EXPONENT))
        as_given = np.argsort(np.arange(len(means))[order])
        return rows.x[as_given], (rows.weights * means / (1 + alpha * means))[as_given]

    if not excess > NEGLIGIBLE * np.sqrt(2 * squares):
        return summarised(structure, transform, rough, last, working), alpha
    point = np.insert(point, -1, np.log(excess / squares))
    rough, last = integrate(structure, partial(_Quadrature, rows, runs, structure, True), point)
    width, wider = len(transform), np.eye(len(transform) + 1)
    wider[:width, :width] = transform
    fit = summarised(structure, wider, rough, last, working)
    covariance = np.delete(np.delete(fit.joint_covariance, width, axis=0), width, axis=1)
    alpha = float(np.exp(fit.coefficients[-1]))
    return replace(fit, coefficients=fit.coefficients[:width], joint_covariance=covariance), alpha
