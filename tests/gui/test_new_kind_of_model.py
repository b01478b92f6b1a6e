"""The promise of docs/architecture.md: a new model, here Weibull's, needs a family and an estimator, no more."""

import sys
from types import SimpleNamespace
from typing import Literal

import numpy as np
import pytest
from pytest import approx
from scipy.optimize import minimize

from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details
from analysis.core.text import compose
from analysis.data.examples import EXAMPLES
from analysis.data.table import make_table
from analysis.estimators.fit import Fit
from analysis.models.families import FAMILIES
from analysis.models.family import ERROR_KEYS, Family
from analysis.models.r_command import RCommand
from analysis.models.time_to_event import Hazard, read_follow_up
from analysis.procedures import registry
from analysis.procedures.modelling import model_procedure
from analysis.scripts.export import Asked
from tests.reports.test_scripts import in_r, written
from tests.running import run


def hazards(x, outcome, parameters):
    """For a cumulative hazard of exp(xb) t^shape: by row, the log-likelihood, its slope, and its curvature’s root."""
    z, shape, events = np.column_stack([x, np.log(outcome.time)]), parameters[-1], outcome.values
    accrued = np.exp(z @ parameters)
    scores = z * (events - accrued)[:, None]
    scores[:, -1] += events / shape
    return events * np.log(abs(shape) * accrued / outcome.time) - accrued, scores, z * np.sqrt(accrued)[:, None]


def fit_weibull(x, outcome):
    def information(parameters):
        root = hazards(x, outcome, parameters)[2]
        return root.T @ root + np.diag([0] * x.shape[1] + [outcome.values.sum() / parameters[-1] ** 2])

    start = np.r_[np.log(outcome.values.sum() / outcome.time.sum()), np.zeros(x.shape[1] - 1), 1]
    found = minimize(
        lambda parameters: tuple(-part.sum(axis=0) for part in hazards(x, outcome, parameters)[:2]),
        start,
        jac=True,
        hess=information,
        method="trust-exact",
    )
    covariance = np.linalg.inv(information(found.x))
    return Fit(coefficients=found.x, covariance=covariance, loglik=-found.fun, n=len(x), rank=x.shape[1], nuisance=1)


class Weibull(Family):
    analysis = "weibull"
    keys = ERROR_KEYS | {"event", "time"}

    def scale(self, spec):
        return Hazard

    def outcome(self, sample, spec):
        return read_follow_up(sample, spec)

    def fit(self, design, outcome, spec, start):
        return fit_weibull(design.matrix, outcome)

    def scores(self, design, outcome, fit):
        return hazards(design.matrix, outcome, fit.coefficients)[1]

    def row_likelihood(self, model, parameters, random):
        events, baseline = model.outcome.values, model.outcome.time ** parameters[-1]
        return lambda rows, predictors: events[rows] * predictors[0] - baseline[rows] * np.exp(predictors[0])

    def r_command(self, model, r):
        time = r.numbers(model.spec.time, model.outcome.time)
        return RCommand(
            f"fit <- survival::survreg(survival::Surv({time}, {r.response}) ~ {r.terms}, data = d)\n"
            "on_hazard <- c(-coef(fit), 1) / fit$scale\n"
            "slopes <- cbind(rbind(-diag(length(coef(fit))) / fit$scale, 0), -on_hazard)",
            estimates="on_hazard",
            covariance="slopes %*% vcov(fit) %*% t(slopes)",
        )

    def title(self, model):
        return compose("Weibull regression")

    def methods(self, model):
        return ()


class WeibullOptions(ModelOptions, frozen=True, kw_only=True):
    model: Literal["weibull"] = "weibull"


@pytest.fixture(autouse=True)
def weibull(monkeypatch):
    procedure = model_procedure(WeibullOptions, lambda *_: Details(), "lung", WeibullOptions())
    entry = registry.Entry("weibull", registry.REGRESSION, compose("Weibull regression"), "survival")
    monkeypatch.setitem(FAMILIES, "weibull", ("weibull", compose("A time to an event (Weibull)")))
    monkeypatch.setitem(registry.REGISTRY, "weibull", entry)
    monkeypatch.setitem(sys.modules, "analysis.models.families.weibull", SimpleNamespace(WEIBULL=Weibull()))
    monkeypatch.setitem(sys.modules, "analysis.procedures.regression.weibull", SimpleNamespace(PROCEDURE=procedure))


def cohort(count):
    """The hazard grows by 4% a year of age, and as the square of the dose."""
    rng = np.random.default_rng(0)
    age, dose = rng.normal(60, 10, count), np.exp(rng.uniform(-1.5, 1.5, count))
    death = (rng.exponential(size=count) / np.exp(0.04 * age - 8) / dose**2) ** (1 / 1.5)
    columns = {"days": np.minimum(death, 100), "died": 1.0 * (death < 100), "age": age, "dose": dose}
    return columns | {"noise": rng.normal(size=count), "ward": np.arange(count) % 25}


def test_it_is_built_by_clicking_with_no_change_to_the_window(user):
    # -coef(f) / f$scale, for f <- survreg(Surv(time, status) ~ age + sex, lung)
    user.open_table(EXAMPLES["lung"].read())
    user.analyse("weibull")
    for role, name in (("outcome", "status"), ("time", "time"), ("terms", "age"), ("terms", "sex")):
        user.assign(role, name)
    ratios = [row["estimate"] for row in user.wait()["effects"].rows if row.get("p") is not None]
    assert np.log(ratios) == approx([0.01625490377, -0.50670997875], rel=1e-5)


def test_it_goes_through_model_building_with_cluster_errors():
    keys = {"model": "weibull", "outcome": "died", "time": "days", "errors": "cluster", "cluster": "ward"}
    table, searched = make_table(**cohort(250)), {"dose": {"form": "fp"}}
    selection = run("selection", table, **keys, candidates=["age", "dose", "noise"], variables=searched)
    (final, *_) = selection["progress"].actions
    assert (final.analysis, final.options.terms, final.options.errors) == ("weibull", ("age", "dose"), "cluster")
    assert final.options.variable("dose").powers == (0,)


def test_imputation_removes_the_bias_of_its_complete_cases():
    columns = cohort(3000)
    columns["dose"] = np.log(columns["dose"])
    keys = {"outcome": "died", "time": "days", "terms": ["dose", "age"]}
    truth = run("weibull", make_table(**columns), **keys)["effects"].rows[0]["estimate"]
    lost = (columns["died"] == 1) & (columns["dose"] < 0) & (columns["noise"] > -1)
    columns["age"] = np.where(lost, np.nan, columns["age"])
    row = run("weibull", make_table(**columns), **keys, imputations=8)["imputed_effects"].rows[0]
    assert row["estimate"] == approx(truth, rel=0.04)
    assert row["complete_estimate"] != approx(truth, rel=0.2)


def test_it_has_subgroups():
    columns = cohort(400)
    columns["old"], columns["high"] = 1 * (columns["age"] > 60), 1 * (columns["dose"] > 1)
    keys = {"outcome": "died", "time": "days", "terms": ["high"], "exposure": "high"}
    table = make_table(**columns)
    within = [
        row["estimate"] for row in run("weibull", table, **keys, subgroups=["old"])["subgroups"].rows if "low" in row
    ]
    high, old = columns["high"], columns["old"]
    x = np.column_stack([np.ones(400), old, high * (1 - old), high * old])
    direct = fit_weibull(x, SimpleNamespace(time=columns["days"], values=columns["died"]))
    assert within[:2] == approx(np.exp(direct.coefficients[2:4]), rel=1e-5)


def test_its_script_agrees_in_r(tmp_path):
    asked = Asked("weibull", {"outcome": "died", "time": "days", "terms": ["age", "dose"]})
    assert "survreg" in written(tmp_path / "weibull.R", make_table(**cohort(250)), asked)
    done = in_r(tmp_path / "weibull.R")
    assert done.returncode == 0, done.stdout + done.stderr
