"""Intervals for one proportion."""

from typing import Any

import numpy as np
from scipy import special

from analysis.estimators.distributions import Z95


def wilson(events: Any, trials: Any) -> tuple[Any, Any]:
    """Wilson's 95% score interval."""
    trials = np.asarray(trials, np.float64)
    middle = events + Z95**2 / 2
    half = Z95 * np.sqrt(events * (trials - events) / trials + Z95**2 / 4)
    return np.maximum((middle - half) / (trials + Z95**2), 0), np.minimum((middle + half) / (trials + Z95**2), 1)


def clopper_pearson(events: float, trials: float) -> tuple[float, float]:
    """The exact 95% interval."""
    low = special.betaincinv(events, trials - events + 1, 0.025) if events else 0.0
    return low, special.betaincinv(events + 1, trials - events, 0.975) if events < trials else 1.0
