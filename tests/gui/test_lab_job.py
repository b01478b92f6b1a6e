"""A teaching lab by keyboard alone: the logistic course's seven exercises, and the lesson on shrinkage.

The answers come from R's lm, glm, chisq.test and lmer, or are printed in the course.
"""

import re
from functools import partial

import pytest

from analysis.core.text import tr
from gui.lessons.dock import LessonDock
from gui.widgets import preferences
from tests.gui.keyboard import Keyboard, name_of

close_to = partial(pytest.approx, rel=1e-4)
BIRTHS = "Low birth weight: 189 births"
LOGISTIC = "Regression", "Yes/no outcome: logistic regression"
TERMS = "Explanatory variables"


@pytest.fixture
def keys(user):
    return Keyboard(user)


def start_from(keys, shelf, item):
    keys.choose(shelf, item)
    keys.press("Return")
    keys.user.qtbot.waitUntil(lambda: keys.user.window.workspace is not None)
    keys.user.wait()


def analyse(keys, entry, *names):
    keys.letters(*entry)
    keys.type(*names)


def figures(keys, table, field="estimate"):
    return [row[field] for row in keys.user.wait()[table].rows if isinstance(row.get(field), int | float)]


def recode(keys, name, *codes):
    keys.letters("&Data", "Recode or merge categories…")
    keys.choose("Variable", name)
    keys.press("Tab")
    keys.type(*codes)
    keys.tab_to("New variable")
    keys.press(*f"{name}_g")
    keys.push("Add")


def put(keys, role, name):
    keys.tab_to(role)
    keys.press("Return")
    keys.type(name)


def test_exercises_1_and_2_a_line_a_logit_and_a_probit(keys, user):
    start_from(keys, "Examples", "Coronary disease and age: 100 simulated people")
    analyse(keys, ("Describe", "Yes/no outcome against a measurement: see the relation"), "chd", "age")
    assert figures(keys, "proportions", "events") == [1, 1, 0, 3, 2, 3, 8, 8, 9]
    keys.tick("Linear fit")
    assert [notice.finding.arguments["n"] for notice in user.wait().notices] == [12]
    keys.tick("Probit fit")
    assert figures(keys, "fits", "intercept") == close_to([-0.68050, -7.03835, -3.99563])
    assert figures(keys, "fits", "slope") == close_to([0.024489, 0.144633, 0.082306])
    user.screenshot("lab-1-relation")

    keys.press("Ctrl+R")
    keys.push("Fit the logistic regression")
    keys.press("Ctrl+3")
    keys.push("Estimation and grouped data")
    keys.choose("Link", "Probit")
    assert figures(keys, "coefficients") == close_to([-3.99563, 0.082306])
    user.screenshot("lab-2-probit")


def describe_and_recode(keys):
    analyse(keys, ("Describe", "One variable at a time: summaries and plots"), "age", "lwt", "race")
    assert figures(keys, "summaries", "mean") == close_to([23.2381, 129.8201])
    assert figures(keys, "frequencies.race", "n")[:3] == [96, 26, 67]
    recode(keys, "ptl", "0", "1", "1", "1")
    recode(keys, "ftv", "0", "1", "2", "3", "3", "3")
    analyse(keys, ("Describe", "Two categorical variables: cross-table"), "race", "low")
    assert figures(keys, "tests", "statistic") == close_to([5.00481])
    put(keys, "Rows (exposure)", "ptl_g")
    assert figures(keys, "tests", "statistic") == close_to([13.759])
    keys.user.screenshot("lab-3-cross-table")


def centre_and_rescale(keys):
    analyse(keys, LOGISTIC, "low", "age", "lwt", "race", "smoke", "ptl_g", "ht", "ui", "ftv_g")
    raw = figures(keys, "coefficients")
    assert raw[:7] == close_to([0.79966, -0.036833, -0.015443, 1.18599, 0.73772, 0.74240, 1.32266])
    assert figures(keys, "term_tests", "statistic")[2::5] == close_to([5.48698, 1.79618])
    ratios = figures(keys, "effects")
    for name, key in (("age", "Tab"), ("lwt", "Shift+Tab")):
        keys.choose(TERMS, name, key)
        keys.choose("Centring", "At the mean")
    assert figures(keys, "coefficients") == close_to([-2.06103, *raw[1:]])
    assert figures(keys, "effects") == close_to(ratios)
    keys.tab_to("Effect per")
    keys.type("20")
    assert figures(keys, "coefficients")[2] == close_to(-0.015443 * 20)

    keys.push("Contrasts and predictions")
    keys.tick("Show the calculator")
    keys.choose("Smoking", "Yes")
    keys.choose("Hypertension", "Yes")
    assert figures(keys, "patient") == close_to([0.635547])
    keys.user.screenshot("lab-4-calculator")


def test_exercises_3_to_5_describing_coefficients_and_odds_ratios(keys, user):
    start_from(keys, "Examples", BIRTHS)
    describe_and_recode(keys)
    centre_and_rescale(keys)
    analyse(keys, LOGISTIC, "low", "smoke")
    keys.press("Ctrl+R")
    keys.push("Show risk ratios")
    assert keys.focused is user.page.pane
    odds_ratio, risk_ratio, *_, smokers, others = figures(keys, "contrast_1")
    assert (odds_ratio, risk_ratio, smokers, others) == close_to((2.02194, 0.405405 / 0.252174, 0.405405, 0.252174))
    user.screenshot("lab-5-risk-ratio")


def test_exercise_6_contrasts_with_and_without_an_interaction(keys, user):
    start_from(keys, "Examples", BIRTHS)
    analyse(keys, LOGISTIC, "low", "age", "smoke")
    age = user.window.document.table["age"].title_with_unit
    keys.push("Contrasts and predictions")
    keys.push("Add a comparison")
    keys.go_down_to("Left free")
    keys.choose("Smoking", "Differs")
    odds_ratio, _, _, own_risk_ratio, zhang_yu, *_ = figures(keys, "contrast_1")
    assert (odds_ratio, own_risk_ratio, zhang_yu) == close_to((1.99740, 1.59629, 1.9974 / (1 + 0.252174 * 0.9974)))
    keys.choose(age, "Higher in A by", "Shift+Tab")
    assert figures(keys, "contrast_1")[0] == close_to(1.90041)

    keys.choose(TERMS, "age", "Shift+Tab")
    keys.press("Shift+Down")
    keys.push("Add interaction")
    keys.choose(age, "Held at")
    keys.press("Tab")
    for years, expected in (("20", 1.64582), ("50", 14.74246)):
        keys.press("Ctrl+A")
        keys.type(years)
        assert figures(keys, "contrast_1")[0] == close_to(expected)
    keys.choose(age, "Higher in A by", "Shift+Tab")
    keys.choose("Smoking", "Held at")
    keys.choose(tr("{name}, both profiles", name=tr("Smoking")), "Yes")
    assert figures(keys, "contrast_1")[0] == close_to(0.990251)
    keys.choose("Smoking", "Left free", "Shift+Tab")
    put(keys, "Draw against", "age")
    put(keys, "One curve for each", "smoke")
    assert (user.page.options.against, user.page.options.by) == ("age", "smoke")
    user.screenshot("lab-6-curves")

    analyse(keys, LOGISTIC, "low", "race", "age", "smoke")
    keys.push("Contrasts and predictions")
    keys.push("Add a comparison")
    for side, group in (("{name}, profile A", "Other"), ("{name}, profile B", "Black")):
        keys.choose(tr(side, name=tr("Ethnic group")), group)
    assert figures(keys, "contrast_1")[0] == close_to(1.04636)


def test_exercise_7_checking_the_model(keys, user):
    start_from(keys, "Examples", BIRTHS)
    keys.press("Ctrl+T")
    keys.type("logistic regression")
    keys.type("low", "age", "lwt", "race", "smoke", "ptl", "ht", "ui")
    assert {9.65, 179.24} < {round(each, 2) for each in figures(keys, "fit_tests", "statistic")}
    assert (figures(keys, "accuracy")[0], figures(keys, "auc")[0]) == close_to((0.355932, 0.746219))
    keys.menu("Ctrl+G", "Badly fitted and influential patients")
    user.screenshot("lab-7-influence")
    keys.menu("Ctrl+G", "Discrimination")
    keys.tab_to("Sensitivity and specificity by cut-off")
    keys.press("PgDown")
    assert user.page.options.cutoff < 0.5 and figures(keys, "accuracy")[0] > 0.36
    user.screenshot("lab-7-cut-off")

    keys.press("Ctrl+3")
    keys.choose("Refit without", "Patterns with ΔX² or ΔD above 4")
    assert user.page.options.refit == "poorly_fitted"
    user.screenshot("lab-7-refit")
    keys.press("Ctrl+R", "End")
    keys.push(tr("Check the form of {name}", name=tr("Mother’s weight")))
    assert user.page.options.studied == "lwt" and figures(keys, "form_fits", "deviance")[0] == close_to(201.448)
    user.screenshot("lab-7-form")


def test_tab_goes_round_the_whole_window_and_always_shows_where_it_is(keys, user, window):
    start_from(keys, "Examples", BIRTHS)
    analyse(keys, LOGISTIC, "low", "age", "smoke")
    first, reached, unmarked = keys.focused, [], []
    while not reached or keys.focused is not first:
        widget, look = keys.focused, keys.focused.grab().toImage()
        assert not widget.visibleRegion().isEmpty() and widget not in reached, name_of(widget)
        keys.press("Tab")
        reached.append(widget)
        unmarked += [name_of(widget)] if widget.grab().toImage() == look else []
    assert unmarked == []
    assert user.block("effects").table in reached
    assert {"Analyses", "Enlarge the figure", "Unfold all"} <= set(map(name_of, reached))
    assert {window.workspace.new_button, *(section.heading for section in user.page.pane.sections)} <= set(reached)


def shrinkage_gain(playground):
    alone, mixed = re.findall(r"0[.,](\d{3})", playground.readings.text())
    return int(alone) - int(mixed)


@pytest.mark.parametrize(
    ("language", "title"),
    [("en", "Random intercepts, slopes and shrinkage"), ("fr", "Intercepts et pentes aléatoires, shrinkage")],
)
def test_the_shrinkage_lesson(keys, user, window, language, title):
    preferences.choose("language", language)
    start_from(keys, "Lessons", title)
    dock = window.findChild(LessonDock)

    def go_on():
        assert dock.page.question.verdict.text() == tr("That is right.")
        user.screenshot(f"lab-lesson-{dock.position + 1}-{language}")
        keys.press("Return")

    analyse(keys, ("Grouped or repeated data", "Measured outcome: linear mixed model"), "hba1c", "hours")
    keys.choose("What groups the rows?", "Centre")
    keys.press("F6")
    keys.type(f"{0.6254**2 / (0.6254**2 + 0.66**2):.3f}")
    go_on()
    keys.press("F6", "Tab", "Right", "Right", "F6")
    keys.type("0.0943")
    go_on()
    keys.tab_to(dock.lesson.steps[2].choices[0])
    keys.press("Down", "Down", "Return")
    go_on()
    keys.tab_to(dock.lesson.steps[3].choices[0])
    assert not user.page.pane.slots["shrinkage_by_size_0"].visibleRegion().isEmpty()
    keys.press("Down", "Return")
    go_on()

    keys.push("Open the playground")
    playground = keys.front
    small_centres = shrinkage_gain(playground)
    keys.tab_to("Patients per centre")
    keys.press("End")
    assert small_centres > 5 * shrinkage_gain(playground)
    keys.press("Esc")
    keys.tab_to(dock.lesson.steps[4].choices[0])
    keys.press("Return")
    go_on()
    assert tr("Answers that you found: {found} of {asked}.", found=5, asked=5) in user.words(dock)
    keys.push("Close the lesson")
    assert window.workspace.sidebar.isVisible()
