"""The model as points to add up on paper, with the risk of each total (after Sullivan and others 2004)."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Text, compose, msg
from analysis.data.table import Kind
from analysis.design.coding import Coding
from analysis.estimators.algebra import Floats
from analysis.estimators.firth import Firth
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import fit_binary
from analysis.estimators.roc import roc_curve
from analysis.models.families.logistic import LOGISTIC
from analysis.models.fitted import FittedModel
from analysis.results.fields import under_heading
from analysis.results.result import Block, Sentences
from analysis.results.table import Field, ResultTable

# The strongest variable spans this many points.
MOST_POINTS = 10
BANDS = 4
SCORE_METHOD = msg(
    "A points score was derived by cutting measurements into bands and rounding the coefficients; the risk of each "
    "total came from a logistic regression on the score."
)


def can_be_scored(model: FittedModel[Any]) -> bool:
    design, fit = model.design, model.fit
    is_additive = all(len(term) == 1 for term in design.terms)
    return bool(design.terms) and is_additive and fit.converged and fit.separated is None


def score_blocks(model: FittedModel[Any]) -> tuple[Block, ...]:
    design = model.design
    parts = {name: _categories(model, name) for name in design.codings} if can_be_scored(model) else {}
    widest = max((effects.max() for _, _, effects in parts.values()), default=0)
    if not widest > 0:
        why = msg("A points score needs a model with terms, without interaction, and with every estimate finite.")
        return (Sentences("score_reading", (why,)),)
    rows: list[dict[str, Any]] = []
    totals = np.zeros(len(design.sample), np.intp)
    for name, (titles, codes, effects) in parts.items():
        points = np.round(effects * MOST_POINTS / widest).astype(np.intp)
        totals += points[codes]
        own = ({"category": title, "points": int(value)} for title, value in zip(titles, points, strict=True))
        rows += under_heading("category", design.codings[name].column.title_with_unit, own)
    fields = Field("category", msg("Variable"), "text"), Field("points", msg("Points"), "integer")
    reading = msg("Take one line under each variable, add up the points, and read the risk in the next table.")
    highest = sum(round(effects.max() * MOST_POINTS / widest) for _, _, effects in parts.values())
    return ResultTable("score", msg("Points for each finding"), fields, rows, reading), *_risks(model, totals, highest)


def _categories(model: FittedModel[Any], name: str) -> tuple[list[Text], NDArray[np.intp], Floats]:
    """Their titles, each row's category, and each one's mean effect above the lowest."""
    design, coding = model.design, model.design.codings[name]
    if coding.is_discrete:
        titles, codes = list(map(coding.describe, coding.steps())), coding.level_of(coding.observed).astype(np.intp)
    else:
        cuts = _round_cuts(coding)
        titles, codes = _band_titles(coding, cuts), np.searchsorted(cuts, coding.observed, side="right")
    columns, weights = design.columns[name,], design.sample.frequencies
    sums = np.bincount(codes, weights * (design.matrix[:, columns] @ model.coefficients[columns]))
    effects = sums / np.bincount(codes, weights)
    return titles, codes, effects - effects.min()


def _round_cuts(coding: Coding) -> Floats:
    """Near the quartiles, at figures that are easy to remember. Each starts a band that holds some rows."""
    values = np.unique(coding.observed)
    if len(values) <= BANDS + 1:
        return values[1:]
    low, high = coding.outer_quartiles
    power = 10 ** np.floor(np.log10((high - low) / 2))
    step = max(size for size in (power, 2 * power, 5 * power) if size <= (high - low) / 2 * (1 + 1e-9))
    cuts = np.round(np.append(coding.quartiles, high) / step) * step
    places, first = np.unique(np.searchsorted(values, cuts), return_index=True)
    inside = cuts[first[(places > 0) & (places < len(values))]]
    return inside if len(inside) else values[[len(values) // 2]]


def _band_titles(coding: Coding, cuts: Floats) -> list[Text]:
    edges = [coding.describe(cut) if coding.column.kind is Kind.DATE else compose("{x:short}", x=cut) for cut in cuts]
    middle = (msg("{low} to under {high}", low=low, high=high) for low, high in pairwise(edges))
    return [msg("Under {x}", x=edges[0]), *middle, msg("{x} or more", x=edges[-1])]


def _risks(model: FittedModel[Any], totals: NDArray[np.intp], highest: int) -> tuple[Block, ...]:
    y, weights, possible = model.outcome.values, model.design.sample.frequencies, np.arange(highest + 1)
    patients, events = (
        np.bincount(totals, counts, highest + 1).astype(np.float64) for counts in (weights, weights * y)
    )
    x = np.vander(possible.astype(np.float64), 2, increasing=True).astype(np.float64)
    data = np.vstack([x, x]), np.repeat([1.0, 0.0], len(x)), np.append(events, patients - events)
    fit = fit_binary(*data)
    fit = fit if fit.separated is None else Firth(*data).fit
    rows = [
        {"total": total, "risk": risk, "patients": count, "events": cases}
        for total, risk, count, cases in zip(possible, LOGIT.risk(x @ fit.coefficients), patients, events, strict=True)
    ]
    fields = (
        Field("total", msg("Total points"), "integer"),
        Field("risk", msg("Predicted risk"), "risk"),
        Field("patients", msg("Patients"), "integer"),
        Field("events", msg("Events"), "integer"),
    )
    reading = msg(
        "The risk of each total, beside what was seen in this sample. Totals that no patient had are extrapolations. "
        "Test the score on other patients before using it."
    )
    areas = msg(
        "On these patients the score had an AUC of {score:.2f}, and the full model {model:.2f}.",
        score=roc_curve(possible.astype(np.float64), events, patients - events).area,
        model=roc_curve(LOGISTIC.risks(model), weights * y, weights * (1 - y)).area,
    )
    return ResultTable("score_risks", msg("Risk for each total"), fields, rows, reading), Sentences(
        "score_reading", (areas,)
    )
