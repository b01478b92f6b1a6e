"""The visit that a name holds, as in “PTSD score week 8”, and the columns that repeat one measurement."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from analysis.data.table import Kind, Table

_DAYS = {
    "h|hours?|heures?": 1 / 24,
    "d|j|days?|jours?": 1,
    "w|s|wks?|sem|weeks?|semaines?": 7,
    "m|mo|months?|mois": 365.25 / 12,
    "y|yrs?|years?|ans?|ann[eé]es?": 365.25,
}
_UNIT = "|".join((*_DAYS, "v|vis|visite?|t|time"))
_FIRST = "baseline|base$|bl|inclusion|initiale?|pr[eé](?:-?op)?|avant|before"
_LATER = "post(?:-?op)?|after|apr[eè]s|finale?"
_COUNT = r"\d+(?:[.,]\d+)?"
_WORDED, _BARE = (
    re.compile(rf"(?<![^ _.(-])(?:{pattern})(?![^ _.)-])", re.IGNORECASE)
    for pattern in (rf"{_FIRST}|{_LATER}|(?:{_UNIT})[ _.-]?\d+|{_COUNT}[ _.-]?(?:{_UNIT})", r"(?<!\d\.)\d+(?!\.\d)")
)
_RELATIVE = re.compile(
    rf"(?<![a-z])(?:from|since|vs|depuis|post|after|apr[eè]s)[ _.-]+(?:l['’])?(?:{_FIRST})", re.IGNORECASE
)


@dataclass(frozen=True)
class Occasion:
    # The name without it: what was measured.
    stem: str
    title: str

    @property
    def is_baseline(self) -> bool:
        return bool(re.fullmatch(rf"{_FIRST}|\D*0+\D*", self.title, re.IGNORECASE))

    @property
    def days(self) -> float | None:
        if self.is_baseline:
            return 0
        unit, count = re.sub(r"[\d _.,-]", "", self.title), re.search(_COUNT, self.title)
        days = next((days for words, days in _DAYS.items() if re.fullmatch(words, unit, re.I)), None)
        return float(count[0].replace(",", ".")) * days if count and days else None


def occasion_in(name: str) -> Occasion | None:
    found = [*_BARE.finditer(name), *_WORDED.finditer(name)]
    if not found:
        return None
    before = re.sub(r"(?:[ _](?:at|à))?[ _.-]*$", "", name[: found[-1].start()])
    stem = (before + name[found[-1].end() :]).replace("()", "")
    return Occasion(stem.strip(" _.-"), found[-1][0])


def names_baseline(name: str) -> bool:
    """Not where it only dates a later visit, as in “week 4 pre-dose” or “change from baseline”."""
    occasion = occasion_in(name)
    if occasion is None or not occasion.is_baseline or _RELATIVE.search(name):
        return False
    # The six minutes of a walk or the 24 hours of a urine collection are no visit.
    return not any((Occasion("", found[0]).days or 0) > 1 for found in _WORDED.finditer(name))


def in_time_order(titles: Iterable[str]) -> list[str]:
    """Week 8 comes before month 3. If any of them is no time, they stay as given."""
    days = {title: Occasion("", title).days for title in titles}
    return list(days) if None in days.values() else sorted(days, key=lambda title: days[title] or 0)


def repeated_columns(table: Table) -> list[list[str]]:
    """The measurements that have a column for each of the same visits. Numbered items of a scale have no time 0."""
    stems: dict[str, dict[str, str]] = {}
    for column in table.columns:
        if column.kind is not Kind.TEXT and (occasion := occasion_in(column.name)):
            stems.setdefault(occasion.stem, {})[occasion.title] = column.name
    series = [own for own in stems.values() if len(own) > 1 and ("0" in own or not all(map(str.isdecimal, own)))]
    longest = max(series, key=len, default={})
    return [list(own.values()) for own in series if own.keys() == longest.keys()]
