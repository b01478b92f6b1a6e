"""The non-linear forms of a measurement."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.quantiles import Floats
from analysis.core.text import Text, compose, msg
from analysis.design.coding import Coding, Linear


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
        return spline_columns(settings, self.knots)


def spline_columns(settings: Floats, knots: Floats) -> list[Floats]:
    *inner, before_last, last = knots
    width = last - knots[0]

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
