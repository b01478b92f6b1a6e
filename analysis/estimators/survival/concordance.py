"""Harrell's C, in n log n."""

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import sort_order
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.risk_sets import RiskSets

# Predictions are rounded to this many levels, which keeps the ties that are exact in theory.
LEVELS = 3**21


def concordance(predictors: Floats, sets: RiskSets) -> float:
    """Of the pairs in which one has the event while the other is at risk, the share where the first was riskier.

    Ties in the prediction count half. Under the subdistribution, a competing event never has the event (Wolbers 2009).
    """
    spells = sets.spells
    # A row outlasts an event if its key is the greater.
    keys, rivals, events = 2 * sets.last + ~spells.event, spells.counts, spells.counts * spells.event
    stratum = sets.starts.searchsorted(sets.last, "right") - 1
    keys[sets.lingering] = 2 * sets.ends[stratum[sets.lingering]] - 1
    scores = np.rint((predictors - predictors.min()) * (LEVELS / (np.ptp(predictors) or 1))).astype(np.int64)
    if sets.before is not None or len(sets.starts) > 1:
        # A negative copy of each row takes it out of the risk sets before its entry.
        before = sets.starts[stratum] if sets.before is None else sets.before
        keys, scores = np.append(keys, 2 * before + 1), np.tile(scores, 2)
        rivals, events = np.append(rivals, -rivals), np.append(events, 0 * events)
    width = 2 * sets.size
    by_key = np.bincount(keys, rivals, width)
    pairs = np.bincount(keys, events, width) @ (by_key.sum() - by_key.cumsum())
    # Among equal predictions the keys must rise, so that none of them counts as concordant.
    both = scores * width + keys
    order = sort_order(both)
    both, rivals, events = both.take(order), rivals.take(order), events.take(order)
    (scores, keys), sums = np.divmod(both, width), rivals.cumsum()
    tied = events @ (sums[_run_ends(scores)] - sums[_run_ends(both)])
    return float((_outlasting(keys.astype(np.int32), rivals, events) + tied / 2) / pairs) if pairs else np.nan


def _run_ends(values: NDArray[np.integer]) -> NDArray[np.intp]:
    ends = np.flatnonzero(np.append(values[1:] != values[:-1], True))
    return np.repeat(ends, np.diff(ends, prepend=-1))


def _outlasting(keys: NDArray[np.int32], rivals: Floats, events: Floats) -> float:
    """The sum of `events` times `rivals` over the pairs in which the rival comes first and has the greater key.

    A radix sort from the highest digit meets each pair at the digit where their keys first differ.
    """
    total = 0.0
    for digit in reversed(range(int(keys.max()).bit_length())):
        checkpoint()
        is_high = (keys & (1 << digit)) > 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        order, prefixes = np.concatenate([low, high]), keys >> (digit + 1)
        keys, rivals, events = keys.take(order), rivals.take(order), events.take(order)
        sums = np.append(0, rivals[len(low) :].cumsum())
        # Keys with the same higher digits lie in one run, and only those are compared.
        starts = np.flatnonzero(np.append(True, prefixes[1:] != prefixes[:-1]))
        lows, asking = low.searchsorted(starts), events[: len(low)]
        in_runs = np.diff(np.append(0, asking.cumsum())[np.append(lows, len(low))])
        total += asking @ sums.take(low - np.arange(len(low))) - in_runs @ sums[starts - lows]
    return total
