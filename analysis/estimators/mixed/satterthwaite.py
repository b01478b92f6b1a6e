"""Satterthwaite's degrees of freedom for fixed effects, as in lmerTest (Kuznetsova, Brockhoff and Christensen 2017)."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import inverse
from analysis.estimators.fit import Test


def wald_f_test(contrasts: np.ndarray, coefficients: np.ndarray, covariance: np.ndarray, df: float) -> Test:
    values = contrasts @ coefficients
    return Test(float(values @ inverse(contrasts @ covariance @ contrasts.T) @ values) / len(values), len(values), df)


@dataclass(frozen=True)
class Satterthwaite:
    covariance: np.ndarray
    """Of the coefficients."""
    slopes: np.ndarray
    """Its derivatives along the variance parameters, with σ profiled out."""
    parameter_covariance: np.ndarray
    residual_df: float

    def df(self, contrasts: np.ndarray) -> np.ndarray:
        """The degrees of freedom of each row's t statistic."""
        variances = ((contrasts @ self.covariance) * contrasts).sum(axis=1)
        relative = ((contrasts @ self.slopes) * contrasts).sum(axis=2) / np.where(variances > 0, variances, 1)
        spread = ((self.parameter_covariance @ relative) * relative).sum(axis=0)
        return np.asarray(2 / (spread + 2 / self.residual_df))

    def test(self, contrasts: np.ndarray, coefficients: np.ndarray) -> Test:
        return wald_f_test(contrasts, coefficients, self.covariance, self._joint_df(contrasts))

    def scaled_test(self, contrasts: np.ndarray, coefficients: np.ndarray, covariance: np.ndarray) -> Test:
        """F with Kenward and Roger's (1997) scale and df: Hotelling's exact test, where that applies.

        `slopes` must cover every variance parameter, σ included. `covariance` may be the corrected one.
        """
        whitened = np.linalg.solve(np.linalg.cholesky(contrasts @ self.covariance @ contrasts.T), contrasts)
        slopes, q = whitened @ self.slopes @ whitened.T, len(contrasts)
        traces = slopes.trace(axis1=1, axis2=2)
        a1 = traces @ self.parameter_covariance @ traces
        a2 = np.vdot(slopes, np.tensordot(self.parameter_covariance, slopes, 1))
        b, g = (a1 + 6 * a2) / (2 * q), ((q + 1) * a1 - (q + 4) * a2) / ((q + 2) * a2)
        c1, c2, c3 = b * np.array([g, q - g, q + 2 - g]) / (3 * q + 2 * (1 - g))
        df = 4 + (q + 2) / ((1 - a2 / q) ** 2 * (1 + c1) / ((1 - c2) ** 2 * (1 - c3)) - 1)
        scale = df * (1 - a2 / q) / (df - 2)
        statistic = scale * wald_f_test(whitened, coefficients, covariance, df).statistic
        return Test(float(statistic) if scale > 0 and df > 0 else np.nan, q, float(df))

    def _joint_df(self, contrasts: np.ndarray) -> float:
        """The denominator degrees of freedom of the F test that all the rows are zero (Fai and Cornelius)."""
        axes = np.linalg.eigh(contrasts @ self.covariance @ contrasts.T)[1]
        dfs = self.df(axes.T @ contrasts)
        if np.ptp(dfs) < 1e-4 * dfs[0]:
            return float(dfs.mean())
        if dfs.min() <= 2:
            return 2.0
        mean = (dfs / (dfs - 2)).sum()
        return float(2 * mean / (mean - len(dfs)))
