"""ROC and precision–recall curves, averaged over splits at fixed steps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.scores import Trial

STEPS = np.linspace(0, 1, 201)


@dataclass(frozen=True)
class Operating:
    sensitivity: Floats
    """At each of STEPS, read as 1 − specificity."""
    precision: Floats
    """At each of STEPS, read as recall."""
    area: float


def mean_operating(trials: Sequence[Trial], label: int) -> Operating:
    """Each split has its own bandwidth, so its probabilities are ranked apart and not pooled."""
    sensitivities, precisions, areas = [], [], []
    for trial in trials:
        roc = trial.roc(label)
        hits, alarms, recall = roc.true_positives[::-1], roc.false_positives[::-1], roc.sensitivity[::-1]
        sensitivities.append(np.interp(STEPS, alarms / alarms[-1], recall))
        areas.append(roc.area)
        reached = np.maximum(np.searchsorted(recall, STEPS - 1e-12), 1)
        precisions.append(hits[reached] / (hits + alarms)[reached])
    return Operating(np.mean(sensitivities, axis=0), np.mean(precisions, axis=0), float(np.mean(areas)))
