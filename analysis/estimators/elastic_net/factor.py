"""A Cholesky factor that follows a changing set of columns, at less than the cost of starting again."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.linalg.blas import dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.folds import Positions

Entries = Callable[[Positions, Positions], Floats]
"""A symmetric matrix at these rows and columns, as a new array."""


def cholesky(matrix: Floats, ridge: Floats | float) -> Floats:
    """The lower factor of the matrix plus a diagonal, in the matrix's own memory."""
    matrix.reshape(-1, copy=False)[:: len(matrix) + 1] += ridge
    lower, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
    if failed:
        raise np.linalg.LinAlgError
    return np.asarray(lower)


def solve_factored(lower: Floats, right: Floats) -> Floats:
    return np.asarray(dtrsv(lower, dtrsv(lower, right, lower=1), lower=1, trans=1, overwrite_x=1))


@dataclass(frozen=True)
class Cholesky:
    columns: Positions
    """In the order of entry: those likeliest to leave come last, where leaving costs least."""
    lower: Floats

    def keeping(self, kept: np.ndarray) -> "Cholesky":
        if kept.all():
            return self
        first, rows = int(kept.argmin()), np.flatnonzero(kept)
        later = self.lower[rows[first:]]
        return self._joined(self.columns[rows], later[:, :first], later[:, first:] @ later[:, first:].T, 0.0)

    def adding(self, added: Positions, entries: Entries, ridge: Floats) -> "Cholesky":
        if not len(added):
            return self
        columns = np.append(self.columns, added)
        across, corner = np.split(entries(added, columns), [len(self.columns)], axis=1)
        border = dtrsm(1.0, self.lower, across.T, lower=1).T
        return self._joined(columns, border, corner - border @ border.T, ridge)

    def _joined(self, columns: Positions, border: Floats, rest: Floats, ridge: Floats | float) -> "Cholesky":
        """The first rows as they are, then a border, and the factor of what the border leaves."""
        lower, size = np.zeros((len(columns),) * 2, order="F"), border.shape[1]
        lower[:size, :size], lower[size:, :size] = self.lower[:size, :size], border
        if len(rest):
            lower[size:, size:] = cholesky(rest, ridge)
        return Cholesky(columns, lower)
