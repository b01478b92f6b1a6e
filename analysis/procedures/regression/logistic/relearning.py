"""Building a model again on other weights: every step that looked at the outcome is repeated."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Basis, Design, term_variables
from analysis.design.sample import Sample
from analysis.design.selection import Model, Plan, selected_model
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LINKS
from analysis.estimators.validation import FixedModel, Learner, Patients, as_logits, predictions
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
    learn: Learner
    # The logits of the model as it stands, for the same patients.
    apparent: Floats
    # What each refit does again, beside fitting.
    selects: bool
    searches: bool


def relearning(table: Table, model: FittedModel[Any], asked: ModelSpec, plan: Plan | None, seed: int) -> Relearning:
    """`asked` is the spec before any search for powers."""
    design, outcome, link = model.design, model.outcome, LINKS[asked.link]
    reachable = asked.with_terms((*(plan.terms if plan else ()), *asked.terms))
    variables = map(asked.variable, term_variables(reachable.terms))
    searches = any(variable.form == "fp" and not variable.powers for variable in variables)
    if plan:
        _, design, outcome = full_design(reachable, model_sample(table, reachable))
    weights = design.sample.frequencies
    if weights.sum() >= MOST_PATIENTS:
        raise Refusal(msg("Resampling needs fewer than {n} patients.", n=MOST_PATIENTS))
    patients = Patients(design.matrix, outcome.values, weights, independent_units(design.sample, model), seed)
    if plan or searches or asked.method == "firth":
        rebuilt = partial(_rebuilt, reachable, asked.terms, design, outcome, plan)
        apparent = _predicted(fit_model(model.spec, design.sample), design.sample)
        return Relearning(patients, _each(rebuilt), apparent, bool(plan), searches)
    learn = FixedModel(design.matrix, outcome.values, link, model.fit, weights)
    return Relearning(patients, learn, as_logits(design.matrix @ model.coefficients, link), False, False)


def _rebuilt(
    reachable: ModelSpec, terms: Model, design: Design, outcome: Outcome, plan: Plan | None, counts: Floats
) -> Floats:
    checkpoint()
    if not 0 < counts @ outcome.values < counts.sum():
        return np.full(len(counts), np.nan)
    spec, sample = resampled(reachable, design.sample, counts)
    # Categories and knots stay those of the whole sample, so that every row can be predicted.
    basis = Basis({name: one for name, one in design.codings.items() if spec.variable(name).form != "fp"})
    try:
        if plan:
            spec, drawn, outcome = full_design(spec, sample, basis)
            terms = selected_model(plan, selection_fits(spec, drawn, outcome, plan))
        return _predicted(fit_model(without_errors(spec.with_terms(terms)), sample, basis), design.sample)
    except (Refusal, np.linalg.LinAlgError):
        return np.full(len(counts), np.nan)


def _predicted(model: FittedModel[Any], sample: Sample) -> Floats:
    """The logits of other rows. A category that the model never saw counts as its reference."""
    design = model.design
    rows = replace(design, aliases=design.aliases * 0).rows(
        {name: coding.settings_in(sample[name]) for name, coding in design.codings.items()}
    )
    return predictions(np.broadcast_to(rows, (len(sample), rows.shape[1])), model.fit, LINKS[model.spec.link])


def _each(learn_one: Callable[[Floats], Floats]) -> Learner:
    return lambda resamples: np.array([learn_one(counts) for counts in resamples])
