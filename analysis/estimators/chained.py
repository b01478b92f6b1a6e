"""The covariates' side of imputation by chained equations: each variable's distribution given all the others.

It proposes values. The analysis model's likelihood then chooses among them (Bartlett and others 2015).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from analysis.core.pieces import rowwise, sort_order
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, gram, inverse
from analysis.estimators.likeness import Likeness
from analysis.estimators.links import risks_in_place

# A measurement with no more values than this, such as a 0/1 flag or a short score, is drawn as ordered categories.
FEW_VALUES = 7
PROPOSALS = 8
TIE_NOISE = 1e-9
# The share of its chance that a category keeps, whatever the rest of the cluster.
SLIM = 0.02
# On standardised columns: a prior SD of 1.4 for a logit's slopes, which tames a rare or perfectly predicted category.
LOGIT_RIDGE, LINEAR_RIDGE = 0.5, 1e-5
FIRST_STEPS, LONGEST_STEP = 6, 3.0


@dataclass(frozen=True, eq=False)
class Support:
    """The values that a variable was seen to take, in rising order. No other is ever imputed."""

    values: Floats
    is_categorical: bool

    @property
    def is_discrete(self) -> bool:
        return self.is_categorical or len(self.values) <= FEW_VALUES

    def columns(self, values: Floats) -> Floats:
        """As a predictor of the others: rows by columns."""
        return values[:, None] == self.values[1:] if self.is_categorical else values[:, None]

    def nearest(self, values: Floats) -> Floats:
        halfway = (self.values[1:] + self.values[:-1]) / 2
        return rowwise(lambda some: self.values[halfway.searchsorted(some)], values.ravel()).reshape(values.shape)


class Conditionals:
    """One chain's completed covariates. Every regression is refitted on all the rows, and its parameters drawn.

    `weights` add up to the effective size. With `likeness`, a row is drawn given the others of its cluster.
    """

    def __init__(
        self,
        supports: Sequence[Support],
        values: Sequence[Floats],
        random: np.random.Generator,
        weights: Floats | None = None,
        likeness: Likeness | None = None,
    ) -> None:
        self._weights, self._likeness = np.ones(len(values[0])) if weights is None else weights, likeness
        self._is_weighted = weights is not None
        self.supports, self.values, self._random = supports, [each.copy() for each in values], random
        blocks = [support.columns(own) for support, own in zip(supports, values, strict=True)]
        edges = np.cumsum([1, *(block.shape[1] for block in blocks)])
        self._places = [slice(start, end) for start, end in pairwise(edges)]
        self._z = np.ones((len(values[0]), edges[-1]), order="F")
        for place, block in zip(self._places, blocks, strict=True):
            checkpoint()
            self._z[:, place] = block
        self._means, self._sds = self._z.mean(axis=0), self._z.std(axis=0)
        self._means[0], self._sds = 0, np.where(self._sds > 0, self._sds, 1)
        checkpoint()
        self._z -= self._means
        self._z /= self._sds
        self._cross = gram(self._z, weights)
        self._logits: dict[tuple[int, int], Floats] = {}

    def set(self, variable: int, rows: NDArray[np.intp], values: Floats) -> None:
        place, before = self._places[variable], self._z[rows]
        after = before.copy()
        after[:, place] = (self.supports[variable].columns(values) - self._means[place]) / self._sds[place]
        self._cross += gram(after, self._weights[rows]) - gram(before, self._weights[rows])
        self.values[variable][rows], self._z[rows, place] = values, after[:, place]

    def between(self, variable: int, clusters: Likeness) -> "Conditionals":
        """With a row for each cluster: first a variable that is constant within them, then the others' means."""
        others = np.delete(self._z, self._places[variable], axis=1).T
        means = [own for own in clusters.totals(others) / clusters.sizes if own.std() > 1e-8]
        own, weights = np.empty(len(clusters.sizes)), clusters.totals(self._weights) / clusters.sizes
        own[clusters.codes] = self.values[variable]
        supports = self.supports[variable], *[Support(np.zeros(0), False)] * len(means)
        return Conditionals(supports, [own, *means], self._random, to_effective_size(weights))

    def propose(self, variable: int, rows: NDArray[np.intp]) -> tuple[Floats, Floats]:
        """Candidates by rows, and the logarithm of each one's weight before the outcome is looked at."""
        others = np.ones(len(self._cross), bool)
        others[self._places[variable]] = False
        support = self.supports[variable]
        if support.is_discrete:
            candidates = np.broadcast_to(support.values[:, None], (len(support.values), len(rows)))
            return candidates, self._log_chances(variable, rows, others)
        # With the present value among them, choosing by likelihood leaves the right distribution unchanged.
        candidates = np.vstack([self.values[variable][rows], self._donated(variable, rows, others)])
        return candidates, np.zeros(candidates.shape)

    def _drawn(self, covariance: Floats) -> Floats:
        return np.linalg.cholesky(covariance) @ self._random.standard_normal(len(covariance))

    def _donated(self, variable: int, rows: NDArray[np.intp], others: NDArray[np.bool_]) -> Floats:
        """A prediction plus the residual of a patient with a close one, which keeps any skew or unequal spread."""
        column, count = self._places[variable].start, len(self._z)
        unscaled = inverse(self._cross[np.ix_(others, others)] + LINEAR_RIDGE * count * np.eye(others.sum()))
        fitted, drawn = np.zeros((2, len(others)))
        fitted[others] = unscaled @ self._cross[others, column]
        predicted = self._z @ fitted
        residuals = self._z[:, column] - predicted
        squares, size = self._weights @ residuals**2, self._weights.sum()
        sd = np.sqrt(squares / self._random.chisquare(max(size - others.sum(), 3)))
        drawn[others] = fitted[others] + sd * self._drawn(unscaled)
        # Ties, as with categories for only predictors, are broken afresh, or the same few patients would always donate.
        order = sort_order(predicted + TIE_NOISE * self._random.random(count))
        ranks, reach = np.empty(count, np.intp), min(count, max(20, round(count**0.6)))
        ranks[order] = np.arange(count)
        first = (ranks[rows] - reach // 2).clip(0, count - reach)
        donors, centres = order[self._places_from(first, reach, order)], self._z[rows] @ drawn
        scale = sd / max(np.sqrt(squares / size), np.finfo(float).tiny)
        if self._likeness:
            shifts, left = self._likeness.given_others(self._z[:, column] - self._z @ drawn)
            residuals = (residuals - self._likeness.given_others(residuals)[0]) / np.sqrt(left)
            centres, scale = centres + shifts[rows], scale * np.sqrt(left[rows])
        checkpoint()
        standardised = centres + scale * residuals[donors]
        return self.supports[variable].nearest(standardised * self._sds[column] + self._means[column])

    def _places_from(self, first: NDArray[np.intp], reach: int, order: NDArray[np.intp]) -> NDArray[np.intp]:
        """Among the `reach` rows that follow in this order, with chances in proportion to their weights."""
        if not self._is_weighted:
            return first + self._random.integers(reach, size=(PROPOSALS, len(first)))
        running = np.append(0, self._weights[order].cumsum())
        points = self._random.uniform(running[first], running[first + reach], (PROPOSALS, len(first)))
        return np.minimum(running.searchsorted(points, "right"), len(order)) - 1

    def _log_chances(self, variable: int, rows: NDArray[np.intp], others: NDArray[np.bool_]) -> Floats:
        """A logit for each category against those after it, which suits ordered and unordered ones alike."""
        levels, values = self.supports[variable].values, self.values[variable]
        found, reached, own = np.empty((len(levels), len(rows))), np.zeros(len(rows)), self._z[rows]
        for index, level in enumerate(levels[:-1]):
            y, among = values == level, values >= level
            drawn = self._drawn_logit((variable, index), y, among, others)
            logits = _given_others(self._z @ drawn, y, among, self._likeness)[rows] if self._likeness else own @ drawn
            found[index] = reached - np.logaddexp(0, -logits)
            reached = reached - np.logaddexp(0, logits)
        found[-1] = reached
        return found

    def _drawn_logit(
        self, key: tuple[int, int], y: NDArray[np.bool_], among: NDArray[np.bool_], others: NDArray[np.bool_]
    ) -> Floats:
        """The data change little between sweeps, so one Newton step from the last estimate reaches the new one."""
        steps = 1 if key in self._logits else FIRST_STEPS
        if key not in self._logits:
            self._logits[key] = np.zeros(len(others))
            self._logits[key][0] = np.log((y.sum() + 0.5) / (among.sum() - y.sum() + 0.5))
        estimate, ridge = self._logits[key], np.append(0.01, np.full(others.sum() - 1, LOGIT_RIDGE))
        weights = self._weights * among
        for _ in range(steps):
            risks = risks_in_place(self._z @ estimate)
            information = gram(self._z, weights * risks * (1 - risks))[np.ix_(others, others)]
            covariance = inverse(information + np.diag(ridge))
            step = covariance @ (((weights * (y - risks)) @ self._z)[others] - ridge * estimate[others])
            estimate[others] += step * min(1, LONGEST_STEP / max(float(np.linalg.norm(step)), 1e-12))
        drawn = estimate.copy()
        drawn[others] += self._drawn(covariance)
        return drawn


def to_effective_size(weights: Floats) -> Floats:
    """Scaled to add up to Kish's effective size."""
    return weights * (weights.sum() / (weights @ weights))


def _given_others(logits: Floats, y: NDArray[np.bool_], among: NDArray[np.bool_], likeness: Likeness) -> Floats:
    """By Qaqish's (2003) conditional linear family, kept short of certainty."""
    risks = expit(logits.clip(-30, 30))
    sds = np.sqrt(risks * (1 - risks))
    moved = risks + sds * likeness.given_others(among * (y - risks) / sds)[0]
    return logit(moved.clip(SLIM * risks, 1 - SLIM * (1 - risks)))


def choose(log_weights: Floats, random: np.random.Generator) -> NDArray[np.intp]:
    """One candidate for each column, with a chance in proportion to its weight."""
    log_weights = np.nan_to_num(log_weights, nan=-1e300, neginf=-1e300)
    running = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    return (running < running[-1] * random.random(running.shape[1])).sum(axis=0)
