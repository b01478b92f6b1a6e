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


def between_within(x: np.ndarray, groupings: Sequence[Grouping], count: float) -> np.ndarray:
    """Each column's degrees of freedom, among `count` observations. The first column is the intercept."""
    found, ones = np.full(x.shape[1], np.inf), np.ones((len(x), 1))
    for grouping in groupings:
        levels = _is_between(x, grouping.codes, ones)
        found[levels] = np.minimum(found[levels], grouping.levels - levels.sum())
        if (slopes := grouping.z[:, np.ptp(grouping.z, axis=0) > 0]).size:
            sloping = _is_between(x, grouping.codes, np.hstack([ones, slopes])) & ~levels
            found[sloping] = np.minimum(found[sloping], grouping.levels - np.ceil(sloping.sum() / slopes.shape[1]))
    within, most = np.isinf(found), max(grouping.levels for grouping in groupings)
    found[within] = max(count - most - within.sum(), most - 1)
    return np.maximum(found, 1)


def _is_between(x: np.ndarray, codes: np.ndarray, z: np.ndarray) -> np.ndarray:
    reduced = OneGrouping.reduce(codes, Standardised(z), Standardised(x, np.eye(x.shape[1])), x[:, 0])
    left = reduced.outside.diagonal()[:-1]
    # A slope's column is compared with its variance within groups, which its level's share must not swamp.
    whole = left + (reduced.inside[1:, :-1] ** 2).sum(axis=(0, 2)) if z.shape[1] > 1 else len(x) * x.var(axis=0)
    return np.asarray(left <= MOSTLY_BETWEEN * whole + 1e-12 * np.einsum("ij,ij->j", x, x))
