"""A study of 45 people, two hands and three diagnoses: from its folder to analyses of people, with real clicks."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMessageBox

from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.project import Project
from analysis.data.project_file import save
from analysis.data.steps import DeleteRows, SetFilter
from analysis.procedures.registry import load
from gui.curves.folder_dialog import FolderDialog
from gui.prepare.replace_dialog import ReplaceDialog
from gui.widgets import preferences
from gui.widgets.layouts import ProjectUndo
from tests.gui.test_curves_job import pick, shown
from tests.gui.user import User
from tests.prepare.ward import ward
from tests.reports.reading import pages_of
from tests.simulated_grips import write_person, write_study


@pytest.fixture
def study(user, tmp_path):
    write_study(tmp_path / "study")
    user.press("Open a folder of recordings…")
    pick(user, tmp_path / "study")
    dialog = shown(user, FolderDialog)
    assert dialog.summary.text() == "270 recordings · 45 people"
    return dialog


def test_from_the_folder_to_table_one_a_roc_curve_and_a_regression(window, user, study, qtbot):
    hand = study.parts.choosers[1]
    assert [each.currentText() for each in study.parts.choosers] == ["Patient id", "Hand", "Squeeze number"]
    user.choose(hand, "Ignore this part")
    user.wait()
    assert "name the same recording" in study.summary.text() and not study.open_button.isEnabled()
    user.choose(hand, "Hand")
    user.wait()
    user.press("Open", study)
    assert user.wait()["hands_measures"].rows[1]["p"] < 0.001 and "45 patients analysed" in user.words()
    figure = window.result["severity"].layers[0]
    assert figure.hover(0)[0] == "arthritis"

    user.press("Open the table of people, for Table 1, ROC or a regression")
    user.wait()
    reader = User(window.open_windows[-1], qtbot)
    table = reader.window.document.table
    assert (len(table), table.id, table["rise_rate"].unit) == (90, "id", "N/s")

    reader.menu("Describe", "Who was studied: Table 1")
    reader.assign("describe", "age", "sex", "peak", "fatigue")
    reader.assign("group", "diagnosis")
    reader.wait()
    reader.press("Take each patient’s mean")
    assert reader.wait() and "There were 45 patients" in reader.words()
    reader.screenshot("study-table-one")

    reader.menu("Describe", "A measurement as a test: ROC curve and cut-off")
    reader.assign("outcome", "diagnosis")
    reader.choose(reader.builder.editors["event"].chooser, "myasthenia")
    reader.assign("marker", "fatigue")
    reader.wait()
    reader.press("Take each patient’s mean")
    assert reader.wait().flow.used == 45
    reader.screenshot("study-roc")

    reader.menu("Regression", "Measured outcome: linear regression")
    reader.assign("outcome", "signed_severity")
    reader.assign("terms", "diagnosis", "age", "sex", "hand")
    assert reader.wait().flow.patients.used == 45 and "missing" not in reader.words()
    reader.screenshot("study-regression")

    assert "out of date" not in reader.words()
    window.document.apply(SetFilter(name="Under 60", formula="age < 60"))
    reader.wait()
    assert "This table is out of date" in reader.words()
    reader.screenshot("study-outdated")
    user.wait()
    assert reader.window.workspace.height() > 0.8 * reader.window.height()
    window.document.undo_stack.undo()
    reader.wait()
    assert "out of date" not in reader.words()
    window.document.undo_stack.redo()
    left = user.wait().flow.patients.used
    user.press("Open the table of people, for Table 1, ROC or a regression")
    user.press("Update it", shown(user, QMessageBox))
    reader.press("Replace", shown(reader, ReplaceDialog))
    assert reader.wait().flow.patients.used == left < 45 and "out of date" not in reader.words()


@pytest.mark.parametrize("change", ["nothing", "data", "options", "unknown"])
def test_a_saved_table_of_people_is_checked_against_its_source_when_opened(window, user, qtbot, tmp_path, change):
    source, people = tmp_path / "curves.clinistat", tmp_path / "people.clinistat"
    user.open_example("grips")
    user.analyse("curve_alignment", to_json(load("curve_alignment").example_options))
    user.press("Open the table of people, for Table 1, ROC or a regression")
    user.wait()
    copy = window.open_windows[-1]
    save(copy.document.project, people)
    copy.close_without_asking()
    document, (analysis,) = window.document, window.document.project.analyses
    if change == "data":
        document.apply(DeleteRows(rows=(0,)))
    elif change == "options":
        document.update_analysis(analysis.id, options={**analysis.options, "group": ""})
    window.saver.save_to(source)
    user.wait()
    if change == "unknown":
        preferences.clear_recent()
    document.reset(Project(ward()))
    window.saver.open(people)
    user.wait()
    assert ("This table is out of date: “grips”" in user.words()) == (change in ("data", "options"))
    assert ("Open that project to check" in user.words()) == (change == "unknown")
    window.open_path(source)
    User(window.open_windows[-1], qtbot).wait()
    window.bring_forward()
    qtbot.waitUntil(lambda: "Open that project" not in user.words())


def test_three_diagnoses_a_mistake_and_a_new_patients_sheet(window, user, study, tmp_path):
    user.press("Open", study)
    user.wait()
    user.menu("Force curves", "Diagnose from curves: kernel classification")
    assert (user.page.options.hand, user.page.options.age) == ("hand", "age")
    user.type(user.builder.editors["repeats"].input, "3")
    assert len(user.wait()["confusion"].rows) == 3

    matrix = user.block("distance_matrices") and window.result["distance_matrices"].figures[1].layers[0].strengths
    assert matrix[:10, :10].mean() > matrix[:10, -10:].mean() + 0.1 and matrix.diagonal().min() > 0.95
    user.screenshot("study-matrices")

    mistakes = user.block("misclassified").table
    name = mistakes.model().index(0, 0).data()
    user.click_item(mistakes, name)
    user.wait()
    key = f"opened_{user.page.options.opened}"
    assert render(window.result[key].figures[0].title).startswith(name) and user.page.pane.slots[key].isVisible()
    user.screenshot("study-mistake")

    write_person(tmp_path, "Martin", np.random.default_rng(1), "myasthenia", 61, "F")
    user.press("Add recordings…")
    pick(user, *sorted(tmp_path.glob("Martin_*")))
    assert "The age or the sex is missing for Martin" in user.words()
    editor = user.builder.editors["new_curves"]
    user.type(editor.age, "61")
    user.choose(editor.sex, "F")
    assert [row["class"] for row in user.wait()["new_patients"].rows] == ["myasthenia"] * 2
    # Forty-five people cannot show that a verdict is right more than 99 times in 100.
    assert 0.5 < max(window.result["new_patients"].rows[0][f"probability_{k}"] for k in (1, 2, 3)) <= 0.99
    user.block("new_patient_sheets")
    user.screenshot("study-new-patient")
    user.press("Save the sheet of Martin as PDF…")
    pick(user, tmp_path / "sheet.pdf")
    (page,) = pages_of(tmp_path / "sheet.pdf")
    words = " ".join(page.split())
    assert all(each in words for each in ("Martin", "Age: 61", "Rate of rise (N/s)"))
    assert "P0" not in words


@pytest.mark.parametrize(("key", "is_withheld"), [(Qt.Key.Key_E, True), (Qt.Key.Key_A, False)])
def test_a_text_field_is_not_offered_the_key_of_a_report(window, key, is_withheld):
    offer = QKeyEvent(QEvent.Type.ShortcutOverride, key, Qt.KeyboardModifier.ControlModifier)
    assert ProjectUndo(window).eventFilter(window, offer) is is_withheld
