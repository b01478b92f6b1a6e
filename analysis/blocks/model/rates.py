"""Crude rates, overall and in each group of a model of counts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.by_group import beside_effects, group_names, groups_of, with_interval
from analysis.blocks.model.multiplicity import Adjustment
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import CountFit, exact_limits
from analysis.estimators.distributions import Z95, critical_value
from analysis.models.counted import Count, Rate
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.results.evidence import shown_in
from analysis.results.fields import VARIABLE, N, interval, under_heading
from analysis.results.table import STRONG, Field, ResultTable


def is_dispersed(model: FittedModel[CountFit]) -> bool:
    return bool(model.fit.alpha) or model.errors.kind != "model"


def rate_method(model: FittedModel[CountFit]) -> Text:
    method = (
        msg("Crude rates were given with exact Poisson 95% intervals, widened for overdispersion.")
        if is_dispersed(model)
        else msg("Crude rates were given with exact Poisson 95% intervals.")
    )
    return shown_in(method, "crude_rates", "by_group")


def crude_rates(model: FittedModel[CountFit], exposure: str) -> ResultTable:
    design, outcome = model.design, model.outcome
    rows = [_rows(model, [msg("All patients")], np.zeros(len(design.sample), np.intp))[0] | {STRONG: True}]
    for name in group_names(design, exposure):
        rows += under_heading("variable", design.codings[name].title, _rows(model, *groups_of(design, name)))
    fields = (
        VARIABLE,
        N,
        *_observed(outcome),
        Field("estimate", outcome.prediction_title),
        interval(),
        *[replace(interval(prefix="exact_"), title=msg("Exact Poisson limits"))] * is_dispersed(model),
    )
    reading = msg("The events of each group over its person-time or its patients, without any adjustment.")
    narrow = msg(
        "Report the 95% CI, which allows for the spread between patients. Poisson’s limits take each event for "
        "independent, so they may be too narrow here."
    )
    return ResultTable("crude_rates", msg("Crude rates"), fields, rows, reading, (narrow,) * is_dispersed(model))


def rates_by_group(model: FittedModel[CountFit], name: str, adjustment: Adjustment) -> tuple[ResultTable, ...]:
    if not name:
        return ()
    rows = [
        {key: row[key] for key in ("n", "events", "time", "effective")}
        | {"rate": row["estimate"], "rate_low": row["low"], "rate_high": row["high"]}
        for row in _rows(model, *groups_of(model.design, name))
    ]
    title = with_interval(model.outcome.prediction_title if isinstance(model.outcome, Rate) else msg("Mean"))
    fields = *_observed(model.outcome), Field("rate", title, beside=interval(prefix="rate_"))
    return beside_effects(model, name, fields, rows, adjustment)


def _observed(outcome: Outcome) -> Iterator[Field]:
    yield Field("events", msg("Events"), "integer")
    if isinstance(outcome, Rate):
        yield Field("time", msg("Time ({unit})", unit=outcome.time_unit[1]))


def _rows(model: FittedModel[CountFit], titles: list[Text], codes: NDArray[np.intp]) -> list[dict[str, Any]]:
    outcome, repeats = model.outcome, model.design.sample.repeats
    assert isinstance(outcome, Count)
    weights = np.ones(len(codes)) if repeats is None else repeats

    def total(values: Any) -> Floats:
        return np.bincount(codes, weights * values, len(titles)).astype(np.float64)

    sizes, events, times = total(1), total(outcome.values), total(outcome.times)
    factors = np.ones(len(titles))
    if is_dispersed(model):
        residuals = outcome.values - outcome.times * (events / times)[codes]
        squares, units = total(residuals**2), sizes
        if (clusters := model.errors.clusters) is not None:
            cells, cell = np.unique(clusters.codes.astype(np.int64) * len(titles) + codes, return_inverse=True)
            squares = np.bincount(cells % len(titles), np.bincount(cell, weights * residuals) ** 2, len(titles)).astype(
                np.float64
            )
            units = np.bincount(cells % len(titles), minlength=len(titles)).astype(np.float64)
        # Korn and Graubard's (1998) effective number of events. A small group gets at least the model's dispersion.
        with np.errstate(divide="ignore", invalid="ignore"):
            observed = squares / events * units / (units - 1) * (critical_value(units - 1) / Z95) ** 2
            factors = np.fmax(np.fmax(observed, total(model.fit.variances) / total(model.fit.means)), 1)
    counts = events, *(limit * factors for limit in exact_limits(events / factors)), *exact_limits(events)
    keys = "variable", "n", "events", "effective", "time", "estimate", "low", "high", "exact_low", "exact_high"
    rates = (outcome.per * each / times for each in counts)
    return [
        dict(zip(keys, cells, strict=True))
        for cells in zip(titles, sizes, events, events / factors, times, *rates, strict=True)
    ]
