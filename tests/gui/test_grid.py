import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from analysis.core.errors import Refusal
from analysis.data import steps as s
from analysis.data.project import Project, replay
from analysis.data.table import make_table
from gui.prepare.reason import ReasonDialog
from gui.project import background
from gui.project.document import Document
from tests.gui.user import LEFT, PLAIN
from tests.prepare.ward import contents, random_step, shown, ward

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


class Grid:
    def __init__(self, user):
        self.user, self.document, self.tab = user, user.window.document, user.window.workspace.data_tab
        self.view, self.model = self.tab.view, self.tab.model

    def click(self, row, name, modifier=PLAIN):
        index = self.model.index(row, self.model.table.names.index(name))
        QTest.mouseClick(self.view.viewport(), LEFT, modifier, self.view.visualRect(index).center())
        self.view.setFocus()

    def type(self, text):
        QTest.keyClicks(self.view, text[0])
        QTest.keyClicks(self.view.focusWidget(), text[1:])
        self.user.key(Qt.Key.Key_Return)
        self.user.wait()

    def keys(self, key, modifier=CONTROL):
        self.user.key(key, modifier)
        self.user.wait()

    def click_heading(self, name):
        header = self.view.horizontalHeader()
        left = header.sectionViewportPosition(self.model.table.names.index(name))
        QTest.mouseClick(header.viewport(), LEFT, PLAIN, QPoint(left + 25, 8))
        self.user.wait()

    def seen(self, name):
        position = self.model.table.names.index(name)
        return [self.model.index(row, position).data() for row in range(self.model.rowCount())]

    def stored(self, name):
        return shown(self.document.table[name])


@pytest.fixture(params=["at once", "as jobs"])
def grid(user, request, monkeypatch):
    if request.param == "as jobs":
        monkeypatch.setattr(background, "INSTANT_CELLS", 0)
    user.open_table(ward())
    return Grid(user)


def test_an_edit_in_a_sorted_grid_lands_on_its_patient_and_undoes(grid):
    grid.click_heading("age")
    grid.click_heading("age")
    assert grid.seen("age") == ["71", "65", "58", "34", "18", ""]
    grid.click(0, "age")
    grid.type("17,5")
    grid.type("66")
    assert grid.stored("age") == ["34", "17.5", "", "58", "66", "18"]
    assert grid.seen("id")[0] == "002"
    grid.keys(Qt.Key.Key_Z)
    grid.keys(Qt.Key.Key_Z)
    assert contents(grid.document.table) == contents(ward()) and not grid.document.modified
    grid.click_heading("age")
    assert grid.seen("id") == grid.stored("id")


def test_copy_and_paste(grid):
    grid.click(0, "id")
    grid.type("=1+1")
    grid.click(0, "id")
    grid.click(1, "sex", SHIFT)
    grid.keys(Qt.Key.Key_C)
    assert QApplication.clipboard().text() == "'=1+1\t34\tF\n002\t71\tM\n"
    grid.click(5, "id")
    grid.keys(Qt.Key.Key_V)
    assert (grid.stored("id")[5:], grid.stored("sex")[5:]) == (["=1+1", "002"], ["F", "M"])
    QApplication.clipboard().setText("0,435\tm\r\n<15\t\r\n")
    grid.click(0, "age")
    grid.keys(Qt.Key.Key_V)
    assert (grid.stored("age")[:2], grid.stored("sex")[:2]) == (["0.435", "<15"], ["M", ""])
    assert grid.document.undo_stack.count() == 3


def test_clearing_deleting_and_adding_rows(grid):
    grid.click_heading("height")
    grid.click(0, "age")
    grid.click(1, "sex", SHIFT)
    grid.keys(Qt.Key.Key_Delete, PLAIN)
    assert grid.stored("sex") == ["", "M", "", "", "M", "F"]
    next(action for action in grid.view.actions() if action.text() == "Delete the selected rows…").trigger()
    grid.view.window().findChild(ReasonDialog).accept()
    grid.user.wait()
    assert grid.seen("id") == ["006", "004", "002", "005"]
    grid.user.press("Add a row")
    grid.user.wait()
    grid.type("007")
    assert grid.stored("id") == ["002", "004", "005", "006", "007"]


def test_a_computed_cell_cannot_be_typed_over(grid):
    grid.document.apply(s.Derive(name="next", rule=s.Formula(text="age + 1")))
    grid.click(0, "next")
    grid.type("12")
    box = grid.user.window.findChild(QMessageBox)
    assert "computed from other variables" in box.text() and grid.stored("next")[0] == "35"
    box.close()


def test_search_goes_from_match_to_match(grid):
    grid.user.type(grid.tab.search.field, "m")
    grid.user.wait()
    assert (grid.tab.search.count.text(), grid.view.currentIndex().row()) == ("2 rows found", 1)
    grid.user.press("Next match")
    assert grid.view.currentIndex().row() == 4


def test_filtered_rows_are_greyed(grid):
    grid.document.apply(s.SetFilter(name="old", formula="age > 60"))
    faded = [grid.model.state(grid.model.table.columns[0], row) == "left out" for row in range(6)]
    assert faded == [True, False, True, True, False, True]


def test_selecting_rows_scrolls_to_them_in_a_sorted_grid(user):
    user.open_table(make_table(x=np.arange(300_000.0)))
    grid = Grid(user)
    grid.click_heading("x")
    grid.click_heading("x")
    grid.tab.select_rows(np.array([7, 1234]))
    assert grid.view.selected_rows().tolist() == [1234, 7]
    assert grid.view.viewport().rect().contains(grid.view.visualRect(grid.model.index(299_999 - 1234, 0)))


@pytest.mark.parametrize("seed", range(12))
def test_any_sequence_of_edits_undoes_to_the_start_and_redoes(seed):
    rng, document = np.random.default_rng(seed), Document(Project(ward()))
    states = [contents(document.analysed)]
    while len(states) < 25:
        try:
            document.apply(random_step(rng, document.table))
        except Refusal:
            assert contents(document.analysed) == states[-1]
        else:
            states.append(contents(document.analysed))
    assert contents(replay(document.project).table) == contents(document.table)
    for position in (*range(23, -1, -1), *rng.integers(25, size=10), 24):
        document.undo_stack.setIndex(position)
        assert contents(document.analysed) == states[position]
        assert document.modified == (position > 0)
