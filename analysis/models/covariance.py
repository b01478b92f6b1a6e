"""Robust, cluster and scaled errors, written once over the families that give their scores."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.options import changed
from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.design.groups import Clusters, read_groups
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats, gram
from analysis.estimators.fit import Fit, widened
from analysis.estimators.sandwich import cluster_sandwich, score_sandwich
from analysis.models.family import Dispersion, OwnSandwich, RowScores, WorkingModel
from analysis.models.fitted import Errors, FittedModel, with_own_errors
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec


def fit_design(spec: ModelSpec, design: Design, outcome: Outcome, start: Floats | None = None) -> FittedModel[Any]:
    """The last step of `fit_model`, for the searches and refits that already hold a design."""
    fit = spec.family.fit(design, outcome, spec, start)
    if design.sample.is_sampled:
        # A weighted likelihood is no likelihood: it gives neither errors, nor tests, nor an AIC.
        fit = replace(fit, n=len(design.sample), comparable=False)
        spec = changed(spec, errors="cluster" if spec.errors == "cluster" else "robust")
    model = with_own_errors(spec, design, outcome, fit)
    return replace(model, errors=_errors(model)) if spec.takes("errors") and model.fit.covariance.any() else model


def with_errors_of(model: FittedModel[Any]) -> ModelSpec:
    """The model's spec, with the errors that the data chose for it now fixed."""
    kind = model.errors.kind
    return changed(model.spec, errors=kind) if kind in ("robust", "scaled") else without_switch(model.spec)


def without_switch(spec: ModelSpec) -> ModelSpec:
    """For searches: a missing term or a wrong form looks like unequal spread, and must not change the test."""
    return changed(spec, robust=False) if spec.takes("robust") or spec.trials else spec


def source_rows(sample: Sample) -> NDArray[np.intp]:
    """A row of counted events is analysed as two, which get one number here."""
    return np.unique(sample.table.rows, return_inverse=True)[1]


def patient_clusters(sample: Sample, spec: ModelSpec) -> Clusters | None:
    """Where some patient has several rows that the family would take for independent."""
    if sample.patients is None or sample.ids is None or not spec.family.repeats_patients(sample, spec):
        return None
    first, codes = distinct(sample.patients)
    return Clusters(sample, sample.ids.title, codes, ("",) * len(first))


def _errors(model: FittedModel[Any]) -> Errors:
    spec, sample = model.spec, model.design.sample
    if spec.errors == "cluster":
        return _clustered(model, read_groups(sample, (spec.cluster,)))
    if spec.errors == "scaled":
        return _scaled(model)
    # What robust errors take for independent is the patient.
    if spec.errors != "model" and (patients := patient_clusters(sample, spec)):
        return replace(_clustered(model, patients), automatic=True)
    if spec.errors == "robust":
        return _robust(model)
    if spec.errors is None and spec.robust is None and model.family.needs_robust_errors(model):
        return replace(_robust(model), automatic=True)
    # Rows of counted events are often wards or periods, whose own differences a binomial model ignores.
    if spec.errors is None and spec.robust is None and spec.trials and is_overdispersed(model):
        return replace(_scaled(model), automatic=True)
    return model.errors


def is_overdispersed(model: FittedModel[Any]) -> bool:
    test = model.family.dispersion(model) if isinstance(model.family, Dispersion) else None
    return test is not None and test.p < SIGNIFICANCE


def _scaled(model: FittedModel[Any]) -> Errors:
    test = model.family.dispersion(model) if isinstance(model.family, Dispersion) else None
    if test is None:
        raise Refusal(msg("Overdispersion can be measured only on grouped data. Use robust standard errors."))
    return Errors("scaled", model.fit.covariance * test.statistic / test.df, test.df)


def _robust(model: FittedModel[Any]) -> Errors:
    """Stata's small-sample factor, G / (G − 1), counts grouped rows or patients."""
    fit, sample = model.fit, model.design.sample
    if isinstance(model.family, OwnSandwich):
        covariance = model.family.robust_covariance(model)
    elif model.spec.trials:
        covariance = _plain_sandwich(model, source_rows(sample))
    elif model.outcome.owners is not None:
        covariance = _plain_sandwich(model, distinct(model.outcome.owners)[1])
    else:
        bread, scores = bread_and_scores(model)
        weights = sample.frequencies**2 if sample.is_sampled else sample.weights
        covariance = bread @ gram(scores, weights) @ bread * fit.n / (fit.n - 1)
    return Errors("robust", _bounded(covariance, fit), fit.residual_df)


def bread_and_scores(model: FittedModel[Any]) -> tuple[Floats, Floats]:
    family, data = model.family, (model.design, model.outcome, model.fit)
    if isinstance(family, WorkingModel):
        return family.bread(model.fit), model.design.matrix * family.working(*data)[0][:, None]
    assert isinstance(family, RowScores), "a family that takes `errors` gives its scores"
    return model.fit.inverse_information, family.scores(*data)


def _plain_sandwich(model: FittedModel[Any], clusters: NDArray[np.integer]) -> Floats:
    (bread, scores), weights = bread_and_scores(model), model.design.sample.frequencies
    totals = np.array([np.bincount(clusters, column * weights) for column in scores.T])
    count = totals.shape[1]
    if count < 2:
        raise Refusal(msg("Robust standard errors need at least two clusters."))
    return bread @ (totals @ totals.T) @ bread * count / (count - 1)


def _clustered(model: FittedModel[Any], clusters: Clusters) -> Errors:
    family, fit, design = model.family, model.fit, model.design
    if model.spec.correction == "none" or len(clusters) < 2:
        covariance = _bounded(_plain_sandwich(model, clusters.codes), fit)
        return Errors("cluster", covariance, len(clusters) - 1 if model.uses_t else np.inf, clusters=clusters)
    if isinstance(family, WorkingModel):
        scores, curvatures = (part * design.sample.frequencies for part in family.working(design, model.outcome, fit))
        sandwich = cluster_sandwich(design.matrix, scores, curvatures, clusters.codes)
    else:
        bread, scores = bread_and_scores(model)
        sandwich = score_sandwich(scores, bread, clusters.codes, design.sample.weights)
    sandwich = replace(sandwich, covariance=_bounded(sandwich.covariance, fit))
    return Errors("cluster", sandwich.covariance, np.inf, sandwich, clusters)


def _bounded(robust: Floats, fit: Fit) -> Floats:
    """A penalty hides separation, where residuals vanish and a sandwich with them: it may only add to the variance."""
    if fit.profiled is None:
        return robust
    estimated = fit.covariance.diagonal() > 0
    own, robust = (each[np.ix_(estimated, estimated)] for each in (fit.covariance, robust))
    scale = np.sqrt(own.diagonal())
    root = scale[:, None] * np.linalg.cholesky(own / np.outer(scale, scale))
    ratios, axes = np.linalg.eigh(np.linalg.solve(root, np.linalg.solve(root, robust).T))
    return widened(scale, (root @ axes * np.maximum(ratios, 1)) @ (root @ axes).T, estimated)[1]
