from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from statsmodels.nonparametric.kernel_regression import KernelReg

from analysis.estimators.curves.discriminant import Discriminant
from analysis.estimators.curves.kernel import KernelClassifier
from analysis.estimators.curves.operating import STEPS, mean_operating
from analysis.estimators.curves.protocol import draw_training, evaluate, run_split
from analysis.estimators.curves.representations import Distances, coefficients, representations
from analysis.estimators.curves.scores import Trial
from analysis.estimators.curves.smoothing import WidthScores
from analysis.estimators.curves.training import Cohort, train
from analysis.estimators.curves.warps import identity


def bumps(count, seed, effect=0.5):
    """One bump each, at its own time and height; those with the event are wider."""
    generator, t = np.random.default_rng(seed), identity(65)
    events = np.arange(count) % 2 == 1
    centre, height = generator.uniform(0.3, 0.7, (count, 1)), generator.lognormal(0, 0.1, (count, 1))
    curves = height * np.exp(-(((t - centre) / (0.08 * (1 + effect * events[:, None]))) ** 2))
    return curves + generator.normal(0, 0.01, curves.shape), events


def cohort(curves, events, people=None):
    return Cohort(curves, 1 * events, np.arange(len(events)) if people is None else people, WidthScores.of(curves, 65))


def trial(events, probabilities, threshold):
    return Trial(1 * events, np.column_stack([1 - probabilities, probabilities]), threshold)


def mean_mccs(splits):
    return {variant: np.mean([split.trials[variant].scores.mcc for split in splits]) for variant in splits[0].trials}


def test_the_estimate_is_that_of_statsmodels():
    generator = np.random.default_rng(0)
    known, queries, events = generator.normal(size=(40, 3)), generator.normal(size=(9, 3)), generator.random(40) < 0.4
    expected, _ = KernelReg(events * 1.0, known, "ccc", reg_type="lc", bw=[0.7] * 3).fit(queries)
    np.testing.assert_allclose(
        KernelClassifier(known, 1 * events, "l2").probabilities(queries, 0.7)[:, 1], expected, atol=1e-6
    )


def test_a_far_curve_takes_its_nearest_neighbours_class():
    classifier = KernelClassifier(np.array([[0.0], [1.0]]), np.array([0, 1]), "l2")
    np.testing.assert_allclose(classifier.probabilities(np.array([[1e4], [-1e4]]), 0.01)[:, 1], [1, 0], atol=1e-12)


def test_distances_are_those_of_scipy():
    points = 100 + np.random.default_rng(1).normal(size=(15, 6))
    for metric, expected in (
        ("l2", cdist(points, points)),
        ("spherical", np.arccos(1 - cdist(points, points, "cosine"))),
    ):
        found = np.sqrt(Distances(points, metric).squared(points))
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6)
        np.testing.assert_allclose(found, found.T, rtol=1e-5, atol=1e-6)


def test_representations_of_a_parabola():
    t = identity(401)
    found = representations(5 * t[None] ** 2)
    slope = 10 / np.sqrt(3)
    np.testing.assert_allclose(found["velocity"][0, 2:-2], 10 * t[2:-2])
    np.testing.assert_allclose(found["acceleration"][0, 2:-2], 10)
    np.testing.assert_allclose(found["curvature"][0, 2:-2], (10 / slope / (1 + 3 * t**2) ** 1.5)[2:-2], rtol=0.005)
    assert np.linalg.norm(coefficients(found["intensity"])) == pytest.approx(np.sqrt(5), rel=0.005)


def test_scores_match_their_definitions():
    generator = np.random.default_rng(2)
    probabilities = generator.random(50)
    events = generator.random(50) < probabilities
    positive = probabilities >= 0.4
    assert trial(events, probabilities, 0.4).scores == pytest.approx(
        (
            np.corrcoef(positive, events)[0, 1],
            np.mean((probabilities - events) ** 2),
            positive[events].mean(),
            1 - positive[~events].mean(),
            np.mean(probabilities[events, None] > probabilities[~events]),
        )
    )


def test_tuning_reports_the_score_of_leaving_each_person_out():
    generator = np.random.default_rng(3)
    people = np.arange(60) // 2
    events = 1 * (people % 3 == 0)
    features = generator.normal(size=(60, 2)) + events[:, None]
    tuning = KernelClassifier(features, events, "l2").tune(people)
    estimates = np.concatenate(
        [
            KernelClassifier(features[~own], events[~own], "l2").probabilities(features[own], tuning.bandwidth)
            for own in people == np.arange(30)[:, None]
        ]
    )
    assert Trial(events, estimates, tuning.threshold).scores[:2] == pytest.approx((tuning.mcc, tuning.mse), abs=1e-4)


def test_splits_are_stratified_and_keep_people_whole():
    people = np.repeat(np.arange(50), 3)
    events = people < 10
    training = draw_training(1 * events, people, np.random.default_rng(4))
    assert not set(people[training]) & set(people[~training])
    assert (training[events].mean(), training[~events].mean()) == (0.6, 0.6)


def test_a_real_difference_is_found_where_the_peak_shows_none():
    splits = evaluate(cohort(*bumps(80, seed=5)), repeats=3, seed=1)
    assert np.mean([split.final.scores.mcc for split in splits]) > 0.9
    assert abs(np.mean([split.methods["peak"].scores.mcc for split in splits])) < 0.3


def test_shuffled_labels_give_an_mcc_near_zero():
    curves, events = bumps(150, seed=6)
    generator = np.random.default_rng(6)
    splits = [evaluate(cohort(curves, generator.permutation(events)), 1, seed)[0] for seed in range(12)]
    assert abs(np.mean([split.final.scores.mcc for split in splits])) < 0.1
    assert max(map(abs, mean_mccs(splits).values())) < 0.12


def test_copies_of_a_persons_curve_do_not_give_away_their_label():
    curves, events = bumps(60, seed=7, effect=0)
    people = np.repeat(np.arange(60), 3)
    copies = cohort(curves[people], events[people], people)
    splits = evaluate(copies, repeats=4, seed=1)
    assert np.mean([split.final.scores.mcc for split in splits]) < 0.25
    assert max(tuning.mcc for tuning in train(copies, np.arange(180)).tunings.values()) < 0.8


def test_nothing_is_learnt_from_test_curves():
    curves, events = bumps(50, seed=8)
    training = np.arange(50) < 30
    changed = curves.copy()
    changed[31:] = np.random.default_rng(8).normal(0, 9, (19, 65))
    before = run_split(cohort(curves, events), training)
    after = run_split(cohort(changed, events ^ ~training), training)
    assert after.best == before.best
    for one, other in zip(*((split.methods["peak"], *split.trials.values()) for split in (before, after)), strict=True):
        assert other.threshold == one.threshold
        assert other.probabilities[0] == pytest.approx(one.probabilities[0], abs=1e-6)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_baseline_is_a_cut_off_in_either_direction(sign):
    peaks, events = sign * np.array([[1.0], [2], [3], [7], [8], [9]]), np.arange(6) < 3
    rule = Discriminant.learn(peaks, 1 * events)
    positive = rule.probabilities(sign * np.array([[-50], [4.9], [5.1], [50]]))[:, 1] >= rule.threshold
    assert positive.tolist() == [True, True, False, False]


def test_no_score_depends_on_the_unit_of_force():
    newtons = cohort(*bumps(60, seed=9, effect=0.15))
    kilograms = replace(newtons, curves=newtons.curves / 9.81, widths=WidthScores.of(newtons.curves / 9.81, 65))
    for first, second in zip(evaluate(newtons, 2, 1), evaluate(kilograms, 2, 1), strict=True):
        assert first.best == second.best
        assert second.methods["peak"].scores == pytest.approx(first.methods["peak"].scores)
        for variant, trial in first.trials.items():
            assert second.trials[variant].scores == pytest.approx(trial.scores, abs=1e-5)


def test_operating_curves_of_a_worked_example():
    worked = trial(np.array([1, 0, 1, 0], bool), np.array([0.9, 0.8, 0.3, 0.1]), 0.5)
    mean = mean_operating([worked], 1)
    np.testing.assert_allclose(np.interp([0.25, 0.75], STEPS, mean.sensitivity), [0.5, 1])
    np.testing.assert_allclose(np.interp([0, 0.5, 0.75, 1], STEPS, mean.precision), [1, 1, 2 / 3, 2 / 3])


@pytest.mark.parametrize(("wrong", "risk"), [(0, 3 / 19), (3, 4 / 20)])
def test_doubt_is_the_share_of_confident_mistakes_with_one_more_and_at_least_three(wrong, risk):
    curves, events = bumps(19, 1)
    training = train(cohort(curves, events), np.arange(19))
    variant, estimates = training.chosen(), np.eye(2)[1 * (events ^ (np.arange(19) < wrong))]
    sure = replace(training, tunings={variant: replace(training.tunings[variant], estimates=estimates)})
    assert sure.doubt(np.arange(19), np.empty((19, 0))) / 2 == pytest.approx(risk)
