"""The promise of docs/architecture.md: a new model needs a family and an estimator (here statsmodels'), no more."""

import sys
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.text import compose
from analysis.data.table import make_table
from analysis.estimators.fit import Fit
from analysis.models.families import FAMILIES
from analysis.models.family import ERROR_KEYS, Family
from analysis.models.outcome import Outcome
from analysis.procedures import registry
from analysis.procedures.modelling import model_procedure
from tests.running import run

WAITING = sm.families.Gamma(sm.families.links.Log())


class Wait(Outcome):
    is_multiplicative = True
    effect_title = effect_name = "Time ratio"

    def effect_sentence(self, opening, value, low, high, p):
        return compose("{opening}, the wait is multiplied by {value}.", opening=opening, value=value)


class Exponential(Family):
    analysis = "exponential"
    keys = ERROR_KEYS

    def scale(self, spec):
        return Wait

    def outcome(self, sample, spec):
        return Wait(spec.outcome, sample[spec.outcome].title, sample[spec.outcome].numbers)

    def fit(self, design, outcome, spec, start):
        found = sm.GLM(outcome.values, design.matrix, WAITING).fit(scale=1.0)
        loglik = -np.sum(np.log(found.mu) + outcome.values / found.mu)
        return Fit(
            coefficients=found.params,
            covariance=found.cov_params(),
            loglik=loglik,
            n=found.nobs,
            rank=len(found.params),
        )

    def scores(self, design, outcome, fit):
        return design.matrix * (outcome.values * np.exp(-design.matrix @ fit.coefficients) - 1)[:, None]

    def title(self, model):
        return compose("Exponential regression")

    def methods(self, model):
        return ()


class ExponentialOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["exponential"] = "exponential"


@pytest.fixture
def waits(monkeypatch):
    procedure = model_procedure(ExponentialOptions, lambda *_: Details(), "lbw", ExponentialOptions())
    entry = registry.Entry("exponential", registry.REGRESSION, compose("Exponential regression"), "linear-regression")
    monkeypatch.setitem(FAMILIES, "exponential", ("exponential", compose("A wait")))
    monkeypatch.setitem(registry.REGISTRY, "exponential", entry)
    monkeypatch.setitem(sys.modules, "analysis.models.families.exponential", SimpleNamespace(EXPONENTIAL=Exponential()))
    monkeypatch.setitem(sys.modules, "analysis.procedures.regression.exponential", SimpleNamespace(PROCEDURE=procedure))
    rng = np.random.default_rng(0)
    age, dose = rng.normal(60, 10, 250), np.exp(rng.uniform(-1.5, 1.5, 250))
    days = rng.exponential(np.exp(3 - 0.04 * age) * dose**2)
    return {"days": days, "age": age, "dose": dose, "noise": rng.normal(size=250), "ward": np.arange(250) % 25}


def test_a_new_model_is_built_by_clicking_with_no_change_to_the_window(user, waits):
    user.open_table(make_table(**waits))
    user.analyse("exponential")
    user.assign("outcome", "days")
    user.assign("terms", "age")
    ratio = np.exp(sm.GLM(waits["days"], sm.add_constant(waits["age"]), WAITING).fit().params[1])
    assert user.wait()["effects"].rows[0]["estimate"] == approx(ratio)
    user.block("effect_sentences")
    assert f"the wait is multiplied by {ratio:.3f}" in user.words()


def test_it_goes_through_model_building_with_cluster_errors(waits):
    keys = {"model": "exponential", "outcome": "days", "errors": "cluster", "cluster": "ward"}
    table, searched = make_table(**waits), {"dose": {"form": "fp"}}
    selection = run("selection", table, **keys, candidates=["age", "dose", "noise"], variables=searched)
    (final, *_) = selection["progress"].actions
    assert (final.analysis, final.options.terms, final.options.errors) == ("exponential", ("age", "dose"), "cluster")
    assert final.options.variable("dose").powers == (0,)
