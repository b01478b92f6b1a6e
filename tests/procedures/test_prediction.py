"""What a model offers for prediction: measures of fit, net benefit, a points score, and validation in every family."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.text import render
from analysis.data.table import make_table
from analysis.estimators.patterns import Patterns
from analysis.models import relearning
from analysis.models.families import load_family
from analysis.models.family import FastResamples, Performance
from analysis.models.fitting import fit_on_table
from tests.procedures.test_families import SPECS, run_in, spec_of, those_with, wards
from tests.running import BIRTHS, column, layer_named, notice, run

LOW = {"outcome": "low", "terms": ["age", "lwt", "smoke", "ht"]}
ORACLE = smf.logit("low ~ age + lwt + smoke + ht", BIRTHS).fit(disp=0)


def test_the_other_measures_of_fit_follow_their_definitions():
    found = {render(row["measure"]): row["value"] for row in run("logistic", **LOW)["fitstat"].rows}
    risks, low, latent = ORACLE.predict(), BIRTHS.low, ORACLE.fittedvalues.var()
    right = ((risks >= 0.5) == low).sum()
    expected = {
        "Cox and Snell’s R²": 1 - np.exp(-ORACLE.llr / 189),
        "McFadden’s adjusted R²": 1 - (ORACLE.llf - 5) / ORACLE.llnull,
        "McKelvey and Zavoina’s R²": latent / (latent + np.pi**2 / 3),
        "Efron’s R²": 1 - np.mean((low - risks) ** 2) / low.var(ddof=0),
        "Tjur’s D": risks[low == 1].mean() - risks[low == 0].mean(),
        "Adjusted count R²": (right - 130) / 59,
        "BIC′, against the intercept alone": 4 * np.log(189) - ORACLE.llr,
    }
    assert {name: found[name] for name in expected} == approx(expected)


def test_the_bootstrap_gives_dxy_and_r_squared_as_rms_does():
    # validate(lrm(low ~ age + lwt + smoke + ht), B = 4000)
    *_, dxy, explained = run("logistic", **LOW, bootstrap=1000)["bootstrap"].rows
    assert (dxy["apparent"], explained["apparent"]) == approx((0.39153, 0.13426), abs=1e-4)
    assert (dxy["corrected"], explained["corrected"]) == approx((0.343, 0.088), abs=0.01)


def test_net_benefit_counts_true_less_weighted_false_positives():
    row = run("logistic", **LOW)["net_benefit"].rows[3]
    treated = BIRTHS.low[ORACLE.predict() >= 0.3]
    assert row["net_benefit"] == approx((treated.sum() - (1 - treated).sum() * 3 / 7) / 189)
    assert row["everyone"] == approx((59 - 130 * 3 / 7) / 189)


def test_the_points_added_up_by_hand_give_the_risk_table():
    result = run("logistic", outcome="low", terms=["lwt", "smoke", "ht"], score=True)
    points = [(render(row["category"]), row["points"]) for row in result["score"].rows if "points" in row]
    assert [name for name, _ in points[:4]] == ["Under 110", "110 to under 120", "120 to under 140", "140 or more"]
    weight, smoking, pressure = np.split([value for _, value in points], [4, 6])
    total = weight[np.digitize(BIRTHS.lwt, [110, 120, 140])] + smoking[BIRTHS.smoke] + pressure[BIRTHS.ht]
    assert (weight[-1], pressure[1]) == (0, 10)
    risks = result["score_risks"]
    assert column(risks, "patients") == np.bincount(total, minlength=len(risks.rows)).tolist()
    refit = smf.logit("low ~ total", BIRTHS.assign(total=total)).fit(disp=0)
    assert column(risks, "risk") == approx(refit.predict({"total": column(risks, "total")}).tolist())


@pytest.mark.parametrize(("terms", "parallel"), [(["age", "smoke"], True), ([["age", "smoke"]], False)])
def test_lines_on_the_logit_scale_are_parallel_without_an_interaction(terms, parallel):
    figure = run("logistic", outcome="low", terms=terms, against="age", by="smoke", on_predictor=True)["predicted"]
    gap = layer_named(figure, "smoke = Yes").y - layer_named(figure, "smoke = No").y
    assert (np.ptp(gap) < 1e-9) == parallel


def test_a_refit_names_the_patients_left_out():
    result = run("logistic", **LOW, id="id", refit="ids", refit_ids=["85"])
    assert result["refit_patients"].personal
    assert [render(row["ids"]) for row in result["refit_patients"].rows] == ["85"]


def test_a_correct_model_has_about_the_expected_number_of_badly_fitted_patterns():
    rng = np.random.default_rng(1)
    trials, risk = rng.choice([1.0, 1, 3, 20], 20_000), rng.beta(2, 10, 20_000)
    patterns = Patterns(trials, rng.binomial(trials.astype(int), risk) * 1.0, risk, np.full(20_000, 0.01))
    found = np.count_nonzero((patterns.delta_chi2 > 4) | (patterns.delta_deviance > 4))
    assert found > 0.06 * 20_000
    assert patterns.expected_beyond(4) == approx(found, rel=0.06)


@those_with(Performance)
def test_cross_validation_finds_the_true_models_slope_near_one(name):
    spec = spec_of(name)
    rows = run_in(spec.family.analysis, spec, folds=3)["cross_validation"].rows
    assert next(row for row in rows if render(row["measure"]) == "Calibration slope")["estimate"] == approx(1, abs=0.2)


@those_with(FastResamples)
def test_fast_resamples_equal_plain_ones(name):
    spec = spec_of(name)
    model = fit_on_table(wards(), spec)
    again = relearning.relearning(wards(), model, spec, None, 1)
    counts = next(again.patients.resamples())
    plain = relearning._rebuilt(spec, spec.terms, model.design, None, again.patients.clusters, counts)
    assert again.learn(counts[None])[0] == approx(plain, abs=2e-3)


def test_the_optimism_of_r_squared_is_that_of_theory():
    rng = np.random.default_rng(3)
    noise = {f"x{index}": rng.normal(size=200) for index in range(8)}
    table = make_table(y=rng.normal(size=200), **noise)
    explained = run("linear", table, outcome="y", terms=list(noise), bootstrap=200)["bootstrap"].rows[0]
    assert explained["optimism"] == approx(2 * 8 / 200, rel=0.25)


def test_a_model_without_predictions_or_independent_parts_says_so():
    assert not isinstance(load_family("conditional_logistic"), Performance)
    with pytest.raises(Refusal, match="cannot be validated"):
        run("conditional_logistic", wards(), **SPECS["conditional_logistic"], terms=["dose"], folds=3)
    crossed = run("mixed", wards(), outcome="score", random=[{"group": "ward"}, {"group": "site"}], folds=3)
    assert "crossed" in render(notice(crossed, "not_validated").why)
