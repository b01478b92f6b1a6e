"""Factorising S + I for a symmetric S of fixed pattern: sparse where groupings nest, dense where they cross."""

from collections.abc import Iterator

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph
from scipy.sparse.linalg import splu

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg

ALWAYS_DENSE = 200
MAX_DENSE = 12_000
DENSE_ADVANTAGE = 20
"""How many times faster LAPACK does an operation than a sparse solver."""
ENTRIES_AT_ONCE, PRODUCTS_AT_ONCE = 2_000_000, 8_000_000_000


def _cholesky_in_place(matrix: np.ndarray) -> np.ndarray:
    """The factor is the lower triangle. A few columns at a time: one call could outlast Cancel by ten seconds."""
    width = max(PRODUCTS_AT_ONCE // max(matrix.size, 1), 64)
    for start in range(0, len(matrix), width):
        checkpoint()
        panel = matrix[start:, start : start + width]
        if start:
            panel -= matrix[start:, :start] @ matrix[start : start + width, :start].T
        panel[:width] = linalg.cholesky(panel[:width], lower=True, check_finite=False)
        if len(panel) > width:
            panel[width:] = linalg.solve_triangular(panel[:width], panel[width:].T, lower=True, check_finite=False).T
    return matrix


class DenseFactor:
    def __init__(self, matrix: sparse.sparray) -> None:
        dense = matrix.toarray(order="F")
        dense[np.diag_indices_from(dense)] += 1
        self._lower = _cholesky_in_place(dense)
        self.log_determinant = 2 * float(np.log(self._lower.diagonal()).sum())

    def solve(self, right: np.ndarray) -> np.ndarray:
        return np.asarray(linalg.cho_solve((self._lower, True), right, check_finite=False))


class SparseFactor:
    def __init__(self, matrix: sparse.sparray) -> None:
        shifted = (matrix + sparse.eye_array(matrix.shape[0])).tocsc()
        self._factor = splu(shifted, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        self.log_determinant = float(np.log(np.abs(self._factor.U.diagonal())).sum())

    def solve(self, right: np.ndarray) -> np.ndarray:
        return np.asarray(self._factor.solve(right))


class SchurPlan:
    def __init__(self, pattern: sparse.sparray) -> None:
        pattern = sparse.csr_array(pattern)
        size = pattern.shape[0]
        self._dense = size <= ALWAYS_DENSE or DENSE_ADVANTAGE * _envelope_operations(pattern) > size**3 / 3
        if self._dense and size > MAX_DENSE:
            raise Refusal(
                msg(
                    "The groupings cross too widely: besides the largest, they have {count} random effects, "
                    "and at most {limit} can be fitted. Remove a grouping or a random slope.",
                    count=size,
                    limit=MAX_DENSE,
                )
            )
        # Unconnected sets of unknowns share the columns of the inverse, so nested designs need only a few.
        sets = csgraph.connected_components(pattern, directed=False)[1]
        order = np.argsort(sets, kind="stable")
        self._columns = np.empty(size, dtype=int)
        self._columns[order] = np.arange(size) - np.searchsorted(sets[order], sets[order])

    def factorise(self, matrix: sparse.sparray) -> DenseFactor | SparseFactor:
        return DenseFactor(matrix) if self._dense else SparseFactor(matrix)

    def inverse_columns(
        self, factor: DenseFactor | SparseFactor, longest: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Batches of columns of the inverse, each after every unknown's slot in the batch (−1 where it has none).

        A column is right only in the rows connected to its unknown. Batches are sized for `longest` rows.
        """
        count, batch = self._columns.max(initial=-1) + 1, max(ENTRIES_AT_ONCE // longest, 1)
        for start in range(0, count, batch):
            checkpoint()
            wanted = self._columns[:, None] == np.arange(start, min(start + batch, count))
            yield np.where(wanted.any(axis=1), self._columns - start, -1), factor.solve(wanted.astype(float))


def _envelope_operations(pattern: sparse.csr_array) -> float:
    """A cheap bound on the work of a sparse factorisation."""
    order = csgraph.reverse_cuthill_mckee(pattern, symmetric_mode=True)
    rank = np.argsort(order)
    leftmost = np.minimum.reduceat(rank[pattern.indices], pattern.indptr[:-1])
    column_heights = np.cumsum(np.bincount(leftmost, minlength=len(rank))) - np.arange(len(rank))
    return float((column_heights.astype(float) ** 2).sum())
