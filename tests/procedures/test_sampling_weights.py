"""Sampling weights. The figures are those of R's sandwich and survival, with Stata's n / (n − 1) beyond HC3."""

from functools import cache

import numpy as np
import pytest
from pytest import approx

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import render
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_column, make_table
from analysis.models.fitting import fit_on_table
from analysis.models.spec import ModelSpec
from analysis.procedures.registry import load
from analysis.procedures.time_to_event.cox.predictions import Forecast
from tests.procedures.test_families import SPECS, spec_of, wards

BIRTHS = ModelSpec(model="logistic", outcome="low", terms=("smoke", "lwt"), sampling_weights="w")


@cache
def births():
    table = EXAMPLES["lbw"].read()
    return table.with_columns([make_column("w", table["age"].numbers / 7 + table["ftv"].numbers)])


def run(table, spec, **fields):
    procedure = load(spec.family.analysis)
    return procedure.run(table, procedure.options.of(spec, **fields))


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"model": "linear", "outcome": "bwt"}, (-313.8781543, 109.5864112)),
        ({}, (0.7153581772, 0.3430874409)),
        ({"errors": "model"}, (0.7153581772, 0.3430874409)),
        ({"model": "cox", "time": "bwt"}, (0.5044748689, 0.2795942412)),
        ({"model": "count", "outcome": "ptl", "distribution": "poisson"}, (0.7133903358, 0.3607531972)),
    ],
)
def test_estimates_and_robust_errors_are_rs(keys, expected):
    model = fit_on_table(births(), changed(BIRTHS, **keys))
    assert (model.coefficients[1], np.sqrt(model.errors.covariance[1, 1])) == approx(expected, rel=1e-5)
    assert not model.has_aic and not model.is_comparable


@pytest.mark.parametrize(
    "name", [name for name in SPECS if spec_of(name).takes("errors") and "weights" not in SPECS[name]]
)
def test_every_family_runs_and_ignores_the_unit_of_the_weights(name):
    spec, copies = spec_of(name, sampling_weights="w"), wards()["copies"].numbers
    small, large = (wards().with_columns([make_column("w", copies * unit)]) for unit in (0.01, 1000))
    assert fit_on_table(small, spec).errors.covariance == approx(fit_on_table(large, spec).errors.covariance, abs=1e-9)
    assert run(large, spec).flow.used == len(copies)


def test_counts_and_diagnostics_are_those_of_the_sample():
    result = run(births(), BIRTHS, crude=True)
    assert "59 events" in render(result.facts[0], "en")
    assert render(result["crude_adjusted"].rows[2]["count"], "en") == "30/74"
    linear = changed(BIRTHS, model="linear", outcome="bwt")
    weighted, plain = run(births(), linear), run(births(), changed(linear, sampling_weights=""))
    assert list(weighted["extreme_rows"].rows) == list(plain["extreme_rows"].rows)
    assert "Residuals and influence (unweighted)" in [render(section.title, "en") for section in weighted.sections]


def test_forms_are_not_compared_by_a_weighted_deviance():
    procedure = load("functional_form")
    result = procedure.run(births(), procedure.options.of(BIRTHS, studied="lwt", terms=("smoke",)))
    assert not {"aic", "deviance"} & {field.key for block in result.blocks() for field in getattr(block, "fields", ())}


def test_zero_extreme_and_negative_weights():
    def weighted(first):
        return births().with_columns([make_column("w", np.append(first, np.ones(188)))])

    assert run(weighted(0), BIRTHS).flow.used == 188
    assert next(one for one in run(weighted(50), BIRTHS).notices if one.code == "extreme_weights").rows == (0,)
    with pytest.raises(Refusal):
        run(weighted(-1), BIRTHS)


@pytest.mark.parametrize("keys", [{"weights": "age"}, {"bootstrap": 50}])
def test_what_would_take_them_for_counts_is_refused(keys):
    with pytest.raises(Refusal):
        run(births(), BIRTHS, **keys)


def test_an_adjusted_curves_error_is_the_sum_of_each_patients_influence():
    random = np.random.default_rng(0)
    columns = {"time": random.exponential(size=30), "dead": np.arange(30) % 3 > 0, "arm": np.arange(30) % 2 > 0}
    spec = ModelSpec(model="cox", outcome="dead", time="time", terms=("arm",), sampling_weights="w")

    def difference(weights):
        return Forecast(fit_on_table(make_table(**columns, w=weights), spec), 1).adjusted("arm")[1].rows[-1]

    weights = random.uniform(1, 9, 30)
    found = difference(weights)
    moves = [difference(weights * (1 + step))["estimate"] - found["estimate"] for step in 1e-4 * np.eye(30)]
    assert (found["high"] - found["estimate"]) / 1.959964 == approx(np.linalg.norm(moves) / 1e-4, rel=1e-3)
