"""A teaching lab by keyboard alone: the logistic course's exercises, and the lesson on shrinkage."""

import pytest

from gui.lessons.dock import LessonDock
from tests.gui.keyboard import Keyboard, name_of


@pytest.fixture
def keys(user):
    return Keyboard(user)


def start_from(keys, shelf, item):
    keys.choose(shelf, item)
    keys.press("Return")
    keys.user.qtbot.waitUntil(lambda: keys.user.window.workspace is not None)
    keys.user.wait()


def fit_low_birth_weight(keys, *terms):
    start_from(keys, "Examples", "Low birth weight: 189 births")
    keys.menu("Ctrl+T", "Regression", "logistic regression")
    for name in ("low", *terms):
        keys.type(name)


def test_the_logistic_exercises(keys, user, window):
    fit_low_birth_weight(keys, "age", "smoke")
    # R: coef(glm(low ~ age + smoke, binomial, MASS::birthwt))
    assert [row["estimate"] for row in window.result["coefficients"].rows] == pytest.approx(
        [0.06091, -0.04978, 0.69185], abs=1e-4
    )

    keys.choose("Explanatory variables", "age")
    keys.choose("Centring", "At the mean")
    keys.tab_to("Explanatory variables", "Shift+Tab")
    keys.press("Shift+Down")
    keys.push("Add interaction")
    assert user.page.options.terms == ("age", "smoke", ("age", "smoke"))
    assert user.page.options.variable("age").center == "mean"

    keys.push("Contrasts and predictions")
    keys.push("Add a comparison")
    keys.tab_to("Mother’s age (years)", "Shift+Tab")
    keys.go_down_to("Held at")
    keys.press("Tab")
    keys.type("20")
    keys.choose("Smoking", "Differs")
    (contrast,) = user.page.options.contrasts
    assert contrast.at == {"age": 20} and list(contrast.compare) == ["smoke"]

    keys.menu("Ctrl+G", "Discrimination")
    keys.tab_to("Sensitivity and specificity by cut-off")
    keys.press("Left", "Left")
    assert user.page.options.cutoff < 0.5
    keys.press("Ctrl+R", "Home")
    assert keys.focused is user.page.pane and user.page.pane.verticalScrollBar().value() == 0


def test_tab_goes_round_the_whole_window_and_always_shows_where_it_is(keys, user, window):
    fit_low_birth_weight(keys, "age", "smoke")
    first, reached, unmarked = keys.focused, [], []
    while not reached or keys.focused is not first:
        widget, look = keys.focused, keys.focused.grab().toImage()
        assert not widget.visibleRegion().isEmpty() and widget not in reached, name_of(widget)
        keys.press("Tab")
        reached.append(widget)
        unmarked += [name_of(widget)] if widget.grab().toImage() == look else []
    assert unmarked == []
    assert {"New analysis", "Analyses", "Odds ratios", "Forest plot", "ROC curve"} <= set(map(name_of, reached))


def test_the_shrinkage_lesson(keys, user, window):
    start_from(keys, "Lessons", "Random intercepts, slopes and shrinkage")
    dock = window.findChild(LessonDock)
    keys.menu("Ctrl+T", "Grouped or repeated data", "linear mixed model")
    keys.type("hba1c")
    keys.type("hours")
    keys.choose("What groups the rows?", "Centre")

    def answer(value):
        keys.press("F6")
        keys.tab_to(dock.page.question.field.accessibleName())
        keys.type(f"{value:.3g}")
        assert dock.page.question.verdict.text() == "That is right."
        keys.push("Continue")

    answer(window.result["shares"].rows[0]["estimate"])
    keys.press("F6")
    keys.tab_to("In level")
    keys.press("Right", "Right")
    answer(0.0943)
    keys.tab_to(dock.lesson.steps[2].choices[0])
    keys.press("Down", "Return")
    assert dock.page.question.verdict.text() == "That is right."
