"""A model's outcome, and the scale on which terms act on it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.core.errors import never_varies
from analysis.core.number_format import ratio_style
from analysis.core.options import Value
from analysis.core.text import Message, Text, compose, msg
from analysis.design.forms import require_positive
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.estimators.least_squares import fit_least_squares
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import fit_binary

Scale = Literal["identity", "log", "logit", "probit"]


@dataclass(frozen=True, eq=False)
class Outcome:
    """A new kind of model, such as Cox's, overrides `fit`, the titles of its effects and their sentence."""

    name: str
    # The variable's title, with its event where it has one: "Low birth weight = 1".
    title: Text
    scale: Scale
    # As they are fitted: logarithms on the log scale, 0 and 1 for an event.
    values: Floats
    unit: str = ""

    @property
    def is_binary(self) -> bool:
        return self.scale in LINKS

    @property
    def is_multiplicative(self) -> bool:
        """Effects are read as ratios, by taking the exponential."""
        return self.scale in ("log", "logit")

    @property
    def title_with_unit(self) -> Text:
        return compose("{name} ({unit})", name=self.title, unit=self.unit) if self.unit else self.title

    def amount(self, size: float) -> Text:
        return compose("{x}\u00a0{unit}" if self.unit else "{x}", x=size, unit=self.unit)

    def fit(self, x: Floats, weights: Floats | None = None, start: Floats | None = None) -> Fit:
        """The ordinary model on these columns, of which the first is the intercept."""
        if self.is_binary:
            return fit_binary(x, self.values, weights, LINKS[self.scale], start)
        return fit_least_squares(x, self.values, weights)

    def natural(self, predictor: Floats) -> Floats:
        """From the linear predictor to a risk, a mean or a geometric mean."""
        if self.is_binary:
            return LINKS[self.scale].risk(predictor)
        return np.exp(predictor) if self.scale == "log" else predictor

    @property
    def prediction_title(self) -> Text:
        if self.is_binary:
            return msg("Predicted risk")
        if self.scale == "log":
            return msg("Geometric mean of {outcome}", outcome=self.title_with_unit)
        return msg("Mean of {outcome}", outcome=self.title_with_unit)

    @property
    def effect_title(self) -> Text:
        return {
            "identity": msg("Difference in means"),
            "log": msg("Ratio of geometric means"),
            "logit": msg("Odds ratio"),
            "probit": msg("Change in probit"),
        }[self.scale]

    @property
    def table_title(self) -> Text:
        return msg("Odds ratios") if self.scale == "logit" else msg("Effects on {outcome}", outcome=self.title)

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        """An effect and its limits, on the scale on which they are read."""
        said = {"opening": opening, "outcome": self.title, "p": p}
        if self.scale == "logit":
            template = f"{{x:{ratio_style(low, high)}}}"
            return msg(
                "{opening}, the odds of “{outcome}” are multiplied by {value} (95% CI {low} to {high}; p {p:p_is}).",
                **said,
                value=compose(template, x=value),
                low=compose(template, x=low),
                high=compose(template, x=high),
            )
        if self.scale == "log":
            return msg(
                "{opening}, the geometric mean of {outcome} changes by {value:+.1%} "
                "(95% CI {low:+.1%} to {high:+.1%}; p {p:p_is}).",
                **said,
                value=value - 1,
                low=low - 1,
                high=high - 1,
            )
        if self.scale == "probit":
            said["outcome"] = msg("the probit of “{outcome}”", outcome=self.title)
        else:
            said["outcome"] = msg("the mean of {outcome}", outcome=self.title)
        said |= {"size": self.amount(abs(value)), "low": low, "high": high}
        if value < 0:
            return msg(
                "{opening}, {outcome} is lower by {size} (95% CI of the change {low} to {high}; p {p:p_is}).", **said
            )
        return msg(
            "{opening}, {outcome} is higher by {size} (95% CI of the change {low} to {high}; p {p:p_is}).", **said
        )


def read_outcome(sample: Sample, name: str, scale: Scale, event: Value | None = None) -> Outcome:
    column = sample[name]
    if scale in LINKS:
        values, event_title = sample.events(name, event)
        return Outcome(name, compose("{name} = {event}", name=column.title, event=event_title), scale, values)
    values = column.numbers
    if values.min() == values.max():
        raise never_varies(column.title)
    if scale == "log":
        require_positive(column.title, values.min())
    return Outcome(name, column.title, scale, np.log(values) if scale == "log" else values, column.unit)
