import gc
from dataclasses import replace
from threading import Event

import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLineEdit, QWidgetItem
from shiboken6 import Shiboken

from analysis.core.progress import checkpoint
from analysis.data.steps import Describe, Description, Rename
from analysis.procedures.base import Procedure
from gui.shell.window import MainWindow
from gui.shell.workspace import DATA, RESULTS
from gui.widgets import theme
from tests.gui.user import User

CONTROL = Qt.KeyboardModifier.ControlModifier
MODEL = {"outcome": "low", "terms": ["age", "smoke"]}


@pytest.fixture
def lbw(user):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    return user


@pytest.fixture
def gate(monkeypatch):
    """Fits wait while it is clear."""
    opened, run = Event(), Procedure.run

    def gated(*arguments):
        while not opened.wait(0.005):
            checkpoint()
        return run(*arguments)

    monkeypatch.setattr(Procedure, "run", gated)
    opened.set()
    return opened


def names(window):
    return [analysis.name for analysis in window.document.project.analyses]


def test_analyses_are_renamed_duplicated_moved_and_deleted(window, lbw, qtbot):
    analyses = window.workspace.analyses
    lbw.click_item(analyses, "Logistic regression")
    lbw.key(Qt.Key.Key_F2)
    lbw.type(analyses.findChild(QLineEdit), "<i>M1</i> & co")
    qtbot.waitUntil(lambda: lbw.page.pane.title.text() == "<i>M1</i> & co")
    analyses.setFocus()
    lbw.key(Qt.Key.Key_D, CONTROL)
    assert lbw.page.analysis.options == MODEL
    lbw.menu("Edit", "Move the analysis up")
    assert names(window) == ["<i>M1</i> & co (copy)", "<i>M1</i> & co"]
    for _ in range(2):
        lbw.menu("Edit", "Delete the analysis")
    assert window.workspace.chooser.isVisible() and window.result is None
    lbw.key(Qt.Key.Key_Z, CONTROL)
    assert names(window) == ["<i>M1</i> & co"] and lbw.wait() is not None


def test_an_undo_goes_to_the_analysis_that_it_changes(window, lbw):
    first = lbw.page.identity
    lbw.analyse("logistic", MODEL)
    window.workspace.show_analysis(first)
    lbw.assign("terms", "ht")
    window.workspace.show_analysis(window.document.project.analyses[1].id)
    window.document.undo_stack.undo()
    assert lbw.page.identity == first and lbw.page.options.terms == ("age", "smoke")


def test_notes_are_kept_and_undone(window, lbw, qtbot):
    result = window.result
    lbw.press("Note on this analysis")
    qtbot.keyClicks(window.focusWidget(), "Ask Ana")
    lbw.press("Project notes")
    lbw.click(window.workspace.notes)
    window.workspace.notes.setFocus()
    qtbot.keyClicks(window.workspace.notes, "Draft")
    assert (lbw.page.analysis.note, window.document.project.notes) == ("Ask Ana", "Draft")
    lbw.key(Qt.Key.Key_Z, CONTROL)
    assert window.workspace.notes.toPlainText() == "" and window.result is result


def test_a_result_is_veiled_while_out_of_date_and_stays_so_after_cancel(window, lbw, gate, qtbot):
    before = window.result
    gate.clear()
    lbw.assign("terms", "ht")
    assert window.result is None and not lbw.page.tools.save_button.isEnabled()
    qtbot.waitUntil(lambda: lbw.page.veil.isVisible() and window.job_status.isVisible())
    lbw.press("Cancel")
    assert "not up to date" in lbw.words(lbw.page.veil) and window.result is None
    lbw.screenshot("stale")
    gate.set()
    lbw.press("Compute")
    assert lbw.wait() not in (None, before) and not lbw.page.veil.isVisible()


def test_a_change_of_data_out_of_sight_refits_on_return(window, lbw):
    window.workspace.tabs.setCurrentIndex(DATA)
    window.document.apply(Rename(name="age", to="years"))
    assert window.result is None and not window.runner.busy
    window.workspace.tabs.setCurrentIndex(RESULTS)
    assert lbw.wait() is not None and lbw.page.options.terms == ("years", "smoke")


def test_a_fit_that_ends_after_the_data_changed_is_not_shown(window, lbw, gate):
    gate.clear()
    lbw.assign("terms", "ht")
    window.workspace.tabs.setCurrentIndex(DATA)
    window.document.apply(Rename(name="bwt", to="grams"))
    gate.set()
    assert lbw.wait() is None


def test_an_examples_labels_follow_the_language_and_its_analyses_keep_their_meaning(window, user):
    user.open_example("lbw")
    window.document.apply(Describe(name="age", changes=Description(label="Mine")))
    options = {"outcome": "low", "event": "No", "terms": ["age", "race"], "variables": {"race": {"reference": "Black"}}}
    before = [row.get("p") for row in user.analyse("logistic", options).main_table.rows]
    user.menu("View", "Language", "Français")
    assert [row.get("p") for row in user.wait().main_table.rows] == before
    table = window.document.table
    assert (table["age"].title_with_unit, table["smoke"].title) == ("Mine (ans)", "Tabagisme")
    assert user.page.analysis.options["variables"]["race"]["reference"] == "Noire"


def test_language_theme_and_type_size_change_without_losing_work(window, lbw):
    window.document.change("", replace(window.document.project, origin="ward.csv"))
    result, identity, size = window.result, lbw.page.identity, QApplication.font().pointSizeF()
    lbw.menu("View", "Language", "Français")
    assert lbw.wait() is result and lbw.page.identity == identity and window.document.modified
    assert window.workspace.tabs.tabText(RESULTS) == "Résultats"
    assert QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel, window).buttons()[0].text() == "Annuler"
    lbw.menu("Affichage", "Thème", "Sombre")
    assert theme.colours().dark and window.grab().toImage().pixelColor(1000, 5).lightness() < 60
    lbw.menu("Affichage", "Grands caractères, pour le projecteur")
    assert lbw.wait() is result and lbw.page.pane.flow.font().pointSizeF() == pytest.approx(1.4 * size)
    assert window.width() == window.workspace.width() == 1366
    lbw.screenshot("large-dark-fr")


def test_tabbing_and_refitting_leave_no_wrapper_of_a_deleted_layout_item(window, lbw):
    """PySide crashes, much later, when another object takes such an item's address."""

    def items():
        return sum(isinstance(each, QWidgetItem) for each in Shiboken.getAllValidWrappers())

    def tab_and_refit():
        lbw.key(Qt.Key.Key_Tab)
        lbw.assign("terms", "race")
        lbw.wait()
        window.document.undo_stack.undo()
        lbw.wait()
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        gc.collect()

    tab_and_refit()
    before = items()
    tab_and_refit()
    assert items() == before


def test_closing_asks_about_unsaved_work(window, lbw):
    window.close()
    lbw.press("Cancel")
    assert window.isVisible()
    window.close()
    lbw.press("Do not save")
    assert MainWindow.open_windows == []


def test_an_analysis_that_this_version_does_not_know_says_so(window, lbw):
    window.document.add_analysis("frailty", {})
    assert "no analysis named “frailty”" in lbw.words() and window.result is None


def test_one_quit_asks_about_each_unsaved_window_in_turn(window, user):
    user.open_example("lbw")
    user.analyse("logistic")
    other = User(window.new_window(), user.qtbot)
    other.open_example("sleep")
    other.analyse("linear")
    user.menu("File", "Quit")
    other.press("Do not save")
    assert window.open_windows == [window]
    user.press("Cancel")
    assert window.isVisible() and window.document.modified
