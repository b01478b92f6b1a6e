"""The ordinary fit that starts a model of grouped rows, and finds any separation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import compose
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats, gram, independent_columns
from analysis.estimators.counts import fit_poisson
from analysis.estimators.fit import Fit, widened
from analysis.estimators.logistic import fit_binary
from analysis.models.counted import Count
from analysis.models.outcome import Outcome
from analysis.models.separation import separation_notice


@dataclass(frozen=True, eq=False)
class Start:
    """The rows that are not predicted without error, and the columns that still differ among them."""

    sample: Sample
    x: np.ndarray
    y: np.ndarray
    kept: np.ndarray
    fit: Fit
    undetermined: np.ndarray | None = None
    separated: np.ndarray | None = None

    def widened(self, coefficients: Floats, covariance: Floats) -> dict[str, Any]:
        """The fields of a `Fit` over all the design's columns, and any parameters that follow the coefficients."""
        more = len(coefficients) - int(self.kept.sum())
        coefficients, covariance = widened(coefficients, covariance, np.pad(self.kept, (0, more), constant_values=True))
        return {
            "coefficients": coefficients,
            "covariance": covariance,
            "n": self.sample.frequencies.sum(),
            "rank": len(self.kept),
            "undetermined": None if self.undetermined is None else np.pad(self.undetermined, ((0, more), (0, 0))),
            "separated": self.separated,
        }


def whole_start(design: Design, outcome: Outcome, fit: Fit) -> Start:
    return Start(design.sample, design.matrix, outcome.values, np.ones(len(design.gram), bool), fit)


def logistic_start(design: Design, outcome: Outcome) -> Start:
    x, y = design.matrix, outcome.values
    fit = fit_binary(x, y, design.sample.weights)
    if fit.separated is None:
        return whole_start(design, outcome, fit)
    if fit.separated.all():
        raise Refusal(compose("{finding}", finding=separation_notice(design, outcome, fit).finding))
    rows = ~fit.separated
    kept, undetermined = independent_columns(gram(x[rows]))
    sample, x, y = design.sample.take(rows), x[np.ix_(rows, kept)], y[rows]
    return Start(sample, x, y, kept, fit_binary(x, y, sample.weights), undetermined, fit.separated)


def count_start(design: Design, outcome: Outcome) -> Start:
    assert isinstance(outcome, Count)
    x, y, offset = design.matrix, outcome.values, np.log(outcome.times)
    fit = fit_poisson(x, y, design.sample.frequencies, offset)
    if fit.separated is None:
        return whole_start(design, outcome, fit)
    rows = ~fit.separated
    kept, undetermined = independent_columns(gram(x[rows]))
    sample, x, y = design.sample.take(rows), x[np.ix_(rows, kept)], y[rows]
    return Start(sample, x, y, kept, fit_poisson(x, y, sample.frequencies, offset[rows]), undetermined, fit.separated)
