"""How well probabilities recognise the classes, which are numbered from 0. Of two classes, 1 is the event."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.core.memory import cached_property
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.roc import Roc, roc_curve


class Scores(NamedTuple):
    """With more than two classes, the last three are means over the classes, each against the rest."""

    mcc: float
    mse: float
    sensitivity: float
    specificity: float
    auc: float


@dataclass(frozen=True)
class Trial:
    """One method on one set of curves."""

    labels: Integers
    probabilities: Floats
    """[curve, class]."""
    threshold: float

    @property
    def classed(self) -> Integers:
        return classed(self.probabilities, self.threshold)

    @property
    def targets(self) -> Sequence[int]:
        """The classes to be detected."""
        count = self.probabilities.shape[1]
        return range(count == 2, count)

    def roc(self, label: int) -> Roc:
        events = (self.labels == label).astype(float)
        return roc_curve(self.probabilities[:, label], events, 1 - events)

    def against_the_rest(self, label: int) -> Scores:
        events, positive = self.labels == label, self.classed == label
        return Scores(
            mcc=float(mcc(np.sum(positive & events), np.sum(positive & ~events), events.sum(), np.sum(~events))),
            mse=float(np.mean((self.probabilities[:, label] - events) ** 2)),
            sensitivity=np.sum(positive & events) / events.sum(),
            specificity=np.sum(~positive & ~events) / np.sum(~events),
            auc=self.roc(label).area,
        )

    @cached_property
    def scores(self) -> Scores:
        means = Scores(*np.mean([self.against_the_rest(label) for label in self.targets], axis=0).tolist())
        return means._replace(mcc=multiclass_mcc(self.labels, self.classed))


def classed(probabilities: Floats, threshold: float) -> Integers:
    """Of two classes, the event from the threshold upwards; of more, the likeliest."""
    if probabilities.shape[1] == 2:
        return (probabilities[:, 1] >= threshold).astype(np.intp)
    return probabilities.argmax(axis=1)


def mcc(true_positives: Floats | float, false_positives: Floats | float, events: int, others: int) -> Floats:
    """Matthews' correlation; 0 where every curve is put in the same class."""
    positives = true_positives + false_positives
    margins = 1.0 * positives * (events + others - positives) * events * others
    return (true_positives * others - false_positives * events) / np.sqrt(np.maximum(margins, 1))


def multiclass_mcc(labels: Integers, classed: Integers) -> float:
    """Gorodkin's (2004) extension, which is Matthews' correlation where there are two classes."""
    n, classes = len(labels), max(labels.max(), classed.max()) + 1
    true, said = (np.bincount(each, minlength=classes).astype(float) for each in (labels, classed))
    margins = (n * n - true @ true) * (n * n - said @ said)
    return float((n * np.sum(labels == classed) - true @ said) / np.sqrt(max(margins, 1)))
