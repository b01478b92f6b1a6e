"""One model for each form of the variable, reduced to what is shown of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.blocks.building.data import common_rows
from analysis.blocks.building.links import has_a_form
from analysis.blocks.model.design import model_design
from analysis.blocks.model.fitted import Estimates
from analysis.blocks.model.fractional import LINEAR, search_powers, with_searched_powers
from analysis.blocks.model.regression import Regression, fit_regression
from analysis.core.errors import Refusal
from analysis.core.options import Form, Term, Variable, changed
from analysis.core.text import msg
from analysis.data.table import Kind, Table
from analysis.design.coding import Coding, QuantileGroups
from analysis.design.forms import make_coding
from analysis.design.matrix import build_design, expand
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.procedures.building.functional_form.options import FormOptions

CURVE_POINTS = 121


@dataclass(frozen=True, eq=False)
class Shape:
    variable: Variable
    coding: Coding
    fit: Fit
    # Along `x`, the variable's part of the linear predictor, which averages zero over the sample.
    x: Floats
    effect: Estimates


class Study:
    def __init__(self, table: Table, options: FormOptions) -> None:
        self.name = name = options.studied
        self.sample, self.outcome = sample, outcome = common_rows(table, options, (name, *options.terms))
        self.terms: tuple[Term, ...] = (name, *(term for term in expand(options.terms) if name not in term))
        self.straight = changed(options.variable(name), form="linear", powers=())
        column = sample[name]
        if column.kind in (Kind.CATEGORICAL, Kind.TEXT) or not has_a_form(column.numbers):
            raise Refusal(msg("“{name}” must be a measurement with four different values at least.", name=column.title))
        self.variables = with_searched_powers(sample, self.terms, options.variables | {name: self.straight}, outcome)
        self.linear = fit_regression(model_design(sample, self.terms, self.variables, outcome), outcome)
        if not build_design(sample, (*self.terms[1:], name), self.variables).columns[name,].size:
            raise Refusal(msg("“{name}” duplicates the variables that it is adjusted for.", name=column.title))
        self.search = search_powers(sample, self.terms, self.variables, outcome, name)
        self.shapes = {"linear": self._shape(self.straight, self.linear)}
        self.group_effects: Estimates | None = None
        for variable in self._possible_forms(options):
            model = fit_regression(build_design(sample, self.terms, self.variables | {name: variable}), outcome)
            self.shapes[variable.form] = self._shape(variable, model)
            if variable.form == "quantiles":
                steps = np.array(model.design.codings[name].steps())
                self.group_effects = model.wald(model.design.difference({name: steps}, {name: steps[0]}))

    def _possible_forms(self, options: FormOptions) -> Iterator[Variable]:
        """A logarithm needs positive values, and knots and groups need values that are not too tied."""
        chosen = self.search.chosen
        powers = (self.search.second_degree if chosen.powers == LINEAR else chosen).powers
        forms: tuple[Form, ...] = ("log", "quadratic", "spline", "fp", "quantiles")
        own: dict[Form, dict[str, Any]] = {
            "spline": {"knots": options.knots},
            "fp": {"powers": powers},
            "quantiles": {"groups": options.groups},
        }
        for form in forms:
            variable = changed(self.straight, form=form, **own.get(form, {}))
            with suppress(Refusal):
                make_coding(self.sample, self.name, variable)
                yield variable

    def _shape(self, variable: Variable, model: Regression) -> Shape:
        design, coding = model.design, model.design.codings[self.name]
        x = np.linspace(*coding.span, CURVE_POINTS)
        if isinstance(coding, QuantileGroups):
            groups = coding.level_of(coding.observed)
            x = np.array([np.median(coding.observed[groups == group]) for group in range(len(coding.steps()))])
        own = np.isin(np.arange(len(model.coefficients)), design.columns[self.name,])
        rows = design.difference({self.name: x}, {self.name: coding.observed[0]}) + design.matrix[0] * own
        return Shape(variable, coding, model.fit, x, model.wald(rows))
