"""A ward's file with names in it, from the import to what leaves the window."""

from pathlib import Path

import numpy as np
import pandas as pd

from analysis.data.project import replay
from analysis.data.project_file import load
from analysis.data.readers import read_table
from gui.importing import exporting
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
