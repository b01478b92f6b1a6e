"""Cox and Reid's (1987) adjustment of a deviance for its coefficients: what REML is to a linear model.

With few groups, maximum likelihood underestimates their spread, and the upper limit of its interval.
"""

from dataclasses import replace

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, gram
from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Expansion, Objective, expand_by_values

# With more groups, the adjustment is too small to repay a second profile.
FEW_GROUPS = 100


class Restricted:
    """Adds ln |X'V⁻¹X| under one grouping. `curvatures` are the rows' working weights, held fixed."""

    def __init__(self, deviance: Objective, structure: Structure, grouping: int, x: Floats, curvatures: Floats) -> None:
        self._deviance, self._structure, self._grouping = deviance, structure, grouping

        def totals(values: Floats) -> Floats:
            checkpoint()
            return np.asarray(np.bincount(structure.codes[grouping], values), np.float64)

        z, self._xx = structure.z[grouping], gram(x, curvatures)
        self._zz, self._zx = (
            np.array([[totals(effect * curvatures * column) for column in columns] for effect in z]).transpose(2, 0, 1)
            for columns in (z, x.T)
        )

    def _adjustment(self, point: Floats) -> float:
        factor = self._structure.cov_factors(point[-self._structure.size :])[self._grouping]
        loads, precisions = factor.T @ self._zx, factor.T @ self._zz @ factor + np.eye(len(factor))
        absorbed = np.tensordot(loads, np.linalg.solve(precisions, loads), ((0, 1), (0, 1)))
        return float(np.linalg.slogdet(self._xx - absorbed).logabsdet)

    def value(self, point: Floats) -> float:
        return self._deviance.value(point) + self._adjustment(point)

    def expand(self, point: Floats) -> Expansion:
        at, count = self._deviance.expand(point), self._structure.parameter_count
        added, before = (
            expand_by_values(self._adjustment, at.origin, at.basis[:, -count:]),
            (len(at.gradient) - count, 0),
        )
        return replace(
            at,
            gradient=at.gradient + np.pad(added.gradient, before),
            hessian=at.hessian + np.pad(added.hessian, before),
        )
