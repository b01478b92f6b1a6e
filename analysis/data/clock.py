"""How the times of a follow-up are told and typed: in the unit of the data or, when they are long, in years."""

import re
from dataclasses import dataclass

import numpy as np

from analysis.core.text import Message, Text, compose, plural
from analysis.data.cells import read_number
from analysis.data.follow_up import rule_of, unit_named, unit_of
from analysis.data.steps import TimeUnit
from analysis.data.table import Column

# By the unit of the data: how many make a year, and the years of follow-up beyond which times are read in years.
_YEARS: dict[TimeUnit | None, tuple[int, float]] = {"days": (365, 3), "weeks": (52, 3), "months": (12, 10)}
_UNITS: dict[TimeUnit, Message] = {
    "days": plural("{n:exact}\u00a0day", "{n:exact}\u00a0days", 0),
    "weeks": plural("{n:exact}\u00a0week", "{n:exact}\u00a0weeks", 0),
    "months": plural("{n:exact}\u00a0month", "{n:exact}\u00a0months", 0),
    "years": plural("{n:exact}\u00a0year", "{n:exact}\u00a0years", 0),
}
_TYPED = re.compile(r"(?P<number>.*?)\s*(?P<word>[^\W\d_]*)")


@dataclass(frozen=True)
class Clock:
    # As the user wrote it, and as it was recognised.
    unit: str = ""
    scale: TimeUnit | None = None
    # The length of a year, where follow-up is so long that times are read in years.
    year: int | None = None

    @classmethod
    def of(cls, column: Column, longest: float) -> "Clock":
        scale = unit_of(column)
        year, most = _YEARS.get(scale, (1, np.inf))
        # The unit of a follow-up that the user defined is the one they want.
        return cls(column.unit, scale, year if not rule_of(column) and longest > year * most else None)

    def in_years(self, time: float) -> float | None:
        """None for a time that is told in the unit of the data."""
        year = self.year or (365 if self.scale == "days" and time % 365 == 0 else None)
        return time / year if year and time >= year else None

    def told(self, time: float) -> Text:
        if years := self.in_years(time):
            return _UNITS["years"].given(n=round(years, 1))
        shown = round(time) if time >= 100 else float(f"{time:.3g}")
        if self.scale and self.unit:
            return _UNITS[self.scale].given(n=shown)
        return compose("{x:exact}\u00a0{unit}" if self.unit else "{x:exact}", x=shown, unit=self.unit)

    def written(self, time: float) -> Text:
        """For a field, so never rounded. Where the text may count in years, a bare number would be misread."""
        if (years := self.in_years(time)) and round(years, 1) == years:
            return _UNITS["years"].given(n=years)
        if self.scale and (self.year or self.scale == "days"):
            return _UNITS[self.scale].given(n=time)
        return compose("{x:exact}", x=time)

    def read(self, typed: str) -> float | None:
        """A number in the unit of the data, or one followed by that unit or by years."""
        parts = _TYPED.fullmatch(typed.strip())
        if parts is None or (number := read_number(parts["number"])) is None:
            return None
        unit = unit_named(parts["word"])
        if not parts["word"] or (unit and unit == self.scale):
            return number
        return round(number * _YEARS[self.scale][0], 9) if unit == "years" and self.scale in _YEARS else None
