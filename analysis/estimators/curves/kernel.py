"""The Nadaraya–Watson estimate of P(event | curve) with a Gaussian kernel, and its tuning by MCC."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.representations import Distances, Metric

_BANDWIDTHS = 12
"""From half the median distance downwards, each √2 narrower than the last, so each kernel is the last one squared."""
_THRESHOLDS = 100
_NEGLIGIBLE = 1e-18
"""Weights are kept above this, since squaring smaller ones would give subnormal numbers, which are slow."""
_BLOCK_CELLS = 60_000
_SCALE_CURVES = 150


@dataclass(frozen=True)
class Tuning:
    bandwidth: float
    threshold: float
    mcc: float
    mse: float
    """Both scores are those of the validation curves."""

    @property
    def merit(self) -> tuple[float, float]:
        """The higher MCC wins, and the lower MSE breaks a tie."""
        return round(self.mcc, 9), -self.mse


class KernelClassifier:
    def __init__(self, features: Floats, events: Flags, metric: Metric) -> None:
        self.features, self.events = features, events
        self.distances = Distances(features, metric)
        self._outcomes = np.column_stack([events, np.ones(len(events))]).astype(np.float32)
        self._sample = np.arange(0, len(events), -(-len(events) // _SCALE_CURVES))

    def probabilities(self, queries: Floats, bandwidth: float) -> Floats:
        blocks = [
            self._estimates(self.distances.squared(queries[rows]), bandwidth, 1) for rows in self._blocks(queries)
        ]
        return np.concatenate(blocks, axis=1)[0]

    def tune(self, people: Integers) -> Tuning:
        """Each person in turn is the validation set, estimated from everyone else."""
        widest = (float(np.median(self._sampled_distances())) or 1.0) / 2
        blocks = []
        for rows in self._blocks(self.features):
            squared = self.distances.squared(self.features[rows])
            squared[people[rows, None] == people] = np.inf
            blocks.append(self._estimates(squared, widest, _BANDWIDTHS))
        estimates = np.concatenate(blocks, axis=1)
        errors = np.mean((estimates - self.events) ** 2, axis=1)
        tunings = [
            Tuning(widest / 2 ** (rank / 2), _middle_of_best(mccs), float(mccs.max()), float(errors[rank]))
            for rank, mccs in enumerate(_mcc_at_thresholds(estimates, self.events))
        ]
        return max(tunings, key=lambda tuning: tuning.merit)

    def distances_by_agreement(self) -> tuple[Floats, Floats]:
        """A sample of the distances between curves of the same class, and between curves of different classes."""
        distances = self._sampled_distances()
        agree = self.events[self._sample, None] == self.events
        distinct = self._sample[:, None] != np.arange(len(self.events))
        return distances[agree & distinct], distances[~agree]

    def _sampled_distances(self) -> Floats:
        return np.sqrt(self.distances.squared(self.features[self._sample]))

    def _blocks(self, queries: Floats) -> list[slice]:
        size = max(8, _BLOCK_CELLS // len(self.features))
        return [slice(start, start + size) for start in range(0, len(queries), size)]

    def _estimates(self, squared: Floats, widest: float, count: int) -> Floats:
        checkpoint()
        # With the nearest curve at weight 1, the ratio is unchanged and cannot underflow to 0/0.
        squared -= squared.min(axis=1, keepdims=True)
        squared *= -0.5 / widest**2
        weights = np.exp(squared.clip(np.log(_NEGLIGIBLE), 0, out=squared).astype(np.float32))
        sums = np.empty((count, len(squared), 2), np.float32)
        for rank in range(count):
            if rank:
                np.square(weights, out=weights)
                weights += _NEGLIGIBLE
            np.matmul(weights, self._outcomes, out=sums[rank])
        return np.divide(sums[..., 0], sums[..., 1], dtype=np.float64)


def mcc(true_positives: Floats | float, false_positives: Floats | float, events: int, others: int) -> Floats:
    """Matthews' correlation; 0 where every curve is put in the same class."""
    positives = true_positives + false_positives
    margins = positives * (events + others - positives) * events * others
    return (true_positives * others - false_positives * events) / np.sqrt(np.maximum(margins, 1))


def _mcc_at_thresholds(estimates: Floats, events: Flags) -> Floats:
    """[bandwidth, threshold], for thresholds of 0.01 to 0.99."""
    bins = np.minimum(estimates * _THRESHOLDS, _THRESHOLDS - 1).astype(np.intp)
    cells = bins + _THRESHOLDS * (events + 2 * np.arange(len(estimates))[:, None])
    counts = np.bincount(cells.ravel(), minlength=2 * _THRESHOLDS * len(estimates)).reshape(-1, 2, _THRESHOLDS)
    at_or_above = counts[..., :0:-1].cumsum(axis=2, dtype=np.float64)[..., ::-1]
    return mcc(at_or_above[:, 1], at_or_above[:, 0], int(events.sum()), int((~events).sum()))


def _middle_of_best(mccs: Floats) -> float:
    best = np.flatnonzero(mccs >= mccs.max() - 1e-12)
    return (int(best[len(best) // 2]) + 1) / _THRESHOLDS
