"""Adding a second file's rows under the data's own."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.progress import checkpoint
from analysis.data.cells import empty_column, picked, with_empty_rows
from analysis.data.corrections import recoded_in_place
from analysis.data.describing import converted
from analysis.data.names import free_name, require_free, searchable
from analysis.data.readers.limits import check_shape
from analysis.data.reshaping import end_to_end
from analysis.data.steps import Append
from analysis.data.table import Column, Kind, Level, Table


def likely_pairs(names: list[str], other: Table) -> dict[str, str]:
    """For each column of the second file, the variable of the same name, give or take case, accents and signs."""

    def bare(name: str) -> str:
        return "".join(filter(str.isalnum, searchable(name)))

    pairs = {name: name for name in other.names if name in names}
    free = {bare(name): name for name in names if name not in pairs and bare(name)}
    return pairs | {name: free.pop(bare(name)) for name in other.names if name not in pairs and bare(name) in free}


def appended(table: Table, step: Append) -> Table:
    """A column that only one side has is empty on the other."""
    other, targets = step.other.table, dict(step.pairs)
    check_shape(len(table) + len(other), len(table.columns) + len(other.columns) - len(targets) + 1)
    theirs = {table[mine].name: other[name] for name, mine in targets.items()}
    columns: dict[str, Column] = {}
    for column in table.columns:
        checkpoint()
        paired = theirs.get(column.name)
        columns[column.name] = with_empty_rows(column, len(other)) if paired is None else _continued(column, paired)
    rows = np.append(np.full(len(table), -1), np.arange(len(other)))
    for column in (each for each in other.columns if each.name not in targets):
        name = free_name(column.name, columns)
        columns[name] = replace(picked(column, rows), name=name)
    if step.origin:
        require_free(step.origin, columns)
        levels = tuple(Level(float(rank), title) for rank, title in enumerate(step.titles, 1))
        columns[step.origin] = Column(step.origin, Kind.CATEGORICAL, (rows >= 0).astype(np.int32), levels)
    return replace(table, columns=tuple(columns.values()))


def _continued(mine: Column, theirs: Column) -> Column:
    if not theirs.present.any() and theirs.unread is None:
        theirs = empty_column(theirs.name, mine.kind, len(theirs))
    # Ids that are numbers in one file and text in the other, or a column that a few words kept from being numbers.
    if Kind.DATE not in (mine.kind, theirs.kind) or theirs.kind is not Kind.CONTINUOUS:
        with suppress(Refusal):
            theirs = converted(theirs, mine.kind)
    if Kind.TEXT in (mine.kind, theirs.kind):
        mine, theirs = converted(mine, Kind.TEXT), converted(theirs, Kind.TEXT)
        return replace(mine, values=np.append(mine.values, np.where(theirs.present, theirs.values, "")))
    if mine.kind is theirs.kind is Kind.CATEGORICAL:
        same = {
            new.value: old.value
            for new in theirs.levels
            for old in mine.levels
            if isinstance(new.value, str) and old.is_named(new.value) and new.value not in theirs.missing
        }
        theirs = recoded_in_place(theirs, same | {old.value: old.value for old in mine.levels})
    return replace(end_to_end(mine.name, [mine, theirs]), unit=mine.unit or theirs.unit)
