"""Multinomial logistic regression, for categories without an order."""

from functools import partial
from typing import Annotated, Any, Literal

from analysis.blocks.model.by_group import adjusted_by_group, observed_shares
from analysis.blocks.model.likelihood import likelihood_tables
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import Role
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure


class MultinomialOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["multinomial"] = "multinomial"
    outcome: Annotated[str, Role(msg("Outcome (categories)"), wants="categorical", required=True)] = ""


def describe(table: Table, options: MultinomialOptions, model: FittedModel[Any]) -> Details:
    return Details(
        effects=(remembered(table, observed_shares, model, options.exposure),),
        predictions=partial(adjusted_by_group, table, options),
        coefficients=likelihood_tables(model),
    )


PROCEDURE = model_procedure(
    MultinomialOptions, describe, "lbw", MultinomialOptions(outcome="race", terms=("smoke", "age", "lwt"))
)
