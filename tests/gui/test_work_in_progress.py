"""Nothing is lost by closing the window, or by carrying on, while a job runs."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from analysis.data import steps as s
from analysis.data.examples import EXAMPLES
from analysis.data.project_file import load
from analysis.data.readers import read_table
from gui.builder import external_data, new_curves
from gui.importing import exporting
from gui.importing.preview import PreviewDialog
from gui.plots import view
from gui.project import background
from gui.reports import ExportDialog, dialog
from gui.shell.window import MainWindow
from gui.shell.workspace import RESULTS, VARIABLES
from tests.gui.test_curves_job import PEOPLE, write_squeezes
from tests.gui.test_preparing import pick_file
from tests.prepare.ward import shown, ward

MODEL = {"outcome": "low", "terms": ["age", "lwt"]}


def export_the_data(user, path):
    user.menu("Data", "Export the data…")
    pick_file(user, path)


def export_a_report(user, path):
    user.menu("File", "Export a report…")
    user.window.findChild(ExportDialog).export_to(path)


def save_a_figure(user, path):
    user.block("roc").figure.save_to(path)


@pytest.mark.parametrize(
    ("export", "module", "writer", "name"),
    [
        (export_the_data, exporting, "export_table", "data.xlsx"),
        (export_a_report, dialog, "export_report", "report.html"),
        (save_a_figure, view, "save_figure", "roc.png"),
    ],
)
def test_quitting_waits_for_an_export(user, qtbot, gate, monkeypatch, tmp_path, export, module, writer, name):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    user.window.document.undo_stack.setClean()
    monkeypatch.setattr(module, writer, gate.held(getattr(module, writer)))
    export(user, tmp_path / name)
    MainWindow.close_all()
    assert user.window.isVisible() and "will close" in user.window.statusBar().currentMessage()
    gate.set()
    qtbot.waitUntil(lambda: not MainWindow.open_windows, timeout=60_000)
    assert (tmp_path / name).stat().st_size


def test_closing_twice_during_an_export_asks_once_about_unsaved_work(user, gate, monkeypatch, tmp_path):
    user.open_example("lbw")
    user.window.document.set_notes("unsaved")
    monkeypatch.setattr(exporting, "export_table", gate.held(exporting.export_table))
    export_the_data(user, tmp_path / "data.xlsx")
    assert not user.window.close() and not user.window.close()
    gate.set()
    user.wait()
    assert len(user.window.findChildren(QMessageBox)) == 1 and (tmp_path / "data.xlsx").exists()


def test_the_window_stays_open_to_say_that_an_export_failed(user, gate, monkeypatch, tmp_path):
    user.open_example("lbw")
    (folder := tmp_path / "key").mkdir()
    monkeypatch.setattr(exporting, "export_table", gate.held(exporting.export_table))
    export_the_data(user, folder / "data.xlsx")
    user.window.close()
    folder.rmdir()
    gate.set()
    user.wait()
    assert user.window.isVisible() and "data.xlsx" in user.words()


@pytest.fixture
def slow_ward(user, gate, monkeypatch):
    """Changes of the data wait for the gate, as they would take time on a large table."""
    user.open_table(ward())
    monkeypatch.setattr(background, "INSTANT_CELLS", 0)
    monkeypatch.setattr(background, "outcome", gate.held(background.outcome))
    grid = user.window.workspace.data_tab.view
    grid.setFocus()
    grid.setCurrentIndex(grid.model().index(0, 1))
    return user.window.document


def type_keys(user, keys):
    for key in keys:
        user.key(Qt.Key.Key_Return if key == "\n" else key)


def test_typing_goes_on_while_earlier_cells_are_entered(user, gate, slow_ward):
    type_keys(user, "41\n42\n4")
    gate.set()
    user.wait()
    type_keys(user, "3\n")
    user.wait()
    assert shown(slow_ward.table["age"])[:3] == ["41", "42", "43"]


def test_undo_saving_and_closing_wait_for_the_cells_typed(user, qtbot, gate, slow_ward, tmp_path):
    type_keys(user, "41\n42\n")
    background.move_in_history(user.window, slow_ward, -1)
    user.window.saver.save_to(path := tmp_path / "ward.clinistat")
    assert not user.window.close()
    gate.set()
    qtbot.waitUntil(lambda: not MainWindow.open_windows)
    assert load(path).steps == (s.EditCells(name="age", rows=(0,), values=(41.0,)),)


def test_cancelling_one_change_keeps_the_typing_and_the_save_behind_it(user, gate, slow_ward, tmp_path):
    type_keys(user, "41\n42\n")
    user.window.saver.save_to(path := tmp_path / "ward.clinistat")
    user.window.job_status.cancel.click()
    gate.set()
    user.wait()
    assert load(path).steps == (s.EditCells(name="age", rows=(1,), values=(42.0,)),)


def test_a_cell_typed_behind_a_deletion_does_not_land_on_another_patient(user, gate, slow_ward):
    user.window.workspace.data_tab.editing.delete_rows()
    type_keys(user, "41\n")
    gate.set()
    user.wait()
    assert shown(slow_ward.table["age"]) == shown(ward()["age"])[1:] and "changed in the meantime" in user.words()


def test_a_refused_change_does_not_hold_back_the_next(user, gate, slow_ward):
    background.change_data(user.window, slow_ward, lambda: [s.Rename(name="age", to="id")])
    type_keys(user, "41\n")
    gate.set()
    user.wait()
    assert shown(slow_ward.table["age"])[0] == "41" and len(user.window.findChildren(QMessageBox)) == 1


def test_a_label_is_typed_while_the_variable_is_renamed(user, gate, slow_ward):
    user.window.workspace.tabs.setCurrentIndex(VARIABLES)
    tab = user.window.workspace.variables_tab
    tab.select("age")
    user.type(tab.panel.name, "years")
    tab.panel.label.setFocus()
    tab.panel.label.selectAll()
    QTest.keyClicks(QApplication.focusWidget(), "At entry")
    gate.set()
    user.wait()
    type_keys(user, "\n")
    user.wait()
    assert slow_ward.table["years"].label == "At entry"


def rename_while_loading(user, gate, old, new):
    user.window.workspace.tabs.setCurrentIndex(VARIABLES)
    user.window.document.apply(s.Rename(name=old, to=new))
    gate.set()
    user.wait()
    user.window.workspace.tabs.setCurrentIndex(RESULTS)
    return user.wait()


def test_external_data_follow_a_renaming_made_while_they_load(user, gate, monkeypatch):
    user.open_table(read_table(EXAMPLES["lbw"].path))
    user.analyse("logistic", MODEL)
    monkeypatch.setattr(external_data, "take_external", gate.held(external_data.take_external))
    user.unfold("external")
    user.press("Choose a file…")
    pick_file(user, EXAMPLES["lbw"].path)
    user.visible(PreviewDialog).accept()
    user.qtbot.waitUntil(lambda: user.window.runner.is_running(user.builder.editors["external"]))
    result = rename_while_loading(user, gate, "age", "years")
    assert user.page.options.terms == ("years", "lwt") and "years" in user.page.options.external.names
    assert result["external"].rows


def test_new_curves_keep_a_renaming_made_while_they_load(user, gate, monkeypatch, tmp_path):
    user.open_example("grips")
    user.analyse("curve_classification", {"id": "id", "group": "diagnosis", "repeats": 1})
    monkeypatch.setattr(new_curves, "read_new_curves", gate.held(new_curves.read_new_curves))
    write_squeezes(tmp_path, "Martin", PEOPLE[0][-1])
    user.press("Add recordings…")
    pick_file(user, tmp_path / "Martin_1.csv")
    rename_while_loading(user, gate, "diagnosis", "disease")
    assert user.page.options.group == "disease" and len(user.page.options.new_curves) == 1
