"""What the curves measure, and in which units."""

import re
from dataclasses import dataclass

from analysis.blocks.curves.options import CurveOptions
from analysis.core.text import Message, Text, compose, msg
from analysis.data.recordings import SECONDS
from analysis.data.table import Column
from analysis.design.sample import Sample

_FORCE_NAME = re.compile(r"(?i)force|grip|pinch|strength|serrage|pr[eé]hension")
_FORCE_UNITS = ("N", "daN", "kN", "kgf", "lbf")
_UNIT_IN_TITLE = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


@dataclass(frozen=True)
class Quantity:
    title: Text
    unit: str
    is_force: bool
    time_title: Text
    time_unit: str
    time_scale: float
    """From the data's clock to `time_unit`: milliseconds become seconds, so that a rate of rise is in N/s."""

    @classmethod
    def of(cls, sample: Sample, options: CurveOptions) -> "Quantity":
        """A table with a row for each curve says nothing of what they are, so only the option makes them forces."""
        said_time = "s" if options.units else ""
        if not options.value:
            title = msg("Force") if options.units else msg("Value")
            return cls(title, options.units, bool(options.units), msg("Time"), said_time, 1.0)
        (name, unit), (clock, time_unit) = _named(sample[options.value]), _named(sample[options.time])
        is_force = bool(options.units or unit in _FORCE_UNITS or _FORCE_NAME.search(f"{name} {options.value}"))
        if not time_unit and clock.casefold() in SECONDS:
            return cls(name, unit or options.units, is_force, msg("Time"), "s", SECONDS[clock.casefold()])
        scale = SECONDS.get(time_unit)
        return cls(name, unit or options.units, is_force, clock, "s" if scale else time_unit or said_time, scale or 1.0)

    def unit_of(self, form: str) -> str:
        """Such as "{value}/{time}"; empty where a unit that it needs is unknown."""
        known = (self.unit or "{value}" not in form) and (self.time_unit or "{time}" not in form)
        return form.format(value=self.unit, time=self.time_unit) if known else ""


def _named(column: Column) -> tuple[str, str]:
    found = _UNIT_IN_TITLE.fullmatch(column.title)
    return (found[1], column.unit or found[2]) if found else (column.title, column.unit)


def with_unit(title: Text, unit: str) -> Text:
    return compose("{title} ({unit})", title=title, unit=unit) if unit else title


def amount(value: float | Text, unit: str) -> Message:
    return compose("{x}\u00a0{unit}" if unit else "{x}", x=value, unit=unit)
