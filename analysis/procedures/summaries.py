"""Summaries, frequency tables, centiles and the plots that go with them, by group."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from analysis.data.table import Column, Kind, Table
from analysis.design.sample import Members, select_sample
from analysis.estimators.algebra import Floats
from analysis.options import MORE, Number, Options, Role, Switch
from analysis.procedures.base import Procedure
from analysis.procedures.describing import plots, wording
from analysis.procedures.describing.comparison import SKEWED
from analysis.procedures.describing.figures import MEAN_FIELDS, MEAN_HELP, MEDIAN_FIELDS, figures_of
from analysis.procedures.describing.groups import (
    ALL,
    MOST_GROUPS,
    Groups,
    described,
    few_whole_numbers,
    groups_of,
    is_measured,
    written,
)
from analysis.progress import checkpoint
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import INDENT, STRONG, Field, ResultTable
from analysis.text import Text, compose, msg, plural

Row = dict[str, Any]

CENTILES = (5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95)
# Tukey's outer fences, in interquartile ranges beyond the quartiles.
FAR_OUT = 3
MOST_PANELS = 12


class SummariesOptions(Options, frozen=True, kw_only=True):
    describe: Annotated[tuple[str, ...], Role(msg("Variables"), required=True)] = ()
    group: Annotated[str, wording.GROUP_ROLE] = ""
    plots: Annotated[bool, Switch(msg("Histograms, box plots and bar charts"))] = True
    centiles: Annotated[bool, Switch(msg("Centiles"))] = False
    bins: Annotated[int | None, Number(msg("Bars in a histogram"), 2, 200, automatic=msg("Automatic"), group=MORE)] = (
        None
    )


@dataclass(frozen=True, eq=False)
class _Measurement:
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
            figures_of(values) | {"missing": int(size - len(values))}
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


def compute(table: Table, options: SummariesOptions) -> Result:
    sample = select_sample(table, options, filter(None, [options.group]), options.describe)
    columns, groups = described(sample, options, options.describe), groups_of(sample, options.group)
    measurements = [_Measurement(column, groups) for column in columns if is_measured(column)]
    sections = [Section(msg("Measurements"), tuple(_summaries(measurements, options)))] if measurements else []
    for position, column in enumerate(columns):
        checkpoint(position / len(columns))
        if blocks := tuple(_details(column, groups, sample.members, options)):
            sections.append(Section(column.title, blocks))
    methods = [msg("Measurements were described by mean and SD, and by median and quartiles.")] if measurements else []
    if len(measurements) < len(columns):
        methods.append(msg("Categories were described by counts and percentages of the known values."))
    return Result(
        msg("Summaries by {name}", name=groups.name) if options.group else msg("Summaries"),
        sample.flow,
        tuple(sections),
        tuple(_checks(columns, measurements, sample.members)),
        methods=tuple(methods),
    )


def _summaries(measurements: list[_Measurement], options: SummariesOptions) -> Iterator[Block]:
    rows = [row for measurement in measurements for row in measurement.rows()]
    yield ResultTable(
        "summaries",
        msg("Means"),
        (wording.VARIABLE, wording.N, Field("missing", msg("Missing"), "integer"), *MEAN_FIELDS),
        rows,
        MEAN_HELP,
    )
    yield ResultTable(
        "medians",
        msg("Medians and ranges"),
        (
            wording.VARIABLE,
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


def _reading(measurement: _Measurement) -> Text:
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


def _centiles(measurements: list[_Measurement]) -> ResultTable:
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
    return ResultTable("centiles", msg("Centiles"), (wording.VARIABLE, *fields), rows, help)


def _details(column: Column, groups: Groups, members: Members, options: SummariesOptions) -> Iterator[Block]:
    if not column.present.any():
        return
    if not is_measured(column) or few_whole_numbers(column):
        yield from _frequencies(column.as_categorical().without_unused_levels(), groups, options)
    elif options.plots:
        if len(groups) <= MOST_PANELS:
            yield plots.histogram(f"histogram.{column.name}", column, groups, options.bins)
        yield plots.box_plot(f"box.{column.name}", column, groups, members)


def _frequencies(factor: Column, groups: Groups, options: SummariesOptions) -> Iterator[Block]:
    counted = groups.count(factor)
    counts, many = counted[:-1], len(factor.levels) > MOST_GROUPS
    shown = np.argsort(-counts.sum(axis=1), kind="stable")[:MOST_GROUPS] if many else np.arange(len(counts))
    titles: list[Text] = [factor.levels[index].title for index in shown]
    if many:
        titles.append(plural("{n} other value", "{n} other values", len(counts) - MOST_GROUPS))
        counts = np.vstack([counts[shown], counts.sum(axis=0) - counts[shown].sum(axis=0)])
    # Values that hardly repeat are names, ids or free text.
    personal = many or factor.name == options.id or 2 * len(factor.levels) > counts.sum()
    yield _frequency_table(factor, titles, np.vstack([counts, counted[-1]]), groups, personal)
    if options.plots and not personal:
        yield plots.bar_chart(f"bars.{factor.name}", factor.title, titles, counts, groups.full_titles)


def _frequency_table(factor: Column, titles: list[Text], counts: Floats, groups: Groups, personal: bool) -> ResultTable:
    """The last row of `counts` holds the missing values."""
    several = len(groups) > 1
    counts = np.column_stack([counts, counts.sum(axis=1)]) if several else counts
    shares = counts[:-1] / counts[:-1].sum(axis=0)
    keys = [*(f"group{index}_" for index in range(len(groups) if several else 0)), ""]
    rows: list[Row] = [{"level": title} for title in (*titles, msg("Missing"))] + [
        {"level": msg("Total"), STRONG: True}
    ]
    for row, cells in zip(rows, np.vstack([counts, counts.sum(axis=0)]), strict=True):
        row |= {f"{key}n": int(count) for key, count in zip(keys, cells, strict=True)}
    for row, cells, running in zip(rows, shares, np.cumsum(shares[:, -1]), strict=False):
        row |= {f"{key}proportion": share for key, share in zip(keys, cells, strict=True)} | {"cumulative": running}
    fields = [wording.N, Field("proportion", "%", "percent"), Field("cumulative", msg("Cumulative %"), "percent")]
    if several:
        fields = [
            Field(f"{key}n", title, "integer", beside=Field(f"{key}proportion", "", "percent"))
            for key, title in zip(keys, (*groups.full_titles, ALL), strict=True)
        ]
    return ResultTable(
        f"frequencies.{factor.name}",
        msg("Frequencies of {name}", name=factor.title),
        (Field("level", factor.title, "text"), *fields),
        rows,
        msg("Percentages are of the known values. Look for rare categories, and for one category spelled in two ways."),
        personal=personal,
    )


def _checks(columns: list[Column], measurements: list[_Measurement], members: Members) -> Iterator[Notice]:
    for column in columns:
        if not column.present.any():
            yield Notice("empty", msg("“{name}” has no values: it is missing in every row.", name=column.title))
    for measurement in measurements:
        column, figures = measurement.column, measurement.figures[0]
        spread = figures["q3"] - figures["q1"] if figures["n"] else 0
        if not spread or few_whole_numbers(column):
            continue
        excess = np.fmax(figures["q1"] - column.numbers, column.numbers - figures["q3"])
        if count := np.count_nonzero(excess > FAR_OUT * spread):
            row = int(np.nanargmax(excess))
            finding = plural(
                "“{name}” has {n} value far from the others: {value} ({id}).",
                "“{name}” has {n} values far from the others; the farthest is {value} ({id}).",
                int(count),
                name=column.title,
                value=column.cell(row),
                id=members.label(row),
            )
            why = msg(
                "A value more than three box lengths out weighs heavily on the mean. Check for a typing error or "
                "another unit."
            )
            yield Notice("far_values", finding, why, "info", personal=True)


PROCEDURE = Procedure(
    SummariesOptions, compute, "lbw", SummariesOptions(describe=("age", "lwt", "race"), group="low", centiles=True)
)
