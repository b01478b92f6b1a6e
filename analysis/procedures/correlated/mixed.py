"""The linear mixed model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

from analysis.blocks.grouped.checks import mixed_notices
from analysis.blocks.grouped.group_lines import group_lines, panels, spaghetti, spread_along
from analysis.blocks.grouped.likelihood import fit_table
from analysis.blocks.grouped.mixed_model import MixedModel
from analysis.blocks.grouped.options import RandomOptions
from analysis.blocks.grouped.predictions import (
    caterpillars,
    effect_normal_plots,
    normal_plot,
    prediction_tables,
    savable_predictions,
)
from analysis.blocks.grouped.random_part import read_random, require_estimable
from analysis.blocks.grouped.shrinkage import shrinkage_plots
from analysis.blocks.grouped.variation import variation_blocks
from analysis.blocks.grouped.wording import mixed_equation, random_methods
from analysis.blocks.model.crude import crude_actions
from analysis.blocks.model.design import model_design
from analysis.blocks.model.options import fitting_options
from analysis.blocks.model.outcome import read_outcome
from analysis.blocks.model.sections import (
    coefficients_section,
    opening_sections,
)
from analysis.blocks.model.wording import term_methods
from analysis.core.options import MORE, Choice
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.design.sample import select_sample
from analysis.estimators.mixed.linear import LinearMixedModel
from analysis.procedures.base import Procedure, remembered
from analysis.results.drawing import figures_wanted
from analysis.results.figure import Axis, Figure, Points, Rule
from analysis.results.result import Block, Result, Savable, Section

METHODS = {"reml": msg("Restricted maximum likelihood (REML)"), "ml": msg("Maximum likelihood")}


class MixedOptions(RandomOptions, frozen=True, kw_only=True):
    method: Annotated[
        Literal["reml", "ml"],
        Choice(
            msg("Estimation"),
            METHODS,
            hint=msg("REML suits a final model. Use maximum likelihood to compare models with different terms."),
            group=MORE,
        ),
    ] = "reml"


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearMixed(MixedModel):
    log_sigma_error: float


def fit_model(table: Table, options: MixedOptions) -> LinearMixed:
    options.require_grouping()
    sample = select_sample(table, options, options.model_variables())
    outcome = read_outcome(sample, options.outcome, "identity")
    design = model_design(sample, options.terms, options.variables, outcome)
    parts = read_random(sample, design, options)
    require_estimable(parts, design.matrix, outcome.values, outcome)
    problem = LinearMixedModel(design.matrix, outcome.values, reml=options.method == "reml")
    fit = problem.fit([part.grouping for part in parts])
    return LinearMixed(
        design,
        outcome,
        fit.coefficients,
        fit.covariance,
        fit.satterthwaite.each,
        fit.satterthwaite.joint,
        parts=parts,
        components=fit.components,
        residual_variance=fit.sigma**2,
        log_sigma_error=fit.log_sigma_error,
        log_likelihood=fit.log_likelihood,
        parameter_count=fit.parameter_count,
        converged=fit.converged,
        refit=problem.log_likelihood,
    )


def _residual_plots(model: LinearMixed) -> tuple[Figure, ...]:
    members, label = model.design.sample.members, msg("Residual")
    against_fitted = Figure(
        "residuals",
        msg("Residuals against predictions"),
        Axis(msg("Prediction, with the group’s effects")),
        Axis(label),
        (Rule("y", 0, colour="muted"), Points(model.fitted, model.residuals, members=members)),
        msg("The cloud should be level and of even height. A funnel or a bend suggests a transformation or a curve."),
    )
    reading = msg("The model assumes that the residuals are normally distributed: the points should follow the line.")
    normal = normal_plot("normal_residuals", msg("Q–Q plot of the residuals"), label, model.residuals, members, reading)
    return against_fitted, normal


def _sections(model: LinearMixed, options: MixedOptions) -> tuple[Section, ...]:
    variation = Section(msg("Variation between groups"), tuple(variation_blocks(model, model.log_sigma_error)))
    coefficients = coefficients_section(model, more=(fit_table(model, restricted=options.method == "reml"),))
    blups = Section(msg("Predicted effects of each group (BLUPs)"), tuple(prediction_tables(model)), folded=True)
    if not figures_wanted():
        return variation, coefficients, blups
    lines = group_lines(model)
    pictures: list[Block] = [panels(lines), *spaghetti(lines)] if lines else []
    return (
        replace(variation, blocks=(*variation.blocks, *(spread_along(lines) if lines else ()))),
        Section(msg("Each group"), (*pictures, *caterpillars(model), *shrinkage_plots(model))),
        coefficients,
        Section(msg("Residuals and assumptions"), (*_residual_plots(model), *effect_normal_plots(model)), folded=True),
        blups,
    )


def _fit_and_draw(table: Table, options: MixedOptions) -> tuple[LinearMixed, tuple[Section, ...]]:
    model = fit_model(table, options)
    return model, _sections(model, options)


def _methods(model: LinearMixed, options: MixedOptions) -> Iterator[Text]:
    if options.method == "reml":
        yield msg("A linear mixed model was fitted by restricted maximum likelihood (REML).")
    else:
        yield msg("A linear mixed model was fitted by maximum likelihood.")
    yield from term_methods(model.design)
    yield msg("Tests and intervals of fixed effects used Satterthwaite’s degrees of freedom.")
    yield from random_methods(model)


def compute(table: Table, options: MixedOptions) -> Result:
    model, sections = remembered(table, "mixed", fitting_options(options), lambda: _fit_and_draw(table, options))
    opening = opening_sections(table, options, model, lambda rows, fewer: fit_model(rows, fewer.with_slopes_of_terms()))
    sample = model.design.sample
    return Result(
        msg("Linear mixed model: {outcome}", outcome=model.outcome.title),
        sample.flow,
        (*opening, *sections),
        mixed_notices(model, options),
        tuple(part.groups.summary() for part in model.parts),
        tuple(_methods(model, options)),
        (
            *savable_predictions(model),
            Savable("predicted", msg("Prediction, with the group’s effects"), model.fitted, sample.members),
            Savable("predicted_average", msg("Prediction for an average group"), model.fixed, sample.members),
            Savable("residual", msg("Residual"), model.residuals, sample.members),
        ),
        crude_actions(options),
    )


PROCEDURE = Procedure(
    MixedOptions,
    compute,
    "centres",
    MixedOptions(outcome="hba1c", terms=("hours",), random=(RandomEffect(group="centre", slopes=("hours",)),)),
    lambda table, options: mixed_equation(table, options, "identity"),
)
