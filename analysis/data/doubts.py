"""What a reader could not decide about a whole column, and what each answer makes of that column."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from analysis.core.text import Message, msg
from analysis.data.cells import picked, read_as
from analysis.data.ordering import natural_order
from analysis.data.several import as_several, means_none
from analysis.data.spelling import SERIAL_OF_EPOCH, read_date
from analysis.data.table import EPOCH, NO_ANSWER, Column, Doubt, Kind, Level, shown_date

_OPPOSITES = {"oui": "Non", "o": "N", "yes": "No", "y": "N", "true": "False", "vrai": "Faux", "checked": "Unchecked"}


@dataclass(frozen=True)
class Reading:
    title: Message
    apply: Callable[[Column], Column]


@dataclass(frozen=True)
class AskedDoubt:
    # The cause, with a value from the column.
    message: Message
    # By the word that an answer is stored as.
    readings: dict[str, Reading]


def asked_of(column: Column) -> AskedDoubt | None:
    """None where there never was a doubt, or where edits have removed it."""
    return _QUESTIONS[column.doubt](column) if column.doubt else None


def with_answer(column: Column, answer: str) -> Column:
    """An answer to another question, as next month's file may raise, changes nothing."""
    asked = asked_of(column)
    if asked is None or answer not in asked.readings:
        return column
    return asked.readings[answer].apply(replace(column, doubt=None))


def _unchanged(column: Column) -> Column:
    return column


def _held_dates(column: Column) -> dict[str, datetime]:
    """Doubtful dates wait as unread cells, so that an answer leaves alone those that were corrected meanwhile."""
    words = [] if column.unread is None else dict.fromkeys(column.unread[column.unread != ""].tolist())
    days = {word: read_date(word)[0] for word in words if word[:4].isdigit()}
    # The others are codes for "missing", which get a question of their own.
    return {word: EPOCH + timedelta(day) for word, day in days.items() if -24_000 < day < 47_000}


def _days(moment: datetime) -> float:
    return (moment - EPOCH) / timedelta(1)


def _moved(change: Callable[[datetime], datetime]) -> Callable[[Column], Column]:
    def apply(column: Column) -> Column:
        assert column.unread is not None
        moved = {word: _days(change(moment)) for word, moment in _held_dates(column).items()}
        values, unread, rows = column.values.copy(), column.unread.copy(), np.flatnonzero(column.unread != "")
        values[rows] = [moved.get(word, np.nan) for word in unread[rows].tolist()]
        unread[~np.isnan(values)] = ""
        return replace(column, values=values, unread=unread if np.count_nonzero(unread) else None)

    return apply


def _swap(moment: datetime) -> datetime:
    return moment.replace(month=moment.day, day=moment.month) if moment.day <= 12 else moment


def _century_earlier(moment: datetime) -> datetime:
    return moment.replace(year=moment.year - 100) if moment.year > 2000 else moment


def _swapped(column: Column) -> AskedDoubt | None:
    first = next(iter(_held_dates(column).values()), None)
    if first is None:
        return None
    saved, swapped = shown_date(_days(first)), shown_date(_days(_swap(first)))
    message = msg(
        "In “{name}”, the spreadsheet seems to have swapped days and months: every date that it recognised has a day "
        "up to 12, and every one that it left as text has a later day.",
        name=column.name,
    )
    readings = {
        "swap": Reading(msg("Swap them back: {date}", date=swapped), _moved(_swap)),
        "keep": Reading(msg("Keep them: {date}", date=saved), _moved(lambda moment: moment)),
    }
    return AskedDoubt(message, readings)


def _century(column: Column) -> AskedDoubt | None:
    first = next(iter(_held_dates(column).values()), None)
    if first is None:
        return None
    years = {"early": str(first.year - 100), "late": str(first.year)}
    message = msg(
        "In “{name}”, years were written with two digits, and {late} may stand for {early}.", name=column.name, **years
    )
    readings = {
        "1900s": Reading(msg("It is {year}", year=years["early"]), _moved(_century_earlier)),
        "2000s": Reading(msg("It is {year}", year=years["late"]), _moved(lambda moment: moment)),
    }
    return AskedDoubt(message, readings)


def _serials(column: Column) -> AskedDoubt | None:
    if column.kind is not Kind.CONTINUOUS or not column.present.any():
        return None
    first = float(column.numbers[column.present][0])
    message = msg(
        "“{name}” holds numbers such as {value:exact}, which is how a spreadsheet counts the date {date}.",
        name=column.name,
        value=first,
        date=shown_date(np.floor(np.clip(first, 0, 99_999)) - SERIAL_OF_EPOCH),
    )
    readings = {
        "dates": Reading(msg("They are dates"), _serials_as_dates),
        "numbers": Reading(msg("They are numbers"), _unchanged),
    }
    return AskedDoubt(message, readings)


def _serials_as_dates(column: Column) -> Column:
    serials = np.where((column.numbers > 0) & (column.numbers < 99_999), column.numbers, np.nan)
    return replace(column, kind=Kind.DATE, values=serials - SERIAL_OF_EPOCH)


def _ticks(column: Column) -> AskedDoubt | None:
    if column.kind not in (Kind.CATEGORICAL, Kind.CONTINUOUS) or not column.blank.any() or not column.present.any():
        return None
    missing = Reading(msg("Blank means “missing”"), _unchanged)
    if column.several:
        message = msg("“{name}” lists answers, and is blank in some rows. Say what a blank means.", name=column.name)
        return AskedDoubt(message, {"no": Reading(msg("Blank means “none”"), _blank_as_no), "missing": missing})
    if len(np.unique(column.values[column.present])) > 1:
        return None
    tick = column.cell(int(column.present.argmax()))
    message = msg("“{name}” holds only “{tick}” and blanks. Say what a blank means.", name=column.name, tick=tick)
    return AskedDoubt(message, {"no": Reading(msg("Blank means “no”"), _blank_as_no), "missing": missing})


def _blank_as_no(column: Column) -> Column:
    blank = column.blank
    if column.kind is Kind.CONTINUOUS:
        return replace(column, values=np.where(blank, 0.0, column.values))
    if column.several:
        levels = tuple(dict.fromkeys((*column.levels, Level(NO_ANSWER))))
        return replace(
            column, values=np.where(blank, np.int32(levels.index(Level(NO_ANSWER))), column.values), levels=levels
        )
    position = int(column.codes[column.present][0])
    tick = column.levels[position]
    if opposite := _OPPOSITES.get(str(tick.value).casefold()):
        word = str(tick.value)
        no = Level(opposite.upper() if word.isupper() else opposite.lower() if word.islower() else opposite)
    else:
        # A cross has no opposite: the column becomes 0 and 1.
        no, tick = Level(0.0), Level(1.0)
    levels = (no, *column.levels[:position], tick, *column.levels[position + 1 :])
    return replace(column, values=column.values + 1, levels=levels)


def _words(column: Column) -> list[str]:
    """The levels that are neither numbers nor missing codes."""
    kept = (level for level in column.levels if not any(map(level.is_named, column.missing)))
    return [level.value for level in kept if isinstance(level.value, str)]


def _as_numbers(column: Column) -> Column:
    read = picked(read_as(Kind.CONTINUOUS, [str(level.value) for level in column.levels], "fr"), column.values)
    return replace(column, kind=Kind.CONTINUOUS, values=read.values, unread=read.unread, levels=(), ordered=False)


def _answers(column: Column) -> AskedDoubt | None:
    word = next((word for word in _words(column) if "," in word), None)
    if word is None:
        return None
    message = msg("“{name}” holds {value}, which may be two answers or a decimal number.", name=column.name, value=word)
    readings = {
        "several": Reading(msg("Several answers"), _as_several_with_blanks),
        "numbers": Reading(msg("They are numbers"), _as_numbers),
    }
    return AskedDoubt(message, readings)


def _as_several_with_blanks(column: Column) -> Column:
    return doubting_blanks(as_several(column))


def doubting_blanks(several: Column) -> Column:
    """Where “none” is never written, a blank may well stand for it."""
    says_none = any(map(means_none, _words(several)))
    return several if says_none else replace(several, doubt="ticks")


def _codes(column: Column) -> AskedDoubt | None:
    words = _words(column)
    telling = [word for word in words if word.startswith("0") or (word.endswith("0") and word[:-1] in words)]
    if not telling:
        return None
    message = msg(
        "“{name}” holds {value}, whose zero matters in a diagnostic code and not in a measurement.",
        name=column.name,
        value=telling[0],
    )
    readings = {
        "codes": Reading(msg("They are codes"), _unchanged),
        "numbers": Reading(msg("They are numbers"), _as_numbers),
    }
    return AskedDoubt(message, readings)


def restored_ranges(words: list[str]) -> dict[str, str]:
    """What was typed, for each of these words that is a date. 1-2 became a day of that year, and 10-14 October 2014."""
    days = {word: read_date(word)[0] for word in words if word[:4].isdigit()}
    dates = {word: EPOCH + timedelta(day) for word, day in days.items() if not np.isnan(day)}
    typed_in = {date.year for date in dates.values() if date.day > 1} or {
        date.year for date in dates.values() if date.year > 2020
    }
    return {
        word: f"{min(date.day, date.month)}-{max(date.day, date.month)}"
        if date.year in typed_in
        else f"{date.month}-{date.year % 100}"
        for word, date in dates.items()
    }


def _ranges(column: Column) -> AskedDoubt | None:
    restored = restored_ranges(_words(column))
    if not restored:
        return None
    date, typed = next(iter(restored.items()))
    message = msg(
        "In “{name}”, the spreadsheet seems to have turned ranges into dates, such as {range} into {date}.",
        name=column.name,
        range=typed,
        date=shown_date(read_date(date)[0]),
    )
    readings = {
        "ranges": Reading(msg("Restore the ranges: {ranges}", ranges=list(restored.values())[:4]), _as_ranges),
        "keep": Reading(msg("Keep the dates"), _unchanged),
    }
    return AskedDoubt(message, readings)


def _as_ranges(column: Column) -> Column:
    restored = restored_ranges(_words(column))
    names = [restored.get(str(level.value), str(level.value)) for level in column.levels]
    known, ordered = natural_order(set(names).difference(column.missing))
    positions = {name: position for position, name in enumerate(dict.fromkeys((*known, *names)))}
    values = np.array([*(positions[name] for name in names), -1], np.int32)[column.values]
    return replace(column, values=values, levels=tuple(map(Level, positions)), ordered=ordered)


_QUESTIONS: dict[Doubt, Callable[[Column], AskedDoubt | None]] = {
    "swapped": _swapped,
    "century": _century,
    "serials": _serials,
    "ticks": _ticks,
    "answers": _answers,
    "codes": _codes,
    "ranges": _ranges,
}
