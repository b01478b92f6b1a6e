"""What is read from the curves: their figures, the checks and the methods."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.building.links import open_model
from analysis.blocks.model.effect_blocks import effect_cells
from analysis.blocks.survival import proportional
from analysis.blocks.survival.checks import competing_notices, immortal_notices
from analysis.blocks.survival.curves import GroupCurves
from analysis.blocks.survival.times import round_time_before, round_times
from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Action, changed
from analysis.core.text import Message, Text, msg, plural
from analysis.data.levels import reference_index
from analysis.data.table import Table
from analysis.estimators.survival.curves import median_follow_up
from analysis.models.families.cox import COX, CoxModel, spell_methods
from analysis.procedures.time_to_event.survival.options import SurvivalOptions
from analysis.procedures.time_to_event.survival.tables import SHUFFLED, Tests
from analysis.results.evidence import ANYWHERE, shown_in
from analysis.results.result import Notice
from analysis.results.table import STYLE, Absent

USUAL_TIMES = 4
# A curve's tail starts where fewer than this many, and this share of its group, are at risk.
FEW_AT_RISK, FEW_SHARE = 10, 0.1
# A step there of this size is one that a reader would remark on.
LARGE_STEP = 0.1


@dataclass(frozen=True, eq=False)
class AnalysedCurves:
    options: SurvivalOptions
    curves: GroupCurves
    # None for a single curve.
    model: CoxModel | None

    @cached_property
    def tests(self) -> Tests:
        return Tests(self.curves, self.options.compares_incidence)

    @cached_property
    def reference(self) -> int:
        return 0 if self.curves.groups.factor is None else reference_index(self.curves.groups.factor)

    @cached_property
    def ratios(self) -> list[dict[str, Any]]:
        if (model := self.model) is None:
            return []
        name, levels = self.options.group, np.arange(float(len(self.curves.groups)))
        estimates = model.estimate(model.design.difference({name: levels}, {name: levels * 0 + self.reference}))
        cells = [effect_cells(model.outcome, estimates, index) for index in range(len(levels))]
        # The medians beside them are no ratios.
        cells = [{key: cell for key, cell in own.items() if key != STYLE} for own in cells]
        cells[self.reference] = {"estimate": Absent(msg("reference"))}
        return cells

    @cached_property
    def tail(self) -> float:
        """The last time at which every group has enough at risk."""
        ends = []
        for curve in self.curves.each:
            most = len(curve.spells) if curve.spells.entry is None else curve.sets.at_risk.max()
            times = np.unique(curve.spells.time)[-2 * FEW_AT_RISK :][::-1]
            ends.append(
                next((time for time in times if curve.at_risk(time) >= min(FEW_AT_RISK, FEW_SHARE * most)), times[-1])
            )
        return float(min(ends))

    @cached_property
    def horizon(self) -> float:
        curves, horizon = self.curves, self.options.horizon
        if horizon and horizon > curves.common_end:
            shorter = round_time_before(curves.outcome, curves.common_end)
            message = msg(
                "The horizon lies beyond the follow-up of a group, which ends at {time}.",
                time=curves.outcome.duration(curves.common_end),
            )
            label = msg("Use {time}", time=curves.outcome.duration(shorter))
            raise Refusal(message, replies=(Action(label, changed(self.options, horizon=shorter)),))
        return horizon or round_time_before(curves.outcome, self.tail)

    @cached_property
    def times(self) -> list[float]:
        start = min(curve.start for curve in self.curves.each)
        usual = [time for time in round_times(self.curves.outcome, self.tail, USUAL_TIMES) if time > start]
        return sorted(self.options.at) or usual or [self.tail]

    @cached_property
    def follow_up(self) -> float:
        return median_follow_up(self.curves.outcome.whole_spells())

    @cached_property
    def _proportionality(self) -> proportional.Proportionality | None:
        """Restricted means do not assume it."""
        return (
            proportional.proportionality(self.model) if self.model and self.options.compare == "hazard_ratio" else None
        )

    def notices(self, table: Table) -> Iterator[Notice]:
        options, curves, model = self.options, self.curves, self.model
        yield from competing_notices(curves.sample, options)
        yield from immortal_notices(
            table,
            options.spec,
            curves.outcome,
            lambda _, onset, landmark: changed(options, onset=onset, landmark=landmark),
        )
        if model is not None:
            firth = open_model(
                msg("Use Firth’s regression"), changed(model.spec, method="firth", hazard="cause_specific")
            )
            for notice in COX.notices(model):
                yield Notice(
                    notice.code, notice.finding, notice.why, "warning", (firth,) * (notice.code == "separation")
                )
            if (found := self._proportionality) and found.failing:
                restricted = changed(options, compare="restricted_mean", horizon=self.horizon)
                yield found.notice([Action(msg("Compare restricted means"), restricted)])
        if not curves.outcome.unit:
            finding = msg(
                "“{name}” has no unit, so times are printed without one.", name=curves.sample[options.time].title
            )
            why = msg("Give it in the Variables tab: days, weeks, months or years. Rates are then per person-year.")
            yield Notice("no_time_unit", finding, why, "info")
        end = options.until or np.inf
        if any(
            (np.diff(curve.risk) >= LARGE_STEP)[(self.tail < curve.times[1:]) & (curve.times[1:] <= end)].any()
            for curve in curves.each
        ):
            stop = round_time_before(curves.outcome, self.tail)
            finding = msg("After {time}, few patients are left at risk.", time=curves.outcome.duration(self.tail))
            why = msg("One event then moves a curve by ten points or more. Do not read anything into its end.")
            label = msg("Stop the curves at {time}", time=curves.outcome.duration(stop))
            yield Notice("thin_tail", finding, why, "info", (Action(label, changed(options, until=stop)),))

    def methods(self) -> Iterator[Text]:
        outcome, model = self.curves.outcome, self.model
        if outcome.competing is None:
            estimated = msg(
                "Curves were estimated by the Kaplan–Meier method, with Greenwood’s variance and log-log intervals."
            )
        else:
            estimated = plural(
                "Cumulative incidence was estimated by the Aalen–Johansen method, with “{others}” as a competing "
                "event.",
                "Cumulative incidence was estimated by the Aalen–Johansen method, with {others} as competing events.",
                len(outcome.competing_titles),
                others=outcome.competing_titles,
            )
        yield shown_in(estimated, "curves", ANYWHERE)
        yield msg("Median follow-up was estimated by the reverse Kaplan–Meier method.")
        if model is None:
            yield from spell_methods(self.options.spec, self.curves.sample)
            return
        tested = (ANYWHERE,) if self.options.compare == "hazard_ratio" else ("tests", "pairs")
        gray, log_rank = msg("Curves were compared by Gray’s test."), msg("Curves were compared by the log-rank test.")
        yield shown_in(gray if self.tests.is_gray else log_rank, *tested)
        if self.tests.is_any_shuffled:
            yield shown_in(SHUFFLED, *tested)
        if self.tests.has_pairs:
            yield msg("Comparisons of pairs of curves were corrected by Holm’s method.")
        if self.options.compare == "restricted_mean":
            yield msg(
                "Groups were compared by their restricted mean time, up to {time}.", time=outcome.duration(self.horizon)
            )
        if self._proportionality:
            yield from COX.methods(model)
            yield self._proportionality.method
        else:
            yield from (spells := list(spell_methods(self.options.spec, self.curves.sample)))
            own = (line for line in COX.methods(model) if line not in spells)
            yield from (shown_in(line, "groups") for line in own if isinstance(line, Message))
