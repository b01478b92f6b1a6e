import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox

from analysis.data import steps as s
from analysis.data.project import Project, replay
from analysis.data.project_file import load, save
from analysis.reports.text import result_text
from gui.project import recovery
from gui.shell import opening
from tests.prepare.ward import shown, ward

EDIT = s.EditCells(name="age", rows=(0,), values=(35.0,))


def answer(user, text):
    user.wait()
    user.press(text, next(box for box in user.window.findChildren(QMessageBox) if box.isVisible()))


def save_as(user, path):
    picker = next(each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    user.type(picker.findChild(QLineEdit, "fileNameEdit"), str(path))


def autosaves():
    return list(recovery.recovery_folder().glob("*/*.clinistat"))


def test_a_saved_project_reopens_to_the_same_result(user, tmp_path):
    user.open_example("lbw")
    user.window.document.apply(EDIT, s.SetFilter(name="adults", formula="age >= 18"))
    before = result_text(user.analyse("logistic", {"outcome": "low", "terms": ["age"]}), "en")
    user.menu("File", "Save")
    save_as(user, tmp_path / "thesis")
    user.wait()
    assert not user.window.document.modified
    user.window.document.reset(Project(ward()))
    user.window.saver.open(tmp_path / "thesis.clinistat")
    user.wait()
    user.window.workspace.show_analysis(user.window.document.project.analyses[0].id)
    assert result_text(user.wait(), "en") == before


def test_closing_asks_and_a_failed_save_keeps_the_window_open(user, tmp_path, qtbot):
    user.open_table(ward())
    document = user.window.document
    document.apply(EDIT)
    user.window.close()
    answer(user, "Cancel")
    document.path = tmp_path / "gone" / "ward.clinistat"
    user.window.close()
    answer(user, "Save")
    answer(user, "OK")
    assert user.window.isVisible() and document.modified
    document.path = path = tmp_path / "ward.clinistat"
    user.window.close()
    answer(user, "Save")
    qtbot.waitUntil(lambda: not type(user.window).open_windows)
    assert shown(replay(load(path)).table["age"])[0] == "35"


def test_saving_takes_the_cell_being_typed(user, tmp_path):
    user.open_table(ward())
    user.window.document.path, view = tmp_path / "ward.clinistat", user.window.workspace.data_tab.view
    view.setFocus()
    view.setCurrentIndex(view.model().index(0, 1))
    user.key(Qt.Key.Key_9)
    user.key(Qt.Key.Key_S, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert shown(replay(load(tmp_path / "ward.clinistat")).table["age"])[0] == "9"


def test_a_file_changed_by_someone_else_is_not_overwritten_unasked(user, tmp_path):
    path = tmp_path / "shared.clinistat"
    save(Project(ward()), path)
    user.window.open_path(path)
    user.wait()
    save(Project(ward(), notes="A colleague’s"), path)
    user.window.document.apply(EDIT)
    user.menu("File", "Save")
    answer(user, "Cancel")
    assert load(path).notes == "A colleague’s"


def test_recovered_work_does_not_overwrite_newer_work_unasked(user, tmp_path):
    autosave = recovery.Autosave.create()
    autosave.path = path = tmp_path / "thesis.clinistat"
    save(Project(ward()), autosave.project_file)
    os.utime(autosave.project_file, (0, 0))
    save(Project(ward(), notes="Since the crash"), path)
    opening.recover(user.window, autosave)
    user.wait()
    user.menu("File", "Save")
    answer(user, "Cancel")
    assert load(path).notes == "Since the crash"


def test_autosaves_are_private_separate_and_removed(user, qtbot):
    user.open_table(ward())
    other = user.window.new_window()
    other.document.reset(Project(ward(), notes="other"))
    for window, age in ((user.window, 35.0), (other, 36.0)):
        window.saver.timer.setInterval(0)
        window.document.apply(s.EditCells(name="age", rows=(0,), values=(age,)))
    qtbot.waitUntil(lambda: len(autosaves()) == 2 and not other.runner.busy)
    found = {project.notes: shown(replay(project).table["age"])[0] for project in map(load, autosaves())}
    assert found == {"": "35", "other": "36"}
    assert sys.platform == "win32" or all(path.parent.stat().st_mode & 0o077 == 0 for path in autosaves())
    assert recovery.abandoned_autosaves() == []
    other.close_without_asking()
    assert len(autosaves()) == 1
    user.window.document.undo_stack.undo()
    user.wait()
    assert list(recovery.recovery_folder().iterdir()) == []


@pytest.mark.parametrize("choice", ["Recover", "Later", "Delete it"])
def test_after_a_crash_the_work_is_offered(user, tmp_path, choice):
    script = (
        "import os, pathlib, sys; from gui.project import recovery\n"
        "recovery.recovery_folder = lambda: pathlib.Path(sys.argv[1])\n"
        "kept = recovery.Autosave.create(); kept.path = pathlib.Path(sys.argv[2])\n"
        "print(kept.project_file, flush=True); os._exit(9)"
    )
    command = [sys.executable, "-c", script, recovery.recovery_folder(), tmp_path / "thesis.clinistat"]
    crashed = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    save(Project(ward(), steps=(EDIT,)), Path(crashed.stdout.strip()))
    recovery.offer_recovery(user.window, lambda autosave: opening.recover(user.window, autosave))
    assert "“thesis”" in user.window.findChild(QMessageBox).text()
    answer(user, choice)
    user.wait()
    if choice == "Recover":
        document = user.window.document
        assert shown(document.table["age"])[0] == "35" and document.modified and len(autosaves()) == 1
        user.menu("File", "Save")
        user.wait()
        assert load(tmp_path / "thesis.clinistat").steps == (EDIT,)
    assert len(autosaves()) == (choice == "Later")


@pytest.mark.parametrize(("origin", "name"), [("ward 2026.xlsx", "“ward 2026”"), ("", "“Untitled”")])
def test_work_that_was_never_saved_is_offered_under_the_name_of_its_data(user, origin, name):
    user.window.document.reset(Project(ward(), origin))
    user.window.document.apply(EDIT)
    user.window.saver.autosave()
    user.wait()
    (kept,) = autosaves()
    shutil.copytree(kept.parent, kept.parent.with_name("crashed"), ignore=shutil.ignore_patterns("lock"))
    recovery.offer_recovery(user.window, print)
    assert name in user.window.findChild(QMessageBox).text()
    answer(user, "Delete it")


def crashed_autosave(path):
    autosave = recovery.Autosave.create()
    autosave.path = path
    save(Project(ward(), notes="Recovered"), autosave.project_file)
    autosave.release()
    return autosave


@pytest.mark.parametrize("left", [b"", bytes(60)])
def test_a_lock_that_a_power_cut_emptied_hides_nothing(tmp_path, left):
    folder = crashed_autosave(tmp_path / "thesis.clinistat").folder
    (folder / "lock").write_bytes(left)
    (found,) = recovery.abandoned_autosaves()
    assert found.folder == folder and recovery.abandoned_autosaves() == []


@pytest.mark.parametrize("state", ["opening", "open", "changed"])
def test_recovering_an_open_project_never_gives_two_windows_on_it(user, window, tmp_path, qtbot, state):
    save(Project(ward()), path := tmp_path / "thesis.clinistat")
    autosave = crashed_autosave(path)
    window.open_path(path)
    if state != "opening":
        user.wait()
    if state == "changed":
        window.document.set_notes("Typed since")
    opening.recover(window, autosave)
    window.open_path(path)
    qtbot.waitUntil(lambda: not any(each.runner.busy for each in window.open_windows))
    held = [(each.document.path, each.document.project.notes) for each in window.open_windows]
    assert held == ([(path, "Typed since"), (None, "Recovered")] if state == "changed" else [(path, "Recovered")])
