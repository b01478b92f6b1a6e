"""What two weighted groups are compared on, for each kind of outcome: each measure's value, and its slopes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg
from analysis.data.table import Column, Kind
from analysis.design.matrix import build_design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.curves import Incidence
from analysis.estimators.weighting import Mask, weighted_ratio
from analysis.models.counted import Count
from analysis.models.covariance import bread_and_scores
from analysis.models.fitted import with_own_errors
from analysis.models.outcome import Measured, Outcome
from analysis.models.spec import ModelSpec
from analysis.models.time_to_event import Hazard
from analysis.models.yes_no import YesNo

RISK_RATIO, RISK_DIFFERENCE = msg("Risk ratio"), msg("Risk difference")


@dataclass(frozen=True)
class Measure:
    # "effect" is what the outcome's own model gives: an odds ratio, a hazard ratio…
    role: Literal["treated", "control", "difference", "ratio", "effect"]
    title: Text
    # A share and a rate have intervals that stay within their range. "log" is held as a logarithm.
    scale: Literal["plain", "share", "rate", "log"] = "plain"
    is_percent: bool = False
    # The category or the equation that it concerns, where there are several.
    heading: Text | None = None


Reading = tuple[Measure, float, Floats]


def measures(
    spec: ModelSpec, sample: Sample, outcome: Outcome, treated: Mask, weights: Floats, horizon: float | None
) -> Iterator[Reading]:
    """`spec` has the treatment as its one term. Risks over time are read at `horizon`, if there is one."""
    groups, ones = (weights * treated, weights * ~treated), np.ones(len(weights))

    def means(values: Floats, times: Floats = ones) -> list[tuple[float, Floats]]:
        return [(mean, slopes * (own > 0)) for own in groups for mean, slopes in [weighted_ratio(values, times, own)]]

    if isinstance(outcome, Hazard):
        if horizon:
            when, risks = {"time": outcome.duration(horizon)}, [_risk_at(outcome, own, horizon) for own in groups]
            yield from _compared(risks, msg("Risk at {time}", **when), msg("Risk difference at {time}", **when))
    elif isinstance(outcome, YesNo):
        risks = means(outcome.values)
        yield from _compared(risks, msg("Risk"), RISK_DIFFERENCE)
        if outcome.effect_title != RISK_RATIO:
            (first, own), (second, other) = risks
            yield Measure("ratio", RISK_RATIO, "log"), np.log(first) - np.log(second), own / first - other / second
    elif isinstance(outcome, Count):
        rates = means(outcome.values * outcome.per, outcome.times)
        yield from _compared(rates, outcome.prediction_title, msg("Rate difference"), "rate")
    elif shares := outcome.shares():
        for share in shares:
            found = _compared(means(share.values), msg("Share"), msg("Difference in shares"))
            heading = msg("{name}: {level}", name=outcome.title, level=share.title)
            yield from ((replace(measure, heading=heading), value, slopes) for measure, value, slopes in found)
    elif isinstance(outcome, Measured):
        scale: Literal["log", "plain"] = "log" if outcome.is_multiplicative else "plain"
        first_mean, second_mean = means(outcome.values)
        yield Measure("treated", outcome.prediction_title, scale), *first_mean
        yield Measure("control", outcome.prediction_title, scale), *second_mean
    yield from _own_effects(spec, sample, outcome, treated, weights)


def _compared(
    groups: list[tuple[float, Floats]], title: Text, difference: Text, scale: Literal["share", "rate"] = "share"
) -> Iterator[Reading]:
    (first, own), (second, other) = groups
    yield Measure("treated", title, scale, scale == "share"), first, own
    yield Measure("control", title, scale, scale == "share"), second, other
    yield Measure("difference", difference, is_percent=scale == "share"), first - second, own - other


def _risk_at(outcome: Hazard, weights: Floats, horizon: float) -> tuple[float, Floats]:
    incidence, slopes = Incidence(outcome.spells(weights).take(weights > 0)), np.zeros(len(weights))
    risk, _, slopes[weights > 0] = incidence.risk_at(horizon)
    return risk if incidence.is_known(horizon) else np.nan, slopes


def _own_effects(
    spec: ModelSpec, sample: Sample, outcome: Outcome, treated: Mask, weights: Floats
) -> Iterator[Reading]:
    """From the outcome's model, weighted, with the treatment alone."""
    (name,), kept = spec.terms, weights > 0
    assert isinstance(name, str)
    columns = [sample[one] for one in spec.model_variables() if one != name]
    table = replace(sample.table, columns=(*columns, Column(name, Kind.CONTINUOUS, treated.astype(np.float64))))
    mean = weights[kept].mean()
    weighted = Sample(table, sample.flow, None, weights / mean).take(kept)
    own = spec.family.outcome(weighted, spec)
    if len(own.equations()) != len(outcome.equations()):
        raise Refusal(msg("A category of “{name}” is absent from the patients compared. Merge it.", name=own.title))
    design = build_design(weighted, spec.terms, {})
    model = with_own_errors(spec, design, own, spec.family.fit(design, own, spec, None))
    bread, scores = bread_and_scores(model)
    for equation in model.equations:
        contrast, slopes = equation.placed(design.difference({name: 1.0}, {name: 0.0})), np.zeros(len(weights))
        slopes[kept] = scores @ (bread @ contrast[0]) / mean
        heading = equation.outcome.title if own.equations() else None
        measure = Measure("effect", own.effect_title, "log" if own.is_multiplicative else "plain", heading=heading)
        yield measure, float(equation.values(contrast)[0]) if model.fit.converged else np.nan, slopes
