"""Linear regression, by least squares."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import Term
from analysis.core.text import Text, msg
from analysis.design.matrix import Design, Product
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.folds import assign_folds
from analysis.estimators.elastic_net.path import Path, fit_path
from analysis.estimators.fit import Test
from analysis.estimators.influence import ENOUGH_ROWS, hc3_covariance, koenker_tests, leverage_test
from analysis.estimators.least_squares import LeastSquaresFit, fit_least_squares
from analysis.estimators.subsets import Subsets
from analysis.models.families.responses import MeasuredFamily
from analysis.models.family import ERROR_KEYS, ORDINARY
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import RCommand, RNames
from analysis.models.spec import ModelSpec

SPREAD_LEVEL, LEVERAGE_LEVEL = 0.05, 0.01
# In a group of these sizes, Koenker's test misses a doubled SD about half the time. A smaller one shows no spread.
SMALL_GROUP = 3, 10
MOST_LEVELS = 4


class LinearFamily(MeasuredFamily[LeastSquaresFit]):
    analysis = "linear"
    keys = ERROR_KEYS | {"log_outcome", "robust"}
    penalised_name = msg("linear regression")
    twins = ORDINARY

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> LeastSquaresFit:
        fit = fit_least_squares(design.matrix, outcome.values, design.sample.weights, design.gram)
        if fit.residual_df < 1:
            raise Refusal(msg("This model has as many coefficients as rows ({n}). Use fewer terms.", n=round(fit.n)))
        return fit

    def working(self, design: Design, outcome: Outcome, fit: LeastSquaresFit) -> tuple[Floats, Floats]:
        return fit.residuals, np.ones(len(fit.residuals))

    def bread(self, fit: LeastSquaresFit) -> Floats:
        return fit.unscaled_covariance

    def needs_robust_errors(self, model: FittedModel[LeastSquaresFit]) -> bool:
        if not (tests := spread_tests(model).values()):
            return False
        return (
            any(test.p < SPREAD_LEVEL for test in tests)
            or leverage_test(model.design.matrix, model.fit).p < LEVERAGE_LEVEL
            or has_wide_small_group(model)
        )

    def robust_covariance(self, model: FittedModel[LeastSquaresFit]) -> Floats:
        x, fit, sample = model.design.matrix, model.fit, model.design.sample
        if not sample.is_sampled:
            return hc3_covariance(x, fit, sample.weights)
        roots = np.sqrt(sample.frequencies)
        return hc3_covariance(x * roots[:, None], replace(fit, residuals=fit.residuals * roots), None)

    def measures(self, model: FittedModel[LeastSquaresFit]) -> Iterable[tuple[Text, float]]:
        return (("R²", 1 - model.fit.residual_sum / total_sum(model)),)

    def row_likelihood(
        self, model: FittedModel[LeastSquaresFit], parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        variance = model.fit.residual_sum / random.chisquare(model.fit.residual_df)
        return lambda rows, predictors: -((model.outcome.values[rows] - predictors[0]) ** 2) / (2 * variance)

    def subsets(self, design: Design, outcome: Outcome, spec: ModelSpec, columns: Mapping[Term, Any]) -> Subsets:
        return Subsets(design.matrix, outcome.values, design.sample.weights, columns)

    def path(
        self, design: Design, outcome: Outcome, penalised: NDArray[np.bool_], mix: float, folds: int, seed: int
    ) -> Path:
        x, y = design.matrix[:, 1:], outcome.values
        fold = assign_folds(x, y, folds, seed, stratified=False)
        return fit_path(x, y, fold, binary=False, mix=mix, penalised=penalised)

    def r_command(self, model: FittedModel[LeastSquaresFit], r: RNames) -> RCommand:
        return RCommand(
            f"fit <- lm({r.response} ~ {r.terms}, data = d)",
            df="df.residual(fit)",
            working="model.matrix(fit), residuals(fit)",
            robust="hc3(fit)",
            term_test="F",
            drops_aliases=True,
        )

    def title(self, model: FittedModel[LeastSquaresFit]) -> Text:
        return msg("Linear regression: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[LeastSquaresFit]) -> Iterator[Text]:
        if model.spec.log_outcome:
            yield msg(
                "The natural logarithm of {outcome} was modelled by least-squares linear regression, and effects are "
                "given as ratios of geometric means.",
                outcome=model.outcome.title,
            )
        else:
            yield msg("{outcome} was modelled by least-squares linear regression.", outcome=model.outcome.title)


def total_sum(model: FittedModel[Any]) -> float:
    """Of the outcome's squares, around its mean."""
    values, weights = model.outcome.values, model.design.sample.weights
    return float(np.average((values - np.average(values, weights=weights)) ** 2, weights=weights) * model.fit.n)


def is_exact(model: FittedModel[LeastSquaresFit]) -> bool:
    """What is left in the residuals is only rounding."""
    return model.fit.residual_sum < 1e-20 * total_sum(model)


def spread_tests(model: FittedModel[LeastSquaresFit]) -> dict[Product, Test]:
    """Whether the spread of the residuals changes with each term and, under no term, with the prediction."""
    design, fit = model.design, model.fit
    terms = [term for term in design.terms if len(design.columns[term])]
    if not terms or is_exact(model):
        return {}
    identity = np.eye(len(design.gram))
    directions = {term: identity[design.columns[term]] for term in terms}
    if fit.rank > 2:
        directions[()] = np.append(0, fit.coefficients[1:])[None]
    tests = koenker_tests(design.matrix, design.gram, fit.residuals, design.sample.weights, directions.values())
    return dict(zip(directions, tests, strict=True))


def has_wide_small_group(model: FittedModel[LeastSquaresFit]) -> bool:
    """Whether a small group, half the size of another at most, varies more than ordinary errors suppose.

    The larger of the two errors then serves, as Angrist and Pischke (2009) advise.
    """
    fit, weights = model.fit, model.design.sample.frequencies
    if len(weights) > ENOUGH_ROWS:
        return False
    for coding in model.design.codings.values():
        if coding.is_discrete and len(coding.steps()) <= MOST_LEVELS:
            groups = coding.level_of(coding.observed).astype(np.intp)
            sizes, squares = np.bincount(groups, weights), np.bincount(groups, weights * fit.residuals**2)
            is_small = (sizes >= SMALL_GROUP[0]) & (sizes <= min(SMALL_GROUP[1], sizes.max() / 2))
            if (squares * fit.residual_df > (sizes - 1) * fit.residual_sum)[is_small].any():
                return True
    return False


LINEAR = LinearFamily()
