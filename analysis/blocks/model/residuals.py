"""Checks and plots of the residuals that every model of a measurement shares."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from analysis.core.options import Action, changed
from analysis.core.pieces import rowwise, sort_order
from analysis.core.text import Message, Text, msg
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import two_sided_p
from analysis.models.controls import LOG_OUTCOME
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec
from analysis.results.figure import Axis, Figure, Line, Points, Rule
from analysis.results.result import Notice

HIGH_SKEWNESS = 1


def log_actions(outcome: Outcome, options: ModelSpec) -> tuple[Action, ...]:
    possible = not options.log_outcome and outcome.values.min() > 0
    return (Action(LOG_OUTCOME, changed(options, log_outcome=True)),) * bool(possible)


def skew_notice(residuals: Floats, outcome: Outcome, options: ModelSpec) -> Notice | None:
    count = len(residuals)
    skewness = (residuals * residuals) @ residuals / count / (residuals @ residuals / count) ** 1.5
    if not abs(skewness) > max(HIGH_SKEWNESS, 2.6 * np.sqrt(6 / count)):
        return None
    return Notice(
        "skewed_residuals",
        msg("The residuals are skewed (skewness {skewness:statistic}).", skewness=skewness),
        msg("Prediction intervals assume normal residuals, and so do the tests in a small sample. See the Q–Q plot."),
        actions=log_actions(outcome, options) if skewness > 0 else (),
    )


def outliers(studentised: Floats, residual_df: float) -> NDArray[np.intp]:
    """The rows that fail Bonferroni's test at 5%."""
    suspects = np.flatnonzero(np.abs(studentised) > 2.5)
    return suspects[two_sided_p(studentised[suspects], residual_df - 1) * len(studentised) < 0.05]


def normal_plot(key: str, title: Text, label: Text, values: np.ndarray, members: Members, reading: Message) -> Figure:
    order = sort_order(values)
    expected = np.empty(len(values))
    expected[order] = rowwise(ndtri, (np.arange(len(values)) + 0.5) / len(values))
    ends = expected[order[[0, -1]]]
    layers = Line(ends, values.mean() + values.std() * ends, colour="muted"), Points(expected, values, members=members)
    return Figure(key, title, Axis(msg("Normal quantile")), Axis(label), layers, reading)


def residual_figures(
    predicted: Floats, prediction: Text, residuals: Floats, label: Text, members: Members
) -> tuple[Figure, Figure]:
    cloud = Figure(
        "residuals",
        msg("Residuals against predictions"),
        Axis(prediction),
        Axis(label),
        (Rule("y", 0, colour="muted"), Points(predicted, residuals, members=members)),
        msg("The cloud should be level and of even height. A funnel or a bend suggests a transformation or a curve."),
    )
    reading = msg("The model assumes that the residuals are normally distributed: the points should follow the line.")
    return cloud, normal_plot("normal_residuals", msg("Q–Q plot of the residuals"), label, residuals, members, reading)
