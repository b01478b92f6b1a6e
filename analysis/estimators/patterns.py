"""Goodness of fit and influence by covariate pattern, as in Hosmer and Lemeshow's book."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import binom

from analysis.core.memory import cached_property
from analysis.core.pieces import distinct, rowwise
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, row_blocks
from analysis.estimators.distributions import chi2_p
from analysis.estimators.fit import Test
from analysis.estimators.roc import Roc

# A larger pattern's residual is taken to be normal.
MOST_ENUMERATED = 100
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def find_patterns(x: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]] | None:
    """Each pattern's first row and each row's pattern, or None where all rows differ.

    Rows are compared by a 64-bit hash: sorting the rows themselves would cost more than the fit.
    """
    keys = np.zeros(len(x), np.uint64)
    for rows in row_blocks(x[:, :2]):
        key = keys[rows]
        for column in x[rows].T:
            key ^= (column + 0.0).view(np.uint64)  # adding 0 turns −0 into 0
            key ^= key >> np.uint64(31)
            key *= _MIXER
            key ^= key >> np.uint64(29)
    ordered = np.sort(keys)
    return None if (ordered[1:] != ordered[:-1]).all() else distinct(keys)


@dataclass(frozen=True, eq=False)
class Patterns:
    trials: Floats
    events: Floats
    risk: Floats
    leverage: Floats

    def __len__(self) -> int:
        return len(self.trials)

    @cached_property
    def pearson(self) -> Floats:
        return rowwise(_pearson_residuals, self.trials, self.events, self.risk)

    @cached_property
    def deviance(self) -> Floats:
        return rowwise(_deviance_residuals, self.trials, self.events, self.risk)

    @cached_property
    def _unexplained(self) -> Floats:
        """1 − h. A pattern with a coefficient to itself is fitted exactly, and its diagnostics are 0/0."""
        checkpoint()
        return np.where(self.leverage < 1 - 1e-7, 1 - self.leverage, np.nan)

    @cached_property
    def standardised_pearson(self) -> Floats:
        return self.pearson / np.sqrt(self._unexplained)

    @cached_property
    def delta_chi2(self) -> Floats:
        return self.pearson**2 / self._unexplained

    @cached_property
    def delta_deviance(self) -> Floats:
        return self.deviance**2 / self._unexplained

    def expected_beyond(self, limit: float) -> float:
        """How many patterns would have ΔX² or ΔD above the limit if these risks were the true ones."""

        def chances(trials: Floats, risk: Floats, unexplained: Floats) -> Floats:
            found = np.where(trials > MOST_ENUMERATED, chi2_p(limit, 1), 0.0)
            few = np.flatnonzero(trials <= MOST_ENUMERATED)
            for events in range(int(trials[few].max(initial=-1)) + 1):
                few = few[trials[few] >= events]
                outcome = trials[few], np.full(len(few), float(events)), risk[few]
                squares = np.maximum(_pearson_residuals(*outcome) ** 2, _deviance_residuals(*outcome) ** 2)
                beyond = few[squares > limit * unexplained[few]]
                size, chance = trials[beyond], risk[beyond]
                found[beyond] += binom(size, events) * chance**events * (1 - chance) ** (size - events)
            return found

        return float(rowwise(chances, self.trials, self.risk, self._unexplained).sum())

    @cached_property
    def delta_beta(self) -> Floats:
        return rowwise(lambda chi2, h, rest: chi2 * h / rest, self.delta_chi2, self.leverage, self._unexplained)


def _pearson_residuals(trials: Floats, events: Floats, risk: Floats) -> Floats:
    expected = trials * risk
    return np.where(events == expected, 0, (events - expected) / np.sqrt(expected * (1 - risk)))


def _deviance_residuals(trials: Floats, events: Floats, risk: Floats) -> Floats:
    expected = trials * risk
    squares = _count_deviance(events, expected) + _count_deviance(trials - events, trials - expected)
    return np.copysign(np.sqrt(np.maximum(squares, 0)), events - expected)


def _count_deviance(observed: Floats, expected: Floats) -> Floats:
    return 2 * observed * np.log(np.where(observed > 0, observed / expected, 1))


@dataclass(frozen=True, eq=False)
class RiskGroups:
    highest_risk: Floats
    trials: Floats
    events: Floats
    expected: Floats

    @property
    def hosmer_lemeshow(self) -> Test:
        variances = self.expected * (1 - self.expected / self.trials)
        return Test(float(((self.events - self.expected) ** 2 / variances).sum()), max(0, len(self.trials) - 2))


def risk_groups(roc: Roc, groups: int) -> RiskGroups:
    """Groups of predicted risk cut at Stata's quantiles. The ROC curve holds the risks already sorted."""
    trials = roc.events + roc.others
    starts, lasts = roc.quantile_groups(groups)
    totals = (np.add.reduceat(counts, starts) for counts in (trials, roc.events, trials * roc.scores))
    return RiskGroups(roc.scores[lasts], *totals)
