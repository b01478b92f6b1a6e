"""How many patients have each count, against how many the model expects."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.estimators.counts import CountFit, expected_up_to
from analysis.models.fitted import FittedModel
from analysis.results.figure import Axis, Bars, Figure, Line, Points, category_axis
from analysis.results.result import Block
from analysis.results.table import Field, ResultTable

MOST_BARS = 12
# The expectation is averaged over this many rows at most, at even quantiles of their means.
MOST_ROWS = 4000


def _starts(y: np.ndarray) -> list[int]:
    """The first count of each bar: single counts while they are few, and then ever wider ranges."""
    low, top = (int(value) for value in np.quantile(y, [0, 0.99], method="higher"))
    if top < MOST_BARS:
        return list(range(top + 2))
    return sorted({0, *np.geomspace(max(low, 1), top + 1, MOST_BARS - 1).astype(int).tolist()})


def _title(start: int, stop: int) -> Text:
    return compose("{low}" if stop == start + 1 else "{low}–{high}", low=start, high=stop - 1)


def expected_counts(model: FittedModel[CountFit]) -> tuple[Block, ...]:
    fit, y, weights = model.fit, model.outcome.values, model.design.sample.frequencies
    starts = _starts(y)
    observed = np.bincount(np.searchsorted(starts, y, side="right") - 1, weights, len(starts))
    if len(y) > MOST_ROWS:
        levels = (np.arange(MOST_ROWS) + 0.5) / MOST_ROWS
        order = np.argsort(fit.means)
        means = fit.means[order[np.searchsorted(np.cumsum(weights[order]), levels * fit.n)]]
        fit, weights = replace(fit, means=means), np.full(MOST_ROWS, fit.n / MOST_ROWS)
    expected = np.diff([0, *(expected_up_to(fit, weights, start - 1) for start in starts[1:]), fit.n])
    titles = [*(_title(*ends) for ends in pairwise(starts)), compose("≥\u00a0{low}", low=starts[-1])]
    at, names = np.arange(len(titles), dtype=float), (msg("Rows observed"), msg("Rows expected"))
    reading = msg(
        "The number of rows with each count, and the number that the model expects. Too many zeros and too many large "
        "counts together are the sign of overdispersion."
    )
    layers = (
        Bars(at, observed, 0.8, name=names[0]),
        Line(at, expected, colour=1),
        Points(at, expected, colour=1, name=names[1]),
    )
    rows = [
        {"count": title, "observed": o, "expected": e} for title, o, e in zip(titles, observed, expected, strict=True)
    ]
    fields = (
        Field("count", model.outcome.title, "text"),
        Field("observed", names[0], "integer"),
        Field("expected", names[1], ".1f"),
    )
    return (
        Figure(
            "expected_counts",
            msg("Observed and expected counts"),
            category_axis(model.outcome.title, titles),
            Axis(msg("Rows")),
            layers,
            reading,
        ),
        ResultTable("count_frequencies", msg("Rows with each count"), fields, rows, reading),
    )
