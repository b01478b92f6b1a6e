"""The clinical baseline: a cut-off on peak force."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.curves import Flags, Floats
from analysis.estimators.curves.kernel import mcc
from analysis.estimators.roc import roc_curve


@dataclass(frozen=True)
class PeakRule:
    """Linear discriminant analysis, whose probability moves one way with the peak and exists even under separation."""

    middle: float
    slope: float
    log_prior_odds: float

    @classmethod
    def learn(cls, curves: Floats, events: Flags) -> "PeakRule":
        peaks = curves.max(axis=1)
        with_event, without = peaks[events].mean(), peaks[~events].mean()
        variance = np.mean((peaks - np.where(events, with_event, without)) ** 2) or peaks.var()
        slope = (with_event - without) / variance if variance else 0.0
        return cls((with_event + without) / 2, slope, np.log(events.sum() / (~events).sum()))

    def probabilities(self, curves: Floats) -> Floats:
        return (1 + np.tanh((self.log_prior_odds + self.slope * (curves.max(axis=1) - self.middle)) / 2)) / 2

    def threshold(self, curves: Floats, events: Flags) -> float:
        """Halfway between the two probabilities that the cut with the highest MCC separates."""
        roc = roc_curve(self.probabilities(curves), events.astype(float), (~events).astype(float))
        best = mcc(roc.true_positives, roc.false_positives, int(events.sum()), int((~events).sum()))[:-1].argmax()
        return float(roc.scores[max(best - 1, 0) : best + 1].mean())
