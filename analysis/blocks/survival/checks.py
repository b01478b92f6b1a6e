"""The traps of an analysis of times to an event, each with its way out."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from analysis.blocks.building.links import open_as
from analysis.core.options import Action, Value, changed
from analysis.core.text import Text, msg
from analysis.data.follow_up import DEATH, follow_up_sources, follow_up_with, rule_of
from analysis.data.levels import censoring_levels
from analysis.data.names import is_named_like, words_of
from analysis.data.table import Column, Kind, Table
from analysis.design.matrix import term_variables
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec
from analysis.models.spells import onsets
from analysis.models.time_to_event import Hazard, event_of
from analysis.results.result import Notice

MOST_BUTTONS = 4
WAITING = "wait waiting delay delai attente onset time temps day days jour jours month months mois tx txtime"
FOLLOW_UP = "time futime fu followup follow suivi recul survie survival surv os pfs dfs"
EVENT = f"{DEATH} vital event evenement evt relapse rechute recurrence recidive progression censored censure cens"
BEFORE_ENTRY = "prior previous past history baseline family atcd antecedent antecedents anterieur anterieure familial"
# In standard errors; and the most values that a status has.
CLEARLY_SHORTER, MOST_ENDS = 2, 5
# Nearly all the rows; and the share of the exposed's time before exposure that can no longer be ignored.
NEARLY_ALL, IMMORTAL_SHARE = 0.9, 0.02
# The follow-up of those without the event varies if its ninth decile is this many times its first.
VARIES = 1.5
SCANNED_ROWS = 20_000


def competing_notices(sample: Sample, options: Any) -> Iterator[Notice]:
    """`options` are any that have a status, its event and its competing values."""
    status = sample.factor(options.outcome)
    if len(status.levels) < 3 or any(level.is_named(name) for level in status.levels for name in options.competing):
        return
    settled = {event_of(status, options.event, ()), *censoring_levels(status)}
    if not (others := [level for index, level in enumerate(status.levels) if index not in settled]):
        return
    finding = msg(
        "“{name}” has other values, which are taken here as a mere end of follow-up: {values}.",
        name=status.title,
        values=[level.title for level in others[: 2 * MOST_BUTTONS]],
    )
    why = msg(
        "If one of them prevents the event, as a death prevents a relapse, it competes with it, and 1 − Kaplan–Meier "
        "overstates the risk."
    )
    actions = [
        Action(msg("“{value}” is a competing event", value=level.title), changed(options, competing=(level.name,)))
        for level in others[:MOST_BUTTONS]
    ]
    if len(others) > 1 and len(settled) > 1:
        every: tuple[Value, ...] = tuple(level.name for level in others)
        actions.append(Action(msg("They all compete"), changed(options, competing=every)))
    yield Notice("competing_events", finding, why, actions=tuple(actions))


def immortal_notices(
    table: Table, spec: ModelSpec, outcome: Hazard, dated: Callable[[str, str, float | None], Any]
) -> Iterator[Notice]:
    """`dated` gives the options for a variable that starts at a date, with or without a landmark."""
    rule = rule_of(table[spec.time])
    taken = {
        spec.time,
        spec.entry,
        spec.outcome,
        *term_variables(spec.terms),
        *(follow_up_sources(rule) if rule else ()),
    }
    origin = table.get(rule.start) if rule else None
    starts = [
        column
        for column in table.columns
        if column.name not in taken and column.unread is None
        if (column.kind is Kind.DATE and origin is not None and origin.kind is Kind.DATE)
        or (column.kind is Kind.CONTINUOUS and is_named_like(column, WAITING))
        if not column.present.all()
    ]
    if not starts or spec.delayed:
        return
    some = table.take(np.arange(0, len(table), len(table) // SCANNED_ROWS + 1))
    for name in term_variables(spec.terms):
        for start in starts:
            if (waits := _immortal_waits(some, spec, some[name], start.name)) is None:
                continue
            landmark = float(f"{np.quantile(waits, 0.75):.1g}")
            finding = msg(
                "{name} seems to be known only from “{start}”, which comes after entry.",
                name=table[name].title,
                start=start.title,
            )
            why = msg(
                "Patients had to survive until then to join that group, so it looks protective even if it is not: this "
                "is immortal time."
            )
            actions = (
                Action(msg("Count it only from “{start}”", start=start.title), dated(name, start.name, None)),
                Action(
                    msg("Use a landmark at {time}", time=outcome.duration(landmark)), dated(name, start.name, landmark)
                ),
            )
            yield Notice("immortal_time", finding, why, "problem", actions)
            break


def _immortal_waits(table: Table, spec: ModelSpec, variable: Column, start: str) -> np.ndarray | None:
    """When the exposed became so, if having that date is what the variable says, and they waited for it."""
    time, begins = table[spec.time].numbers, onsets(table, spec.time, start)
    known = variable.present & ~np.isnan(time)
    is_dated, is_undated = known & ~np.isnan(begins), known & np.isnan(begins)
    if not (is_dated.any() and is_undated.any()):
        return None
    values, counts = np.unique(variable.values[is_undated], return_counts=True)
    exposed = is_dated & (variable.values != values[counts.argmax()])
    entry = np.fmax(table[spec.entry].numbers[exposed] if spec.entry else 0, spec.landmark or 0)
    begins, time = begins[exposed], time[exposed]
    # Rows that are already cut at the start have a date on their unexposed spells too.
    is_same = counts.max() >= NEARLY_ALL * counts.sum() and exposed.sum() >= NEARLY_ALL * is_dated.sum()
    waited = np.maximum(np.minimum(begins, time) - entry, 0).sum()
    is_immortal = waited > IMMORTAL_SHARE * np.maximum(time - entry, 0).sum()
    return begins if is_same and is_immortal and np.mean(begins <= time) >= NEARLY_ALL else None


def censoring_notices(table: Table, sample: Sample, outcome: Outcome, options: ModelSpec) -> Iterator[Notice]:
    """For a model whose outcome is really the status of a follow-up, or its time."""
    if isinstance(outcome, Hazard) or options.trials or options.person_time or sample.flow.repeats_patients:
        return

    def to_cox(**keys: Any) -> tuple[Action, ...]:
        label = msg("Use Cox regression")
        if not options.offers("cox"):
            return (open_as("cox", label, options, **keys),)
        return (Action(label, changed(options.setting("model", "cox"), **keys)),)

    def analysed(column: Column) -> Floats:
        return column.numbers[rows]

    rows = table.rows.searchsorted(sample.table.rows)
    if defined := follow_up_with(table, options.outcome):
        clock, is_censored = table[defined["time"]], analysed(table[defined["outcome"]]) == 0
        if options.outcome == clock.name and is_censored.any():
            finding = msg("“{name}” is cut short for the patients who have not had the event.", name=clock.title)
            why = msg("This model takes their last news for the date of the event.")
            yield Notice("unequal_follow_up", finding, why, actions=to_cox(**defined))
        elif is_censored.any() and _varies(times := analysed(clock)[is_censored]):
            yield _unequal(clock, times, to_cox(**defined))
        return
    if not outcome.has_two_values:
        return
    has_event, status = outcome.values > 0, table[options.outcome]
    clocks = {
        column: _shortening(analysed(column), has_event)
        for column in table.columns
        if column.kind is Kind.CONTINUOUS and column.name not in sample.table and column.unread is None
        if is_named_like(column, FOLLOW_UP)
    }
    if max(clocks.values(), default=0) <= CLEARLY_SHORTER:
        return
    clock = max(clocks, key=clocks.__getitem__)
    times, actions = analysed(clock), to_cox(time=clock.name)
    if not _is_named_as_event(status):
        # Whatever predicts death goes with a shorter follow-up too, even if it was known at entry.
        others = (
            each.take(rows).as_categorical() for each in table.columns if each is not status and _has_few_values(each)
        )
        if not any(_ends_follow_up(each, times, clocks[clock]) for each in others):
            finding = msg("“{time}” is shorter where “{name}” occurs.", time=clock.title_with_unit, name=status.title)
            why = msg(
                "If this event ends the follow-up, use Cox’s regression, which allows for each patient’s time. If it "
                "was known at entry, keep this model."
            )
            yield Notice("time_to_event", finding, why, "info", actions)
    elif _varies(without := times[~has_event & (times >= 0)]):
        yield _unequal(clock, without, actions)
    else:
        finding = msg("“{name}” seems to give the time to this event.", name=clock.title_with_unit)
        why = msg("A yes or no leaves out when it happened. Cox’s regression uses that too.")
        yield Notice("time_to_event", finding, why, "info", actions)


def _is_named_as_event(column: Column) -> bool:
    """“Vital status” is, unlike “smoking status” or “previous relapse”."""
    is_status = any(words_of(title) in (["status"], ["statut"]) for title in (column.name, column.label))
    return is_status or (is_named_like(column, EVENT) and not is_named_like(column, BEFORE_ENTRY))


def _has_few_values(column: Column) -> bool:
    is_coded = column.kind in (Kind.CATEGORICAL, Kind.CONTINUOUS) and column.unread is None
    return is_coded and 1 < len(np.unique(column.values[column.present][:SCANNED_ROWS])) <= MOST_ENDS


def _ends_follow_up(column: Column, times: Floats, rival: float) -> bool:
    """Whether it is a likelier status for these times than one that shortens them by `rival`."""
    each_value = (_shortening(times, column.codes == code) for code in range(len(column.levels)))
    return _is_named_as_event(column) or max(each_value, default=0) > rival + 1e-6


def _shortening(times: np.ndarray, has_event: np.ndarray) -> float:
    """By how many standard errors the duration is shorter for those with the event."""
    events, others = (part[part >= 0] for part in (times[has_event], times[~has_event]))
    if len(events) + len(others) < NEARLY_ALL * len(times) or not (len(events) and len(others)):
        return 0
    noise = np.sqrt(np.nanvar(times) * (1 / len(events) + 1 / len(others)))
    return float((others.mean() - events.mean()) / noise) if noise else 0


def _varies(times: np.ndarray) -> bool:
    short, long = np.quantile(times, [0.1, 0.9])
    return bool(long > VARIES * short)


def _unequal(clock: Column, times: np.ndarray, actions: tuple[Action, ...]) -> Notice:
    finding: Text = msg(
        "Patients without the event were followed for unequal times ({name}: {low:short} to {high:short}).",
        name=clock.title_with_unit,
        low=times.min(),
        high=times.max(),
    )
    why = msg("This model counts those followed briefly as if they would never have the event.")
    return Notice("unequal_follow_up", finding, why, actions=actions)
