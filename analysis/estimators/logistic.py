"""Logistic and probit regression by maximum likelihood."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, block_gram, gram, independent_columns, over_blocks
from analysis.estimators.fit import Fit, widened
from analysis.estimators.links import LOGIT, Link
from analysis.estimators.newton import Evaluation, Mask, Maximum, longest_move, maximise, refit_together
from analysis.estimators.separation import separated_along, separated_rows

SUBSAMPLE = 30_000


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Outcomes of 0 or 1 with frequency weights. The first column of `x` is the intercept."""

    x: Floats
    y: Floats
    weights: Floats | None
    link: Link

    @property
    def n(self) -> float:
        return len(self.y) if self.weights is None else float(self.weights.sum())

    def part(self, rows: slice | NDArray[np.bool_], columns: slice | NDArray[np.bool_] = slice(None)) -> "Likelihood":
        x = np.ascontiguousarray(self.x.T[columns][:, rows]).T
        return Likelihood(x, self.y[rows], None if self.weights is None else self.weights[rows], self.link)

    def _derivatives(self, coefficients: Floats, rows: slice) -> Sequence[Floats]:
        parts = self.link.derivatives(coefficients @ self.x[rows].T, self.y[rows])
        return parts if self.weights is None else [part * self.weights[rows] for part in parts]

    def evaluate(self, coefficients: Floats) -> Evaluation:
        """The log-likelihood, its gradient and the observed information."""

        def of_block(rows: slice) -> Evaluation:
            terms, scores, curvatures = self._derivatives(coefficients, rows)
            return terms.sum(), scores @ self.x[rows], block_gram(self.x[rows], curvatures)

        return over_blocks(self.x, of_block)

    def evaluate_many(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The log-likelihood and the gradient at each row of `coefficients`."""

        def of_block(rows: slice) -> tuple[Floats, Floats]:
            terms, scores, _ = self._derivatives(coefficients, rows)
            return terms.sum(axis=1), scores @ self.x[rows]

        return over_blocks(self.x, of_block)

    @cached_property
    def observed(self) -> Mask:
        return np.ones(len(self.y), bool) if self.weights is None else self.weights > 0

    def longest_move(self, step: Floats) -> float:
        return longest_move(self.x, step, self.observed)

    def separated(self) -> Mask:
        found, observed = np.zeros_like(self.observed), self.observed
        found[observed] = separated_rows(self.x[observed], 2 * self.y[observed] - 1)
        return found

    def separated_along(self, step: Floats) -> Mask | None:
        return separated_along(self.x, 2 * self.y - 1, self.observed, step)

    @property
    def events(self) -> float:
        return float(self.y.sum() if self.weights is None else self.weights @ self.y)

    def null_start(self) -> Floats:
        start = np.zeros(self.x.shape[1])
        start[0] = self.link.predictor(np.array((self.events + 0.5) / (self.n + 1)))
        return start


def null_loglik(events: float, others: float) -> float:
    """Of the model with an intercept alone."""
    counts = np.array([events, others])
    return float(xlogy(counts, counts / counts.sum()).sum())


def fit_binary(
    x: Floats, y: Floats, weights: Floats | None = None, link: Link = LOGIT, start: Floats | None = None
) -> Fit:
    """Under separation or with a duplicate column, `undetermined` says which estimates do not exist."""
    likelihood = Likelihood(x, y, weights, link)
    fit = None if start is None else _fit_from(likelihood, start)
    return fit or _fit(likelihood, _start(likelihood))


def _fit_from(likelihood: Likelihood, start: Floats) -> Fit | None:
    """None if the start is no help: from a poor one, the steps run away or take a flat stretch for separation."""
    evaluated, events = likelihood.evaluate(start), likelihood.events
    if not evaluated[0] >= null_loglik(events, likelihood.n - events):
        return None
    fit = _fit(likelihood, start, evaluated)
    return fit if fit.converged and fit.separated is None else None


def _start(likelihood: Likelihood) -> Floats:
    """On many rows, a subsample's fit saves the first few steps."""
    stride = len(likelihood.y) // max(SUBSAMPLE, 100 * likelihood.x.shape[1])
    if stride > 3:
        subsample = likelihood.part(slice(None, None, stride))
        rough = _fit(subsample, subsample.null_start(), near_enough=1)
        if rough.converged and rough.undetermined is None:
            return _refined(likelihood, rough)
    return likelihood.null_start()


def _refined(likelihood: Likelihood, rough: Fit) -> Floats:
    """Two steps on all the rows with the subsample's curvature, each at half the cost of Newton's."""
    coefficients, decrements = rough.coefficients, []
    for _ in range(2):
        gradient = likelihood.evaluate_many(coefficients[None])[1][0]
        step = rough.covariance @ gradient * rough.n / likelihood.n
        coefficients = coefficients + step
        decrements.append(gradient @ step)
    # The subsample can misjudge the curvature of a rare category, and the steps then overshoot.
    return coefficients if decrements[1] < decrements[0] else rough.coefficients


def _fit(
    likelihood: Likelihood, coefficients: Floats, evaluated: Evaluation | None = None, near_enough: float = -np.inf
) -> Fit:
    """A fit that serves only as a start may stop at the decrement `near_enough`."""
    evaluated = evaluated or likelihood.evaluate(coefficients)
    if not independent_columns(evaluated[2])[0].all():
        if not np.array_equal(coefficients, likelihood.null_start()):
            return _fit(likelihood, likelihood.null_start())
        return _fit_part(likelihood, likelihood.observed)
    found = maximise(likelihood, coefficients, evaluated, near_enough)
    if not isinstance(found, Maximum):
        return _fit_the_others(likelihood, likelihood.observed, found)
    return Fit(**vars(found), n=likelihood.n, rank=len(coefficients))


def _fit_the_others(likelihood: Likelihood, observed: NDArray[np.bool_], separated: NDArray[np.bool_]) -> Fit:
    rest = _fit_part(likelihood, observed & ~separated)
    further = separated if rest.separated is None else separated | rest.separated
    return replace(rest, separated=further, rank=likelihood.x.shape[1])


def _fit_part(likelihood: Likelihood, rows: NDArray[np.bool_]) -> Fit:
    """Fit these rows, on the columns that still differ among them."""
    kept, null = independent_columns(gram(likelihood.x, rows.astype(np.float64)))
    size = len(kept)
    if not rows.any():
        nothing = np.zeros((size, size))
        return Fit(coefficients=nothing[0], covariance=nothing, loglik=0, n=likelihood.n, rank=0, undetermined=null)
    if kept.all():
        raise np.linalg.LinAlgError("The information is singular although no column is a duplicate")
    part = likelihood.part(rows, kept)
    fit = _fit(part, _start(part))
    coefficients, covariance = widened(fit.coefficients, fit.covariance, kept)
    if fit.undetermined is not None:
        null = np.hstack([null, np.eye(size)[:, kept] @ fit.undetermined])
    separated = None
    if fit.separated is not None:
        separated = np.zeros(len(rows), bool)
        separated[rows] = fit.separated
    return replace(
        fit, coefficients=coefficients, covariance=covariance, n=likelihood.n, undetermined=null, separated=separated
    )


def logliks_without(likelihood: Likelihood, fit: Fit, dropped: Sequence[NDArray[np.intp]]) -> Floats:
    """The maximum log-likelihood without each set of columns in turn."""
    logliks = np.full(len(dropped), np.nan)
    if fit.converged and fit.undetermined is None and dropped:
        logliks = refit_together(likelihood.evaluate_many, fit, dropped)
    for index in np.flatnonzero(np.isnan(logliks)).tolist():
        kept = np.ones(len(fit.coefficients), bool)
        kept[dropped[index]] = False
        part = likelihood.part(slice(None), kept)
        refit = _fit(part, _start(part))
        logliks[index] = refit.loglik if refit.converged else np.nan
    return logliks
