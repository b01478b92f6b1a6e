"""Tests and measures of association on tables of counts.

A fourfold table has the exposed in its first row and the events in its first column; strata are stacked on axis 0.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.estimators.proportions import Estimate, clopper_pearson, newcombe, share_ratio


def expected_counts(counts: Floats) -> Floats:
    return np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()


def pearson_test(counts: Floats) -> Test:
    """Without continuity correction. No row or column may be empty."""
    expected = expected_counts(counts)
    return Test(float(((counts - expected) ** 2 / expected).sum()), (len(counts) - 1) * (counts.shape[1] - 1))


def _cells(strata: Floats) -> Floats:
    """a, b, c and d, each over the strata that hold both exposed and unexposed."""
    return strata[strata.sum(axis=2).all(axis=1)].reshape(-1, 4).T


def odds_ratio(strata: Floats) -> Estimate:
    """Mantel and Haenszel's, with Robins, Breslow and Greenland's variance. For one stratum that is Woolf's."""
    a, b, c, d = _cells(strata)
    n = a + b + c + d
    above, below, concordant = a * d / n, b * c / n, (a + d) / n
    shares = above / above.sum() + below / below.sum()
    variance = shares @ (concordant / above.sum() + (1 - concordant) / below.sum()) / 2
    return Estimate.ratio(above.sum() / below.sum(), variance)


def risk_ratio(strata: Floats) -> Estimate:
    """Mantel and Haenszel's, with Greenland and Robins's variance. One stratum has `share_ratio`."""
    a, b, c, d = _cells(strata)
    if len(a) == 1:
        return share_ratio(a[0], a[0] + b[0], c[0], c[0] + d[0])
    n = a + b + c + d
    above, below = (a * (c + d) / n).sum(), (c * (a + b) / n).sum()
    return Estimate.ratio(above / below, (((a + b) * (c + d) * (a + c) - a * c * n) / n**2).sum() / (above * below))


def risk_difference(strata: Floats) -> Estimate:
    """Mantel and Haenszel's, with Newcombe's interval on the two weighted risks and their effective sizes."""
    cells = _cells(strata)
    events, sizes = cells[[0, 2]], cells[[0, 2]] + cells[[1, 3]]
    weights = sizes.prod(axis=0) / sizes.sum(axis=0)
    weights /= weights.sum()
    first, second = (events / sizes) @ weights
    effective = 1 / ((1 / sizes) @ weights**2) / _unexplained(events.sum(axis=0), sizes.sum(axis=0))
    return newcombe((first, second), (effective[0], effective[1]))


def _unexplained(events: Floats, sizes: Floats) -> float:
    """The share of the outcome's variance that is left within strata. One more degree of freedom keeps it above 0."""
    total = events.sum() * (1 - events.sum() / sizes.sum()) / (sizes.sum() - 1)
    within = (events @ (1 - events / sizes) + total) / (sizes.sum() - len(sizes) + 1)
    return min(within / total, 1) if total > 0 else 1


def wald_difference(strata: Floats) -> Estimate:
    """The same risk difference with Sato's variance. For one stratum that is Wald's."""
    a, b, c, d = _cells(strata)
    exposed, unexposed = a + b, c + d
    n = exposed + unexposed
    weight = (exposed * unexposed / n).sum()
    value = ((a * unexposed - c * exposed) / n).sum() / weight
    slope = ((exposed**2 * c - unexposed**2 * a + exposed * unexposed * (unexposed - exposed) / 2) / n**2).sum()
    return Estimate.difference(value, (value * slope + ((a * d + b * c) / (2 * n)).sum()) / weight**2)


def exact_odds_ratio(counts: Floats) -> Estimate:
    """The conditional estimate and Cornfield's exact interval, which exists even with an empty cell."""
    from scipy.stats import contingency

    found = contingency.odds_ratio(counts.astype(np.int64))
    return Estimate(found.statistic, *found.confidence_interval())


def linear_association(strata: Floats) -> float:
    """As a z score, within strata (Mantel 1963). Categories are equally spaced."""
    strata = strata[strata.sum(axis=(1, 2)) > 1]
    n, rows, columns = strata.sum(axis=(1, 2)), strata.sum(axis=2), strata.sum(axis=1)
    down, across = (
        np.arange(side.shape[1]) - (side @ np.arange(side.shape[1]) / n)[:, None] for side in (rows, columns)
    )
    variance = np.vecdot(rows, down**2) * np.vecdot(columns, across**2) / (n - 1)
    return float(np.einsum("si,sij,sj->", down, strata, across) / np.sqrt(variance.sum()))


def trend_test(strata: Floats) -> Test:
    """Mantel's test or, for one table with a side of two categories, Cochran and Armitage's."""
    n, is_armitage = strata.sum(), len(strata) == 1 and 2 in strata.shape
    return Test(linear_association(strata) ** 2 * float(n / (n - 1) if is_armitage else 1), 1)


def cochran_mantel_haenszel(strata: Floats) -> Test:
    """General association between rows and columns within strata, for tables of any size."""
    strata = strata[strata.sum(axis=(1, 2)) > 1]
    n = strata.sum(axis=(1, 2))
    rows, columns = strata.sum(axis=2) / n[:, None], strata.sum(axis=1) / n[:, None]
    excess = (strata.sum(axis=0) - (n[:, None] * rows).T @ columns).ravel()
    by_row, by_column = (
        shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :]) for shares in (rows, columns)
    )
    covariance = np.einsum("s,sij,skl->ikjl", n**2 / (n - 1), by_row, by_column, optimize=True)
    variances, axes = np.linalg.eigh(covariance.reshape(len(excess), len(excess)))
    free = variances > 1e-10 * max(variances[-1], 1)
    return Test(float(((excess @ axes[:, free]) ** 2 / variances[free]).sum()), int(free.sum()))


def breslow_day(strata: Floats) -> Test:
    """Whether the strata share one odds ratio, with Tarone's correction."""
    a, b, c, d = _cells(strata[strata.sum(axis=1).all(axis=1)])
    common = odds_ratio(strata).value
    if len(a) < 2 or not 0 < common < np.inf:
        return Test(np.nan, 0)
    # The fitted a solves a quadratic; this form of its root also holds where the odds ratio is 1.
    linear, constant = (d - a) + common * (2 * a + b + c), common * (a + b) * (a + c)
    shift = 2 * constant / (linear + np.sqrt(linear**2 + 4 * (1 - common) * constant)) - a
    variances = 1 / (1 / (a + shift) + 1 / (b - shift) + 1 / (c - shift) + 1 / (d + shift))
    return Test(float((shift**2 / variances).sum() - shift.sum() ** 2 / variances.sum()), len(a) - 1)


def symmetry_test(counts: Floats) -> Test:
    """McNemar's test on paired answers, and Bowker's beyond two categories."""
    above, below = (side[np.triu_indices(len(counts), 1)] for side in (counts, counts.T))
    moved = above + below > 0
    return Test(float(((above - below)[moved] ** 2 / (above + below)[moved]).sum()), int(moved.sum()))


def exact_mcnemar(gained: float, lost: float) -> float:
    return min(1.0, 2 * float(special.betainc(max(gained, lost), min(gained, lost) + 1, 0.5)))


def paired_odds_ratio(gained: float, lost: float) -> Estimate:
    """The ratio of the discordant pairs, with its exact interval."""
    low, high = np.array(clopper_pearson(gained, gained + lost))
    return Estimate(np.divide(gained, lost), low / (1 - low), high / (1 - high))


def paired_answers(first: NDArray[Any], second: NDArray[Any]) -> tuple[Estimate, float]:
    """From each patient's two yes/no answers: how much more often the first is yes, and McNemar's exact p."""
    _, lost, gained, _ = np.bincount((2 * first + second).astype(np.intp), minlength=4)
    return paired_difference(gained, lost, len(first)), exact_mcnemar(gained, lost)


def paired_difference(gained: float, lost: float, pairs: float) -> Estimate:
    """With Bonett and Price's (2012) interval: Wald's, with one more pair that differs in each direction."""
    return replace(wald_paired_difference(gained + 1, lost + 1, pairs + 2), value=(gained - lost) / pairs)


def wald_paired_difference(gained: float, lost: float, pairs: float) -> Estimate:
    return Estimate.difference((gained - lost) / pairs, (gained + lost - (gained - lost) ** 2 / pairs) / pairs**2)
