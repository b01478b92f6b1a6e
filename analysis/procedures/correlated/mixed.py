"""The linear mixed model."""

from operator import call
from typing import Annotated, Literal

from analysis.blocks.grouped.checks import mixed_notices, residual_notices
from analysis.blocks.grouped.group_lines import GroupLines, group_lines, panels, spaghetti, spread_along
from analysis.blocks.grouped.likelihood import fit_table
from analysis.blocks.grouped.one_group import one_group_blocks
from analysis.blocks.grouped.own_slopes import own_departures, slope_tables
from analysis.blocks.grouped.predictions import (
    caterpillars,
    effect_normal_plots,
    prediction_tables,
    savable_predictions,
)
from analysis.blocks.grouped.shrinkage import shrinkage_plots
from analysis.blocks.grouped.variation import variation_blocks
from analysis.blocks.grouped.wording import VARIATION_METHODS, mixed_equation
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.residuals import residual_figures
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import MORE, Number
from analysis.core.parallel import in_parallel
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.models.controls import MeasuredOutcome
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.procedures.modelling import model_procedure
from analysis.results.result import Block, Savable, Section


class MixedOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["mixed"] = "mixed"
    outcome: MeasuredOutcome = ""
    # Dragging the diagram's ring sets it too.
    shown_group: Annotated[
        float | None, Number(msg("Number of the group in the diagram"), 1, 1e9, msg("Automatic"), group=MORE)
    ] = None


def _sections(model: FittedModel[MixedFit], lines: GroupLines | None) -> tuple[Section, ...]:
    def variation() -> Section:
        blocks = *variation_blocks(model), *(spread_along(lines) if lines else ())
        return Section(msg("Variation between groups"), blocks)

    def each_group() -> Section:
        own = [own_departures(part, model.fit.residuals) for part in model.fit.parts]
        pictures: list[Block] = [panels(lines), *spaghetti(lines)] if lines else []
        blocks = *pictures, *caterpillars(model), *shrinkage_plots(model, own), *slope_tables(model, own)
        return Section(msg("Each group"), blocks)

    def assumptions() -> Section:
        fit, prediction = model.fit, msg("Prediction, with the group’s effects")
        plots = residual_figures(fit.fitted, prediction, fit.residuals, msg("Residual"), model.design.sample.members)
        return Section(msg("Residuals and assumptions"), (*plots, *effect_normal_plots(model)), folded=True)

    def blups() -> Section:
        return Section(msg("Predicted effects of each group (BLUPs)"), tuple(prediction_tables(model)), folded=True)

    return tuple(in_parallel(call, (variation, each_group, assumptions, blups)))


def describe(table: Table, options: MixedOptions, model: FittedModel[MixedFit]) -> Details:
    members, fit, natural = model.design.sample.members, model.fit, model.outcome.natural
    lines = remembered(table, group_lines, model)
    variation, *others = remembered(table, _sections, model, lines)
    one_group = Section(msg("The model in one group"), tuple(one_group_blocks(model, lines, options.shown_group)))
    return Details(
        sections=(variation, one_group, *others),
        notices=(*mixed_notices(table, model, options), *residual_notices(model, options)),
        methods=VARIATION_METHODS,
        savable=(
            *savable_predictions(model),
            Savable("predicted", msg("Prediction, with the group’s effects"), natural(fit.fitted), members),
            Savable("predicted_average", msg("Prediction for an average group"), natural(fit.fixed), members),
            Savable("residual", msg("Residual"), fit.residuals, members),
        ),
        coefficients=(fit_table(model),),
    )


PROCEDURE = model_procedure(
    MixedOptions,
    describe,
    "centres",
    MixedOptions(outcome="hba1c", terms=("hours",), random=(RandomEffect(group="centre", slopes=("hours",)),)),
    mixed_equation,
)
