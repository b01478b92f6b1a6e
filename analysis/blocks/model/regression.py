"""Ordinary linear and binary fits behind one interface, for model building."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.outcome import Outcome
from analysis.core.errors import Refusal
from analysis.core.pieces import rowwise
from analysis.core.text import msg
from analysis.design.matrix import Design, Product
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit, Test
from analysis.estimators.least_squares import fit_least_squares
from analysis.estimators.links import LINKS
from analysis.estimators.logistic import BinaryFit, Likelihood, logliks_without


@dataclass(frozen=True, eq=False, kw_only=True)
class Regression(FittedModel):
    fit: Fit

    @property
    def separated(self) -> np.ndarray | None:
        """The rows predicted without error, where there are any."""
        return self.fit.separated if isinstance(self.fit, BinaryFit) else None

    def tests_without(self, dropped: list[np.ndarray]) -> list[Test]:
        """The model against itself without each set of columns: partial F, or the likelihood-ratio test."""
        if not isinstance(self.fit, BinaryFit):
            return list(map(self.joint_test, dropped))
        design, outcome = self.design, self.outcome
        likelihood = Likelihood(design.matrix, outcome.values, design.sample.weights, LINKS[outcome.scale])
        statistics = np.maximum(2 * (self.fit.loglik - logliks_without(likelihood, self.fit, dropped)), 0)
        return [Test(float(chi2), len(columns)) for chi2, columns in zip(statistics, dropped, strict=True)]


def as_model(design: Design, outcome: Outcome, fit: Fit) -> Regression:
    return Regression(
        design, outcome, fit.coefficients, fit.covariance, fit.residual_df, undetermined=fit.undetermined, fit=fit
    )


def fit_regression(design: Design, outcome: Outcome) -> Regression:
    weights = design.sample.weights
    if outcome.is_binary:
        return as_model(design, outcome, outcome.fit(design.matrix, weights))
    fit = fit_least_squares(design.matrix, outcome.values, weights, design.gram)
    if fit.residual_df < 1:
        raise Refusal(msg("This model has as many coefficients as rows ({n}). Use fewer terms.", n=round(fit.n)))
    return as_model(design, outcome, fit)


def fitted_risks(model: Regression) -> Floats:
    """A separated row's risk is its own outcome. Rounding keeps ties that are exact in theory, in any row order."""
    risks = rowwise(lambda x: model.outcome.natural(np.round(x @ model.coefficients, 11)), model.design.matrix)
    return risks if model.separated is None else np.where(model.separated, model.outcome.values, risks)


def testable_terms(design: Design) -> list[Product]:
    """The terms that have columns and are not part of an interaction."""
    return [term for term in design.terms if len(design.columns[term]) and not design.containing(term)]


def term_tests(model: Regression) -> dict[Product, Test]:
    terms = testable_terms(model.design)
    return dict(zip(terms, model.tests_without([model.design.columns[term] for term in terms]), strict=True))
