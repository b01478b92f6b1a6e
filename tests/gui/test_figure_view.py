"""A figure under the pointer and the keyboard."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QImage
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QFileDialog, QScrollArea

from analysis.design.sample import Members
from analysis.reports.project_results import no_other_analyses
from analysis.results.figure import Axis, Figure, Points
from gui.plots import FigureView
from gui.plots.editor.dialog import EditDialog
from gui.widgets import theme
from gui.widgets.jobs import runner_of
from tests.plots import gallery

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


@pytest.fixture
def show(qtbot):
    """Shows a figure in a pane that scrolls."""
    pane = QScrollArea(widgetResizable=True)
    qtbot.addWidget(pane)

    def shown(figure, edits=None):
        view = FigureView(figure, edits)
        view.setMinimumHeight(900)
        pane.setWidget(view)
        pane.resize(640, 480)
        with qtbot.waitActive(pane):
            pane.show()
            pane.activateWindow()
        qtbot.waitUntil(lambda: view.canvas.finished)
        return view

    yield shown
    runner_of(pane).shut_down()


def at(view, x, y, panel=0):
    plot = view.canvas.plots[panel]
    return QPoint(round(plot.x.pixel(x)), round(plot.y.pixel(y)))


def drag(view, start, end, modifier=PLAIN):
    surface = view.canvas.viewport()
    QTest.mousePress(surface, LEFT, modifier, start)
    for share in (0.3, 0.6, 1.0):
        QTest.qWait(15)
        QTest.mouseMove(surface, start + (end - start) * share)
    QTest.mouseRelease(surface, LEFT, modifier, end)


def turn_wheel(view, point, notches, modifier=PLAIN):
    window = view.window()
    inside = view.canvas.viewport().mapTo(window, point)
    QTest.wheelEvent(window.windowHandle(), QPointF(inside), QPoint(0, 120 * notches), QPoint(), modifier)


def choose(view, text):
    view.menu_button.click()
    menu = QApplication.activePopupWidget()
    QTest.mouseClick(
        menu, LEFT, PLAIN, menu.actionGeometry(next(a for a in menu.actions() if a.text() == text)).center()
    )


def collected(signal):
    seen = []
    signal.connect(lambda *values: seen.append(values))
    return seen


def patterns():
    """Three points: the first stands for two rows, and the last two lie on top of each other."""
    members = Members(np.array([10, 11, 12, 13]), owner=np.array([0, 1, 0, 2]))
    points = Points(np.array([0.2, 0.7, 0.7]), np.array([5.25, 1.0, 1.0]), members=members)
    return Figure("patterns", "<b>Fit</b>", Axis("Risk", percent=True), Axis("<i>ΔX²"), (points,))


def test_hovering_names_a_point_and_a_click_selects_its_rows(show):
    view = show(patterns())
    surface, clicks = view.canvas.viewport(), collected(view.rows_clicked)
    QTest.mouseMove(surface, at(view, 0.2, 5.25) + QPoint(2, 2))
    assert view.canvas.hover.lines == ["#11, #13", "Risk: 20.0%", "<i>ΔX²: 5.25"]
    assert view.title.text() == "<b>Fit</b>" and view.title.textFormat() == Qt.TextFormat.PlainText
    for x, y in ((0.2, 5.25), (0.7, 1), (0.45, 3)):
        QTest.mouseClick(surface, LEFT, PLAIN, at(view, x, y))
    assert [rows.tolist() for (rows,) in clicks] == [[10, 12], [11, 13]]


def test_a_curve_and_a_group_are_found_among_thousands(show):
    figure = gallery.curves(1500, 41)
    view, many = show(figure), figure.layers[0]
    highest, step = np.unravel_index(many.y.argmax(), many.y.shape)
    QTest.mouseMove(view.canvas.viewport(), at(view, many.x[step], many.y.max()) - QPoint(0, 3))
    assert view.canvas.hover.lines[:2] == [f"P{highest:04}", "Healthy"]
    view.set_figure(figure := gallery.caterpillar())
    clicks = collected(view.rows_clicked)
    QTest.mouseClick(view.canvas.viewport(), LEFT, PLAIN, at(view, figure.layers[1].x[0], 0))
    assert clicks[0][0].tolist() == [0]


def test_a_drag_pans_without_selecting_and_the_button_resets(show):
    view = show(patterns())
    clicks, start = collected(view.rows_clicked), at(view, 0.2, 5.25)
    assert not view.reset_button.isVisible()
    drag(view, start, start + QPoint(80, 60))
    assert (at(view, 0.2, 5.25) - start - QPoint(80, 60)).manhattanLength() <= 8 and not clicks
    QTest.mouseClick(view.reset_button, LEFT)
    assert at(view, 0.2, 5.25) == start and not view.reset_button.isVisible()


def test_the_wheel_scrolls_the_pane_and_zooms_only_with_control(show):
    view = show(gallery.panels())
    scroll, point = view.window().verticalScrollBar(), at(view, 3, 260)
    turn_wheel(view, point, 2, Qt.KeyboardModifier.ControlModifier)
    assert view.canvas.is_zoomed and scroll.value() == 0
    assert (at(view, 3, 260) - point).manhattanLength() <= 3
    (span,) = {plot.x.span for plot in view.canvas.plots}
    assert span[1] - span[0] < 7
    QTest.mouseDClick(view.canvas.viewport(), LEFT, PLAIN, point)
    turn_wheel(view, point, -1)
    assert not view.canvas.is_zoomed and scroll.value() > 0


def test_a_box_and_the_keys_zoom(show):
    view = show(gallery.cutoffs())
    drag(view, at(view, 0.1, 0.9), at(view, 0.3, 0.4), Qt.KeyboardModifier.ShiftModifier)
    assert view.canvas.plots[0].x.span == pytest.approx((0.1, 0.3), abs=0.01)
    view.canvas.setFocus()
    QTest.keyClick(view.canvas, Qt.Key.Key_0)
    assert not view.canvas.is_zoomed
    QTest.keyClick(view.canvas, Qt.Key.Key_Plus)
    assert view.canvas.is_zoomed
    QTest.keyClick(view.canvas, Qt.Key.Key_Tab)
    assert not view.canvas.hasFocus()


@pytest.mark.parametrize(
    ("make", "start", "end"), [(gallery.cutoffs, (0.5, 0.2), (0.3, 0.2)), (gallery.roc, (0.5, 0.785), (0.7, 0.883))]
)
def test_a_handle_follows_the_drag_while_the_figure_is_replaced(show, make, start, end):
    view = show(make())
    values = collected(view.option_dragged)
    view.option_dragged.connect(lambda option, value: view.set_figure(make(value)))
    drag(view, at(view, *start), at(view, *end))
    assert len(values) == 3 and values[-1] == ("cutoff", pytest.approx(0.3, abs=0.003))
    assert not view.canvas.is_zoomed


@pytest.mark.parametrize(
    ("make", "expected"), [(gallery.cutoffs, [0.51, 0.52, 0.51]), (gallery.roc, [0.48, 0.46, 0.48])]
)
def test_a_handle_moves_by_keyboard_even_before_the_figure_catches_up(show, make, expected):
    view = show(make())
    values = collected(view.option_dragged)
    for key in (Qt.Key.Key_Right, Qt.Key.Key_Right, Qt.Key.Key_Left):
        QTest.keyClick(view.canvas, key)
    assert [value for _, value in values] == pytest.approx(expected)


def test_a_handle_stops_at_the_limits_of_its_axis(show):
    view = show(gallery.cutoffs())
    values = collected(view.option_dragged)
    drag(view, at(view, 0.5, 0.2), QPoint(1, 100))
    assert values[-1][1] == 0


def test_the_screen_follows_the_theme_and_the_copy_stays_white(show, qtbot, qapp):
    view = show(gallery.roc())
    theme.apply(qapp, "dark")
    assert view.canvas.viewport().grab().toImage().pixelColor(2, 2).name() == theme.DARK.paper
    QApplication.clipboard().clear()
    choose(view, "Copy figure")
    qtbot.waitUntil(lambda: not QApplication.clipboard().image().isNull())
    assert QApplication.clipboard().image().pixelColor(2, 2).name() == "#ffffff"


def test_a_right_click_opens_the_menu(show):
    surface = show(gallery.roc()).canvas.viewport()
    QApplication.sendEvent(surface, QContextMenuEvent(QContextMenuEvent.Reason.Mouse, QPoint(90, 90), QPoint(90, 90)))
    menu = QApplication.activePopupWidget()
    assert menu.actions()[0].text() == "Copy figure"
    menu.close()


@pytest.mark.parametrize(("kind", "suffix"), [(0, ".png"), (1, ".tif"), (2, ".svg"), (3, ".pdf")])
def test_saving_keeps_the_edited_size_and_the_text(show, qtbot, tmp_path, kind, suffix):
    edits = {"width_cm": 10.16, "height_cm": 7.62, "x_label": "<b>=1+1\x07&"}
    view = show(replace(gallery.scatter(), title="a/b"), edits)
    choose(view, "Save figure as…")
    dialog = view.findChild(QFileDialog)
    dialog.selectNameFilter(dialog.nameFilters()[kind])
    dialog.filterSelected.emit(dialog.nameFilters()[kind])
    dialog.setDirectory(str(tmp_path))
    dialog.accept()
    path = tmp_path / f"a b{suffix}"
    qtbot.waitUntil(path.exists, timeout=20_000)
    if suffix == ".svg":
        assert "<b>=1+1 &" in [each.text for each in ElementTree.parse(path).iterfind(".//{*}text")]
    elif suffix == ".pdf":
        assert b"/MediaBox [0 0 288.000000 216.000000]" in path.read_bytes()
    else:
        image = QImage(str(path))
        assert (image.width(), image.height(), round(image.dotsPerMeterX() * 0.0254)) == (1200, 900, 300)


def test_edits_and_panels_are_handed_over_to_be_kept(show, qtbot):
    figures = (gallery.roc(), gallery.cutoffs(), gallery.bars())
    view = show(figures[0])
    view.siblings = lambda: ({each.key: each for each in figures}, no_other_analyses())
    edits = collected(view.edited)
    choose(view, "Combine into panels…")
    dialog = view.findChild(EditDialog)
    QTest.keyClicks(dialog.words.title, "My curve")
    QTest.keyClicks(dialog.words.y_label, "True positives")
    QTest.keyClick(dialog.sizes.width_cm, Qt.Key.Key_Up)
    for row in (1, 0):
        dialog.panels.picker.figures.setCurrentRow(row)
        QTest.keyClick(dialog.panels.picker.figures, Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: not runner_of(view).busy, timeout=20_000)
    QTest.mouseClick(dialog.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok), LEFT)
    kept = {"title": "My curve", "y_label": "True positives", "width_cm": 4, "combined_with": ["bars", "cutoffs"]}
    assert edits == [(kept,)]
    assert view.title.text() == "My curve" and view.canvas.plots[0].figure.y.label == "True positives"
    view.set_edits({})
    assert view.title.text() == "ROC"


def test_the_drawing_fills_its_widget_at_every_width(show):
    view = show(gallery.panels(3))
    for width in (900, 420, 700):
        view.window().resize(width, 480)
        QApplication.processEvents()
        canvas = view.canvas
        assert canvas.viewport().size() == canvas.size() and canvas.mapToScene(0, 0) == QPointF(0, 0)
        assert canvas.height() == round(canvas.composition.height_for(canvas.width()))
    view.fill(True)
    QApplication.processEvents()
    assert view.canvas.height() > 800


def test_a_click_on_the_legend_hides_a_group_and_leaves_the_axes(show):
    view = show(gallery.survival())
    canvas, spans = view.canvas, view.canvas.plots[0].y.span
    entry = canvas.arranged.legend.boxes["Placebo"].center().toPoint()
    QTest.mouseClick(canvas.viewport(), LEFT, PLAIN, entry)
    assert [layer.colour for layer in canvas.plots[0].figure.layers] == [1, 1, 1, "ink"]
    assert canvas.plots[0].y.span == spans
    QTest.mouseClick(canvas.viewport(), LEFT, PLAIN, entry)
    assert len(canvas.plots[0].figure.layers) == 7
