"""Generalised estimating equations: population-averaged effects with cluster-robust errors."""

from collections.abc import Iterator
from typing import Annotated, Literal

from analysis.blocks.building.links import open_as
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.options import Action, Choice, changed
from analysis.core.text import Text, msg, plural
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.models.families.gee import ClusteredFit
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure
from analysis.results.fields import figures_table
from analysis.results.result import Notice
from analysis.results.table import ResultTable

FEW_CLUSTERS = 40


class GeeOptions(ModelOptions, frozen=True, kw_only=True):
    model: Annotated[
        Literal["logistic", "linear", "count"],
        Choice(
            msg("The outcome is"),
            {"logistic": msg("Yes or no"), "linear": msg("A measurement"), "count": msg("A count")},
        ),
    ] = "logistic"

    @property
    def family_key(self) -> str:
        return f"gee_{self.model}"

    @classmethod
    def model_key(cls, family_key: str) -> str:
        return family_key.removeprefix("gee_")


# For each value of `model`: the mixed model of the same outcome, and what it adds.
MIXED = {
    "logistic": ("mixed_logistic", msg("Subject-specific odds ratios (mixed model)")),
    "linear": ("mixed", msg("Describe how groups differ (mixed model)")),
    "count": ("mixed_count", msg("Describe how groups differ (mixed model)")),
}


def _mixed_model(options: GeeOptions, label: Text) -> Action:
    return open_as(MIXED[options.model][0], label, options, random=(RandomEffect(group=options.cluster),))


def _notices(model: FittedModel[ClusteredFit], options: GeeOptions) -> Iterator[Notice]:
    if model.fit.working.at_limit:
        finding = msg("The working correlation reached the limit of what this structure allows.")
        why = msg("That structure does not suit these data, and the estimates may lean on a few groups.")
        independence = Action(msg("Assume no correlation"), changed(options, correlation="independence"))
        yield Notice("correlation_at_limit", finding, why, actions=(independence,))
    if model.fit.degrees is None and len(model.fit.groups) < FEW_CLUSTERS:
        count, name = len(model.fit.groups), model.fit.groups.title
        finding = plural("{name} has only {n} group.", "{name} has only {n} groups.", count, name=name)
        why = msg("With fewer than about 40 groups, robust standard errors are too small, and so are the p-values.")
        correct = Action(msg("Correct for few clusters"), changed(options, correction="small_sample"))
        yield Notice("few_groups", finding, why, actions=(correct,))


def _working_table(model: FittedModel[ClusteredFit], options: GeeOptions) -> ResultTable:
    rows: list[tuple[Text, float, str]] = []
    if model.fit.schedule:
        rows.append(
            (
                msg("Correlation of rows {step} apart", step=model.fit.schedule.step),
                model.fit.working.correlation,
                ".3f",
            )
        )
    elif options.correlation == "exchangeable":
        rows.append((msg("Correlation of two rows of a group"), model.fit.working.correlation, ".3f"))
    rows.append(
        (
            msg("Residual variance") if options.model == "linear" else msg("Dispersion"),
            model.fit.working.scale,
            "precise",
        )
    )
    reading = msg(
        "The working correlation only weights the rows. The standard errors come from how much whole groups vary, so "
        "they hold even if that correlation is wrong. GEE has no likelihood, hence no AIC or likelihood-ratio test."
    )
    return figures_table("working_correlation", msg("Working correlation"), rows, reading)


def describe(table: Table, options: GeeOptions, model: FittedModel[ClusteredFit]) -> Details:
    return Details(
        notices=tuple(_notices(model, options)),
        actions=(_mixed_model(options, MIXED[options.model][1]),),
        coefficients=(_working_table(model, options),),
    )


PROCEDURE = model_procedure(
    GeeOptions, describe, "ohio", GeeOptions(outcome="resp", terms=("age", "smoke"), cluster="id")
)
