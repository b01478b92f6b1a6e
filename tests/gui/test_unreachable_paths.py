"""Paths that are typed in full, or that the system refuses, end in a result or a message, never in a fault."""

import os

import pytest
from PySide6.QtWidgets import QApplication, QFileDialog, QLineEdit, QMessageBox

from gui.widgets import preferences
from gui.widgets.open_dialog import Mode, ask_what_to_open


@pytest.fixture
def share(tmp_path, monkeypatch):
    """A folder whose session has lapsed: the system refuses even to say what is in it."""
    folder, stat = tmp_path / "share", os.stat

    def refusing(path, **named):
        if str(path).startswith(str(folder)):
            raise PermissionError(13, "Permission denied")
        return stat(path, **named)

    monkeypatch.setattr(os, "stat", refusing)
    return folder


def test_the_dialogs_start_elsewhere_when_the_last_folder_is_out_of_reach(user, window, share):
    user.open_example("lbw")
    preferences.remember(share / "ward.csv")
    window.document.path = share / "thesis.clinistat"
    for entry in (("File", "Open a file…"), ("File", "Save as…"), ("Data", "Replace the data…")):
        user.menu(*entry)
        dialog = QApplication.activeModalWidget()
        assert isinstance(dialog, QFileDialog) and dialog.directory().path() != str(share)
        dialog.reject()


@pytest.mark.parametrize("name", ["ward.csv", "ward.xlsx", "thesis.clinistat", "first.toml", "x" * 300 + ".clinistat"])
def test_a_recent_file_out_of_reach_gets_a_message(user, window, share, name):
    window.open_path((share if len(name) < 100 else share.parent) / name)
    user.wait()
    assert name in window.findChild(QMessageBox).text()


@pytest.mark.parametrize("mode", [Mode.Directory, Mode.ExistingFile, Mode.ExistingFiles])
@pytest.mark.parametrize("is_active", [True, False])
def test_a_typed_path_is_given_once(user, window, tmp_path, qtbot, mode, is_active):
    (folder := tmp_path / "recordings").mkdir()
    (tmp_path / "elsewhere").mkdir()
    (folder / "P1.csv").touch()
    wanted, given = folder if mode == Mode.Directory else folder / "P1.csv", []
    start = tmp_path / "elsewhere"
    ask_what_to_open(window, "", "", lambda *paths: given.append(paths), mode, start)
    qtbot.wait(50)
    dialog = QApplication.activeModalWidget()
    (dialog if is_active else window).activateWindow()
    QApplication.processEvents()
    user.type(dialog.findChild(QLineEdit, "fileNameEdit"), str(wanted))
    assert given == [(wanted,)]
