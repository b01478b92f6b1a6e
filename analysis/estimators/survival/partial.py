"""Cox's partial likelihood, and its residuals."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.parallel import in_parallel
from analysis.estimators.algebra import Floats, gram, over_blocks
from analysis.estimators.newton import Evaluation, longest_move
from analysis.estimators.separation import separated_rows
from analysis.estimators.survival.risk_sets import Mask, RiskSets, sums_by

MANY_ROWS, MODELS_AT_ONCE = 50_000, 6
MOST_CONSTRAINT_CELLS = 100_000_000


class Partial:
    """`x` has no intercept. Efron's method takes a growing share of the tied events out of their risk set."""

    def __init__(self, x: Floats, sets: RiskSets, efron: bool) -> None:
        self.x, self.sets, self.efron = x, sets, efron
        spells = sets.spells
        self.observed = spells.counts * spells.event
        if not efron:
            tied = np.sign(sets.events).astype(np.intp)
        elif spells.has_sampling_weights:
            tied = np.bincount(sets.last[sets.rows], minlength=sets.size)
        else:
            tied = np.round(sets.events).astype(np.intp)
        # The likelihood has a factor for each of these: its slot, the share taken out, and its weight.
        self.tied, self.firsts = tied, np.cumsum(tied) - tied
        self.slots = np.repeat(np.arange(sets.size), tied)
        self.shares = (np.arange(len(self.slots)) - self.firsts[self.slots]) / tied[self.slots]
        self.weights = sets.events[self.slots] / tied[self.slots]

    def on(self, x: Floats) -> "Partial":
        return Partial(x, self.sets, self.efron)

    def by_slot(self, values: Floats) -> Floats:
        """From a value for each factor."""
        sums, has_factors = np.zeros(self.sets.size), self.tied > 0
        sums[has_factors] = np.add.reduceat(values, self.firsts[has_factors])
        return sums

    def at(self, coefficients: Floats) -> "Point":
        return Point(self, self.x @ coefficients)

    def evaluate(self, coefficients: Floats) -> Evaluation:
        point = self.at(coefficients)
        return point.loglik, point.residuals @ self.x, point.information()

    def evaluate_many(self, coefficients: Floats) -> tuple[Floats, Floats]:
        def of_some(some: Floats) -> tuple[list[float], Floats]:
            rows, logliks = np.dot(some, self.x.T), []
            for row in rows:
                point = Point(self, row)
                logliks.append(point.loglik)
                np.subtract(self.observed, point.expected, out=row)
            return logliks, np.dot(rows, self.x)

        # Even batches, two at least, so that no core waits.
        batches = np.array_split(coefficients, 2 * (len(coefficients) // (2 * MODELS_AT_ONCE) + 1))
        logliks, gradients = zip(*self.spread(of_some, batches), strict=True)
        return np.concatenate(logliks), np.vstack(gradients)

    def spread(self, work: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
        """`map`, on every core where the rows are many."""
        return list(in_parallel(work, items) if len(self.x) > MANY_ROWS else map(work, items))

    def longest_move(self, step: Floats) -> float:
        return longest_move(self.x, step)

    def separated(self) -> Mask:
        return self._separated

    def separated_along(self, step: Floats) -> Mask | None:
        return self._separated if self._separated.any() else None

    @cached_property
    def _separated(self) -> Mask:
        rows, signs = self.constraints
        return separated_rows(rows, signs) if len(rows) else np.zeros(0, bool)

    @cached_property
    def constraints(self) -> tuple[Floats, Floats]:
        """For `separated_rows`: an event less a rival at risk, for enough pairs that the others follow.

        One event stands for each slot. While each is at risk in the slot before, they are ranked, and a rival need be
        compared only with the last that it meets.
        """
        sets, first = self.sets, np.zeros(self.sets.size, np.intp)
        first[sets.last[sets.rows]] = sets.rows
        stratum = sets.starts.searchsorted(sets.last, "right") - 1
        before, last = sets.starts[stratum] if sets.before is None else sets.before, sets.last.copy()
        last[sets.lingering] = sets.ends[stratum[sets.lingering]] - 1
        slots = np.flatnonzero(sets.events)
        breaks = slots[before[first[slots]] >= slots - 1] - 1
        rivals = np.flatnonzero(before < last)
        low, high = breaks.searchsorted(before[rivals], "right"), breaks.searchsorted(last[rivals])
        counts = high - low
        if counts.sum() * self.x.shape[1] > MOST_CONSTRAINT_CELLS:
            return self.x[:0], np.zeros(0)
        crossed = breaks[np.arange(counts.sum()) + np.repeat(low - np.cumsum(counts) + counts, counts)]
        # An event is tied with the others of its slot, and so stands for them in the slot before.
        earlier = sets.rows[before[sets.rows] < sets.last[sets.rows] - 1]
        winners = first[np.concatenate([last[rivals], crossed, sets.last[earlier] - 1])]
        losers = np.concatenate([rivals, np.repeat(rivals, counts), earlier])
        signs = np.ones(len(losers))
        signs[: len(rivals)] = ~sets.spells.event[rivals]
        return self.x[winners] - self.x[losers], signs


@dataclass(frozen=True, eq=False)
class Point:
    """The partial likelihood at these linear predictors."""

    partial: Partial
    predictors: Floats

    @cached_property
    def relative(self) -> Floats:
        return np.exp(self.predictors)

    @cached_property
    def _weighted(self) -> Floats:
        weights = self.partial.sets.spells.weights
        return self.relative if weights is None else self.relative * weights

    @cached_property
    def denominators(self) -> Floats:
        partial = self.partial
        at_risk, failing = partial.sets.totals(self._weighted)
        return at_risk.repeat(partial.tied) - failing.repeat(partial.tied) * partial.shares

    @cached_property
    def loglik(self) -> float:
        loglik = self.partial.observed @ self.predictors - self.partial.weights @ np.log(self.denominators)
        return float(loglik) if np.isfinite(loglik) else -np.inf

    def moments(self, power: int, count: int) -> list[Floats]:
        """By slot, the sums of the weight over this power of the denominator, times the first powers of the share."""
        partial, terms, sums = self.partial, self.partial.weights / self.denominators**power, []
        for _ in range(count):
            sums.append(partial.by_slot(terms))
            terms *= partial.shares
        return sums

    @cached_property
    def hazards(self) -> list[Floats]:
        """Each slot's baseline hazard, and the part of it that its own events are spared."""
        return self.moments(1, 2)

    @cached_property
    def squares(self) -> list[Floats]:
        return self.moments(2, 3)

    def _expected(self, scale: Floats | float) -> Floats:
        whole, spared = self.hazards
        return self.partial.sets.accrued(scale * whole, -scale * spared) * self._weighted

    @cached_property
    def expected(self) -> Floats:
        """Each row's expected events, times its weight."""
        return self._expected(1)

    @property
    def residuals(self) -> Floats:
        """The martingale residuals, times the weights."""
        return self.partial.observed - self.expected

    def scaled_residuals(self, scale: Floats) -> Floats:
        """With each slot's share multiplied by `scale`."""
        return self.partial.observed * scale[self.partial.sets.last] - self._expected(scale)

    @cached_property
    def sums(self) -> tuple[Floats, Floats]:
        """Columns by slots: their sums, weighted by relative risk, over those at risk and those who have the event."""
        partial, weighted = self.partial, self._weighted
        sums = np.array(partial.spread(lambda column: partial.sets.totals(column * weighted), partial.x.T))
        sums = sums.reshape(-1, 2, partial.sets.size)
        return sums[:, 0], sums[:, 1]

    @cached_property
    def drifts(self) -> tuple[Floats, Floats]:
        """Like `hazards`, each times the mean of each column among those at risk."""
        (at_risk, failing), (plain, once, twice) = self.sums, self.squares
        return plain * at_risk - once * failing, once * at_risk - twice * failing

    @cached_property
    def means(self) -> Floats:
        """Columns by slots: what each slot's events were expected to have."""
        (at_risk, failing), (whole, spared), events = self.sums, self.hazards, self.partial.sets.events
        return (whole * at_risk - spared * failing) / np.where(events > 0, events, 1)

    def information(self, scale: Floats | None = None) -> Floats:
        """With `scale`, which is not negative, each slot's share is multiplied by it."""
        (at_risk, failing), (whole, spared) = self.sums, self.drifts
        if scale is not None:
            whole, spared = whole * scale, spared * scale
        expected = self.expected if scale is None else self._expected(scale)

        def of_slots(slots: slice) -> tuple[Floats]:
            return (whole[:, slots] @ at_risk[:, slots].T - spared[:, slots] @ failing[:, slots].T,)

        return gram(self.partial.x, np.maximum(expected, 0)) - over_blocks(whole.T, of_slots)[0]

    def schoenfeld(self, rows: NDArray[np.intp]) -> Floats:
        """These events by columns."""
        return self.partial.x[rows] - self.means.T[self.partial.sets.last[rows]]

    @cached_property
    def scores(self) -> Floats:
        """Rows by columns, for one patient of each row."""
        return self.scaled_scores(None)

    def scaled_scores(self, scale: Floats | None) -> Floats:
        """With each slot's share multiplied by `scale`."""
        partial, sets, (whole, spared), means = self.partial, self.partial.sets, self.drifts, self.means
        residuals, scores = self.residuals, np.empty(partial.x.shape, order="F")
        if scale is not None:
            whole, spared, means = whole * scale, spared * scale, means * scale
            residuals = self.scaled_residuals(scale)
        residuals, slots = residuals / sets.spells.counts, sets.last[sets.rows]

        def fill(index: int) -> None:
            column = scores[:, index]
            np.multiply(self.relative, sets.accrued(whole[index], -spared[index]), out=column)
            column += partial.x[:, index] * residuals
            column[sets.rows] -= means[index].take(slots)
            if len(sets.lingering) and scale is None:
                column += self._through_censoring(index)

        partial.spread(fill, range(partial.x.shape[1]))
        return scores

    def _through_censoring(self, index: int) -> Floats:
        """What each row does to a column's score by changing the estimated chances of censoring.

        A patient with a competing event and a later slot of their stratum pull on each censoring between the two.
        """
        sets, censoring, rows = self.partial.sets, self.partial.sets.censoring, self.partial.sets.lingering
        risks, slots, x = self._weighted[rows] / sets.followed_then, sets.last[rows], self.partial.x[rows, index]
        hazard, drift = own = sets.followed * np.array([self.hazards[0], self.drifts[0][index]])
        later_hazard, later_drift = (sets.running(own, backwards=True) - own)[:, slots]
        gone = np.array([sums_by(slots, each, sets.size) for each in (risks, risks * x)])
        total, moment = sets.running(gone) - gone
        begun = sums_by(censoring.last[rows] + 1, risks * (x * later_hazard - later_drift), censoring.size + 1)
        ended = sums_by(sets.censorings_by_then, moment * hazard - total * drift, censoring.size + 1)
        pull = np.cumsum(begun - ended)[:-1]
        pull /= censoring.at_risk
        return censoring.accrued(-pull * censoring.hazards, pull)
