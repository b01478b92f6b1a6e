"""Tests between groups' curves: the log-rank test and, with competing events, Gray's (1988)."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, independent_columns, inverse
from analysis.estimators.fit import Test
from analysis.estimators.survival.risk_sets import Codes, Mask, RiskSets, Spells

# The χ² law fails a group of fewer patients than this, if the other is at least twice its size.
SMALL_GROUP = 30
# Of three groups or more, it fails any below the first size. Past the others, shuffles would be slow.
SMALL_AMONG_SEVERAL, MOST_GROUPS, MOST_SHUFFLED = 20, 5, 150
SHUFFLES, SHUFFLES_OF_SEVERAL = 19_999, 4_999


@dataclass(frozen=True, eq=False)
class Excess:
    """Each group's events beyond those expected, and their covariance."""

    score: Floats
    covariance: Floats

    def test(self) -> Test:
        kept = independent_columns(self.covariance * (self.covariance.diagonal() > 1e-12))[0]
        chi2 = self.score[kept] @ inverse(self.covariance[np.ix_(kept, kept)]) @ self.score[kept]
        return Test(float(chi2) if kept.any() else np.nan, int(kept.sum()))

    def trend(self, doses: Floats) -> Test:
        return Excess(np.array([doses @ self.score]), np.array([[doses @ self.covariance @ doses]])).test()


def excess(spells: Spells, groups: Codes) -> Excess:
    """Within strata, where there are any. Weights are frequencies."""
    sets, members = RiskSets(replace(spells, event=spells.ended, competing=None)), range(int(groups.max()) + 1)
    at_risk, ended = np.stack([sets.totals(spells.counts * (groups == group)) for group in members], axis=1)
    if spells.competing is None or not spells.competing.any():
        return _log_rank(*(each[:, sets.events > 0] for each in (at_risk, ended)))
    events = np.array([sets.totals(spells.counts * spells.event * (groups == group))[1] for group in members])
    parts = [
        _gray(*(each[:, start + 1 : end] for each in (at_risk, events, ended - events)))
        for start, end in zip(sets.starts, sets.ends, strict=True)
        if end > start + 1
    ]
    return Excess(np.sum([part.score for part in parts], axis=0), np.sum([part.covariance for part in parts], axis=0))


def needs_shuffles(groups: Codes) -> bool:
    sizes = np.sort(np.bincount(groups))
    if len(sizes) == 2:
        return bool(sizes[0] < SMALL_GROUP and 2 * sizes[0] <= sizes[1])
    return bool(sizes[0] < SMALL_AMONG_SEVERAL and len(sizes) <= MOST_GROUPS and sizes[:-1].sum() <= MOST_SHUFFLED)


def shuffled_p(spells: Spells, groups: Codes | Mask) -> float:
    """The share of shuffles of the groups, within strata, whose log-rank χ² is as large. Without weights.

    Each shuffle has its own variance, so that the groups need not enter or be censored alike. Where events compete,
    the risk sets are Fine and Gray's.
    """
    keys = spells.entry, spells.ended, ~spells.event, spells.time, spells.strata
    order = np.lexsort([key for key in keys if key is not None])
    spells, groups = spells.take(order), groups[order].astype(np.intp)
    sets = RiskSets(spells, subdistribution=True)
    strata = np.zeros(len(spells), np.intp) if spells.strata is None else spells.strata
    drawn, everyone = _shuffles(groups, strata), np.maximum(sets.at_risk, 1)
    spread = sets.events * np.maximum(everyone - sets.events, 0) / np.maximum(everyone - 1, 1)
    residuals, shares = spells.event - sets.accrued(sets.hazards), sets.accrued(spread / everyone)

    def variance(rows: Codes) -> Floats:
        checkpoint()
        return shares[rows].sum(axis=1) - _squares_at_risk(sets, strata, rows, spread / everyone**2)

    scores = np.array([residuals[rows].sum(axis=1) for rows in drawn])
    covariance = np.eye(len(drawn))[:, :, None] * [variance(rows) for rows in drawn]
    for i, j in combinations(range(len(drawn)), 2):
        together = variance(np.hstack([drawn[i], drawn[j]]))
        covariance[i, j] = covariance[j, i] = (together - covariance[i, i] - covariance[j, j]) / 2
    chi2 = np.zeros(scores.shape[1])
    # By elimination, so that a group without variance counts for nothing.
    for at in range(len(drawn)):
        pivot = covariance[at, at] * (covariance[at, at] > 1e-9)
        chi2 += _over(scores[at] ** 2, pivot)
        slopes = _over(covariance[at], pivot)
        scores, covariance = scores - slopes * scores[at], covariance - slopes[:, None] * covariance[at]
    return float(np.mean(chi2 >= chi2[0] * (1 - 1e-9)))


def _shuffles(groups: Codes, strata: Codes) -> list[Codes]:
    """For each group but the largest: its own rows, over others drawn by Floyd's sampling. `strata` rise."""
    smaller = np.argsort(np.bincount(groups), stable=True)[:-1]
    members, random = np.flatnonzero(np.isin(groups, smaller)), np.random.default_rng(0)
    count = SHUFFLES if len(smaller) == 1 else SHUFFLES_OF_SEVERAL
    drawn, own = np.tile(members[:, None], count + 1), strata[members]
    for place, stratum in enumerate(own):
        last = strata.searchsorted(stratum, "right") - (own[place:] == stratum).sum()
        picks = random.integers(strata.searchsorted(stratum), last + 1, size=count)
        drawn[place, 1:] = np.where((drawn[:place, 1:] == picks).any(axis=0), last, picks)
    # Floyd's draws are a random set, but not in a random order.
    for stratum in np.unique(own) if len(smaller) > 1 else ():
        drawn[own == stratum, 1:] = random.permuted(drawn[own == stratum, 1:], axis=0)
    return [drawn[groups[members] == group].T for group in smaller]


def _squares_at_risk(sets: RiskSets, strata: Codes, drawn: Codes, values: Floats) -> Floats:
    """For each group that was drawn, the sum of the slots' values times the square of its number at risk.

    Between two of its members' marks, that number is a count plus a multiple of the chance of being followed.
    """
    ones, multiples = np.ones(len(strata)), np.zeros(len(strata))
    marks = [
        (sets.starts[strata] if sets.before is None else sets.before, ones, 0 * ones),
        (sets.last, -ones, multiples),
    ]
    if lingers := len(sets.lingering) > 0:
        multiples[sets.lingering] = 1 / sets.followed_then
        marks.append((sets.ends[strata] - 1, 0 * ones, -multiples))
    slots, counts, weights = map(np.concatenate, zip(*marks, strict=True))
    order = np.argsort(slots, stable=True)
    ranks = np.argsort(order).astype(np.int32).reshape(len(marks), -1)
    passed = np.sort(np.hstack([*ranks[:, drawn]]), axis=1)

    def between(amounts: Floats) -> Floats:
        return np.diff(amounts.cumsum()[slots[order]].take(passed))

    count = counts[order].take(passed[:, :-1]).cumsum(axis=1)
    squares = count**2 * between(values)
    if lingers:
        weight = weights[order].take(passed[:, :-1]).cumsum(axis=1)
        squares += weight * (2 * count * between(values * sets.followed) + weight * between(values * sets.followed**2))
    return squares.sum(axis=1)


def _log_rank(at_risk: Floats, events: Floats) -> Excess:
    everyone, total = at_risk.sum(axis=0), events.sum(axis=0)
    shares, spread = at_risk / everyone, total * (everyone - total) / np.maximum(everyone - 1, 1)
    return Excess(events.sum(axis=1) - shares @ total, np.diag(shares @ spread) - (shares * spread) @ shares.T)


def _over(numerator: Floats, denominator: Floats) -> Floats:
    return np.divide(
        numerator, denominator, out=np.zeros(np.broadcast(numerator, denominator).shape), where=denominator > 0
    )


def _gray(at_risk: Floats, events: Floats, others: Floats) -> Excess:
    """Arrays are groups by times. The variance is taken under the pooled incidence, as in R's cmprsk."""
    free = np.cumprod(1 - _over(events + others, at_risk), axis=1)
    free_before = np.column_stack([np.ones(len(free)), free[:, :-1]])
    gains, followed, total = free_before * _over(events, at_risk), _over(at_risk, free_before), events.sum(axis=0)
    remaining, everyone = followed * (1 - gains.cumsum(axis=1) + gains), followed.sum(axis=0)
    steps = total / everyone
    spared = 1 - steps.cumsum()
    covariance = np.zeros((len(free), len(free)))
    for group, own in enumerate(followed):
        checkpoint()
        direct = own * ((np.arange(len(free)) == group)[:, None] - followed / everyone)
        accrued = np.cumsum(direct * _over(steps, spared + steps), axis=1)
        later, ratio = accrued[:, -1:] - accrued, _over(spared, free[group])
        first, second = direct + (1 - ratio) * later, ratio * later
        untied = 1 - _over(np.maximum(total - 1, 0), everyone * free_before[group] - 1)
        covariance += (first * untied * _over(steps, own)) @ first.T
        untied = 1 - _over(np.maximum(others[group] - 1, 0), at_risk[group] - 1)
        covariance += (second * untied * _over(others[group], own**2)) @ second.T
    return Excess(events.sum(axis=1) - _over(remaining, remaining.sum(axis=0)) @ total, covariance)
