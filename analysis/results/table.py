"""Tables of results: raw numbers, and how each column is written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

from analysis.core.number_format import STYLES, UNDEFINED, format_number
from analysis.core.text import Message, Text, msg, render

# Keys of a row that are not cells.
INDENT = "_indent"  # True for a level under its variable; 2 for a level further in
STRONG = "_strong"  # True for a heading or a total
STYLE = "_style"  # a number style for this row, over each field's unless that is a format specification
CELL_STYLES = "_cell_styles"  # number styles by field, over the row's: `decimals.py` sets them
RECORDED = "_recorded"  # the decimals of the variable that this row summarises
GRID_ROWS = "_grid_rows"  # the rows of the grid that a click selects
SETS = "_sets"  # an option and the number that a click gives it

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Absent:
    """A number that does not exist: null in JSON, and this text on the page."""

    text: Text


@dataclass(frozen=True)
class Field:
    key: str
    title: Text
    # "text", or a style of `number_format`.
    style: str = "number"
    # With `upper`, the column prints the interval from `key` to `upper`.
    upper: str | None = None
    # With `beside`, that other number follows in brackets: estimate (SE), n (%).
    beside: "Field | None" = None


class Columnar(Sequence[Row]):
    """Rows held as columns (lists or arrays), for tables too long to build row by row."""

    def __init__(self, **columns: Any) -> None:
        self.columns = columns

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, index: Any) -> Any:
        picked = {key: column[index] for key, column in self.columns.items()}
        return Columnar(**picked) if isinstance(index, slice) else picked

    def __iter__(self) -> Iterator[Row]:
        lists = (column.tolist() if hasattr(column, "tolist") else column for column in self.columns.values())
        return (dict(zip(self.columns, cells, strict=True)) for cells in zip(*lists, strict=True))


@dataclass(frozen=True, eq=False)
class ResultTable:
    # Unique in its result and stable between runs.
    key: str
    title: Text
    fields: tuple[Field, ...]
    # Flat rows of numbers, Text and Absent. A key that a row lacks prints as an empty cell.
    rows: Sequence[Row]
    help: Message | None = None
    notes: tuple[Text, ...] = ()
    # It lists individual patients, so reports leave it out unless the user asks.
    personal: bool = False


def cell_style(field: Field, row: Row) -> str:
    if field.style in ("text", "p", "integer"):
        return "exact" if field.style == "text" else field.style
    if field.style not in STYLES:
        return field.style
    return row.get(CELL_STYLES, {}).get(field.key) or row.get(STYLE, field.style)


def titled_in_points(title: Text) -> Message:
    return msg("{title}, in percentage points", title=title)


def cell_text(field: Field, row: Row, language: str) -> str:
    if field.key not in row:
        return ""
    value = row[field.key]
    if isinstance(value, Absent):
        return render(value.text, language)
    if isinstance(value, Message | str):
        names_points = field.style == "text" and row.get(STYLE) == "points"
        return render(titled_in_points(value) if names_points else value, language)
    style = cell_style(field, row)
    text = format_number(value, style, language)
    if field.upper and text != UNDEFINED:
        upper = row[field.upper]
        high = upper.text if isinstance(upper, Absent) else format_number(upper, style, language)
        text = render(msg("{low} to {high}", low=text, high=high), language)
    if field.beside and isinstance(row.get(field.beside.key), Real):
        beside = cell_text(field.beside, row, language)
        text += f" {beside}" if beside.startswith("[") else f" ({beside})"
    return text
