"""What the user can say about how a file is read, and what reading it gives."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from analysis.core.errors import Refusal
from analysis.core.options import Record
from analysis.core.text import Message, msg

if TYPE_CHECKING:
    from analysis.data.steps import Step
    from analysis.data.table import Table

Mark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Separator = Literal[",", ";", "\t", "|", " "]
# The header is looked for, and can be chosen, among this many rows.
TOP_ROWS = 100


class ColumnSettings(Record, frozen=True, kw_only=True):
    type: Literal["continuous", "categorical", "date", "text"] | None = None
    decimal: Mark | None = None
    dates: DateOrder | None = None
    merge_spellings: bool = True
    missing_words: bool = True
    several: bool = True
    # To the column's doubt: a key of its `readings`, in `doubts.py`.
    answer: str = ""


class Settings(Record, frozen=True, kw_only=True):
    """None leaves the choice to what the file shows."""

    sheet: str | None = None
    separator: Separator | None = None
    # Counted from 1, as in a spreadsheet; 0 says that there is no header.
    header_row: Annotated[int, msgspec.Meta(ge=0, le=TOP_ROWS)] | None = None
    units_row: bool = True
    drop_footer: bool = True
    fill_merged: bool = True
    gather_boxes: bool = True
    # REDCap's data dictionary, from the export's folder. Without one, that folder is searched.
    dictionary: str | None = None
    use_dictionary: bool = True
    gather_rows: bool = True
    decimal: Mark | None = None
    dates: DateOrder | None = None
    columns: dict[str, ColumnSettings] = msgspec.field(default_factory=dict)

    def column(self, name: str) -> ColumnSettings:
        own = self.columns.get(name, ColumnSettings())
        return msgspec.structs.replace(own, decimal=own.decimal or self.decimal, dates=own.dates or self.dates)


@dataclass(frozen=True)
class Note:
    """Something that reading changed or left out."""

    message: Message
    # The setting that undoes it when false: the column's own, where there is a column.
    switch: str | None = None
    column: str | None = None

    def undone_in(self, stored: dict[str, Any]) -> dict[str, Any]:
        """The settings, as a project stores them, that read the file without this change."""
        if self.column is None:
            return {**stored, str(self.switch): False}
        columns = stored.get("columns", {})
        return {**stored, "columns": {**columns, self.column: {**columns.get(self.column, {}), self.switch: False}}}


@dataclass(frozen=True)
class Imported:
    table: "Table"
    notes: tuple[Note, ...] = ()
    # The `Settings` that it was read with, as a project stores them.
    settings: dict[str, Any] = field(default_factory=dict)
    origin: str = ""
    # What was found or chosen, where the format has such a thing.
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    separator: Separator | None = None
    header_row: int | None = None
    redcap: bool = False
    # What a new project starts with: variables that follow the file's columns, and the patients' id.
    steps: "tuple[Step, ...]" = ()


class Misshapen(Refusal):
    """The rows do not make a table, though they might with another separator or header row."""


class NoSuchSheet(Refusal):
    """Next month's export may well name its sheet differently."""


class SeveralSheets(Refusal):
    def __init__(self, names: list[str]) -> None:
        super().__init__(
            msg("Several sheets hold data: {names}. Say which one to read, with the key “sheet”.", names=names)
        )
        self.names = names


def choose_sheet(names: list[str], with_data: list[str], asked: str | None) -> str:
    if asked is None and len(with_data) > 1:
        raise SeveralSheets(with_data)
    if asked is None:
        return (with_data or names)[0]
    if asked not in names:
        raise NoSuchSheet(msg("There is no sheet named “{name}”. The file holds {names}.", name=asked, names=names))
    return asked
