"""Each group's follow-up in figures, and the tests between groups."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.survival.curves import GROUP, GroupCurves
from analysis.core.memory import cached_property
from analysis.core.text import Text, msg
from analysis.data.clock import Scale
from analysis.data.follow_up import DAYS
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import exact_limits
from analysis.estimators.fit import Test
from analysis.estimators.means import holm
from analysis.estimators.survival.log_rank import Excess, excess, needs_shuffles, shuffled_p
from analysis.estimators.survival.risk_sets import Codes, Spells
from analysis.results.fields import DF, N, P, interval, test_cells
from analysis.results.table import Absent, Field, ResultTable

NOT_REACHED = msg("not reached")
CHI2 = Field("statistic", "χ²", "statistic")
EVENTS = Field("events", msg("Events"), "integer")
MOST_PAIRED = 8
SHUFFLED = msg("Where a group was small, p was found by permutation.")


def reached(time: float) -> float | Absent:
    return Absent(NOT_REACHED) if np.isnan(time) else time


def time_style(times: Floats) -> str:
    return "number" if (times % 1).any() else "short"


def median_scale(curves: GroupCurves) -> Scale:
    return curves.outcome.clock.scale_of(curve.median()[0] for curve in curves.each)


def groups_table(curves: GroupCurves, ratios: list[dict[str, Any]], ratio_title: Text) -> ResultTable:
    """`ratios` has each group's cells, or none."""
    outcome, rows, scale = curves.outcome, list[dict[str, Any]](), median_scale(curves)
    for group, (title, curve) in enumerate(zip(curves.groups.full_titles, curves.each, strict=True)):
        spells, (median, low, high) = curve.spells, curve.median()
        counts: dict[str, Any] = {
            "n": outcome.headcount(curves.groups.codes == group, None),
            "events": int(spells.event.sum()),
        }
        if spells.competing is None:
            counts |= {"median": reached(median), "median_low": reached(low), "median_high": reached(high)}
            counts = scale.cells(counts, "median", "median_low", "median_high")
        else:
            counts["competing"] = int(spells.competing.sum())
        rows.append({"group": title, **counts, **(ratios[group] if ratios else {})})
    fields = [GROUP, N, EVENTS]
    if outcome.competing is None:
        style = scale.style or time_style(outcome.time)
        limits = replace(interval(style), key=scale.key("median_low"), upper=scale.key("median_high"))
        fields += Field(scale.key("median"), scale.titled(msg("Median")), style), limits
    else:
        fields.append(Field("competing", msg("Competing events"), "integer"))
    if ratios:
        fields.append(
            Field(
                "estimate",
                msg("{measure} (95% CI)", measure=ratio_title),
                "ratio",
                beside=Field("low", "", "ratio", "high"),
            )
        )
    reading = msg(
        "The median is the time by which half have had the event. It is not reached while the curve, or the limit of "
        "its band, stays short of one half."
    )
    return ResultTable("groups", curves.title, tuple(fields), rows, reading)


def rates_table(curves: GroupCurves) -> ResultTable:
    outcome, rows = curves.outcome, list[dict[str, Any]]()
    years = DAYS[outcome.scale] / DAYS["years"] if outcome.scale else 1
    for title, own in zip(curves.groups.full_titles, curves.groups.rows, strict=True):
        events, time = outcome.values[own].sum(), outcome.exposure[own].sum() * years
        rate, low, high = np.array([events, *exact_limits(events)]) * 100 / time
        rows.append({"group": title, "events": events, "time": time, "rate": rate, "low": low, "high": high})
    titles = (
        (msg("Person-years"), msg("Per 100 person-years"))
        if outcome.scale
        else (msg("Time at risk"), msg("Per 100 units of time"))
    )
    fields = GROUP, EVENTS, Field("time", titles[0], "precise"), Field("rate", titles[1]), interval()
    reading = msg("Events over the time at risk, with exact Poisson limits. A rate averages over the whole follow-up.")
    notes = () if outcome.scale else (msg("For person-years, give the time its unit in the Variables tab."),)
    return ResultTable("rates", msg("Incidence rates"), fields, rows, reading, notes)


@dataclass(frozen=True, eq=False)
class Tests:
    curves: GroupCurves
    # Gray's test, where events compete; otherwise those are censored.
    of_incidence: bool

    @property
    def name(self) -> Text:
        if self.curves.outcome.strata is None:
            return msg("Gray’s test") if self.is_gray else msg("Log-rank test")
        return msg("Stratified Gray’s test") if self.is_gray else msg("Stratified log-rank test")

    @property
    def is_gray(self) -> bool:
        return self.of_incidence and self.curves.outcome.competing is not None

    @cached_property
    def _spells(self) -> Spells:
        spells = self.curves.outcome.spells()
        return spells if self.is_gray else replace(spells, competing=None)

    @cached_property
    def _excess(self) -> Excess:
        return excess(self._spells, self.curves.groups.codes)

    @cached_property
    def overall(self) -> Test:
        return self._excess.test()

    def _shuffled(self, spells: Spells, codes: Codes, test: Test) -> float | None:
        """The p by permutation, where a group is too small for the χ² law."""
        # The rows of a patient who changes group cannot be dealt out one by one.
        is_plain = self.curves.outcome.owners is None
        is_needed = test.df and needs_shuffles(codes)
        return shuffled_p(spells, codes) if is_plain and is_needed else None

    @cached_property
    def shuffled(self) -> float | None:
        return self._shuffled(self._spells, self.curves.groups.codes, self.overall)

    @property
    def p(self) -> float:
        """The one to report."""
        return self.overall.p if self.shuffled is None else self.shuffled

    @property
    def is_any_shuffled(self) -> bool:
        return self.shuffled is not None or (self.has_pairs and any(row["shuffled"] for row in self._pairs))

    @cached_property
    def doses(self) -> Floats | None:
        """For a trend over groups that have an order: their values, or their ranks."""
        factor = self.curves.groups.factor
        if factor is None or len(factor.levels) < 3:
            return None
        if all(not isinstance(level.name, str) for level in factor.levels):
            return np.array([level.value for level in factor.levels], np.float64)
        return np.arange(float(len(factor.levels))) if factor.ordered else None

    def table(self) -> ResultTable:
        rows = [{"test": self.name, **test_cells(self.overall)}]
        if self.shuffled is not None:
            rows.append({"test": msg("The same, by permutation: report this one, as a group is small"), "p": self.p})
        if self.doses is not None:
            rows.append({"test": msg("Trend across the groups"), **test_cells(self._excess.trend(self.doses))})
        reading = msg("A small p says that the curves differ. These tests lose power when the curves cross.")
        return ResultTable(
            "tests", msg("Tests between the curves"), (Field("test", msg("Test"), "text"), CHI2, DF, P), rows, reading
        )

    @property
    def has_pairs(self) -> bool:
        return 2 < len(self.curves.groups) <= MOST_PAIRED

    @cached_property
    def _pairs(self) -> list[dict[str, Any]]:
        codes, titles, rows = self.curves.groups.codes, self.curves.groups.full_titles, list[dict[str, Any]]()
        for first, second in combinations(range(len(titles)), 2):
            both = (codes == first) | (codes == second)
            spells, own = self._spells.take(both), (codes[both] == second).astype(np.intp)
            test = excess(spells, own).test()
            shuffled = self._shuffled(spells, own, test)
            pair = msg("{first} vs {second}", first=titles[first], second=titles[second])
            rows.append(
                {"pair": pair, "statistic": test.statistic, "p": shuffled or test.p, "shuffled": bool(shuffled)}
            )
        return rows

    def pairs_table(self) -> ResultTable:
        rows = [{key: row[key] for key in ("pair", "statistic", "p")} for row in self._pairs]
        tested = [row for row in rows if not np.isnan(row["p"])]
        for row, corrected in zip(tested, holm(np.array([row["p"] for row in tested])), strict=True):
            row["holm"] = corrected
        fields = Field("pair", msg("Groups"), "text"), CHI2, P, Field("holm", msg("p (Holm)"), "p")
        reading = msg("Report the last column: it allows for the number of comparisons.")
        return ResultTable(
            "pairs", msg("Groups compared two by two"), fields, rows, reading, (SHUFFLED,) * self.is_any_shuffled
        )
