"""A time to an event: who was followed from when to when, and the words for hazard ratios."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.pieces import distinct, order_by
from analysis.core.text import Text, compose, first_few, msg, plural
from analysis.data.clock import Clock
from analysis.data.follow_up import is_death, rule_of
from analysis.data.levels import event_index, truth_of
from analysis.data.steps import TimeUnit
from analysis.data.table import Column, Kind
from analysis.design.groups import read_groups
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.risk_sets import Codes, Mask, Spells, tied_by_rounding
from analysis.models.outcome import RARE, RARE_OUTCOME, Outcome, few_events_notice
from analysis.models.spec import ModelSpec
from analysis.models.spells import ENTRY, GOES_ON
from analysis.results.result import Notice

MOST_NAMED = 8


@dataclass(frozen=True, eq=False, kw_only=True)
class Hazard(Outcome):
    """`values` are 1 for the event, and `unit` is that of time."""

    time: Floats
    entry: Floats | None
    competing: Mask | None
    strata: Codes | None
    plain_title: Text
    time_title: Text
    axis_title: Text
    competing_titles: tuple[Text, ...]
    clock: Clock
    is_death: bool
    # Each row's patient, where some have several spells; and whether the row ends its patient's follow-up.
    patients: NDArray[np.intp] | None
    is_last: Mask

    is_multiplicative = True
    effect_title = msg("Hazard ratio")
    effect_name = msg("hazard ratio")
    the_effect = msg("the hazard ratio")
    predictor_title = msg("Log hazard")
    formula = "ln h({y})"
    prediction_style = "ratio"
    table_wording = msg("Hazard ratios of {outcome}")
    effect_wording = msg(
        "{opening}, the hazard of “{outcome}” is multiplied by {value} (95% CI {low} to {high}; p {p:p_is})."
    )

    def spells(self, weights: Floats | None = None) -> Spells:
        return Spells(self.time, self.values > 0, self.entry, self.competing, self.strata, weights)

    def rivals(self) -> Sequence["Hazard"]:
        if self.competing is None or isinstance(self, SubdistributionHazard) or not self.competing.any():
            return ()
        return (replace(self, values=self.competing.astype(np.float64), competing=None),)

    def whole_spells(self) -> Spells:
        """One for each patient."""
        if self.patients is None or self.entry is None:
            return self.spells()
        first = np.full(self.patients.max() + 1, np.inf)
        np.minimum.at(first, self.patients, self.entry)
        return replace(self.spells(), entry=first[self.patients]).take(self.is_last)

    @property
    def scale(self) -> TimeUnit | None:
        return self.clock.scale

    @property
    def year(self) -> int | None:
        return self.clock.year

    def duration(self, time: float) -> Text:
        return self.clock.told(time)

    @property
    def owners(self) -> NDArray[np.intp] | None:
        return self.patients

    @property
    def subject(self) -> Text:
        return self.plain_title

    @property
    def events(self) -> Floats:
        return self.values

    @property
    def exposure(self) -> Floats:
        """Each row's time at risk."""
        return self.time if self.entry is None else self.time - self.entry

    def natural(self, predictor: Floats) -> Floats:
        return np.exp(predictor)

    @property
    def prediction_title(self) -> Text:
        return msg("Hazard, relative to the average patient")

    def event_count(self, weights: Floats | None) -> int:
        return round(self.values.sum() if weights is None else float(weights @ self.values))

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        yield plural("{n} event: “{event}”.", "{n} events: “{event}”.", self.event_count(weights), event=self.title)
        if self.competing is not None:
            count = round(self.competing.sum() if weights is None else float(weights @ self.competing))
            yield plural(
                "{n} competing event: {names}.", "{n} competing events: {names}.", count, names=self.competing_titles
            )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        why = msg("Hazard ratios tend to be exaggerated, and the model to do worse on new patients. Use fewer terms.")
        return few_events_notice(self.event_count(weights), slopes, why)

    def as_risk_ratios(self, effects: Floats, weights: Floats | None) -> tuple[Floats, Text | None]:
        if np.average(self.values, weights=weights) < RARE:
            return effects, RARE_OUTCOME
        how = msg("The outcome is common, so the hazard ratio was turned into a risk ratio by VanderWeele’s formula.")
        return (1 - 0.5 ** np.sqrt(effects)) / (1 - 0.5 ** np.sqrt(1 / effects)), how


class SubdistributionHazard(Hazard):
    effect_title = msg("Subdistribution hazard ratio")
    effect_name = msg("subdistribution hazard ratio")
    the_effect = msg("the subdistribution hazard ratio")
    table_wording = msg("Subdistribution hazard ratios of {outcome}")
    effect_wording = msg(
        "{opening}, the subdistribution hazard of “{outcome}” is multiplied by {value} "
        "(95% CI {low} to {high}; p {p:p_is})."
    )


def read_follow_up(sample: Sample, spec: ModelSpec, kind: type[Hazard] = Hazard) -> Hazard:
    status, clock = sample.factor(spec.outcome), sample[spec.time]
    # One that a subgroup happens to lack is no error.
    others = [at for at, level in enumerate(status.levels) if any(map(level.is_named, spec.competing))]
    index = event_of(status, spec.event, spec.competing)
    if index in others:
        raise Refusal(msg("The same value of “{name}” cannot be the event and compete with it.", name=status.title))
    codes = np.where(sample[GOES_ON].values > 0, -1, status.codes) if GOES_ON in sample.table else status.codes
    (time, entry), level = _times(sample, spec), status.levels[index]
    patients, is_last = _successive(sample, Spells(time, codes == index, entry))
    named = {"name": status.title, "event": status.level_titles[index]}
    is_defined = rule_of(sample[spec.outcome]) is not None and level.value == 1
    is_yes = is_defined or (truth_of(level) is True and len(status.levels) < 3)
    is_worded = isinstance(level.name, str) and len(level.name) > 2 and truth_of(level) is None
    told = Clock.of(clock, time.max())

    def counted_from(title: Text) -> Text:
        return title if spec.landmark is None else msg("{time}, from the landmark", time=title)

    return kind(
        spec.outcome,
        status.title if is_defined else msg("{name}: {level}", name=status.title, level=named["event"]),
        (codes == index).astype(np.float64),
        clock.unit,
        time=time,
        entry=entry,
        competing=np.isin(codes, others) if others else None,
        strata=read_groups(sample, (spec.strata,)).codes if spec.strata else None,
        plain_title=status.title if is_yes else level.title if is_worded else compose("{name} ({event})", **named),
        time_title=counted_from(clock.title_with_unit),
        axis_title=counted_from(msg("Follow-up (years)") if told.year else clock.title_with_unit),
        competing_titles=tuple(status.levels[at].title for at in others),
        clock=told,
        is_death=is_death(status if is_yes else replace(status, name=str(level.name), label="")),
        patients=patients,
        is_last=is_last,
    )


def event_of(status: Column, event: Value | None, competing: tuple[Value, ...]) -> int:
    """Everyone may have had it."""
    first, *others = status.levels
    is_everyone = not others and (truth_of(first) is True if event is None else first.is_named(event))
    return 0 if is_everyone else event_index(replace(status, real=(*status.real, *competing)), event)


def _times(sample: Sample, spec: ModelSpec) -> tuple[Floats, Floats | None]:
    columns = [sample[name] for name in (spec.time, ENTRY if ENTRY in sample.table else spec.entry) if name]
    require_durations(sample, spec)
    times = tied_by_rounding(np.concatenate([column.numbers for column in columns]))
    time, entry = times[: len(sample)], times[len(sample) :] if columns[1:] else None
    if len(wrong := np.flatnonzero(time < (0 if entry is None else entry))):
        who = first_few(map(sample.members.first_id, wrong[: MOST_NAMED + 1]), MOST_NAMED)
        message = msg("Follow-up ends before it starts for {who}. Correct “{name}”.", who=who, name=columns[0].title)
        raise Refusal(message, rows=tuple(sample.members.grid_rows[wrong].tolist()))
    return time, entry


def require_durations(sample: Sample, spec: ModelSpec) -> None:
    for column in (sample[name] for name in (spec.time, spec.entry) if name):
        if column.kind is Kind.DATE:
            message = msg(
                "“{name}” holds dates, not durations. Make the time and the status with Data ▸ Define follow-up.",
                name=column.title,
            )
            raise Refusal(message)


def _successive(sample: Sample, spells: Spells) -> tuple[NDArray[np.intp] | None, Mask]:
    """Each row's patient, if their rows are the pieces of one follow-up: none overlaps, and only the last has an event.

    With it, which rows are the last.
    """
    patients, is_last = sample.patients, np.ones(len(sample), bool)
    if spells.entry is None or patients is None:
        return None, is_last
    order = order_by(patients, spells.time)
    pairs = np.flatnonzero(np.diff(patients[order]) == 0)
    earlier, later = order[pairs], order[pairs + 1]
    if not len(pairs) or ((spells.entry[later] < spells.time[earlier]) | spells.event[earlier]).any():
        return None, is_last
    is_last[earlier] = False
    return distinct(patients)[1], is_last
