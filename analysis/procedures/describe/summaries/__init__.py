"""Summaries, frequency tables, centiles and the plots that go with them, by group."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.describing import plots
from analysis.blocks.describing.comparison import Presentation, comparison_table
from analysis.blocks.describing.groups import (
    Groups,
    described,
    few_whole_numbers,
    groups_of,
    is_measured,
)
from analysis.blocks.describing.patients import one_row_each
from analysis.core.errors import has_no_values
from analysis.core.progress import checkpoint
from analysis.core.quantiles import quantiles
from analysis.core.text import msg, plural
from analysis.data.table import Column, Table
from analysis.design.sample import Members, id_name
from analysis.estimators.algebra import Floats
from analysis.procedures.base import Procedure
from analysis.procedures.describe.summaries import frequencies, measurements
from analysis.procedures.describe.summaries.frequencies import frequency_blocks, is_personal
from analysis.procedures.describe.summaries.measurements import Measurement, measurement_blocks
from analysis.procedures.describe.summaries.one_sample import one_sample_tests
from analysis.procedures.describe.summaries.options import SummariesOptions
from analysis.results.evidence import shown_in
from analysis.results.result import Answer, Block, Notice, Result, Section, Sentences

# Tukey's outer fences, in interquartile ranges beyond the quartiles.
FAR_OUT = 3
FEWEST_FOR_FENCES = 8
MOST_PANELS = 12
MOST_SENTENCES = 3
OVERVIEW_HELP = msg("Each variable in one line or a few. The details give its interval, its range and its plots.")


def compute(table: Table, options: SummariesOptions) -> Result:
    counted, identity = one_row_each(table, options, [options.group], options.describe), id_name(table, options)
    sample = counted.sample
    columns, groups = described(sample, options, options.describe), groups_of(sample, options.group)
    columns = [each if is_measured(each) else each.as_categorical().without_unused_levels() for each in columns]
    measured = {column.name: Measurement(column, groups) for column in columns if is_measured(column)}
    shown = [each for each in columns if each.present.any() and (is_measured(each) or not is_personal(each, identity))]
    tests = one_sample_tests(shown, groups, options)
    readings = (
        measurements.reading(measured[each.name]) if each.name in measured else frequencies.reading(each)
        for each in shown[:MOST_SENTENCES]
    )
    lead: list[Block] = [Sentences("reading", tests.sentences[:MOST_SENTENCES] or tuple(readings)), *tests.tables]
    if len(shown) > 1 and len(groups) <= MOST_PANELS:
        lead.append(comparison_table("overview", msg("Overview"), shown, groups, Presentation(), OVERVIEW_HELP))
    sections = [Section(msg("Summary"), tuple(lead))] if shown else []
    if measured:
        sections.append(Section(msg("Measurements"), tuple(measurement_blocks(list(measured.values()), options))))
    for position, column in enumerate(columns):
        checkpoint(position / len(columns))
        if blocks := tuple(_details(column, groups, sample.members, options, identity)):
            sections.append(Section(column.title, blocks))
    methods = [msg("Measurements were described by mean and SD, and by median and quartiles.")] if measured else []
    if len(measured) < len(columns):
        methods.append(msg("Categories were described by counts and percentages of the known values."))
        methods.append(
            shown_in(
                msg("Percentages were given with exact Clopper–Pearson intervals."), "shares", "bars", "frequencies"
            )
        )
    return Result(
        msg("Summaries by {name}", name=groups.name) if options.group else msg("Summaries"),
        sample.flow,
        tuple(sections),
        (*counted.notices, *tests.notices, *_checks(columns, list(measured.values()), sample.members)),
        methods=(*counted.methods, *methods, *tests.methods),
        answer=Answer(figure=f"box.{shown[0].name}" if shown and options.group else ""),
    )


def _details(
    column: Column, groups: Groups, members: Members, options: SummariesOptions, identity: str
) -> Iterator[Block]:
    if not column.present.any():
        return
    if not is_measured(column) or few_whole_numbers(column):
        yield from frequency_blocks(column.as_categorical().without_unused_levels(), groups, options, identity)
    elif options.plots:
        if len(groups) <= MOST_PANELS:
            yield plots.histogram(f"histogram.{column.name}", column, groups, options.bins)
        yield plots.box_plot(f"box.{column.name}", column, groups, members)


def _leans_right(values: Floats) -> bool:
    """Judged on the deciles, which a stray value does not move."""
    low, middle, high = quantiles(values, (1, 5, 9), 10)
    return bool(high - middle > 1.3 * (middle - low))


def _beyond_the_box(values: Floats, q1: float, q3: float, n: int) -> Floats:
    """1 at the fence, which stands further out where few values make the box uncertain."""
    return np.fmax(q1 - values, values - q3) / (q3 - q1) / (FAR_OUT + 15 / n)


def _checks(columns: list[Column], measured: list[Measurement], members: Members) -> Iterator[Notice]:
    for column in columns:
        if not column.present.any():
            yield Notice("empty", has_no_values(column.title).message)
    for measurement in measured:
        column, figures = measurement.column, measurement.figures[0]
        if figures["n"] < FEWEST_FOR_FENCES or figures["q1"] == figures["q3"] or few_whole_numbers(column):
            continue
        excess = _beyond_the_box(column.numbers, figures["q1"], figures["q3"], figures["n"])
        if figures["minimum"] >= 0 and figures["q1"] > 0 and _leans_right(measurement.parts[0]):
            # High values of a laboratory result or a duration are usual on the scale of their logarithms.
            logs = _beyond_the_box(np.log(column.numbers), np.log(figures["q1"]), np.log(figures["q3"]), figures["n"])
            excess = np.where(column.numbers > figures["q3"], np.minimum(excess, logs), excess)
        if count := np.count_nonzero(excess > 1):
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
            yield Notice(
                "far_values", finding, why, "info", personal=True, rows=tuple(members.grid_rows[excess > 1].tolist())
            )


PROCEDURE = Procedure(
    SummariesOptions, compute, "lbw", SummariesOptions(describe=("age", "lwt", "race"), group="low", centiles=True)
)
