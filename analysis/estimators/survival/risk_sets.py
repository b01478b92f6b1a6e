"""Who is at risk at each time of an event, and sums over them in time that grows only with the rows."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.pieces import rowwise
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats

Codes = NDArray[np.integer]
Mask = NDArray[np.bool_]

# Times closer than this share of their mean differ only by rounding, as in R.
ROUNDING = 1.5e-8
# Up to this many, strata are summed one by one, so that none takes on the rounding of a larger one.
FEW_STRATA = 200


@dataclass(frozen=True, eq=False)
class Spells:
    """Each row is followed over (entry, time], and then has the event, a competing one, or neither."""

    time: Floats
    event: Mask
    entry: Floats | None = None
    competing: Mask | None = None
    # Numbered from 0.
    strata: Codes | None = None
    # Whole numbers stand for repeated rows. Others are sampling weights.
    weights: Floats | None = None

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: NDArray[Any] | slice) -> "Spells":
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return Spells(**{name: part[rows] for name, part in parts.items() if part is not None})

    @cached_property
    def ended(self) -> Mask:
        return self.event if self.competing is None else self.event | self.competing

    @cached_property
    def counts(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    @cached_property
    def has_sampling_weights(self) -> bool:
        return self.weights is not None and not np.array_equal(self.weights, np.round(self.weights))

    def until(self, horizon: float) -> "Spells":
        within = self.time <= horizon
        competing = None if self.competing is None else self.competing & within
        return replace(self, time=np.minimum(self.time, horizon), event=self.event & within, competing=competing)


def sums_by(codes: Codes, values: Floats, size: int) -> Floats:
    return np.asarray(np.bincount(codes, values, size), np.float64)


def tied_by_rounding(times: Floats) -> Floats:
    """Each run of all but equal times takes its first value."""
    if np.array_equal(times, np.round(times)):
        return times
    values = np.unique(times)
    firsts = values[np.append(True, np.diff(values) > ROUNDING * np.abs(values).mean())]
    return times if len(firsts) == len(values) else firsts[firsts.searchsorted(times, "right") - 1]


class RiskSets:
    """A slot for each stratum and time of an event, in order. Each stratum opens with an empty slot, at −∞.

    A row is at risk in the slots after `before`, up to `last`. With `subdistribution`, those who had a competing event
    stay at risk afterwards, weighted by their chance of not having been censored since (Fine and Gray 1999).
    """

    def __init__(self, spells: Spells, *, subdistribution: bool = False) -> None:
        self.spells = spells
        self.rows = np.flatnonzero(spells.event)
        grid = np.append(-np.inf, np.unique(spells.time[self.rows]))
        self.last = _latest(grid, spells.time)
        self.before = None if spells.entry is None else np.minimum(_latest(grid, _entries(spells)), self.last)
        self.times, self.starts = grid, np.zeros(1, np.intp)
        if spells.strata is not None:
            offsets = spells.strata.astype(np.int64) * len(grid)
            openings = np.arange(spells.strata.max() + 1) * len(grid)
            keys = np.union1d(openings, (offsets + self.last)[self.rows])
            self.times, self.starts = grid[keys % len(grid)], keys.searchsorted(openings)
            self.last = _latest(keys, offsets + self.last)
            self.before = None if self.before is None else _latest(keys, offsets + self.before)
        self.size = len(self.times)
        self.ends = np.append(self.starts[1:], self.size)
        self._cells = 2 * self.last + spells.event
        self.events = np.bincount(self.last[self.rows], spells.counts[self.rows], self.size)
        self.lingering = np.flatnonzero(spells.competing if subdistribution and spells.competing is not None else ())
        if len(self.lingering):
            self.censoring = RiskSets(Spells(spells.time, ~spells.ended, weights=spells.weights))
            self.censorings_by_then = self.censoring.times.searchsorted(self.times, "right")
            self.followed = self.censoring.survival_before(self.times)
            self.followed_then = self.censoring.survival_before(spells.time[self.lingering])

    def running(self, values: Floats, *, backwards: bool = False) -> Floats:
        """Sums of slots, on the last axis, up to each slot of the same stratum, or from it on."""
        way = -1 if backwards else 1
        if len(self.starts) > FEW_STRATA:
            sums = values[..., ::way].cumsum(axis=-1)[..., ::way]
            firsts = self.ends - 1 if backwards else self.starts
            return sums - np.repeat((sums - values)[..., firsts], self.ends - self.starts, axis=-1)
        sums = np.empty(values.shape)
        for start, end in pairwise([*self.starts, self.size]):
            np.cumsum(values[..., start:end][..., ::way], axis=-1, out=sums[..., start:end][..., ::way])
        return sums

    def totals(self, values: Floats) -> tuple[Floats, Floats]:
        """For each slot, the sum of the rows' values over those at risk, and over those who have the event."""
        checkpoint()
        others, failing = sums_by(self._cells, values, 2 * self.size).reshape(-1, 2).T
        leaving = others + failing
        if self.before is not None:
            leaving -= sums_by(self.before, values, self.size)
        at_risk = self.running(leaving, backwards=True)
        if len(self.lingering):
            gone = sums_by(self.last[self.lingering], values[self.lingering] / self.followed_then, self.size)
            at_risk += self.followed * (self.running(gone) - gone)
        return at_risk, failing

    def accrued(self, values: Floats, at_event: Floats | None = None) -> Floats:
        """For each row, the sum of the slots' values while it is at risk, and of `at_event` at its own event."""
        checkpoint()
        sums = self.running(values)
        accrued = np.column_stack([sums, sums if at_event is None else sums + at_event]).take(self._cells)
        if self.before is not None:
            accrued -= sums[self.before]
        if len(self.lingering):
            weighted = self.followed * values
            later = self.running(weighted, backwards=True) - weighted
            accrued[self.lingering] += later[self.last[self.lingering]] / self.followed_then
        return accrued

    @cached_property
    def at_risk(self) -> Floats:
        return self.totals(self.spells.counts)[0]

    @cached_property
    def hazards(self) -> Floats:
        return np.divide(self.events, self.at_risk, out=np.zeros(self.size), where=self.events > 0).clip(max=1)

    @cached_property
    def survival(self) -> Floats:
        """Kaplan and Meier's, after each slot."""
        return np.concatenate([np.cumprod(1 - part) for part in np.split(self.hazards, self.starts[1:])])

    def survival_before(self, times: Floats) -> Floats:
        """Without strata."""
        return self.survival[np.maximum(self.times.searchsorted(times) - 1, 0)]


def _latest(grid: NDArray[Any], values: NDArray[Any]) -> NDArray[np.intp]:
    if len(values) > 4 * values.max() and values.min() >= 0 and np.array_equal(whole := values.astype(np.intp), values):
        # Whole days are few, so each is looked up once.
        return (grid.searchsorted(np.arange(whole.max() + 1), "right") - 1).take(whole)
    return rowwise(lambda piece: np.asarray(grid.searchsorted(piece, "right")) - 1, values)


def _entries(spells: Spells) -> Floats:
    """An event on the day of entry is kept: its patient is at risk that day, and so are all who enter first."""
    entry = spells.entry
    assert entry is not None
    early = (entry == entry.min()) | ((entry == spells.time) & spells.ended)
    return np.where(early, np.nextafter(entry, -np.inf), entry)
