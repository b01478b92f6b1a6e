"""A stretch of a script: its data, R's commands, and the comparisons with what Clinistat printed."""

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any

from analysis.core.text import Text
from analysis.models.r_command import EXACT
from analysis.results.table import Row
from analysis.scripts.frame import Frame, plain
from analysis.scripts.syntax import comment, number, quoted, vector

LIMITS = "estimate", "low", "high"
DIGITS = 10


def figure(row: Row, key: str) -> float | None:
    value = row.get(key)
    return float(value) if isinstance(value, Real) else None


def labelled(rows: Sequence[Row], key: str) -> list[tuple[Text, Row]]:
    return [(row[key], row) for row in rows]


class Part:
    def __init__(self, language: str, id: str = "") -> None:
        self.language, self.data = language, Frame(language, id)
        self._commands: list[str] = []
        self._comparisons: list[str] = []

    def text(self, text: Text) -> str:
        return quoted(plain(text, self.language))

    def say(self, text: Text | None) -> None:
        if text:
            self._commands.append(comment(plain(text, self.language)))

    def run(self, *lines: str) -> None:
        self._commands += lines

    @property
    def compares(self) -> bool:
        return bool(self._comparisons)

    def compare(
        self,
        title: Text,
        found: str,
        rows: Sequence[tuple[Text, Row]],
        keys: Sequence[str],
        tolerance: float = EXACT,
        *,
        names: Sequence[str] = (),
        ratios: bool = False,
        unit: float | None = None,
    ) -> None:
        """`found` is R's matrix, with a row for each printed one. `names` are what the script calls the `keys`.

        Its columns are taken by those names if it has them, and otherwise in order.
        """
        cells = [[figure(row, key) for key in keys] for _, row in rows]
        if all(number(cell) == "NA" for line in cells for cell in line):
            return
        printed = ",\n".join(
            f"  list({self.text(label)}, {', '.join(number(cell, DIGITS) for cell in line)})"
            for (label, _), line in zip(rows, cells, strict=True)
        )
        settings = [f"tolerance = {tolerance:g}"] * (tolerance != EXACT) + ["ratios = TRUE"] * ratios
        settings += [f"unit = {unit:g}"] if unit else []
        arguments = self.text(title), found, vector(map(quoted, names or keys)), *settings
        self._comparisons.append(f"compare({', '.join(arguments)}, printed = list(\n{printed}\n))")

    def check(
        self, name: str, title: Text, rows: Sequence[tuple[Text, str, Row]], keys: Sequence[str], **how: Any
    ) -> None:
        """The same, where each row has an expression of its own. R keeps them under `name`."""
        rows = [each for each in rows if any(number(figure(each[2], key)) != "NA" for key in keys)]
        if rows:
            body = ",\n".join(f"  {code}" for _, code, _ in rows)
            self.run(f"{name} <- {rows[0][1]}" if len(rows) == 1 else f"{name} <- rbind(\n{body}\n)")
            self.compare(title, name, [(label, row) for label, _, row in rows], keys, **how)

    def lines(self, path: str) -> Iterator[str]:
        if self.data:
            yield from self.data.reading(path)
            yield ""
        yield from self._commands
        yield ""
        yield from self._comparisons
