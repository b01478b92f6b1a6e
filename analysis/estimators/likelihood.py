"""Maximum likelihood over independent rows. Where there is no maximum, the fit is that of the likelihood's limit."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, independent_columns, inverse, over_blocks
from analysis.estimators.fit import Fit
from analysis.estimators.newton import Evaluation, Mask, Maximum, longest_move, maximise
from analysis.estimators.separation import FEW_ROWS, separated_rows

SUBSAMPLE = 30_000
# From this decrement, the last Newton step gives the log-likelihood to about eight decimals.
NEAR_ENOUGH = 1e-5


@dataclass(frozen=True, eq=False)
class Separable(ABC):
    """The first column of `x` is the intercept. Each field that is an array has an entry for each row."""

    x: Floats
    weights: Floats

    @abstractmethod
    def start(self) -> Floats:
        """The parameters of a model without terms."""

    @abstractmethod
    def of_rows(self, parameters: Floats, rows: slice) -> Evaluation: ...

    def evaluate(self, parameters: Floats) -> Evaluation:
        return over_blocks(self.x, lambda rows: self.of_rows(parameters, rows))

    @abstractmethod
    def constraints(self) -> tuple[Floats, Floats]:
        """As `separated_rows` takes them, in runs of one for each row. Those that were lifted are zeros."""

    @abstractmethod
    def lifted(self, separated: Mask) -> Self:
        """The limit in which these constraints, runs by rows, are met without error."""

    def longest_move(self, step: Floats) -> float:
        width = self.x.shape[1]
        return longest_move(self.x, step[:width]) + np.abs(step[width:]).max(initial=0)

    def quick_refits(self, fit: Fit, dropped: Sequence[NDArray[np.intp]]) -> Floats:
        """Like `logliks_without`, where a likelihood has a way that costs less than Newton's steps."""
        return np.full(len(dropped), np.nan)

    def thinned(self, stride: int) -> Self:
        arrays = {one.name: held for one in fields(self) if isinstance(held := getattr(self, one.name), np.ndarray)}
        return replace(self, **{name: np.asfortranarray(held[::stride]) for name, held in arrays.items()})


@dataclass(frozen=True, eq=False, kw_only=True)
class LikelihoodFit(Fit):
    # The one that was maximised: under separation, the limit.
    likelihood: Separable

    def evaluate_with(self, added: Floats) -> Evaluation:
        """At these estimates, with further columns whose coefficients are zero."""
        x = self.likelihood.x
        slopes, others = np.split(self.coefficients, [self.equations * x.shape[1]])
        padded = np.pad(slopes.reshape(self.equations, -1), ((0, 0), (0, added.shape[1])))
        return replace(self.likelihood, x=np.hstack([x, added])).evaluate(np.append(padded, others))


@dataclass(frozen=True, eq=False)
class _Free:
    """A likelihood in the parameters that the data determine. The others may stay anywhere: they stay at `held`."""

    likelihood: Separable
    held: Floats
    free: Mask

    def placed(self, values: Floats, among: Floats) -> Floats:
        whole = among.copy()
        whole[self.free] = values
        return whole

    def within(self, evaluated: Evaluation) -> Evaluation:
        return evaluated[0], evaluated[1][self.free], evaluated[2][np.ix_(self.free, self.free)]

    def evaluate(self, coefficients: Floats) -> Evaluation:
        return self.within(self.likelihood.evaluate(self.placed(coefficients, self.held)))

    def longest_move(self, step: Floats) -> float:
        return self.likelihood.longest_move(self.placed(step, np.zeros(len(self.free))))

    @cached_property
    def _separated(self) -> Mask:
        return separated_rows(*self.likelihood.constraints())

    def separated(self) -> Mask:
        return self._separated

    def separated_along(self, step: Floats) -> Mask | None:
        """On few rows, asking the data costs less than the steps that it saves."""
        return self._separated if len(self.likelihood.x) <= FEW_ROWS and self._separated.any() else None


def fit_likelihood(likelihood: Separable, start: Floats | None = None) -> LikelihoodFit:
    start = _start(likelihood) if start is None else start
    evaluated = likelihood.evaluate(start)
    free, null = independent_columns(evaluated[2])
    part = _Free(likelihood, start, free)
    if free.any():
        found = maximise(part, start[free], part.within(evaluated))
    else:
        found = Maximum(np.zeros(0), np.zeros((0, 0)), evaluated[0], True)
    if not isinstance(found, Maximum):
        lifted = found.reshape(-1, len(likelihood.x))
        limit = likelihood.lifted(lifted)
        fit = fit_likelihood(limit, limit.start())
        separated = np.logical_or.reduce(lifted) | (False if fit.separated is None else fit.separated)
        return replace(fit, separated=separated, n=float(likelihood.weights.sum()), rank=int(free.sum()))
    covariance = np.zeros((len(free), len(free)))
    covariance[np.ix_(free, free)] = found.covariance
    return LikelihoodFit(
        coefficients=part.placed(found.coefficients, start),
        covariance=covariance,
        loglik=found.loglik,
        n=float(likelihood.weights.sum()),
        rank=int(free.sum()),
        undetermined=None if free.all() else null,
        converged=found.converged,
        likelihood=likelihood,
    )


def logliks_without(fit: LikelihoodFit, dropped: Sequence[NDArray[np.intp]]) -> Floats:
    """The maximum with each set of parameters at zero, a few steps from the fit's own. NaN where it needs a new fit."""
    logliks = np.full(len(dropped), np.nan)
    if len(dropped) and fit.converged and fit.separated is None and fit.undetermined is None:
        with suppress(np.linalg.LinAlgError):
            logliks = fit.likelihood.quick_refits(fit, dropped)
            for index in np.flatnonzero(~np.isfinite(logliks)).tolist():
                logliks[index] = _refit(fit, dropped[index])
    return logliks


def _refit(fit: LikelihoodFit, dropped: NDArray[np.intp]) -> float:
    size, covariance = len(fit.coefficients), fit.covariance
    part = _Free(fit.likelihood, np.zeros(size), ~np.isin(np.arange(size), dropped))
    pull = covariance[:, dropped] @ inverse(covariance[np.ix_(dropped, dropped)])
    found = maximise(part, (fit.coefficients - pull @ fit.coefficients[dropped])[part.free], near_enough=NEAR_ENOUGH)
    return found.loglik if isinstance(found, Maximum) and found.converged else np.nan


def _start(likelihood: Separable) -> Floats:
    """On many rows, a subsample's fit saves the first few steps."""
    start = likelihood.start()
    stride = len(likelihood.x) // max(SUBSAMPLE, 100 * len(start))
    if stride > 3:
        rough = fit_likelihood(likelihood.thinned(stride), start)
        if rough.converged and rough.undetermined is None:
            return rough.coefficients
    return start
