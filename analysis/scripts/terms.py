"""A model's variables and terms, as an R formula writes them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.core.text import msg
from analysis.data.table import Column
from analysis.design.coding import Coding, Factor, Linear, QuantileGroups
from analysis.design.curved import Curved, FractionalPolynomial, Logarithm, Quadratic, Spline
from analysis.design.groups import Clusters, read_groups
from analysis.design.matrix import Design, Product
from analysis.models.outcome import LogMeasured, Outcome
from analysis.scripts.frame import Frame
from analysis.scripts.syntax import number, quoted, vector


@dataclass(frozen=True, eq=False)
class Formula:
    """The `RNames` of one model."""

    design: Design
    outcome: Outcome
    data: Frame

    @property
    def response(self) -> str:
        outcome = self.outcome
        self.data.require_no_id(outcome.name)
        if isinstance(outcome, LogMeasured):
            return f"log({self.numbers(outcome.name)})"
        if isinstance(column := getattr(outcome, "column", None), Column):
            return self.data.factor(column, getattr(outcome, "reference", 0))
        is_event = outcome.events is not None and set(np.unique(outcome.values)) <= {0, 1}
        title = getattr(outcome, "event_title", None) or outcome.title
        return self.data.numbers(
            outcome.name, outcome.values, msg("1 for “{event}”", event=title) if is_event else title
        )

    @cached_property
    def products(self) -> list[Product]:
        """Without the variables that duplicate others."""
        design = self.design
        return [term for term in design.terms if len(design.columns[term]) or len(term) > 1 or design.containing(term)]

    @property
    def terms(self) -> str:
        codings = self.design.codings
        return " + ".join(":".join(self.term(codings[name]) for name in term) for term in self.products) or "1"

    def numbers(self, name: str, values: NDArray[Any] | None = None) -> str:
        if values is None:
            return self.data.measurement(self.design.sample[name])
        return self.data.numbers(name, values)

    def groups(self, groups: Clusters | str) -> str:
        groups = read_groups(self.design.sample, (groups,)) if isinstance(groups, str) else groups
        return self.data.serial(groups.codes, groups.title)

    def variable(self, coding: Coding) -> str:
        if _has_levels(coding):
            assert isinstance(coding, Factor)
            return self.data.factor(coding.column, coding.reference)
        return self.data.measurement(coding.column)

    def term(self, coding: Coding) -> str:
        x = self.variable(coding)
        if isinstance(coding, QuantileGroups):
            return f"cut({x}, {vector(map(_constant, (-np.inf, *_cuts(coding), np.inf)))})"
        if isinstance(coding, Linear):
            return x if (scaled := _scaled(coding, x)) == x else f"I({scaled})"
        if not isinstance(coding, Curved):
            return x
        if coding.center is None or isinstance(coding, Quadratic):
            return _curve(coding, x)
        return f"scale({_curve(coding, x)}, center = {_curve(coding, _constant(coding.center))}, scale = FALSE)"

    def columns(self, coding: Coding) -> list[str]:
        term = self.term(coding)
        if isinstance(coding, Factor):
            return [f"I(1 * (as.integer({term}) == {level + 2}))" for level in range(coding.width)]
        return [term] if coding.width == 1 else [f"I({term}[, {index + 1}])" for index in range(coding.width)]

    def profile(self, settings: Mapping[str, float]) -> str:
        parts = []
        for name, setting in settings.items():
            coding = self.design.codings[name]
            x = self.variable(coding)
            parts.append(
                f"{x} = {quoted(self.data[x].labels[int(setting)]) if _has_levels(coding) else number(setting)}"
            )
        return f"list({', '.join(parts)})"

    def order(self) -> list[int]:
        """For each column of R's matrix, the intercept first, its place among the design's coefficients.

        R names an interaction's variables in the order of their main effects, and varies the first one fastest.
        """
        design, places = self.design, [0]
        mains = [term[0] for term in design.terms if len(term) == 1]
        for term in self.products:
            own = np.array([index for index, each in enumerate(design.all_coefficients) if each.term == term])
            grid = own.reshape([design.codings[name].width for name in term])
            places += grid.transpose(np.argsort([mains.index(name) for name in term])).ravel(order="F").tolist()
        return places


def is_straight(design: Design) -> bool:
    """Each effect is then a coefficient."""
    are_straight = all(isinstance(coding, Factor | Linear) for coding in design.codings.values())
    return are_straight and all(len(term) == 1 for term in design.terms)


def _has_levels(coding: Coding) -> bool:
    return isinstance(coding, Factor) and not isinstance(coding, QuantileGroups)


def _constant(value: float) -> str:
    """R rewrites a term with 15 digits, and `drop1` would no longer find one that had more."""
    return number(value, 15)


def _cuts(coding: QuantileGroups) -> list[float]:
    """One that rounding would move is put halfway to the next value, which leaves the same groups."""
    values = coding.observed
    return [cut if float(_constant(cut)) == cut else (cut + values[values > cut].min()) / 2 for cut in coding.cuts]


def _moved(x: str, shift: float, divisor: float) -> str:
    x = f"{x} {'+' if shift > 0 else '-'} {_constant(abs(shift))}" if shift else x
    return x if divisor == 1 else f"{f'({x})' if shift else x} / {_constant(divisor)}"


def _scaled(coding: Linear, x: str) -> str:
    return _moved(x, -coding.center, coding.per)


def _curve(coding: Curved, x: str) -> str:
    if isinstance(coding, Logarithm):
        return f"log({x})"
    if isinstance(coding, Quadratic):
        return f"poly({_scaled(coding.linear, x)}, degree = 2, raw = TRUE)"
    if isinstance(coding, Spline):
        return f"Hmisc::rcspline.eval({x}, {vector(map(_constant, coding.knots))}, inclx = TRUE)"
    assert isinstance(coding, FractionalPolynomial)
    z = f"({_moved(x, coding.shift, coding.scale)})"
    columns = [f"{z}^{number(power)}" if power else f"log{z}" for power in coding.powers]
    if len(set(columns)) < len(columns):
        columns[1] += f" * log{z}"
    return f"cbind({', '.join(columns)})"
