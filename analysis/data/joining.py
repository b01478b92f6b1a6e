"""Adding a second sheet's columns by patient id."""

from collections.abc import Container
from dataclasses import dataclass, replace

import numpy as np
from msgspec import structs

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.cells import cells_of, picked, with_cells
from analysis.data.matching import Positions, group_rows
from analysis.data.names import free_name, likely_id, searchable
from analysis.data.steps import Join
from analysis.data.table import Column, Table


@dataclass(frozen=True, eq=False)
class Pairing:
    # For each row of the data, its row in the second sheet, or -1.
    partners: Positions
    # Rows of the second sheet: one for each repeated id, all the rows of those ids, and those whose id the data lack.
    duplicated: Positions
    all_duplicates: Positions
    unused: Positions
    # Rows of the data: one for each repeated id, and those whose id the second sheet lacks.
    repeated: Positions
    unmatched: Positions


@dataclass(frozen=True, eq=False)
class JoinedSheet:
    """A join that has been made, under the names that the variables have now."""

    step: Join
    # Each joined variable, and its column in the second sheet.
    columns: dict[str, Column]

    def renamed(self, old: str, new: str) -> "JoinedSheet":
        step = structs.replace(self.step, key=new) if self.step.key == old else self.step
        return JoinedSheet(step, {new if name == old else name: column for name, column in self.columns.items()})

    def without(self, names: Container[str]) -> "JoinedSheet":
        kept = {name: column for name, column in self.columns.items() if name not in names}
        return JoinedSheet(self.step, {} if self.step.key in names else kept)


def pair_rows(table: Table, step: Join) -> Pairing:
    """An empty id matches nothing."""
    key, other = table[step.key], step.other.table[step.other_key]
    groups = group_rows([(key, other)], (len(key), len(other)))
    here, there = groups.sizes(groups.left[key.present]), groups.sizes(groups.right[other.present])
    found = key.present & (there[groups.left] > 0)
    usable = found & (there[groups.left] == 1) if step.duplicates == "missing" else found
    several = other.present & (there[groups.right] > 1) & (here[groups.right] > 0)
    return Pairing(
        partners=np.where(usable, groups.in_right(last=step.duplicates == "last"), -1),
        duplicated=_one_each(groups.right, several),
        all_duplicates=np.flatnonzero(several)[np.argsort(groups.right[several], kind="stable")],
        unused=np.flatnonzero(~other.present | (here[groups.right] == 0)),
        repeated=_one_each(groups.left, key.present & (here[groups.left] > 1)),
        unmatched=np.flatnonzero(~found),
    )


def _one_each(groups: Positions, wanted: np.ndarray) -> Positions:
    rows = np.flatnonzero(wanted)
    return rows[np.sort(np.unique(groups[rows], return_index=True)[1])]


def joined_table(table: Table, step: Join) -> tuple[Table, JoinedSheet]:
    partners, taken, added = _partners(table, step), set(table.names), {}
    for column in step.other.table.columns:
        if column.name != step.other_key:
            name = free_name(column.name, taken)
            added[name] = column
            taken.add(name)
    columns = (replace(picked(column, partners), name=name) for name, column in added.items())
    return table.with_columns(columns), JoinedSheet(step, added)


def rematched(before: Table, after: Table, link: JoinedSheet) -> Table:
    """`after`, where the rows whose id has changed hold the second sheet's values for their new id."""
    key = link.step.key
    if not link.columns or before[key] is after[key]:
        return after
    was, partners = pair_rows(before, link.step).partners, _partners(after, link.step)
    rows = np.flatnonzero(was != partners)
    if not len(rows):
        return after
    cells = {name: cells_of(picked(theirs, partners[rows])) for name, theirs in link.columns.items()}
    return after.with_columns(with_cells(after[name], rows, each) for name, each in cells.items())


def _partners(table: Table, step: Join) -> Positions:
    pairing = pair_rows(table, step)
    if len(pairing.duplicated) and step.duplicates is None:
        ids = [step.other.table[step.other_key].cell(row) for row in pairing.duplicated[:5]]
        raise Refusal(msg("Some ids have several rows in the second sheet: {ids}. Say which row to use.", ids=ids))
    return pairing.partners


def likely_keys(table: Table, other: Table) -> tuple[str, str]:
    """The columns to propose as ids: one that both sheets have, if possible."""
    theirs = {searchable(name): name for name in other.names}
    shared = [name for name in table.names if searchable(name) in theirs]
    if key := likely_id(shared) or ("" if likely_id(table.names) else next(iter(shared), "")):
        return key, theirs[searchable(key)]
    return likely_id(table.names), likely_id(other.names)
