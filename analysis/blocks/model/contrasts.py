"""Two patient profiles compared: Stata's `lincom` and `margins`, without the algebra."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.model.curves import curve_axis, curve_colours, curve_layers, curve_name, groups_by
from analysis.blocks.model.effect_blocks import NO_ESTIMATE, effect_cells, read_effect
from analysis.blocks.model.equations import named_for
from analysis.blocks.model.multiplicity import MANY_COMPARISONS, Adjustment, adjust, adjusted_fields
from analysis.blocks.model.options import Contrast
from analysis.blocks.model.profiles import (
    Population,
    coding_of,
    curve_sample,
    extrapolation_notes,
    natural_interval,
    settings_of,
    sweep,
    whole_sample,
)
from analysis.core.errors import Refusal
from analysis.core.text import Text, compose, joined, msg
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95, critical_value
from analysis.estimators.proportions import newcombe, newcombe_p
from analysis.models.categories import Share
from analysis.models.fitted import Estimates, FittedModel, Limits
from analysis.models.yes_no import Odds, YesNo
from analysis.results.fields import MEASURE_FIELDS, P, interval, under_headings
from analysis.results.figure import Axis, Figure, Panels, Rule
from analysis.results.result import Block, Sentences
from analysis.results.table import STYLE, Field, ResultTable

FEW_EVENTS, LOOSELY_TIED = 10, 0.5


@dataclass(frozen=True)
class ContrastSettings:
    """A contrast with its values read as settings."""

    first: dict[str, float]
    second: dict[str, float]
    held: dict[str, float]
    increase: dict[str, float]

    def profiles(self, observed: Profile) -> tuple[Profile, Profile]:
        base = {**observed, **self.held}
        raised = {name: base[name] + amount for name, amount in self.increase.items()}
        return {**base, **self.first, **raised}, {**base, **self.second}

    def title(self, design: Design) -> Text:
        parts: list[Text] = []
        if self.first:
            parts.append(
                msg("{first} vs {second}", first=design.describe(self.first), second=design.describe(self.second))
            )
        for name, amount in self.increase.items():
            coding = design.codings[name]
            parts.append(
                compose(
                    "{name} {sign}{amount}", name=coding.title, sign="+" * (amount > 0), amount=coding.amount(amount)
                )
            )
        title = joined(", ", parts)
        return msg("{what}, when {condition}", what=title, condition=design.describe(self.held)) if self.held else title


@dataclass(frozen=True, eq=False)
class Averages:
    """Over a population: each profile's prediction with its gradient, their contrast, and the mean of their ratio."""

    first: Floats
    second: Floats
    contrast: Floats
    mean_ratio: float


def read_contrast(design: Design, contrast: Contrast) -> ContrastSettings:
    if contrast.compare.keys() != contrast.with_.keys() or not (contrast.compare or contrast.increase):
        raise Refusal(msg("A contrast must give both profiles a value for each variable that it compares."))
    for name in contrast.increase:
        if coding_of(design, name).column.levels:
            raise Refusal(msg("“{name}” is categorical: compare two of its levels.", name=design.codings[name].title))
    first, second, held = (settings_of(design, values) for values in (contrast.compare, contrast.with_, contrast.at))
    held = {name: setting for name, setting in held.items() if name not in first}
    return ContrastSettings(first, second, held, contrast.increase)


def _average(model: FittedModel[Any], population: Population, comparison: ContrastSettings) -> Averages:
    width = len(model.coefficients)
    totals, contrast, mean_ratio = np.zeros((2, 1 + len(model.fit.coefficients))), np.zeros(width), 0.0
    for settings, shares in population.chunks(width):
        profiles = comparison.profiles(settings)
        contrast += shares @ np.broadcast_to(model.design.difference(*profiles), (len(shares), width))
        predictions = [model.family.predict(model, profile, len(shares)) for profile in profiles]
        totals += [np.append(shares @ values, shares @ gradients) for values, gradients in predictions]
        mean_ratio += float(shares @ (predictions[0][0] / predictions[1][0]))
    return Averages(totals[0], totals[1], contrast, mean_ratio)


def _log_risk_ratio(model: FittedModel[Any], averages: list[Averages]) -> Estimates:
    first, second = np.array([one.first for one in averages]), np.array([one.second for one in averages])
    gradients = first[:, 1:] / first[:, :1] - second[:, 1:] / second[:, :1]
    return model.delta(np.log(first[:, 0] / second[:, 0]), gradients)


def _row(measure: Text, style: str, value: float, low: float = np.nan, high: float = np.nan) -> dict[str, Any]:
    return {
        "measure": measure,
        STYLE: style,
        "estimate": NO_ESTIMATE if np.isnan(value) else value,
        "low": low,
        "high": high,
    }


def _for_few_events(model: FittedModel[Any], averages: Averages, difference: Estimates) -> Estimates:
    """Newcombe's interval of two risks, where one is known no better than from a few events.

    The delta method's then covers 91%. It stays where the risks move together, as for one more year of age.
    """
    both = np.array([averages.first, averages.second])
    if not isinstance(model.outcome, YesNo) or not difference.se[0] > 0:
        return difference
    risks, errors = both[:, 0], model.delta(both[:, 0], both[:, 1:]).se
    if not ((risks > 0) & (risks < 1) & (errors > 0)).all():
        return difference
    trials = risks * (1 - risks) / errors**2
    correlation = (errors @ errors - difference.se[0] ** 2) / (2 * errors.prod())
    if (trials * np.minimum(risks, 1 - risks)).min() >= FEW_EVENTS or abs(correlation) > LOOSELY_TIED:
        return difference
    # Fewer trials carry the correlation, and the t distribution.
    trials *= (errors @ errors) / (difference.se[0] * critical_value(difference.df[0]) / Z95) ** 2
    shares, sizes = (risks[0], risks[1]), (trials[0], trials[1])
    found = newcombe(shares, sizes)
    low, high, p = np.array([[found.low], [found.high], [newcombe_p(shares, sizes)]])
    return replace(difference, low=low, high=high, p=p)


def _risk_rows(
    model: FittedModel[Any], comparison: ContrastSettings, averages: Averages, titles: tuple[Text, Text]
) -> list[dict[str, Any]]:
    ratio, gap = _log_risk_ratio(model, [averages]), (averages.first - averages.second)[None]
    difference = _for_few_events(model, averages, model.delta(gap[:, 0], gap[:, 1:]))
    style = "points" if model.outcome.prediction_style == "percent" else model.outcome.prediction_style
    rows = [
        _row(titles[0], "ratio", *np.exp([ratio.value[0], ratio.low[0], ratio.high[0]])) | {"p": ratio.p[0]},
        _row(titles[1], style, difference.value[0], difference.low[0], difference.high[0]) | {"p": difference.p[0]},
    ]
    is_risk = isinstance(model.outcome, YesNo) and not isinstance(model.outcome, Share)
    if is_risk and set(model.design.codings) - set(comparison.first) - set(comparison.held):
        rows.append(_row(msg("Mean of each patient’s own risk ratio"), "ratio", averages.mean_ratio))
    return rows


def _zhang_yu_rows(model: FittedModel[Any], comparison: ContrastSettings, odds: Any) -> list[dict[str, Any]]:
    """Without an interval: carried over from the odds ratio's, it is too narrow."""
    baseline = _observed_risk(model, comparison)
    if baseline is None or odds is NO_ESTIMATE:
        return []
    name = msg("Zhang–Yu approximation, from a risk of {risk:percent} observed in B", risk=baseline)
    return [_row(name, "ratio", odds / (1 - baseline + baseline * odds))]


def _observed_risk(model: FittedModel[Any], comparison: ContrastSettings) -> float | None:
    """The share of events among the unexposed, where profile B is a category that some rows are in."""
    design = model.design
    profile = comparison.held | comparison.second
    if model.pooling or comparison.increase or not all(design.codings[name].is_discrete for name in profile):
        return None
    shares = whole_sample(design).shares
    for name, setting in profile.items():
        coding = design.codings[name]
        for column, wanted in zip(coding.basis(coding.observed), coding.basis(np.array([setting])), strict=True):
            shares = shares * (column == wanted)
    return float(shares @ model.outcome.values / shares.sum()) if shares.any() else None


def _prediction_rows(
    model: FittedModel[Any], comparison: ContrastSettings, averages: Averages, effect: Any
) -> list[dict[str, Any]]:
    outcome = model.outcome
    rows = _risk_rows(model, comparison, averages, outcome.marginal_titles) if outcome.marginal_titles else []
    rows += _zhang_yu_rows(model, comparison, effect) if type(outcome) is Odds else []
    limits = natural_interval(model, np.array([averages.first, averages.second]))
    for letter, *figures in zip("AB", *limits, strict=True):
        name = msg("{measure}, profile {letter}", measure=outcome.prediction_title, letter=letter)
        rows.append(_row(name, outcome.prediction_style, *figures))
    return rows


def _blocks(model: FittedModel[Any], comparison: ContrastSettings, key: str) -> tuple[Block, ...]:
    title, parts = comparison.title(model.design), model.predicted
    averages = [_average(part, whole_sample(model.design), comparison) for part in parts]
    if not averages[0].contrast.any():
        alike = msg("Comparing {what}: the two profiles do not differ in any term of the model.", what=title)
        return (Sentences(f"{key}_sentence", (alike,)),)
    effects = {one: effect_cells(one.outcome, one.estimate(averages[0].contrast[None]), 0) for one in model.equations}
    rows = [{"measure": named_for(one, model, one.outcome.effect_title), **cells} for one, cells in effects.items()]
    if model.family.has_intercept:
        predictions = [
            _prediction_rows(part, comparison, own, rows[0]["estimate"])
            for part, own in zip(parts, averages, strict=True)
        ]
        rows += under_headings([part.outcome.title for part in parts], predictions, "measure")
    fields = (
        *MEASURE_FIELDS,
        P,
    )
    reading = msg(
        "Profile A compared with profile B. Predictions are averaged over the sample for the variables that the "
        "contrast leaves free, and their intervals come from the delta method. Risks, their ratio and their "
        "difference have no meaning in a case-control study."
    )
    table = ResultTable(key, title, fields, rows, reading, _notes(model, comparison))
    opening = msg("Comparing {what}", what=title)
    return table, Sentences(
        f"{key}_sentence", tuple(read_effect(one.outcome, opening, own) for one, own in effects.items())
    )


def _notes(model: FittedModel[Any], comparison: ContrastSettings) -> tuple[Text, ...]:
    design = model.design
    modifiers = {other for name in (*comparison.first, *comparison.increase) for other in design.modifiers(name)}
    free = [
        coding.title
        for name, coding in design.codings.items()
        if name in modifiers - {*comparison.first, *comparison.held}
    ]
    varies = msg("This effect depends on {names}; the first row is its average over the sample.", names=free)
    beyond = extrapolation_notes(design, comparison.first, comparison.second, comparison.held)
    return (*([varies] if free else []), *beyond, *([model.family.caveat] if model.family.caveat else []))


def _curves(model: FittedModel[Any], comparison: ContrastSettings, against: str, by: str, key: str) -> Panels:
    design, outcome, coding = model.design, model.outcome, coding_of(model.design, against)
    population = curve_sample(model)
    marginal = outcome.marginal_titles if model.family.has_intercept else None
    effects: list[tuple[Text | None, Limits]] = []
    risk_ratios: list[tuple[Text | None, Limits]] = []
    groups = groups_by(design, "" if by in (against, *comparison.first) else by)
    for group in groups:
        along = (replace(comparison, held={**comparison.held, **group, against: setting}) for setting in sweep(coding))
        averages = [_average(model.predicted[0], population, one) for one in along]
        name = design.describe(group) if group else None
        contrasts = np.array([one.contrast for one in averages])
        effects += (
            (curve_name(one, model, group), one.wald(contrasts).limits(outcome.is_multiplicative))
            for one in model.equations
        )
        if marginal:
            risk_ratios.append((name, _log_risk_ratio(model, averages).limits(as_ratios=True)))

    def figure(title: Text, curves: list[tuple[Text | None, Limits]], is_ratio: bool, number: int) -> Figure:
        layers = Rule("y", float(is_ratio), colour="muted"), *curve_layers(coding, curves)
        return Figure(
            f"{key}_{number}",
            title,
            curve_axis(coding),
            Axis(title, log=is_ratio),
            layers,
            coloured_by=curve_colours(design, groups) if len(model.equations) == 1 else None,
        )

    figures = [figure(outcome.effect_title, effects, outcome.is_multiplicative, 1)]
    figures += [figure(marginal[0], risk_ratios, True, 2)] if marginal else []
    reading = msg(
        "The same contrast at each value of another variable, with its 95% band. Without an interaction an odds ratio "
        "is flat, but the risk ratio still moves: it nears 1 as the baseline risk rises."
    )
    unheld = replace(
        comparison, held={name: value for name, value in comparison.held.items() if name not in (against, by)}
    )
    return Panels(
        key, unheld.title(design), tuple(figures), len(figures), reading, shared_axes=outcome.is_multiplicative
    )


def contrast_blocks(
    model: FittedModel[Any], contrasts: tuple[Contrast, ...], against: str, by: str, adjustment: Adjustment
) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for number, contrast in enumerate(contrasts, 1):
        comparison = read_contrast(model.design, contrast)
        blocks += _blocks(model, comparison, f"contrast_{number}")
        if against and against not in comparison.first:
            blocks.append(_curves(model, comparison, against, by, f"contrast_{number}_curves"))
    return *blocks, *_together(model, [block for block in blocks if isinstance(block, ResultTable)], adjustment)


def _together(model: FittedModel[Any], tables: list[ResultTable], adjustment: Adjustment) -> Iterator[ResultTable]:
    """Each table begins with the effect in each equation."""
    rows = [
        {**table.rows[index], "measure": named_for(one, model, table.title)}
        for table in tables
        for index, one in enumerate(model.equations)
    ]
    adjust(rows, adjustment)
    if len(tables) > 1 and (adjusted := adjusted_fields(rows, adjustment)):
        fields = (
            Field("measure", msg("Comparison"), "text"),
            Field("estimate", model.outcome.effect_title),
            interval(),
            P,
        )
        yield ResultTable("contrasts", msg("The contrasts together"), (*fields, *adjusted), rows, MANY_COMPARISONS)
