"""Predicted curves, adjusted means, and the calculator for one patient."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from analysis.blocks.model.curves import curve_axis, curve_colours, curve_layers, curve_name, groups_by
from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.blocks.model.profiles import (
    Population,
    average,
    coding_of,
    curve_sample,
    extrapolation_notes,
    natural_interval,
    natural_limits,
    settings_of,
    sweep,
    whole_sample,
)
from analysis.core.options import Value
from analysis.core.text import Text, msg
from analysis.models.fitted import FittedModel, Limits
from analysis.results.fields import interval
from analysis.results.figure import Axis, Figure
from analysis.results.result import Block
from analysis.results.table import Field, ResultTable


def _cells(value: float, low: float, high: float) -> dict[str, object]:
    return {"estimate": NO_ESTIMATE if np.isnan(value) else value, "low": low, "high": high}


def _category(part: FittedModel[Any], model: FittedModel[Any]) -> dict[str, Text]:
    return {} if part is model else {"category": part.outcome.title}


def _fields(model: FittedModel[Any]) -> tuple[Field, ...]:
    outcome = model.predicted[0].outcome
    style = "risk" if outcome.prediction_style == "percent" else outcome.prediction_style
    return (
        Field("profile", msg("Profile"), "text"),
        *[Field("category", model.outcome.title, "text")] * (outcome is not model.outcome),
        Field("estimate", outcome.prediction_title, style),
        interval(style),
    )


def _averages(
    model: FittedModel[Any], population: Population, profiles: list[dict[str, float]]
) -> tuple[np.ndarray, ...]:
    return natural_interval(model, np.array([average(model, population, profile) for profile in profiles]))


def _mean_predictors(model: FittedModel[Any], population: Population, profiles: list[dict[str, float]]) -> Limits:
    """Averaged on the model's own scale, where terms that do not interact give parallel lines."""
    width = len(model.coefficients)
    rows = np.zeros((len(profiles), width))
    for settings, shares in population.chunks(width):
        for row, profile in zip(rows, profiles, strict=True):
            row += shares @ np.broadcast_to(model.design.rows({**settings, **profile}), (len(shares), width))
    return model.wald(rows).limits(as_ratios=False)


def predicted_blocks(model: FittedModel[Any], against: str, by: str, on_predictor: bool) -> tuple[Block, ...]:
    design, coding = model.design, coding_of(model.design, against)
    groups = groups_by(design, "" if by == against else by)
    population = whole_sample(design) if coding.is_discrete else curve_sample(model)
    scale = model.outcome.predictor_title if on_predictor else None
    curves, rows, parts = [], [], model.predicted
    for group, part in product(groups, parts):
        profiles = [{against: setting, **group} for setting in sweep(coding)]
        value, low, high = _averages(part, population, profiles)
        limits = _mean_predictors(part, population, profiles) if scale else (value, low, high)
        curves.append((curve_name(part, model, group), limits))
        for profile, *figures in zip(profiles, value, low, high, strict=True):
            rows.append({"profile": design.describe(profile), **_category(part, model), **_cells(*figures)})
    outcome = parts[0].outcome
    reading = msg(
        "What the model predicts if every patient in the sample had this value, their other variables unchanged, "
        "with its 95% interval."
    )
    figure = Figure(
        "predicted",
        msg("Prediction by {name}", name=coding.title),
        curve_axis(coding),
        Axis(scale) if scale else Axis(outcome.prediction_title, percent=outcome.prediction_style == "percent"),
        curve_layers(coding, curves),
        reading,
        coloured_by=curve_colours(design, groups) if len(parts) == 1 else None,
    )
    if not coding.is_discrete:
        return (figure,)
    title = outcome.adjusted_title
    return ResultTable(
        "adjusted", title, _fields(model), rows, reading, (model.family.caveat,) if model.family.caveat else ()
    ), figure


def patient_table(model: FittedModel[Any], values: Mapping[str, Value]) -> ResultTable:
    design = model.design
    profile = design.typical | settings_of(design, values)
    rows = []
    for part in model.predicted:
        predictor = model.family.patient(part, profile)
        cells = _cells(*(each[0] for each in natural_limits(part, predictor)))
        rows.append(
            {"profile": design.describe(profile), **_category(part, model), **cells, "predictor": predictor.value[0]}
        )
    scale = model.outcome.predictor_title
    fields = (*_fields(model), *([Field("predictor", scale)] if scale else []))
    notes = extrapolation_notes(design, profile)
    reading = msg(
        "The prediction for patients with these values. A variable that you do not set is at its reference, its "
        "centre or its median. The interval is for the average of such patients, not for one individual."
    )
    return ResultTable("patient", msg("Prediction for one patient"), fields, rows, reading, notes)
