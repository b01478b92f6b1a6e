"""Logistic and probit regression, with the course's diagnostics."""

from collections.abc import Callable
from typing import Any, TypeVar

from analysis.data.table import Table
from analysis.options import Variable
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.building.links import building_actions, selection_methods, selection_notices
from analysis.procedures.logistic import goodness, influence, wording
from analysis.procedures.logistic.analysed import Analysed, analyse
from analysis.procedures.logistic.checks import logistic_notices
from analysis.procedures.logistic.fitting import dispersion_test, fit_model
from analysis.procedures.logistic.options import LogisticOptions
from analysis.procedures.logistic.refit import refit_blocks
from analysis.procedures.logistic.residuals import residual_figures, savable_columns
from analysis.procedures.logistic.validation import validate
from analysis.procedures.model.crude import crude_actions, crude_section
from analysis.procedures.model.inflation import inflation_notices
from analysis.procedures.model.regression import testable_terms
from analysis.procedures.model.sections import coefficients_section, effects_section, interpretation_section
from analysis.procedures.model.tables import chosen_columns
from analysis.procedures.model.wording import equation
from analysis.procedures.roc_blocks import Marker, roc_blocks
from analysis.progress import stage
from analysis.results.result import Result, Section
from analysis.text import msg

__all__ = ["PROCEDURE", "LogisticOptions", "fit_model"]

Part = TypeVar("Part")
# The options that change the fit. The others change only what is drawn from it.
FITTED = ("outcome", "event", "terms", "variables", "id", "link", "method", "errors", "cluster", "trials", "weights")


def compute(table: Table, options: LogisticOptions) -> Result:
    def kept(slot: str, compute_part: Callable[[], Part], *fields: str) -> Part:
        key: list[Any] = [getattr(options, field) for field in (*FITTED, *fields)]
        return remembered(table, f"logistic {slot}", key, compute_part)

    with stage(0, 0.5):
        analysed = kept("fit", lambda: analyse(table, options))
    model, has_patterns = analysed.model, len(analysed.patterns) > 0
    with stage(0.5, 0.8):
        effects = kept("effects", lambda: effects_section(model))
        coefficients = kept("coefficients", lambda: _coefficients(analysed))
    groups = kept(
        "groups", lambda: goodness.grouped_risks(analysed, options.risk_groups) if has_patterns else None, "risk_groups"
    )
    fit_tests = kept("fit tests", lambda: goodness.fit_tests_table(analysed, groups), "risk_groups")
    fit_tables = (
        fit_tests,
        *([goodness.risk_groups_table(groups)] if groups else []),
        goodness.likelihood_table(analysed),
    )
    sections = [
        *kept("crude", lambda: crude_section(table, options, model, fit_model), "crude"),
        *effects,
        *kept("contrasts", lambda: _interpretation(analysed, options), "contrasts", "against", "by", "patient", "test"),
        coefficients,
        Section(msg("Goodness of fit"), fit_tables),
    ]
    if has_patterns:
        plots = kept("influence", lambda: influence.influence_figures(analysed))
        refit = (
            kept("refit", lambda: refit_blocks(analysed, options), "refit", "refit_ids")
            if options.refit != "none"
            else ()
        )
        residuals = kept("residuals", lambda: residual_figures(table, analysed, options), "residuals_against")
        extremes = kept("extremes", lambda: influence.extremes_table(analysed))
        reading = influence.influence_sentences(analysed, options)
        sections.append(Section(msg("Badly fitted and influential patients"), (*plots, reading, *refit)))
        details = [Section(msg("Residuals and leverage"), (*residuals, extremes), folded=not options.residuals_against)]
    else:
        details = []
    marker = Marker(msg("the predicted probability"), model.outcome.title, limits=(0, 1))
    discrimination = roc_blocks(analysed.roc, marker, options.cutoff, options.target_sensitivity, options)
    with stage(0.8, 1):
        validation = validate(table, analysed, options, kept)
    sections += (
        Section(msg("Discrimination"), discrimination),
        Section(msg("Calibration and validation"), validation.blocks),
        *details,
    )
    is_grouped = options.trials or len(analysed.patterns) * goodness.PATIENTS_PER_PATTERN <= model.fit.n
    dispersion = kept("dispersion", lambda: dispersion_test(model, options)) if is_grouped else None
    title = msg("Logistic regression: {outcome}", outcome=model.design.sample[options.outcome].title)
    if options.link == "probit":
        title = msg("Probit regression: {outcome}", outcome=model.design.sample[options.outcome].title)
    # Model building fits one row for each patient, by maximum likelihood and with the logit.
    is_plain = options.link == "logit" and options.method == "ml" and not (options.trials or options.weights)
    return Result(
        title,
        model.design.sample.flow,
        tuple(sections),
        (
            *logistic_notices(analysed, options, groups.hosmer_lemeshow if groups else None, dispersion),
            *inflation_notices(model.design, options),
            *selection_notices(options, "logistic"),
            *validation.notices,
        ),
        tuple(wording.facts(analysed)),
        (*wording.methods(analysed, options), *selection_methods(table, options.selected_by), *validation.methods),
        kept("columns", lambda: savable_columns(analysed)),
        (*crude_actions(options), *(building_actions(options, "logistic", model.design) if is_plain else ())),
    )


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
