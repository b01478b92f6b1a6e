"""How one variable enters a model: the columns that it becomes, and what they are called."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.memory import cached_property
from analysis.core.options import Value
from analysis.core.quantiles import Floats, group_by_cuts, median, quantiles
from analysis.core.text import Text, compose, msg, plural
from analysis.data.table import Column, Kind, no_or_yes, shown_date
from analysis.design.sample import Sample

# Units that lose their final s after 1, in English and French.
PLURAL_UNITS = {
    *("years", "months", "weeks", "days", "hours", "minutes", "seconds", "points"),
    *("ans", "années", "semaines", "jours", "heures", "secondes"),
}


@dataclass(frozen=True, eq=False)
class Coding(ABC):
    """A *setting* is the variable's value as `basis` takes it: a number, or the position of a level."""

    column: Column
    weights: Floats | None

    @property
    def title(self) -> str:
        return self.column.title

    @property
    def observed(self) -> NDArray[Any]:
        """The setting of each analysed row."""
        return self.column.numbers

    @property
    @abstractmethod
    def column_titles(self) -> list[Text]: ...

    @property
    def width(self) -> int:
        return len(self.column_titles)

    @abstractmethod
    def basis(self, settings: NDArray[Any]) -> list[NDArray[Any]]: ...

    def setting(self, value: Value) -> float:
        """The setting for a value that the user gave."""
        if isinstance(value, str) or not np.isfinite(value):
            raise Refusal(msg("“{name}” needs a number, not “{value}”.", name=self.title, value=value))
        return float(value)

    def settings_in(self, column: Column) -> NDArray[Any]:
        """The settings of the same variable in other rows, NaN where it is missing or has an unknown level."""
        return column.numbers

    def on(self, sample: Sample) -> Self:
        """The same columns for other rows."""
        column = sample[self.column.name]
        if column is self.column and sample.weights is self.weights:
            return self
        if self.column.levels:
            codes = self.settings_in(column)
            if np.isnan(codes).any():
                raise Refusal(msg("“{name}” has a category that the model has not seen.", name=self.title))
            column = replace(self.column, values=codes.astype(np.int32))
        moved = replace(self, column=column, weights=sample.weights)
        if not self.is_discrete:
            # Effects are read between these.
            vars(moved)["quartiles"] = self.quartiles
        return moved

    def level_of(self, settings: NDArray[Any]) -> NDArray[Any]:
        """The positions, from 0, of settings that are categories. Any other setting stays as it is."""
        return settings

    def describe(self, setting: float) -> Text:
        if setting in (0, 1) and self.column.may_be_yes_no and self.is_indicator:
            return no_or_yes(setting)
        return shown_date(setting) if self.column.kind is Kind.DATE else self.amount(setting)

    def amount(self, size: float) -> Text:
        """A number with the variable's unit. Dates count in days."""
        if self.column.kind is Kind.DATE:
            return plural("{n:short} day", "{n:short} days", size)
        unit = self.column.unit
        if size == 1 and unit in PLURAL_UNITS:
            unit = unit[:-1]
        return compose("{size:short}\u00a0{unit}" if unit else "{size:short}", size=size, unit=unit)

    @cached_property
    def quartiles(self) -> Floats:
        return quantiles(self.observed, (1, 2, 3), 4, self.weights)

    @property
    def outer_quartiles(self) -> tuple[float, float]:
        """Or the ends, where the middle half of the values are tied."""
        low, _, high = self.quartiles
        return (low, high) if low < high else self.span

    @property
    def is_discrete(self) -> bool:
        return self.is_indicator

    @cached_property
    def span(self) -> tuple[float, float]:
        return float(self.observed.min()), float(self.observed.max())

    @cached_property
    def is_indicator(self) -> bool:
        """A number that is only ever 0 or 1."""
        return self.span == (0, 1) and bool(((self.observed == 0) | (self.observed == 1)).all())

    @property
    def typical(self) -> float:
        """Where the variable is held while another is varied."""
        return 0.0 if self.is_indicator else self._median

    @cached_property
    def _median(self) -> float:
        return median(self.observed, self.weights)

    def steps(self) -> list[float]:
        """A few settings that show what the variable does."""
        return [0.0, 1.0] if self.is_indicator else np.unique(self.quartiles).tolist()


@dataclass(frozen=True, eq=False)
class Factor(Coding):
    """One indicator for each level but the reference."""

    reference: int
    is_discrete = True

    @property
    def level_titles(self) -> list[Text]:
        return [level.title for level in self.column.levels]

    @property
    def observed(self) -> NDArray[Any]:
        return self.column.codes

    @property
    def width(self) -> int:
        return len(self.steps()) - 1

    @cached_property
    def others(self) -> list[int]:
        return [level for level in range(len(self.level_titles)) if level != self.reference]

    @property
    def column_titles(self) -> list[Text]:
        levels = self.level_titles
        return [msg("{name}: {level}", name=self.title, level=levels[level]) for level in self.others]

    def basis(self, settings: NDArray[Any]) -> list[NDArray[Any]]:
        levels = self.level_of(settings)
        return [levels == level for level in self.others]

    def setting(self, value: Value) -> float:
        return self.column.level_index(value)

    def settings_in(self, column: Column) -> NDArray[Any]:
        other = column.as_categorical()
        known = {level.value: index for index, level in enumerate(self.column.levels)}
        return np.array([*(known.get(level.value, np.nan) for level in other.levels), np.nan])[other.codes]

    def describe(self, setting: float) -> Text:
        return self.column.level_titles[int(setting)]

    @property
    def typical(self) -> float:
        return self.steps()[self.reference]

    def steps(self) -> list[float]:
        """One setting for each level."""
        return list(range(len(self.column.levels)))


@dataclass(frozen=True, eq=False)
class QuantileGroups(Factor):
    """A number cut into groups: its settings stay numbers."""

    cuts: Floats

    observed = Coding.observed
    setting = Coding.setting
    settings_in = Coding.settings_in

    @property
    def level_titles(self) -> list[Text]:
        cuts = (compose("{x:short}", x=cut) for cut in self.cuts)
        middle = (msg(">{a} to {b}", a=low, b=high) for low, high in pairwise(cuts))
        return [compose("≤ {x:short}", x=self.cuts[0]), *middle, compose("> {x:short}", x=self.cuts[-1])]

    def level_of(self, settings: NDArray[Any]) -> NDArray[Any]:
        return group_by_cuts(settings, self.cuts)

    def describe(self, setting: float) -> Text:
        return self.level_titles[self.level_of(np.array(setting))]

    def steps(self) -> list[float]:
        return [*self.cuts.tolist(), self.span[1]]


@dataclass(frozen=True, eq=False)
class Linear(Coding):
    center: float = 0.0
    per: float = 1.0

    @property
    def scaled_title(self) -> Text:
        details = [msg("centred on {value:short}", value=self.center)] if self.center else []
        details += [msg("per {amount}", amount=self.amount(self.per))] if self.per != 1 else []
        return (
            compose("{name} ({details})", name=self.title, details=details) if details else self.column.title_with_unit
        )

    @property
    def column_titles(self) -> list[Text]:
        return [self.scaled_title]

    def basis(self, settings: NDArray[Any]) -> list[NDArray[Any]]:
        return [(settings - self.center) / self.per if self.center or self.per != 1 else settings]

    @property
    def typical(self) -> float:
        return self.center or super().typical
