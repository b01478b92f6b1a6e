"""A linear model, with the figures that its diagnostics share."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.design import model_design
from analysis.blocks.model.outcome import Outcome, read_outcome
from analysis.blocks.model.regression import Regression, fit_regression
from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.data.table import Table
from analysis.design.matrix import Design
from analysis.design.sample import Members, select_sample
from analysis.estimators.algebra import Floats, largest
from analysis.estimators.distributions import two_sided_p
from analysis.estimators.influence import Influence, hc3_covariance, measure_influence
from analysis.estimators.least_squares import LeastSquaresFit
from analysis.procedures.regression.linear.options import LinearOptions

MOST_EXTREME = 10
INFLUENTIAL = 0.5
# Plots that are drawn once for each variable, or need sorting, show a sample of the rows of larger data.
MOST_SHOWN = 5_000


@dataclass(frozen=True, eq=False, kw_only=True)
class LinearModel(Regression):
    fit: LeastSquaresFit

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(self.fit.residual_sum / self.fit.residual_df))

    @cached_property
    def total_sum(self) -> float:
        return float(self.outcome.values.var() * self.fit.n)

    @property
    def is_exact(self) -> bool:
        """What is left in the residuals is only rounding."""
        return self.fit.residual_sum < 1e-20 * self.total_sum

    @cached_property
    def fitted(self) -> Floats:
        return self.outcome.values - self.fit.residuals

    @cached_property
    def influence(self) -> Influence:
        return measure_influence(self.design.matrix, self.fit)

    @cached_property
    def extremes(self) -> dict[str, NDArray[np.intp]]:
        """For each measure, the most extreme rows, the worst first."""
        found = self.influence
        measures = {"cook": found.cook, "residual": np.abs(found.standardised), "leverage": found.leverage}
        return {key: largest(values, MOST_EXTREME) for key, values in measures.items()}

    @cached_property
    def unusual(self) -> NDArray[np.intp]:
        """Rows with a high Cook's distance, or a residual that is an outlier by Bonferroni's test."""
        found, count = self.influence, len(self.fitted)
        suspects = np.flatnonzero((found.cook > INFLUENTIAL) | (np.abs(found.studentised) > 2.5))
        p = two_sided_p(found.studentised[suspects], self.fit.residual_df - 1)
        rows = suspects[(found.cook[suspects] > INFLUENTIAL) | (p * count < 0.05)]
        return rows[np.argsort(-found.cook[rows], kind="stable")]

    @cached_property
    def shown(self) -> NDArray[np.intp]:
        count = len(self.fitted)
        if count <= MOST_SHOWN:
            return np.arange(count)
        sampled = np.random.default_rng(0).choice(count, MOST_SHOWN, replace=False)
        return np.unique(np.concatenate([sampled, *self.extremes.values()]))

    @cached_property
    def shown_members(self) -> Members:
        return self.design.sample.members.take(self.shown)


def fit_model(table: Table, options: LinearOptions) -> LinearModel:
    sample = select_sample(table, options, options.model_variables())
    outcome = read_outcome(sample, options.outcome, options.scale)
    return fit_design(model_design(sample, options.terms, options.variables, outcome), outcome, options.robust)


def fit_design(design: Design, outcome: Outcome, robust: bool) -> LinearModel:
    model = LinearModel(**vars(fit_regression(design, outcome)))
    if not robust:
        return model
    alone = np.flatnonzero(np.isnan(model.influence.standardised))
    if len(alone) and not model.is_exact:
        raise Refusal(
            msg(
                "Robust errors do not exist here, because row {row} alone sets a coefficient. Merge its category "
                "with another, or use ordinary errors.",
                row=int(design.sample.table.rows[alone[0]]) + 1,
            )
        )
    return replace(model, covariance=hc3_covariance(model.design.matrix, model.fit, model.influence.leverage))
