"""Everything that is learnt from training curves: the smoothing, the template, and each variant's tuning."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.alignment import karcher_mean, warps_onto
from analysis.estimators.curves.discriminant import Discriminant
from analysis.estimators.curves.kernel import KernelClassifier, Tuning
from analysis.estimators.curves.representations import METRICS, Metric, Representation, coefficients, representations
from analysis.estimators.curves.smoothing import WidthScores, smooth
from analysis.estimators.curves.warps import compose

_TEMPLATE_CURVES = 100
"""More curves than this hardly move the template."""


class Variant(NamedTuple):
    representation: Representation
    metric: Metric
    aligned: bool


@dataclass(frozen=True)
class Cohort:
    curves: Floats
    labels: Integers
    people: Integers
    """Numbered from 0; a person may have several curves."""
    widths: WidthScores
    covariates: Floats | None = None
    """Age and sex, with a row for each curve."""


@dataclass(frozen=True)
class Training:
    width: float
    template: Floats
    classifiers: dict[Variant, KernelClassifier]
    tunings: dict[Variant, Tuning]
    adjustment: Discriminant | None = None
    """From the chosen variant's probabilities and the covariates, where there are any."""

    def chosen(self, aligned: bool | None = None) -> Variant:
        """The variant that validation prefers, among all of them or those on one side."""
        rivals = [each for each in self.tunings if aligned in (None, each.aligned)]
        return max(rivals, key=lambda variant: self.tunings[variant].merit)

    def doubt(self, people: Integers, covariates: Floats) -> float:
        """The share of even odds that, mixed into the probabilities, makes the validation's verdicts likeliest.

        The nearest curves often agree and are wrong. One more such person is assumed, so the share is never zero;
        and another where the covariates' step was learnt on these same people.
        """
        estimates, labels = self.tunings[self.chosen()].estimates, self.classifiers[self.chosen()].labels
        if self.adjustment:
            estimates, _ = self.adjusted(estimates, covariates)
        assumed = 2 if self.adjustment else 1
        shares, own = np.arange(1, 100) / 100, estimates[np.arange(len(labels)), labels]
        mixed = np.outer(1 - shares, own) + shares[:, None] / estimates.shape[1]
        likeliest = shares[np.argmax(np.log(mixed) @ (1 / np.bincount(people)[people]) + assumed * np.log(shares))]
        # By the rule of three, n people cannot show that fewer than 3 verdicts in n are wrong.
        least = 3 / len(np.unique(people)) / (1 - 1 / estimates.shape[1])
        return float(np.clip(least, likeliest, shares[-1]))

    def adjusted(self, probabilities: Floats, covariates: Floats) -> tuple[Floats, float]:
        """The probabilities that allow for the covariates, and their threshold."""
        assert self.adjustment
        return self.adjustment.probabilities(_beside(probabilities, covariates)), self.adjustment.threshold


def train(cohort: Cohort, rows: Integers) -> Training:
    """No curve or label outside `rows` is read, and the template is blind to the labels."""
    curves, labels = cohort.curves[rows], cohort.labels[rows]
    width = cohort.widths.best(rows)
    spread = np.linspace(0, len(rows) - 1, min(len(rows), _TEMPLATE_CURVES)).astype(np.intp)
    template = karcher_mean(smooth(curves[spread], width))
    classifiers = {
        variant: KernelClassifier(features, labels, variant.metric)
        for variant, features in describe(curves, width, template).items()
    }
    tunings = {variant: classifier.tune(cohort.people[rows]) for variant, classifier in classifiers.items()}
    training = Training(width, template, classifiers, tunings)
    if cohort.covariates is None:
        return training
    features = _beside(tunings[training.chosen()].estimates, cohort.covariates[rows])
    return replace(training, adjustment=Discriminant.learn(features, labels))


def _beside(probabilities: Floats, covariates: Floats) -> Floats:
    return np.column_stack([probabilities[:, 1:], covariates])


def describe(curves: Floats, width: float, template: Floats) -> dict[Variant, Floats]:
    """Each variant's features. Training curves, test curves and new patients all go through here."""
    smoothed = smooth(curves, width)
    warps = warps_onto(template, smoothed)
    features: dict[Variant, Floats] = {}
    for representation, functions in representations(smoothed).items():
        for aligned in (False, True):
            projected = coefficients(compose(functions, warps) if aligned else functions)
            features |= {Variant(representation, metric, aligned): projected for metric in METRICS}
    return features
