from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.readers import read_table
from analysis.data.table import make_column, make_table
from analysis.procedures.regression.logistic import PROCEDURE
from analysis.results.table import Absent
from tests import running
from tests.running import BIRTHS, LBW

FULL = {"terms": ["age", "lwt", "race", "smoke", "ptl", "ht", "ui"], "variables": {"race": {"type": "categorical"}}}


def run(table=LBW, outcome="low", **options):
    return running.run("logistic", table, outcome=outcome, **options)


def column(result, table, key):
    return [row[key] for row in result[table].rows if key in row]


def finding(result, code):
    return next(render(notice.finding) for notice in result.notices if notice.code == code)


def logit(formula, frame=BIRTHS, **fit):
    return smf.logit(formula, frame).fit(disp=0, **fit)


def test_the_course_model_has_statas_printed_figures():
    result = run(id="id", **FULL)
    model, hosmer, pearson, _ = result["fit_tests"].rows
    assert (model["statistic"], hosmer["statistic"], pearson["statistic"]) == pytest.approx(
        (33.22, 9.65, 179.24), abs=5e-3
    )
    assert (hosmer["p"], result["auc"].rows[0]["estimate"]) == pytest.approx((0.2904, 0.7462), abs=5e-5)
    assert (pearson["df"], pearson["p"]) == (173, None)
    assert column(result, "risk_groups", "events")[-4:] == [6, 7, 10, 13]
    assert column(result, "classification", "events") == [21, 38, 59]
    assert column(result, "classification", "others") == [12, 118, 130]
    points = result["delta_chi2"].layers[1]
    assert [render(points.members.label(point)) for point in points.flagged[:3]] == ["36", "77", "188"]
    assert "132, 133" in [render(ids) for ids in column(result, "extreme_patterns", "ids")]


def test_sentences_follow_units_and_interactions():
    result = run(terms=["lwt", "smoke", ["lwt", "smoke"]], variables={"lwt": {"per": 10, "center": 130}})
    b = logit("low ~ lwt * smoke").params
    slopes = [10 * b["lwt"], 10 * (b["lwt"] + b["lwt:smoke"])]
    smoking = [b["smoke"] + weight * b["lwt:smoke"] for weight in (110, 121, 140)]
    assert column(result, "effects", "estimate") == pytest.approx(np.exp(slopes + smoking))
    assert render(result["effect_sentences"].lines[1]).startswith(
        f"Each time lwt rises by 10, when smoke = Yes, the odds of “low” are multiplied by {np.exp(slopes[1]):.2f} "
    )
    assert [render(term) for term in column(result, "term_tests", "term")] == ["lwt × smoke"]


def test_an_interaction_brings_its_main_effects():
    assert column(run(terms=[["age", "smoke"]]), "coefficients", "estimate") == pytest.approx(
        logit("low ~ age * smoke").params
    )


@pytest.mark.parametrize(
    ("variable", "formula"),
    [
        ({"form": "log"}, "np.log(lwt)"),
        ({"form": "quadratic", "center": "mean"}, "lwt + I(lwt**2)"),
        ({"form": "fp", "powers": [-1, -1]}, "I(100 / lwt) + I(100 / lwt * np.log(lwt))"),
        (
            {"form": "spline", "knots": [95, 120, 190]},
            "cr(lwt, knots=[120], lower_bound=95, upper_bound=190, constraints='center')",
        ),
        ({"form": "quantiles"}, "C(np.digitize(lwt, [110, 121, 140], right=True))"),
    ],
)
def test_each_form_matches_statsmodels(variable, formula):
    result, expected = run(terms=["smoke", "lwt"], variables={"lwt": variable}), logit(f"low ~ smoke + {formula}")
    assert result["likelihood"].rows[0]["value"] == pytest.approx(expected.llf)
    assert result["term_tests"].rows[1]["lr_statistic"] == pytest.approx(2 * (expected.llf - logit("low ~ smoke").llf))


def test_robust_errors_match_statsmodels_with_statas_factor():
    robust = logit("low ~ age + smoke", cov_type="HC0").bse * np.sqrt(189 / 188)
    assert column(run(terms=["age", "smoke"], errors="robust"), "coefficients", "se") == pytest.approx(robust)
    clustered = logit("low ~ age + smoke", cov_type="cluster", cov_kwds={"groups": BIRTHS.ftv, "use_correction": False})
    result = run(terms=["age", "smoke"], errors="cluster", cluster="ftv", correction="none")
    assert column(result, "coefficients", "se") == pytest.approx(clustered.bse * np.sqrt(6 / 5))
    assert column(result, "term_tests", "lr_p") == []


def test_grouped_and_weighted_rows_give_the_result_of_single_rows():
    options = {"terms": ["age", "smoke"], "variables": {"age": {"form": "spline", "knots": 3}}}
    options["contrasts"] = [{"compare": {"smoke": 1}, "with": {"smoke": 0}}]
    groups = BIRTHS.groupby(["age", "smoke"], as_index=False).agg(low=("low", "sum"), size=("low", "size"))
    cells = BIRTHS.groupby(["age", "smoke", "low"], as_index=False).size()
    single = run(**options)
    for result in (
        run(make_table(**groups), trials="size", **options),
        run(make_table(**cells), weights="size", **options),
    ):
        for table, key in (
            ("coefficients", "se"),
            ("fit_tests", "statistic"),
            ("auc", "low"),
            ("contrast_1", "estimate"),
        ):
            assert column(result, table, key) == pytest.approx(column(single, table, key))


def test_overdispersion_is_found_and_scaled_for():
    rng = np.random.default_rng(1)
    dose = rng.normal(size=40)
    events = rng.binomial(50, 1 / (1 + np.exp(-dose - rng.normal(size=40))))
    table = make_table(dose=dose, events=events, size=np.full(40, 50))
    binomial = run(table, "events", terms=["dose"], trials="size", errors="model")
    notice = next(one for one in binomial.notices if one.code == "overdispersion")
    plain = sm.GLM(np.column_stack([events, 50 - events]), sm.add_constant(dose), sm.families.Binomial()).fit(tol=1e-12)
    expected = plain.bse * np.sqrt(plain.pearson_chi2 / 38)
    assert column(PROCEDURE.run(table, notice.actions[0].options), "coefficients", "se") == pytest.approx(expected)


def test_separation_names_its_level_and_keeps_the_other_estimate():
    table = read_table(EXAMPLES["separation"].path)
    result = run(table, "outcome", terms=["group"], variables={"group": {"type": "categorical"}})
    _, second, third = column(result, "effects", "estimate")
    assert second == pytest.approx((12 / 8) / (7 / 13)) and isinstance(third, Absent)
    assert (
        finding(result, "separation")
        == "Quasi-complete separation, in 20 rows. Every row with group = 3 has the event."
    )
    firth = PROCEDURE.run(table, result.notices[0].actions[0].options)
    # logistf(outcome ~ factor(group))
    assert [firth["effects"].rows[-1][key] for key in ("estimate", "low", "high")] == pytest.approx(
        [73.8, 8.0254, 9885.4], rel=1e-4
    )


def test_complete_separation_by_a_threshold_or_a_combination():
    by_weight = run(terms=["age", "bwt"])
    assert finding(by_weight, "separation") == "Complete separation. No row with bwt above 2495 has the event."
    assert all(isinstance(cell, Absent) for cell in column(by_weight, "coefficients", "estimate"))
    table = LBW.with_columns([make_column("low", 5 * BIRTHS.age > BIRTHS.lwt + 0.5)])
    assert "A combination of age, lwt" in finding(run(table, terms=["age", "lwt"]), "separation")


def test_a_duplicate_term_is_dropped_and_named():
    result = run(LBW.with_columns([make_column("months", BIRTHS.age * 12 + 3)]), terms=["age", "smoke", "months"])
    assert finding(result, "collinear") == "Dropped: months. It duplicates age exactly."
    *kept, dropped = column(result, "effects", "estimate")
    assert kept == pytest.approx(np.exp(logit("low ~ age + smoke").params[1:])) and isinstance(dropped, Absent)


def test_an_empty_cell_is_not_extrapolated_to():
    table = LBW.take(~((BIRTHS.race == 2) & (BIRTHS.smoke == 1)).to_numpy())
    result = run(table, terms=["smoke", "race", ["smoke", "race"]], variables={"race": {"type": "categorical"}})
    white, black, _ = column(result, "effects", "estimate")[:3]
    assert white == pytest.approx((19 / 33) / (4 / 40)) and isinstance(black, Absent)


def test_small_categories_and_few_events_are_flagged():
    result = run(terms=["age", "lwt", "smoke", "ftv"], variables={"ftv": {"type": "categorical"}})
    assert finding(result, "sparse_category") == "Categories with fewer than five rows: ftv = 4 (4), ftv = 6 (1)."
    assert "7.4 events" in finding(result, "few_events")


def test_a_refit_leaves_out_whole_patterns():
    result = run(id="id", refit="ids", refit_ids=["188", "133"], **FULL)
    expected = logit("low ~ age + lwt + C(race) + smoke + ptl + ht + ui", BIRTHS[~BIRTHS.id.isin([188, 132, 133])])
    assert sorted(column(result, "refit", "refit_estimate")) == pytest.approx(sorted(expected.params))


def test_saved_predictions_land_on_their_own_rows():
    ages = BIRTHS.age.where(BIRTHS.index != 4)
    table = LBW.with_columns([make_column("age", ages)]).take((BIRTHS.race != 2).to_numpy())
    risks = run(table, terms=["age"], residuals_against="lwt").savable[0].spread(189)
    expected = logit("low ~ age", BIRTHS.assign(age=ages)[BIRTHS.race != 2]).fittedvalues.reindex(BIRTHS.index)
    assert risks == pytest.approx(1 / (1 + np.exp(-expected.to_numpy())), nan_ok=True)


def test_moving_the_cutoff_reuses_the_fit():
    first = PROCEDURE.run(LBW, PROCEDURE.example_options)
    second = PROCEDURE.run(LBW, changed(PROCEDURE.example_options, cutoff=0.3))
    assert second["forest"] is first["forest"]
    assert column(second, "classification", "events")[0] > column(first, "classification", "events")[0]
    assert PROCEDURE.run(replace(LBW), PROCEDURE.example_options)["forest"] is not first["forest"]


def test_an_id_as_a_categorical_term_is_refused():
    table = make_table(low=np.arange(5000) % 2, patient=np.arange(5000))
    with pytest.raises(Refusal, match="4,999 of them for “patient”"):
        run(table, terms=["patient"], variables={"patient": {"type": "categorical"}})


def test_an_outcome_coded_one_and_two_needs_its_event():
    table = LBW.with_columns([make_column("low", BIRTHS.low + 1)])
    with pytest.raises(Refusal, match="Say which value"):
        run(table, terms=["age"])
    assert run(table, terms=["age"], event=2)["effects"].rows == run(terms=["age"])["effects"].rows


def test_firths_profile_intervals_are_those_of_logistf():
    # logistf(low ~ lwt + smoke + ht)
    rows = run(terms=["lwt", "smoke", "ht"], method="firth")["coefficients"].rows[1:]
    expected = [
        [-0.016999949, -0.030411734, -0.0051933905, 0.0038544386],
        [0.676868526, 0.037949437, 1.3219059495, 0.0378763921],
        [1.738498919, 0.491522307, 3.1128925854, 0.0063043121],
    ]
    found = [[row[key] for key in ("estimate", "low", "high", "p")] for row in rows]
    assert np.array(found) == pytest.approx(np.array(expected), rel=1e-4)
