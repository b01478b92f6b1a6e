"""A project: the data as imported, the steps that prepare them, the analyses and the notes."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from analysis.core.options import Record
from analysis.data.sheet import Sheet
from analysis.data.steps import Step
from analysis.data.table import Table


class Analysis(Record, frozen=True, kw_only=True):
    id: str
    # A key of the registry.
    procedure: str
    # Empty, the analysis goes by its result's title.
    name: str = ""
    options: dict[str, Any] = msgspec.field(default_factory=dict)
    note: str = ""
    # The user's edits of each figure and table, by its key.
    figures: dict[str, Any] = msgspec.field(default_factory=dict)
    # Where the user put blocks in the manuscript, by their keys: see `reports/places.py`.
    places: dict[str, str] = msgspec.field(default_factory=dict)


class MadeFrom(Record, frozen=True, kw_only=True):
    """The analysis, in another project, that made the data."""

    analysis: str
    # What that project was called.
    name: str
    # Of its data and its options, less those that have no bearing on the table.
    fingerprint: str
    ignored: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Project:
    source: Table = field(default_factory=Table)
    # The name of the imported file, and the settings that it was read with.
    origin: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    steps: tuple[Step, ...] = ()
    analyses: tuple[Analysis, ...] = ()
    notes: str = ""
    # `ReportSettings`, as JSON values.
    report: dict[str, Any] = field(default_factory=dict)
    # The colours of figures, by variable and then by the value of its level.
    colours: dict[str, dict[str, str]] = field(default_factory=dict)
    made_from: MadeFrom | None = None


def replay(project: Project) -> Sheet:
    return Sheet(project.source).replayed(project.steps)
