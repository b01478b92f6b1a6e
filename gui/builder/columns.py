"""What the builder needs to know about a column. It must be quick on millions of rows."""

import math
import re
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import Options, Role, Value, Variable
from analysis.core.text import Text
from analysis.data.levels import reference_index
from analysis.data.names import words_of
from analysis.data.table import Column, Kind, Table
from analysis.design.sample import is_categorical

GLANCED_ROWS = 2000
FEW_VALUES = 20
MOST_LEVELS_OFFERED = 500

_glanced: WeakKeyDictionary[Column, np.ndarray] = WeakKeyDictionary()
_distinct: WeakKeyDictionary[Column, Column] = WeakKeyDictionary()


def _glance(column: Column) -> Column:
    return _as_factor(column, _glanced_values(column))


def _glanced_values(column: Column) -> np.ndarray:
    """The distinct values of rows spread evenly through the column."""
    if column not in _glanced:
        _glanced[column] = np.unique(column.values[:: max(1, len(column) // GLANCED_ROWS) | 1])
    return _glanced[column]


def _distinct_values(column: Column) -> np.ndarray:
    values, seen = column.values, _glanced_values(column)
    if len(seen) <= FEW_VALUES:
        # Comparing with a few values is many times quicker than sorting or hashing.
        return np.union1d(seen, values[np.isin(values, seen, invert=True, kind="sort")])
    return np.unique(values) if len(_glance(column).levels) <= MOST_LEVELS_OFFERED else values[:0]


def _as_factor(column: Column, distinct: np.ndarray) -> Column:
    return replace(column, values=distinct, unread=None).as_categorical().without_unused_levels()


def factor(column: Column, variable: Variable) -> Column:
    """The levels that occur, with the analysis's reference; none where they are too many to choose from."""
    if column not in _distinct:
        _distinct[column] = _as_factor(column, _distinct_values(column))
    missing = (*column.missing, *(variable.missing or ()))
    reference = column.reference if variable.reference is None else variable.reference
    return replace(_distinct[column], missing=missing, reference=reference).without_unused_levels()


def level_choices(levels: Column) -> list[tuple[Value, Text]]:
    """Each level as options name it: by its value, unless that is another level's label."""
    labels = {level.label for level in levels.levels if level.label}
    return [
        (level.label if labels and level.label and levels.level_index(level.value) != at else level.value, level.title)
        for at, level in enumerate(levels.levels)
    ]


def level_named(levels: Column, name: Value | None) -> Value | None:
    """The choice that `name` stands for, or None."""
    try:
        return None if name is None else level_choices(levels)[levels.level_index(name)][0]
    except Refusal:
        return None


def reads_both_ways(column: Column) -> bool:
    """A few whole numbers may be codes or a count; so may levels that are all numbers."""
    if column.kind is Kind.CATEGORICAL:
        return not column.has_worded_levels
    if column.kind is not Kind.CONTINUOUS:
        return False
    levels = _glance(column).levels
    return len(levels) <= FEW_VALUES and all(float(level.value).is_integer() for level in levels)


def counts_events(column: Column) -> bool:
    """Whole numbers that start at 0 or 1."""
    seen = _glanced_values(column)
    seen = seen[~np.isnan(seen)]
    return bool(len(seen)) and seen[0] in (0, 1) and bool((seen == np.round(seen)).all())


def type_icon(column: Column, variable: Variable) -> str:
    may_have_levels = variable.type != "continuous" and column.kind in (Kind.CONTINUOUS, Kind.CATEGORICAL)
    if may_have_levels and len(_glanced_values(column)) <= FEW_VALUES and len(factor(column, variable).levels) == 2:
        return "binary"
    return variable.type or column.kind.value


def has_levels(column: Column, variable: Variable) -> bool:
    return is_categorical(column, variable) or type_icon(column, variable) == "binary"


def reference_choice(levels: Column) -> Value | None:
    """None where the reference asked for is not among the levels."""
    if levels.reference is not None or not levels.levels:
        return level_named(levels, levels.reference)
    return level_choices(levels)[reference_index(levels)][0]


def two_values(column: Column, variable: Variable) -> tuple[Value, Value]:
    """Somewhere for a comparison to start: a level and the reference, or a high and a low value, rounded."""
    if not has_levels(column, variable):
        seen = [level.value for level in _glance(column).levels if not isinstance(level.value, str)] or [0.0]
        high, low = seen[len(seen) // 2], seen[len(seen) // 4]
        if 0 < high - low < math.inf:
            decimals = max(0, 2 - math.floor(math.log10(high - low)))
            return round(high, decimals), round(low, decimals)
        return high, low
    levels = factor(column, variable)
    values = [value for value, _ in level_choices(levels)] or [0.0]
    chosen = reference_choice(levels)
    reference = values[0] if chosen is None else chosen
    return next((value for value in values if value != reference), reference), reference


def icon_of(table: Table, options: Options, name: str) -> str:
    return type_icon(table[name], options.variable(name)) if name in table else "problem"


def suits(role: Role, column: Column, variable: Variable) -> bool:
    """Whether a double-click may put it there. Ranked words can be compared as a measurement."""
    if role.named and not re.search(role.named, " ".join(words_of(f"{column.name} {column.label}"))):
        return False
    if role.wants == "continuous":
        has_words = column.kind is Kind.TEXT or (bool(column.levels) and factor(column, variable).has_worded_levels)
        return not has_words or (column.ordered and role.required)
    is_measured = column.kind is Kind.CONTINUOUS and len(_glanced_values(column)) > FEW_VALUES
    # A patient's id or a matched set is required, and is often a number.
    return not (is_measured and (role.wants == "binary" or (role.wants == "categorical" and not role.required)))
