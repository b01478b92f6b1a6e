"""Means, medians and centiles of measurements, overall and by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from analysis.blocks.describing.comparison import SKEWED
from analysis.blocks.describing.groups import Groups, few_whole_numbers, written
from analysis.blocks.describing.statistics import MEAN_FIELDS, MEAN_HELP, MEDIAN_FIELDS, statistics_of
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column, Kind
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.fields import VARIABLE, N
from analysis.results.result import Block, Sentences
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
            statistics_of(values) | {"missing": int(size - len(values))}
            for values, size in zip(self.parts, sizes, strict=False)
        ]

    @property
    def headings(self) -> list[Row]:
        whole = {"variable": self.column.title_with_unit, STRONG: len(self.parts) > 1}
        return [whole, *({"variable": title, INDENT: True} for title in self.groups.full_titles)]

    def rows(self) -> Iterator[Row]:
        for heading, figures in zip(self.headings, self.figures, strict=False):
            yield heading | (_as_dates(self.column, figures) if self.column.kind is Kind.DATE else figures)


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
            Field("minimum", msg("Minimum"), "short"),
            Field("maximum", msg("Maximum"), "short"),
        ),
        rows,
        msg("Half of the values lie between the quartiles. Each variable uses all the rows in which it is known."),
    )
    known = [
        measurement
        for measurement in measurements
        if measurement.figures[0]["n"] and not few_whole_numbers(measurement.column)
    ]
    if known:
        yield Sentences("reading", tuple(map(_reading, known)))
    if options.centiles:
        yield _centiles(measurements)


def _reading(measurement: Measurement) -> Text:
    column, figures = measurement.column, measurement.figures[0]
    shown = {key: written(column, figures[key], "short") for key in ("q1", "q3", "median")}
    middle = msg(
        "{name}: half of the values lie between {q1} and {q3}, around a median of {median}.",
        name=column.title_with_unit,
        **shown,
    )
    if not abs(figures["skewness"]) > SKEWED:
        return middle
    return compose("{a} {b}", a=middle, b=msg("One tail is long, so the median describes them better than the mean."))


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
