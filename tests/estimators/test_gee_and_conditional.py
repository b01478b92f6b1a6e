from itertools import combinations

import numpy as np
import pytest
from pytest import approx
from scipy.stats import nchypergeom_fisher

from analysis.estimators.conditional import ConditionalFit
from analysis.estimators.gee import fit_gee
from analysis.estimators.grouping import centred_within
from tests.estimators.awkward_designs import codes
from tests.estimators.test_mixed import errors, example


def fit_conditional(x, y, strata):
    return ConditionalFit(centred_within(x, strata), y, strata)


# geeglm(Reaction ~ Days, id = Subject, waves = Days + 1, corstr = ...) without every seventh row
@pytest.mark.parametrize(
    ("correlation", "expected"),
    [
        ("independence", [252.406620, 10.198488, 6.090703, 1.640743, 0]),
        ("exchangeable", [251.699915, 10.468228, 6.588899, 1.571324, 0.547207]),
        ("ar1", [253.510991, 10.497640, 6.498506, 1.524451, 0.841522]),
    ],
)
def test_linear_gee_matches_geepack_with_gaps_and_rows_in_any_order(correlation, expected):
    data, x, y = example("sleepstudy", "Reaction", "Days")
    rows = np.random.default_rng(0).permutation(np.flatnonzero(np.arange(1, 181) % 7))
    clusters, times = codes(data.Subject)[rows], x[rows, 1]
    fit = fit_gee(x[rows], y[rows], clusters, np.zeros(2), logistic=False, correlation=correlation, times=times)
    assert [*fit.coefficients, *errors(fit), fit.correlation] == approx(expected, rel=2e-6)


def test_logistic_gee_matches_geepack():
    # geeglm(resp ~ age + smoke, binomial, id = id, corstr = "ar1")
    data, x, y = example("ohio", "resp", "age", "smoke")
    fit = fit_gee(x, y, codes(data.id), np.zeros(3), logistic=True, correlation="ar1", times=x[:, 1])
    expected = [-1.9021864, -0.1148930, 0.2344725, 0.1152503, 0.0453893, 0.1811950, 0.4910090]
    assert [*fit.coefficients, *errors(fit), fit.correlation] == approx(expected, rel=2e-6)


def test_conditional_logistic_matches_clogit():
    # clogit(case ~ spontaneous + induced + strata(stratum))
    data, x, y = example("infert", "case", "spontaneous", "induced")
    fit = fit_conditional(x[:, 1:], y, codes(data.stratum))
    assert [*fit.coefficients, *errors(fit)] == approx([1.9858755, 1.4090116, 0.3524435, 0.3607124], rel=2e-6)
    assert [fit.null_log_likelihood, fit.log_likelihood] == approx([-90.779354851, -64.202236924])
    assert not fit.undetermined.size


def test_the_conditional_likelihood_is_the_sum_over_every_subset():
    rng = np.random.default_rng(2)
    strata = np.repeat(np.arange(6), [2, 3, 5, 8, 11, 12])
    x, y = rng.normal(size=(41, 2)), np.arange(41) % 2.0
    x[:, 0] += y
    fit = fit_conditional(x, y, strata)
    total = 0
    for stratum in range(6):
        eta, events = x[strata == stratum] @ fit.coefficients, y[strata == stratum]
        total += eta @ events - np.log(sum(np.exp(sum(subset)) for subset in combinations(eta, int(events.sum()))))
    assert fit.log_likelihood == approx(total, rel=1e-12)


def test_a_stratum_of_twenty_thousand_rows_solves_the_exact_equation():
    x, y = np.repeat([1.0, 1, 0, 0], [3000, 2000, 5000, 10000]), np.repeat([1.0, 0, 1, 0], [3000, 2000, 5000, 10000])
    fit = fit_conditional(x[:, None], y, np.zeros(20000, int))
    exposed_events = nchypergeom_fisher(20000, 5000, 8000, np.exp(fit.coefficients[0]))
    assert [exposed_events.mean(), exposed_events.var()] == approx([3000, 1 / fit.covariance[0, 0]], rel=1e-5)


@pytest.mark.parametrize("strength", [0.1, 1, 4])
def test_a_constrained_fit_equals_the_fit_without_those_columns(strength):
    rng = np.random.default_rng(5)
    strata = rng.permutation(np.repeat(np.arange(700), rng.integers(2, 16, 700)))
    x = rng.normal(size=(len(strata), 4)) @ rng.normal(size=(4, 4))
    y = centred_within((strength * x[:, :1] + rng.logistic(size=(len(x), 1))), strata)[:, 0] > 0
    fit = fit_conditional(x, y * 1.0, strata)
    for dropped in ([0], [3], [1, 2]):
        reduced = fit_conditional(np.delete(x, dropped, axis=1), y * 1.0, strata)
        assert fit.log_likelihood_without(np.eye(4)[dropped]) == approx(reduced.log_likelihood, abs=1e-7)


def test_separation_within_sets_names_only_the_column_at_fault():
    y = np.tile([1.0, 0], 20)
    x = np.column_stack([np.random.default_rng(0).normal(size=40), y * (np.arange(40) < 10)])
    assert fit_conditional(x, y, np.arange(40) // 2).undetermined.any(axis=1).tolist() == [False, True]
