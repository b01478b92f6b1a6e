"""What a check finds, and what it is given to look at."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.text import Message, Text, compose, first_few, msg
from analysis.data.cells import cells_of
from analysis.data.collapsing import Visits
from analysis.data.reasons import ENTRY_ERROR
from analysis.data.sheet import Sheet
from analysis.data.steps import Cell, Confirm, DeleteRows, EditCells, Step
from analysis.data.table import Column, Table

Rows = NDArray[np.intp]
SAMPLED_ROWS = 20_000
MOST_QUOTED = 4
MOST_DIGESTED = 1000
# With more patients than this share on several rows, the rows are visits and not slips.
REPEATED_BY_DESIGN = 0.2


class Gravity(IntEnum):
    """From what falsifies every analysis to what only clutters."""

    PATIENTS = 0
    VALUES = 1
    DOUBT = 2
    CLUTTER = 3


@dataclass(frozen=True, eq=False)
class Fix:
    label: Text
    # Called only when the fix is chosen.
    steps: Callable[[], Sequence[Step]]


@dataclass(frozen=True, eq=False)
class Finding:
    check: str
    gravity: Gravity
    title: Text
    detail: Text
    # For each variable concerned, its rows in the grid.
    cells: dict[str, Rows]
    fixes: tuple[Fix, ...] = ()
    # Whether whole rows are at stake, and not just those cells.
    whole_rows: bool = False

    def confirmation(self, table: Table) -> Confirm:
        """It holds for these values, wherever their rows move to."""
        held = [(len(rows), cells_of(table[name].take(rows[:MOST_DIGESTED]))) for name, rows in self.cells.items()]
        return Confirm(check=self.check, names=tuple(self.cells), digest=zlib.crc32(repr(held).encode()))


class Inspected:
    """The rows that the filters keep: one that is left out needs no correction. Checks count rows among these."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.table = sheet, sheet.analysed
        self.ids = self.table.get(self.table.id)
        # Derived variables repeat their sources' faults, and cannot be edited.
        self.columns = [each for each in self.table.columns if each.name not in sheet.derived and each is not self.ids]

    @cached_property
    def visits(self) -> Visits | None:
        return None if self.ids is None else Visits(self.ids)

    @cached_property
    def has_visits(self) -> bool:
        if self.visits is None:
            return False
        repeated = np.count_nonzero(np.bincount(self.visits.patients) > 1)
        return bool(repeated > max(2, REPEATED_BY_DESIGN * self.visits.count))

    def cells(self, rows: Rows, *names: str) -> dict[str, Rows]:
        return dict.fromkeys(names, self.table.rows[rows])

    def who(self, row: int) -> Message:
        if self.ids is not None and (cell := self.ids.cell(row)):
            return msg("patient {id}", id=cell)
        return msg("row {number}", number=str(self.table.rows[row] + 1))

    def quoted(self, rows: Iterable[int], *columns: Column) -> Message:
        """The first of these cells, each with its patient."""

        def one(row: int) -> Text:
            cells = {f"c{at}": each.cell(row) or msg("(empty)") for at, each in enumerate(columns)}
            template = " / ".join(f"{{{key}}}" for key in cells)
            return compose(template + " ({who})", who=self.who(row), **cells) if columns else self.who(row)

        return listed(map(one, islice(rows, MOST_QUOTED + 1)))

    def edit(self, name: str, rows: Rows, values: Iterable[Cell], reason: Message) -> EditCells:
        places = tuple(self.table.rows[rows].tolist())
        return EditCells(name=name, rows=places, values=tuple(values), reason=reason.template)

    def emptying(self, label: Text, name: str, rows: Rows, reason: Message) -> Fix:
        return Fix(label, lambda: [self.edit(name, rows, [None], reason)])

    def rewriting(self, label: Text, name: str, rows: Rows, values: NDArray[np.float64], reason: Message) -> Fix:
        return Fix(label, lambda: [self.edit(name, rows, values.tolist(), reason)])

    def swapping(self, label: Text, rows: Rows, first: Column, second: Column) -> Fix:
        pairs = (first, second), (second, first)
        return Fix(label, lambda: [self.edit(to.name, rows, cells_of(of.take(rows)), ENTRY_ERROR) for to, of in pairs])

    def deleting(self, label: Text, rows: Rows, reason: str) -> Fix:
        return Fix(label, lambda: [DeleteRows(rows=tuple(np.unique(self.table.rows[rows]).tolist()), reason=reason)])


def listed(items: Iterable[Text], most: int = MOST_QUOTED) -> Message:
    return compose("{items}", items=first_few(items, most))


def sampled(values: np.ndarray) -> np.ndarray:
    return values[:: 1 + len(values) // SAMPLED_ROWS]
