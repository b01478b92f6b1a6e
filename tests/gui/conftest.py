"""Every test of the window gets its own settings and autosave folder, and fails if it leaks a widget or a thread."""

import gc
import threading

import pytest
from PySide6.QtCore import QEvent, QSettings
from PySide6.QtWidgets import QApplication

from gui.project import recovery
from gui.shell import crash_dialog
from gui.shell.window import MainWindow
from gui.widgets import preferences, theme
from tests.gui.user import User


@pytest.fixture(scope="session")
def styled_app(qapp):
    qapp.setStyle("Fusion")
    theme.apply(qapp, "light")
    # Collections then skip the libraries, which are all imported by now.
    gc.freeze()
    return qapp


@pytest.fixture(autouse=True)
def isolated(styled_app, tmp_path, monkeypatch):
    QSettings.setPath(QSettings.Format.IniFormat, QSettings.Scope.UserScope, str(tmp_path / "settings"))
    preferences.store().setValue("language", "en")
    monkeypatch.setattr(recovery, "recovery_folder", lambda: tmp_path / "recovery")
    monkeypatch.setattr(crash_dialog, "log_path", lambda: tmp_path / "log" / "clinistat.log")
    look = theme.colours(), styled_app.font()
    # As in the application, garbage is collected on the GUI thread alone.
    gc.disable()
    yield
    # What Python put on the offscreen clipboard would be destroyed after Python itself, and crash the exit.
    QApplication.clipboard().clear()
    delete_discarded()
    gc.enable()
    gc.collect()
    preferences.store().setValue("language", "en")
    preferences.apply_language()
    if look != (theme.colours(), styled_app.font()):
        theme.apply(styled_app, "light")


def delete_discarded():
    QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(isolated, qtbot):
    """A main window at 1366×768, on the start page."""
    widgets, threads = set(QApplication.topLevelWidgets()), set(threading.enumerate())
    main = MainWindow()
    main.resize(1366, 768)
    with qtbot.waitExposed(main):
        main.show()
    main.activateWindow()
    yield main
    for each in list(MainWindow.open_windows):
        each.close_without_asking()
    delete_discarded()
    gc.collect()
    delete_discarded()
    assert [each for each in QApplication.topLevelWidgets() if each not in widgets] == []
    assert [each for each in threading.enumerate() if each not in threads and each.name == "job"] == []


@pytest.fixture
def gate():
    """A job that goes through `held` waits until the test calls `set`."""
    opened = threading.Event()
    opened.held = lambda work: lambda *arguments, **named: opened.wait(20) and work(*arguments, **named)
    yield opened
    opened.set()


@pytest.fixture
def user(window, qtbot):
    """Clicks and keys on `window`."""
    return User(window, qtbot)
