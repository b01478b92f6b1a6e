"""Adding a second sheet's columns by patient id."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.data.cells import picked
from analysis.data.matching import Positions, group_rows
from analysis.data.names import free_name, likely_id, searchable
from analysis.data.steps import Join
from analysis.data.table import Table
from analysis.errors import Refusal
from analysis.text import msg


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


def joined_table(table: Table, step: Join) -> Table:
    pairing, other = pair_rows(table, step), step.other.table
    if len(pairing.duplicated) and step.duplicates is None:
        ids = [other[step.other_key].cell(row) for row in pairing.duplicated[:5]]
        raise Refusal(msg("Some ids have several rows in the second sheet: {ids}. Say which row to use.", ids=ids))
    taken, added = set(table.names), []
    for column in other.columns:
        if column.name != step.other_key:
            added.append(replace(picked(column, pairing.partners), name=free_name(column.name, taken)))
            taken.add(added[-1].name)
    return table.with_columns(added)


def likely_keys(table: Table, other: Table) -> tuple[str, str]:
    """The columns to propose as ids: one that both sheets have, if possible."""
    theirs = {searchable(name): name for name in other.names}
    shared = [name for name in table.names if searchable(name) in theirs]
    if key := likely_id(shared) or ("" if likely_id(table.names) else next(iter(shared), "")):
        return key, theirs[searchable(key)]
    return likely_id(table.names), likely_id(other.names)
