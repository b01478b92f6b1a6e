"""Inference from any fitted model: estimates of linear combinations, and joint tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from analysis.blocks.model.outcome import Outcome
from analysis.core.text import Message
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats, determined, inverse, row_quadratic
from analysis.estimators.distributions import critical_value, two_sided_p
from analysis.estimators.fit import Test

# Values, with their lower and upper limits.
Limits = tuple[Floats, Floats, Floats]


@dataclass(frozen=True, eq=False)
class Estimates:
    """One entry for each contrast, NaN where the estimate does not exist. Intervals are at 95%."""

    value: Floats
    se: Floats
    df: Floats
    low: Floats
    high: Floats
    p: Floats

    def limits(self, as_ratios: bool) -> Limits:
        if as_ratios:
            return np.exp(self.value), np.exp(self.low), np.exp(self.high)
        return self.value, self.low, self.high


@dataclass(frozen=True, eq=False)
class FittedModel:
    design: Design
    outcome: Outcome
    # For the columns of `design.matrix`. A model without an intercept has a zero in its place.
    coefficients: Floats
    covariance: Floats
    # Infinite for z and chi-square tests; a function gives each row of contrasts its own (Satterthwaite).
    df: float | Callable[[Floats], Floats] = np.inf
    # The denominator degrees of freedom of a joint test, where `df` is a function.
    joint_df: Callable[[Floats], float] | None = None
    undetermined: Floats | None = None
    has_intercept: bool = True
    # How to read this model's effects, such as "subject-specific": a note under the tables that hold them.
    caveat: Message | None = None
    # A contrast's interval and p from the profile likelihood, in place of Wald's.
    profile: Callable[[Floats], tuple[float, float, float]] | None = None

    @property
    def uses_t(self) -> bool:
        return callable(self.df) or bool(np.isfinite(self.df))

    def values(self, contrasts: Floats) -> Floats:
        values = contrasts @ self.coefficients
        if self.undetermined is not None:
            values = np.where(determined(contrasts, self.undetermined), values, np.nan)
        return values

    def estimate(self, contrasts: Floats) -> Estimates:
        """For tables. Curves take `wald`, since a profile costs several fits for each contrast."""
        wald = self.wald(contrasts)
        if self.profile is None:
            return wald
        profiled = np.full((len(contrasts), 3), np.nan)
        for index in np.flatnonzero(wald.se > 0):
            profiled[index] = self.profile(contrasts[index])
        return Estimates(wald.value, wald.se, wald.df, *profiled.T)

    def wald(self, contrasts: Floats) -> Estimates:
        return self.delta(self.values(contrasts), contrasts)

    def delta(self, values: Floats, gradients: Floats) -> Estimates:
        """Inference on functions of the coefficients, from their gradients."""
        se = np.where(np.isnan(values), np.nan, np.sqrt(np.maximum(row_quadratic(gradients, self.covariance), 0)))
        df = np.full(len(values), np.inf if callable(self.df) else self.df)
        if callable(self.df) and (se > 0).any():
            df[se > 0] = self.df(gradients[se > 0])
        margin = critical_value(df) * se
        return Estimates(values, se, df, values - margin, values + margin, two_sided_p(values / se, df))

    def joint_test(self, columns: np.ndarray) -> Test:
        """Wald's test that these coefficients are all zero: F where the model has degrees of freedom."""
        contrasts = np.eye(len(self.coefficients))[columns]
        values, count = self.values(contrasts), len(columns)
        try:
            chi2 = float(values @ inverse(self.covariance[np.ix_(columns, columns)]) @ values)
        except np.linalg.LinAlgError:
            # A robust covariance has no more rank than there are clusters.
            chi2 = np.nan
        if not self.uses_t:
            return Test(chi2, count)
        if self.joint_df is not None:
            return Test(chi2 / count, count, self.joint_df(contrasts))
        return Test(chi2 / count, count, float(self.wald(contrasts).df.min()))
