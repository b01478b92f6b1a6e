"""What is ambiguous about a column. An open question stops only the analyses that use that column."""

import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Value, Variable
from analysis.core.text import Message, msg
from analysis.data.spelling import EITHER_WAY, MISSING_OR_CODE, read_date, read_either_way, two_letter_codes
from analysis.data.table import Column, Kind

_WHOLE_NINES = [sign * (10.0**digits - 1) for sign in (1, -1) for digits in range(1, 10)]
_DECIMAL_NINES = [99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99, -99.9, -99.99, -999.9, -999.99]
# Stata stores decimals in single precision by default.
NINES = np.array([*_WHOLE_NINES, *_DECIMAL_NINES, *np.array(_DECIMAL_NINES, np.float32).tolist()])
# As a column's `real` values, these leave no code to ask about.
EVERY_SUSPECT: tuple[Value, ...] = (*NINES.tolist(), *MISSING_OR_CODE)


@dataclass(frozen=True)
class Question:
    kind: Literal["decimal", "dates", "unread", "code"]
    values: tuple[Value, ...]
    message: Message


def open_question(column: Column) -> Question | None:
    return _unread_cells(column) or _possible_missing_codes(column) or _possible_missing_words(column)


def answered(column: Column, variable: Variable) -> Column:
    """The column with what one analysis says of its codes."""
    if variable.missing is None and not variable.real:
        return column
    real = EVERY_SUSPECT if variable.missing == () else (*column.real, *variable.real)
    return replace(column, missing=(*column.missing, *(variable.missing or ())), real=real)


def require_settled(column: Column) -> None:
    column.require_unblocked()
    if question := open_question(column):
        raise Refusal(question.message, question_on=column.name)


def both_readings(question: Question, word: str) -> tuple[float, float]:
    """A doubtful number with decimals and with thousands, or a doubtful date with the day and the month first."""
    return read_either_way(word) if question.kind == "decimal" else read_date(word)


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


def _is_two_dates(word: str) -> bool:
    day_first, month_first = read_date(word)
    return abs(day_first - month_first) > 0


def _possible_missing_codes(column: Column) -> Question | None:
    """Values made of nines that lie beyond the other values by more than their range."""
    if column.kind is not Kind.CONTINUOUS or not len(column) or column.real is EVERY_SUSPECT:
        return None
    values = column.numbers
    if np.fmin.reduce(values) not in NINES and np.fmax.reduce(values) not in NINES:
        return None
    nines = np.isin(values, NINES)
    others = values[~nines & column.present]
    if not len(others):
        return None
    low, high = others.min(), others.max()
    suspects = (code for code in np.unique(values[nines]).tolist() if code not in column.real)
    codes = [code for code in suspects if max(code - high, low - code) > high - low]
    if not codes:
        return None
    message = msg(
        "“{name}” holds {values:exact}, far from its other values. Say whether that is a code for “missing”.",
        name=column.name,
        values=codes,
    )
    return Question("code", tuple(codes), message)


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
