"""What every family of models must do, over each capability that it has."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from pytest import approx

from analysis.core.options import changed, from_json, to_json
from analysis.data.table import make_table
from analysis.design.selection import Plan, select
from analysis.models import search
from analysis.models.comparing import nested_test, term_tests
from analysis.models.families import FAMILIES, load_family
from analysis.models.family import FastRefits, RatioTests, RowScores, WorkingModel
from analysis.models.fitting import fit_model, fit_on_table, full_design, model_sample
from analysis.models.spec import ModelSpec
from analysis.procedures.registry import load

RANDOM = {"random": [{"group": "ward"}]}
# Each family's own keys, and any other way of fitting it.
SPECS = {
    "linear": {"outcome": "score"},
    "linear robust": {"outcome": "score", "errors": "robust"},
    "linear cluster": {"outcome": "score", "errors": "cluster", "cluster": "ward"},
    "logistic": {"outcome": "event"},
    "logistic probit": {"outcome": "event", "link": "probit"},
    "logistic firth": {"outcome": "event", "method": "firth"},
    "logistic weights": {"outcome": "event", "weights": "copies"},
    "logistic cluster": {"outcome": "event", "errors": "cluster", "cluster": "ward"},
    "logistic log": {"outcome": "relapse", "link": "log"},
    "count": {"outcome": "visits", "person_time": "copies"},
    "count poisson": {"outcome": "visits", "distribution": "poisson", "errors": "cluster", "cluster": "ward"},
    "ordinal": {"outcome": "grade"},
    "ordinal cluster": {"outcome": "grade", "errors": "cluster", "cluster": "ward"},
    "multinomial": {"outcome": "grade", "base": 1},
    "multinomial robust": {"outcome": "grade", "errors": "robust"},
    "mixed": {"outcome": "score", **RANDOM},
    "mixed ar1": {"outcome": "score", "residuals": "ar1", "time": "turn", **RANDOM},
    "repeated": {"outcome": "score", "subject": "ward", "visit": "turn", "covariance": "compound"},
    "mixed_logistic": {"outcome": "event", **RANDOM},
    "mixed_count": {"outcome": "visits", **RANDOM},
    "gee_count": {"outcome": "visits", "cluster": "ward"},
    "gee_linear": {"outcome": "score", "cluster": "ward"},
    "gee_logistic": {"outcome": "event", "cluster": "ward"},
    "conditional_logistic": {"outcome": "event", "strata": "ward"},
    "cox": {"outcome": "ended", "event": 1, "time": "months"},
    "cox strata": {"outcome": "ended", "event": 1, "time": "months", "strata": "copies", "entry": "joined"},
    "cox firth": {"outcome": "ended", "event": 1, "time": "months", "method": "firth"},
    "cox cluster": {"outcome": "ended", "event": 1, "time": "months", "errors": "cluster", "cluster": "ward"},
    "cox fine-gray": {"outcome": "ended", "event": 1, "time": "months", "competing": [2], "hazard": "subdistribution"},
}
every_spec = pytest.mark.parametrize("name", SPECS)


def those_with(*capabilities):
    names = [name for name in SPECS if isinstance(load_family(name.split()[0]), capabilities)]
    return pytest.mark.parametrize("name", names)


@cache
def wards(count=60, size=10):
    """The outcomes follow ln(dose), and `noise` not at all."""
    rng = np.random.default_rng(5)
    ward, n = np.repeat(np.arange(count), size), count * size
    dose, treated = np.exp(rng.uniform(-2.5, 2.5, n)), rng.integers(2, size=n)
    signal = 1.2 * np.log(dose) + 0.9 * treated + rng.normal(0, 0.7, count)[ward]
    ends = np.random.default_rng(8).exponential([np.full(n, 90), 30 * np.exp(-0.7 * signal), np.full(n, 200)])
    return make_table(
        months=np.ceil(ends.min(axis=0)),
        joined=np.floor(ends.min(axis=0) / 4) * (ward % 2),
        ended=ends.argmin(axis=0),
        ward=ward,
        turn=np.arange(n) % size,
        dose=dose,
        treated=treated,
        noise=rng.normal(size=n),
        site=rng.choice(list("abc"), n),
        copies=rng.integers(1, 4, n),
        score=signal + rng.normal(size=n),
        event=signal + rng.logistic(size=n) > 0.5,
        visits=rng.poisson(np.exp(0.6 * signal)),
        grade=np.digitize(signal + rng.logistic(size=n), [-1, 1.5]),
        relapse=rng.random(n) < 0.255 * dose**0.4 * 1.45**treated,
    )


def spec_of(name, terms=("treated", "dose", "site"), **keys):
    logged = {"dose": {"form": "log"}}
    return from_json(ModelSpec, {"model": name.split()[0], "terms": terms, "variables": logged} | SPECS[name] | keys)


def run_in(key, spec, **fields):
    procedure = load(key)
    return procedure.run(wards(), procedure.options.of(spec, **fields))


def test_every_family_is_tried():
    assert {name.split()[0] for name in SPECS} == FAMILIES.keys()


@those_with(WorkingModel, RowScores)
def test_weights_equal_repeated_rows(name):
    spec, copies = spec_of(name), wards()["copies"].numbers
    sample = replace(model_sample(wards(), spec), weights=None)
    weighted = fit_model(spec, replace(sample, weights=copies))
    repeated = fit_model(spec, sample.take(np.repeat(np.arange(len(copies)), copies.astype(int))))
    assert weighted.fit.coefficients == approx(repeated.fit.coefficients, rel=1e-6)
    assert weighted.errors.covariance == approx(repeated.errors.covariance, rel=1e-5, abs=1e-12)


@those_with(WorkingModel, RowScores)
def test_scores_sum_to_zero_unless_penalised(name):
    model = fit_on_table(wards(), spec_of(name))
    family, data = model.family, (model.design, model.outcome, model.fit)
    if isinstance(family, WorkingModel):
        scores = model.design.matrix * family.working(*data)[0][:, None]
    else:
        scores = family.scores(*data)
    assert (np.abs(model.design.sample.frequencies @ scores).max() < 1e-5) == (model.fit.profiled is None)


@those_with(FastRefits)
def test_fast_refits_equal_plain_ones(name):
    plan = Plan(exposure="treated", candidates=("dose", "noise", "site"), screen=1)
    spec = spec_of(name, plan.terms, robust=False if name == "linear" else None)
    spec, design, outcome = full_design(spec, model_sample(wards(), spec))
    fast, plain = (
        [(one.p, one.aic_change, one.change or 0) for step in select(plan, fits) for one in step.decisions]
        for fits in (search.selection_fits(spec, design, outcome, plan), search.Refits(spec, design, outcome, plan))
    )
    assert np.array(fast) == approx(np.array(plain), rel=1e-4, abs=1e-5, nan_ok=True)


@those_with(RatioTests)
def test_a_term_is_tested_as_two_nested_models_are(name):
    larger, smaller = (fit_on_table(wards(), spec_of(name, terms)) for terms in (["dose", "site"], ["dose"]))
    assert term_tests(larger)["site",].p == approx(nested_test(smaller, larger).p, rel=1e-4)


@pytest.mark.parametrize(
    ("name", "keys"), [*((name, {}) for name in SPECS), ("repeated", {"first_is_baseline": True})], ids=str
)
def test_imputing_where_nothing_is_missing_leaves_the_familys_own_rows(name, keys):
    plain, imputed = (model_sample(wards(), spec_of(name, impute=asked, **keys)) for asked in (False, True))
    assert imputed.table.names == plain.table.names
    assert np.array_equal(imputed.table.rows, plain.table.rows)
    assert np.array_equal(imputed.frequencies, plain.frequencies)


@every_spec
def test_a_basis_gives_other_rows_the_same_columns(name):
    spec = spec_of(name, variables={"dose": {"form": "spline"}})
    sample = model_sample(wards(), spec)
    whole = fit_model(spec, sample)
    assert fit_model(spec, sample.take(np.arange(400)), whole.design.basis).design.matrix == approx(
        whole.design.matrix[:400]
    )


@every_spec
def test_powers_are_searched_for_with_the_familys_own_fit(name):
    model = fit_on_table(wards(), spec_of(name, ["treated", "dose"], variables={"dose": {"form": "fp"}}))
    assert model.design.codings["dose"].powers == (0,)


@every_spec
def test_every_button_keeps_the_spec(name):
    spec = spec_of(name)
    own = run_in(spec.family.analysis, spec)
    (compare,) = (action for action in own.actions if action.analysis == "comparison")
    options = from_json(load("comparison").options, to_json(compare.options))
    assert options.spec == spec.spec
    back = load("comparison").run(wards(), options)["best"].actions[-1]
    assert back.analysis == spec.family.analysis
    assert from_json(load(back.analysis).options, to_json(back.options)).spec == spec.spec


@every_spec
def test_model_building_serves_the_family(name):
    spec = spec_of(name, ["treated", "dose"])
    selected = run_in("selection", spec, terms=(), exposure="treated", candidates=("dose", "noise"), interactions=False)
    assert selected.steps[-1].model == ("treated", "dose")
    assert run_in("functional_form", spec, studied="dose")["closed_test"].rows[1]["p"] < 1e-4
    crude = next(row for row in run_in("crude_adjusted", spec)["crude_adjusted"].rows if "crude_low" in row)
    forest = run_in(spec.family.analysis, changed(spec, terms=("treated",)))["forest"]
    alone = next(row for row in forest.beside.rows if "low" in row)
    assert (crude["crude_estimate"], crude["crude_low"]) == approx((alone["estimate"], alone["low"]))


@pytest.mark.parametrize("name", ["linear robust", "linear cluster", "logistic cluster", "gee_logistic"])
def test_compared_models_keep_their_errors(name):
    spec = spec_of(name, ["dose", "noise"])
    own = run_in(spec.family.analysis, spec)["coefficients"].rows[-1]
    assert run_in("comparison", spec)["nested"].rows[0]["p"] == approx(own["p"])


@every_spec
def test_subgroups_are_the_effects_of_the_model_with_the_interaction(name):
    spec = spec_of(name, ["treated", "dose"])
    rows = run_in(spec.family.analysis, spec, exposure="treated", subgroups=("site", "dose"))["subgroups"].rows
    crossed = run_in(spec.family.analysis, spec.with_terms(["dose", ("treated", "site")]))
    expected = [row["low"] for row in crossed["forest"].beside.rows if "low" in row][1:4]
    assert [row["low"] for row in rows if "low" in row][:3] == approx(expected, rel=1e-4)
    test = crossed["term_tests"].rows[-1]
    assert next(row["interaction_p"] for row in rows if "interaction_p" in row) == approx(
        test.get("lr_p", test["p"]), rel=1e-3
    )
