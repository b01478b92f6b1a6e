"""Wald intervals of σ and of correlations, built on the scale where they are symmetric."""

from typing import Any

import numpy as np

from analysis.estimators.distributions import Z95
from analysis.results.table import STYLE

MARGINS = np.array([0, -Z95, Z95])


def interval_cells(figures: np.ndarray, style: str) -> dict[str, Any]:
    return {**dict(zip(("estimate", "low", "high"), figures, strict=True)), STYLE: style}


def sd_limits(sd: float, log_error: float) -> np.ndarray:
    return np.array([sd, *(sd * np.exp(MARGINS[1:] * log_error))])
