"""The checks of a mixed model's random part, each with its simpler model."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.building.links import open_as
from analysis.blocks.model.checks import MOST_NAMED
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.residuals import outliers, skew_notice
from analysis.core.memory import remembered
from analysis.core.options import Action, changed, with_variable
from analysis.core.text import Text, first_few, msg, plural
from analysis.data.table import Table
from analysis.estimators.mixed.components import Component
from analysis.models.family import ORDINARY, not_converged
from analysis.models.fitted import FittedModel
from analysis.models.missing_slopes import missing_slopes
from analysis.models.mixed_fit import MixedFit, RandomTest
from analysis.models.random_part import RandomPart
from analysis.results.result import Notice

TOO_FEW_GROUPS = 5
FEW_GROUPS = 10


def mixed_notices(table: Table, model: FittedModel[MixedFit], options: ModelOptions) -> tuple[Notice, ...]:
    slopes = remembered(table, missing_slopes, model)
    return *group_notices(model, options), *(_missing_slope(test, options) for test in slopes)


def group_notices(model: FittedModel[Any], options: ModelOptions) -> list[Notice]:
    notices = [not_converged()] if model.fit.converged and not model.fit.is_optimal else []
    for part, component in model.fit.random():
        notices += _flat_slopes(part, options)
        notices += [_singular(model, part, component, options)] if component.singular else []
        notices += _few_groups(model, part, options)
        notices += _slopes_without_terms(model, part, options)
    return notices


def residual_notices(model: FittedModel[MixedFit], options: ModelOptions) -> Iterator[Notice]:
    """Of a linear mixed model."""
    fit = model.fit
    if skewed := skew_notice(fit.residuals, model.outcome, options):
        yield skewed
    rows = outliers(fit.studentised, fit.n - fit.rank)
    if len(rows):
        named = map(model.design.sample.members.label, rows[np.argsort(-np.abs(fit.studentised[rows]))])
        finding = plural(
            "{n} row lies far from its group’s prediction: {ids}.",
            "{n} rows lie far from their group’s prediction: {ids}.",
            len(rows),
            ids=first_few(named, MOST_NAMED),
        )
        why = msg(
            "Check them for typing errors. A true value should stay: report whether the conclusions depend on it."
        )
        yield Notice("unusual_rows", finding, why, personal=True)


def _missing_slope(test: RandomTest, options: ModelOptions) -> Notice:
    part, ((name, coding),) = test.part, test.part.slopes.items()
    finding = msg(
        "The effect of {name} differs between groups ({group}; p {p:p_is}), but the model gives them one slope.",
        name=coding.title,
        group=part.groups.title,
        p=test.p,
    )
    why = msg(
        "The intervals of this variable and of its interactions are then too narrow, and their p-values too small."
    )
    wider = options.with_random(part.asked, changed(part.asked, slopes=(name,), intercept=True))
    return Notice(
        "missing_slope",
        finding,
        why,
        actions=(Action(msg("Add the random slope of {name}", name=coding.title), wider),),
    )


def _remove_slope(part: RandomPart, name: str, options: ModelOptions) -> Action:
    slopes = tuple(other for other in part.asked.slopes if other != name)
    simpler = changed(part.asked, slopes=slopes, intercept=part.asked.intercept or not slopes)
    title = (part.slopes | part.flat)[name].title
    return Action(msg("Remove the random slope of {name}", name=title), options.with_random(part.asked, simpler))


def _without_grouping(model: FittedModel[MixedFit], part: RandomPart, label: Text, options: ModelOptions) -> Action:
    """Without its last grouping, the model is an ordinary regression."""
    if len(model.fit.parts) > 1:
        return Action(label, options.with_random(part.asked))
    return open_as(ORDINARY[options.twin_kind], label, changed(options, method=None))


def _flat_slopes(part: RandomPart, options: ModelOptions) -> Iterator[Notice]:
    for name, coding in part.flat.items():
        finding = msg(
            "{name} never varies within a group ({group}), so its random slope was left out.",
            name=coding.title,
            group=part.groups.title,
        )
        why = msg("A group has a slope of its own only for a variable that changes within it, such as time.")
        yield Notice("constant_slope", finding, why, actions=(_remove_slope(part, name, options),))


def _singular(model: FittedModel[MixedFit], part: RandomPart, component: Component, options: ModelOptions) -> Notice:
    group = part.groups.title
    why = msg(
        "The data cannot support this much structure: the best fit lies on the boundary of what is possible. That "
        "does not prove that the groups are alike. A simpler model usually fits as well, with steadier tests."
    )
    remove_slopes = tuple(_remove_slope(part, name, options) for name in part.slopes)
    absent = [index for index, sd in enumerate(component.sds) if sd == 0]
    if not absent:
        if len(component.sds) == 2:
            finding = msg(
                "The correlation between the random effects ({group}) is estimated at {rho:+.0f}.",
                group=group,
                rho=component.correlations[0, 1],
            )
        else:
            finding = msg("One random effect ({group}) is an exact combination of the others.", group=group)
        independent = options.with_random(part.asked, changed(part.asked, correlated=False))
        return Notice(
            "singular", finding, why, actions=(Action(msg("Make them independent"), independent), *remove_slopes)
        )
    finding = msg(
        "The variance between groups ({group}) is estimated at zero for: {effects}.",
        group=group,
        effects=[part.effect_titles[index] for index in absent],
    )
    variables = {part.effect_variables[index] for index in absent}
    actions = [action for name, action in zip(part.slopes, remove_slopes, strict=True) if name in variables]
    if len(absent) == len(component.sds):
        finding = msg("The variance between groups ({group}) is estimated at zero.", group=group)
        actions.append(_without_grouping(model, part, msg("Fit without grouping by {group}", group=group), options))
    elif None in variables:
        same_level = options.with_random(part.asked, changed(part.asked, intercept=False))
        actions.append(Action(msg("Let the groups differ in slope only"), same_level))
    return Notice("singular", finding, why, actions=tuple(actions))


def _few_groups(model: FittedModel[MixedFit], part: RandomPart, options: ModelOptions) -> Iterator[Notice]:
    count, path = len(part.groups), part.asked.path
    if count >= FEW_GROUPS:
        return
    finding = plural("{name} has only {n} group.", "{name} has only {n} groups.", count, name=part.groups.title)
    why = msg(
        "A variance estimated from so few groups is very imprecise, and so is its interval. If these particular "
        "groups are the ones of interest, treat them as an ordinary categorical variable."
    )
    actions: tuple[Action, ...] = ()
    if len(path) == 1:
        variables = with_variable(options, path[0], type="categorical").variables
        as_term = changed(options, terms=(*options.terms, *path), variables=variables)
        actions = (_without_grouping(model, part, msg("Treat {name} as a term", name=part.groups.title), as_term),)
    yield Notice("few_groups", finding, why, "warning" if count < TOO_FEW_GROUPS else "info", actions)


def _slopes_without_terms(model: FittedModel[MixedFit], part: RandomPart, options: ModelOptions) -> Iterator[Notice]:
    for name, coding in part.slopes.items():
        if name not in model.design.codings:
            finding = msg("{name} has a random slope but is not an explanatory variable.", name=coding.title)
            why = msg("The model then assumes that the groups’ slopes average exactly zero.")
            add = Action(msg("Add {name}", name=coding.title), changed(options, terms=(*options.terms, name)))
            yield Notice("slope_without_term", finding, why, actions=(add,))
