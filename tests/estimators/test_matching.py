"""Matching against a plain search, and the stacked sandwich against the jackknife."""

import numpy as np
import pytest
from pytest import approx
from scipy.special import expit

from analysis.estimators.logistic import fit_binary
from analysis.estimators.matching import drawing_order, matched_sets
from analysis.estimators.weighting import Weighted, sandwich_variance, weighted_ratio


def searched(scores, treated, ratio, caliper, strata):
    free, sets = set(np.flatnonzero(~treated)), {}
    for _ in range(ratio):
        for row in sorted(np.flatnonzero(treated), key=lambda row: -scores[row]):
            near = [(abs(scores[one] - scores[row]), one) for one in free if strata[one] == strata[row]]
            if near and min(near)[0] <= caliper:
                sets.setdefault(row, {row}).add(min(near)[1])
                free.remove(min(near)[1])
    return set(map(frozenset, sets.values()))


@pytest.mark.parametrize("seed", range(40))
def test_one_pass_finds_what_a_search_of_every_control_finds(seed):
    random = np.random.default_rng(seed)
    treated = random.random(60) < random.uniform(0.1, 0.8)
    scores, strata = random.normal(size=60) + treated, random.integers(1 + seed % 4, size=60)
    ratio, caliper = 1 + seed % 3, random.choice([0.05, 0.3, np.inf])
    sets = matched_sets(scores, treated, np.argsort(scores), ratio, caliper, strata)
    found = {frozenset(np.flatnonzero(sets == one)) for one in range(sets.max() + 1)}
    assert found == searched(scores, treated, ratio, caliper, strata)


def test_ties_follow_the_seed_and_not_the_file():
    random = np.random.default_rng(0)
    scores, key, shuffle = random.integers(5, size=200) * 1.0, np.arange(200), random.permutation(200)
    order = drawing_order(scores, [key], 1)
    assert (np.diff(scores[order]) >= 0).all()
    assert (shuffle[drawing_order(scores[shuffle], [key[shuffle]], 1)] == order).all()
    assert (drawing_order(scores, [key], 2) != order).any()


@pytest.mark.parametrize("target", ["ate", "att", "overlap"])
def test_influences_are_the_derivatives_of_the_whole_procedure(target):
    random = np.random.default_rng(1)
    x = np.column_stack([np.ones(150), random.normal(size=150)])
    treated, y = random.random(150) < expit(x[:, 1]), x[:, 1] + random.normal(size=150)

    def estimate(counts):
        fit = fit_binary(x, treated * 1.0, counts)
        weighted = Weighted.of(target, expit(x @ fit.coefficients), treated, x, fit.covariance)
        mean, slopes = weighted_ratio(y, np.ones(150), weighted.weights * counts * ~treated)
        return mean, weighted.influences(slopes * ~treated)

    nudged = [estimate(1 + step)[0] - estimate(1 - step)[0] for step in 1e-3 * np.eye(150)[:12]]
    assert estimate(np.ones(150))[1][:12] == approx(np.array(nudged) / 2e-3, rel=1e-3, abs=1e-6)


def test_few_patients_behind_a_variance_give_few_degrees_of_freedom():
    even = np.random.default_rng(2).normal(size=2000)
    assert sandwich_variance(even)[1] == approx(2000, rel=0.15)
    assert sandwich_variance(np.append(even, 200))[1] < 3
