"""The checks of a linear model's assumptions. Each needs a departure that is both real and large enough to matter."""

from typing import Any, Literal

import numpy as np

from analysis.blocks.building.checks import two_values_notice
from analysis.blocks.building.links import form_actions, open_as
from analysis.blocks.model.checks import MOST_NAMED, spline_actions
from analysis.blocks.model.residuals import log_actions, outliers, skew_notice
from analysis.core.options import Action, changed, with_variable
from analysis.core.text import first_few, msg, plural
from analysis.design.coding import Linear
from analysis.estimators.fit import Test
from analysis.estimators.influence import square_tests
from analysis.estimators.means import holm
from analysis.models.comparing import nested_test
from analysis.models.covariance import with_errors_of
from analysis.models.families.linear import SPREAD_LEVEL, is_exact, spread_tests
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model
from analysis.procedures.regression.linear.fit import INFLUENTIAL, Diagnosis
from analysis.procedures.regression.linear.options import REFIT, LinearOptions
from analysis.results.result import Notice

LEVEL = 0.01
# Over all the variables of a model.
FAMILY_LEVEL = 0.05
# The share of the variance that a departure must explain, so that huge samples do not flag trifles.
SMALLEST_SHARE = 0.005


def linear_notices(linear: Diagnosis, options: LinearOptions) -> tuple[Notice, ...]:
    if is_exact(linear.model):
        finding = msg("The model predicts the outcome exactly.")
        why = msg("The outcome was probably computed from these variables. The tests and intervals have no meaning.")
        return (Notice("exact_fit", finding, why, "problem"),)
    if linear.outcome.has_two_values:
        return (two_values_notice(linear.outcome, open_as("logistic", msg("Use logistic regression"), options)),)
    checks = (
        _unequal_spread(linear, options),
        skew_notice(linear.fit.residuals, linear.outcome, options),
        _unusual(linear, options),
    )
    return (*_curved(linear, options), *filter(None, checks))


def _unequal_spread(linear: Diagnosis, options: LinearOptions) -> Notice | None:
    """One test under 5% is reason enough for robust errors, but not to say that the spread is unequal."""
    tests, errors = spread_tests(linear.model), linear.model.errors
    if not tests or errors.kind == "cluster":
        return None
    corrected = holm(np.array([test.p for test in tests.values()]))
    found = [(p, term) for p, term in zip(corrected, tests, strict=True) if p < SPREAD_LEVEL]
    if not found:
        return None
    p, term = min(found)
    if tests[term].statistic < SMALLEST_SHARE * linear.fit.n and errors.kind == "robust":
        return None
    what = linear.design.term_title(term) if term else msg("the prediction")
    finding = msg(
        "The spread of the residuals changes with {what} (Koenker’s test, p {p:p_is} after Holm’s correction).",
        what=what,
        p=p,
    )
    if errors.kind == "robust":
        why = msg("The robust errors allow for that. Prediction intervals do not.")
        return Notice("unequal_variance", finding, why, "info", log_actions(linear.outcome, options))
    robust = Action(msg("Robust standard errors (HC3)"), changed(options, errors="robust"))
    why = msg("The estimates stay valid, but their intervals and p-values may be wrong.")
    return Notice("unequal_variance", finding, why, actions=(robust, *log_actions(linear.outcome, options)))


def _unusual(linear: Diagnosis, options: LinearOptions) -> Notice | None:
    rows = linear.unusual
    if not len(rows):
        return None
    members = linear.design.sample.members
    finding = plural(
        "{n} row is an outlier or weighs heavily on the fit: {ids}.",
        "{n} rows are outliers or weigh heavily on the fit: {ids}.",
        len(rows),
        ids=first_few(map(members.label, rows), MOST_NAMED),
    )
    why = msg("Check them for typing errors. A true value should stay: report whether the conclusions depend on it.")
    refit = (Action(REFIT, changed(options, refit=True)),) * (not options.refit)
    # In a small or unequally spread sample, correct data often have such a row too.
    is_outlying = len(outliers(linear.influence.studentised, linear.fit.residual_df)) > 0
    is_alarming = is_outlying and (linear.model.errors.kind == "model" or linear.influence.cook[rows[0]] > INFLUENTIAL)
    level: Literal["warning", "info"] = "warning" if is_alarming else "info"
    return Notice(
        "unusual_rows", finding, why, level, refit, personal=True, rows=tuple(members.grid_rows[rows].tolist())
    )


def _curved(linear: Diagnosis, options: LinearOptions) -> list[Notice]:
    design = linear.design
    straight = [
        name
        for name, coding in design.codings.items()
        if isinstance(coding, Linear) and len(design.columns[name,]) and not design.containing((name,))
    ]
    if not straight or linear.fit.residual_df < 2:
        return []
    tests = square_tests(design.matrix, linear.fit, [design.columns[name,][0] for name in straight])
    corrected = holm(np.array([test.p for test in tests]))
    suspects = [
        (name, test)
        for name, test, p in zip(straight, tests, corrected, strict=True)
        if test.p < LEVEL and p < FAMILY_LEVEL and test.statistic > SMALLEST_SHARE * linear.fit.n
    ][:MOST_NAMED]
    if linear.model.errors.kind != "model":
        suspects = [(name, _robust_square_test(linear.model, name)) for name, _ in suspects]
    return [
        Notice(
            "curved",
            msg(
                "The effect of {name} seems curved (p {p:p_is} for its square).",
                name=design.codings[name].title,
                p=test.p,
            ),
            msg("A straight line misdescribes it, and adjusts poorly for it."),
            actions=(
                *spline_actions(design.sample, options, name),
                *form_actions(options, design, name),
            ),
        )
        for name, test in suspects
        if test.p < LEVEL
    ]


def _robust_square_test(model: FittedModel[Any], name: str) -> Test:
    """Unequal spread or clusters can pass for a curve in the F test, but not with the model's own errors."""
    squared = with_variable(with_errors_of(model), name, form="quadratic")
    return nested_test(model, fit_model(squared, model.design.sample))
