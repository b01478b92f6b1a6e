"""How much the groups differ: the table of standard deviations and its sentences."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.grouped.intervals import MARGINS, interval_cells, sd_limits
from analysis.blocks.grouped.likelihood import random_test_table
from analysis.blocks.grouped.shares import share_blocks
from analysis.blocks.model.wording import subscript
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Message, Text, compose, msg
from analysis.design.coding import Linear
from analysis.estimators.distributions import Z95
from analysis.estimators.mixed.components import Component
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.models.yes_no import Odds
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, STRONG, ResultTable


def variation_blocks(model: FittedModel[MixedFit]) -> tuple[Block, ...]:
    lines = [line for part, component in model.fit.random() for line in _sentences(model, part, component)]
    if model.fit.log_sigma_error is not None:
        sigma = model.outcome.amount(np.sqrt(model.fit.residual_variance))
        lines.append(msg("σ: around its own group’s prediction, a row varies with an SD of {sd}.", sd=sigma))
    return (
        _deviation_table(model),
        Sentences("variation_sentences", tuple(lines)),
        _variance_table(model),
        *share_blocks(model),
        random_test_table(model.fit.random_tests),
    )


def _correlated_pairs(part: RandomPart) -> Iterator[tuple[int, int]]:
    return combinations(range(len(part.numbers) * part.asked.correlated), 2)


def _deviation_table(model: FittedModel[MixedFit]) -> ResultTable:
    rows: list[dict[str, Any]] = []
    for part, component in model.fit.random():
        titles = part.effect_titles
        rows.append({"measure": part.groups.title, STRONG: True})
        for index, number in enumerate(part.numbers):
            name = msg("SD of the {effect} (τ{number})", effect=titles[index], number=subscript(number))
            limits = np.array([component.sds[index], *component.interval(index)])
            rows.append({"measure": name, INDENT: True, **interval_cells(limits, "number")})
        for i, j in _correlated_pairs(part):
            name = msg(
                "Correlation of {first} and {second} (ρ)", first=part.short_titles[i], second=part.short_titles[j]
            )
            rho = component.correlations[i, j]
            limits = np.append(rho, np.tanh(np.arctanh(rho) + MARGINS[1:] * component.errors[i, j]))
            if 0 in (component.interval(i)[0], component.interval(j)[0]) and np.isfinite(limits).all():
                # Where an SD may be zero, any correlation fits as well.
                limits[1:] = -1, 1
            rows.append({"measure": name, INDENT: True, **interval_cells(limits, "statistic")})
    if model.fit.log_sigma_error is not None:
        limits = sd_limits(np.sqrt(model.fit.residual_variance), model.fit.log_sigma_error)
        limits = model.fit.serial[1]()[1] if model.fit.serial else limits
        rows.append({"measure": msg("Residual SD (σ)"), **interval_cells(limits, "number")})
    if model.fit.serial:
        name = msg("Correlation of residuals {step} apart", step=model.fit.serial[0])
        rows.append({"measure": name, **interval_cells(model.fit.serial[1]()[0], "statistic")})
    reading = msg(
        "The model gives each group its own level or slope, drawn from a normal distribution around the average. "
        "Each standard deviation (SD) says how far groups typically lie from that average. The level is the one "
        "where every variable with a random slope is zero. A correlation of ±1 has no interval."
    )
    notes = (msg("Standard deviations are on the logit scale."),) * isinstance(model.outcome, Odds)
    fields = MEASURE_FIELDS
    return ResultTable("random_effects", msg("Random effects"), fields, rows, reading, notes)


def _variance_table(model: FittedModel[MixedFit]) -> ResultTable:
    rows: list[dict[str, Any]] = []
    for part, component in model.fit.random():
        rows.append({"measure": part.groups.title, STRONG: True})
        marks, titles = [subscript(number) for number in part.numbers], part.short_titles
        for index, mark in enumerate(marks):
            name = msg("Variance of the {effect} (τ{number}²)", effect=part.effect_titles[index], number=mark)
            rows.append({"measure": name, INDENT: True, "estimate": component.covariance[index, index]})
        for i, j in _correlated_pairs(part):
            said = {"first": titles[i], "second": titles[j], "numbers": marks[i] + marks[j]}
            name = msg("Covariance of {first} and {second} (τ{numbers})", **said)
            rows.append({"measure": name, INDENT: True, "estimate": component.covariance[i, j]})
    if model.fit.log_sigma_error is not None:
        rows.append({"measure": msg("Residual variance (σ²)"), "estimate": model.fit.residual_variance})
    reading = msg(
        "The same figures as variances, which make up the matrix G. The covariance τ₀₁ = ρτ₀τ₁ is negative where "
        "groups that start higher have lower slopes."
    )
    return ResultTable("variances", msg("Variances and covariances"), MEASURE_FIELDS[:2], rows, reading)


def mean_effects(model: FittedModel[MixedFit], part: RandomPart) -> np.ndarray:
    """The coefficient around which each random effect varies; zero for a slope that is not a term, NaN if dropped."""
    design = model.design
    means = [model.values(design.origin[None])] * part.intercept
    for name, coding in part.slopes.items():
        columns = design.columns.get((name,))
        if columns is None:
            means.append(np.zeros(coding.width))
        elif len(columns) == coding.width:
            means.append(model.values(design.reported[columns]))
        else:
            means.append(np.full(coding.width, np.nan))
    return np.concatenate(means)


def _differs(fit: MixedFit, part: RandomPart, component: Component, index: int) -> bool:
    """Where the groups are alike, an SD is still estimated above zero half of the time: only a test may tell."""
    variable = part.effect_variables[index]
    tests = [test.p < SIGNIFICANCE for test in fit.random_tests if test.part is part and test.variable == variable]
    has_own_test = bool(tests) and part.effect_variables.count(variable) == 1
    return all(tests) and (has_own_test or component.interval(index)[0] != 0)


def _sentences(model: FittedModel[MixedFit], part: RandomPart, component: Component) -> Iterator[Text]:
    group, means = part.groups.title, mean_effects(model, part)
    differs = [_differs(model.fit, part, component, index) for index in range(len(part.numbers))]
    for index, (variable, effect) in enumerate(zip(part.effect_variables, part.effect_titles, strict=True)):
        sd = component.sds[index]
        said = {"symbol": "τ" + subscript(part.numbers[index]), "group": group, "effect": effect}
        if not differs[index]:
            yield msg("{symbol}: the {effect} varies no more between groups ({group}) than chance explains.", **said)
        elif variable is None:
            yield _level_sentence(model, part, sd)
        else:
            low, high = means[index] + MARGINS[1:] * sd
            yield _slope_sentence(model, variable, said | {"sd": sd}, low, high)
    titles = part.short_titles
    for i, j in _correlated_pairs(part):
        rho, error = component.correlations[i, j], component.errors[i, j]
        pair = {"rho": rho, "first": titles[i], "second": titles[j]}
        if not (differs[i] and differs[j]):
            continue
        if abs(np.arctanh(rho)) <= Z95 * error:
            yield msg(
                "ρ = {rho:statistic}: the data show no clear link between a group’s {first} and its {second}.", **pair
            )
        elif np.isfinite(error) and rho > 0:
            yield msg("ρ = {rho:statistic}: the higher a group’s {first}, the higher its {second} tends to be.", **pair)
        elif np.isfinite(error):
            yield msg("ρ = {rho:statistic}: the higher a group’s {first}, the lower its {second} tends to be.", **pair)


def _level_sentence(model: FittedModel[MixedFit], part: RandomPart, sd: float) -> Message:
    group = part.groups.title
    origins = [
        compose("{name} = {value}", name=coding.title, value=coding.describe(coding.center))
        for coding in part.slopes.values()
        if isinstance(coding, Linear)
    ]
    where = msg("{what}, when {condition}", what=group, condition=origins) if origins else group
    if isinstance(model.outcome, Odds):
        return msg(
            "τ₀: groups ({group}) differ in level. About 95% of them have {low:ratio} to {high:ratio} times the odds "
            "of a typical group.",
            group=where,
            low=np.exp(-Z95 * sd),
            high=np.exp(Z95 * sd),
        )
    return msg(
        "τ₀: groups ({group}) differ in level with an SD of {sd}. About 95% lie within {margin} of the average.",
        group=where,
        sd=model.outcome.amount(sd),
        margin=model.outcome.amount(Z95 * sd),
    )


def _slope_sentence(
    model: FittedModel[MixedFit], variable: str, said: dict[str, Any], low: float, high: float
) -> Message:
    if model.design.containing((variable,)) or np.isnan(low):
        return msg("{symbol}: the {effect} differs between groups ({group}) with an SD of {sd}.", **said)
    if isinstance(model.outcome, Odds):
        return msg(
            "{symbol}: the {effect} differs between groups ({group}) with an SD of {sd}. About 95% of them have an "
            "odds ratio between {low:ratio} and {high:ratio}.",
            **said,
            low=np.exp(low),
            high=np.exp(high),
        )
    return msg(
        "{symbol}: the {effect} differs between groups ({group}) with an SD of {sd}. About 95% of them have a slope "
        "between {low} and {high}.",
        **said,
        low=low,
        high=high,
    )
