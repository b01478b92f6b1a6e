"""Linear discriminant analysis: the clinical baselines, and the step that adds age and sex to the curves' verdict."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.scores import mcc
from analysis.estimators.roc import roc_curve


@dataclass(frozen=True)
class Discriminant:
    """Its probabilities move one way with each feature, and exist even under separation."""

    centre: Floats
    slopes: Floats
    intercepts: Floats
    threshold: float = np.nan

    @classmethod
    def learn(cls, features: Floats, labels: Integers) -> "Discriminant":
        centre, counts = features.mean(axis=0), np.bincount(labels)
        spread = np.where(np.ptp(features, axis=0) > 0, features.std(axis=0), np.inf)
        scaled = (features - centre) / spread
        means = np.eye(len(counts))[labels].T @ scaled / counts[:, None]
        residuals, size = scaled - means[labels], features.shape[1]
        # A small ridge, since a feature may be constant within each class.
        within = (residuals.T @ residuals + (size - 1 + 1e-6) * np.eye(size)) / len(labels)
        slopes = np.linalg.solve(within, means.T)
        rule = cls(centre, slopes / spread[:, None], np.log(counts) - np.vecdot(means, slopes.T) / 2)
        return (
            rule if len(counts) > 2 else replace(rule, threshold=_best_cut(rule.probabilities(features)[:, 1], labels))
        )

    def probabilities(self, features: Floats) -> Floats:
        scores = (features - self.centre) @ self.slopes + self.intercepts
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


def _best_cut(probabilities: Floats, labels: Integers) -> float:
    """Halfway between the two probabilities that the cut with the highest MCC separates."""
    roc = roc_curve(probabilities, labels.astype(float), (labels == 0).astype(float))
    best = mcc(roc.true_positives, roc.false_positives, int(labels.sum()), int(np.sum(labels == 0)))[:-1].argmax()
    return float(roc.scores[max(best - 1, 0) : best + 1].mean())
