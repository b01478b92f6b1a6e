"""Poisson and negative binomial regression, for counts and rates."""

from collections.abc import Iterator
from functools import partial
from typing import Literal

from analysis.blocks.model.by_group import adjusted_by_group, compared_groups
from analysis.blocks.model.likelihood import likelihood_tables
from analysis.blocks.model.multiplicity import Adjustment
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.rates import crude_rates, rate_method, rates_by_group
from analysis.blocks.model.sections import Details
from analysis.core.memory import remembered
from analysis.core.options import Action, Variable, changed
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.estimators.counts import CountFit
from analysis.models.controls import CountedOutcome
from analysis.models.families.count import COUNT, excess_zeros, is_overdispersed, overdispersion_notice
from analysis.models.fitted import FittedModel
from analysis.procedures.modelling import model_procedure
from analysis.procedures.regression.count.expected import expected_counts
from analysis.procedures.regression.count.two_groups import EXACT, rate_sentences, with_exact_ratio
from analysis.results.result import Block, Notice, Savable, Section


class CountOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["count"] = "count"
    outcome: CountedOutcome = ""


def describe(table: Table, options: CountOptions, model: FittedModel[CountFit]) -> Details:
    kept, fit = partial(remembered, table), model.fit
    figures: list[tuple[Text, float, str]] = []
    if fit.nuisance:
        figures.append((msg("Dispersion α (variance = μ + αμ²)"), fit.alpha, "precise"))
    if pearson := COUNT.dispersion(model):
        figures.append((msg("Pearson’s χ² / df"), pearson.statistic / pearson.df, "statistic"))
    by_group = kept(_by_group, model, options.exposure, options.adjustment)
    is_exact = any(EXACT in getattr(block, "notes", ()) for block in by_group)
    return Details(
        sections=(Section(msg("Goodness of fit"), kept(expected_counts, model)),),
        notices=(*_dispersion_notices(model, options), *_zero_notices(model, options)),
        facts=tuple(_choice(model)),
        methods=(rate_method(model), *[EXACT] * is_exact),
        savable=(Savable("expected", msg("Expected count"), fit.means, model.design.sample.members),),
        effects=(*by_group, kept(crude_rates, model, options.exposure)),
        predictions=partial(adjusted_by_group, table, options),
        coefficients=likelihood_tables(model, *figures),
        sentence="rates" * (is_exact or not options.subgroups),
        is_exact=is_exact,
        table="by_group" * (not options.crude),
        # A forest plot of one ratio would only repeat the table.
        figure=None if by_group and len(model.design.codings) == 1 else "forest",
    )


def _by_group(model: FittedModel[CountFit], exposure: str, adjustment: Adjustment) -> tuple[Block, ...]:
    for table in rates_by_group(model, compared_groups(model.design, exposure), adjustment):
        exact = with_exact_ratio(model, table)
        return *rate_sentences(model, exact), exact
    return ()


def _choice(model: FittedModel[CountFit]) -> Iterator[Text]:
    fit, weights = model.fit, model.design.sample.frequencies
    if fit.alpha:
        ratio = (weights @ fit.variances) / (weights @ fit.means)
        yield msg(
            "The counts vary {ratio:.2f} times as much as Poisson’s model allows, so the model is negative binomial.",
            ratio=ratio,
        )
    elif model.spec.distribution is None:
        yield msg("The counts vary no more than Poisson’s model allows, so it was used.")
    elif fit.nuisance:
        yield msg("The counts vary no more than Poisson’s model allows, so this fit is the same as Poisson’s.")


def _dispersion_notices(model: FittedModel[CountFit], options: CountOptions) -> Iterator[Notice]:
    errors = model.errors
    is_switched = errors.kind == "robust" and errors.automatic and options.distribution == "poisson"
    if is_switched or (options.distribution == "poisson" and errors.kind == "model" and is_overdispersed(model)):
        remedy = Action(msg("Use the negative binomial model"), changed(options, distribution=None, errors=None))
        yield overdispersion_notice(remedy, is_allowed_for=is_switched)


def _zero_notices(model: FittedModel[CountFit], options: CountOptions) -> Iterator[Notice]:
    """The test takes the rows for independent, and the variance for the model's own."""
    errors = model.errors
    is_misfit = errors.kind in ("cluster", "scaled") or (errors.automatic and options.distribution == "poisson")
    if is_misfit or model.design.sample.is_sampled or not (zeros := excess_zeros(model)):
        return
    finding = msg("There are {n} zeros, where the model expects {expected:.0f}.", n=round(zeros[0]), expected=zeros[1])
    if errors.kind == "robust":
        why = msg(
            "Some patients may not be at risk at all. The rate ratios still compare mean counts, and their intervals "
            "use robust errors. Consider also a logistic regression of any event against none."
        )
        yield Notice("excess_zeros", finding, why, "info")
        return
    why = msg(
        "Some patients may not be at risk at all. The rate ratios still compare mean counts, but their intervals "
        "need robust errors. Consider also a logistic regression of any event against none."
    )
    robust = Action(msg("Use robust standard errors"), changed(options, errors="robust"))
    yield Notice("excess_zeros", finding, why, actions=(robust,))


PROCEDURE = model_procedure(
    CountOptions,
    describe,
    "seizures",
    CountOptions(outcome="y", terms=("trt", "base", "age"), variables={"base": Variable(form="log")}),
)
