"""A points score's tables: the points, the risk of each total, and how it does on other patients."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from analysis.blocks.describing.wording import with_interval
from analysis.blocks.roc.accuracy import SENSITIVITY, SPECIFICITY
from analysis.blocks.validation.calibration import DECIMALS, Tested, estimate_row, slope_verdict
from analysis.core.text import Message, Text, compose, msg, plural
from analysis.estimators.algebra import Floats
from analysis.estimators.firth import Firth
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import fit_binary
from analysis.estimators.performance import AUC, SLOPE
from analysis.estimators.proportions import Estimate
from analysis.estimators.roc import Roc, roc_curve
from analysis.models.families.logistic import LOGISTIC
from analysis.models.fitted import FittedModel
from analysis.models.resampling import independent_units
from analysis.procedures.regression.logistic.points import Item, score_items, totals_of
from analysis.results.fields import MEASURE_FIELDS, under_heading
from analysis.results.result import Block, Savable, Sentences
from analysis.results.table import Field, ResultTable

if TYPE_CHECKING:
    from analysis.blocks.validation.external import External

SCORE_METHOD = msg(
    "A points score was derived by cutting measurements into bands and rounding the coefficients; the risk of each "
    "total came from a logistic regression on the score."
)
TOTAL = msg("Total points")
EXTERNAL_AUC, EXTERNAL_SLOPE = msg("AUC, on other patients"), msg("Calibration slope, on other patients")


@dataclass(frozen=True, eq=False)
class ScorePart:
    blocks: tuple[Block, ...] = ()
    # The keys of those that a manuscript prints.
    reported: tuple[str, ...] = ()
    methods: tuple[Text, ...] = ()
    savable: tuple[Savable, ...] = ()


def score_part(model: FittedModel[Any], optimism: float | None, external: "External | None") -> ScorePart:
    """`optimism` is that of the model's AUC."""
    if not (items := score_items(model)):
        why = msg("A points score needs a model with terms, without interaction, and with every estimate finite.")
        return ScorePart((Sentences("score_reading", (why,)),))
    sample, highest = model.design.sample, sum(item.points.max() for item in items.values())
    totals = totals_of(items, {name: item.coding.observed for name, item in items.items()})
    own = _by_total(totals, model.outcome.values, sample.frequencies, highest)
    counts = sample.frequencies * model.outcome.values, sample.frequencies * (1 - model.outcome.values)
    limits = roc_curve(totals.astype(np.float64), *counts, independent_units(sample, model)).area_interval()
    area, logits, others = Estimate(own.area, *limits), _logits(own), None
    lines, measures = [_on_own_patients(model, area, highest)], {msg("AUC, on its own patients"): area}
    if optimism is not None:
        measures[msg("AUC, less the model’s optimism")] = Estimate(own.area - optimism, np.nan, np.nan)
        lines.append(msg("Less the model’s optimism, that AUC was {area:.3f}.", area=own.area - optimism))
    if external:
        their_totals = totals_of(items, external.settings)
        tested = replace(external.tested, predictors=logits[their_totals])
        others = _by_total(their_totals, tested.outcome.values, tested.weights, highest)
        found = tested.estimates(LOGISTIC)
        measures |= {EXTERNAL_AUC: found[AUC], EXTERNAL_SLOPE: found[SLOPE]}
        lines += _on_other_patients(tested, found)
    reported = (
        Sentences("score_reading", tuple(lines)),
        _points_table(model, items),
        _risk_table(model, own, logits, others),
    )
    return ScorePart(
        (*reported, _performance_table(measures)),
        tuple(block.key for block in reported),
        (SCORE_METHOD,),
        (Savable("score", TOTAL, totals.astype(np.float64), sample.members),),
    )


def _by_total(totals: NDArray[np.intp], y: Floats, weights: Floats, highest: int) -> Roc:
    events, others = (np.bincount(totals, weights * each, highest + 1).astype(np.float64) for each in (y, 1 - y))
    return Roc(np.arange(highest + 1.0), events, others)


def _logits(counts: Roc) -> Floats:
    x = np.column_stack([np.ones(len(counts.scores)), counts.scores])
    data = np.vstack([x, x]), np.repeat([1.0, 0.0], len(x)), np.append(counts.events, counts.others)
    fit = fit_binary(*data)
    return x @ (fit if fit.separated is None else Firth(*data).fit).coefficients


def _on_own_patients(model: FittedModel[Any], area: Estimate, highest: int) -> Text:
    y, weights = model.outcome.values, model.design.sample.frequencies
    return msg(
        "The score, of 0 to {highest:integer} points, had an AUC of {area} on the patients that it was built on, "
        "against {full:.3f} for the full model.",
        highest=highest,
        area=with_interval(area, DECIMALS),
        full=roc_curve(LOGISTIC.risks(model), weights * y, weights * (1 - y)).area,
    )


def _on_other_patients(tested: Tested, found: list[Estimate]) -> Iterator[Text]:
    yield msg(
        "On {n:integer} other patients, the score had an AUC of {area} and a calibration slope of {slope}.",
        n=tested.weights.sum(),
        area=with_interval(found[AUC], DECIMALS),
        slope=with_interval(found[SLOPE], DECIMALS),
    )
    yield from slope_verdict(found[SLOPE].value, tested.slope_se)


def _performance_table(measures: dict[Message, Estimate]) -> ResultTable:
    reading = msg("Bands and rounding lose some of the model’s accuracy, so the score is judged by itself.")
    rows = [estimate_row(name, found) for name, found in measures.items()]
    return ResultTable("score_performance", msg("Performance of the score"), MEASURE_FIELDS, rows, reading)


def _counting(model: FittedModel[Any], title: Text) -> Text:
    """Beside an imputed model, the score is that of the complete cases, who are fewer than the analysis's patients."""
    count = plural("{n} patient", "{n} patients", int(model.design.sample.frequencies.sum()))
    return compose("{title} ({tested})", title=title, tested=count)


def _points_table(model: FittedModel[Any], items: dict[str, Item]) -> ResultTable:
    rows: list[dict[str, Any]] = []
    for item in items.values():
        own = ({"category": title, "points": int(value)} for title, value in zip(item.titles, item.points, strict=True))
        rows += under_heading("category", item.coding.column.title_with_unit, own)
    fields = Field("category", msg("Variable"), "text"), Field("points", msg("Points"), "integer")
    reading = msg("Take one line under each variable, add up the points, and read the risk in the next table.")
    title = _counting(model, msg("Points score for “{event}”", event=model.outcome.title))
    return ResultTable("score", title, fields, rows, reading)


def _risk_table(model: FittedModel[Any], own: Roc, logits: Floats, others: Roc | None) -> ResultTable:
    rows: list[dict[str, Any]] = [
        {"total": at, "risk": risk, "patients": own.events[at] + own.others[at], "events": own.events[at]}
        | {"sensitivity": own.sensitivity[at], "specificity": own.specificity[at]}
        for at, risk in enumerate(LOGIT.risk(logits))
    ]
    fields = [
        Field("total", TOTAL, "integer"),
        Field("risk", msg("Predicted risk"), "risk"),
        Field("patients", msg("Patients"), "integer"),
        Field("events", msg("Events"), "integer"),
        Field("sensitivity", SENSITIVITY, "percent"),
        Field("specificity", SPECIFICITY, "percent"),
    ]
    notes = [msg("Sensitivity and specificity take this total or more as a positive test.")]
    if others:
        fields.append(Field("external", msg("External"), "text"))
        notes.append(msg("External: events/patients in the external validation."))
        for row, events, rest in zip(rows, others.events, others.others, strict=True):
            row["external"] = compose("{n:integer}/{total:integer}", n=events, total=events + rest)
    reading = msg(
        "The risk of each total, beside what was seen in this sample. Totals that no patient had are extrapolations. "
        "Test the score on other patients before using it."
    )
    title = _counting(model, msg("Risk of “{event}” for each total of points", event=model.outcome.title))
    return ResultTable("score_risks", title, tuple(fields), rows, reading, tuple(notes))
