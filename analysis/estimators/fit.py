"""What every estimator's result is read as, so that inference and model building are written once."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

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


class Degrees(Protocol):
    """Degrees of freedom that depend on what is estimated, as Satterthwaite's do."""

    def df(self, contrasts: Floats) -> Floats:
        """For each row. NaN where the data do not measure its variance."""

    def test(self, contrasts: Floats, coefficients: Floats) -> Test: ...


class Profiled(Protocol):
    """A likelihood that is profiled, in place of Wald's approximation."""

    def profile(self, contrast: Floats) -> tuple[float, float, float]:
        """The limits of the 95% interval, and p."""

    def ratio_statistic(self, contrasts: Floats) -> float: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Fit:
    # One for each column of the design, equation after equation, with a zero for an intercept that the model lacks.
    # Any others that predictions need, such as thresholds, follow.
    coefficients: Floats
    covariance: Floats
    # NaN for a method that has none.
    loglik: float
    # For such a method, that of the working model whose estimates it shares or starts from: it ranks forms.
    working_loglik: float = np.nan
    # The number of observations: the sum of the frequency weights.
    n: float
    # The number of coefficients that the columns of the matrix allow.
    rank: int
    # A basis of the directions that the data leave undetermined: see `algebra.determined`.
    undetermined: Floats | None = None
    converged: bool = True
    # The rows predicted without error. The estimates that exist are those of the other rows.
    separated: NDArray[np.bool_] | None = None
    equations: int = 1
    # The parameters that AIC counts beyond `rank`, such as variances.
    nuisance: int = 0
    # False for a restricted or penalised likelihood, which says nothing of models with other terms, and for none.
    comparable: bool = True
    degrees: Degrees | None = None
    profiled: Profiled | None = None

    @property
    def residual_df(self) -> float:
        """The degrees of freedom of t and F tests; infinite where tests are z and chi-square."""
        return np.inf

    @property
    def inverse_information(self) -> Floats:
        """The bread of a sandwich: `covariance`, unless that is already one."""
        return self.covariance

    @property
    def parameters(self) -> int:
        return self.rank + self.nuisance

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
    wide, square = np.zeros(len(kept)), np.zeros((len(kept), len(kept)))
    wide[kept], square[np.ix_(kept, kept)] = coefficients, covariance
    return wide, square
