"""Counting the patients of a cross-table, and showing those counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import MOST_GROUPS, Groups, event_name, limited_factor, most_listed
from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Action, changed
from analysis.core.text import Text, msg
from analysis.data.levels import reference_index, usual_event
from analysis.data.table import Column
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.procedures.describe.crosstab.options import CrosstabOptions, Percentages
from analysis.results.fields import under_heading
from analysis.results.result import Notice
from analysis.results.table import INDENT, STRONG, Field, ResultTable

MATCHED_SET = 5
MOST_CELLS = 2_000_000
TOTAL = msg("Total")
NOTES = {
    "row": msg("Percentages are of each row."),
    "column": msg("Percentages are of each column."),
    "total": msg("Percentages are of the whole table."),
}


@dataclass(frozen=True, eq=False)
class Counts:
    rows: Groups
    columns: Groups
    strata: Groups | None
    # By stratum, row and column.
    cells: Floats
    reference: int
    # The event's column and its name, where the outcome has two values and the event is known.
    event: int | None = None
    event_title: Text = ""

    @cached_property
    def pooled(self) -> Floats:
        return self.cells.sum(axis=0)

    @property
    def shown_strata(self) -> tuple[Text, ...]:
        """Empty where there are too many to read, or they are matched sets."""
        if self.strata is None or max(self.cells.shape) > MOST_GROUPS or are_matched_sets(self.cells):
            return ()
        return self.strata.full_titles

    def event_question(self, options: CrosstabOptions) -> Iterator[Notice]:
        if self.columns.factor and len(self.columns) == 2 and self.event is None:
            yield Notice(
                "no_event",
                msg("Say which value of “{name}” is the event, to get risks and ratios.", name=self.columns.name),
                level="info",
                actions=tuple(
                    Action(msg("The event is “{level}”", level=level.title), changed(options, event=level.name))
                    for level in self.columns.factor.levels
                ),
            )


def typed_counts(options: CrosstabOptions) -> Counts:
    cells = np.array(
        [[options.exposed_events, options.exposed_others], [options.unexposed_events, options.unexposed_others]], float
    )
    if not (cells.any(axis=0).all() and cells.any(axis=1).all()):
        raise Refusal(msg("Type the four counts. Each row and each column needs at least one patient."))
    if options.paired:
        answers = msg("Yes"), msg("No")
        first, second = (Groups(np.arange(2), answers, name) for name in (msg("First answer"), msg("Second answer")))
        return Counts(first, second, None, cells[None], 1, 0, answers[0])
    rows = Groups(np.arange(2), (msg("Exposed"), msg("Unexposed")), msg("Exposure"))
    columns = Groups(np.arange(2), (msg("With the event"), msg("Without the event")), msg("Outcome"))
    return Counts(rows, columns, None, cells[None], 1, 0, msg("Event"))


def are_matched_sets(cells: Floats) -> bool:
    """Strata so small that their names may be patients' and their own figures mean nothing."""
    return len(cells) > 1 and cells.sum() <= MATCHED_SET * len(cells)


def count(sample: Sample, options: CrosstabOptions, strata_name: str) -> Counts:
    patients = len(sample) if sample.weights is None else int(sample.weights.sum())
    rows = limited_factor(sample[options.rows], MOST_GROUPS if options.paired else most_listed(patients))
    columns = limited_factor(sample[options.columns])
    if options.paired:
        rows, columns = _on_common_levels(rows, columns)
    shape = len(rows.levels), len(columns.levels)
    strata = limited_factor(sample[strata_name], MOST_CELLS // (shape[0] * shape[1])) if strata_name else None
    position = ((0 if strata is None else strata.codes) * shape[0] + rows.codes) * shape[1] + columns.codes
    size = (1 if strata is None else len(strata.levels)) * shape[0] * shape[1]
    cells = np.bincount(position, sample.weights, size).reshape(-1, *shape).astype(np.float64)
    event = None
    if len(columns.levels) == 2:
        event = usual_event(columns) if options.event is None else columns.level_index(options.event)
    return Counts(
        Groups.of(rows),
        Groups.of(columns),
        None if strata is None else _as_strata(strata),
        cells,
        reference_index(rows, None if options.paired else options.reference),
        event,
        "" if event is None else columns.level_titles[event] if options.paired else event_name(columns, event),
    )


def _as_strata(factor: Column) -> Groups:
    """Many are never listed, and naming each would take longer than the analysis."""
    count = len(factor.levels)
    return Groups.of(factor) if count <= MOST_GROUPS else Groups(factor.codes, ("",) * count, factor.title)


def _on_common_levels(first: Column, second: Column) -> tuple[Column, Column]:
    """Both with the same levels in the same order, so that the diagonal holds the answers that agree."""
    levels, positions = list(first.levels), []
    for level in second.levels:
        same = [index for index, known in enumerate(levels) if known.is_named(level.name)]
        positions.append(same[0] if same else len(levels))
        levels += [] if same else [level]
    if len(levels) > max(len(first.levels), len(second.levels), 2) and min(positions) >= len(first.levels):
        raise Refusal(
            msg(
                "Paired answers need the same categories, but “{a}” and “{b}” share none.",
                a=first.title,
                b=second.title,
            )
        )
    recoded = np.array(positions, np.int32)[second.codes]
    return replace(first, levels=tuple(levels)), replace(second, levels=tuple(levels), values=recoded)


def count_tables(counts: Counts, percentages: Percentages, notes: tuple[Text, ...]) -> Iterator[ResultTable]:
    keys = [*(f"column{index}" for index in range(len(counts.columns))), "total"]
    titles = [*counts.columns.full_titles, TOTAL]
    fields = [
        Field(key, title, "integer", beside=Field(f"{key}_proportion", "", "percent"))
        for key, title in zip(keys, titles, strict=True)
    ]
    for base in ("row", "column") if percentages == "both" else (percentages,):
        rows: list[dict[str, Any]] = []
        for title, cells in zip(counts.shown_strata, counts.cells, strict=False):
            rows += under_heading("level", title, _rows(counts.rows, cells, keys, base))
        rows += [{"level": msg("All strata"), STRONG: True}] if rows else []
        rows += [{**row, INDENT: bool(rows)} for row in _rows(counts.rows, counts.pooled, keys, base)]
        yield ResultTable(
            "counts_by_column" if (percentages, base) == ("both", "column") else "counts",
            msg("{a} by {b}", a=counts.columns.name, b=counts.rows.name),
            (Field("level", counts.rows.name, "text"), *fields),
            rows,
            msg(
                "Each cell counts patients. With the exposure in rows and the outcome in columns, the row percentages "
                "are the risks to compare."
            ),
            (NOTES[base], *notes),
        )


def _rows(groups: Groups, cells: Floats, keys: list[str], base: str) -> Iterator[dict[str, Any]]:
    cells = np.column_stack([cells, cells.sum(axis=1)])
    cells = np.vstack([cells, cells.sum(axis=0)])
    shares = cells / {"row": cells[:, -1:], "column": cells[-1], "total": cells[-1, -1]}[base]
    for title, line, parts in zip((*groups.titles, TOTAL), cells, shares, strict=True):
        row: dict[str, Any] = {"level": title} | dict(zip(keys, map(int, line), strict=True))
        yield row | {f"{key}_proportion": part for key, part in zip(keys, parts, strict=True) if not np.isnan(part)}
