"""DeLong's test of two areas under ROC curves that were drawn on the same patients."""

import numpy as np

from analysis.estimators.algebra import Floats
from analysis.estimators.roc import Roc
from analysis.progress import checkpoint


def placements(roc: Roc, scores: Floats, y: Floats) -> Floats:
    """For each patient, the share of those with the other outcome whom the score puts in the right order."""
    checkpoint()
    order, positions = np.argsort(scores), np.empty(len(scores), np.intp)
    # Searching in order is several times as fast.
    positions[order] = np.searchsorted(roc.scores, scores[order])
    of_events, of_others = roc.placements()
    return np.where(y == 1, of_events[positions], of_others[positions])


def difference_se(first: Floats, second: Floats, y: Floats) -> float:
    """From the `placements` of two scores."""
    sides = (first - second)[y == 1], (first - second)[y == 0]
    return np.sqrt(sum(gaps.var(ddof=1) / len(gaps) if len(gaps) > 1 else np.nan for gaps in sides))
