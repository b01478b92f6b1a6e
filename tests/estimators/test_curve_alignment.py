from itertools import pairwise

import numpy as np
import pytest

from analysis.estimators.curves import dynamic_programming
from analysis.estimators.curves.alignment import align, elastic_distances, warps_onto
from analysis.estimators.curves.resampling import Fault, Recording, Usual, combine, resample
from analysis.estimators.curves.severity import profiles, references, severity
from analysis.estimators.curves.smoothing import WidthScores, smooth
from analysis.estimators.curves.warps import compose, identity, invert, norm, phase_distance, srvf


def shape(t):
    return np.sin(5 * np.pi * t) + 2 * t


def known_warps(count, points, seed):
    t = identity(points)
    pace = np.exp(np.random.default_rng(seed).normal(0, 0.25, (count, 3)) @ np.sin(np.outer([1, 2, 3], np.pi * t)))
    clock = pace.cumsum(axis=1) - pace[:, :1]
    return clock / clock[:, -1:]


@pytest.mark.parametrize("points", [40, 101, 200, 501, 2000])
def test_known_warps_are_recovered(points):
    warps = known_warps(8, points, seed=points)
    found = warps_onto(shape(identity(points)), shape(warps))
    error = found - np.array([invert(warp) for warp in warps])
    assert norm(error).max() < 0.6 / min(points, 300)


@pytest.mark.parametrize("seed", range(3))
def test_warps_increase_and_average_to_the_identity(seed):
    generator = np.random.default_rng(seed)
    curves = shape(known_warps(25, 150, seed)) * generator.lognormal(0, 0.2, (25, 1))
    warps = align(curves + generator.normal(0, 0.05, curves.shape)).warps
    assert (np.diff(warps) > 0).all()
    np.testing.assert_allclose(warps[:, [0, -1]], [[0, 1]] * 25, atol=1e-12)
    np.testing.assert_allclose(warps.mean(axis=0), identity(150), atol=1e-12)


def test_curves_that_differ_in_timing_alone_become_one():
    curves = shape(known_warps(30, 150, seed=1))
    assert compose(curves, align(curves).warps).var(axis=0).sum() < 0.005 * curves.var(axis=0).sum()


def test_the_search_finds_the_best_of_all_paths():
    steps, generator = 7, np.random.default_rng(0)
    template, curves = generator.normal(size=steps), generator.normal(size=(6, steps))
    fine = (np.arange(steps * 600) + 0.5) / (steps * 600)

    def gain(warp, curve):
        cell = (fine * steps).astype(int)
        warped = curve[(np.interp(fine, identity(steps + 1), warp) * steps).astype(int)] / norm(curve)
        return np.mean((template[cell] / norm(template) * warped + dynamic_programming.STIFFNESS) * srvf(warp)[cell])

    def paths(row, column):
        if row == column == 0:
            yield [(0, 0)]
        for rows, columns in dynamic_programming._EDGES:
            if rows <= row and columns <= column:
                yield from ([*path, (row, column)] for path in paths(row - rows, column - columns))

    every = [np.interp(np.arange(steps + 1), *np.transpose(path)) / steps for path in paths(steps, steps)]
    for curve, found in zip(curves, dynamic_programming.best_warps(template, curves, band=steps), strict=True):
        assert gain(found, curve) == pytest.approx(max(gain(warp, curve) for warp in every), abs=1e-6)


def test_a_warp_does_not_depend_on_the_other_curves():
    curves, template = shape(known_warps(12, 120, seed=3)), shape(identity(120))
    np.testing.assert_allclose(warps_onto(template, curves[5:6])[0], warps_onto(template, curves)[5], atol=1e-12)


def test_flat_stretches_and_flat_curves_are_not_warped():
    curve = np.maximum(np.sin(3 * np.pi * identity(129)), 0)
    np.testing.assert_allclose(warps_onto(curve, np.array([curve, 0 * curve])), [identity(129)] * 2, atol=1e-9)


def test_distances_are_symmetric_and_tell_timing_from_size():
    curves = shape(known_warps(4, 150, seed=4)) * [[1], [1.3], [0.7], [2]]
    for first, second in pairwise(curves):
        assert elastic_distances(first, second) == elastic_distances(second, first)
    t = identity(150)
    size = norm(srvf(shape(t)))
    assert elastic_distances(shape(t), 4 * shape(t)) == pytest.approx((size, 0), abs=1e-6)
    later = (t + t**2) / 2
    amplitude, phase = elastic_distances(shape(t), shape(later))
    assert amplitude < 0.05 * size
    assert phase == pytest.approx(phase_distance(later), abs=0.02)


def test_phase_distance_matches_its_integral():
    assert phase_distance(identity(5001) ** 2) == pytest.approx(np.arccos(2 * np.sqrt(2) / 3), abs=1e-5)


def test_severity_is_free_of_units_and_leaves_a_person_out_of_their_own_reference():
    curves = shape(identity(50)) * np.array([[1], [1], [4], [4], [9]])
    healthy, people = np.array([True, True, True, True, False]), np.array([0, 0, 1, 1, 2])
    for unit in (1, 9.81):
        found = profiles(curves / unit, identity(50))
        np.testing.assert_allclose(severity(found, references(found, healthy, people)), [0.5, 0.5, 1, 1, 1])


def test_severity_sees_a_slow_rise_and_not_a_late_one():
    t = identity(200)
    curves = np.tanh((t - np.array([[0.45], [0.6], [0.45]])) / np.array([[0.04], [0.04], [0.08]]))
    healthy, late, slow = profiles(curves, warps_onto(curves[0], curves))
    assert severity(late, healthy) < 0.03
    assert severity(slow, healthy) == pytest.approx(1 - np.sqrt(0.5), abs=0.03)


@pytest.mark.parametrize("samples", [150, 2000])
def test_uneven_unsorted_samples_with_gaps_are_resampled(samples):
    generator = np.random.default_rng(5)
    clock = np.concatenate([[0, 1, 1], generator.random(samples)])
    values = shape(clock)
    values[3::11] = np.nan
    assert norm(resample(Recording.of(3 + 7 * clock, values), 100) - shape(identity(101))) < 0.02


def test_downsampling_averages_the_noise():
    noise = np.random.default_rng(6).normal(size=4001)
    assert resample(Recording.of(identity(4001), noise), 250).std() == pytest.approx(1 / 4, rel=0.15)


def test_squeezes_share_the_curve_equally():
    squeezes = [Recording.of(np.array([0.0, span]), np.array([low, low + 2.0])) for span, low in ((1, 0), (9, 4))]
    np.testing.assert_allclose(combine(squeezes, 2), [0, 1, 3, 5, 6])


def test_faults_are_told_apart():
    t = identity(100)
    sound = Recording.of(t, shape(t))
    usual = Usual.among([sound] * 3)
    assert usual.fault(sound) is None
    assert usual.fault(Recording.of(t, np.where((t > 0.3) & (t < 0.35), np.nan, shape(t)))) is None
    assert usual.fault(Recording.of(t, np.where((t > 0.3) & (t < 0.5), np.nan, shape(t)))) is Fault.GAP
    assert usual.fault(Recording.of(t[::20], shape(t[::20]))) is Fault.SHORT
    assert usual.fault(Recording.of(t[:15], shape(t[:15]))) is Fault.SHORT
    assert usual.fault(Recording.of(t, 5 + shape(t) / 1000)) is Fault.FLAT
    assert Usual.among([Recording.of(t, 0 * t)]) is None


def test_smoothing_keeps_lines_and_adapts_to_the_noise():
    t = identity(200)
    np.testing.assert_allclose(smooth(3 * t[None] + 1, 0.05), [3 * t + 1])
    noise = np.random.default_rng(7).normal(size=(20, 200))
    quiet, loud = (WidthScores.of(shape(t) + sd * noise, 200).best() for sd in (0.005, 0.2))
    assert loud > 3 * quiet
    assert norm(smooth(shape(t) + 0.2 * noise, loud) - shape(t)).mean() < 0.6 * 0.2
