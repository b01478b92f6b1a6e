"""The proportional-odds model: logit P(Y > k) = xβ + δₖ, where δ₀ = 0 and the other δ follow β."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, block_gram, inverse, over_blocks
from analysis.estimators.likelihood import Separable
from analysis.estimators.links import risks_in_place
from analysis.estimators.newton import Evaluation, Mask

# A logit this large stands for certainty. Its exponential times another's does not overflow.
CERTAIN = 345.0


@dataclass(frozen=True, eq=False)
class Ordinal(Separable):
    """A row's chance is σ(a) − σ(b) = σ(a) σ(−b) (1 − exp(b − a)): two yes/no terms, and one that holds no β.

    Cuts are numbered from 1. Everyone passes cut 0, and no one the cut `grades`.
    """

    grades: int
    # The highest cut that each row passes, which is its grade, and the lowest that it does not.
    passed: NDArray[np.intp]
    failed: NDArray[np.intp]

    @classmethod
    def of(cls, x: Floats, weights: Floats, y: NDArray[np.intp], grades: int) -> Self:
        return cls(x, weights, grades, y, y + 1)

    def start(self) -> Floats:
        counts = np.bincount(self.passed, self.weights, self.grades) + self.weights.mean() / 2
        intercepts = logit(np.cumsum(counts[::-1])[::-1][1:] / counts.sum())
        return np.concatenate([intercepts[:1], np.zeros(self.x.shape[1] - 1), intercepts[1:] - intercepts[0]])

    def _odds(self, parameters: Floats, rows: slice) -> tuple[Floats, Floats]:
        """Of failing the cut that was passed, and of passing the one that was failed."""
        width = self.x.shape[1]
        predictors, shifts = self.x[rows] @ parameters[:width], cut_shifts(parameters[width:])
        return (
            np.exp(np.clip(-predictors - shifts[self.passed[rows]], -CERTAIN, CERTAIN)) * (self.passed[rows] > 0),
            np.exp(np.clip(predictors + shifts[self.failed[rows]], -CERTAIN, CERTAIN))
            * (self.failed[rows] < self.grades),
        )

    def of_rows(self, parameters: Floats, rows: slice) -> Evaluation:
        x, weights, passed, failed = self.x[rows], self.weights[rows], self.passed[rows], self.failed[rows]
        down, up = self._odds(parameters, rows)
        stays_up, stays_down = 1 / (1 + down), 1 / (1 + up)
        rising, falling = weights * down * stays_up, weights * up * stays_down
        first, second = rising * stays_up, falling * stays_down

        def by_cut(of_passed: Floats, of_failed: Floats) -> np.ndarray:
            size = self.grades + 1
            return (np.bincount(passed, of_passed, size) + np.bincount(failed, of_failed, size))[2:-1]

        cross = self._by_cut_times(x, first, second, passed, failed)
        information = np.block([[block_gram(x, first + second), cross.T], [cross, np.diag(cross[:, 0])]])
        gradient = np.append((rising - falling) @ x, by_cut(rising, -falling))
        return float(weights @ np.log(stays_up * stays_down)), gradient, information

    def _by_cut_times(
        self, x: Floats, first: Floats, second: Floats, passed: NDArray[np.intp], failed: NDArray[np.intp]
    ) -> Floats:
        """For each cut, the sum of x over the rows beside it, weighted by their curvatures."""
        size = self.grades + 1
        if size > x.shape[1]:
            sums = [np.bincount(passed, first * one, size) + np.bincount(failed, second * one, size) for one in x.T]
            return np.transpose(sums)[2:-1]
        cuts = np.arange(2, self.grades)[:, None]
        return np.dot((passed == cuts) * first + (failed == cuts) * second, x)

    @cached_property
    def _bounded(self) -> Mask:
        return (self.passed > 0) & (self.failed < self.grades)

    @cached_property
    def _between(self) -> Floats:
        """For each grade, the weight of the rows that have a cut on both sides."""
        return np.bincount(self.passed, self.weights * self._bounded, self.grades).astype(np.float64)

    def _gaps(self, parameters: Floats) -> Floats:
        """Between the cuts around each grade; infinite where no row needs it."""
        return np.where(self._between > 0, -np.diff(cut_shifts(parameters[self.x.shape[1] :])), np.inf)

    def evaluate(self, parameters: Floats) -> Evaluation:
        counts, gaps, width = self._between, self._gaps(parameters), self.x.shape[1]
        if not (gaps > 0).all():
            return -np.inf, np.zeros(len(parameters)), np.eye(len(parameters))
        loglik, gradient, information = super().evaluate(parameters)
        pushes = 1 / np.expm1(gaps)
        slopes, curvatures = counts * pushes, counts * pushes * (1 + pushes)
        gradient[width:] += slopes[2:] - slopes[1:-1]
        beside = np.diag(curvatures[2:-1], 1) if self.grades > 2 else np.zeros((0, 0))
        information[width:, width:] += np.diag(curvatures[2:] + curvatures[1:-1]) - beside - beside.T
        return loglik - float(counts @ np.log1p(pushes)), gradient, information

    def _rows_at(self, cuts: NDArray[np.intp]) -> Floats:
        """The logit of each row at its own cut, as a contrast; zeros at the two cuts that are certain."""
        is_real = (cuts > 0) & (cuts < self.grades)
        return np.hstack([self.x * is_real[:, None], cuts[:, None] == np.arange(2, self.grades)])

    def scores(self, parameters: Floats) -> Floats:
        down, up = self._odds(parameters, slice(None))
        pushes = self._bounded / np.expm1(self._gaps(parameters))[self.passed]
        rising, falling = down / (1 + down) + pushes, up / (1 + up) + pushes
        return self._rows_at(self.passed) * rising[:, None] - self._rows_at(self.failed) * falling[:, None]

    def constraints(self) -> tuple[Floats, Floats]:
        return np.vstack([self._rows_at(self.passed), self._rows_at(self.failed)]), np.repeat([1.0, -1.0], len(self.x))

    def lifted(self, separated: Mask) -> Self:
        return replace(
            self, passed=np.where(separated[0], 0, self.passed), failed=np.where(separated[1], self.grades, self.failed)
        )


def cut_shifts(deltas: Floats) -> Floats:
    """What each cut adds to xβ, from cut 0 to the one past the last grade."""
    return np.concatenate([[np.inf, 0], deltas, [-np.inf]])


@dataclass(frozen=True, eq=False)
class CutSlopes:
    """What a separate yes/no model at each cut would estimate, one step from the common fit: cuts by columns.

    Comparing them is Brant's (1990) test. Taken at the common fit, it needs no cut to have a maximum of its own.
    """

    coefficients: Floats
    covariance: Floats
    # Each cut's own, and observed less expected for each row.
    inverses: list[Floats]
    residuals: Floats


def cut_slopes(x: Floats, y: Floats, weights: Floats, parameters: Floats, cuts: Sequence[int]) -> CutSlopes:
    width, count = x.shape[1], len(cuts)
    common = np.tile(parameters[:width], (count, 1))
    common[:, 0] += cut_shifts(parameters[width:])[list(cuts)]
    chances = risks_in_place(common @ x.T)
    residuals = (y >= np.array(cuts)[:, None]) - chances
    pairs = list(combinations_with_replacement(range(count), 2))

    def of_block(rows: slice) -> tuple[Floats, ...]:
        passing, failing = chances[:, rows] * weights[rows], 1 - chances[:, rows]
        return tuple(block_gram(x[rows], passing[high] * failing[low]) for low, high in pairs)

    crosses = dict(zip(pairs, over_blocks(x, of_block), strict=True))
    inverses = [inverse(crosses[cut, cut]) for cut in range(count)]
    covariance = np.block(
        [
            [first @ crosses[min(one, other), max(one, other)] @ second for other, second in enumerate(inverses)]
            for one, first in enumerate(inverses)
        ]
    )
    steps = np.einsum("kij,kj->ki", inverses, (residuals * weights) @ x)
    return CutSlopes(common + steps, covariance, inverses, residuals)
