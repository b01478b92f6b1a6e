"""Weights that make two groups alike, and the variance of whatever is estimated with them.

An estimate is known here by its *slopes*: its derivative in the weight of each row.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, gram, independent_columns, inverse

Mask = NDArray[np.bool_]
Target = Literal["ate", "att", "overlap"]
# A weight is extreme above both this many times the mean, and this share of the total.
HEAVY, HEAVY_SHARE = 10, 0.05


def effective_size(weights: Floats) -> float:
    """Kish's: the number of equal weights that would give a mean as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def extreme(weights: Floats) -> NDArray[np.intp]:
    """Their positions. Weights of zero do not count."""
    return np.flatnonzero(weights / weights.sum() > max(HEAVY / np.count_nonzero(weights), HEAVY_SHARE))


def weighted_ratio(values: Floats, times: Floats, weights: Floats) -> tuple[float, Floats]:
    """Σ w·values / Σ w·times, with its slopes."""
    ratio = float(weights @ values / (weights @ times))
    return ratio, (values - ratio * times) / (weights @ times)


@dataclass(frozen=True, eq=False)
class Matched:
    # Each row's set, from 0, or −1.
    sets: NDArray[np.intp]
    weights: Floats

    @classmethod
    def of(cls, sets: NDArray[np.intp], treated: Mask) -> "Matched":
        """The controls of a set share the weight of its treated patient."""
        controls = np.bincount(sets[~treated] + 1)
        return cls(sets, np.where(treated, 1, 1 / np.maximum(controls[sets + 1], 1)) * (sets >= 0))

    def influences(self, slopes: Floats) -> Floats:
        """What each set adds to the estimate's error."""
        totals = np.bincount(self.sets + 1, self.weights * slopes)[1:]
        return totals * np.sqrt(len(totals) / (len(totals) - 1))

    def error(self, slopes: Floats) -> tuple[float, float]:
        """The squared error that intervals allow for, and its degrees of freedom."""
        return sandwich_variance(self.influences(slopes))


@dataclass(frozen=True, eq=False)
class Weighted:
    weights: Floats
    # Their derivatives in the logit of the score.
    changes: Floats
    # Of the logistic model that gave the scores.
    x: Floats
    residuals: Floats
    covariance: Floats
    treated: Mask
    # How much each patient counts in the population that both groups are weighted towards.
    target: Floats

    @classmethod
    def of(cls, target: Target, scores: Floats, treated: Mask, x: Floats, covariance: Floats) -> "Weighted":
        """A row whose score is NaN gets no weight."""
        own, sign = np.where(treated, scores, 1 - scores), np.where(treated, -1, 1)
        if target == "ate":
            weights, changes = 1 / own, sign * (1 - own) / own
        elif target == "att":
            weights, changes = scores / own, ~treated * scores / own
        else:
            weights, changes = 1 - own, sign * own * (1 - own)
        weights, changes, residuals = map(np.nan_to_num, (weights, changes, treated - scores))
        return cls(weights, changes, x, residuals, covariance, treated, np.nan_to_num(weights * own))

    def influences(self, slopes: Floats) -> Floats:
        """What each row adds to the estimate's error, itself and through the score: the stacked sandwich."""
        pull = self.covariance @ ((self.changes * slopes) @ self.x)
        return self.weights * slopes + self.residuals * (self.x @ pull)

    @cached_property
    def _leverages(self) -> Floats:
        """Each row's share of its group's weight."""
        return self.weights / np.where(self.treated, self.weights @ self.treated, self.weights @ ~self.treated)

    @cached_property
    def _excess(self) -> Floats:
        """What a linear regression within each group would take from the weights, to give it the target's means."""
        excess, means = np.zeros(len(self.x)), self.target @ self.x / self.target.sum()
        for group in (self.treated, ~self.treated):
            weights = self.weights * group
            cross, gaps = gram(self.x, np.sign(weights)), weights @ self.x - weights.sum() * means
            kept, pull = independent_columns(cross)[0], np.zeros(len(gaps))
            pull[kept] = inverse(cross[np.ix_(kept, kept)]) @ gaps[kept]
            excess += np.sign(weights) * (self.x @ pull)
        return excess

    def error(self, slopes: Floats) -> tuple[float, float]:
        """The squared error that intervals allow for, and its degrees of freedom.

        A heavy patient pulls the estimate towards their own outcome, so residuals are inflated as in HC3. Where the
        heavy patients were not even sampled, no residual tells of them, but the imbalance that they leave does: its
        bias is the gap to the augmented estimate (Robins, Rotnitzky and Zhao 1994).
        """
        variance, df = sandwich_variance(self.influences(slopes / np.maximum(1 - self._leverages, 1e-9)))
        return variance + float(self._excess @ slopes) ** 2, df


def sandwich_variance(influences: Floats) -> tuple[float, float]:
    """With Satterthwaite's degrees of freedom, which are few where a few patients make up most of it."""
    squares = influences**2
    variance = squares.sum()
    df = 2 * variance**2 / np.sum((squares - squares.mean()) ** 2)
    return float(variance), float(np.fmin(df, len(squares) - 1))
