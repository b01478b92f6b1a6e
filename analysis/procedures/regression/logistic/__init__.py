"""Logistic and probit regression, with the course's diagnostics."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from analysis.blocks.model.by_group import adjusted_by_group
from analysis.blocks.model.sections import Details
from analysis.blocks.roc.blocks import roc_blocks
from analysis.blocks.roc.classification import Marker, suggested, suggestion_at
from analysis.blocks.roc.decisions import decision_blocks
from analysis.blocks.validation.calibration import apparent_blocks
from analysis.blocks.validation.parts import USUAL_RESAMPLES, validation_part
from analysis.core.memory import remembered
from analysis.core.options import Action, Variable, changed
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.estimators.fit import Test
from analysis.models.families.logistic import LOGISTIC
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure
from analysis.procedures.regression.logistic import influence, wording
from analysis.procedures.regression.logistic.analysed import Analysed, analyse
from analysis.procedures.regression.logistic.checks import logistic_notices, risk_ratio_notices
from analysis.procedures.regression.logistic.goodness import bears_pearson, goodness_of_fit
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.procedures.regression.logistic.points import can_be_scored
from analysis.procedures.regression.logistic.refit import refit_blocks
from analysis.procedures.regression.logistic.residuals import residual_figures, savable_columns
from analysis.procedures.regression.logistic.score import ScorePart, score_part
from analysis.results.result import Section


def describe(table: Table, options: LogisticOptions, model: FittedModel[Any]) -> Details:
    if options.link == "log":
        return Details(notices=tuple(risk_ratio_notices(model)), predictions=partial(adjusted_by_group, table, options))
    kept = partial(remembered, table)
    analysed = kept(analyse, model)
    fit_section, groups = kept(goodness_of_fit, analysed, options.risk_groups)
    marker = Marker(msg("the predicted probability"), model.outcome.title, limits=(0, 1))
    suggestions = suggested(analysed.roc, options.target_sensitivity, options.seed)
    chosen = suggestion_at(analysed.roc, options.cutoff, suggestions)
    discrimination = roc_blocks(
        analysed.roc, marker, options.cutoff, chosen, suggestions, lambda _, cutoff: changed(options, cutoff=cutoff)
    )
    score = _score(table, options, model) if options.score else ScorePart()
    return Details(
        sections=(
            Section(msg("Points score"), score.blocks),
            fit_section,
            *_influence(table, analysed, options),
            *_residuals(table, analysed, options),
            Section(msg("Discrimination"), (*discrimination, *kept(decision_blocks, analysed.roc))),
        ),
        notices=(*logistic_notices(analysed, options, groups, kept(_dispersion, analysed)),),
        facts=tuple(wording.facts(analysed)),
        methods=(*wording.methods(analysed, groups), *score.methods),
        calibration=kept(apparent_blocks, model, analysed.roc),
        actions=(_make_a_score(options),) * (can_be_scored(model) and not options.score),
        savable=(*score.savable, *kept(savable_columns, analysed)),
        also=score.reported,
    )


def _make_a_score(options: LogisticOptions) -> Action:
    """A score is meant for other patients, so it comes with its validation."""
    resamples = None if options.sampling_weights else options.bootstrap or USUAL_RESAMPLES
    return Action(msg("Make a points score"), changed(options, score=True, bootstrap=resamples))


def _score(table: Table, options: LogisticOptions, model: FittedModel[Any]) -> ScorePart:
    validation = validation_part(table, model, options, invite=False)
    return remembered(table, score_part, model, validation.optimism, validation.external)


def _influence(table: Table, analysed: Analysed, options: LogisticOptions) -> Iterator[Section]:
    if not len(analysed.patterns):
        return
    plots = remembered(table, influence.influence_figures, analysed)
    refit = (
        remembered(table, refit_blocks, analysed, options.refit, options.refit_ids) if options.refit != "none" else ()
    )
    reading = influence.influence_sentences(analysed, options)
    yield Section(msg("Badly fitted and influential patients"), (*plots, reading, *refit))


def _residuals(table: Table, analysed: Analysed, options: LogisticOptions) -> Iterator[Section]:
    if not len(analysed.patterns):
        return
    plots = remembered(table, residual_figures, table, analysed, options.residuals_against)
    extremes = remembered(table, influence.extremes_table, analysed)
    yield Section(msg("Residuals and leverage"), (*plots, extremes), folded=not options.residuals_against)


def _dispersion(analysed: Analysed) -> Test | None:
    return LOGISTIC.dispersion(analysed.model) if analysed.model.spec.trials or bears_pearson(analysed) else None


PROCEDURE = model_procedure(
    LogisticOptions,
    describe,
    "lbw",
    LogisticOptions(
        outcome="low",
        id="id",
        terms=("age", "lwt", "race", "smoke", "ptl", "ht", "ui"),
        variables={"race": Variable(type="categorical"), "ptl": Variable(type="continuous")},
    ),
)
