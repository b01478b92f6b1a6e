"""The flow diagram: from the patients in the data, through each exclusion, to the arms and to those analysed."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, compose, first_few, msg, plural
from analysis.data.identifying import identifies
from analysis.data.patients import count_patients, patient_numbers
from analysis.data.table import Column, FilterCount, Kind, Table
from analysis.design.sample import Flow
from analysis.reports.captions import counted
from analysis.reports.written import one_line
from analysis.results.result import imported, incomplete

# More would not fit on a page: ends go on in another diagram, and exclusions share one box.
MOST_ENDS = 9
MOST_STEPS = 3
MOST_REASONS = 8
MOST_ARMS = 6
Box = tuple[str, ...]


@dataclass(frozen=True)
class Exclusion:
    """Two boxes, each a count and its details: who was left out, and who remains."""

    left_out: Box
    remaining: Box


@dataclass(frozen=True)
class FlowChart:
    start: Box
    trunk: tuple[Exclusion, ...]
    arms: tuple[Box, ...] = ()
    # Who each analysis had, where that is not everyone who remains.
    ends: tuple[Box, ...] = ()

    @property
    def is_one_box(self) -> bool:
        return not (self.trunk or self.arms or self.ends)

    @property
    def in_words(self) -> str:
        steps = ((*step.left_out, *step.remaining) for step in self.trunk)
        return " → ".join(", ".join(box) for box in (self.start, *steps, *self.arms, *self.ends))


@dataclass(frozen=True, eq=False)
class Arms:
    """The groups of the rows that the project's filters keep."""

    column: Column
    grid_rows: NDArray[np.intp]
    patients: NDArray[np.intp] | None

    @classmethod
    def of(cls, table: Table, name: str) -> "Arms | None":
        if name not in table or not can_be_arms(table[name]):
            return None
        column = table[name].as_categorical().without_unused_levels()
        patients = patient_numbers(table[table.id]) if table.id else None
        return cls(column, table.rows, patients) if 1 < len(column.levels) <= MOST_ARMS else None

    def sizes(self, in_patients: bool, grid_rows: NDArray[np.intp] | None = None) -> list[tuple[Text, int]]:
        kept = np.ones(len(self.grid_rows), bool) if grid_rows is None else np.isin(self.grid_rows, grid_rows)

        def size(code: int) -> int:
            rows = kept & (self.column.codes == code)
            return count_patients(self.patients[rows]) if in_patients and self.patients is not None else int(rows.sum())

        sizes = [(title, size(code)) for code, title in enumerate(self.column.level_titles)]
        return [*sizes, (msg("Unknown"), size(-1))] if size(-1) else sizes


def can_be_arms(column: Column) -> bool:
    return column.kind in (Kind.CATEGORICAL, Kind.CONTINUOUS) and not column.blocked and not identifies(column)


@dataclass(frozen=True)
class Cohort:
    """What analyses have in common: the data, and the exclusions that they all share."""

    # Each analysis's flow, in patients if all have them.
    flows: tuple[Flow, ...]
    in_patients: bool
    start: int
    shared: tuple[FilterCount, ...]

    @classmethod
    def of(cls, flows: Sequence[Flow], project_filters: int | None = None) -> "Cohort":
        """Filters beyond the project's are an analysis's own, even if no other analysis is there to differ."""
        patients = [
            replace(flow.patients, filters=_in_patients(flow, flow.patients)) for flow in flows if flow.patients
        ]
        in_patients = len(patients) == len(flows) and len(set(map(imported, patients))) == 1
        own = tuple(patients if in_patients else flows)
        alike = takewhile(lambda steps: len(set(steps)) == 1, zip(*(flow.filters for flow in own), strict=False))
        return cls(own, in_patients, max(map(imported, own)), tuple(steps[0] for steps in alike)[:project_filters])

    @property
    def size(self) -> int:
        return self.start - sum(step.removed for step in self.shared)

    def size_for(self, flow: Flow) -> int:
        """An analysis may count in its own unit, such as curves."""
        return imported(flow) - sum(step.removed for step in self.shared)

    def count(self, number: int) -> Text:
        return counted(number, self.in_patients)

    def losses(self, flow: Flow) -> list[Text]:
        """Why an analysis has fewer than the others."""
        missing = sorted(flow.missing, key=lambda gap: (-gap[1], one_line(gap[0], "en")))
        gaps = first_few(
            (plural("{name}: {n} missing", "{name}: {n} missing", n, name=name) for name, n in missing), MOST_REASONS
        )
        if sum(count for _, count in flow.missing) > incomplete(flow):
            gaps.append(msg("some for several reasons"))
        aside = (msg("{name}: {n}", name=why, n=count) for why, count in flow.set_aside)
        return [*reasons(flow.filters[len(self.shared) :]), *gaps, *aside]

    def arm_sizes(self, arms: Arms | None) -> list[tuple[Text, int]]:
        """None where the groups do not add up, as when patients change group from one visit to the next."""
        sizes = arms.sizes(self.in_patients) if arms else []
        return sizes if sum(size for _, size in sizes) == self.size else []


def _in_patients(flow: Flow, patients: Flow) -> tuple[FilterCount, ...]:
    """The names are those of `flow`, which a report has cleared of patients' values."""
    return tuple(replace(step, removed=lost.removed) for step, lost in zip(flow.filters, patients.filters, strict=True))


def reason(step: FilterCount) -> Text:
    return step.cause or msg("criterion “{name}” not met", name=step.name)


def reasons(steps: Iterable[FilterCount]) -> list[Text]:
    return [msg("{name}: {n}", name=reason(step), n=step.removed) for step in steps if step.removed]


def flow_charts(
    cohort: Cohort,
    rows: Sequence[NDArray[np.intp] | None],
    arms: Arms | None,
    named: Callable[[list[int]], str],
    language: str,
) -> Iterator[FlowChart]:
    """`rows` are those of the grid that each analysis used, and `named` names analyses from their positions."""

    def box(*lines: Text) -> Box:
        return tuple(one_line(line, language) for line in lines if line)

    trunk = [Exclusion(box(*left_out), box(*remaining)) for left_out, remaining in _trunk(cohort)]
    sizes = cohort.arm_sizes(arms)
    users: dict[tuple[Box, Box], list[int]] = {}
    for position, (flow, used) in enumerate(zip(cohort.flows, rows, strict=True)):
        lost = cohort.size_for(flow) - flow.used
        by_arm = arms.sizes(cohort.in_patients, used) if arms and sizes and lost and used is not None else []
        parts = [msg("{name}: {n}", name=name, n=size) for name, size in by_arm]
        analysed = msg("Analysis of {count}", count=cohort.count(flow.used))
        left_out = box(msg("Not analysed: {n}", n=lost), *cohort.losses(flow)) if lost else ()
        split = compose("{parts}", parts=parts) if sum(size for _, size in by_arm) == flow.used else ""
        users.setdefault((box(analysed, split), left_out), []).append(position)
    ends = [
        (*analysed, *box(named(positions) if len(users) > 1 else ""), *("", *left_out) * bool(left_out))
        for (analysed, left_out), positions in users.items()
    ]
    if len(users) == 1:
        ((remaining, left_out),) = users
        trunk += [Exclusion(left_out, remaining)] * bool(left_out and not sizes)
        ends = ends if left_out and sizes else []
    title = arms.column.title if arms else ""
    arm_boxes = tuple(box(cohort.count(size), msg("{name}: {level}", name=title, level=name)) for name, size in sizes)
    start = box(msg("{count} in the data", count=cohort.count(cohort.start)))
    for first in range(0, max(len(ends), 1), MOST_ENDS):
        yield FlowChart(start, tuple(trunk), arm_boxes, tuple(ends[first : first + MOST_ENDS]))


def _trunk(cohort: Cohort) -> Iterator[tuple[list[Text], list[Text]]]:
    steps = [step for step in cohort.shared if step.removed]
    remaining = cohort.start
    for stage in [steps] if len(steps) > MOST_STEPS else ([step] for step in steps):
        removed = sum(step.removed for step in stage)
        remaining -= removed
        why = reasons(stage) if len(stage) > 1 else [reason(stage[0])]
        count = cohort.count(remaining)
        included = msg("Study population: {count}", count=count)
        excluded = msg("Excluded: {n}", n=removed)
        yield [excluded, *first_few(why, 2 * MOST_REASONS)], [included if remaining == cohort.size else count]
