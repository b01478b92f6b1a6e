"""The data of a script: the variables that it uses, as numbers alone. Categories get their labels back in R."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg, render
from analysis.data.table import Column, Kind
from analysis.estimators.algebra import Floats
from analysis.results.withholding import withheld
from analysis.scripts.syntax import LONGEST_TEXT, comment, number, quoted, symbol, vector

ROWS_AT_ONCE = 20_000


class NoEqual(Exception):
    """Why an analysis has no script."""

    def __init__(self, why: Text) -> None:
        self.why = why


def plain(text: Text, language: str) -> str:
    return render(withheld(text), language)


@dataclass(eq=False)
class _Held:
    name: str
    values: Floats
    title: Text
    labels: Sequence[str] = ()
    reference: int = 0


class Frame:
    """Each method adds a column, once, and gives its name in R."""

    def __init__(self, language: str, id: str = "") -> None:
        self.language, self._id = language, id
        self._held: dict[Hashable, _Held] = {}

    def __bool__(self) -> bool:
        return bool(self._held)

    def __getitem__(self, name: str) -> _Held:
        return next(held for held in self._held.values() if held.name == name)

    def require_no_id(self, *names: str) -> None:
        """Its values would stand in the data, or in the labels of the printed rows."""
        if self._id and self._id in names:
            raise NoEqual(msg("It analyses the values of the id, which a script never holds."))

    def numbers(self, name: str, values: NDArray[Any], title: Text = "") -> str:
        return self._add((name, hash(values.tobytes())), name, values, title)

    def variable(self, column: Column) -> str:
        return self.factor(column) if column.kind is Kind.CATEGORICAL else self.measurement(column)

    def measurement(self, column: Column) -> str:
        self.require_no_id(column.name)
        title = msg("{name}, in days since 1970", name=column.title) if column.kind is Kind.DATE else column.title
        return self._add(("measurement", column.name), column.name, column.numbers, title)

    def factor(self, column: Column, reference: int = 0) -> str:
        self.require_no_id(column.name)
        values = np.where(column.codes < 0, np.nan, column.codes + 1)
        return self.categories(column.name, values, [level.title for level in column.levels], column.title, reference)

    def categories(self, name: str, values: Floats, titles: Sequence[Text], title: Text, reference: int = 0) -> str:
        """`values` count from 1."""
        labels = [plain(each, self.language)[: LONGEST_TEXT - 10] for each in titles]
        # R would merge levels that read the same.
        if len(set(labels)) < len(labels):
            labels = [f"{label} [{rank}]" for rank, label in enumerate(labels, 1)]
        return self._add(("factor", name), name, values, title, labels, reference)

    def serial(self, codes: NDArray[Any], title: Text) -> str:
        """Numbered as they first appear, which keeps nothing of their names, not even the order."""
        _, first, positions = np.unique(codes, return_index=True, return_inverse=True)
        return self.numbers(plain(title, self.language), np.argsort(np.argsort(first))[positions] + 1.0, title)

    def _add(self, key: Hashable, name: str, *held: Any) -> str:
        if key not in self._held:
            self._held[key] = _Held(symbol(name, {each.name for each in self._held.values()}), *held)
        return self._held[key].name

    def blank(self, name: str, rows: NDArray[np.bool_]) -> None:
        self[name].values = np.where(rows, np.nan, self[name].values)

    def stack(self, others: Sequence["Frame"]) -> None:
        """Under its own rows, those of frames with the same columns. `imputation` tells them apart, from 0."""
        length = len(next(iter(self._held.values())).values)
        for key, held in self._held.items():
            held.values = np.concatenate([held.values, *(other._held.get(key, held).values for other in others)])
        self._held["imputation"] = _Held("imputation", np.repeat(np.arange(len(others) + 1.0), length), "")

    def reading(self, path: str) -> Iterator[str]:
        """The lines that read the file into `d`."""
        yield f"d <- read.csv({quoted(path)})"
        for held in self._held.values():
            if (title := plain(held.title, self.language)) and title != held.name:
                yield comment(f"{held.name}: {title}")
        for held in self._held.values():
            if held.labels:
                order = sorted(range(len(held.labels)), key=lambda level: level != held.reference)
                codes = vector(str(level + 1) for level in order) if held.reference else f"1:{len(order)}"
                labels = vector(quoted(held.labels[level]) for level in order)
                yield f"d${held.name} <- factor(d${held.name}, {codes}, {labels})"

    def write(self, file: TextIO) -> None:
        columns = list(self._held.values())
        file.write(",".join(held.name for held in columns) + "\n")
        for start in range(0, len(columns[0].values), ROWS_AT_ONCE):
            checkpoint()
            cells = (map(number, held.values[start : start + ROWS_AT_ONCE].tolist()) for held in columns)
            file.writelines(",".join(row) + "\n" for row in zip(*cells, strict=True))
