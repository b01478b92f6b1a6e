"""The crude-and-adjusted table of a linear or logistic model, on its own."""

from typing import Annotated

from analysis.blocks.building.data import common_rows, fit_notices, outcome_facts, variable_notices
from analysis.blocks.building.links import open_model
from analysis.blocks.building.options import EitherOptions
from analysis.blocks.model.crude import crude_table
from analysis.blocks.model.design import model_design
from analysis.blocks.model.options import CRUDE
from analysis.blocks.model.regression import Regression, fit_regression
from analysis.blocks.model.wording import term_methods
from analysis.core.options import Term, Terms
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.procedures.base import Procedure
from analysis.results.result import Result, Section


class CrudeAdjustedOptions(EitherOptions, frozen=True, kw_only=True):
    terms: Annotated[tuple[Term, ...], Terms(msg("Explanatory variables"), required=True)] = ()


def compute(table: Table, options: CrudeAdjustedOptions) -> Result:
    sample, outcome = common_rows(table, options, options.terms)

    def fit(terms: tuple[Term, ...]) -> Regression:
        return fit_regression(model_design(sample, terms, options.variables, outcome), outcome)

    model = fit(options.terms)
    if outcome.is_binary:
        method = msg(
            "Crude and adjusted odds ratios of {outcome} came from logistic regression.", outcome=outcome.title
        )
    else:
        method = msg("Crude and adjusted effects on {outcome} came from linear regression.", outcome=outcome.title)
    return Result(
        msg("Crude and adjusted effects on {outcome}", outcome=outcome.title),
        sample.flow,
        (Section(CRUDE, (crude_table(model, fit),)),),
        (*fit_notices(model), *variable_notices(model.design, options, outcome)),
        outcome_facts(outcome),
        (method, *term_methods(model.design)),
        actions=(open_model(msg("Open the adjusted model"), options, terms=options.terms),),
    )


PROCEDURE = Procedure(
    CrudeAdjustedOptions,
    compute,
    "lbw",
    CrudeAdjustedOptions(model="logistic", outcome="low", terms=("smoke", "lwt", "ht")),
)
