"""A follow-up's names and units, and the analyses that are given its status."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.follow_up import event_name, natural_unit
from analysis.data.previews import preview
from analysis.data.readers import read_table
from analysis.data.sheet import Sheet
from analysis.data.steps import FollowUp
from analysis.data.table import Column, Kind, make_table
from analysis.models.kinds import as_followed
from analysis.procedures.registry import load
from tests.benchmarks.workloads import patients
from tests.prepare.test_follow_up import CLEAN, NONE, steps, ward
from tests.running import notice, run

PBC = read_table(EXAMPLES["pbc"].path)
DEATH = FollowUp(duration="time", status="status", event=2, competing=(1,), unit="years")
FOLLOWED = Sheet(PBC).after(*(type(step)(name=f"own_{step.name}", rule=step.rule) for step in steps(DEATH))).table
KEYS = {"outcome": "own_status", "time": "own_time", "event": 1, "competing": (2,)}


def said(result, language="en"):
    return " ".join(render(line, language) for line in result.main_sentences.lines).replace("\u00a0", " ")


@pytest.mark.parametrize(
    ("header", "name"),
    [
        ("Date de progression", "Progression"),
        ("Date de la rechute", "Rechute"),
        ("Date d'amputation", "Amputation"),
        ("date_graft_loss", "Graft loss"),
        ("Relapse date", "Relapse"),
        ("Date of cardiac death", "Cardiac death"),
        ("Date dialyse", "Dialyse"),
        ("dod", "Death"),
        ("Date", "Date"),
    ],
)
def test_an_event_is_named_after_its_date(header, name):
    assert render(event_name(Column(header, Kind.DATE, np.zeros(1)))) == name


def test_the_unit_suits_the_length_of_follow_up():
    units = [natural_unit(np.append(np.linspace(0, days, 100), [NONE, -5, 40_000])) for days in (90, 1800, 7000)]
    assert units == ["days", "months", "years"]


def test_the_status_names_its_ends():
    rule = FollowUp(start="inclusion", events=("relapse",), rivals=("death",), last="news")
    levels = CLEAN.after(*steps(rule)).table["status"].levels
    assert [level.label for level in levels] == ["Censored", "Relapse", "Death"]


def test_deaths_that_end_no_follow_up_are_pointed_out():
    sheet = ward(inclusion=[0.0] * 4, relapse=[5, NONE, NONE, NONE], death=[9, 8, NONE, NONE], news=[NONE, NONE, 7, 7])
    (warning,) = preview(sheet, steps(FollowUp(start="inclusion", events=("relapse",), last="news"))).warnings
    assert "Tick “death”" in render(warning)


@pytest.mark.parametrize("key", ["propensity", "any_outcome", "selection", "robustness", "cox", "survival"])
@pytest.mark.parametrize("given", ["own_status", "own_time"])
def test_either_half_of_a_follow_up_brings_the_whole(key, given):
    options = as_followed(load(key).options(outcome=given), FOLLOWED)
    assert {name: getattr(options, name) for name in KEYS} == KEYS
    assert getattr(options, "family_key", "cox") == "cox"


def test_an_event_that_was_asked_for_is_not_replaced_by_the_follow_ups():
    found = run("any_outcome", FOLLOWED, outcome="own_status", event=2, terms=["age"])
    meant = run("cox", FOLLOWED, **KEYS | {"event": 2, "competing": [1]}, terms=["age"])
    assert found["effects"].rows[0]["estimate"] == meant["effects"].rows[0]["estimate"] < 1


@pytest.mark.parametrize(("key", "outcome"), [("multinomial", "own_status"), ("linear", "own_time")])
def test_a_model_that_ignores_censoring_leads_to_cox(key, outcome):
    assert as_followed(load(key).options(outcome=outcome), FOLLOWED) is None
    (switch,) = notice(run(key, FOLLOWED, outcome=outcome, terms=["age"]), "unequal_follow_up").actions
    assert (switch.analysis, switch.options.time, switch.options.competing) == ("cox", "own_time", (2,))


def test_cox_is_offered_even_where_all_were_followed_alike():
    times = np.append(np.linspace(10, 900, 60), np.linspace(1800, 2400, 60))
    table = make_table(time=times, status=[1] * 60 + [0] * 60, arm=[0, 1] * 60)
    found = notice(run("logistic", table, outcome="status", terms=["arm"]), "time_to_event")
    assert (found.level, found.actions[0].options.time) == ("info", "time")


def test_a_propensity_score_sees_censoring_and_competing_events():
    keys = {"exposure": "sex", "treated": "m", "confounders": ["age"], "outcome": "status", "event": 2}
    (switch,) = notice(run("propensity", PBC, **keys, model="logistic"), "unequal_follow_up").actions
    assert not switch.analysis and switch.options.exposure == "sex"
    assert notice(load("propensity").run(PBC, switch.options), "competing_events")


def test_a_long_follow_up_in_days_is_read_in_years():
    days = PBC.with_columns([replace(PBC["time"], unit="days")])
    result = run("survival", days, outcome="status", event=2, time="time")
    # R: survfit(Surv(time, status == 2) ~ 1, pbc)
    assert result["groups"].rows[0]["median"] == approx(3395) and "was 9.3 years (95% CI 8.5 to 10.5)" in said(result)
    axis = result["curves"].x
    assert (render(axis.label), axis.step / axis.per) == ("Follow-up (years)", 2)


def test_the_curves_are_told_in_whole_sentences():
    words = said(run("survival", FOLLOWED, **KEYS, group="sex"))
    assert "161 of 418 patients had the event “own_status”, and 25 the competing event" in words
    assert ". The subdistribution hazard ratio (m vs f) was " in words and words.endswith(").")


def test_the_curves_are_quoted_within_the_median_follow_up_unless_a_time_is_asked_for():
    # R: survfit(Surv(time, status == 0) ~ 1, pbc) has a median of 7.0 years, and some are followed for 13.
    assert "at 5 years was" in said(run("survival", FOLLOWED, **KEYS))
    assert "at 10 years was" in said(run("survival", FOLLOWED, **KEYS, group="sex", at=[5, 10]))


def test_a_patient_without_follow_up_is_counted_once():
    rule = FollowUp(start="inclusion", events=("death",), last="news")
    sheet = ward(inclusion=[0.0, 0, 0, NONE], death=[9, 8, NONE, 3], news=[NONE, NONE, 7, NONE]).after(*steps(rule))
    assert run("survival", sheet.table, outcome="status", time="time").flow.missing == (("time", 1),)


def test_subgroups_follow_the_main_result_and_a_model_leads_to_its_propensity_score():
    model = run("cox", FOLLOWED, **KEYS, terms=["sex", "age"], exposure="sex", hazard="subdistribution")
    offered = {render(action.label): action for action in model.actions}
    split = load("cox").run(FOLLOWED, offered["See the effect in subgroups"].options)
    assert said(split).startswith(said(model)) and "p for interaction" in said(split)
    assert (split.main_table.key, split.main_figure.key) == (model.main_table.key, "subgroup_forest")
    score = offered["Compare by propensity score"].options
    assert (score.exposure, score.terms, score.time, score.hazard) == ("sex", ("age",), "own_time", "subdistribution")


def test_an_analysis_whose_models_leave_out_cox_opens_it_instead():
    assert as_followed(load("gee").options(outcome="own_status"), FOLLOWED) is None
    result = run("gee", patients(200)[0], outcome="event", terms=["treated"], cluster="group")
    assert [action.analysis for action in notice(result, "unequal_follow_up").actions] == ["cox"]


def _frail_at_entry(**names):
    random = np.random.default_rng(4)
    frail = random.random(400) < 0.3
    death, last_news = random.exponential(np.where(frail, 2, 8)), random.uniform(1, 12, 400)
    columns = {"frail": frail * 1, "died": (death < last_news) * 1}
    named = {name: columns[held] for name, held in names.items()}
    return make_table(futime=np.minimum(death, last_news), age=random.normal(60, 9, 400), **named)


@pytest.mark.parametrize("name", ["diabetes", "smoking_status", "previous_relapse"])
@pytest.mark.parametrize("status", ["death", "x7"])
def test_what_is_known_at_entry_is_not_taken_for_the_end_of_follow_up(name, status):
    result = run("logistic", _frail_at_entry(**{name: "frail", status: "died"}), outcome=name, terms=["age"])
    assert not {"unequal_follow_up", "time_to_event"} & {each.code for each in result.notices}


def test_a_status_is_known_by_its_name_and_otherwise_only_asked_about():
    named = run("logistic", _frail_at_entry(diabetes="frail", deces="died"), outcome="deces", terms=["age"])
    assert notice(named, "unequal_follow_up").level == "warning"
    unnamed = run("logistic", _frail_at_entry(x7="died"), outcome="x7", terms=["age"])
    asked = notice(unnamed, "time_to_event")
    assert (asked.level, asked.actions[0].options.time) == ("info", "futime")
