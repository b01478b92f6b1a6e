"""The ordinary fit that starts a model of grouped rows, and finds any separation."""

from collections.abc import Callable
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
    fit = fit_binary(design.matrix, outcome.values, design.sample.weights)
    if fit.separated is not None and fit.separated.all():
        raise Refusal(compose("{finding}", finding=separation_notice(design, outcome, fit).finding))
    return _unseparated(design, outcome, fit, lambda x, sample, own: fit_binary(x, own.values, sample.weights))


def count_start(design: Design, outcome: Outcome) -> Start:
    def poisson(x: Floats, sample: Sample, own: Outcome) -> Fit:
        assert isinstance(own, Count)
        return fit_poisson(x, own.values, sample.frequencies, np.log(own.times))

    return _unseparated(design, outcome, poisson(design.matrix, design.sample, outcome), poisson)


def _unseparated(design: Design, outcome: Outcome, fit: Fit, refit: Callable[[Floats, Sample, Outcome], Fit]) -> Start:
    if fit.separated is None:
        return whole_start(design, outcome, fit)
    rows = ~fit.separated
    kept, undetermined = independent_columns(gram(design.matrix[rows]))
    sample, x, outcome = design.sample.take(rows), design.matrix[np.ix_(rows, kept)], outcome.take(rows)
    return Start(sample, x, outcome.values, kept, refit(x, sample, outcome), undetermined, fit.separated)
