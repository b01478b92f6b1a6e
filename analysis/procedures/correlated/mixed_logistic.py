"""Mixed logistic regression."""

from collections.abc import Iterator
from typing import Literal

from analysis.blocks.building.links import open_as
from analysis.blocks.grouped.checks import mixed_notices
from analysis.blocks.grouped.likelihood import fit_table
from analysis.blocks.grouped.predictions import (
    caterpillars,
    effect_normal_plots,
    prediction_tables,
    savable_predictions,
)
from analysis.blocks.grouped.variation import variation_blocks
from analysis.blocks.grouped.wording import VARIATION_METHODS, mixed_equation
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import Action
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.models.controls import BinaryOutcome
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.procedures.modelling import model_procedure
from analysis.results.result import Block, Notice, Savable, Section

SMALL_GROUPS = 10
# On the logit scale; it makes an ICC of 0.97.
IMPLAUSIBLE_SD = 10


class MixedLogisticOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["mixed_logistic"] = "mixed_logistic"
    outcome: BinaryOutcome = ""


def _sections(model: FittedModel[MixedFit]) -> tuple[Section, ...]:
    pictures = tuple(caterpillars(model))
    details: tuple[Block, ...] = (*effect_normal_plots(model), *prediction_tables(model))
    return (
        Section(msg("Variation between groups"), variation_blocks(model)),
        *([Section(msg("Each group"), pictures)] if pictures else []),
        Section(msg("Predicted effects of each group (BLUPs)"), details, folded=True),
    )


def _accuracy_notices(model: FittedModel[MixedFit]) -> Iterator[Notice]:
    if sum(model.fit.group_variances) > IMPLAUSIBLE_SD**2:
        why = msg(
            "Nearly every group has a single outcome, so the variances and the odds ratios are unstable and may be "
            "far too large. Simplify the random effects, or estimate population-averaged odds ratios."
        )
        yield Notice("extreme_variance", msg("The groups alone almost determine the outcome."), why, "problem")
    elif model.fit.points == 1 and min(part.groups.sizes.mean() for part in model.fit.parts) < SMALL_GROUPS:
        why = msg(
            "With few rows in each group, this approximation can misjudge the variances and the odds ratios. A model "
            "with one grouping and up to three effects is computed exactly: compare with it."
        )
        yield Notice("laplace", msg("This model uses Laplace’s approximation, on small groups."), why, "info")


def _population_averaged(model: FittedModel[MixedFit], options: MixedLogisticOptions) -> tuple[Action, ...]:
    """Clustered on the grouping that contains all the others, where there is one. GEE takes no counts."""
    if model.fit.weights is not None:
        return ()
    for index, part in enumerate(model.fit.parts):
        if len(part.asked.path) == 1 and all(index in model.fit.enclosing(other) for other in model.fit.parts):
            label = msg("Population-averaged odds ratios (GEE)")
            return (open_as("gee_logistic", label, options, cluster=part.asked.path[0]),)
    return ()


def describe(table: Table, options: MixedLogisticOptions, model: FittedModel[MixedFit]) -> Details:
    savable = list(savable_predictions(model))
    if model.fit.separated is None:
        label = msg("Predicted risk, with the group’s effects")
        savable.append(Savable("risk", label, model.outcome.natural(model.fit.fitted), model.design.sample.members))
    return Details(
        sections=remembered(table, _sections, model),
        notices=(*mixed_notices(table, model, options), *_accuracy_notices(model)),
        methods=VARIATION_METHODS,
        savable=savable,
        actions=_population_averaged(model, options),
        coefficients=(fit_table(model),),
    )


PROCEDURE = model_procedure(
    MixedLogisticOptions,
    describe,
    "ohio",
    MixedLogisticOptions(outcome="resp", terms=("age", "smoke"), random=(RandomEffect(group="id"),)),
    mixed_equation,
)
