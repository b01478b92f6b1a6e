"""Multinomial logistic regression: an equation for each category against category 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, block_gram
from analysis.estimators.fit import Fit
from analysis.estimators.likelihood import Separable
from analysis.estimators.newton import Evaluation, Mask, longest_move, refit_together


def shares_of(logits: Floats) -> Floats:
    """From logits in categories by rows."""
    odds = np.exp(logits - logits.max(axis=0))
    return odds / odds.sum(axis=0)


@dataclass(frozen=True, eq=False)
class Multinomial(Separable):
    y: NDArray[np.intp]
    # Rows by categories. Separation takes away those that a row is certain not to fall in.
    possible: Mask

    @classmethod
    def of(cls, x: Floats, weights: Floats, y: NDArray[np.intp], categories: int) -> Self:
        return cls(x, weights, y, np.ones((categories, len(y)), bool).T)

    def start(self) -> Floats:
        counts = np.bincount(self.y, self.weights, self.possible.shape[1]) + self.weights.mean() / 2
        return np.outer(np.log(counts[1:] / counts[0]), np.arange(self.x.shape[1]) == 0).ravel()

    def _residuals(self, parameters: Floats, rows: slice) -> tuple[Floats, Floats, Floats]:
        """The shares, the chance of each row's own category, and observed less expected."""
        x, is_own = self.x[rows], self.y[rows] == np.arange(self.possible.shape[1])[:, None]
        logits = np.vstack([np.zeros(len(x)), parameters.reshape(-1, x.shape[1]) @ x.T])
        shares = shares_of(np.where(self.possible[rows].T, logits, -np.inf))
        # 1 − p would round to 0 for a category that is nearly certain.
        rivals = shares * ~is_own
        return shares, (shares * is_own).sum(axis=0), is_own * rivals.sum(axis=0) - rivals

    def of_rows(self, parameters: Floats, rows: slice) -> Evaluation:
        x, weights = self.x[rows], self.weights[rows]
        shares, own, residuals = self._residuals(parameters, rows)
        information = np.zeros((len(shares), x.shape[1]) * 2)
        for one, other in combinations(range(len(shares)), 2):
            checkpoint()
            pair = block_gram(x, weights * shares[one] * shares[other])
            information[one, :, one] += pair
            information[other, :, other] += pair
            information[one, :, other] = information[other, :, one] = -pair
        gradient = ((residuals[1:] * weights) @ x).ravel()
        return float(weights @ np.log(own)), gradient, information[1:, :, 1:].reshape(len(parameters), -1)

    def quick_refits(self, fit: Fit, dropped: Sequence[NDArray[np.intp]]) -> Floats:
        """Most of an evaluation goes on the information, which these steps do without."""

        def slope(parameters: Floats) -> tuple[float, Floats]:
            _, own, residuals = self._residuals(parameters, slice(None))
            return float(self.weights @ np.log(own)), ((residuals[1:] * self.weights) @ self.x).ravel()

        def evaluate_many(points: Floats) -> tuple[Floats, Floats]:
            logliks, gradients = zip(*map(slope, points), strict=True)
            return np.array(logliks), np.array(gradients)

        return refit_together(evaluate_many, fit, dropped)

    def _spread(self, by_equation: Floats) -> Floats:
        return np.hstack([self.x * factors[:, None] for factors in by_equation])

    def scores(self, parameters: Floats) -> Floats:
        return self._spread(self._residuals(parameters, slice(None))[2][1:])

    def longest_move(self, step: Floats) -> float:
        return max(longest_move(self.x, own) for own in step.reshape(-1, self.x.shape[1]))

    def constraints(self) -> tuple[Floats, Floats]:
        equations = np.arange(1, self.possible.shape[1])[:, None]
        own = (self.y == equations).astype(np.float64)
        runs = [self._spread((own - (equations == rival)) * left) for rival, left in enumerate(self.possible.T)]
        return np.vstack(runs), np.ones(self.possible.size)

    def lifted(self, separated: Mask) -> Self:
        return replace(self, possible=self.possible & ~separated.T)
