"""One window's project. Every change goes through its undo stack."""

from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any
from uuid import uuid4

import numpy as np
from msgspec import structs
from numpy.typing import NDArray
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from analysis.core.errors import Refusal
from analysis.core.options import changed, map_variables, to_json
from analysis.core.text import render, tr
from analysis.data.formula import syntax
from analysis.data.names import free_name
from analysis.data.project import Analysis, Project
from analysis.data.questions import EVERY_SUSPECT
from analysis.data.sheet import Sheet
from analysis.data.step_titles import step_title
from analysis.data.steps import Attached, Rename, SaveColumn, SetId, Step
from analysis.data.table import Column, Kind, Table
from analysis.procedures import registry

# Older states are replayed from the steps, so that a long history of a large table does not fill the memory.
SHEETS_KEPT = 8
LANDMARKS_KEPT = 2
# Changes of the same thing that follow each other within this many seconds, as in a drag, undo together.
MERGE_SECONDS = 0.7
LONGEST_TITLE = 60
State = tuple[Project, Sheet]


class Document(QObject):
    data_changed = Signal()
    # New data have brought something that the user should look at.
    needs_checking = Signal()
    # Also emitted for the notes and the colours of figures.
    analyses_changed = Signal()
    # The path, or whether there is unsaved work.
    state_changed = Signal()

    def __init__(self, project: Project | None = None, path: Path | None = None, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.undo_stack.cleanChanged.connect(self.state_changed)
        # Listeners may make changes of their own, which would corrupt the stack in the middle of a command.
        self.undo_stack.indexChanged.connect(self._announce)
        self._sheets: deque[State] = deque(maxlen=SHEETS_KEPT)
        # The states after the latest steps that rebuilt every column, which are the slow ones to replay.
        self._landmarks: deque[State] = deque(maxlen=LANDMARKS_KEPT)
        self.project = project or Project()
        self.path = path
        self.sheet = self._sheet_of(self.project)
        self._announced = self.project, self.sheet
        self._latest: _Change | None = None

    @property
    def table(self) -> Table:
        return self.sheet.table

    @property
    def analysed(self) -> Table:
        """The rows that the filters keep. It is the same object until the data change."""
        return self.sheet.analysed

    @property
    def name(self) -> str:
        """That of the project's file or, until it has one, of its data. It may be empty."""
        return (self.path or Path(self.project.origin)).stem

    @property
    def modified(self) -> bool:
        return not self.undo_stack.isClean()

    def reset(self, project: Project, path: Path | None = None, sheet: Sheet | None = None) -> None:
        """Start over with another project. `sheet` is its replay, where a job has already made it."""
        self._sheets.clear()
        self._landmarks.clear()
        self._latest = None
        self.path = path
        self.undo_stack.clear()
        if sheet:
            self._landmarks.append((project, sheet))
        self.show(project)
        self._announce()
        self.state_changed.emit()

    def mark_saved(self, project: Project, path: Path) -> None:
        """`project` is what was written: changes made while it was being written are still unsaved."""
        self.path = path
        if project is self.project:
            self.undo_stack.setClean()
        else:
            self.undo_stack.resetClean()
        self.state_changed.emit()

    def apply(self, *steps: Step, sheet: Sheet | None = None) -> None:
        """Take these steps as one change, or raise Refusal. `sheet` is their outcome, where a job has made it."""
        sheet = sheet or self.sheet.after(*steps)
        analyses, colours = self.project.analyses, self.project.colours
        for step in steps:
            if isinstance(step, SetId):
                analyses = tuple(map(_without_own_id, analyses))
            elif isinstance(step, Rename):
                analyses = tuple(_with_variable_renamed(analysis, step) for analysis in analyses)
                colours = {
                    step.to if name == step.name else name: each for name, each in colours.items() if name != step.to
                }
        project = replace(self.project, steps=(*self.project.steps, *steps), analyses=analyses, colours=colours)
        self.change(render(step_title(steps[0])), project, sheet)

    def change(self, title: str, project: Project, sheet: Sheet | None = None, subject: object = None) -> None:
        if sheet:
            rebuilt = len(sheet.table) != len(self.table) or project.source is not self.project.source
            (self._landmarks if rebuilt else self._sheets).append((project, sheet))
        latest, stack = self._latest, self.undo_stack
        if latest and latest.goes_on_with(subject) and not stack.canRedo() and not stack.isClean():
            # Not by Qt's own merging: PySide never frees the command that Qt drops, nor the project that it holds.
            latest.after, latest.time = project, monotonic()
            self.show(project)
            self._announce()
        else:
            self._latest = _Change(self, title, project, subject)
            stack.push(self._latest)

    def add_column(self, name: str, label: str, values: NDArray[np.float64]) -> str:
        """Add saved values, one for each row of the grid, and return the name that they were given."""
        column = Column(free_name(name, self.table), Kind.CONTINUOUS, values, label=label, real=EVERY_SUSPECT)
        self.apply(SaveColumn(saved=Attached(Table((column,)))))
        return column.name

    def analysis(self, identity: str) -> Analysis | None:
        return next((analysis for analysis in self.project.analyses if analysis.id == identity), None)

    def add_analysis(self, key: str, options: dict[str, Any], **fields: Any) -> str:
        added = Analysis(id=uuid4().hex[:12], procedure=key, options=options, **fields)
        self._set_analyses(tr("Add an analysis"), [*self.project.analyses, added])
        return added.id

    def update_analysis(self, identity: str, /, **fields: Any) -> None:
        old = self.analysis(identity)
        if old is None:
            return
        new = structs.replace(old, **fields)
        options = {key for key in old.options | new.options if old.options.get(key) != new.options.get(key)}
        analyses = [new if analysis is old else analysis for analysis in self.project.analyses]
        # A click is a change of its own, however quick; only a number that slides, or typed text, merges.
        slides = all(isinstance(new.options.get(key), float) for key in options)
        self._set_analyses(tr("Change the analysis"), analyses, (identity, set(fields), options) if slides else None)

    def remove_analysis(self, identity: str) -> None:
        self._set_analyses(tr("Delete the analysis"), [each for each in self.project.analyses if each.id != identity])

    def move_analysis(self, identity: str, position: int) -> None:
        analyses = [each for each in self.project.analyses if each.id != identity]
        analyses[position:position] = [each for each in self.project.analyses if each.id == identity]
        self._set_analyses(tr("Move the analysis"), analyses)

    def set_notes(self, notes: str) -> None:
        if notes != self.project.notes:
            self.change(tr("Edit the notes"), replace(self.project, notes=notes), subject="notes")

    def _set_analyses(self, title: str, analyses: list[Analysis], subject: object = None) -> None:
        if tuple(analyses) != self.project.analyses:
            self.change(title, replace(self.project, analyses=tuple(analyses)), subject=subject)

    def show(self, project: Project) -> None:
        """Make `project` current, outside the undo stack."""
        if not _same_data(project, self.project):
            self.sheet = self._sheet_of(project)
        self.project = project

    def _announce(self) -> None:
        (before, sheet), project = self._announced, self.project
        self._announced = project, self.sheet
        if self.sheet is not sheet:
            self.data_changed.emit()
        if (project.analyses, project.notes, project.colours) != (before.analyses, before.notes, before.colours):
            self.analyses_changed.emit()

    def replay_for(self, index: int) -> Callable[[], list[State]] | None:
        """The work that going to this place of the undo stack would take, if any. `keep` takes its outcome."""
        change = self.undo_stack.command(max(index - 1, 0))
        assert isinstance(change, _Change)
        project = change.after if index else change.before
        done, sheet = self._nearest(project)
        in_memory = done == len(project.steps) or _same_data(project, self.project)
        return None if in_memory else partial(_last_states, project, done, sheet)

    def keep(self, states: list[State]) -> None:
        self._sheets.extend(states)

    def _sheet_of(self, project: Project) -> Sheet:
        done, sheet = self._nearest(project)
        if done != len(project.steps):
            self.keep(_last_states(project, done, sheet))
            _, sheet = self._sheets[-1]
        return sheet

    def _nearest(self, project: Project) -> tuple[int, Sheet]:
        """The latest state in memory that `project` has gone through, and the number of its steps, or -1."""
        done, sheet = -1, Sheet(project.source)
        for earlier, reached in (*self._landmarks, *self._sheets):
            count = len(earlier.steps)
            if earlier.source is project.source and count > done and project.steps[:count] == earlier.steps:
                done, sheet = count, reached
        return done, sheet


def _last_states(project: Project, done: int, sheet: Sheet) -> list[State]:
    """The states just before the project's own are kept too, since one undo is usually followed by another."""
    states, done = [], max(done, 0)
    for count in range(max(done, len(project.steps) - SHEETS_KEPT // 2), len(project.steps) + 1):
        sheet, done = sheet.replayed(project.steps[done:count]), count
        states.append((replace(project, steps=project.steps[:count]), sheet))
    return states


def _same_data(first: Project, second: Project) -> bool:
    return first.source is second.source and first.steps == second.steps


def _without_own_id(analysis: Analysis) -> Analysis:
    return structs.replace(analysis, options={key: value for key, value in analysis.options.items() if key != "id"})


def _with_variable_renamed(analysis: Analysis, step: Rename) -> Analysis:
    try:
        options = registry.read_options(analysis.procedure, analysis.options)
    except Refusal:
        # Options that cannot be read cannot be run either, and the result pane says so.
        return analysis
    renamed = map_variables(options, lambda name: step.to if name == step.name else name)
    with suppress(Refusal):
        renamed = changed(renamed, filter=syntax.renamed(options.filter, step.name, step.to))
    return analysis if renamed == options else structs.replace(analysis, options=to_json(renamed))


class _Change(QUndoCommand):
    def __init__(self, document: Document, title: str, after: Project, subject: object) -> None:
        # Qt takes what follows a line break as the command's text for menus.
        title = title.replace("\n", " ")
        super().__init__(title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…")
        self.document, self.before, self.after = document, document.project, after
        self.subject, self.time = subject, monotonic()

    def goes_on_with(self, subject: object) -> bool:
        return subject is not None and subject == self.subject and monotonic() - self.time <= MERGE_SECONDS

    def redo(self) -> None:
        self.document.show(self.after)

    def undo(self) -> None:
        self.document.show(self.before)
