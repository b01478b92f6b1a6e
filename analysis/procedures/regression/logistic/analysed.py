"""A logistic fit with all that is costly to derive from it. It is kept while only the display's options change."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.core.memory import cached_property
from analysis.core.pieces import rowwise
from analysis.core.progress import checkpoint
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats, row_quadratic
from analysis.estimators.links import LINKS
from analysis.estimators.patterns import Patterns, find_patterns
from analysis.estimators.roc import Roc, roc_curve
from analysis.models.families.logistic import LOGISTIC
from analysis.models.fitted import FittedModel

# Of ΔX² or ΔD.
POOR_FIT = 4.0


@dataclass(frozen=True, eq=False)
class Analysed:
    model: FittedModel[Any]
    risks: Floats
    roc: Roc
    # Of the rows that are not separated, whose places in the sample are `rows`. Each pattern is a point of `members`.
    patterns: Patterns
    members: Members
    rows: np.ndarray

    @cached_property
    def expected_poor(self) -> float:
        return self.patterns.expected_beyond(POOR_FIT)


def analyse(model: FittedModel[Any]) -> Analysed:
    risks, weights, y = LOGISTIC.risks(model), model.design.sample.frequencies, model.outcome.values
    clusters = model.errors.clusters
    roc = roc_curve(risks, weights * y, weights * (1 - y), clusters.codes if clusters else None)
    checkpoint(0.2)
    return Analysed(model, risks, roc, *_patterns(model, risks))


def _probit_curvature(predictor: Floats) -> Floats:
    return LINKS["probit"].derivatives(predictor, np.ones(1))[2]


def _patterns(model: FittedModel[Any], risks: Floats) -> tuple[Patterns, Members, np.ndarray]:
    sample, x, y, weights = (
        model.design.sample,
        model.design.matrix,
        model.outcome.values,
        model.design.sample.frequencies,
    )
    rows = np.arange(len(sample))
    if (separated := model.fit.separated) is not None:
        rows = rows[~separated]
        sample, x, y, weights, risks = sample.take(rows), x[rows], y[rows], weights[rows], risks[rows]
    members, events = sample.members, weights * y
    spread, predictor = row_quadratic(x, model.fit.covariance), x @ model.coefficients
    if shared := find_patterns(x):
        first, pattern = shared
        members = replace(members, owner=pattern)
        weights, events = (np.bincount(pattern, counts).astype(np.float64) for counts in (weights, events))
        risks, spread, predictor = risks[first], spread[first], predictor[first]
    if model.spec.link == "logit":
        return Patterns(weights, events, risks, weights * risks * (1 - risks) * spread), members, rows
    # The probit's covariance comes from the observed information, which depends on the outcome.
    with_event, without = (rowwise(_probit_curvature, side * predictor) for side in (1, -1))
    return (
        Patterns(weights, events, risks, (events * with_event + (weights - events) * without) * spread),
        members,
        rows,
    )
