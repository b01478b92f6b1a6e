"""Generalised estimating equations: population-averaged effects with cluster-robust errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from analysis.data.table import Kind, Table
from analysis.design.random_effects import RandomEffect
from analysis.design.sample import Sample, select_sample
from analysis.errors import Refusal
from analysis.estimators.fit import widened
from analysis.estimators.gee import Correlation, GeeFit, fit_gee
from analysis.options import Choice, LevelOf, Role, Value, changed
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.grouped.groups import Groups, read_groups, require_several
from analysis.procedures.grouped.options import RandomOptions, fitting_options, same_terms
from analysis.procedures.grouped.start import ordinary_start
from analysis.procedures.grouped.wording import event_facts
from analysis.procedures.model.checks import design_notices, not_converged
from analysis.procedures.model.crude import crude_actions, crude_section
from analysis.procedures.model.design import model_design
from analysis.procedures.model.fitted import FittedModel
from analysis.procedures.model.inflation import inflation_notices
from analysis.procedures.model.options import ModelOptions
from analysis.procedures.model.outcome import Outcome, read_outcome
from analysis.procedures.model.sections import coefficients_section, effects_section, interpretation_section
from analysis.procedures.model.tables import figures_table
from analysis.procedures.model.wording import equation, term_methods
from analysis.results.result import Action, Notice, Result
from analysis.results.table import ResultTable
from analysis.text import Text, msg, plural

FEW_CLUSTERS = 40
CORRELATIONS = {
    "exchangeable": msg("Constant (exchangeable)"),
    "ar1": msg("Fading with time (AR1)"),
    "independence": msg("None assumed (independence)"),
}
STRUCTURES = {"exchangeable": msg("exchangeable"), "ar1": msg("autoregressive"), "independence": msg("independent")}
POPULATION_AVERAGED = msg(
    "These odds ratios are population-averaged: they compare the risks of whole populations. They lie closer to 1 "
    "than the subject-specific ones of a mixed model. Standard errors are robust."
)


class GeeOptions(ModelOptions, frozen=True, kw_only=True):
    outcome: Annotated[str, Role(msg("Outcome"), required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Event"), "outcome", when=("model", ("logistic",)))] = None
    model: Annotated[
        Literal["logistic", "linear"],
        Choice(msg("The outcome is"), {"logistic": msg("Yes or no"), "linear": msg("A measurement")}),
    ] = "logistic"
    cluster: Annotated[str, Role(msg("What groups the rows?"), required=True)] = ""
    correlation: Annotated[
        Correlation,
        Choice(
            msg("Correlation within a group"),
            CORRELATIONS,
            hint=msg("A working guess: the robust standard errors stay valid if it is wrong."),
        ),
    ] = "exchangeable"
    time: Annotated[str, Role(msg("Time"), wants="continuous", required=True, when=("correlation", ("ar1",)))] = ""

    def model_variables(self) -> list[str]:
        return [*super().model_variables(), self.cluster, *[self.time] * (self.correlation == "ar1")]


@dataclass(frozen=True, eq=False)
class Schedule:
    """Each row's time, in steps over which the correlation falls from 1 to α."""

    times: np.ndarray
    step: Text


@dataclass(frozen=True, eq=False, kw_only=True)
class GeeModel(FittedModel):
    groups: Groups
    fit: GeeFit
    schedule: Schedule | None
    notices: tuple[Notice, ...]


def _schedule(sample: Sample, name: str, groups: Groups) -> Schedule:
    """Visits where the groups share their times, as in geepack; otherwise the time elapsed, in median gaps."""
    column = sample[name]
    values = column.numbers
    order = np.lexsort((values, groups.codes))
    same_group = np.diff(groups.codes[order]) == 0
    gaps = np.diff(values[order])[same_group]
    if not gaps.all():
        group = groups.names[groups.codes[order][1:][same_group][np.argmin(gaps)]]
        raise Refusal(
            msg(
                "The group “{group}” has two rows with the same “{name}”. An autoregressive correlation needs distinct "
                "times: correct the data, or choose the exchangeable one.",
                group=group,
                name=column.title,
            )
        )
    visits, ranks = np.unique(values, return_inverse=True)
    if len(visits) <= 2 * groups.sizes.max():
        return Schedule(ranks.astype(np.float64), msg("one visit"))
    gap = float(np.median(gaps))
    unit = msg("days") if column.kind is Kind.DATE else column.unit or column.title
    return Schedule(values / gap, msg("{gap:short} ({unit})", gap=gap, unit=unit))


def _read_outcome(sample: Sample, options: GeeOptions) -> Outcome:
    if options.model == "linear":
        return read_outcome(sample, options.outcome, "identity")
    column = sample[options.outcome]
    if options.event is None and column.kind is Kind.CONTINUOUS and len(np.unique(column.numbers)) > 2:
        raise Refusal(
            msg(
                "“{name}” has more than two values. If it is a measurement, say so under “The outcome is”.",
                name=column.title,
            )
        )
    return read_outcome(sample, options.outcome, "logit", options.event)


def fit_model(table: Table, options: GeeOptions) -> GeeModel:
    sample = select_sample(table, options, options.model_variables())
    outcome = _read_outcome(sample, options)
    design = model_design(sample, options.terms, options.variables, outcome)
    start = ordinary_start(design, outcome)
    groups = read_groups(start.sample, (options.cluster,))
    _require_clusters(groups, start.x)
    schedule = _schedule(start.sample, options.time, groups) if options.correlation == "ar1" else None
    fit = fit_gee(
        start.x,
        start.y,
        groups.codes,
        start.fit.coefficients,
        logistic=outcome.is_binary,
        correlation=options.correlation,
        times=schedule.times if schedule else None,
    )
    return GeeModel(
        design,
        outcome,
        *widened(fit.coefficients, fit.covariance, start.kept),
        undetermined=start.undetermined,
        caveat=POPULATION_AVERAGED if outcome.is_binary else None,
        groups=groups,
        fit=fit,
        schedule=schedule,
        notices=start.notices,
    )


def _require_clusters(groups: Groups, x: np.ndarray) -> None:
    require_several(groups)
    if groups.sizes.max() == 1:
        raise Refusal(msg("“{name}” differs in every row, so it groups nothing.", name=groups.title))
    if len(groups) <= x.shape[1]:
        raise Refusal(
            msg(
                "Robust errors need more groups than coefficients, but “{name}” has {groups} groups for {count} "
                "coefficients. Use a mixed model, or fewer terms.",
                name=groups.title,
                groups=len(groups),
                count=x.shape[1],
            )
        )


def _mixed_model(model: GeeModel, options: GeeOptions, label: Text) -> Action:
    mixed = RandomOptions(**same_terms(options), random=(RandomEffect(group=options.cluster),))
    return Action(label, mixed, "mixed_logistic" if model.outcome.is_binary else "mixed")


def _notices(model: GeeModel, options: GeeOptions) -> Iterator[Notice]:
    yield from model.notices
    if not model.fit.converged:
        yield not_converged()
    if model.fit.at_limit:
        finding = msg("The working correlation reached the limit of what this structure allows.")
        why = msg("That structure does not suit these data, and the estimates may lean on a few groups.")
        independence = Action(msg("Assume no correlation"), changed(options, correlation="independence"))
        yield Notice("correlation_at_limit", finding, why, actions=(independence,))
    if len(model.groups) < FEW_CLUSTERS:
        count, name = len(model.groups), model.groups.title
        finding = plural("{name} has only {n} group.", "{name} has only {n} groups.", count, name=name)
        why = msg("With fewer than about 40 groups, robust standard errors are too small, and so are the p-values.")
        yield Notice("few_groups", finding, why, actions=(_mixed_model(model, options, msg("Use a mixed model")),))
    yield from design_notices(model.design, options)
    yield from inflation_notices(model.design, options)


def _working_table(model: GeeModel, options: GeeOptions) -> ResultTable:
    rows: list[tuple[Text, float, str]] = []
    if model.schedule:
        rows.append((msg("Correlation of rows {step} apart", step=model.schedule.step), model.fit.correlation, ".3f"))
    elif options.correlation == "exchangeable":
        rows.append((msg("Correlation of two rows of a group"), model.fit.correlation, ".3f"))
    rows.append(
        (msg("Dispersion") if model.outcome.is_binary else msg("Residual variance"), model.fit.scale, "precise")
    )
    reading = msg(
        "The working correlation only weights the rows. The standard errors come from how much whole groups vary, so "
        "they hold even if that correlation is wrong. GEE has no likelihood, hence no AIC or likelihood-ratio test."
    )
    return figures_table("working_correlation", msg("Working correlation"), rows, reading)


def compute(table: Table, options: GeeOptions) -> Result:
    model = remembered(table, "gee", fitting_options(options), lambda: fit_model(table, options))
    outcome = model.outcome
    said = {"group": model.groups.title, "structure": STRUCTURES[options.correlation]}
    if outcome.is_binary:
        title = msg("Logistic GEE: {outcome}", outcome=outcome.title)
        estimation = msg("Population-averaged odds ratios were estimated by generalised estimating equations.")
        other = msg("Subject-specific odds ratios (mixed model)")
    else:
        title = msg("Linear GEE: {outcome}", outcome=outcome.title)
        estimation = msg("Differences in means were estimated by generalised estimating equations.")
        other = msg("Describe how groups differ (mixed model)")
    errors = msg(
        "Rows were clustered by {group}, with an {structure} working correlation and robust standard errors.",
        **said,
    )
    return Result(
        title,
        model.design.sample.flow,
        (
            *crude_section(table, options, model, fit_model),
            *effects_section(model),
            *interpretation_section(model, options),
            coefficients_section(model, more=(_working_table(model, options),)),
        ),
        tuple(_notices(model, options)),
        (*event_facts(outcome), model.groups.summary()),
        (estimation, errors, *term_methods(model.design)),
        actions=(*crude_actions(options), _mixed_model(model, options, other)),
    )


PROCEDURE = Procedure(
    GeeOptions,
    compute,
    "ohio",
    GeeOptions(outcome="resp", terms=("age", "smoke"), cluster="id"),
    lambda table, options: equation(table, options, "logit" if options.model == "logistic" else "identity"),
)
