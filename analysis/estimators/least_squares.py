"""Ordinary least squares."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, gram, independent_columns, inverse
from analysis.estimators.fit import Fit, Test, widened


@dataclass(frozen=True, eq=False, kw_only=True)
class LeastSquaresFit(Fit):
    residuals: Floats
    residual_sum: float
    # (X'WX)⁻¹
    unscaled_covariance: Floats

    @property
    def residual_df(self) -> float:
        return self.n - self.rank

    def against(self, reduced: Fit) -> Test:
        df = self.rank - reduced.rank
        growth = np.expm1(2 * (self.loglik - reduced.loglik) / self.n)
        return Test(max(0.0, growth * self.residual_df / df) if df else np.nan, df, self.residual_df)


def fit_least_squares(
    x: Floats, y: Floats, weights: Floats | None = None, cross: Floats | None = None
) -> LeastSquaresFit:
    """`weights` are frequencies, and `cross` is X'WX where it is at hand. A duplicate column gets a zero."""
    cross = gram(x, weights) if cross is None else cross
    kept, null = independent_columns(cross)
    coefficients, unscaled = widened(np.zeros(kept.sum()), inverse(cross[np.ix_(kept, kept)]), kept)
    residuals = y
    # The second pass fits the first one's residuals, and wins back the digits that the normal equations lose.
    for _ in range(2):
        checkpoint()
        step = unscaled @ (x.T @ (residuals if weights is None else weights * residuals))
        coefficients, residuals = coefficients + step, residuals - x @ step
    n, rank = len(y) if weights is None else float(weights.sum()), int(kept.sum())
    residual_sum = residuals @ (residuals if weights is None else weights * residuals)
    return LeastSquaresFit(
        coefficients=coefficients,
        covariance=unscaled * (residual_sum / (n - rank) if n > rank else np.nan),
        loglik=float(-n / 2 * (np.log(2 * np.pi * residual_sum / n) + 1)),
        n=n,
        rank=rank,
        # As in R, AIC and BIC count the residual variance.
        nuisance=1,
        undetermined=None if kept.all() else null,
        residuals=residuals,
        residual_sum=float(residual_sum),
        unscaled_covariance=unscaled,
    )
