"""The model beside the same model without some covariate patterns."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.model.effect_blocks import NO_ESTIMATE
from analysis.core.errors import Refusal
from analysis.core.text import msg
from analysis.models.fitting import refit_on
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.procedures.regression.logistic.influence import influential, patterns_table, poorly_fitted
from analysis.results.fields import TERM
from analysis.results.result import Block, Sentences
from analysis.results.table import Field, ResultTable

MOST_LISTED = 100


def _chosen_patterns(analysed: Analysed, rule: str, ids: tuple[str, ...]) -> np.ndarray:
    if rule != "ids":
        return (poorly_fitted if rule == "poorly_fitted" else influential)(analysed.patterns)
    chosen = np.zeros(len(analysed.patterns), bool)
    for name in ids:
        points = analysed.members.points_named(name)
        if not len(points):
            raise Refusal(msg("No analysed row has the id “{id}”.", id=name))
        chosen[points] = True
    return chosen


def refit_blocks(analysed: Analysed, rule: str, ids: tuple[str, ...]) -> tuple[Block, ...]:
    model, design, owner = analysed.model, analysed.model.design, analysed.members.owner
    chosen = _chosen_patterns(analysed, rule, ids)
    kept = np.ones(len(design.sample), bool)
    kept[analysed.rows[chosen if owner is None else chosen[owner]]] = False
    if kept.all() or not kept.any():
        return (Sentences("refit", (msg("There is no refit: that choice leaves out no pattern, or all of them."),)),)
    refit = refit_on(model, kept)
    if not refit.fit.converged:
        return (Sentences("refit", (msg("There is no refit: without those patterns, the fit does not converge."),)),)
    before, after = model.wald(design.reported), refit.wald(design.reported)
    rows = [
        {
            "term": coefficient.title,
            "estimate": NO_ESTIMATE if np.isnan(before.value[index]) else before.value[index],
            "se": before.se[index],
            "refit_estimate": NO_ESTIMATE if np.isnan(after.value[index]) else after.value[index],
            "refit_se": after.se[index],
            "change_in_se": (after.value[index] - before.value[index]) / before.se[index],
            "change": (after.value[index] - before.value[index]) / before.value[index],
        }
        for index, coefficient in enumerate(design.coefficients)
    ]
    fields = (
        TERM,
        Field("estimate", msg("All patterns: coefficient (SE)"), beside=Field("se", "")),
        Field("refit_estimate", msg("Without them: coefficient (SE)"), beside=Field("refit_se", "")),
        Field("change", msg("Change"), "+.1%"),
        Field("change_in_se", msg("In standard errors"), "+.2f"),
    )
    left_out = msg(
        "Patterns left out: {patterns}. Patients left out: {patients}.",
        patterns=int(chosen.sum()),
        patients=round(analysed.patterns.trials[chosen].sum()),
    )
    reading = msg(
        "A coefficient that moves by a good part of its standard error rests on a few patients; one near zero can move "
        "by a large percentage and mean nothing. Leaving out badly fitted patients always flatters a model: do it for "
        "good only where their data are wrong."
    )
    both = ResultTable("refit", msg("With and without the chosen patterns"), fields, rows, reading, (left_out,))
    return both, _left_out_table(analysed, np.flatnonzero(chosen))


def _left_out_table(analysed: Analysed, points: NDArray[np.intp]) -> ResultTable:
    worst = points[np.argsort(-analysed.patterns.delta_chi2[points], kind="stable")][:MOST_LISTED]
    notes = (msg("Only the {n} worst fitted are listed.", n=MOST_LISTED),) * (len(points) > MOST_LISTED)
    title, reading = msg("Patients left out of the refit"), msg("Click a row to select its patients in the grid.")
    return replace(patterns_table(analysed, worst, "refit_patients", title, reading), notes=notes)
