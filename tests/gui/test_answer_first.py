"""The result pane opens on the answer, and gives figures and tables the room that they need."""

from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRect, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.examples import EXAMPLES
from analysis.data.steps import SetFilter
from analysis.data.table import Table, make_table
from analysis.design.sample import Flow
from analysis.procedures.base import Procedure
from analysis.results.result import Notice, Result, Section
from analysis.results.table import Field, ResultTable
from gui.variables.model import LABEL, NAME
from gui.widgets import preferences

MODEL = {"outcome": "low", "terms": ["age", "smoke"]}
LONG_NAME = "duree_hospitalisation_en_reanimation_avant_inclusion_jours"


@pytest.fixture
def page(user):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    return user.page


def shown_keys(pane):
    return [key for key, slot in pane.slots.items() if slot.isVisible()]


def top_of(widget):
    return widget.mapTo(widget.window(), QPoint(0, 0)).y()


def test_it_opens_on_the_answer_and_every_detail_is_a_click_away(page, user):
    result, pane = page.result, page.pane
    assert shown_keys(pane) == [block.key for block in result.main_blocks] and len(result.main_blocks) == 3
    user.press("Unfold all")
    user.wait()
    assert sorted(shown_keys(pane)) == sorted(block.key for block in result.blocks())
    user.press("Fold all")
    user.wait()
    assert len(shown_keys(pane)) == 3


def test_warnings_come_before_the_answer_and_remarks_after(page, user):
    page.pane.show_result(replace(page.result, notices=(Notice("a", "Aside", level="info"), Notice("w", "Look"))), {})
    user.wait()
    warning, remark = page.pane.notices
    assert top_of(warning) < top_of(page.pane.answer) < top_of(remark) and remark.isVisible()


def test_a_section_opens_under_the_pointer_and_stays_open_for_the_next_result(page, user):
    section = page.pane.sections[1]
    user.key(Qt.Key.Key_R, Qt.KeyboardModifier.ControlModifier)
    user.key(Qt.Key.Key_End)
    user.wait()
    before = top_of(section)
    user.click(section.heading)
    user.wait()
    assert top_of(section) == before
    user.assign("terms", "lwt")
    user.wait()
    assert [each for each in page.pane.sections if each.body.isVisible()] == [section]


def test_a_plot_fills_the_window_and_escape_returns_to_the_same_place(page, user, window):
    block = user.block("delta_chi2")
    place = top_of(block)
    assert block.figure.canvas.width() > 800 and block.figure.canvas.height() > 350
    user.press("Enlarge the figure", block)
    user.wait()
    canvas = page.stage.view.figure.canvas
    assert canvas.width() > 1300 and canvas.height() > 600 and window.width() == 1366
    user.key(Qt.Key.Key_Escape)
    user.wait()
    assert block.isVisible() and top_of(block) == place
    assert page.builder.isVisible() and window.workspace.sidebar.isVisible()


def test_an_enlarged_plot_is_live_and_leaves_with_its_result(page, user, window):
    user.press("Enlarge the figure", user.block("cutoffs"))
    before = page.options.cutoff
    user.key(Qt.Key.Key_Right)
    result = user.wait()
    assert page.options.cutoff != before and page.stage.view.figure.figure is result["cutoffs"]
    user.press("Options")
    user.assign("terms", "lwt")
    assert user.wait()["cutoffs"] is page.stage.view.figure.figure and page.stage.isVisible()
    window.document.update_analysis(page.identity, options={})
    user.wait()
    assert not page.is_enlarged and page.placeholder.isVisible() and window.workspace.sidebar.isVisible()


def test_the_list_of_analyses_gives_way_in_a_narrow_window_until_the_user_chooses(page, user, window):
    workspace = window.workspace
    user.analyse("missing_data")
    assert workspace.sidebar.width() < 60
    user.click_item(workspace.analyses, workspace.analyses.item(0).text())
    assert user.page is page and page.pane.width() > 840
    window.resize(1800, 900)
    user.wait()
    assert workspace.sidebar.width() > 150
    window.resize(1366, 768)
    user.press("Show or hide the list of analyses")
    user.analyse("missing_data")
    assert workspace.sidebar.width() > 150


def test_renaming_and_the_notes_bring_the_list_back(page, user, window):
    workspace = window.workspace
    user.click_item(workspace.analyses, workspace.analyses.item(0).text(), double=True)
    user.wait()
    editor = workspace.analyses.findChild(QLineEdit)
    assert editor.width() > 120
    user.type(editor, "Main model")
    user.press("Show or hide the list of analyses")
    user.press("Project notes")
    assert workspace.notes.isVisible() and window.document.project.analyses[0].name == "Main model"


def assert_whole(table):
    """Every cell's text lies within its cell, and every cell within the view."""
    assert table.horizontalScrollBar().maximum() == 0 and table.verticalScrollBar().maximum() == 0
    assert table.viewport().y() > table.horizontalHeader().geometry().bottom()
    assert table.verticalHeader().length() <= table.viewport().height()
    for row in range(len(table.table.rows)):
        for column in range(len(table.table.fields)):
            room = QRect(0, 0, table.columnWidth(column) - 2 * table.padding - table.indent(row, column), 0)
            text = QFontMetrics(table.plain_font).boundingRect(
                room, Qt.TextFlag.TextWordWrap, table.written(row, column)
            )
            assert text.height() <= table.rowHeight(row) and text.width() <= room.width()


@pytest.mark.parametrize(("language", "large"), [("en", False), ("fr", True)])
def test_table_one_is_never_clipped(user, window, language, large):
    preferences.choose("language", language)
    preferences.choose("large_type", large)
    user.open_example("lbw")
    options = {"describe": ["age", "lwt", "smoke", "ui"], "tests": True, "differences": True}
    user.analyse("table_one", options)
    for group in ("low", "race"):
        window.document.update_analysis(user.page.identity, options=options | {"group": group})
        table = user.block("table_one").table
        assert_whole(table)
        for width in range(1366, 1700, 13):
            window.resize(width, 768)
            QApplication.processEvents()
            QTest.qWait(1)
            assert_whole(table)


def test_a_name_without_spaces_wraps_and_leaves_the_figures_in_view(page, user):
    fields = (Field("term", "Variable", "text"), *(Field(key, LONG_NAME) for key in "abcde"))
    rows = [{"term": LONG_NAME * 2, **dict.fromkeys("abcde", 1234.5)}]
    page.pane.show_result(Result("", Flow((), 5, 5), (Section("", (ResultTable("t", "T", fields, rows),)),)), {})
    table = user.block("t").table
    assert_whole(table)
    assert table.plain_font == table.font() and table.model().index(0, 0).data() == LONG_NAME * 2


def test_names_of_variables_take_the_room_that_labels_do_not_need(user, window):
    user.open_table(make_table(**{LONG_NAME: np.arange(5), "age": np.arange(5)}))
    user.menu("View", "Variables")
    view = window.workspace.variables_tab.view
    QApplication.processEvents()
    assert view.sizeHintForColumn(NAME) <= view.columnWidth(NAME) and view.columnWidth(LABEL) < 80
    user.open_table(Table(EXAMPLES["lbw"].read().columns))
    assert view.columnWidth(NAME) < view.columnWidth(LABEL) and view.horizontalScrollBar().maximum() == 0


def test_a_check_that_names_a_patient_leads_to_the_row(user, window):
    weights = 60 + np.arange(200) % 30 + np.arange(200) / 1000
    weights[170] = 171.5
    user.open_table(make_table(weight=weights, sex=["F", "M"] * 100))
    window.document.apply(SetFilter(name="women", formula='sex = "F"'))
    user.analyse("summaries", {"describe": ["weight"]})
    user.press("Show in the data", user.page.pane)
    grid = window.workspace.data_tab.view
    assert grid.isVisible() and grid.selected_rows().tolist() == [170]
    assert 0 <= grid.rowViewportPosition(170) < grid.viewport().height()


def test_a_refusal_that_names_rows_leads_to_them(user, window, monkeypatch):
    def refuse(*_):
        raise Refusal(msg("Rows {a} and {b} clash.", a=4, b=8), rows=(3, 7))

    user.open_example("lbw")
    monkeypatch.setattr(Procedure, "run", refuse)
    user.analyse("logistic", MODEL)
    user.press("Show in the data", user.page.placeholder)
    grid = window.workspace.data_tab.view
    assert grid.isVisible() and grid.selected_rows().tolist() == [3, 7]
