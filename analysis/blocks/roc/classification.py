"""How a cut-off classifies the patients, and the cut-offs that usual rules suggest."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from analysis.core.options import Options, changed
from analysis.core.text import Text, msg
from analysis.estimators.distributions import Z95
from analysis.estimators.proportions import clopper_pearson
from analysis.estimators.roc import Roc
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Action, Block, Sentences
from analysis.results.table import STRONG, STYLE, Field, ResultTable

SENSITIVITY, SPECIFICITY, CUTOFF = msg("Sensitivity"), msg("Specificity"), msg("Cut-off")


@dataclass(frozen=True)
class Marker:
    """What is classified on. With a sign of −1, low values are positive and the curve's scores are their negatives."""

    title: Text
    event: Text
    sign: int = 1
    limits: tuple[float, float] | None = None


def _counts(roc: Roc, position: int) -> tuple[float, float, float, float]:
    """True and false positives, then false and true negatives."""
    hits, alarms = roc.true_positives[position], roc.false_positives[position]
    return hits, alarms, roc.true_positives[0] - hits, roc.false_positives[0] - alarms


def counts_table(roc: Roc, marker: Marker, cutoff: float, position: int) -> ResultTable:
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


def accuracy_table(roc: Roc, cutoff: float, position: int) -> ResultTable:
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


def suggestions(roc: Roc, marker: Marker, target: float, options: Options) -> tuple[Block, ...]:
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
