"""Two readers, a biomarker and a score, as a thesis reports them."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import ndtr

from analysis.blocks.describing.wording import in_points
from analysis.core.errors import Refusal
from analysis.core.options import controls, to_json
from analysis.core.text import render
from analysis.data.readers.cells import column_from_text
from analysis.data.table import Table, make_table
from analysis.estimators.cutoffs import chosen_position, corrected_accuracy, youden
from analysis.estimators.proportions import Estimate
from analysis.estimators.roc import roc_curve
from analysis.procedures.registry import load
from tests.running import BIRTHS, column, notice, run


def written(**columns):
    return Table(tuple(column_from_text(name, words.split()) for name, words in columns.items()))


def said(sentences, language="en"):
    return " ".join(render(line, language) for line in sentences.lines)


def test_readers_who_spell_their_results_differently_can_agree():
    table = written(a="pos pos neg neg neg pos", b="Positif + négatif - positif +", ill="oui oui non non non oui")
    result = run("agreement", table, raters=["a", "b"])
    assert result["kappa"].rows[0]["estimate"] == approx(2 / 3)
    assert "5 patients sur 6 (83,3\u00a0%), et le kappa de Cohen était de 0,667" in said(result.main_sentences, "fr")
    (onward,) = result.actions
    accuracy = run(onward.analysis, table, **to_json(onward.options) | {"outcome": "ill"})["accuracy"]
    assert [render(each) for each in column(accuracy, "counted")[5:9]] == ["3/3", "2/3", "3/4", "2/2"]


def test_the_reference_standard_is_asked_for_first():
    """Otherwise a double-click on the second test would make it the standard."""
    fields = list(controls(load("diagnostic").options))
    assert fields.index("outcome") < fields.index("tests")


def test_a_doubtful_result_can_be_counted_either_way_or_left_out():
    table = written(test="pos pos douteux neg douteux neg neg", ill="oui oui oui oui non non non")
    with pytest.raises(Refusal) as asked:
        run("diagnostic", table, tests=["test"], outcome="ill")
    found = [run("diagnostic", table, **to_json(reply.options))["accuracy"] for reply in asked.value.replies]
    counted = [list(map(render, column(each, "counted")[:2])) for each in found]
    assert counted == [["3/4", "2/3"], ["2/4", "3/3"], ["2/3", "2/2"]]


@pytest.mark.parametrize("words", ["normal absent absent normal", "normal abnormal absent normal"])
def test_an_absent_flow_beside_a_normal_one_is_asked_about(words):
    with pytest.raises(Refusal) as asked:
        run("diagnostic", written(flow=words, ill="non oui oui non"), tests=["flow"], outcome="ill")
    found = [
        run("diagnostic", written(flow=words, ill="non oui oui non"), **to_json(reply.options))
        for reply in asked.value.replies
    ]
    assert ["2/2", "2/2"] in [list(map(render, column(each["accuracy"], "counted")[:2])) for each in found]


def test_a_sign_that_is_present_is_said_to_count_as_positive():
    table = written(pulse="present absent absent present", ill="non oui oui non")
    result = run("diagnostic", table, tests=["pulse"], outcome="ill")
    assert "Counted as positive for pulse: present." in map(render, result.facts)


@pytest.mark.parametrize("raters", [["age", "lwt"], ["smoke", "ht"], ["smoke", "ht", "ui"]])
def test_the_captions_of_agreement_differ_and_name_the_readings(raters):
    result = run("agreement", raters=raters)
    titles = [render(each.title) for each in (result, result.main_table, result.main_figure)]
    assert len(set(titles)) == 3 and all(raters[0] in title for title in titles)


def test_a_cut_off_follows_the_sensitivity_asked_for():
    options = {"outcome": "low", "marker": "lwt", "target_sensitivity": 0.8}
    button = run("biomarker", **options)["cutoff_buttons"].actions[1]
    assert (button.options.rule, button.options.cutoff) == ("sensitivity", None)
    result, weights = run("biomarker", **to_json(button.options)), np.sort(BIRTHS.lwt[BIRTHS.low == 1])
    assert f"≤\u00a0{weights[47]} as a positive test" in said(result.main_sentences)
    assert "at least 80%" in " ".join(map(render, result.methods))


def test_two_markers_are_compared_without_losing_the_cut_off():
    result = run("biomarker", outcome="low", marker="lwt", rivals=["age"])
    assert "DeLong" in said(result.main_sentences) and "as a positive test" in said(result.main_sentences)
    assert result.answer.also == ("accuracy",)


def test_corrected_figures_are_those_of_the_printed_cut_off():
    y, errors = (np.arange(60) < 30) * 1.0, []
    for seed in range(150):
        roc = roc_curve(np.random.default_rng(seed).normal(size=60) + y, y, 1 - y)
        at = chosen_position(roc, youden)
        figures = np.array([(roc.sensitivity[at], roc.specificity[at]), corrected_accuracy(roc, youden, 1)])
        assert (figures[1] <= figures[0]).all()
        errors.append(figures - ndtr([1 - roc.scores[at], roc.scores[at]]))
    apparent, corrected = np.square(errors).mean(axis=(0, 2))
    assert corrected < apparent and np.abs(np.mean(errors, axis=0)[1]).max() < 0.02


def test_a_marker_is_given_in_its_unit_and_offered_in_a_step_that_suits_it():
    table = make_table(low=BIRTHS.low, marker=BIRTHS.lwt / 100)
    table = table.with_columns([replace(table["marker"], unit="g/L")])
    assert "marker ≤\u00a01.1\u00a0g/L" in said(run("biomarker", table, outcome="low", marker="marker").main_sentences)
    (button,) = notice(run("logistic", table, outcome="low", terms=["marker"]), "large_unit").actions
    assert button.options.variable("marker").per == 0.1
    assert not notice(run("logistic", table, **to_json(button.options)), "large_unit")
    assert not notice(run("logistic", outcome="low", terms=["age", "smoke", "ptl"]), "large_unit")


@pytest.mark.parametrize(("gap", "words"), [(-0.016, "−1,6 point de"), (0.02, "2,0 points de")])
def test_french_points_are_plural_from_two(gap, words):
    assert render(in_points(Estimate(gap, -0.1, 0.1)), "fr").startswith(words)
