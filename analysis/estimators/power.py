"""The power of planned tests, and the smallest study that reaches it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.core.progress import checkpoint

LARGEST_STUDY = 10**9


@dataclass(frozen=True)
class Statistic:
    """An estimate's distance from the null hypothesis, and its standard error in truth and under that hypothesis."""

    distance: float
    se: float
    null_se: float
    df: float = np.inf

    def power(self, alpha: float, two_sided: bool) -> float:
        """One-sided, the level is half of `alpha`, as when a confidence limit is compared with a margin."""
        from scipy import stats

        if not self.df > 0:
            return 0.0
        critical, shift = special.stdtrit(self.df, 1 - alpha / 2) * self.null_se / self.se, self.distance / self.se
        shifts = np.array([shift, -shift][: 1 + two_sided])
        tails = special.ndtr(shifts - critical) if self.df > 1e7 else stats.nct.sf(critical, self.df, shifts)
        # Far in a tail, the noncentral t is not computed.
        return float(np.where(np.isnan(tails), shifts > critical, tails).sum().clip(0, 1))


def risk_difference_se(risks: tuple[float, float], sizes: tuple[float, float]) -> float:
    return float(np.sqrt(sum(risk * (1 - risk) / size for risk, size in zip(risks, sizes, strict=True))))


def null_risks(risks: tuple[float, float], sizes: tuple[float, float], gap: float) -> tuple[float, float]:
    """The likeliest risks of which the second exceeds the first by `gap` (Farrington and Manning 1990)."""
    from scipy import optimize

    def score(first: float) -> float:
        held = np.array([first, first + gap])
        return float(np.dot(sizes, (risks - held) / (held * (1 - held))))

    first = optimize.brentq(score, max(0, -gap) + 1e-12, min(1, 1 - gap) - 1e-12, xtol=1e-14)
    return first, first + gap


def design_effect(size: float, icc: float, variation: float) -> float:
    """Of clusters of this mean size, whose sizes have this coefficient of variation (Eldridge et al. 2006)."""
    return 1 + max((variation**2 + 1) * size - 1, 0) * icc


def smallest(is_enough: Callable[[int], bool], least: int = 1) -> int | None:
    """The first whole number that is enough; None beyond any study."""
    low, high = least - 1, least
    while not is_enough(high):
        checkpoint()
        if high > LARGEST_STUDY:
            return None
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    return high


def reaching(power: Callable[[float], float], target: float, start: float, end: float) -> float | None:
    """The value between the two at which the power is the target, if there is one."""
    from scipy import optimize

    checkpoint()
    if not power(start) < target < power(end):
        return None
    return float(optimize.brentq(lambda value: power(value) - target, start, end, xtol=1e-300, rtol=1e-10, maxiter=500))


def rounded_up(value: float) -> int:
    """90 / 0.9 is 100, whatever floating point says."""
    return int(np.ceil(round(value, 8)))
