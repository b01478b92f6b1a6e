"""The promise of docs/architecture.md: Cox's model needs a procedure and an estimator (here statsmodels'), no more."""

import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Annotated

import numpy as np
from pytest import approx
from statsmodels.duration.hazard_regression import PHReg

from analysis.blocks.model.design import model_design
from analysis.blocks.model.fitted import FittedModel
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.outcome import Outcome
from analysis.blocks.model.sections import coefficients_section, opening_sections
from analysis.core.options import Role, Variable
from analysis.core.text import compose
from analysis.data.table import make_table
from analysis.design.sample import select_sample
from analysis.estimators.fit import Fit, widened
from analysis.procedures import registry
from analysis.procedures.base import Procedure
from analysis.results.result import Result


class CoxOptions(ModelOptions, frozen=True, kw_only=True):
    died: Annotated[str, Role(compose("Death"), wants="binary", required=True)] = ""


@dataclass(frozen=True, eq=False, kw_only=True)
class Survival(Outcome):
    died: np.ndarray
    effect_title = table_title = "Hazard ratio"

    def fit(self, x, weights=None, start=None):
        found = PHReg(self.values, x[:, 1:], self.died).fit()
        estimates, covariance = widened(found.params, found.cov_params(), np.arange(x.shape[1]) > 0)
        return Fit(coefficients=estimates, covariance=covariance, loglik=found.llf, n=len(x), rank=x.shape[1])

    def effect_sentence(self, opening, value, low, high, p):
        return compose("{opening}, the hazard is multiplied by {value}.", opening=opening, value=value)


def fit_model(table, options):
    sample = select_sample(table, options, [*options.model_variables(), options.died])
    time, (died, _) = sample[options.outcome], sample.events(options.died, None)
    outcome = Survival(time.name, time.title, "log", time.numbers, died=died)
    design = model_design(sample, options.terms, options.variables, outcome)
    fit = outcome.fit(design.matrix)
    return FittedModel(design, outcome, fit.coefficients, fit.covariance, has_intercept=False)


def compute(table, options):
    model = fit_model(table, options)
    sections = *opening_sections(table, options, model, fit_model), coefficients_section(model)
    return Result(compose("Cox regression"), model.design.sample.flow, sections)


def survivors(count=250):
    rng = np.random.default_rng(0)
    age, dose = rng.normal(60, 10, count), np.exp(rng.uniform(-1, 1, count))
    days = rng.exponential(np.exp(3 - 0.04 * age) * dose**2)
    return {"days": days.clip(max=4), "died": days < 4, "age": age, "dose": dose}


def test_a_new_model_is_built_by_clicking_with_no_change_to_the_window(user, monkeypatch):
    entry = registry.Entry("cox", registry.REGRESSION, compose("Cox regression"), "linear-regression")
    procedure = Procedure(CoxOptions, compute, "lbw", CoxOptions())
    monkeypatch.setitem(registry.REGISTRY, "cox", entry)
    monkeypatch.setitem(sys.modules, "analysis.procedures.regression.cox", SimpleNamespace(PROCEDURE=procedure))
    data = survivors()
    user.open_table(make_table(**data))
    user.analyse("cox")
    user.assign("outcome", "days")
    user.assign("died", "died")
    user.assign("terms", "age")
    ratio = np.exp(PHReg(data["days"], data["age"][:, None], data["died"]).fit().params[0])
    assert user.wait()["effects"].rows[0]["estimate"] == approx(ratio)
    user.block("effect_sentences")
    assert f"the hazard is multiplied by {ratio:.2f}" in user.words()


def test_powers_are_searched_for_with_the_new_models_own_likelihood():
    options = CoxOptions(outcome="days", died="died", terms=("dose",), variables={"dose": Variable(form="fp")})
    assert fit_model(make_table(**survivors()), options).design.codings["dose"].powers == (0,)
