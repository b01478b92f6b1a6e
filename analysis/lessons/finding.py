"""Finding in a result the block, and the cell, that a lesson names."""

from collections.abc import Callable, Sequence
from numbers import Real

from analysis.core.errors import Refusal
from analysis.core.text import LANGUAGES, Text, msg, render
from analysis.data.table import Table
from analysis.lessons.lesson import Cell
from analysis.results.result import Block, Result, Sentences
from analysis.results.table import Field, ResultTable, Row, cell_text


def _plain(text: str) -> str:
    """Without what a teacher's keyboard would type differently."""
    return " ".join(text.replace("’", "'").casefold().split())


def _is_called(name: str, key: str, title: Text, matches: Callable[[str, str], bool] = str.__eq__) -> bool:
    return name == key or any(matches(_plain(render(title, language)), _plain(name)) for language in LANGUAGES)


def _not_found(name: object) -> Refusal:
    return Refusal(msg("The lesson looks for “{name}”, which this result does not show.", name=str(name)))


def find_block(result: Result, name: str) -> Block:
    """By its key or its title or, failing that, by the start of its title, which often goes on to name the outcome."""
    titles = [(block, "" if isinstance(block, Sentences) else block.title) for block in result.blocks()]
    for matches in (str.__eq__, str.startswith):
        for block, title in titles:
            if _is_called(name, block.key, title, matches):
                return block
    raise _not_found(name)


def find_cell(result: Result, cell: Cell, data: Table) -> tuple[Field, int]:
    """Its field, and the position of its row."""
    table = find_block(result, cell.table)
    if not isinstance(table, ResultTable):
        raise _not_found(cell.table)
    field, position = find_field(table, cell.column), _row(table, cell, data)
    if field.key not in table.rows[position]:
        raise _not_found(cell.column)
    return field, position


def find_field(table: ResultTable, name: str) -> Field:
    for field in table.fields:
        if _is_called(name, field.key, field.title):
            return field
    raise _not_found(name)


def _row(table: ResultTable, cell: Cell, data: Table) -> int:
    rows = list(enumerate(table.rows))
    if cell.largest:
        key = find_field(table, cell.largest).key
        rows = sorted((each for each in rows if isinstance(each[1].get(key), Real)), key=lambda each: -each[1][key])
    elif isinstance(cell.row, int):
        rows = rows[cell.row - 1 :]
    elif cell.row:
        variable = data.get(cell.row)
        rows = _from_title(rows, table.fields[0], variable.title if variable else cell.row)
        if variable and cell.level is not None:
            levels = variable.as_categorical()
            rows = _from_title(rows[1:], table.fields[0], levels.level_titles[levels.level_index(cell.level)])
    if not rows:
        raise _not_found(cell.largest or cell.row or cell.table)
    return rows[0][0]


def _from_title(rows: Sequence[tuple[int, Row]], titles: Field, wanted: Text) -> list[tuple[int, Row]]:
    """The rows from the first that has this title or, failing that, whose title starts so."""
    start = _plain(render(wanted))
    written = [[_plain(cell_text(titles, row, language)) for language in LANGUAGES] for _, row in rows]
    for matches in (str.__eq__, str.startswith):
        for position, versions in enumerate(written):
            if any(matches(version, start) for version in versions):
                return list(rows[position:])
    return []
