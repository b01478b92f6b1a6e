"""Mixed logistic regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from analysis.blocks.grouped.checks import mixed_notices
from analysis.blocks.grouped.likelihood import fit_table
from analysis.blocks.grouped.mixed_model import LOGISTIC_VARIANCE, MixedModel
from analysis.blocks.grouped.options import RandomOptions
from analysis.blocks.grouped.predictions import (
    caterpillars,
    effect_normal_plots,
    prediction_tables,
    savable_predictions,
)
from analysis.blocks.grouped.random_part import read_random, require_estimable
from analysis.blocks.grouped.start import ordinary_start
from analysis.blocks.grouped.variation import variation_blocks
from analysis.blocks.grouped.wording import mixed_equation, random_methods
from analysis.blocks.model.crude import crude_actions
from analysis.blocks.model.design import model_design
from analysis.blocks.model.options import BinaryOutcome, Event, fitting_options, same_terms
from analysis.blocks.model.outcome import read_outcome
from analysis.blocks.model.sections import (
    coefficients_section,
    opening_sections,
)
from analysis.blocks.model.wording import event_facts, term_methods
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.design.sample import select_sample
from analysis.estimators.fit import widened
from analysis.estimators.mixed.logistic import fit_logistic_mixed
from analysis.estimators.mixed.structure import Grouping
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.correlated.gee.options import GeeOptions
from analysis.results.result import Action, Block, Notice, Result, Savable, Section

SMALL_GROUPS = 10
# On the logit scale; it makes an ICC of 0.97.
IMPLAUSIBLE_SD = 10
SUBJECT_SPECIFIC = msg(
    "These odds ratios are subject-specific: they compare rows within one group, or groups with the same random "
    "effect. They lie further from 1 than population-averaged ones (GEE). Risks are those of a typical group."
)


class MixedLogisticOptions(RandomOptions, frozen=True, kw_only=True):
    outcome: BinaryOutcome = ""
    event: Event = None


@dataclass(frozen=True, eq=False, kw_only=True)
class LogisticMixed(MixedModel):
    points: int
    notices: tuple[Notice, ...]


def fit_model(table: Table, options: MixedLogisticOptions) -> LogisticMixed:
    options.require_grouping()
    sample = select_sample(table, options, options.model_variables())
    outcome = read_outcome(sample, options.outcome, "logit", options.event)
    design = model_design(sample, options.terms, options.variables, outcome)
    start = ordinary_start(design, outcome)
    parts = read_random(start.sample, design, options)
    require_estimable(parts, start.x, start.y, outcome)
    fit = fit_logistic_mixed(start.x, start.y, [part.grouping for part in parts], start.fit.coefficients)

    def refit(groupings: Sequence[Grouping]) -> float:
        """With the same approximation, or the difference would measure its error too."""
        if not groupings:
            return start.fit.loglik
        return fit_logistic_mixed(start.x, start.y, groupings, fit.coefficients, laplace=fit.points == 1).log_likelihood

    return LogisticMixed(
        design,
        outcome,
        *widened(fit.coefficients, fit.covariance, start.kept),
        undetermined=start.undetermined,
        caveat=SUBJECT_SPECIFIC,
        parts=parts,
        components=fit.components,
        residual_variance=LOGISTIC_VARIANCE,
        log_likelihood=fit.log_likelihood,
        parameter_count=fit.parameter_count,
        converged=fit.converged,
        refit=refit,
        points=fit.points,
        notices=start.notices,
    )


def _fit_and_draw(table: Table, options: MixedLogisticOptions) -> tuple[LogisticMixed, tuple[Section, ...]]:
    model = fit_model(table, options)
    pictures = tuple(caterpillars(model))
    details: tuple[Block, ...] = (*effect_normal_plots(model), *prediction_tables(model))
    return model, (
        Section(msg("Variation between groups"), variation_blocks(model)),
        *([Section(msg("Each group"), pictures)] if pictures else []),
        coefficients_section(model, more=(fit_table(model),)),
        Section(msg("Predicted effects of each group (BLUPs)"), details, folded=True),
    )


def _estimation(model: LogisticMixed) -> Text:
    if model.points == 1:
        return msg("A mixed logistic model was fitted by maximum likelihood, with Laplace’s approximation.")
    return msg(
        "A mixed logistic model was fitted by maximum likelihood, with {n}-point adaptive Gauss–Hermite quadrature.",
        n=model.points,
    )


def _accuracy_notices(model: LogisticMixed) -> Iterator[Notice]:
    if sum(model.group_variances) > IMPLAUSIBLE_SD**2:
        why = msg(
            "Nearly every group has a single outcome, so the variances and the odds ratios are unstable and may be "
            "far too large. Simplify the random effects, or estimate population-averaged odds ratios."
        )
        yield Notice("extreme_variance", msg("The groups alone almost determine the outcome."), why, "problem")
    elif model.points == 1 and min(part.groups.sizes.mean() for part in model.parts) < SMALL_GROUPS:
        why = msg(
            "With few rows in each group, this approximation can misjudge the variances and the odds ratios. A model "
            "with a single random intercept is computed exactly: compare with it."
        )
        yield Notice("laplace", msg("This model uses Laplace’s approximation, on small groups."), why, "info")


def _population_averaged(model: LogisticMixed, options: MixedLogisticOptions) -> tuple[Action, ...]:
    """Clustered on the grouping that contains all the others, where there is one."""
    for index, part in enumerate(model.parts):
        if len(part.asked.path) == 1 and all(index in model.enclosing(other) for other in model.parts):
            gee = GeeOptions(**same_terms(options), model="logistic", cluster=part.asked.path[0])
            return (Action(msg("Population-averaged odds ratios (GEE)"), gee, "gee"),)
    return ()


def compute(table: Table, options: MixedLogisticOptions) -> Result:
    key = fitting_options(options)
    model, sections = remembered(table, "mixed_logistic", key, lambda: _fit_and_draw(table, options))
    opening = opening_sections(table, options, model, lambda rows, fewer: fit_model(rows, fewer.with_slopes_of_terms()))
    sample, outcome = model.design.sample, model.outcome
    savable = list(savable_predictions(model))
    if model.undetermined is None:
        label = msg("Predicted risk, with the group’s effects")
        savable.append(Savable("risk", label, outcome.natural(model.fitted), sample.members))
    return Result(
        msg("Mixed logistic regression: {outcome}", outcome=outcome.title),
        sample.flow,
        (*opening, *sections),
        (*model.notices, *mixed_notices(model, options), *_accuracy_notices(model)),
        (*event_facts(outcome), *(part.groups.summary() for part in model.parts)),
        (
            _estimation(model),
            *term_methods(model.design),
            msg("Odds ratios were subject-specific, with Wald intervals."),
            *random_methods(model),
        ),
        tuple(savable),
        (*crude_actions(options), *_population_averaged(model, options)),
    )


PROCEDURE = Procedure(
    MixedLogisticOptions,
    compute,
    "ohio",
    MixedLogisticOptions(outcome="resp", terms=("age", "smoke"), random=(RandomEffect(group="id"),)),
    lambda table, options: mixed_equation(table, options, "logit"),
)
