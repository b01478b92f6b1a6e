"""Efforts, centiles, components and permutation tests, against worked cases and other packages."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from analysis.estimators.curves.components import amplitude_components, phase_components
from analysis.estimators.curves.discriminant import Discriminant
from analysis.estimators.curves.effort import effort
from analysis.estimators.curves.norms import centiles
from analysis.estimators.curves.permutation import Sides, difference
from analysis.estimators.curves.resampling import Recording
from analysis.estimators.curves.scores import multiclass_mcc
from analysis.estimators.curves.severity import profiles, signed_severity
from analysis.estimators.curves.warps import identity

T = identity(101)
CLOCK = np.linspace(0, 8, 1601)


def trapezoid(peak, rest=0.0):
    """It rises for 1 s, loses a tenth of its height in each of 3 s, and is let go in 0.5 s."""
    return rest + np.interp(CLOCK, [1, 2, 5, 5.5], [0, peak, 0.7 * peak, 0])


@pytest.mark.parametrize("rest", [0, 12])
def test_the_measures_of_a_worked_squeeze(rest):
    found = effort([Recording(CLOCK, trapezoid(200, rest))])
    area = 100 + 510 + 35 - 20 * 0.1 / 2 - 20 * (0.5 / 7) / 2
    assert found[:6] == pytest.approx((200 + rest, 0.9, 200, 0.1, area, 0.5 * (0.9 - 1 / 7)))
    assert np.isnan(found.variation)


def test_squeezes_count_alike_in_one_file_or_in_several():
    forces = [trapezoid(peak) for peak in (200, 160, 120)]
    apart = effort([Recording(CLOCK, force) for force in forces])
    together = effort([Recording(np.arange(3 * len(CLOCK)) / 200, np.concatenate(forces))])
    assert together == pytest.approx(apart)
    assert (apart.peak, apart.rise_rate, apart.variation) == pytest.approx((200, 160, 0.25))


def test_what_a_recording_does_not_show_is_missing():
    cut = effort([Recording(CLOCK[:900], trapezoid(200)[:900])])
    assert np.isnan([cut.area, cut.release_time]).all() and cut.fatigue == pytest.approx(0.1)
    assert np.isnan(effort([Recording(CLOCK, np.exp(-((CLOCK - 4) ** 2)))]).fatigue)


def test_signed_severity_is_the_share_of_force_lacking():
    found = profiles(np.array([[1.0], [0.7], [1.3]]) * np.sin(np.pi * T), T[None])
    np.testing.assert_allclose(signed_severity(found, found[0]), [0, 0.3, -0.3], atol=1e-12)


def test_centiles_are_the_prediction_limits_of_statsmodels():
    generator = np.random.default_rng(1)
    traits = np.column_stack([generator.uniform(30, 80, 22), np.arange(22) % 2])
    values, healthy = traits @ [-0.05, 2] + generator.normal(size=22), np.arange(22) < 20
    design = sm.add_constant(traits)
    fit = sm.OLS(values[healthy], design[healthy]).fit()
    limits = fit.get_prediction(design[20:]).conf_int(obs=True, alpha=0.1)
    values[20:] = limits[0, 0], limits[1, 1]
    found = centiles(values, traits, healthy, np.arange(22))
    np.testing.assert_allclose(found[20:], [0.05, 0.95])
    np.testing.assert_allclose(found[:20], stats.t.cdf(fit.get_influence().resid_studentized_external, 16))
    twice = np.repeat(np.arange(22), 2)
    np.testing.assert_allclose(centiles(values[twice], traits[twice], healthy[twice], twice), found[twice])


def test_no_centile_without_healthy_people_of_that_kind():
    values, men = np.sin(np.arange(14.0)), 1.0 * (np.arange(14) == 13)[:, None]
    assert np.isnan(centiles(values, men, np.arange(14) < 12, np.arange(14))).tolist() == [False] * 13 + [True]
    assert np.isnan(centiles(values, men, np.arange(14) < 4, np.arange(14))).all()


def test_amplitude_components_are_those_of_scikit_fda():
    k, waves = np.arange(1, 13)[:, None], np.sin(np.pi * np.outer([1, 2, 5], T)) ** [[2], [3], [2]]
    curves = (2 + np.sin(k)) * waves[0] + 0.4 * np.cos(2 * k) * waves[1] + 0.1 * np.sin(5 * k) * waves[2]
    found = amplitude_components(curves)
    np.testing.assert_allclose(found.shares, [0.89066665, 0.10502862, 0.00430472], rtol=1e-5)
    np.testing.assert_allclose(np.abs(found.scores[0]), [1.04420625, 0.50294019, 1.25693601], rtol=1e-5)


def test_the_first_phase_component_is_lateness():
    delays = np.linspace(-0.08, 0.08, 21)
    found = phase_components(T + delays[:, None] * np.sin(np.pi * T), np.exp(-(((T - 0.5) / 0.1) ** 2)))
    assert found.shares[0] > 0.99 and np.corrcoef(found.scores[:, 0], delays)[0, 1] > 0.999
    np.testing.assert_allclose(
        T[found.modes[0].argmax(axis=1)], 0.5 + 2 * delays.std(ddof=1) * np.array([-1, 1]), atol=0.01
    )


@pytest.mark.parametrize("paired", [False, True])
def test_at_one_moment_the_test_is_scipys(paired):
    values = np.random.default_rng(2).normal(size=16) + (np.arange(16) < 8)
    first, people = np.arange(16) < 8, np.arange(16) % (8 if paired else 16)
    found = difference(values[:, None], Sides.of(people, first, ~first), 1, seed=1)
    exact = stats.permutation_test(
        (values[:8], values[8:]),
        lambda a, b, axis: np.mean(a - b, axis),
        permutation_type="samples" if paired else "independent",
        n_resamples=np.inf,
    )
    assert found.mean[0] == pytest.approx(exact.statistic, rel=1e-5)
    assert found.p == pytest.approx(exact.pvalue, abs=3 * np.sqrt(exact.pvalue / 2000))


def test_the_band_holds_everywhere_at_once_and_agrees_with_p():
    """Each person brings three copies of their curve, which must not count as three people."""
    generator, people = np.random.default_rng(3), np.repeat(np.arange(20), 3)
    sides, shown = Sides.of(people, people < 8, people >= 8), []
    for seed in range(200):
        found = difference(generator.normal(size=(20, 12)).cumsum(axis=1)[people], sides, 1, seed)
        assert found.shown.any() == (found.p <= 0.05)
        shown.append(found.shown.any())
    assert 0.01 < np.mean(shown) < 0.09


def test_three_classes_by_the_definition_and_by_scikit_learn():
    i = np.arange(3000)
    labels, said = i % 3, np.where(i % 5 < 2, i // 7 % 3, i % 3)
    true, given = (np.eye(3)[each] - np.eye(3)[each].mean(axis=0) for each in (labels, said))
    assert multiclass_mcc(labels, said) == pytest.approx(
        np.sum(true * given) / np.sqrt(np.sum(true**2) * np.sum(given**2))
    )
    rule = Discriminant.learn(np.column_stack([labels + np.sin(i), (labels == 1) + np.cos(2 * i)]), labels)
    np.testing.assert_allclose(
        rule.probabilities(np.array([[0.6, 0.4]])), [[0.45454773, 0.45400813, 0.09144414]], atol=3e-4
    )
