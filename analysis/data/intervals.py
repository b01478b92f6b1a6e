"""An age or a time between two dates, as a formula."""

from dataclasses import dataclass

from analysis.core.errors import Refusal
from analysis.core.text import Message, msg
from analysis.data.follow_up import UNITS
from analysis.data.formula.functions import FUNCTIONS
from analysis.data.formula.syntax import Node, parse, written_name

# By the name of their function.
MEASURES = {"age": msg("completed years (an age)"), **{unit: UNITS[unit] for unit in ("days", "months", "years")}}


@dataclass(frozen=True)
class Interval:
    start: str
    end: str
    measure: str

    @classmethod
    def of(cls, formula: str) -> "Interval | None":
        try:
            return cls.at(parse(formula))
        except Refusal:
            return None

    @classmethod
    def at(cls, tree: Node) -> "Interval | None":
        names = [each.token.value for each in tree.arguments if each.token.kind == "name"]
        called = tree.token.value.casefold() if tree.token.kind == "function" and len(names) == 2 else ""
        measure = next((each.english for each in FUNCTIONS if called in (each.english, each.french)), "")
        return cls(names[0], names[1], measure) if measure in MEASURES else None

    @property
    def formula(self) -> str:
        return f"{self.measure}({written_name(self.start)}; {written_name(self.end)})"

    @property
    def unit(self) -> Message:
        return MEASURES["years" if self.measure == "age" else self.measure]
