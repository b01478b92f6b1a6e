"""The ROC curve, its cut-off and the classification table: for a model's risks or for a raw measurement."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.estimators.distributions import Z95
from analysis.estimators.proportions import clopper_pearson
from analysis.estimators.roc import Roc
from analysis.options import Options, changed
from analysis.results.figure import Axis, Figure, Handle, Line
from analysis.results.result import Action, Block, Sentences
from analysis.results.table import STRONG, STYLE, Field, ResultTable
from analysis.text import Message, Text, compose, msg

MOST_POINTS = 1_500
SENSITIVITY, SPECIFICITY, CUTOFF = msg("Sensitivity"), msg("Specificity"), msg("Cut-off")
MEASURE_FIELDS = (
    Field("measure", msg("Measure"), "text"),
    Field("estimate", msg("Estimate")),
    Field("low", msg("95% CI"), upper="high"),
)


@dataclass(frozen=True)
class Marker:
    """What is classified on. With a sign of −1, low values are positive and the curve's scores are their negatives."""

    title: Text
    event: Text
    sign: int = 1
    limits: tuple[float, float] | None = None


def roc_blocks(roc: Roc, marker: Marker, cutoff: float, target: float, options: Options) -> tuple[Block, ...]:
    """`options` has the field `cutoff`, which the handles and buttons set; `target` is a sensitivity to reach."""
    position = roc.position(marker.sign * cutoff)
    return (
        *_figures(roc, marker, cutoff),
        _area_table(roc),
        _reading(roc, marker, cutoff, position),
        _counts_table(roc, marker, cutoff, position),
        _accuracy_table(roc, cutoff, position),
        *_suggestions(roc, marker, target, options),
    )


def area_interval(roc: Roc) -> tuple[float, float]:
    low, high = np.clip([roc.area - Z95 * roc.area_se, roc.area + Z95 * roc.area_se], 0, 1)
    return float(low), float(high)


def _area_table(roc: Roc) -> ResultTable:
    low, high = area_interval(roc)
    row = {
        "measure": msg("Area under the ROC curve (AUC)"),
        "estimate": roc.area,
        "low": low,
        "high": high,
        STYLE: ".4f",
    }
    reading = msg(
        "The chance that a patient with the event scores as more likely than one without it: 0.5 is a coin toss and 1 "
        "is perfect. The interval is DeLong’s."
    )
    return ResultTable("auc", msg("Area under the curve"), MEASURE_FIELDS, [row], reading)


def _verdict(area: float) -> Message:
    """Hosmer and Lemeshow's rule of thumb."""
    if area < 0.7:
        return msg("poor") if area > 0.5 else msg("absent")
    if area < 0.9:
        return msg("acceptable") if area < 0.8 else msg("excellent")
    return msg("outstanding")


def _reading(roc: Roc, marker: Marker, cutoff: float, position: int) -> Sentences:
    lines = (
        msg("With an AUC of {area:.2f}, discrimination is {verdict}.", area=roc.area, verdict=_verdict(roc.area)),
        msg(
            "At a cut-off of {cutoff:short}, {sensitivity:percent} of the patients with “{event}” are detected, and "
            "{specificity:percent} of the others are rightly ruled out.",
            cutoff=cutoff,
            event=marker.event,
            sensitivity=roc.sensitivity[position],
            specificity=roc.specificity[position],
        ),
    )
    return Sentences("roc_sentences", lines)


def thinned(roc: Roc) -> np.ndarray:
    """Positions enough to draw the curve, closer together where it moves; the last is the cut-off above all scores."""
    if len(roc.scores) <= MOST_POINTS:
        return np.arange(len(roc.scores) + 1)
    travelled = roc.specificity - roc.sensitivity
    return np.unique(np.append(np.searchsorted(travelled, np.linspace(-1, 1, MOST_POINTS))[:-1], len(roc.scores)))


def _figures(roc: Roc, marker: Marker, cutoff: float) -> tuple[Figure, Figure]:
    points = thinned(roc)
    sensitivity, specificity = roc.sensitivity[points], roc.specificity[points]
    cutoffs = marker.sign * roc.scores[points[:-1]]
    label, unit = compose("{x:short}", x=cutoff), np.array([0.0, 1.0])
    curve = Figure(
        "roc",
        msg("ROC curve"),
        Axis(msg("1 − specificity"), limits=(0, 1)),
        Axis(SENSITIVITY, limits=(0, 1)),
        (
            Line(unit, unit, dash="dashed", colour="muted"),
            Line(1 - specificity, sensitivity, name=msg("AUC = {area:.3f}", area=roc.area)),
            Handle("cutoff", cutoff, label, (1 - specificity[:-1], sensitivity[:-1], cutoffs), colour="alert"),
        ),
        msg(
            "Each point of the curve is one cut-off. The closer the curve runs to the top left corner, the better. "
            "Drag the dot to change the cut-off."
        ),
        square=True,
    )
    # Between two scores the rates are those of the higher one, so the curves are steps.
    ends = marker.limits or (cutoffs[0], cutoffs[-1])
    edges = np.repeat(np.concatenate([ends[:1], cutoffs, ends[1:]]), 2)[1:-1]
    rates = Figure(
        "cutoffs",
        msg("Sensitivity and specificity by cut-off"),
        Axis(msg("Cut-off on {marker}", marker=marker.title), limits=marker.limits),
        Axis(percent=True, limits=(0, 1)),
        (
            Line(edges, np.repeat(sensitivity, 2), name=SENSITIVITY),
            Line(edges, np.repeat(specificity, 2), dash="dashed", colour=1, name=SPECIFICITY),
            Handle("cutoff", cutoff, label, colour="alert"),
        ),
        msg("A stricter cut-off gives fewer false alarms but misses more patients. Drag the line to change it."),
    )
    return curve, rates


def _counts(roc: Roc, position: int) -> tuple[float, float, float, float]:
    """True and false positives, then false and true negatives."""
    hits, alarms = roc.true_positives[position], roc.false_positives[position]
    return hits, alarms, roc.true_positives[0] - hits, roc.false_positives[0] - alarms


def _counts_table(roc: Roc, marker: Marker, cutoff: float, position: int) -> ResultTable:
    hits, alarms, misses, cleared = _counts(roc, position)
    above, below = ("≥", "<") if marker.sign > 0 else ("≤", ">")
    lines: list[tuple[Text, float, float]] = [
        (msg("Positive ({sign} {cutoff:short})", sign=above, cutoff=cutoff), hits, alarms),
        (msg("Negative ({sign} {cutoff:short})", sign=below, cutoff=cutoff), misses, cleared),
        (msg("Total"), hits + misses, alarms + cleared),
    ]
    rows = [{"classified": name, "events": a, "others": b, "total": a + b} for name, a, b in lines]
    rows[-1][STRONG] = True
    fields = (
        Field("classified", msg("Classified"), "text"),
        Field("events", msg("With the event"), "integer"),
        Field("others", msg("Without it"), "integer"),
        Field("total", msg("Total"), "integer"),
    )
    reading = msg("How the cut-off classifies the patients, against what really happened to them.")
    return ResultTable("classification", msg("Classification table"), fields, rows, reading)


def _proportion(measure: Text, count: float, rest: float) -> dict[str, Any]:
    low, high = clopper_pearson(count, count + rest)
    return {"measure": measure, "estimate": count / (count + rest), "low": low, "high": high, STYLE: "percent"}


def _likelihood_ratio(measure: Text, among_events: float, among_others: float, roc: Roc) -> dict[str, Any]:
    events, others = roc.true_positives[0], roc.false_positives[0]
    ratio = (among_events / events) / (among_others / others)
    spread = np.exp(Z95 * np.sqrt(1 / among_events - 1 / events + 1 / among_others - 1 / others))
    low, high = (ratio / spread, ratio * spread) if np.isfinite(spread) else (np.nan, np.nan)
    return {"measure": measure, "estimate": ratio, "low": low, "high": high, STYLE: "ratio"}


def _accuracy_table(roc: Roc, cutoff: float, position: int) -> ResultTable:
    hits, alarms, misses, cleared = _counts(roc, position)
    rows = [
        _proportion(SENSITIVITY, hits, misses),
        _proportion(SPECIFICITY, cleared, alarms),
        _proportion(msg("Positive predictive value"), hits, alarms),
        _proportion(msg("Negative predictive value"), cleared, misses),
        _proportion(msg("Correctly classified"), hits + cleared, alarms + misses),
        _likelihood_ratio(msg("Positive likelihood ratio"), hits, alarms, roc),
        _likelihood_ratio(msg("Negative likelihood ratio"), misses, cleared, roc),
    ]
    reading = msg(
        "Sensitivity is the share of patients with the event who test positive, and specificity the share of the "
        "others who test negative. Predictive values hold only where the event is as frequent as in this sample."
    )
    return ResultTable(
        "accuracy", msg("Accuracy at a cut-off of {cutoff:short}", cutoff=cutoff), MEASURE_FIELDS, rows, reading
    )


def _suggestions(roc: Roc, marker: Marker, target: float, options: Options) -> tuple[Block, ...]:
    rules = (
        (msg("Youden’s index"), roc.youden_cutoff()),
        (msg("Sensitivity of at least {target:.0%}", target=target), roc.cutoff_for_sensitivity(target)),
    )
    rows = [
        {
            "rule": rule,
            "cutoff": marker.sign * score,
            "sensitivity_reached": roc.sensitivity[roc.position(score)],
            "specificity_reached": roc.specificity[roc.position(score)],
        }
        for rule, score in rules
    ]
    fields = (
        Field("rule", msg("Rule"), "text"),
        Field("cutoff", CUTOFF, "short"),
        Field("sensitivity_reached", SENSITIVITY, "percent"),
        Field("specificity_reached", SPECIFICITY, "percent"),
    )
    reading = msg(
        "Youden’s index picks the highest sum of sensitivity and specificity. A cut-off chosen on the data does a "
        "little worse on new patients."
    )
    buttons = tuple(
        Action(msg("Use this cut-off: {rule}", rule=rule), changed(options, cutoff=marker.sign * score))
        for rule, score in rules
    )
    return ResultTable("suggested_cutoffs", msg("Suggested cut-offs"), fields, rows, reading), Sentences(
        "cutoff_buttons", (), buttons
    )
