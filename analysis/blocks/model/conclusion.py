"""A model's answer in a few sentences, as the results of a thesis give it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.blocks.describing.groups import group_name
from analysis.blocks.model.effect_blocks import NO_ESTIMATE, effect_cells, variable_p
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.profiles import coding_of
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Text, compose, joined, listed, msg, plural, with_semicolons
from analysis.design.coding import Factor
from analysis.models.categories import Grades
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


def _compared(effect: Effect) -> Text:
    change, coding = effect.change, effect.coding
    what = change.label
    if isinstance(coding, Factor):
        what = msg("{first} vs {second}", first=what, second=coding.describe(change.start))
    if effect.condition is not None:
        what = msg("{what}, when {condition}", what=what, condition=effect.condition)
    return what


def _lacks_estimate(cells: dict[str, Any]) -> bool:
    return cells["estimate"] is NO_ESTIMATE or bool(np.isnan(cells["p"]))


def _quoted(outcome: Outcome, effect: Effect, cells: dict[str, Any]) -> Text:
    if _lacks_estimate(cells):
        return msg("{name}: {level}", name=_compared(effect), level=NO_ESTIMATE.text)
    return msg(
        "{what}: {measure} {value}, 95% CI {low} to {high}",
        what=_compared(effect),
        measure=outcome.effect_name,
        **outcome.written(cells["estimate"], cells["low"], cells["high"]),
    )


def _estimated(model: FittedModel[Any], name: str) -> list[tuple[Effect, dict[str, Any]]]:
    """Nothing, unless a sentence can give every effect of the variable."""
    effects = [effect for effect in effects_of(model.design, [name]) if not effect.is_reference]
    if not 0 < len(effects) <= MOST_EFFECTS_OF_ONE or model.equations[0] is not model:
        return []
    estimates = model.estimate(np.array([effect.contrast for effect in effects]))
    cells = [effect_cells(model.outcome, estimates, at) for at in range(len(effects))]
    return [] if any(map(_lacks_estimate, cells)) else list(zip(effects, cells, strict=True))


def _own_sentence(model: FittedModel[Any], name: str, p: float) -> Text | None:
    """For one of several variables."""
    outcome = model.outcome
    figures = [
        {"what": _compared(effect), **outcome.written(cells["estimate"], cells["low"], cells["high"])}
        for effect, cells in _estimated(model, name)
    ]
    if not figures:
        return None
    said = {"name": model.design.codings[name].title, "effect": outcome.the_effect, "p": p}
    if len(figures) == 1:
        return msg(
            "For {name} ({what}), {effect} was {value} (95% CI {low} to {high}; p {p:p_is}).", **said, **figures[0]
        )
    values = listed(msg("{value} ({what}, 95% CI {low} to {high})", **each) for each in figures)
    return msg("For {name} (overall p {p:p_is}), {effect} was {values}.", values=values, **said)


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
    elif isinstance(model.outcome, Grades):
        yield _on_grades(model, name, p, said)
    elif p < SIGNIFICANCE:
        yield msg("There was an association between {name} and {outcome} ({figures}).", **said)
    else:
        yield msg("The association between {name} and {outcome} was not significant ({figures}).", **said)
    if others := [coding.title for other, coding in codings.items() if other != name]:
        yield msg("This estimate was adjusted for {names}.", names=_listed(others))


def _on_grades(model: FittedModel[Any], name: str, p: float, said: dict[str, Any]) -> Text:
    """It says which way the grades went, since an odds ratio of grades is easily read backwards."""
    if p >= SIGNIFICANCE:
        return msg("The grade of {outcome} did not differ significantly with {name} ({figures}).", **said)
    found = _estimated(model, name)
    if len(found) != 1:
        return msg("The grade of {outcome} differed with {name} ({figures}).", **said)
    (effect, cells), coding = found[0], model.design.codings[name]
    is_higher = cells["estimate"] > 1
    if not coding.is_discrete:
        if is_higher:
            return msg("The grade of {outcome} rose with {name} ({figures}).", **said)
        return msg("The grade of {outcome} fell as {name} rose ({figures}).", **said)
    figures = msg(
        "{measure} {value}, 95% CI {low} to {high}; p {p:p_is}",
        measure=model.outcome.effect_name,
        p=p,
        **model.outcome.written(cells["estimate"], cells["low"], cells["high"]),
    )
    first, second = (
        group_name(coding.title, coding.describe(level)) for level in (effect.change.end, effect.change.start)
    )
    groups = {"outcome": said["outcome"], "first": first, "second": second, "figures": figures}
    if is_higher:
        return msg("The grade of {outcome} was higher in the group “{first}” than in “{second}” ({figures}).", **groups)
    return msg("The grade of {outcome} was lower in the group “{first}” than in “{second}” ({figures}).", **groups)


def _on_all(model: FittedModel[Any]) -> Iterator[Text]:
    codings, outcome = model.design.codings, model.outcome.subject
    p = {name: variable_p(model, name) for name in codings}
    found = sorted((name for name in codings if p[name] < SIGNIFICANCE), key=p.__getitem__)
    unclear = [codings[name].title for name in codings if p[name] >= SIGNIFICANCE]
    if found:
        apart = found[:MOST_QUOTED] if len(found) > 1 else []
        sentences = {name: said for name in apart if (said := _own_sentence(model, name, p[name]))}
        items = _listed(
            [
                compose(
                    "{name} ({figures})",
                    name=codings[name].title,
                    figures=_figures(model, name, p[name], among_others=True),
                )
                if name in found[:MOST_QUOTED] and name not in sentences
                else codings[name].title
                for name in found
            ]
        )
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
        if sentences:
            yield joined(" ", sentences.values())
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
