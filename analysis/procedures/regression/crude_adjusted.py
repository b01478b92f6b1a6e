"""The standard table of any model, on its own."""

from typing import Annotated

from analysis.blocks.building.checks import model_facts, variable_notices
from analysis.blocks.building.links import open_model
from analysis.blocks.model.checks import fit_notices
from analysis.blocks.model.conclusion import conclusion
from analysis.blocks.model.crude import crude_table
from analysis.blocks.model.errors import error_methods
from analysis.blocks.model.imputed import imputation_methods
from analysis.blocks.model.options import CRUDE, Candidates, SameRows
from analysis.blocks.model.wording import term_methods
from analysis.core.memory import remembered
from analysis.core.options import Term, Terms
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.models.fitting import fit_on_table
from analysis.models.spec import ModelSpec
from analysis.procedures.base import Procedure
from analysis.results.result import Result, Section


class CrudeAdjustedOptions(ModelSpec, frozen=True, kw_only=True):
    terms: Annotated[tuple[Term, ...], Terms(msg("Explanatory variables"), required=True)] = ()
    candidates: Candidates = ()
    same_rows: SameRows = False


def compute(table: Table, options: CrudeAdjustedOptions) -> Result:
    model = remembered(table, fit_on_table, table, options.spec)
    design, outcome = model.design, model.outcome
    both = crude_table(table, model, options.candidates, options.same_rows)
    return Result(
        msg("Crude and adjusted effects on {outcome}", outcome=outcome.title),
        design.sample.flow,
        (Section(CRUDE, (conclusion(model, ""), both)),),
        (*fit_notices(model, options), *variable_notices(design, options, outcome)),
        model_facts(model),
        (
            *model.family.methods(model),
            *term_methods(design, outcome),
            *error_methods(model),
            *imputation_methods(model.design.sample, model.spec),
        ),
        actions=(open_model(msg("Open the adjusted model"), options),),
    )


PROCEDURE = Procedure(
    CrudeAdjustedOptions,
    compute,
    "lbw",
    CrudeAdjustedOptions(model="logistic", outcome="low", terms=("smoke", "lwt", "ht")),
)
