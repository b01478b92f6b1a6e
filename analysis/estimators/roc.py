"""The ROC curve, its area with DeLong's variance, and the choice of a cut-off."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from analysis.core.memory import cached_property
from analysis.core.pieces import gathered, sort_order, tie_starts
from analysis.core.progress import checkpoint
from analysis.core.quantiles import quantile_cuts
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95, critical_value


@dataclass(frozen=True, eq=False)
class ClusteredRows:
    """For each row: the position of its score in a `Roc`, its counts of events and non-events, and its cluster."""

    positions: NDArray[np.intp]
    events: Floats
    others: Floats
    clusters: NDArray[np.integer]

    @cached_property
    def count(self) -> int:
        return int(np.count_nonzero(np.bincount(self.clusters)))

    @property
    def few_clusters(self) -> float:
        """A further factor for an interval, which turns its z into a t."""
        return float(critical_value(max(self.count - 1, 1)) / Z95) ** 2

    def design_effect(self, of_events: Floats, of_others: Floats) -> float:
        """How much the clusters inflate an estimate's variance, from the influence of one patient at each score.

        It gives Obuchowski's (1997) variance of an area, and Korn and Graubard's (1998) interval of a share.
        """
        checkpoint()
        first, second = of_events[self.positions], of_others[self.positions]
        totals = np.bincount(self.clusters, self.events * first + self.others * second)
        alone = (self.events @ first**2 + self.others @ second**2) * (1 - 1 / self.count)
        return max(float(totals @ totals / alone), 1.0) if alone > 0 else 1.0


@dataclass(frozen=True, eq=False)
class Roc:
    """Distinct scores in rising order, with the events and non-events at each. A score ≥ the cut-off is positive."""

    scores: Floats
    events: Floats
    others: Floats
    clustered: ClusteredRows | None = None

    @cached_property
    def true_positives(self) -> Floats:
        """With each score as the cut-off, and last with a cut-off above them all."""
        return _at_or_above(self.events)

    @cached_property
    def false_positives(self) -> Floats:
        return _at_or_above(self.others)

    @cached_property
    def sensitivity(self) -> Floats:
        return self.true_positives / self.true_positives[0]

    @cached_property
    def specificity(self) -> Floats:
        return 1 - self.false_positives / self.false_positives[0]

    def placements(self) -> tuple[Floats, Floats]:
        """At each score, the share of non-events below it and of events above it, ties counting half."""
        checkpoint()
        return (self.specificity[:-1] + self.specificity[1:]) / 2, (self.sensitivity[:-1] + self.sensitivity[1:]) / 2

    @cached_property
    def area(self) -> float:
        return float(self.events @ self.placements()[0] / self.true_positives[0])

    @cached_property
    def design_effect(self) -> float:
        if self.clustered is None:
            return 1.0
        of_events, of_others = (each - self.area for each in self.placements())
        return self.clustered.design_effect(of_events / self.true_positives[0], of_others / self.false_positives[0])

    @cached_property
    def area_se(self) -> float:
        variance = 0.0
        for counts, placements in zip((self.events, self.others), self.placements(), strict=True):
            variance += counts @ (placements - self.area) ** 2 / (counts.sum() * (counts.sum() - 1))
        return float(np.sqrt(variance * self.design_effect))

    def position(self, cutoff: float) -> int:
        """Where a cut-off falls in `sensitivity`, `specificity` and the counts of positives."""
        return int(np.searchsorted(self.scores, cutoff, side="left"))

    def quantile_groups(self, groups: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """The positions of the first and of the last score of each group, cut at Stata's quantiles."""
        cuts = quantile_cuts(self.scores, groups, self.events + self.others)
        starts = np.append(0, np.searchsorted(self.scores, cuts, side="right"))
        return starts, np.append(starts[1:], len(self.scores)) - 1

    def area_interval(self) -> tuple[float, float]:
        """On each side, the further of two limits: DeLong's on the logit scale, and Newcombe's (2006) score limit.

        The first follows the data's own spread but shrinks to nothing near 1. The second assumes a shape, and does not.
        """
        area, few = np.clip(self.area, 0, 1), self.clustered.few_clusters if self.clustered else 1
        counts = (each[0] / (self.design_effect * few) for each in (self.true_positives, self.false_positives))
        low, high = score_limits(area, *counts)
        if 1e-12 < area < 1 - 1e-12 and self.area_se > 0:
            half = Z95 * self.area_se * np.sqrt(few) / (area * (1 - area))
            low, high = min(low, expit(logit(area) - half)), max(high, expit(logit(area) + half))
        return float(low), float(high)

    def delong_interval(self) -> tuple[float, float]:
        half = Z95 * self.area_se / np.sqrt(self.design_effect)
        low, high = np.clip([self.area - half, self.area + half], 0, 1)
        return float(low), float(high)


def score_limits(area: float, events: float, others: float) -> Floats:
    """The areas that lie 1.96 of their own standard errors from this one, by Hanley and McNeil's variance."""
    near, far, half_size = np.full(2, area), np.array([0.0, 1.0]), max((events + others) / 2 - 1, 0)
    for _ in range(40):
        tried = (near + far) / 2
        shape = 1 + half_size * ((1 - tried) / (2 - tried) + tried / (1 + tried))
        inside = (tried - area) ** 2 * events * others <= Z95**2 * tried * (1 - tried) * shape
        near, far = np.where(inside, tried, near), np.where(inside, far, tried)
    return far


def _at_or_above(counts: Floats) -> Floats:
    checkpoint()
    totals = np.zeros(len(counts) + 1)
    np.cumsum(counts[::-1], out=totals[-2::-1])
    return totals


def roc_curve(scores: Floats, events: Floats, others: Floats, clusters: NDArray[np.integer] | None = None) -> Roc:
    """From each row's score and its counts of events and non-events: `y` and `1 - y` for plain rows."""
    if clusters is not None:
        roc = roc_curve(scores, events, others)
        return replace(roc, clustered=ClusteredRows(roc.scores.searchsorted(scores), events, others, clusters))
    order = sort_order(scores)
    scores, events, others = (gathered(column, order) for column in (scores, events, others))
    starts = tie_starts(scores)
    if len(starts) == len(scores):
        return Roc(scores, events, others)
    return Roc(gathered(scores, starts), np.add.reduceat(events, starts), np.add.reduceat(others, starts))
