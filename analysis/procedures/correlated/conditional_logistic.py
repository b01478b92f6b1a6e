"""Conditional logistic regression, for matched sets."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from analysis.blocks.grouped.groups import Clusters, read_groups
from analysis.blocks.model.checks import design_notices, not_converged, without_term
from analysis.blocks.model.crude import crude_actions
from analysis.blocks.model.design import model_design
from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.options import BinaryOutcome, Event, ModelOptions, fitting_options
from analysis.blocks.model.outcome import read_outcome
from analysis.blocks.model.regression import testable_terms
from analysis.blocks.model.sections import (
    coefficients_section,
    opening_sections,
)
from analysis.blocks.model.wording import equation, event_facts, term_methods
from analysis.core.errors import Refusal
from analysis.core.options import Role
from analysis.core.pieces import rowwise
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, Product, expand
from analysis.design.sample import Sample, select_sample
from analysis.estimators.algebra import EXACTLY_COLLINEAR, gram, independent_columns
from analysis.estimators.conditional import ConditionalFit
from analysis.estimators.fit import Test, widened
from analysis.estimators.grouping import centred_within
from analysis.procedures.base import Procedure, remembered
from analysis.results.fields import figures_table
from analysis.results.result import Action, Notice, Result
from analysis.results.table import ResultTable

WITHIN_SETS = msg(
    "These odds ratios are conditional, like subject-specific ones: they compare rows of the same matched set. The "
    "model gives no risks."
)


class ConditionalOptions(ModelOptions, frozen=True, kw_only=True):
    outcome: BinaryOutcome = ""
    event: Event = None
    strata: Annotated[
        str, Role(msg("Matched set"), hint=msg("The same value for a case and its controls."), required=True)
    ] = ""
    # Without an intercept, there is no risk to predict.
    patient: None = None

    def model_variables(self) -> list[str]:
        return [*super().model_variables(), self.strata]


@dataclass(frozen=True, eq=False, kw_only=True)
class ConditionalModel(FittedModel):
    sets: Clusters
    fit: ConditionalFit
    # The columns that vary within sets.
    kept: np.ndarray
    # A column for each direction that matching removes.
    matched: np.ndarray


def _discordant(sample: Sample, options: ConditionalOptions) -> Sample:
    sets = read_groups(sample, (options.strata,))
    events = np.bincount(sets.codes, sample.events(options.outcome, options.event)[0])
    concordant = (events == 0) | (events == sets.sizes)
    if concordant.all():
        raise Refusal(msg("No set of “{name}” holds both a case and a control.", name=sets.title))
    return sample.without(concordant[sets.codes], msg("a matched set with only cases or only controls"))


def _within_sets(design: Design, sets: Clusters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that matching leaves, centred within sets; which they are; and the directions that it removes."""
    centred = centred_within(design.matrix, sets.codes)
    cross = gram(centred)
    varies = cross.diagonal() > EXACTLY_COLLINEAR * design.gram.diagonal()
    kept, matched = independent_columns(cross * np.outer(varies, varies))
    return rowwise(lambda rows: rows[:, kept], centred), kept, matched


def fit_model(table: Table, options: ConditionalOptions) -> ConditionalModel:
    sample = _discordant(select_sample(table, options, options.model_variables()), options)
    outcome = read_outcome(sample, options.outcome, "logit", options.event)
    design = model_design(sample, options.terms, options.variables, outcome)
    sets = read_groups(sample, (options.strata,))
    centred, kept, matched = _within_sets(design, sets)
    if not kept.any():
        raise Refusal(msg("Add an explanatory variable that varies within the matched sets."))
    fit = ConditionalFit(centred, outcome.values, sets.codes)
    return ConditionalModel(
        design,
        outcome,
        *widened(fit.coefficients, fit.covariance, kept),
        undetermined=np.hstack([matched, np.eye(len(kept))[:, kept] @ fit.undetermined]),
        has_intercept=False,
        caveat=WITHIN_SETS,
        sets=sets,
        fit=fit,
        kept=kept,
        matched=matched,
    )


def _ratio_test(model: ConditionalModel, columns: np.ndarray) -> Test:
    """Of the combinations of these columns' coefficients that matching leaves estimable."""
    removed = model.matched[columns]
    removed = removed / np.maximum(np.abs(removed).max(axis=0), np.finfo(float).tiny)
    estimable = independent_columns(removed @ removed.T)[1].T
    if not len(estimable):
        return Test(np.nan, 0)
    contrasts = np.zeros((len(estimable), len(model.kept)))
    contrasts[:, columns] = estimable
    reduced = model.fit.log_likelihood_without(contrasts[:, model.kept])
    return Test(max(2 * (model.fit.log_likelihood - reduced), 0), len(contrasts))


def _terms_of(model: ConditionalModel, columns: np.ndarray) -> list[Product]:
    return list(dict.fromkeys(model.design.coefficients[index].term for index in columns if index))


def _notices(model: ConditionalModel, options: ConditionalOptions) -> Iterator[Notice]:
    design = model.design
    if diverging := _terms_of(model, np.flatnonzero(model.kept)[model.fit.undetermined.any(axis=1)]):
        finding = msg(
            "Separation: in the sets where {terms} differs, it tells cases from controls without error.",
            terms=list(map(design.term_title, diverging)),
        )
        why = msg("The likelihood keeps rising as these odds ratios go to zero or infinity, so they have no estimate.")
        yield Notice("separation", finding, why, "problem")
    elif not model.fit.converged:
        yield not_converged()
    for term in _terms_of(model, np.flatnonzero(~model.kept)):
        name, is_modifier = design.term_title(term), bool(design.containing(term))
        finding = msg("{name} does not vary within the matched sets, or only as other terms do.", name=name)
        why = msg("Matching already adjusts for it, so it has no odds ratio. It can still modify another effect.")
        remove = () if is_modifier else (Action(msg("Remove {term}", term=name), without_term(options, term)),)
        yield Notice("matched_variable", finding, why, "info" if is_modifier else "warning", remove)
    yield from design_notices(design, options)


def _fit_table(model: ConditionalModel) -> ResultTable:
    fit, count = model.fit, int(model.kept.sum())
    test = Test(2 * (fit.log_likelihood - fit.null_log_likelihood), count)
    rows: list[tuple[Text, float, str]] = [
        (msg("Conditional log-likelihood"), fit.log_likelihood, "statistic"),
        (msg("Likelihood-ratio χ²"), test.statistic, "statistic"),
        (msg("df"), count, "integer"),
        (msg("p"), test.p, "p"),
        (msg("AIC"), 2 * count - 2 * fit.log_likelihood, "statistic"),
    ]
    reading = msg("The test asks whether the terms, taken together, tell each set’s cases from its controls.")
    return figures_table("fit", msg("Fit"), rows, reading)


def _fit_and_test(table: Table, options: ConditionalOptions) -> tuple[ConditionalModel, dict[Product, Test]]:
    model = fit_model(table, options)
    return model, {term: _ratio_test(model, model.design.columns[term]) for term in testable_terms(model.design)}


def compute(table: Table, options: ConditionalOptions) -> Result:
    key = fitting_options(options)
    model, tests = remembered(table, "conditional_logistic", key, lambda: _fit_and_test(table, options))

    def fit_alone(rows: Table, fewer: ConditionalOptions) -> ConditionalModel:
        """A matching variable has no model of its own; the full one already shows it without an estimate."""
        varies = any(model.kept[model.design.columns[term]].any() for term in expand(fewer.terms))
        return fit_model(rows, fewer) if varies else model

    estimation = msg(
        "Odds ratios were estimated by conditional logistic regression within the sets of {name}, with the exact "
        "conditional likelihood and Wald intervals.",
        name=model.sets.title,
    )
    return Result(
        msg("Conditional logistic regression: {outcome}", outcome=model.outcome.title),
        model.design.sample.flow,
        (
            *opening_sections(table, options, model, fit_alone),
            coefficients_section(model, tests, (_fit_table(model),)),
        ),
        tuple(_notices(model, options)),
        (*event_facts(model.outcome), model.sets.summary()),
        (estimation, *term_methods(model.design)),
        actions=crude_actions(options),
    )


def _equation(table: Table, options: ConditionalOptions) -> Text:
    legend = msg("{symbols}: one for each {group}", symbols="β₀", group=options.strata or "…")
    return compose("{model}\n{legend}", model=equation(table, options, "logit"), legend=legend)


PROCEDURE = Procedure(
    ConditionalOptions,
    compute,
    "infert",
    ConditionalOptions(outcome="case", terms=("spontaneous", "induced"), strata="stratum"),
    _equation,
)
