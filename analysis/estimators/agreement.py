"""Agreement between raters: kappa, the intraclass correlation, and limits of agreement."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import Z95
from analysis.estimators.means import Moments
from analysis.estimators.proportions import Estimate

# From this size on, the normal approximation to a limit of agreement is exact to the digits printed.
LARGE_SAMPLE = 100_000

Weighting = Literal["none", "linear", "quadratic"]
Form = Literal["one_way", "agreement", "consistency"]


@dataclass(frozen=True)
class Kappa(Estimate):
    se: float
    # The share of agreement, weighted as kappa is.
    observed: float


def agreement_weights(categories: int, weighting: Weighting) -> Floats:
    gaps = np.abs(np.subtract.outer(np.arange(categories), np.arange(categories))) / (categories - 1)
    return np.eye(categories) if weighting == "none" else 1 - gaps ** (1 if weighting == "linear" else 2)


def _cohen(shares: Floats, weights: Floats) -> tuple[float, float]:
    """Kappa, and n times its variance (Fleiss, Cohen and Everitt 1969)."""
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    chance = rows @ weights @ columns
    kappa = ((weights * shares).sum() - chance) / (1 - chance)
    pulls = weights - np.add.outer(weights @ columns, rows @ weights) * (1 - kappa)
    return kappa, max((shares * pulls**2).sum() - (shares * pulls).sum() ** 2, 0) / (1 - chance) ** 2


def cohen_kappa(counts: Floats, weights: Floats) -> Kappa:
    """From the square table of two raters' answers."""
    n, shares = counts.sum(), counts / counts.sum()
    rows, columns = shares.sum(axis=1), shares.sum(axis=0)
    by_chance, perfect = np.outer(rows, columns), np.diag((rows + columns) / 2)
    return _with_limits(
        lambda mix: _cohen(mix @ np.array([shares, by_chance, perfect]).swapaxes(0, 1), weights),
        n,
        (weights * shares).sum(),
    )


def fleiss_kappa(codes: NDArray[Any], weights: Floats) -> Kappa:
    """From patients by raters, with Gwet's (2008) variance, which holds whatever the agreement."""
    checkpoint()
    n, raters = codes.shape
    tallies = np.stack([(codes == category).sum(axis=1) for category in range(len(weights))], axis=1)
    shares = tallies.mean(axis=0) / raters
    closeness, chance = weights @ shares, shares @ weights @ shares
    # Each patient's agreement, and their part in the agreement expected by chance.
    parts = np.stack([((tallies @ weights) * tallies).sum(axis=1) - raters, tallies @ closeness], axis=1)
    parts /= raters * (raters - 1), raters
    spread, pairs = shares @ closeness**2 - chance**2, raters * (raters - 1) / 2
    among_strangers = (shares @ weights**2 @ shares - chance**2 + 2 * (raters - 2) * spread) / pairs
    means = np.array([parts.mean(axis=0), (chance, chance), (1, chance)])
    covariances = np.array(
        [
            np.cov(parts.T, ddof=0),
            [[among_strangers, 2 * spread / raters], [2 * spread / raters, spread / raters]],
            [[0, 0], [0, spread]],
        ]
    )

    def of_mixture(mix: Floats) -> tuple[float, float]:
        agreement = mix @ means[:, 0]
        kappa = (agreement - chance) / (1 - chance)
        slopes = np.array([1, -2 * (1 - kappa)])
        variance = mix @ (covariances @ slopes @ slopes + (means[:, 0] - agreement) ** 2)
        return kappa, max(variance, 0) / (1 - chance) ** 2

    return _with_limits(of_mixture, n, means[0, 0])


def _with_limits(of_mixture: Callable[[Floats], tuple[float, float]], n: float, observed: float) -> Kappa:
    """A score interval: each limit lies 1.96 of its own standard errors away, as Wilson's do for a proportion.

    `of_mixture` gives kappa and n times its variance for a mixture of the answers observed, answers by chance, and
    perfect agreement. Wald's interval has no width where the raters never differ, or never agree on a rare answer.
    """
    unmixed, *ends = np.eye(3)
    kappa, variance = of_mixture(unmixed)
    limits = []
    for end in ends:
        near, far = 0.0, 1.0
        for _ in range(30):
            middle = (near + far) / 2
            tried, own = of_mixture((1 - middle) * unmixed + middle * end)
            near, far = (middle, far) if n * (tried - kappa) ** 2 <= Z95**2 * own else (near, middle)
        limits.append(of_mixture((1 - far) * unmixed + far * end)[0])
    by_chance = kappa - Z95 * np.sqrt(of_mixture(ends[0])[1] / n)
    low = limits[0] if by_chance > 0 else max(by_chance, -1)
    return Kappa(kappa, low, limits[1], np.sqrt(variance / n), observed)


@dataclass(frozen=True)
class MeanSquares:
    """The two-way analysis of variance of patients by raters."""

    n: int
    raters: int
    between_patients: float
    between_raters: float
    residual: float

    @classmethod
    def of(cls, values: Floats) -> "MeanSquares":
        checkpoint()
        n, raters = values.shape
        of_patients, of_raters = values.mean(axis=1), values.mean(axis=0)
        left = values - of_patients[:, None] - (of_raters - of_raters.mean())
        residual = (left**2).sum() / ((n - 1) * (raters - 1))
        return cls(n, raters, raters * of_patients.var(ddof=1), n * of_raters.var(ddof=1), residual)

    def icc(self, form: Form, averaged: bool) -> Estimate:
        """With McGraw and Wong's (1996) interval. The consistency of the average is Cronbach's alpha."""
        n, k, patients, error = self.n, self.raters, self.between_patients, self.residual
        df, rater_variance = (n - 1.0) * (k - 1), 0.0
        if form == "one_way":
            error, df = (self.between_raters + (n - 1) * error) / n, n * (k - 1)
        elif form == "agreement":
            rater_variance = (self.between_raters - error) / n
            single = (patients - error) / (patients + (k - 1) * error + k * rater_variance)
            a, b = k * single * self.between_raters, (n * (1 + (k - 1) * single) - k * single) * error
            df = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / df)
        scaled = patients / np.array([1, *special.fdtri(n - 1, df, [0.975, 0.025])])
        return Estimate(
            *(
                (scaled - error)
                / (scaled + (0 if averaged else k - 1) * error + (1 if averaged else k) * rater_variance)
            )
        )


def limits_of_agreement(differences: Moments) -> tuple[Estimate, Estimate]:
    """Bland and Altman's mean ± 1.96 SD, each with its exact interval from the non-central t distribution."""
    n = differences.n
    if n < LARGE_SAMPLE:
        near, far = special.nctdtrit(n - 1, Z95 * np.sqrt(n), [0.025, 0.975]) / np.sqrt(n)
    else:
        near, far = Z95 + np.array([-Z95, Z95]) * np.sqrt((1 + Z95**2 / 2) / n)
    lower, upper = (
        differences.mean + differences.sd * np.array(reach) for reach in ((-Z95, -far, -near), (Z95, near, far))
    )
    return Estimate(*lower), Estimate(*upper)
