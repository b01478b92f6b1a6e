"""Fisher's exact test at any size: the chance of a table no more likely than this one, given its margins."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats

Counts = NDArray[np.int64]

MOST_PARTIAL_CELLS = 2_000_000
SIMULATED_TABLES = 20_000
# Tables whose log-probabilities are this close count as equally likely, as in R.
TIE = 1e-7


@dataclass(frozen=True, eq=False)
class _Partial:
    """Tables filled up to some cell. A table's probability is proportional to exp(−Σ log n!) over its cells."""

    rows_left: Counts
    log_factorials: Floats
    copies: Floats

    def take(self, tables: Counts) -> "_Partial":
        return _Partial(self.rows_left[tables], self.log_factorials[tables], self.copies[tables])

    def merged(self) -> "_Partial":
        """Tables with the same sum so far and the same margins left, in any order, have the same future."""
        rows_left, rounded = np.sort(self.rows_left, axis=1), np.round(self.log_factorials, 9)
        order = np.lexsort((rounded, *rows_left.T))
        rows_left, rounded = rows_left[order], rounded[order]
        starts = np.flatnonzero(np.append(True, np.diff(rows_left, axis=0).any(axis=1) | (np.diff(rounded) != 0)))
        return _Partial(rows_left[starts], rounded[starts], np.add.reduceat(self.copies[order], starts))


def fisher_exact(counts: Floats, most_cells: int = MOST_PARTIAL_CELLS) -> float | None:
    """The two-sided p, or None where there are too many tables to list."""
    table = counts.astype(np.int64)
    rows, columns = sorted((np.sort(table.sum(axis=1)), np.sort(table.sum(axis=0))), key=len)
    partial = _Partial(rows[None].copy(), np.zeros(1), np.ones(1))
    for position, total in enumerate(columns[:-1]):
        filled = _with_column(partial.merged() if position else partial, total, most_cells)
        if filled is None:
            return None
        partial = filled
    sums = partial.log_factorials + gammaln(partial.rows_left + 1).sum(axis=1)
    chances = partial.copies * np.exp(sums.min() - sums)
    return float(chances[sums >= gammaln(table + 1).sum() - TIE].sum() / chances.sum())


def _with_column(partial: _Partial, total: int, most_cells: int) -> _Partial | None:
    column_left, height = np.full(len(partial.copies), total), partial.rows_left.shape[1]
    for row in range(height):
        checkpoint()
        least = np.maximum(column_left - partial.rows_left[:, row + 1 :].sum(axis=1), 0)
        choices = np.minimum(column_left, partial.rows_left[:, row]) - least + 1
        if choices.sum() * height > most_cells:
            return None
        parent = np.repeat(np.arange(len(choices)), choices)
        cell = np.arange(len(parent)) - (np.cumsum(choices) - choices - least)[parent]
        partial, column_left = partial.take(parent), column_left[parent] - cell
        partial.rows_left[:, row] -= cell
        partial.log_factorials[:] += gammaln(cell + 1)
    return partial


def fisher_simulated(counts: Floats, seed: int) -> float:
    """The same p, estimated from random tables with these margins."""
    table, random = counts.astype(np.int64), np.random.default_rng(seed)
    rows_left = np.repeat(table.sum(axis=1)[:, None], SIMULATED_TABLES, axis=1)
    sums = np.zeros(SIMULATED_TABLES)
    for total in table.sum(axis=0):
        checkpoint()
        column_left, below = np.full(SIMULATED_TABLES, total), rows_left.sum(axis=0)
        for row_left in rows_left:
            below -= row_left
            cell = random.hypergeometric(row_left, below, column_left)
            row_left -= cell
            column_left -= cell
            sums += gammaln(cell + 1)
    return (1 + np.count_nonzero(sums >= gammaln(table + 1).sum() - TIE)) / (1 + SIMULATED_TABLES)
