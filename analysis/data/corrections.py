"""Cells whose value the user has changed, and what a step found where it acted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text
from analysis.data.describing import categories
from analysis.data.quoting import guarded_reason
from analysis.data.steps import Cell, Correction, DeleteRows, Step
from analysis.data.table import Column, Kind, Level, Table

MOST_RECORDED = 200


@dataclass(frozen=True, eq=False)
class Taken:
    """A step, for the log. `rows` and the columns hold only the first of the rows that it changed."""

    step: Step
    count: int = 0
    rows: tuple[int, ...] = ()
    ids: Column | None = None
    before: Column | None = None
    after: Column | None = None
    reason: Text = ""


def record(step: Correction | DeleteRows, table: Table, rows: NDArray[np.intp], *columns: Column) -> Taken:
    first = rows[:MOST_RECORDED]
    ids = table[table.id].take(first) if table.id else None
    before, after = [column.take(first) for column in columns] or (None, None)
    return Taken(step, len(rows), tuple(first.tolist()), ids, before, after, guarded_reason(step.reason, table, rows))


def changed_cells(former: Column, now: Column) -> NDArray[np.bool_]:
    """Where two states of a column, of the same kind, differ."""
    if now.kind is Kind.CATEGORICAL:
        positions = {level.value: index for index, level in enumerate(now.levels)}
        return np.array([*(positions.get(level.value, -2) for level in former.levels), -1])[former.values] != now.values
    if now.kind is Kind.TEXT:
        return former.values != now.values
    differ = (former.values != now.values) & ~(np.isnan(former.values) & np.isnan(now.values))
    if former.unread is not None or now.unread is not None:
        differ |= ("" if former.unread is None else former.unread) != ("" if now.unread is None else now.unread)
    return differ


def recoded_in_place(column: Column, changes: Mapping[float | str, Cell]) -> Column:
    """Each category takes its new value, or is emptied. One that joins another takes that one's place and label."""
    column = categories(column)
    staying = {level.value: level for level in column.levels if changes.get(level.value, level.value) == level.value}
    targets = [changes.get(level.value, level.value) for level in column.levels]
    order = (
        new for level, new in zip(column.levels, targets, strict=True) if level.value in staying or new not in staying
    )
    levels = [staying.get(value, Level(value)) for value in dict.fromkeys(order) if value is not None]
    positions = {level.value: index for index, level in enumerate(levels)}
    codes = np.array([*(-1 if new is None else positions[new] for new in targets), -1], np.int32)
    named = zip(column.levels, targets, strict=True)
    reference = next(
        (new for old, new in named if column.reference is not None and old.is_named(column.reference)), None
    )
    return replace(column, values=codes[column.values], levels=tuple(levels), reference=reference)
