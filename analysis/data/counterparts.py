"""Finding each patient's row in a new export, where ids may have been given afresh and values may have changed.

Agreement is weighed as in Fellegi and Sunter's record linkage: a shared value counts for more the rarer it is, in a
column that stays the same for the rows that are beyond doubt. Evidence is a log likelihood ratio.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.progress import checkpoint
from analysis.data.matching import Positions, RowKeys, column_keys, together
from analysis.data.table import Column, Kind, Table

Floats = NDArray[np.float64]
# Odds of a thousand to one.
CONVINCING = 7.0
# The shares of patients whose value must stay the same for a column to be stable, and firm.
STABLE, FIRM = 0.6, 0.95
# Where more rows than this are found under another id, the ids have been given afresh.
MOST_CORRECTED_IDS = 1
# Columns go together, as height and sex do, so look-alikes are commoner than each column alone suggests.
LOOK_ALIKE_MARGIN = 5
# The least share of patients taken to have left: one whose place a look-alike has taken does not show.
FEWEST_LEFT = 0.1
NEIGHBOURS = 10
DECIMALS = 6
MOST_PROBES, FEWEST_PROBES, PROBED_CELLS = 200, 20, 5e8


@dataclass(frozen=True, eq=False)
class _Compared:
    """A column of both exports."""

    old: Column
    new: Column

    @cached_property
    def keys(self) -> RowKeys:
        return column_keys(self.old, self.new)

    @cached_property
    def chance(self) -> Floats:
        """For each old row, how likely another patient is to have its value."""
        keys = self.keys
        others = np.maximum(keys.sizes(keys.left) + keys.sizes(keys.right) - 2, 0)
        return ((others + 1) / (len(keys.left) + len(keys.right) - 1))[keys.left]

    def agrees(self, partners: Positions) -> NDArray[np.bool_]:
        return self.keys.left == self.keys.right[partners]

    def evidence(self, partners: Positions, kept: float) -> Floats:
        """`kept` is the share of patients whose value stays the same. A cell filled or emptied since says nothing."""
        checkpoint()
        kept = min(kept, 0.99)
        ratio = np.where(self.agrees(partners), kept / self.chance, (1 - kept) / np.maximum(1 - self.chance, 1e-9))
        telling = (kept > self.chance) & (self.old.present == self.new.present[partners])
        return np.where(telling, np.log(ratio), 0)


def counterparts(old: Table, new: Table, id_name: str) -> Positions:
    """For each old row, the new row that is surely the same patient's, or -1."""
    # A column that is empty on one side, as names are once they are deleted, can tell nothing.
    filled = [name for name in old.names if name in new and old[name].present.any() == new[name].present.any()]
    columns = {name: _Compared(old[name], new[name]) for name in filled}
    if not columns or not len(new):
        return np.full(len(old), -1)
    whole = _together(list(columns.values())).pairs(in_order=True)
    if (whole >= 0).all():
        return whole
    ids = columns.pop(id_name, None)
    others = [each for each in columns.values() if not _counts_rows(each.old)]
    anchors = _anchors(others, ids) if others else np.full(len(old), -1)
    if not (anchors >= 0).any():
        return anchors
    compared = (_without_drift(each, anchors) for each in others)
    kept = {each: float(each.agrees(anchors)[anchors >= 0].mean()) for each in compared}
    stable, firm = ({each: share for each, share in kept.items() if share >= least} for least in (STABLE, FIRM))
    if not stable:
        return np.full(len(old), -1)
    found = _agreed(_by_values(stable), _by_values(firm or stable))
    if ids is None or _renumbered(ids, stable):
        return found
    # A row found under another id is in doubt, and so is the row that now has its id.
    found = _agreed(found, _by_id(ids, stable, list(firm)))
    return np.where(ids.agrees(found), found, -1)


def grouped_counterparts(old: Positions, new: Positions, count: int) -> Positions:
    """Given each row's group before and after, or -1: for each old group, the new one that is its alone."""
    pairs = np.unique(np.column_stack([old, new])[(old >= 0) & (new >= 0)], axis=0)
    before, now = pairs.T
    sole = (np.bincount(before)[before] == 1) & (np.bincount(now)[now] == 1)
    found = np.full(count, -1)
    found[before[sole]] = now[sole]
    return found


def _together(columns: Sequence[_Compared]) -> RowKeys:
    return together((each.keys for each in columns), (len(columns[0].old), len(columns[0].new)))


def _counts_rows(column: Column) -> bool:
    return column.kind is Kind.CONTINUOUS and len(column) > 2 and bool((np.diff(column.values) == 1).all())


def _anchors(columns: list[_Compared], ids: _Compared | None) -> Positions:
    """For some old rows, the new row that is by far the most like it. They show what the export has changed."""
    before, now = len(columns[0].old), len(columns[0].new)
    count = int(np.clip(PROBED_CELLS / (now * len(columns)), FEWEST_PROBES, MOST_PROBES))
    partners = np.full(before, -1)
    for row in np.unique(np.linspace(0, before - 1, count).astype(np.intp)):
        checkpoint()
        likeness = np.zeros(now)
        for each in (*columns, ids) if ids else columns:
            likeness -= (each.keys.right == each.keys.left[row]) * np.log(each.chance[row])
        best = likeness.argmax()
        if likeness[best] > np.log(now) and np.count_nonzero(likeness > likeness[best] - 1) == 1:
            partners[row] = best
    return partners


def _without_drift(column: _Compared, anchors: Positions) -> _Compared:
    """A follow-up that has grown by the same 30 days for most patients still tells them apart."""
    old, new = column.old, column.new
    if old.kind is not new.kind or old.values.dtype != np.float64:
        return column
    changes = (new.values[anchors] - old.values)[anchors >= 0].round(DECIMALS)
    drift = np.sort(changes)[len(changes) // 2]
    if not drift or (changes == drift).mean() < STABLE:
        return column
    return _Compared(
        *(replace(each, values=(each.values + by).round(DECIMALS)) for each, by in ((old, drift), (new, 0)))
    )


def _by_values(columns: dict[_Compared, float]) -> Positions:
    """Rows that alone hold their values, where no patient new to the data is likely to hold them by chance."""
    keys = _together(list(columns))
    found = keys.pairs()
    strangers = np.maximum(keys.sizes(keys.right) - keys.sizes(keys.left), 0).sum()
    evidence = sum(each.evidence(found, kept) for each, kept in columns.items())
    needed = CONVINCING + np.log1p(LOOK_ALIKE_MARGIN * strangers)
    # In matched sets, patients share rare values by design. The old rows show how often that happens.
    # Their values are rare but for one another, as are those of a patient's visits.
    one = 1 / (len(keys.left) + len(keys.right) - 1)
    alike = np.maximum(keys.sizes(keys.left) + keys.sizes(keys.right) - 2, 0)[keys.left] * one
    rare = -np.add.reduce([np.log(np.maximum(each.chance - alike, one)) for each in columns]) >= needed
    look_alikes = (keys.sizes(keys.left)[keys.left] - 1)[rare].sum() / len(keys.left) ** 2
    # A look-alike can only take the place of a patient who has left.
    leavers = np.maximum(keys.sizes(keys.left) - keys.sizes(keys.right), 0).sum()
    has_left = np.clip(LOOK_ALIKE_MARGIN * (leavers + 1) / len(keys.left), FEWEST_LEFT, 1)
    return np.where((evidence >= needed) & (has_left * strangers * look_alikes < np.exp(-CONVINCING)), found, -1)


def _renumbered(ids: _Compared, stable: dict[_Compared, float]) -> bool:
    """Whether rare values turn up under other ids, though they might not be enough to follow a patient."""
    found = _together(list(stable)).pairs()
    evidence = sum(each.evidence(found, kept) for each, kept in stable.items())
    return int(np.count_nonzero((found >= 0) & (evidence >= CONVINCING) & ~ids.agrees(found))) > MOST_CORRECTED_IDS


def _by_id(ids: _Compared, stable: dict[_Compared, float], firm: list[_Compared]) -> Positions:
    """Rows with the same id, where their own values, or those of the ids around them, show that it has not moved."""
    found = ids.keys.pairs()
    # Where a patient has several rows, their values tell them apart.
    for columns in (list(stable), firm):
        found = _agreed(found, _together([ids, *columns]).pairs(in_order=len(columns) == len(stable)))
    found[~ids.old.present] = -1
    evidence = np.where(found >= 0, np.add.reduce([each.evidence(found, kept) for each, kept in stable.items()]), 0)
    sure = evidence >= CONVINCING
    if firm:
        order = np.argsort(ids.old.values, kind="stable")
        differs = (found < 0) | ~np.logical_and.reduce([each.agrees(found) for each in firm])
        undisturbed = _sums(differs[order] & (found[order] >= 0), NEIGHBOURS, NEIGHBOURS) == 0
        # Removing a row moves the ids that follow it, so those are the witnesses.
        witnessed = _sums(np.where(differs, 0, evidence)[order], 0, 3 * NEIGHBOURS) >= 2 * CONVINCING
        sure[order] |= undisturbed & witnessed
    return np.where(sure, found, -1)


def _sums(values: NDArray[np.generic], before: int, after: int) -> Floats:
    return np.convolve(np.pad(values.astype(float), (before, after)), np.ones(before + after + 1), "valid")


def _agreed(first: Positions, second: Positions) -> Positions:
    """The pairs of either, less those that contradict each other."""
    found = np.where(first < 0, second, np.where((second < 0) | (first == second), first, -1))
    return np.where(np.bincount(found + 1)[found + 1] == 1, found, -1)
