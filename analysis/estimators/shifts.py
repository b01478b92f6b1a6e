"""Hodges and Lehmann's (1963) estimates, and the median, with the intervals that go with their tests."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.proportions import Estimate
from analysis.estimators.ranks import MOST_FOR_EXACT, signed_sum_ways, subset_sum_ways

MOST_LISTED = 200_000
# Each round keeps the sums between two of these many, which lie this far on either side of the one wanted.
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


def _middle_sums(a: Floats, b: Floats, starts: NDArray[np.intp], trimmed: int) -> Estimate:
    count = int((len(b) - starts).sum())
    middle = np.mean([_ranked_sum(a, b, starts, rank) for rank in {(count - 1) // 2, count // 2}])
    limits = (_ranked_sum(a, b, starts, rank) if trimmed > 0 else np.nan for rank in (trimmed - 1, count - trimmed))
    return Estimate(float(middle), *limits)


def _ranked_sum(a: Floats, b: Floats, starts: NDArray[np.intp], rank: int) -> float:
    """The sum of this rank among all a[i] + b[j] with j ≥ starts[i], without listing them. Both are sorted."""
    low, high = starts, np.full(len(a), len(b))
    rounding, random = 1e-14 * max(np.abs(a).max(), np.abs(b).max()), np.random.default_rng(0)
    while True:
        checkpoint()
        ends, wanted = np.cumsum(high - low), rank - int((low - starts).sum())
        is_short = ends[-1] <= MOST_LISTED
        places = np.arange(ends[-1]) if is_short else np.sort(random.integers(ends[-1], size=SAMPLED))
        rows = np.searchsorted(ends, places, side="right")
        sums = np.sort(a[rows] + b[high[rows] - (ends[rows] - places)])
        if is_short:
            return float(sums[wanted])
        near = int(wanted / ends[-1] * SAMPLED)
        for pivot in sums[np.clip([near - MARGIN, near + MARGIN], 0, SAMPLED - 1)]:
            below = np.clip(np.searchsorted(b, pivot - a - rounding), low, high)
            through = np.clip(np.searchsorted(b, pivot - a + rounding, side="right"), low, high)
            if rank < (below - starts).sum():
                high = below
            elif rank >= (through - starts).sum():
                low = through
            else:
                return float(pivot)
