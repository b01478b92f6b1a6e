"""The groups that the analysed rows fall into, and their names."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.data.table import Level
from analysis.design.sample import Members, Sample
from analysis.errors import Refusal
from analysis.text import Text, joined, msg, plural


@dataclass(frozen=True, eq=False)
class Groups:
    sample: Sample
    title: Text
    # Each row's group, from 0 and without gaps.
    codes: NDArray[np.integer]
    names: tuple[Text, ...]

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes)

    @cached_property
    def members(self) -> Members:
        """One point for each group."""
        return replace(self.sample.members, owner=self.codes, names=self.names)

    @cached_property
    def _one_row_each(self) -> NDArray[np.intp]:
        rows = np.empty(len(self), np.intp)
        rows[self.codes] = np.arange(len(self.codes))
        return rows

    def value_of_each(self, values: np.ndarray) -> np.ndarray:
        """Of a variable that is constant within groups."""
        return values[self._one_row_each]

    def is_constant(self, values: np.ndarray) -> bool:
        return bool((self.value_of_each(values)[self.codes] == values).all())

    def spread_by_size(self, count: int, among: NDArray[np.bool_] | None = None) -> NDArray[np.intp]:
        """At most this many groups, evenly spaced from the smallest to the largest."""
        order = np.argsort(self.sizes, kind="stable")
        order = order if among is None else order[among[order]]
        return order[np.linspace(0, len(order) - 1, min(count, len(order))).round().astype(np.intp)]

    def rows_of(self, chosen: NDArray[np.intp]) -> list[NDArray[np.intp]]:
        rows = np.flatnonzero(np.isin(self.codes, chosen))
        codes = self.codes[rows]
        return [rows[codes == group] for group in chosen]

    def members_of(self, chosen: NDArray[np.intp]) -> Members:
        """One point for each chosen group."""
        rows = np.concatenate(self.rows_of(chosen))
        owner = np.repeat(np.arange(len(chosen)), self.sizes[chosen])
        return Members(self.sample.members.grid_rows[rows], owner, names=tuple(self.names[group] for group in chosen))

    def summary(self) -> Text:
        low, high = int(self.sizes.min()), int(self.sizes.max())
        rows = plural("{n} row", "{n} rows", low) if low == high else msg("{low} to {high} rows", low=low, high=high)
        return plural(
            "{name}: {n} group of {rows}.", "{name}: {n} groups of {rows}.", len(self), name=self.title, rows=rows
        )


def _name(level: Level) -> Text:
    """Whole numbers are ids, the same in every language; as plain text, 50,000 of them cost nothing to write."""
    if not level.label and isinstance(level.value, float) and level.value.is_integer():
        return str(int(level.value))
    return level.title


def read_groups(sample: Sample, path: tuple[str, ...]) -> Groups:
    """The groups of the last variable, within those of the variables before it."""
    outer, *inner = (sample.factor(name) for name in path)
    codes, names = outer.codes.astype(np.intp), tuple(map(_name, outer.levels))
    title: Text = outer.title
    for column in inner:
        keys, codes = np.unique(codes * len(column.levels) + column.codes, return_inverse=True)
        own = list(map(_name, column.levels))
        names = tuple(_path(names[key // len(own)], own[key % len(own)]) for key in keys.tolist())
        title = msg("{inner} within {outer}", inner=column.title, outer=title)
    return Groups(sample, title, codes, names)


def _path(outer: Text, inner: Text) -> Text:
    return f"{outer} / {inner}" if isinstance(outer, str) and isinstance(inner, str) else joined(" / ", (outer, inner))


def require_several(groups: Groups) -> None:
    if len(groups) < 2:
        raise Refusal(msg("“{name}” has the same value in every row analysed.", name=groups.title))
