"""What a mixed model says of each group. The figures are lme4's and lm's, on sleepstudy."""

import numpy as np
import pytest

from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column
from analysis.results.figure import Note, Segments, Tags
from tests import running

SLEEP = EXAMPLES["sleepstudy"].read()


def run(table=SLEEP, **changes):
    options = {"outcome": "Reaction", "terms": ["Days"], "random": [{"group": "Subject", "slopes": ["Days"]}]}
    return running.run("mixed", table, **options | changes)


def matrix(result):
    return np.array([list(row.values())[1:] for row in result["group_covariance"].rows])


def layers(result, kind):
    return [layer for layer in result["anatomy"].figures[0].layers if isinstance(layer, kind)]


def test_variances_slopes_and_one_groups_covariance():
    result = run(shown_group=2)
    assert [row["estimate"] for row in result["variances"].rows[1:4]] == pytest.approx(
        [612.1, 35.0717, 9.6044], rel=1e-3
    )
    row = result["slopes_0"].rows[1]
    assert (row["group"], row["rows"], row["own_1"]) == ("309", 10, pytest.approx(2.2617855))
    assert row["mixed_1"] == pytest.approx(1.8476, abs=1e-3)
    expected = [[1267.04, 631.309, 698.540], [631.309, 1445.745, 1349.040], [698.540, 1349.040, 4280.728]]
    assert matrix(result)[np.ix_([0, 1, 5], [0, 1, 5])] == pytest.approx(np.array(expected), rel=1e-4)


def test_the_diagram_draws_and_names_each_gap():
    result = run(shown_group=2)
    gaps = [(layer.y1 - layer.y0)[0] for layer in layers(result, Segments) if layer.arrow]
    assert gaps == pytest.approx([-40.3987, 9 * -8.61968], rel=1e-4)
    assert {render(layer.texts[0]) for layer in layers(result, Tags)} == {"β₀", "slope β₁", "u₀", "u₁x", "ε"}
    assert list(map(render, layers(result, Note)[0].lines)) == ["β₀ = 251", "β₁ = 10.5", "u₀ = −40.4", "u₁ = −8.62"]


def test_away_from_zero_the_diagram_gives_the_models_own_parameters():
    result = run(shown_group=2, variables={"Days": {"center": 4, "per": 2}})
    figures = layers(result, Note)[0].lines[0].arguments
    expected = {"b0": 251.405 + 4 * 10.4673, "b1": 2 * 10.4673, "u0": -40.3987 - 4 * 8.61968, "u1": 2 * -8.61968}
    assert figures == pytest.approx(expected, rel=1e-4)
    assert "β₀" not in [render(layer.texts[0]) for layer in layers(result, Tags)]


@pytest.mark.parametrize("terms", [["Days"], []])
def test_an_intercept_alone_gives_compound_symmetry(terms):
    result = run(terms=terms, random=[{"group": "Subject"}], shown_group=1e9)
    between, residual = (row["estimate"] for row in result["variances"].rows[1:])
    assert matrix(result) == pytest.approx(between + residual * np.eye(6))
    assert "slopes_0" not in [block.key for block in result.blocks()]


def test_own_slopes_hold_for_calendar_years_and_are_absent_without_spread():
    days = SLEEP["Days"].numbers.copy()
    days[:10] = 3
    rows = run(SLEEP.with_columns([make_column("Days", 2020 + days / 10)]))["slopes_0"].rows
    assert np.isnan(rows[0]["own_1"]) and np.isfinite(rows[0]["mixed_1"])
    assert rows[1]["own_1"] == pytest.approx(22.617855)


@pytest.mark.parametrize("modifier", [np.arange(18) % 3 == 0, np.arange(18.0) ** 2], ids=["arm", "age"])
def test_own_slopes_stay_each_groups_own_under_an_interaction(modifier):
    table = SLEEP.with_columns([make_column("by", np.repeat(1.0 * modifier, 10))])
    result = run(table, terms=[["Days", "by"]])
    own, mixed = np.array([(row["own_1"], row["mixed_1"]) for row in result["slopes_0"].rows]).T
    assert own == pytest.approx(np.polyfit(np.arange(10), SLEEP["Reaction"].numbers.reshape(18, 10).T, 1)[0])
    # In a balanced design, the model's slopes follow the modifier exactly as the groups' own do.
    assert np.polyfit(1.0 * modifier, mixed, 1) == pytest.approx(np.polyfit(1.0 * modifier, own, 1))
    assert render(result["shrinkage_0"].y.label) == "Slope, net of interactions"


def test_crossed_groups_share_only_what_they_have_in_common():
    result = run(
        EXAMPLES["penicillin"].read(), outcome="diameter", terms=[], random=[{"group": "plate"}, {"group": "sample"}]
    )
    # lme4: 0.7169 between plates, 3.7311 between samples, 0.3024 residual.
    assert matrix(result) == pytest.approx(0.7169 + (3.7311 + 0.3024) * np.eye(6), rel=1e-3)
