"""The curves that an analysis uses: screened, and resampled to one grid."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.curves.layout import NO_GROUP, FoundCurves, Recorded
from analysis.blocks.curves.options import CurveOptions
from analysis.blocks.curves.quantity import Quantity, amount, with_unit
from analysis.blocks.curves.traits import Traits
from analysis.core.errors import Refusal, has_no_values
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, msg, plural
from analysis.data.table import Column
from analysis.design.sample import Flow, Members
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.resampling import MIN_SAMPLES, Fault, Recording, Usual, combine
from analysis.estimators.curves.smoothing import WidthScores
from analysis.results.figure import Axis, Grouping, grouping
from analysis.results.result import Notice

_FAULTS = {
    Fault.SHORT: msg("the recording is too short"),
    Fault.FLAT: msg("the recording is flat"),
    Fault.GAP: msg("the recording has a long gap"),
}
_NO_TRAITS = msg("the age or the sex is missing")
_SAME_SPAN = 0.02


@dataclass(frozen=True)
class Grid:
    """How recordings become curves. New patients' recordings follow the same rules."""

    usual: Usual
    squeezes: int

    def objection(self, squeezes: Sequence[Recording]) -> Message | None:
        if len(squeezes) != self.squeezes:
            return msg("the number of squeezes is not {n}", n=self.squeezes)
        return next((_FAULTS[fault] for fault in map(self.usual.fault, squeezes) if fault), None)

    def curve(self, squeezes: Sequence[Recording]) -> Floats:
        checkpoint()
        return combine(squeezes, self.usual.steps_each(self.squeezes))


@dataclass(frozen=True, eq=False)
class CurveSet:
    values: Floats
    grid: Grid
    widths: WidthScores
    people: Integers
    groups: Column | None
    """One cell for each curve."""
    members: Members
    flow: Flow
    notices: tuple[Notice, ...]
    timed_columns: list[str]
    times: Floats
    time_axis: Axis
    quantity: Quantity
    recordings: list[tuple[Recording, ...]]
    traits: Traits

    def __len__(self) -> int:
        return len(self.values)

    @property
    def value_axis(self) -> Axis:
        return Axis(with_unit(self.quantity.title, self.quantity.unit))

    @property
    def codes(self) -> Integers:
        return np.zeros(len(self), np.intp) if self.groups is None else self.groups.codes.astype(np.intp)

    @property
    def group_names(self) -> tuple[Text, ...]:
        return (msg("All curves"),) if self.groups is None else tuple(level.title for level in self.groups.levels)

    @property
    def colours(self) -> Grouping | None:
        return None if self.groups is None else grouping(self.groups)

    def moment(self, time: float) -> Message:
        """A time, or a length of time, as the axis writes it."""
        if self.time_axis.percent:
            return msg("{share:percent} of the recording", share=time)
        return amount(time, self.quantity.time_unit)


def build_curve_set(layout: FoundCurves, options: CurveOptions, *, needs_traits: bool = False) -> CurveSet:
    """With `needs_traits`, a curve that lacks the age or the sex asked for is left out."""
    labelled = [curve for curve in layout.curves if curve.group != NO_GROUP]
    if not labelled:
        raise has_no_values(options.group)
    grid = _grid(labelled)
    verdicts: dict[Message | None, list[Recorded]] = defaultdict(list)
    complete = Traits.of(layout.sample, options, labelled).complete if needs_traits else np.ones(len(labelled), bool)
    for curve, is_complete in zip(labelled, complete, strict=True):
        verdicts[grid.objection(curve.squeezes) if is_complete else _NO_TRAITS].append(curve)
    kept = verdicts.pop(None, [])
    if len(kept) < 2:
        raise Refusal(msg("At least two usable curves are needed; these data hold {n}.", n=len(kept)))
    values = np.array([grid.curve(curve.squeezes) for curve in kept])
    quantity = Quantity.of(layout.sample, options)
    times, time_axis, stretched = _clock(quantity, kept, values.shape[1])
    first_rows = np.array([curve.rows[0] for curve in kept])
    groups = layout.groups and replace(
        layout.groups.take(first_rows), values=np.array([curve.group for curve in kept], np.int32)
    )
    return CurveSet(
        values=values,
        grid=grid,
        widths=(
            WidthScores.of(values, grid.usual.samples * grid.squeezes)
            if options.smoothing is None
            else WidthScores.fixed(len(values), options.smoothing / 100)
        ),
        people=np.unique([curve.person for curve in kept], return_inverse=True)[1],
        groups=groups and groups.without_unused_levels(),
        members=_members(layout, kept),
        flow=_flow(layout, kept, verdicts),
        notices=(
            *(_left_out(layout, why, curves) for why, curves in verdicts.items() if why),
            *_skipped(layout),
            *stretched,
        ),
        timed_columns=layout.timed,
        times=times,
        time_axis=time_axis,
        quantity=quantity,
        recordings=[curve.squeezes for curve in kept],
        traits=Traits.of(layout.sample, options, kept),
    )


def _grid(curves: list[Recorded]) -> Grid:
    usual = Usual.among([squeeze for curve in curves for squeeze in curve.squeezes])
    if usual is None:
        raise Refusal(msg("Every curve is flat or has fewer than {n} samples.", n=MIN_SAMPLES))
    counts = Counter(len(curve.squeezes) for curve in curves)
    return Grid(usual, max(counts, key=lambda squeezes: (counts[squeezes], squeezes)))


def _members(layout: FoundCurves, curves: list[Recorded]) -> Members:
    rows = np.concatenate([curve.rows for curve in curves])
    owner = np.repeat(np.arange(len(curves)), [len(curve.rows) for curve in curves])
    return Members(layout.sample.table.rows[rows], owner, names=tuple(curve.name for curve in curves))


def _flow(layout: FoundCurves, kept: list[Recorded], rejected: dict[Message | None, list[Recorded]]) -> Flow:
    def rows(curves: list[Recorded]) -> int:
        return sum(len(curve.rows) for curve in curves)

    undiagnosed = [curve for curve in layout.curves if curve.group == NO_GROUP]
    reasons = {msg("no diagnosis"): undiagnosed} | {why: curves for why, curves in rejected.items() if why}
    set_aside = tuple((why, rows(curves)) for why, curves in reasons.items() if curves)
    flow, left = layout.sample.flow, {curve.person for curve in kept}
    patients = flow.patients
    # A person is left out with their last curve.
    for why, curves in reasons.items():
        lost = {curve.person for curve in curves} - left
        patients, left = patients and patients.less(why, len(lost)), left | lost
    analysed = layout.sample.table.rows[np.sort(np.concatenate([curve.rows for curve in kept]))]
    return replace(flow, used=rows(kept), set_aside=set_aside, patients=patients, rows=analysed)


def _left_out(layout: FoundCurves, why: Message, curves: list[Recorded]) -> Notice:
    finding = plural(
        "{n} curve left out because {why}: {names}.",
        "{n} curves left out because {why}: {names}.",
        len(curves),
        why=why,
        names=[curve.name for curve in curves],
    )
    advice = msg("Such a curve would distort the mean and the distances. Check the recording, or take it again.")
    rows = tuple(_members(layout, curves).grid_rows.tolist())
    return Notice("unusable_curves", finding, None if why is _NO_TRAITS else advice, personal=True, rows=rows)


def _skipped(layout: FoundCurves) -> tuple[Notice, ...]:
    finding = msg("These columns lie among the curves’ but were not used: {names}.", names=layout.skipped[:12])
    why = msg("Their names do not read as times. If they hold samples, rename them.")
    return (Notice("skipped_columns", finding, why),) if layout.skipped else ()


def _clock(quantity: Quantity, curves: list[Recorded], points: int) -> tuple[Floats, Axis, tuple[Notice, ...]]:
    """The recordings' own times where they all share them, and otherwise a share of the duration."""
    spans = np.array([squeeze.times[[0, -1]] for curve in curves for squeeze in curve.squeezes])
    spans = spans * quantity.time_scale
    durations = spans[:, 1] - spans[:, 0]
    leeway = _SAME_SPAN * np.median(durations)
    squeezes, label = len(curves[0].squeezes), with_unit(quantity.time_title, quantity.time_unit)
    if squeezes == 1 and np.ptp(spans, axis=0).max() <= leeway:
        start, end = np.median(spans, axis=0)
        return np.linspace(start, end, points), Axis(label), ()
    if np.ptp(durations) <= leeway:
        return np.linspace(0, squeezes * np.median(durations), points), Axis(label), ()
    longest = amount(durations.max(), quantity.time_unit)
    stretched = Notice(
        "durations_differ",
        msg("Recordings last from {low} to {high}.", low=durations.min(), high=longest),
        msg("Each was stretched to the same length, so its duration plays no part in the alignment."),
        level="info",
    )
    axis = Axis(msg("Share of the recording"), percent=True)
    return np.linspace(0, 1, points), axis, (stretched,)
