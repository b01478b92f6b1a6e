"""A yes/no answer against the truth: the fourfold table, and the measures of accuracy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.wording import measure_row
from analysis.core.text import Text, compose, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.proportions import Estimate, clopper_pearson, share_ratio
from analysis.estimators.roc import Roc
from analysis.results.evidence import ANYWHERE, shown_in
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.table import STRONG, Field, ResultTable

SENSITIVITY, SPECIFICITY = msg("Sensitivity"), msg("Specificity")
PPV, NPV = msg("Positive predictive value"), msg("Negative predictive value")
ACCURACY_HELP = msg(
    "Sensitivity is the share of patients with the event who test positive, and specificity the share of the "
    "others who test negative. Predictive values hold only where the event is as frequent as in this sample."
)
ACCURACY_METHOD = shown_in(
    msg("Sensitivity, specificity and predictive values were given with exact Clopper–Pearson intervals."),
    "accuracy",
    ANYWHERE,
)

RATIOS_METHOD = shown_in(msg("Likelihood ratios were given with Katz’s intervals."), "accuracy")
ACCURACY_FIELDS = MEASURE_FIELDS[0], Field("counted", msg("n/N"), "text"), *MEASURE_FIELDS[1:]

HIT, ALARM, MISS, CLEARED = np.eye(4)


@dataclass(frozen=True)
class Fourfold:
    """True and false positives, then false and true negatives."""

    hits: float
    alarms: float
    misses: float
    cleared: float
    # From the influence on an estimate of one patient in each cell, how much clusters inflate its variance.
    design_effect: Callable[[Floats], float] = lambda _: 1.0

    @classmethod
    def at(cls, roc: Roc, position: int) -> "Fourfold":
        hits, alarms = roc.true_positives[position], roc.false_positives[position]
        cells = hits, alarms, roc.true_positives[0] - hits, roc.false_positives[0] - alarms
        if (rows := roc.clustered) is None:
            return cls(*cells)
        positive = np.arange(len(roc.scores)) >= position
        return cls(*cells, lambda each: rows.design_effect(*np.where(positive, each[:2, None], each[2:, None])))

    def _influence(self, among: Floats, rest: Floats) -> tuple[float, float, Floats]:
        """Of the share of some cells beside the rest: its count, its total, and each cell's influence on it."""
        count, total = np.array([among, among + rest]) @ [self.hits, self.alarms, self.misses, self.cleared]
        return count, total, (among * total - (among + rest) * count) / max(total, 1) ** 2

    def _share(self, among: Floats, rest: Floats) -> Estimate:
        count, total, influence = self._influence(among, rest)
        if not total:
            return Estimate(np.nan, np.nan, np.nan)
        effect = self.design_effect(influence)
        return Estimate(count / total, *clopper_pearson(count / effect, total / effect))

    def _ratio(self, events: tuple[Floats, Floats], others: tuple[Floats, Floats]) -> Estimate:
        (a, m, first), (b, n, second) = self._influence(*events), self._influence(*others)
        return share_ratio(*np.array([a, m, b, n]) / self.design_effect(first * m * b - second * n * a))

    @property
    def sensitivity(self) -> Estimate:
        return self._share(HIT, MISS)

    @property
    def specificity(self) -> Estimate:
        return self._share(CLEARED, ALARM)

    @property
    def likelihood_ratios(self) -> tuple[Estimate, Estimate]:
        return self._ratio((HIT, MISS), (ALARM, CLEARED)), self._ratio((MISS, HIT), (CLEARED, ALARM))

    def predictive_values(self, prevalence: float | None = None) -> tuple[Estimate, Estimate]:
        """At another prevalence, by Bayes's rule on the likelihood ratios and their limits (Mercaldo et al. 2007)."""
        if prevalence is None:
            return self._share(HIT, ALARM), self._share(CLEARED, MISS)
        positive, negative = (
            1 / (1 + np.array([ratio.value, ratio.low, ratio.high]) * prevalence / (1 - prevalence))
            for ratio in self.likelihood_ratios
        )
        return Estimate(*(1 - positive)), Estimate(*negative[[0, 2, 1]])

    def _share_row(self, title: Text, among: Floats, rest: Floats) -> dict[str, Any]:
        count, total, _ = self._influence(among, rest)
        counted = compose("{n:integer}/{total:integer}", n=count, total=total)
        return measure_row(title, self._share(among, rest), "percent") | {"counted": counted}

    def rows(self) -> list[dict[str, Any]]:
        positive, negative = self.likelihood_ratios
        return [
            self._share_row(SENSITIVITY, HIT, MISS),
            self._share_row(SPECIFICITY, CLEARED, ALARM),
            self._share_row(PPV, HIT, ALARM),
            self._share_row(NPV, CLEARED, MISS),
            self._share_row(msg("Correctly classified"), HIT + CLEARED, ALARM + MISS),
            measure_row(msg("Positive likelihood ratio"), positive, "ratio"),
            measure_row(msg("Negative likelihood ratio"), negative, "ratio"),
        ]

    @property
    def methods(self) -> tuple[Text, ...]:
        empty = msg("Where a cell was empty, the ratio of two proportions had Koopman’s score interval.")
        return ACCURACY_METHOD, RATIOS_METHOD, *[empty] * (0 in (self.hits, self.alarms, self.misses, self.cleared))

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
