"""Signs that a column is not what it looks like. They leave it with a doubt, which `doubts.py` puts as a question."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from analysis.data.doubts import restored_ranges
from analysis.data.names import likely_id, searchable, words_of
from analysis.data.readers.arrays import matches
from analysis.data.spelling import CENTURY_PIVOT, SERIAL_OF_EPOCH, category_key
from analysis.data.table import EPOCH, STRINGS, Column, Doubt, Kind, date_text

Days = NDArray[np.float64]
Mask = NDArray[np.bool_]

TWO_DIGIT_YEAR = r"\d\d?[-/. ][^-/ ]+[-/. ]\d\d"
_STORED_DATE = r"\d{4}-\d\d-\d\d.*"
_BIRTH = re.compile(r"birth|naiss|born|(?<![a-z])(?:dob|ddn|dn|nee? le)(?![a-z])")
_DATED = re.compile(r"date|admi|discharg|entree|sortie|inclusion|visit|onset|(?<![a-z])dt(?![a-z])")
_CODED = re.compile(r"(?<![a-z])(?:icd|cim|ccam|cpt|dx|codes?|diag\w*)(?![a-z])")
_POSTCODE = re.compile(r"zip|post|(?<![a-z])cp(?![a-z])|code")
_DIAGNOSIS = re.compile(r"(?:\d{3}|V\d\d|E\d{3})(?:\.\d\d?)?")
# The items of a list, where 1.9 is followed by 1.10.
_ITEM = re.compile(r"[1-9]\d?\.(?:[1-9]|[12]\d)")
_ANSWER_CODES = re.compile(r"([1-9]\d?)(?:,([1-9]\d?))?")
_RANGE = re.compile(r"(?:[<>≤≥]=? ?)?\d{1,3}(?: ?[-–] ?\d{1,3}| ?\+)?")
_TICKS = {"x", "✓", "✔", "☑", "√", "1", "yes", "y", "o", "true", "checked"}
MOST_RANGES = 12
FEWEST_SERIALS = 5


def _day(year: int) -> int:
    return (datetime(year, 1, 1) - EPOCH).days


def may_be_codes(name: str, words: Sequence[str]) -> bool:
    """From a column's first cells: whether it must not be read the quick way, as numbers."""
    return _are_answer_codes(words) or (
        any("." in word for word in words) and (bool(_CODED.search(searchable(name))) or _look_like_codes(words))
    )


def _look_like_codes(words: Sequence[str]) -> bool:
    return any(all(map(form.fullmatch, words)) for form in (_DIAGNOSIS, _ITEM))


def _have_telling_zeros(words: Sequence[str]) -> bool:
    known = set(words)
    return any(re.fullmatch(r"0\d+\.\d+", word) or ("." in word and f"{word}0" in known) for word in known)


def diagnostic_codes(name: str, words: Sequence[str]) -> tuple[bool, Doubt | None]:
    """Whether 038.9, or 250.1 beside 250.10, must be kept as written, and the doubt that remains."""
    named = bool(_CODED.search(searchable(name)))
    if (named or _look_like_codes(words)) and _have_telling_zeros(words):
        return True, None if named else "codes"
    return False, None


def _are_answer_codes(words: Sequence[str]) -> bool:
    pairs = []
    for word in words:
        if not (found := _ANSWER_CODES.fullmatch(word)):
            return False
        pairs += [(int(found[1]), int(found[2]))] if found[2] else []
    return bool(pairs) and all(first < second for first, second in pairs)


def may_be_answers(words: Sequence[str], *, decimal_points: bool) -> bool:
    """1,2 and 2,4: in a file whose decimals have points, or where every code from 1 on is used."""
    if not _are_answer_codes(words):
        return False
    codes = {int(code) for word in words for code in word.split(",")}
    return decimal_points or (len(codes) == max(codes) and len(words) > 2)


def were_ranges(words: Sequence[str], rows: int) -> bool:
    """A few dates, among ranges and small counts, or alone where they spell ranges that follow one another."""
    if len(words) > MOST_RANGES or not (restored := restored_ranges([w for w in words if len(w) == 10])):
        return False
    if others := [word for word in words if word not in restored]:
        return all(map(_RANGE.fullmatch, others)) and not all(re.fullmatch("9+", word) for word in others)
    bounds = sorted(tuple(map(int, text.split("-"))) for text in restored.values())
    follow = all(low < high <= after[0] <= high + 1 for (low, high), after in pairwise(bounds))
    return follow and 1 < len(bounds) <= rows / 2


def with_lone_doubt(column: Column, blank: Mask) -> Column:
    """The doubts that a column's values raise by themselves."""
    if column.kind is Kind.CATEGORICAL:
        words = [str(level.value) for level in column.levels if level.value not in column.missing]
        is_tick = len(words) == 1 and category_key(words[0]) in _TICKS
        return replace(column, doubt="ticks") if is_tick and blank.any() else column
    if column.kind is not Kind.CONTINUOUS or not len(column):
        return column
    low, high = np.fmin.reduce(column.values), np.fmax.reduce(column.values)
    if low == high == 1 and blank.any():
        return replace(_with_missing_words(column, blank), doubt="ticks")
    return replace(column, doubt="serials") if _are_serials(column, low, high) else column


def _with_missing_words(column: Column, blank: Mask) -> Column:
    """Cells that said “missing” in words must not become “no” with the blanks."""
    worded = np.isnan(column.values) & ~blank
    if column.unread is not None or not worded.any():
        return column
    return replace(column, unread=np.where(worded, "NA", "").astype(STRINGS), missing=("NA",))


def _are_serials(column: Column, low: float, high: float) -> bool:
    """45292 to 45657 are the days of 2024. Under a name that speaks of dates, a far wider span is suspect."""
    first, last = low - SERIAL_OF_EPOCH, high - SERIAL_OF_EPOCH
    if not (_day(1910) <= first and _day(1930) <= last < _day(2045)):
        return False
    name = searchable(column.name)
    if _DATED.search(name) or _BIRTH.search(name):
        return not re.search("weight|poids|cost|cout|num|n°", name) and not column.unit
    if first < _day(2000) or last > _day(2036) or column.unit or likely_id([name]) or _POSTCODE.search(name):
        return False
    distinct = np.unique(column.numbers[column.present][:1000])
    return bool(len(distinct) >= FEWEST_SERIALS and (distinct % 10).any() and (distinct == np.rint(distinct)).all())


def doubtful_dates(name: str, words: pa.Array, days: Days) -> tuple[Doubt | None, dict[int, str]]:
    """The doubt about a column's dates, and the text that stands for each word held back, by its position."""
    dated = ~np.isnan(days)
    stored = matches(words, _STORED_DATE) & dated
    codes = _codes_among(days, dated)
    held = {
        position: _as_code(days[position]) if stored[position] else words[position].as_py()
        for position in np.flatnonzero(codes).tolist()
    }
    dated &= ~codes
    doubts: dict[Doubt, Mask] = {
        "swapped": _swapped(days, stored & dated, dated & matches(words, r"\d\d?[-/.]\d\d?[-/.]\d.*")),
        "century": _a_century_late(name, words, days, dated),
    }
    for doubt, suspect in doubts.items():
        if suspect.any():
            return doubt, held | {at: date_text(days[at]) for at in np.flatnonzero(suspect).tolist()}
    return None, held


def without_date_codes(column: Column) -> Column:
    """For a file that stores its dates as such."""
    codes = _codes_among(column.values, ~np.isnan(column.values))
    if not codes.any():
        return column
    unread = np.zeros(len(column), STRINGS) if column.unread is None else column.unread.copy()
    unread[codes] = list(map(date_text, column.values[codes].tolist()))
    return replace(column, values=np.where(codes, np.nan, column.values), unread=unread)


def _codes_among(days: Days, dated: Mask) -> Mask:
    """01/01/2999, 01/01/1900, and the dates that a spreadsheet makes of 9, 99 and 999."""
    serials = days + SERIAL_OF_EPOCH
    early, late = dated & (serials < 1000), dated & (days >= _day(2099))
    others = days[dated & ~early & ~late & (serials != 9999)]
    if not len(others):
        return late
    far = others.min() - days > max(3653, np.ptp(others) / 4)
    return late | (far & (early | ((serials == 9999) & (others.min() > _day(1970)))))


def _as_code(day: float) -> str:
    serial = day + SERIAL_OF_EPOCH
    # Spreadsheets count a 29 February in 1900.
    return f"{serial - (serial < 61):.0f}" if 2 < serial < 10_000 else date_text(day)


def _calendar(days: Days) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    whole = np.floor(np.nan_to_num(days)).astype("datetime64[D]")
    months = whole.astype("datetime64[M]")
    count = months.astype(np.int64)
    return 1970 + count // 12, count % 12 + 1, (whole - months).astype(np.int64) + 1


def _swapped(days: Days, stored: Mask, typed: Mask) -> Mask:
    if not (stored.any() and typed.any()):
        return stored & typed
    _, month, day = _calendar(days)
    return stored & (day != month) & bool((day[stored] <= 12).all() and (day[typed] > 12).all())


def _a_century_late(name: str, words: pa.Array, days: Days, dated: Mask) -> Mask:
    """The years up to 29 that lie nearer to the column's years from 30 on than to the rest."""
    pivot, is_birth = 2000 + CENTURY_PIVOT, bool(_BIRTH.search(searchable(name)))
    short = dated & matches(words, f"{TWO_DIGIT_YEAR}(?: .*)?")
    if not (short.any() or is_birth):
        return short
    years = _calendar(days)[0]
    # A spreadsheet applies the same rule as the dates are typed, and keeps no trace of it.
    late = (short if short.any() else dated) & (years >= 2010) & (years < pivot)
    early = years[dated & (years < 2000)]
    if not late.any() or not len(early):
        return late & short & is_birth
    recent = np.unique(years[dated & (years >= 2000) & (years < pivot)])
    around = np.concatenate([[early.max()], recent, [early.min() + 100]])
    return late & (years > around[np.diff(around).argmax()])


def counts_smoking(name: str) -> bool:
    """Among pack-years, NF is “non fumeur” sooner than “non fait”: such patients must not be left out unasked."""
    return bool(re.search(r"taba[cg]|fume|smok|cigar|\b(?:paquets?|packs?|pa)\b", " ".join(words_of(name))))
