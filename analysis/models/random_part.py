"""From the user's description of the groups to the arrays that the estimators take."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from analysis.core.errors import Refusal, explains_itself
from analysis.core.memory import cached_property
from analysis.core.text import Text, msg
from analysis.design.coding import Coding
from analysis.design.forms import make_coding
from analysis.design.groups import Clusters, read_groups, require_several
from analysis.design.matrix import Profile
from analysis.design.random_effects import RandomEffect
from analysis.design.sample import Sample
from analysis.estimators.mixed.identifiable import is_identifiable
from analysis.estimators.mixed.structure import Grouping
from analysis.models.outcome import Outcome
from analysis.models.r_command import RNames
from analysis.models.spec import ModelSpec

MOST_EFFECTS = 6


@dataclass(frozen=True, eq=False)
class RandomPart:
    """One grouping and its effects: the intercept if there is one, then each slope's columns."""

    asked: RandomEffect
    groups: Clusters
    intercept: bool
    slopes: dict[str, Coding]
    # Slopes that were asked for, but whose variable is constant within every group.
    flat: dict[str, Coding]

    @property
    def columns(self) -> list[Text]:
        """The name of each slope's column."""
        return [title for coding in self.slopes.values() for title in coding.column_titles]

    @property
    def effect_titles(self) -> list[Text]:
        return [*[msg("level")] * self.intercept, *(msg("slope of {name}", name=title) for title in self.columns)]

    @property
    def short_titles(self) -> list[Text]:
        """A single slope needs no name."""
        return [*self.effect_titles[:-1], msg("slope")] if len(self.columns) == 1 else self.effect_titles

    @property
    def effect_variables(self) -> list[str | None]:
        """For each effect, its slope's variable; None for the intercept."""
        return [None] * self.intercept + [name for name, coding in self.slopes.items() for _ in range(coding.width)]

    @property
    def numbers(self) -> range:
        """The effects' subscripts: 0 is the intercept's, as in τ₀."""
        return range(1 - self.intercept, 1 + len(self.columns))

    def z_at(self, profile: Profile, count: int) -> np.ndarray:
        """`count` rows of Z. A variable that the profile does not set is at its typical value."""
        columns = [np.ones(count)] * self.intercept
        for name, coding in self.slopes.items():
            columns += coding.basis(np.broadcast_to(profile.get(name, coding.typical), count))
        return np.array(columns, np.float64).T

    @cached_property
    def grouping(self) -> Grouping:
        z = self.z_at({name: coding.observed for name, coding in self.slopes.items()}, len(self.groups.codes))
        return Grouping(self.groups.codes, z, (z.shape[1],) if self.asked.correlated else (1,) * z.shape[1])

    def without(self, variable: str | None) -> "RandomPart":
        """Without this variable's slope or, for None, without the intercept."""
        slopes = {name: coding for name, coding in self.slopes.items() if name != variable}
        return replace(self, intercept=self.intercept and variable is not None, slopes=slopes)


def read_random(sample: Sample, spec: ModelSpec) -> list[RandomPart]:
    """`sample` holds the rows to fit, which under separation are fewer than the design's."""
    if not any(effect.path for effect in spec.random):
        raise Refusal(msg("Choose the variable that groups the rows, such as the patient or the centre."))
    parts = []
    for effect in (effect for effect in spec.random if effect.path):
        groups = read_groups(sample, effect.path)
        require_several(groups)
        codings = {name: _coding(sample, name, spec) for name in effect.slopes}
        flat = {name: coding for name, coding in codings.items() if groups.is_constant(coding.observed)}
        slopes = {name: coding for name, coding in codings.items() if name not in flat}
        parts.append(RandomPart(effect, groups, effect.intercept or not slopes, slopes, flat))
    return parts


def _coding(sample: Sample, name: str, spec: ModelSpec) -> Coding:
    if name == spec.outcome:
        raise explains_itself(sample[name].title)
    # From the spec, not the design: the random part stays the same while a term's form is searched for.
    return make_coding(sample, name, spec.variable(name))


def require_estimable(
    parts: Sequence[RandomPart], x: np.ndarray, y: np.ndarray, outcome: Outcome, *, with_residual: bool
) -> None:
    for part in parts:
        groups = part.groups
        _require_replicates(part, with_residual)
        if groups.is_constant(y):
            raise Refusal(
                msg(
                    "“{outcome}” never varies within a group of “{name}”, so a mixed model has nothing to estimate. "
                    "Analyse one row for each group.",
                    outcome=outcome.title,
                    name=groups.title,
                )
            )
        if part.intercept and len(groups) <= x.shape[1] and len(groups) <= sum(map(groups.is_constant, x.T)):
            raise Refusal(
                msg(
                    "The explanatory variables already give each group of “{name}” its own level. Use that variable "
                    "either to group the rows or as an explanatory variable, not as both.",
                    name=groups.title,
                )
            )
    for first, second in combinations(parts, 2):
        alike = len(first.groups) == len(second.groups) and first.groups.is_constant(second.groups.codes)
        if alike and set(first.effect_variables) & set(second.effect_variables):
            names = {"first": first.groups.title, "second": second.groups.title}
            raise Refusal(msg("“{first}” and “{second}” form the same groups. Remove one of them.", **names))


def _require_replicates(part: RandomPart, with_residual: bool) -> None:
    name, count = part.groups.title, len(part.effect_variables)
    if part.groups.sizes.max() == 1:
        raise Refusal(msg("“{name}” differs in every row, so it groups nothing.", name=name))
    if count > MOST_EFFECTS:
        raise Refusal(
            msg(
                "“{name}” would have {count} random effects, and the limit is {limit}. Remove a slope.",
                name=name,
                count=count,
                limit=MOST_EFFECTS,
            )
        )
    if part.slopes and not is_identifiable(part.grouping, with_residual=with_residual):
        raise Refusal(
            msg(
                "The groups of “{name}” have too few distinct rows to tell their slopes from residual noise or from "
                "each other, as with only two measurements each. Let the groups differ in level only.",
                name=name,
            )
        )


def random_methods(parts: Iterable[RandomPart]) -> Iterator[Text]:
    for part in parts:
        effects = [msg("a random intercept")] * part.intercept
        effects += [msg("a random slope for {name}", name=coding.title) for coding in part.slopes.values()]
        said = {"group": part.groups.title, "effects": effects}
        if len(part.numbers) == 1:
            yield msg("Each group ({group}) had {effects}.", **said)
        elif part.asked.correlated:
            yield msg("Each group ({group}) had correlated random effects: {effects}.", **said)
        else:
            yield msg("Each group ({group}) had independent random effects: {effects}.", **said)


def random_terms(part: RandomPart, r: RNames) -> str:
    return " + ".join([str(int(part.intercept)), *(each for one in part.slopes.values() for each in r.columns(one))])


def random_formula(parts: Iterable[RandomPart], r: RNames) -> str:
    """As lme4 writes it."""
    terms = []
    for part in parts:
        group, slopes = r.groups(part.groups), [column for one in part.slopes.values() for column in r.columns(one)]
        if part.asked.correlated:
            terms.append(f"({random_terms(part, r)} | {group})")
        else:
            terms += [f"(1 | {group})"] * part.intercept + [f"(0 + {column} | {group})" for column in slopes]
    return " + ".join(terms)
