"""A model's answer in a few sentences, as the results of a thesis give it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.blocks.model.effect_blocks import NO_ESTIMATE, effect_cells, variable_p
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.profiles import coding_of
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Text, compose, msg, plural, with_semicolons
from analysis.design.coding import Factor
from analysis.models.comparing import testable_terms
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.results.result import Sentences

# Beyond these, the table speaks better than a sentence.
MOST_QUOTED, MOST_EFFECTS_OF_ONE, MOST_NAMES = 4, 4, 8


def conclusion(model: FittedModel[Any], exposure: str) -> Sentences:
    """Of the exposure or, without one, of the variables that are associated with the outcome."""
    design = model.design
    if exposure:
        coding_of(design, exposure)
    names = [exposure] if exposure else list(design.codings)
    lines = _on_one(model, names[0]) if len(names) == 1 else _on_all(model)
    return Sentences("conclusion", (*lines, *_on_interactions(model, names)))


def _figures(model: FittedModel[Any], name: str, p: float, *, among_others: bool = False) -> Text:
    """The variable's effects, to stand in brackets."""
    effects = [effect for effect in effects_of(model.design, [name]) if not effect.is_reference]
    if len(effects) * len(model.equations) > MOST_EFFECTS_OF_ONE or (among_others and len(model.equations) > 1):
        return compose("p {p:p_is}", p=p)
    parts: list[Text] = []
    for one in model.equations:
        estimates = one.estimate(np.array([effect.contrast for effect in effects]))
        quoted = (
            _quoted(one.outcome, effect, effect_cells(one.outcome, estimates, at)) for at, effect in enumerate(effects)
        )
        parts += (
            each if one is model else msg("for {category}, {figures}", category=one.outcome.title, figures=each)
            for each in quoted
        )
    if not np.isnan(p):
        parts.append(compose("p {p:p_is}", p=p) if len(parts) == 1 else msg("overall p {p:p_is}", p=p))
    return with_semicolons(parts)


def _quoted(outcome: Outcome, effect: Effect, cells: dict[str, Any]) -> Text:
    change, coding = effect.change, effect.coding
    what = change.label
    if isinstance(coding, Factor):
        what = msg("{first} vs {second}", first=what, second=coding.describe(change.start))
    if effect.condition is not None:
        what = msg("{what}, when {condition}", what=what, condition=effect.condition)
    if cells["estimate"] is NO_ESTIMATE or np.isnan(cells["p"]):
        return msg("{name}: {level}", name=what, level=NO_ESTIMATE.text)
    return msg(
        "{what}: {measure} {value}, 95% CI {low} to {high}",
        what=what,
        measure=outcome.effect_name,
        **outcome.written(cells["estimate"], cells["low"], cells["high"]),
    )


def _listed(items: Sequence[Text]) -> Text:
    if len(items) > MOST_NAMES:
        return plural(
            "{items} and {n} other", "{items} and {n} others", len(items) - MOST_NAMES, items=items[:MOST_NAMES]
        )
    return items[0] if len(items) == 1 else msg("{items} and {last}", items=items[:-1], last=items[-1])


def _on_one(model: FittedModel[Any], name: str) -> Iterator[Text]:
    codings, p = model.design.codings, variable_p(model, name)
    said = {"outcome": model.outcome.subject, "name": codings[name].title, "figures": _figures(model, name, p)}
    if np.isnan(p):
        yield msg("The association between {name} and {outcome} could not be tested ({figures}).", **said)
    elif p < SIGNIFICANCE:
        yield msg("There was an association between {name} and {outcome} ({figures}).", **said)
    else:
        yield msg("The association between {name} and {outcome} was not significant ({figures}).", **said)
    if others := [coding.title for other, coding in codings.items() if other != name]:
        yield msg("This estimate was adjusted for {names}.", names=_listed(others))


def _on_all(model: FittedModel[Any]) -> Iterator[Text]:
    codings, outcome = model.design.codings, model.outcome.subject
    p = {name: variable_p(model, name) for name in codings}
    found = sorted((name for name in codings if p[name] < SIGNIFICANCE), key=p.__getitem__)
    unclear = [codings[name].title for name in codings if p[name] >= SIGNIFICANCE]
    if found:
        quoted = [
            compose(
                "{name} ({figures})",
                name=codings[name].title,
                figures=_figures(model, name, p[name], among_others=True),
            )
            for name in found[:MOST_QUOTED]
        ]
        items = _listed([*quoted, *(codings[name].title for name in found[MOST_QUOTED:])])
        yield (
            msg(
                "In the multivariable model, the factors associated with {outcome} were {items}.",
                outcome=outcome,
                items=items,
            )
            if len(found) > 1
            else msg(
                "In the multivariable model, the only factor significantly associated with {outcome} was {items}.",
                outcome=outcome,
                items=items,
            )
        )
        if unclear and len(found) > 1:
            yield msg("The association was not significant for {names}.", names=_listed(unclear))
    elif unclear:
        yield msg(
            "In the multivariable model, the association with {outcome} was not significant for {names}.",
            outcome=outcome,
            names=_listed(unclear),
        )
    if untested := [codings[name].title for name in codings if np.isnan(p[name])]:
        yield msg("The association could not be tested for {names}.", names=_listed(untested))


def _on_interactions(model: FittedModel[Any], names: list[str]) -> Iterator[Text]:
    design = model.design
    products = [term for term in testable_terms(design) if len(term) > 1 and set(term) & set(names)]
    for term in products[:MOST_QUOTED]:
        p = model.joint_test(design.columns[term]).p
        said = {"names": _listed([design.codings[name].title for name in term]), "p": p}
        if p < SIGNIFICANCE:
            yield msg("There was an interaction between {names} (p {p:p_is}).", **said)
        elif p >= SIGNIFICANCE:
            yield msg("The interaction between {names} was not significant (p {p:p_is}).", **said)
