"""The risk of an event over time: Aalen and Johansen's, which is 1 − Kaplan–Meier where nothing competes."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.survival.risk_sets import RiskSets, Spells

HALF = 0.5
ROUNDING = 1e-9


class Incidence:
    """Of one group. Arrays have a value for each step, the origin first.

    Variances are Greenwood's or, under sampling weights, the infinitesimal jackknife's.
    """

    def __init__(self, spells: Spells) -> None:
        self.spells = spells
        self.sets = sets = RiskSets(replace(spells, event=spells.ended, competing=None, strata=None))
        self.start = 0.0 if spells.entry is None else float(spells.entry.min())
        self.times, self.end = np.append(self.start, sets.times[1:]), float(spells.time.max())
        self._inverse = np.append(0, 1 / sets.at_risk[1:])
        self._own = sets.totals(spells.counts * spells.event)[1] * self._inverse
        self._free = np.append(1, sets.survival[:-1])
        self._stay = np.divide(1, 1 - sets.hazards, out=np.zeros(sets.size), where=sets.hazards < 1 - ROUNDING)
        self.risk = np.minimum(np.cumsum(self._free * self._own), 1)

    def step(self, time: Any) -> Any:
        return np.maximum(self.sets.times.searchsorted(time, "right") - 1, 0)

    def is_known(self, time: float) -> bool:
        """Beyond the last patient, the curve is known only if nobody was left."""
        return self.start <= time and (time <= self.end or self.sets.survival[-1] < ROUNDING)

    @cached_property
    def _leaving(self) -> tuple[Floats, Floats]:
        order = np.argsort(self.spells.time)
        return self.spells.time[order], np.append(0, self.spells.counts[order].cumsum())

    def at_risk(self, time: float) -> float:
        (times, gone), entry = self._leaving, self.spells.entry
        entered = (
            gone[-1]
            if entry is None
            else self.spells.counts @ ((entry < time) | ((entry == time) & (time == self.start)))
        )
        return float(entered - gone[times.searchsorted(time)])

    def _covariances(self, first: tuple[Floats, Floats], second: tuple[Floats, Floats]) -> Floats:
        """At each step, of two sums of a × (the event's hazard) + b × (the hazard of any end), given as (a, b)."""
        (a, b), (c, d), own, both = first, second, self._own, self.sets.hazards
        if not self.spells.has_sampling_weights:
            moment = own * (a * c + a * d + b * c) + both * b * d
            return np.cumsum((moment - (a * own + b * both) * (c * own + d * both)) * self._inverse)
        sets, squares = self.sets, self.spells.counts**2
        left = np.bincount(sets.last, squares * self._influence(*first) * self._influence(*second), sets.size).cumsum()
        x, y = (np.cumsum((u * own + v * both) * self._inverse) for u, v in (first, second))
        x0, y0 = (0 if sets.before is None else each[sets.before] for each in (x, y))

        def staying(values: Floats) -> Floats:
            return np.append(sets.totals(values)[0][1:], 0)

        mixed = x * staying(squares * y0) + y * staying(squares * x0)
        return left + x * y * staying(squares) - mixed + staying(squares * x0 * y0)

    def _influence(self, a: Floats, b: Floats) -> Floats:
        sets = self.sets
        expected = (a * self._own + b * sets.hazards) * self._inverse
        return sets.accrued(-expected, b * self._inverse) + self.spells.event * (a * self._inverse)[sets.last]

    @cached_property
    def se(self) -> Floats:
        direct, later = (self._free, self.risk * self._stay), (0 * self._stay, self._stay)
        crossed, risk = self._covariances(direct, later), self.risk
        variance = self._covariances(direct, direct) - 2 * risk * crossed + risk**2 * self._covariances(later, later)
        return np.sqrt(np.maximum(variance, 0))

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        return log_log_limits(self.risk, self.se)

    def _functional(self, amounts: Floats) -> tuple[float, float, Floats]:
        """The sum of the steps' risks times these amounts; its standard error; and each row's influence on it."""
        total, area = (np.cumsum(each[::-1])[::-1] for each in (amounts, amounts * self.risk))
        form = self._free * total, (self.risk * total - area) * self._stay
        return float(area[0]), float(np.sqrt(max(self._covariances(form, form)[-1], 0))), self._influence(*form)

    def risk_at(self, time: float) -> tuple[float, float, Floats]:
        """With its standard error, and its derivative in each row's weight."""
        return self._functional((np.arange(len(self.times)) == self.step(time)).astype(np.float64))

    def time_lost(self, horizon: float) -> tuple[float, float, Floats]:
        """The area under the risk up to the horizon, like `risk_at`. The restricted mean is the rest."""
        return self._functional(np.diff(np.minimum(self.times, horizon), append=horizon))

    def median(self) -> tuple[float, float, float]:
        """With its limits, NaN where they are not reached."""
        low, high = self.limits
        return self._halfway(self.risk), self._halfway(high), self._halfway(low)

    def _halfway(self, risks: Floats) -> float:
        """As in R, the middle of a step that lies exactly at one half."""
        reached, passed = np.flatnonzero(risks >= HALF - ROUNDING), np.flatnonzero(risks > HALF + ROUNDING)
        if not len(reached):
            return np.nan
        return float(self.times[reached[0]] + (self.times[passed[0]] if len(passed) else self.end)) / 2


def log_log_limits(risk: Floats, se: Floats) -> tuple[Floats, Floats]:
    """NaN at a risk of 0 or 1, where the standard error vanishes."""
    with np.errstate(all="ignore"):
        free = np.where((risk > 0) & (risk < 1 - ROUNDING), 1 - risk, np.nan)
        spread = np.exp(Z95 * se / (free * np.log(free)))
        return 1 - free**spread, 1 - free ** (1 / spread)


def median_follow_up(spells: Spells) -> float:
    """By the reverse Kaplan–Meier method, of rows that are whole follow-ups."""
    return Incidence(Spells(spells.time, ~spells.ended, spells.entry, weights=spells.weights)).median()[0]
