"""Predictions averaged over the sample, with some variables set to chosen values."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.pieces import gathered, sort_order
from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg
from analysis.design.coding import Coding
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats
from analysis.models.fitted import Estimates, FittedModel, Limits

CHUNK_CELLS = 2_000_000
# A curve repeats the averaging at each of its points, so it averages over this many rows at most.
CURVE_ROWS = 2_000
IMPUTED_ROWS = 100_000
CURVE_POINTS = 41
MOST_CURVES = 8


def coding_of(design: Design, name: str) -> Coding:
    if name not in design.codings:
        raise Refusal(msg("“{name}” is not in the model.", name=name))
    return design.codings[name]


def settings_of(design: Design, values: Mapping[str, Value]) -> dict[str, float]:
    return {name: coding_of(design, name).setting(value) for name, value in values.items()}


def extrapolation_notes(design: Design, *profiles: Mapping[str, float]) -> tuple[Text, ...]:
    beyond = [
        coding.title
        for name, coding in design.codings.items()
        if any(not coding.span[0] <= profile[name] <= coding.span[1] for profile in profiles if name in profile)
    ]
    return (msg("Outside the range of the data, so an extrapolation: {names}.", names=beyond),) if beyond else ()


def sweep(coding: Coding) -> Floats:
    """The settings along which a curve is drawn."""
    return np.array(coding.steps(), np.float64) if coding.is_discrete else np.linspace(*coding.span, CURVE_POINTS)


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that predictions are averaged over, and each one's share."""

    settings: dict[str, NDArray[Any]]
    shares: Floats

    def chunks(self, width: int) -> Iterator[tuple[Profile, Floats]]:
        size = max(1, CHUNK_CELLS // width)
        for start in range(0, len(self.shares), size):
            checkpoint()
            rows = slice(start, start + size)
            yield {name: values[rows] for name, values in self.settings.items()}, self.shares[rows]


def whole_sample(design: Design) -> Population:
    """With imputation, several data sets together, so that no one draw stands for the patients."""
    if design.sample.imputed is None:
        weights = design.sample.frequencies
        return Population(design.observed, weights / weights.sum())
    copies = list(islice(design.sample.copies(), max(1, IMPUTED_ROWS // len(design.sample))))
    settings = {
        name: np.concatenate([coding.on(copy).observed for copy in copies]) for name, coding in design.codings.items()
    }
    weights = np.tile(design.sample.frequencies, len(copies))
    return Population(settings, weights / weights.sum())


def curve_sample(model: FittedModel[Any]) -> Population:
    """The whole sample or, from a large one, rows at evenly spaced quantiles of the prediction."""
    everyone = whole_sample(model.design)
    if len(everyone.shares) <= CURVE_ROWS:
        return everyone
    design = model.design
    predictors = design.contributions(design.terms, everyone.settings, model.coefficients[None], len(everyone.shares))
    order = sort_order(predictors[0])
    rows = order[
        np.searchsorted(np.cumsum(gathered(everyone.shares, order)), (np.arange(CURVE_ROWS) + 0.5) / CURVE_ROWS)
    ]
    return Population(
        {name: values[rows] for name, values in everyone.settings.items()}, np.full(CURVE_ROWS, 1 / CURVE_ROWS)
    )


def average(model: FittedModel[Any], population: Population, fixed: Profile) -> Floats:
    """The mean of the family's predictions with some variables fixed: the value first, then its gradient."""
    total = np.zeros(1 + len(model.fit.coefficients))
    for settings, shares in population.chunks(len(total)):
        values, gradients = model.family.predict(model, {**settings, **fixed}, len(shares))
        total += np.append(shares @ values, shares @ gradients)
    return total


def natural_interval(model: FittedModel[Any], averages: Floats) -> Limits:
    """Rows of `average` as risks or means with their limits. A risk's interval is built on the model's scale."""
    values, gradients = averages[:, 0], averages[:, 1:]
    predictors = model.outcome.predictor(values)
    return natural_limits(model, model.delta(predictors, gradients / model.outcome.expected(predictors)[1][:, None]))


def natural_limits(model: FittedModel[Any], estimates: Estimates) -> Limits:
    natural = model.outcome.natural
    return natural(estimates.value), natural(estimates.low), natural(estimates.high)
