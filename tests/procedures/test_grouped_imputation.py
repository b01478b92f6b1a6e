"""Imputation of grouped and weighted rows, against the data before their gaps were made."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from analysis.core.errors import Refusal
from analysis.core.options import from_json
from analysis.core.text import render
from analysis.data.table import make_table
from analysis.estimators.likeness import Likeness
from analysis.models.fitting import fit_on_table, model_sample
from analysis.models.spec import ModelSpec
from tests.running import column, run

BY_GROUP = [{"group": "group"}]


def visits(count, size=4, seed=0):
    random, group = np.random.default_rng(seed), np.arange(count * size) // size
    x, noise = 2 * random.normal(size=(2, count))[:, group] + random.normal(size=(2, len(group)))
    start = random.normal(size=count)[group]
    y = x + 2 * start + noise
    lost = random.random(len(y)) < expit(y / 4 - 0.7)
    return {"group": group, "treated": group % 2, "x": x, "start": start, "y": y}, lost


def spec(**keys):
    return from_json(ModelSpec, {"outcome": "y", "terms": ["x", "start"], "model": "mixed", "random": BY_GROUP} | keys)


def test_a_row_given_the_others_follows_the_normal_law():
    residuals = np.array([1.0, 2, 1.5, -1, -0.2, 3])
    groups = Likeness(np.array([0, 0, 0, 1, 1, 2]))
    rho, (means, left) = groups.correlation(residuals), groups.given_others(residuals)
    precision = np.linalg.inv(rho * (groups.codes[:, None] == groups.codes) + (1 - rho) * np.eye(6))
    assert 0 < rho < 0.95 and left == approx(1 / precision.diagonal())
    assert means == approx(residuals - precision @ residuals / precision.diagonal())


def test_imputed_values_keep_the_likeness_within_groups_and_the_effect():
    columns, lost = visits(500)
    full = fit_on_table(make_table(**columns), spec())
    model = fit_on_table(make_table(**columns | {"x": np.where(lost, np.nan, columns["x"])}), spec(imputations=4))
    groups, filled = Likeness(columns["group"]), model.design.sample["x"].values
    assert groups.correlation(filled) == approx(groups.correlation(columns["x"]), abs=0.03)
    assert model.coefficients[1] == approx(full.coefficients[1], abs=0.06)


def test_a_variable_of_the_group_takes_one_value_and_any_that_a_row_holds():
    columns, lost = visits(400)
    unknown = lost[::4].repeat(4)
    gapped = columns | {"start": np.where(unknown | (np.arange(1600) % 4 > 0), np.nan, columns["start"])}
    model = fit_on_table(make_table(**gapped), spec(imputations=4))
    for copy in model.design.sample.copies():
        filled = copy["start"].values
        assert not np.ptp(filled.reshape(-1, 4), axis=1).any() and filled[~unknown] == approx(
            columns["start"][~unknown]
        )
    assert model.coefficients[2] == approx(fit_on_table(make_table(**columns), spec()).coefficients[2], abs=0.2)


def test_the_order_of_the_rows_changes_no_draw():
    columns, lost = visits(30)
    table = make_table(**columns | {"x": np.where(lost, np.nan, columns["x"])})
    first, second = (fit_on_table(each, spec(imputations=4)) for each in (table, table.take(np.arange(120)[::-1])))
    assert first.coefficients == approx(second.coefficients, rel=1e-5)


@pytest.mark.parametrize(
    ("key", "keys"),
    [
        ("mixed", {"random": BY_GROUP}),
        ("gee", {"model": "linear", "cluster": "group"}),
        ("linear", {"errors": "cluster", "cluster": "group"}),
        ("linear", {"id": "group"}),
    ],
)
def test_an_effect_between_eight_groups_keeps_their_degrees_of_freedom(key, keys):
    columns, lost = visits(8, 15)
    table = make_table(**columns | {"x": np.where(lost, np.nan, columns["x"])})
    result = run(key, table, outcome="y", terms=["x", "treated"], imputations=4, **keys)
    assert 2 < result["coefficients"].rows[2]["df"] < 6.5
    assert "correlation of rows within group" in " ".join(render(line, "en") for line in result.methods)


def test_a_variable_with_a_random_slope_is_not_imputed():
    columns, lost = visits(20)
    table = make_table(**columns | {"x": np.where(lost, np.nan, columns["x"])})
    with pytest.raises(Refusal, match="has a random slope"):
        model_sample(table, spec(impute=True, random=[{"group": "group", "slopes": ["x"]}]))


def test_weighted_imputation_undoes_a_sampling_by_the_outcome():
    random = np.random.default_rng(1)
    x = random.normal(size=8000)
    y = x + random.normal(size=8000)
    chance = np.where(y > 0, 0.5, 0.1)
    kept, seen = random.random(8000) < chance, np.where(random.random(8000) < expit(y - 1), np.nan, x)
    keys = {"outcome": "y", "terms": ["x"], "sampling_weights": "w", "imputations": 4}
    full, imputed = (
        column(
            run("linear", make_table(x=own[kept], y=y[kept], w=1 / chance[kept]), **keys)["coefficients"], "estimate"
        )
        for own in (x, seen)
    )
    assert imputed == approx(full, abs=0.07)


def test_a_competing_event_informs_the_imputation():
    random = np.random.default_rng(2)
    x, lost = random.normal(size=1000), random.random(1000) < 0.4
    ends = random.exponential([np.ones(1000), np.ones(1000), np.exp(-1.5 * x)])
    table = make_table(x=np.where(lost, np.nan, x), y=ends.argmin(axis=0), time=ends.min(axis=0))
    keys = {"model": "cox", "random": [], "terms": ["x"], "time": "time", "event": 1, "competing": [2]}
    filled, rival = model_sample(table, spec(**keys, imputations=4))["x"].values, lost & (ends.argmin(axis=0) == 2)
    assert filled[rival].mean() == approx(x[rival].mean(), abs=0.2) and x[rival].mean() > 0.5
