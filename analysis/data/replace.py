"""Taking a project over to a new export of its data.

Steps name rows by position, which means nothing in another file. So the old and the new data go through the steps side
by side, each old row is followed to its counterpart, and what has no sure counterpart is dropped and reported.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from msgspec import UNSET, structs

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.progress import checkpoint
from analysis.core.text import Message, Text, first_few, msg, plural
from analysis.data import steps
from analysis.data.cells import cells_of, picked
from analysis.data.collapsing import Visits
from analysis.data.comparing import changed_types, differences, lost_columns, new_doubts, worded_as
from analysis.data.counterparts import counterparts, grouped_counterparts
from analysis.data.filters import filter_failure
from analysis.data.joining import pair_rows
from analysis.data.matching import Positions, group_rows
from analysis.data.names import likely_id
from analysis.data.previews import MOST_LISTED
from analysis.data.project import Project
from analysis.data.readers import read_file
from analysis.data.readers.settings import Settings
from analysis.data.sheet import Sheet
from analysis.data.step_titles import step_title
from analysis.data.table import Table


@dataclass(frozen=True, eq=False)
class Replacement:
    project: Project
    sheet: Sheet
    # What could not be reapplied, and what else the user should know.
    problems: tuple[Message, ...]
    remarks: tuple[Message, ...]


def declared_id(project: Project) -> str:
    """The imported column that is the project's id, or an analysis's; else the one named like an id; else ""."""
    chosen = [(at, step.name) for at, step in enumerate(project.steps) if isinstance(step, steps.SetId)][-1:]
    for end, name in (*chosen, *((None, analysis.options.get("id")) for analysis in project.analyses)):
        for step in reversed(project.steps[:end]):
            if isinstance(step, steps.Rename) and step.to == name:
                name = step.name
        if isinstance(name, str) and name in project.source:
            return name
    return likely_id(project.source.names)


def joins_read_again(project: Project, path: Path) -> dict[int, steps.Join]:
    """By their place among the steps, the joins of the data's own workbook, with the sheets of this new one."""
    renewed = {}
    for index, step in enumerate(project.steps):
        if isinstance(step, steps.Join) and step.settings is not None:
            # A sheet that is gone keeps its old copy, which `replace_data` reports.
            with suppress(Refusal):
                table = read_file(path, from_json(Settings, step.settings)).table
                renewed[index] = structs.replace(step, other=steps.Attached(table))
    return renewed


def replace_data(
    project: Project, new: Table, id_name: str | None = None, joins: Mapping[int, steps.Join] | None = None
) -> Replacement:
    """`id_name` identifies patients ("" for no column). `joins` take the place of the steps at their positions."""
    id_name = declared_id(project) if id_name is None else id_name
    new = worded_as(project.source, new)
    followed = any(map(names_rows, project.steps))
    rows = counterparts(project.source, new, id_name) if followed else np.full(len(project.source), -1)
    walk = _Walk(Sheet(project.source), Sheet(new), rows, id_name)
    for index, step in enumerate(project.steps):
        checkpoint(index / len(project.steps))
        walk.take(step, (joins or {}).get(index))
    problems = (
        *lost_columns(project.source, new),
        *changed_types(project.source, new),
        *new_doubts(walk.old.table, walk.new.table),
        *walk.problems,
        *failures(walk.new),
    )
    remarks = (*differences(project.source, new), *walk.remarks)
    made_from = project.made_from if new is project.source else None
    return Replacement(
        replace(project, source=new, steps=tuple(walk.steps), made_from=made_from), walk.new, problems, remarks
    )


def names_rows(step: steps.Step) -> bool:
    return isinstance(step, steps.EditCells | steps.DeleteRows | steps.SaveColumn)


def failures(sheet: Sheet) -> Iterator[Message]:
    """The steps, variables and filters that these data do not allow."""
    for step, cause in sheet.skipped:
        yield msg("Not reapplied: {step}. {cause}", step=step_title(step), cause=cause)
    for name, derivation in sheet.derived.items():
        if derivation.failure:
            yield msg("“{name}” cannot be computed. {cause}", name=name, cause=derivation.failure)
    for name, verdict in sheet.selection.verdicts.items() if sheet.selection else ():
        if verdict.failure:
            yield filter_failure(name, verdict.failure)


class _Walk:
    """The old and the new data after the same steps, with each old row's position among the new."""

    def __init__(self, old: Sheet, new: Sheet, rows: Positions, id_name: str) -> None:
        self.old, self.new, self.rows, self.id_name = old, new, rows, id_name
        self.steps: list[steps.Step] = []
        self.problems: list[Message] = []
        self.remarks: list[Message] = []

    def take(self, step: steps.Step, renewed: steps.Join | None) -> None:
        old = self.old.replayed([step])
        old_took = len(old.skipped) == len(self.old.skipped)
        carried = self._carried(step) if old_took else None if names_rows(step) else step
        if isinstance(step, steps.Join):
            carried = self._join(step, renewed)
        new = self.new.replayed([carried] if carried else [])
        new_took = len(new.skipped) == len(self.new.skipped)
        self._follow(step, carried, old.table, new.table, old_took, new_took)
        if carried and new_took:
            self._remark(carried)
        self.old, self.new = old, new
        self.steps += [carried] if carried else []

    def _follow(
        self, step: steps.Step, carried: steps.Step | None, old: Table, new: Table, old_took: bool, new_took: bool
    ) -> None:
        """`old` and `new` are the tables after the step."""
        rows, length = self.rows, len(old)
        if isinstance(step, steps.Reshape) and (old_took or new_took):
            visits = np.arange(len(step.occasions))
            spread = np.where(rows[:, None] < 0, -1, rows[:, None] * len(visits) + visits).ravel()
            self.rows = spread if old_took and new_took else np.full(length, -1)
        elif isinstance(step, steps.Collapse) and old_took and new_took:
            before, now = (Visits(sheet.table[step.id]).patients for sheet in (self.old, self.new))
            self.rows = grouped_counterparts(before, np.append(now, -1)[rows], length)
        elif isinstance(step, steps.Collapse) and (old_took or new_took):
            self.rows = np.full(length, -1)
        elif isinstance(step, steps.Append) and old_took:
            added = np.arange(length - len(rows))
            self.rows = np.append(rows, len(self.new.table) + added if new_took else np.full_like(added, -1))
        elif isinstance(step, steps.AddRows) and length > len(rows):
            self.rows = np.append(rows, len(self.new.table) + np.arange(step.count))
        elif isinstance(step, steps.DeleteRows) and old_took:
            deleted = np.unique(carried.rows if isinstance(carried, steps.DeleteRows) else ())
            rows = np.delete(rows, np.array(step.rows, np.intp))
            self.rows = np.where(rows < 0, -1, rows - np.searchsorted(deleted, rows))
        elif isinstance(step, steps.Rename) and step.name == self.id_name:
            self.id_name = step.to

    def _carried(self, step: steps.Step) -> steps.Step | None:
        match step:
            case steps.EditCells():
                return self._edit(step)
            case steps.Describe() if step.changes.missing is not UNSET and step.name in self.new.table:
                # The user's list was written without the codes that only the new file declares.
                known = (*self.old.table[step.name].missing, *step.changes.missing)
                fresh = (code for code in self.new.table[step.name].missing if code not in known)
                codes = (*step.changes.missing, *fresh)
                return structs.replace(step, changes=structs.replace(step.changes, missing=codes))
            case steps.DeleteRows():
                here = np.array(step.rows, np.intp)
                there = self.rows[here]
                if (there < 0).any():
                    lost = self._named(here[there < 0])
                    self.problems.append(
                        msg("Rows that you had deleted were not recognised, and may be back: {rows}.", rows=lost)
                    )
                return structs.replace(step, rows=tuple(there[there >= 0].tolist())) if (there >= 0).any() else None
            case steps.SaveColumn():
                origins = np.full(len(self.new.table), -1)
                origins[self.rows[self.rows >= 0]] = np.flatnonzero(self.rows >= 0)
                saved = Table(tuple(picked(column, origins) for column in step.saved.table.columns))
                message = msg(
                    "{names} still holds values saved from the old data, and is empty in {n} rows. Save it again "
                    "from its analysis.",
                    names=saved.names,
                    n=int(np.count_nonzero(origins < 0)),
                )
                self.problems.append(message)
                return steps.SaveColumn(saved=steps.Attached(saved))
        return step

    def _edit(self, step: steps.EditCells) -> steps.EditCells | None:
        """A correction is made again only where the cell still holds what was corrected."""
        if step.name not in self.new.table:
            self.problems.append(msg("Your edits of “{name}” were dropped with that column.", name=step.name))
            return None
        here = np.array(step.rows, np.intp)
        there, values = self.rows[here], step.values * (len(here) if len(step.values) == 1 else 1)
        before, now = self.old.table[step.name].take(here), picked(self.new.table[step.name], there)
        cells = group_rows([(before, now)], (len(here), len(here)))
        same = (there >= 0) & (cells.left == cells.right)
        pending = np.array([value != cell for value, cell in zip(values, cells_of(now), strict=True)], bool)
        if (lost := there < 0).any():
            self.problems.append(
                msg(
                    "Your edits of “{name}” were not made again in rows that were not recognised: {rows}.",
                    name=step.name,
                    rows=self._named(here[lost]),
                )
            )
        if (changed := ~lost & ~same & pending).any():
            self.problems.append(
                msg(
                    "“{name}” has changed in the new data where you had edited it; the new value was kept: {rows}.",
                    name=step.name,
                    rows=self._named(here[changed]),
                )
            )
        kept = tuple(values[index] for index in np.flatnonzero(same))
        return structs.replace(step, rows=tuple(there[same].tolist()), values=kept) if kept else None

    def _join(self, step: steps.Join, renewed: steps.Join | None) -> steps.Join:
        old = step.other.table
        names = [name for name in old.names if name != step.other_key]
        shown = first_few(names, MOST_LISTED)
        if renewed is None:
            stale = msg("The joined sheet is still the old one: {names}. Join its new export to renew it.", names=shown)
            (self.remarks if step.settings is None else self.problems).append(stale)
            return step
        new = worded_as(old, renewed.other.table)
        self.problems += [*lost_columns(old, new), *changed_types(old, new)]
        self.remarks.append(msg("The joined sheet is renewed: {names}.", names=shown))
        return structs.replace(renewed, other=steps.Attached(new))

    def _remark(self, step: steps.Step) -> None:
        if isinstance(step, steps.AddRows):
            self.remarks.append(
                plural(
                    "The row that you had added was added again: check that the new data do not hold it too.",
                    "The {n} rows that you had added were added again: check that the new data do not hold them too.",
                    step.count,
                )
            )
        elif isinstance(step, steps.Append):
            self.remarks.append(
                msg("The second file’s rows were appended again: check that the new data do not hold them too.")
            )
        elif isinstance(step, steps.Join) and (count := len(pair_rows(self.new.table, step).unmatched)):
            one_or_more = plural(
                "{n} row has no match in the joined sheet.", "{n} rows have no match in the joined sheet.", count
            )
            self.remarks.append(one_or_more)

    def _named(self, rows: Positions) -> list[Text]:
        """Old rows by their id, or else by their number."""
        ids = self.old.table.get(self.id_name)
        return first_few(((ids and ids.cell(row)) or f"#{row + 1}" for row in rows), MOST_LISTED)
