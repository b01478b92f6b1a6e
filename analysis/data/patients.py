"""Which rows belong to the same patient."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from analysis.core.pieces import distinct
from analysis.data.table import STRINGS_AT_ONCE, Column, Kind

Numbers = NDArray[np.intp]
_known: WeakKeyDictionary[Column, Numbers] = WeakKeyDictionary()


def patient_numbers(ids: Column) -> Numbers:
    """For each row, a number from 0 that its patient's rows share. A row without an id is a patient of its own."""
    if ids not in _known:
        numbers, unnamed = _value_numbers(ids), ~ids.present
        if ids.unread is not None:
            unnamed &= ids.unread == ""
        numbers[unnamed] = numbers.max(initial=-1) + 1 + np.arange(np.count_nonzero(unnamed))
        _known[ids] = np.cumsum(np.bincount(numbers) > 0)[numbers] - 1
    return _known[ids]


def _value_numbers(column: Column) -> Numbers:
    if column.kind is Kind.TEXT and len(column) > STRINGS_AT_ONCE:
        from analysis.data.matching import group_rows

        return group_rows([(column, column.take(slice(0)))], (len(column), 0)).left
    if column.kind is Kind.TEXT:
        return np.unique(np.strings.lower(column.values), return_inverse=True)[1]
    if column.kind is Kind.CATEGORICAL or column.unread is not None:
        return column.as_categorical().values.astype(np.intp)
    return distinct(column.values)[1]


def count_patients(numbers: NDArray[Any]) -> int:
    """Among any of the rows that `patient_numbers` has numbered."""
    return int(np.count_nonzero(np.bincount(numbers)))


def patients_lost(numbers: Numbers, remaining: Sequence[NDArray[np.bool_] | slice]) -> list[int]:
    """How many patients lose their last row at each stage, given the rows that remain after it."""
    return (-np.diff([count_patients(numbers), *(count_patients(numbers[rows]) for rows in remaining)])).tolist()
