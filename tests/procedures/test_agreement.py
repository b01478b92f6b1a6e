from dataclasses import replace

import numpy as np
import pytest
from statsmodels.stats import inter_rater
from statsmodels.stats.proportion import confint_proportions_2indep

from analysis.core.errors import Refusal
from analysis.core.options import to_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from tests.running import cells, column, notice, row_named, run

LIMITS = "estimate", "low", "high"
READERS, IMAGING = EXAMPLES["readers"].read(), EXAMPLES["appendicitis"].read()
# Shrout and Fleiss (1979): six targets by four judges.
JUDGED = np.array([[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]])
JUDGES = make_table(**dict(zip("abcd", JUDGED.T, strict=True)))


def test_kappas_are_those_of_psych():
    # cohen.kappa(readers[1:2]); for linear weights, statsmodels' cohens_kappa
    result = run("agreement", READERS, raters=["grade_a", "grade_b"])
    assert np.array([cells(row, "estimate", "se") for row in result["kappa"].rows[:3]]) == pytest.approx(
        np.array([[0.3991912189, 0.05975426114], [0.59449496191, 0.04605072712], [0.7602515394, 0.03555300722]])
    )
    assert "quadratic weights was 0.76" in render(result.main_sentences.lines[0])
    assert notice(result, "scale_assumed")


@pytest.mark.parametrize("step", [1, 10])
def test_a_grade_that_nobody_gave_keeps_its_place(step):
    a, b = np.array([[1, 1, 2, 2, 4, 4, 2, 1], [1, 2, 2, 4, 4, 4, 1, 1]])
    rows = run("agreement", make_table(a=step * a, b=step * b), raters=["a", "b"])["kappa"].rows
    assert rows[2]["estimate"] == pytest.approx(1 - np.mean((a - b) ** 2) / np.mean(np.subtract.outer(a, b) ** 2))


def test_words_are_matched_whatever_each_rater_used():
    a, b = ["mild", "moderate", "moderate", "mild", "mild"], ["Mild", "Severe", "Severe", "Severe", "Mild"]
    result = run("agreement", make_table(b=b, a=a), raters=["b", "a"], scale="ordered")
    assert [render(title).lower() for title in column(result["counts"], "level")[:3]] == ["mild", "moderate", "severe"]
    assert row_named(result["kappa"], "Identical")["estimate"] == pytest.approx(0.4)
    with pytest.raises(Refusal, match="no category in common"):
        run("agreement", make_table(a=a, b=list("xyxyx")), raters=["a", "b"])


def test_perfect_agreement_still_has_an_interval():
    answers = np.arange(20) % 2
    row = run("agreement", make_table(a=answers, b=answers), raters=["a", "b"])["kappa"].rows[0]
    # With even margins, kappa is twice the share of agreement less one, and its limit follows Wilson's.
    assert cells(row, *LIMITS) == pytest.approx([1, 2 * 20 / (20 + 1.959964**2) - 1, 1], abs=1e-6)


def test_fleiss_kappa_and_its_error():
    rng = np.random.default_rng(0)
    codes = np.where(rng.random((300, 4)) < 0.7, rng.integers(0, 3, (300, 1)), rng.integers(0, 3, (300, 4)))
    table = make_table(**dict(zip("abcd", codes.T, strict=True)))
    row = run("agreement", table, raters=list("abcd"), scale="nominal")["kappa"].rows[0]
    tallies = inter_rater.aggregate_raters(codes)[0]
    jackknife = [inter_rater.fleiss_kappa(np.delete(tallies, at, axis=0)) for at in range(300)]
    assert row["estimate"] == pytest.approx(inter_rater.fleiss_kappa(tallies))
    assert row["se"] == pytest.approx(np.std(jackknife) * 299**0.5, rel=0.01)


@pytest.mark.parametrize(
    ("answers", "expected"),
    # psych::ICC(judged, lmer = FALSE)
    [
        ({}, (0.289763780, 0.0187865134, 0.761084370)),
        ({"absolute": False}, (0.714840715, 0.3424647650, 0.945858260)),
        ({"same_raters": False}, (0.165741768, -0.1329323249, 0.722560062)),
        ({"averaged": True}, (0.620050548, 0.0711368153, 0.927232040)),
        ({"averaged": True, "absolute": False}, (0.909315542, 0.6756747138, 0.985891678)),
        ({"averaged": True, "same_raters": False}, (0.442797134, -0.8844421552, 0.912415420)),
    ],
)
def test_the_answers_choose_the_form_of_the_icc(answers, expected):
    result = run("agreement", JUDGES, raters=list("abcd"), scale="continuous", **answers)
    assert cells(result.main_table.rows[0], *LIMITS) == pytest.approx(expected)


def test_cronbachs_alpha():
    # psych::alpha(judged)
    result = run("agreement", JUDGES, raters=list("abcd"), scale="items")
    assert cells(result["alpha"].rows[0], *LIMITS) == pytest.approx([0.9093155424, 0.6756747138, 0.9858916782])
    assert column(result["items"], "alpha_without") == pytest.approx([0.88339223, 0.86650485, 0.87154862, 0.9178744])
    assert column(result["items"], "estimate") == pytest.approx([0.80578737, 0.85930405, 0.84447928, 0.79020366])


def test_limits_of_agreement():
    # mean(d) + sd(d) * qt(c(0.025, 0.975), 119, qnorm(0.975) * sqrt(120)) / sqrt(120); lm(d ~ m) with vcovHC
    result = run("agreement", READERS, raters=["size_a", "size_b"])
    assert cells(row_named(result["agreement"], "Upper"), *LIMITS) == pytest.approx(
        [5.89393265, 5.16670176, 6.79760894]
    )
    slope = result["proportional_bias"].rows[0]
    assert slope["estimate"] == pytest.approx(-0.0159259719)
    assert (slope["high"] - slope["low"]) / 2 / 1.980272 == pytest.approx(0.03244151378, rel=1e-5)
    assert not result.notices


def test_a_proportional_bias_is_named_and_ratios_remove_it():
    rng = np.random.default_rng(1)
    a, b = rng.uniform(10, 100, 80) * rng.lognormal(0, 0.05, (2, 80))
    table = make_table(a=a, b=1.2 * b)
    remedy = notice(run("agreement", table, raters=["a", "b"]), "proportional_bias").actions[0].options
    result = run("agreement", table, **to_json(remedy))
    assert row_named(result["agreement"], "Bias")["estimate"] == pytest.approx(np.exp(np.log(1.2 * b / a).mean()))
    assert not result.notices


def test_two_tests_on_the_same_patients():
    # binom.test on the discordant pairs: 19 and 0 among 80 diseased, 14 and 3 among 160 others
    result = run("diagnostic", IMAGING, tests=["ultrasound", "ct"], outcome="appendicitis")
    assert column(result["comparison"], "estimate") == pytest.approx([19 / 80, 11 / 160])
    assert column(result["comparison"], "p") == pytest.approx([3.814697266e-06, 0.01272583008])
    assert column(result["classification"], "events") == [60, 20, 80]


def test_typed_counts_equal_the_data_and_give_predictive_values_elsewhere():
    counts = {"true_positives": 30, "false_positives": 44, "false_negatives": 29, "true_negatives": 86}
    typed = run("diagnostic", make_table(), source="counts", **counts, prevalence=0.05)["accuracy"]
    from_data = run("diagnostic", tests=["smoke"], outcome="low", prevalence=0.05)["accuracy"]
    assert typed.rows == from_data.rows
    # binom.test(30, 59)
    assert cells(typed.rows[0], *LIMITS) == pytest.approx([0.5084745763, 0.3749825497, 0.6410872722])
    hit, alarm = 0.05 * 30 / 59, 0.95 * 44 / 130
    assert column(typed, "estimate")[-2:] == pytest.approx([hit / (hit + alarm), (0.95 - alarm) / (1 - hit - alarm)])
    with pytest.raises(Refusal, match="Type the four counts"):
        run("diagnostic", source="counts")


def test_a_test_without_false_negatives_has_koopmans_interval():
    counts = {"true_positives": 20, "false_positives": 7, "false_negatives": 0, "true_negatives": 53}
    accuracy = run("diagnostic", source="counts", **counts)["accuracy"]
    known = confint_proportions_2indep(20, 20, 7, 60, compare="ratio", method="score", correction=False)
    assert cells(row_named(accuracy, "Positive likelihood"), "low", "high") == pytest.approx(known, rel=1e-5)
    assert (
        row_named(accuracy, "Negative likelihood")["low"] == 0 < row_named(accuracy, "Negative likelihood")["high"] < 1
    )


def test_which_result_is_positive_is_read_or_asked():
    table = make_table(test=["Négatif", "Positif", "Positif", "Positif"], other=list("ABBA"), ill=["neg", "pos"] * 2)
    assert column(run("diagnostic", table, tests=["test"], outcome="ill")["accuracy"], "estimate")[:2] == [1, 0.5]
    with pytest.raises(Refusal, match="Which value") as asked:
        run("diagnostic", table, tests=["other"], outcome="ill")
    assert "for other: A." in render(run("diagnostic", table, **to_json(asked.value.replies[1].options)).facts[1])
    with pytest.raises(Refusal, match="only two values") as asked:
        run("biomarker", replace(table), marker="test", outcome="ill", event="pos")
    (reply,) = asked.value.replies
    assert run(reply.analysis, table, **to_json(reply.options))["accuracy"].rows[0]["estimate"] == 1
