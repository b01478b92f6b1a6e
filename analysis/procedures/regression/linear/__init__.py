"""Linear regression."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from analysis.blocks.building.side_by_side import model_column, side_by_side
from analysis.blocks.model.inflation import inflation_table
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.estimators.least_squares import LeastSquaresFit
from analysis.models.families.linear import is_exact, total_sum
from analysis.models.fitted import FittedModel
from analysis.models.fitting import refit_on
from analysis.procedures.modelling import model_procedure
from analysis.procedures.regression.linear.checks import linear_notices
from analysis.procedures.regression.linear.diagnostics import diagnostic_plots
from analysis.procedures.regression.linear.fit import Diagnosis
from analysis.procedures.regression.linear.lines import fitted_line
from analysis.procedures.regression.linear.options import LinearOptions
from analysis.procedures.regression.linear.tables import extremes_table, fit_table, individual_table, savable
from analysis.results.evidence import shown_in
from analysis.results.result import Section


def describe(table: Table, options: LinearOptions, model: FittedModel[LeastSquaresFit]) -> Details:
    kept = partial(remembered, table)
    linear = kept(Diagnosis, model)
    line = kept(fitted_line, linear, options.against, options.by)
    explained = 1 - model.fit.residual_sum / total_sum(model)
    tested = shown_in(msg("Each term was tested as a whole by a partial F test."), "term_tests")
    return Details(
        sections=(*(_refit_section(linear) if options.refit else ()), *kept(_diagnostic_sections, linear)),
        notices=linear_notices(linear, options),
        facts=(msg("The model explains {share:percent} of the variance.", share=explained),),
        methods=(tested,) * (model.errors.kind == "model"),
        savable=savable(linear),
        effects=line,
        predictions=lambda shown: (
            () if options.patient is None or shown is not model else (individual_table(linear, options.patient),)
        ),
        coefficients=(fit_table(linear),),
        figure="fitted_line" if line and len(model.design.codings) == 1 else "forest",
    )


def _diagnostic_sections(linear: Diagnosis) -> tuple[Section, ...]:
    if is_exact(linear.model):
        return ()
    inflation = (inflation_table(linear.design),) if len(linear.design.terms) > 1 and linear.fit.rank > 1 else ()
    return (
        Section(msg("Residuals and influence"), diagnostic_plots(linear)),
        Section(msg("Details"), (*inflation, extremes_table(linear)), folded=True),
    )


def _refit_section(linear: Diagnosis) -> Iterator[Section]:
    if is_exact(linear.model):
        return
    dropped = linear.unusual if len(linear.unusual) else linear.extremes["cook"][:1]
    refit = refit_on(linear.model, np.delete(np.arange(len(linear.fitted)), dropped))
    columns = [model_column(msg("All rows"), linear.model), model_column(msg("Without them"), refit)]
    (both,) = side_by_side("refit", msg("With and without the unusual rows"), columns)
    if len(linear.unusual):
        note = msg(
            "Rows left out: {n}. They are the outliers, and those with a Cook's distance above 0.5.", n=len(dropped)
        )
    else:
        note = msg("No row is unusual, so the one with the highest Cook's distance was left out.")
    yield Section(msg("Sensitivity analysis"), (replace(both, notes=(note, *both.notes)),))


PROCEDURE = model_procedure(
    LinearOptions, describe, "lbw", LinearOptions(outcome="bwt", terms=("smoke", "lwt", "ui", "ht"), id="id")
)
