"""A cohort with a competing death, from the ward's dates to next month's export, by clicks."""

from datetime import date, timedelta

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit
from pytest import approx

from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from gui.prepare.fields import ticked_in
from gui.prepare.recode_dialog import RecodeDialog
from tests.gui.test_thesis_job import confirm, dialog_of, double_click

PBC = read_table(EXAMPLES["pbc"].path)


def write_sheet(path, *more):
    lines = ["Patient;Date of birth;Date of diagnosis;Date of transplant;Date of death;Last news;Drug;Stain;Hb (g/dL)"]
    for row, (time, status, age) in enumerate(
        zip(*(PBC[name].numbers for name in ("time", "status", "age")), strict=True)
    ):
        start = date(2001, 1, 14) + timedelta(row)
        ends = (str(start + timedelta(time)) * int(status == code) for code in (1, 2, 0))
        born, hb = start - timedelta(age * 365.25), 999 if row == 5 else 11 + row % 40 / 10
        lines.append(
            ";".join(
                map(str, (f"P{row:03}", born, start, *ends, ("no", "yes")[row % 2], ("IgG", "IgM")[row % 3 > 0], hb))
            )
        )
    path.write_text("\n".join([*lines, *(lines[1] if each is None else each for each in more)]), encoding="utf-8")
    return path


def choose_file(user, path):
    user.type(dialog_of(user).findChild(QLineEdit, "fileNameEdit"), str(path))
    user.wait()


def tick(user, listed, name):
    user.click_item(listed, name)
    QTest.keyClick(listed, Qt.Key.Key_Space)


def test_a_cohort_needs_each_variable_named_once(user, tmp_path):
    user.open_table(read_table(write_sheet(tmp_path / "november.csv")))
    user.menu("Data", "Check the data")
    user.wait()
    user.press("It means “missing”")
    user.menu("Data", "Age or time between two dates…")
    confirm(user, "age")
    age = user.window.document.table["Age"]
    assert (age.unit, age.numbers[0]) == ("years", 58)

    user.analyse("survival")
    user.press("Define follow-up from the dates…")
    dialog = dialog_of(user)
    tick(user, dialog.events, "Date of transplant")
    tick(user, dialog.events, "Date of death")
    assert ticked_in(dialog.rivals) == ["Date of death"]
    confirm(user, "follow-up")
    double_click(user, "Drug")
    curves = user.wait()
    assert sum(row["competing"] for row in curves["groups"].rows) == 161
    assert user.window.document.table["time_Transplant"].numbers[0] == approx(400 / 365.25)
    user.press("Adjust for other variables (Fine–Gray)")
    double_click(user, "Age", "Stain")
    user.wait()
    user.press("Compare by propensity score")
    assert user.wait()["effects"] and "subdistribution hazard ratio" in user.words()

    user.menu("Data", "Replace the data…")
    late = "P900;1950-01-01;2005-01-01;;;2009-01-01;no;IgG kappa;12"
    choose_file(user, write_sheet(tmp_path / "december.csv", None, late))
    assert "1 row is a copy" in user.words(dialog_of(user))
    confirm(user, "replace")
    panel = user.window.workspace.data_tab.panel
    assert panel.isVisible() and "IgG kappa → IgG" in user.words(panel)


def test_a_second_click_opens_no_second_dialog(user):
    user.press("Open a file…")
    user.press("Open a file…")
    (dialog,) = (each for each in user.window.findChildren(QFileDialog) if each.isVisible())
    dialog.reject()


def test_backspace_empties_a_category_s_new_name(user):
    user.open_example("lbw")
    dialog = RecodeDialog(user.window, user.window.document, "race")
    dialog.open()
    QTest.keyClick(dialog.names, Qt.Key.Key_Backspace)
    assert dialog.names.texts()[0] == "" and dialog.names.texts()[1]
    dialog.reject()
