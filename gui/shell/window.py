"""One window for each project. It shows the start page until it has one, and imports nothing heavy before that."""

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from analysis.core.text import current_language, tr
from gui.shell import opening
from gui.shell.host import Host
from gui.shell.menus import Menus
from gui.shell.start_page import StartPage
from gui.shell.status import JobStatus
from gui.shell.teaching import ask_for_lesson
from gui.widgets import preferences
from gui.widgets.layouts import column, discard, tab_in_reading_order

if TYPE_CHECKING:
    from analysis.procedures.finding import Proposal
    from gui.shell.workspace import Workspace


class MainWindow(Host):
    def __init__(self) -> None:
        super().__init__()
        self.setAcceptDrops(True)
        self.content: QWidget | None = None
        self._menus: Menus | None = None
        self.job_status: JobStatus | None = None
        self.patients: QWidget | None = None
        self._source_bar: QWidget | None = None
        self.statusBar().setSizeGripEnabled(False)
        self.setCentralWidget(QWidget())
        self._middle = column(on=self.centralWidget())
        self._build(with_project=False)
        self.state_changed.connect(self._follow_document)
        preferences.restyled.connect(self._rebuild)

    def open_path(self, path: Path) -> None:
        """Like `open_example`, it uses a new window if this one already has a project."""
        opening.open_path(self, path)

    def open_example(self, key: str) -> None:
        opening.open_example(self, key)

    def _follow_document(self) -> None:
        project = self.document.project
        if (project.source.columns and not self.patients) or (project.analyses and not self.workspace):
            self._build(with_project=True)
        if project.made_from and not self._source_bar:
            self._watch_the_source()
        self._show_title()

    def _watch_the_source(self) -> None:
        from gui.shell.source_bar import SourceBar

        bar = self._source_bar = SourceBar(self)
        self._middle.insertWidget(0, bar)
        bar.check()

    def _show_title(self) -> None:
        if self.workspace:
            name = self.document.path.name if self.document.path else self.document.project.origin
            # Qt puts its mark of unsaved work where it finds [*], and reads two in a row as plain text.
            self.setWindowTitle(f"{name.replace('[*]', '[*][*]')}[*] — Clinistat" if name else "Clinistat[*]")
            self.setWindowModified(self.document.modified)
        else:
            self.setWindowTitle("Clinistat")

    def _rebuild(self) -> None:
        """Everything shown is made anew from the document, so a change of language loses nothing."""
        before = self.workspace
        place = (before.current, before.tabs.currentIndex()) if before else None
        self._build(with_project=before is not None)
        if self.workspace and place:
            self._translate_example()
            self.workspace.go_to(*place)

    def _translate_example(self) -> None:
        from analysis.data.example_labels import in_language

        document = self.document
        if (translated := in_language(document.project, current_language())) is document.project:
            return
        if document.undo_stack.count() or document.modified:
            document.change(tr("Translate the example’s labels"), translated)
        else:
            document.reset(translated, document.path)

    def _build(self, *, with_project: bool) -> None:
        for outdated in (self.content, self._menus, self.job_status, self.patients):
            if outdated:
                discard(outdated)
        self.content = self._make_workspace() if with_project else self._make_start_page()
        self._middle.addWidget(self.content, 1)
        self.content.show()
        self._menus = Menus(self)
        self.job_status = JobStatus(self.runner)
        self.statusBar().addPermanentWidget(self.job_status)
        self.job_status.hide()
        self.patients = self._make_patient_count() if with_project and self.document.project.source.columns else None
        self._show_title()

    def _make_patient_count(self) -> QWidget:
        from gui.prepare.patients import PatientCount

        count = PatientCount(self, self.document)
        self.statusBar().addPermanentWidget(count)
        return count

    def _make_start_page(self) -> StartPage:
        page = StartPage()
        page.open_requested.connect(lambda: opening.ask_for_file(self))
        page.paste_requested.connect(lambda: opening.paste(self))
        page.recordings_requested.connect(lambda: opening.open_recordings(self))
        page.lesson_requested.connect(lambda: ask_for_lesson(self))
        page.path_chosen.connect(lambda name: self.open_path(Path(name)))
        page.calculator_chosen.connect(lambda key: opening.open_calculator(self, key))
        page.example_chosen.connect(self.open_example)
        return page

    def _make_workspace(self) -> "Workspace":
        from gui.shell.workspace import Workspace

        self.workspace = Workspace(self.document, self.outcomes)
        self.workspace.result_shown.connect(self.result_shown)
        self.workspace.analysis_requested.connect(self._start_proposed)
        return self.workspace

    def _start_proposed(self, proposal: "Proposal") -> None:
        from analysis.procedures.registry import read_options
        from gui.builder.assignments import assign, suited_to_outcome

        key = proposal.entry.key
        options = read_options(key, self._starting_options(key))
        for field, name in proposal.roles:
            options = assign(options, field, [name])
        self.new_analysis(key, suited_to_outcome(options, self.document.table))

    def focusNextPrevChild(self, forwards: bool) -> bool:
        if self.content:
            tab_in_reading_order(self.content)
        return super().focusNextPrevChild(forwards)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        event.setAccepted(any(url.isLocalFile() for url in event.mimeData().urls()))

    def dropEvent(self, event: QDropEvent) -> None:
        event.acceptProposedAction()
        for url in event.mimeData().urls():
            if url.isLocalFile():
                self.open_path(Path(url.toLocalFile()))
