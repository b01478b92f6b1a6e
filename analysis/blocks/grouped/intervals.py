"""Wald intervals of σ and of correlations, built on the scale where they are symmetric."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from analysis.estimators.distributions import Z95
from analysis.results.table import STYLE

MARGINS = np.array([0, -Z95, Z95])


def interval_cells(figures: np.ndarray, style: str) -> dict[str, Any]:
    return {**dict(zip(("estimate", "low", "high"), figures, strict=True)), STYLE: style}


def sd_limits(sd: float, log_error: float) -> np.ndarray:
    return np.array([sd, *(sd * np.exp(MARGINS[1:] * log_error))])


def median_ratios(sds: np.ndarray) -> np.ndarray:
    """Between two groups drawn at random, from the SD of the groups' logits or log rates."""
    return np.exp(np.sqrt(2) * ndtri(0.75) * sds)
