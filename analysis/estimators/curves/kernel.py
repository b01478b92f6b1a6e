"""The Nadaraya–Watson estimate of P(class | curve) with a Gaussian kernel, and its tuning by MCC."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.representations import Distances, Metric
from analysis.estimators.curves.scores import mcc, multiclass_mcc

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
    estimates: Floats
    """Each training curve's probabilities when it served for validation. Both scores come from them."""

    @property
    def merit(self) -> tuple[float, float]:
        """The higher MCC wins, and the lower MSE breaks a tie."""
        return round(self.mcc, 9), -self.mse


class KernelClassifier:
    def __init__(self, features: Floats, labels: Integers, metric: Metric) -> None:
        self.features, self.labels = features, labels
        self.distances = Distances(features, metric)
        self._outcomes = np.eye(labels.max() + 1, dtype=np.float32)[labels]
        self._sample = np.arange(0, len(labels), -(-len(labels) // _SCALE_CURVES))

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
        errors = np.mean((estimates - self._outcomes) ** 2, axis=(1, 2))
        if estimates.shape[2] == 2:
            cuts = [
                (_middle_of_best(each), each.max()) for each in _mcc_at_thresholds(estimates[..., 1], self.labels == 1)
            ]
        else:
            cuts = [(np.nan, multiclass_mcc(self.labels, each.argmax(axis=1))) for each in estimates]
        tunings = [
            Tuning(widest / 2 ** (rank / 2), threshold, float(score), float(errors[rank]), estimates[rank].copy())
            for rank, (threshold, score) in enumerate(cuts)
        ]
        return max(tunings, key=lambda tuning: tuning.merit)

    def distances_by_agreement(self) -> tuple[Floats, Floats]:
        """A sample of the distances between curves of the same class, and between curves of different classes."""
        distances = self._sampled_distances()
        agree = self.labels[self._sample, None] == self.labels
        distinct = self._sample[:, None] != np.arange(len(self.labels))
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
        sums = np.empty((count, len(squared), self._outcomes.shape[1]), np.float32)
        for rank in range(count):
            if rank:
                np.square(weights, out=weights)
                weights += _NEGLIGIBLE
            np.matmul(weights, self._outcomes, out=sums[rank])
        return sums / np.einsum("rck->rc", sums, dtype=np.float64)[..., None]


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
