"""A variable's type, label, unit, levels and missing codes."""

from dataclasses import replace
from itertools import compress

import numpy as np
from msgspec import UNSET

from analysis.core.errors import Refusal
from analysis.core.text import msg, render
from analysis.data.cells import picked, read_as
from analysis.data.doubts import with_answer
from analysis.data.several import as_several
from analysis.data.steps import Description
from analysis.data.table import STRINGS, Column, Kind

MOST_LEVELS = 5000
KINDS = {
    Kind.CONTINUOUS: msg("Number"),
    Kind.CATEGORICAL: msg("Categories"),
    Kind.DATE: msg("Date"),
    Kind.TEXT: msg("Text or id"),
}


def described(column: Column, changes: Description) -> Column:
    column = with_answer(column, changes.answer) if changes.answer else column
    if changes.kind is not UNSET:
        column = converted(column, changes.kind)
    stated = {name: getattr(changes, name) for name in ("label", "unit", "reference", "missing", "real", "identifying")}
    column = replace(column, **{name: value for name, value in stated.items() if value is not UNSET})
    if column.kind is not Kind.CATEGORICAL:
        return column
    if changes.several is not UNSET:
        column = as_several(column) if changes.several else replace(column, several=False)
    if changes.ordered is not UNSET:
        column = replace(column, ordered=changes.ordered)
    labels = {level.value: level.label for level in changes.labels}
    levels = [replace(level, label=labels.get(level.value, level.label)) for level in column.levels]
    ranks = {value: rank for rank, value in enumerate(changes.order)}
    order = sorted(range(len(levels)), key=lambda index: ranks.get(levels[index].value, len(ranks)))
    values = np.append(np.argsort(order), -1).astype(np.int32)[column.values] if ranks else column.values
    return replace(column, values=values, levels=tuple(levels[index] for index in order))


def categories(column: Column) -> Column:
    """The column as categorical. One with a value for nearly every row, as an id has, is refused."""
    if column.kind is not Kind.CATEGORICAL:
        # The first rows usually settle it, and spare sorting a million values.
        for values in (column.values[: 4 * MOST_LEVELS], column.values):
            if len(np.unique(values)) > MOST_LEVELS:
                message = msg(
                    "“{name}” has over {most} different values: too many categories.",
                    name=column.name,
                    most=MOST_LEVELS,
                )
                raise Refusal(message)
    return column.as_categorical()


def converted(column: Column, kind: Kind) -> Column:
    if kind is column.kind:
        return column
    column = replace(column, ordered=False, several=False, doubt=column.doubt if column.doubt == "ticks" else None)
    if kind is Kind.CATEGORICAL:
        return categories(column)
    if kind is Kind.TEXT:
        return replace(column, kind=kind, values=as_texts(column), levels=(), unread=None, reference=None)
    if column.kind is Kind.TEXT:
        read = read_as(kind, column.values.tolist())
    else:
        grouped = categories(column)
        coded = kind is Kind.CONTINUOUS and column.kind is not Kind.DATE
        names = [replace(level, label="").title if coded else level.title for level in grouped.levels]
        numeric = not grouped.has_worded_levels
        read = picked(read_as(kind, [render(name, "en") for name in names], "en" if numeric else None), grouped.values)
    if read.unread is not None and not read.present.any():
        wanted = msg("“{name}” holds no date.", name=column.name)
        raise Refusal(wanted if kind is Kind.DATE else msg("“{name}” holds no number.", name=column.name))
    return replace(
        read, **{name: getattr(column, name) for name in ("name", "label", "unit", "missing", "real", "identifying")}
    )


def without_former_levels(column: Column) -> Column:
    """Without the categories that no cell holds any more: they may be names that the user has removed."""
    if column.kind is not Kind.CATEGORICAL:
        return column
    held = column.level_counts(as_stored=True) > 0
    values = np.append(np.cumsum(held) - 1, -1).astype(np.int32)[column.values]
    return replace(column, values=values, levels=tuple(compress(column.levels, held)))


def as_texts(column: Column) -> np.ndarray:
    """Each cell as it is shown in English, missing codes included."""
    if column.kind is Kind.TEXT:
        return column.values
    if column.kind is not Kind.CONTINUOUS:
        grouped = column.as_categorical()
        return np.array([*(render(level.title, "en") for level in grouped.levels), ""], STRINGS)[grouped.values]
    values = column.values
    texts = np.zeros(len(values), STRINGS) if column.unread is None else column.unread.copy()
    whole = (values == np.round(values)) & (np.abs(values) < 2**53)
    texts[whole] = values[whole].astype(np.int64)
    fractions = ~whole & ~np.isnan(values)
    texts[fractions] = values[fractions]
    return texts
