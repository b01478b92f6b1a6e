"""A ward's file with names in it, from the import to what leaves the window."""

from pathlib import Path

import numpy as np
import pandas as pd
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from analysis.data.cells import cells_of
from analysis.data.project import replay
from analysis.data.project_file import load
from analysis.data.readers import read_table
from analysis.data.table import make_table
from gui.grid.view import GridView
from gui.importing import exporting, import_file
from gui.importing.preview import PreviewDialog
from gui.prepare.replace_dialog import ReplaceDialog
from gui.prepare.second_file import replace_with_file
from gui.reports import shared_copy
from gui.shell import crash_dialog
from gui.variables import VariablesTab

NAMED = Path(__file__).parents[1] / "prepare" / "exports" / "names-and-comments.csv"


def saving_to(monkeypatch, module, path):
    monkeypatch.setattr(module, "ask_where_to_save", lambda parent, title, name, formats, write, folder: write(path))


def test_the_user_changes_what_identifies_a_person(window, user):
    user.open_table(read_table(NAMED))
    window.workspace.tabs.setCurrentIndex(1)
    user.wait()
    tab = window.findChild(VariablesTab)
    user.click_item(tab.view, "name")
    user.screenshot("identifying")
    assert tab.panel.identifying.isChecked()
    user.click(tab.panel.identifying)
    user.wait()
    assert window.document.table["name"].identifying is False
    window.document.undo_stack.undo()
    assert window.document.table["name"].identifying and tab.panel.identifying.isChecked()


def test_a_de_identified_copy_and_a_dictionary(window, user, monkeypatch, tmp_path):
    user.open_table(table := read_table(NAMED))
    saving_to(monkeypatch, shared_copy, tmp_path / "copy.clinistat")
    user.menu("File", "Save a de-identified copy…")
    dialog = window.findChild(shared_copy.SharedCopyDialog)
    assert "Removed: name, birth date, comment." in user.words(dialog)
    user.press("Save the copy…", dialog)
    user.wait()
    copy = replay(load(tmp_path / "copy.clinistat")).table
    assert copy.names == ["id", "age", "crp", "died"] and window.document.path is None
    np.testing.assert_array_equal(copy["crp"].values, table["crp"].values)
    saving_to(monkeypatch, exporting, tmp_path / "dictionary.csv")
    user.menu("Data", "Export a data dictionary…")
    user.wait()
    assert pd.read_csv(tmp_path / "dictionary.csv")["Name"].tolist() == table.names


def test_the_log_of_faults_quotes_no_cell(isolated):
    cell = "".join(["Zor", "marn"])
    try:
        float(cell)
    except ValueError as error:
        assert crash_dialog.log(error)
    written = crash_dialog.log_path().read_text()
    assert "ValueError" in written and "float(cell)" in written and cell not in written


def test_the_preview_says_what_identifies_a_person(window, user):
    import_file(window, NAMED, print)
    user.wait()
    dialog = window.findChild(PreviewDialog)
    assert "kept out of reports: id, name, birth date, comment." in user.words(dialog)
    dialog.reject()


def test_deleted_names_leave_the_automatic_save_and_come_back_on_undo(window, user, tmp_path):
    user.open_table(read_table(NAMED))
    window.workspace.tabs.setCurrentIndex(1)
    user.wait()
    tab = window.findChild(VariablesTab)
    user.click_item(tab.view, "name")
    user.press("Delete", tab)
    user.wait()
    window.saver.autosave()
    user.wait()
    (kept,) = tmp_path.glob("recovery/*/autosave.clinistat")
    assert not load(kept).source["name"].levels and "name" not in replay(load(kept)).table
    window.document.undo_stack.undo()
    assert cells_of(window.document.table["name"])[0] == "Zormarn"


def test_pasted_ditto_marks_keep_each_patient_on_their_row(window, user):
    user.open_table(make_table(state=["?"] * 6))
    grid, lines = window.findChild(GridView), ["stable", '"', "relapse", '"', "died", "stable"]
    QApplication.clipboard().setText("\r\n".join(lines))
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(0, 0))
    user.key(Qt.Key.Key_V, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    assert list(cells_of(window.document.table["state"])) == lines


def test_februarys_export_keeps_the_death_on_its_patient(window, user):
    window.document.reset(load(NAMED.with_name("january.clinistat")))
    before = window.document.table
    replace_with_file(window, window.document, NAMED.with_name("february.csv"))
    user.wait()
    dialog = window.findChild(ReplaceDialog)
    assert "Every step can be reapplied." in user.words(dialog)
    user.press("Replace", dialog)
    for name in ("age", "died"):
        assert cells_of(window.document.table[name]) == cells_of(before[name])[1:]
