"""The columns and rows that many tables share."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from analysis.core.text import Message, Text, msg
from analysis.results.table import INDENT, STRONG, STYLE, Field, ResultTable, Row

if TYPE_CHECKING:
    # It loads scipy, which an alignment of curves does without.
    from analysis.estimators.fit import Test

INTERVAL = msg("95% CI")
N = Field("n", "n", "integer")
P = Field("p", msg("p"), "p")
DF = Field("df", msg("df"), "integer")
TERM = Field("term", msg("Term"), "text")
VARIABLE = Field("variable", msg("Variable"), "text")
MEASURE = Field("measure", msg("Measure"), "text")


def interval(style: str = "number", prefix: str = "") -> Field:
    return Field(f"{prefix}low", INTERVAL, style, upper=f"{prefix}high")


MEASURE_FIELDS = MEASURE, Field("estimate", msg("Estimate")), interval()


def test_cells(test: "Test") -> dict[str, Any]:
    cells = {"statistic": test.statistic, "df": test.df, "p": test.p}
    return cells if np.isinf(test.denominator_df) else {**cells, "denominator_df": test.denominator_df}


def figures_table(key: str, title: Text, rows: list[tuple[Text, float, str]], reading: Message) -> ResultTable:
    """Single figures, one a row, each with its number style."""
    fields = MEASURE, Field("value", msg("Value"))
    return ResultTable(
        key, title, fields, [{"measure": name, "value": value, STYLE: style} for name, value, style in rows], reading
    )


def under_heading(key: str, heading: Text, rows: Iterable[Row]) -> list[dict[str, Any]]:
    """The heading in bold, in the column `key`, then the rows one step in."""
    return [{key: heading, STRONG: True}, *({**row, INDENT: row.get(INDENT, 0) + 1} for row in rows)]


def under_headings(titles: Sequence[Text], parts: Iterable[Iterable[Row]], key: str = "term") -> list[dict[str, Any]]:
    """Each part under its title. A single part needs none."""
    if len(titles) == 1:
        return [dict(row) for part in parts for row in part]
    return [row for title, part in zip(titles, parts, strict=True) for row in under_heading(key, title, part)]
