"""A trial by clicks: its size before any data, then its visits."""

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from analysis.core.text import render
from analysis.data import project_file
from analysis.data.steps import SetId
from analysis.data.table import make_table
from gui.prepare.follow_up_dialog import FollowUpDialog
from gui.prepare.table_dialogs import ReshapeDialog
from tests.procedures.test_trial_outcomes import trial
from tests.running import run


def sentence(result):
    return " ".join(map(render, result.main_sentences.lines))


def test_a_study_is_sized_from_the_start_page_and_saved(window, user, tmp_path):
    user.screenshot("start")
    user.press("Study size and power")
    assert "64 patients in each group" in sentence(user.wait())
    assert not user.builder.variables.isVisible() and "rows analysed" not in user.words()
    editors = user.builder.editors
    user.choose(editors["design"].chooser, "Two proportions")
    user.type(editors["risks"].inputs[0], "5 %")
    user.type(editors["risks"].inputs[1], "10")
    user.type(editors["power"].input, "90")
    user.type(editors["alpha"].input, "1")
    assert "824 patients in each group" in sentence(user.wait())
    user.choose(editors["aim"].chooser, "Non-inferiority")
    assert "a risk of 5% against 5%" in sentence(user.wait())
    assert not window.workspace.tabs.isTabVisible(0)
    assert user.analyse("linear") is None and "needs data" in user.words(user.page.placeholder)
    project_file.save(window.document.project, path := tmp_path / "plan.clinistat")
    window.open_path(path)
    user.wait()
    user.qtbot.waitUntil(lambda: window.open_windows[-1] is not window and window.open_windows[-1].result is not None)
    assert "a risk of 5% against 5%" in sentence(window.open_windows[-1].result)


@pytest.mark.parametrize(
    ("title", "words"), [("Cross-table from four counts", "75.0%"), ("Diagnostic test from four counts", "sensitivity")]
)
def test_four_counts_need_no_data(user, title, words):
    user.press(title)
    user.wait()
    fields = [each.input for each in user.builder.editors.values() if hasattr(each, "input") and each.input.whole]
    for field, count in zip(fields, ("30", "10", "15", "45"), strict=True):
        user.type(field, count)
    assert words in sentence(user.wait())


def test_visits_are_compared_by_clicking(user):
    user.open_example("fev")
    user.analyse("repeated")
    assert user.page.options.subject == "USUBJID"
    for field, name in {"outcome": "FEV1", "visit": "AVISIT", "group": "ARMCD"}.items():
        user.assign(field, name)
    user.assign("baseline", "FEV1_BL")
    assert "53.0 with Treatment and 48.0 with Placebo (difference 5.0, 95% CI 1.6 to 8.4" in sentence(user.wait())
    user.choose(user.builder.editors["covariance"].chooser, "Fading with time (AR1)")
    user.wait()
    user.press("Unstructured")
    assert user.wait() and user.page.options.covariance == "unstructured"
    user.choose(user.builder.editors["layout"].chooser, "A column for each visit")
    assert user.wait() is None and "Measurement at each visit" in user.words(user.page.placeholder)


SCORES = "score baseline", "score week 8", "score month 3"


def open_trial(user, names=SCORES):
    rng = np.random.default_rng(1)
    scores = {name: rng.normal(30, 8, 40).round(1) for name in names}
    others = {"age": rng.uniform(20, 80, 40), "events": rng.poisson(2, 40), "follow-up": rng.uniform(1, 2, 40)}
    user.open_table(make_table(patient=[f"P{n}" for n in range(40)], arm=["A", "B"] * 20, **scores, **others))
    user.window.document.apply(SetId(name="patient"))


def double_click(user, *names):
    for name in names:
        user.click_item(user.builder.variables.list, name, double=True)
    return user.wait()


def test_a_study_size_joins_the_data_that_are_opened_after_it(window, user, tmp_path):
    user.press("Study size and power")
    user.wait()
    field = user.builder.editors["difference"].input
    user.click(field)
    user.wait()
    QTest.keyClicks(field, "9\r")
    (path := tmp_path / "trial.csv").write_text("arm,score\nA,1\nB,2\nA,4\n")
    window.open_path(path)
    user.qtbot.waitUntil(lambda: bool(window.document.table.columns) or QApplication.activeModalWidget() is not None)
    if dialog := QApplication.activeModalWidget():
        user.wait()
        user.press("Import", dialog)
    user.wait()
    assert window.open_windows == [window] and window.workspace.data_tab.isVisible() and window.document.modified
    assert [each.options for each in window.document.project.analyses] == [{"difference": 9}]


def test_a_column_for_each_visit_needs_only_its_group(user):
    open_trial(user)
    user.analyse("repeated")
    result, options = double_click(user, "arm"), user.page.options
    assert (options.baseline, options.visits, options.group) == (SCORES[0], SCORES[1:], "arm")
    assert [row["visit"] for row in result["differences"].rows] == ["Week 8", "Month 3"]


def test_one_visit_after_the_baseline_leads_to_the_analysis_of_covariance(user):
    open_trial(user, SCORES[:2])
    user.analyse("repeated")
    assert double_click(user, *SCORES[:2], "arm") is None
    user.press("Compare the groups, adjusted for the baseline")
    assert user.wait() and (user.page.options.outcome, user.page.options.terms) == (SCORES[1], ("arm", SCORES[0]))


def test_reshaping_proposes_the_visits_and_keeps_their_baseline(window, user):
    open_trial(user)
    expected = run("repeated", window.document.table, visits=SCORES[1:], baseline=SCORES[0], group="arm")
    expected = expected["differences"].rows[-1]["estimate"]
    user.menu("Data", "Reshape", "One row for each visit…")
    dialog = window.findChild(ReshapeDialog)
    listed = dialog.columns
    assert listed.visualItemRect(listed.item(1)).y() == listed.sizeHintForRow(0)
    assert dialog.occasions.text() == "baseline; week 8; month 3"
    user.qtbot.waitUntil(dialog.ok.isEnabled)
    user.click(dialog.ok)
    user.wait()
    user.analyse("repeated")
    result = double_click(user, "score", "time", "arm")
    assert result["differences"].rows[-1]["estimate"] == pytest.approx(expected)


def test_a_double_click_sends_a_variable_where_it_can_serve(user):
    open_trial(user)
    user.analyse("count")
    double_click(user, "arm", "events", "age", "follow-up")
    options = user.page.options
    assert (options.outcome, options.terms, options.person_time) == ("events", ("arm", "age"), "follow-up")


def test_a_long_choice_takes_a_second_line(user):
    open_trial(user)
    user.analyse("any_outcome")
    chooser = user.builder.editors["model"].chooser
    chooser.offer([(1, "Count"), (2, "Un comptage ou un taux (Poisson, binomiale négative)")], 1)
    user.wait()
    single = chooser.height()
    chooser.offer(chooser._choices, 2)
    user.qtbot.waitUntil(lambda: chooser.height() >= single + chooser.fontMetrics().height())


def test_reshaping_spares_the_baseline_of_table_one_and_names_what_it_would_stop(window, user):
    open_trial(user)
    user.analyse("table_one", {"describe": [SCORES[0]]})
    user.analyse("repeated")
    user.menu("Data", "Reshape", "One row for each visit…")
    dialog = window.findChild(ReshapeDialog)
    assert dialog.occasions.text() == "week 8; month 3"
    assert user.words(dialog.needed).endswith("new variables: Repeated measures (MMRM).")
    dialog.reject()


def test_a_person_time_comes_from_the_dates_in_one_click_or_from_the_menu(window, user):
    user.open_table(trial())
    user.analyse("count")
    double_click(user, "adverse events", "arm")
    user.press("Count the time from “Randomised on” to “Last seen”")
    assert "per person-year" in render(user.wait().facts[0])
    user.menu("Data", "Define follow-up…")
    dialog = window.findChild(FollowUpDialog)
    user.qtbot.waitUntil(dialog.ok.isEnabled)
    user.click(dialog.ok)
    user.wait()
    assert (
        window.document.table.columns[-1].present.all()
        and len(window.document.table.columns) == len(trial().columns) + 2
    )
