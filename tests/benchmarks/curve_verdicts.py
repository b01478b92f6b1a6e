"""How often each verdict on curves is given: `python -m tests.benchmarks.curve_verdicts tests|centiles|auc RUNS`."""

import sys

import numpy as np

from analysis.estimators.curves.alignment import align
from analysis.estimators.curves.norms import centiles
from analysis.estimators.curves.permutation import Sides, difference, difference_in_phase
from analysis.estimators.curves.protocol import auc_interval, evaluate, gain_interval
from analysis.estimators.curves.smoothing import WidthScores, smooth
from analysis.estimators.curves.training import Cohort
from analysis.estimators.curves.warps import compose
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
        {"tests": tests, "centiles": norms, "auc": auc}[sys.argv[1]](int(sys.argv[2]))
