"""“How robust is my result?”: each line is the analysis that it names. And the E-value."""

import numpy as np
import pytest
from pytest import approx

from analysis.blocks.model.e_value import EValue
from analysis.core.options import changed
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.models.fitting import fit_on_table
from analysis.procedures.registry import load
from tests.procedures.test_families import SPECS, run_in, spec_of, wards

PROCEDURE = load("robustness")


def lines(result):
    return {render(row["term"], "en"): row for row in result["estimates"].rows if "n" in row}


def test_each_line_is_the_analysis_that_it_names():
    table, cox = EXAMPLES["lung"].read(), load("cox")
    options = changed(cox.example_options, exposure="sex", terms=("age", "sex", "meal.cal"))
    (button,) = (action for action in cox.run(table, options).actions if action.analysis == "robustness")
    result = PROCEDURE.run(table, button.options)
    found, complete = lines(result), table.take(table["meal.cal"].present)

    def ratio(data, **keys):
        with np.errstate(all="ignore"):
            model = fit_on_table(data, changed(options, **{"terms": ("sex", "age", "meal.cal")} | keys).spec)
        return np.exp(model.coefficients[1])

    assert found["Crude"]["estimate"] == approx(ratio(complete, terms=("sex",)))
    assert found["Adjusted"]["estimate"] == approx(ratio(table))
    assert found["After imputation"]["estimate"] == approx(ratio(table, impute=True))
    assert [found[name]["n"] for name in ("Crude", "After imputation", "Without the influential")] == [181, 228, 180]
    for name, method in (("Matched", "matching"), ("Weighted (ATE)", "ate"), ("Weighted (overlap)", "overlap")):
        own = load("propensity").run(table, changed(result.actions[0].options, balancing=method))["effects"].rows[-1]
        assert (found[name]["estimate"], found[name]["low"]) == approx((own["estimate"], own["low"]))


def test_a_typing_error_is_named_and_left_out():
    random = np.random.default_rng(0)
    x, treated = random.normal(size=80), np.arange(80) % 2
    y = np.where(np.arange(80) == 7, 60, x + random.normal(size=80))
    options = PROCEDURE.options(outcome="y", exposure="treated", terms=("x",))
    result = PROCEDURE.run(make_table(x=x, treated=treated, y=y), options)
    assert next(notice for notice in result.notices if notice.code == "influential").rows == (7,)
    rest = np.delete(np.column_stack([treated, x, np.ones(80), y]), 7, axis=0)
    assert lines(result)["Without the influential"]["estimate"] == approx(
        np.linalg.lstsq(rest[:, :3], rest[:, 3])[0][0]
    )


def test_a_patient_of_high_leverage_is_named():
    x, noise = np.random.default_rng(0).normal(size=(2, 60))
    x[7] = 25
    table = make_table(x=x, z=np.arange(60) % 2, y=np.where(x < 25, x, 19) + noise)
    result = PROCEDURE.run(table, PROCEDURE.options(outcome="y", exposure="x", terms=("z",), errors="model"))
    assert next(notice for notice in result.notices if notice.code == "influential").rows == (7,)


def test_a_line_that_leaves_the_groups_far_apart_is_not_counted():
    x, u, noise = np.random.default_rng(0).normal(size=(3, 600))
    treated = (x > 1.5 * u) * 1
    x[treated.argmin()] = 12
    options = PROCEDURE.options(outcome="y", exposure="treated", terms=("x",))
    result = PROCEDURE.run(make_table(x=x, treated=treated, y=x + 2 * treated + noise), options)
    said = " ".join(render(line, "en") for line in result["conclusion"].lines)
    assert lines(result)["Weighted (ATE)"]["estimate"] < 0
    assert "in all of them" in said and "far apart: Weighted (ATE)." in said


@pytest.mark.parametrize("name", [name for name in SPECS if not name.startswith(("multinomial", "repeated"))])
def test_every_family_gives_its_lines_or_says_why_not(name):
    spec = spec_of(name)
    result = run_in("robustness", spec, exposure="treated")
    model, found = fit_on_table(wards(), spec), lines(result)
    expected = model.estimate(model.design.difference({"treated": 1}, {"treated": 0}))
    assert found["Adjusted"]["low"] == approx(expected.limits(model.outcome.is_multiplicative)[1][0], rel=1e-3)
    assert (len(found) == 6) != any(notice.code == "not_done" for notice in result.notices)


def test_a_category_is_followed_against_the_reference():
    table = EXAMPLES["lbw"].read()
    options = changed(PROCEDURE.example_options, exposure="race", terms=("smoke", ("smoke", "race")))
    black, other = (PROCEDURE.run(table, changed(options, level=level)) for level in (None, 3))
    assert [lines(one)["Crude"]["estimate"] for one in (black, other)] == approx(
        [11 * 73 / (15 * 23), 25 * 73 / (42 * 23)]
    )
    assert {"not_done", "interaction_left_out"} <= {notice.code for notice in black.notices}


def test_e_values_are_vanderweele_and_dings():
    """Their example of breastfeeding: a risk ratio of 3.9 (1.8 to 8.7) gives 7.26 and 3.0."""
    harm = np.array([3.9, 1.8, 8.7])
    for ratios in (harm, 1 / harm[[0, 2, 1]]):
        found = EValue.of_ratio(ratios)
        assert (found.of_estimate, found.of_interval) == approx((7.26, 3.0), abs=0.005)
    assert EValue.of_ratio(np.array([1.3, 0.9, 1.9])).of_interval == 1


def test_the_odds_ratio_of_a_common_outcome_is_not_taken_for_a_risk_ratio():
    result = PROCEDURE.run(EXAMPLES["lbw"].read(), PROCEDURE.example_options)
    ratio = np.sqrt(lines(result)["Adjusted"]["estimate"])
    assert result["e_value"].rows[0]["e_value"] == approx(ratio + np.sqrt(ratio * (ratio - 1)))
