"""Imputed values, held apart from the data: they fill copies of a sample's table, and never the project's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.data.table import Column, Kind, Table


@dataclass(frozen=True, eq=False)
class Imputed:
    # For each incomplete variable: its empty rows, and what each imputation puts there (of a category, its position).
    gaps: dict[str, NDArray[np.intp]]
    draws: dict[str, NDArray[np.float64]]
    # The variables that are computed again from their sources, in order.
    formulas: dict[str, str]
    # For each incomplete variable, chains by sweeps: the mean of its imputed values.
    traces: dict[str, NDArray[np.float64]]
    # The sweeps before a chain's first data set, and between the others.
    burn_in: int
    spacing: int

    def __len__(self) -> int:
        return len(next(iter(self.draws.values())))

    def filling(self, table: Table, index: int) -> Table:
        values = {name: table[name].values.copy() for name in self.gaps}
        for name, rows in self.gaps.items():
            values[name][rows] = self.draws[name][index]
        return with_values(table, values, self.formulas)

    def take(self, rows: NDArray[Any], count: int) -> "Imputed":
        """`count` is the number of rows so far."""
        gaps, draws = {}, {}
        for name, own in self.gaps.items():
            places = np.full(count, -1)
            places[own] = np.arange(len(own))
            gaps[name] = np.flatnonzero(places[rows] >= 0)
            draws[name] = self.draws[name][:, places[rows][gaps[name]]]
        return replace(self, gaps=gaps, draws=draws)


def with_values(table: Table, values: Mapping[str, NDArray[Any]], formulas: Mapping[str, str]) -> Table:
    table = table.with_columns(
        replace(table[name], values=own.astype(table[name].values.dtype, copy=False)) for name, own in values.items()
    )
    for name, formula in formulas.items():
        table = table.with_columns([by_formula(table[name], formula, table)])
    return table


def by_formula(column: Column, formula: str, table: Table) -> Column:
    """With the column's own levels; a result that is none of them is missing."""
    # The parser is slow to import, and few models need it.
    from analysis.data.formula.evaluate import evaluate

    found = evaluate(formula, table)
    if column.kind is not Kind.CATEGORICAL:
        return replace(column, values=found.numbers)
    found, known = found.as_categorical(), {level.value: index for index, level in enumerate(column.levels)}
    return replace(
        column, values=np.array([*(known.get(one.value, -1) for one in found.levels), -1], np.int32)[found.codes]
    )
