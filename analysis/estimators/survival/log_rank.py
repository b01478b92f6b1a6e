"""Tests between groups' curves: the log-rank test and, with competing events, Gray's (1988)."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, independent_columns, inverse
from analysis.estimators.fit import Test
from analysis.estimators.survival.risk_sets import Codes, RiskSets, Spells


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
