"""What the user changed in a table, and the table as it is then shown and printed."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import msgspec

from analysis.core.text import Text, render
from analysis.results.decimals import MOST_ROWS, with_even_decimals
from analysis.results.table import INDENT, STRONG, Field, ResultTable, Row, cell_text


class TableEdits(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Rows go by the keys of `entries`, and columns by their fields'. What the table no longer has is ignored."""

    title: str = ""
    names: dict[str, str] = msgspec.field(default_factory=dict)
    headings: dict[str, str] = msgspec.field(default_factory=dict)
    hidden: tuple[str, ...] = ()


@dataclass(frozen=True)
class KeyedRow:
    """A row, under a key that stays the same when the model or the language changes."""

    key: str
    row: Row


def read_table_edits(stored: Mapping[str, Any] | None) -> TableEdits:
    try:
        return msgspec.convert(stored or {}, TableEdits)
    except msgspec.ValidationError:
        return TableEdits()


def has_named_rows(table: ResultTable) -> bool:
    return len(table.rows) <= MOST_ROWS and bool(table.fields) and table.fields[0].style == "text"


def entries(table: ResultTable) -> Iterator[KeyedRow]:
    parent, seen = "", Counter[str]()
    for row in table.rows:
        name = cell_text(table.fields[0], row, "en")
        parent = parent if row.get(INDENT) else name
        key = f"{parent} › {name}" if row.get(INDENT) else name
        seen[key] += 1
        yield KeyedRow(key if seen[key] == 1 else f"{key} #{seen[key]}", row)


def presented(table: ResultTable, stored: Mapping[str, Any] | None) -> ResultTable:
    edits = read_table_edits(stored)
    table = with_even_decimals(table)
    if has_named_rows(table) and (edits.names or edits.headings):
        table = replace(table, rows=list(_arranged(table, edits)))
    first, rest = table.fields[:1], table.fields[1:]
    fields = (*first, *(field for field in rest if field.key not in edits.hidden))
    notes = tuple(note for note in table.notes if not _explains_hidden(note, table, fields))
    return replace(table, title=edits.title or table.title, fields=fields, notes=notes)


def _arranged(table: ResultTable, edits: TableEdits) -> Iterator[Row]:
    """Rows given the same heading gather under it, with their levels, where the first of them stood."""
    label = table.fields[0].key
    groups: dict[tuple[str, str], list[Row]] = {}
    place = "", ""
    for entry in entries(table):
        row = {**entry.row, label: name} if (name := edits.names.get(entry.key)) else entry.row
        if not row.get(INDENT):
            heading = edits.headings.get(entry.key, "")
            place = heading, "" if heading else entry.key
        groups.setdefault(place, []).append(row)
    for (heading, _), rows in groups.items():
        if heading:
            yield {label: heading, STRONG: True}
            rows = [{**row, INDENT: 1 + row.get(INDENT, 0), STRONG: False} for row in rows]
        yield from rows


def _explains_hidden(note: Text, table: ResultTable, kept: tuple[Field, ...]) -> bool:
    """A note that opens with a column's title, or with a mark in its cells, goes with that column."""
    if len(kept) == len(table.fields):
        return False
    opening = render(note, "en").replace(":", "\u00a0").partition("\u00a0")[0]

    def is_in(field: Field) -> bool:
        cells = (cell_text(field, row, "en") for row in table.rows[:MOST_ROWS])
        return render(field.title, "en") == opening or any(cell.endswith(f"\u00a0{opening}") for cell in cells)

    return any(map(is_in, table.fields)) and not any(map(is_in, kept))
