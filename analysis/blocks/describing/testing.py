"""The one rule by which a measurement is summarised and compared: by its means, or by its medians and ranks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.blocks.describing import wording
from analysis.core.memory import cached_property
from analysis.core.text import Message, msg
from analysis.estimators import means, ranks
from analysis.estimators.algebra import Floats
from analysis.estimators.means import Moments

Summary = Literal["auto", "mean", "median"]
Method = Literal["welch", "pooled", "ranks"]

METHODS: tuple[Method, ...] = "welch", "pooled", "ranks"
SKEWED = 1.0
FEWEST_FOR_SKEWNESS = 10
SKEWNESS_METHOD = msg(
    "Measurements were described by mean and SD or, where skewness exceeded 1 or a group was very small, by median "
    "and quartiles."
)


def is_skewed(values: Moments) -> bool:
    return values.n >= FEWEST_FOR_SKEWNESS and bool(abs(values.skewness) > SKEWED)


def suits_welch(groups: Sequence[Moments]) -> bool:
    """Welch's test trusts each group's own variance, and rejects too often where a small group's is low by chance."""
    if len(groups) < 2:
        return True
    smallest, largest = min(group.n for group in groups), max(group.n for group in groups)
    is_outweighed = smallest < 3 * len(groups) - 1 and largest > 1.5 * smallest
    return all(group.variance > 0 for group in groups) and smallest >= len(groups) and not is_outweighed


@dataclass(frozen=True, eq=False)
class Samples:
    """A measurement in groups of different patients. No group is empty."""

    parts: Sequence[Floats]
    summary: Summary = "auto"

    @cached_property
    def moments(self) -> list[Moments]:
        return [Moments.of(values) for values in self.parts]

    @cached_property
    def overall(self) -> Moments:
        return Moments.of(np.concatenate([[], *self.parts]))

    @cached_property
    def method(self) -> Method:
        """Skewness is that of all the values together, so the choice does not depend on which group is higher."""
        if self.summary == "median" or (self.summary == "auto" and is_skewed(self.overall)):
            return "ranks"
        if suits_welch(self.moments):
            return "welch"
        return "pooled" if self.summary == "mean" else "ranks"

    def test(self) -> tuple[Message, float]:
        """The name and the p of the test to report."""
        if len(self.parts) == 2:
            return self.pair_test(1, 0)
        name, test = SEVERAL[self.method]
        return name, test(self.parts).p

    def pair_test(self, group: int, reference: int) -> tuple[Message, float]:
        if self.method == "ranks":
            return wording.MANN_WHITNEY, ranks.mann_whitney(self.parts[group], self.parts[reference]).p
        name, test = TWO_MEANS[self.method]
        return name, test(self.moments[group], self.moments[reference]).p


TWO_MEANS = {"welch": (wording.WELCH, means.welch), "pooled": (msg("Student’s t test"), means.student)}
SEVERAL = {
    "welch": (wording.WELCH_ANOVA, means.welch_anova),
    "pooled": (msg("Analysis of variance"), means.anova),
    "ranks": (wording.KRUSKAL_WALLIS, ranks.kruskal_wallis),
}
