import os
import subprocess
import sys

import pytest
from PySide6.QtCore import QMimeData, Qt, QUrl
from PySide6.QtWidgets import QApplication

from analysis.data.examples import EXAMPLES
from analysis.data.project import Project
from analysis.data.project_file import save
from gui.shell import crash_dialog
from gui.shell.crash import CrashReporter
from gui.shell.window import MainWindow
from gui.startup import linux_libraries
from gui.widgets import preferences
from tests.catalogue import ROOT

START_PAGE = """
import sys
import analysis.core.text
from gui.startup.application import Application
from gui.shell.window import MainWindow
application = Application()
MainWindow.new_window().grab()
print(analysis.core.text.current_language(), analysis.core.text._entries.cache_info().currsize)
print(sorted({"numpy", "pandas", "pyqtgraph", "gui.shell.workspace"} & set(sys.modules)))
"""
OPEN_AT_START = """
import sys, threading
from pathlib import Path
from PySide6.QtCore import QSettings
from gui.project import recovery
from gui.shell import warming
from gui.startup.application import Application
from gui.shell.window import MainWindow
QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, sys.argv[1])
recovery.recovery_folder = lambda: Path(sys.argv[1], "recovery")
application = Application()
window = MainWindow.new_window()
warming.start_warming(application)
window.open_example("lbw")
start = window.start
def start_and_analyse(project):
    print("gui.reports" in sys.modules, "imports" in [thread.name for thread in threading.enumerate()])
    start(project).new_analysis("missing_data")
window.start = start_and_analyse
while not window.result:
    application.processEvents()
window.close_without_asking()
print(len(window.document.project.analyses), *(thread.name for thread in threading.enumerate()))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="sets the system's language through the environment")
def test_the_start_page_follows_the_system_language_and_loads_nothing_heavy(tmp_path):
    french = {"LANGUAGE": "fr", "LC_ALL": "fr_FR.UTF-8", "XDG_CONFIG_HOME": str(tmp_path)}
    ran = subprocess.run(
        [sys.executable, "-c", START_PAGE],
        cwd=ROOT,
        env=os.environ | french,
        capture_output=True,
        text=True,
        check=True,
    )
    assert ran.stdout.splitlines() == ["fr 1", "[]"]


def test_what_is_opened_at_once_waits_for_the_imports(tmp_path):
    ran = subprocess.run(
        [sys.executable, "-c", OPEN_AT_START, tmp_path],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    )
    assert ran.stdout.splitlines() == ["True False", "1 MainThread"]


@pytest.mark.parametrize(
    ("family", "advice"),
    [
        ("debian", "sudo apt install libegl1 libxcb-cursor0"),
        ("fedora", "sudo dnf install mesa-libEGL xcb-util-cursor"),
        (None, "libEGL.so.1, libxcb-cursor.so.0"),
    ],
)
def test_absent_libraries_give_the_install_line(monkeypatch, family, advice):
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.setattr(linux_libraries, "_loads", lambda name: name not in ("libEGL.so.1", "libxcb-cursor.so.0"))
    monkeypatch.setattr(linux_libraries, "_family", lambda: family)
    assert advice in linux_libraries.obstacle()


def test_no_display_is_said_plainly(monkeypatch):
    monkeypatch.setattr(linux_libraries, "_loads", lambda name: True)
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcb")
    monkeypatch.delenv("DISPLAY", raising=False)
    assert "no display" in linux_libraries.obstacle()
    monkeypatch.setenv("DISPLAY", ":0")
    assert linux_libraries.obstacle() is None


def test_a_dropped_project_opens_and_joins_the_recent_files(window, user, tmp_path):
    path = tmp_path / "R&D été.clinistat"
    save(Project(EXAMPLES["lbw"].read()), path)
    dropped = QMimeData()
    dropped.setUrls([QUrl.fromLocalFile(str(path))])
    user.drop(dropped, window)
    user.wait()
    assert len(window.document.table) == 189 and preferences.recent_files() == [path]
    window.open_path(path)
    assert MainWindow.open_windows == [window]
    assert MainWindow.new_window().content.recent.list.item(0).text() == path.name


def test_a_second_project_gets_its_own_window(window, user):
    examples = window.content.examples.list
    examples.setFocus()
    user.key(Qt.Key.Key_Home)
    user.key(Qt.Key.Key_Return)
    user.wait()
    user.open_example("sleep")
    first, second = MainWindow.open_windows
    assert (len(first.document.table), len(second.document.table)) == (189, 20)


def test_a_fault_is_shown_once_logged_and_loses_no_work(window, user, qtbot, monkeypatch):
    user.open_example("lbw")
    window.document.set_notes("unsaved")
    reporter = CrashReporter(window)
    monkeypatch.setattr(sys, "excepthook", reporter.hook)
    for slot in "ab":
        window.runner.submit(slot, lambda: 1 / 0, print, title="")
    user.wait()
    qtbot.waitUntil(
        lambda: crash_dialog.log_path().exists() and crash_dialog.log_path().read_text().count("Traceback") == 2
    )
    user.click(reporter.dialog.copy_button)
    assert "ZeroDivisionError" in QApplication.clipboard().text()
    assert sum(isinstance(each, crash_dialog.CrashDialog) for each in QApplication.topLevelWidgets()) == 1
    user.press("Close", reporter.dialog)
    assert window.document.project.notes == "unsaved" and window.isVisible()
