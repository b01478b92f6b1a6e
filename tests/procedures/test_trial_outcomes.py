"""A trial's events, grades and visits, from a sheet with dates or with a row for each visit."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.browsing import summarise
from analysis.data.sheet import Sheet
from analysis.data.table import Kind, Level, make_table
from analysis.procedures.registry import load
from analysis.reports.text import result_text
from analysis.results.result import flow_sentences
from tests.running import cells, notice, run

RANDOM = np.random.default_rng(3)
TREATED, DAYS = np.arange(60) % 2 == 1, RANDOM.integers(100, 700, 60)
EVENTS, GRADES = RANDOM.poisson(DAYS / np.where(TREATED, 400, 150)), RANDOM.integers(1, 4, 60)
START, BEFORE = 19_000.0 + np.arange(60), RANDOM.normal(30, 8, 60).round()
AFTER = (BEFORE - 3 * TREATED)[:, None] + RANDOM.normal(-2, 4, (60, 2)).round()
RATES = {"outcome": "adverse events", "terms": ["arm"]}
VISITS = {"visits": ["pain baseline", "pain week 8", "pain month 3"], "group": "arm"}


def trial(**more):
    table = make_table(
        patient=[f"P{number}" for number in range(60)],
        arm=np.where(TREATED, "Drug", "Placebo"),
        grade=GRADES,
        age=np.where(np.arange(60) % 9 == 0, np.nan, BEFORE[::-1] + 20),
        **{"adverse events": EVENTS, "Randomised on": START, "Last seen": START + DAYS},
        **dict(zip(VISITS["visits"], (BEFORE, *AFTER.T), strict=True)),
        **more,
    )
    dates = [replace(table[name], kind=Kind.DATE) for name in ("Randomised on", "Last seen")]
    return replace(table.with_columns([*dates, replace(table["arm"], reference="Placebo")]), id="patient")


def assert_gives_rates_per_year(action):
    step = action.derive("en")
    result = load("count").run(Sheet(trial()).after(step).table, action.options.setting(action.role, step.name))
    drug = next(row for row in result.main_table.rows if render(row["group"]) == "Drug")
    events, years = EVENTS[TREATED].sum(), DAYS[TREATED].sum() / 365.25
    assert cells(drug, "n", "events", "time", "rate") == approx([30, events, years, events / years])
    assert drug["estimate"] == approx(
        run("count", trial(days=DAYS), **RATES, person_time="days")["by_group"].rows[0]["estimate"]
    )
    assert f"the rate was {events / years:.2f} per person-year with Drug" in render(result.main_sentences.lines[0])
    assert "Rate per person-year" in result_text(result, "en") and not notice(result, "unused_time")


@pytest.mark.parametrize("date", ["Randomised on", "Last seen"])
def test_a_date_is_no_person_time_but_leads_to_one(date):
    with pytest.raises(Refusal, match="holds dates") as refused:
        run("count", trial(), **RATES, person_time=date)
    assert_gives_rates_per_year(*refused.value.replies)


def test_unequal_follow_up_that_is_left_unused_is_flagged():
    found = notice(run("count", trial(), **RATES), "unused_time")
    assert found.level == "warning"
    assert_gives_rates_per_year(*found.actions)
    (use,) = notice(run("count", trial(followup=DAYS), **RATES), "unused_time").actions
    assert use.options.person_time == "followup"
    assert not notice(run("count", trial(followup=DAYS % 5 + 360), **RATES), "unused_time")


def test_grades_are_counted_beside_their_odds_ratio():
    result = run("ordinal", trial(), outcome="grade", terms=["arm"])
    drug, placebo = result.main_table.rows
    assert list(map(render, flow_sentences(result.flow))) == ["All 60 patients were analysed."]
    assert cells(placebo, "count_0", "count_1", "count_2") == np.bincount(GRADES[~TREATED])[1:].tolist()
    assert cells(drug, "estimate", "low", "p") == cells(result["effects"].rows[1], "estimate", "low", "p")


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("count", RATES),
        ("ordinal", {"outcome": "grade", "terms": ["arm"]}),
        ("linear", {"outcome": "pain week 8", "terms": ["arm", "age"], "imputations": 3}),
        ("cox", {"time": "pain week 8", "outcome": "arm", "event": "Drug", "terms": ["grade"]}),
    ],
)
def test_what_is_known_once_counts_once_however_many_visits(key, options):
    long = replace(trial().take(np.arange(60).repeat(1 + np.arange(60) % 4)), grid_rows=None)
    once, repeated = (run(key, table, **options) for table in (trial(), long))
    assert repeated.facts == once.facts and repeated["effects"].rows == once["effects"].rows


def test_visits_give_each_groups_mean_beside_the_difference():
    result = run("repeated", trial(), **VISITS)
    drug, placebo = AFTER[TREATED, 1].mean(), AFTER[~TREATED, 1].mean()
    assert cells(result.main_table.rows[-1], "first_mean", "second_mean", "first_n") == approx([drug, placebo, 30])
    assert f"was {drug:.1f} with Drug and {placebo:.1f} with Placebo" in render(result.main_sentences.lines[0])
    assert [block.key for block in result.main_blocks] == ["conclusion", "visit_means", "trial"]
    (adjust,) = notice(result, "unadjusted_baseline").actions
    assert adjust.options.baseline == "pain baseline"


def test_an_effect_too_small_to_print_is_offered_a_larger_unit():
    table, options = trial(platelets=BEFORE * 1000), {"outcome": "grade", "terms": ["platelets", "age"]}
    (larger,) = notice(result := run("ordinal", table, **options), "tiny_unit").actions
    scaled = load("ordinal").run(table, larger.options)
    assert scaled["effects"].rows[0]["estimate"] == approx(result["effects"].rows[0]["estimate"] ** 10_000)
    assert not notice(scaled, "tiny_unit")


def test_one_variable_is_offered_no_crude_and_adjusted_table():
    def offers(*terms):
        return [render(action.label) for action in run("ordinal", trial(), outcome="grade", terms=terms).actions]

    assert "Crude and adjusted table" in set(offers("arm", "age")) - set(offers("arm"))


def test_a_variables_summary_shows_the_levels_that_analyses_use():
    column = make_table(arm=["C.B.T.", "CBT", "CBT", "EMDR", "ND"])["arm"]
    summary = summarise(replace(column, levels=(Level("C.B.T.", "CBT"), *column.levels[1:]), missing=("ND",)))
    assert ([level.title for level in summary.levels], summary.level_counts) == (["CBT", "EMDR"], (3, 1))


@pytest.mark.parametrize("reference", ["Placebo", "Drug"])
def test_an_arm_without_events_has_the_exact_limit_of_rs_poisson_test(reference):
    arms, years = ["Drug"] * 10 + ["Placebo"] * 10, [3.05] * 10 + [2.8] * 10
    table = make_table(arm=arms, events=[0] * 13 + [1] * 7, years=years)
    options = {"terms": ["arm"], "person_time": "years", "variables": {"arm": {"reference": reference}}}
    result = run("count", table, outcome="events", **options)
    row = next(row for row in result.main_table.rows if "p" in row)
    limit = row["high"] if reference == "Placebo" else 1 / row["low"]
    assert (limit, row["p"]) == approx((0.636944, 2 * (28 / 58.5) ** 7), rel=1e-6)
    assert "p =\u00a00.012" in render(result.main_sentences.lines[0]) and "exact conditional" in result_text(
        result, "en"
    )


def test_events_in_one_patient_are_no_evidence_against_an_arm_without_any():
    table = make_table(arm=["Drug", "Placebo"] * 10, events=[0] * 19 + [6])
    assert run("count", table, outcome="events", terms=["arm"]).main_table.rows[1]["p"] > 0.5


@pytest.mark.parametrize("subgroups", [[], ["sex"]])
def test_an_exact_test_is_not_contradicted_by_the_model(subgroups):
    table = make_table(arm=["Drug", "Placebo"] * 10, events=[0, 1] * 10, sex=list("ffmm") * 5)
    result = run("count", table, outcome="events", terms=["arm"], exposure="arm", subgroups=subgroups)
    assert "p =\u00a00.002" in render(result.main_sentences.lines[0])
    assert "between arm and events could not be tested" not in result_text(result, "en")


def test_three_arms_keep_holms_p_beside_their_counts():
    result = run("ordinal", trial(dose=["A", "B", "C"] * 20), outcome="grade", terms=["dose"])
    assert result.main_table.rows[-1]["adjusted_p"] == result["effects"].rows[-1]["adjusted_p"]


def test_everyday_tests_of_tied_counts_and_of_grades_say_what_they_found():
    table = make_table(arm=["A"] * 40 + ["B"] * 40, events=[0] * 38 + [1, 2] + [0] * 28 + [1] * 8 + [2] * 4)
    ranked = run("compare_groups", table, outcome="events", group="arm", summary="median")
    # Of the 1,600 pairs, B is higher in 460 and ties in 1,076.
    assert "higher for “B” in 62.4% of all pairs" in render(ranked.main_sentences.lines[1]).replace("arm: ", "")
    crossed = run("crosstab", table, rows="arm", columns="events")
    assert render(crossed.main_sentences.lines[0]).startswith("The distribution of events differed by arm")
