"""What the procedures that fit several models say of them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from analysis.blocks.model.checks import design_notices
from analysis.blocks.model.errors import error_facts, error_methods
from analysis.blocks.model.imputed import imputation_facts, imputation_methods
from analysis.core.options import Action, changed
from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.models.comparing import nested_test_name
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice


def comparison_methods(model: FittedModel[Any]) -> tuple[Text, ...]:
    """`model` is the largest of those compared."""
    compared = msg("Models were compared on the same rows, by {tests}.", tests=nested_test_name(model))
    return (
        *model.family.methods(model),
        *error_methods(model),
        *imputation_methods(model.design.sample, model.spec),
        compared,
    )


def model_facts(model: FittedModel[Any]) -> tuple[Text, ...]:
    return *model.family.facts(model), *error_facts(model), *imputation_facts(model.design.sample)


def variable_notices(design: Design, options: ModelSpec, outcome: Outcome) -> Iterator[Notice]:
    """The checks of a design, without the remedies that would remove a term."""
    if outcome.has_two_values and (suited := options.suited_to("binary")) != options:
        yield two_values_notice(outcome, Action(msg("Use logistic regression"), suited))
    for notice in design_notices(design, options.spec.with_terms(design.terms)):
        actions = (
            action if action.analysis else replace(action, options=_declaring_as(options, action.options))
            for action in notice.actions
        )
        yield replace(notice, actions=tuple(action for action in actions if action.options != options))


def _declaring_as(options: ModelSpec, other: Any) -> ModelSpec:
    return changed(options, variables=other.variables, impute=other.impute and options.imputes)


def two_values_notice(outcome: Outcome, remedy: Action) -> Notice:
    finding = msg("{name} has only two values.", name=outcome.title)
    why = msg("A straight line can predict risks below 0 or above 1, and the residuals cannot be normal.")
    return Notice("binary_outcome", finding, why, actions=(remedy,))


def distinct_notices(notices: Iterable[Notice]) -> tuple[Notice, ...]:
    """Several models often draw the same remark."""
    return tuple({notice.finding: notice for notice in notices}.values())
