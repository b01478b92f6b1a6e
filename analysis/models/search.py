"""The fits behind a guided selection, for any family."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from analysis.design.matrix import Basis, Design
from analysis.design.selection import Fits, Model, Plan
from analysis.estimators.algebra import Floats
from analysis.estimators.subsets import Subsets
from analysis.models.comparing import nested_test
from analysis.models.covariance import without_switch
from analysis.models.family import FastRefits
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model
from analysis.models.outcome import Outcome
from analysis.models.spec import ModelSpec


def selection_fits(spec: ModelSpec, design: Design, outcome: Outcome, plan: Plan) -> Fits:
    """`design` holds every term that the plan may reach, and `spec` the powers that were found beside them all."""
    spec = without_switch(spec.family.comparable(spec))
    refits = Refits(spec, design, outcome, plan)
    if not isinstance(spec.family, FastRefits) or not refits.fit(()).is_comparable:
        return refits
    columns = {term: design.columns_of(term) for term in plan.terms}
    subsets = spec.family.subsets(design, outcome, spec, columns)
    return refits if subsets is None else _Subsets(subsets, design, outcome, plan)


def _exposure_contrasts(design: Design, plan: Plan) -> Floats:
    """Each level against the reference, or the upper quartile against the lower: neither depends on the units."""
    name, coding = plan.exposure, design.codings[plan.exposure]
    if plan.change_in == "coefficient":
        return np.eye(design.matrix.shape[1])[design.columns[name,]]
    if coding.is_discrete:
        others = np.array([setting for setting in coding.steps() if setting != coding.typical])
        return design.difference({name: others}, {name: coding.typical})
    low, high = coding.outer_quartiles
    return design.difference({name: high}, {name: low})


def _as_read(effects: Floats, outcome: Outcome, plan: Plan) -> list[float]:
    return (np.exp(effects) if outcome.is_multiplicative and plan.change_in == "effect" else effects).tolist()


@dataclass
class Refits:
    """Each model is fitted in full."""

    spec: ModelSpec
    design: Design
    outcome: Outcome
    plan: Plan

    def __post_init__(self) -> None:
        # A step goes back to few models, and each holds a matrix.
        self.fit = lru_cache(maxsize=3)(self._fit)
        self._compared: dict[tuple[Model, Model], tuple[float, float]] = {}
        self._effects: dict[Model, list[float]] = {}

    def _fit(self, terms: Model) -> FittedModel[Any]:
        return fit_model(self.spec.with_terms(terms), self.design.sample, Basis(self.design.codings))

    def compare(self, smaller: Model, larger: Model) -> tuple[float, float]:
        if (smaller, larger) not in self._compared:
            full, reduced = self.fit(larger), self.fit(smaller)
            aic_change = full.fit.aic - reduced.fit.aic if full.has_aic else np.nan
            self._compared[smaller, larger] = nested_test(reduced, full).p, aic_change
        return self._compared[smaller, larger]

    def effect(self, model: Model) -> list[float]:
        if model not in self._effects:
            fitted = self.fit(model)
            effects = fitted.values(fitted.in_every_equation(_exposure_contrasts(fitted.design, self.plan)))
            self._effects[model] = _as_read(effects, self.outcome, self.plan)
        return self._effects[model]


@dataclass(frozen=True)
class _Subsets:
    subsets: Subsets
    design: Design
    outcome: Outcome
    plan: Plan

    def compare(self, smaller: Model, larger: Model) -> tuple[float, float]:
        return self.subsets.compare(smaller, larger)

    def effect(self, model: Model) -> list[float]:
        name = self.plan.exposure
        contrasts = _exposure_contrasts(self.design, self.plan)[:, self.design.columns[name,]]
        return _as_read(self.subsets.estimates(model, name, contrasts), self.outcome, self.plan)
