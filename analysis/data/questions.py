"""What is ambiguous about a column. An open question stops only the analyses that use that column."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Value, Variable
from analysis.core.text import Message, msg
from analysis.data.doubts import Reading, asked_of
from analysis.data.levels import beside_yes_and_no, holds_strays, strays_of
from analysis.data.ordering import is_unknown
from analysis.data.spelling import (
    EITHER_WAY,
    MISSING_OR_CODE,
    UNCOMPUTED,
    UNIT,
    read_date,
    read_either_way,
    two_letter_codes,
)
from analysis.data.table import Column, Kind, Level

_WHOLE_NINES = [sign * (10.0**digits - 1) for sign in (1, -1) for digits in range(1, 10)]
_DECIMAL_NINES = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, -99.9, -99.99, -999.9, -999.99]
# Stata stores decimals in single precision by default.
NINES = np.array([*_WHOLE_NINES, *_DECIMAL_NINES, *np.array(_DECIMAL_NINES, np.float32).tolist()])
# Surveys tell "refused" from "does not know" by codes just short of the nines.
_NEIGHBOURS = [nines - np.sign(nines) * step for nines in _WHOLE_NINES for step in range(1, 5) if abs(nines) > 9]
SUSPECTS = np.array([*NINES, *_NEIGHBOURS, -8, -7])
_TWO_DIGITS = np.arange(95, 100)
_BEYOND_A_LIMIT = re.compile(
    rf"(?i:(?P<below><=?|≤|inf\.?(?: [àa])?)|>=?|≥|sup\.?(?: [àa])?) ?(?P<limit>[0-9]+(?:[.,][0-9]+)?)(?: ?{UNIT})?"
)
# As a column's `real` values, these leave no code to ask about.
EVERY_SUSPECT: tuple[Value, ...] = (*NINES.tolist(), *MISSING_OR_CODE)


@dataclass(frozen=True)
class Question:
    kind: Literal["decimal", "dates", "unread", "code", "doubt", "stray", "uncomputed"]
    values: tuple[Value, ...]
    message: Message
    # The answers to a doubt.
    readings: dict[str, Reading] = field(default_factory=dict)


def open_question(column: Column) -> Question | None:
    return (
        _uncomputed(column)
        or _doubt(column)
        or _unread_cells(column)
        or _possible_missing_codes(column)
        or _possible_missing_words(column)
        or _unknown_beside_yes_and_no(column)
    )


def answered(column: Column, variable: Variable) -> Column:
    """The column with what one analysis says of its codes."""
    if variable.missing is None and not variable.real:
        return column
    real = (*column.real, *variable.real, *(EVERY_SUSPECT if variable.missing == () else ()))
    return replace(column, missing=(*column.missing, *(variable.missing or ())), real=real)


def require_settled(column: Column) -> None:
    column.require_unblocked()
    if question := open_question(column):
        raise Refusal(question.message, question_on=column.name)


def both_readings(question: Question, word: str) -> tuple[float, float]:
    """A doubtful number with decimals and with thousands, or a doubtful date with the day and the month first."""
    return read_either_way(word) if question.kind == "decimal" else read_date(word)


def usual_value(word: str) -> float | None:
    """What stands for a result beyond an assay's limit: half of a lower limit, or an upper limit itself."""
    found = _BEYOND_A_LIMIT.fullmatch(word)
    if not found or re.fullmatch(EITHER_WAY, found["limit"]):
        return None
    return float(found["limit"].replace(",", ".")) / (2 if found["below"] else 1)


def _unread_cells(column: Column) -> Question | None:
    if column.unread is None:
        return None
    written = dict.fromkeys(column.unread[column.unread != ""].tolist())
    words = [word for word in written if not column.is_missing_code(word)]
    if not words:
        return None
    if column.kind is Kind.DATE and (dates := [word for word in words if _is_two_dates(word)]):
        message = msg(
            "“{name}” holds {value}, and nothing shows whether the day or the month comes first.",
            name=column.name,
            value=dates[0],
        )
        return Question("dates", tuple(dates), message)
    if column.kind is Kind.DATE and (codes := [word for word in words if _is_no_likely_date(word)]):
        message = msg(
            "“{name}” holds {values} among its dates, probably as a code for “missing”. Correct those cells, or "
            "declare them missing.",
            name=column.name,
            values=codes[:5],
        )
        return Question("unread", tuple(words), message)
    if column.kind is Kind.CONTINUOUS and (numbers := [word for word in words if re.fullmatch(EITHER_WAY, word)]):
        message = msg(
            "“{name}” holds {value}, and nothing shows whether “{mark}” marks decimals or thousands.",
            name=column.name,
            value=numbers[0],
            mark=numbers[0][-4],
        )
        return Question("decimal", tuple(word for word in numbers if word[-4] == numbers[0][-4]), message)
    message = msg(
        "“{name}” holds text among its values: {values}. Correct those cells, or declare them missing.",
        name=column.name,
        values=words[:5],
    )
    return Question("unread", tuple(words), message)


def _is_no_likely_date(word: str) -> bool:
    """A date that the reader held back, or a bare number too short to be a spreadsheet's count of days."""
    return bool(re.fullmatch(r"-?\d{1,4}|9+", word)) or not np.isnan(np.fmax(*read_date(word)))


def _is_two_dates(word: str) -> bool:
    day_first, month_first = read_date(word)
    return abs(day_first - month_first) > 0 and not re.search(r"(?:2[1-9]|[3-9]\d)\d\d", word)


def _possible_missing_codes(column: Column) -> Question | None:
    """Nines and their neighbours that lie beyond the other values by more than their range, or alone below zero."""
    if column.kind is not Kind.CONTINUOUS or not len(column) or _is_cleared(column):
        return None
    values = column.numbers
    if np.fmin.reduce(values) not in SUSPECTS and np.fmax.reduce(values) not in SUSPECTS:
        return None
    suspect = np.isin(values, SUSPECTS)
    held = np.unique(values[suspect])
    # 98 alone is a value. It is a code beside 99 or 97, unless most values are such, as saturations are.
    kin = np.unique(column.values[np.isin(column.values, SUSPECTS)])
    are_most = np.count_nonzero(np.isin(values, _TWO_DIGITS)) > np.count_nonzero(column.present) / 2
    nines = np.isin(held, NINES)
    in_family = np.array([np.count_nonzero(np.abs(kin - code) < 5) > 1 for code in held])
    found = {
        code
        for codes in (held[nines], held[nines | (in_family & ~(are_most & np.isin(held, _TWO_DIGITS)))])
        for code in _apart(codes, values[column.present & ~np.isin(values, codes)])
    }
    codes = sorted(found.union(_repeated_digits(held, values[column.present])).difference(column.real))
    if not codes:
        return None
    message = msg(
        "“{name}” holds {values:exact}, far from its other values. Say whether that is a code for “missing”.",
        name=column.name,
        values=codes,
    )
    return Question("code", tuple(codes), message)


def _repeated_digits(suspects: np.ndarray, values: np.ndarray) -> list[float]:
    """66, 77 and 88 beside 99, where all of them stand apart: they would hide it."""
    nines = suspects[np.isin(suspects, _WHOLE_NINES) & (np.abs(suspects) > 9)]
    kin = np.outer(nines / 9, (6, 7, 8)).ravel()
    codes = np.concatenate([nines, kin[np.isin(kin, values)]])
    others = values[~np.isin(values, codes) & ~np.isin(values, suspects)]
    apart = _apart(codes, others)
    return apart if len(apart) == len(codes) > len(nines) and np.abs(codes).min() > np.abs(others).max() else []


def _is_cleared(column: Column) -> bool:
    return set(EVERY_SUSPECT) <= set(column.real)


def _apart(codes: np.ndarray, others: np.ndarray) -> list[float]:
    if not len(others):
        return []
    low, high = others.min(), others.max()
    return [code for code in codes.tolist() if max(code - high, low - code) > high - low or code < 0 <= low]


def _uncomputed(column: Column) -> Question | None:
    if column.unread is not None:
        held = bool((column.unread == UNCOMPUTED).any())
    else:
        held = column.has_worded_levels and Level(UNCOMPUTED) in column.without_unused_levels().levels
    if not held or column.is_missing_code(UNCOMPUTED):
        return None
    message = msg(
        "“{name}” holds formulas that were never computed. Open the file in Excel or LibreOffice, have it recalculate "
        "them, and save it.",
        name=column.name,
    )
    return Question("uncomputed", (UNCOMPUTED,), message)


def _doubt(column: Column) -> Question | None:
    asked = asked_of(column)
    return Question("doubt", (), asked.message, asked.readings) if asked else None


def _unknown_beside_yes_and_no(column: Column) -> Question | None:
    if not column.natural or column.kind is not Kind.CATEGORICAL or _is_cleared(column):
        return None
    others = beside_yes_and_no(column)
    if not others or not all(is_unknown(str(level.name)) for level in others):
        return None
    words = [level.name for level in others if not any(map(level.is_named, column.real))]
    if not words:
        return None
    message = msg(
        "“{name}” holds {values} beside yes and no. Say whether that is a code for “missing”.",
        name=column.name,
        values=words,
    )
    return Question("code", tuple(words), message)


def stray_question(column: Column) -> Question | None:
    """Asked of an outcome alone, where whatever is not the event would count as its absence."""
    strays = strays_of(column.as_categorical())
    return Question("stray", tuple(level.value for level in strays), holds_strays(column, strays)) if strays else None


def _possible_missing_words(column: Column) -> Question | None:
    """NA among EU, AS and AF."""
    if column.kind is not Kind.CATEGORICAL:
        return None
    words = {str(level.value) for level in column.levels}.difference(column.missing)
    doubtful = [word for word in MISSING_OR_CODE if word in words and word not in column.real]
    if not doubtful or not two_letter_codes(words.difference(MISSING_OR_CODE)):
        return None
    message = msg(
        "“{name}” holds {values} among other two-letter codes. Say whether that is a code for “missing”.",
        name=column.name,
        values=doubtful,
    )
    return Question("code", tuple(doubtful), message)
