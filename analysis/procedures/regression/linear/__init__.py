"""Linear regression."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from analysis.blocks.building.data import outcome_facts
from analysis.blocks.building.links import building_actions, selection_methods, selection_notices
from analysis.blocks.building.side_by_side import model_column, side_by_side
from analysis.blocks.model.checks import design_notices
from analysis.blocks.model.crude import crude_actions, crude_section
from analysis.blocks.model.inflation import inflation_notices, inflation_table
from analysis.blocks.model.sections import coefficients_section, effects_section, interpretation_section
from analysis.blocks.model.wording import equation, term_methods
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.regression.linear.checks import linear_notices
from analysis.procedures.regression.linear.diagnostics import diagnostic_plots
from analysis.procedures.regression.linear.fit import LinearModel, fit_design, fit_model
from analysis.procedures.regression.linear.lines import fitted_line
from analysis.procedures.regression.linear.options import LinearOptions
from analysis.procedures.regression.linear.tables import extremes_table, fit_table, individual_table, savable
from analysis.results.result import Block, Result, Section


def compute(table: Table, options: LinearOptions) -> Result:
    key = options.outcome, options.terms, options.variables, options.id, options.scale, options.robust
    model = remembered(table, "linear", key, lambda: fit_model(table, options))
    design = model.design
    sections = (
        *crude_section(table, options, model, fit_model),
        *_refit_section(options, model),
        *_ending_with(effects_section(model), fitted_line(model, options)),
        *_ending_with(
            interpretation_section(model, options),
            () if options.patient is None else (individual_table(model, options.patient),),
        ),
        coefficients_section(model, more=(fit_table(model),)),
        *_diagnostic_sections(model),
    )
    notices = (
        *design_notices(design, options),
        *inflation_notices(design, options),
        *linear_notices(model, options),
        *selection_notices(table, options, "linear"),
    )
    return Result(
        msg("Linear regression: {outcome}", outcome=model.outcome.title),
        design.sample.flow,
        sections,
        notices,
        tuple(_facts(model, options)),
        (*_methods(model, options), *selection_methods(table, options.selected_by)),
        savable(model),
        (*crude_actions(options), *building_actions(options, "linear", design)),
    )


def _ending_with(sections: tuple[Section, ...], more: tuple[Block, ...]) -> Iterator[Section]:
    return (replace(section, blocks=(*section.blocks, *more)) for section in sections)


def _diagnostic_sections(model: LinearModel) -> Iterator[Section]:
    if model.is_exact:
        return
    yield Section(msg("Residuals and influence"), diagnostic_plots(model))
    inflation = (inflation_table(model.design),) if len(model.design.terms) > 1 and model.fit.rank > 1 else ()
    yield Section(msg("Details"), (*inflation, extremes_table(model)), folded=True)


def _refit_section(options: LinearOptions, model: LinearModel) -> Iterator[Section]:
    if not options.refit or model.is_exact:
        return
    dropped = model.unusual if len(model.unusual) else model.extremes["cook"][:1]
    kept = np.delete(np.arange(len(model.fitted)), dropped)
    refit = fit_design(
        model.design.on_rows(kept), replace(model.outcome, values=model.outcome.values[kept]), options.robust
    )
    columns = [model_column(msg("All rows"), model), model_column(msg("Without them"), refit)]
    (both,) = side_by_side("refit", msg("With and without the unusual rows"), columns)
    if len(model.unusual):
        note = msg(
            "Rows left out: {n}. They are the outliers, and those with a Cook's distance above 0.5.", n=len(dropped)
        )
    else:
        note = msg("No row is unusual, so the one with the highest Cook's distance was left out.")
    yield Section(msg("Sensitivity analysis"), (replace(both, notes=(note, *both.notes)),))


def _facts(model: LinearModel, options: LinearOptions) -> Iterator[Text]:
    yield msg("The model explains {share:percent} of the variance.", share=1 - model.fit.residual_sum / model.total_sum)
    yield from outcome_facts(model.outcome)
    if options.robust:
        yield msg("Intervals and tests use robust (HC3) standard errors.")


def _methods(model: LinearModel, options: LinearOptions) -> Iterator[Text]:
    if options.log_outcome:
        yield msg(
            "The natural logarithm of {outcome} was modelled by least-squares linear regression, and effects are "
            "given as ratios of geometric means.",
            outcome=model.outcome.title,
        )
    else:
        yield msg("{outcome} was modelled by least-squares linear regression.", outcome=model.outcome.title)
    yield from term_methods(model.design)
    if options.robust:
        yield msg("The 95% intervals and F tests used heteroscedasticity-robust (HC3) standard errors.")
    else:
        yield msg("Estimates are given with 95% intervals, and each term was tested by a partial F test.")


PROCEDURE = Procedure(
    LinearOptions,
    compute,
    "lbw",
    LinearOptions(outcome="bwt", terms=("smoke", "lwt", "ui", "ht"), id="id"),
    lambda table, options: equation(table, options, options.scale),
)
