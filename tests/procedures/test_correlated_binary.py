"""Mixed logistic regression, GEE and conditional logistic regression as users run them."""

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column, make_table
from analysis.results.table import Absent
from tests.procedures.test_mixed_models import estimates, follow, run
from tests.running import notice

WHEEZE = {"outcome": "resp", "terms": ["age", "smoke"]}
GROUPED = {"mixed_logistic": {"random": [{"group": "id"}]}, "gee": {"cluster": "id"}}


def test_mixed_logistic_gives_the_icc_and_the_median_odds_ratio():
    # glmer(resp ~ age + smoke + (1 | id), nAGQ = 25) has an SD of 2.16491
    result = run("ohio", "mixed_logistic", **WHEEZE, random=[{"group": "id"}])
    shares = estimates(result["shares"])
    assert shares["ICC, Child"] == approx(2.16491**2 / (2.16491**2 + np.pi**2 / 3), rel=1e-3)
    assert shares["Median odds ratio, Child"] == approx(np.exp(0.953873 * 2.16491), rel=1e-3)
    assert "are subject-specific" in render(result["effects"].notes[0])
    averaged = follow("ohio", next(action for action in result.actions if action.analysis == "gee"))
    assert "are population-averaged" in render(averaged["effects"].notes[0])
    assert averaged["effects"].rows[-1]["estimate"] == approx(np.exp(0.265076), rel=1e-5)


def test_a_random_slope_is_tested_with_quadrature_on_both_sides():
    # glmer's log-likelihood with (1 | id) and 25 points; Laplace's approximation would give a statistic of 1.89
    result = run("ohio", "mixed_logistic", **WHEEZE, random=[{"group": "id", "slopes": ["age"]}])
    assert result["random_tests"].rows[0]["statistic"] == approx(2 * (797.6484 - 797.5535), abs=5e-3)


def test_groups_that_almost_determine_the_outcome_are_flagged():
    group = np.arange(240) // 4
    y = group % 2
    y[0] = 1
    result = run(make_table(g=group, y=y), "mixed_logistic", outcome="y", random=[{"group": "g"}])
    assert notice(result, "extreme_variance").level == "problem"


@pytest.mark.parametrize("key", GROUPED)
def test_separation_is_named_and_the_other_estimates_come_from_the_other_rows(key):
    table = EXAMPLES["ohio"].read()
    spared = table["id"].numbers < 10
    table = table.with_columns([make_column("spared", spared)])
    result = run(table, key, outcome="resp", terms=["age", "spared"], **GROUPED[key])
    assert "No row with spared = Yes" in render(notice(result, "separation").finding)
    age, separated = result["effects"].rows
    assert isinstance(separated["estimate"], Absent)
    others = run(table.take(~spared), key, outcome="resp", terms=["age"], **GROUPED[key])
    assert age["estimate"] == approx(others["effects"].rows[0]["estimate"], rel=1e-5)


def test_autoregression_counts_visits_where_groups_share_a_schedule():
    table = EXAMPLES["ohio"].read()
    table = table.with_columns([make_column("month", np.array([0, 1, 6, 12])[table["age"].numbers.astype(int) + 2])])
    result = run(table, "gee", **WHEEZE, cluster="id", correlation="ar1", time="month")
    assert result["working_correlation"].rows[0]["value"] == approx(0.491009, rel=1e-5)


def test_autoregression_uses_elapsed_time_where_they_do_not():
    rng = np.random.default_rng(0)
    gaps, y = rng.uniform(0.2, 1.8, (2000, 4)), rng.normal(size=(2000, 4))
    for visit in range(1, 4):
        carried = 0.6 ** gaps[:, visit]
        y[:, visit] = carried * y[:, visit - 1] + np.sqrt(1 - carried**2) * y[:, visit]
    table = make_table(id=np.arange(8000) // 4, t=gaps.cumsum(axis=1).ravel(), y=y.ravel())
    result = run(table, "gee", model="linear", outcome="y", cluster="id", correlation="ar1", time="t")
    assert result["working_correlation"].rows[0]["value"] == approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("example", "key", "options", "cause"),
    [
        ("ohio", "gee", {**WHEEZE, "cluster": "id", "correlation": "ar1", "time": "smoke"}, "two rows with the same"),
        ("ohio", "gee", {**WHEEZE, "cluster": "smoke"}, "more groups than coefficients"),
        ("sleepstudy", "gee", {"outcome": "Reaction", "cluster": "Subject"}, "more than two values"),
        ("ohio", "mixed_logistic", {"outcome": "smoke", "random": [{"group": "id"}]}, "never varies within"),
        ("ohio", "conditional_logistic", {"outcome": "smoke", "terms": ["age"], "strata": "id"}, "both a case and"),
        ("ohio", "conditional_logistic", {"outcome": "resp", "terms": ["smoke"], "strata": "id"}, "varies within"),
    ],
)
def test_refusals_name_their_cause(example, key, options, cause):
    with pytest.raises(Refusal, match=cause):
        run(example, key, **options)


def test_uncorrected_gee_warns_of_few_clusters_and_offers_the_correction():
    options = {"model": "linear", "outcome": "Reaction", "terms": ["Days"], "cluster": "Subject", "correction": "none"}
    corrected = follow("sleepstudy", notice(run("sleepstudy", "gee", **options), "few_groups").actions[0], "gee")
    assert not corrected.notices and corrected["coefficients"].rows[1]["df"] == approx(17)
    (mixed,) = (action for action in corrected.actions if action.analysis == "mixed")
    assert follow("sleepstudy", mixed)["fit"].rows[0]["value"] == approx(-893.232543)


def pairs(both, case_only, control_only, neither):
    exposed = np.repeat([[1, 1], [1, 0], [0, 1], [0, 0]], [both, case_only, control_only, neither], axis=0).ravel()
    pair = np.arange(len(exposed)) // 2
    return make_table(pair=pair, case=1 - np.arange(len(exposed)) % 2, exposed=exposed, old=pair % 2)


def test_matched_pairs_give_the_ratio_of_discordant_pairs_and_drop_broken_ones():
    table = pairs(5, 12, 4, 9).take(np.arange(59))
    result = run(table, "conditional_logistic", outcome="case", terms=["exposed"], strata="pair")
    (coefficient,) = result["coefficients"].rows
    assert [coefficient["estimate"], coefficient["se"]] == approx([np.log(3), np.sqrt(1 / 12 + 1 / 4)])
    assert result["term_tests"].rows[0]["lr_statistic"] == approx(2 * (12 * np.log(1.5) + 4 * np.log(0.5)))
    assert result.flow.used == 58


def test_a_matching_variable_has_no_odds_ratio_but_can_modify_one():
    result = run(pairs(0, 11, 5, 0), "conditional_logistic", outcome="case", terms=[["exposed", "old"]], strata="pair")
    young, old, matched = (row["estimate"] for row in result["effects"].rows[1:5] if "estimate" in row)
    assert [young, old] == approx([6 / 2, 5 / 3]) and isinstance(matched, Absent)
    assert notice(result, "matched_variable").level == "info"


def test_pairs_that_all_point_one_way_are_separation():
    result = run(pairs(5, 8, 0, 5), "conditional_logistic", outcome="case", terms=["exposed"], strata="pair")
    assert "exposed" in render(notice(result, "separation").finding)
    assert isinstance(result["effects"].rows[0]["estimate"], Absent)


def test_a_matching_variable_has_no_crude_odds_ratio_either():
    options = {"outcome": "case", "terms": ["exposed", "old"], "strata": "pair", "crude": True}
    exposed, old = run(pairs(2, 12, 4, 2), "conditional_logistic", **options)["crude_adjusted"].rows
    assert exposed["crude_estimate"] == approx(3) and isinstance(old["crude_estimate"], Absent)
