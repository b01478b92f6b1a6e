"""VanderWeele and Ding's E-value: how strong an unmeasured confounder would have to be."""

from dataclasses import dataclass

import numpy as np

from analysis.core.text import Text, msg
from analysis.estimators.algebra import Floats
from analysis.models.counted import Count
from analysis.models.outcome import Measured, Outcome
from analysis.models.time_to_event import Hazard
from analysis.models.yes_no import Probit, Risk, YesNo
from analysis.results.fields import MEASURE
from analysis.results.table import Field, ResultTable

RARE = 0.15
# The logarithm of a risk ratio, for one standard deviation of a measurement, and for one probit.
PER_SD, PER_PROBIT = 0.91, 0.8
METHOD = msg("Sensitivity to unmeasured confounding was expressed as VanderWeele and Ding’s E-value.")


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
        if isinstance(outcome, Risk | Count):
            return cls.of_ratio(effect)
        if isinstance(outcome, Measured):
            sd = np.sqrt(np.cov(outcome.values, aweights=weights))
            shifts = np.log(effect) if outcome.is_multiplicative else effect
            note = msg("The difference was turned into a risk ratio as exp(0.91 × difference / SD).")
            return cls.of_ratio(np.exp(PER_SD * shifts / sd), note)
        if isinstance(outcome, Probit):
            note = msg("The change in probit was turned into a risk ratio as exp(0.8 × change).")
            return cls.of_ratio(np.exp(PER_PROBIT * effect), note)
        if isinstance(outcome, YesNo | Hazard) and np.average(outcome.values, weights=weights) < RARE:
            return cls.of_ratio(effect, msg("The outcome is rare (under 15%), so the ratio was read as a risk ratio."))
        if isinstance(outcome, Hazard):
            note = msg(
                "The outcome is common, so the hazard ratio was turned into a risk ratio by VanderWeele’s formula."
            )
            return cls.of_ratio((1 - 0.5 ** np.sqrt(effect)) / (1 - 0.5 ** np.sqrt(1 / effect)), note)
        note = msg("The outcome is common, so the square root of the odds ratio was read as a risk ratio.")
        return cls.of_ratio(np.sqrt(effect), note)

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
