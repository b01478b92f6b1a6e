"""The buttons that lead from a model to the procedures that build it, and back."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import msgspec
import numpy as np

from analysis.blocks.model.options import ModelOptions
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import Action, Options, Term, Variable, changed, names_in
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import Design, term_variables
from analysis.design.selection import Plan
from analysis.estimators.algebra import Floats
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec
from analysis.procedures.registry import load
from analysis.results.result import Notice

FIRST_ROWS = 200
MOST_FORMS_OFFERED = 4
# Of a variable that is offered for subgroups.
MOST_SUBGROUPS_OFFERED = 6


def open_model(label: Text, options: ModelSpec, **fields: Any) -> Action:
    """A button to the model's own analysis."""
    return open_in(options.family.analysis, label, options, **fields)


def family_procedure(options: ModelSpec) -> Any:
    return load(options.family.analysis)


def open_in(key: str, label: Text, options: ModelSpec, **fields: Any) -> Action:
    """A button to another analysis of the same model."""
    return Action(label, load(key).options.of(options, **fields), key)


def open_as(family: str, label: Text, options: ModelSpec, **fields: Any) -> Action:
    """A button to a model of another family, which keeps all that it can."""
    return open_model(label, changed(options.spec.setting("model", family), **fields))


def has_a_form(values: Floats) -> bool:
    """Whether there are the four different values that curves need. The first rows usually tell."""
    return any(len(np.unique(part)) >= 4 for part in (values[:FIRST_ROWS], values))


def form_actions(options: ModelOptions, design: Design, name: str) -> tuple[Action, ...]:
    coding = design.codings[name]
    if coding.is_discrete or not design.kept.all() or not has_a_form(coding.observed):
        return ()
    label, others = msg("Check the form of {name}", name=coding.title), tuple(t for t in options.terms if t != name)
    return (open_in("functional_form", label, options.setting("impute", False), studied=name, terms=others),)


def building_actions(options: ModelOptions, design: Design) -> Iterator[Action]:
    if options.terms:
        yield open_in("comparison", msg("Compare with other models"), options)
    forms = (action for name in design.codings for action in form_actions(options, design, name))
    yield from islice(forms, MOST_FORMS_OFFERED)


def exposure_actions(options: ModelOptions, model: FittedModel[Any]) -> Iterator[Action]:
    """What a study of one exposure does next, without naming its variables again."""
    codings, exposure = model.design.codings, options.exposure
    others = [name for name in codings if name != exposure]
    if exposure not in codings or not others:
        return
    # Each is one more test, so measurements are cut only where there are no categories.
    few = [name for name in others if len(codings[name].column.levels) <= MOST_SUBGROUPS_OFFERED]
    groupings = [name for name in few if codings[name].is_discrete] or few
    if groupings and not options.subgroups:
        yield Action(msg("See the effect in subgroups"), changed(options, subgroups=tuple(groupings)))
    is_plain = not (options.weights or options.trials or options.sampling_weights or options.strata or options.delayed)
    is_simple = is_plain and "errors" in options.family.keys and not model.design.sample.flow.repeats_patients
    if is_simple and codings[exposure].is_discrete and len(codings[exposure].steps()) == 2:
        confounders = tuple(term for term in options.terms if exposure not in names_in(term))
        yield open_in("propensity", msg("Compare by propensity score"), options, exposure=exposure, terms=confounders)


def robustness_actions(options: ModelOptions, model: FittedModel[Any]) -> Iterator[Action]:
    if options.exposure and len(model.design.codings) > 1 and model.fit.equations == 1:
        others = tuple(term for term in options.terms if term != options.exposure)
        yield open_in("robustness", msg("How robust is my result?"), options, exposure=options.exposure, terms=others)


def optimism_notice(actions: tuple[Action, ...] = ()) -> Notice:
    return Notice(
        "after_selection",
        msg("These variables were selected on the same data, so the p-values are optimistic."),
        msg("Intervals are too narrow, and the effects that were kept tend to be overstated."),
        "info",
        actions,
    )


def selection_notices(table: Table, options: ModelOptions) -> Iterator[Notice]:
    if options.selected_by is None:
        return
    plan = msgspec.structs.asdict(options.selected_by)
    show = open_in("selection", msg("Show the selection"), options, terms=(), **plan)
    yield optimism_notice((show,))
    # Units and centres do not change what is selected, so setting them need not repeat it.
    shaping = {name: changed(said, per=None, center=None) for name, said in options.variables.items()}
    again = changed(show.options, variables={name: said for name, said in shaping.items() if said != Variable()})
    selected = remembered(table, _selected_terms, table, again)
    if selected is None or set(map(_unordered, selected)) != set(map(_unordered, options.terms)):
        finding = msg("On the present data, the selection described in the methods does not give this model.")
        why = msg("The data or the terms have changed since. Open the selection’s final model again, or say why not.")
        yield Notice("outdated_selection", finding, why, actions=(show,))


def _selected_terms(table: Table, options: Options) -> tuple[Term, ...] | None:
    try:
        result: Any = load("selection").run(table, options)
    except Refusal:
        return None
    return tuple(result.steps[-1].model)


def _unordered(term: Term) -> frozenset[str]:
    return frozenset(term_variables([term]))


def selection_methods(table: Table, plan: Plan | None, outcome: Outcome) -> Iterator[Text]:
    if plan is None:
        return

    def titles(*names: str) -> list[str]:
        return [table[name].title if name in table else name for name in names]

    if barred := titles(*plan.mediators, *plan.colliders):
        yield msg("These variables were left out as mediators or colliders: {names}.", names=barred)
    if plan.forced:
        yield msg("These variables were kept in every model: {names}.", names=titles(*plan.forced))
    yield msg(
        "The candidates ({names}) were screened one by one at p ≤ {level:exact}.",
        names=titles(*plan.candidates),
        level=plan.screen,
    )
    if plan.by_aic:
        yield msg("They were then removed one at a time for as long as the AIC fell.")
    else:
        yield msg("The one with the highest p above {level:exact} was then removed, repeatedly.", level=plan.stay)
    if plan.exposure:
        yield msg(
            "A variable was kept as a confounder if it changed the {measure} of {exposure} by more than "
            "{change:percent}.",
            measure=outcome.effect_name if plan.change_in == "effect" else msg("coefficient"),
            exposure=titles(plan.exposure),
            change=plan.change,
        )
    yield msg("Any screened-out variable was tried again in the reduced model, by the same rules.")
    if plan.exposure and plan.interactions:
        yield msg("The exposure's interaction with each remaining variable was tested, and kept if significant.")
        yield from [msg("These tests of interaction were corrected by Holm’s method.")] * plan.holm
    for overrule in plan.overrules:
        yield msg(
            "The rule was overruled for {name}: “{reason}”.", name=titles(overrule.variable), reason=overrule.reason
        )
    yield msg("Intervals and p-values do not allow for this selection.")
