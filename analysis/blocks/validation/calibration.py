"""Whether predictions come true: the calibration plot and the measures that go with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.lowess import lowess
from analysis.estimators.patterns import risk_groups
from analysis.estimators.performance import AUC, BRIER, INTERCEPT, SLOPE, calibration_line, intercept_se
from analysis.estimators.proportions import wilson
from analysis.estimators.roc import Roc, roc_curve
from analysis.models.family import Performance
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.relearning import predictors_of
from analysis.models.yes_no import YesNo
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.figure import Axis, Figure, Line, Points, Segments
from analysis.results.result import Block, Sentences
from analysis.results.table import STYLE, ResultTable

DECIMALS = "z.3f"
GROUPS = 10


@dataclass(frozen=True, eq=False)
class Tested:
    """Patients, with the predictors of a model that did not see them."""

    predictors: Floats
    outcome: Outcome
    weights: Floats

    def performance(self, family: Performance) -> Floats:
        return family.performance(self.predictors[None], self.outcome, self.weights[None])[0][0]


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


def apparent_blocks(model: FittedModel[Any], roc: Roc) -> tuple[Block, ...]:
    """Of a model of risks, on the patients that it was fitted on."""
    family, spec = model.family, model.spec
    assert isinstance(family, Performance)
    # For the logit by maximum likelihood, these two values are the equations that the fit solves.
    slope, intercept = 1.0, 0.0
    if model.fit.separated is not None:
        slope, intercept = np.nan, np.nan
    elif spec.link != "logit" or spec.method == "firth":
        sample = model.design.sample
        own = Tested(predictors_of(model, sample), model.outcome, sample.frequencies)
        slope, intercept = own.performance(family)[[SLOPE, INTERCEPT]]
    events, n = roc.events.sum(), roc.events.sum() + roc.others.sum()
    figures = (
        (family.performance_titles[BRIER], (roc.events @ (1 - roc.scores) ** 2 + roc.others @ roc.scores**2) / n),
        (msg("Brier score with one risk for all"), events / n * (1 - events / n)),
        (family.performance_titles[SLOPE], slope if model.design.terms else np.nan),
        (family.performance_titles[INTERCEPT], intercept),
    )
    rows = [{"measure": name, "estimate": value, STYLE: DECIMALS} for name, value in figures]
    note = msg(
        "On its own patients, a maximum-likelihood logistic model always has a slope of 1 and an intercept of 0."
    )
    table = ResultTable(
        "calibration",
        msg("Calibration, on the patients of the fit"),
        MEASURE_FIELDS[:2],
        rows,
        family.performance_help,
        (note,),
    )
    return calibration_plot("calibration_plot", msg("Calibration plot"), roc), table


def tested_blocks(
    key: str, title: Text, family: Performance, tested: Tested, notes: tuple[Text, ...], intervals: bool
) -> tuple[Block, ...]:
    """`intervals` suit independent patients who were all predicted by one model."""
    figures, count = tested.performance(family), tested.weights.sum()
    rows: list[dict[str, Any]] = [
        {"measure": name, "estimate": value, STYLE: DECIMALS}
        for name, value in zip(family.performance_titles, figures, strict=True)
    ]
    counted, slope_se, plots = msg("{n:integer} patients tested.", n=count), np.nan, []
    if isinstance(tested.outcome, YesNo):
        risks, events = expit(tested.predictors), tested.weights * tested.outcome.values
        roc, data = (
            roc_curve(risks, events, tested.weights - events),
            (tested.predictors, tested.outcome.values, tested.weights),
        )
        slope_se = calibration_line(*data)[2]
        if intervals:
            rows[AUC]["low"], rows[AUC]["high"] = roc.area_interval()
            for index, se in ((SLOPE, slope_se), (INTERCEPT, intercept_se(*data, figures[INTERCEPT]))):
                rows[index] |= {"low": figures[index] - Z95 * se, "high": figures[index] + Z95 * se}
        counted = msg(
            "{n:integer} patients tested: {observed:integer} events observed, {expected:.1f} expected.",
            n=count,
            observed=events.sum(),
            expected=tested.weights @ risks,
        )
        plots.append(calibration_plot(f"{key}_plot", title, roc))
    fields = MEASURE_FIELDS[: 3 if any("low" in row for row in rows) else 2]
    return (
        ResultTable(key, title, fields, rows, family.performance_help, (counted, *notes)),
        Sentences(f"{key}_reading", (family.expectation(figures, slope_se),)),
        *plots,
    )
