"""Laplace's approximation to the logistic likelihood with any random effects, and its exact gradient.

The conditional modes are found by penalised iteratively reweighted least squares (Pinheiro and Chao 2006).

A point is the standardised coefficients, then the structure's entries.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import expit

from analysis.core.progress import checkpoint
from analysis.estimators.links import LOGIT
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.mixed.system import EffectPlaces, System, by_rows
from analysis.estimators.trust_region import Expansion, expand_by_gradients


@dataclass(frozen=True)
class _Mode:
    """The joint mode of the spherical effects."""

    effects: np.ndarray
    risks: np.ndarray
    loaded: np.ndarray
    v: sparse.csr_array
    system: System
    deviance: float


class Laplace:
    def __init__(self, structure: Structure, columns: np.ndarray, y: np.ndarray, counts: np.ndarray) -> None:
        self._structure, self._layout, self._columns, self._y = structure, EffectPlaces(structure), columns, y
        self._counts, self._effects = counts, np.zeros(self._layout.size)

    def _locate(self, point: np.ndarray) -> _Mode:
        layout, fixed = self._layout, point[: len(self._columns)] @ self._columns
        loaded = layout.loaded(self._structure.cov_factors(point[len(self._columns) :]))
        v = by_rows(loaded, layout.places, layout.size)

        def penalised(effects: np.ndarray) -> float:
            return float(effects @ effects - 2 * LOGIT.derivatives(fixed + v @ effects, self._y)[0] @ self._counts)

        effects = min(self._effects, np.zeros(layout.size), key=penalised)
        for _ in range(100):
            checkpoint()
            risks, deviance = expit(fixed + v @ effects), penalised(effects)
            system = System(layout, loaded * np.sqrt(self._counts * risks * (1 - risks)))
            step = system.solve(v.T @ (self._counts * (self._y - risks)) - effects)
            if np.abs(step).max() < 1e-9:
                break
            while penalised(effects + step) > deviance * (1 + 1e-12):
                step /= 2
            effects = effects + step
        self._effects = effects
        return _Mode(effects, risks, loaded, v, system, deviance + system.log_determinant)

    def value(self, point: np.ndarray) -> float:
        return self._locate(point).deviance

    def gradient(self, point: np.ndarray) -> np.ndarray:
        """The determinant moves with V directly, and through the weights as the mode shifts."""
        mode, places = self._locate(point), self._layout.places
        weights, residuals = self._counts * mode.risks * (1 - mode.risks), self._counts * (self._y - mode.risks)
        solved = np.einsum("abn,bn->an", mode.system.row_inverses(), mode.loaded)
        through_weights = weights * (1 - 2 * mode.risks) * (solved * mode.loaded).sum(axis=0)
        shift = mode.system.solve(mode.v.T @ through_weights)
        along_eta = through_weights - 2 * residuals - weights * (mode.v @ shift)
        along_v = along_eta * mode.effects[places] + 2 * weights * solved + residuals * shift[places]
        cov_factors = [z @ part.T for z, part in zip(self._structure.z, self._layout.by_grouping(along_v), strict=True)]
        return np.concatenate([self._columns @ along_eta, self._structure.flatten(cov_factors)])

    def expand(self, point: np.ndarray) -> Expansion:
        return expand_by_gradients(self.gradient, *self._structure.principal_coordinates(point))

    def modes(self, point: np.ndarray) -> list[ConditionalModes]:
        mode = self._locate(point)
        return mode.system.modes(mode.effects)
