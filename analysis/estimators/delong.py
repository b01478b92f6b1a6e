"""DeLong's test of two areas under ROC curves that were drawn on the same patients."""

import numpy as np

from analysis.core.pieces import distinct, gathered, rowwise
from analysis.estimators.algebra import Floats
from analysis.estimators.roc import Roc


def placements(roc: Roc, scores: Floats, y: Floats) -> Floats:
    """For each patient, the share of those with the other outcome whom the score puts in the right order."""
    first, ranks = distinct(scores)
    # Searching in order is several times as fast.
    positions = gathered(rowwise(roc.scores.searchsorted, gathered(scores, first)), ranks)
    of_events, of_others = roc.placements()
    return rowwise(lambda at, outcomes: np.where(outcomes == 1, of_events[at], of_others[at]), positions, y)


def difference_se(first: Floats, second: Floats, y: Floats) -> float:
    """From the `placements` of two scores."""
    sides = (first - second)[y == 1], (first - second)[y == 0]
    return np.sqrt(sum(gaps.var(ddof=1) / len(gaps) if len(gaps) > 1 else np.nan for gaps in sides))
