"""How one variable enters a model: the columns that it becomes, and what they are called."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.data.levels import reference_index
from analysis.data.table import Column, Kind, date_text
from analysis.design.sample import Sample
from analysis.errors import Refusal, never_varies
from analysis.options import Value, Variable
from analysis.quantiles import Floats, group_by_cuts, quantile_cuts, quantiles
from analysis.text import Text, compose, msg, plural

# Units that lose their final s after 1, in English and French.
PLURAL_UNITS = {
    *("years", "months", "weeks", "days", "hours", "minutes", "seconds", "points"),
    *("ans", "années", "semaines", "jours", "heures", "secondes"),
}
# Harrell's positions for 3 to 7 knots, in thousandths.
KNOT_QUANTILES = {
    3: (100, 500, 900),
    4: (50, 350, 650, 950),
    5: (50, 275, 500, 725, 950),
    6: (50, 230, 410, 590, 770, 950),
    7: (25, 183, 342, 500, 658, 817, 975),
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

    def describe(self, setting: float) -> Text:
        return date_text(setting) if self.column.kind is Kind.DATE else self.amount(setting)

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
        return 0.0 if self.is_indicator else float(self.quartiles[1])

    def steps(self) -> list[float]:
        """A few settings that show what the variable does."""
        return [0.0, 1.0] if self.is_indicator else np.unique(self.quartiles).tolist()


@dataclass(frozen=True, eq=False)
class Factor(Coding):
    """One indicator for each level but the reference."""

    reference: int

    @property
    def level_titles(self) -> list[Text]:
        return [level.title for level in self.column.levels]

    @property
    def observed(self) -> NDArray[Any]:
        return self.column.codes

    @property
    def width(self) -> int:
        return len(self.steps()) - 1

    def level_of(self, settings: NDArray[Any]) -> NDArray[Any]:
        return settings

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
        return self.column.levels[int(setting)].title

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
        middle = (compose("{low:short} < x ≤ {high:short}", low=low, high=high) for low, high in pairwise(self.cuts))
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


@dataclass(frozen=True, eq=False)
class Curved(Coding):
    """A non-linear form. With a centre, every column is zero there."""

    center: float | None

    @abstractmethod
    def uncentred(self, settings: Floats) -> list[Floats]: ...

    def basis(self, settings: NDArray[Any]) -> list[NDArray[Any]]:
        columns = self.uncentred(settings)
        if self.center is None:
            return columns
        return [column - zero for column, zero in zip(columns, self.uncentred(np.array([self.center])), strict=True)]

    @property
    def typical(self) -> float:
        return super().typical if self.center is None else self.center


@dataclass(frozen=True, eq=False)
class Logarithm(Curved):
    @property
    def column_titles(self) -> list[Text]:
        inside = (
            self.title if self.center is None else compose("{x} / {center:short}", x=self.title, center=self.center)
        )
        return [compose("ln({x})", x=inside)]

    def uncentred(self, settings: Floats) -> list[Floats]:
        return [np.log(settings)]


@dataclass(frozen=True, eq=False)
class Quadratic(Curved):
    linear: Linear

    @property
    def column_titles(self) -> list[Text]:
        return [self.linear.scaled_title, msg("{name}, squared", name=self.linear.scaled_title)]

    def uncentred(self, settings: Floats) -> list[Floats]:
        (scaled,) = self.linear.basis(settings)
        return [scaled, scaled**2]


@dataclass(frozen=True, eq=False)
class Spline(Curved):
    """Harrell's restricted cubic spline, which is also Stata's `mkspline, cubic`."""

    knots: Floats

    @property
    def column_titles(self) -> list[Text]:
        return [msg("{name}, spline {part}", name=self.title, part=part) for part in range(1, len(self.knots))]

    def uncentred(self, settings: Floats) -> list[Floats]:
        *inner, before_last, last = self.knots
        width = last - self.knots[0]

        def cube(knot: float) -> Floats:
            beyond = np.maximum(settings - knot, 0)
            return beyond * beyond * beyond / width**2

        tails = cube(before_last) / (last - before_last), cube(last) / (last - before_last)
        return [settings, *(cube(knot) - tails[0] * (last - knot) + tails[1] * (before_last - knot) for knot in inner)]


@dataclass(frozen=True, eq=False)
class FractionalPolynomial(Curved):
    """Powers of (x + shift) / scale. Power 0 is the logarithm, and a repeated power is multiplied by it."""

    powers: tuple[float, ...]
    shift: float
    scale: float

    @property
    def formulas(self) -> list[Text]:
        formulas = ["ln x" if power == 0 else compose("x^{power:exact}", power=power) for power in self.powers]
        return [formulas[0], compose("{first} · ln x", first=formulas[0])] if self._repeats else formulas

    @property
    def _repeats(self) -> bool:
        return len(set(self.powers)) < len(self.powers)

    @property
    def column_titles(self) -> list[Text]:
        return [compose("{name}, {formula}", name=self.title, formula=formula) for formula in self.formulas]

    def uncentred(self, settings: Floats) -> list[Floats]:
        x = (settings + self.shift) / self.scale
        x = np.where(x > 0, x, np.nan)
        columns = [np.log(x) if power == 0 else x**power for power in self.powers]
        return [columns[0], columns[0] * np.log(x)] if self._repeats else columns


def make_coding(sample: Sample, name: str, variable: Variable) -> Coding:
    column, weights = sample[name], sample.weights
    is_factor = column.kind in (Kind.CATEGORICAL, Kind.TEXT)
    if is_factor:
        column = sample.factor(name)
    if (len(column.levels) < 2) if is_factor else (column.numbers.min() == column.numbers.max()):
        raise never_varies(column.title)
    if is_factor:
        return Factor(column, weights, reference_index(column))
    values = column.numbers
    center = float(np.average(values, weights=weights)) if variable.center == "mean" else variable.center
    linear = Linear(column, weights, center or 0.0, variable.per or 1.0)
    match variable.form:
        case "linear":
            return linear
        case "quadratic":
            return Quadratic(column, weights, center, linear)
        case "log":
            require_positive(column.title, min(linear.span[0], np.inf if center is None else center))
            return Logarithm(column, weights, center)
        case "spline":
            return Spline(column, weights, center, _knots(linear, variable.knots))
        case "fp":
            return FractionalPolynomial(column, weights, center, variable.powers or (1.0,), *_shift_and_scale(linear))
        case "quantiles":
            cuts = quantile_cuts(values, variable.groups, weights)
            if not len(cuts):
                raise Refusal(msg("“{name}” has too few distinct values for this form.", name=column.title))
            return QuantileGroups(column, weights, 0, cuts)


def require_positive(title: str, lowest: float) -> None:
    if lowest <= 0:
        raise Refusal(
            msg("The logarithm of “{name}” needs values above 0, not {value:exact}.", name=title, value=lowest)
        )


def _knots(coding: Coding, wanted: int | tuple[float, ...]) -> Floats:
    knots = np.unique(
        quantiles(coding.observed, KNOT_QUANTILES[wanted], 1000, coding.weights) if isinstance(wanted, int) else wanted
    )
    if len(knots) < 3:
        raise Refusal(msg("A spline of “{name}” needs three distinct knots.", name=coding.title))
    return knots


def _shift_and_scale(coding: Coding) -> tuple[float, float]:
    """As in Stata: a variable that reaches zero is shifted to its smallest gap, and scaled by a power of ten."""
    low, high = coding.span
    shift = 0.0 if low > 0 else float(np.diff(np.unique(coding.observed)).min() - low)
    return shift, float(10 ** np.trunc(np.log10(high - low)))
