"""From a folder of recordings to a new patient's score, with real clicks and keys."""

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QPushButton

from analysis.data.project_file import SUFFIX
from gui.curves.folder_dialog import FolderDialog
from gui.importing.preview import PreviewDialog
from tests.gui.user import LEFT, User
from tests.simulated_grips import grip, people

TIMES, PEOPLE = people(40, seed=3, points=301)


def write_squeezes(folder, name, curve):
    for number in range(3):
        samples = np.column_stack([TIMES[:101], curve[100 * number : 100 * number + 101]])
        np.savetxt(folder / f"{name}_{number + 1}.csv", samples, "%.2f", ";", header="Time;Force", comments="")


@pytest.fixture
def clinic(tmp_path):
    (tmp_path / "recordings").mkdir()
    for name, *_, curve in PEOPLE:
        write_squeezes(tmp_path / "recordings", name, 0 * curve if name == "S007" else curve)
    rows = [f"{name},{diagnosis},{age}\n" for name, diagnosis, age, *_ in PEOPLE]
    (tmp_path / "ward.csv").write_text("".join(["patient,diagnosis,age\n", *rows, "S099,healthy,50\n"]))
    write_squeezes(tmp_path, "Martin", grip(np.random.default_rng(4), TIMES, severity=0.9))
    return tmp_path


def shown(user, kind):
    user.qtbot.waitUntil(lambda: any(each.isVisible() for each in user.window.findChildren(kind)))
    return next(each for each in user.window.findChildren(kind) if each.isVisible())


def pick(user, *paths):
    dialog = shown(user, QFileDialog)
    dialog.setDirectory(str(paths[0].parent))
    names = paths[0].name if len(paths) == 1 else " ".join(f'"{path.name}"' for path in paths)
    user.type(dialog.findChild(QLineEdit, "fileNameEdit"), names)
    user.wait()


def open_the_folder(user, clinic):
    user.press("Open a folder of recordings…")
    pick(user, clinic / "recordings")
    dialog = shown(user, FolderDialog)
    assert dialog.summary.text() == "120 recordings · 40 people"
    assert [each.currentText() for each in dialog.parts.choosers] == ["Patient id", "Squeeze number"]
    user.press("Choose the table…")
    pick(user, clinic / "ward.csv")
    user.press("Import", shown(user, PreviewDialog))
    user.wait()
    assert dialog.key.currentText() == "patient" and "S099" in dialog.problems.toPlainText()
    user.press("Open", dialog)
    return user.wait()


def point_at_the_highest_curve(user):
    figure, layer = user.block("aligned_curves").figure, user.window.result["aligned_curves"].layers[0]
    curve, moment = np.unravel_index(layer.y.argmax(), layer.y.shape)
    plot = figure.canvas.plots[0]
    place = QPoint(round(float(plot.x.pixel(layer.x[moment]))), round(float(plot.y.pixel(layer.y[curve, moment]))))
    QTest.mouseMove(figure.canvas.viewport(), place)
    named = " ".join(figure.canvas.hover.lines)
    QTest.mouseClick(figure.canvas.viewport(), LEFT, pos=place)
    return named


def save_the_severity(user):
    menu = user.page.tools.save_menu
    # A click on the button would block the test until the menu closes.
    menu.popup(QPoint())
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(menu.actions()[0]).center())
    user.wait()


def test_from_a_folder_to_a_new_patients_score(window, user, clinic, qtbot):
    result = open_the_folder(user, clinic)
    assert "the recording is flat: S007" in user.words() and "Each joins 3 squeezes" in user.words()
    assert window.windowTitle().startswith("recordings")
    assert result["alignment"].rows[0]["variance_ratio"] < 0.5
    user.screenshot("curves-1-alignment")

    strongest = max(PEOPLE, key=lambda person: person[-1].max())[0]
    assert strongest in point_at_the_highest_curve(user)
    rows = window.workspace.data_tab.view.selected_rows()
    assert len(rows) == 303 and {window.document.table["id"].cell(row) for row in rows} == {strongest}
    user.screenshot("curves-2-aligned")

    user.type(user.builder.editors["smoothing"].input, "0.8")
    assert "0.8%" in user.words(user.block("smoothing"))
    user.screenshot("curves-3-smoothing")

    user.press("Diagnose from these curves")
    user.type(user.builder.editors["repeats"].input, "4")
    assert user.wait()["performance"].rows[0]["mcc"] > 0.6 and "4 random splits" in user.words()
    user.screenshot("curves-4-diagnosis")

    user.press("Add recordings…")
    pick(user, *sorted(clinic.glob("Martin_*")))
    user.type(user.builder.editors["new_curves"].age, "60")
    (martin,) = user.wait()["new_patients"].rows
    assert (martin["id"], martin["class"]) == ("Martin", "arthritis") and martin["healthy_below"] > 0.8
    user.screenshot("curves-5-new-patient")

    user.menu("File", "Save as…")
    assert shown(user, QFileDialog).findChild(QLineEdit, "fileNameEdit").text() == f"recordings{SUFFIX}"
    pick(user, clinic / f"study{SUFFIX}")
    for path in clinic.rglob("*.csv"):
        path.unlink()
    later = window.new_window()
    (clinic / f"copy{SUFFIX}").write_bytes((clinic / f"study{SUFFIX}").read_bytes())
    reader = User(later, qtbot)
    reader.menu("File", "Open a file…")
    pick(reader, clinic / f"copy{SUFFIX}")
    reader.click_item(later.workspace.analyses, "Kernel classification")
    assert reader.wait()["new_patients"].rows == [martin]


def test_a_dropped_folder_is_read_and_enter_on_cancel_cancels(window, user, clinic):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(clinic / "recordings"))])
    user.drop(data, window)
    dialog = shown(user, FolderDialog)
    user.wait()
    assert dialog.summary.text() == "120 recordings · 40 people" and dialog.open_button.isEnabled()
    cancel = next(each for each in dialog.findChildren(QPushButton) if each.text() == "Cancel")
    QTest.keyClick(cancel, Qt.Key.Key_Return)
    user.wait()
    assert window.workspace is None and not any(each.isVisible() for each in window.findChildren(FolderDialog))


def test_severity_enters_a_regression(window, user):
    user.open_example("grips")
    user.menu("Force curves", "Compare curves: elastic alignment")
    user.click_item(user.builder.variables.list, "diagnosis", double=True)
    user.wait()
    save_the_severity(user)
    result = user.analyse("linear", {"outcome": "severity", "terms": ["diagnosis", "age"]})
    assert result.flow.used == 120


def test_a_long_protocol_is_cancelled_and_a_bad_file_changes_nothing(window, user, tmp_path):
    user.open_example("grips")
    user.analyse("curve_classification", {"id": "id", "group": "diagnosis", "repeats": 1})
    (tmp_path / "letter.txt").write_text("Dear colleague\nhere are the curves\n")
    user.press("Add recordings…")
    pick(user, tmp_path / "letter.txt")
    box = shown(user, QMessageBox)
    assert box.text() == "letter.txt: No column of forces was found." and not user.page.options.new_curves
    QTest.keyClick(box, Qt.Key.Key_Escape)

    user.type(user.builder.editors["repeats"].input, "1000")
    user.qtbot.waitUntil(lambda: any(job.fraction for job in window.runner.jobs) and "Computing" in user.words())
    user.qtbot.waitUntil(lambda: bool(user.words(window.statusBar()).strip()))
    user.press("Cancel", window.statusBar())
    assert user.wait() is None and "Stopped" in user.words()
