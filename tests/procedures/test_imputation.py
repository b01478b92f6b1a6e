"""Multiple imputation: Rubin's rules against R's mice, and the draws against what is known to be true."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from analysis.core.options import changed, from_json
from analysis.core.text import render
from analysis.data import steps
from analysis.data.sheet import Sheet
from analysis.data.table import make_column, make_table
from analysis.estimators.rubin import Pooling
from analysis.models.family import RowLikelihood
from analysis.models.fitting import fit_model, fit_on_table, model_sample
from analysis.models.imputed_groups import on_single_rows
from analysis.models.pooling import pooled
from analysis.models.spec import ModelSpec
from tests.procedures.test_families import SPECS, spec_of, those_with, wards
from tests.running import column, notice, run


def cohort(count=1500, seed=1):
    """The marker is missing more often with a high outcome, which biases the complete cases."""
    rng = np.random.default_rng(seed)
    age, treated = rng.normal(size=count), rng.integers(2, size=count)
    marker, stage = 0.5 * age + rng.normal(size=count), rng.choice(["I", "II", "III"], count)
    y = marker + marker * treated + (stage == "III") + rng.normal(size=count)
    seen = np.where(rng.random(count) < expit(2 * y - 3), np.nan, marker)
    return make_table(y=y, age=age, treated=treated, marker=seen, stage=np.where(rng.random(count) < 0.1, "", stage))


MODEL = {"outcome": "y", "terms": ["age", "stage", ["marker", "treated"]]}
SMALL = cohort(200)


def sample_of(table, **keys):
    return model_sample(table, from_json(ModelSpec, MODEL | {"imputations": 4} | keys))


def test_rubins_rules_are_those_of_mice():
    estimates = np.array([[1.0, 0.2], [1.3, 0.1], [0.8, 0.4], [1.1, 0.3], [1.4, -0.1]])
    pooling, first = Pooling(estimates, np.array([[0.09, 0.01], [0.01, 0.04]]), 48), np.eye(2)[:1]
    # mice::pool.scalar(q, u, n = 50, k = 2), and mitml::testConstraints(method = "D1")
    assert (pooling.total[0, 0], *pooling.df(first), *pooling.missing_information(first)) == approx(
        (0.1584, 11.79523, 0.5086242), rel=1e-6
    )
    test = replace(pooling, complete_df=np.inf).test(np.eye(2), estimates.mean(axis=0))
    assert (test.statistic, test.denominator_df) == approx((3.328358, 15.26669), rel=1e-6)


def test_an_interaction_is_recovered_where_complete_cases_miss_it():
    table = cohort()
    estimates = {keys: run("linear", table, **MODEL, impute=keys)["coefficients"].rows for keys in (True, False)}
    assert [row["estimate"] for row in estimates[True]] == approx([0, 0, 0, 1, 1, 0, 1], abs=0.13)
    assert estimates[False][0]["estimate"] < -0.15


def test_only_observed_values_are_imputed_and_the_data_stay_as_they_are():
    before, sample = SMALL["marker"].values.copy(), sample_of(SMALL)
    seen = ~np.isnan(before)
    for copy in sample.copies():
        assert np.isin(copy["marker"].values, before[seen]).all() and copy["stage"].present.all()
        assert np.array_equal(copy["marker"].values[seen], before[seen])
    assert np.array_equal(SMALL["marker"].values, before, equal_nan=True)


@pytest.mark.parametrize("terms", [["crp"], ["crp", "sex"]])
def test_a_skewed_variable_keeps_its_tail_where_predictions_tie(terms):
    rng = np.random.default_rng(3)
    crp = np.where(rng.random(600) < 0.3, np.nan, rng.lognormal(size=600))
    sample = sample_of(
        make_table(y=rng.normal(size=600), crp=crp, sex=rng.integers(2, size=600)), terms=terms, imputations=20
    )
    shares = [0.1, 0.5, 0.9, 0.98]
    assert np.quantile(sample.imputed.draws["crp"], shares) == approx(np.nanquantile(crp, shares), rel=0.25)


def test_the_seed_decides_and_the_order_of_rows_does_not():
    shuffled = replace(SMALL.take(np.random.default_rng(0).permutation(200)), grid_rows=None)
    first, again, other = (
        column(run("linear", table, **MODEL, imputations=4, seed=seed)["coefficients"], "estimate")
        for table, seed in ((SMALL, 1), (shuffled, 1), (SMALL, 2))
    )
    assert again == approx(first) and other != approx(first)


def test_a_change_of_display_does_not_impute_again():
    first, second = (run("linear", SMALL, **MODEL, imputations=4, against=name) for name in ("", "age"))
    assert second["imputed_effects"] is first["imputed_effects"]


def test_there_are_enough_imputations_for_the_missing_information():
    rows = run("linear", SMALL, **MODEL, impute=True)["imputed_effects"]
    assert max(column(rows, "monte_carlo")) < 0.11 < max(column(rows, "missing_information"))
    assert column(rows, "complete_p")[:3] == approx(column(run("linear", SMALL, **MODEL)["effects"], "p")[:3])


def test_a_formula_follows_its_imputed_sources():
    rng = np.random.default_rng(2)
    height, weight = rng.normal(1.7, 0.1, 150), rng.normal(70, 10, 150).round()
    data = make_table(
        y=weight / height**2 + rng.normal(size=150),
        height=height,
        weight=np.where(rng.random(150) < 0.3, np.nan, weight),
    )
    table = Sheet(data).replayed([steps.Derive(name="bmi", rule=steps.Formula(text="weight / height ^ 2"))]).table
    for copy in sample_of(table, terms=["bmi", "height"]).copies():
        assert copy["bmi"].values == approx(copy["weight"].values / height**2)
        assert np.corrcoef(copy["bmi"].values, data["y"].values)[0, 1] > 0.9


def test_the_notice_on_rows_left_out_offers_it():
    twice = SMALL.with_columns([make_column("patient", np.arange(200) // 2)])
    for key, keys in (("linear", {}), ("linear", {"id": "patient"}), ("mixed", {"random": [{"group": "patient"}]})):
        assert notice(run(key, twice, **MODEL, **keys), "missing_values").actions[-1].options.impute


def test_a_shift_of_zero_gives_the_result_itself():
    result = run("linear", SMALL, outcome="y", terms=["marker", "age"], imputations=4, shifted="marker")
    estimates = column(result["shifts"], "estimate")
    assert estimates[4] == approx(result["effects"].rows[0]["estimate"]) and estimates[0] != approx(estimates[4])
    assert "stayed significant" in render(result["shift_reading"].lines[0])


def test_selection_and_comparison_use_the_pooled_tests():
    keys = {"outcome": "y", "imputations": 4, "errors": "model"}
    own = run("linear", SMALL, **keys, terms=["marker", "stage"])["term_tests"].rows[1]
    assert run("comparison", SMALL, **keys, terms=["marker", "stage"])["nested"].rows[0]["p"] == approx(own["p"])
    selection = run("selection", SMALL, **keys, candidates=["marker", "stage"], screen=1)
    assert selection.steps[1].decisions[-1].p == approx(own["p"])


@those_with(RowLikelihood)
def test_pooling_copies_changes_no_estimate(name):
    model = fit_on_table(wards(), spec_of(name))
    together = pooled(model, [model, model])
    assert together.fit.coefficients == approx(model.fit.coefficients)
    assert together.errors.covariance == approx(model.errors.covariance)


IMPUTING = [
    name
    for name, keys in SPECS.items()
    if isinstance(on_single_rows(spec_of(name)).family, RowLikelihood) and "weights" not in keys
]


@pytest.mark.parametrize("name", IMPUTING)
def test_every_family_that_imputes_comes_near_the_full_data(name):
    spec = spec_of(name)
    dose = np.where(np.random.default_rng(0).random(len(wards())) < 0.3, np.nan, wards()["dose"].values)
    table, imputing = wards().with_columns([make_column("dose", dose)]), changed(spec, impute=True, imputations=4)
    full, imputed = (
        model.wald(model.design.reported[1:3])
        for model in (fit_on_table(wards(), spec), fit_model(imputing, model_sample(table, imputing)))
    )
    assert (np.abs(imputed.value - full.value) < 2 * imputed.se).all()


def test_survival_is_pooled_over_the_imputations():
    rng = np.random.default_rng(3)
    marker, treated = rng.normal(size=900), rng.integers(2, size=900)
    death = rng.exponential(np.exp(0.6 * treated - 0.7 * marker))
    columns = {"time": np.minimum(death, 2), "died": 1 * (death < 2), "treated": treated}
    keys = {"outcome": "died", "time": "time", "terms": ["treated", "marker"], "by": "treated", "horizon": 1}
    truth = run("cox", make_table(**columns, marker=marker), **keys)["adjusted"]
    gaps = make_table(**columns, marker=np.where((death < 1) & (rng.random(900) < 0.6), np.nan, marker))
    complete, imputed = (run("cox", gaps, **keys, **more)["adjusted"] for more in ({}, {"imputations": 8}))
    assert column(imputed, "estimate") == approx(column(truth, "estimate"), abs=0.025)
    assert column(complete, "estimate")[0] > column(truth, "estimate")[0] + 0.1
    full, pooled_width = (table.rows[-1]["high"] - table.rows[-1]["low"] for table in (truth, imputed))
    assert full < pooled_width < 1.5 * full


@pytest.mark.parametrize(
    ("name", "role", "also"),
    [
        ("ordinal", "outcome", "terms"),
        ("multinomial", "outcome", "terms"),
        ("linear cluster", "cluster", "auxiliary"),
        ("count", "person_time", "terms"),
        ("cox strata", "entry", "auxiliary"),
        ("cox strata", "strata", "auxiliary"),
    ],
)
def test_a_variable_with_a_role_is_not_imputed_for_being_a_predictor_too(name, role, also):
    table, spec = wards(), changed(spec_of(name), impute=True, imputations=2)
    held, rows = getattr(spec, role), np.arange(len(table))
    gaps = {held: rows % 20 == 0, "dose": rows % 7 == 0}
    table = make_table(**{one.name: np.where(gaps.get(one.name, 0), np.nan, one.values) for one in table.columns})
    spec = changed(spec, **{also: (*getattr(spec, also), held)})
    sample = model_sample(table, spec)
    assert (len(sample), set(sample.imputed.gaps)) == (570, {"dose"})
