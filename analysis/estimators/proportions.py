"""Intervals for one proportion, and for the difference and the ratio of two."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.fit import Test


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float

    @classmethod
    def difference(cls, value: float, variance: float) -> "Estimate":
        half = Z95 * np.sqrt(variance) if variance > 0 else np.nan
        return cls(value, np.maximum(value - half, -1), np.minimum(value + half, 1))

    @classmethod
    def ratio(cls, value: float, log_variance: float) -> "Estimate":
        factor = np.exp(Z95 * np.sqrt(log_variance)) if 0 < log_variance < np.inf else np.nan
        return cls(value, value / factor, value * factor)


def wilson(events: Any, trials: Any, z: float = Z95) -> tuple[Any, Any]:
    """Wilson's 95% score interval."""
    trials = np.asarray(trials, np.float64)
    middle = events + z**2 / 2
    half = z * np.sqrt(events * (trials - events) / trials + z**2 / 4)
    return np.maximum((middle - half) / (trials + z**2), 0), np.minimum((middle + half) / (trials + z**2), 1)


def clopper_pearson(events: float, trials: float) -> tuple[float, float]:
    """The exact 95% interval."""
    low = special.betaincinv(events, trials - events + 1, 0.025) if events else 0.0
    return low, special.betaincinv(events + 1, trials - events, 0.975) if events < trials else 1.0


def newcombe(shares: tuple[float, float], sizes: tuple[float, float], z: float = Z95) -> Estimate:
    """The first share minus the second, with Newcombe's (1998) interval, which joins their Wilson intervals."""
    both, trials = np.array(shares), np.array(sizes)
    low, high = wilson(both * trials, trials, z)
    (down, other_down), (up, other_up), gap = both - low, high - both, both[0] - both[1]
    return Estimate(gap, gap - np.hypot(down, other_up), gap + np.hypot(up, other_down))


def newcombe_p(shares: tuple[float, float], sizes: tuple[float, float]) -> float:
    """The level at which that interval reaches zero."""
    inside, outside = 0.0, 38.0
    for _ in range(40):
        gap = newcombe(shares, sizes, z := (inside + outside) / 2)
        inside, outside = (inside, z) if gap.low <= 0 <= gap.high else (z, outside)
    return float(2 * special.ndtr(-inside))


def effective_trials(shares: Floats, errors: Floats, sizes: Floats) -> Floats:
    """How many trials would give estimates between 0 and 1 these standard errors (Korn and Graubard 1998).

    A quarter of an event joins both variances, as in Agresti and Coull's interval: with few events an error can be
    close to zero by chance, and with none the trials are the patients.
    """
    sizes = np.maximum(sizes, 2)
    return (shares * (1 - shares) + 0.25 / sizes) / (errors**2 * sizes / (sizes - 1) + 0.25 / sizes**2)


def shares_test(shares: Floats, trials: Floats) -> Test:
    """Pearson's test that they are equal: on effective trials, it is Rao and Scott's (1992)."""
    common = np.average(shares, weights=trials)
    spread = common * (1 - common)
    return Test(float(trials @ (shares - common) ** 2 / spread) if spread > 1e-12 else np.nan, len(shares) - 1)


def share_ratio(events: float, size: float, other_events: float, other_size: float) -> Estimate:
    """With Katz's interval or, where a cell is empty, Koopman's (1984) score interval."""
    first, second = np.divide([events, other_events], [size, other_size])
    if 0 < first < 1 and 0 < second < 1:
        return Estimate.ratio(first / second, (1 - first) / events + (1 - second) / other_events)
    if not events + other_events:
        return Estimate(np.nan, np.nan, np.nan)
    # The score statistic falls as the ratio rises, so both limits are found by halving, on the log scale.
    logs = np.zeros(2)
    for step in 16 / 2.0 ** np.arange(44):
        ratio, total = np.exp(logs), events + other_events
        linear = ratio * (size + other_events) + events + other_size
        fitted = 2 * total / (linear + np.sqrt(np.maximum(linear**2 - 4 * ratio * (size + other_size) * total, 0)))
        variance = ratio * fitted * ((1 - ratio * fitted) / size + ratio * (1 - fitted) / other_size)
        excess = first - ratio * second - np.array([Z95, -Z95]) * np.sqrt(np.maximum(variance, 1e-300))
        logs += step * np.sign(excess)
    low, high = np.exp(logs)
    return Estimate(first / second, low if events else 0.0, high if other_events else np.inf)
