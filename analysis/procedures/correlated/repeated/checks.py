"""The covariance between visits, the residuals and the drop-out, with what to do about each."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.model.checks import MOST_NAMED
from analysis.blocks.model.residuals import outliers, residual_figures, skew_notice
from analysis.core.errors import Refusal
from analysis.core.options import Action, changed
from analysis.core.text import compose, first_few, msg, plural, render
from analysis.data.occasions import names_baseline
from analysis.estimators.algebra import Floats
from analysis.estimators.distributions import chi2_p
from analysis.models.controls import COVARIANCES
from analysis.models.spec import ModelSpec
from analysis.procedures.correlated.repeated.means import Means
from analysis.results.figure import Figure
from analysis.results.result import Notice
from analysis.results.table import Field, ResultTable

HEAVY_DROP_OUT = 0.2
# The likelihood ratio is liberal in small trials, and a slight misfit does no harm.
MISFIT = 0.001


def fitted_values(means: Means) -> Floats:
    return means.model.design.matrix @ means.model.coefficients


def _standardised(means: Means) -> Floats:
    sds = np.sqrt(means.model.fit.between_visits.diagonal())
    return np.asarray((means.model.outcome.values - fitted_values(means)) / sds[means.visit.observed])


def covariance_table(means: Means) -> ResultTable:
    matrix = means.model.fit.between_visits
    sds = np.sqrt(matrix.diagonal())
    rows = [
        {"visit": title, "sd": sds[i], **{f"with_{j + 1}": matrix[i, j] / sds[i] / sds[j] for j in range(i)}}
        for i, title in enumerate(means.visits)
    ]
    pairs = (Field(f"with_{j}", title, "statistic") for j, title in enumerate(means.visits[:-1], 1))
    fields = Field("visit", means.visit.title, "text"), Field("sd", msg("SD")), *pairs
    reading = msg(
        "The spread of patients around the model’s mean at each visit, then the correlation between two visits of "
        "one patient. Through these correlations, earlier values speak for the visits that a patient missed."
    )
    return ResultTable("covariance", msg("Standard deviations and correlations"), fields, rows, reading)


def residual_plots(means: Means) -> tuple[Figure, ...]:
    members, label = means.model.design.sample.members, msg("Standardised residual")
    return residual_figures(fitted_values(means), msg("Prediction"), _standardised(means), label, members)


def covariance_actions(options: ModelSpec) -> tuple[Action, ...]:
    others = (kind for kind in COVARIANCES if kind not in (options.covariance, "unstructured"))
    return tuple(Action(COVARIANCES[kind], changed(options, covariance=kind)) for kind in others)


def misfit(means: Means) -> float:
    """The p of the chosen covariance against the unstructured one; NaN where there is no such test."""
    model = means.model
    if model.spec.covariance == "unstructured":
        return np.nan
    try:
        free = model.family.fit(model.design, model.outcome, changed(model.spec, covariance="unstructured"), None)
    except Refusal:
        return np.nan
    return float(chi2_p(2 * (free.loglik - model.fit.loglik), free.nuisance - model.fit.nuisance))


def covariance_notices(p: float, options: ModelSpec) -> Iterator[Notice]:
    if p < MISFIT:
        finding = msg("This covariance fits worse than the unstructured one (p {p:p_is}).", p=p)
        why = msg("Intervals are then too narrow at some visits and too wide at others.")
        free = Action(COVARIANCES["unstructured"], changed(options, covariance="unstructured"))
        yield Notice("covariance_misfit", finding, why, actions=(free,))


def notices(means: Means, options: ModelSpec) -> Iterator[Notice]:
    model, residuals = means.model, _standardised(means)
    # A patient's residuals resemble each other, so the skewness is judged on one for each: the latest.
    order = np.lexsort((means.visit.observed, model.fit.subjects))
    latest = order[np.cumsum(np.bincount(model.fit.subjects)) - 1]
    if skewed := skew_notice(residuals[latest], model.outcome, options):
        yield skewed
    rows = outliers(residuals, model.fit.n)
    if len(rows):
        members, rows = model.design.sample.members, rows[np.argsort(-np.abs(residuals[rows]))]
        named = (
            compose("{id} ({visit})", id=members.label(row), visit=means.visits[means.visit.observed[row]])
            for row in rows
        )
        finding = plural(
            "{n} measurement lies far from its prediction: {ids}.",
            "{n} measurements lie far from their predictions: {ids}.",
            len(rows),
            ids=first_few(named, MOST_NAMED),
        )
        why = msg(
            "Check them for typing errors. A true value should stay: report whether the conclusions depend on it."
        )
        yield Notice("unusual_rows", finding, why, personal=True, rows=tuple(members.grid_rows[rows].tolist()))
    yield from _drop_out(means)
    if means.holds_changes:
        finding = msg("“{name}” is taken to be a change from baseline already.", name=model.outcome.title)
        why = msg("The baseline is adjusted for, and is not subtracted again.")
        yield Notice("holds_changes", finding, why, "info")
    if means.baseline is None and _starts_at_zero(means):
        finding = msg(
            "The first visit ({visit}) looks like a baseline, and is not adjusted for.", visit=means.visits[0]
        )
        why = msg("In a randomised trial, adjusting for it is more precise than comparing values or changes.")
        wide = [name for name in options.visits if names_baseline(name)] or options.visits
        remedy = {"baseline": wide[0]} if wide else {"first_is_baseline": True}
        adjusted = Action(msg("Adjust for the first visit"), changed(options, **remedy))
        yield Notice("unadjusted_baseline", finding, why, "info", (adjusted,))


def _starts_at_zero(means: Means) -> bool:
    return names_baseline(render(means.visits[0], "en")) and means.group is not None and len(means.visits) > 2


def _drop_out(means: Means) -> Iterator[Notice]:
    absent = 1 - means.totals()[:, -1] / means.patients
    if absent.max() > HEAVY_DROP_OUT and means.patients.sum() == means.model.fit.subjects.max() + 1:
        shares = [
            msg("{name}: {level}", name=name, level=compose("{x:.0%}", x=share))
            for name, share in zip(means.groups, absent, strict=True)
        ]
        finding = msg("Many patients were not measured at the last visit ({shares}).", shares=shares)
        why = msg(
            "The model assumes that they would have gone on like the others of their group with the same earlier "
            "values. The data cannot check that: report why they left."
        )
        yield Notice("drop_out", finding, why, "info")
