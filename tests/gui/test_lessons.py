import re
from functools import cache

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QMessageBox, QToolButton

from analysis.core.text import render, tr
from analysis.lessons import playgrounds
from analysis.lessons.catalogue import bundled_path
from analysis.lessons.checking import Expected
from analysis.lessons.reading import read_lesson
from gui.lessons.dock import LessonDock
from gui.lessons.playground import PlaygroundWindow
from gui.plots import handles
from gui.results.table_view import ResultTableView
from gui.shell.window import MainWindow
from gui.widgets import preferences
from gui.widgets.layouts import settle_layouts
from tests.catalogue import ROOT, french_entries

Key = Qt.Key
LOGISTIC = "Regression", "Yes/no outcome: logistic regression"
LINEAR = "Regression", "Measured outcome: linear regression"
# What a student reads off the screen at each step, or the choice to make.
ANSWERS = {
    "least-squares": (2, "4.43", "0.035", 1),
    "adjusting": (3, "-283", "-428", "-356"),
    "collinearity": ("0.485", "-0.41", "56.4", 2),
    "splines": ("p = 0.325", "0.057", 3, 1),
    "lasso": (2, "-291", "-139", 3),
    "straight-line": ("8.3", "-0.68", 2, "4.25"),
    "odds-and-risks": ("2.69", "5.03", 3, "0.199"),
    "confounding": ("2.02", "3.05", "1.06", 1),
    "interactions": ("2.00", "0.38", "3.42", "0.26"),
    "diagnostics": ("p = 0.29", "36", 2, "188", "53.6%"),
    "roc": ("65.7", "66.2", "0.86", "38"),
    "separation": (3, "0.95", "0.745", "0.69"),
    "mixed-models": ("0.47", "0.094", 3, 2, 1),
    "aligning-curves": (2, 3, "31", "0.282"),
    "survival": (2, "426", "52.6", "0.60", 1),
    "missing-values": ("2.00", 2, 1, 3),
    "propensity-scores": ("0.77", 3, "105", 2),
}


@cache
def all_messages(language):
    return "\n".join(entry.msgid if language == "en" else entry.msgstr for _, entry in french_entries())


def title_of(name, language="en"):
    return read_lesson(bundled_path(name, language)).title


def start(user, name, language="en"):
    preferences.choose("language", language)
    user.click_item(user.window.content.lessons.list, title_of(name, language))
    user.wait()
    return user.window.findChild(LessonDock)


def answer(user, dock, given):
    user.wait()
    question = dock.page.question
    if isinstance(given, int):
        user.click(question.choices.button(given))
        user.click(question.check_button)
    else:
        user.type(question.field, given)
    return question.verdict.text()


def do_it(user, dock):
    user.press(tr("Do it for me"), dock)
    user.wait()


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("name", ANSWERS)
def test_every_lesson_plays_to_its_end(user, name, language):
    dock, on_screen, cited = start(user, name, language), [], set()
    for position, (step, given) in enumerate(zip(dock.lesson.steps, ANSWERS[name], strict=True), 1):
        if step.analysis:
            do_it(user, dock)
            assert dock.page.done.isVisible()
            assert not step.block or not user.page.pane.slots[step.block].visibleRegion().isEmpty()
        if step.playground:
            user.press(tr("Open the playground"), dock)
            playground = user.window.findChild(PlaygroundWindow)
            on_screen.append(user.words(playground))
            user.press(tr("Close"), playground)
        assert answer(user, dock, given % 3 + 1 if isinstance(given, int) else "777") == tr("Not quite.")
        typed = given.replace(".", ",") if language == "fr" and isinstance(given, str) else given
        assert answer(user, dock, typed) == tr("That is right."), step.answer and Expected.of(
            step.answer, user.window.result, user.window.document.table
        )
        assert "{" not in dock.page.question.details.text()
        cited.update(re.findall(r"\*\*(.+?)\*\*", " ".join(step.clicks)))
        on_screen += [each.text() for each in user.window.findChildren(QAbstractButton)]
        on_screen += [user.words(user.window.workspace), *(each.text() for each in user.window.menuBar().actions())]
        user.screenshot(f"lesson-{name}-{position}-{language}")
        user.click(dock.next_button)
    assert tr("Answers that you found: {found} of {asked}.", found=position, asked=position) in user.words(dock)
    assert user.window.width() == 1366
    # What the instructions put in bold must be words that the window uses today.
    known = "\n".join((*on_screen, all_messages(language)))
    assert [name for names in cited for name in names.split(" ▸ ") if name not in known] == []


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("name", ["missing-values", "mixed-models"])
def test_no_heading_is_cut_beside_a_lesson(user, name, language):
    dock = start(user, name, language)
    dock.go_to(1)
    do_it(user, dock)
    settle_layouts()
    headings = (fold.heading for fold in user.builder.groups.values() if fold.isVisible())
    assert [each.text() for each in headings if each.width() < each.sizeHint().width()] == []
    tiles = (each for each in user.builder.findChildren(QToolButton) if each.isVisible() and each.text())
    assert all(each.width() > each.fontMetrics().horizontalAdvance(f" {each.text()} ") for each in tiles)
    tables = [each for each in user.window.findChildren(ResultTableView) if each.isVisible()]
    assert tables and all(each.horizontalHeader().length() <= each.viewport().width() for each in tables)


def test_the_first_lesson_by_the_clicks_that_it_describes(user):
    dock = start(user, "straight-line")
    assert "Describe ▸ Yes/no outcome against a measurement" in answer(user, dock, "8.3")
    user.menu("Describe", "Yes/no outcome against a measurement: see the relation")
    user.click_item(user.builder.variables.list, "chd", double=True)
    assert answer(user, dock, "8.3") == "“Measurement” is not yet as this step asks."
    user.click_item(user.builder.variables.list, "age", double=True)
    user.wait()
    assert not dock.page.question.reply.isVisible()
    assert answer(user, dock, "8,3 %") == "That is right."
    user.click(dock.next_button)
    assert not dock.page.done.isVisible()
    user.press("Linear fit")
    assert answer(user, dock, "-1") == "Nearly: give one more digit." and dock.page.done.isVisible()


@pytest.mark.parametrize(
    ("name", "menu", "variables"),
    [
        ("odds-and-risks", ("Describe", "Two categorical variables: cross-table"), ("low_weight", "stunted")),
        ("confounding", LOGISTIC, ("low", "smoke")),
        (
            "diagnostics",
            LOGISTIC,
            ("low", "ui", "ht", "ptl", "smoke", "race", "lwt", "age"),
        ),
    ],
)
def test_double_clicks_reach_what_a_first_step_asks(user, name, menu, variables):
    dock = start(user, name)
    user.menu(*menu)
    for variable in variables:
        user.click_item(user.builder.variables.list, variable, double=True)
    assert answer(user, dock, ANSWERS[name][0]) == "That is right."


def test_the_selection_and_the_mixed_model_by_their_clicks(user):
    dock = start(user, "confounding")
    dock.go_to(2)
    user.menu("Build a model", "Which variables to keep: guided selection")
    user.choose(user.builder.editors["model"].findChild(QComboBox), "Yes/no (logistic)")
    user.add("low", "smoke", "age", "lwt", "race")
    assert answer(user, dock, "1.06") == "That is right."
    user.menu("Help", "Lessons", title_of("mixed-models"))
    user.wait()
    user.window = MainWindow.open_windows[-1]
    dock = user.window.findChild(LessonDock)
    user.menu("Grouped or repeated data", "Measured outcome: linear mixed model")
    user.add("hba1c", "hours")
    user.choose(user.builder.editors["random"].findChild(QComboBox), "Centre")
    assert answer(user, dock, "0.47") == "That is right."
    user.click(dock.next_button)
    user.press("In both")
    assert answer(user, dock, "0.094") == "That is right."


@pytest.mark.parametrize(
    ("name", "position", "menu", "variables"),
    [
        (
            "adjusting",
            3,
            ("Build a model", "Which variables to keep: guided selection"),
            "bwt smoke age lwt race ht ui",
        ),
        ("collinearity", 1, LINEAR, "Employed Population GNP"),
        ("splines", 3, ("Build a model", "Straight line or curve: functional form"), "bwt age"),
        (
            "lasso",
            1,
            ("Build a model", "Many predictors: lasso and elastic net"),
            "bwt age lwt race smoke ptl ht ui ftv",
        ),
    ],
)
def test_the_linear_course_by_its_clicks(user, name, position, menu, variables):
    dock = start(user, name)
    dock.go_to(position)
    user.menu(*menu)
    for variable in variables.split():
        user.click_item(user.builder.variables.list, variable, double=True)
    assert answer(user, dock, ANSWERS[name][position]) == "That is right." and dock.page.done.isVisible()


def test_a_spline_and_an_event_by_their_clicks(user):
    dock = start(user, "splines")
    do_it(user, dock)
    user.click(dock.next_button)
    user.choose(user.term("age").form, "Cubic spline")
    assert answer(user, dock, "0.057") == "That is right."
    user.menu("Help", "Lessons", title_of("odds-and-risks"))
    user.wait()
    user.window = MainWindow.open_windows[-1]
    dock = user.window.findChild(LessonDock)
    do_it(user, dock)
    dock.go_to(3)
    user.choose(user.unfold("event").findChild(QComboBox), "No")
    assert answer(user, dock, "0.199") == "That is right."


def test_the_interaction_by_its_clicks(user):
    dock = start(user, "interactions")
    do_it(user, dock)
    user.click(dock.next_button)
    user.term("smoke")
    user.click_item(user.builder.editors["terms"].list, "age", Qt.KeyboardModifier.ControlModifier)
    user.press("Add interaction")
    assert answer(user, dock, "0.38") == "That is right."
    user.click(dock.next_button)
    settings = user.term("age")
    user.choose(settings.centring, "At a value")
    assert answer(user, dock, "3.42") == "The settings of “age” are not yet as this step asks."
    user.type(settings.centre, "30")
    assert answer(user, dock, "3.42") == "That is right."


def test_separation_by_its_clicks(user):
    dock = start(user, "separation")
    user.menu(*LOGISTIC)
    user.add("low", "ptl")
    user.choose(user.term("ptl").type, "Categorical")
    user.wait()
    user.click(dock.next_button)
    user.press("Use Firth’s regression")
    assert answer(user, dock, "0.95") == "That is right."


def test_the_refit_by_its_clicks(user):
    dock = start(user, "diagnostics")
    do_it(user, dock)
    dock.go_to(4)
    user.choose(user.unfold("refit").findChild(QComboBox), "The patterns of chosen patients")
    user.type(user.unfold("refit_ids").findChild(QLineEdit), "188")
    assert answer(user, dock, "54") == "That is right."


def test_the_answer_follows_the_result_on_screen(user):
    dock = start(user, "confounding")
    do_it(user, dock)
    user.window.document.undo_stack.undo()
    assert not user.window.document.project.analyses and not dock.page.done.isVisible()
    do_it(user, dock)
    user.choose(user.builder.editors["event"].findChild(QComboBox), "No")
    assert answer(user, dock, "2.02") == "Not quite."
    user.press("Show the answer", dock)
    assert dock.page.question.verdict.text() == "Answer: 0.49"
    dock.go_to(4)
    assert "0 of 4" in user.words(dock)


def test_a_lesson_leaves_unsaved_work_alone(user):
    user.open_example("sleep")
    user.window.document.set_notes("unsaved")
    user.menu("Help", "Lessons", title_of("confounding"))
    user.wait()
    first, second = MainWindow.open_windows
    assert (first.document.project.notes, len(first.document.table), first.findChild(LessonDock)) == (
        "unsaved",
        20,
        None,
    )
    assert len(second.document.table) == 189 and second.findChild(LessonDock).isVisible()


def test_a_step_by_keyboard_alone(user):
    dock = start(user, "odds-and-risks")

    def tab_to(text):
        for _ in range(8):
            user.key(Key.Key_Tab)
            if getattr(user.window.focusWidget(), "text", str)() == text:
                return user.key(Key.Key_Space)
        pytest.fail(f"Tab does not reach “{text}”")

    tab_to("Do it for me")
    user.wait()
    QTest.keyClicks(user.window.focusWidget(), "2.7")
    user.key(Key.Key_Return)
    assert dock.page.question.verdict.text() == "That is right."
    user.key(Key.Key_F6)
    assert user.window.focusWidget() is user.builder.variables.search
    user.key(Key.Key_F6)
    tab_to("Continue")
    assert dock.position == 1
    dock.go_to(2)
    for key in (Key.Key_Tab, Key.Key_Tab, Key.Key_Down, Key.Key_Down, Key.Key_Space, Key.Key_Return):
        user.key(key)
    assert dock.page.question.verdict.text() == "That is right."


def test_language_and_large_type_keep_the_place_and_the_room(user):
    dock = start(user, "confounding")
    do_it(user, dock)
    answer(user, dock, "2.02")
    user.click(dock.next_button)
    preferences.choose("language", "fr")
    preferences.choose("theme", "dark")
    preferences.choose("large_type", True)
    do_it(user, dock)
    assert answer(user, dock, "3,05") == "C’est juste." and "Confusion" in user.words(dock)
    user.screenshot("lesson-large")
    assert user.window.width() == 1366 and user.page.pane.width() > 400
    assert not dock.page.horizontalScrollBar().maximum()
    dock.go_to(2)
    do_it(user, dock)
    assert user.window.width() == 1366 and not dock.page.question.field.visibleRegion().isEmpty()
    user.click(dock.back_button)
    user.click(dock.back_button)
    assert dock.page.question.field.text() == "2.02"
    user.press("Fermer la leçon", dock)
    assert user.window.workspace.sidebar.isVisible() and user.window.result


@pytest.mark.parametrize("language", ["en", "fr"])
def test_the_manuals_own_lesson_plays_and_its_markup_stays_text(user, tmp_path, language):
    written = (ROOT / "docs" / "manual" / language / "lessons.md").read_text(encoding="utf-8").split("```")[1]
    path = tmp_path / "mine.toml"
    path.write_text(written.replace('text = "', 'text = "<i>{0}</i> '), encoding="utf-8")
    user.window.open_path(path)
    user.wait()
    dock = user.window.findChild(LessonDock)
    do_it(user, dock)
    assert answer(user, dock, "2.02") == "That is right." and "&lt;i&gt;{0}" in user.words(dock)


def test_a_malformed_lesson_opens_nothing(user, tmp_path):
    (tmp_path / "mine.toml").write_text("title = Smoking")
    user.window.open_path(tmp_path / "mine.toml")
    user.wait()
    box = user.window.findChild(QMessageBox)
    assert "“mine.toml” cannot be opened" in box.text() and "line 1" in box.text() and not user.window.workspace
    box.accept()


@pytest.mark.parametrize("key", playgrounds.TITLES)
def test_each_slider_redraws_its_playground(user, key):
    user.menu("Help", "Playgrounds", playgrounds.TITLES[key].template)
    playground = user.window.findChild(PlaygroundWindow)
    user.wait()
    first = playground.readings.text()
    for field in playground.fields.values():
        before = [view.canvas.grab().toImage() for view in playground.views]
        QTest.keyClick(field.handle, Key.Key_PageUp if field.value < field.slider.maximum else Key.Key_PageDown)
        user.wait()
        assert [view.canvas.grab().toImage() for view in playground.views] != before
    assert playground.readings.text() != first
    user.press("Start again", playground)
    user.wait()
    assert playground.readings.text() == first


def drag(canvas, option, to):
    """From a handle to a place in the units of its plot."""
    [plot] = canvas.plots
    handle = next(each for each in handles.handles_of(plot) if each.option == option)
    end = QPointF(plot.x.pixel(to[0]), plot.y.pixel(to[1])).toPoint()
    QTest.mousePress(
        canvas.viewport(), Qt.MouseButton.LeftButton, pos=handles.position_of(plot, handle, handle.value).toPoint()
    )
    QTest.mouseMove(canvas.viewport(), end)
    QTest.mouseRelease(canvas.viewport(), Qt.MouseButton.LeftButton, pos=end)


def test_dragging_the_line_shrinks_the_squares(user):
    user.menu("Help", "Playgrounds", "Least squares")
    playground = user.window.findChild(PlaygroundWindow)
    for option, place in (("young", (20, 111.5)), ("old", (80, 158.5))):
        user.wait()
        drag(playground.views[0].canvas, option, place)
    user.wait()
    yours, least = map(int, re.findall(r"(\d+)\.(?: |$)", playground.readings.text())[-2:])
    assert least <= yours < least + 5 and playground.fields["old"].value == pytest.approx(158.5, abs=0.5)


def test_dragging_the_ring_of_a_mixed_models_diagram_shows_another_group(user):
    user.open_example("sleepstudy")
    user.analyse(
        "mixed", {"outcome": "Reaction", "terms": ["Days"], "random": [{"group": "Subject", "slopes": ["Days"]}]}
    )
    user.block("anatomy")
    user.screenshot("anatomy-sleep")
    drag(user.block("anatomy").figure.canvas, "shown_group", (9, 228))
    result = user.wait()
    assert render(result["anatomy"].figures[0].title) == "309 (n = 10)" and "309" in render(
        result["group_covariance"].notes[0]
    )
