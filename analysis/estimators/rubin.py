"""Rubin's rules, with Barnard and Rubin's (1999) degrees of freedom and the D1 test of Li and others (1991)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, inverse, row_quadratic
from analysis.estimators.fit import Degrees, Test


@dataclass(frozen=True, eq=False)
class Pooling:
    # Imputations by parameters.
    estimates: Floats
    # The mean of their covariances.
    within: Floats
    # The degrees of freedom that complete data would have.
    complete_df: float
    # Or each contrast's own, as between groups.
    complete: Degrees | None = None

    @property
    def count(self) -> int:
        return len(self.estimates)

    @cached_property
    def between(self) -> Floats:
        return np.atleast_2d(np.cov(self.estimates, rowvar=False))

    @cached_property
    def total(self) -> Floats:
        return self.within + (1 + 1 / self.count) * self.between

    def missing_share(self, contrasts: Floats) -> Floats:
        """The share of each contrast's variance that is due to the missing values."""
        return 1 - row_quadratic(contrasts, self.within) / row_quadratic(contrasts, self.total)

    def missing_information(self, contrasts: Floats) -> Floats:
        share, df = self.missing_share(contrasts), self.df(contrasts)
        return share + (1 - share) * 2 / (df + 3)

    def monte_carlo_error(self, contrasts: Floats) -> Floats:
        """The SD of each estimate over other seeds."""
        return np.sqrt(np.maximum(row_quadratic(contrasts, self.between), 0) / self.count)

    def df(self, contrasts: Floats) -> Floats:
        share = self.missing_share(contrasts)
        complete = self.complete_df if self.complete is None else self.complete.df(contrasts)
        return _within_complete(share**2 / (self.count - 1), share, complete)

    def test(self, contrasts: Floats, coefficients: Floats) -> Test:
        count, values = len(contrasts), contrasts @ coefficients
        precision = inverse(contrasts @ self.within @ contrasts.T)
        rise = (1 + 1 / self.count) * np.vdot(precision, contrasts @ self.between @ contrasts.T) / count
        share, draws = rise / (1 + rise), count * (self.count - 1)
        if count == 1:
            inverse_df = share**2 / draws
        elif draws > 4:
            inverse_df = 1 / (4 + (draws - 4) * (1 + (1 - 2 / draws) / max(rise, 1e-12)) ** 2)
        else:
            inverse_df = 2 * share**2 / (draws * (1 + 1 / count))
        statistic = values @ precision @ values / (count * (1 + rise))
        complete = self.complete.test(contrasts, coefficients).denominator_df if self.complete else self.complete_df
        return Test(float(statistic), count, float(_within_complete(inverse_df, share, complete)))


def _within_complete(inverse_df: Any, share: Any, complete: Any) -> Any:
    observed = (1 - 2 / (complete + 3)) * complete * (1 - share)
    return 1 / np.maximum(inverse_df + 1 / observed, 1e-12)
