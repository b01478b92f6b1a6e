"""The checks that go through the window."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from time import monotonic
from typing import cast

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication, QMessageBox

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.procedures import registry
from analysis.results.result import Result
from gui.self_test.check import Check, Failure, expect
from gui.shell.window import MainWindow
from gui.startup.application import Application

PATIENCE_S = 180
POLL_MS = 5


class Driver:
    def __init__(self, application: Application, scratch: Path) -> None:
        # Exceptions that reached Qt's event loop, where a user would have seen the crash dialog.
        self.faults: list[BaseException] = []
        self._scratch = scratch
        application.setQuitOnLastWindowClosed(False)
        self._window = application.start(None)

    def checks(self) -> Iterator[Check]:
        yield Check(msg("The window opens"), self._opens)
        for entry in registry.ENTRIES:
            yield Check(entry.title, partial(self._draws, entry.key))
        yield Check(msg("A project is saved and opens again"), self._project_returns)

    def close(self) -> None:
        for window in list(MainWindow.open_windows):
            window.close_without_asking()
        _pause(POLL_MS)

    def _opens(self) -> None:
        self._wait(lambda: self._window.windowHandle().isExposed())
        # The start-up's background imports begin once the start page is painted.
        _pause(200)
        self._window.open_example("lbw")
        self._wait(lambda: self._window.workspace is not None)
        expect(len(self._window.document.table), 189)
        if workspace := self._window.workspace:
            for index in range(workspace.tabs.count()):
                workspace.tabs.setCurrentIndex(index)
                workspace.grab()
        self._wait()

    def _draws(self, key: str) -> Result:
        procedure = registry.load(key)
        self._start_afresh()
        self._window.open_example(procedure.example)
        self._wait()
        self._window.new_analysis(key, procedure.example_options)
        self._wait()
        result, workspace = self._window.result, self._window.workspace
        page = workspace.page if workspace else None
        if result is None or page is None:
            # The window shows a refusal, which this raises.
            procedure.run(self._window.document.analysed, procedure.example_options)
            raise Failure(msg("The window showed no result."))
        for block in result.blocks():
            view = page.pane.reveal(block.key)
            self._wait(lambda: page.pane.is_drawn)
            view.grab()
        self._wait()
        return result

    def _project_returns(self) -> None:
        title = self._draws("logistic").title
        before = self._window.document.project.analyses
        path = self._scratch / "Étude d’essai.clinistat"
        self._window.saver.save_to(path)
        self._wait()
        self._start_afresh()
        self._window.open_path(path)
        self._wait(lambda: self._window.result is not None)
        expect(self._window.document.project.analyses, before)
        expect(cast(Result, self._window.result).title, title)

    def _start_afresh(self) -> None:
        self.close()
        self._window = MainWindow.new_window()

    def _wait(self, condition: Callable[[], bool] = lambda: True) -> None:
        """Until no job runs and the condition holds."""
        deadline = monotonic() + PATIENCE_S
        while True:
            _pause(POLL_MS)
            self._raise_what_went_wrong()
            if not self._window.runner.busy and condition():
                return
            if monotonic() > deadline:
                raise Failure(msg("It had not finished after {seconds} seconds.", seconds=PATIENCE_S))

    def _raise_what_went_wrong(self) -> None:
        if self.faults:
            first = self.faults[0]
            self.faults.clear()
            raise Failure(first.message) if isinstance(first, Refusal) else first
        for widget in QApplication.topLevelWidgets():
            if isinstance(widget, QMessageBox) and widget.isVisible():
                widget.close()
                raise Failure(widget.text())


def _pause(milliseconds: int) -> None:
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()
