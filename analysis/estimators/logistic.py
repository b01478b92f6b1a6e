"""Logistic and probit regression by maximum likelihood."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import xlogy

from analysis.estimators.algebra import Floats, block_gram, gram, independent_columns, inverse, over_blocks
from analysis.estimators.fit import Fit, widened
from analysis.estimators.links import LOGIT, Link
from analysis.estimators.separation import separated_along, separated_rows

# A far outlier slows the steps to one for each factor of e in its squared distance.
PATIENCE, MOST_STEPS = 30, 300
# Curvature is lost to rounding at this share of the columns' own, and to underflow at this value.
FLAT, UNDERFLOW = 1e-12, 1e-200
# Newton's decrement is the squared distance to the optimum, in standard errors.
SETTLED = 1e-14
# The most that the last step may move a logit, which bounds the relative error of the covariance.
NEGLIGIBLE_MOVE = 1e-6
SUBSAMPLE = 30_000

Evaluation = tuple[float, Floats, Floats]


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
    size = len(coefficients)
    observed = np.ones(len(likelihood.y), bool) if likelihood.weights is None else likelihood.weights > 0
    loglik, gradient, information = evaluated or likelihood.evaluate(coefficients)
    if not independent_columns(information)[0].all():
        if not np.array_equal(coefficients, likelihood.null_start()):
            return _fit(likelihood, likelihood.null_start())
        return _fit_part(likelihood, observed)
    x, signs = likelihood.x, 2 * likelihood.y - 1
    converged, exists, decrement = False, False, 0.0
    for steps in range(MOST_STEPS):
        covariance, is_flat = _inverse_or_damped(information)
        # Once rounding may steer the steps, they prove nothing either way: the data alone decide.
        if not exists and (is_flat or steps == PATIENCE):
            found = np.zeros_like(observed)
            found[observed] = separated_rows(x[observed], signs[observed])
            if found.any():
                return _fit_the_others(likelihood, observed, found)
            exists = True
        step = covariance @ gradient
        previous, decrement = decrement, float(gradient @ step)
        # The moves cost a pass over the rows. They matter at the end, and where separation slows the steps down.
        is_telling = decrement < 1e-6 or previous / 100 < decrement < 0.05
        move = _longest_move(x, step, observed) if is_telling else np.nan
        # A step that moves no prediction proves that the maximum exists; a flat likelihood alone does not.
        converged = decrement < near_enough or move < (1e-3 if decrement < SETTLED else NEGLIGIBLE_MOVE)
        if converged:
            coefficients, loglik = coefficients + step, loglik + decrement / 2
            break
        if move > 0.1 and not exists and (separated := separated_along(x, signs, observed, step)) is not None:
            return _fit_the_others(likelihood, observed, separated)
        coefficients, loglik, gradient, information = _climb(likelihood, coefficients, step, loglik)
    else:
        # The maximum exists, and what still moves is too flat to change the likelihood.
        converged = decrement < FLAT
    return Fit(
        coefficients=coefficients, covariance=covariance, loglik=loglik, n=likelihood.n, rank=size, converged=converged
    )


def _inverse_or_damped(information: Floats) -> tuple[Floats, bool]:
    """The inverse, and whether some direction is so flat that it had to be given a little curvature."""
    diagonal = information.diagonal()
    with suppress(np.linalg.LinAlgError):
        covariance = inverse(information)
        if (covariance.diagonal() * diagonal).max() < 1 / FLAT and diagonal.min() > UNDERFLOW:
            return covariance, False
    return inverse(information + np.diag(FLAT * diagonal + UNDERFLOW)), True


def _longest_move(x: Floats, step: Floats, observed: NDArray[np.bool_]) -> float:
    (longest,) = over_blocks(x, lambda rows: (np.abs(x[rows] @ step * observed[rows]).max(),), np.maximum)
    return float(longest)


def _fit_the_others(likelihood: Likelihood, observed: NDArray[np.bool_], separated: NDArray[np.bool_]) -> Fit:
    rest = _fit_part(likelihood, observed & ~separated)
    further = separated if rest.separated is None else separated | rest.separated
    return replace(rest, separated=further, rank=likelihood.x.shape[1])


def _climb(
    likelihood: Likelihood, coefficients: Floats, step: Floats, loglik: float
) -> tuple[Floats, float, Floats, Floats]:
    """Take the step, halved until the likelihood does not fall."""
    for _ in range(30):
        reached = likelihood.evaluate(coefficients + step)
        if reached[0] >= loglik - 1e-10 * (1 + abs(loglik)):
            break
        step = step / 2
    return coefficients + step, *reached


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
        logliks = _refit_together(likelihood, fit, dropped)
    for index in np.flatnonzero(np.isnan(logliks)).tolist():
        kept = np.ones(len(fit.coefficients), bool)
        kept[dropped[index]] = False
        part = likelihood.part(slice(None), kept)
        refit = _fit(part, _start(part))
        logliks[index] = refit.loglik if refit.converged else np.nan
    return logliks


def _refit_together(likelihood: Likelihood, fit: Fit, dropped: Sequence[NDArray[np.intp]]) -> Floats:
    """Newton steps for all the reduced models in one pass, with the full model's curvature. NaN where they stall."""
    covariance = fit.covariance
    pulls = [covariance[:, columns] @ inverse(covariance[np.ix_(columns, columns)]) for columns in dropped]

    def constrained(vectors: Floats, models: NDArray[np.intp]) -> Floats:
        return vectors - [pulls[model] @ vector[dropped[model]] for vector, model in zip(vectors, models, strict=True)]

    active = np.arange(len(dropped))
    coefficients = constrained(np.tile(fit.coefficients, (len(dropped), 1)), active)
    result, last_decrements = np.full(len(dropped), np.nan), np.full(len(dropped), np.inf)
    while len(active):
        logliks, gradients = likelihood.evaluate_many(coefficients)
        steps = constrained(gradients @ covariance, active)
        decrements = np.einsum("ij,ij->i", gradients, steps)
        settled = decrements < 1e-7 * np.minimum(fit.loglik - logliks, 1e4) + 1e-12
        result[active[settled]] = (logliks + decrements / 2)[settled]
        going = ~settled & (decrements < last_decrements / 2)
        active, coefficients, last_decrements = active[going], (coefficients + steps)[going], decrements[going]
    return result
