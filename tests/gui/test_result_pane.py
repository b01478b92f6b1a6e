from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from analysis.core.options import changed
from analysis.core.text import msg, render
from analysis.data.examples import EXAMPLES
from analysis.data.table import Table, make_table
from analysis.design.sample import Flow
from analysis.results.result import Action, Notice, Result, Section, Sentences
from analysis.results.table import GRID_ROWS, Columnar, Field, ResultTable

MODEL = {"outcome": "low", "terms": ["age", "smoke"]}


def numbers(key, count):
    rows = Columnar(n=np.arange(count), **{GRID_ROWS: np.arange(count)[:, None] % 189})
    return ResultTable(key, key, (Field("n", "n", "integer"),), rows, help=msg("How to read this"))


def result_of(*blocks, notices=(), folded=()):
    return Result("Title", Flow((), 5, 5), (Section("Shown", blocks), Section("Folded", folded, True)), notices)


@pytest.fixture
def pane(user):
    user.open_example("lbw")
    user.analyse("logistic", MODEL)
    return user.page.pane


def test_only_blocks_near_the_view_are_made_and_a_long_table_is_virtual(pane, user):
    tables = [numbers(f"t{at}", 10) for at in range(40)]
    pane.show_result(result_of(*tables, folded=(numbers("long", 100_000),)), {})
    user.block("t1")
    assert 2 <= sum(slot.view is not None for slot in pane.slots.values()) <= 6
    table = user.block("long").table
    assert table.height() < 500 and table.model().index(99_999, 0).data() == "99,999"
    user.click_item(table, "200")
    assert "1 row selected" in user.words(user.page.picked)


def test_a_new_result_keeps_the_widgets_and_the_place(pane, user):
    tables = [numbers(f"t{at}", 10) for at in range(12)]
    pane.show_result(result_of(*tables), {})
    view = user.block("t6")
    place = view.mapTo(pane, view.rect().topLeft())
    pane.show_result(
        result_of(*tables[:5], numbers("t5", 30), numbers("t6", 3), *tables[7:], notices=(Notice("c", "Look"),)), {}
    )
    user.wait()
    assert pane.slots["t6"].view is view and view.table.model().rowCount() == 3
    assert view.mapTo(pane, view.rect().topLeft()) == place


def test_a_table_explains_itself_and_copies_as_a_table(pane, user):
    pane.show_result(result_of(numbers("t", 3)), {})
    block = user.block("t")
    user.press("How to read this", block)
    assert block.help.isVisible()
    block.table.setFocus()
    user.key(Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    user.wait()
    copied = QApplication.clipboard().mimeData()
    assert "<table" in copied.html() and "n\n0\n1\n2" in copied.text()


def test_long_words_wrap_and_numbers_do_not(pane, user):
    fields = (Field("why", "Reason", "text"), Field("x", "A long title over a short number"))
    pane.show_result(result_of(ResultTable("t", "T", fields, [{"why": "word " * 80, "x": 1.5}, {"why": "a"}])), {})
    table = user.block("t").table
    assert table.rowHeight(0) > 2 * table.rowHeight(1) and table.horizontalScrollBar().maximum() == 0
    assert table.verticalHeader().length() <= table.viewport().height()


def test_a_long_reading_folds_its_end(pane, user):
    pane.show_result(result_of(Sentences("s", tuple(f"Line {at}." for at in range(300)))), {})
    block = user.block("s")
    assert "Line 3." in user.words(block) and "Line 4." not in user.words(block)
    user.press("The other sentences")
    assert user.words(block).count("Line") == 300


def test_predictions_are_saved_as_a_column(window, pane, user):
    savable, menu = window.result.savable[0], user.page.tools.save_menu
    menu.actions()[0].trigger()
    np.testing.assert_array_equal(window.document.table[savable.name].values, savable.spread(189))
    assert not user.page.tools.save_button.isEnabled() and menu.isEnabled()


def test_an_open_question_offers_to_settle_it(user, monkeypatch):
    asked = []
    monkeypatch.setattr("gui.shell.analysis_page.settle", lambda parent, document, name: asked.append(name))
    user.open_table(make_table(y=np.arange(30) % 2, **{"R&D": [*range(29), 999]}))
    assert user.analyse("logistic", {"outcome": "y", "terms": ["R&D"]}) is None
    assert "999" in user.words(user.page.placeholder)
    user.press("Settle “R&&D”…")
    assert asked == ["R&D"]


def test_a_label_that_looks_like_markup_stays_text(user):
    table = EXAMPLES["lbw"].read()
    user.open_table(Table(tuple(replace(each, label=f"<b>{each.name}</b>") for each in table.columns)))
    user.analyse("logistic", MODEL)
    assert "<b>smoke</b>" in user.words(user.page.pane)
    variables = user.builder.variables.list.model()
    assert "&lt;b&gt;id" in variables.index(0).data(Qt.ItemDataRole.ToolTipRole)


def test_a_result_of_many_sections_is_built_in_turns_and_in_order(window, user):
    names = [f"x{at}" for at in range(50)]
    user.open_table(make_table(**dict(zip(names, np.random.default_rng(1).normal(size=(50, 30)), strict=True))))
    result = user.analyse("summaries", {"describe": names})
    titles = [render(section.title) for section in result.sections if set(section.blocks) - set(result.main_blocks)]
    assert len(titles) > 50
    sections = user.page.pane.sections
    assert [section.heading.text() for section in sorted(sections, key=lambda section: section.y())] == titles
    assert all(section.isVisible() for section in sections)


def test_a_button_that_outlasts_a_result_takes_the_action_of_the_new_one(pane, user):
    def show(finding, *terms):
        remedy = Action("Mend it", changed(user.page.options, terms=terms))
        pane.show_result(result_of(numbers("t", 3), notices=(Notice("c", finding, actions=(remedy,)),)), {})
        user.wait()
        return pane.notices[0]

    assert show("Before", "age") is show("After", "lwt")
    assert "After" in user.words(pane) and "Before" not in user.words(pane)
    user.press("Mend it", pane)
    assert user.page.options.terms == ("lwt",)


def test_sentences_take_the_height_of_their_new_text(pane, user):
    heights = []
    for words in (3, 300, 3):
        pane.show_result(result_of(Sentences("s", ("word " * words,))), {})
        heights.append(user.block("s").height())
    assert heights[0] == heights[2] < heights[1] / 5


def test_blocks_far_out_of_view_are_given_up_and_drawn_again(user, monkeypatch):
    monkeypatch.setattr("gui.results.pane.MOST_BLOCKS_KEPT", 2)
    user.open_example("lbw")
    keys = [block.key for block in user.analyse("logistic", {"outcome": "low", "terms": ["age", "race"]}).blocks()]
    for key in keys:
        user.block(key)
    user.wait()
    pane = user.page.pane
    height = pane.verticalScrollBar().maximum()
    assert pane.slots["effects"].view is None and pane.slots[keys[-1]].view
    assert user.block("effects").table.isVisible() and pane.verticalScrollBar().maximum() == height
