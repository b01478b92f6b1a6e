"""Means, medians and centiles of measurements, overall and by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import Groups, written
from analysis.blocks.describing.statistics import MEAN_FIELDS, MEAN_HELP, MEDIAN_FIELDS, statistics_of, summary_texts
from analysis.blocks.describing.testing import Samples
from analysis.core.memory import cached_property
from analysis.core.text import Text, msg
from analysis.data.table import Column, Kind
from analysis.estimators.algebra import Floats
from analysis.estimators.shifts import median_interval
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.fields import VARIABLE, N
from analysis.results.result import Block
from analysis.results.table import INDENT, STRONG, Field, ResultTable

Row = dict[str, Any]
CENTILES = (5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95)


@dataclass(frozen=True, eq=False)
class Measurement:
    column: Column
    groups: Groups

    @cached_property
    def parts(self) -> list[Floats]:
        """The known values of all rows, then those of each group if there are several."""
        by_group = self.groups.split(self.column.numbers) if len(self.groups) > 1 else []
        return [self.column.numbers[self.column.present], *by_group]

    @cached_property
    def figures(self) -> list[Row]:
        sizes = [len(self.column), *self.groups.sizes]
        return [
            statistics_of(values) | _median_limits(values) | {"missing": int(size - len(values))}
            for values, size in zip(self.parts, sizes, strict=False)
        ]

    @property
    def headings(self) -> list[Row]:
        whole = {"variable": self.column.title_with_unit, STRONG: len(self.parts) > 1}
        return [whole, *({"variable": title, INDENT: True} for title in self.groups.full_titles)]

    def rows(self) -> Iterator[Row]:
        for heading, figures in zip(self.headings, self.figures, strict=False):
            yield heading | (_as_dates(self.column, figures) if self.column.kind is Kind.DATE else figures)


def _median_limits(values: Floats) -> Row:
    found = median_interval(values) if len(values) else None
    return {"median_low": found.low, "median_high": found.high} if found else {}


def _as_dates(column: Column, figures: Row) -> Row:
    row = {"n": figures["n"], "missing": figures["missing"]}
    if not figures["n"]:
        return row
    dates = {
        key: written(column, figures[key], "short") for key in ("mean", "q1", "median", "q3", "minimum", "maximum")
    }
    quartiles = msg("{low} to {high}", low=dates["q1"], high=dates["q3"])
    return row | dates | {"q1": quartiles, "sd": msg("{sd:precise} days", sd=figures["sd"])}


def measurement_blocks(measurements: list[Measurement], options: SummariesOptions) -> Iterator[Block]:
    rows = [row for measurement in measurements for row in measurement.rows()]
    yield ResultTable(
        "summaries",
        msg("Means"),
        (VARIABLE, N, Field("missing", msg("Missing"), "integer"), *MEAN_FIELDS),
        rows,
        MEAN_HELP,
    )
    yield ResultTable(
        "medians",
        msg("Medians and ranges"),
        (
            VARIABLE,
            *MEDIAN_FIELDS,
            Field("median_low", msg("95% CI of the median"), "short", upper="median_high"),
            Field("minimum", msg("Minimum"), "short"),
            Field("maximum", msg("Maximum"), "short"),
        ),
        rows,
        msg("Half of the values lie between the quartiles. Each variable uses all the rows in which it is known."),
    )
    if options.centiles:
        yield _centiles(measurements)


def reading(measurement: Measurement) -> Text:
    column, figures, values = measurement.column, measurement.figures[0], measurement.parts[0]
    if column.kind is Kind.DATE:
        first, last = (written(column, figures[key], "short") for key in ("minimum", "maximum"))
        return msg("{name} ranged from {first} to {last}.", name=column.title, first=first, last=last)
    by_median = Samples([part for part in measurement.parts[1:] if len(part)] or [values]).method == "ranks"
    said = {"name": column.title_with_unit, "value": summary_texts([figures], values, by_median)[0]}
    return (
        msg("The median of {name} was {value}.", **said)
        if by_median
        else msg("The mean of {name} was {value}.", **said)
    )


def _centiles(measurements: list[Measurement]) -> ResultTable:
    fields = [Field(f"centile{level}", f"P{level}", "short") for level in CENTILES]
    rows = []
    for measurement in measurements:
        column = measurement.column
        for heading, values in zip(measurement.headings, measurement.parts, strict=False):
            found = np.percentile(values, CENTILES, method="weibull") if len(values) else values
            cells = (written(column, value, "short") if column.kind is Kind.DATE else value for value in found)
            rows.append(heading | {field.key: cell for field, cell in zip(fields, cells, strict=False)})
    help = msg(
        "A tenth of the values lie below P10. Centiles are interpolated at rank (n + 1) × p, as by Stata’s centile "
        "command."
    )
    return ResultTable("centiles", msg("Centiles"), (VARIABLE, *fields), rows, help)
