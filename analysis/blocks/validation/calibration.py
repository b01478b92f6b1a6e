"""Whether predictions come true: the calibration plot and the measures that go with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from analysis.blocks.describing.wording import with_interval
from analysis.core.memory import cached_property
from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95, critical_value
from analysis.estimators.lowess import lowess
from analysis.estimators.patterns import risk_groups
from analysis.estimators.performance import AUC, BRIER, INTERCEPT, SLOPE, calibration_line, intercept_se
from analysis.estimators.proportions import Estimate, wilson
from analysis.estimators.roc import Roc, roc_curve
from analysis.estimators.sandwich import cluster_sandwich
from analysis.models.family import Performance, Ranks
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
TOO_EXTREME, TOO_TIMID = 0.9, 1.1


@dataclass(frozen=True, eq=False)
class Tested:
    """Patients, with the predictors of a model that did not see them."""

    predictors: Floats
    outcome: Outcome
    weights: Floats
    # What is independent, where the rows are not.
    clusters: NDArray[np.integer] | None = None
    # Not where several models made the predictions, nor where the clusters are unknown.
    has_intervals: bool = True

    def performance(self, family: Performance) -> Floats:
        return family.performance(self.predictors[None], self.outcome, self.weights[None])[0][0]

    @cached_property
    def roc(self) -> Roc:
        """Of a yes/no outcome, as is `slope_se`."""
        events = self.weights * self.outcome.values
        return roc_curve(expit(self.predictors), events, self.weights - events, self.clusters)

    @cached_property
    def slope_se(self) -> float:
        """Widened for few clusters, so that 1.96 of it make the margin."""
        level, slope, se = calibration_line(self.predictors, self.outcome.values, self.weights)
        x = np.column_stack([np.ones(len(self.weights)), self.predictors - self.predictors.mean()])
        return self._error(se, x, level + slope * self.predictors)

    def _error(self, own: float, x: Floats, logits: Floats) -> float:
        """Of the last coefficient of a logistic regression on `x`, which gave these logits."""
        if self.clusters is None or np.isnan(own):
            return own
        risks, last = expit(logits), np.eye(x.shape[1])[-1:]
        slopes, curvatures = self.weights * (self.outcome.values - risks), self.weights * risks * (1 - risks)
        found = cluster_sandwich(x, slopes, curvatures, np.unique(self.clusters, return_inverse=True)[1])
        return float(np.sqrt(found.covariance[-1, -1]) * critical_value(found.df(last)[0]) / Z95)

    def estimates(self, family: Performance) -> list[Estimate]:
        figures, outcome = self.performance(family), self.outcome
        found = [Estimate(value, np.nan, np.nan) for value in figures]
        if not self.has_intervals or (self.clusters is not None and not np.ptp(self.clusters)):
            return found
        if isinstance(outcome, YesNo):
            found[AUC] = Estimate(figures[AUC], *self.roc.area_interval())
            shift_se = intercept_se(self.predictors, outcome.values, self.weights, figures[INTERCEPT])
            shift_se = self._error(shift_se, np.ones((len(self.weights), 1)), self.predictors + figures[INTERCEPT])
            for index, se in ((SLOPE, self.slope_se), (INTERCEPT, shift_se)):
                found[index] = Estimate(figures[index], figures[index] - Z95 * se, figures[index] + Z95 * se)
        elif isinstance(family, Ranks):
            found[0] = Estimate(figures[0], *family.rank_limits(self.predictors, outcome, self.weights, self.clusters))
        return found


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
    own_title = _plot_title(model, msg("on its own {n:integer} patients", n=n))
    return calibration_plot("calibration_plot", own_title, roc), table


def estimate_row(title: Text, found: Estimate) -> dict[str, Any]:
    limits = {} if np.isnan(found.low) else {"low": found.low, "high": found.high}
    return {"measure": title, "estimate": found.value, STYLE: DECIMALS, **limits}


def performance_title(model: FittedModel[Any], how: Text) -> Text:
    return msg("Performance of the model of “{outcome}”, {tested}", outcome=model.outcome.title, tested=how)


def _plot_title(model: FittedModel[Any], how: Text) -> Text:
    return msg("Calibration of the model of “{outcome}”, {tested}", outcome=model.outcome.title, tested=how)


def reading(key: str, model: FittedModel[Any], how: Text, found: Sequence[Estimate], slope_se: float) -> Sentences:
    assert isinstance(model.family, Performance)
    measures = [with_interval(each, DECIMALS) for each in found]
    verdict = slope_verdict(found[SLOPE].value, slope_se) if isinstance(model.outcome, YesNo) else ()
    return Sentences(f"{key}_reading", (model.family.judgement(how, measures), *verdict))


def slope_verdict(slope: float, se: float) -> Iterator[Text]:
    """A slope is judged only beyond its own error."""
    if np.isnan(slope):
        yield msg("The calibration slope has no estimate.")
    elif slope < min(TOO_EXTREME, 1 - Z95 * se):
        yield msg("That slope suggests that the risks are too extreme.")
    elif slope > max(TOO_TIMID, 1 + Z95 * se):
        yield msg("That slope suggests that the risks are too close together.")


def tested_blocks(
    key: str, how: Text, model: FittedModel[Any], tested: Tested, notes: tuple[Text, ...]
) -> tuple[Block, ...]:
    family = model.family
    assert isinstance(family, Performance)
    found, slope_se, plots = tested.estimates(family), np.nan, []
    rows = [estimate_row(name, each) for name, each in zip(family.performance_titles, found, strict=True)]
    if isinstance(tested.outcome, YesNo):
        counted = msg(
            "{observed:integer} events were observed, and {expected:.1f} expected.",
            observed=tested.roc.events.sum(),
            expected=tested.weights @ expit(tested.predictors),
        )
        title = _plot_title(model, how)
        notes, slope_se, plots = (
            (counted, *notes),
            tested.slope_se,
            [calibration_plot(f"{key}_plot", title, tested.roc)],
        )
    fields = MEASURE_FIELDS[: 3 if any("low" in row for row in rows) else 2]
    return (
        reading(key, model, how, found, slope_se),
        ResultTable(key, performance_title(model, how), fields, rows, family.performance_help, notes),
        *plots,
    )
