"""The model's mean in each group at each visit, from which every table of the trial is a contrast."""

import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.profiles import Population, average
from analysis.core.memory import cached_property
from analysis.core.text import Text, compose, msg
from analysis.data.names import searchable
from analysis.design.coding import Coding
from analysis.estimators.algebra import Floats
from analysis.models.families.repeated import RepeatedFit
from analysis.models.fitted import FittedModel
from analysis.models.visits import Roles

_CHANGE = re.compile(r"(?<![a-z])(p?chg|cfb|changes?|delta|diff|difference|variation|evolution|gain)(?![a-z])")


@dataclass(frozen=True, eq=False)
class Means:
    model: FittedModel[RepeatedFit]

    @cached_property
    def roles(self) -> Roles:
        return Roles.of(self.model.spec)

    @property
    def visit(self) -> Coding:
        return self.model.design.codings[self.roles.visit]

    @property
    def group(self) -> Coding | None:
        return self.model.design.codings.get(self.roles.group)

    @property
    def visits(self) -> list[Text]:
        return [level.title for level in self.visit.column.levels]

    @property
    def groups(self) -> list[Text]:
        return list(self.group.column.level_titles) if self.group else [msg("All patients")]

    @property
    def reference(self) -> int:
        return int(self.group.typical) if self.group else 0

    @property
    def compared(self) -> list[int]:
        return [group for group in range(len(self.groups)) if group != self.reference]

    def against(self, group: int) -> Text:
        pair = msg("{first} vs {second}", first=self.groups[group], second=self.groups[self.reference])
        # Bare codes say nothing without their variable.
        if self.group and not isinstance(self.group.column.levels[group].name, str):
            return compose("{name} ({change})", name=self.group.title, change=pair)
        return pair

    @cached_property
    def cells(self) -> NDArray[np.intp]:
        """Of each row: its group times the number of visits, plus its visit."""
        return np.asarray((self.group.observed if self.group else 0) * len(self.visits) + self.visit.observed, np.intp)

    def totals(self, values: Floats | None = None) -> Floats:
        """Groups by visits: the sums of the values, or the counts."""
        totals = np.bincount(self.cells, values, len(self.groups) * len(self.visits))
        return totals.astype(np.float64).reshape(len(self.groups), -1)

    @cached_property
    def patients(self) -> NDArray[np.intp]:
        """In each group."""
        pairs = np.unique(self.model.fit.subjects * len(self.groups) + self.cells // len(self.visits))
        return np.bincount(pairs % len(self.groups))

    @cached_property
    def _everyone(self) -> Population:
        """Each patient counts once, however many visits they attended, so that drop-out does not shift the average."""
        subjects, observed = self.model.fit.subjects, self.model.design.observed
        free = {name: values for name, values in observed.items() if name not in (self.roles.visit, self.roles.group)}
        _, first, sizes = np.unique(subjects, return_index=True, return_counts=True)
        if all((values[first][subjects] == values).all() for values in free.values()):
            return Population(
                {name: values[first] for name, values in free.items()}, np.full(len(first), 1 / len(first))
            )
        return Population(free, 1 / (sizes[subjects] * len(first)))

    @cached_property
    def rows(self) -> Floats:
        """Groups by visits by coefficients. NaN where a group has nobody at a visit."""
        shape, visit, group = (len(self.groups), len(self.visits)), self.roles.visit, self.roles.group
        profiles = ({visit: at, group: level} for level, at in np.ndindex(shape))
        return np.array([average(self.model, self._everyone, one)[1:] for one in profiles]).reshape(*shape, -1)

    @cached_property
    def baseline(self) -> float | None:
        """Its mean over all patients, on the model's scale."""
        if not self.roles.baseline:
            return None
        values = self._everyone.settings[self.roles.baseline]
        return float(self._everyone.shares @ (np.log(values) if self.model.spec.log_outcome else values))

    @cached_property
    def holds_changes(self) -> bool:
        """Whether the baseline was already subtracted from the outcome, as trials' files often have it."""
        values = self.model.outcome.values
        if self.baseline is None or self.model.spec.log_outcome or values.mean() / (self.baseline or 1) > 0.5:
            return False
        outcome, baseline = (self.model.design.sample[name] for name in (self.roles.outcome, self.roles.baseline))
        named = [bool(_CHANGE.search(searchable(f"{each.name} {each.label}"))) for each in (outcome, baseline)]
        return named == [True, False] or bool(baseline.numbers.min() >= 0 and (values < 0).mean() > 0.05)

    @property
    def origin(self) -> float:
        """The outcome's value at baseline."""
        return 0 if self.baseline is None or self.holds_changes else self.baseline

    @property
    def start(self) -> Text:
        """What changes are counted from."""
        return self.visits[0] if self.baseline is None else msg("baseline")

    @property
    def later(self) -> range:
        return range(self.baseline is None, len(self.visits))

    def changes(self, group: int) -> tuple[Floats, Floats]:
        """At each later visit: the change's value, and its gradient."""
        rows = self.rows[group] if self.baseline is not None else self.rows[group, 1:] - self.rows[group, 0]
        return self.model.values(rows) - self.origin, rows
