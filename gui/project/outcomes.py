"""Each analysis's latest outcome, and whether it still matches the project."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.project import Analysis
from analysis.procedures import registry
from analysis.reports.project_results import ProjectResults
from analysis.results.result import Result
from gui.project.document import Document
from gui.widgets.jobs import once_painted, runner_of

SLOT = "analysis"


@dataclass(frozen=True)
class _Run:
    procedure: str
    options: dict[str, Any]

    @classmethod
    def of(cls, analysis: Analysis) -> "_Run":
        return cls(analysis.procedure, analysis.options)


class Outcomes(QObject):
    """It outlives the widgets, so that a change of language refits nothing."""

    finished = Signal()
    # The run was cancelled, or met a fault.
    stopped = Signal()

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._document = document
        self._runner = runner_of(window)
        self._kept: dict[Hashable, tuple[_Run, Result | Refusal]] = {}
        self._running: tuple[Hashable, _Run] | None = None
        self._analysed = document.analysed
        self._runner.abandoned.connect(self._abandoned)

    @property
    def is_running(self) -> bool:
        return self._running is not None

    def outcome(self, analysis: Analysis) -> Result | Refusal | None:
        """None unless it was computed from today's data and options."""
        self._forget_outdated()
        run, outcome = self._kept.get(analysis.id, (None, None))
        return outcome if run == _Run.of(analysis) else None

    def others(self, identity: str) -> ProjectResults:
        analyses = (analysis for analysis in self._document.project.analyses if analysis.id != identity)
        return ProjectResults(analyses, self._document.analysed, self.outcome)

    def start(self, analysis: Analysis, *, is_new_page: bool = False) -> None:
        self._forget_outdated()
        request = analysis.id, _Run.of(analysis)
        if request == self._running:
            return
        self._running, table = request, self._analysed

        def work() -> Result:
            procedure = registry.load(analysis.procedure)
            return procedure.run(table, from_json(procedure.options, analysis.options))

        keep, title = partial(self._keep, *request), render(registry.REGISTRY[analysis.procedure].title)
        self._runner.submit(SLOT, once_painted(self, work) if is_new_page else work, keep, keep, title=title)

    def stop(self) -> None:
        """Drop the run in progress, which nobody waits for any more."""
        self._running = None
        self._runner.cancel(SLOT)

    def _forget_outdated(self) -> None:
        if self._analysed is not self._document.analysed:
            self._analysed = self._document.analysed
            self._kept.clear()
            self.stop()

    def _keep(self, identity: Hashable, run: _Run, outcome: Result | Refusal) -> None:
        self._running = None
        living = {analysis.id for analysis in self._document.project.analyses}
        self._kept = {key: kept for key, kept in self._kept.items() if key in living}
        self._kept[identity] = run, outcome
        self.finished.emit()

    def _abandoned(self, slot: Hashable) -> None:
        if slot == SLOT and self._running:
            self._running = None
            self.stopped.emit()
