import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import ttest_ind
from statsmodels.stats.diagnostic import het_breuschpagan

from analysis.core.number_format import format_number
from analysis.core.options import Variable, changed
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.procedures.regression.linear import PROCEDURE
from analysis.procedures.regression.linear.options import LinearOptions
from tests.running import BIRTHS, codes, column, notice

LABELLED = EXAMPLES["lbw"].read()
OPTIONS = LinearOptions(
    outcome="bwt",
    id="id",
    terms=("race", "age", "lwt", "smoke", "ht"),
    variables={"race": Variable(type="categorical")},
)
TERMS = "C(race) + age + lwt + smoke + ht"
ORACLE = smf.ols(f"bwt ~ {TERMS}", BIRTHS).fit()


def births(**changes):
    return PROCEDURE.run(LABELLED, changed(OPTIONS, **changes))


def simulated(terms=("x",), **columns):
    return PROCEDURE.run(make_table(**columns), LinearOptions(outcome="y", terms=terms))


def test_coefficients_and_fit_match_statsmodels():
    result = births(errors="model")
    for key, expected in {"estimate": ORACLE.params, "se": ORACLE.bse, "low": ORACLE.conf_int()[0]}.items():
        assert column(result["coefficients"], key) == pytest.approx(expected.tolist())
    fit = ORACLE.rsquared, ORACLE.rsquared_adj, ORACLE.scale**0.5, ORACLE.fvalue, ORACLE.f_pvalue, ORACLE.llf
    # R counts the residual variance as a parameter; statsmodels does not.
    assert column(result["fit"], "value") == pytest.approx([*fit, ORACLE.aic + 2, ORACLE.bic + np.log(189)])
    assert codes(result) == set()


def test_robust_tests_and_inflation_match_car():
    # m <- lm(bwt ~ factor(race) + age + lwt + smoke + ht); Anova(m, white.adjust = "hc3"); vif(m)
    result = births(robust=True)
    assert column(result["term_tests"], "statistic") == pytest.approx(
        [7.51422, 0.06354, 8.85582, 11.72831, 5.03589], abs=1e-5
    )
    assert column(result["inflation"], "gvif") == pytest.approx(
        [1.32260143, 1.09617429, 1.21000401, 1.15713894, 1.06862396]
    )
    assert column(result["coefficients"], "se") == pytest.approx(ORACLE.HC3_se.tolist())


def test_influence_matches_statsmodels_and_names_its_rows():
    result, expected = births(), ORACLE.get_influence()
    saved = {each.name: each.values for each in result.savable}
    assert saved["leverage"] == pytest.approx(expected.hat_matrix_diag)
    assert saved["studentised"] == pytest.approx(expected.resid_studentized_external)
    assert saved["cook"] == pytest.approx(expected.cooks_distance[0])
    assert render(result["extreme_rows"].rows[0]["id"]) == str(BIRTHS.id[expected.cooks_distance[0].argmax()])
    points = result["normal_quantiles"].layers[1]
    assert np.argsort(points.x).tolist() == np.argsort(expected.resid_studentized_internal).tolist()


def test_partial_residuals_add_the_variables_own_effect_to_the_residuals():
    points, line, _ = births()["partial_residuals"].figures[1].layers
    slope, mean = ORACLE.params["lwt"], BIRTHS.lwt.mean()
    assert points.y == pytest.approx((ORACLE.resid + slope * (BIRTHS.lwt - mean)).to_numpy())
    assert line.y == pytest.approx(slope * (line.x - mean))


def test_bands_and_the_prediction_interval_match_statsmodels():
    result = births(terms=("lwt",), patient={"lwt": 80})
    points, band, limits, _ = result["fitted_line"].layers
    expected = smf.ols("bwt ~ lwt", BIRTHS).fit().get_prediction(pd.DataFrame({"lwt": band.x})).summary_frame()
    assert points.y == pytest.approx(BIRTHS.bwt.to_numpy())
    assert band.low == pytest.approx(expected.mean_ci_lower.to_numpy())
    assert limits.y[~np.isnan(limits.y)] == pytest.approx([*expected.obs_ci_lower, *expected.obs_ci_upper])
    assert column(result["individual"], "high") == pytest.approx([expected.obs_ci_upper[0]])


def test_a_log_outcome_reads_as_a_percent_change():
    change = np.expm1(smf.ols(f"np.log(bwt) ~ {TERMS}", BIRTHS).fit().params["smoke"])
    said = [render(line) for line in births(log_outcome=True)["effect_sentences"].lines]
    assert format_number(change, ".1%", "en") in next(line for line in said if "Smoking" in line)


def test_a_year_and_its_square_are_flagged_and_centring_changes_no_fit():
    table = EXAMPLES["longley"].read()
    options = LinearOptions(outcome="Employed", terms=("Year",), variables={"Year": Variable(form="quadratic")})
    raw = PROCEDURE.run(table, options)
    centred = PROCEDURE.run(table, notice(raw, "near_collinear").actions[0].options)
    assert "collinear" not in codes(raw)
    assert "near_collinear" not in codes(centred)
    assert column(raw["fit"], "value") == pytest.approx(column(centred["fit"], "value"))
    assert "near_collinear" in codes(PROCEDURE.run(table, changed(options, terms=("GNP", "Year"), variables={})))


def test_each_departure_is_found_and_its_remedy_clears_it():
    rng = np.random.default_rng(2)
    x, noise = rng.uniform(1, 5, 400), rng.normal(size=400)
    departures = {"curved": (x - 3) ** 2 + noise, "skewed_residuals": np.exp(noise)}
    for code, y in departures.items():
        remedy = notice(simulated(x=x, y=y), code).actions[0].options
        assert code not in codes(PROCEDURE.run(make_table(x=x, y=y), remedy))
    assert codes(simulated(x=x, y=x + noise)) == set()
    assert codes(simulated(x=x, y=2 * x + 1)) == {"exact_fit"}
    assert notice(simulated(x=x, y=noise > 0), "binary_outcome").actions[0].analysis == "logistic"


def test_the_checks_p_values_match_statsmodels():
    rng = np.random.default_rng(5)
    frame = pd.DataFrame({"x": rng.uniform(1, 5, 300), "z": rng.normal(size=300)})
    frame["y"] = frame.x**2 + frame.z + frame.x * rng.normal(size=300)
    result, fit = simulated(("x", "z"), **frame), smf.ols("y ~ x + z", frame).fit()
    against = (fit.fittedvalues, frame.x, frame.z)
    spread = 3 * min(het_breuschpagan(fit.resid, sm.add_constant(values))[1] for values in against)
    square = smf.ols("y ~ x + z + I(x**2)", frame).fit(cov_type="HC3", use_t=True).pvalues.iloc[-1]
    assert notice(result, "unequal_variance").finding.arguments["p"] == pytest.approx(spread, rel=1e-6, abs=0)
    assert notice(result, "curved").finding.arguments["p"] == pytest.approx(square, rel=1e-6, abs=0)


def test_a_typing_error_is_named_and_the_model_refitted_without_it():
    rng = np.random.default_rng(3)
    x = rng.normal(size=60)
    y = x + rng.normal(size=60) + 40 * (np.arange(60) == 6)
    found = notice(simulated(x=x, y=y), "unusual_rows")
    refit = PROCEDURE.run(make_table(x=x, y=y), found.actions[0].options)["refit"]
    assert render(found.finding).endswith("#7.")
    assert column(refit, "estimate_2") == pytest.approx(np.polyfit(np.delete(x, 6), np.delete(y, 6), 1)[::-1])


def test_a_category_of_one_row_takes_the_models_variance_in_robust_errors():
    table = make_table(y=[1, 3, 2, 5, 4, 9], group=list("aaabbc"))
    assert np.isnan(PROCEDURE.run(table, LinearOptions(outcome="y", terms=("group",))).savable[-1].values[5])
    robust = PROCEDURE.run(table, LinearOptions(outcome="y", terms=("group",), robust=True))
    # The mean of a has the HC3 variance 2 / (2/3)² / 3², and the residual variance is 2.5 / 3.
    assert robust["coefficients"].rows[-1]["se"] == pytest.approx(np.sqrt(0.5 + 2.5 / 3))


def test_one_terms_test_switches_to_robust_errors_but_asserts_nothing():
    assert 0.05 / 6 < het_breuschpagan(ORACLE.resid, sm.add_constant(BIRTHS.age))[1] < 0.05
    result = births()
    assert column(result["coefficients"], "se") == pytest.approx(ORACLE.HC3_se.tolist())
    assert any("Koenker" in render(line) for line in result.methods)
    assert codes(result) == set()
    assert column(births(robust=False)["coefficients"], "se") == pytest.approx(ORACLE.bse.tolist())


def test_unequal_spread_under_ordinary_errors_offers_robust_ones():
    rng = np.random.default_rng(2)
    x = rng.uniform(1, 5, 400)
    table = make_table(x=x, y=x + x * rng.normal(size=400))
    found = notice(PROCEDURE.run(table, LinearOptions(outcome="y", terms=("x",), errors="model")), "unequal_variance")
    assert found.level == "warning"
    assert notice(PROCEDURE.run(table, found.actions[0].options), "unequal_variance").level == "info"


def test_rows_of_one_patient_are_clustered_without_asking():
    rng = np.random.default_rng(4)
    patient = np.repeat(np.arange(30), 4)
    table = make_table(patient=patient, x=patient % 2, y=rng.normal(size=30)[patient] + rng.normal(size=120))
    options = LinearOptions(outcome="y", terms=("x",), id="patient")
    # With equal clusters and a balanced exposure, the bias-reduced test is the t test on the patients' means.
    means = table["y"].numbers.reshape(30, 4).mean(axis=1)
    result = PROCEDURE.run(table, options)
    assert result["coefficients"].rows[1]["p"] == pytest.approx(ttest_ind(means[1::2], means[::2]).pvalue)
    assert any("clustered by patient" in render(fact) for fact in result.facts)
    assert notice(PROCEDURE.run(table, changed(options, errors="model")), "repeated_ids").level == "problem"


def test_sampled_plots_keep_the_extreme_rows_and_their_link_to_the_grid():
    rng = np.random.default_rng(1)
    x = rng.normal(size=20_000)
    points = simulated(x=x, y=x + rng.normal(size=20_000) + 30 * (np.arange(20_000) == 777))["normal_quantiles"].layers[
        1
    ]
    assert len(points.x) < 6_000
    assert points.members.rows_of(points.flagged[0]).tolist() == [777]
    assert points.x.max() == pytest.approx(4.0556, abs=1e-4)


def test_spread_that_is_wider_at_both_ends_switches_to_robust_errors():
    x = np.repeat(np.linspace(-2, 2, 30), 2)
    y = x + np.tile([-1, 1], 30) * (0.5 + abs(x))
    result = PROCEDURE.run(make_table(x=x, y=y), LinearOptions(outcome="y", terms=("x",)))
    assert column(result["coefficients"], "se") == pytest.approx(sm.OLS(y, sm.add_constant(x)).fit().HC3_se.tolist())
