"""Draw a figure: the plot chosen, and its figures against numpy, scipy and statsmodels."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from analysis.blocks.charts.boxes import swarm
from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.procedures.describe.drawing import PROCEDURE
from analysis.procedures.describe.drawing.options import PLOTS, DrawingOptions
from analysis.procedures.describe.drawing.scene import Scene
from analysis.reports.text import result_text
from analysis.results.figure import Bars, Curves, Points, Segments, Tags

LBW, STUDY = EXAMPLES["lbw"].read(), EXAMPLES["sleepstudy"].read()


def drawn(table=LBW, **options):
    return PROCEDURE.run(table, DrawingOptions(**options))


def layers(result, kind):
    return [layer for layer in result["figure"].layers if isinstance(layer, kind)]


@pytest.mark.parametrize(
    ("example", "options", "plot"),
    [
        ("lbw", {"y": "bwt"}, "histogram"),
        ("lbw", {"y": "ptl"}, "bars"),
        ("lbw", {"y": "bwt", "x": "race"}, "box"),
        ("lbw", {"y": "race", "x": "bwt"}, "box"),
        ("lbw", {"y": "bwt", "x": "lwt"}, "scatter"),
        ("lbw", {"y": "low", "x": "race"}, "bars"),
        ("lbw", {"y": "ftv", "x": "race"}, "bars"),
        ("pastes", {"y": "strength", "x": "batch"}, "dots"),
        ("sleepstudy", {"y": "Reaction", "x": "Days", "id": "Subject"}, "means"),
        ("sleepstudy", {"y": "Days", "x": "Reaction", "id": "Subject"}, "lines"),
        ("ohio", {"y": "resp", "x": "age", "id": "id"}, "means"),
    ],
)
def test_the_plot_fits_the_variables(example, options, plot):
    assert Scene.of(EXAMPLES[example].read(), DrawingOptions(**options)).plot == plot


def test_percentages_carry_wilsons_interval_and_their_counts():
    result = drawn(y="low", x="smoke")
    assert [render(each.texts[0]) for each in layers(result, Tags)] == ["29/115", "30/74"]
    assert [each.top[0] for each in layers(result, Bars)] == pytest.approx([29 / 115, 30 / 74])
    whisker = layers(result, Segments)[1]
    assert (whisker.y0[0], whisker.y1[0]) == pytest.approx(proportion_confint(30, 74, method="wilson"))


def test_means_over_time_carry_students_interval_and_their_n():
    result = drawn(STUDY, y="Reaction", x="Days", id="Subject")
    last = STUDY["Reaction"].numbers[STUDY["Days"].numbers == 9]
    (whiskers,), (means,) = layers(result, Segments), layers(result, Points)
    assert (means.x[-1], means.y[-1]) == pytest.approx((9, last.mean()))
    assert (whiskers.y0[-1], whiskers.y1[-1]) == pytest.approx(tuple(stats.ttest_1samp(last, 0).confidence_interval()))
    assert render(result["figure"].below.rows[0].text_at(9.0)) == "18"


def test_repeated_rows_in_one_group_get_no_interval():
    result = drawn(EXAMPLES["ohio"].read(), y="resp", x="smoke", id="id")
    assert "repeated_rows" in [notice.code for notice in result.notices]
    assert all(np.isnan(each.y0).all() for each in layers(result, Segments))
    assert "CI" not in render(result["figure"].y.label)


def test_each_box_holds_the_quartiles_of_its_own_rows():
    result = drawn(y="bwt", x="race", colour="smoke")
    for box, points in zip(layers(result, Bars), layers(result, Points), strict=True):
        rows = points.members.grid_rows
        assert len({*zip(LBW["race"].numbers[rows], LBW["smoke"].numbers[rows], strict=True)}) == 1
        quartiles = np.quantile(LBW["bwt"].numbers[rows], [0.25, 0.75], method="averaged_inverted_cdf")
        assert [box.bottom[0], box.top[0]] == quartiles.tolist()
        assert np.abs(points.x - box.x[0]).max() <= box.width / 2


def test_each_line_is_one_patient_in_order_of_time():
    shuffled = STUDY.take(np.random.default_rng(0).permutation(len(STUDY)))
    (curves,) = layers(drawn(shuffled, y="Reaction", x="Days", id="Subject", plot="lines"), Curves)
    rows = np.sort(curves.members.rows_of(3))
    assert curves.x[3].tolist() == list(range(10)) and curves.y[3].tolist() == STUDY["Reaction"].numbers[rows].tolist()


def test_equal_values_stand_side_by_side():
    assert sorted(swarm(np.array([5.0, 1.0, 5.0, 5.0, 9.0, 9.0]), 8, 1, 0.1)) == [-0.1, -0.05, 0, 0, 0.05, 0.1]


@pytest.mark.parametrize("plot", PLOTS)
def test_any_choice_gives_a_figure_or_a_plain_message(plot):
    small, figures = LBW.take(np.arange(0, 189, 9)), 0
    for y, x, colour in product(("bwt", "low", "race"), ("", "age", "ui", "ptl"), ("", "ui")):
        try:
            result = drawn(small, y=y, x=x, colour=colour, panels="smoke" if colour else "", plot=plot, id="id")
        except Refusal as refusal:
            assert render(refusal.message)
        else:
            figures += 1
            assert "nan" not in result_text(result, "en").split()
    assert figures >= 2


@pytest.mark.parametrize("plot", ["means", "lines", "scatter"])
def test_colours_by_patient_put_no_id_in_a_legend(plot):
    figure = drawn(STUDY.take(np.arange(50)), y="Reaction", x="Days", colour="Subject", id="Subject", plot=plot)[
        "figure"
    ]
    names = [layer.name for layer in figure.layers] + [row.name for row in (figure.below.rows if figure.below else ())]
    assert not any("308" in render(name or "") for name in names)


def test_a_state_that_changes_between_visits_is_not_taken_for_time():
    assert Scene.of(EXAMPLES["ohio"].read(), DrawingOptions(y="age", x="resp", id="id")).plot == "bars"


def test_one_patient_entered_twice_does_not_make_visits():
    assert Scene.of(LBW.take(np.arange(-1, 189)), DrawingOptions(y="bwt", x="lwt", id="id")).plot == "scatter"
