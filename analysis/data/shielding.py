"""The table that a procedure gets, in which no value that identifies a person can pass for an ordinary one.

A variable that labels or groups patients gives its values only as `Personal` messages, which the window shows and
`results/withholding.py` takes out of whatever leaves it. Of any other, a procedure sees only which cells are filled.
"""

from dataclasses import dataclass, fields, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Options, Role, Terms, changed, controls, variables_used
from analysis.core.text import Message, Text, msg
from analysis.data.derived import first_doubt
from analysis.data.describing import converted
from analysis.data.identifying import identifies
from analysis.data.personal import HIDDEN, personal
from analysis.data.questions import EVERY_SUSPECT
from analysis.data.table import Column, Kind, Level, Table


@dataclass(frozen=True)
class _Person(Level):
    rank: int = 0

    @property
    def title(self) -> Text:
        return personal(super().title, f"({self.rank})")


class _Filled(Level):
    @property
    def title(self) -> Text:
        return msg("Filled in")


class _Labels(Column):
    def cell(self, row: int) -> Text:
        return super().cell(row) if self.kind is Kind.CATEGORICAL else personal(super().cell(row))

    def as_categorical(self) -> Column:
        return self if self.kind is Kind.CATEGORICAL else _with_persons(super().as_categorical())

    def _level_number(self, level: Level) -> float:
        raise Refusal(not_analysed([self.title]))


def not_analysed(titles: list[str]) -> Message:
    return msg(
        "Values that identify a person are not analysed: {names}. If they name nobody, untick “Identifies a person” "
        "in the Variables tab.",
        names=titles,
    )


@dataclass(frozen=True)
class Shielded:
    table: Table
    # The titles of the variables that the user chose, and whose values the procedure does not get.
    unread: list[str]


_kept: WeakKeyDictionary[Table, dict[Any, Table]] = WeakKeyDictionary()


def shielded(table: Table, options: Options) -> Shielded:
    """The same table gives the same object again, since fits are remembered by it."""
    exposed = [column for column in table.columns if not isinstance(column, _Labels) and identifies(column)]
    if not exposed:
        return Shielded(table, [])
    ids, chosen = {options.id, table.id}, set(variables_used(changed(options, id="")))
    grouping = used_singly(options)
    labels = {
        each.name for each in exposed if each.name in ids or (each.name in grouping and each.kind is not Kind.DATE)
    }
    tables, key = _kept.setdefault(table, {}), (frozenset(labels), frozenset(labels & chosen))
    if key not in tables:
        tables[key] = table.with_columns(
            _as_labels(column, column.name in chosen) if column.name in labels else _as_filled(column)
            for column in exposed
        )
    return Shielded(tables[key], [column.title for column in exposed if column.name in chosen - labels])


def used_singly(options: Options) -> set[str]:
    """The variables with a role, less those that only stand in a list of things to describe."""
    lists = {
        name: ()
        for name, control in controls(type(options)).items()
        if isinstance(control, Role) and not isinstance(control, Terms) and control.wants != "categorical"
        if isinstance(getattr(options, name), tuple)
    }
    return set(variables_used(changed(options, **lists)))


def _as_labels(column: Column, analysed: bool) -> Column:
    """A record number becomes categories or text, so that it has no minimum and no place on an axis."""
    if column.kind in (Kind.CONTINUOUS, Kind.DATE):
        column = column.as_categorical() if analysed else converted(column, Kind.TEXT)
    said = {field.name: getattr(column, field.name) for field in fields(Column)}
    labels = replace(_Labels(**said), identifying=True, several=False)
    return _with_persons(labels) if labels.kind is Kind.CATEGORICAL else labels


def _with_persons(column: Column) -> Column:
    levels = tuple(_Person(level.value, level.label, rank=rank) for rank, level in enumerate(column.levels, 1))
    return replace(column, levels=levels)


def _as_filled(column: Column) -> Column:
    codes = column.present.astype(np.int32) - 1
    # Dates that are held back for a question would pass for missing ones.
    blocked = first_doubt([column]) if column.doubt in ("century", "swapped") else column.blocked
    said: dict[str, Any] = {"label": column.label, "blocked": blocked, "real": EVERY_SUSPECT}
    return _Labels(column.name, Kind.CATEGORICAL, codes, (_Filled(HIDDEN),), identifying=True, **said)
