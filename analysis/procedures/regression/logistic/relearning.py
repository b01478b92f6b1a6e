"""Building a model again on other weights: every step that looked at the outcome is repeated."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.model.design import model_design
from analysis.blocks.model.outcome import Outcome
from analysis.blocks.model.regression import Regression
from analysis.core.errors import Refusal
from analysis.core.options import Term, changed
from analysis.core.progress import checkpoint
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Design, expand, term_variables
from analysis.design.selection import Model, Plan, selected_model
from analysis.estimators.algebra import Floats, gram, independent_columns
from analysis.estimators.firth import Firth
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import BinaryFit, fit_binary
from analysis.estimators.subsets import Subsets
from analysis.estimators.validation import FixedModel, Learner, Patients, as_logits, predictions
from analysis.procedures.regression.logistic.fitting import read_rows, source_rows
from analysis.procedures.regression.logistic.options import LogisticOptions

# numpy draws hypergeometric counts only below this total.
MOST_PATIENTS = 10**9


@dataclass(frozen=True, eq=False)
class Relearning:
    patients: Patients
    learn: Learner
    # The logits of the model as it stands, for the same patients.
    apparent: Floats


def searches_powers(options: LogisticOptions) -> bool:
    variables = map(options.variable, term_variables(_reachable(options)))
    return any(variable.form == "fp" and not variable.powers for variable in variables)


def _reachable(options: LogisticOptions) -> tuple[Term, ...]:
    return (*(options.selected_by.terms if options.selected_by else ()), *options.terms)


def relearning(table: Table, model: Regression, options: LogisticOptions) -> Relearning:
    design, outcome, link = model.design, model.outcome, LINKS[options.link]
    if options.selected_by:
        sample, outcome = read_rows(table, changed(options, terms=_reachable(options)))
        design = model_design(sample, _reachable(options), options.variables, outcome, drop_duplicates=False)
    weights = design.sample.frequencies
    if weights.sum() >= MOST_PATIENTS:
        raise Refusal(msg("Resampling needs fewer than {n} patients.", n=MOST_PATIENTS))
    patients = Patients(design.matrix, outcome.values, weights, _clusters(design, options), options.seed)
    if options.selected_by or searches_powers(options) or options.method == "firth":
        learn = _each(lambda counts: _rebuilt(design, outcome, counts, options))
        return Relearning(patients, learn, _fitted(design, options.terms, outcome, weights, options))
    assert isinstance(model.fit, BinaryFit)
    learn = FixedModel(design.matrix, outcome.values, link, model.fit, weights)
    return Relearning(patients, learn, as_logits(design.matrix @ model.coefficients, link))


def is_clustered(options: LogisticOptions) -> bool:
    """Whatever the standard errors take for independent is what is resampled."""
    return options.errors == "cluster" or (bool(options.trials) and options.errors != "model")


def _clusters(design: Design, options: LogisticOptions) -> np.ndarray | None:
    if options.errors == "cluster":
        return design.sample.factor(options.cluster).codes
    return source_rows(design.sample) if is_clustered(options) else None


def _each(learn_one: Callable[[Floats], Floats]) -> Learner:
    return lambda resamples: np.array([learn_one(counts) for counts in resamples])


def _rebuilt(design: Design, outcome: Outcome, counts: Floats, options: LogisticOptions) -> Floats:
    checkpoint()
    if not 0 < counts @ outcome.values < counts.sum():
        return np.full(len(counts), np.nan)
    if searches_powers(options):
        design = model_design(
            replace(design.sample, weights=counts), design.terms, options.variables, outcome, drop_duplicates=False
        )
    plan = options.selected_by
    terms = _selected(plan, design, outcome, counts) if plan else options.terms
    return _fitted(design, terms, outcome, counts, options)


def _columns(design: Design, term: Term) -> np.ndarray:
    wanted = set(expand([term])[-1])
    return next(own for product, own in design.columns.items() if set(product) == wanted)


def _selected(plan: Plan, design: Design, outcome: Outcome, counts: Floats) -> Model:
    drawn, columns = counts > 0, {term: _columns(design, term) for term in plan.terms}
    x = np.asfortranarray(design.matrix[drawn])
    return selected_model(
        plan, Subsets(x, outcome.values[drawn], counts[drawn], columns, binary=True, exposure=plan.exposure)
    )


def _fitted(
    design: Design, terms: tuple[Term, ...], outcome: Outcome, counts: Floats, options: LogisticOptions
) -> Floats:
    x = design.matrix[:, np.concatenate([[0], *(_columns(design, term) for term in expand(terms))])]
    link = LINKS[options.link]
    if options.method == "ml":
        return predictions(x, fit_binary(x, outcome.values, counts, link), link)
    x, drawn = x[:, independent_columns(gram(x, counts))[0]], counts > 0
    return predictions(x, Firth(x[drawn], outcome.values[drawn], counts[drawn]).fit, link)
