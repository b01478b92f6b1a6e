"""A logistic fit with all that is costly to derive from it. It is kept while only the display's options change."""

from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.model.design import model_design
from analysis.blocks.model.regression import Regression, fitted_risks
from analysis.core.pieces import rowwise
from analysis.core.progress import checkpoint, stage
from analysis.data.table import Table
from analysis.design.matrix import Product
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats, row_quadratic
from analysis.estimators.firth import Firth
from analysis.estimators.fit import Test
from analysis.estimators.links import LINKS
from analysis.estimators.patterns import Patterns, find_patterns
from analysis.estimators.roc import Roc, roc_curve
from analysis.procedures.regression.logistic.fitting import fit_design, read_rows
from analysis.procedures.regression.logistic.options import LogisticOptions


@dataclass(frozen=True, eq=False)
class Analysed:
    model: Regression
    firth: Firth | None
    # Likelihood-ratio tests assume that the model's variance is right, so robust and scaled errors go without.
    has_ratio_tests: bool
    risks: Floats
    roc: Roc
    # Of the rows that are not separated, whose places in the sample are `rows`. Each pattern is a point of `members`.
    patterns: Patterns
    members: Members
    rows: np.ndarray

    def ratio_tests(self, columns: dict[Product, np.ndarray]) -> dict[Product, Test]:
        """The likelihood-ratio test of each set of columns: penalised, for Firth's fit."""
        if not self.has_ratio_tests:
            return {}
        model, sets = self.model, list(columns.values())
        if self.firth:
            identity = np.eye(len(model.coefficients))
            return {term: Test(self.firth.ratio_statistic(identity[one]), len(one)) for term, one in columns.items()}
        return dict(zip(columns, model.tests_without(sets), strict=True))


def analyse(table: Table, options: LogisticOptions) -> Analysed:
    sample, outcome = read_rows(table, options)
    with stage(0.1, 0.4):
        design = model_design(sample, options.terms, options.variables, outcome)
    with stage(0.4, 0.8):
        model, firth = fit_design(design, outcome, options)
    risks, weights = fitted_risks(model), model.design.sample.frequencies
    roc = roc_curve(risks, weights * outcome.values, weights * (1 - outcome.values))
    checkpoint(0.9)
    return Analysed(model, firth, options.errors == "model", risks, roc, *_patterns(model, risks))


def _probit_curvature(predictor: Floats) -> Floats:
    return LINKS["probit"].derivatives(predictor, np.ones(1))[2]


def _patterns(model: Regression, risks: Floats) -> tuple[Patterns, Members, np.ndarray]:
    sample, x, y, weights = (
        model.design.sample,
        model.design.matrix,
        model.outcome.values,
        model.design.sample.frequencies,
    )
    rows = np.arange(len(sample))
    if (separated := model.separated) is not None:
        rows = rows[~separated]
        sample, x, y, weights, risks = sample.take(rows), x[rows], y[rows], weights[rows], risks[rows]
    members, events = sample.members, weights * y
    spread, predictor = row_quadratic(x, model.fit.covariance), x @ model.coefficients
    if shared := find_patterns(x):
        first, pattern = shared
        members = replace(members, owner=pattern)
        weights, events = (np.bincount(pattern, counts).astype(np.float64) for counts in (weights, events))
        risks, spread, predictor = risks[first], spread[first], predictor[first]
    if model.outcome.scale == "logit":
        return Patterns(weights, events, risks, weights * risks * (1 - risks) * spread), members, rows
    # The probit's covariance comes from the observed information, which depends on the outcome.
    with_event, without = (rowwise(_probit_curvature, side * predictor) for side in (1, -1))
    return (
        Patterns(weights, events, risks, (events * with_event + (weights - events) * without) * spread),
        members,
        rows,
    )
