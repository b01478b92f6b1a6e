"""Rank tests and correlations. Tied values share their mean rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import distinct, gathered, rowwise
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95, two_sided_p
from analysis.estimators.fit import Test

# Up to this many values p is exact, ties or not; beyond, it is the normal approximation without continuity correction.
MOST_FOR_EXACT = 100


@dataclass(frozen=True)
class RankTest:
    statistic: float
    p: float
    exact: bool


def value_order(values: Floats) -> NDArray[Any]:
    """Each value's position among the distinct values. Any subset of these can be ranked without sorting again."""
    return distinct(values)[1]


def midranks(order: NDArray[Any]) -> Floats:
    ties = np.bincount(order)
    checkpoint()
    return gathered(np.cumsum(ties) - (ties - 1) / 2, order)


def kruskal_wallis(groups: Sequence[Floats]) -> Test:
    ranks, sizes = midranks(value_order(np.concatenate(groups))), np.array([len(values) for values in groups])
    totals, spread = np.add.reduceat(ranks - ranks.mean(), np.cumsum(sizes) - sizes), ranks.var(ddof=1)
    return Test(totals @ (totals / sizes) / spread if spread else np.nan, len(groups) - 1)


def jonckheere(groups: Sequence[Floats]) -> tuple[float, float]:
    """Kendall's τ with the order of the groups, and its p: that of Jonckheere and Terpstra's test for trend."""
    from scipy import stats

    checkpoint()
    positions = np.repeat(np.arange(len(groups)), [len(values) for values in groups])
    found = stats.kendalltau(positions, np.concatenate(groups), method="asymptotic")
    return found.statistic, found.pvalue


def friedman(values: Floats) -> Test:
    """From patients by three or more occasions. On zeros and ones, this is Cochran's Q."""
    df = values.shape[1] - 1
    ranks = rowwise(_centred_ranks, values)
    totals, spread = ranks.sum(axis=0), np.einsum("ij,ij", ranks, ranks)
    return Test(df * totals @ totals / spread if spread else np.nan, df)


def _centred_ranks(values: Floats) -> Floats:
    """Within each row: half the number of lower values less that of higher ones."""
    ranks = np.zeros_like(values)
    for other in values.T:
        checkpoint()
        ranks += np.sign(values - other[:, None])
    return ranks / 2


def subset_sum_ways(scores: NDArray[Any], size: int) -> Floats:
    """For each total from 0, the number of ways to choose `size` of these whole numbers."""
    ways = np.zeros((size + 1, np.sort(scores)[-size:].sum() + 1))
    ways[0, 0] = 1
    ordered = np.sort(scores)
    for seen, score in enumerate(ordered):
        # Only the counts that can still reach `size`, and the totals reached so far, need moving.
        fewest, most = max(size - len(scores) + seen, 0), min(seen + 1, size)
        reached = ordered[seen + 1 - most : seen].sum() + 1
        ways[fewest + 1 : most + 1, score : score + reached] += ways[fewest:most, :reached].copy()
    return ways[size]


def signed_sum_ways(scores: NDArray[Any]) -> Floats:
    """The same, choosing any number of them."""
    ways = np.zeros(scores.sum() + 1)
    ways[0] = 1
    for score in scores:
        ways[score:] += ways[:-score].copy()
    return ways


def mann_whitney(group: Floats, reference: Floats) -> RankTest:
    """The statistic U counts the pairs in which `group` has the higher value."""
    ranks, size, others = midranks(value_order(np.concatenate([group, reference]))), len(group), len(reference)
    u = ranks[:size].sum() - size * (size + 1) / 2
    if len(ranks) > MOST_FOR_EXACT:
        variance = size * others / len(ranks) * ranks.var(ddof=1)
        return RankTest(u, two_sided_p((u - size * others / 2) / np.sqrt(variance)), False)
    # Doubling makes mean ranks whole.
    doubled = (2 * ranks).astype(int)
    smaller = min(doubled[:size], doubled[size:], key=len)
    return RankTest(u, _twice_the_smaller_tail(subset_sum_ways(doubled, len(smaller)), smaller.sum()), True)


def signed_rank(differences: Floats) -> RankTest:
    """Wilcoxon's test. Pairs that do not differ are left out; the statistic is the sum of the positive ranks."""
    differences = differences[differences != 0]
    ranks = midranks(value_order(np.abs(differences)))
    total = ranks[differences > 0].sum()
    if len(ranks) > MOST_FOR_EXACT:
        return RankTest(total, two_sided_p((total - ranks.sum() / 2) / np.sqrt(ranks @ ranks / 4)), False)
    return RankTest(total, _twice_the_smaller_tail(signed_sum_ways((2 * ranks).astype(int)), round(2 * total)), True)


def _twice_the_smaller_tail(ways: Floats, observed: int) -> float:
    return min(1.0, 2 * min(ways[: observed + 1].sum(), ways[observed:].sum()) / ways.sum())


@dataclass(frozen=True)
class Correlation:
    r: float
    low: float
    high: float
    p: float


def pearson(x: Floats, y: Floats) -> Correlation:
    """With Fisher's interval."""
    return _inferred(_coefficient(x, y), len(x), 1)


def spearman(x_order: NDArray[Any], y_order: NDArray[Any]) -> Correlation:
    """From `value_order`, with Bonett and Wright's interval."""
    r = _coefficient(midranks(x_order), midranks(y_order))
    return _inferred(r, len(x_order), 1 + r**2 / 2)


def _coefficient(x: Floats, y: Floats) -> float:
    checkpoint()
    if len(x) < 3 or x.min() == x.max() or y.min() == y.max():
        return np.float64(np.nan)
    x, y = x - x.mean(), y - y.mean()
    return np.clip(x @ y / np.sqrt(x @ x) / np.sqrt(y @ y), -1, 1)


def _inferred(r: float, n: int, inflation: float) -> Correlation:
    half = Z95 * np.sqrt(inflation / (n - 3)) if n > 3 else np.nan
    low, high = np.tanh(np.arctanh(r) + np.array([-half, half]))
    return Correlation(r, low, high, two_sided_p(r * np.sqrt((n - 2) / (1 - r**2)), n - 2))


def tied_as_on_paper(differences: Floats, values: Floats) -> Floats:
    """Differences between such values, rounded so that 0.3 − 0.2 and 0.4 − 0.3 are equal."""
    return np.round(differences, 13 - int(np.ceil(np.log10(np.abs(values).max() or 1))))
