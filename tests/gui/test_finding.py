"""New analysis, by real clicks: from a question, from variables, and by name."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from analysis.core.options import Role, controls
from analysis.core.text import compose
from analysis.procedures import finding, registry
from gui.shell.analysis_cards import picture_of
from gui.widgets import preferences


def proposed(finder):
    return [each.entry.key for each in finder.cards.proposals]


@pytest.fixture
def finder(user, window):
    user.open_example("lbw")
    user.press("New analysis")
    return window.workspace.chooser


def pick(user, picker, name):
    user.choose(picker, next(text for text in map(picker.itemText, range(picker.count())) if f"({name})" in text))


def test_a_question_and_two_variables_lead_to_a_result(user, window, finder):
    assert len(proposed(finder)) == len(registry.ENTRIES)
    user.screenshot("finder")
    user.click_item(finder.questions, "Compare groups or treatments")
    pick(user, finder.outcome, "low")
    pick(user, finder.against, "smoke")
    assert "crosstab" in proposed(finder) and not {"compare_groups", "logistic"} & set(proposed(finder))
    pick(user, finder.outcome, "bwt")
    assert "compare_groups" in proposed(finder) and not {"crosstab", "survival"} & set(proposed(finder))
    user.screenshot("finder-variables")
    user.click_item(finder.cards, finder.cards.item(proposed(finder).index("compare_groups")).text())
    user.wait()
    assert window.document.project.analyses[0].options == {"outcome": "bwt", "group": "smoke"}
    assert window.result["groups"].rows[0]["n"] == 115


def test_the_keyboard_finds_an_analysis_and_escape_goes_back(user, window, finder):
    user.type(finder.search, "khi-deux")
    (first,) = window.document.project.analyses
    assert first.procedure == "crosstab"
    user.key(Qt.Key.Key_T, Qt.KeyboardModifier.ControlModifier)
    assert finder.isVisible() and finder.search.hasFocus() and not finder.search.text()
    user.type(finder.search, "zzz")
    assert "No analysis goes by that name" in user.words() and len(window.document.project.analyses) == 1
    user.key(Qt.Key.Key_Escape)
    assert window.workspace.current == first.id


@pytest.mark.parametrize(
    ("name", "key"),
    {
        "khi-deux": "crosstab",
        "Test du χ²": "crosstab",
        "chi square": "crosstab",
        "Kaplan": "survival",
        "kappa": "agreement",
        "NSN": "study_size",
        "nombre de sujets nécessaires": "study_size",
        "number needed to treat": "crosstab",
        "test de tendance": "crosstab",
        "Q de Cochran": "compare_groups",
        "analyse en sous-groupes": "any_outcome",
        "t test": "compare_groups",
        "test de Student": "compare_groups",
        "mann whitney": "compare_groups",
        "regression logistique": "logistic",
        "modèle de Cox": "cox",
        "roc": "biomarker",
        "Tableau 1": "table_one",
        "score de propension": "propensity",
    }.items(),
)
def test_the_usual_names_in_both_languages(name, key):
    assert finding.named(name)[0].entry.key == key


@pytest.mark.parametrize("entry", registry.ENTRIES, ids=lambda entry: entry.key)
def test_each_entry_has_a_picture_and_fills_roles_that_it_has(entry):
    shown = controls(registry.load(entry.key).options)
    assert picture_of(entry.key) != "chart"
    assert all(isinstance(shown[field], Role) for field in (*entry.outcome, *entry.against))


def test_a_new_entry_needs_only_its_line(monkeypatch):
    entry = registry.Entry("weibull", registry.SURVIVAL, compose("Weibull regression"), "survival")
    monkeypatch.setattr(finding, "ENTRIES", (*registry.ENTRIES, entry))
    assert finding.named("weib")[0].entry is entry
    assert finding.proposals(registry.FOLLOWING, None, None)[-1].entry is entry


@pytest.mark.parametrize("large_type", [False, True])
def test_the_menu_bar_fits_in_french(user, window, large_type):
    preferences.choose("large_type", large_type)
    preferences.choose("language", "fr")
    user.open_example("lbw")
    user.press("Nouvelle analyse")
    user.screenshot("finder-fr")
    bar = window.menuBar()
    assert window.width() == 1366 and bar.sizeHint().width() < 1366
    assert all(0 < bar.actionGeometry(action).right() < 1366 for action in bar.actions())


def test_a_script_of_the_analysis_shown_or_of_the_project(user, window, tmp_path):
    user.open_example("lbw")
    user.analyse("logistic", {"outcome": "low", "terms": ["smoke"]})
    user.analyse("linear", {"outcome": "bwt", "terms": ["age"]})
    for answer, name in (("The analysis shown", "one"), ("The whole project", "all")):
        user.menu("File", "Export an R script…")
        user.press(answer, next(box for box in window.findChildren(QMessageBox) if box.isVisible()))
        dialog = next(each for each in window.findChildren(QFileDialog) if each.isVisible())
        dialog.setDirectory(str(tmp_path))
        field = dialog.focusWidget()
        field.selectAll()
        QTest.keyClicks(field, f"{name}.R")
        dialog.accept()
        user.wait()
        script = (tmp_path / f"{name}.R").read_text(encoding="utf-8")
        assert "lm(bwt ~ age" in script and ("glm(low ~ smoke" in script) == (name == "all")
