"""Where an estimator saves work, it gives what the long way gives."""

import numpy as np
import pytest
from scipy import stats

from analysis.core.options import from_json
from analysis.estimators import shifts
from analysis.estimators.ranks import friedman
from analysis.models.comparing import term_ratio_tests
from analysis.models.fitting import fit_model, model_sample
from analysis.models.spec import ModelSpec
from tests.benchmarks.workloads import patients


@pytest.mark.parametrize("rows", [40, 600])
@pytest.mark.parametrize(
    "model",
    [
        {"model": "count", "outcome": "count"},
        {"model": "count", "outcome": "count", "distribution": "poisson"},
        {"model": "ordinal", "outcome": "grade"},
        {"model": "multinomial", "outcome": "rater0"},
    ],
)
def test_likelihood_ratios_are_those_of_models_fitted_afresh(model, rows):
    table, terms = patients(rows, measurements=2, levels=3)
    spec = from_json(ModelSpec, model | {"terms": terms})
    whole = fit_model(spec, sample := model_sample(table, spec))
    for (dropped,), test in term_ratio_tests(whole).items():
        afresh = whole.fit.against(fit_model(spec.with_terms([t for t in terms if t != dropped]), sample).fit)
        assert (test.statistic, test.df) == pytest.approx((afresh.statistic, afresh.df), abs=1e-6)


@pytest.mark.parametrize("decimals", [0, 1, 3, 12])
def test_shifts_are_those_of_every_pair_listed(decimals, monkeypatch):
    for name, value in {"MOST_LISTED": 500, "SAMPLED": 400, "MARGIN": 15}.items():
        monkeypatch.setattr(shifts, name, value)
    x, y = np.random.default_rng(decimals).lognormal(size=(2, 700)).round(decimals)
    found, listed = shifts.shift(x, y), np.sort(np.subtract.outer(x, y), axis=None)
    rank = int(700**2 / 2 + 0.5 - stats.norm.ppf(0.975) * np.sqrt(700**2 * 1401 / 12))
    expected = np.median(listed), listed[rank - 1], listed[-rank]
    assert (found.value, found.low, found.high) == pytest.approx(expected, abs=1e-12)
    means = np.add.outer(x - y, x - y)[np.triu_indices(700)] / 2
    assert shifts.paired_shift(x - y).value == pytest.approx(np.median(means), abs=1e-12)


def test_friedman_on_many_tied_rows_is_scipys():
    values = np.random.default_rng(0).integers(0, 4, (70_000, 3)).astype(float)
    assert friedman(values).statistic == pytest.approx(stats.friedmanchisquare(*values.T).statistic)
