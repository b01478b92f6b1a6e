"""A selection's result also carries its steps, for the widget that goes through them."""

from dataclasses import dataclass

from analysis.design.selection import Plan, SelectionStep
from analysis.results.result import Result


@dataclass(frozen=True, eq=False, kw_only=True)
class SelectionResult(Result):
    plan: Plan
    steps: tuple[SelectionStep, ...]
    finished: bool
