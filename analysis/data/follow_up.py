"""A time and a status, from the ward's dates or from a duration."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, compose, first_few, joined, msg, plural, render
from analysis.data.levels import event_index, truth_of
from analysis.data.names import is_named_like, words_of
from analysis.data.steps import FollowUp, TimeUnit
from analysis.data.table import Column, Kind, Level, Table

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

DAYS: dict[TimeUnit, float] = {"days": 1, "weeks": 7, "months": 365.25 / 12, "years": 365.25}
UNITS: dict[TimeUnit, Message] = {
    "days": msg("days"),
    "weeks": msg("weeks"),
    "months": msg("months"),
    "years": msg("years"),
}
_UNIT_WORDS: dict[TimeUnit, str] = {
    "days": "day days jour jours d j",
    "weeks": "week weeks semaine semaines wk sem",
    "months": "month months mois mo",
    "years": "year years an ans annee annees yr yrs y",
}
START = (
    "inclusion incl included inclus admission adm admitted entree entry enrolment enrollment enrolled randomisation "
    "randomization randomised randomized randomise start debut"
)
DEATH = "death died dead dod deces dc dcd decede mort"
LAST_NEWS = "last derniere dernieres dernier nouvelles news contact followup fu suivi"
_ORIGINS = "diagnosis diagnostic surgery chirurgie operation intervention"
MOST_ROWS_NAMED = 6
# The longest follow-up, in days, that reads well in each unit.
_READS_WELL: dict[TimeUnit, float] = {"days": 120, "months": 6 * 365.25, "years": np.inf}
_DATE_OF = re.compile(
    r"^(?:date|dte?)[ _.]+(?:(?:de la|de|du|des|of)[ _]+|(?:de l|d)['’_ ] ?)?|[ _]+\(?(?:date|dt)\)?$", re.IGNORECASE
)


@dataclass(frozen=True)
class Snag:
    """What dates may have wrong. A rule holds the answer in its field of the same key."""

    finding: Message
    answers: dict[str, Message]


_LEAVE_OUT = msg("Leave these patients out")
SNAGS = {
    "backwards": Snag(msg("Follow-up ends before it starts"), {"leave_out": _LEAVE_OUT}),
    "undated": Snag(msg("An event has no date"), {"last": msg("Date it at the last news"), "leave_out": _LEAVE_OUT}),
    "denied": Snag(
        msg("An event has a date, but the status denies it"),
        {"compete": msg("A competing cause"), "keep": msg("Trust the date"), "leave_out": _LEAVE_OUT},
    ),
    "revived": Snag(
        msg("Death comes before the last news"), {"keep": msg("Trust the date of death"), "leave_out": _LEAVE_OUT}
    ),
}


@dataclass(frozen=True, eq=False)
class Followed(Column):
    """A follow-up's time or status. It knows its rule, so that analyses can find the other, and the origin."""

    rule: FollowUp | None = None


@dataclass(frozen=True, eq=False)
class Ends:
    days: Floats
    # 0 for none, 1 for the event, 2 for a competing one; -1 where it is not known.
    status: NDArray[np.int32]
    # The rows of each snag that occurs.
    snags: dict[str, Mask]


def unit_of(column: Column) -> TimeUnit | None:
    """From its unit or, without one, from a whole word of its name."""
    words = words_of(column.unit) or [word for word in words_of(f"{column.name} {column.label}") if len(word) > 2]
    return unit_named(" ".join(words))


def unit_named(text: str) -> TimeUnit | None:
    words = set(words_of(text))
    return next((unit for unit, own in _UNIT_WORDS.items() if words & set(own.split())), None)


def is_death(column: Column) -> bool:
    return is_named_like(column, DEATH)


def event_name(date: Column) -> Text:
    """What happened at that date: “Date of relapse” gives “Relapse”."""
    name = _DATE_OF.sub("", date.title).replace("_", " ").strip() or date.title
    # An abbreviation, such as “dod” or “DC”.
    if len(words_of(name)) == 1 and is_death(date):
        return msg("Death")
    return name[0].upper() + name[1:]


def has_causes(rule: FollowUp, table: Table) -> bool:
    """Whether one date serves the event and its competitors, which the status tells apart. Nobody dies twice."""
    if len(rule.events) != 1 or not rule.status or not all(name in table for name in (*rule.events, rule.status)):
        return False
    return rule.denied == "compete" or (bool(rule.competing) and is_death(table[rule.events[0]]))


def _cause(rule: FollowUp, table: Table) -> Text:
    status = table[rule.status].as_categorical()
    level = next((each for each in status.levels if rule.event is not None and each.is_named(rule.event)), None)
    if level is None or truth_of(level):
        return status.title
    return level.title if isinstance(level.name, str) else compose("{a} = {b}", a=status.title, b=level.title)


def endpoint_name(rule: FollowUp, table: Table) -> Text:
    if not rule.events:
        return msg("Death") if is_death(table[rule.status]) else msg("Event")
    *first, last = (event_name(table[name]) for name in rule.events)
    if has_causes(rule, table):
        return compose("{name} ({cause})", name=last, cause=_cause(rule, table))
    return msg("{first} or {last:inline}", first=first, last=last) if first else last


def natural_unit(days: Floats) -> TimeUnit:
    """A few mistyped years do not decide."""
    known = days[days >= 0]
    longest = np.quantile(known, 0.95) if len(known) else 365
    return next(unit for unit, most in _READS_WELL.items() if longest <= most)


def forgotten_deaths(rule: FollowUp, table: Table) -> Column | None:
    """A date of death that the rule does not use, where it is all that ends some patients' follow-up."""
    unused = (each for each in table.columns if each.kind is Kind.DATE and each.name not in follow_up_sources(rule))
    unended = np.isnan(ends_of(rule, table).days)
    return next((each for each in unused if is_death(each) and (each.present & unended).any()), None)


def guessed_rule(table: Table) -> FollowUp:
    """From the names of the dates, for the user to confirm."""
    dates = [column for column in table.columns if column.kind is Kind.DATE]
    start, origin, death, last = (
        next((column.name for column in dates if is_named_like(column, words)), "")
        for words in (START, _ORIGINS, DEATH, LAST_NEWS)
    )
    return FollowUp(start=start or origin, events=(death,) * (death not in ("", last)), last=last)


def follow_up_method(rule: FollowUp, table: Table) -> Message:
    title = {name: table[name].title if name in table else name for name in follow_up_sources(rule)}
    if rule.duration:
        line = msg("Follow-up was given by {time} and {status}.", time=title[rule.duration], status=title[rule.status])
    else:
        ends = [msg("“{name}”", name=title[name]) for name in (*rule.events, *rule.rivals)]
        said = {"start": title[rule.start], "last": title[rule.last], "ends": ends}
        line = (
            plural(
                "Follow-up ran from “{start}” to {ends} or, without one, to “{last}”.",
                "Follow-up ran from “{start}” to the first of {ends} or, without any, to “{last}”.",
                len(ends),
                **said,
            )
            if ends
            else msg("Follow-up ran from “{start}” to “{last}”.", **said)
        )
    if has_causes(rule, table):
        line = msg(
            "{line} According to “{status}”, the event was “{event}”; other causes were competing events.",
            line=line,
            status=title[rule.status],
            event=endpoint_name(rule, table),
        )
    if rule.horizon:
        line = msg(
            "{line} It was censored at {time:exact} {unit}.", line=line, time=rule.horizon, unit=UNITS[rule.unit]
        )
    return joined(" ", [line, *_settled(rule)])


def _settled(rule: FollowUp) -> Iterator[Message]:
    """What was done about dates that disagree."""
    if left_out := [snag.finding for key, snag in SNAGS.items() if getattr(rule, key) == "leave_out"]:
        yield msg("Patients with inconsistent dates were left without a follow-up ({cases:inline}).", cases=left_out)
    if rule.undated == "last":
        yield msg("An event without a date was dated at the last news.")
    if "keep" in (rule.denied, rule.revived):
        yield msg("Where the status or the last news contradicted an event’s date, that date was trusted.")


def follow_up_sources(rule: FollowUp) -> list[str]:
    return list(
        dict.fromkeys(filter(None, (rule.start, *rule.events, *rule.rivals, rule.last, rule.duration, rule.status)))
    )


def with_name_changed(rule: FollowUp, old: str, new: str) -> FollowUp:
    singles = {key: new for key in ("start", "last", "duration", "status") if getattr(rule, key) == old}
    lists = {key: tuple(new if name == old else name for name in getattr(rule, key)) for key in ("events", "rivals")}
    return structs.replace(rule, **singles, **lists)


def _dates(table: Table, name: str) -> Floats:
    column = table[name]
    if column.kind is not Kind.DATE and column.present.any():
        raise Refusal(msg("“{name}” does not hold dates.", name=name))
    return column.numbers


def _first(table: Table, names: tuple[str, ...]) -> Floats:
    return np.fmin.reduce([np.full(len(table), np.nan), *(_dates(table, name) for name in names)])


def _said(rule: FollowUp, table: Table) -> NDArray[np.int32]:
    """What the status says."""
    if not rule.status:
        return np.full(len(table), -1, np.int32)
    column = table[rule.status].as_categorical().without_unused_levels()
    codes = [2 * any(map(level.is_named, rule.competing)) for level in column.levels]
    codes[event_index(replace(column, real=(*column.real, *rule.competing)), rule.event)] = 1
    return np.array([*codes, -1], np.int32)[column.codes]


def ends_of(rule: FollowUp, table: Table) -> Ends:
    """Before any answer or horizon. An event on the day of a competing one counts as the event."""
    said, snags = _said(rule, table), {}
    if rule.duration:
        days, status = table[rule.duration].numbers * DAYS[rule.duration_unit], said
        snags["undated"] = (said > 0) & np.isnan(days)
    else:
        start, last = _dates(table, rule.start), _dates(table, rule.last)
        event, rival = _first(table, rule.events), _first(table, rule.rivals)
        first = np.fmin(event, rival)
        is_dated = ~np.isnan(first)
        end = np.where(is_dated, first, last)
        status = np.where(
            is_dated, np.where(first == event, 1, 2), said if rule.status and not rule.events else np.maximum(said, 0)
        )
        if has_causes(rule, table):
            # Without its cause, the end of follow-up is a missing value.
            status = np.where(first == event, np.where(said == 0, 1 + (rule.denied == "compete"), said), status)
        # Where only one of the two holds a time of day, days are compared.
        has_hours = all((each % 1 > 0).any() for each in (start, end))
        days = end - start if has_hours else np.floor(end) - np.floor(start)
        snags["undated"] = ~is_dated & (said > 0) & (np.isnan(last) | ((said == 1) & bool(rule.events)))
        # A status cannot speak for each part of a composite endpoint.
        snags["denied"] = (said == 0) & ~np.isnan(event) & (len(rule.events) == 1)
        deaths = tuple(name for name in (*rule.events, *rule.rivals) if is_named_like(table[name], DEATH))
        snags["revived"] = np.floor(_first(table, deaths)) < np.floor(last)
    snags["backwards"] = days < 0
    return Ends(days, status.astype(np.int32), {key: rows for key, rows in snags.items() if rows.any()})


def followed(rule: FollowUp, table: Table) -> Column:
    ends = ends_of(rule, table)
    unknown = np.isnan(ends.days) | (ends.status < 0)
    for key, rows in ends.snags.items():
        if getattr(rule, key) == "ask":
            numbers = first_few((str(row + 1) for row in np.flatnonzero(rows)), MOST_ROWS_NAMED)
            finding = msg("{finding}, in rows {rows}.", finding=SNAGS[key].finding, rows=numbers)
            raise Refusal(
                msg("{finding} Correct them, or edit the follow-up’s definition to say what to do.", finding=finding)
            )
        unknown |= rows & (getattr(rule, key) == "leave_out")
    # Rounding takes away what the change of unit adds, so that an event at the horizon stays within it.
    time, horizon = np.round(ends.days / DAYS[rule.unit], 10), rule.horizon or np.inf
    if rule.part == "time":
        values = np.where(unknown, np.nan, np.minimum(time, horizon))
        return Followed("", Kind.CONTINUOUS, values, unit=render(UNITS[rule.unit], rule.language), rule=rule)
    titles = _ends_in_words(rule, table) if _competes(rule) else (msg("No"), msg("Yes"))
    levels = tuple(Level(float(code), render(title, rule.language)) for code, title in enumerate(titles))
    codes = np.where(unknown, -1, ends.status * (time <= horizon)).astype(np.int32)
    return Followed("", Kind.CATEGORICAL, codes, levels, rule=rule)


def _ends_in_words(rule: FollowUp, table: Table) -> tuple[Text, Text, Text]:
    if has_causes(rule, table) and not rule.rivals:
        other = msg("{name} (other cause)", name=event_name(table[rule.events[0]]))
        return msg("Censored"), endpoint_name(rule, table), other
    levels = table[rule.status].as_categorical().levels if rule.status else ()
    said = (level for level in levels if any(map(level.is_named, rule.competing)))
    worded = [
        level.title if isinstance(level.name, str) else compose("{name} ({code})", name=rule.status, code=level.title)
        for level in said
    ]
    rivals = dict.fromkeys(
        render(each, rule.language) for each in (*(event_name(table[name]) for name in rule.rivals), *worded)
    )
    event = endpoint_name(rule, table) if rule.events else msg("Event")
    is_named = rivals and render(event, rule.language) not in rivals
    return msg("Censored"), event, joined(", ", rivals) if is_named else msg("Competing event")


def _competes(rule: FollowUp) -> bool:
    return bool(rule.rivals or rule.competing) or (
        rule.denied == "compete" and bool(rule.status) and len(rule.events) == 1
    )


def rule_of(column: Column | None) -> FollowUp | None:
    return column.rule if isinstance(column, Followed) else None


def follow_ups(table: Table) -> dict[str, dict[str, Any]]:
    """By the name of its status, the options that analyse each follow-up of the project, the latest last."""
    rules = {column.name: rule for column in table.columns if (rule := rule_of(column))}
    times = {structs.replace(rule, part="status"): name for name, rule in rules.items() if rule.part == "time"}
    return {
        name: {"outcome": name, "time": times[rule], "event": 1.0, "competing": (2.0,) * _competes(rule)}
        for name, rule in rules.items()
        if rule in times
    }


def without_twin_statuses(columns: list[Column]) -> list[Column]:
    """A status is missing where its time is, which is one gap and not two."""
    times = [each for each in columns if (rule := rule_of(each)) and rule.part == "time"]

    def is_twin(column: Column) -> bool:
        is_status = rule_of(column) and column not in times
        return bool(is_status) and any(np.array_equal(column.present, time.present) for time in times)

    return [each for each in columns if not is_twin(each)]


def follow_up_with(table: Table, name: str) -> dict[str, Any]:
    """The options of the follow-up whose status or time this is, if any."""
    return next((own for own in follow_ups(table).values() if name in (own["outcome"], own["time"])), {})


def latest_follow_up(table: Table) -> dict[str, Any]:
    return next(reversed(follow_ups(table).values()), {})
