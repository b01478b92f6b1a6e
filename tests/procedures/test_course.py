"""The exercises of Taffé's logistic regression course, against statsmodels or the figures that the course prints."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from scipy.special import expit

from analysis.core.text import render
from analysis.data import steps
from analysis.data.examples import EXAMPLES
from analysis.data.project import Project, replay
from analysis.data.readers import read_table
from analysis.results.figure import Line
from tests.running import BIRTHS, LBW, cells, column, layer_named, notice, row_named, run
from tests.simulate_coronary import coronary_csv

GROUPED = (
    steps.Derive(name="ptl_g", rule=steps.Recode(source="ptl", names=((0, "0"), (1, "1"), (2, "1"), (3, "1")))),
    steps.Derive(
        name="ftv_g",
        rule=steps.Recode(source="ftv", names=((0, "0"), (1, "1"), (2, "2"), (3, "3"), (4, "3"), (6, "3"))),
    ),
)
RECODED = replay(Project(LBW, steps=GROUPED)).table
FRAME = BIRTHS.assign(ptl_g=BIRTHS.ptl.clip(upper=1), ftv_g=BIRTHS.ftv.clip(upper=3))
RACE = {"race": {"type": "categorical"}}
TERMS = ["race", "ftv_g", "age", "lwt", "smoke", "ptl_g", "ht", "ui"]
FULL = smf.logit("low ~ C(race) + C(ftv_g) + age + lwt + smoke + ptl_g + ht + ui", FRAME).fit(disp=0)
SMOKING, A_YEAR = {"compare": {"smoke": 1}, "with": {"smoke": 0}}, {"increase": {"age": 1}}
LIMITS = "estimate", "low", "high"


def logistic(terms, variables=None, **options):
    return run("logistic", RECODED, outcome="low", id="id", terms=terms, variables=RACE | (variables or {}), **options)


def fit(formula):
    return smf.logit(f"low ~ {formula}", FRAME).fit(disp=0)


def lincom(model, combination):
    test = model.t_test(combination)
    return np.exp([test.effect[0], *test.conf_int()[0]])


def xtile(values, groups):
    ordered, ranks = np.sort(values), len(values) * np.arange(1, groups)
    cuts = np.where(
        ranks % groups, ordered[ranks // groups], (ordered[ranks // groups - 1] + ordered[ranks // groups]) / 2
    )
    return np.searchsorted(cuts, values)


@pytest.fixture(params=["coronary", "chdage"])
def heart(request, outside):
    """The simulated example, and the course's own data where they are at hand."""
    path = EXAMPLES["coronary"].path if request.param == "coronary" else outside("chdage")
    frame = pd.read_csv(path)
    return read_table(path), frame.assign(chd=frame.chd.isin([1, "Yes"]) * 1)


def test_the_simulated_example_is_what_its_generator_writes():
    assert EXAMPLES["coronary"].path.read_text(encoding="utf-8") == coronary_csv()
    assert "simulated" in render(EXAMPLES["coronary"].title)


def test_exercise_1_a_straight_line_predicts_impossible_risks(heart):
    table, frame = heart
    result, known = (
        run("binary_relation", table, outcome="chd", measurement="age", linear=True),
        smf.ols("chd ~ age", frame).fit(),
    )
    assert cells(row_named(result["fits"], "Linear"), "intercept", "slope", "se") == pytest.approx(
        [*known.params, known.bse["age"]]
    )
    assert f"gives {(np.abs(known.fittedvalues - 0.5) > 0.5).sum()} patient" in render(
        notice(result, "impossible_risks").finding
    )
    assert np.abs(result["relation"].layers[0].y - frame.chd).max() == pytest.approx(0.03, abs=0.002)
    still = run("binary_relation", table, outcome="chd", measurement="age", jitter=False)
    assert list(still["relation"].layers[0].y) == list(frame.chd)


def test_exercise_1_centiles_and_proportions(heart):
    table, frame = heart
    (centiles,) = run("summaries", table, describe=["age"], centiles=True)["centiles"].rows
    known = stats.mstats.mquantiles(frame.age, np.arange(1, 10) / 10, alphap=0, betap=0)
    assert [centiles[f"centile{level}"] for level in range(10, 100, 10)] == pytest.approx(list(known))
    result = run("binary_relation", table, outcome="chd", measurement="age")
    assert column(result["proportions"], "proportion") == pytest.approx(
        list(frame.groupby(xtile(frame.age, 9)).chd.mean())
    )


def test_exercise_2_logit_and_probit_hardly_differ(heart):
    table, frame = heart
    figure = run("binary_relation", table, outcome="chd", measurement="age", probit=True)["relation"]
    logit, probit = layer_named(figure, "Logistic fit"), layer_named(figure, "Probit fit")
    for link, line, model in (("logit", logit, smf.logit), ("probit", probit, smf.probit)):
        known = model("chd ~ age", frame).fit(disp=0)
        assert line.y == pytest.approx(known.predict(pd.DataFrame({"age": line.x})).to_numpy())
        result = run("logistic", table, outcome="chd", terms=["age"], link=link)
        assert column(result["coefficients"], "se") == pytest.approx(list(known.bse))
        assert result.savable[0].values == pytest.approx(known.predict())
    assert np.abs(logit.y - probit.y).max() < 0.025


def test_exercise_3_describing():
    factors = ["low", "race", "smoke", "ptl", "ht", "ui", "ftv"]
    result = run("summaries", describe=["age", "lwt", *factors])
    for name in ("age", "lwt"):
        found = cells(row_named(result["summaries"], name), "n", "mean", "sd", "minimum", "maximum")
        assert found == pytest.approx(list(BIRTHS[name].agg(["count", "mean", "std", "min", "max"])))
        shares = run("binary_relation", outcome="low", measurement=name, bandwidth=1)["proportions"]
        assert column(shares, "proportion") == pytest.approx(list(BIRTHS.groupby(xtile(BIRTHS[name], 9)).low.mean()))
    for name in factors:
        assert column(result[f"frequencies.{name}"], "n") == [*BIRTHS[name].value_counts().sort_index(), 0, 189]


@pytest.mark.parametrize("name", ["race", "smoke", "ptl", "ptl_g", "ht", "ui", "ftv", "ftv_g"])
def test_exercise_3_cross_tables(name):
    result, counts = (
        run("crosstab", RECODED, rows=name, columns="low", percentages="both"),
        pd.crosstab(FRAME[name], FRAME.low),
    )
    known = stats.chi2_contingency(counts, correction=False)
    assert cells(result["tests"].rows[0], "statistic", "p", "df") == pytest.approx(known[:3])
    assert column(result["counts"], "column1_proportion")[:-1] == pytest.approx(list(counts[1] / counts.sum(axis=1)))
    assert column(result["counts_by_column"], "column1_proportion")[:-1] == pytest.approx(list(counts[1] / 59))
    assert bool(notice(result, "small_expected")) == (known.expected_freq.min() < 5)


def test_exercise_4_centring_moves_only_the_intercept_and_units_scale_the_slope():
    assert column(logistic(TERMS)["coefficients"], "estimate") == pytest.approx(list(FULL.params))
    centred = logistic(TERMS, {"age": {"center": "mean"}, "lwt": {"center": "mean", "per": 10 / 0.4536}})
    expected = FULL.params.copy()
    expected["Intercept"] += expected["age"] * FRAME.age.mean() + expected["lwt"] * FRAME.lwt.mean()
    expected["lwt"] *= 10 / 0.4536
    assert column(centred["coefficients"], "estimate") == pytest.approx(list(expected))


def test_exercise_4_a_patient_at_high_risk_and_joint_tests():
    patient = {"age": 20, "lwt": 100, "race": 2, "smoke": 1, "ptl_g": 0, "ht": 0, "ui": 0, "ftv_g": 0}
    result, risk = logistic(TERMS, patient=patient, test=["ftv_g"]), FULL.predict(pd.DataFrame([patient]))[0]
    assert risk > 0.5
    assert result["patient"].rows[0]["estimate"] == pytest.approx(risk)
    known = FULL.wald_test_terms(scalar=True).table
    assert result["chosen_test"].rows[0]["p"] == pytest.approx(known.pvalue["C(ftv_g)"])
    assert row_named(result["term_tests"], "race")["p"] == pytest.approx(known.pvalue["C(race)"])


def test_exercise_4_from_logit_to_probability():
    logits = np.array([0, 0.2, 0.5, -2, -1.8, -1.5])
    table = replace(LBW.take(np.arange(6)), columns=(replace(LBW["age"], name="x", values=logits),), grid_rows=None)
    formula = steps.Derive(name="p", rule=steps.Formula(text="exp(x) / (1 + exp(x))"))
    assert replay(Project(table, steps=(formula,))).table["p"].numbers == pytest.approx(expit(logits))


def test_exercise_5_the_odds_ratio_overstates_the_risk_ratio():
    assert notice(logistic(["smoke"]), "common_outcome")
    contrast, exposed, unexposed = logistic(["smoke"], contrasts=[SMOKING])["contrast_1"], 30 / 74, 29 / 115
    assert cells(row_named(contrast, "Odds ratio"), *LIMITS) == pytest.approx(lincom(fit("smoke"), "smoke"))
    assert column(contrast, "estimate")[-2:] == pytest.approx([exposed, unexposed])
    counted = row_named(run("crosstab", rows="smoke", columns="low")["measures"], "Risk ratio")
    assert counted["estimate"] == pytest.approx(exposed / unexposed)
    assert cells(row_named(contrast, "Risk ratio"), *LIMITS) == pytest.approx(cells(counted, *LIMITS))
    for variables in ({}, {"age": {"center": "mean"}, "lwt": {"center": "mean"}}):
        adjusted = row_named(logistic(TERMS, variables)["effects"], "smoke")
        assert cells(adjusted, *LIMITS, "p") == pytest.approx([*lincom(FULL, "smoke"), FULL.pvalues["smoke"]])


def test_the_courses_table_of_stunting():
    measures = run("crosstab", EXAMPLES["stunting"].read(), rows="low_weight", columns="stunted")["measures"]
    assert column(measures, "estimate")[:2] == pytest.approx([2.69, 5.03], abs=0.005)


def test_exercise_6_combinations_of_coefficients():
    both = SMOKING | A_YEAR
    result, known = logistic(["age", "smoke"], contrasts=[SMOKING, both]), fit("age + smoke")
    ratios = known.predict(FRAME.assign(smoke=1)) / known.predict(FRAME.assign(smoke=0))
    assert row_named(result["contrast_1"], "Mean of each")["estimate"] == pytest.approx(ratios.mean())
    odds = np.exp(known.params["smoke"])
    assert row_named(result["contrast_1"], "Zhang")["estimate"] == pytest.approx(
        odds / (1 - 0.2522 + 0.2522 * odds), abs=1e-4
    )
    assert cells(result["contrast_2"].rows[0], *LIMITS) == pytest.approx(lincom(known, "age + smoke"))
    races = logistic(["age", "smoke", "race"], contrasts=[{"compare": {"race": 3}, "with": {"race": 2}}])
    expected = lincom(fit("age + smoke + C(race)"), "C(race)[T.3] - C(race)[T.2]")
    assert cells(races["contrast_1"].rows[0], *LIMITS) == pytest.approx(expected)
    for age in (20, 50):
        crossed = logistic([["age", "smoke"]], contrasts=[SMOKING | {"at": {"age": age}}])
        assert cells(crossed["contrast_1"].rows[0], *LIMITS) == pytest.approx(
            lincom(fit("age * smoke"), f"smoke + {age} * age:smoke")
        )


@pytest.mark.parametrize(("terms", "formula"), [(["age", "smoke"], "age + smoke"), ([["age", "smoke"]], "age * smoke")])
def test_exercise_6_the_four_graphs(terms, formula):
    result, known = logistic(terms, contrasts=[SMOKING, A_YEAR], against="age", by="smoke"), fit(formula)

    def check(key, profiles):
        odds, risks = ([layer for layer in figure.layers if isinstance(layer, Line)] for figure in result[key].figures)
        for odds_line, risk_line, (years, first, second) in zip(odds, risks, profiles, strict=True):
            ages = pd.DataFrame({"age": odds_line.x})
            p1, p0 = known.predict((ages + years).assign(smoke=first)), known.predict(ages.assign(smoke=second))
            assert risk_line.y == pytest.approx(list(p1 / p0))
            assert odds_line.y == pytest.approx(list(p1 / (1 - p1) / (p0 / (1 - p0))))

    check("contrast_1_curves", [(0, 1, 0)])
    check("contrast_2_curves", [(1, 0, 0), (1, 1, 1)])


def test_exercise_7_the_fit_that_the_course_prints():
    result = logistic(["age", "lwt", "race", "smoke", "ptl", "ht", "ui"], cutoff=0.3)
    assert cells(row_named(result["fit_tests"], "Hosmer"), "statistic", "df", "p") == pytest.approx(
        [9.65, 8, 0.2904], abs=0.005
    )
    assert column(result["risk_groups"], "highest_risk")[6:] == pytest.approx(
        [0.3872, 0.4828, 0.5941, 0.8391], abs=1e-4
    )
    assert column(result["risk_groups"], "events")[6:] == [6, 7, 10, 13]
    assert row_named(result["fit_tests"], "Pearson")["statistic"] == pytest.approx(179.24, abs=0.005)
    assert result["auc"].rows[0]["estimate"] == pytest.approx(0.7462, abs=5e-5)
    risks = fit("age + lwt + C(race) + smoke + ptl + ht + ui").predict()
    expected = (risks[FRAME.low == 1] >= 0.3).mean(), (risks[FRAME.low == 0] < 0.3).mean()
    assert column(result["accuracy"], "estimate")[:2] == pytest.approx(expected)
    patterns = result["extreme_patterns"].rows
    assert [render(row["ids"]) for row in patterns[:2]] == ["36", "77"]
    strongest = max(patterns, key=lambda row: row["delta_beta"])
    assert (render(strongest["ids"]), strongest["delta_beta"] < 1) == ("188", True)


def test_exercise_7_the_form_of_age():
    result = run(
        "functional_form",
        model="logistic",
        outcome="low",
        variable="age",
        terms=["lwt", "race", "smoke", "ptl", "ht", "ui"],
        variables=RACE,
    )
    rest = "lwt + C(race) + smoke + ptl + ht + ui"
    powers = [f"I(age ** {power})" if power else "np.log(age)" for power in (-2.0, -1.0, -0.5, 0, 0.5, 1, 2, 3)]
    first_degree = [-2 * fit(f"{rest} + {power}").llf for power in powers]
    assert column(result["closed_test"], "deviance")[:3] == pytest.approx(
        [-2 * fit(rest).llf, first_degree[5], min(first_degree)]
    )


def test_the_courses_separated_table():
    options = {"outcome": "outcome", "terms": ["group"], "variables": {"group": {"type": "categorical"}}}
    result = run("logistic", EXAMPLES["separation"].read(), **options)
    assert row_named(result["effects"], "2")["estimate"] == pytest.approx(2.79, abs=0.005)
    assert notice(result, "separation").actions[0].options.method == "firth"
