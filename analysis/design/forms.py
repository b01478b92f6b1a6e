"""From what an analysis declares about a variable to its coding."""

import numpy as np

from analysis.core.errors import Refusal, never_varies
from analysis.core.options import Variable
from analysis.core.quantiles import Floats, quantile_cuts, quantiles
from analysis.core.text import msg
from analysis.data.levels import reference_index
from analysis.data.table import Kind
from analysis.design.coding import Coding, Factor, Linear, QuantileGroups
from analysis.design.curved import FractionalPolynomial, Logarithm, Quadratic, Spline
from analysis.design.sample import Sample

# Harrell's positions for 3 to 7 knots, in thousandths.
KNOT_QUANTILES = {
    3: (100, 500, 900),
    4: (50, 350, 650, 950),
    5: (50, 275, 500, 725, 950),
    6: (50, 230, 410, 590, 770, 950),
    7: (25, 183, 342, 500, 658, 817, 975),
}


def make_coding(sample: Sample, name: str, variable: Variable) -> Coding:
    column, weights = sample[name], sample.weights
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        factor = sample.factor(name)
        if len(factor.levels) < 2:
            raise never_varies(column.title)
        return Factor(factor, weights, reference_index(factor))
    values = column.numbers
    if values.min() == values.max():
        raise never_varies(column.title)
    center = float(np.average(values, weights=weights)) if variable.center == "mean" else variable.center
    linear = Linear(column, weights, center or 0.0, variable.per or 1.0)
    match variable.form:
        case "linear":
            return linear
        case "quadratic":
            return Quadratic(column, weights, center, linear)
        case "log":
            require_positive(column.title, min(linear.span[0], np.inf if center is None else center))
            return Logarithm(column, weights, center)
        case "spline":
            return Spline(column, weights, center, _knots(linear, variable.knots))
        case "fp":
            return FractionalPolynomial(column, weights, center, variable.powers or (1.0,), *_shift_and_scale(linear))
        case "quantiles":
            cuts = quantile_cuts(values, variable.groups, weights)
            if not len(cuts):
                raise Refusal(msg("“{name}” has too few distinct values for this form.", name=column.title))
            return QuantileGroups(column, weights, 0, cuts)


def require_positive(title: str, lowest: float) -> None:
    if lowest <= 0:
        raise Refusal(
            msg("The logarithm of “{name}” needs values above 0, not {value:exact}.", name=title, value=lowest)
        )


def _knots(coding: Coding, wanted: int | tuple[float, ...]) -> Floats:
    knots = np.unique(
        quantiles(coding.observed, KNOT_QUANTILES[wanted], 1000, coding.weights) if isinstance(wanted, int) else wanted
    )
    if len(knots) < 3:
        raise Refusal(msg("A spline of “{name}” needs three distinct knots.", name=coding.title))
    return knots


def _shift_and_scale(coding: Coding) -> tuple[float, float]:
    """As in Stata: a variable that reaches zero is shifted to its smallest gap, and scaled by a power of ten."""
    low, high = coding.span
    shift = 0.0 if low > 0 else float(np.diff(np.unique(coding.observed)).min() - low)
    return shift, float(10 ** np.trunc(np.log10(high - low)))
