"""A seeded random user of the real window. The seed fixes the choices, but not when each job ends."""

import gc
import shutil
import sys
import threading
import time
import traceback
from collections import Counter, deque
from contextlib import contextmanager
from inspect import isgenerator
from random import Random
from unittest.mock import patch

from PySide6.QtCore import QEvent, Qt, QtMsgType, qInstallMessageHandler
from PySide6.QtGui import QDesktopServices
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QWidget

from analysis.data.examples import EXAMPLES
from analysis.data.project_file import SUFFIX
from analysis.lessons.hand_in import Attempt, HandIn, save_hand_in
from analysis.lessons.reading import read_project
from analysis.lessons.sampling import sampled
from analysis.lessons.writing import save_lesson
from analysis.procedures import registry
from gui.project import recovery
from gui.project.document import Document
from gui.shell.window import MainWindow
from tests.buttons.places import tracing
from tests.buttons.wards import on_their_day
from tests.gui.stress import actions, checks, errands, files
from tests.gui.stress.holders import chains_to
from tests.gui.stress.poking import choose_in_menu, usable
from tests.gui.stress.reach import Reach
from tests.lessons.test_marking import LESSON
from tests.random_ward import write_ward
from tests.simulated_grips import write_study

# A job that takes longer is cancelled, as an impatient user would.
PATIENCE_SECONDS = 4
# The share of actions after which the user waits, and the window is checked. The others overtake running jobs.
WAITS = 0.2
# The share of compared results after which the default report is read.
REPORTS = 0.5
# The shares of turns that start a scene, while a button is unpressed and afterwards, and the transfer of a file.
SCENES, LATER_SCENES, TRANSFERS = 0.08, 0.01, 0.03


class Run:
    def __init__(self, seed, folder):
        self.random, self.folder = Random(seed), folder
        self.data_file = shutil.copyfile(EXAMPLES["lbw"].path, folder / "R&D {0}.csv")
        self.faults = []
        self.recordings = folder / "recordings"
        write_study(self.recordings, count=9)
        self.lesson, self.hand_ins = write_lab(folder)
        self.done, self.reach = Counter(), Reach()
        self.during_a_job = self.reports = self.files_read = 0
        # The window of the latest scene.
        self.stage = None
        self.awaited_files, self._errand = {}, None
        self._latest = deque(maxlen=8)

    def play(self, count):
        """Take `count` more actions, then close every window and look for what is left."""
        widgets, threads = len(QApplication.allWidgets()), set(threading.enumerate())
        documents = _count_documents()
        goal = self.done.total() + count
        with self._watching(), tracing(), on_their_day(), files.naming_commands():
            while self.done.total() < goal or self._errand:
                with self._noting_faults():
                    self._act()
                    self.turn()
                    if self.random.random() < WAITS:
                        self.check()
            with self._noting_faults():
                self._close_everything()
                assert len(QApplication.allWidgets()) <= widgets, QApplication.topLevelWidgets()
                assert _count_documents() <= documents, f"a closed project is still in memory: {chains_to(Document)}"
                assert set(threading.enumerate()) <= threads
                assert list(recovery.recovery_folder().glob("*")) == []

    def _act(self):
        popup, dialog = QApplication.activePopupWidget(), QApplication.activeModalWidget()
        projects = [each for each in MainWindow.open_windows if each.workspace]
        busy = any(each.runner.busy for each in projects)
        if self._errand:
            name, said = self._go_on()
        elif isinstance(popup, QMenu):
            name, said = "menu", choose_in_menu(self.random, popup)
        elif popup:
            name, said = "dismiss", popup.close()
        elif dialog:
            name, said = "answer", f"{type(dialog).__name__} {actions.answer(self, dialog)}"
        elif projects in ([], [self.stage]):
            name, said = "open_window", self.open_window()
        else:
            window = self.random.choice(projects)
            window.activateWindow()
            action = self._next_action(window)
            name, said = action.__name__, action(self, window)
            if isgenerator(said):
                self._errand = said
                name, said = self._go_on()
        if said is not None:
            self.done[name] += 1
            self.during_a_job += busy
            self._latest.append(f"{name} {said}")

    def _go_on(self):
        """An errand ends with its last step, with one that cannot be done, or with a fault."""
        errand, self._errand = self._errand, None
        if (said := next(errand, None)) is not None:
            self._errand = errand
        return errand.__name__, said

    def _next_action(self, window):
        """Left to chance, most of the time would go on analyses that are refused."""
        if self.random.random() < (SCENES if self.reach.lacks_buttons else LATER_SCENES):
            return errands.play_a_scene
        if self.random.random() < TRANSFERS:
            return errands.transfer
        page, roll = window.workspace.page, self.random.random()
        if not window.document.project.analyses and roll < 0.5:
            return actions.add_analysis
        if page and window.result is None and not window.runner.busy and roll < 0.4:
            return actions.start_afresh if roll < 0.3 else actions.press_a_suggestion
        return self.random.choices(list(actions.WEIGHTS), actions.WEIGHTS.values())[0]

    def ward_file(self):
        return write_ward(self.folder / "ward.csv", self.random.randrange(10**6))

    def _vacant_window(self):
        window = next((each for each in MainWindow.open_windows if not each.workspace), None) or MainWindow.new_window()
        window.resize(1366, 768)
        window.activateWindow()
        return window

    def import_file(self, path):
        self.rest()
        window = self._vacant_window()
        window.open_path(path)
        self.rest()
        for preview in usable(window, QDialog):
            QTest.keyClick(preview, Qt.Key.Key_Return)
            self.rest()
        return window

    def open_window(self):
        """A saved project, an invented ward's file, or the example of a procedure that has seldom been seen."""
        window = self._vacant_window()
        saved = sorted(self.folder.glob(f"R*{SUFFIX}"))
        if saved and self.random.random() < 0.3:
            window.open_path(path := self.random.choice(saved))
            self.rest()
            return path.name
        if self.random.random() < 0.5:
            self.import_file(self.ward_file())
            return "a ward"
        key = self.reach.analyses.least_done(self.random, list(registry.REGISTRY))
        window.open_example(registry.load(key).example)
        self.rest()
        window.new_analysis(key, registry.load(key).example_options)
        self.check()
        return key

    def turn(self):
        QApplication.processEvents()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        # As in the application, garbage is collected on this thread alone.
        gc.collect(1)
        self._read_files()
        for shown in filter(QWidget.isVisible, QApplication.topLevelWidgets()):
            self.reach.note_dialog(shown)

    def _read_files(self):
        """A format counts once its file exists."""
        for path in [each for each in self.awaited_files if each.exists()]:
            command, is_confidential = self.awaited_files.pop(path)
            self.reach.note_file(command, path)
            assert path.stat().st_size, path
            if is_confidential and path.suffix in files.LEGIBLE:
                self.files_read += 1
                files.check_names(path)

    def rest(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        self.turn()
        while not all(map(_is_at_rest, MainWindow.open_windows)):
            assert time.monotonic() < deadline + 60, "the window never comes to rest"
            if time.monotonic() > deadline:
                for window in MainWindow.open_windows:
                    window.runner.cancel("analysis")
            time.sleep(0.003)
            self.turn()

    def check(self):
        self.rest()
        window = QApplication.activeWindow()
        while window and window.parentWidget():
            window = window.parentWidget()
        window = window if window in MainWindow.open_windows else next(iter(MainWindow.open_windows), None)
        if not window or not window.workspace:
            return
        if key := checks.check_result(window, checks.check_data(window)):
            self.reach.analyses.note(key)
            self.reports += self.random.random() < REPORTS and checks.check_report(window)
        checks.check_text(window)
        checks.check_file(window.document)

    def _close_everything(self):
        self.stage = None
        while MainWindow.open_windows:
            MainWindow.open_windows[0].close_without_asking()
        QApplication.closeAllWindows()
        QApplication.clipboard().clear()
        for _ in range(2):
            self.turn()
            gc.collect()

    def _note(self, fault):
        self.faults.append(f"After action {self.done.total()}: {' | '.join(self._latest)}\n{fault}")

    @contextmanager
    def _noting_faults(self):
        try:
            yield
        except Exception:
            self._note(traceback.format_exc())
            self.done["fault"] += 1

    @contextmanager
    def _watching(self):
        def warned(kind, context, text):
            if kind != QtMsgType.QtDebugMsg and "This plugin does not support" not in text:
                self._note(f"Qt: {text}\n{''.join(traceback.format_stack(limit=6))}")

        hooks = sys.excepthook, threading.excepthook, sys.unraisablehook
        sys.excepthook = lambda kind, error, trace: self._note("".join(traceback.format_exception(error)))
        threading.excepthook = sys.unraisablehook = lambda raised: sys.excepthook(None, raised.exc_value, None)
        handler = qInstallMessageHandler(warned)
        # Nothing may be opened outside the window.
        viewers = patch.object(QDesktopServices, "openUrl")
        viewers.start()
        try:
            yield
        finally:
            viewers.stop()
            qInstallMessageHandler(handler)
            sys.excepthook, threading.excepthook, sys.unraisablehook = hooks


def write_lab(folder):
    """A teacher's lesson, and a folder with one hand-in of it."""
    lesson, box = folder / "lab.toml", folder / "class"
    box.mkdir()
    save_lesson(LESSON, whole := read_project(LESSON, lesson), lesson)
    given = HandIn(format=1, student="R&D {0}", lesson=LESSON, attempts=(Attempt(), Attempt()))
    save_hand_in(given, sampled(whole, LESSON, given.student), box / "first.handin")
    return lesson, box


def _count_documents():
    return sum(type(each) is Document for each in gc.get_objects())


def _is_at_rest(window):
    page = window.workspace and window.workspace.page
    return not window.runner.busy and (not page or page.pane.is_drawn)
