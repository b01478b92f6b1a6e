"""An analysis as a report takes it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from analysis.core.errors import Refusal
from analysis.core.options import from_json, variables_used
from analysis.core.text import Text
from analysis.data.header_units import with_header_unit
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
    # The user's edits of each figure and table, by its key.
    figures: Mapping[str, Any] = field(default_factory=dict)
    procedure: str = ""
    # The names and labels of the variables, and of those among them that identify patients.
    variables: frozenset[str] = frozenset()
    identifying: frozenset[str] = frozenset()
    # Figures of other analyses, for the panels of this one's.
    borrowed: Mapping[str, Figure] = field(default_factory=dict)
    # Where the user put its parts in the manuscript.
    places: Mapping[str, str] = field(default_factory=dict)
    # The names of the variables that have a role in it.
    used: tuple[str, ...] = ()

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
    used: list[str] = []
    try:
        procedure = registry.load(analysis.procedure)
        options = from_json(procedure.options, analysis.options)
        used = variables_used(options)
        outcome = known or procedure.run(table, options)
    except Refusal as refusal:
        outcome = refusal
    return replace(
        as_reported(outcome, table, analysis.options.get("id")),
        name=analysis.name,
        note=analysis.note,
        figures=analysis.figures,
        places=analysis.places,
        procedure=analysis.procedure,
        used=tuple(used),
    )


def as_reported(outcome: Result | Refusal, table: Table, own_id: str | None = None) -> Reported:
    labels = own_id, table.id
    ids = (each for each in table.columns if each.kind is Kind.TEXT or each.name in labels or identifies(each))
    return Reported(outcome, variables=_names(table.columns, table), identifying=_names(ids, table))


def _names(columns: Iterable[Column], table: Table) -> frozenset[str]:
    return frozenset(name for column in columns for name in (column.name, with_header_unit(column, table).title))
