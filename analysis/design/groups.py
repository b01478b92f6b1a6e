"""The groups that the analysed rows fall into, and their names."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import never_varies
from analysis.core.memory import cached_property
from analysis.core.pieces import distinct
from analysis.core.text import Text, joined, msg, plural
from analysis.data.table import Kind
from analysis.design.sample import Members, Sample


@dataclass(frozen=True, eq=False)
class Clusters:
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
        rows = np.flatnonzero(np.isin(np.arange(len(self)), chosen)[self.codes])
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


def _levels(sample: Sample, name: str) -> tuple[NDArray[np.intp], tuple[Text, ...]]:
    column = sample[name]
    if column.kind is Kind.CONTINUOUS and np.abs(column.numbers).max() < 1e15:
        ids = column.numbers.astype(np.int64)
        # Whole numbers read the same in every language, and as plain text 50,000 of them cost nothing to write.
        if (ids == column.numbers).all():
            first, codes = distinct(ids)
            return codes, tuple(map(str, ids[first].tolist()))
    factor = sample.factor(name)
    return factor.codes.astype(np.intp), tuple(level.title for level in factor.levels)


def read_groups(sample: Sample, path: tuple[str, ...]) -> Clusters:
    """The groups of the last variable, within those of the variables before it."""
    title: Text = sample[path[0]].title
    codes, names = _levels(sample, path[0])
    for name in path[1:]:
        own_codes, own = _levels(sample, name)
        first, nested = distinct(codes * len(own) + own_codes)
        names = tuple(
            _path(names[a], own[b]) for a, b in zip(codes[first].tolist(), own_codes[first].tolist(), strict=True)
        )
        codes = nested
        title = msg("{inner} within {outer}", inner=sample[name].title, outer=title)
    return Clusters(sample, title, codes, names)


def _path(outer: Text, inner: Text) -> Text:
    return f"{outer} / {inner}" if isinstance(outer, str) and isinstance(inner, str) else joined(" / ", (outer, inner))


def require_several(groups: Clusters) -> None:
    if len(groups) < 2:
        raise never_varies(groups.title)
