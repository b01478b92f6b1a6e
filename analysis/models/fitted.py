"""Inference from any fitted model: estimates of linear combinations, and joint tests."""

from dataclasses import dataclass, replace
from typing import Generic, Self

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.design.groups import Clusters
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats, determined, inverse, row_quadratic
from analysis.estimators.distributions import critical_value, two_sided_p
from analysis.estimators.fit import Degrees, Test
from analysis.estimators.links import LOGIT
from analysis.estimators.rubin import Pooling
from analysis.models.family import Family, Fitted
from analysis.models.outcome import Outcome
from analysis.models.spec import ErrorKind, ModelSpec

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
class Errors:
    """Where a model's standard errors come from."""

    kind: ErrorKind
    covariance: Floats
    # Infinite for z and chi-square tests. With `degrees`, each contrast has its own.
    df: float
    degrees: Degrees | None = None
    clusters: Clusters | None = None
    # The data chose them, not the user.
    automatic: bool = False


@dataclass(frozen=True, eq=False)
class FittedModel(Generic[Fitted]):
    """A contrast is a row over the design's columns, which bears on `equation`, or over all the fit's parameters."""

    # With the powers that were searched for.
    spec: ModelSpec
    design: Design
    outcome: Outcome
    fit: Fitted
    errors: Errors
    equation: int = 0
    # Where the fit is pooled over imputations.
    pooling: Pooling | None = None

    @property
    def family(self) -> Family[Fitted]:
        return self.spec.family

    @property
    def coefficients(self) -> Floats:
        """For the columns of `design.matrix`."""
        return self.fit.coefficients[self._places]

    @property
    def _places(self) -> slice:
        width = self.design.matrix.shape[1]
        return slice(self.equation * width, (self.equation + 1) * width)

    @cached_property
    def _equations(self) -> list[Self]:
        return [replace(self, outcome=one, equation=at) for at, one in enumerate(self.outcome.equations())]

    @property
    def equations(self) -> list[Self]:
        """The model as each of its equations reads: itself, where it has only one."""
        return self._equations or [self]

    @property
    def predicted(self) -> list[Self]:
        """The model as it predicts each category of its outcome: itself, where it predicts one number."""
        return [replace(self, outcome=one) for one in self.outcome.shares()] or [self]

    @property
    def uses_t(self) -> bool:
        return self.errors.degrees is not None or bool(np.isfinite(self.errors.df))

    @property
    def is_comparable(self) -> bool:
        """Whether its likelihood can test it against other models."""
        return self.fit.comparable and self.errors.kind == "model"

    @property
    def has_aic(self) -> bool:
        """AIC needs independent rows and a true likelihood, but bears an unequal spread."""
        return self.fit.comparable and self.errors.kind in ("model", "robust")

    def rows(self, profile: Profile, count: int) -> Floats:
        """The design's rows for `count` patients, also where the profile gives them all the same values."""
        return np.broadcast_to(self.design.rows(profile), (count, len(self.coefficients)))

    def placed(self, contrasts: Floats) -> Floats:
        """As rows over all the parameters."""
        if contrasts.shape[1] == len(self.fit.coefficients):
            return contrasts
        placed = np.zeros((len(contrasts), len(self.fit.coefficients)))
        placed[:, self._places] = contrasts
        return placed

    def in_every_equation(self, contrasts: Floats) -> Floats:
        return np.vstack([replace(self, equation=index).placed(contrasts) for index in range(self.fit.equations)])

    def values(self, contrasts: Floats) -> Floats:
        contrasts = self.placed(contrasts)
        values = contrasts @ self.fit.coefficients
        if self.fit.undetermined is not None:
            values = np.where(determined(contrasts, self.fit.undetermined), values, np.nan)
        return values

    def estimate(self, contrasts: Floats) -> Estimates:
        """For tables. Curves take `wald`, since a profile costs several fits for each contrast."""
        wald = self.wald(contrasts)
        if self.fit.profiled is None or self.errors.kind != "model":
            return wald
        profiled = np.full((len(contrasts), 3), np.nan)
        for index in np.flatnonzero(wald.se > 0):
            profiled[index] = self._profile(contrasts[index])
        return Estimates(wald.value, wald.se, wald.df, *profiled.T)

    @cached_property
    def _profiles(self) -> dict[tuple[str, ...], tuple[float, float, float]]:
        """The same contrast stands in several tables, and each profile costs about ten fits."""
        return {}

    def _profile(self, contrast: Floats) -> tuple[float, float, float]:
        assert self.fit.profiled is not None
        key = tuple(f"{entry + 0:.12g}" for entry in contrast)
        if key not in self._profiles:
            self._profiles[key] = self.fit.profiled.profile(self.placed(np.array([key], np.float64))[0])
        return self._profiles[key]

    def wald(self, contrasts: Floats) -> Estimates:
        return self.delta(self.values(contrasts), contrasts)

    def delta(self, values: Floats, gradients: Floats) -> Estimates:
        """Inference on functions of the parameters, from their gradients."""
        gradients = self.placed(gradients)
        variances = row_quadratic(gradients, self.errors.covariance)
        se = np.where(np.isnan(values), np.nan, np.sqrt(np.maximum(variances, 0)))
        df = np.full(len(values), self.errors.df, np.float64)
        if self.errors.degrees is not None and (se > 0).any():
            df[se > 0] = self.errors.degrees.df(gradients[se > 0])
            se[np.isnan(df)] = np.nan
        margin = critical_value(df) * se
        return Estimates(values, se, df, values - margin, values + margin, two_sided_p(values / se, df))

    def as_logits(self, risks: Floats, gradients: Floats) -> Estimates:
        return self.delta(LOGIT.predictor(risks), gradients / (risks * (1 - risks)))

    def joint_test(self, columns: NDArray[np.intp]) -> Test:
        """Wald's test that these columns have no effect, in any equation."""
        contrasts = np.zeros((len(columns), len(self.coefficients)))
        contrasts[np.arange(len(columns)), columns] = 1
        return self.wald_test(self.in_every_equation(contrasts))

    def wald_test(self, contrasts: Floats) -> Test:
        """That these contrasts are all zero: F where the model has degrees of freedom."""
        contrasts = self.placed(contrasts)
        values, count = self.values(contrasts), len(contrasts)
        involved = np.flatnonzero(contrasts.any(axis=0))
        part = contrasts[:, involved]
        try:
            chi2 = float(values @ inverse(part @ self.errors.covariance[np.ix_(involved, involved)] @ part.T) @ values)
        except np.linalg.LinAlgError:
            # A robust covariance has no more rank than there are clusters.
            chi2 = np.nan
        if not self.uses_t:
            return Test(chi2, count)
        if self.errors.degrees is None or np.isnan(chi2):
            return Test(chi2 / count, count, self.errors.df)
        return self.errors.degrees.test(contrasts, self.fit.coefficients)


def with_own_errors(spec: ModelSpec, design: Design, outcome: Outcome, fit: Fitted) -> FittedModel[Fitted]:
    return FittedModel(spec, design, outcome, fit, Errors("model", fit.covariance, fit.residual_df, fit.degrees))
