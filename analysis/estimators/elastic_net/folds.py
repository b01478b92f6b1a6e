"""The data of a cross-validation, laid out so that one pass over the rows serves every fit.

Fit k leaves out fold k, and the last fit uses every row. All share the same standardised columns: standardising
again within each fit, as glmnet does, comes to the same as weighting its penalties by `spread`.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.pieces import gathered, order_by, sort_order
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, block_gram
from analysis.estimators.links import LOGIT
from analysis.estimators.subsets import equivalent_rows

Positions = NDArray[np.intp]

# The linear predictors of one block, for eleven fits, stay in the processor's cache.
BLOCK_ROWS = 2048
# glmnet scores a held-out row as if its probability were at least this far from 0 and 1.
SMALLEST_HELD_OUT_PROBABILITY = 1e-5


def assign_folds(x: Floats, y: Floats, count: int, seed: int, *, stratified: bool) -> Positions:
    """Deal the rows at random into folds of equal size; stratified ones each get their share of the events.

    The rows are first ranked by their values, so that sorting the file does not change the folds.
    """
    rng = np.random.default_rng(seed)
    ranges = np.ptp(x, axis=0)
    blend = np.einsum("ij,j->i", x, rng.random(x.shape[1]) / np.where(ranges > 0, ranges, 1))
    dealt = gathered(order_by(blend, y), rng.permutation(len(y)))
    if stratified:
        dealt = gathered(dealt, sort_order(gathered(y, dealt), stable=True))
    fold = np.empty(len(y), np.intp)
    fold[dealt] = np.arange(len(y)) % count
    return fold


@dataclass(frozen=True)
class Block:
    # One for each row, or one for them all.
    fold: Positions
    # One row for each column of the model, the intercept first.
    x: Floats
    y: Floats

    @cached_property
    def single(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self.x.astype(np.float32), self.y.astype(np.float32)


def _standardisation(columns: Floats) -> Floats:
    checkpoint()
    return np.array([columns.mean(axis=0), np.where(np.ptp(columns, axis=0) > 0, columns.std(axis=0), np.inf)])


class Folds:
    def __init__(self, x: Floats, y: Floats, fold: Positions, binary: bool) -> None:
        self.binary = binary
        together = max(1, BLOCK_ROWS * 32 // len(y))
        parts = [_standardisation(x[:, first : first + together]) for first in range(0, x.shape[1], together)]
        self.centre, self.scale = np.hstack(parts)
        self.y_centre, self.y_scale = (0.0, 1.0) if binary else (float(y.mean()), float(y.std()))
        self.held_out = np.bincount(fold)
        self.sizes = len(y) - np.append(self.held_out, 0)
        self.is_wide = x.shape[1] >= len(y)
        self.blocks: list[Block] = []
        sums = np.array([self._add_fold(k, x, y, np.flatnonzero(fold == k)) for k in range(len(self.held_out))])
        means, squares = np.moveaxis(self._training_means(sums), 1, 0)
        variance = squares - means**2
        spread = np.sqrt(np.where(variance > 1e-12, variance, 0))
        # For each fit, the standard deviations of its standardised columns (0 for the intercept) and outcome.
        self.spread = spread[:, :-1]
        self.y_spread = np.ones(len(spread)) if binary else np.maximum(spread[:, -1], 1e-6)
        self.y_mean = means[:, -1]

    def _add_fold(self, fold: int, x: Floats, y: Floats, rows: Positions) -> Floats:
        """Store the fold's blocks, and return the sums of its columns and of their squares."""
        checkpoint()
        data = np.ones((x.shape[1] + 2, len(rows)))
        data[1:-1] = (x.T.take(rows, axis=1) - self.centre[:, None]) / self.scale[:, None]
        checkpoint()
        data[-1] = (y[rows] - self.y_centre) / self.y_scale
        sums = np.array([data.sum(axis=1), np.einsum("ij,ij->i", data, data)])
        if not self.binary and len(rows) > 2 * len(data):
            data = equivalent_rows(data @ data.T).T
        for start in range(0, data.shape[1], BLOCK_ROWS):
            part = np.ascontiguousarray(data[:, start : start + BLOCK_ROWS])
            self.blocks.append(Block(np.array([fold]), part[:-1], part[-1]))
        return sums

    def _training_means(self, sums: Floats) -> Floats:
        total = sums.sum(axis=0)
        return np.concatenate([total - sums, total[None]]) / self.sizes[:, None, None]

    @cached_property
    def whole(self) -> Block:
        folds = np.concatenate([block.fold.repeat(len(block.y)) for block in self.blocks])
        return Block(
            folds, np.hstack([block.x for block in self.blocks]), np.hstack([block.y for block in self.blocks])
        )

    @cached_property
    def _passes(self) -> list[Block]:
        return [self.whole] if sum(len(block.y) for block in self.blocks) <= 2 * BLOCK_ROWS else self.blocks

    def gradients(self, fits: Positions, coefficients: Floats, *, rough: bool = False) -> Floats:
        """Of half the mean deviance, for each of these fits at its row of coefficients.

        Rough ones are computed in single precision, which is twice as fast and good to about 1e-7.
        """
        total = np.zeros_like(coefficients)
        for block in self._passes:
            checkpoint()
            x = block.single[0] if rough else block.x
            total += self.residuals(block, fits, np.asarray(coefficients, x.dtype) @ x) @ x.T
        return total / self.sizes[fits, None]

    def residuals(self, block: Block, fits: Positions, predictors: NDArray[Any]) -> NDArray[Any]:
        """Fitted less observed, in place of the linear predictors; zero where a fit leaves the row out."""
        y = block.single[1] if predictors.dtype == np.float32 else block.y
        if self.binary:
            # 1 − expit, in a fraction of the time of scipy's.
            np.exp(np.minimum(predictors, 80, out=predictors), out=predictors)
            predictors += 1
            np.subtract(1 - y, np.reciprocal(predictors, out=predictors), out=predictors)
        else:
            predictors -= y
        predictors *= fits[:, None] != block.fold
        return predictors

    def _variances(self, block: Block, coefficients: Floats) -> Floats:
        checkpoint()
        return LOGIT.slope(coefficients @ block.x) if self.binary else np.ones(len(block.y))

    def row_weights(self, fits: Positions, coefficients: Floats) -> Floats:
        """What each row of `whole` adds to the curvature of these fits."""
        return self._variances(self.whole, coefficients) * (fits[:, None] != self.whole.fold) / self.sizes[fits, None]

    def _gram(self, block: Block, coefficients: Floats, without: int = -1) -> Floats:
        return block_gram(block.x.T, self._variances(block, coefficients) * (block.fold != without))

    def gram(self, fit: int, coefficients: Floats) -> Floats:
        used = (block for block in self._passes if (block.fold != fit).any())
        return sum(self._gram(block, coefficients, fit) for block in used) / self.sizes[fit]

    def grams(self, coefficients: Floats) -> Floats:
        """The curvature of every fit at the same coefficients, in one pass."""
        sums = np.zeros((len(self.held_out), len(coefficients), len(coefficients)))
        for block in self.blocks:
            sums[block.fold[0]] += self._gram(block, coefficients)
        return self._training_means(sums)

    def _losses(self, block: Block, coefficients: Floats) -> Floats:
        fitted = coefficients @ block.x
        if self.binary:
            return 2 * np.log(1 + np.exp(np.minimum(fitted * (1 - 2 * block.y), 700)))
        return (fitted - block.y) ** 2

    def deviance(self, coefficients: Floats) -> float:
        return sum(float(self._losses(block, coefficients).sum()) for block in self._passes)

    def held_out_errors(self, paths: Floats) -> Floats:
        """From coefficients by penalty, fit and column: the mean deviance or squared error by fold and penalty."""
        limits = -2 * np.log([1 - SMALLEST_HELD_OUT_PROBABILITY, SMALLEST_HELD_OUT_PROBABILITY])
        totals = np.zeros((len(self.held_out), len(paths)))
        for block in self.blocks:
            checkpoint()
            losses = self._losses(block, paths[:, block.fold[0]])
            totals[block.fold[0]] += (losses.clip(*limits) if self.binary else losses).sum(axis=1)
        return totals / self.held_out[:, None] * self.y_scale**2

    def original_scale(self, coefficients: Floats) -> Floats:
        slopes = coefficients[1:] * self.y_scale / self.scale
        return np.append(self.y_centre + coefficients[0] * self.y_scale - slopes @ self.centre, slopes)
