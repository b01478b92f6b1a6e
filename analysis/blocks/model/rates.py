"""Crude rates, overall and in each group of a model of counts."""

from typing import Any

import numpy as np

from analysis.blocks.model.by_group import group_names, groups_of
from analysis.core.text import Text, msg
from analysis.estimators.counts import exact_limits
from analysis.models.counted import Count, Rate
from analysis.models.fitted import FittedModel
from analysis.results.fields import VARIABLE, N, interval, under_heading
from analysis.results.table import STRONG, Field, ResultTable

RATE_METHOD = msg("Crude rates were given with exact Poisson 95% intervals.")


def crude_rates(model: FittedModel[Any], exposure: str, is_dispersed: bool) -> ResultTable:
    design, outcome, repeats = model.design, model.outcome, model.design.sample.repeats
    weights = np.ones(len(design.sample)) if repeats is None else repeats
    assert isinstance(outcome, Count)
    totals = weights, weights * outcome.values, weights * outcome.times

    def rows_of(titles: list[Text], sums: list[np.ndarray]) -> list[dict[str, Any]]:
        sizes, events, times = sums
        rates = (outcome.per * each / times for each in (events, *exact_limits(events)))
        keys = "variable", "n", "events", "time", "estimate", "low", "high"
        return [dict(zip(keys, cells, strict=True)) for cells in zip(titles, sizes, events, times, *rates, strict=True)]

    rows = [rows_of([msg("All patients")], [each.sum(keepdims=True) for each in totals])[0] | {STRONG: True}]
    for name in group_names(design, exposure):
        titles, codes = groups_of(design, name)
        sums = [np.bincount(codes, each, len(titles)) for each in totals]
        rows += under_heading("variable", design.codings[name].title, rows_of(titles, sums))
    fields = (
        VARIABLE,
        N,
        Field("events", msg("Events"), "integer"),
        *[Field("time", msg("Person-time"))] * isinstance(outcome, Rate),
        Field("estimate", outcome.prediction_title),
        interval(),
    )
    reading = msg("The events of each group over its person-time or its patients, without any adjustment.")
    narrow = msg(
        "These exact intervals take each event for independent, so they are too narrow here. The model’s adjusted "
        "figures allow for the spread between patients."
    )
    return ResultTable("crude_rates", msg("Crude rates"), fields, rows, reading, (narrow,) * is_dispersed)
