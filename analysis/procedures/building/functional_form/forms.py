"""One model for each form of the variable, reduced to what is shown of it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.building.links import has_a_form
from analysis.core.errors import Refusal
from analysis.core.options import Form, Term, Variable, changed
from analysis.core.text import msg
from analysis.data.table import Kind, Table
from analysis.design.coding import Coding, QuantileGroups
from analysis.design.forms import make_coding
from analysis.design.matrix import Basis, build_design, expand
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.models.comparing import nested_test
from analysis.models.covariance import without_switch
from analysis.models.fitted import Estimates, FittedModel
from analysis.models.fitting import fit_model, model_sample
from analysis.models.powers import STRAIGHT_LINE, PowerSearch
from analysis.models.spec import ModelSpec
from analysis.procedures.building.functional_form.options import FormOptions

CURVE_POINTS = 121


@dataclass(frozen=True, eq=False)
class Shape:
    variable: Variable
    coding: Coding
    fit: Fit
    # Against the straight line, for a form that contains it.
    p: float | None
    # Along `x`, the variable's part of the linear predictor, which averages zero over the sample.
    x: Floats
    effect: Estimates


class FormFits:
    def __init__(self, table: Table, options: FormOptions) -> None:
        self.name = name = options.studied
        self.straight = changed(options.variable(name), form="linear", powers=())
        spec = changed(options.spec, terms=(name, *options.terms), variables=options.variables | {name: self.straight})
        self.sample = sample = model_sample(table, spec)
        column = sample[name]
        if column.kind in (Kind.CATEGORICAL, Kind.TEXT) or not has_a_form(column.numbers):
            raise Refusal(msg("“{name}” must be a measurement with four different values at least.", name=column.title))
        terms: tuple[Term, ...] = (name, *(term for term in expand(options.terms) if name not in term))
        self.linear = fit_model(without_switch(spec.family.comparable(spec.with_terms(terms))), sample)
        spec, self.outcome = self.linear.spec, self.linear.outcome
        if not build_design(sample, (*terms[1:], name), spec.variables).columns[name,].size:
            raise Refusal(msg("“{name}” duplicates the variables that it is adjusted for.", name=column.title))
        self.search = PowerSearch(spec, sample, self.outcome, name)
        self.shapes = {"linear": self._shape(self.straight, self.linear)}
        self.group_effects: Estimates | None = None
        for variable in self._possible_forms(options):
            # Only the term takes the form, so that a random slope on this variable stays the same in every model.
            coding = make_coding(sample, name, variable)
            rows = _in_steps(sample, spec, coding) if isinstance(coding, QuantileGroups) else sample
            model = fit_model(spec, rows, Basis(self.linear.design.codings | {name: coding}))
            self.shapes[variable.form] = self._shape(variable, model)
            if variable.form == "quantiles":
                steps = np.array(coding.steps())
                self.group_effects = model.wald(model.design.difference({name: steps}, {name: steps[0]}))

    @property
    def has_aic(self) -> bool:
        is_likelihood = self.shapes["linear"].fit.comparable and not self.linear.design.sample.is_sampled
        return is_likelihood and self.linear.errors.kind in ("model", "robust")

    def _possible_forms(self, options: FormOptions) -> Iterator[Variable]:
        """A logarithm needs positive values, and knots and groups need values that are not too tied."""
        chosen = self.search.chosen
        powers = (self.search.second_degree if chosen.powers == STRAIGHT_LINE else chosen).powers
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

    def _shape(self, variable: Variable, model: FittedModel[Any]) -> Shape:
        design, coding = model.design, model.design.codings[self.name]
        x = np.linspace(*coding.span, CURVE_POINTS)
        if isinstance(coding, QuantileGroups):
            x = _medians(coding)
        own = np.isin(np.arange(len(model.coefficients)), design.columns[self.name,])
        rows = design.difference({self.name: x}, {self.name: coding.observed[0]}) + design.matrix[0] * own
        contains_line = variable.form in ("quadratic", "spline")
        p = nested_test(self.linear, model).p if contains_line else None
        fit = model.fit if model.fit.comparable else self.search.fit(design)
        return Shape(variable, coding, fit, p, x, model.wald(rows))


def _medians(coding: QuantileGroups) -> Floats:
    groups = coding.level_of(coding.observed)
    return np.array([np.median(coding.observed[groups == group]) for group in range(len(coding.steps()))])


def _in_steps(sample: Sample, spec: ModelSpec, coding: QuantileGroups) -> Sample:
    """A random slope on the values themselves would absorb the trend that the groups are meant to show."""
    name = coding.column.name
    if name == spec.time or not any(name in effect.slopes for effect in spec.random):
        return sample
    stepped = replace(sample[name], values=_medians(coding)[coding.level_of(coding.observed)])
    return sample.with_columns(stepped)
