"""The checks of a linear model's assumptions. Each needs a departure that is both real and large enough to matter."""

import numpy as np

from analysis.blocks.building.data import has_two_values, size_notices, two_values_notice
from analysis.blocks.building.links import form_actions
from analysis.blocks.building.options import LOG_OUTCOME, outcome_fields
from analysis.blocks.model.checks import MOST_NAMED, spline_actions
from analysis.core.options import changed
from analysis.core.text import first_few, msg, plural
from analysis.design.coding import Linear
from analysis.estimators.influence import breusch_pagan, square_tests
from analysis.procedures.registry import load
from analysis.procedures.regression.linear.fit import LinearModel
from analysis.procedures.regression.linear.options import REFIT, ROBUST, LinearOptions
from analysis.results.result import Action, Notice

LEVEL = 0.01
# The share of the variance that a departure must explain, so that huge samples do not flag trifles.
SMALLEST_SHARE = 0.005
HIGH_SKEWNESS = 1


def linear_notices(model: LinearModel, options: LinearOptions) -> tuple[Notice, ...]:
    if model.is_exact:
        finding = msg("The model predicts the outcome exactly.")
        why = msg("The outcome was probably computed from these variables. The tests and intervals have no meaning.")
        return (Notice("exact_fit", finding, why, "problem"),)
    if has_two_values(model.outcome):
        logistic = load("logistic").options(**outcome_fields(options, "logistic"), terms=options.terms)
        return (two_values_notice(model.outcome, Action(msg("Use logistic regression"), logistic, "logistic")),)
    checks = _unequal_spread(model, options), _skewed(model, options), _unusual(model, options)
    return (*size_notices(model), *_curved(model, options), *filter(None, checks))


def _log_action(model: LinearModel, options: LinearOptions) -> tuple[Action, ...]:
    possible = not options.log_outcome and model.outcome.values.min() > 0
    return (Action(LOG_OUTCOME, changed(options, log_outcome=True)),) * bool(possible)


def _unequal_spread(model: LinearModel, options: LinearOptions) -> Notice | None:
    if options.robust or model.fit.rank == 1:
        return None
    test = breusch_pagan(model.fit.residuals, model.fitted)
    if not (test.p < LEVEL and test.statistic > SMALLEST_SHARE * model.fit.n):
        return None
    return Notice(
        "unequal_variance",
        msg("The spread of the residuals changes with the prediction (Breusch–Pagan p {p:p_is}).", p=test.p),
        msg("The estimates stay valid, but their intervals and p-values may be wrong."),
        actions=(Action(ROBUST, changed(options, robust=True)), *_log_action(model, options)),
    )


def _skewed(model: LinearModel, options: LinearOptions) -> Notice | None:
    residuals, count = model.fit.residuals, model.fit.n
    skewness = (residuals * residuals) @ residuals / count / (model.fit.residual_sum / count) ** 1.5
    if not abs(skewness) > max(HIGH_SKEWNESS, 2.6 * np.sqrt(6 / count)):
        return None
    return Notice(
        "skewed_residuals",
        msg("The residuals are skewed (skewness {skewness:statistic}).", skewness=skewness),
        msg("Prediction intervals assume normal residuals, and so do the tests in a small sample. See the Q–Q plot."),
        actions=_log_action(model, options) if skewness > 0 else (),
    )


def _unusual(model: LinearModel, options: LinearOptions) -> Notice | None:
    rows = model.unusual
    if not len(rows):
        return None
    members = model.design.sample.members
    finding = plural(
        "{n} row is an outlier or weighs heavily on the fit: {ids}.",
        "{n} rows are outliers or weigh heavily on the fit: {ids}.",
        len(rows),
        ids=first_few(map(members.label, rows), MOST_NAMED),
    )
    why = msg("Check them for typing errors. A true value should stay: report whether the conclusions depend on it.")
    refit = (Action(REFIT, changed(options, refit=True)),) * (not options.refit)
    return Notice("unusual_rows", finding, why, actions=refit, personal=True)


def _curved(model: LinearModel, options: LinearOptions) -> list[Notice]:
    design = model.design
    straight = [
        name
        for name, coding in design.codings.items()
        if isinstance(coding, Linear) and len(design.columns[name,]) and not design.containing((name,))
    ]
    if not straight or model.fit.residual_df < 2:
        return []
    tests = square_tests(design.matrix, model.fit, [design.columns[name,][0] for name in straight])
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
                *form_actions(options, "linear", design, name),
            ),
        )
        for name, test in zip(straight, tests, strict=True)
        if test.p < LEVEL and test.statistic > SMALLEST_SHARE * model.fit.n
    ][:MOST_NAMED]
