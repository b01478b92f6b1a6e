"""Propensity scores. The figures are those of R's MatchIt, sandwich and survival."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from analysis.core.errors import Refusal
from analysis.core.options import changed, from_json
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import Column, Kind, make_column, make_table
from analysis.procedures.registry import load
from analysis.reports.places import parts_of
from analysis.reports.settings import ReportSettings
from analysis.results.figure import Line

PROCEDURE = load("propensity")
CONFOUNDERS = PROCEDURE.example_options.terms
METHODS = "matching", "ate", "att", "overlap"
DEATH = {"model": "cox", "outcome": "death", "time": "dtime"}


@cache
def rotterdam():
    return EXAMPLES["rotterdam"].read()


@cache
def untied():
    values = np.column_stack([rotterdam()[name].values for name in CONFOUNDERS])
    return rotterdam().take(np.sort(np.unique(values, axis=0, return_index=True)[1]))


def therapy(table=None, **keys):
    return PROCEDURE.run(table or rotterdam(), changed(PROCEDURE.example_options, **keys))


def cohort(count=400, seed=0, strength=0.7, **others):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, count))
    treated = (random.random(count) < expit(strength * x - 1)).astype(int)
    columns = {"x": x, "z": z, "treated": treated, "y": x + 0.5 * treated + random.normal(size=count)}
    return make_table(**columns | {name: make(columns) for name, make in others.items()})


def run(table, **keys):
    options = {"exposure": "treated", "confounders": ["x", "z"], "outcome": "y"} | keys
    return PROCEDURE.run(table, from_json(PROCEDURE.options, options))


def effect(result, name):
    return next(row for row in result["effects"].rows if render(row["measure"], "en").startswith(name) and "se" in row)


def notices(result):
    return {notice.code: notice for notice in result.notices}


@pytest.mark.parametrize(
    ("keys", "sizes", "ids", "difference", "se"),
    [
        ({}, [337, 337], 1121298, -0.1097922849, 0.03552947446),
        ({"caliper": 10}, [337, 337], 1121298, -0.1097922849, 0.03552947446),
        ({"ratio": 3, "caliper": 0.2}, [337, 854], 2011903, -0.09792284866, 0.03016696797),
        ({"caliper": 0.1, "exact": ("meno", "size")}, [329, 329], 1094830, -0.1185410334, 0.03606724355),
    ],
)
def test_the_same_patients_are_matched_as_by_matchit(keys, sizes, ids, difference, se):
    result = therapy(untied(), **keys)
    sets = next(one.values for one in result.savable if one.name == "matched_set")
    assert [row["compared"] for row in result["sizes"].rows] == sizes
    assert untied()["pid"].numbers[~np.isnan(sets)].sum() == ids
    assert result.flow.used == sum(sizes)
    found = effect(result, "Risk difference")
    assert (found["estimate"], found["se"]) == approx((difference, se))


def test_the_matched_means_and_hazard_ratio_are_rs():
    result = therapy(untied(), **DEATH)
    age, found = result["balance"].rows[0], effect(result, "Hazard ratio")
    assert (age["after_treated_mean"], age["after_control_mean"]) == approx((62.50445104, 63.201780415))
    assert (found["estimate"], found["se"]) == approx((0.8235384083, 0.09301346084 * np.sqrt(337 / 336)))


@pytest.mark.parametrize(
    ("method", "difference", "se", "controls"),
    [
        ("ate", -0.05651953673, 0.04847542916, 2469.398979),
        ("att", -0.1025539178, 0.03093572562, 455.6377822),
        ("overlap", -0.07286747445, 0.02899800919, 1289.547139),
    ],
)
def test_weighted_errors_allow_for_the_score(method, difference, se, controls):
    result = therapy(balancing=method)
    found = effect(result, "Risk difference")
    assert (found["estimate"], found["se"]) == approx((difference, se), rel=1e-5)
    assert result["sizes"].rows[1]["effective"] == approx(controls)


def test_weighted_curves_and_rates_are_rs():
    result = therapy(balancing="overlap", horizon=1825, **DEATH)
    risks = [row["estimate"] for row in result["effects"].rows[1:3]]
    assert risks == approx([1 - 0.6664419527, 1 - 0.6388176730])
    _, curve = (layer for layer in result["curves"].layers if isinstance(layer, Line))
    assert curve.y[curve.x <= 1825][-1] == approx(0.6664419527)
    assert effect(result, "Hazard ratio")["estimate"] == approx(0.874896995)
    rates = therapy(balancing="overlap", model="count", person_time="rtime")
    assert effect(rates, "Rate ratio")["estimate"] == approx(0.9243680827)


def test_the_models_errors_agree_with_those_of_the_groups():
    """An odds ratio's error comes from the family's scores, and a risk's from the weighted mean."""
    result = therapy(balancing="att")
    treated, control = (row["estimate"] for row in result["effects"].rows[1:3])
    odds = effect(result, "Odds ratio")
    assert odds["estimate"] == approx(treated / (1 - treated) / (control / (1 - control)))
    assert effect(therapy(balancing="att", model="count"), "Rate ratio")["se"] == approx(
        effect(result, "Risk ratio")["se"]
    )


def test_overlap_weights_balance_the_means_and_the_rest_is_table_ones():
    options = load("table_one").options(describe=("age", "nodes"), group="hormon", differences=True, summary="mean")
    expected = [row["smd"] for row in load("table_one").run(rotterdam(), options)["table_one"].rows]
    rows = therapy(balancing="overlap", terms=("age", "nodes"))["balance"].rows
    assert [row["before_smd"] for row in rows] == approx(expected)
    assert [row["after_smd"] for row in rows] == approx([0, 0], abs=1e-7)


def test_the_manuscript_prints_the_balance_with_the_effect():
    parts = parts_of(therapy(**DEATH), {}, ReportSettings())
    assert {part.key for part in parts if part.place == "main"} == {
        "conclusion",
        "effects",
        "curves",
        "balance",
        "love",
    }


def test_the_groups_are_seen_before_any_outcome():
    result = run(cohort(), outcome="")
    assert (result.main_table.key, result.main_figure.key) == ("balance", "overlap")
    assert result["balance"].rows == run(cohort())["balance"].rows


@pytest.mark.parametrize("model", ["ordinal", "multinomial"])
def test_two_categories_give_the_logistic_odds_ratio(model):
    expected, found = (effect(therapy(balancing="ate", model=one), "Odds ratio") for one in ("logistic", model))
    assert (found["estimate"], found["se"]) == approx((expected["estimate"], expected["se"]), rel=1e-5)


def test_choosing_the_other_group_reverses_the_effect():
    first, second = (effect(run(cohort(), method="ate", treated=level), "Difference") for level in (1, 0))
    assert (first["estimate"], first["se"]) == approx((-second["estimate"], second["se"]))


@pytest.mark.parametrize("keys", [{}, {"ratio": 2, "exact": ["z"]}, {"imputations": 4}])
def test_tied_scores_do_not_follow_the_order_of_the_rows(keys):
    table = cohort(x=lambda c: np.where(np.arange(400) % 9, c["x"].round(), np.nan), z=lambda c: c["z"] > 0)
    shuffled = replace(table.take(np.random.default_rng(1).permutation(400)), grid_rows=None)
    first, second, reseeded = (
        effect(run(own, seed=seed, **keys), "Difference") for own, seed in ((table, 1), (shuffled, 1), (table, 2))
    )
    assert (first["estimate"], first["se"]) == approx((second["estimate"], second["se"]))
    assert first["estimate"] != approx(reseeded["estimate"])


def test_imputation_undoes_the_bias_of_the_complete_cases():
    table = cohort(
        3000,
        x=lambda c: np.where(
            np.random.default_rng(3).random(3000) < expit(3 * c["y"] - 3 * c["treated"] - 1), np.nan, c["x"]
        ),
    )
    whole, complete = (effect(run(own, method="overlap"), "Difference") for own in (cohort(3000), table))
    result = run(table, method="overlap", imputations=8)
    imputed = effect(result, "Difference")
    assert abs(imputed["estimate"] - whole["estimate"]) < 0.1 < abs(complete["estimate"] - whole["estimate"])
    assert imputed["se"] > whole["se"] and not result.savable


def test_a_treatment_that_starts_later_needs_a_landmark():
    table = cohort(
        time=lambda c: np.exp(c["y"]) + 1,
        dead=lambda c: c["z"] < 1,
        start=lambda c: np.where(c["treated"], 0.5, np.nan),
    )
    keys = {"model": "cox", "outcome": "dead", "time": "time", "method": "overlap"}
    with pytest.raises(Refusal):
        run(table, delayed="treated", onset="start", **keys)
    found = effect(run(table, delayed="treated", onset="start", landmark=2, **keys), "Hazard ratio")
    expected = effect(run(table.take(table["time"].numbers > 2), **keys), "Hazard ratio")
    assert found["estimate"] == approx(expected["estimate"])


def test_a_treatment_is_never_imputed():
    gaps = np.arange(400)
    table = cohort(
        treated=lambda c: np.where(gaps < 20, np.nan, c["treated"]), x=lambda c: np.where(gaps % 7, c["x"], np.nan)
    )
    assert run(table, method="ate", imputations=4).flow.used == 380


@pytest.mark.parametrize("method", METHODS)
def test_a_category_with_one_treatment_is_set_aside(method):
    table = cohort(ward=lambda c: np.where((np.arange(400) < 40) & (c["treated"] == 1), "icu", "general"))
    rest = table.take(table["ward"].as_categorical().codes == 0)
    result = run(table, method=method, confounders=["x", "z", "ward"])
    assert len(notices(result)["no_counterpart"].rows) == 400 - len(rest)
    expected, found = effect(run(rest, method=method), "Difference"), effect(result, "Difference")
    assert (found["estimate"], found["se"]) == approx((expected["estimate"], expected["se"]), rel=1e-5)


def test_no_event_in_a_group_leaves_the_risk_difference():
    result = run(cohort(y=lambda c: (c["y"] > 1) & (c["treated"] == 0)), model="logistic", method="overlap")
    assert effect(result, "Risk difference")["high"] < 0
    assert "The risk ratio could not be estimated." in render(result["conclusion"].lines[1], "en")
    assert "few_events" in notices(result)


def test_the_checks_are_quiet_on_a_sound_cohort_and_speak_on_a_poor_one():
    assert not run(cohort(1500), method="ate").notices
    found = notices(run(cohort(1500, strength=4), method="ate"))
    assert {"imbalance", "extreme_weights", "poor_overlap"} <= found.keys()
    assert found["poor_overlap"].actions[0].options.balancing == "overlap"


def test_loose_matches_are_mended_by_their_button():
    table = cohort(1500, strength=2.5)
    closer = notices(run(table, caliper=0.2))["loose_matches"].actions[0].options
    assert closer.caliper == 0.1 and "loose_matches" not in notices(PROCEDURE.run(table, closer))


def test_the_caliper_narrows_until_a_large_study_is_unbiased():
    table = cohort(20_000, strength=1.2, y=lambda c: c["x"] + 0.1 * c["z"] ** 3)
    usual, result = run(table, caliper=0.2), run(table)
    assert effect(usual, "Difference")["low"] > 0.05
    assert effect(result, "Difference")["estimate"] == approx(0, abs=0.015)
    assert "narrowed from 0.2" in " ".join(render(line, "en") for line in result.methods)


def test_matching_finds_a_square_left_out_of_the_score():
    def bent(seed):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, 600))
        return make_table(x=x, z=z, treated=(-1.5 + 0.4 * x + 0.6 * x * x > 1.7 * noise) * 1)

    assert sum("imbalance" in notices(run(bent(seed), outcome="")) for seed in range(20)) >= 12
    assert sum("imbalance" in notices(run(cohort(600, seed), outcome="")) for seed in range(20)) <= 2


def test_poor_overlap_is_found_though_no_heavy_patient_was_sampled():
    assert all("poor_overlap" in notices(run(cohort(seed=seed, strength=2.3), method="ate")) for seed in range(10))


def test_a_difference_of_spread_is_found_though_the_means_are_equal():
    table = cohort(1500, z=lambda c: c["z"] * (1 + c["treated"]))
    notice = notices(run(table, method="overlap"))["imbalance"]
    assert "the spread of z" in render(notice.finding, "en")
    assert "imbalance" not in notices(PROCEDURE.run(table, notice.actions[0].options))


def test_a_confounder_dated_after_the_treatment_is_named():
    table = cohort(postop_crp=lambda c: c["z"] ** 3)
    days = {"treated_date": np.where(table["treated"].numbers, 100.0, np.nan), "date_x": np.full(400, 100.0)}
    days["z_date"] = np.where(np.arange(400) < 50, 103.0, 90.0)
    table = table.with_columns(Column(name, Kind.DATE, values) for name, values in days.items())
    result = run(table, confounders=["x", "z", "postop_crp"])
    (late,) = (notice for notice in result.notices if notice.code == "after_treatment")
    assert late.rows == tuple(np.flatnonzero(table["treated"].numbers[:50]))
    assert late.actions[0].options.terms == ("x", "postop_crp")
    assert "postop_crp" in render(notices(result)["maybe_after_treatment"].finding, "en")


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"exposure": "arm"}, "compare two treatments"),
        ({"confounders": ["x", "y"]}, "must be different"),
        ({"confounders": ["x", "dose"]}, "have a counterpart"),
        ({"id": "arm"}, "several rows"),
        ({"model": "mixed"}, "does not take"),
        ({"errors": "model"}, "does not take"),
    ],
)
def test_what_cannot_be_compared_is_refused(keys, cause):
    table = cohort(dose=lambda c: c["treated"] * (1 + c["z"] ** 2)).with_columns(
        [make_column("arm", np.arange(400) % 3)]
    )
    with pytest.raises(Refusal) as refused:
        run(table, **keys)
    assert cause in render(refused.value.message, "en")
