"""Building a model again on other weights: every step that looked at the outcome is repeated."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Basis, Design, term_variables
from analysis.design.sample import Sample
from analysis.design.selection import Model, Plan, selected_model
from analysis.estimators.algebra import Floats, block_rows
from analysis.estimators.validation import Learner, Patients
from analysis.models.family import FastResamples, Performance
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model, full_design, model_sample
from analysis.models.outcome import Outcome
from analysis.models.resampling import independent_units, resampled, without_errors
from analysis.models.search import selection_fits
from analysis.models.spec import ModelSpec

# numpy draws hypergeometric counts only below this total.
MOST_PATIENTS = 10**9


@dataclass(frozen=True, eq=False)
class Relearning:
    patients: Patients
    outcome: Outcome
    learn: Learner
    # The predictors of the model as it stands, for the same patients.
    apparent: Floats
    # What each refit does again, beside fitting.
    selects: bool
    searches: bool


def relearning(table: Table, model: FittedModel[Any], asked: ModelSpec, plan: Plan | None, seed: int) -> Relearning:
    """`asked` is the spec before any search for powers."""
    design, outcome = model.design, model.outcome
    reachable = asked.with_terms((*(plan.terms if plan else ()), *asked.terms))
    variables = map(asked.variable, term_variables(reachable.terms))
    searches = any(variable.form == "fp" and not variable.powers for variable in variables)
    if plan:
        _, design, outcome = full_design(reachable, model_sample(table, reachable))
    sample = design.sample
    if sample.frequencies.sum() >= MOST_PATIENTS:
        raise Refusal(msg("Resampling needs fewer than {n} patients.", n=MOST_PATIENTS))
    units = independent_units(sample, model)
    patients = Patients(design.matrix, outcome.values, sample.frequencies, units, seed, outcome.has_two_values)
    apparent = predictors_of(fit_model(without_errors(model.spec), sample) if plan else model, sample)
    learn = model.family.learner(model) if isinstance(model.family, FastResamples) and not (plan or searches) else None

    def rebuild_each(resamples: Floats) -> Floats:
        return np.array([_rebuilt(reachable, asked.terms, design, plan, units, counts) for counts in resamples])

    return Relearning(patients, outcome, learn or rebuild_each, apparent, bool(plan), searches)


def _rebuilt(
    reachable: ModelSpec, terms: Model, design: Design, plan: Plan | None, units: NDArray[Any] | None, counts: Floats
) -> Floats:
    checkpoint()
    spec, sample = resampled(reachable, design.sample, units, counts)
    # Categories and knots stay those of the whole sample, so that every row can be predicted.
    basis = Basis({name: one for name, one in design.codings.items() if spec.variable(name).form != "fp"})
    with suppress(Refusal, np.linalg.LinAlgError):
        if plan:
            spec, drawn, outcome = full_design(spec, sample, basis)
            terms = selected_model(plan, selection_fits(spec, drawn, outcome, plan))
        model = fit_model(without_errors(spec.with_terms(terms)), sample, basis)
        if model.fit.converged and model.fit.separated is None:
            # A category that this resample lacks counts as its reference.
            lenient = replace(model, design=replace(model.design, aliases=model.design.aliases * 0))
            return predictors_of(lenient, design.sample)
    return np.full(len(counts), np.nan)


def predictors_of(model: FittedModel[Any], sample: Sample) -> Floats:
    """Of any rows that have the model's variables. NaN where it cannot predict, as for an unknown category."""
    family, codings = model.family, model.design.codings
    assert isinstance(family, Performance)
    settings = {name: coding.settings_in(sample[name]) for name, coding in codings.items()}
    found = np.empty(len(sample))
    for start in range(0, len(sample), size := block_rows(len(model.coefficients))):
        rows = slice(start, start + size)
        found[rows] = family.predictors(model, {name: each[rows] for name, each in settings.items()}, len(found[rows]))
    return np.where(np.isfinite(found + sum(settings.values())), found, np.nan)
