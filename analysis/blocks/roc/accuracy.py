"""A yes/no answer against the truth: the fourfold table, and the measures of accuracy."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.wording import measure_row
from analysis.core.text import Text, msg
from analysis.estimators.proportions import Estimate, clopper_pearson, share_ratio
from analysis.estimators.roc import Roc
from analysis.results.table import STRONG, Field, ResultTable

SENSITIVITY, SPECIFICITY = msg("Sensitivity"), msg("Specificity")
PPV, NPV = msg("Positive predictive value"), msg("Negative predictive value")
ACCURACY_HELP = msg(
    "Sensitivity is the share of patients with the event who test positive, and specificity the share of the "
    "others who test negative. Predictive values hold only where the event is as frequent as in this sample."
)
ACCURACY_METHOD = msg("Sensitivity, specificity and predictive values were given with exact Clopper–Pearson intervals.")


def _share(count: float, rest: float) -> Estimate:
    if not count + rest:
        return Estimate(np.nan, np.nan, np.nan)
    return Estimate(count / (count + rest), *clopper_pearson(count, count + rest))


@dataclass(frozen=True)
class Fourfold:
    """True and false positives, then false and true negatives."""

    hits: float
    alarms: float
    misses: float
    cleared: float

    @classmethod
    def at(cls, roc: Roc, position: int) -> "Fourfold":
        hits, alarms = roc.true_positives[position], roc.false_positives[position]
        return cls(hits, alarms, roc.true_positives[0] - hits, roc.false_positives[0] - alarms)

    @property
    def sensitivity(self) -> Estimate:
        return _share(self.hits, self.misses)

    @property
    def specificity(self) -> Estimate:
        return _share(self.cleared, self.alarms)

    @property
    def likelihood_ratios(self) -> tuple[Estimate, Estimate]:
        events, others = self.hits + self.misses, self.alarms + self.cleared
        return share_ratio(self.hits, events, self.alarms, others), share_ratio(
            self.misses, events, self.cleared, others
        )

    def predictive_values(self, prevalence: float | None = None) -> tuple[Estimate, Estimate]:
        """At another prevalence, by Bayes's rule on the likelihood ratios and their limits (Mercaldo et al. 2007)."""
        if prevalence is None:
            return _share(self.hits, self.alarms), _share(self.cleared, self.misses)
        positive, negative = (
            1 / (1 + np.array([ratio.value, ratio.low, ratio.high]) * prevalence / (1 - prevalence))
            for ratio in self.likelihood_ratios
        )
        return Estimate(*(1 - positive)), Estimate(*negative[[0, 2, 1]])

    def rows(self) -> list[dict[str, Any]]:
        (ppv, npv), (positive, negative) = self.predictive_values(), self.likelihood_ratios
        return [
            measure_row(SENSITIVITY, self.sensitivity, "percent"),
            measure_row(SPECIFICITY, self.specificity, "percent"),
            measure_row(PPV, ppv, "percent"),
            measure_row(NPV, npv, "percent"),
            measure_row(
                msg("Correctly classified"), _share(self.hits + self.cleared, self.alarms + self.misses), "percent"
            ),
            measure_row(msg("Positive likelihood ratio"), positive, "ratio"),
            measure_row(msg("Negative likelihood ratio"), negative, "ratio"),
        ]

    def table(self, key: str, title: Text, positive: Text, negative: Text) -> ResultTable:
        lines = (
            (positive, self.hits, self.alarms),
            (negative, self.misses, self.cleared),
            (msg("Total"), self.hits + self.misses, self.alarms + self.cleared),
        )
        rows: list[dict[str, Any]] = [
            {"classified": name, "events": a, "others": b, "total": a + b} for name, a, b in lines
        ]
        rows[-1][STRONG] = True
        fields = (
            Field("classified", msg("Classified"), "text"),
            Field("events", msg("With the event"), "integer"),
            Field("others", msg("Without it"), "integer"),
            Field("total", msg("Total"), "integer"),
        )
        return ResultTable(key, title, fields, rows, msg("How the test classifies the patients, against the truth."))
