"""A project as it is saved: without the values of the identifying variables that the user has deleted.

Each such variable is traced back through the steps, and stays as an empty column, so that the steps still apply to it
and delete it again from a new export.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from msgspec import structs

from analysis.core.text import render
from analysis.data import steps
from analysis.data.cells import empty_column, with_empty_rows
from analysis.data.derived import sources
from analysis.data.describing import without_former_levels
from analysis.data.formula.syntax import names_in
from analysis.data.identifying import identifies
from analysis.data.matching import group_rows
from analysis.data.patients import patient_numbers
from analysis.data.project import Project
from analysis.data.sheet import Sheet
from analysis.data.steps import Attached, Step
from analysis.data.table import Column, Kind, Table

Steps = tuple[Step, ...]
# Each automatic save asks again. By source: the steps up to the last deletion, and what takes the place of both.
_known: WeakKeyDictionary[Table, tuple[Steps, tuple[Table, Steps] | None]] = WeakKeyDictionary()


def erased(project: Project) -> Project:
    end = max((at for at, step in enumerate(project.steps, 1) if isinstance(step, steps.DeleteColumns)), default=0)
    taken, known = project.steps[:end], _known.get(project.source)
    if known is None or known[0] != taken:
        known = _known[project.source] = taken, _erased(project.source, taken)
    if known[1] is None:
        return project
    source, earlier = known[1]
    # Colours are stored by the values that they stand for.
    gone = {name for step in taken if isinstance(step, steps.DeleteColumns) for name in step.names}
    colours = {name: each for name, each in project.colours.items() if name not in gone}
    return replace(project, source=source, steps=(*earlier, *project.steps[end:]), colours=colours)


def _erased(source: Table, taken: Steps) -> tuple[Table, Steps] | None:
    sheet, done, deleted, joined = Sheet(source), 0, {}, {}
    for at, step in enumerate(taken):
        if isinstance(step, steps.DeleteColumns | steps.Join):
            before = sheet.replayed(taken[done:at])
            sheet, done = before.replayed([step]), at + 1
            deleted[at] = {
                each.name for each in before.table.columns if each.name not in sheet.table and identifies(each)
            }
            joined[at] = sheet.links[-1].columns if len(sheet.links) > len(before.links) else {}, sheet.table
    if not any(deleted.values()):
        return None
    # A variable that has told patients apart, as when their rows were made one, must go on doing so.
    for erase in (_emptied, _numbered):
        tracer = _Tracer(erase)
        kept = [tracer.back(taken[at], deleted.get(at, set()), joined.get(at)) for at in reversed(range(len(taken)))]
        candidate = (
            tracer.cleared(source, tracer.names),
            tuple(_unnamed(step, tracer.conditions, sheet) for step in reversed(kept) if step),
        )
        if _same(Sheet(candidate[0]).replayed(candidate[1]), sheet):
            return candidate
    return _restarted(sheet)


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

    def __init__(self, erase: Callable[[Column], Column]) -> None:
        self._erase = erase
        self.names: set[str] = set()
        # The names of the filters and rules that tested them, which may spell out the condition.
        self.conditions: list[str] = []

    def cleared(self, table: Table, names: Iterable[str]) -> Table:
        return table.with_columns(self._erase(table[name]) for name in names if name in table.names)

    def back(self, step: Step, deleted: set[str], joined: tuple[dict[str, Column], Table] | None) -> Step | None:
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
                return steps.Derive(name=step.name, rule=steps.Formula(text="0"))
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
        return len(sheet.table), described, sheet.filters, sheet.analysed.filters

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
