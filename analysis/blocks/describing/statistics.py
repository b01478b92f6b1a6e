"""The usual statistics of one set of values."""

from typing import Any

from analysis.core.quantiles import quantiles
from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments, one_sample
from analysis.results.table import Field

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
    return row | {"minimum": values.min(), "maximum": values.max()}
