"""Repeated, stratified 60/40 splits: learn everything on the first part, then score the second."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.discriminant import Discriminant
from analysis.estimators.curves.scores import Trial
from analysis.estimators.curves.training import Cohort, Variant, describe, train
from analysis.estimators.distributions import critical_value
from analysis.estimators.roc import score_limits

TRAINING_SHARE = 0.6
_OVERLAP = 1 - TRAINING_SHARE
"""The correlation between two splits' scores, as Nadeau and Bengio (2003) take it."""

# "chosen", "aligned" and "unaligned" are what validation chose among all variants and on each side.
Method = Literal["adjusted", "chosen", "aligned", "unaligned", "peak_adjusted", "peak", "covariates"]


@dataclass(frozen=True)
class Split:
    test_rows: Integers
    trials: dict[Variant, Trial]
    best: Variant
    methods: dict[Method, Trial]

    @property
    def final(self) -> Trial:
        """The method that scores new patients."""
        return self.methods.get("adjusted", self.methods["chosen"])


def evaluate(cohort: Cohort, repeats: int, seed: int) -> list[Split]:
    generator = np.random.default_rng(seed)
    splits = []
    for repeat in range(repeats):
        checkpoint(repeat / repeats)
        splits.append(run_split(cohort, draw_training(cohort.labels, cohort.people, generator)))
    return splits


def draw_training(labels: Integers, people: Integers, generator: np.random.Generator) -> Flags:
    """People are drawn, not curves, so that nobody is on both sides."""
    strata = _person_strata(labels, people)
    training = np.zeros(len(strata), bool)
    for stratum in np.unique(strata):
        members = generator.permutation(np.flatnonzero(strata == stratum))
        training[members[: round(TRAINING_SHARE * len(members))]] = True
    return training[people]


def _person_strata(labels: Integers, people: Integers) -> Integers:
    """By each person's lowest and highest class, which differ where one hand is affected."""
    low, high = np.full(people.max() + 1, labels.max()), np.zeros(people.max() + 1, np.intp)
    np.minimum.at(low, people, labels)
    np.maximum.at(high, people, labels)
    return low * (labels.max() + 1) + high


def run_split(cohort: Cohort, is_training: Flags) -> Split:
    training = train(cohort, np.flatnonzero(is_training))
    test_rows = np.flatnonzero(~is_training)
    labels = cohort.labels[test_rows]
    trials = {}
    for variant, features in describe(cohort.curves[test_rows], training.width, training.template).items():
        tuning = training.tunings[variant]
        probabilities = training.classifiers[variant].probabilities(features, tuning.bandwidth)
        trials[variant] = Trial(labels, probabilities, tuning.threshold)

    def baseline(*columns: Floats) -> Trial:
        features = np.column_stack(columns)
        rule = Discriminant.learn(features[is_training], cohort.labels[is_training])
        return Trial(labels, rule.probabilities(features[test_rows]), rule.threshold)

    peaks, chosen = cohort.curves.max(axis=1), trials[training.chosen()]
    methods: dict[Method, Trial] = {
        "chosen": chosen,
        "aligned": trials[training.chosen(aligned=True)],
        "unaligned": trials[training.chosen(aligned=False)],
        "peak": baseline(peaks),
    }
    if (covariates := cohort.covariates) is not None:
        adjusted = Trial(labels, *training.adjusted(chosen.probabilities, covariates[test_rows]))
        methods = {"adjusted": adjusted, **methods}
        methods |= {"peak_adjusted": baseline(peaks, covariates), "covariates": baseline(covariates)}
    return Split(test_rows, trials, training.chosen(), methods)


def auc_interval(auc: float, events: float, others: float, repeats: int) -> Floats:
    """Newcombe's limits for a mean over splits, from the numbers of people. Splits share them, so more add little."""
    share = (1 - TRAINING_SHARE) / (_OVERLAP + (1 - _OVERLAP) / repeats)
    return score_limits(auc, share * events, share * others)


def gain_interval(gains: Floats) -> tuple[float, float]:
    """For the mean over splits of one method's score less another's: the corrected resampled t interval."""
    if len(gains) < 2:
        return np.nan, np.nan
    variance = gains.var(ddof=1) * (1 / len(gains) + _OVERLAP / (1 - _OVERLAP))
    half = critical_value(len(gains) - 1) * np.sqrt(variance) if variance > 0 else np.nan
    return gains.mean() - half, gains.mean() + half


def votes(splits: list[Split], curves: int) -> Integers:
    """[curve, class]: how often each curve was put in each class as a test curve."""
    counts = np.zeros((curves, splits[0].final.probabilities.shape[1]), np.intp)
    for split in splits:
        counts[split.test_rows, split.final.classed] += 1
    return counts
