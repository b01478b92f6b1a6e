"""Harrell's C, in n log n."""

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import sort_order, tie_starts
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95, critical_value
from analysis.estimators.survival.risk_sets import Codes, RiskSets

# Predictions are rounded to this many levels, which keeps the ties that are exact in theory.
LEVELS = 3**21


class Concordance:
    """Of the pairs in which one has the event while the other is at risk, the share where the first was riskier.

    Ties in the prediction count half. Under the subdistribution, a competing event never has the event (Wolbers 2009).
    """

    def __init__(self, predictors: Floats, sets: RiskSets) -> None:
        spells = self._spells = sets.spells
        # A row outlasts an event if its key is the greater.
        keys, rivals, events = 2 * sets.last + ~spells.event, spells.counts, spells.counts * spells.event
        ends = np.repeat(sets.ends, sets.ends - sets.starts)
        keys[sets.lingering] = 2 * ends[sets.last[sets.lingering]] - 1
        scores = np.rint((predictors - predictors.min()) * (LEVELS / (np.ptp(predictors) or 1))).astype(np.int64)
        if sets.before is not None or len(sets.starts) > 1:
            # A negative copy of each row takes it out of the risk sets before its entry.
            before = np.repeat(sets.starts, sets.ends - sets.starts)[sets.last] if sets.before is None else sets.before
            keys, scores = np.append(keys, 2 * before + 1), np.tile(scores, 2)
            rivals, events = np.append(rivals, -rivals), np.append(events, 0 * events)
        self._scores, self._keys, self._rivals, self._events = scores, keys, rivals, events
        self._won, self._met = _contests(scores, keys, rivals)
        self._pairs = float(events @ self._met)
        self.area = float(events @ self._won) / self._pairs if self._pairs else np.nan

    def limits(self, patients: Codes | None = None) -> tuple[float, float]:
        """On the logit scale, from the infinitesimal jackknife. NaN where C is 0 or 1."""
        area = self.area
        if not 0 < area < 1:
            return np.nan, np.nan
        margin = self.se(patients) * Z95
        if patients is not None:
            units = max(int(np.count_nonzero(np.bincount(patients))), 2)
            margin *= float(critical_value(units - 1)) / Z95 / np.sqrt(1 - 1 / units)
        odds = area / (1 - area) * np.exp(np.array([-margin, margin]) / (area * (1 - area)))
        low, high = odds / (1 + odds)
        return low, high

    def se(self, patients: Codes | None = None) -> float:
        """`patients` says which rows count together."""
        spells = self._spells
        lost, met = _contests(LEVELS - self._scores, self._keys.max() - self._keys, self._events)
        pulls = self._events * (self._won - self.area * self._met) + self._rivals * (lost - self.area * met)
        pulls = pulls.reshape(-1, len(spells)).sum(axis=0) / self._pairs
        if patients is not None:
            return float(np.linalg.norm(np.bincount(patients, pulls)))
        return float(np.linalg.norm(pulls if spells.has_sampling_weights else pulls / np.sqrt(spells.counts)))


def _contests(scores: NDArray[np.int64], keys: NDArray[np.intp], rivals: Floats) -> tuple[Floats, Floats]:
    """For each row, the sum of the rivals with a greater key: those with a lower score (ties count half), and all."""
    by_key = np.bincount(keys, rivals)
    # Among equal scores the keys must rise, so that none of them counts as lower.
    both = scores * len(by_key) + keys
    order = sort_order(both)
    rivals, ordered = rivals.take(order), keys.astype(np.int32).take(order)
    sums, (scores, both) = rivals.cumsum(), (scores.take(order), both.take(order))
    won = (_at_run_ends(sums, scores) - _at_run_ends(sums, both)) / 2
    rows = order.astype(np.int32)
    # A radix sort from the highest digit meets each pair at the digit where their keys first differ.
    for digit in reversed(range((len(by_key) - 1).bit_length())):
        checkpoint()
        is_high = (ordered & (1 << digit)) > 0
        low, high = np.flatnonzero(~is_high), np.flatnonzero(is_high)
        # Keys with the same higher digits lie in one run, and only those are compared.
        starts = tie_starts(ordered >> (digit + 1))
        order, lows = np.concatenate([low, high]), low.searchsorted(starts)
        ordered, rivals, won, rows = ordered.take(order), rivals.take(order), won.take(order), rows.take(order)
        sums = np.append(0, rivals[len(low) :].cumsum())
        won[: len(low)] += sums.take(low - np.arange(len(low)))
        won[: len(low)] -= sums[starts - lows].repeat(np.diff(lows, append=len(low)))
    won[rows] = won.copy()
    return won, (by_key.sum() - by_key.cumsum()).astype(np.float64).take(keys)


def _at_run_ends(sums: Floats, values: NDArray[np.integer]) -> Floats:
    ends = np.flatnonzero(np.append(values[1:] != values[:-1], True))
    return sums if len(ends) == len(sums) else sums[ends].repeat(np.diff(ends, prepend=-1))


def concordance(predictors: Floats, sets: RiskSets) -> float:
    return Concordance(predictors, sets).area
