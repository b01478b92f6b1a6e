"""The main window as a lesson sees it: what it shows, and what "Do it for me" does to it."""

from collections.abc import Callable
from typing import Any
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QTableView, QWidget

from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import msg, tr
from analysis.data.project import Analysis
from analysis.lessons.checking import Expected, difference
from analysis.lessons.composing import step_at
from analysis.lessons.finding import find_block, find_field
from analysis.lessons.lesson import LessonStep
from analysis.procedures import registry
from analysis.results.result import Result
from analysis.results.table import ResultTable
from gui.project.document import Document
from gui.shell.host import Host
from gui.shell.workspace import Workspace
from gui.widgets.layouts import em

NOT_READY = msg("The result is not ready yet: see the Results tab.")


class WindowBench(QObject):
    # The analysis on screen, or its result, is another.
    changed = Signal()
    cell_chosen = Signal(object, int, int)

    def __init__(self, window: Host) -> None:
        super().__init__(window)
        self._window = window
        self._met: WeakSet[QWidget] = WeakSet()
        # Queued, so that the workspace has made and laid out the page first.
        self.changed.connect(self._meet_page, Qt.ConnectionType.QueuedConnection)
        window.result_shown.connect(self.changed)
        window.document.analyses_changed.connect(self.changed)

    @property
    def workspace(self) -> Workspace:
        assert self._window.workspace
        return self._window.workspace

    @property
    def _shown(self) -> Analysis | None:
        return self._window.document.analysis(self.workspace.current or "")

    @property
    def document(self) -> Document:
        return self._window.document

    @property
    def options(self) -> dict[str, Any]:
        return self._shown.options if self._shown else {}

    def guard(self, may_close: Callable[[Callable[[], object]], bool]) -> None:
        self._window.panel_may_close = may_close

    def watch_cells(self, chosen: Callable[[ResultTable, int, int], object]) -> None:
        self.cell_chosen.connect(chosen)

    def step_at(self, table: ResultTable, row: int, column: int) -> LessonStep:
        if not (self._shown and self._window.result):
            raise Refusal(NOT_READY)
        return step_at(self._shown, self._window.result, self.document.analysed, table, row, column)

    def watch(self, changed: Callable[[], object]) -> None:
        self.changed.connect(changed)

    def enter(self, hides_analyses: bool) -> None:
        self.workspace.lend_room(hides_analyses)
        self.workspace.analyses.chosen.connect(self.changed)
        self._meet_page()

    def leave(self) -> None:
        self.workspace.lend_room(False)
        self._window.panel_may_close = None

    def take_focus(self) -> None:
        self.workspace.focus_tab(self.workspace.tabs.currentIndex())

    def result_for(self, step: LessonStep) -> Result:
        """Raises a Refusal that says what is left to do."""
        shown = self._shown
        if left := difference(step, shown, self.document.table.id):
            raise Refusal(left)
        outcome = shown and self._window.outcomes.outcome(shown)
        if isinstance(outcome, Refusal):
            raise Refusal(outcome.message)
        if not outcome:
            raise Refusal(NOT_READY)
        return outcome

    def is_ready_for(self, step: LessonStep) -> bool:
        try:
            self.result_for(step)
        except Refusal:
            return False
        return True

    def expected(self, step: LessonStep) -> Expected:
        assert step.answer
        return Expected.of(step.answer, self.result_for(step), self._window.document.analysed)

    def carry_out(self, step: LessonStep) -> None:
        """In the analysis on screen if it is of the right kind, else in a new one. One undo takes it back."""
        shown, stack = self._shown, self._window.document.undo_stack
        if shown and shown.procedure == step.analysis:
            self._set_options(shown.id, step)
        else:
            stack.beginMacro(tr("Add an analysis"))
            self._set_options(self._window.new_analysis(step.analysis), step)
            stack.endMacro()

    def _set_options(self, identity: str, step: LessonStep) -> None:
        """The patient id stays as the window chose it."""
        analysis = self._window.document.analysis(identity)
        kept = {"id": analysis.options["id"]} if analysis and "id" in analysis.options else {}
        asked = to_json(registry.read_options(step.analysis, step.options))
        self._window.document.update_analysis(identity, options=kept | asked)
        self.workspace.show_analysis(identity)

    def point_at(self, step: LessonStep) -> None:
        """Scroll to the table or figure that the step is about, and to the answer's column. Raises Refusal."""
        block = find_block(self.result_for(step), step.block)
        if not (page := self.workspace.page):
            return
        self.workspace.show_analysis(page.identity)
        page.enlarge("")
        view = page.pane.reveal(block.key)
        if step.answer and not step.show and isinstance(block, ResultTable) and (table := view.findChild(QTableView)):
            position = block.fields.index(find_field(block, step.answer.column))
            table.scrollTo(table.model().index(0, position))

    def _meet_page(self) -> None:
        """A builder starts narrower than usual, since the lesson takes its width from the result."""
        if (page := self.workspace.page) and page not in self._met:
            self._met.add(page)
            page.pane.context.cell_chosen.connect(self.cell_chosen)
            width = min(em(page, 24), page.builder.width())
            page.setSizes([width, page.width() - width])
