"""What a result says of its standard errors: the facts, the methods and the checks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.model.repeated import ungrouped_patients
from analysis.blocks.model.sampled import sampling_facts
from analysis.core.options import Action, changed
from analysis.core.text import Text, first_few, msg
from analysis.models.covariance import patient_clusters
from analysis.models.family import OwnSandwich
from analysis.models.fitted import FittedModel
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

FEW_CLUSTERS = 30
MOST_TERMS_NAMED = 8


def error_facts(model: FittedModel[Any]) -> Iterator[Text]:
    errors = model.errors
    yield from sampling_facts(model)
    if errors.clusters is not None and errors.automatic:
        yield msg(
            "Some patients have several rows, so intervals and tests are clustered by patient ({name}).",
            name=errors.clusters.title,
        )
    elif errors.clusters is not None:
        yield errors.clusters.summary()
    elif errors.kind == "scaled" and errors.automatic:
        yield msg("The counts vary more than the model allows, so intervals and tests are scaled for overdispersion.")
    elif errors.kind == "robust" and isinstance(model.family, OwnSandwich):
        yield msg("Intervals and tests use robust (HC3) standard errors.")


def error_methods(model: FittedModel[Any]) -> Iterator[Text]:
    errors, sample = model.errors, model.design.sample
    if sample.is_sampled:
        yield msg(
            "Patients were weighted by “{name}”, as sampling weights.", name=sample[model.spec.sampling_weights].title
        )
    if errors.clusters is not None:
        yield msg("Standard errors were robust to clustering by {name}.", name=errors.clusters.title)
        if model.spec.correction != "none":
            yield msg(
                "The sandwich was Bell and McCaffrey’s bias-reduced one, with Satterthwaite’s degrees of freedom."
            )
    elif errors.kind == "scaled" and errors.automatic:
        yield msg("Standard errors were scaled by Pearson’s dispersion, since its test gave p < 0.05.")
    elif errors.kind == "scaled":
        yield msg("Standard errors were scaled by Pearson’s dispersion.")
    elif errors.kind == "robust" and not isinstance(model.family, OwnSandwich):
        yield msg("Standard errors were Huber and White’s robust ones.")
    elif errors.kind == "robust" and errors.automatic:
        yield msg(
            "Heteroscedasticity-robust (HC3) standard errors were used, by the rule that they replace ordinary ones "
            "when Koenker’s test of the residuals’ spread gives p < 0.05 for a term or for the prediction, or "
            "p < 0.01 for the leverage, or when a group of ten or fewer varies more than the rest."
        )
    elif errors.kind == "robust":
        yield msg("The 95% intervals and F tests used heteroscedasticity-robust (HC3) standard errors.")


def error_notices(model: FittedModel[Any], options: ModelSpec) -> Iterator[Notice]:
    errors, sample = model.errors, model.design.sample
    if errors.clusters is not None and model.spec.correction == "none" and len(errors.clusters) < FEW_CLUSTERS:
        finding = msg("There are only {n} clusters.", n=len(errors.clusters))
        why = msg("With fewer than 30, robust standard errors tend to be too small.")
        correct = Action(msg("Correct for few clusters"), changed(options, correction="small_sample"))
        yield Notice("few_clusters", finding, why, actions=(correct,))
    if errors.degrees is not None and (lone := _without_variance(model)):
        finding = msg("There is no interval for {terms}: the estimate rests on a single cluster.", terms=lone)
        why = msg(
            "Nothing then tells that effect from the cluster’s own peculiarity. Remove the term, or get more clusters."
        )
        yield Notice("single_cluster", finding, why, "problem")
    if errors.clusters is None and options.takes("errors") and (patients := patient_clusters(sample, model.spec)):
        finding = msg(
            "Some patients ({name}) have several rows, which these errors take for independent.", name=patients.title
        )
        cluster = Action(msg("Cluster the errors by patient"), changed(options, errors=None))
        yield Notice(
            "repeated_ids", finding, msg("Intervals are too narrow, and p-values too small."), "problem", (cluster,)
        )
    yield from ungrouped_patients(sample, model.spec, options)


def _without_variance(model: FittedModel[Any]) -> list[Text]:
    design = model.design
    estimates = model.wald(design.reported)
    lone = np.flatnonzero(np.isnan(estimates.df) & ~np.isnan(estimates.value))
    return first_few(map(design.term_title, design.terms_of(lone)), MOST_TERMS_NAMED)
