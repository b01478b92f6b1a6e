"""The rows that steps have taken out of the data, which the flow diagram must still count."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from analysis.core.text import Text
from analysis.data.cells import cells_of, with_cells, with_empty_rows
from analysis.data.patients import patient_numbers, patients_lost
from analysis.data.steps import Cell
from analysis.data.table import Column, FilterCount, Table


@dataclass(frozen=True, eq=False)
class Deletion:
    count: FilterCount
    # What the rows held, under the names that the variables have now: the id may be chosen later. Deletions that
    # were carried out together share the columns, and each has its own rows of them.
    columns: dict[str, Column]
    rows: range

    def renamed(self, old: str, new: str) -> "Deletion":
        return replace(self, columns={new if name == old else name: each for name, each in self.columns.items()})

    def ids(self, name: str) -> tuple[Cell, ...]:
        """Empty cells where the id came after the deletion: each row then counts as a patient."""
        if name not in self.columns:
            return (None,) * len(self.rows)
        return cells_of(self.columns[name].take(slice(self.rows.start, self.rows.stop)))


def deletion_counts(deletions: Sequence[Deletion], table: Table) -> tuple[FilterCount, ...]:
    """One count for each reason, in the order in which the reasons were first given."""
    by_reason: dict[tuple[Text, Text], list[Deletion]] = {}
    for deletion in deletions:
        by_reason.setdefault((deletion.count.name, deletion.count.reason), []).append(deletion)
    lost: Sequence[int | None] = [None] * len(by_reason)
    if table.id and deletions:
        gone = [[cell for each in group for cell in each.ids(table.id)] for group in by_reason.values()]
        lost = _patients_lost(table[table.id], gone)
    return tuple(
        replace(group[0].count, removed=sum(each.count.removed for each in group), patients=patients)
        for group, patients in zip(by_reason.values(), lost, strict=True)
    )


def _patients_lost(ids: Column, gone: list[list[Cell]]) -> list[int]:
    """With the deleted ids put back after the others, the first deleted last, each stage cuts the column shorter."""
    cells = [cell for stage in reversed(gone) for cell in stage]
    everyone = with_cells(with_empty_rows(ids, len(cells)), len(ids) + np.arange(len(cells)), cells)
    return patients_lost(patient_numbers(everyone), [slice(len(everyone) - cut) for cut in accumulate(map(len, gone))])
