"""One window for each project. It shows the start page until it has one, and imports nothing heavy before that."""

from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QMainWindow, QWidget

from gui.shell import opening
from gui.shell.menus import Menus
from gui.shell.start_page import StartPage
from gui.shell.status import JobStatus
from gui.widgets import preferences
from gui.widgets.jobs import runner_of
from gui.widgets.layouts import column, discard, tab_in_reading_order

if TYPE_CHECKING:
    from analysis.core.options import Options
    from analysis.data.project import Project
    from analysis.results.result import Result
    from gui.project.document import Document
    from gui.project.saving import Saver
    from gui.results.runs import Runs
    from gui.shell.workspace import Workspace


class MainWindow(QMainWindow):
    # The Results tab has just shown a result or a refusal.
    result_shown = Signal()

    open_windows: ClassVar[list["MainWindow"]] = []

    def __init__(self, project: "Project | None" = None) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setAcceptDrops(True)
        self.runner = runner_of(self)
        self.workspace: Workspace | None = None
        self._may_close = False
        self.content: QWidget | None = None
        self._menus: Menus | None = None
        self.job_status: JobStatus | None = None
        self.statusBar().setSizeGripEnabled(False)
        self.setCentralWidget(QWidget())
        self._middle = column(on=self.centralWidget())
        self._take_a_place()
        if project:
            self.document.reset(project)
        if not self.workspace:
            self._build(with_project=False)
        preferences.restyled.connect(self._rebuild)
        self.open_windows.append(self)

    def _take_a_place(self) -> None:
        room = self.screen().availableSize()
        # The frame has no size until the window is shown, and its title bar would push the status bar off the screen.
        self.resize(min(room.width() - 16, 1500), min(room.height() - 48, 940))
        if self.open_windows:
            self.resize(self.open_windows[-1].size())
        elif geometry := preferences.store().value("geometry"):
            self.restoreGeometry(geometry)

    @cached_property
    def _session(self) -> "tuple[Document, Saver, Runs]":
        from gui.project.document import Document
        from gui.project.saving import Saver
        from gui.results.runs import Runs

        document = Document(parent=self)
        document.state_changed.connect(self._follow_document)
        saver = Saver(self, document)
        saver.opened.connect(preferences.remember)
        saver.saved.connect(preferences.remember)
        return document, saver, Runs(self, document)

    @property
    def document(self) -> "Document":
        return self._session[0]

    @property
    def saver(self) -> "Saver":
        return self._session[1]

    @property
    def runs(self) -> "Runs":
        return self._session[2]

    @property
    def result(self) -> "Result | None":
        """The result shown, unless it is out of date."""
        return self.workspace.result if self.workspace else None

    def open_path(self, path: Path) -> None:
        """Like `open_example`, it uses a new window if this one already has a project."""
        opening.open_path(self, path)

    def open_example(self, key: str) -> None:
        opening.open_example(self, key)

    def vacant(self) -> "MainWindow":
        """This window if it has no project, else a new one."""
        return self.new_window() if self._is_taken else self

    def start(self, project: "Project") -> "MainWindow":
        """Show the project here or, if this window has one, in a new window."""
        if self._is_taken:
            return self.new_window(project)
        self.document.reset(project)
        return self

    @property
    def _is_taken(self) -> bool:
        return bool(self.workspace) or self.runner.is_running("open project")

    @classmethod
    def new_window(cls, project: "Project | None" = None) -> "MainWindow":
        window = cls(project)
        window.show()
        return window

    def new_analysis(self, key: str, options: "Options | dict[str, Any] | None" = None) -> str:
        """Add an analysis and show it. Returns its id."""
        from analysis.core.options import to_json

        starting = self._starting_options() if options is None else options
        identity = self.document.add_analysis(key, starting if isinstance(starting, dict) else to_json(starting))
        if self.workspace and self.workspace.page:
            self.workspace.page.builder.variables.search.setFocus()
        return identity

    def _starting_options(self) -> dict[str, Any]:
        """The patient id is said once for a project, or not at all where a column is called “id”."""
        table = self.document.table
        said = (analysis.options.get("id") for analysis in reversed(self.document.project.analyses))
        named = (name for name in table.names if name.casefold() == "id")
        return next(({"id": name} for name in (*said, *named) if isinstance(name, str) and name in table), {})

    def _follow_document(self) -> None:
        if self.workspace is None and self.document.project.source.columns:
            self._build(with_project=True)
        self._show_title()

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
            self.workspace.go_to(*place)

    def _build(self, *, with_project: bool) -> None:
        for outdated in (self.content, self._menus, self.job_status):
            if outdated:
                discard(outdated)
        self.content = self._make_workspace() if with_project else self._make_start_page()
        self._middle.addWidget(self.content)
        self.content.show()
        self._menus = Menus(self)
        self.job_status = JobStatus(self.runner)
        self.statusBar().addPermanentWidget(self.job_status)
        self.job_status.hide()
        self._show_title()

    def _make_start_page(self) -> StartPage:
        page = StartPage()
        page.open_requested.connect(lambda: opening.ask_for_file(self))
        page.paste_requested.connect(lambda: opening.paste(self))
        page.recordings_requested.connect(lambda: opening.open_recordings(self))
        page.path_chosen.connect(lambda name: self.open_path(Path(name)))
        page.example_chosen.connect(self.open_example)
        return page

    def _make_workspace(self) -> "Workspace":
        from gui.shell.workspace import Workspace

        self.workspace = Workspace(self.document, self.runs)
        self.workspace.result_shown.connect(self.result_shown)
        self.workspace.analysis_requested.connect(partial(opening.start_analysis, self))
        return self.workspace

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

    @classmethod
    def close_all(cls) -> None:
        """Each window with unsaved work asks in turn, until the user cancels."""
        if not cls.open_windows:
            QApplication.closeAllWindows()
            return
        window = cls.open_windows[-1]

        def carry_on() -> None:
            window.close_without_asking()
            if window not in cls.open_windows:
                cls.close_all()

        window.raise_()
        if not window.workspace or window.saver.may_close(carry_on):
            carry_on()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def closeEvent(self, event: QCloseEvent) -> None:
        if self.workspace and not self._may_close and not self.saver.may_close(self.close_without_asking):
            event.ignore()
            return
        preferences.store().setValue("geometry", self.saveGeometry())
        self.runner.shut_down()
        if self.workspace:
            self.saver.shut_down()
            # The stack announces its own destruction, when its listeners are half gone.
            self.document.undo_stack.blockSignals(True)
        self.open_windows.remove(self)
