"""The linear model with nested or crossed groupings."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy.linalg.blas import dtrsm

from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.mixed.system import EffectPlaces, System, by_rows
from analysis.estimators.mixed.taylor import Sums

MOST_DENSE_EFFECTS = 200
MOST_DENSE_ROWS = 10_000


class SeveralGroupings:
    def __init__(self, layout: EffectPlaces, columns: np.ndarray) -> None:
        self.rows = float(columns.shape[1])
        self._layout, self._columns = layout, np.ascontiguousarray(columns.T)

    def _fit(self, cov_factors: Sequence[np.ndarray], columns: np.ndarray) -> tuple[System, np.ndarray, np.ndarray]:
        loaded = self._layout.loaded(cov_factors)
        system, v = System(self._layout, loaded), by_rows(loaded, self._layout.places, self._layout.size)
        effects = system.solve(v.T @ columns)
        return system, effects, columns - v @ effects

    def products(self, cov_factors: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        # As penalised sums of squares, which rounding in the effects changes only to second order.
        system, effects, residuals = self._fit(cov_factors, self._columns)
        return system.log_determinant, residuals.T @ residuals + effects.T @ effects

    def sums(self, cov_factors: Sequence[np.ndarray], weighting: np.ndarray) -> Sums | None:
        return None

    def modes(self, cov_factors: Sequence[np.ndarray], combination: np.ndarray) -> list[ConditionalModes]:
        system, effects, _ = self._fit(cov_factors, self._columns @ combination)
        return system.modes(effects)


class FewEffects(SeveralGroupings):
    """All the rows as one dense group: on a small model, sparse matrices cost ten times more in overhead alone."""

    def __init__(self, layout: EffectPlaces, columns: np.ndarray) -> None:
        super().__init__(layout, columns)
        z = by_rows(np.concatenate([layout.structure.z[index] for index in layout.order]), layout.places, layout.size)
        top, bottom = np.split(np.linalg.qr(np.hstack([z.toarray(), self._columns])).R, [layout.size])
        self._r = [top.T[layout.unknowns[index]].reshape(len(z), -1) for index, z in enumerate(layout.structure.z)]
        self._inside, self._outside = top[:, layout.size :], bottom[:, layout.size :].T @ bottom[:, layout.size :]

    def _factor(self, cov_factors: Sequence[np.ndarray]) -> np.ndarray:
        size = len(self._inside)
        loaded = np.concatenate([(f.T @ r).reshape(-1, size) for f, r in zip(cov_factors, self._r, strict=True)])
        return np.linalg.cholesky(loaded.T @ loaded + np.eye(size))

    def products(self, cov_factors: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        lower = self._factor(cov_factors)
        whitened = dtrsm(1.0, lower, self._inside, lower=True)
        return 2 * float(np.log(lower.diagonal()).sum()), self._outside + whitened.T @ whitened

    def sums(self, cov_factors: Sequence[np.ndarray], weighting: np.ndarray) -> Sums:
        lower, (size, m) = self._factor(cov_factors), self._inside.shape
        z = [dtrsm(1.0, lower, effect.reshape(-1, size).T, lower=True) for r in self._r for effect in r]
        columns = dtrsm(1.0, lower, self._inside, lower=True)
        d, q = [effect.T @ columns for effect in z], len(z)
        weighted = [each @ weighting.T for each in d]
        p = [[a.T @ b for b in z] for a in z]
        rest = [[weighted[i] @ weighted[j].T - p[i][j] / 2 for j in range(q)] for i in range(q)]
        groupings = [index for index, r in enumerate(self._r) for _ in r]
        together = [(i, j) for i, j in product(range(q), repeat=2) if groupings[i] == groupings[j]]
        traces, second, dd = np.zeros((q, q)), np.zeros((q, q, q, q)), np.zeros((q, m, q, m))
        for i, j in together:
            traces[i, j], dd[i, :, j] = p[i][j].trace(), d[i].T @ d[j]
            for k, n in together:
                second[j, k, n, i] = np.vdot(p[j][k], rest[i][n])
        return traces, second, dd


def several_groupings(structure: Structure, columns: np.ndarray) -> SeveralGroupings:
    layout = EffectPlaces(structure)
    is_small = layout.size <= MOST_DENSE_EFFECTS and columns.shape[1] <= MOST_DENSE_ROWS
    return (FewEffects if is_small else SeveralGroupings)(layout, columns)
