"""A column's cells as text."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import render
from analysis.data.table import STRINGS, Column, Kind


def moments(column: Column) -> NDArray[np.datetime64]:
    """Whole days where no cell has a time."""
    seconds = np.round(column.numbers * 86400).astype("datetime64[s]")
    return seconds if has_times(column) else seconds.astype("datetime64[D]")


def has_times(column: Column) -> bool:
    return bool((column.numbers % 1 > 0).any())


def open_words(column: Column) -> NDArray[Any] | None:
    """The cells of a number or date column that hold text, such as <15, and were not declared missing."""
    if column.unread is None:
        return None
    declared = [word for word in set(column.unread.tolist()) if word and column.is_missing_code(word)]
    words = column.unread.copy()
    for word in declared:
        words[words == word] = ""
    return words if (words != "").any() else None


def texts(column: Column) -> list[str]:
    """Labels for categories, ISO dates, and "" for a missing code, which would pass for a value anywhere else."""
    if column.kind is Kind.CATEGORICAL:
        titles = [render(level.title, "en") for level in column.levels]
        return np.array([*titles, ""], object)[column.codes].tolist()
    if column.kind is Kind.CONTINUOUS:
        cells = np.array([repr(number).removesuffix(".0") for number in column.numbers.tolist()], STRINGS)
    elif column.kind is Kind.DATE:
        cells = np.strings.replace(moments(column).astype(str).astype(STRINGS), "T", " ")
    else:
        cells = column.values.copy()
    cells[~column.present] = ""
    words = open_words(column)
    return (cells if words is None else cells + words).tolist()
