"""Whose each curve is: the age, the sex, the hand and the visit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from analysis.blocks.curves.layout import Recorded
from analysis.blocks.curves.options import CurveOptions
from analysis.core.errors import Refusal
from analysis.core.options import Value
from analysis.core.text import Message, msg, render
from analysis.data.cells import picked
from analysis.data.recording_names import side_of
from analysis.data.table import Column
from analysis.design.sample import Sample
from analysis.estimators.curves import Flags, Floats, Integers

_MOST_SEXES = 4


class Who(NamedTuple):
    age: float | None
    sex: Value | None
    hand: str


@dataclass(frozen=True, eq=False)
class Traits:
    """Each column has one cell for each curve, and is None without its role."""

    count: int
    age: Column | None
    sex: Column | None
    hand: Column | None
    visit: Column | None
    affected: Column | None

    @classmethod
    def of(cls, sample: Sample, options: CurveOptions, curves: Sequence[Recorded]) -> "Traits":
        rows = np.concatenate([curve.rows for curve in curves])
        owner = np.repeat(np.arange(len(curves)), [len(curve.rows) for curve in curves])
        people = np.array([curve.person for curve in curves])

        def of_curves(name: str, is_factor: bool = True) -> Column | None:
            if not name:
                return None
            column = sample.factor(name) if is_factor else sample[name].as_continuous()
            found = for_each_curve(column.take(rows), owner, people)
            if found is None:
                raise Refusal(msg("“{name}” changes within a curve.", name=column.title))
            return found.without_unused_levels() if is_factor else found

        sex = of_curves(options.sex)
        if sex and len(sex.levels) > _MOST_SEXES:
            raise Refusal(msg("“{name}” has {n} values: too many for a sex.", name=sex.title, n=len(sex.levels)))
        factors = map(of_curves, (options.hand, options.visit, options.affected_side))
        return cls(len(curves), of_curves(options.age, False), sex, *factors)

    @property
    def named(self) -> Message | None:
        """The covariates, as a sentence names them."""
        if self.age and self.sex:
            return msg("age and sex")
        return msg("age") if self.age else msg("sex") if self.sex else None

    @property
    def complete(self) -> Flags:
        return np.logical_and.reduce(
            [np.ones(self.count, bool), *(each.present for each in (self.age, self.sex) if each)]
        )

    def who(self, curve: int) -> Who:
        age = float(self.age.numbers[curve]) if self.age and self.age.present[curve] else None
        sex = self.sex.levels[self.sex.codes[curve]].value if self.sex and self.sex.present[curve] else None
        return Who(age, sex, render(self.hand.cell(curve)) if self.hand else "")

    def covariates(self, others: Sequence[Who] | None = None, *, with_hand: bool = False) -> Floats:
        """A row for each curve or, coded alike, for each of these other people. NaN stands for what is not known."""
        everyone = list(map(self.who, range(self.count))) if others is None else others
        columns = [np.empty((len(everyone), 0))]
        if self.age:
            columns.append(np.array([[who.age] for who in everyone], float))
        if sex := self.sex:
            matches = [[who.sex is not None and level.is_named(who.sex) for level in sex.levels] for who in everyone]
            columns.append(_dummies(np.array(matches)))
        if with_hand and (hand := self.hand):
            sides = [side_of(render(level.title)) for level in hand.levels]
            columns.append(_dummies(np.array([[side == side_of(who.hand) for side in sides] for who in everyone])))
        return np.column_stack(columns)


def _dummies(matches: Flags) -> Floats:
    """With a single level there is still a column, so that someone of another kind is not taken for that one."""
    return np.where(matches.any(axis=1, keepdims=True), matches[:, int(matches.shape[1] > 1) :], np.nan)


def for_each_curve(column: Column, owner: Integers, people: Integers | None = None) -> Column | None:
    """The one value that each curve's rows hold, or None if some hold two.

    With `people`, a curve that has none takes its person's, if they have only one: age is often written once.
    """
    filled = np.flatnonzero(column.present)

    def witnesses(holders: Integers, count: int) -> tuple[Integers, Integers]:
        """A filled row for each holder, or -1; and the holders whose rows disagree."""
        found = np.full(count, -1)
        found[holders] = filled
        return found, holders[column.values[filled] != column.values[found[holders]]]

    rows, disagreeing = witnesses(owner[filled], owner.max() + 1)
    if len(disagreeing):
        return None
    if people is not None:
        shared, disagreeing = witnesses(people[owner[filled]], people.max() + 1)
        shared[disagreeing] = -1
        rows = np.where(rows < 0, shared[people], rows)
    return picked(column, rows)
