"""Tests of terms, and between nested models: by likelihood where it holds, and otherwise with the model's errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, msg
from analysis.design.matrix import Design, Product
from analysis.estimators.algebra import Floats, independent_columns, inverse
from analysis.estimators.fit import Test
from analysis.models.family import RatioTests
from analysis.models.fitted import FittedModel


def testable_terms(design: Design) -> list[Product]:
    """The terms that have columns and are not part of an interaction."""
    return [term for term in design.terms if len(design.columns[term]) and not design.containing(term)]


def ratio_tests(model: FittedModel[Any], dropped: Sequence[NDArray[np.intp]]) -> list[Test] | None:
    """None where there are none. They assume that the model's variance is right, so other errors go without."""
    if model.errors.kind != "model" or model.pooling:
        return None
    if (profiled := model.fit.profiled) is not None:
        identity = np.eye(len(model.coefficients))
        sets = (model.in_every_equation(identity[columns]) for columns in dropped)
        return [Test(profiled.ratio_statistic(contrasts), len(contrasts)) for contrasts in sets]
    return model.family.ratio_tests(model, dropped) if isinstance(model.family, RatioTests) else None


def term_ratio_tests(model: FittedModel[Any]) -> dict[Product, Test]:
    terms = testable_terms(model.design)
    return dict(zip(terms, ratio_tests(model, [model.design.columns[term] for term in terms]) or (), strict=False))


def term_tests(model: FittedModel[Any]) -> dict[Product, Test]:
    """The best test of each term as a whole."""
    columns = model.design.columns
    return term_ratio_tests(model) or {term: model.joint_test(columns[term]) for term in testable_terms(model.design)}


def is_nested(smaller: Design, larger: Design) -> bool:
    """Judged on the columns themselves, so that a straight line is nested in a spline."""
    cross = _cross(smaller, larger)
    kept, _ = independent_columns(np.block([[larger.gram, cross], [cross.T, smaller.gram]]))
    return len(smaller.gram) < len(larger.gram) == kept.sum()


def _cross(smaller: Design, larger: Design) -> Floats:
    weights = smaller.sample.weights
    return larger.matrix.T @ (smaller.matrix if weights is None else smaller.matrix * weights[:, None])


def nested_test(smaller: FittedModel[Any], larger: FittedModel[Any]) -> Test:
    """Of two models on the same rows."""
    if larger.is_comparable:
        return larger.fit.against(smaller.fit)
    # In the larger model's scaled columns, the smaller one is a subspace: the contrasts are what lies outside it.
    scale = np.sqrt(larger.design.gram.diagonal())
    inside = inverse(larger.design.gram) @ _cross(smaller.design, larger.design) * scale[:, None]
    outside = np.linalg.qr(inside, mode="complete").Q[:, inside.shape[1] :].T
    if not len(outside):
        return Test(np.nan, 0)
    contrasts = larger.in_every_equation(np.where(np.abs(outside) > 1e-9, outside, 0) * scale)
    if larger.fit.profiled is not None and larger.errors.kind == "model":
        return Test(larger.fit.profiled.ratio_statistic(contrasts), len(contrasts))
    return larger.wald_test(contrasts)


def nested_test_name(model: FittedModel[Any]) -> Text:
    """What `nested_test` does where this model is the larger."""
    if model.pooling:
        return msg("Wald tests pooled over the imputations")
    if model.fit.profiled is not None and model.errors.kind == "model":
        return msg("penalised likelihood-ratio tests")
    if not model.is_comparable:
        return msg("Wald tests with the model’s robust errors")
    return msg("partial F tests") if np.isfinite(model.fit.residual_df) else msg("likelihood-ratio tests")


def term_test_name(model: FittedModel[Any]) -> Text:
    """What `term_tests` does. For least squares, Wald's test is the partial F."""
    if model.is_comparable and isinstance(model.family, RatioTests) and ratio_tests(model, []) is None:
        return msg("Wald tests")
    if isinstance(model.family, RatioTests) or model.errors.kind != "model" or model.pooling:
        return nested_test_name(model)
    return msg("partial F tests") if model.fit.degrees is None and model.uses_t else msg("Wald tests")
