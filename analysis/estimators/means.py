"""Comparisons of means: t tests, analysis of variance, and standardised differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import critical_value, two_sided_p
from analysis.estimators.fit import Test
from analysis.estimators.proportions import Estimate


@dataclass(frozen=True)
class Moments:
    """NaN stands for what too few values leave undefined."""

    n: int
    mean: float
    variance: float
    skewness: float

    @classmethod
    def of(cls, values: Floats) -> "Moments":
        n, undefined = len(values), np.float64(np.nan)
        if not n or values.min() == values.max():
            # Rounding in the mean would give equal values a tiny variance, and so an enormous t.
            return cls(n, values[0] if n else undefined, np.float64(0) if n > 1 else undefined, undefined)
        centred = values - (mean := values.mean())
        squares = centred * centred
        return cls(n, mean, squares.sum() / (n - 1), squares @ centred / n / squares.mean() ** 1.5)

    @property
    def sd(self) -> float:
        return np.sqrt(self.variance)

    @property
    def squares(self) -> float:
        return (self.n - 1) * self.variance if self.n > 1 else np.float64(0)


@dataclass(frozen=True)
class TTest:
    estimate: float
    se: float
    df: float

    @property
    def t(self) -> float:
        return self.estimate / self.se if self.se > 0 else np.nan

    @property
    def p(self) -> float:
        return two_sided_p(self.t, self.df)

    @property
    def interval(self) -> tuple[float, float]:
        half = critical_value(self.df) * self.se if self.se > 0 else np.nan
        return self.estimate - half, self.estimate + half

    @property
    def with_limits(self) -> Estimate:
        return Estimate(self.estimate, *self.interval)


def one_sample(values: Moments) -> TTest:
    """On the differences within pairs, this is the paired t test."""
    return TTest(values.mean, np.sqrt(values.variance / values.n), values.n - 1)


def student(group: Moments, reference: Moments) -> TTest:
    df = group.n + reference.n - 2
    pooled = (group.squares + reference.squares) / df
    return TTest(group.mean - reference.mean, np.sqrt(pooled * (1 / group.n + 1 / reference.n)), df)


def welch(group: Moments, reference: Moments) -> TTest:
    first, second = group.variance / group.n, reference.variance / reference.n
    df = (first + second) ** 2 / (first**2 / (group.n - 1) + second**2 / (reference.n - 1))
    return TTest(group.mean - reference.mean, np.sqrt(first + second), df)


def anova(groups: Sequence[Floats]) -> Test:
    sizes, means = np.array([(len(values), values.mean()) for values in groups]).T
    df, residual_df = len(groups) - 1, int(sizes.sum()) - len(groups)
    if not any(map(np.ptp, groups)):
        return Test(np.nan, df, residual_df)
    between = sizes @ (means - np.average(means, weights=sizes)) ** 2
    within = sizes @ [values.var() for values in groups]
    return Test(between / df / (within / residual_df), df, residual_df)


def welch_anova(groups: Sequence[Floats]) -> Test:
    return welch_between([Moments.of(values) for values in groups])


def welch_between(groups: Sequence[Moments]) -> Test:
    """It does not exist where a group is constant."""
    sizes, means, variances = np.array([(group.n, group.mean, group.variance) for group in groups]).T
    count = len(groups)
    if not (variances > 0).all():
        return Test(np.nan, count - 1, np.nan)
    weights = sizes / variances
    residual_df = (count**2 - 1) / (3 * ((1 - weights / weights.sum()) ** 2 / (sizes - 1)).sum())
    between = weights @ (means - np.average(means, weights=weights)) ** 2 / (count - 1)
    return Test(between / (1 + 2 * (count - 2) / (3 * residual_df)), count - 1, residual_df)


def brown_forsythe(groups: Sequence[Floats]) -> float:
    """The p of equal spreads: Levene's test, around the medians."""
    return anova([np.abs(values - np.median(values)) for values in groups]).p


def holm(p_values: Floats) -> Floats:
    """Adjusted for the number of tests; one that could not be done does not count."""
    order = np.argsort(p_values)
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    adjusted = np.empty(len(order))
    adjusted[order] = np.minimum(np.maximum.accumulate(remaining * p_values[order]), 1)
    return adjusted


def standardised_difference(groups: Sequence[tuple[Floats, Floats]]) -> float:
    """From each group's mean vector and covariance: the distance between two groups, averaged over all pairs."""
    return float(np.mean([_distance(*first, *second) for first, second in combinations(groups, 2)]))


def _distance(mean: Floats, covariance: Floats, other_mean: Floats, other_covariance: Floats) -> float:
    checkpoint()
    gap, pooled = mean - other_mean, (covariance + other_covariance) / 2
    if np.isnan(pooled).any():
        return np.nan
    solved = np.linalg.pinv(pooled, 1e-12, hermitian=True) @ gap
    # Groups that share no category differ along a direction in which neither varies.
    return float(np.sqrt(np.maximum(gap @ solved, 0))) if np.allclose(pooled @ solved, gap) else np.inf
