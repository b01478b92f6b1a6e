"""Between-within degrees of freedom for the fixed effects of a mixed model (Schluchter and Elashoff 1990).

A column that the groups' own levels and slopes reproduce is estimated from the groups, not from the rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.estimators.fit import Test
from analysis.estimators.grouping import Standardised
from analysis.estimators.mixed.one_grouping import OneGrouping
from analysis.estimators.mixed.satterthwaite import wald_f_test
from analysis.estimators.mixed.structure import Grouping

# The share of a column's variance within groups below which it is judged as one between them.
MOSTLY_BETWEEN = 0.05


@dataclass(frozen=True)
class BetweenWithin:
    parameters: np.ndarray
    """Each one's degrees of freedom. A contrast has the fewest of those that it involves."""
    covariance: np.ndarray

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        return np.asarray(np.where(contrasts != 0, self.parameters, np.inf).min(axis=1))

    def test(self, contrasts: np.ndarray, coefficients: np.ndarray) -> Test:
        return wald_f_test(contrasts, coefficients, self.covariance, float(self.df(contrasts).min()))


@dataclass(frozen=True)
class Strata:
    """For each column, the independent units that inform it (groups, or rows within them) and the df left."""

    units: np.ndarray
    df: np.ndarray

    def as_f(self, ratio: Test, columns: np.ndarray) -> Test:
        """The likelihood ratio of these columns, as the F that it would be in a regression on their units.

        In a balanced design that is the exact test of the analysis of variance.
        """
        fewest = columns[self.df[columns].argmin()]
        df = float(self.df[fewest])
        return Test(float(np.expm1(ratio.statistic / self.units[fewest]) * df / ratio.df), ratio.df, df)


def between_within(x: np.ndarray, groupings: Sequence[Grouping], count: float) -> np.ndarray:
    """Each column's degrees of freedom, among `count` observations. The first column is the intercept."""
    return strata_of(x, groupings, count).df


def strata_of(x: np.ndarray, groupings: Sequence[Grouping], count: float) -> Strata:
    (units, df), ones = np.full((2, x.shape[1]), np.inf), np.ones((len(x), 1))

    def informed(columns: np.ndarray, groups: int, spent: float) -> None:
        fewer = columns & (groups - spent < df)
        units[fewer], df[fewer] = groups, groups - spent

    for grouping in groupings:
        levels = _is_between(x, grouping.codes, ones)
        informed(levels, grouping.levels, levels.sum())
        if (slopes := grouping.z[:, np.ptp(grouping.z, axis=0) > 0]).size:
            sloping = _is_between(x, grouping.codes, np.hstack([ones, slopes])) & ~levels
            informed(sloping, grouping.levels, np.ceil(sloping.sum() / slopes.shape[1]))
    within, most = np.isinf(df), max(grouping.levels for grouping in groupings)
    df[within] = max(count - most - within.sum(), most - 1)
    units[within] = df[within] + within.sum()
    return Strata(units, np.maximum(df, 1))


def _is_between(x: np.ndarray, codes: np.ndarray, z: np.ndarray) -> np.ndarray:
    reduced = OneGrouping.reduce(codes, Standardised(z), Standardised(x, np.eye(x.shape[1])), x[:, 0])
    left = reduced.outside.diagonal()[:-1]
    # A slope's column is compared with its variance within groups, which its level's share must not swamp.
    whole = left + (reduced.inside[1:, :-1] ** 2).sum(axis=(0, 2)) if z.shape[1] > 1 else len(x) * x.var(axis=0)
    return np.asarray(left <= MOSTLY_BETWEEN * whole + 1e-12 * np.einsum("ij,ij->j", x, x))
