"""What is ambiguous about a column. An open question stops only the analyses that use that column."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.data.table import Column, Kind
from analysis.errors import Refusal
from analysis.options import Value
from analysis.text import Message, msg

NINES = np.array([sign * (10.0**digits - 1) for sign in (1, -1) for digits in range(1, 10)])


@dataclass(frozen=True)
class Question:
    kind: Literal["unread", "nines"]
    values: tuple[Value, ...]
    message: Message


def open_question(column: Column) -> Question | None:
    return _unread_cells(column) or _possible_missing_codes(column)


def require_settled(column: Column) -> None:
    if question := open_question(column):
        raise Refusal(question.message, question_on=column.name)


def _unread_cells(column: Column) -> Question | None:
    if column.unread is None:
        return None
    words = [
        word for word in np.unique(column.unread[column.unread != ""]).tolist() if not column.is_missing_code(word)
    ]
    if not words:
        return None
    message = msg(
        "“{name}” holds text among its values: {values}. Correct those cells, or declare them missing.",
        name=column.name,
        values=words[:5],
    )
    return Question("unread", tuple(words), message)


def _possible_missing_codes(column: Column) -> Question | None:
    """Values made of nines that lie beyond the other values by more than their range."""
    if column.kind is not Kind.CONTINUOUS or column.missing is not None or not column.present.any():
        return None
    values = column.values
    if not np.isin([np.nanmin(values), np.nanmax(values)], NINES).any():
        return None
    nines = np.isin(values, NINES)
    others = values[~nines & column.present]
    if not len(others):
        return None
    low, high = others.min(), others.max()
    codes = [code for code in np.unique(values[nines]).tolist() if max(code - high, low - code) > high - low]
    if not codes:
        return None
    message = msg(
        "“{name}” holds {values:exact}, far from its other values. Say whether that is a code for “missing”.",
        name=column.name,
        values=codes,
    )
    return Question("nines", tuple(codes), message)
