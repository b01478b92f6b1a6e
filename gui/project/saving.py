"""Opening, saving and autosaving one window's project."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from analysis.core.errors import Refusal
from analysis.core.text import compose, msg, tr
from analysis.data.previews import outcome
from analysis.data.project import Project, replay
from analysis.data.project_file import SUFFIX, load, save
from analysis.data.sheet import Sheet
from gui.project.background import CHANGING, OVERTAKEN
from gui.project.document import Document
from gui.project.recovery import Autosave
from gui.widgets.jobs import runner_of
from gui.widgets.messages import announce, ask, message_box, show_refusal
from gui.widgets.save_dialog import ask_where_to_save

AUTOSAVE_MILLISECONDS = 10_000
OPENING, SAVING = "open project", "save project"


class Saver(QObject):
    opened = Signal(Path)
    saved = Signal(Path)

    def __init__(self, window: QWidget, document: Document) -> None:
        super().__init__(window)
        self._window, self._document = window, document
        self._autosave: Autosave | None = None
        self._warned = False
        self._coming: Path | None = None
        # The file as this window last read or wrote it.
        self._known: tuple[Path, int] | None = None
        self.timer = QTimer(self, singleShot=True, interval=AUTOSAVE_MILLISECONDS)
        self.timer.timeout.connect(self.autosave)
        for signal in (document.data_changed, document.analyses_changed, document.undo_stack.cleanChanged):
            signal.connect(self._schedule)

    @property
    def path(self) -> Path | None:
        """The file of the project that this window holds, or is about to."""
        return self._coming if runner_of(self._window).is_running(OPENING) else self._document.path

    def open(self, path: Path) -> None:
        def show(project: Project, sheet: Sheet) -> None:
            self._known = _stamp(path)
            self._document.reset(project, path, sheet)
            self.opened.emit(path)

        self._coming = path
        self._load(path, show)

    def recover(self, autosave: Autosave, path: Path | None) -> None:
        def show(project: Project, sheet: Sheet) -> None:
            if self._document.modified:
                autosave.release()
                show_refusal(self._window, Refusal(OVERTAKEN))
                return
            self._document.reset(project, path, sheet)
            self._document.undo_stack.resetClean()
            # It stays on the disk until the work is saved, in case of a second crash.
            self._autosave = autosave
            # The project's file may have been worked on since the crash: saving over that must ask.
            own, kept = path and _stamp(path), _stamp(autosave.project_file)
            self._known = (own[0], min(own[1], kept[1])) if own and kept else None

        self._coming = path
        self._load(autosave.project_file, show)

    def _load(self, path: Path, show: Callable[[Project, Sheet], None]) -> None:
        def work() -> tuple[Project, Sheet]:
            project = load(path)
            return project, outcome(replay(project), ())

        title = tr("Opening “{name}”…", name=path.name)
        runner_of(self._window).submit(OPENING, work, lambda loaded: show(*loaded), title=title)

    def finish_typing(self) -> None:
        """A cell or a field enters its text when it loses the focus."""
        if focused := self._window.focusWidget():
            focused.clearFocus()
            if focused.isVisible():
                focused.setFocus()

    def _put_off(self, act: Callable[[], object]) -> bool:
        """A save overtakes neither another, whose file would stay unwritten, nor a change that it must hold."""
        runner = runner_of(self._window)
        return runner.put_off(act, object(), SAVING) or runner.put_off(act, object(), CHANGING, anyway=True)

    def save(self, then: Callable[[], object] | None = None) -> None:
        self.finish_typing()
        if self._put_off(partial(self.save, then)):
            return
        path = self._document.path
        if path is None:
            self.save_as(then)
        elif self._known and self._known[0] == path and _stamp(path) not in (self._known, None):
            question = msg("“{name}” was changed by another window or person since you opened it.", name=path.name)
            ask(self._window, question, (msg("Replace it"), lambda: self.save_to(path, then)))
        else:
            self.save_to(path, then)

    def save_as(self, then: Callable[[], object] | None = None) -> None:
        formats, folder = {SUFFIX: tr("Clinistat project")}, self._document.path and self._document.path.parent
        chosen = partial(self.save_to, then=then)
        ask_where_to_save(self._window, tr("Save the project"), self._name(), formats, chosen, folder)

    def save_to(self, path: Path, then: Callable[[], object] | None = None) -> None:
        if self._put_off(partial(self.save_to, path, then)):
            return
        project = self._document.project

        def done(_: None) -> None:
            self._known = _stamp(path)
            self._document.mark_saved(project, path)
            self.saved.emit(path)

        title = tr("Saving “{name}”…", name=path.name)
        runner_of(self._window).submit(SAVING, lambda: save(project, path), done, title=title, vital=True)
        if then:
            self._close_if_saved(then)

    def may_close(self, close: Callable[[], object]) -> bool:
        """If not, `close` is called later: once every file is written, and the work is saved or given up."""
        self.finish_typing()
        if runner_of(self._window).put_off(partial(self._close_if_saved, close), "close"):
            announce(self._window, tr("The window will close once this is finished."))
            return False
        if self._document.modified:
            self._ask_before_closing(close)
        return not self._document.modified

    def _close_if_saved(self, close: Callable[[], object]) -> None:
        if self.may_close(close):
            close()

    def _ask_before_closing(self, proceed: Callable[[], object]) -> None:
        question = msg("Save the changes to “{name}”?", name=self._name())
        box = message_box(self._window, question, QMessageBox.Icon.Question)
        accept = box.addButton(tr("Save"), QMessageBox.ButtonRole.AcceptRole)
        accept.clicked.connect(lambda: self.save(proceed))
        box.addButton(tr("Do not save"), QMessageBox.ButtonRole.DestructiveRole).clicked.connect(lambda: proceed())
        box.addButton(tr("Cancel"), QMessageBox.ButtonRole.RejectRole)
        box.setDefaultButton(accept)
        box.open()

    def _name(self) -> str:
        return self._document.name or tr("Untitled")

    def _schedule(self) -> None:
        if not self._document.modified:
            self._forget()
        elif not self.timer.isActive():
            self.timer.start()

    def autosave(self) -> None:
        runner, project = runner_of(self._window), self._document.project
        if not self._document.modified:
            return
        if runner.is_running("autosave"):
            self.timer.start()
            return
        try:
            autosave = self._autosave = self._autosave or Autosave.create()
            autosave.path, autosave.name = self._document.path, self._document.name
        except OSError as error:
            self._warn(Refusal(compose("{cause}", cause=str(error))))
            return

        def done(_: None) -> None:
            if not self._document.modified:
                self._forget()

        runner.submit("autosave", lambda: save(project, autosave.project_file), done, self._warn, title="")

    def _warn(self, refusal: Refusal) -> None:
        if not self._warned:
            self._warned = True
            warning = msg("Automatic saving does not work, so save your project often. {cause}", cause=refusal.message)
            show_refusal(self._window, Refusal(warning))

    def _forget(self) -> None:
        self.timer.stop()
        # A running autosave calls this again once it has finished.
        if self._autosave and not runner_of(self._window).is_running("autosave"):
            self._autosave.remove()
            self._autosave = None

    def shut_down(self) -> None:
        """The window closes with the user's consent, and its jobs have stopped: no copy of the data stays behind."""
        self._forget()


def _stamp(path: Path) -> tuple[Path, int] | None:
    with suppress(OSError):
        return path, path.stat().st_mtime_ns
    return None
