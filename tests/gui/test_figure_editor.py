"""Drawing a figure and editing it, by clicks, through to the saved file."""

import numpy as np
import pytest
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox

from analysis.data import project_file
from analysis.data.steps import Rename
from analysis.reports.project_results import ProjectResults
from gui.plots.editor.dialog import EditDialog
from gui.plots.labels import place_labels
from tests.gui.test_figure_view import LEFT, PLAIN, choose


@pytest.fixture
def view(user):
    user.open_example("lbw")
    user.menu("Describe", "Any variables: draw a figure")
    user.wait()
    for role, name in (("y", "bwt"), ("x", "lwt"), ("colour", "smoke")):
        user.assign(role, name)
    return user.block("figure").figure


def editing(view, page):
    choose(view, "Edit the figure…")
    dialog = [each for each in view.findChildren(EditDialog) if each.isVisible()][-1]
    bar = dialog.tabs.tabBar()
    QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(dialog.tabs.indexOf(getattr(dialog, page))).center())
    return dialog


def confirm(user, dialog):
    user.click(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok))
    user.wait()


def saved(user, view, path):
    view.save_to(path)
    user.wait()
    image = QImage(str(path)).convertToFormat(QImage.Format.Format_RGBX8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3]


def test_axes_take_a_range_ticks_and_a_log_scale_and_say_what_they_cut_off(user, view):
    dialog = editing(view, "axes")
    across, up = dialog.axes.horizontal, dialog.axes.vertical
    QTest.keyClicks(across.low, "300")
    QTest.keyClicks(across.high, "200")
    confirm(user, dialog)
    assert dialog.isVisible() and "lower value" in dialog.axes.problem.text()
    across.low.selectAll()
    QTest.keyClicks(across.low, "50")
    QTest.keyClicks(across.step, "37,5")
    QTest.keyClick(up.log, " ")
    user.wait()
    beyond = np.sum(user.window.document.table["lwt"].numbers > 200)
    assert dialog.warning.text() == f"{beyond} points lie beyond the axes."
    confirm(user, dialog)
    cell = view.canvas.arranged.cells[0]
    assert cell.plot.x.span == (50, 200) and cell.plot.y.axis.log
    assert [lines[0] for _, lines in cell.x.ticks] == ["75.0", "112.5", "150.0", "187.5"]


def test_a_groups_colour_holds_across_the_project_its_file_and_a_renaming(user, view, tmp_path):
    dialog = editing(view, "colours")
    user.click(dialog.colours.buttons[1])
    menu = QApplication.activePopupWidget()
    wine = next(action for action in menu.actions() if action.text() == "Wine")
    QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(wine).center())
    confirm(user, dialog)
    document = user.window.document
    document.apply(Rename(name="smoke", to="tobacco"))
    user.analyse("drawing", {"y": "age", "x": "tobacco"})
    other = user.block("figure").figure
    assert other.canvas.plots[0].figure.look.palette == {1: "#882255"}
    assert (saved(user, other, tmp_path / "figure.png") == (0x88, 0x22, 0x55)).all(axis=2).any()
    project_file.save(document.project, tmp_path / "kept.clinistat")
    kept = project_file.load(tmp_path / "kept.clinistat")
    reported = ProjectResults(kept.analyses, document.analysed, colours=kept.colours).reported(kept.analyses[0])
    assert reported.result["figure"].look.palette == {1: "#882255"}


def test_a_column_in_grey_with_chosen_ids_and_the_legend_inside(user, view, tmp_path):
    dialog = editing(view, "words")
    user.choose(dialog.words.legend, "Inside the plot")
    user.choose(dialog.words.labelled, "Those that I name")
    QTest.keyClicks(dialog.words.ids, "#3, #150, nobody")
    assert dialog.words.unknown.text() == "No point has the id nobody."
    dialog.tabs.setCurrentWidget(dialog.colours)
    QTest.keyClick(dialog.colours.grey, " ")
    dialog.tabs.setCurrentWidget(dialog.sizes)
    user.press("One column", dialog)
    confirm(user, dialog)
    plot, legend = view.canvas.plots[0], view.canvas.arranged.legend
    assert len(list(place_labels(plot, view.canvas.ink))) == 2
    assert all(map(plot.area.contains, legend.boxes.values()))
    picture = saved(user, view, tmp_path / "figure.png")
    assert picture.shape[1] == round(8.5 / 2.54 * 300) and np.ptp(picture, axis=2).max() == 0
