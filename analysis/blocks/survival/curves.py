"""Survival or cumulative incidence by group: the figure, and the tables that read it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import Groups
from analysis.blocks.survival.times import time_axis
from analysis.core.memory import cached_property
from analysis.core.text import Text, compose, msg
from analysis.data.clock import Scale
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.estimators.proportions import effective_trials, newcombe, newcombe_p, shares_test, wilson
from analysis.estimators.survival.curves import Incidence
from analysis.models.time_to_event import Hazard
from analysis.results.fields import P, interval
from analysis.results.figure import Axis, AxisRow, AxisTable, Band, Figure, Layer, Line, Note, Points
from analysis.results.table import Absent, Field, ResultTable

# More marks than this would only thicken the line.
MOST_MARKS = 1_500
GROUP = Field("group", msg("Group"), "text")
NOT_FOLLOWED = Absent(msg("not followed"))


@dataclass(frozen=True)
class CurveScale:
    """Whether risks are shown as they are, or as survival."""

    outcome: Hazard
    rising: bool

    @property
    def title(self) -> Text:
        if self.rising:
            return msg("Cumulative incidence")
        return msg("Survival") if self.outcome.is_death else msg("Event-free survival")

    def of(self, risk: Any, low: Any, high: Any) -> tuple[Any, Any, Any]:
        return (risk, low, high) if self.rising else (1 - risk, 1 - high, 1 - low)

    def cells(self, risk: float, low: float, high: float) -> dict[str, Any]:
        return dict(zip(("estimate", "low", "high"), self.of(risk, low, high), strict=True))

    def axis(self, highest: float) -> Axis:
        top = min(1, np.ceil(highest * 10.5) / 10) if self.rising and highest > 0 else 1
        return Axis(self.title, limits=(0, top), percent=True)


@dataclass(frozen=True, eq=False)
class GroupCurves:
    """The sample's weights may be sampling weights, such as those of a propensity score."""

    sample: Sample
    outcome: Hazard
    groups: Groups
    # Cumulative incidence, even where nothing competes.
    rising: bool = False

    @cached_property
    def reading(self) -> CurveScale:
        return CurveScale(self.outcome, self.rising or self.outcome.competing is not None)

    @cached_property
    def each(self) -> list[Incidence]:
        spells = self.outcome.spells(self.sample.weights)
        return [Incidence(spells.take(rows)) for rows in self.groups.rows]

    @property
    def common_end(self) -> float:
        """Every curve is known until then."""
        last = max(curve.end for curve in self.each)
        return min(last if curve.is_known(last) else curve.end for curve in self.each)

    def cells_at(self, group: int, time: float) -> dict[str, Any]:
        curve = self.each[group]
        if not curve.is_known(time):
            return {"estimate": NOT_FOLLOWED}
        return self.reading.cells(*(each[curve.step(time)] for each in (curve.risk, *curve.limits)))

    def figure(self, notes: Sequence[Text] = (), until: float | None = None, *, bands: bool = True) -> Figure:
        start, end = min(curve.start for curve in self.each), until or max(curve.end for curve in self.each)
        drawn = [layer for group in range(len(self.groups)) for layer in self._layers(group, end)]
        layers = [
            *(one for one in drawn if bands and isinstance(one, Band)),
            *(one for one in drawn if not isinstance(one, Band)),
        ]
        tops = (np.fmax(curve.risk, curve.limits[1] * bands)[: curve.step(end) + 1].max() for curve in self.each)
        rows = (
            AxisRow(title, lambda time, curve=curve: compose("{n:integer}", n=curve.at_risk(time)), colour)  # type: ignore[misc]
            for colour, (title, curve) in enumerate(zip(self.groups.titles, self.each, strict=True))
        )
        competes = self.outcome.competing is not None
        return Figure(
            "curves",
            (
                msg("Cumulative incidence of {outcome}", outcome=self.outcome.subject)
                if competes
                else msg("Kaplan–Meier curves: {outcome}", outcome=self.outcome.subject)
            ),
            time_axis(self.outcome, start, end),
            self.reading.axis(max(tops)),
            (*layers, *[Note(tuple(notes))] * bool(notes)),
            msg(
                "Each step is an event, and each tick a patient whose follow-up ended without one. Bands are 95% "
                "intervals. Where few are left at risk, the curve is uncertain."
            ),
            wide=True,
            below=AxisTable(tuple(rows), msg("Number at risk")),
            coloured_by=self.groups.colours,
        )

    def _layers(self, group: int, end: float) -> Iterator[Layer]:
        curve, rows = self.each[group], self.groups.rows[group]
        last, spells = int(curve.step(end)), curve.spells
        steps = np.append(np.arange(last + 1), last)
        x = np.append(curve.times[: last + 1], min(end, curve.end))
        y, low, high = self.reading.of(*(each[steps] for each in (curve.risk, *curve.limits)))
        shown, name = spells.time <= end, self.groups.full_titles[group] if len(self.groups) > 1 else None
        ended = spells.ended & shown
        members = replace(self.sample.members.take(rows[ended]), owner=curve.sets.last[ended])
        yield Band(x, np.where(np.isnan(low), y, low), np.where(np.isnan(high), y, high), steps=True, colour=group)
        yield Line(x, y, steps=True, colour=group, name=name, members=members, hover=partial(self._hover, group, x))
        censored = np.flatnonzero(~spells.ended & shown & self.outcome.is_last[rows])
        if 0 < len(censored) <= MOST_MARKS:
            times = spells.time[censored]
            yield Points(
                times,
                y[curve.step(times)],
                marker="tick",
                colour=group,
                members=self.sample.members.take(rows[censored]),
                hover=lambda mark: (msg("Censored"), *self._hover(group, times, mark)),
            )

    def _hover(self, group: int, times: Floats, item: int) -> tuple[Text, ...]:
        time = float(times[item])
        cells = self.cells_at(group, time)
        value = msg("{measure}: {estimate:percent}", measure=self.reading.title, **cells)
        limits = [msg("95% CI {low:percent} to {high:percent}", **cells)] * bool(np.isfinite(cells["low"]))
        at_risk = msg(
            "From {time}: {n:integer} at risk", time=self.outcome.duration(time), n=self.each[group].at_risk(time)
        )
        return at_risk, value, *limits

    def times_table(self, times: Sequence[float]) -> ResultTable:
        rows = [
            {"time": time, "group": title, "at_risk": curve.at_risk(time), **self.cells_at(group, time)}
            for time in times
            for group, (title, curve) in enumerate(zip(self.groups.full_titles, self.each, strict=True))
        ]
        when = Field("time", self.outcome.time_title, "exact")
        if any(map(self.outcome.clock.in_years, times)):
            when = Field("when", msg("Time"), "text")
            rows = [{**row, "when": self.outcome.duration(row["time"])} for row in rows]
        fields = (
            when,
            *[GROUP] * (len(self.groups) > 1),
            Field("at_risk", msg("At risk"), "integer"),
            Field("estimate", self.reading.title, "percent"),
            interval("percent"),
        )
        reading = msg("The curves, read at these times. Patients followed for less count for as long as they were.")
        return ResultTable(
            "at_times", msg("{measure} at chosen times", measure=self.reading.title), fields, rows, reading
        )

    @property
    def title(self) -> Text:
        if len(self.groups) > 1:
            return msg("Time to {outcome}, by {name}", outcome=self.outcome.subject, name=self.groups.name)
        return msg("Time to {outcome}", outcome=self.outcome.subject)

    @property
    def mean_title(self) -> Text:
        return msg("Restricted mean survival") if self.outcome.competing is None else msg("Mean time lost to the event")

    def restricted_means(self, horizon: float) -> tuple[Floats, Floats]:
        """With their standard errors."""
        lost, se = np.array([curve.time_lost(horizon)[:2] for curve in self.each]).T
        start = min(curve.start for curve in self.each)
        return horizon - start - lost if self.outcome.competing is None else lost, se

    def _shares(self, horizon: float) -> tuple[float, Floats, Floats]:
        """The time to the horizon, each mean's share of it, and as many trials as give that share its error.

        Near 0 or the horizon, a small group's mean is as skewed as a proportion, and t intervals cover 82%.
        """
        span, (means, errors) = horizon - min(curve.start for curve in self.each), self.restricted_means(horizon)
        shares, sizes = np.clip(means / span, 0, 1), np.array([len(rows) for rows in self.groups.rows], np.float64)
        return span, shares, effective_trials(shares, errors / span, sizes)

    def mean_difference(self, horizon: float, group: int, reference: int) -> dict[str, Any]:
        (span, shares, trials), errors = self._shares(horizon), self.restricted_means(horizon)[1]
        both = (shares[group], shares[reference]), (trials[group], trials[reference])
        gap, se = newcombe(*both), np.hypot(errors[group], errors[reference])
        limits = {"low": span * gap.low, "high": span * gap.high}
        return {"estimate": span * gap.value, "se": se, **limits, "p": newcombe_p(*both)}

    def mean_scale(self, horizon: float) -> Scale:
        """That of the horizon. A difference of means is a small part of a year."""
        scale = self.outcome.clock.scale_of([horizon])
        return replace(scale, style=scale.style and "z.2f")

    def means_test(self, horizon: float) -> Test:
        return shares_test(*self._shares(horizon)[1:])

    def means_table(self, horizon: float, reference: int) -> ResultTable:
        titles, (span, shares, trials) = self.groups.full_titles, self._shares(horizon)
        figures = *self.restricted_means(horizon), *wilson(shares * trials, trials)
        rows = [
            {"group": title, "estimate": mean, "se": se, "low": span * low, "high": span * high}
            for title, mean, se, low, high in zip(titles, *figures, strict=True)
        ]
        rows += [
            {
                "group": compose("{a} − {b}", a=title, b=titles[reference]),
                **self.mean_difference(horizon, group, reference),
            }
            for group, title in enumerate(titles)
            if group != reference
        ]
        scale = self.mean_scale(horizon)
        rows, style = [scale.cells(row, "estimate", "se", "low", "high") for row in rows], scale.style or "number"
        fields = (
            GROUP,
            Field(scale.key("estimate"), scale.titled(msg("Mean")), style),
            Field(scale.key("se"), msg("SE"), style),
            replace(interval(style), key=scale.key("low"), upper=scale.key("high")),
            *[P] * (len(titles) > 1),
        )
        reading = msg(
            "The area under each curve up to the horizon: a time, on average for one patient. It needs no proportional "
            "hazards. Choose the horizon on clinical grounds, before looking at the curves."
        )
        title = msg("{measure}, up to {time}", measure=self.mean_title, time=self.outcome.duration(horizon))
        return ResultTable("restricted_mean", title, fields, rows, reading)
