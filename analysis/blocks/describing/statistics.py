"""The usual statistics of one set of values."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.core.quantiles import quantiles
from analysis.core.text import Message, msg, number
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, one_sample
from analysis.results.decimals import fixed, recorded_decimals, summary_decimals
from analysis.results.table import RECORDED, Field

MEAN_FIELDS = (
    Field("mean", msg("Mean"), "precise"),
    Field("sd", msg("SD"), "precise"),
    Field("low", msg("95% CI of the mean"), "precise", upper="high"),
)
MEDIAN_FIELDS = (
    Field("median", msg("Median"), "short"),
    Field("q1", msg("Quartiles"), "short", upper="q3"),
)
MEAN_HELP = msg("The SD says how much patients differ; the interval says how precisely their mean is known.")


def statistics_of(values: Floats) -> dict[str, Any]:
    if not len(values):
        return {"n": 0}
    moments = Moments.of(values)
    row = {"n": moments.n, "mean": moments.mean, "sd": moments.sd, "skewness": moments.skewness}
    row |= dict(zip(("low", "high"), one_sample(moments).interval, strict=True))
    row |= dict(zip(("q1", "median", "q3"), quantiles(values, (1, 2, 3), 4), strict=True))
    return row | {"minimum": values.min(), "maximum": values.max(), RECORDED: recorded_decimals(values)}


def mean_style(values: Floats, sd: float) -> str:
    return fixed(summary_decimals(recorded_decimals(values), sd))


def median_style(values: Floats, shown: Sequence[float]) -> str:
    """One number of decimals for all these quantiles: the variable's own, unless one lies between two values."""
    recorded = recorded_decimals(values)
    finest = summary_decimals(recorded, min(np.ptp(shown), np.abs(np.median(shown)) or np.inf))
    return fixed(min(finest, recorded) if np.allclose(shown, np.round(shown, recorded), rtol=1e-9) else finest)


def summary_texts(rows: Sequence[dict[str, Any]], values: Floats, by_median: bool) -> list[Message]:
    """For a sentence, from `statistics_of` each group: “2,772 (SD 660)” or “120 (IQR 103 to 130)”."""
    if not by_median:
        style = mean_style(values, Moments.of(values).sd)
        return [msg("{mean} (SD {sd})", mean=number(row["mean"], style), sd=number(row["sd"], style)) for row in rows]
    keys = {"median": "median", "first": "q1", "third": "q3"}
    style = median_style(values, [row[key] for row in rows for key in keys.values()])
    return [
        msg("{median} (IQR {first} to {third})", **{name: number(row[key], style) for name, key in keys.items()})
        for row in rows
    ]
