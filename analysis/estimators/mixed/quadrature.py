"""The logistic likelihood with one grouping, by adaptive Gauss–Hermite quadrature (Pinheiro and Chao 2006).

A point is the standardised coefficients, then the structure's entries. Arrays have the groups on their first axis.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import gram
from analysis.estimators.batches import Batch, batches
from analysis.estimators.links import LARGEST_EXPONENT, risks_in_place
from analysis.estimators.mixed import batched
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion


@dataclass(frozen=True)
class _Posterior:
    """Of each group's spherical effects u."""

    placing: np.ndarray
    """From a node, as (1, t), to (1, u): the conditional mode, and a root of the covariance there."""
    predictors: np.ndarray
    """From a node to each row's linear predictor."""
    shares: np.ndarray
    """Each node's share of the integral."""
    log_likelihood: float


class GroupBatch:
    def __init__(self, batch: Batch, x: np.ndarray, z: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """`x` is groups by places by columns. The others have a value for each row of the data."""
        self.batch, self._x, self._z = batch, x, np.stack([batch.take(effect).T for effect in z], axis=1)
        self._y, self._weights = (np.ascontiguousarray(batch.take(each).T) for each in (y, weights))
        self._weighted = np.concatenate([x, self._z.mT], axis=2) * self._weights[..., None]
        self._modes, self._cov_factor = np.zeros((len(batch.groups), len(z))), np.eye(len(z))

    def locate(self, fixed: np.ndarray, cov_factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each group's conditional mode, and the Cholesky factor of the curvature there, with the groups last."""
        # The last modes are the start, turned as the covariance factor was.
        left, _, right = np.linalg.svd(self._cov_factor.T @ cov_factor)
        modes, loaded = self._modes @ left @ right, cov_factor.T @ self._z
        for _ in range(200):
            checkpoint()
            risks = risks_in_place(fixed + np.einsum("gar,ga->gr", loaded, modes))
            slopes = np.einsum("gar,gr->ga", loaded, self._weights * (self._y - risks)) - modes
            weighted = loaded * (self._weights * (risks - risks**2))[:, None]
            lower = batched.cholesky_plus_identity(np.einsum("gar,gbr->abg", weighted, loaded))
            step = batched.solve_upper(lower, batched.solve_lower(lower, slopes.T)).T
            # Damped thus, a Newton step never lowers a logistic likelihood (Sun and Tran-Dinh 2019).
            move = np.abs(np.einsum("gar,ga->rg", loaded, step), order="C").max(axis=0)[:, None] + 1e-300
            modes = modes + step * np.where(move < 0.5, 1, np.log1p(move) / move)
            if np.abs(step).max() < 1e-4:
                break
        self._modes, self._cov_factor = modes, cov_factor
        return modes, lower

    def fixed(self, coefficients: np.ndarray) -> np.ndarray:
        return np.asarray((self._x.reshape(-1, len(coefficients)) @ coefficients).reshape(self._y.shape))

    def integrate(
        self, coefficients: np.ndarray, cov_factor: np.ndarray, nodes: np.ndarray, log_weights: np.ndarray
    ) -> _Posterior:
        fixed, effects = self.fixed(coefficients), len(cov_factor)
        modes, lower = self.locate(fixed, cov_factor)
        placing = np.zeros((len(modes), effects + 1, effects + 1))
        placing[:, 0, 0], placing[:, 0, 1:] = 1, modes
        placing[:, 1:, 1:] = batched.solve_lower(lower, np.eye(effects)[..., None] * np.ones(len(modes))).transpose(
            2, 0, 1
        )
        predictors = placing @ np.concatenate([fixed[:, None], cov_factor.T @ self._z], axis=1)
        squares = (placing[..., 1:] @ placing[..., 1:].mT).reshape(len(modes), -1)
        logs = np.einsum("gar,gr->ga", predictors, self._weights * self._y) @ nodes.T + log_weights
        logs -= squares @ _pairs(nodes).T / 2
        for some in self.batch.layers(len(nodes)):
            odds = nodes[some] @ predictors
            np.exp(np.minimum(odds, LARGEST_EXPONENT, out=odds), out=odds)
            odds += 1
            logs[:, some] -= (np.log(odds, out=odds) @ self._weights[..., None])[..., 0]
        highest = logs.max(axis=1, keepdims=True)
        terms = np.exp(logs - highest)
        totals = terms.sum(axis=1, keepdims=True)
        log_likelihood = float((highest + np.log(totals)).sum()) - batched.log_determinant(lower) / 2
        return _Posterior(placing, predictors, terms / totals, log_likelihood)

    def derivatives(self, posterior: _Posterior, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The score and information of the coefficients, then of every entry of the covariance factor.

        The information is its posterior mean less the posterior variance of the score (Louis 1982).
        """
        (groups, places, fixed), effects = self._x.shape, self._z.shape[1]
        size, observed = fixed + effects**2, self._y[:, None] @ self._weighted
        means, information = np.zeros((groups, size)), np.zeros((size, size))
        moments = np.zeros((groups, (effects + 1) ** 2, places))
        for some in self.batch.layers(len(nodes)):
            shares, risks = posterior.shares[:, some], risks_in_place(nodes[some] @ posterior.predictors)
            sums, u = observed - risks @ self._weighted, nodes[some] @ posterior.placing
            scores = np.empty((size, *shares.shape))
            scores[:fixed] = sums[..., :fixed].transpose(2, 0, 1)
            for entry, (a, b) in enumerate(product(range(effects), repeat=2), fixed):
                np.multiply(sums[..., fixed + a], u[..., 1 + b], out=scores[entry])
            means += np.einsum("pgn,gn->gp", scores, shares)
            scores *= np.sqrt(shares)
            information -= np.dot(flat := scores.reshape(size, -1), flat.T)
            risks -= risks**2
            risks *= shares[..., None]
            moments += _pairs(nodes[some]).T @ risks
        # The moments of the nodes become those of (1, u).
        moments = (moments * self._weights[:, None]).reshape(groups, effects + 1, effects + 1, places)
        turn = posterior.placing.mT
        moments = (turn @ (turn[:, None] @ moments).reshape(groups, effects + 1, -1)).reshape(moments.shape)
        x, z = self._x.reshape(-1, fixed), self._z.transpose(1, 0, 2).reshape(effects, -1)
        moments = moments.transpose(1, 2, 0, 3).reshape(effects + 1, effects + 1, -1)
        across = (z[:, None] * moments[0, 1:]).reshape(effects**2, -1) @ x
        within = np.inner(z[:, None] * z, moments[1:, 1:]).swapaxes(1, 2).reshape(effects**2, -1)
        information += np.block([[gram(x, moments[0, 0]), across.T], [across, within]])
        return means.sum(axis=0), information + means.T @ means


def _pairs(nodes: np.ndarray) -> np.ndarray:
    return (nodes[:, :, None] * nodes[:, None]).reshape(len(nodes), -1)


def group_batches(
    structure: Structure, x: np.ndarray, transform: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> Iterator[GroupBatch]:
    for batch in batches(structure.codes[0]):
        columns = batch.columns(x, transform).reshape(*batch.rows.shape, -1)
        yield GroupBatch(batch, np.ascontiguousarray(columns.swapaxes(0, 1)), structure.z[0], y, weights)


class Quadrature:
    """On a product grid of so many points for each effect."""

    def __init__(self, structure: Structure, parts: Sequence[GroupBatch], points: int) -> None:
        self._structure, self._parts, effects = structure, parts, len(structure.z[0])
        nodes, weights = hermegauss(points)
        grid = np.indices((points,) * effects).reshape(effects, -1).T
        self._nodes = np.column_stack([np.ones(len(grid)), nodes[grid]])
        self._log_weights = (np.log(weights / weights.sum()) + nodes**2 / 2)[grid].sum(axis=1)
        self._last: tuple[bytes, list[_Posterior]] = b"", []

    def _posteriors(self, point: np.ndarray) -> list[_Posterior]:
        """The grid is laid along the principal axes, so that equal covariances have equal likelihoods."""
        if self._last[0] != point.tobytes():
            coefficients, entries = np.split(point, [-self._structure.size])
            (cov_factor,) = self._structure.cov_factors(self._structure.principal_coordinates(entries)[0])
            found = [part.integrate(coefficients, cov_factor, self._nodes, self._log_weights) for part in self._parts]
            self._last = point.tobytes(), found
        return self._last[1]

    def value(self, point: np.ndarray) -> float:
        return -2 * sum(posterior.log_likelihood for posterior in self._posteriors(point))

    def expand(self, point: np.ndarray) -> Expansion:
        pairs = zip(self._parts, self._posteriors(point), strict=True)
        found = [part.derivatives(posterior, self._nodes) for part, posterior in pairs]
        score, information = (np.sum(each, axis=0) for each in zip(*found, strict=True))
        origin, basis = self._structure.principal_coordinates(point)
        fixed = len(point) - self._structure.size
        steps = np.vstack([basis[:fixed], self._structure.joined(basis[fixed:].T).reshape(basis.shape[1], -1).T])
        return Expansion(origin, basis, -2 * score @ steps, 2 * steps.T @ information @ steps)

    def modes(self, point: np.ndarray) -> list[ConditionalModes]:
        coefficients, entries = np.split(point, [-self._structure.size])
        (cov_factor,), groups = self._structure.cov_factors(entries), self._structure.levels[0]
        values, covariances = np.empty((len(cov_factor), groups)), np.empty((*cov_factor.shape, groups))
        for part in self._parts:
            modes, lower = part.locate(part.fixed(coefficients), cov_factor)
            values[:, part.batch.groups], covariances[..., part.batch.groups] = modes.T, batched.inverse(lower)
        return [ConditionalModes(values, covariances)]
