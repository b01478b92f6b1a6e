"""A project as it is saved: without the values of the identifying variables that the user has deleted.

Each such variable is traced back through the steps, and stays as an empty column, so that the steps still apply to it
and delete it again from a new export.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from analysis.core.text import render
from analysis.data import steps
from analysis.data.cells import empty_column, with_empty_rows
from analysis.data.derived import sources
from analysis.data.describing import without_former_levels
from analysis.data.filters import judge
from analysis.data.forgetting import without_ids, without_quotes
from analysis.data.formula.syntax import names_in
from analysis.data.identifying import identifies
from analysis.data.matching import group_rows
from analysis.data.patients import patient_numbers
from analysis.data.personal import Personal
from analysis.data.project import Project
from analysis.data.quoting import masked
from analysis.data.sheet import Sheet
from analysis.data.steps import Attached, Step
from analysis.data.table import Column, Kind, Table

Steps = tuple[Step, ...]


@dataclass(frozen=True, eq=False)
class _Erasure:
    # What takes the place of the source, and of the steps up to the last deletion.
    source: Table
    steps: Steps
    # The erased variables as they were when deleted, and the one that was then the id.
    columns: dict[str, Column]
    id: str
    texts: dict[str, str]


# Each automatic save asks again. By source, with the steps up to the last deletion.
_known: WeakKeyDictionary[Table, tuple[Steps, _Erasure | None]] = WeakKeyDictionary()


def erased(project: Project) -> Project:
    end = max((at for at, step in enumerate(project.steps, 1) if isinstance(step, steps.DeleteColumns)), default=0)
    taken, later, known = project.steps[:end], project.steps[end:], _known.get(project.source)
    if known is None or known[0] != taken:
        known = _known[project.source] = taken, _erased(project.source, taken)
    if (erasure := known[1]) is None:
        return project
    reused = {step.to for step in later if isinstance(step, steps.Rename)}
    reused |= {step.name for step in later if isinstance(step, steps.Derive | steps.AddColumn)}
    gone = {name: column for name, column in erasure.columns.items() if name not in reused}
    id_name = "" if any(isinstance(step, steps.SetId) for step in later) else erasure.id
    analyses = (without_ids(each) if (each.options.get("id") or id_name) in gone else each for each in project.analyses)
    return replace(
        project,
        source=erasure.source,
        steps=tuple(_reworded(step, erasure.texts) for step in (*erasure.steps, *later)),
        analyses=tuple(without_quotes(each, gone) for each in analyses),
        # Colours are stored by the values that they stand for.
        colours={name: each for name, each in project.colours.items() if name not in gone},
    )


def _erased(source: Table, taken: Steps) -> _Erasure | None:
    sheet, done, deleted, joined, id_name = Sheet(source), 0, {}, {}, ""
    texts: dict[str, str] = {}
    for at, step in enumerate(taken):
        if isinstance(step, steps.DeleteColumns | steps.Join):
            before = sheet.replayed(taken[done:at])
            sheet, done = before.replayed([step]), at + 1
            deleted[at] = {
                each.name: each for each in before.table.columns if each.name not in sheet.table and identifies(each)
            }
            joined[at] = sheet.links[-1].columns if len(sheet.links) > len(before.links) else {}, sheet.table
            if deleted[at]:
                texts, id_name = _masked_texts(before, taken[:at]) | texts, before.table.id or id_name
    if not any(deleted.values()):
        return None

    def computed(at: int, name: str) -> Column | None:
        return Sheet(source).replayed(taken[: at + 1]).table.get(name)

    # A variable that has told patients apart, as when their rows were made one, must go on doing so. One that was
    # computed from an erased variable and has outlived it, through a change of shape, must keep its values.
    for values, erase in product((None, computed), (_emptied, _numbered)):
        tracer = _Tracer(erase, values)
        kept = [tracer.back(at, taken[at], set(deleted.get(at, ())), joined.get(at)) for at in range(len(taken))[::-1]]
        start = tracer.cleared(source, tracer.names)
        earlier = tuple(_unnamed(step, tracer.conditions, sheet) for step in reversed(kept) if step)
        if _same(Sheet(start).replayed(earlier), sheet):
            break
    else:
        start, earlier = _restarted(sheet)
    columns = {name: each for held in deleted.values() for name, each in held.items() if name not in sheet.table}
    return _Erasure(start, earlier, columns, id_name, texts)


def _masked_texts(sheet: Sheet, taken: Steps) -> dict[str, str]:
    """The reasons and filters' names that name their patient, and each without that name."""
    texts = {render(each.reason): each.reason.alias for each in sheet.history if isinstance(each.reason, Personal)}
    for at, step in enumerate(taken):
        if isinstance(step, steps.SetFilter):
            rows = np.flatnonzero(~judge(step.formula, sheet.table).keeps)
            for text, suffix in ((step.reason, ""), (step.name, f" #{at + 1}")):
                if (alias := masked(text, sheet.table, rows)) != text:
                    texts[text] = alias + suffix
    return texts


def _reworded(step: Step, texts: dict[str, str]) -> Step:
    fields = ("name", "reason") if isinstance(step, steps.SetFilter | steps.RemoveFilter) else ("reason",)
    changes = {field: texts[text] for field in fields if (text := getattr(step, field, "")) in texts}
    return structs.replace(step, **changes) if changes else step


def _emptied(column: Column) -> Column:
    return replace(empty_column(column.name, column.kind, len(column)), identifying=True)


def _numbered(column: Column) -> Column:
    numbers = np.where(column.present, patient_numbers(column), np.nan)
    return Column(column.name, Kind.CONTINUOUS, numbers, identifying=True)


def _unnamed(step: Step, conditions: list[str], sheet: Sheet) -> Step:
    if not isinstance(step, steps.SetFilter | steps.RemoveFilter | steps.SetRule | steps.RemoveRule):
        return step
    if step.name not in conditions or step.name in (each.name for each in sheet.filters):
        return step
    return structs.replace(step, name=f"#{conditions.index(step.name) + 1}")


class _Tracer:
    """Goes through the steps from the last to the first, with the names that the erased variables then have."""

    def __init__(self, erase: Callable[[Column], Column], values: Callable[[int, str], Column | None] | None) -> None:
        """`values` gives a variable as it is after the step at a position."""
        self._erase, self._values = erase, values
        self.names: set[str] = set()
        # The names of the filters and rules that tested them, which may spell out the condition.
        self.conditions: list[str] = []

    def cleared(self, table: Table, names: Iterable[str]) -> Table:
        return table.with_columns(self._erase(table[name]) for name in names if name in table.names)

    def back(
        self, at: int, step: Step, deleted: set[str], joined: tuple[dict[str, Column], Table] | None
    ) -> Step | None:
        """The step without any of their values, or None where nothing would be left of it."""
        names = self.names
        match step:
            case steps.DeleteColumns():
                self.names = (names - set(step.names)) | deleted
            case steps.Rename():
                self.names = (names - {step.to}) | {step.name} if step.to in names else names - {step.name}
            case steps.EditCells() | steps.ReplaceValues() | steps.RecodeInPlace() | steps.Describe():
                return None if step.name in names else step
            case steps.Derive() if names & {step.name, *sources(step.rule)}:
                column = self._values(at, step.name) if self._values and step.name not in names else None
                if column is None or identifies(column):
                    return steps.Derive(name=step.name, rule=steps.Formula(text="0"))
                return steps.SaveColumn(saved=Attached(Table((column,))))
            case steps.SetFilter() | steps.SetRule() if names.intersection(names_in(step.formula)):
                self.conditions.append(step.name)
                return structs.replace(step, formula="1 = 1")
            case steps.Confirm() if names.intersection(step.names):
                return None
            case steps.SaveColumn():
                return steps.SaveColumn(saved=Attached(self.cleared(step.saved.table, names)))
            case steps.Reshape():
                names |= {name for stack in step.stacks if stack.name in names for name in stack.columns}
            case steps.Collapse():
                names |= {each.source for each in step.summaries if each.name in names}
            case steps.Append():
                theirs = {*names, *(other for other, own in step.pairs if own in names)}
                return structs.replace(step, other=Attached(self.cleared(step.other.table, theirs)))
            case steps.Join() if joined:
                return self._join(step, *joined)
        return step

    def _join(self, step: steps.Join, added: dict[str, Column], table: Table) -> Step | None:
        if step.key in self.names:
            # Without its key the sheet cannot be joined again: what it gave is kept instead.
            given = Table(tuple(without_former_levels(table[name]) for name in added))
            return steps.SaveColumn(saved=Attached(self.cleared(given, self.names))) if added else None
        theirs = [column.name for name, column in added.items() if name in self.names]
        return structs.replace(step, other=Attached(self.cleared(step.other.table, theirs)))


def _same(first: Sheet, second: Sheet) -> bool:
    def outline(sheet: Sheet) -> Any:
        described = [(each.name, each.kind, each.label, each.missing) for each in sheet.table.columns]
        counts = [(each.name, each.removed, each.patients) for each in sheet.analysed.filters]
        return len(sheet.table), described, sheet.filters, counts

    if outline(first) != outline(second):
        return False
    pairs = zip(first.table.columns, second.table.columns, strict=True)
    keys = (group_rows([(left, right)], (len(left), len(right))) for left, right in pairs if left is not right)
    return all(np.array_equal(each.left, each.right) for each in keys)


def _restarted(sheet: Sheet) -> tuple[Table, Steps]:
    """Where the steps cannot do without the erased values, their outcome becomes the source."""
    counts = [each.count for each in sheet.deleted]
    lost = [(each.removed, render(each.reason or ("" if each.personal else each.name))) for each in counts]
    stored = (without_former_levels(each) for each in sheet.table.columns if each.name not in sheet.derived)
    # Empty rows stand for those deleted, which the flow diagram counts.
    source = Table(tuple(with_empty_rows(each, sum(count for count, _ in lost)) for each in stored))
    first = len(sheet.table)
    deletions = (steps.DeleteRows(rows=tuple(range(first, first + count)), reason=why) for count, why in lost)
    return source, (*deletions, *_definitions(sheet), steps.SetId(name=sheet.table.id), *sheet.filters, *sheet.rules)


def _definitions(sheet: Sheet) -> Iterator[Step]:
    for name, derivation in sheet.derived.items():
        yield steps.Derive(name=name, rule=derivation.rule)
        yield from (steps.Describe(name=name, changes=each) for each in derivation.descriptions)
