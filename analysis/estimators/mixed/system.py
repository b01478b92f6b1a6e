"""The penalised least-squares equations (Bates et al. 2015), A = V'WV + I of the random effects, with V = ZF.

Groupings may be nested or crossed.
The one with the most effects makes a block-diagonal corner of A, which is eliminated group by group. What
remains, the Schur complement over the other groupings, is factorised as a sparse or a dense matrix.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from analysis.core.progress import checkpoint
from analysis.estimators.mixed import batched
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.schur import SchurPlan
from analysis.estimators.mixed.structure import Structure


class EffectPlaces:
    """Where each row's effects lie among the unknowns: all that does not depend on F or W."""

    def __init__(self, structure: Structure) -> None:
        self.structure = structure
        counts = [len(z) * levels for z, levels in zip(structure.z, structure.levels, strict=True)]
        self.order = [int(index) for index in np.argsort(counts, kind="stable")[::-1]]
        first = self.order[0]
        self.codes, self.levels, self.width = structure.codes[first], structure.levels[first], len(structure.z[first])
        self.size, self.corner = sum(counts), counts[first]
        self.unknowns: dict[int, np.ndarray] = {}
        for index, stop in zip(self.order, np.cumsum(np.take(counts, self.order)), strict=True):
            self.unknowns[index] = np.arange(stop - counts[index], stop).reshape(-1, structure.levels[index])
        self.places = np.concatenate([self.unknowns[index][:, structure.codes[index]] for index in self.order])
        """Each row's unknowns: effects by rows, the corner's first."""
        self.others = self.size - self.corner
        self.other_places = self.places[self.width :] - self.corner
        keys = self.codes.astype(np.int64) * self.others + self.other_places
        links, self.link_of = np.unique(keys.ravel(), return_inverse=True)
        self.link_groups, self.link_others = np.divmod(links, max(self.others, 1))
        pattern = self.border(np.ones((1, len(links))))
        self.plan = SchurPlan(pattern.T @ pattern)

    def border(self, values: np.ndarray) -> sparse.csr_array:
        """The matrix from the corner's unknowns to the others, given its values: effects by links."""
        counts = np.tile(np.bincount(self.link_groups, minlength=self.levels), len(values))
        parts = values.ravel(), np.tile(self.link_others, len(values)), np.append(0, np.cumsum(counts))
        return sparse.csr_array(parts, shape=(len(counts), self.others))

    def loaded(self, cov_factors: Sequence[np.ndarray]) -> np.ndarray:
        """The entries of V, laid out as `places`."""
        return np.concatenate([cov_factors[index].T @ self.structure.z[index] for index in self.order])

    def by_grouping(self, values: np.ndarray) -> list[np.ndarray]:
        """Split an array laid out as `places`."""
        parts = np.split(values, np.cumsum([len(self.unknowns[index]) for index in self.order[:-1]]))
        return [parts[position] for position in np.argsort(self.order)]


def by_rows(values: np.ndarray, places: np.ndarray, size: int) -> sparse.csr_array:
    """The matrix whose rows hold `values` at `places`."""
    width, rows = values.shape
    return sparse.csr_array((values.T.ravel(), places.T.ravel(), np.arange(rows + 1) * width), shape=(rows, size))


class System:
    """A factorised A. `weighted` holds the entries of √W V."""

    def __init__(self, layout: EffectPlaces, weighted: np.ndarray) -> None:
        checkpoint()
        self._layout = layout
        first, others = weighted[: layout.width], weighted[layout.width :]
        corner = np.array([[np.bincount(layout.codes, a * b) for b in first] for a in first])
        self._lower = batched.cholesky_plus_identity(corner)
        links = np.array([np.bincount(layout.link_of, (a * others).ravel()) for a in first], dtype=float)
        self._links = batched.solve_lower(self._lower[..., layout.link_groups], links)
        self._border = layout.border(self._links)
        rest = by_rows(others, layout.other_places, layout.others)
        self._schur = layout.plan.factorise(rest.T @ rest - self._border.T @ self._border)
        self.log_determinant = batched.log_determinant(self._lower) + self._schur.log_determinant

    def solve(self, right: np.ndarray) -> np.ndarray:
        """A⁻¹ times a vector or a matrix."""
        layout = self._layout
        columns = right.reshape(layout.size, -1)
        lower = self._lower[..., None]
        top = batched.solve_lower(lower, columns[: layout.corner].reshape(layout.width, layout.levels, -1))
        bottom = self._schur.solve(columns[layout.corner :] - self._border.T @ top.reshape(layout.corner, -1))
        top = batched.solve_upper(lower, top - (self._border @ bottom).reshape(top.shape))
        return np.concatenate([top.reshape(layout.corner, -1), bottom]).reshape(right.shape)

    def row_inverses(self) -> np.ndarray:
        """The entries of A⁻¹ among each row's own unknowns: effects by effects by rows."""
        layout, width = self._layout, self._layout.width
        reach = batched.solve_upper(self._lower[..., layout.link_groups], self._links)
        reach_matrix = layout.border(reach)
        across = np.empty_like(reach)
        inverses = np.empty((len(layout.places), *layout.places.shape))
        for slots, columns in layout.plan.inverse_columns(self._schur, layout.corner):
            links = np.flatnonzero(slots[layout.link_others] >= 0)
            reached = (reach_matrix @ columns).reshape(width, layout.levels, -1)
            across[:, links] = -reached[:, layout.link_groups[links], slots[layout.link_others[links]]]
            for effect, places in enumerate(layout.other_places, width):
                rows = np.flatnonzero(slots[places] >= 0)
                inverses[width:, effect, rows] = columns[layout.other_places[:, rows], slots[places[rows]]]
        shared = np.array([[np.bincount(layout.link_groups, a * b, layout.levels) for b in reach] for a in across])
        inverses[:width, :width] = (batched.inverse(self._lower) - shared)[..., layout.codes]
        inverses[:width, width:] = across[:, layout.link_of.reshape(layout.other_places.shape)]
        inverses[width:, :width] = inverses[:width, width:].swapaxes(0, 1)
        return inverses

    def modes(self, solution: np.ndarray) -> list[ConditionalModes]:
        layout, inverses = self._layout, self.row_inverses()
        modes = []
        for index, effects in enumerate(layout.by_grouping(np.arange(len(inverses)))):
            covariances = np.empty((len(effects), *layout.unknowns[index].shape))
            covariances[..., layout.structure.codes[index]] = inverses[np.ix_(effects, effects)]
            modes.append(ConditionalModes(solution[layout.unknowns[index]], covariances))
        return modes
