import numpy as np
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog
from scipy.special import expit

from analysis.core.errors import Refusal
from analysis.core.quantiles import quantiles
from analysis.estimators.algebra import determined
from analysis.estimators.firth import Firth
from analysis.estimators.links import LOGIT, PROBIT
from analysis.estimators.logistic import Likelihood, fit_binary, logliks_without
from analysis.estimators.patterns import find_patterns
from analysis.estimators.roc import roc_curve
from analysis.estimators.separation import separated_rows


def simulated(seed, rows, columns, strength=0.7):
    rng = np.random.default_rng(seed)
    x = np.column_stack([np.ones(rows), rng.normal(size=(rows, columns))])
    x[:, 1::2] = x[:, 1::2] > 0.6
    return x, (rng.random(rows) < expit(x @ rng.normal(0, strength, columns + 1))).astype(float)


@pytest.mark.parametrize("rows", [300, 130_000])
@pytest.mark.parametrize(("link", "oracle"), [(LOGIT, sm.Logit), (PROBIT, sm.Probit)])
def test_the_fit_and_its_refits_match_statsmodels(link, oracle, rows):
    x, y = simulated(rows, rows, 3)
    fit, expected = fit_binary(x, y, link=link), oracle(y, x).fit(disp=0, tol=1e-12)
    assert fit.coefficients == pytest.approx(expected.params, rel=1e-8)
    assert fit.covariance == pytest.approx(expected.cov_params(), rel=1e-6)
    dropped = [np.array([1]), np.array([2, 3])]
    reduced = [oracle(y, np.delete(x, columns, 1)).fit(disp=0).llf for columns in dropped]
    found = logliks_without(Likelihood(x, y, None, link), fit, dropped)
    assert fit.loglik - found == pytest.approx(expected.llf - np.array(reduced), rel=1e-6)


def separated_by_linear_programme(x, y):
    """The most rows that one direction predicts better while it predicts none worse."""
    signed, (rows, columns) = x * (2 * y - 1)[:, None], x.shape
    bounds = [(None, None)] * columns + [(0, 1)] * rows
    best = linprog(
        np.append(np.zeros(columns), -np.ones(rows)), np.hstack([-signed, np.eye(rows)]), np.zeros(rows), bounds=bounds
    )
    return best.x[columns:] > 0.5


@pytest.mark.parametrize("link", [LOGIT, PROBIT])
def test_separated_rows_are_those_of_a_linear_programme(link):
    kinds = set()
    for seed in range(150):
        x, y = simulated(seed, 12 + seed % 30, 2 + seed % 4, strength=2)
        if np.linalg.matrix_rank(x) < x.shape[1]:
            continue
        fit, expected = fit_binary(x, y, link=link), separated_by_linear_programme(x, y)
        assert fit.converged, seed
        assert list(expected) == ([False] * len(y) if fit.separated is None else list(fit.separated)), seed
        kinds.add((expected.any(), expected.all()))
    assert len(kinds) == 3


@pytest.mark.parametrize("link", [LOGIT, PROBIT])
def test_separation_beside_a_steep_effect_never_leaves_a_huge_error(link):
    """There, rounding can stall Newton's steps before they prove the separation."""
    for seed in range(200):
        random = np.random.default_rng(seed)
        group, steep = random.integers(0, 3, 60), random.lognormal(sigma=2, size=60)
        x = np.column_stack([np.ones(60), steep, group == 1, group == 2, random.normal(size=60)])
        y = np.where(group == 0, 0.0, 8 * (steep - 1) + 4 * x[:, 4] + random.logistic(size=60) > 0)
        with np.errstate(all="ignore"):
            fit = fit_binary(x, y, random.integers(1, 30, 60) * 1.0, link)
        assert fit.converged and list(fit.separated) == list(separated_by_linear_programme(x, y)), seed


def test_the_data_alone_give_the_rows_of_a_linear_programme_in_any_units():
    for seed in range(60):
        x, y = simulated(seed, 12 + seed % 30, 2 + seed % 4, strength=2)
        expected = separated_by_linear_programme(x, y)
        rescaled = (x + 2000 * (np.arange(x.shape[1]) == 2)) * np.logspace(0, 12, x.shape[1])
        assert list(separated_rows(rescaled, 2 * y - 1)) == list(expected), seed


def test_a_level_with_only_zero_counts_is_separated_among_many_rows():
    random = np.random.default_rng(0)
    level, counts = random.integers(0, 40, 20_000), random.poisson(0.5, 20_000)
    counts[level == 0] = 0
    x = np.column_stack([np.ones(20_000), level[:, None] == np.arange(1, 40), random.normal(size=20_000)])
    assert np.array_equal(separated_rows(x, -1.0 * (counts == 0)), level == 0)


@pytest.mark.parametrize("far", [1e9, 1e24])
def test_a_row_that_is_predicted_to_within_rounding_is_not_separated(far):
    x, y = simulated(3, 200, 2)
    expected = sm.Logit(y[1:], x[1:]).fit(disp=0).params
    x[0, 2], y[0] = far * np.sign(expected[2]), 1
    fit = fit_binary(x, y)
    assert fit.converged and fit.separated is None
    assert fit.coefficients == pytest.approx(expected)


def test_an_outlier_is_not_separation():
    x, y = simulated(3, 200, 2)
    x[0, 2], y[0] = 1e6, 1
    fit = fit_binary(x, y)
    assert fit.converged and fit.separated is None
    assert x.T @ (y - expit(x @ fit.coefficients)) == pytest.approx(0, abs=1e-5)


def test_other_estimates_survive_separation():
    x, y = simulated(5, 400, 2)
    y[x[:, 1] == 1] = 1
    fit, rest = fit_binary(x, y), x[:, 1] == 0
    expected = sm.Logit(y[rest], x[rest][:, [0, 2]]).fit(disp=0)
    assert list(determined(np.eye(3), fit.undetermined)) == [True, False, True]
    assert (fit.coefficients[2], fit.covariance[2, 2] ** 0.5) == pytest.approx((expected.params[1], expected.bse[1]))


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    x = np.array([[1.0, 1], [1, 1], [1, 0], [1, 0]])
    firth = Firth(x[:3], np.array([1.0, 0, 0]), np.array([7.0, 3, 12]))
    assert np.exp(firth.fit.coefficients[1]) == pytest.approx((7.5 / 3.5) / (0.5 / 12.5), rel=1e-5)


def test_the_area_and_its_variance_match_a_count_of_pairs():
    rng = np.random.default_rng(2)
    y = (rng.random(90) < 0.4).astype(float)
    scores = np.round(y + rng.normal(size=90), 1)
    wins = (np.sign(scores[y == 1][:, None] - scores[y == 0]) + 1) / 2
    variance = wins.mean(1).var(ddof=1) / wins.shape[0] + wins.mean(0).var(ddof=1) / wins.shape[1]
    roc = roc_curve(scores, y, 1 - y)
    assert (roc.area, roc.area_se**2) == pytest.approx((wins.mean(), variance))


def test_patterns_are_the_distinct_rows():
    x = np.random.default_rng(4).integers(-2, 3, (5000, 5)) * np.array([1, -0.0, 0.5, 1, 2])
    first, pattern = find_patterns(x)
    assert len(first) == 5**4
    assert (x[first][pattern] == x).all()


def test_weighted_quantiles_are_those_of_the_repeated_values():
    rng = np.random.default_rng(6)
    for size in range(1, 40):
        values, counts = rng.normal(size=size), rng.integers(1, 4, size)
        expected = np.quantile(np.repeat(values, counts), [0.25, 0.5, 0.75], method="averaged_inverted_cdf")
        assert quantiles(values, (1, 2, 3), 4, counts.astype(float)) == pytest.approx(expected)


def test_firth_refuses_a_coefficient_for_each_patient():
    x = np.column_stack([np.ones(1500), (np.arange(1500) // 3)[:, None] == np.arange(1, 500)])
    with pytest.raises(Refusal, match="500 coefficients"):
        Firth(x, np.arange(1500) % 2.0)


def test_firths_short_cut_for_large_models_gives_the_exact_profiles(monkeypatch):
    x, y = simulated(1, 1500, 30, strength=0.3)
    exact = np.array([Firth(x, y).profile(contrast) for contrast in 2 * np.eye(x.shape[1])[1:7]])
    monkeypatch.setattr("analysis.estimators.firth.MANY_PRODUCTS", 0)
    monkeypatch.delattr(Firth, "_limit")
    quick = np.array([Firth(x, y).profile(contrast) for contrast in 2 * np.eye(x.shape[1])[1:7]])
    assert quick[:, :2] == pytest.approx(exact[:, :2], abs=3e-4 * np.ptp(exact[:, :2], axis=1).max())
    assert quick[:, 2] == pytest.approx(exact[:, 2], rel=5e-3)
