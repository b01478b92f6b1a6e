"""Summaries, frequency tables, centiles and the plots that go with them, by group."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing import plots
from analysis.blocks.describing.groups import (
    Groups,
    described,
    few_whole_numbers,
    groups_of,
    is_measured,
)
from analysis.core.errors import has_no_values
from analysis.core.progress import checkpoint
from analysis.core.text import msg, plural
from analysis.data.table import Column, Table
from analysis.design.sample import Members, select_sample
from analysis.procedures.base import Procedure
from analysis.procedures.describe.summaries.frequencies import frequency_blocks
from analysis.procedures.describe.summaries.measurements import Measurement, measurement_blocks
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.result import Block, Notice, Result, Section

# Tukey's outer fences, in interquartile ranges beyond the quartiles.
FAR_OUT = 3
MOST_PANELS = 12


def compute(table: Table, options: SummariesOptions) -> Result:
    sample = select_sample(table, options, filter(None, [options.group]), options.describe)
    columns, groups = described(sample, options, options.describe), groups_of(sample, options.group)
    measurements = [Measurement(column, groups) for column in columns if is_measured(column)]
    sections = [Section(msg("Measurements"), tuple(measurement_blocks(measurements, options)))] if measurements else []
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


def _details(column: Column, groups: Groups, members: Members, options: SummariesOptions) -> Iterator[Block]:
    if not column.present.any():
        return
    if not is_measured(column) or few_whole_numbers(column):
        yield from frequency_blocks(column.as_categorical().without_unused_levels(), groups, options)
    elif options.plots:
        if len(groups) <= MOST_PANELS:
            yield plots.histogram(f"histogram.{column.name}", column, groups, options.bins)
        yield plots.box_plot(f"box.{column.name}", column, groups, members)


def _checks(columns: list[Column], measurements: list[Measurement], members: Members) -> Iterator[Notice]:
    for column in columns:
        if not column.present.any():
            yield Notice("empty", has_no_values(column.title).message)
    for measurement in measurements:
        column, figures = measurement.column, measurement.figures[0]
        spread = figures["q3"] - figures["q1"] if figures["n"] else 0
        if not spread or few_whole_numbers(column):
            continue
        excess = np.fmax(figures["q1"] - column.numbers, column.numbers - figures["q3"])
        if count := np.count_nonzero(excess > FAR_OUT * spread):
            row = int(np.nanargmax(excess))
            finding = plural(
                "“{name}” has {n} value far from the others: {value}, for patient {id}.",
                "“{name}” has {n} values far from the others; the farthest is {value}, for patient {id}.",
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
