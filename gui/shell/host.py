"""A window as its menus and the ways of opening see it: its project, its jobs, and the other windows."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QApplication, QMainWindow

from analysis.core.memory import cached_property
from gui.widgets import preferences
from gui.widgets.jobs import runner_of

if TYPE_CHECKING:
    from analysis.core.options import Options
    from analysis.data.project import Project
    from analysis.results.result import Result
    from gui.project.document import Document
    from gui.project.outcomes import Outcomes
    from gui.project.saving import Saver
    from gui.shell.workspace import Workspace


class Host(QMainWindow):
    # The Results tab has just shown a result or a refusal.
    result_shown = Signal()
    # The project, its path, or whether it has unsaved work.
    state_changed = Signal()

    open_windows: ClassVar[list["Host"]] = []

    def __init__(self) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.runner = runner_of(self)
        self.workspace: Workspace | None = None
        self._may_close = False
        # Set by a lesson's panel, which has work of its own to save. It is given the way to try again.
        self.panel_may_close: Callable[[Callable[[], object]], bool] | None = None
        self._take_a_place()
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
    def _session(self) -> "tuple[Document, Saver, Outcomes]":
        from gui.project.document import Document
        from gui.project.outcomes import Outcomes
        from gui.project.saving import Saver

        document = Document(parent=self)
        document.state_changed.connect(self.state_changed)
        saver = Saver(self, document)
        saver.opened.connect(preferences.remember)
        saver.saved.connect(preferences.remember)
        return document, saver, Outcomes(self, document)

    @property
    def document(self) -> "Document":
        return self._session[0]

    @property
    def saver(self) -> "Saver":
        return self._session[1]

    @property
    def outcomes(self) -> "Outcomes":
        return self._session[2]

    @property
    def result(self) -> "Result | None":
        """The result shown, unless it is out of date."""
        return self.workspace.result if self.workspace else None

    def bring_forward(self) -> None:
        self.raise_()
        self.activateWindow()

    def vacant(self) -> Self:
        """This window if it has no project, else a new one."""
        return self.new_window() if self._is_taken else self

    def start(self, project: "Project") -> Self:
        """Show the project here or, if this window has one, in a new window."""
        if self._is_taken:
            return self.new_window(project)
        self.document.reset(project)
        return self

    @property
    def _is_taken(self) -> bool:
        return bool(self.workspace) or self.runner.is_running("open project")

    @classmethod
    def new_window(cls, project: "Project | None" = None) -> Self:
        window = cls()
        if project:
            window.document.reset(project)
        window.show()
        return window

    def new_analysis(self, key: str, options: "Options | dict[str, Any] | None" = None) -> str:
        """Add an analysis and show it. Returns its id."""
        from analysis.core.options import to_json

        starting = self._starting_options(key) if options is None else options
        identity = self.document.add_analysis(key, starting if isinstance(starting, dict) else to_json(starting))
        if self.workspace and self.workspace.page:
            self.workspace.page.builder.take_focus()
        return identity

    def _starting_options(self, key: str) -> dict[str, Any]:
        """An analysis that shows a role for the id starts with the project's in it. Curves keep their roles."""
        from analysis.core.options import controls
        from analysis.data.follow_up import latest_follow_up
        from analysis.procedures.registry import CURVES, ENTRIES, SURVIVAL, load

        of_curves = {entry.key for entry in ENTRIES if entry.menu is CURVES}
        earlier = [each for each in self.document.project.analyses if each.procedure in of_curves]
        if key in of_curves and earlier:
            from analysis.blocks.curves.options import carried_over

            return carried_over(earlier[-1].options)
        name = self.document.table.id
        declared, blank = controls(load(key).options), load(key).options()
        roles = (role for role in ("id", "subject") if name and role in declared and declared[role].applies(blank))
        options: dict[str, Any] = dict.fromkeys(roles, name) | blank.starting(self.document.table)
        if key in (entry.key for entry in ENTRIES if entry.menu is SURVIVAL):
            options |= latest_follow_up(self.document.table)
        # That the id does not start again in each centre is said once.
        said = (each.options.get("variables", {}).get(name, {}) for each in self.document.project.analyses)
        if any(variable.get("within") == "" for variable in said):
            options["variables"] = {name: {"within": ""}}
        return options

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
        if window.panel_may_close and not window.panel_may_close(cls.close_all):
            return
        if not window.workspace or window.saver.may_close(carry_on):
            carry_on()

    def close_without_asking(self) -> None:
        self._may_close = True
        self.close()

    def _all_is_saved(self) -> bool:
        if self.panel_may_close and not self.panel_may_close(self.close):
            return False
        return not self.workspace or self.saver.may_close(self.close_without_asking)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not (self._may_close or self._all_is_saved()):
            event.ignore()
            return
        preferences.store().setValue("geometry", self.saveGeometry())
        self.runner.shut_down()
        if self.workspace:
            self.saver.shut_down()
            # The stack announces its own destruction, when its listeners are half gone.
            self.document.undo_stack.blockSignals(True)
        self.open_windows.remove(self)
