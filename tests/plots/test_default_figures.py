"""The figures that analyses draw by default, as a journal would receive them."""

from functools import cache

import numpy as np
import pytest

from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.estimators.curves.operating import mean_operating
from analysis.estimators.curves.protocol import Trial
from analysis.procedures.registry import load
from analysis.reports.figure_edits import Print, anonymous
from gui.plots.labels import place_labels
from gui.plots.printing import Proof
from tests.plots.test_marks import hovered, laid_out


@cache
def example(key):
    procedure = load(key)
    return procedure.run(EXAMPLES[procedure.example].read(), procedure.example_options)


@pytest.mark.parametrize("language", ["en", "fr"])
@pytest.mark.parametrize("key", ["linear", "logistic", "mixed", "crosstab", "compare_groups", "biomarker", "drawing"])
def test_no_word_of_a_main_figure_is_cut_short(key, language):
    assert "…" not in Proof(Print(example(key).main_figure), language, titled=True).svg().decode()


def test_a_models_forest_counts_every_row():
    counts = [render(row["count"]) for row in example("logistic")["forest"].beside.rows if "count" in row]
    assert counts[0] == "59/189" and {"29/115", "30/74"} <= set(counts)


def test_hover_on_a_caterpillar_gives_the_group_its_interval_and_its_n():
    figure = example("mixed")["caterpillar_0_0"]
    intervals, _, points = figure.layers
    top = int(np.argmax(points.x))
    name, reading, size = hovered(figure, (points.x[top] + intervals.x1[top]) / 2, points.y[top])
    centres = EXAMPLES["centres"].read()["centre"]
    assert size == f"n = {sum(render(centres.cell(row)) == name for row in range(len(centres)))}"
    assert reading == f"{points.x[top]:.2f} ({intervals.x0[top]:.3f} to {intervals.x1[top]:.2f})"


def test_hover_on_a_roc_curve_gives_the_cut_off_of_that_very_place():
    figure, table = example("biomarker")["roc"], EXAMPLES["lbw"].read()
    positive, ill = table["lwt"].numbers <= 130, table["low"].numbers == 1
    lines = " ".join(hovered(figure, positive[~ill].mean(), positive[ill].mean()))
    assert "130" in lines and f"{positive[ill].mean():.0%}" in lines


def test_a_models_curves_take_the_colours_of_their_variable():
    procedure = load("linear")
    result = procedure.run(
        EXAMPLES["lbw"].read(), from_json(procedure.options, {"outcome": "bwt", "terms": ["lwt", "race"]})
    )
    assert result["fitted_line"].coloured_by.variable == "race"


def test_the_influence_plot_names_its_largest_though_none_is_flagged():
    result = example("logistic")
    cell, style = laid_out(result["delta_beta"], 450)
    largest = sorted(result["extreme_patterns"].rows, key=lambda row: -row["delta_beta"])[:5]
    assert largest[0]["delta_beta"] < 1
    assert [" ".join(label.lines) for label in place_labels(cell.plot, style)] == [
        render(row["ids"]) for row in largest
    ]
    assert not list(place_labels(laid_out(anonymous(result["delta_beta"]))[0].plot, style))


def test_averaged_roc_curves_carry_the_mean_of_their_areas():
    scores = np.array([0.9, 0.8, 0.3, 0.1])
    trials = [
        Trial(np.array(events), np.column_stack([1 - scores, scores]), 0.5) for events in ([1, 0, 1, 0], [1, 1, 0, 0])
    ]
    assert mean_operating(trials, 1).area == pytest.approx((3 / 4 + 1) / 2)
