"""Repeated, stratified 60/40 splits: learn everything on the first part, then score the second."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.baseline import PeakRule
from analysis.estimators.curves.kernel import mcc
from analysis.estimators.curves.training import Cohort, Variant, describe, train

TRAINING_SHARE = 0.6


class Scores(NamedTuple):
    mcc: float
    mse: float
    sensitivity: float
    specificity: float


@dataclass(frozen=True)
class Trial:
    """One method on one split's test curves."""

    events: Flags
    probabilities: Floats
    threshold: float

    @cached_property
    def scores(self) -> Scores:
        positive = self.probabilities >= self.threshold
        hits, false_alarms = (float(np.sum(positive & side)) for side in (self.events, ~self.events))
        events, others = int(self.events.sum()), int((~self.events).sum())
        return Scores(
            mcc=float(mcc(hits, false_alarms, events, others)),
            mse=float(np.mean((self.probabilities - self.events) ** 2)),
            sensitivity=hits / events,
            specificity=1 - false_alarms / others,
        )


@dataclass(frozen=True)
class Split:
    test_rows: Integers
    trials: dict[Variant, Trial]
    baseline: Trial
    # What validation chose: among all variants, the aligned ones and the unaligned ones.
    best: Variant
    best_aligned: Variant
    best_unaligned: Variant

    @property
    def chosen(self) -> Trial:
        return self.trials[self.best]


def evaluate(cohort: Cohort, repeats: int, seed: int) -> list[Split]:
    generator = np.random.default_rng(seed)
    splits = []
    for repeat in range(repeats):
        checkpoint(repeat / repeats)
        splits.append(run_split(cohort, draw_training(cohort.events, cohort.people, generator)))
    return splits


def draw_training(events: Flags, people: Integers, generator: np.random.Generator) -> Flags:
    """People are drawn, not curves, so that nobody is on both sides."""
    strata = person_strata(events, people)
    training = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = generator.permutation(np.flatnonzero(strata == stratum))
        training[members[: round(TRAINING_SHARE * len(members))]] = True
    return training[people]


def person_strata(events: Flags, people: Integers) -> Integers:
    """0 for a person whose curves all lack the event, 2 if all have it, and 1 for both, as with one affected hand."""
    share = np.bincount(people, events) / np.bincount(people)
    return (share > 0).astype(np.intp) + (share == 1)


def run_split(cohort: Cohort, is_training: Flags) -> Split:
    training = train(cohort, np.flatnonzero(is_training))
    test_rows = np.flatnonzero(~is_training)
    events = cohort.events[test_rows]
    trials = {}
    for variant, features in describe(cohort.curves[test_rows], training.width, training.template).items():
        tuning = training.tunings[variant]
        probabilities = training.classifiers[variant].probabilities(features, tuning.bandwidth)
        trials[variant] = Trial(events, probabilities, tuning.threshold)
    known = cohort.curves[is_training], cohort.events[is_training]
    rule = PeakRule.learn(*known)
    baseline = Trial(events, rule.probabilities(cohort.curves[test_rows]), rule.threshold(*known))
    return Split(test_rows, trials, baseline, *map(training.chosen, (None, True, False)))
