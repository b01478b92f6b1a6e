"""A forest plot that carries its numbers."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real

import numpy as np

from analysis.core.text import Message, Text, msg, number
from analysis.results.decimals import with_even_decimals
from analysis.results.fields import VARIABLE, P
from analysis.results.figure import Axis, Figure, Layer, Marker, Points, RowTable, Rule, Segments
from analysis.results.table import INDENT, STRONG, Absent, Field, ResultTable, Row, cell_style

# Keys of a row: it is a pooled effect, drawn as a diamond; it is the reference, drawn on the line of no effect.
POOLED = "_pooled"
REFERENCE = "_reference"
TERM = Field("term", VARIABLE.title, "text")
# An interval far wider than the others is cut short with an arrow, or it would crush them.
WIDEST_RATIO = 100.0
READING = msg("Each square is an estimate, and its line the 95% interval. The vertical line marks no effect.")


def forest_plot(
    key: str,
    title: Text,
    measure: Text,
    rows: Sequence[Row],
    *,
    ratios: bool,
    left: tuple[Field, ...] = (TERM,),
    right: tuple[Field, ...] = (P,),
    reading: Message = READING,
) -> Figure:
    """From a table's rows. Those with an `estimate`, a `low` and a `high` are drawn; the others are only written."""
    null = float(ratios)
    drawn = [at for at, row in enumerate(rows) if isinstance(row.get("estimate"), Real)]
    cells = [[at, *(rows[at].get(each) for each in ("estimate", "low", "high"))] for at in drawn]
    y, value, low, high = np.array(cells, float).reshape(-1, 4).T
    pooled = np.array([bool(rows[at].get(POOLED)) for at in drawn], bool)
    references = np.array([at for at, row in enumerate(rows) if row.get(REFERENCE)], float)
    effect = Field("estimate", measure, "ratio" if ratios else "number")
    limits = replace(effect, key="low", upper="high")
    evened = with_even_decimals(ResultTable(key, title, (effect, limits), rows)).rows
    names, written = _full_names(rows, left[0].key), [_written(row, cell_style(effect, row)) for row in evened]

    def marks(chosen: np.ndarray, marker: Marker) -> tuple[Layer, Layer]:
        def hover(item: int) -> tuple[Text, ...]:
            at = int(y[chosen][item])
            return names[at], msg("{name}: {n}", name=measure, n=written[at])

        return (
            Segments(low[chosen], y[chosen], high[chosen], y[chosen], hover=hover),
            Points(value[chosen], y[chosen], marker=marker, hover=hover),
        )

    layers = (
        Rule("x", null, colour="muted"),
        *marks(~pooled, "square"),
        *marks(pooled, "diamond"),
        Points(np.full(len(references), null), references, marker="ring", colour="ink"),
    )
    heading = msg("{measure} (95% CI)", measure=measure)
    texts = [{**row, "_effect": text} for row, text in zip(rows, written, strict=True)]
    return Figure(
        key,
        title,
        Axis(measure, log=ratios, limits=_limits(value, low, high) if ratios else None),
        Axis(limits=(-0.5, len(rows) - 0.5), ticks=tuple(enumerate(names)), reverse=True),
        layers,
        reading,
        wide=True,
        rows=len(rows),
        beside=RowTable(left, (Field("_effect", heading, "text"), *right), texts),
    )


def _written(row: Row, style: str) -> Text:
    estimate = row.get("estimate")
    if not isinstance(estimate, Real):
        return estimate.text if isinstance(estimate, Absent) else ""
    value, low, high = (number(row.get(each), style) for each in ("estimate", "low", "high"))
    return msg("{value} ({low} to {high})", value=value, low=low, high=high)


def _full_names(rows: Sequence[Row], key: str) -> list[Text]:
    names, heading = list[Text](), ""
    for row in rows:
        heading = row[key] if row.get(STRONG) else heading
        names.append(msg("{name}: {level}", name=heading, level=row[key]) if row.get(INDENT) and heading else row[key])
    return names


def _limits(value: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[float, float] | None:
    seen = np.append(value[(value > 0) & (value < math.inf)], 1.0)
    lowest, highest = min(seen.min() / 2, 1 / WIDEST_RATIO), max(seen.max() * 2, WIDEST_RATIO)
    ends = np.concatenate([seen, low, high])
    ends = ends[(ends > 0) & (ends < math.inf)]
    if lowest <= ends.min() and ends.max() <= highest:
        return None
    return max(lowest, ends.min() / 1.1), min(highest, ends.max() * 1.1)
