"""How the times of a follow-up are told and typed: in the unit of the data or, when they are long, in years."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.text import Message, Text, compose, number, plural
from analysis.data.cells import read_number
from analysis.data.follow_up import UNITS, rule_of, unit_named, unit_of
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
class Scale:
    """The unit in which some times are printed."""

    unit: Text
    # In the unit of the data.
    length: int = 1
    # Empty in the unit of the data, which keep their own decimals.
    style: str = ""

    def titled(self, name: Text) -> Text:
        return compose("{name} ({unit})", name=name, unit=self.unit) if self.unit else name

    def amount(self, time: float, style: str) -> Text:
        shown, unit = number(time / self.length, self.style or style), self.unit
        if self.length > 1:
            unit = plural("year", "years", round(time / self.length, 1))
        return compose("{x}\u00a0{unit}" if unit else "{x}", x=shown, unit=unit)

    def key(self, name: str) -> str:
        return f"{name}_years" if self.length > 1 else name

    def cells(self, row: Mapping[str, Any], *names: str) -> dict[str, Any]:
        """The row keeps the unit of the data, for scripts, and gains the cells that are printed."""
        held = {self.key(name): row[name] for name in names}
        return {**row, **{key: cell / self.length if isinstance(cell, float) else cell for key, cell in held.items()}}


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

    def scale_of(self, times: Iterable[float]) -> "Scale":
        """For times that are printed together: in years, where the text counts so and one of them lasts a year."""
        known = [abs(time) for time in times if np.isfinite(time)]
        if self.year and max(known, default=self.year) >= self.year:
            return Scale(UNITS["years"], self.year, ".2f" if min(known, default=self.year) < self.year else ".1f")
        return Scale(UNITS[self.scale] if self.scale and self.unit else self.unit)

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
        if parts is None or (count := read_number(parts["number"])) is None:
            return None
        unit = unit_named(parts["word"])
        if not parts["word"] or (unit and unit == self.scale):
            return count
        return round(count * _YEARS[self.scale][0], 9) if unit == "years" and self.scale in _YEARS else None
