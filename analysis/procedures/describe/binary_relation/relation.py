"""One group's outcomes against the measurement: proportions by quantile, and the fits."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.pieces import rowwise
from analysis.core.text import Text
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import critical_value, two_sided_p
from analysis.estimators.fit import Fit
from analysis.estimators.least_squares import fit_least_squares
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import fit_binary
from analysis.estimators.proportions import wilson
from analysis.estimators.roc import Roc, roc_curve


@dataclass(frozen=True, eq=False)
class Quantiles:
    lowest: Floats
    highest: Floats
    mean: Floats
    n: Floats
    events: Floats

    @property
    def interval(self) -> tuple[Floats, Floats]:
        return wilson(self.events, self.n)


@dataclass(frozen=True, eq=False)
class Curve:
    kind: str
    centre: float
    fit: Fit

    def at(self, x: Floats) -> Floats:
        predictor = self.fit.coefficients[0] + self.fit.coefficients[1] * (x - self.centre)
        return predictor if self.kind == "linear" else LINKS[self.kind].risk(predictor)

    def figures(self) -> dict[str, float]:
        (level, slope), se = self.fit.coefficients, np.sqrt(self.fit.covariance[1, 1])
        half, p = critical_value(self.fit.residual_df) * se, two_sided_p(slope / se, self.fit.residual_df)
        return {
            "intercept": level - slope * self.centre,
            "slope": slope,
            "se": se,
            "low": slope - half,
            "high": slope + half,
            "p": p,
        }


@dataclass(frozen=True, eq=False)
class Relation:
    title: Text
    # The group's places in the sample, and its values there.
    rows: NDArray[Any]
    x: Floats
    y: Floats

    @cached_property
    def tally(self) -> Roc:
        """The distinct values in order, with the events and non-events at each."""
        return roc_curve(self.x, self.y, 1 - self.y)

    def quantiles(self, groups: int) -> Quantiles:
        values, events = self.tally.scores, self.tally.events
        n = events + self.tally.others
        starts, lasts = self.tally.quantile_groups(groups)
        total, count, with_event = (np.add.reduceat(each, starts) for each in (n * values, n, events))
        return Quantiles(values[starts], values[lasts], total / count, count, with_event)

    def _fit(self, kind: str, degree: int) -> Fit | None:
        """None where the outcome does not vary, or the measurement predicts it without error."""
        if len(self.tally.scores) <= degree or len(self.y) <= degree + 1 or self.y.min() == self.y.max():
            return None
        powers = rowwise(lambda x: np.vander(x, degree + 1, increasing=True), self.x - self.x.mean())
        fit = fit_binary(powers, self.y, None, LINKS[kind]) if kind in LINKS else fit_least_squares(powers, self.y)
        return fit if fit.converged and fit.undetermined is None else None

    def curve(self, kind: str) -> Curve | None:
        fit = self._fit(kind, 1)
        return Curve(kind, self.x.mean(), fit) if fit else None

    def curvature_p(self, straight: Curve) -> float:
        """The likelihood-ratio test of a squared term."""
        bent = self._fit(straight.kind, 2)
        return bent.against(straight.fit).p if bent else np.nan
