"""From the fits of the imputed data sets to one model."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.design.matrix import build_design
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import critical_value
from analysis.estimators.rubin import Pooling
from analysis.models.family import Fitted
from analysis.models.fitted import FittedModel, with_own_errors


def pooled(first: FittedModel[Fitted], others: Iterable[FittedModel[Fitted]]) -> FittedModel[Fitted]:
    """The first one's design stands for all, since they share its basis. Their errors are all of one kind."""
    estimates, within, converged = [], np.zeros_like(first.errors.covariance), True
    undetermined, separated = first.fit.undetermined, first.fit.separated
    for model in chain([first], others):
        if not np.array_equal(model.design.kept, first.design.kept):
            raise Refusal(msg("A category is empty in some imputations only. Merge it with another."))
        estimates.append(model.fit.coefficients)
        within += model.errors.covariance
        converged &= model.fit.converged
        if model.fit.separated is not None and model.fit.undetermined is not None and model is not first:
            # What has no estimate in one data set has no pooled one.
            known = () if undetermined is None else (undetermined,)
            undetermined = np.hstack([*known, model.fit.undetermined])
            separated = model.fit.separated if separated is None else separated
    complete_df = min(first.errors.df, max(first.fit.n - first.fit.rank, 1))
    pooling = Pooling(np.array(estimates), within / len(estimates), complete_df, first.errors.degrees)
    fit = replace(
        first.fit,
        coefficients=pooling.estimates.mean(axis=0),
        covariance=pooling.total,
        loglik=np.nan,
        comparable=False,
        profiled=None,
        converged=converged,
        undetermined=undetermined,
        separated=separated,
    )
    errors = replace(first.errors, covariance=pooling.total, df=complete_df, degrees=pooling)
    return replace(first, fit=fit, errors=errors, pooling=pooling)


def imputed_models(model: FittedModel[Fitted], most: int) -> Iterator[FittedModel[Fitted]]:
    """The first few data sets, each with its own estimates, for a measure that must be pooled by itself."""
    assert model.pooling is not None
    design, spec = model.design, model.spec
    for sample, estimates in islice(zip(design.sample.copies(), model.pooling.estimates, strict=True), most):
        own = build_design(sample, spec.terms, spec.variables, basis=design.basis)
        fit = replace(model.fit, coefficients=estimates, covariance=model.pooling.within)
        yield with_own_errors(spec, own, model.outcome, fit)


def pooled_value(values: Floats, variances: Floats) -> tuple[float, float, float]:
    """One estimate from each data set: their mean, and its 95% limits."""
    pooling = Pooling(values[:, None], np.array([[variances.mean()]]), np.inf)
    margin = critical_value(pooling.df(np.ones((1, 1)))[0]) * np.sqrt(pooling.total[0, 0])
    return values.mean(), values.mean() - margin, values.mean() + margin
