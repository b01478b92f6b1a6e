"""The names of the forms that a measurement can take in a model."""

from analysis.core.options import Form
from analysis.core.text import Message, msg

FORMS: dict[Form, Message] = {
    "linear": msg("Straight line"),
    "log": msg("Logarithm"),
    "quadratic": msg("Quadratic"),
    "spline": msg("Cubic spline"),
    "fp": msg("Fractional polynomial"),
    "quantiles": msg("Quantile groups"),
}
