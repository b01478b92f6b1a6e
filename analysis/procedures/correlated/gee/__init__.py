"""Generalised estimating equations: population-averaged effects with cluster-robust errors."""

from collections.abc import Iterator

from analysis.blocks.grouped.options import RandomOptions
from analysis.blocks.model.checks import design_notices, not_converged
from analysis.blocks.model.crude import crude_actions
from analysis.blocks.model.inflation import inflation_notices
from analysis.blocks.model.options import fitting_options, same_terms
from analysis.blocks.model.sections import coefficients_section, opening_sections
from analysis.blocks.model.wording import equation, event_facts, term_methods
from analysis.core.options import changed
from analysis.core.text import Text, msg, plural
from analysis.data.table import Table
from analysis.design.random_effects import RandomEffect
from analysis.procedures.base import Procedure, remembered
from analysis.procedures.correlated.gee.fitting import GeeModel, fit_model
from analysis.procedures.correlated.gee.options import GeeOptions
from analysis.results.fields import figures_table
from analysis.results.result import Action, Notice, Result
from analysis.results.table import ResultTable

FEW_CLUSTERS = 40
STRUCTURES = {"exchangeable": msg("exchangeable"), "ar1": msg("autoregressive"), "independence": msg("independent")}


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
            *opening_sections(table, options, model, fit_model),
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
