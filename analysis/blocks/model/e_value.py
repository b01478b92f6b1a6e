"""VanderWeele and Ding's E-value: how strong an unmeasured confounder would have to be."""

from dataclasses import dataclass

import numpy as np

from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.models.outcome import Outcome
from analysis.results.evidence import shown_in
from analysis.results.fields import MEASURE
from analysis.results.table import Field, ResultTable

METHOD = shown_in(
    msg("Sensitivity to unmeasured confounding was expressed as VanderWeele and Ding’s E-value."),
    "e_value",
    "conclusion",
)


@dataclass(frozen=True)
class EValue:
    of_estimate: float
    # Of the limit nearer to no effect; 1 where the interval holds no effect.
    of_interval: float
    # How the effect was turned into a risk ratio, if it was not one.
    conversion: Text | None = None

    @classmethod
    def of_ratio(cls, ratios: Floats, conversion: Text | None = None) -> "EValue":
        """From a risk ratio and its limits."""
        away = np.maximum(ratios, 1 / ratios)
        estimate, *limits = away + np.sqrt(away * (away - 1))
        return cls(estimate, 1.0 if ratios[1] <= 1 <= ratios[2] else min(limits), conversion)

    @classmethod
    def of_effect(cls, outcome: Outcome, effect: Floats, weights: Floats | None = None) -> "EValue":
        """From the outcome's own effect and its limits, as they are read."""
        return cls.of_ratio(*outcome.as_risk_ratios(effect, weights))

    @property
    def sentence(self) -> Text:
        if self.of_interval == 1:
            return msg(
                "The E-value was {value:.2f} for the estimate, and 1 for its confidence interval, which already "
                "included no effect.",
                value=self.of_estimate,
            )
        return msg(
            "The E-value was {value:.2f} ({limit:.2f} for the confidence limit): to explain the estimate away, an "
            "unmeasured confounder would need risk ratios that large with both the exposure and the outcome.",
            value=self.of_estimate,
            limit=self.of_interval,
        )

    @property
    def caption(self) -> Text:
        return msg("E-value {value:.2f} ({limit:.2f} for the interval)", value=self.of_estimate, limit=self.of_interval)

    @property
    def table(self) -> ResultTable:
        rows = [
            {"measure": msg("To bring the estimate to no effect"), "e_value": self.of_estimate},
            {"measure": msg("To make the interval include no effect"), "e_value": self.of_interval},
        ]
        reading = msg(
            "The smallest risk ratio that an unmeasured confounder would need, with both the exposure and the outcome, "
            "beyond the measured ones. Compare it with the ratios of the known risk factors. It says nothing of other "
            "biases, and no value proves a cause."
        )
        fields = MEASURE, Field("e_value", msg("E-value"), "statistic")
        title = msg("E-value for unmeasured confounding")
        return ResultTable("e_value", title, fields, rows, reading, tuple(filter(None, [self.conversion])))
