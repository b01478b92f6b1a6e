"""The figures that a linear model's diagnostics share."""

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.residuals import outliers
from analysis.core.memory import cached_property
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats, largest
from analysis.estimators.influence import Influence, measure_influence
from analysis.estimators.least_squares import LeastSquaresFit
from analysis.models.fitted import FittedModel

MOST_EXTREME = 10
INFLUENTIAL = 0.5
# Plots that are drawn once for each variable, or need sorting, show a sample of the rows of larger data.
MOST_SHOWN = 5_000


class Diagnosis:
    def __init__(self, model: FittedModel[LeastSquaresFit]) -> None:
        self.model, self.design, self.outcome, self.fit = model, model.design, model.outcome, model.fit

    @property
    def residual_sd(self) -> float:
        return float(np.sqrt(self.fit.residual_sum / self.fit.residual_df))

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
        found = self.influence
        rows = np.union1d(np.flatnonzero(found.cook > INFLUENTIAL), outliers(found.studentised, self.fit.residual_df))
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
