"""The patients needed to develop a prediction model (Riley et al., Stat Med 2019, parts I and II)."""

import numpy as np
from scipy import special

from analysis.estimators.distributions import critical_value
from analysis.estimators.power import LARGEST_STUDY, rounded_up, smallest

SHRINKAGE, OPTIMISM, RISK_MARGIN, RELATIVE_MARGIN = 0.9, 0.05, 0.05, 0.1
# The residual degrees of freedom that give the residual SD to within 10%.
DF_FOR_SD = 234


def largest_r2(share: float, timed: bool) -> float:
    """Of Cox and Snell, where this share of patients has the event."""
    null = share * np.log(share) + (-share if timed else (1 - share) * np.log1p(-share))
    return float(-np.expm1(2 * null))


def r2_from_auc(auc: float, share: float) -> float:
    """Where the score is normal, with the same spread, in those with the event and in those without."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(81)
    gap = np.sqrt(2) * special.ndtri(auc)

    def gain(own: float) -> float:
        logits = special.logit(own) + gap * (nodes + gap / 2)
        return float(own * (special.log_expit(logits) @ weights / weights.sum() - np.log(own)))

    return float(-np.expm1(-2 * (gain(share) + gain(1 - share))))


def for_events(parameters: int, r2: float, largest: float, share: float) -> list[int]:
    """For little shrinkage, for little optimism, and for a precise overall risk."""
    shrinkages = SHRINKAGE, r2 / (r2 + OPTIMISM * largest)
    sizes = [parameters / ((shrinkage - 1) * np.log1p(-r2 / shrinkage)) for shrinkage in shrinkages]
    return [*map(rounded_up, sizes), rounded_up((1.96 / RISK_MARGIN) ** 2 * share * (1 - share))]


def for_measurement(parameters: int, r2: float, variation: float | None) -> list[int]:
    """The same two, for a precise residual SD and, given the outcome's SD over its mean, for a precise mean."""

    def shrinks_little(n: int) -> bool:
        apparent = (r2 * (n - parameters - 1) + parameters) / (n - 1)
        return bool(1 + (parameters - 2) / (n * np.log1p(-apparent)) >= SHRINKAGE)

    def has_precise_mean(n: int) -> bool:
        return bool(critical_value(n - parameters - 1) * (variation or 0) * np.sqrt((1 - r2) / n) <= RELATIVE_MARGIN)

    # Just above the number of parameters, the apparent R² is nearly 1 and the estimate of shrinkage means nothing.
    shrunk = smallest(shrinks_little, 2 * parameters + 2) or LARGEST_STUDY
    mean = [smallest(has_precise_mean, parameters + 2) or LARGEST_STUDY] if variation else []
    return [shrunk, rounded_up(1 + parameters * (1 - r2) / OPTIMISM), DF_FOR_SD + parameters, *mean]
