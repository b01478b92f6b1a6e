"""Logistic and probit regression, with the course's diagnostics."""

from collections.abc import Iterator

from analysis.blocks.building.links import building_actions, selection_methods, selection_notices
from analysis.blocks.model.crude import crude_actions, crude_section
from analysis.blocks.model.inflation import inflation_notices
from analysis.blocks.model.regression import testable_terms
from analysis.blocks.model.sections import (
    INTERPRETING,
    coefficients_section,
    effects_section,
    interpretation_section,
)
from analysis.blocks.model.tables import chosen_columns
from analysis.blocks.model.wording import equation
from analysis.blocks.roc.blocks import roc_blocks
from analysis.blocks.roc.classification import Marker
from analysis.core.options import Variable
from analysis.core.progress import stage
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.estimators.fit import Test
from analysis.procedures.base import Keep, Procedure
from analysis.procedures.regression.logistic import influence, wording
from analysis.procedures.regression.logistic.analysed import Analysed, analyse
from analysis.procedures.regression.logistic.checks import logistic_notices
from analysis.procedures.regression.logistic.fitting import dispersion_test, fit_model
from analysis.procedures.regression.logistic.goodness import goodness_of_fit, has_large_patterns
from analysis.procedures.regression.logistic.options import LogisticOptions
from analysis.procedures.regression.logistic.refit import refit_blocks
from analysis.procedures.regression.logistic.residuals import residual_figures, savable_columns
from analysis.procedures.regression.logistic.validation import validate
from analysis.results.result import Result, Section

__all__ = ["PROCEDURE", "LogisticOptions", "fit_model"]

# The options that change the fit. The others change only what is drawn from it.
FITTED = ("outcome", "event", "terms", "variables", "id", "link", "method", "errors", "cluster", "trials", "weights")


def compute(table: Table, options: LogisticOptions) -> Result:
    kept = Keep(table, options, "logistic", FITTED)
    with stage(0, 0.5):
        analysed = kept("fit", lambda: analyse(table, options))
    model = analysed.model
    with stage(0.5, 0.8):
        estimates = (
            *kept("crude", lambda: crude_section(table, options, model, fit_model), "crude"),
            *kept("effects", lambda: effects_section(model)),
            *kept("interpretation", lambda: _interpretation(analysed, options), *INTERPRETING),
            kept("coefficients", lambda: _coefficients(analysed)),
        )
    fit_section, hosmer_lemeshow = kept(
        "goodness", lambda: goodness_of_fit(analysed, options.risk_groups), "risk_groups"
    )
    marker = Marker(msg("the predicted probability"), model.outcome.title, limits=(0, 1))
    discrimination = roc_blocks(analysed.roc, marker, options.cutoff, options.target_sensitivity, options)
    with stage(0.8, 1):
        validation = validate(table, analysed, options, kept)
    sections = (
        *estimates,
        fit_section,
        *_influence(analysed, options, kept),
        Section(msg("Discrimination"), discrimination),
        Section(msg("Calibration and validation"), validation.blocks),
        *_residuals(table, analysed, options, kept),
    )
    notices = (
        *logistic_notices(
            analysed, options, hosmer_lemeshow, kept("dispersion", lambda: _dispersion(analysed, options))
        ),
        *inflation_notices(model.design, options),
        *selection_notices(table, options, "logistic"),
        *validation.notices,
    )
    # Model building fits one row for each patient, by maximum likelihood and with the logit.
    is_plain = options.link == "logit" and options.method == "ml" and not (options.trials or options.weights)
    return Result(
        wording.title(analysed, options),
        model.design.sample.flow,
        sections,
        notices,
        tuple(wording.facts(analysed)),
        (*wording.methods(analysed, options), *selection_methods(table, options.selected_by), *validation.methods),
        kept("columns", lambda: savable_columns(analysed)),
        (*crude_actions(options), *(building_actions(options, "logistic", model.design) if is_plain else ())),
    )


def _influence(analysed: Analysed, options: LogisticOptions, kept: Keep) -> Iterator[Section]:
    if not len(analysed.patterns):
        return
    plots = kept("influence", lambda: influence.influence_figures(analysed))
    refit = (
        kept("refit", lambda: refit_blocks(analysed, options), "refit", "refit_ids") if options.refit != "none" else ()
    )
    reading = influence.influence_sentences(analysed, options)
    yield Section(msg("Badly fitted and influential patients"), (*plots, reading, *refit))


def _residuals(table: Table, analysed: Analysed, options: LogisticOptions, kept: Keep) -> Iterator[Section]:
    if not len(analysed.patterns):
        return
    plots = kept("residuals", lambda: residual_figures(table, analysed, options), "residuals_against")
    extremes = kept("extremes", lambda: influence.extremes_table(analysed))
    yield Section(msg("Residuals and leverage"), (*plots, extremes), folded=not options.residuals_against)


def _dispersion(analysed: Analysed, options: LogisticOptions) -> Test | None:
    return dispersion_test(analysed.model, options) if options.trials or has_large_patterns(analysed) else None


def _coefficients(analysed: Analysed) -> Section:
    design = analysed.model.design
    tests = analysed.ratio_tests({term: design.columns[term] for term in testable_terms(design)})
    return coefficients_section(analysed.model, tests)


def _interpretation(analysed: Analysed, options: LogisticOptions) -> tuple[Section, ...]:
    tests = analysed.ratio_tests({(): chosen_columns(analysed.model, options.test)[1]}) if options.test else {}
    return interpretation_section(analysed.model, options, tests.get(()))


PROCEDURE = Procedure(
    LogisticOptions,
    compute,
    "lbw",
    LogisticOptions(
        outcome="low",
        id="id",
        terms=("age", "lwt", "race", "smoke", "ptl", "ht", "ui"),
        variables={"race": Variable(type="categorical"), "ptl": Variable(type="continuous")},
    ),
    lambda table, options: equation(table, options, options.link),
)
