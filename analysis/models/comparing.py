"""Tests of terms, and between nested models: by likelihood where it holds, and otherwise with the model's errors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, msg
from analysis.design.matrix import Design, Product
from analysis.estimators.algebra import Floats, independent_columns, inverse
from analysis.estimators.fit import Test
from analysis.models.family import RatioTests
from analysis.models.fitted import FittedModel
from analysis.models.spec import ModelSpec

if TYPE_CHECKING:
    from analysis.estimators.mixed.between_within import Strata

# From this many groups on, χ² serves a likelihood ratio as well as F does.
MANY_GROUPS = 500


@runtime_checkable
class Grouped(Protocol):
    """A fit in which some columns are informed by the groups, not by the rows."""

    @property
    def fewest_groups(self) -> int: ...

    def strata(self, design: Design, spec: ModelSpec) -> "Strata": ...


def has_few_groups(model: FittedModel[Any]) -> bool:
    return isinstance(model.fit, Grouped) and model.fit.fewest_groups < MANY_GROUPS


def for_few_groups(ratio: Test, model: FittedModel[Any], columns: NDArray[np.intp]) -> Test:
    """Against χ², the likelihood ratio of a variable that is constant within 8 groups rejects twice too often."""
    if not ratio.df or not len(columns) or not has_few_groups(model):
        return ratio
    return model.fit.strata(model.design, model.spec).as_f(ratio, columns)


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
    if larger.is_comparable and not has_few_groups(larger):
        return larger.fit.against(smaller.fit)
    # In the larger model's scaled columns, the smaller one is a subspace: the contrasts are what lies outside it.
    scale = np.sqrt(larger.design.gram.diagonal())
    inside = inverse(larger.design.gram) @ _cross(smaller.design, larger.design) * scale[:, None]
    outside = np.linalg.qr(inside, mode="complete").Q[:, inside.shape[1] :].T
    if larger.is_comparable:
        added = np.flatnonzero((np.abs(outside) > 1e-6).any(axis=0))
        return for_few_groups(larger.fit.against(smaller.fit), larger, added)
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
    if has_few_groups(model):
        return msg("likelihood-ratio tests, converted to F on between-within degrees of freedom")
    return msg("partial F tests") if np.isfinite(model.fit.residual_df) else msg("likelihood-ratio tests")


def term_test_name(model: FittedModel[Any]) -> Text:
    """What `term_tests` does. For least squares, Wald's test is the partial F."""
    if model.is_comparable and isinstance(model.family, RatioTests) and ratio_tests(model, []) is None:
        return msg("Wald tests")
    if isinstance(model.family, RatioTests) or model.errors.kind != "model" or model.pooling:
        return nested_test_name(model)
    return msg("partial F tests") if model.fit.degrees is None and model.uses_t else msg("Wald tests")
