"""How a user describes the random part of a model."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np

from analysis.core.options import Names, Record, names_in
from analysis.data.table import Table

STRETCH, STRETCHES = 250, 20


class RandomEffect(Record, frozen=True, kw_only=True):
    """One way of grouping the rows, and what may differ between its groups."""

    # A variable or, for nested groups, the variables from the outermost to the innermost.
    group: Annotated[str | tuple[str, ...], Names] = ""
    slopes: Annotated[tuple[str, ...], Names] = ()
    intercept: bool = True
    correlated: bool = True

    @property
    def path(self) -> tuple[str, ...]:
        """The grouping variables; empty until one is chosen."""
        return tuple(filter(None, names_in(self.group)))


def varying_within(table: Table, path: Sequence[str], names: Sequence[str]) -> list[str]:
    """Those of these variables that could have a slope. A large table is judged on stretches spread along it."""
    if not path or not all(name in table for name in path):
        return list(names)
    starts = np.linspace(0, max(len(table) - STRETCH, 0), STRETCHES).astype(np.intp)
    rows = np.unique(starts[:, None] + np.arange(min(STRETCH, len(table))))
    for name in path:
        rows = rows[table[name].take(rows).present]
    groups = np.array([np.unique(table[name].values[rows], return_inverse=True)[1] for name in path])
    order = np.lexsort(groups)
    rows, groups = rows[order], groups[:, order]

    def varies(name: str) -> bool:
        column = table[name].take(rows)
        values, together = column.values[column.present], ~np.diff(groups[:, column.present]).any(axis=0)
        return bool((values[1:] != values[:-1])[together].any()) or (len(table) > len(rows) and not together.any())

    return [name for name in names if name not in path and varies(name)]
