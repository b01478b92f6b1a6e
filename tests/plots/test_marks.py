"""Marks that carry words: each stands where its data are, and says what they hold."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from PySide6.QtCore import QPointF, QSizeF
from scipy.stats import gaussian_kde

from analysis.blocks.charts.violins import density
from analysis.design.sample import Members
from analysis.reports.figure_edits import AxisEdits, Edits, Print, edited, lettered
from analysis.results.figure import Axis, Figure, Note, Points, group_sizes
from gui.plots.composition import Composition
from gui.plots.labels import place_labels
from gui.plots.picking import describe, pick
from gui.plots.printing import Proof
from gui.plots.style import Style
from tests.plots import gallery


def laid_out(figure, width=640, language="en"):
    composition = Composition(figure, Style.for_print(language))
    return composition.arrange(QSizeF(width, composition.height_for(width))).cells[0], composition.style


def hovered(figure, x, y):
    cell, style = laid_out(figure)
    return describe(cell.plot, pick(cell.plot, QPointF(cell.plot.x.pixel(x), cell.plot.y.pixel(y))), style)


@pytest.mark.parametrize(
    ("figure", "words"),
    [
        (gallery.numbered_forest, ["2,52 (1,15 à 5,52)", "0,021", "115", "Overall"]),
        (gallery.survival, ["Number at risk", ">27<", ">48<", "Log-rank p = 0.012"]),
        (gallery.grades, [">30\u00a0%<", ">3<", "&lt;1"]),
        (gallery.violins, ["p = 0.04", "n = 55"]),
    ],
)
def test_exported_figures_hold_their_words(figure, words):
    svg = Proof(Print(figure()), "fr", titled=False).svg().decode()
    assert [each for each in words if each not in svg] == []


@pytest.mark.parametrize("width", [300, 450, 640, 1200])
def test_a_forest_keeps_its_names_its_estimates_and_room_for_its_plot(width):
    cell, _ = laid_out(gallery.numbered_forest(), width)
    beside, area = cell.margins.beside, cell.plot.area
    assert area.left() - beside.left >= 0 and area.right() + beside.right <= width and area.width() > width / 5
    assert beside.before[0].cells[3] == ["Yes"] and beside.after[0].cells[3] == ["2.52 (1.15 to 5.52)"]


def test_hover_reads_a_step_curve_between_its_steps_and_a_bar_in_counts():
    figure = gallery.survival()
    line = figure.layers[1]
    step = int(np.argmax(np.diff(line.x)))
    name, time, risk = hovered(figure, line.x[step : step + 2].mean(), line.y[step])
    assert (name, risk) == ("Placebo", f"{40 - step} at risk")
    assert float(time.removeprefix("Months: ")) == pytest.approx(line.x[step : step + 2].mean(), abs=0.01)
    assert hovered(gallery.grades(), 0.5, 0) == ["4", "Control", "81/267 (30.3%)"]


def test_a_note_hides_no_curve_and_brackets_that_cross_stack():
    cell, style = laid_out(gallery.survival())
    (note,) = place_labels(cell.plot, style)
    for line in cell.plot.figure.layers[1:6:3]:
        places = zip(cell.plot.x.pixels(line.x), cell.plot.y.pixels(line.y), strict=True)
        assert not any(note.box.contains(*place) for place in places)
    levels = laid_out(gallery.violins())[0].margins.brackets.levels
    assert [[each.text for each in level] for level in levels] == [["p = 0.04", "p = 0.21"], ["p < 0.001"]]
    cell, style = laid_out(gallery.grades(), 400)
    assert not any(a.box.intersects(b.box) for a, b in combinations(place_labels(cell.plot, style), 2))


def test_a_violin_is_the_kernel_density():
    values = np.random.default_rng(0).gamma(2, 3, 200)
    spread = min(values.std(ddof=1), np.ptp(np.percentile(values, [25, 75])) / 1.34)
    grid, heights = density(values)
    exact = gaussian_kde(values, 0.9 * spread * 200**-0.2 / values.std(ddof=1))(grid)
    assert heights == pytest.approx(exact, abs=2e-4)


def test_a_forest_keeps_its_plot_among_panels():
    panels = lettered([gallery.numbered_forest(), gallery.survival(), gallery.violins(), gallery.grades()], 2)
    cell, _ = laid_out(panels, 680)
    assert cell.plot.area.width() > 150


def test_sizes_under_narrow_groups_lose_their_prefix_and_not_their_numbers():
    figure = replace(gallery.bars("ABCDEFGH"), below=group_sizes(range(101, 109)))
    wide, narrow = (Proof(Print(figure, width), "en", titled=False).svg().decode() for width in (18, 8.5))
    assert all(f">n = {n}<" in wide and f">{n}<" in narrow for n in range(101, 109))


def test_the_largest_are_those_of_the_whole_figure():
    clouds = (Points(np.zeros(3), np.array(y), members=Members(np.arange(3))) for y in ([1, 9, 2], [-8, 3, 7]))
    figure = edited(Figure("", "", Axis(), Axis(), tuple(clouds)), Edits(labelled="largest", labelled_count=3))
    assert [layer.named.tolist() for layer in figure.layers] == [[1], [0, 2]]


def test_a_log_axis_is_left_aside_once_it_would_lose_a_point():
    def is_log(lowest):
        figure = Figure("", "", Axis(), Axis(), (Points(np.ones(2), np.array([lowest, 5.0])),))
        return edited(figure, Edits(y_axis=AxisEdits(log=True))).y.log

    assert is_log(0.1) and not is_log(0.0)


def test_a_note_finds_room_above_a_cloud_that_fills_the_plot():
    x, y = np.random.default_rng(0).random((2, 500))
    cell, style = laid_out(
        Figure("", "", Axis(), Axis(), (Points(x, y), Note(("r = 0.25 (95% CI 0.11 to 0.38)",)))), 450
    )
    (note,) = place_labels(cell.plot, style)
    assert note.box.bottom() < cell.plot.y.pixels(y).min() - 3
