"""A time to an event: who was followed from when to when, and the words for hazard ratios."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.pieces import order_by
from analysis.core.text import Message, Text, compose, first_few, msg, plural
from analysis.data.levels import default_event, event_index, truth_of
from analysis.data.table import Column, Kind
from analysis.design.groups import read_groups
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.survival.risk_sets import Codes, Mask, Spells, tied_by_rounding
from analysis.models.outcome import ROWS_FOR_EACH_COEFFICIENT, Outcome
from analysis.models.yes_no import written_ratios
from analysis.results.result import Notice

MOST_NAMED = 8


class Followed(Protocol):
    """The options that say how patients were followed."""

    @property
    def time(self) -> str: ...
    @property
    def outcome(self) -> str: ...
    @property
    def event(self) -> Value | None: ...
    @property
    def competing(self) -> tuple[Value, ...]: ...
    @property
    def entry(self) -> str: ...
    @property
    def strata(self) -> str: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Hazard(Outcome):
    """`values` are 1 for the event, and `unit` is that of time."""

    time: Floats
    entry: Floats | None
    competing: Mask | None
    strata: Codes | None
    plain_title: Text
    time_title: Text
    competing_titles: tuple[Text, ...]

    is_multiplicative = True
    effect_title = msg("Hazard ratio")
    effect_name = msg("hazard ratio")
    predictor_title = msg("Log hazard")
    formula = "ln h({y})"
    prediction_style = "ratio"

    def spells(self, weights: Floats | None = None) -> Spells:
        return Spells(self.time, self.values > 0, self.entry, self.competing, self.strata, weights)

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

    @property
    def table_title(self) -> Text:
        return msg("Hazard ratios of {outcome}", outcome=self.subject)

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        return msg(
            "{opening}, the hazard of “{outcome}” is multiplied by {value} (95% CI {low} to {high}; p {p:p_is}).",
            opening=opening,
            outcome=self.title,
            p=p,
            **written_ratios(value, low, high),
        )

    def event_count(self, weights: Floats | None) -> int:
        return round(self.values.sum() if weights is None else float(weights @ self.values))

    def facts(self, weights: Floats | None) -> Iterator[Text]:
        yield plural("{n} event: “{event}”.", "{n} events: “{event}”.", self.event_count(weights), event=self.title)
        if self.competing is not None:
            count = round(self.competing.sum() if weights is None else weights @ self.competing)
            yield plural(
                "{n} competing event: {names}.", "{n} competing events: {names}.", count, names=self.competing_titles
            )

    def size_notice(self, slopes: int, weights: Floats | None) -> Notice | None:
        events = self.event_count(weights)
        if events >= ROWS_FOR_EACH_COEFFICIENT * slopes:
            return None
        finding = msg("Only {ratio:.1f} events for each parameter; ten are advised.", ratio=events / slopes)
        why = msg("Hazard ratios tend to be exaggerated, and the model to do worse on new patients. Use fewer terms.")
        return Notice("few_events", finding, why)


class SubdistributionHazard(Hazard):
    effect_title = msg("Subdistribution hazard ratio")
    effect_name = msg("subdistribution hazard ratio")

    @property
    def table_title(self) -> Text:
        return msg("Subdistribution hazard ratios of {outcome}", outcome=self.subject)

    def effect_sentence(self, opening: Text, value: float, low: float, high: float, p: float) -> Message:
        return msg(
            "{opening}, the subdistribution hazard of “{outcome}” is multiplied by {value} "
            "(95% CI {low} to {high}; p {p:p_is}).",
            opening=opening,
            outcome=self.title,
            p=p,
            **written_ratios(value, low, high),
        )


def read_follow_up(sample: Sample, options: Followed, kind: type[Hazard] = Hazard) -> Hazard:
    status = sample.factor(options.outcome)
    # One that a subgroup happens to lack is no error.
    others = [at for at, level in enumerate(status.levels) if any(map(level.is_named, options.competing))]
    index = _event(replace(status, real=(*status.real, *options.competing)), options.event)
    if index in others:
        raise Refusal(msg("The same value of “{name}” cannot be the event and compete with it.", name=status.title))
    time, entry = _times(sample, options)
    named = {"name": status.title, "event": status.levels[index].title}
    is_yes = default_event(status) == index or truth_of(status.levels[index]) is True
    return kind(
        options.outcome,
        compose("{name} = {event}", **named),
        (status.codes == index).astype(np.float64),
        sample[options.time].unit,
        time=time,
        entry=entry,
        competing=np.isin(status.codes, others) if others else None,
        strata=read_groups(sample, (options.strata,)).codes if options.strata else None,
        plain_title=status.title if is_yes else compose("{name} ({event})", **named),
        time_title=sample[options.time].title_with_unit,
        competing_titles=tuple(status.levels[at].title for at in others),
    )


def _event(status: Column, event: Value | None) -> int:
    """Everyone may have had it."""
    (first, *others) = status.levels
    is_everyone = not others and (truth_of(first) is True if event is None else first.is_named(event))
    return 0 if is_everyone else event_index(status, event)


def _times(sample: Sample, options: Followed) -> tuple[Floats, Floats | None]:
    columns = [sample[name] for name in (options.time, options.entry) if name]
    for column in columns:
        if column.kind is Kind.DATE:
            message = msg(
                "“{name}” holds dates, not durations. Make the time and the status with Data ▸ Define follow-up.",
                name=column.title,
            )
            raise Refusal(message)
    times = tied_by_rounding(np.concatenate([column.numbers for column in columns]))
    time, entry = times[: len(sample)], times[len(sample) :] if options.entry else None
    if len(wrong := np.flatnonzero(time < (0 if entry is None else entry))):
        who = first_few(map(sample.members.first_id, wrong[: MOST_NAMED + 1]), MOST_NAMED)
        message = msg("Follow-up ends before it starts for {who}. Correct “{name}”.", who=who, name=columns[0].title)
        raise Refusal(message, rows=tuple(sample.members.grid_rows[wrong].tolist()))
    return time, entry


def are_successive(patients: NDArray[np.intp], spells: Spells) -> bool:
    """Whether each patient's rows are the pieces of one follow-up: none overlaps, and only the last has an event."""
    if spells.entry is None:
        return False
    order = order_by(patients, spells.time)
    earlier, later = order[:-1], order[1:]
    clashes = (spells.entry[later] < spells.time[earlier]) | spells.event[earlier]
    return not (clashes & (patients[earlier] == patients[later])).any()
