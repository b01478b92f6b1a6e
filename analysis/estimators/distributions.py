"""Tail areas and quantiles, from scipy.special: scipy.stats takes four times as long to import."""

from typing import Any

import numpy as np
from scipy import special

Z95 = float(special.ndtri(0.975))


def two_sided_p(statistic: Any, df: Any = np.inf) -> Any:
    """The p of a t statistic, or of a z statistic where `df` is infinite."""
    return 2 * special.stdtr(df, -np.abs(statistic))


def critical_value(df: Any = np.inf) -> Any:
    """The half-width of a 95% interval, in standard errors."""
    return special.stdtrit(df, 0.975)


def chi2_p(statistic: Any, df: Any) -> Any:
    return np.where(np.asarray(df) > 0, special.chdtrc(df, np.maximum(statistic, 0)), np.nan)[()]


def f_p(statistic: float, df: float, denominator_df: float) -> float:
    if np.isinf(denominator_df):
        return float(chi2_p(statistic * df, df))
    return float(special.fdtrc(df, denominator_df, max(statistic, 0)))
