"""Ordered and unordered outcomes. Reference figures are R's: ordinal, nnet and glm."""

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.estimators import likelihood
from analysis.procedures.registry import load
from tests.procedures.test_counts import column, run
from tests.running import codes

NYHA = {"outcome": "nyha", "terms": ["programme", "age"]}
RACE = {"outcome": "race", "terms": ["smoke", "age"]}
XY = {"outcome": "y", "terms": ["x"]}


def test_the_ordinal_model_is_clm():
    result = run("ordinal", NYHA)
    assert column(result, "coefficients", "estimate")[1:] == approx([-0.768927388, 0.029102415])
    assert column(result, "coefficients", "se")[1:] == approx([0.1700723021, 0.0093172463])
    assert column(result, "intercepts", "estimate") == approx([-0.459818745, -2.182979256, -3.778403881])
    assert column(result, "intercepts", "se") == approx([0.6713732509, 0.6781855853, 0.689635918])
    shares = [0.16828635, 0.30189611, 0.35684587, 0.40024921, 0.31704722, 0.21754735, 0.15782056, 0.08030732]
    assert column(result, "adjusted", "estimate") == approx(shares)
    treated = result["cut_ratios"].rows[2]
    assert [treated[f"cut_{cut}_estimate"] for cut in (1, 2, 3)] == approx([0.52423337, 0.40052662, 0.53188166])
    assert "not_proportional" not in codes(result)


def test_a_measurement_with_many_values_is_shown_in_bands():
    result = run("ordinal", {"outcome": "bwt", "terms": ["smoke", "lwt"]}, EXAMPLES["lbw"].read())
    assert column(result, "coefficients", "estimate")[1:] == approx([-0.652226846, 0.011059525])
    assert column(result, "coefficients", "se")[1:] == approx([0.2594521014, 0.0040204465])
    assert len(result["shares"].layers) == 5
    assert sum(column(result, "adjusted", "estimate")) == approx(2)


@pytest.mark.parametrize("key", ["ordinal", "multinomial"])
def test_two_categories_give_logistic_regression(key):
    options, table = {"outcome": "low", "terms": ["smoke", "age"]}, EXAMPLES["lbw"].read()
    own, logistic = (run(one, options, table) for one in (key, "logistic"))
    assert column(own, "coefficients", "low") == approx(column(logistic, "coefficients", "low"))


def test_an_effect_on_one_cut_alone_is_found_and_leads_to_the_multinomial_model():
    random = np.random.default_rng(1)
    x = random.integers(2, size=400)
    table = make_table(x=x, y=(random.random(400)[:, None] > np.array([[0.3, 0.8], [0.3, 0.5]])[x]).sum(axis=1))
    (notice,) = (one for one in run("ordinal", XY, table).notices if one.code == "not_proportional")
    (action,) = notice.actions
    assert load(action.analysis).run(table, action.options)["term_tests"].rows[0]["df"] == 2


def test_words_that_nothing_ranks_are_asked_about():
    table = make_table(x=np.arange(30) % 7, y=["amber", "blue", "cyan"] * 10)
    with pytest.raises(Refusal, match="amber < blue < cyan") as refusal:
        run("ordinal", XY, table)
    assert load("ordinal").run(table, refusal.value.replies[0].options)["effects"].rows


def test_the_multinomial_model_is_multinom_whatever_its_reference():
    table = EXAMPLES["lbw"].read()
    shares = [0.3786094, 0.7075242, 0.1404274, 0.1326275, 0.4809631, 0.1598483]
    first, last = (run("multinomial", RACE | keys, table) for keys in ({}, {"base": 3}))
    for field in ("estimate", "low"):
        assert column(first, "adjusted", field) == approx(column(last, "adjusted", field))
    assert column(last, "adjusted", "estimate") == approx(shares, rel=1e-5)
    assert last["effects"].rows[-1]["1_estimate"] == approx(1 / first["effects"].rows[-1]["2_estimate"])
    x = sm.add_constant(np.column_stack([table["smoke"].numbers, table["age"].numbers]))
    oracle = sm.MNLogit(table["race"].codes, x).fit(disp=0)
    assert column(first, "coefficients", "se") == approx(oracle.bse.T.ravel())
    assert column(first, "term_tests", "df") == [2, 2]


def test_an_empty_cell_takes_away_only_its_own_odds_ratio():
    x, y = np.repeat([0, 0, 0, 1, 1], [10, 20, 5, 8, 4]), np.repeat([0, 1, 2, 0, 1], [10, 20, 5, 8, 4])
    result = run("multinomial", XY, make_table(x=x, y=y))
    assert "No row with x = Yes is in the category “2”" in render(result.notices[0].finding)
    (row,) = result["effects"].rows
    assert (row["1_estimate"], row["2_low"]) == (approx(0.25), None)
    assert column(result, "coefficients", "se")[1] == approx(np.sqrt(1 / 10 + 1 / 20 + 1 / 8 + 1 / 4))


@pytest.mark.parametrize("key", ["ordinal", "multinomial"])
def test_separation_by_a_measurement_is_named(key):
    result = run(key, XY, make_table(x=np.arange(30), y=np.arange(30) // 10))
    assert "A combination of x" in render(result.notices[0].finding)
    assert "not_converged" not in codes(result)


def test_a_group_at_the_top_grade_leaves_the_other_estimates():
    random = np.random.default_rng(2)
    x, group = random.normal(size=120), np.arange(120) < 15
    table = make_table(x=x, group=group, y=np.where(group, 3, np.digitize(x + random.logistic(size=120), [-1, 0, 1])))
    whole, rest = run("ordinal", XY | {"terms": ["x", "group"]}, table), run("ordinal", XY, table.take(~group))
    assert "has the grade “3”" in render(whole.notices[0].finding)
    assert whole["effects"].rows[0]["low"] == approx(rest["effects"].rows[0]["low"])


@pytest.mark.parametrize("key", ["count", "ordinal", "multinomial"])
def test_starting_from_a_subsample_changes_nothing(key, monkeypatch):
    random = np.random.default_rng(3)
    x = random.normal(size=5000)
    y = np.digitize(x + random.logistic(size=5000), [-1, 1])
    # A grade that the subsample lacks.
    y[1] = 3
    plain = run(key, XY, make_table(x=x, y=y))
    monkeypatch.setattr(likelihood, "SUBSAMPLE", 100)
    assert column(run(key, XY, make_table(x=x, y=y)), "coefficients", "low") == approx(
        column(plain, "coefficients", "low")
    )
