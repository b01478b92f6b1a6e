"""What least squares and the binary models both return, so that model building is written once over them."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import chi2_p, f_p


@dataclass(frozen=True)
class Test:
    """An F test or, where `denominator_df` is infinite, a chi-square test."""

    statistic: float
    df: int
    denominator_df: float = np.inf

    @property
    def p(self) -> float:
        if np.isinf(self.denominator_df):
            return float(chi2_p(self.statistic, self.df))
        return f_p(self.statistic, self.df, self.denominator_df)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    coefficients: Floats
    covariance: Floats
    loglik: float
    # The number of observations: the sum of the frequency weights.
    n: float
    # The number of coefficients that the columns of the matrix allow.
    rank: int
    # A basis of the directions that the data leave undetermined: see `algebra.determined`.
    undetermined: Floats | None = None
    converged: bool = True

    @property
    def residual_df(self) -> float:
        """The degrees of freedom of t and F tests; infinite where tests are z and chi-square."""
        return np.inf

    @property
    def parameters(self) -> int:
        return self.rank

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        return float(np.log(self.n) * self.parameters - 2 * self.loglik)

    def against(self, reduced: "Fit") -> Test:
        """The test of a model nested in this one, fitted on the same rows."""
        return Test(max(0.0, 2 * (self.loglik - reduced.loglik)), self.rank - reduced.rank)


def widened(coefficients: Floats, covariance: Floats, kept: np.ndarray) -> tuple[Floats, Floats]:
    """Estimates of the kept columns, with zeros for the others."""
    placing = np.eye(len(kept))[:, kept]
    return placing @ coefficients, placing @ covariance @ placing.T
