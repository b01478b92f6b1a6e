"""Dates in the future, and dates that come in an impossible order."""

from collections.abc import Iterator
from datetime import datetime
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.core.text import msg, plural
from analysis.data.checks.finding import Finding, Gravity, Inspected, Rows, sampled
from analysis.data.follow_up import DEATH, START
from analysis.data.names import is_named_like, words_of
from analysis.data.reasons import ENTRY_ERROR, IMPOSSIBLE, INCONSISTENT
from analysis.data.table import EPOCH, Column, Kind

BIRTH = "birth birthdate dob born naissance naiss ddn dn ne nee brthdtc"
END = "discharge discharged sortie exit end fin stop"
PLANNED = (
    "planned due next expected scheduled prevu prevue prochain prochaine rdv terme dpa edd expiry expiration peremption"
)
# What may well come after a death.
CLERICAL = (
    "last derniere dernieres ddn nouvelles news contact point saisie entered export extraction timestamp autopsy "
    "autopsie result resultat"
)
YEAR_1900 = -25_567
CENTURY = 36_525
# Without telling names, two dates are taken to have an order where this share of at least so many rows keeps it.
USUALLY, FEWEST_PAIRS = 0.97, 50
# With more dates than this, each is compared with the next alone.
MOST_CROSSED = 8


def findings(data: Inspected) -> Iterator[Finding]:
    today = (datetime.now() - EPOCH).days
    days: dict[Column, NDArray[np.float64]] = {}
    for column in (each for each in data.columns if each.kind is Kind.DATE and not each.doubt):
        checkpoint()
        whole = np.floor(column.numbers)
        absurd = (whole < YEAR_1900) | ((whole > today) & (not is_named_like(column, PLANNED)))
        if absurd.any():
            yield _absurd(data, column, np.flatnonzero(absurd), today)
        # One wrong date makes one finding.
        days[column] = np.where(absurd, np.nan, whole)
    for first, second, most in _pairs(days):
        checkpoint()
        rows, known = np.flatnonzero(days[second] < days[first]), np.count_nonzero(days[second] >= days[first])
        if len(rows) and len(rows) <= most * (len(rows) + known) and (most >= 0.5 or known >= FEWEST_PAIRS):
            yield _out_of_order(data, first, second, rows, most >= 0.5)
            days[first], days[second] = (
                np.where(days[second] < days[first], np.nan, days[each]) for each in (first, second)
            )


def _pairs(days: dict[Column, NDArray[np.float64]]) -> Iterator[tuple[Column, Column, float]]:
    """Each pair that has an order, with the largest share of rows against it that can still be slips."""
    medians = {column: np.nanmedian(some) for column, each in days.items() if not np.isnan(some := sampled(each)).all()}
    dated, seen = sorted(medians, key=medians.__getitem__), set()
    roles = {
        column: next((words for words in (DEATH, END, START, BIRTH) if is_named_like(column, words)), "")
        for column in dated
    }
    for pair in combinations(dated, 2):
        for first, second in (pair, pair[::-1]):
            # “DDN” is the date of birth in one ward, and that of the last news in the next.
            born = roles[first] == BIRTH and first is dated[0]
            dies = roles[second] == DEATH != roles[first] and not is_named_like(first, f"{CLERICAL} {PLANNED}")
            followed = roles[first] == START and is_named_like(second, "nouvelles news")
            if (
                born
                or dies
                or followed
                or ((roles[first], roles[second]) == (START, END) and _same_episode(first, second, roles))
            ):
                seen.add(frozenset(pair))
                yield first, second, 0.5
                break
    others = combinations(dated, 2) if len(dated) <= MOST_CROSSED else pairwise(dated)
    yield from ((*pair, 1 - USUALLY) for pair in others if frozenset(pair) not in seen)


def _same_episode(start: Column, end: Column, roles: dict[Column, str]) -> bool:
    """The end of a treatment need not follow the start of another."""
    if is_named_like(start, "start debut") or is_named_like(end, "end fin stop"):
        return _subject(start, START) == _subject(end, END)
    return sum(
        role == END and not is_named_like(each, "end fin stop") for each, role in roles.items()
    ) == 1 or _subject(start, START) == _subject(end, END)


def _subject(column: Column, role: str) -> set[str]:
    return set(words_of(column.name)).difference(role.split())


def _absurd(data: Inspected, column: Column, rows: Rows, today: int) -> Finding:
    values, name = column.numbers[rows], column.name
    fixes = [data.emptying(msg("Make missing"), name, rows, IMPOSSIBLE)]
    if is_named_like(column, BIRTH) and ((values > today) & (values < today + CENTURY)).all():
        months, day = _month_and_day(values)
        fixes.insert(0, data.rewriting(msg("A century earlier"), name, rows, _date(months - 1200, day), ENTRY_ERROR))
    elif ((turned := _day_for_month(values)) <= today).all() and (values > today).all():
        fixes.insert(0, data.rewriting(msg("Swap the day and the month"), name, rows, turned, ENTRY_ERROR))
    if (values > today).all():
        title = plural(
            "“{name}” has {n} date in the future", "“{name}” has {n} dates in the future", len(rows), name=name
        )
    else:
        title = plural("“{name}” has {n} impossible date", "“{name}” has {n} impossible dates", len(rows), name=name)
    return Finding("date", Gravity.VALUES, title, data.quoted(rows, column), data.cells(rows, name), tuple(fixes))


def _out_of_order(data: Inspected, first: Column, second: Column, rows: Rows, sure: bool) -> Finding:
    # Nobody enters a birth for an admission, or an inclusion for a death.
    swappable = not any(is_named_like(each, f"{BIRTH} {DEATH}") for each in (first, second))
    fixes = (
        *([data.swapping(msg("Swap the two dates"), rows, first, second)] if swappable else []),
        *(
            data.emptying(msg("Make “{name}” missing", name=each.name), each.name, rows, INCONSISTENT)
            for each in (first, second)
        ),
    )
    title = plural(
        "“{second}” comes before “{first}” in {n} row",
        "“{second}” comes before “{first}” in {n} rows",
        len(rows),
        first=first.name,
        second=second.name,
    )
    cells = data.cells(rows, first.name, second.name)
    return Finding(
        "order", Gravity.VALUES if sure else Gravity.DOUBT, title, data.quoted(rows, second, first), cells, fixes
    )


def _month_and_day(values: NDArray[np.float64]) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Months since January 1970, and days since the start of that month."""
    months = np.floor(values).astype("M8[D]").astype("M8[M]").astype(np.int64)
    return months, values - _date(months, np.zeros(1))


def _date(months: NDArray[np.int64], day: NDArray[np.float64]) -> NDArray[np.float64]:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64) + day


def _day_for_month(values: NDArray[np.float64]) -> NDArray[np.float64]:
    months, day = _month_and_day(values)
    return np.where(day < 12, _date(months - months % 12 + day.astype(np.int64), months % 12 + day % 1), np.nan)
