"""Each variable's effect as a comparison of two patients, which stays right under units, forms and interactions."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, product
from math import prod

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.design.coding import Coding, Factor, Linear
from analysis.design.curved import Logarithm
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats

MOST_CONDITIONS = 12


@dataclass(frozen=True)
class Change:
    """A variable's move from one setting to another."""

    start: float
    end: float
    # For a table, beside or under the variable's name.
    label: Text
    # For the opening of a sentence.
    phrase: Text


@dataclass(frozen=True, eq=False)
class Effect:
    name: str
    coding: Coding
    change: Change
    # The values of the variables that modify this effect, if any do.
    held: dict[str, float]
    condition: Text | None
    contrast: Floats

    @property
    def is_reference(self) -> bool:
        return self.change.start == self.change.end

    @property
    def heading(self) -> Text:
        title = self.coding.title
        return (
            title if self.condition is None else msg("{what}, when {condition}", what=title, condition=self.condition)
        )


def _move(coding: Coding, start: float, end: float) -> Change:
    first, second = coding.describe(end), coding.describe(start)
    phrase = msg("With {name} = {first} rather than {second}", name=coding.title, first=first, second=second)
    label = first if isinstance(coding, Factor) else msg("{first} vs {second}", first=first, second=second)
    return Change(start, end, label, phrase)


def changes(coding: Coding) -> list[Change]:
    """A factor's levels, its reference included; one unit of a straight line; otherwise the outer quartiles."""
    if isinstance(coding, Factor):
        return [_move(coding, coding.typical, setting) for setting in coding.steps()]
    if isinstance(coding, Logarithm):
        return [Change(1, 2, msg("per doubling"), msg("Each time {name} doubles", name=coding.title))]
    if not isinstance(coding, Linear):
        return [_move(coding, *coding.outer_quartiles)]
    if coding.per == 1 and coding.is_indicator:
        return [_move(coding, 0, 1)]
    amount = coding.amount(coding.per)
    phrase = msg("Each time {name} rises by {amount}", name=coding.title, amount=amount)
    return [Change(coding.center, coding.center + coding.per, compose("+{amount}", amount=amount), phrase)]


def condition_count(design: Design, name: str) -> int:
    return prod(len(design.codings[other].steps()) for other in design.modifiers(name))


def conditions(design: Design, name: str) -> Iterator[dict[str, float]]:
    """The settings of a variable's modifiers at which its effect is given: every level, or the quartiles."""
    modifiers = design.modifiers(name)
    for settings in islice(product(*(design.codings[other].steps() for other in modifiers)), MOST_CONDITIONS):
        yield dict(zip(modifiers, settings, strict=True))


def effects_of(design: Design, names: Iterable[str] | None = None) -> list[Effect]:
    """Of these variables, or else of all."""
    effects = []
    for name in design.codings if names is None else names:
        coding = design.codings[name]
        moves = changes(coding)
        starts, ends = np.array([(move.start, move.end) for move in moves], np.float64).T
        for held in conditions(design, name):
            contrasts = design.difference({**held, name: ends}, {**held, name: starts})
            condition = design.describe(held) if held else None
            for move, contrast in zip(moves, contrasts, strict=True):
                effect = Effect(name, coding, move, held, condition, contrast)
                # A column dropped as a duplicate leaves no contrast, which must not read as "no effect".
                usable = effect.is_reference or contrast[design.columns[name,]].any()
                effects.append(effect if usable else replace(effect, contrast=np.full_like(contrast, np.nan)))
    return effects
