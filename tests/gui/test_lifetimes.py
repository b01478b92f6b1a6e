"""Things that happen at a bad moment: during an undo, a save or a job, or after a widget has gone."""

import gc
import weakref
from dataclasses import replace
from threading import Event

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox, QWidget

from analysis.data import steps as s
from analysis.data.examples import EXAMPLES
from analysis.data.project_file import load, save
from analysis.data.table import make_table
from analysis.procedures.regression import logistic
from gui.importing import import_file, sources
from gui.project import background, saving
from gui.results.blocks import TableBlock
from gui.results.pane import ResultPane
from gui.shell import workspace
from gui.shell.analysis_page import AnalysisPage
from gui.shell.crash import CrashReporter
from gui.shell.workspace import VARIABLES
from gui.widgets import preferences
from tests.gui.conftest import delete_discarded
from tests.gui.user import User
from tests.prepare.ward import shown, ward

MODEL = {"outcome": "low", "terms": ["age", "lwt"]}


def start_typing_a_label(user):
    user.open_table(ward())
    user.window.document.apply(s.Derive(name="twice", rule=s.Formula(text="age * 2")))
    user.window.workspace.tabs.setCurrentIndex(VARIABLES)
    tab = user.window.workspace.variables_tab
    tab.select("age")
    tab.panel.label.setFocus()
    QTest.keyClicks(tab.panel.label, "Years")


def test_a_change_made_in_answer_to_another_comes_after_it_in_the_history(user):
    user.open_table(ward())
    document = user.window.document
    document.data_changed.connect(lambda: document.set_notes("answer"), Qt.ConnectionType.SingleShotConnection)
    document.apply(s.Rename(name="age", to="years"))
    document.undo_stack.undo()
    assert "years" in document.table and document.project.notes == ""
    document.undo_stack.undo()
    assert "age" in document.table and not document.modified


def test_undo_takes_back_what_is_being_typed_first(user):
    start_typing_a_label(user)
    # As from the menu bar of macOS, which takes no focus.
    next(each for each in user.window.findChildren(QAction) if each.text().startswith("Undo")).trigger()
    assert "twice" in user.window.document.table and user.window.document.table["age"].label == ward()["age"].label


def start_typing_an_age(user):
    user.open_table(ward())
    view = user.window.workspace.data_tab.view
    view.setFocus()
    view.setCurrentIndex(view.model().index(0, 1))
    user.key(Qt.Key.Key_9)
    return view


def test_closing_asks_about_a_cell_that_is_being_typed(user):
    start_typing_an_age(user)
    assert not user.window.close()
    assert shown(user.window.document.table["age"])[0] == "9" and "Save the changes" in user.words()


def test_saving_again_or_closing_waits_for_the_save_in_progress(user, tmp_path, gate, monkeypatch, qtbot):
    user.open_table(ward())
    window, first, copy = user.window, tmp_path / "first.clinistat", tmp_path / "copy.clinistat"
    window.saver.save_to(first)
    user.wait()
    monkeypatch.setattr(saving, "save", gate.held(save))
    window.saver.save_to(copy)
    window.document.set_notes("later")
    window.saver.save()
    assert not window.close() and not window.findChildren(QMessageBox)
    gate.set()
    qtbot.waitUntil(lambda: not type(window).open_windows)
    assert (load(first).notes, load(copy).notes) == ("", "later")


def test_a_change_of_the_data_survives_a_change_of_language(user, gate, monkeypatch):
    user.open_table(ward())
    monkeypatch.setattr(background, "INSTANT_CELLS", 0)
    monkeypatch.setattr(background, "outcome", gate.held(background.outcome))
    user.press("Add a row")
    preferences.choose("language", "fr")
    delete_discarded()
    gate.set()
    user.wait()
    assert len(user.window.document.table) == len(ward()) + 1


def test_a_file_read_for_a_widget_that_has_gone_is_dropped(user, gate, monkeypatch):
    user.open_table(ward())
    monkeypatch.setattr(sources, "previewed", gate.held(sources.previewed))
    arrived = []
    import_file(user.window.workspace.data_tab, EXAMPLES["lbw"].path, arrived.append)
    preferences.choose("language", "fr")
    delete_discarded()
    gate.set()
    user.wait()
    assert arrived == [] and not user.window.findChildren(QDialog)


def test_a_closed_window_starts_no_job(window):
    window.close()
    window.runner.submit("late", print, print, title="")
    assert not window.runner.busy


def test_a_drag_that_waits_for_the_fit_does_not_come_back_after_an_undo(user, gate, monkeypatch):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    monkeypatch.setattr(
        logistic, "PROCEDURE", replace(logistic.PROCEDURE, compute=gate.held(logistic.PROCEDURE.compute))
    )
    for cutoff in (0.3, 0.4):
        user.page.pane.context.option_dragged.emit("cutoff", cutoff)
    user.window.document.undo_stack.undo()
    gate.set()
    user.window.document.apply(s.Rename(name="bwt", to="weight"))
    user.wait()
    assert user.window.document.project.analyses[0].options == MODEL


@pytest.mark.parametrize("broken", [(ResultPane, "show_result"), (TableBlock, "show_block")])
def test_a_result_that_cannot_be_drawn_does_not_leave_the_old_one_in_view(user, qtbot, monkeypatch, broken):
    user.open_example("lbw")
    key = next(block.key for block in user.analyse("logistic", MODEL).blocks() if hasattr(block, "rows"))
    old = user.block(key)
    monkeypatch.setattr(*broken, lambda *_: 1 / 0)
    with qtbot.captureExceptions() as faults:
        user.window.document.apply(s.DeleteRows(rows=(0, 1, 2)))
        user.wait()
    assert faults and (user.page.veil.retry.isVisible() or not old.isVisible())


def test_faults_are_still_shown_after_the_window_of_the_first_has_closed(window, qtbot):
    reporter = CrashReporter(window)
    other = window.new_window()
    other.activateWindow()
    qtbot.waitUntil(other.isActiveWindow)
    reporter.hook(ValueError, ValueError("first"), None)
    qtbot.waitUntil(lambda: reporter.dialog is not None)
    other.close()
    delete_discarded()
    with qtbot.waitSignal(reporter.fault_met, timeout=2000):
        reporter.hook(ValueError, ValueError("second"), None)
    assert "second" in reporter.dialog.details.toPlainText()
    reporter.dialog.close()


def test_the_data_of_a_closed_window_leave_the_memory(window, qtbot):
    other = User(window.new_window(), qtbot)
    other.open_example("lbw")
    other.window.document.apply(s.SetFilter(name="adults", formula="age >= 18"))
    other.analyse("logistic", MODEL)
    for typed in ("a", "ab"):
        other.window.document.set_notes(typed)
    tables = [weakref.ref(table) for table in (other.window.document.table, other.window.document.analysed)]
    other.window.close_without_asking()
    del other
    delete_discarded()
    gc.collect()
    assert [table() for table in tables] == [None, None]


def test_pages_that_are_replaced_leave_the_memory(user):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    parts = [weakref.ref(each) for each in (user.page, user.page.tools, user.window.workspace)]
    user.window.document.undo_stack.undo()
    preferences.choose("language", "fr")
    # As the Tab key does, before Qt has deleted them.
    user.window.findChildren(QWidget)
    delete_discarded()
    gc.collect()
    assert [part() for part in parts] == [None] * 3


def test_enter_keeps_a_cell_whatever_happens_next(user):
    view = start_typing_an_age(user)
    QTest.keyClick(QApplication.focusWidget(), Qt.Key.Key_Return)
    user.window.document.apply(s.AddRows(count=1))
    user.wait()
    assert shown(user.window.document.table["age"])[0] == "9" and view.currentIndex().row() == 1


def test_undo_past_the_states_in_memory_replays_in_a_job(window, user, qtbot, monkeypatch):
    user.open_table(make_table(x=[0.0, 0.0]))
    monkeypatch.setattr(background, "INSTANT_CELLS", 0)
    document, waited = window.document, 0
    for value in range(1, 21):
        document.apply(s.EditCells(name="x", rows=(0,), values=(float(value),)))
    for by, values in ((-1, range(19, -1, -1)), (1, range(1, 21))):
        for value in values:
            background.move_in_history(window, document, by)
            waited += window.runner.busy
            qtbot.waitUntil(lambda: not window.runner.busy)
            assert document.table["x"].values[0] == value
        background.move_in_history(window, document, by)
        assert document.table["x"].values[0] == value
    assert waited


def test_old_pages_go_one_at_a_time_and_wait_for_jobs(user, qtbot, monkeypatch):
    monkeypatch.setattr(workspace, "TIDYING_MS", 5)
    user.open_table(EXAMPLES["lbw"].read())
    window, release = user.window, Event()

    def pages():
        delete_discarded()
        return len(window.findChildren(AnalysisPage))

    window.runner.submit("long", release.wait, lambda _: None, title="")
    try:
        for _ in range(workspace.PAGES_KEPT + 2):
            window.new_analysis("logistic", MODEL)
        qtbot.wait(40)
        assert pages() == workspace.PAGES_KEPT + 2
    finally:
        release.set()
    qtbot.waitUntil(lambda: pages() == workspace.PAGES_KEPT)
    assert window.workspace.page.isVisible()
