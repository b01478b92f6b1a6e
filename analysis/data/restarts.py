"""Finding ids that start again in each centre, and so give one number to different patients."""

import re

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import distinct
from analysis.core.progress import checkpoint
from analysis.data.names import searchable
from analysis.data.patients import patient_numbers
from analysis.data.table import Column, Table

Codes = NDArray[np.intp]
# The variable in which the ids start again, and the variables that give it away.
Restart = tuple[str, list[str]]

ROWS_READ = 4_000
FEWEST_GROUPS_READ, FEWEST_EXPLAINED = 20, 5
# The share of patients whose sex or age may be mistyped on a row.
TYPING_ERRORS = 0.03
_TRAIT = r"sexe?|gender|genre|female|male|femme|homme|age|dob|ddn|birth ?(date|year)|date of birth|naissance"
_SITE = (
    r"cent(re|er)|site|hospital|hopital|clinic|clinique|etablissement|ward|service|country|pays|study|etude|cohorte?"
)
_HOUSEHOLD = r"family|famille|household|foyer|couple|pair|paire|mother|mere|litter|set|stratum|school|ecole"


def find_restart(table: Table, name: str) -> Restart | None:
    """Of the variables within which the ids seem to start again, the one with the fewest values."""
    groups = patient_numbers(table[name])
    # The members of a ward or of a family are meant to differ.
    if len(groups) == groups.max(initial=-1) + 1 or _is_called(table[name], f"{_SITE}|{_HOUSEHOLD}"):
        return None
    count, rows = groups.max() + 1, _rows_read(groups)
    others = [column for column in table.columns if column.name != name]
    if not others:
        return None
    groups, codes = groups[rows], np.column_stack([_codes(column.take(rows)) for column in others])
    sizes, changing = codes.max(axis=0) + 1, _changing(groups, codes)
    is_trait = np.array([_is_called(column, _TRAIT) for column in others])
    group_count = len(np.unique(groups))
    steady = (sizes > 1) & (sizes < group_count) & (changing == 0)
    sites = np.array([_is_called(column, _SITE) for column in others])
    outer = np.flatnonzero((changing > 0) & ((sizes < count) | sites) & ~is_trait)
    # Where some variable is steady, only a trait can give the restart away.
    telling = np.flatnonzero((changing > 0) & (is_trait | (not steady.any())))
    for index in sorted(outer if len(telling) else [], key=sizes.__getitem__):
        checkpoint()
        first, pairs = distinct(groups * (sizes[index] + 1) + codes[:, index] + 1)
        is_site, several_rows = sites[index], np.median(np.bincount(pairs)) > 1
        if not (several_rows or is_site):
            continue
        # Most variables change in too many of the first pairs already.
        most, early = TYPING_ERRORS * len(first), pairs <= len(first) // 10
        candidates = telling[_changing(pairs[early], codes[early][:, telling]) <= most]
        still_changing = _changing(pairs, codes[:, candidates])
        # A rare event changes in few pairs too, but in nearly as many pairs as groups.
        explained = changing[candidates] - 2 * still_changing >= min(FEWEST_EXPLAINED, group_count / 4)
        candidates = candidates[(still_changing <= most) & (is_trait[candidates] | explained)]
        witnesses = [
            each
            for each in candidates
            if _as_between_strangers(groups[first], codes[first, index], codes[first, each], is_trait[each])
        ]
        traits = [each for each in witnesses if is_trait[each]]
        # Without a telling name, a cross-over trial or a pair of eyes could look the same, so more is needed.
        if traits or (several_rows and not steady.any() and len(witnesses) >= (1 if is_site else 2)):
            return others[index].name, [others[each].name for each in traits or witnesses]
    return None


def _is_called(column: Column, words: str) -> bool:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", f"{column.name} {column.label}")
    return bool(re.search(rf"(?<![a-z])({words})(id)?(?![a-z])", searchable(spaced)))


def _rows_read(groups: Codes) -> Codes:
    """The rows of some evenly spaced groups: a fault of numbering shows among any of them."""
    step = max(1, min(len(groups) // ROWS_READ, (groups.max() + 1) // FEWEST_GROUPS_READ))
    rows = np.flatnonzero(groups % step == 0)
    return rows[:: max(1, len(rows) // (4 * ROWS_READ))]


def _codes(column: Column) -> Codes:
    """Each value's rank among the distinct values, and −1 where it is missing."""
    codes = np.full(len(column), -1)
    codes[column.present] = np.unique(column.values[column.present], return_inverse=True)[1]
    return codes


def _changing(groups: Codes, codes: Codes) -> Codes:
    """For each column, the number of groups in which it has several values."""
    order = np.argsort(groups)
    ordered, starts = codes[order], np.unique(groups[order], return_index=True)[1]
    lowest = np.minimum.reduceat(np.where(ordered < 0, len(codes), ordered), starts)
    return np.count_nonzero(np.maximum.reduceat(ordered, starts) > lowest, axis=0)


def _as_between_strangers(groups: Codes, outer: Codes, values: Codes, is_trait: bool) -> bool:
    """Whether a variable differs within an id about as much as between ids. There is one item for each pair, in order.

    Age at each visit differs less, and a cross-over trial's treatment more. What `outer` alone explains does not count.
    """
    known = (values >= 0) & (outer >= 0)
    groups, outer, values = groups[known], outer[known], values[known]
    same = groups[1:] == groups[:-1]
    if same.sum() < (4 if is_trait else 15) or (
        len(np.unique(values)) == len(values) == values.max() + 1 and not is_trait
    ):
        return False
    left = values - (np.bincount(outer, values) / np.maximum(np.bincount(outer), 1))[outer]
    if left.var() < 1e-9:
        return False
    unlikeness = np.mean(np.diff(left)[same] ** 2) / (2 * left.var())
    return bool(unlikeness > 0.4 if is_trait else 0.7 < unlikeness < 1.3)
