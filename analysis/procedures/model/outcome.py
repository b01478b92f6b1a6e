"""A model's outcome, and the scale on which terms act on it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.design.forms import require_positive
from analysis.design.sample import Sample
from analysis.errors import never_varies
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LINKS
from analysis.options import Value
from analysis.text import Text, compose, msg

Scale = Literal["identity", "log", "logit", "probit"]


@dataclass(frozen=True, eq=False)
class Outcome:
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
