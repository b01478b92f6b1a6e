"""How much the groups differ: the table of standard deviations, its sentences, the ICC, R² and tests."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
from scipy.special import expit, ndtri

from analysis.design.coding import Linear
from analysis.estimators.distributions import Z95
from analysis.estimators.mixed.components import Component
from analysis.procedures.grouped.mixed_model import MixedModel, RandomTest
from analysis.procedures.grouped.random_part import RandomPart
from analysis.procedures.model.effect_blocks import INTERVAL, P
from analysis.procedures.model.tables import figures_table
from analysis.procedures.model.wording import subscript
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, STRONG, STYLE, Field, ResultTable
from analysis.text import Message, Text, compose, msg

MARGINS = np.array([0, -Z95, Z95])
ESTIMATE_FIELDS = Field("estimate", msg("Estimate")), Field("low", INTERVAL, upper="high")


def _cells(figures: np.ndarray, style: str) -> dict[str, Any]:
    return {**dict(zip(("estimate", "low", "high"), figures, strict=True)), STYLE: style}


def _sd_limits(sd: float, log_error: float) -> np.ndarray:
    return np.array([sd, *(sd * np.exp(MARGINS[1:] * log_error))])


def variation_blocks(model: MixedModel, log_sigma_error: float | None = None) -> tuple[Block, ...]:
    """`log_sigma_error` is the standard error of log σ, in a model that has a σ."""
    lines = [line for part, component in model.random() for line in _sentences(model, part, component)]
    if log_sigma_error is not None:
        sigma = _amount(model, np.sqrt(model.residual_variance))
        lines.append(msg("σ: around its own group’s prediction, a row varies with an SD of {sd}.", sd=sigma))
    return (
        _deviation_table(model, log_sigma_error),
        Sentences("variation_sentences", tuple(lines)),
        *_share_blocks(model),
        _test_table(model.random_tests),
    )


def _correlated_pairs(part: RandomPart) -> Iterator[tuple[int, int]]:
    return combinations(range(len(part.numbers) * part.asked.correlated), 2)


def _deviation_table(model: MixedModel, log_sigma_error: float | None) -> ResultTable:
    rows: list[dict[str, Any]] = []
    for part, component in model.random():
        titles = part.effect_titles
        rows.append({"measure": part.groups.title, STRONG: True})
        for index, number in enumerate(part.numbers):
            name = msg("SD of the {effect} (τ{number})", effect=titles[index], number=subscript(number))
            limits = _sd_limits(component.sds[index], component.errors[index, index])
            rows.append({"measure": name, INDENT: True, **_cells(limits, "number")})
        for i, j in _correlated_pairs(part):
            name = msg(
                "Correlation of {first} and {second} (ρ)", first=part.short_titles[i], second=part.short_titles[j]
            )
            rho = component.correlations[i, j]
            limits = np.append(rho, np.tanh(np.arctanh(rho) + MARGINS[1:] * component.errors[i, j]))
            rows.append({"measure": name, INDENT: True, **_cells(limits, "statistic")})
    if log_sigma_error is not None:
        limits = _sd_limits(np.sqrt(model.residual_variance), log_sigma_error)
        rows.append({"measure": msg("Residual SD (σ)"), **_cells(limits, "number")})
    reading = msg(
        "The model gives each group its own level or slope, drawn from a normal distribution around the average. "
        "Each standard deviation (SD) says how far groups typically lie from that average. The level is the one "
        "where every variable with a random slope is zero. An estimate on its boundary has no interval."
    )
    notes = (msg("Standard deviations are on the logit scale."),) * model.outcome.is_binary
    fields = Field("measure", msg("Measure"), "text"), *ESTIMATE_FIELDS
    return ResultTable("random_effects", msg("Random effects"), fields, rows, reading, notes)


def _amount(model: MixedModel, value: float) -> Text:
    unit = model.outcome.unit
    return compose("{x}\u00a0{unit}" if unit else "{x}", x=value, unit=unit)


def mean_effects(model: MixedModel, part: RandomPart) -> np.ndarray:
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


def _sentences(model: MixedModel, part: RandomPart, component: Component) -> Iterator[Text]:
    group, means = part.groups.title, mean_effects(model, part)
    for index, (variable, effect) in enumerate(zip(part.effect_variables, part.effect_titles, strict=True)):
        sd = component.sds[index]
        said = {"symbol": "τ" + subscript(part.numbers[index]), "group": group, "effect": effect}
        if sd == 0:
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
        if abs(np.arctanh(rho)) <= Z95 * error:
            yield msg(
                "ρ = {rho:statistic}: the data show no clear link between a group’s {first} and its {second}.", **pair
            )
        elif np.isfinite(error) and rho > 0:
            yield msg("ρ = {rho:statistic}: the higher a group’s {first}, the higher its {second} tends to be.", **pair)
        elif np.isfinite(error):
            yield msg("ρ = {rho:statistic}: the higher a group’s {first}, the lower its {second} tends to be.", **pair)


def _level_sentence(model: MixedModel, part: RandomPart, sd: float) -> Message:
    group = part.groups.title
    origins = [
        compose("{name} = {value}", name=coding.title, value=coding.describe(coding.center))
        for coding in part.slopes.values()
        if isinstance(coding, Linear)
    ]
    where = msg("{what}, when {condition}", what=group, condition=origins) if origins else group
    if model.outcome.is_binary:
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
        sd=_amount(model, sd),
        margin=_amount(model, Z95 * sd),
    )


def _slope_sentence(model: MixedModel, variable: str, said: dict[str, Any], low: float, high: float) -> Message:
    if model.design.containing((variable,)) or np.isnan(low):
        return msg("{symbol}: the {effect} differs between groups ({group}) with an SD of {sd}.", **said)
    if model.outcome.is_binary:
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


def _share_blocks(model: MixedModel) -> tuple[Block, ...]:
    variances, fixed = model.group_variances, float(np.var(model.fixed, ddof=1))
    unexplained = sum(variances) + model.residual_variance
    rows: list[dict[str, Any]] = []
    lines = []
    for part, component in model.random():
        group, icc = part.groups.title, sum(variances[index] for index in model.enclosing(part)) / unexplained
        name = msg("Average ICC, {group}", group=group) if part.slopes else msg("ICC, {group}", group=group)
        rows.append({"measure": name, "estimate": icc, STYLE: ".3f"})
        if len(model.parts) == 1 and not part.slopes and icc > 0:
            rows[-1] |= _cells(expit(np.log(icc / (1 - icc)) + 2 * MARGINS * component.relative_errors[0]), ".3f")
        lines.append(
            msg(
                "Two rows of the same group ({group}) share {icc:percent} of the variance that the explanatory "
                "variables leave.",
                group=group,
                icc=icc,
            )
        )
        if model.outcome.is_binary and not part.slopes:
            ratios = np.exp(np.sqrt(2) * ndtri(0.75) * _sd_limits(component.sds[0], component.errors[0, 0]))
            rows.append({"measure": msg("Median odds ratio, {group}", group=group), **_cells(ratios, "ratio")})
            lines.append(
                msg(
                    "Between two groups ({group}) drawn at random, the odds differ by a factor above {ratio:ratio} "
                    "half of the time.",
                    group=group,
                    ratio=ratios[0],
                )
            )
    # Under separation, some of the terms' predictions are infinite.
    if model.design.terms and model.undetermined is None:
        marginal, conditional = np.array([fixed, fixed + sum(variances)]) / (fixed + unexplained)
        rows.append({"measure": msg("Marginal R²"), "estimate": marginal, STYLE: ".3f"})
        rows.append({"measure": msg("Conditional R²"), "estimate": conditional, STYLE: ".3f"})
        lines.append(
            msg(
                "The explanatory variables account for {marginal:percent} of the variance; with the groups, for "
                "{conditional:percent}.",
                marginal=marginal,
                conditional=conditional,
            )
        )
    reading = msg(
        "The intraclass correlation (ICC) is the correlation between two rows of one group. With a random slope it "
        "changes along that variable, and its average is given. The marginal R² is the share of variance that the "
        "explanatory variables account for; the conditional R² adds the groups."
    )
    notes = (msg("The ICC and R² are on the latent logistic scale, whose residual variance is π²/3."),)
    fields = Field("measure", msg("Measure"), "text"), *ESTIMATE_FIELDS[: 1 + any("low" in row for row in rows)]
    table = ResultTable("shares", msg("Shares of variance"), fields, rows, reading, notes * model.outcome.is_binary)
    return table, Sentences("share_sentences", tuple(lines))


def _test_table(tests: list[RandomTest]) -> ResultTable:
    rows = []
    for test in tests:
        group = test.part.groups.title
        if test.variable is None:
            question = msg("In level ({group})", group=group)
        else:
            question = msg("In the slope of {name} ({group})", name=test.part.slopes[test.variable].title, group=group)
        mixture = f"½ χ²({test.parameters - 1}) + ½ χ²({test.parameters})"
        rows.append({"question": question, "statistic": test.statistic, "mixture": mixture, "p": test.p})
    fields = (
        Field("question", msg("Difference"), "text"),
        Field("statistic", msg("Likelihood-ratio χ²"), "statistic"),
        Field("mixture", msg("Compared with"), "text"),
        P,
    )
    reading = msg(
        "Each row compares the model with the same model without that random effect. A small p means that the groups "
        "differ by more than chance explains. A variance cannot be negative, so the usual χ² would give too large a "
        "p; the mixture corrects for that."
    )
    return ResultTable("random_tests", msg("Do the groups really differ?"), fields, rows, reading)


def fit_table(model: MixedModel, restricted: bool = False) -> ResultTable:
    deviance, count = -2 * model.log_likelihood, model.parameter_count
    rows: list[tuple[Text, float, str]] = [
        (msg("Restricted log-likelihood") if restricted else msg("Log-likelihood"), model.log_likelihood, "statistic"),
        (msg("Parameters"), count, "integer"),
        (msg("AIC"), deviance + 2 * count, "statistic"),
        (msg("BIC"), deviance + np.log(len(model.design.sample)) * count, "statistic"),
    ]
    reading = msg(
        "Between models fitted on the same rows, the lower AIC or BIC is the better. Under REML they compare only "
        "models with the same explanatory variables: to compare others, choose maximum likelihood."
    )
    return figures_table("fit", msg("Fit"), rows, reading)
