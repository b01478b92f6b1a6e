import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from analysis.estimators import sandwich
from analysis.estimators.logistic import fit_binary
from analysis.estimators.sandwich import cluster_sandwich, score_sandwich
from tests.estimators.awkward_designs import codes
from tests.estimators.test_mixed import errors, example


def study(seed, sizes):
    random = np.random.default_rng(seed)
    clusters = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    x = np.column_stack([np.ones(len(clusters)), clusters % 3 == 0, random.normal(2000, 5, len(clusters))])
    return x, random.normal(size=len(sizes))[clusters] + random.normal(size=len(x)), clusters


def least_squares(x, y, clusters, weights=None):
    counts = np.ones(len(y)) if weights is None else weights
    coefficients = np.linalg.lstsq(x * counts[:, None] ** 0.5, y * counts**0.5)[0]
    return cluster_sandwich(x, counts * (y - x @ coefficients), weights, clusters), coefficients


@pytest.mark.parametrize("sizes", [[1, 2, 3, 9, 30, 4, 7], [1] * 400 + [2] * 200 + [300, 20]])
def test_bell_and_mccaffreys_formulas_with_whole_matrices(sizes):
    x, y, clusters = study(0, sizes)
    spread = np.linalg.pinv(x)
    residual_maker, pulls = np.eye(len(y)) - x @ spread, []
    for rows in clusters == np.arange(len(sizes))[:, None]:
        values, axes = np.linalg.eigh(residual_maker[np.ix_(rows, rows)])
        pulls.append(spread[:, rows] @ (axes / np.sqrt(values)) @ axes.T @ residual_maker[rows])
    pulls = np.array(pulls)
    omegas = [pull @ pull.T for pull in pulls.swapaxes(0, 1)]
    found, _ = least_squares(x, y, clusters)
    assert found.covariance == approx((pulls @ y).T @ (pulls @ y), rel=1e-6)
    assert found.df(np.eye(3)) == approx([each.trace() ** 2 / (each**2).sum() for each in omegas], rel=1e-4)


def test_frequency_weights_equal_repeated_rows():
    x, y, clusters = study(1, [3, 5, 2, 8, 4, 6, 9, 3, 5])
    counts = np.random.default_rng(0).integers(1, 5, len(y))
    weighted, coefficients = least_squares(x, y, clusters, counts * 1.0)
    repeated, _ = least_squares(*(np.repeat(each, counts, axis=0) for each in (x, y, clusters)))
    assert weighted.covariance == approx(repeated.covariance)
    assert weighted.test(np.eye(3)[1:], coefficients).p == approx(repeated.test(np.eye(3)[1:], coefficients).p)


def test_equal_clusters_give_the_t_test_of_their_means():
    x, y, clusters = study(2, [5] * 12)
    x[:, 1] = clusters < 6
    found, _ = least_squares(x[:, :2], y, clusters)
    means = np.bincount(clusters, y).reshape(2, 6) / 5
    assert [found.covariance[1, 1], found.df(np.array([0.0, 1]))] == approx([means.var(axis=1, ddof=1).sum() / 6, 10])


def test_an_effect_that_rests_on_one_cluster_has_no_test():
    x, y, clusters = study(3, [6] * 10)
    x[:, 1] = clusters == 0
    found, coefficients = least_squares(x, y, clusters)
    assert list(np.isnan(found.df(np.eye(3)[1:]))) == [True, False]
    assert np.isnan(found.test(np.eye(3)[1:], coefficients).p)


def test_a_duplicate_column_changes_nothing():
    x, y, clusters = study(4, [4] * 9)
    plain, coefficients = least_squares(x, y, clusters)
    wide = cluster_sandwich(x[:, [0, 1, 2, 1]], y - x @ coefficients, None, clusters)
    assert wide.covariance == approx(np.pad(plain.covariance, (0, 1)))


def test_the_short_cuts_for_large_problems_keep_the_df(monkeypatch):
    x, y, clusters = study(5, [3] * 2000)
    found, coefficients = least_squares(x, y, clusters)
    exact = found.test(np.eye(3)[1:], coefficients)
    monkeypatch.setattr(sandwich, "MANY_CELLS", 0)
    monkeypatch.setattr(sandwich, "MOST_PRODUCTS", 0)
    assert found.test(np.eye(3)[1:], coefficients).p == approx(exact.p, rel=0.01)


def test_scores_alone_hold_the_level_with_eight_clusters():
    rejected = 0
    for seed in range(400):
        x, y, clusters = study(seed, [10, 25, 14, 30, 12, 18, 22, 16])
        coefficients = np.linalg.lstsq(x, y)[0]
        found = score_sandwich(x * (y - x @ coefficients)[:, None], np.linalg.inv(x.T @ x), clusters)
        rejected += found.test(np.eye(3)[1:2], coefficients).p < 0.05
    assert 0.025 < rejected / 400 < 0.08


def test_least_squares_matches_clubsandwich():
    # coef_test and Wald_test of lm(bwt ~ lwt + smoke + ht), with vcovCR(cluster = age, type = "CR2")
    data, x, y = example("lbw", "bwt", "lwt", "smoke", "ht")
    found, coefficients = least_squares(x, y, codes(data.age))
    test = found.test(np.eye(4)[1:], coefficients)
    assert errors(found) == approx([306.4071425, 2.099422782, 118.685692, 249.1392291])
    assert found.df(np.eye(4)) == approx([13.2184154, 12.78516879, 15.65259032, 7.087993298])
    assert [test.statistic, test.denominator_df] == approx([5.436545702, 9.51490597])


def test_logistic_regression_matches_clubsandwich_on_its_weighted_rows():
    # The same, for the least-squares problem of glm(low ~ lwt + smoke + ht, binomial) at convergence
    data, x, y = example("lbw", "low", "lwt", "smoke", "ht")
    risks = expit(x @ fit_binary(x, y).coefficients)
    found = cluster_sandwich(x, y - risks, risks * (1 - risks), codes(data.age))
    assert errors(found) == approx([1.267329915, 0.009804702709, 0.3696032754, 0.8733292678])
    assert found.df(np.eye(4)) == approx([12.31383939, 12.57871767, 15.54970667, 7.691449354])
