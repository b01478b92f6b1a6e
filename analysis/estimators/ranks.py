"""Rank tests and correlations. Tied values share their mean rank."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import distinct, gathered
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


def _ranks_by_group(groups: Sequence[Floats]) -> tuple[Floats, Floats]:
    """All the ranks, and their sum in each group. No group may be empty."""
    ranks = midranks(value_order(np.concatenate(groups)))
    return ranks, np.add.reduceat(ranks, np.cumsum([0, *map(len, groups[:-1])]))


def kruskal_wallis(groups: Sequence[Floats]) -> Test:
    ranks, sums = _ranks_by_group(groups)
    sizes = np.array([len(values) for values in groups])
    return Test(sizes @ (sums / sizes - ranks.mean()) ** 2 / ranks.var(ddof=1), len(groups) - 1)


def mann_whitney(group: Floats, reference: Floats) -> RankTest:
    """The statistic U counts the pairs in which `group` has the higher value."""
    ranks, (total, _) = _ranks_by_group((group, reference))
    size, others = len(group), len(reference)
    u = total - size * (size + 1) / 2
    if len(ranks) > MOST_FOR_EXACT:
        variance = size * others / len(ranks) * ranks.var(ddof=1)
        return RankTest(u, two_sided_p((u - size * others / 2) / np.sqrt(variance)), False)
    # ways[k, s]: the subsets of k ranks whose doubled sum is s. Doubling makes mean ranks whole.
    ways = np.zeros((size + 1, 2 * size * len(ranks) + 1))
    ways[0, 0] = 1
    for doubled in (2 * ranks).astype(int):
        ways[1:, doubled:] += ways[:-1, :-doubled].copy()
    return RankTest(u, _twice_the_smaller_tail(ways[size], round(2 * total)), True)


def signed_rank(differences: Floats) -> RankTest:
    """Wilcoxon's test. Pairs that do not differ are left out; the statistic is the sum of the positive ranks."""
    differences = differences[differences != 0]
    ranks = midranks(value_order(np.abs(differences)))
    total = ranks[differences > 0].sum()
    if len(ranks) > MOST_FOR_EXACT:
        return RankTest(total, two_sided_p((total - ranks.sum() / 2) / np.sqrt(ranks @ ranks / 4)), False)
    ways = np.zeros(len(ranks) * (len(ranks) + 1) + 1)
    ways[0] = 1
    for doubled in (2 * ranks).astype(int):
        ways[doubled:] += ways[:-doubled].copy()
    return RankTest(total, _twice_the_smaller_tail(ways, round(2 * total)), True)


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
