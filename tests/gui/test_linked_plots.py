"""Plots that share their selection with the grid, and their colours with the project."""

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from gui.plots.labels import place_labels
from tests.gui.test_figure_view import LEFT, PLAIN, at, drag

CONTROL = Qt.KeyboardModifier.ControlModifier


@pytest.fixture
def boxes(user):
    user.open_example("lbw")
    user.analyse("summaries", {"describe": ["age", "lwt"], "group": "race", "id": "id"})
    return user.block("box.age").figure, user.block("box.lwt").figure


def marked_rows(view):
    (marked,) = view.canvas.marked or [None]
    held = marked.items.items() if marked else ()
    return sorted(row for layer, items in held for row in layer.members.grid_rows[items].tolist())


def click_highest(view, rank=1, modifier=PLAIN):
    clouds = (layer for layer in view.canvas.plots[0].figure.layers if layer.members)
    y, x, row = sorted(point for each in clouds for point in zip(each.y, each.x, each.members.grid_rows, strict=True))[
        -rank
    ]
    QTest.mouseClick(view.canvas.viewport(), LEFT, modifier, at(view, x, y))
    return int(row)


def test_a_patient_selected_in_one_plot_is_marked_in_all_and_in_the_grid(user, boxes):
    age, weight = boxes
    grid, table = user.window.workspace.data_tab.view, user.window.document.table
    first = click_highest(weight)
    assert table["lwt"].numbers[first] == 250
    assert marked_rows(age) == marked_rows(weight) == grid.selected_rows().tolist() == [first]
    assert [label.lines for label in age.canvas.marked[0].labels] == [[f"{table['id'].numbers[first]:.0f}"]]
    second = click_highest(weight, 2, CONTROL)
    assert marked_rows(age) == sorted([first, second])
    user.screenshot("linked")
    QTest.mouseClick(weight.canvas.viewport(), LEFT, PLAIN, at(weight, 0.5, 220))
    assert marked_rows(age) == grid.selected_rows().tolist() == []


def test_a_box_selects_and_the_grid_marks_plots_drawn_later(user, boxes):
    age, weight = boxes
    drag(weight, at(weight, -0.5, 255), at(weight, 2.5, 205), CONTROL)
    assert marked_rows(age) == np.flatnonzero(user.window.document.table["lwt"].numbers > 205).tolist()
    assert not weight.canvas.is_zoomed
    user.window.workspace.tabs.setCurrentIndex(0)
    grid = user.window.workspace.data_tab.view
    QTest.mouseClick(grid.viewport(), LEFT, PLAIN, grid.visualRect(grid.model().index(4, 1)).center())
    user.analyse("summaries", {"describe": ["bwt"]})
    assert marked_rows(user.block("box.bwt").figure) == [4]


def test_the_switch_labels_the_points_and_is_kept(user, boxes):
    _, weight = boxes
    user.click(weight.ids_button)
    user.wait()
    assert len(list(place_labels(weight.canvas.plots[0], weight.canvas.ink))) > 80
    assert user.page.analysis.figures == {"box.lwt": {"labelled": "all"}}
    user.screenshot("every_id")
    user.click(weight.ids_button)
    assert not list(place_labels(weight.canvas.plots[0], weight.canvas.ink)) and user.page.analysis.figures == {}
