"""What formulas do with text. Each function works on one cell, and is called once for each different cell."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.core.text import msg, render
from analysis.data.formula.operands import condition, number
from analysis.data.names import searchable
from analysis.data.ordering import natural_order
from analysis.data.table import STRINGS, STRINGS_AT_ONCE, Column, Kind, Level, date_text

MOST_CATEGORIES = 50
NOTHING = float("nan")
# A minus sign counts only where nothing comes right before it: 10-14 is two positive numbers.
_NUMBER = re.compile(r"(?:(?<![^\s(=<>≤≥/;:])[-−])?(?:\d+(?:[.,]\d+)?|(?<![\w.])\.\d+)")
_DURATION = re.compile(
    r"(?P<minus>-)?(?:(?P<days>\d+) ?(?:days?|jours?|[dj]),? ?)?"
    r"(?:(?P<hours>\d+(?:[.,]\d+)?) ?(?::|hours?|heures?|hrs?|h) ?)?"
    r"(?:(?P<minutes>\d+) ?(?P<unit>minutes?|min|mn|m|')?(?:[: ]?(?P<seconds>(?<!\d)\d\d?(?:[.,]\d+)?) ?s?)?)?"
)
_WEEKS = re.compile(
    r"(\d+(?:[.,]\d+)?) ?(?:sa|weeks?|wks?|w|sem(?:aines?)?|s)? ?"
    r"(?:(?:\+|et|and)? ?(?<!\d)([0-6]) ?(?:/7|jours?|days?|j|d)?)?"
)


def _cells(operand: Column) -> tuple[list[str], np.ndarray]:
    """The different texts, as the grid shows them in English, and each row's position among them or -1."""
    grouped = operand.as_categorical()
    if operand.kind is Kind.DATE:
        return [
            each.value if isinstance(each.value, str) else date_text(each.value) for each in grouped.levels
        ], grouped.codes
    return [render(level.title, "en") for level in grouped.levels], grouped.codes


def _each(compute: Callable[..., Any], *operands: Column) -> tuple[list[Any], np.ndarray]:
    """The result for each combination of cells, and each row's combination. The empty text is a text like another."""
    texts, codes = zip(*map(_cells, operands), strict=True)
    rows = np.broadcast_arrays(*codes)
    positions = np.zeros(len(rows[0]), np.intp)
    for each, known in zip(rows, texts, strict=True):
        _, firsts, positions = np.unique(
            positions * (len(known) + 1) + each + 1, return_index=True, return_inverse=True
        )
    words, results = [[*known, ""] for known in texts], []
    for count, found in enumerate(zip(*(each[firsts].tolist() for each in rows), strict=True)):
        if not count % STRINGS_AT_ONCE:
            checkpoint()
        results.append(compute(*(known[code] for known, code in zip(words, found, strict=True))))
    return results, positions


def giving_text(compute: Callable[..., str]) -> Callable[..., Column]:
    def apply(*operands: Column) -> Column:
        results, positions = _each(compute, *operands)
        results = [text.strip() for text in results]
        distinct = set(results) - {""}
        if len(distinct) > MOST_CATEGORIES:
            return Column("", Kind.TEXT, np.array(results, STRINGS)[positions])
        ranks = {text: rank for rank, text in enumerate(natural_order(distinct)[0])}
        codes = np.array([ranks.get(text, -1) for text in results], np.int32)[positions]
        return Column("", Kind.CATEGORICAL, codes, tuple(map(Level, ranks)))

    return apply


def giving_numbers(compute: Callable[..., float]) -> Callable[..., Column]:
    def apply(*operands: Column) -> Column:
        results, positions = _each(lambda text, *others: compute(text, *others) if text else NOTHING, *operands)
        return number(np.array(results, np.float64)[positions])

    return apply


def giving_truth(test: Callable[[str, str], bool]) -> Callable[..., Column]:
    """Case and accents do not count. It holds where the text passes the test with any of those sought."""

    def passes(text: str, *sought: str) -> bool:
        return any(each and test(searchable(text), searchable(each)) for each in sought)

    def apply(operand: Column, *sought: Column) -> Column:
        results, positions = _each(passes, operand, *sought)
        return condition(np.array(results, bool)[positions], operand.as_categorical().present)

    return apply


def _count(text: str) -> int:
    if not text.isdecimal():
        raise Refusal(msg("A whole number is needed here, such as 2."))
    return int(text)


def left(text: str, count: str) -> str:
    return text[: _count(count)]


def right(text: str, count: str) -> str:
    return text[max(len(text) - _count(count), 0) :]


def middle(text: str, start: str, count: str) -> str:
    return text[max(_count(start) - 1, 0) :][: _count(count)]


def replaced(text: str, old: str, new: str) -> str:
    return text.replace(old, new) if old else text


def part(text: str, separator: str, position: str) -> str:
    """A formula trims what it quotes, so a space comes as the empty text."""
    return dict(enumerate(text.split(separator or None), 1)).get(_count(position), "")


def joined_texts(*texts: str) -> str:
    return " ".join(filter(None, texts))


def _decimal(text: str | None) -> float:
    return float(text.replace(",", ".").replace("−", "-")) if text else 0.0


def numbers_in(text: str) -> list[float]:
    return list(map(_decimal, _NUMBER.findall(text)))


def nth_number(text: str, position: str = "1") -> float:
    return dict(enumerate(numbers_in(text), 1)).get(_count(position), NOTHING)


def minutes(text: str) -> float:
    """1:30, 26:04:00, 1h30, 45 min. A bare number has no unit, and gives nothing."""
    found = _DURATION.fullmatch(text.casefold())
    if not found or not (found["days"] or found["hours"] or found["unit"]):
        return NOTHING
    days, hours, whole, seconds = (_decimal(found[name]) for name in ("days", "hours", "minutes", "seconds"))
    if (found["hours"] and whole >= 60) or seconds >= 60:
        return NOTHING
    return (-1 if found["minus"] else 1) * (1440 * days + 60 * hours + whole + seconds / 60)


def weeks(text: str) -> float:
    """38+2, 38SA+2j, 38w2d and 38 2/7 are all 38 weeks and 2 days."""
    found = _WEEKS.fullmatch(text.casefold())
    return _decimal(found[1]) + _decimal(found[2]) / 7 if found else NOTHING
