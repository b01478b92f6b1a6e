"""A lab from end to end: the teacher clicks a lesson together, students hand it in, and the teacher marks it."""

from threading import Event, Thread

import openpyxl
import pytest
import statsmodels.api as sm
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit, QMessageBox, QWidget

from analysis.core.text import render, tr
from analysis.lessons.catalogue import bundled_path
from analysis.lessons.lesson import LessonStep
from analysis.lessons.reading import read_lesson, unfinished
from gui.lessons.composer import Composer
from gui.lessons.dock import LessonDock
from gui.lessons.marks import MarksWindow
from gui.lessons.step_form import StepForm
from gui.lessons.student import NameDialog
from gui.shell import warming
from gui.shell.start_page import StartPage
from gui.shell.window import MainWindow
from gui.widgets import preferences
from tests.gui.test_lessons import answer, do_it


def for_teachers():
    return tr("&Help").replace("&", ""), tr("For teachers")


def choose_file(user, path):
    user.type(user.visible(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(path))
    user.wait()


def write(within, name, text):
    field = next(each for each in within.findChildren(QWidget) if each.accessibleName() == tr(name))
    field.selectAll()
    for line in text.split("\n"):
        QTest.keyClicks(field, line)
        QTest.keyClick(field, Qt.Key.Key_Return)


def click_cell(user, key, row, field):
    view = user.block(key).table
    index = view.model().index(row, [each.key for each in view.table.fields].index(field))
    QTest.mouseClick(view.viewport(), Qt.MouseButton.LeftButton, pos=view.visualRect(index).center())


def go_to_newest(user):
    user.wait()
    user.window = MainWindow.open_windows[-1]
    user.wait()


def open_as(user, path, student):
    user.window.open_path(path)
    user.type(user.visible(NameDialog).name, student)
    go_to_newest(user)
    return user.visible(LessonDock)


def odds_ratio_of_smoking(table):
    columns = sm.add_constant(list(zip(table["smoke"].numbers, table["age"].numbers, strict=True)))
    return f"{2.718281828 ** sm.Logit(table['low'].numbers, columns).fit(disp=0).params[1]:.2f}"


def make_lesson(user, path):
    user.open_example("lbw")
    user.analyse("logistic", {"outcome": "low", "terms": ["age", "smoke"], "variables": {"age": {"per": 10}}})
    user.menu(*for_teachers(), tr("Make a lesson from this project"))
    composer = user.visible(Composer)
    click_cell(user, "effects", 1, "estimate")
    assert tr("This cell is empty. Click one that holds an answer.") in user.words(composer)
    for _ in range(2):
        click_cell(user, "effects", 3, "estimate")
    assert composer.steps.count() == 1 and "2.00" in user.words(composer).replace(",", ".")
    user.screenshot(f"composer-{path.stem}")
    assert user.window.workspace.sidebar.isVisible()
    user.press(tr("Add a multiple choice"))
    assert user.window.focusWidget().accessibleName() == tr("Question")
    write(composer, "Title of the lesson", "<b>Smoking</b> {0}")
    write(composer.form, "Question", "Is it causal?")
    user.click(composer.save_button)
    assert "2" in user.visible(QMessageBox).text()
    user.visible(QMessageBox).accept()
    write(composer.form, "Choices, one on each line", "Surely\nPerhaps")
    assert unfinished(composer.lesson)
    user.choose(composer.form.right, "Perhaps")
    user.press(tr("For the class"))
    user.click(composer.sampled)
    user.screenshot(f"composer-choices-{path.stem}")
    user.click(composer.save_button)
    choose_file(user, path)
    assert f"{path.stem}-data.clinistat" in user.visible(QMessageBox).text()
    user.visible(QMessageBox).accept()
    return composer


@pytest.mark.parametrize("language", ["en", "fr"])
def test_a_lab_from_the_clicked_cell_to_the_marks(user, tmp_path, language):
    preferences.choose("language", language)
    lesson, box, teacher = tmp_path / f"{language}.toml", tmp_path / "box", user.window
    box.mkdir()
    make_lesson(user, lesson)
    dock = open_as(user, lesson, "Ada Byron")
    assert len(user.window.document.table) == 132 and not user.window.document.project.analyses
    do_it(user, dock)
    hers = odds_ratio_of_smoking(user.window.document.table)
    assert answer(user, dock, "77") == tr("Not quite.") and answer(user, dock, f"OR = {hers}") == tr("That is right.")
    user.screenshot(f"student-{language}")
    user.click(dock.next_button)
    answer(user, dock, 2)
    user.press(tr("Save a hand-in…"), dock)
    choose_file(user, box / "ada")

    dock = open_as(user, lesson, "=Bob <i>")
    do_it(user, dock)
    answer(user, dock, "99")
    user.press(tr("Show the answer"), dock)
    assert answer(user, dock, odds_ratio_of_smoking(user.window.document.table)) == tr("That is right.")
    user.click(dock.next_button)
    answer(user, dock, 1)
    user.screenshot(f"wrong-choice-{language}")
    user.window.close()
    user.press(tr("Save"), user.visible(QMessageBox))
    user.type(user.visible(QFileDialog).findChild(QLineEdit, "fileNameEdit"), str(box / "bob"))
    user.qtbot.waitUntil(lambda: user.window not in MainWindow.open_windows)

    (box / "torn.handin").write_bytes((box / "ada.handin").read_bytes()[:300])
    user.window = teacher
    user.menu(*for_teachers(), tr("Mark a folder of hand-ins…"))
    choose_file(user, box)
    marks = user.visible(MarksWindow)
    user.click_item(marks.marks, "Ada Byron")
    assert marks.answers.table.rows[0]["tries"] == f"77 → OR = {hers}"
    user.screenshot(f"marks-{language}", marks)
    user.press(tr("Save as an Excel workbook…"), marks)
    choose_file(user, tmp_path / "marks")
    bob, ada, torn = list(openpyxl.load_workbook(tmp_path / "marks.xlsx").active.iter_rows(min_row=3))[:3]
    assert [cell.value for cell in ada] == ["Ada Byron", 2, 1, "✓\u00a02", "✓\u00a01", None, "ada.handin"]
    assert [cell.value for cell in bob[:5]] == ["=Bob <i>", 0, 0, tr("Shown"), "✗\u00a01"] and bob[0].data_type == "s"
    assert torn[5].value == tr("“{name}” is damaged, or is not a hand-in.", name="torn.handin")
    user.press(tr("Open this hand-in"), marks)
    go_to_newest(user)
    assert (
        len(user.window.document.project.analyses) == 1
        and user.visible(LessonDock).page.question.field.text() == f"OR = {hers}"
    )


def test_a_bundled_lesson_is_handed_in_resumed_and_marked_without_its_file(user, tmp_path):
    user.window.open_path(bundled_path("confounding", "en"))
    dock = user.visible(LessonDock)
    do_it(user, dock)
    answer(user, dock, "2.02")
    user.press("Save a hand-in…", dock)
    user.type(user.visible(NameDialog).name, "Ada")
    choose_file(user, tmp_path / "ada")
    preferences.choose("language", "fr")
    user.window.open_path(tmp_path / "ada.handin")
    go_to_newest(user)
    assert user.visible(LessonDock).position == 1
    user.menu(*for_teachers(), tr("Mark a folder of hand-ins…"))
    choose_file(user, tmp_path)
    row = user.visible(MarksWindow).marks.table.rows[0]
    assert (row["student"], row["found"], render(row["remarks"])) == ("Ada", 1, "")


def test_an_edited_lesson_keeps_its_data_and_can_withhold_help(user, tmp_path):
    path = tmp_path / "lab.toml"
    make_lesson(user, path)
    before = read_lesson(path)
    user.menu("Help", "For teachers", "Edit a lesson…")
    choose_file(user, path)
    go_to_newest(user)
    composer = user.visible(Composer)
    user.press("For the class")
    user.click(composer.assisted)
    user.press("Move the step down")
    user.press("Close the lesson", composer)
    user.press("Save", user.visible(QMessageBox))
    choose_file(user, tmp_path / "exam")
    after = read_lesson(tmp_path / "exam.toml")
    assert (after.data, after.seed, after.steps) == (before.data, before.seed, before.steps[::-1])
    dock = open_as(user, tmp_path / "exam.toml", "Ada")
    assert answer(user, dock, 1) == "Not quite." and not dock.page.question.reveal_button.isVisible()
    user.click(dock.next_button)
    with pytest.raises(AssertionError):
        user.press("Do it for me", dock)
    assert "Effect per</b> = 10" in user.words(dock)


def test_an_answer_counts_without_being_checked_and_a_second_hand_in_replaces_the_first(user, tmp_path):
    box = tmp_path / "box"
    box.mkdir()
    make_lesson(user, tmp_path / "lab.toml")
    user.window.open_path(tmp_path / "lab-data.clinistat")
    user.press("Follow the lesson", user.visible(QMessageBox))
    user.type(user.visible(NameDialog).name, "Ada")
    go_to_newest(user)
    dock = user.visible(LessonDock)
    do_it(user, dock)
    for typed, position in (("77", 0), (odds_ratio_of_smoking(user.window.document.table), 1), ("", 2)):
        if typed:
            QTest.keyClicks(dock.page.question.field, typed)
        user.click(dock.next_button)
        assert dock.position == position
    user.press("Save a hand-in…", dock.page)
    choose_file(user, box / "first")
    dock.go_to(0)
    assert user.window.focusWidget() is dock.page.question.field
    dock.go_to(2)
    user.press("Go back to step 2", dock)
    user.click(dock.page.question.choices.button(2))
    user.press("Save a hand-in…", dock)
    choose_file(user, box / "second")

    preferences.clear_recent()
    user.menu(*for_teachers(), "Mark a folder of hand-ins…")
    choose_file(user, box)
    choose_file(user, tmp_path / "lab.toml")
    counted, replaced, mean = user.visible(MarksWindow).marks.table.rows
    assert (counted["file"], counted["found"], counted["first"], mean["found"]) == ("second.handin", 2, 1, 2)
    assert "found" not in replaced and "Replaced by “second.handin”" in render(replaced["remarks"])


def test_the_right_choice_follows_its_words(qtbot):
    form, said = StepForm(LessonStep(title="", choices=("a", "b"), right=2), ""), {}
    qtbot.addWidget(form)
    form.edited.connect(said.__setitem__)
    field = next(each for each in form.findChildren(QWidget) if each.accessibleName().startswith("Choices"))
    for text, right in (("new\na\nb", 3), ("new\na\nbee", 3), ("new\na", 0)):
        field.setPlainText(text)
        assert said["right"] == right


def test_a_student_finds_the_lesson_from_the_start_page(user):
    for words in ("Open a file…", "Open your teacher’s lesson…"):
        user.press(words)
        dialog = user.visible(QFileDialog)
        assert "*.toml *.handin" in dialog.selectedNameFilter()
        dialog.reject()


def test_two_clicks_while_the_program_starts_open_one_dialog(user, monkeypatch):
    ready = Event()
    monkeypatch.setattr(warming, "_imports", Thread(target=ready.wait, args=(10,)))
    warming._imports.start()
    for _ in range(2):
        QTest.mouseClick(user.window.findChild(StartPage).open_button, Qt.MouseButton.LeftButton)
    ready.set()
    user.wait()
    assert len(user.window.findChildren(QFileDialog)) == 1
