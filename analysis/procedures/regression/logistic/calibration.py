"""Whether predicted risks come true: the calibration plot and the measures that go with it."""

from typing import Any

import numpy as np
from scipy.special import expit

from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.lowess import lowess
from analysis.estimators.patterns import risk_groups
from analysis.estimators.performance import AUC, BRIER, INTERCEPT, SLOPE, Tested, calibration_slope, intercept_se
from analysis.estimators.proportions import wilson
from analysis.estimators.roc import Roc, roc_curve
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.figure import Axis, Figure, Line, Points, Segments
from analysis.results.result import Block, Sentences
from analysis.results.table import STYLE, ResultTable

MEASURES = (
    msg("Area under the ROC curve (AUC)"),
    msg("Brier score"),
    msg("Calibration slope"),
    msg("Calibration intercept"),
)
DECIMALS = "z.3f"
HELP = msg(
    "The Brier score is the mean squared gap between risk and outcome: lower is better. A slope below 1 says that the "
    "risks are too extreme, as after overfitting. An intercept above 0 says that they are too low on average."
)
GROUPS = 10
TOO_EXTREME, TOO_TIMID = 0.9, 1.1


def calibration_plot(key: str, title: Text, roc: Roc) -> Figure:
    """The ROC curve holds the distinct risks in order, with the outcomes at each."""
    groups, trials = risk_groups(roc, GROUPS), roc.events + roc.others
    predicted, (low, high) = groups.expected / groups.trials, wilson(groups.events, groups.trials)
    x, smooth = lowess(roc.scores, roc.events / trials, trials)
    top = min(1.0, 1.05 * max(x[-1], high.max()))
    return Figure(
        key,
        title,
        Axis(msg("Predicted risk"), limits=(0, top), percent=True),
        Axis(msg("Observed proportion"), limits=(0, top), percent=True),
        (
            Line(np.array([0, top]), np.array([0, top]), "dashed", colour="muted", name=msg("Perfect calibration")),
            Line(x, smooth.clip(0, 1), colour=1, name=msg("Lowess")),
            Segments(predicted, low, predicted, high),
            Points(predicted, groups.events / groups.trials, marker="square", name=msg("Tenths of risk")),
        ),
        msg(
            "Patients are grouped by predicted risk, and each square is the proportion that really had the event, with "
            "its 95% interval. Squares above the diagonal mean that the risks are too low; below it, too high."
        ),
        square=True,
    )


def apparent_blocks(roc: Roc, slope: float, intercept: float) -> tuple[Block, ...]:
    events, n = roc.events.sum(), roc.events.sum() + roc.others.sum()
    figures = (
        (MEASURES[BRIER], (roc.events @ (1 - roc.scores) ** 2 + roc.others @ roc.scores**2) / n),
        (msg("Brier score with one risk for all"), events / n * (1 - events / n)),
        (MEASURES[SLOPE], slope),
        (MEASURES[INTERCEPT], intercept),
    )
    rows = [{"measure": name, "estimate": value, STYLE: DECIMALS} for name, value in figures]
    note = msg(
        "On its own patients, a maximum-likelihood logistic model always has a slope of 1 and an intercept of 0."
    )
    table = ResultTable(
        "calibration", msg("Calibration, on the patients of the fit"), MEASURE_FIELDS[:2], rows, HELP, (note,)
    )
    return calibration_plot("calibration_plot", msg("Calibration plot"), roc), table


def tested_blocks(key: str, title: Text, tested: Tested, notes: tuple[Text, ...], intervals: bool) -> tuple[Block, ...]:
    """`intervals` suit independent patients who were all predicted by one model."""
    events = tested.weights * tested.y
    roc, figures = roc_curve(expit(tested.logits), events, tested.weights - events), tested.performance()
    rows: list[dict[str, Any]] = [
        {"measure": name, "estimate": value, STYLE: DECIMALS} for name, value in zip(MEASURES, figures, strict=True)
    ]
    if intervals:
        rows[AUC]["low"], rows[AUC]["high"] = roc.area_interval()
        data = tested.logits, tested.y, tested.weights
        errors = calibration_slope(*data)[1], intercept_se(*data, figures[INTERCEPT])
        for index, se in zip((SLOPE, INTERCEPT), errors, strict=True):
            rows[index] |= {"low": figures[index] - Z95 * se, "high": figures[index] + Z95 * se}
    counted = msg(
        "{n:integer} patients tested: {observed:integer} events observed, {expected:.1f} expected.",
        n=tested.weights.sum(),
        observed=events.sum(),
        expected=tested.weights @ expit(tested.logits),
    )
    return (
        ResultTable(key, title, MEASURE_FIELDS[: 3 if intervals else 2], rows, HELP, (counted, *notes)),
        Sentences(f"{key}_reading", (reading(figures),)),
        calibration_plot(f"{key}_plot", title, roc),
    )


def reading(figures: Floats) -> Text:
    found = {"area": figures[AUC], "slope": figures[SLOPE]}
    if np.isnan(figures[SLOPE]):
        return msg(
            "On new patients, expect an AUC of about {area:.2f}. The calibration slope has no estimate.", **found
        )
    if figures[SLOPE] < TOO_EXTREME:
        return msg(
            "On new patients, expect an AUC of about {area:.2f}. A slope of {slope:.2f} suggests that the risks are "
            "too extreme.",
            **found,
        )
    if figures[SLOPE] > TOO_TIMID:
        return msg(
            "On new patients, expect an AUC of about {area:.2f}. A slope of {slope:.2f} suggests that the risks are "
            "too close together.",
            **found,
        )
    return msg("On new patients, expect an AUC of about {area:.2f} and a calibration slope of {slope:.2f}.", **found)
