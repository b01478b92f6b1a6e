"""How often each verdict on curves is given: `python -m tests.benchmarks.curve_verdicts NAME RUNS`.

NAME is tests, adjusted, centiles, auc or probabilities.
"""

import sys

import numpy as np

from analysis.estimators.curves.alignment import align
from analysis.estimators.curves.measure_tests import measure_test
from analysis.estimators.curves.norms import centiles
from analysis.estimators.curves.permutation import Sides, difference, difference_in_phase
from analysis.estimators.curves.protocol import auc_interval, evaluate, gain_interval
from analysis.estimators.curves.smoothing import WidthScores, smooth
from analysis.estimators.curves.training import Cohort, describe, train
from analysis.estimators.curves.warps import compose
from tests.simulated_grips import people as simulated_people
from tests.simulated_grips import squeeze

TIMES = np.linspace(0, 6, 65)
generator = np.random.default_rng(1)


def study(sizes, hands=1, strength=1.0, delay=0.0, fatigue=0.0, spread=1.0):
    """The second group has these changes. A person's hands share most of their variation."""
    people = np.repeat(np.arange(sum(sizes)), hands)
    ill = people >= sizes[0]

    def varied():
        own = generator.normal(size=sum(sizes))[people] + 0.3 * generator.normal(size=len(people))
        return (own * np.where(ill, spread, 1))[:, None]

    start, hold = 1.2 + 0.2 * varied() + delay * ill[:, None], 2.8 + 0.2 * varied()
    peak = 300 * np.exp(0.15 * varied()) * np.where(ill, strength, 1)[:, None]
    force = squeeze(TIMES, start, hold, peak, 0.35 * np.exp(0.1 * varied()), 0.04 + fatigue * ill[:, None])
    return force + generator.normal(0, 2, force.shape), ill, people


def tests(runs):
    for design in (
        {"sizes": (15, 15), "hands": 2},
        {"sizes": (30, 5)},
        {"sizes": (30, 8), "spread": 2},
        {"sizes": (15, 15), "strength": 0.7},
        {"sizes": (15, 15), "delay": 0.4},
        {"sizes": (15, 15), "fatigue": 0.08},
        {"sizes": (50, 50), "fatigue": 0.08},
        {"sizes": (10, 0), "hands": 2},
    ):
        found = []
        for seed in range(runs):
            curves, ill, people = study(**design)
            first = ill if ill.any() else np.arange(len(ill)) % 2 == 0
            smoothed = smooth(curves, WidthScores.of(curves, len(TIMES)).best())
            warps, sides = align(smoothed).warps, Sides.of(people, first, ~first)
            aligned = compose(smoothed, warps)
            both = difference(aligned, sides, 1, seed), difference_in_phase(warps, aligned.mean(axis=0), sides, 1, seed)
            found.append([each.shown.any() for each in both])
        print(design, "amplitude, phase:", np.mean(found, axis=0).round(3), flush=True)


def adjusted(runs):
    """Patients are older and more often women, and differ in nothing else."""
    for sizes, spread in (((15, 15), 1), ((30, 8), 1), ((30, 8), 2), ((6, 6), 1)):
        found = []
        for seed in range(runs):
            curves, ill, people = study(sizes, spread=spread)
            traits = np.column_stack(
                [generator.normal(55 + 10 * ill, 10), generator.random(len(ill)) < 0.5 + 0.25 * ill]
            )
            curves *= np.exp(traits @ [-0.01, -0.3])[:, None]
            aligned = compose(curves, align(smooth(curves, 0.015)).warps)
            crude = Sides.of(people, ill, ~ill)
            sides = crude.allowing_for(traits)
            peak = measure_test(curves.max(axis=1), sides)[1]
            found.append([*(difference(aligned, each, 1, seed).p <= 0.05 for each in (crude, sides)), peak.p <= 0.05])
        print(sizes, spread, "heights crude, adjusted; peak adjusted:", np.mean(found, axis=0).round(3), flush=True)


def probabilities(runs, newcomers=40):
    """What new patients are told, against how often it is right."""
    for size, with_traits in ((15, False), (15, True), (40, False), (40, True)):
        given = []
        for seed in range(runs):
            _, diagnoses, ages, sexes, curves = map(
                np.array, zip(*simulated_people(2 * size + newcomers, seed, 101)[1], strict=True)
            )
            labels, traits, known = (
                1 * (diagnoses == "arthritis"),
                np.column_stack([ages, sexes == "M"]),
                np.arange(2 * size),
            )
            widths, new = WidthScores.of(curves, 101), slice(2 * size, None)
            model = train(
                Cohort(curves, labels, np.arange(len(labels)), widths, traits if with_traits else None), known
            )
            best, doubt = model.chosen(), model.doubt(known, traits[known])
            features = describe(curves[new], model.width, model.template)[best]
            found = model.classifiers[best].probabilities(features, model.tunings[best].bandwidth)
            found = model.adjusted(found, traits[new])[0] if with_traits else found
            given.append((1 - doubt) * found[np.arange(newcomers), labels[new]] + doubt / 2)
        right = np.concatenate(given)
        printed = np.maximum(right, 1 - right)
        for name, among in (("all", printed > 0), ("85% or more", printed >= 0.85)):
            print(
                size,
                with_traits,
                name,
                among.sum(),
                f"printed {printed[among].mean():.3f}, right {np.mean(right[among] > 0.5):.3f}",
            )


def norms(runs):
    for count, hands in ((15, 2), (10, 1), (60, 2)):
        low = []
        for _ in range(runs):
            people = np.repeat(np.arange(count + 20), hands)
            traits = np.column_stack([generator.uniform(30, 80, count + 20), generator.random(count + 20) < 0.4])[
                people
            ]
            values = (
                traits @ [-0.03, 2] + generator.normal(size=count + 20)[people] + generator.normal(0, 0.4, len(people))
            )
            low.append(centiles(values, traits, people < count, people)[people >= count])
        known = np.concatenate(low)
        print(
            count, hands, "healthy newcomers below the 5th centile:", np.mean(known[np.isfinite(known)] < 0.05).round(3)
        )


def auc(runs, repeats=12):
    """Test people are new to the method, so the mean estimate over the runs is the truth."""
    for sizes, strength in (((15, 15), 1.0), ((32, 8), 1.0), ((15, 15), 0.75)):
        rows = []
        for seed in range(runs):
            curves, ill, people = study(sizes, strength=strength)
            splits = evaluate(Cohort(curves, 1 * ill, people, WidthScores.fixed(len(ill), 0.015)), repeats, seed)
            scores = np.array([(each.final.scores.auc, each.methods["peak"].scores.auc) for each in splits])
            limits = auc_interval(scores[:, 0].mean(), sizes[1], sizes[0], repeats)
            rows.append((scores[:, 0].mean(), *limits, gain_interval(scores[:, 0] - scores[:, 1])[0] > 0))
        estimate, low, high, gains = np.array(rows).T
        truth = 0.5 if strength == 1 else estimate.mean()
        covered, shown = np.mean((low <= truth) & (truth <= high)), np.mean(low > 0.5)
        print(
            sizes,
            strength,
            f"AUC {estimate.mean():.2f}, covered {covered:.3f}, above chance {shown:.3f},",
            f"above the peak {gains.mean():.3f}",
            flush=True,
        )


if __name__ == "__main__":
    with np.errstate(all="ignore"):
        {"tests": tests, "adjusted": adjusted, "centiles": norms, "auc": auc, "probabilities": probabilities}[
            sys.argv[1]
        ](int(sys.argv[2]))
