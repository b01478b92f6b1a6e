"""The curves that an analysis uses: screened, and resampled to one grid."""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from analysis.blocks.curves.groups import healthy_group
from analysis.blocks.curves.hands import AFFECTED, OTHER, Hands, unsaid_notices
from analysis.blocks.curves.layout import NO_GROUP, FoundCurves, Recorded
from analysis.blocks.curves.options import CurveOptions
from analysis.blocks.curves.quantity import Quantity, amount, with_unit
from analysis.blocks.curves.screening import Grid, Screened
from analysis.blocks.curves.traits import Traits
from analysis.core.errors import Refusal, has_no_values
from analysis.core.text import Message, Text, msg, plural
from analysis.data.table import Column
from analysis.design.sample import Flow, Members
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.resampling import Recording
from analysis.estimators.curves.smoothing import WidthScores
from analysis.results.figure import Axis, Grouping, grouping
from analysis.results.result import Notice

_NO_TRAITS = msg("the age or the sex is missing")
_NO_DIAGNOSIS, _OTHER_HAND = msg("no diagnosis"), msg("the patient’s other hand")
_SAME_SPAN = 0.02


@dataclass(frozen=True, eq=False)
class CurveSet:
    values: Floats
    grid: Grid
    widths: WidthScores
    people: Integers
    groups: Column | None
    """One cell for each curve. It is empty for a patient's other hand, which makes one more group."""
    members: Members
    flow: Flow
    notices: tuple[Notice, ...]
    timed_columns: list[str]
    times: Floats
    time_axis: Axis
    quantity: Quantity
    recordings: list[tuple[Recording, ...]]
    traits: Traits
    hands: Hands
    methods: tuple[Message, ...]

    def __len__(self) -> int:
        return len(self.values)

    @property
    def value_axis(self) -> Axis:
        return Axis(with_unit(self.quantity.title, self.quantity.unit))

    @property
    def codes(self) -> Integers:
        own = np.zeros(len(self), np.intp) if self.groups is None else self.groups.codes.astype(np.intp)
        return np.where(self.hands.other, len(self.group_names) - 1, own)

    @property
    def group_names(self) -> tuple[Text, ...]:
        other = (OTHER,) * bool(self.hands.other.any())
        if self.groups is None:
            return (AFFECTED, *other) if other else (msg("All curves"),)
        return (*(level.title for level in self.groups.levels), *other)

    @property
    def legend(self) -> tuple[Text, ...]:
        return self.group_names if self.groups or self.hands.other.any() else ()

    @property
    def colours(self) -> Grouping | None:
        return None if self.groups is None else grouping(self.groups)

    def moment(self, time: float) -> Message:
        """A time, as the axis writes it."""
        if self.time_axis.percent:
            return msg("{share}% of the way through", share=round(100 * time))
        return amount(time, self.quantity.time_unit)


def build_curve_set(layout: FoundCurves, options: CurveOptions, *, to_diagnose: bool = False) -> CurveSet:
    """To diagnose, a curve needs its age and sex, and a patient's other hand is no example of the disease."""
    labelled = [curve for curve in layout.curves if curve.group != NO_GROUP]
    if not labelled:
        raise has_no_values(options.group)
    screened = Screened(layout, grid := Grid.of(labelled))
    for curve in layout.curves:
        if curve.group == NO_GROUP:
            screened.leave_out(curve, _NO_DIAGNOSIS)
    for curve in labelled:
        screened.add(curve, options.squeeze)
    # Before any is set aside for the diagnosis, so that a report says it once for both analyses.
    methods = tuple(screened.methods())
    if to_diagnose and (sound := screened.kept):
        traits, screened.kept = Traits.of(layout.sample, options, sound), []
        is_other = _hands(layout, options, sound, traits).other
        for curve, is_complete, other in zip(sound, traits.complete, is_other, strict=True):
            if other or not is_complete:
                screened.leave_out(curve, _OTHER_HAND if other else _NO_TRAITS)
            else:
                screened.kept.append(curve)
    if len(kept := screened.kept) < 2:
        raise Refusal(msg("At least two usable curves are needed; these data hold {n}.", n=len(kept)))
    traits = Traits.of(layout.sample, options, kept)
    hands = _hands(layout, options, kept, traits)
    unsaid = {curve.person: layout.sample.members.label(curve.rows[0]) for curve in compress(kept, hands.unsaid)}
    values = np.array([grid.curve(curve.squeezes) for curve in kept])
    quantity = Quantity.of(layout.sample, options)
    times, time_axis, stretched = _clock(quantity, kept, values.shape[1])
    first_rows = np.array([curve.rows[0] for curve in kept])
    groups = layout.groups and replace(
        layout.groups.take(first_rows),
        values=np.where(hands.other, NO_GROUP, [curve.group for curve in kept]).astype(np.int32),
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
        flow=_flow(screened),
        notices=(
            *screened.notices(unremarkable=(_NO_DIAGNOSIS, _OTHER_HAND)),
            *unsaid_notices(list(unsaid.values())),
            *_skipped(layout),
            *stretched,
        ),
        timed_columns=layout.timed,
        times=times,
        time_axis=time_axis,
        quantity=quantity,
        recordings=[curve.squeezes for curve in kept],
        traits=traits,
        hands=hands,
        methods=methods,
    )


def _members(layout: FoundCurves, curves: list[Recorded]) -> Members:
    rows = np.concatenate([curve.rows for curve in curves])
    owner = np.repeat(np.arange(len(curves)), [len(curve.rows) for curve in curves])
    return Members(layout.sample.table.rows[rows], owner, names=tuple(curve.name for curve in curves))


def _hands(layout: FoundCurves, options: CurveOptions, curves: list[Recorded], traits: Traits) -> Hands:
    healthy = healthy_group(layout.groups, options.reference) if traits.affected else None
    return Hands.of(traits, np.array([curve.group == healthy for curve in curves]))


def _flow(screened: Screened) -> Flow:
    sample, kept = screened.layout.sample, screened.kept
    set_aside = Counter[Text]()
    for why, unused in (*screened.curves.items(), *screened.squeezes.items()):
        set_aside[why] += sum(len(each.rows) for each in unused)
    patients, left = sample.flow.patients, {curve.person for curve in kept}
    # A person is left out with their last curve.
    for why, unused in screened.curves.items():
        lost = {each.person for each in unused} - left
        patients, left = patients and patients.less(why, len(lost)), left | lost
    analysed = sample.table.rows[np.sort(np.concatenate([curve.rows for curve in kept]))]
    return replace(
        sample.flow,
        used=len(analysed),
        set_aside=tuple(set_aside.items()),
        patients=patients,
        rows=analysed,
        units=plural("{n} curve", "{n} curves", len(kept)),
    )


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
