"""Conditional logistic regression, for matched sets."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np

from analysis.blocks.model.checks import without_term
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.blocks.model.wording import equation
from analysis.core.errors import Refusal
from analysis.core.options import Action, Role
from analysis.core.text import Text, compose, msg
from analysis.data.table import Table
from analysis.estimators.conditional import ConditionalFit
from analysis.estimators.fit import Test
from analysis.models.controls import BinaryOutcome
from analysis.models.families.conditional_logistic import MatchedFit
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure
from analysis.results.fields import figures_table
from analysis.results.result import Notice
from analysis.results.table import ResultTable


class ConditionalOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["conditional_logistic"] = "conditional_logistic"
    outcome: BinaryOutcome = ""
    strata: Annotated[
        str, Role(msg("Matched set"), hint=msg("The same value for a case and its controls."), required=True)
    ] = ""


def _notices(model: FittedModel[MatchedFit], options: ConditionalOptions) -> Iterator[Notice]:
    design = model.design
    for term in design.terms_of(np.flatnonzero(~model.fit.kept)):
        name, is_modifier = design.term_title(term), bool(design.containing(term))
        finding = msg("{name} does not vary within the matched sets, or only as other terms do.", name=name)
        why = msg("Matching already adjusts for it, so it has no odds ratio. It can still modify another effect.")
        remove = () if is_modifier else (Action(msg("Remove {term}", term=name), without_term(options, term)),)
        yield Notice("matched_variable", finding, why, "info" if is_modifier else "warning", remove)


def _fit_table(fit: ConditionalFit, count: int) -> ResultTable:
    test = Test(2 * (fit.log_likelihood - fit.null_log_likelihood), count)
    rows: list[tuple[Text, float, str]] = [
        (msg("Conditional log-likelihood"), fit.log_likelihood, "statistic"),
        (msg("Likelihood-ratio χ²"), test.statistic, "statistic"),
        (msg("df"), count, "integer"),
        (msg("p"), test.p, "p"),
        (msg("AIC"), 2 * count - 2 * fit.log_likelihood, "statistic"),
    ]
    reading = msg("The test asks whether the terms, taken together, tell each set’s cases from its controls.")
    return figures_table("fit", msg("Fit"), rows, reading)


def describe(table: Table, options: ConditionalOptions, model: FittedModel[MatchedFit]) -> Details:
    if model.fit.within is None:
        raise Refusal(msg("Add an explanatory variable that varies within the matched sets."))
    return Details(
        notices=tuple(_notices(model, options)), coefficients=(_fit_table(model.fit.within, model.fit.rank),)
    )


def _equation(table: Table, options: ConditionalOptions) -> Text:
    legend = msg("{symbols}: one for each {group}", symbols="β₀", group=options.strata or "…")
    return compose("{model}\n{legend}", model=equation(table, options), legend=legend)


PROCEDURE = model_procedure(
    ConditionalOptions,
    describe,
    "infert",
    ConditionalOptions(outcome="case", terms=("spontaneous", "induced"), strata="stratum"),
    _equation,
)
