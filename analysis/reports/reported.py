"""An analysis as a report takes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import Text
from analysis.data.identifying import identifies
from analysis.data.table import Column, Kind, Table
from analysis.procedures import registry
from analysis.results.figure import Figure
from analysis.results.result import Result

if TYPE_CHECKING:
    from analysis.data.project import Analysis


@dataclass(frozen=True)
class Reported:
    result: Result | Refusal
    name: Text = ""
    note: str = ""
    # The user's edits of each figure, by its key.
    figures: Mapping[str, Any] = field(default_factory=dict)
    procedure: str = ""
    # The names and labels of the variables, and of those among them that identify patients.
    variables: frozenset[str] = frozenset()
    identifying: frozenset[str] = frozenset()
    # Figures of other analyses, for the panels of this one's.
    borrowed: Mapping[str, Figure] = field(default_factory=dict)
    # Sentences for the methods, on what was done to the data beforehand.
    preparation: tuple[Text, ...] = ()

    @property
    def title(self) -> Text:
        if self.name:
            return self.name
        if isinstance(self.result, Result):
            return self.result.title
        entry = registry.REGISTRY.get(self.procedure)
        return entry.title if entry else self.procedure


def reported(analysis: "Analysis", table: Table, known: Result | Refusal | None = None) -> Reported:
    """Run a project's analysis, unless its outcome is known. A refusal is kept, for the report to state."""
    try:
        procedure = registry.load(analysis.procedure)
        outcome = known or procedure.run(table, from_json(procedure.options, analysis.options))
    except Refusal as refusal:
        outcome = refusal
    labels = analysis.options.get("id"), table.id
    ids = (
        column for column in table.columns if column.kind is Kind.TEXT or column.name in labels or identifies(column)
    )
    names = _names(table.columns), _names(ids)
    return Reported(outcome, analysis.name, analysis.note, analysis.figures, analysis.procedure, *names)


def _names(columns: Iterable[Column]) -> frozenset[str]:
    return frozenset(name for column in columns for name in (column.name, column.title))
