"""From options to a fitted binary model: grouped rows, the method, and the standard errors."""

from dataclasses import replace
from functools import cache

import numpy as np

from analysis.blocks.model.design import model_design
from analysis.blocks.model.outcome import Outcome, read_outcome
from analysis.blocks.model.regression import Regression, as_model, fit_regression, fitted_risks
from analysis.core.errors import Refusal, never_varies
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Design
from analysis.design.sample import Sample, select_sample
from analysis.estimators.algebra import Floats, sandwich
from analysis.estimators.firth import Firth
from analysis.estimators.fit import Test
from analysis.estimators.links import LINKS
from analysis.estimators.patterns import find_patterns
from analysis.procedures.regression.logistic.options import LogisticOptions


def fit_model(table: Table, options: LogisticOptions) -> Regression:
    sample, outcome = read_rows(table, options)
    return fit_design(model_design(sample, options.terms, options.variables, outcome), outcome, options)[0]


def read_rows(table: Table, options: LogisticOptions) -> tuple[Sample, Outcome]:
    extra = (options.trials, options.weights, options.cluster if options.errors == "cluster" else "")
    sample = select_sample(table, options, [*options.model_variables(), *filter(None, extra)])
    if options.trials and options.weights:
        raise Refusal(msg("Give either a group size or frequency weights, not both."))
    if options.trials:
        return _ungrouped(sample.weighted_by(options.trials), options)
    if options.weights:
        sample = sample.weighted_by(options.weights)
    return sample, read_outcome(sample, options.outcome, options.link, options.event)


def _ungrouped(sample: Sample, options: LogisticOptions) -> tuple[Sample, Outcome]:
    """Each row becomes two weighted ones, its events and its non-events, so that nothing else need know of groups."""
    events, title = sample.counts(options.outcome), sample[options.outcome].title
    counts = np.concatenate([events, sample.counts(options.trials) - events])
    if counts.min() < 0:
        raise Refusal(
            msg("In some rows “{events}” is larger than “{size}”.", events=title, size=sample[options.trials].title)
        )
    filled = np.flatnonzero(counts)
    values = (filled < len(sample)).astype(np.float64)
    if values.min() == values.max():
        raise never_varies(title)
    split = replace(sample.take(filled % len(sample)), weights=counts[filled])
    return split, Outcome(options.outcome, title, options.link, values)


def fit_design(design: Design, outcome: Outcome, options: LogisticOptions) -> tuple[Regression, Firth | None]:
    if options.method == "ml":
        model = fit_regression(design, outcome)
        return model if options.errors == "model" else replace(model, covariance=_covariance(model, options)), None
    if options.link != "logit" or options.errors != "model":
        raise Refusal(msg("Firth’s method needs the logit link, and standard errors from the model."))
    firth = Firth(design.matrix, outcome.values, design.sample.weights)
    # The same contrast stands in several tables, and each profile costs about ten fits.
    profile = cache(lambda contrast: firth.profile(np.array(contrast)))
    rounded = np.vectorize(lambda entry: float(f"{entry:.12g}"))
    return replace(
        as_model(design, outcome, firth.fit), profile=lambda contrast: profile(tuple(rounded(contrast)))
    ), firth


def source_rows(sample: Sample) -> np.ndarray:
    return np.unique(sample.table.rows, return_inverse=True)[1]


def dispersion_test(model: Regression, options: LogisticOptions) -> Test | None:
    """Pearson's chi-square over the rows of grouped data, or else over covariate patterns, where those are large."""
    sample, weights, risks = model.design.sample, model.design.sample.frequencies, fitted_risks(model)
    if options.trials:
        unit = source_rows(sample)
    elif patterns := find_patterns(model.design.matrix):
        unit = patterns[1]
    else:
        return None
    gaps = np.bincount(unit, weights * (model.outcome.values - risks))
    variances = np.bincount(unit, weights * risks * (1 - risks))
    informative = variances > 0
    df = int(informative.sum()) - estimated_parameters(model)
    if df < 1 or model.fit.n < (2 if options.trials else 5) * len(gaps):
        return None
    return Test(float((gaps[informative] ** 2 / variances[informative]).sum()), df)


def estimated_parameters(model: Regression) -> int:
    return int(np.count_nonzero(np.diag(model.fit.covariance)))


def _covariance(model: Regression, options: LogisticOptions) -> Floats:
    if options.errors == "scaled":
        test = dispersion_test(model, options)
        if test is None:
            raise Refusal(msg("Overdispersion can be measured only on grouped data. Use robust standard errors."))
        return model.covariance * test.statistic / test.df
    x, sample, weights = model.design.matrix, model.design.sample, model.design.sample.frequencies
    scores = LINKS[options.link].derivatives(x @ model.coefficients, model.outcome.values)[1]
    if (separated := model.separated) is not None:
        scores[separated] = 0
    # Stata's small-sample factor, G / (G − 1), counts clusters, grouped rows or patients.
    if options.errors == "robust" and not options.trials:
        return sandwich(x, scores * np.sqrt(weights), model.covariance) * model.fit.n / (model.fit.n - 1)
    clusters = sample.factor(options.cluster).codes if options.errors == "cluster" else source_rows(sample)
    count = int(clusters.max()) + 1
    if count < 2:
        raise Refusal(msg("Robust standard errors need at least two clusters."))
    return sandwich(x, scores * weights, model.covariance, clusters) * count / (count - 1)
