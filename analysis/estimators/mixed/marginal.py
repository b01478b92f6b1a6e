"""Risks averaged over the random effects: those of a population, not of a typical group."""

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.links import risks_in_place

# The trapezoid rule converges geometrically here, however large the SD: these give seven digits.
WIDEST_STEP, STEP_IN_LOGITS, REACH, MOST_NODES = 0.8, 0.9, 6.0, 500


def marginal_risks(predictors: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The mean risk of logits with these means and variances, then its derivatives with respect to each."""
    sds = np.sqrt(np.maximum(variances, 0))
    count = min(int(REACH * max(1 / WIDEST_STEP, sds.max() / STEP_IN_LOGITS)) + 1, MOST_NODES)
    nodes = np.linspace(-REACH, REACH, 2 * count + 1)
    weights, totals = np.exp(-(nodes**2) / 2), np.zeros((3, len(predictors)))
    for node, weight in zip(nodes, weights / weights.sum(), strict=True):
        checkpoint()
        risks = risks_in_place(predictors + node * sds)
        slopes = weight * (risks - risks**2)
        totals[0] += weight * risks
        totals[1] += slopes
        totals[2] += slopes * (0.5 - risks)
    return totals
