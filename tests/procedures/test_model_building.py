from dataclasses import replace

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pandas import DataFrame
from scipy.stats import chi2
from statsmodels.stats.multitest import multipletests

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.readers import read_table
from analysis.data.table import Table, make_column
from analysis.procedures.registry import load
from analysis.results.table import Absent
from tests import running
from tests.running import BIRTHS, LBW, column, notice

RACE = {"race": {"type": "categorical"}}
EVERYTHING = ["age", "lwt", "race", "smoke", "ptl", "ht", "ui", "ftv"]
LOW = {"model": "logistic", "outcome": "low"}
# The same births, with no age in the first 20 rows.
GAPS = LBW.with_columns([replace(LBW["age"], values=np.where(np.arange(189) < 20, np.nan, BIRTHS.age))])


def run(key, table=LBW, **options):
    return running.run(key, table, **{"outcome": "bwt", "variables": RACE} | options)


def follow(action, key=None, table=LBW):
    return load(action.analysis or key).run(table, action.options)


def logit(terms, frame=BIRTHS):
    return smf.logit(f"low ~ {terms}", frame).fit(disp=0)


def ols(terms, frame=BIRTHS):
    return smf.ols(f"bwt ~ {terms}", frame).fit()


def ratio_p(smaller, larger):
    return chi2.sf(2 * (larger.llf - smaller.llf), larger.df_model - smaller.df_model)


def decisions(result, stage):
    return {each.variable: each for step in result.steps for each in step.decisions if each.stage == stage}


@pytest.mark.parametrize(
    ("outcome", "removed", "gain"),
    [({}, ["ftv", "age", "ptl"], 2458.16185 - 2452.75822), (LOW, ["ftv", "age"], 3.297153)],
)
def test_selection_by_aic_follows_r(outcome, removed, gain):
    # step(lm(bwt ~ age + lwt + factor(race) + smoke + ptl + ht + ui + ftv))$anova, and the same with glm for low
    result = run("selection", **outcome, candidates=EVERYTHING, criterion="aic", screen=1)
    gone = [each for each in decisions(result, "backward").values() if not each.kept]
    assert [each.variable for each in gone] == removed
    assert sum(each.aic_change for each in gone) == pytest.approx(gain, abs=2e-5)


def test_every_stage_of_a_logistic_selection_matches_statsmodels():
    plan = {"exposure": "smoke", "confounders": ["age"], "candidates": EVERYTHING}
    result = run("selection", **LOW, **plan, holm=False)
    first = "smoke + age + lwt + C(race) + ht + ui"
    assert decisions(result, "screen")["race"].p == pytest.approx(ratio_p(logit("1"), logit("C(race)")))
    assert set(decisions(result, "screen")) == set(EVERYTHING) - {"smoke", "age"}
    removal = decisions(result, "backward")["ptl"]
    assert removal.p == pytest.approx(ratio_p(logit(first), logit(f"{first} + ptl")))
    assert removal.change == pytest.approx(np.expm1(logit(first).params.smoke - logit(f"{first} + ptl").params.smoke))
    by_coefficient = decisions(run("selection", **LOW, **plan, change_in="coefficient"), "backward")["ptl"]
    assert by_coefficient.change == pytest.approx(logit(first).params.smoke / logit(f"{first} + ptl").params.smoke - 1)
    assert removal.ground == "confounder"
    assert not decisions(result, "backward")["ui"].kept
    final = first.replace("ui", "ptl")
    assert decisions(result, "interaction")["race"].p == pytest.approx(
        ratio_p(logit(final), logit(f"{final} + smoke:C(race)"))
    )
    assert decisions(result, "retry")["ftv"].p == pytest.approx(ratio_p(logit(final), logit(f"{final} + ftv")))
    raw, corrected = (
        [one.p for one in decisions(each, "interaction").values()] for each in (result, run("selection", **LOW, **plan))
    )
    assert corrected == pytest.approx(multipletests(raw, method="holm")[1])


def test_a_ratios_change_does_not_depend_on_the_exposures_unit():
    plan = {"exposure": "lwt", "candidates": ["age"], "screen": 1}
    changes = [
        decisions(run("selection", **LOW, **plan, variables={"lwt": {"per": per}}), "backward")["age"].change
        for per in (1, 50)
    ]
    low, high = np.quantile(BIRTHS.lwt, [0.25, 0.75])
    move = (logit("lwt").params.lwt - logit("lwt + age").params.lwt) * (high - low)
    assert changes == pytest.approx([abs(np.expm1(move))] * 2)


def test_a_categorical_exposure_is_judged_by_its_largest_move():
    change = decisions(run("selection", exposure="race", candidates=["age"], screen=1), "backward")["age"].change
    assert change == pytest.approx(
        (ols("C(race)").params / ols("C(race) + age").params - 1).filter(like="race").abs().max()
    )


def test_the_final_model_is_the_last_one_and_remembers_its_selection():
    overrule = {"stage": "screen", "variable": "ftv", "keep": True, "reason": "Protocol"}
    selection = run("selection", exposure="smoke", candidates=EVERYTHING, mediators=["ui"], overrules=[overrule])
    final = follow(selection["progress"].actions[0])
    expected = ols("C(race) + smoke + lwt + ht")
    assert sorted(column(final["coefficients"], "estimate")) == pytest.approx(sorted(expected.params))
    methods = " ".join(map(render, final.methods))
    assert "Protocol" in methods
    assert "mediators or colliders: ui" in methods
    assert follow(notice(final, "after_selection").actions[0]).steps == selection.steps


def test_stepping_gives_the_same_steps_as_running_it_all():
    whole, result = (run("selection", exposure="smoke", candidates=EVERYTHING, steps=steps) for steps in (None, 1))
    while not result.finished:
        assert result.steps == whole.steps[: len(result.steps)]
        result = follow(result["progress"].actions[0], "selection")
    assert result.steps == whole.steps


def test_every_step_uses_the_same_rows_and_says_what_that_costs():
    result = run("selection", GAPS, exposure="smoke", candidates=["age", "lwt", "ui"])
    assert decisions(result, "screen")["lwt"].p == pytest.approx(ols("lwt", BIRTHS[20:]).f_pvalue)
    assert "cost 20 rows (10.6%)" in render(notice(result, "common_rows").finding)
    assert "189 rows rather than 169" in render(notice(result, "final_rows").finding)
    assert follow(notice(result, "common_rows").actions[0], "selection", GAPS).flow.used == 189


def test_one_of_two_identical_candidates_leaves():
    table = LBW.with_columns([make_column("kg", BIRTHS.lwt * 0.4536)])
    for outcome in ({}, LOW):
        result = run("selection", table, **outcome, exposure="smoke", candidates=["lwt", "kg"])
        assert len({"lwt", "kg"} & set(result.steps[-1].model)) == 1
        assert "kg" in render(notice(result, "collinear").finding)


def test_a_small_sample_and_a_yes_no_outcome_are_pointed_out():
    assert "6.6 events" in render(notice(run("comparison", **LOW, terms=EVERYTHING), "few_events").finding)
    assert (
        notice(run("comparison", outcome="low", terms=["age"]), "binary_outcome").actions[0].options.model == "logistic"
    )
    table = LBW.with_columns([make_column("bwt", np.where(BIRTHS.low, "small", "normal"))])
    with pytest.raises(Refusal, match="a model for a yes/no outcome"):
        run("comparison", table, terms=["age"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"confounders": ["ui"], "colliders": ["ui"]}, "both always"),
        ({"mediators": ["age"]}, "nothing to select"),
        ({"exposure": "bwt"}, "explain itself"),
        ({"overrules": [{"stage": "screen", "variable": "age", "keep": True, "reason": " "}]}, "Write the reason"),
    ],
)
def test_an_incoherent_selection_is_refused(options, cause):
    with pytest.raises(Refusal, match=cause):
        run("selection", candidates=["age"], **options)


def test_models_are_compared_on_common_rows_and_tested_only_where_nested():
    models = [{"without": ["age"]}, {}, {"forms": {"lwt": "quadratic"}}, {"name": "Log", "forms": {"lwt": "log"}}]
    result = run("comparison", GAPS, terms=["lwt", "age"], models=models, errors="model")
    fits = [ols(terms, BIRTHS[20:]) for terms in ("lwt", "lwt + age", "lwt + I(lwt**2) + age")]
    pairs = [(0, 1), (0, 2), (1, 2)]
    assert [(row["smaller"], row["larger"]) for row in result["nested"].rows] == [
        ("M1", "M2"),
        ("M1", "M3"),
        ("M2", "M3"),
    ]
    assert column(result["nested"], "p") == pytest.approx([fits[b].compare_f_test(fits[a])[1] for a, b in pairs])
    assert column(result["models"], "estimate_1")[-4:-1] == pytest.approx(
        [fits[0].rsquared, fits[0].llf, fits[0].aic + 2]
    )


def test_logistic_models_are_compared_by_likelihood_ratio():
    result = run("comparison", **LOW, terms=["smoke", "race"])
    assert column(result["nested"], "p") == pytest.approx([ratio_p(logit("smoke"), logit("smoke + C(race)"))])
    assert result["models"].rows[0]["estimate_2"] == pytest.approx(np.exp(logit("smoke + C(race)").params.smoke))


def test_each_candidate_has_a_crude_effect_on_its_own_rows():
    options = {"outcome": "low", "terms": ["smoke", "age"], "candidates": ["ht"], "crude": True}
    smoking, age, hypertension = run("logistic", GAPS, **options)["crude_adjusted"].rows
    assert [row["n"] for row in (smoking, age, hypertension)] == [189, 169, 189]
    assert smoking["crude_estimate"] == pytest.approx(np.exp(logit("smoke").params.smoke))
    assert smoking["estimate"] == pytest.approx(np.exp(logit("smoke + age", BIRTHS[20:]).params.smoke))
    assert hypertension["crude_estimate"] == pytest.approx(np.exp(logit("ht").params.ht))
    assert "estimate" not in hypertension


def test_a_category_that_the_adjusted_rows_lack_has_only_a_crude_effect():
    table = LBW.with_columns([make_column("age", np.where(BIRTHS.race == 2, np.nan, BIRTHS.age))])
    *_, black, other, _ = run("crude_adjusted", table, **LOW, terms=["race", "age"])["crude_adjusted"].rows
    assert [black["crude_estimate"], other["crude_estimate"]] == pytest.approx(np.exp(logit("C(race)").params[1:]))
    assert isinstance(black["estimate"], Absent)
    assert other["estimate"] == pytest.approx(np.exp(logit("C(race) + age", BIRTHS[BIRTHS.race != 2]).params.iloc[1]))


def test_crude_and_adjusted_is_one_click_from_a_model_and_can_use_its_rows():
    model = run("logistic", GAPS, outcome="low", terms=["smoke", "age"], same_rows=True)
    smoking = follow(model.actions[0], "logistic", GAPS)["crude_adjusted"].rows[0]
    assert smoking["crude_estimate"] == pytest.approx(np.exp(logit("smoke", BIRTHS[20:]).params.smoke))
    assert smoking["estimate"] == pytest.approx(np.exp(logit("smoke + age", BIRTHS[20:]).params.smoke))
    counts = BIRTHS[20:].groupby("smoke").low.agg(["sum", "count"]).to_numpy()
    assert render(smoking["count"]) == "{}/{} vs {}/{}".format(*counts[::-1].flat)


def test_under_an_interaction_crude_effects_are_those_of_each_stratum():
    table = run("crude_adjusted", terms=["smoke", "ui", "lwt", ["smoke", "ui"]])["crude_adjusted"]
    means = BIRTHS.groupby(["ui", "smoke"]).bwt.mean()
    assert column(table, "crude_estimate")[:2] == pytest.approx([means[ui, 1] - means[ui, 0] for ui in (0, 1)])


def test_without_a_penalty_the_lasso_is_ordinary_regression():
    table = run("penalised", **LOW, terms=["race", "lwt", "smoke"], penalty=0)["coefficients"]
    assert column(table, "estimate") == pytest.approx(logit("C(race) + lwt + smoke").params.tolist())
    assert not column(table, "p")


def test_a_huge_penalty_leaves_only_what_is_never_penalised():
    table = run("penalised", terms=["lwt", "age"], unpenalised=["race"], penalty=1e6)["coefficients"]
    estimates = column(table, "estimate")
    assert estimates[:3] == pytest.approx(ols("C(race)").params.tolist())
    assert [render(cell.text) for cell in estimates[3:]] == ["0 (left out)"] * 2


def test_the_lasso_finds_the_signal_among_more_columns_than_rows():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(60, 150))
    columns = [make_column(f"x{index}", values) for index, values in enumerate(x.T)]
    table = replace(LBW, columns=(*columns, make_column("y", 3 * x[:, 4] - 3 * x[:, 90] + rng.normal(size=60))))
    rows = run("penalised", table, outcome="y", terms=table.names[:-1], rule="one_se")["coefficients"].rows[1:]
    assert {render(row["term"]) for row in rows if abs(row["estimate"]) > 1} == {"x4", "x90"}


def test_the_closed_test_matches_r(outside):
    # glm(cens ~ age + <each of the 44 fractional polynomials of posnodal>, binomial, gbsg)
    table = read_table(outside("gbsg"))
    result = run("functional_form", table, model="logistic", outcome="cens", variable="posnodal", terms=["age"])
    assert column(result["closed_test"], "deviance")[1:] == pytest.approx([895.8264792, 888.3539963, 881.3652553])
    assert column(result["closed_test"], "p")[1:] == pytest.approx(chi2.sf([14.4612239, 6.988741], [3, 2]))


def test_the_logarithm_is_found_for_a_marker_that_spans_orders_of_magnitude():
    rng = np.random.default_rng(35)
    logs, age = 3 * rng.normal(size=200), rng.normal(size=200)
    data = DataFrame({"marker": np.exp(logs), "age": age, "ill": 1.0 * (2 * logs + age + rng.logistic(size=200) > 0)})
    table = Table(tuple(make_column(name, values.to_numpy()) for name, values in data.items()))
    options = {"model": "logistic", "outcome": "ill", "variable": "marker", "terms": ["age"], "variables": {}}
    deviances = column(run("functional_form", table, **options)["closed_test"], "deviance")
    assert deviances[2] == pytest.approx(-2 * smf.logit("ill ~ np.log(marker) + age", data).fit(disp=0).llf)


def test_each_form_matches_statsmodels_and_is_adopted_in_one_click():
    result = run("functional_form", variable="lwt", terms=["smoke"])
    fits = [ols(f"smoke + {form}") for form in ("lwt", "np.log(lwt)", "lwt + I(lwt**2)")]
    assert column(result["form_fits"], "aic")[:3] == pytest.approx([fit.aic + 2 for fit in fits])
    assert result["form_fits"].rows[2]["p"] == pytest.approx(fits[2].compare_f_test(fits[0])[1])
    for action, deviance in zip(result["conclusion"].actions, column(result["form_fits"], "deviance"), strict=False):
        assert column(follow(action)["fit"], "value")[-3] == pytest.approx(-deviance / 2)
    cuts = np.quantile(BIRTHS.lwt, [0.2, 0.4, 0.6, 0.8], method="averaged_inverted_cdf")
    quintiles = ols("C(group) + smoke", BIRTHS.assign(group=np.searchsorted(cuts, BIRTHS.lwt)))
    assert result["quantile_plot"].layers[-1].y == pytest.approx([0, *quintiles.params.iloc[1:5]])
    line = next(layer for layer in result["forms"].layers if getattr(layer, "dash", "") == "dashed")
    assert line.y == pytest.approx(fits[0].params.lwt * (line.x - BIRTHS.lwt.mean()))


def test_a_form_needs_a_measurement():
    for name in ("smoke", "race"):
        with pytest.raises(Refusal, match="must be a measurement"):
            run("functional_form", variable=name)
    assert "Logarithm" not in map(render, column(run("functional_form", variable="ftv")["form_fits"], "form"))


def test_a_final_model_says_when_new_data_would_select_other_terms():
    final = run("selection", candidates=EVERYTHING)["progress"].actions[0]
    shuffled = LBW.with_columns([replace(LBW["ui"], values=np.arange(189.0) % 2)])
    codes = [{each.code for each in follow(final, table=table).notices} for table in (LBW, shuffled)]
    assert "outdated_selection" in codes[1] - codes[0]


@pytest.mark.parametrize(
    ("terms", "offered"),
    [(["visits", "age", "lwt"], ["age", "lwt"]), (["visits"], []), (["lwt", "kg"], []), (["ptl"], ["ptl"])],
)
def test_a_form_or_a_spline_is_offered_only_where_it_can_be_fitted(terms, offered):
    visits = np.minimum(BIRTHS.ftv, 2)
    made = {
        "visits": visits,
        "kg": BIRTHS.lwt * 0.4536,
        "bent": BIRTHS.bwt + 1500 * (visits == 1) + 900 * BIRTHS.ptl**2,
    }
    table = LBW.with_columns([make_column(name, values.to_numpy(float)) for name, values in made.items()])
    result = run("linear", table, outcome="bent", terms=terms)
    assert [each.options.studied for each in result.actions if each.analysis == "functional_form"] == offered
    assert ("curved" in {each.code for each in result.notices}) == ("kg" not in terms)
    for action in (action for holder in (result, *result.notices) for action in holder.actions):
        assert follow(action, "linear", table).sections
