"""The table of people: a row for each person, hand and visit, which opens as data for the other analyses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.measures import EFFORT_READING, Measure, mean_and_sd
from analysis.blocks.curves.options import CurveOptions
from analysis.blocks.curves.traits import for_each_curve
from analysis.core.progress import checkpoint
from analysis.core.text import compose, msg, render
from analysis.data.identifying import identifies
from analysis.data.names import free_name
from analysis.data.questions import EVERY_SUSPECT
from analysis.data.table import Column, Kind, Table
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.effort import Effort
from analysis.results.outputs import OpenData
from analysis.results.result import Savable
from analysis.results.table import GRID_ROWS, STYLE, Field, ResultTable

_AS_SHARES = "peak", "rise_rate", "area"


def open_people(curves: CurveSet, options: CurveOptions, measures: Sequence[Measure]) -> OpenData:
    label = msg("Open the table of people, for Table 1, ROC or a regression")
    make = partial(people_data, curves, options, measures)
    return OpenData(label, options, make=make, name=msg("Table of people"), regardless_of=("new_curves", "opened"))


def people_data(curves: CurveSet, options: CurveOptions, measures: Sequence[Measure], grid: Table) -> Table:
    """The variables that hold one value in a row, then the measures. With an affected side, two hands share a row."""
    row_of, people = np.arange(len(curves)), curves.people
    samples = {options.time, options.value, *curves.timed_columns}
    if options.affected_side:
        visits = curves.traits.visit.codes if curves.traits.visit else np.zeros_like(people)
        _, firsts, row_of = np.unique(people * (visits.max() + 1) + visits, return_index=True, return_inverse=True)
        people, measures = people[firsts], list(_by_person(curves, measures, row_of))
        samples |= {options.hand, options.squeeze}
    table, owner = Table(id=options.id), row_of[np.asarray(curves.members.owner)]
    for column in grid.columns:
        checkpoint()
        if column.name not in samples:
            shared = column.name in (options.group, options.age, options.sex)
            if found := for_each_curve(column.take(curves.members.grid_rows), owner, people if shared else None):
                table = table.with_columns([replace(found, identifying=identifies(column))])
    for each in measures:
        said: dict[str, Any] = {"label": render(each.title), "unit": each.unit, "identifying": False}
        # Six digits are more than any dynamometer gives, and keep the grid readable.
        values = np.array([float(f"{value:.6g}") for value in each.values])
        table = table.with_columns(
            [Column(free_name(each.key, table), Kind.CONTINUOUS, values, real=EVERY_SUSPECT, **said)]
        )
    return table


def _by_person(curves: CurveSet, measures: Sequence[Measure], row_of: Integers) -> Iterator[Measure]:
    """Each measure of the affected hand, or else the mean of the two; then that of the other hand."""
    other = curves.hands.other
    for each in measures:
        own, others = (_means(row_of, np.where(hand, each.values, np.nan)) for hand in (~other, other))
        yield replace(each, values=own)
        if other.any() and each.key in Effort._fields:
            yield Measure(f"{each.key}_other", msg("{name}, other hand", name=each.title), others, each.unit)
        if other.any() and each.key in _AS_SHARES:
            title = msg("{name} relative to the other hand", name=each.title)
            yield Measure(f"{each.key}_share", title, 100 * own / np.where(others > 0, others, np.nan), "%")


def _means(owner: Integers, values: Floats) -> Floats:
    """Of each owner's known values."""
    counts = np.bincount(owner, np.isfinite(values))
    return np.bincount(owner, np.nan_to_num(values)) / np.where(counts, counts, np.nan)


def savable(curves: CurveSet, measures: Sequence[Measure]) -> tuple[Savable, ...]:
    """Only where each row is a curve. Beside samples, a regression would find a score missing, or many times over."""
    if len(curves.members.grid_rows) > len(curves):
        return ()
    return tuple(Savable(each.key, each.heading, each.values, curves.members) for each in measures)


def people_table(curves: CurveSet, measures: Sequence[Measure]) -> ResultTable:
    own_rows = np.split(curves.members.grid_rows, np.flatnonzero(np.diff(np.asarray(curves.members.owner))) + 1)
    cells = zip(*(each.values.tolist() for each in measures), strict=True)
    keys, names = [each.key for each in measures], curves.group_names
    rows = [
        {
            "id": curves.members.label(at),
            "group": names[code],
            **dict(zip(keys, own, strict=True)),
            GRID_ROWS: grid_rows,
        }
        for at, (code, own, grid_rows) in enumerate(zip(curves.codes, cells, own_rows, strict=True))
    ]
    fields = (
        Field("id", msg("Curve"), "text"),
        Field("group", msg("Group"), "text"),
        *(Field(each.key, each.heading, ".1f" if each.key.endswith("centile") else "number") for each in measures),
    )
    return ResultTable("people", msg("Measures of each curve"), fields, rows, help=EFFORT_READING, personal=True)


def summary_table(curves: CurveSet, measures: Sequence[Measure]) -> ResultTable:
    """People are counted, not curves: each brings the mean of their own."""
    rows: list[dict[str, Any]] = [{"measure": each.heading, STYLE: each.style} for each in measures]
    fields = [Field("measure", msg("Measure"), "text")]
    for code, name in enumerate(curves.group_names):
        key, own = f"group_{code}", curves.codes == code
        people = np.unique(curves.people[own], return_inverse=True)[1]
        for row, measure in zip(rows, measures, strict=True):
            row |= mean_and_sd(key, _means(people, measure.values[own]))
        title = compose("{name} (n\u00a0=\u00a0{n})", name=name, n=int(people.max()) + 1)
        fields.append(Field(key, title, beside=Field(f"{key}_sd", "")))
    notes = (msg("Mean (standard deviation) over people, each counted once, at the mean of their curves."),)
    return ResultTable("measures", msg("Measures by group"), tuple(fields), rows, help=EFFORT_READING, notes=notes)
