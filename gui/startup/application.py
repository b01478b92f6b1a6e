"""What the whole process does once: Qt's set-up, garbage collection, the crash hook and the warming of imports."""

import signal
import sys
from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QTimer
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication

from analysis.core import interpreter
from gui.shell import opening
from gui.shell.crash import CrashReporter
from gui.shell.warming import start_warming
from gui.shell.window import MainWindow
from gui.widgets import preferences
from gui.widgets.theme import icon

WINDOWS_APP_ID = "Clinistat.Clinistat"
GC_INTERVAL_MS = 500
# Long enough for the start page to be painted before the imports compete with it.
START_PAGE_MS = 200


class Application(QApplication):
    def __init__(self) -> None:
        interpreter.set_for_the_window()
        if sys.platform == "win32" and Path(sys.executable).stem.lower().startswith("python"):
            from ctypes import windll

            # Otherwise the taskbar shows Python's icon. The installed Clinistat.exe has an identity of its own.
            windll.shell32.SetCurrentProcessExplicitAppUserModelID(WINDOWS_APP_ID)
        # macOS announces each argument as a file to open, and Qt ignores only those that it was given too.
        arguments = sys.argv if sys.platform == "darwin" else sys.argv[:1]
        # `setStyle` would make PySide load QStyle's many enumerations before the start page.
        super().__init__([*arguments, "-style", "Fusion"])
        self.setApplicationName("Clinistat")
        self.setWindowIcon(icon("clinistat"))
        preferences.apply_language()
        preferences.apply_theme()
        self.styleHints().colorSchemeChanged.connect(preferences.follow_system_theme)
        self.reporter = CrashReporter(self)
        self.reporter.fault_met.connect(self._put_work_aside)
        sys.excepthook = self.reporter.hook
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        self._collector = QTimer(self, interval=GC_INTERVAL_MS)
        self._collector.timeout.connect(self._collect)
        self._window_count = 0

    def _collect(self) -> None:
        before, self._window_count = self._window_count, len(MainWindow.open_windows)
        # A closed project may be large, and Python's schedule could leave it in memory for many minutes.
        interpreter.collect(everything=self._window_count < before)

    def start(self, path: Path | None) -> MainWindow:
        window = MainWindow.new_window()
        QTimer.singleShot(0 if path else START_PAGE_MS, window, lambda: self._carry_on(window, path))
        return window

    def _carry_on(self, window: MainWindow, path: Path | None) -> None:
        from gui.project.recovery import offer_recovery

        start_warming(self)
        self._collector.start()
        offer_recovery(window, partial(opening.recover, window))
        if path:
            window.open_path(path)

    def _put_work_aside(self) -> None:
        for window in MainWindow.open_windows:
            if window.workspace:
                window.saver.autosave()

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            window = (MainWindow.open_windows or [MainWindow.new_window()])[-1]
            opening.open_path(window, Path(event.file()))
            return True
        return super().event(event)
