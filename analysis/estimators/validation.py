"""Refitting a model on resamples and parts of its patients, to see how it would do on others.

A resample is a row of frequency weights over the sample's rows, so that all resamples share one model matrix.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.pieces import rowwise
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, row_blocks
from analysis.estimators.elastic_net.folds import assign_folds
from analysis.estimators.fit import Fit
from analysis.estimators.links import LOGIT, Link
from analysis.estimators.logistic import fit_binary

# From resamples by rows: each refitted model's predictor in every row, NaN where it has no estimate.
Learner = Callable[[Floats], Floats]

BATCH_CELLS = 60_000
# Newton's decrement at which a refit is within a thousandth of a standard error of its optimum.
SETTLED = 1e-6


def as_logits(predictors: Floats, link: Link) -> Floats:
    """Rounding keeps the ties of identical patients, whose sums a matrix product may take in different orders."""
    predictors = np.round(predictors, 11)
    return (
        predictors if link is LOGIT else rowwise(lambda at: np.log(link.risk(at)) - np.log(link.risk(-at)), predictors)
    )


@dataclass(frozen=True, eq=False)
class FixedModel:
    """A `Learner` of logits, for a binary model whose columns stay the same."""

    x: Floats
    y: Floats
    link: Link
    fit: Fit
    weights: Floats

    @cached_property
    def _root(self) -> Floats:
        scale = np.sqrt(np.diag(self.fit.covariance))
        return scale[:, None] * np.linalg.cholesky(self.fit.covariance / np.outer(scale, scale))

    @cached_property
    def _whitened(self) -> NDArray[np.float32]:
        """Columns for which the full fit's information is the identity, so that single precision is enough."""
        columns = np.empty(self.x.T.shape, np.float32)
        for rows in row_blocks(self.x):
            columns[:, rows] = self._root.T @ self.x[rows].T
        return columns

    def __call__(self, resamples: Floats) -> Floats:
        moves = self._moves(resamples) if self.link is LOGIT else np.full((len(resamples), self.x.shape[1]), np.nan)
        logits = as_logits((self.fit.coefficients + moves @ self._root.T) @ self.x.T, self.link)
        for row in np.flatnonzero(np.isnan(moves[:, 0])):
            refit = fit_binary(self.x, self.y, resamples[row], self.link, self.fit.coefficients)
            exists = refit.converged and refit.separated is None
            logits[row] = as_logits(self.x @ refit.coefficients, self.link) if exists else np.nan
        return logits

    def _moves(self, resamples: Floats) -> Floats:
        """Steps from the full fit, with its curvature, for all the resamples at once. NaN where they stall."""
        columns = self._whitened
        scaled = (resamples * (self.weights.sum() / resamples.sum(axis=1, keepdims=True))).astype(np.float32)
        start, y = (self.x @ self.fit.coefficients).astype(np.float32), self.y.astype(np.float32)
        found = np.full((len(resamples), len(columns)), np.nan)
        active, moves, last = np.arange(len(resamples)), np.zeros(found.shape, np.float32), np.full(len(found), np.inf)
        while len(active):
            checkpoint()
            odds_against = np.exp(-start - moves @ columns)
            steps = (scaled * (y - np.reciprocal(odds_against + 1))) @ columns.T
            moves, decrements = moves + steps, (steps * steps).sum(axis=1)
            settled = decrements < SETTLED
            found[active[settled]] = moves[settled]
            going = ~settled & (decrements < 0.6 * last)
            last = decrements[going]
            if not going.all():
                active, moves, scaled = active[going], moves[going], scaled[going]
        return found


@dataclass(frozen=True, eq=False)
class Patients:
    """What is resampled: patients, however many a row stands for, or else whole clusters."""

    x: Floats
    y: Floats
    weights: Floats
    clusters: NDArray[np.integer] | None
    seed: int
    # Whether y is 0 or 1, so that each part can get its share of the events.
    stratified: bool = True

    @cached_property
    def _counted(self) -> bool:
        return self.clusters is None and bool((self.weights != 1).any())

    @cached_property
    def _places(self) -> NDArray[np.intp]:
        """Each row's unit, in a random order that puts the events last and does not depend on the file's own."""
        if self.clusters is not None:
            return np.random.default_rng(self.seed).permutation(self.clusters.max() + 1)[self.clusters]
        return assign_folds(self.x, self.y, len(self.y), self.seed, stratified=self.stratified)

    @cached_property
    def _sizes(self) -> NDArray[np.int64]:
        return np.bincount(self._places, self.weights).astype(np.int64)

    @property
    def units(self) -> int:
        return int(self._sizes.sum()) if self._counted else len(self._sizes)

    def resamples(self) -> Iterator[Floats]:
        random, units = np.random.default_rng(self.seed), self.units
        while True:
            if self._counted:
                yield random.multinomial(units, self._sizes / units)[self._places].astype(np.float64)
            else:
                yield self.weights * np.bincount(random.integers(units, size=units), minlength=units)[self._places]

    def parts(self, shares: list[float]) -> Iterator[Floats]:
        """Weights of one random part or of equal folds, each with its share of the events where clusters allow."""
        if self._counted:
            yield from self._parts_of_counts(np.cumsum(shares))
        elif len(shares) == 1:
            yield self.weights * (np.floor((self._places + 1) * shares[0]) - np.floor(self._places * shares[0]))
        else:
            yield from (self.weights * (self._places % len(shares) == fold) for fold in range(len(shares)))

    def _parts_of_counts(self, ends: Floats) -> Iterator[Floats]:
        random, left = np.random.default_rng(self.seed), self._sizes.copy()
        first_event = np.count_nonzero(self.y == 0) if self.stratified else 0
        for end in ends:
            part = np.zeros_like(left)
            for rows in (slice(first_event), slice(first_event, None)):
                wanted = left[rows].sum() - round(self._sizes[rows].sum() * (1 - end))
                part[rows] = random.multivariate_hypergeometric(left[rows], wanted)
            left -= part
            yield part[self._places].astype(np.float64)


def bootstrap(patients: Patients, learn: Learner, judge: Callable[..., list[Floats]], count: int) -> Sequence[Floats]:
    """What `judge` makes of each refit that has an estimate: on its own resample, and on the sample.

    Weights in single precision let it work twice as fast, with an error a thousandth of that of resampling.
    """
    draws, size = patients.resamples(), max(1, BATCH_CELLS // len(patients.y))
    weights, batches = patients.weights.astype(np.float32), []
    for done in range(0, count, size):
        checkpoint(done / count)
        resamples = np.array(list(islice(draws, min(size, count - done))))
        predictors = learn(resamples)
        fitted = ~np.isnan(predictors[:, 0])
        own = resamples[fitted].astype(np.float32)
        batches.append(np.array(judge(predictors[fitted], own, np.broadcast_to(weights, own.shape))))
    return list(np.concatenate(batches, axis=1))


def held_out(patients: Patients, learn: Learner, shares: list[float]) -> tuple[NDArray[np.intp], Floats, Floats, int]:
    """Each part predicted by a model of all the other patients.

    Returns the rows, their predictors and weights, and how many of those models had no estimate.
    """
    pieces, failed = [np.zeros((3, 0))], 0
    for index, part in enumerate(patients.parts(shares)):
        checkpoint(index / len(shares))
        (predictors,) = learn((patients.weights - part)[None])
        if np.isnan(predictors[0]):
            failed += 1
        else:
            pieces.append(np.array([np.arange(len(part)), predictors, part])[:, part > 0])
    rows, predictors, weights = np.hstack(pieces)
    return rows.astype(np.intp), predictors, weights, failed
