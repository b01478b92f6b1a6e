"""The steps of a preparation, as the project file stores them. `sheet.py` carries them out."""

from typing import Annotated, Any, Literal

from msgspec import UNSET, Meta, UnsetType

from analysis.core.options import Record, Value
from analysis.data.table import Kind, Level, Table

# A number, a date in days since 1970, a level's value or a text; None empties the cell.
Cell = float | str | None
# Positions in the table as it stands before the step. `replace.py` carries them over to new data.
Rows = tuple[Annotated[int, Meta(ge=0, le=2**31)], ...]
MOST_ADDED_ROWS = 100_000


class Attached:
    """A table that a step carries. The project file stores it as Parquet."""

    def __init__(self, table: Table) -> None:
        self.table = table


class Tagged(Record, frozen=True, kw_only=True, tag=True, tag_field="is"):
    pass


class Description(Record, frozen=True, kw_only=True):
    """What the user has said of a variable. UNSET leaves a property as it is."""

    label: str | UnsetType = UNSET
    unit: str | UnsetType = UNSET
    kind: Kind | UnsetType = UNSET
    # Levels by their values; those not listed follow.
    order: tuple[float | str, ...] = ()
    labels: tuple[Level, ...] = ()
    reference: Value | UnsetType | None = UNSET
    missing: tuple[Value, ...] | UnsetType = UNSET
    real: tuple[Value, ...] | UnsetType = UNSET
    ordered: bool | UnsetType = UNSET
    several: bool | UnsetType = UNSET
    identifying: bool | UnsetType = UNSET
    # The answer to the reader's doubt: a key of its `readings`, in `doubts.py`.
    answer: str = ""


class Formula(Tagged, frozen=True, kw_only=True):
    text: str


class Recode(Tagged, frozen=True, kw_only=True):
    source: str
    # A level's value and its new name. Levels given the same name merge, "" means missing, and others keep theirs.
    names: tuple[tuple[float | str, str], ...]


class Cut(Tagged, frozen=True, kw_only=True):
    source: str
    # Without thresholds, the cuts are the quantiles that make this many groups.
    thresholds: tuple[float, ...] = ()
    groups: Annotated[int, Meta(ge=2, le=20)] = 4
    # Whether a value equal to a threshold goes to the group below. At quantiles it always does.
    ties_below: bool = False
    # The language in which the groups' labels write their numbers.
    language: str = "en"
    # “18.5 to <25”. Earlier cuts keep “18.5 – < 25”, by which their formulas and analyses name the group.
    worded: bool = False
    # The rows whose quantiles are taken, as a formula: "" is all, and None those that the filters keep at this step.
    among: str | None = None


class Rescale(Tagged, frozen=True, kw_only=True):
    source: str
    center: float | Literal["mean", "median"] = 0.0
    per: Annotated[float, Meta(gt=0)] | Literal["sd"] = 1.0
    # As for a cut.
    among: str | None = None


TimeUnit = Literal["days", "weeks", "months", "years"]


class FollowUp(Tagged, frozen=True, kw_only=True):
    """The time or the status of a follow-up: from `start` and other dates, or from `duration`."""

    part: Literal["time", "status"] = "time"
    start: str = ""
    # The first of these dates ends follow-up, with the event or a competing one; without any, the last news does.
    events: tuple[str, ...] = ()
    rivals: tuple[str, ...] = ()
    last: str = ""
    duration: str = ""
    duration_unit: TimeUnit = "days"
    # A variable that says how follow-up ended, and its values.
    status: str = ""
    event: Value | None = None
    competing: tuple[Value, ...] = ()
    unit: TimeUnit = "months"
    horizon: Annotated[float, Meta(gt=0)] | None = None
    # The language of the unit and of the labels.
    language: str = "en"
    # The answers to `follow_up.SNAGS`.
    backwards: Literal["ask", "leave_out"] = "ask"
    undated: Literal["ask", "leave_out", "last"] = "ask"
    denied: Literal["ask", "leave_out", "keep", "compete"] = "ask"
    revived: Literal["ask", "leave_out", "keep"] = "ask"


Rule = Formula | Recode | Cut | Rescale | FollowUp


class EditCells(Tagged, frozen=True, kw_only=True):
    name: str
    rows: Rows
    # One for each row, or a single one for them all.
    values: tuple[Cell, ...]
    reason: str = ""


class ReplaceValues(Tagged, frozen=True, kw_only=True):
    """Give every cell that holds a pair's first value its second."""

    name: str
    pairs: tuple[tuple[float | str, Cell], ...]
    reason: str = ""


class RecodeInPlace(Tagged, frozen=True, kw_only=True):
    """Like `ReplaceValues`, but the variable becomes categorical, and the old values stop being categories."""

    name: str
    pairs: tuple[tuple[float | str, Cell], ...]
    reason: str = ""


Correction = EditCells | ReplaceValues | RecodeInPlace


class AddRows(Tagged, frozen=True, kw_only=True):
    count: Annotated[int, Meta(ge=1, le=MOST_ADDED_ROWS)]


class DeleteRows(Tagged, frozen=True, kw_only=True):
    rows: Rows
    reason: str = ""


class AddColumn(Tagged, frozen=True, kw_only=True):
    name: str
    kind: Kind


class SaveColumn(Tagged, frozen=True, kw_only=True):
    """Values computed by an analysis, one for each row."""

    saved: Attached


class DeleteColumns(Tagged, frozen=True, kw_only=True):
    names: tuple[str, ...]
    reason: str = ""


class Rename(Tagged, frozen=True, kw_only=True):
    name: str
    to: str


class Describe(Tagged, frozen=True, kw_only=True):
    name: str
    changes: Description


class Derive(Tagged, frozen=True, kw_only=True):
    """Add a variable that follows its sources, or give one a new rule."""

    name: str
    rule: Rule


class SetFilter(Tagged, frozen=True, kw_only=True):
    """Keep the rows where the formula is true. A filter of the same name is replaced."""

    name: str
    formula: str
    on: bool = True
    # Why the other rows are left out.
    reason: str = ""


class RemoveFilter(Tagged, frozen=True, kw_only=True):
    name: str


class SetRule(Tagged, frozen=True, kw_only=True):
    """A formula that every row should meet, for the check of the data. A rule of the same name is replaced."""

    name: str
    formula: str


class RemoveRule(Tagged, frozen=True, kw_only=True):
    name: str


class Confirm(Tagged, frozen=True, kw_only=True):
    """What a check found in these variables is right as it is. It is raised again once the cells concerned change."""

    check: str
    names: tuple[str, ...]
    digest: int


class SetId(Tagged, frozen=True, kw_only=True):
    """Say which variable tells patients apart; "" for none."""

    name: str


class Stack(Record, frozen=True, kw_only=True):
    """One measurement, and its column at each occasion."""

    name: str
    columns: tuple[str, ...]


class Reshape(Tagged, frozen=True, kw_only=True):
    """Wide to long: each row becomes one row for each occasion."""

    stacks: tuple[Stack, ...]
    time: str
    occasions: tuple[float | str, ...]
    # The name of a new variable that numbers the original rows, for data without an id.
    subject: str = ""


class Join(Tagged, frozen=True, kw_only=True):
    """Add the columns of a second sheet to the rows with the same id. No row is added or removed."""

    other: Attached
    key: str
    other_key: str
    # What an id with several rows in the second sheet gets; None refuses such a sheet.
    duplicates: Literal["first", "last", "missing"] | None = None
    # Where the sheet is part of the data's own workbook, the settings that read it: a new export renews it too.
    settings: dict[str, Any] | None = None


How = Literal["only", "first", "last", "min", "max", "mean", "count", "any"]


class Summary(Record, frozen=True, kw_only=True):
    """One value for each patient, from the cells of `source` that are filled. "only" refuses cells that differ."""

    name: str
    source: str
    how: How
    # With a value of the step's `time`, only the rows of that visit count.
    at: float | str | None = None


class Collapse(Tagged, frozen=True, kw_only=True):
    """One row for each patient. With a summary at each visit, this is long to wide."""

    id: str
    # What puts a patient's rows in order; without it, they keep that of the file.
    time: str = ""
    # The variables that are the same in all of a patient's rows.
    kept: tuple[str, ...] = ()
    summaries: tuple[Summary, ...] = ()


class Append(Tagged, frozen=True, kw_only=True):
    """Add the rows of a second file."""

    other: Attached
    # A column of that file, and the variable that it continues. Its other columns are added.
    pairs: tuple[tuple[str, str], ...]
    # The name of a new variable that says which file a row is from, and its two labels.
    origin: str = ""
    titles: tuple[str, str] = ("", "")


Step = (
    EditCells
    | ReplaceValues
    | AddRows
    | DeleteRows
    | AddColumn
    | SaveColumn
    | DeleteColumns
    | Rename
    | Describe
    | Derive
    | SetFilter
    | RemoveFilter
    | Reshape
    | Join
    | SetId
    | RecodeInPlace
    | SetRule
    | RemoveRule
    | Confirm
    | Collapse
    | Append
)
