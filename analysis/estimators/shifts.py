"""Hodges and Lehmann's (1963) estimates, and the median, with the intervals that go with their tests."""

from functools import cache

import numpy as np
from scipy import special

from analysis.core.pieces import Positions, tie_starts
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.proportions import Estimate
from analysis.estimators.ranks import MOST_FOR_EXACT, signed_sum_ways, subset_sum_ways

MOST_LISTED = 200_000
# Each round cuts the sums at some of these many, which lie this far on either side of those wanted.
SAMPLED, MARGIN = 20_000, 250


def shift(group: Floats, reference: Floats) -> Estimate:
    """The median of all differences between a value of `group` and one of `reference`."""
    m, n = sorted((len(group), len(reference)))
    if m + n <= MOST_FOR_EXACT:
        trimmed = _rank_sum_tail(m, n)
    else:
        trimmed = int(m * n / 2 + 0.5 - Z95 * np.sqrt(m * n * (m + n + 1) / 12))
    return _middle_sums(np.sort(group), np.sort(-reference), np.zeros(len(group), np.intp), trimmed)


def paired_shift(differences: Floats) -> Estimate:
    """The median of the means of any two differences (Walsh's averages). Differences of zero count."""
    n, halves = len(differences), np.sort(differences) / 2
    if n <= MOST_FOR_EXACT:
        trimmed = _lower_tail(signed_sum_ways(np.arange(1, n + 1)))
    else:
        trimmed = int(n * (n + 1) / 4 + 0.5 - Z95 * np.sqrt(n * (n + 1) * (2 * n + 1) / 24))
    return _middle_sums(halves, halves, np.arange(n), trimmed)


def median_interval(values: Floats) -> Estimate:
    """The two ordered values that the sign test would just not reject. There are none below six values."""
    ordered, n = np.sort(values), len(values)
    rank = int(np.floor(special.bdtrik(0.025, n, 0.5))) if n > 5 else None
    return Estimate(np.median(ordered), *((np.nan, np.nan) if rank is None else ordered[[rank, n - 1 - rank]]))


@cache
def _rank_sum_tail(m: int, n: int) -> int:
    return _lower_tail(subset_sum_ways(np.arange(1, m + n + 1), m)[m * (m + 1) // 2 :])


def _lower_tail(ways: Floats) -> int:
    """How many of a statistic's lowest values have a chance under 2.5% together."""
    return int(np.count_nonzero(np.cumsum(ways) < 0.025 * ways.sum()))


def _middle_sums(a: Floats, b: Floats, starts: Positions, trimmed: int) -> Estimate:
    count = int((len(b) - starts).sum())
    middles = sorted({(count - 1) // 2, count // 2})
    ranks = [trimmed - 1, *middles, count - trimmed] if trimmed > 0 else middles
    sums = _ranked_sums(a, b, starts, np.full(len(a), len(b)), np.array(ranks))
    low, *middle, high = sums if trimmed > 0 else (np.nan, *sums, np.nan)
    return Estimate(float(np.mean(middle)), low, high)


def _ranked_sums(a: Floats, b: Floats, low: Positions, high: Positions, ranks: Positions) -> list[float]:
    """Those of these rising ranks among all a[i] + b[j] with low[i] ≤ j < high[i], unlisted. Both are sorted."""
    if not len(ranks):
        return []
    checkpoint()
    ends = np.cumsum(high - low)
    is_short = ends[-1] <= MOST_LISTED
    places = np.arange(ends[-1]) if is_short else np.sort(np.random.default_rng(0).integers(ends[-1], size=SAMPLED))
    rows = np.searchsorted(ends, places, side="right")
    sums = np.sort(a[rows] + b[high[rows] - (ends[rows] - places)])
    if is_short:
        return sums[ranks].tolist()
    near = (ranks / ends[-1] * SAMPLED).astype(int)
    # Ranks that lie close together stay between the same two cuts.
    together = np.split(near, np.flatnonzero(np.diff(near) > 2 * MARGIN) + 1)
    cuts = np.clip([(each[0] - MARGIN, each[-1] + MARGIN) for each in together], 0, SAMPLED - 1)
    found: list[float] = []
    for pivot in np.unique(sums[cuts]):
        checkpoint()
        below, through = (places.clip(low, high) for places in _places_of(pivot, a, b))
        lesser, passed = (below - low).sum(), (through - low).sum()
        found += _ranked_sums(a, b, low, below, ranks[ranks < lesser])
        found += [float(pivot)] * np.count_nonzero((lesser <= ranks) & (ranks < passed))
        low, ranks = through, ranks[ranks >= passed] - passed
    return found + _ranked_sums(a, b, low, high, ranks)


def _places_of(pivot: float, a: Floats, b: Floats) -> tuple[Positions, Positions]:
    """For each a, how many b give a sum below the pivot, and how many a sum up to it. Each value is sought once."""
    starts, rounding = tie_starts(a), 1e-14 * np.abs([a[0], a[-1], b[0], b[-1]]).max()
    sought, copies = pivot - a[starts], np.diff(starts, append=len(a))
    below = np.searchsorted(b, sought - rounding)
    through, tied = below.copy(), b.take(below, mode="clip") <= sought + rounding
    through[tied] = np.searchsorted(b, sought[tied] + rounding, side="right")
    return np.repeat(below, copies), np.repeat(through, copies)
