"""Scoring new patients: curves added to the analysis, and rows of the data that have no diagnosis."""

from collections.abc import Sequence

import numpy as np

from analysis.blocks.curves.curve_set import Grid
from analysis.blocks.curves.distances import SEVERITY
from analysis.blocks.curves.figures import mean_and_band
from analysis.blocks.curves.model import Model, Scored
from analysis.blocks.curves.options import NewCurve, Squeeze
from analysis.core.text import Text, msg
from analysis.estimators.curves import Floats
from analysis.estimators.curves.resampling import Recording
from analysis.results.figure import Figure, Line, Panels
from analysis.results.result import Notice, Section
from analysis.results.table import Field, ResultTable

Patient = tuple[Text, Sequence[Recording]]
_MOST_DRAWN = 6
_STRANGE_RANGE = 2.0


def added_patient(curve: NewCurve, grid: Grid) -> Patient:
    return curve.name, [_recording(squeeze, grid) for squeeze in curve.squeezes]


def _recording(squeeze: Squeeze, grid: Grid) -> Recording:
    values = np.array(squeeze.values)
    timed = len(squeeze.times) == len(values)
    return Recording.of(np.array(squeeze.times) if timed else np.linspace(0, grid.usual.duration, len(values)), values)


def score_patients(model: Model, patients: Sequence[Patient]) -> tuple[tuple[Section, ...], tuple[Notice, ...]]:
    grid, names, curves, notices = model.curves.grid, [], [], []
    for name, squeezes in patients:
        if objection := grid.objection(squeezes):
            finding = msg("{name} was not scored because {why}.", name=name, why=objection)
            advice = msg("A new recording must follow the same protocol as the others, in the same units.")
            notices.append(Notice("not_scored", finding, advice, personal=True))
        else:
            names.append(name)
            curves.append(grid.curve(squeezes))
    if not curves:
        return (), tuple(notices)
    values = np.array(curves)
    scored = model.score(values)
    section = Section(msg("New patients"), (_table(model, names, scored), _against_band(model, names, scored)))
    return (section,), (*notices, *_out_of_range(model, names, values))


def _table(model: Model, names: list[Text], scored: Scored) -> ResultTable:
    healthy_severity = model.severity[~model.events]
    rows = [
        {
            "id": name,
            "probability": probability,
            "class": model.event if probability >= model.tuning.threshold else model.healthy,
            "severity": severity,
            "healthy_below": np.mean(healthy_severity < severity),
        }
        for name, probability, severity in zip(names, scored.probability, scored.severity, strict=True)
    ]
    fields = (
        Field("id", msg("Patient"), "text"),
        Field("probability", msg("Probability of “{event}”", event=model.event), "percent"),
        Field("class", msg("Classed as"), "text"),
        Field("severity", SEVERITY),
        Field("healthy_below", msg("Healthy curves with a lower severity"), "percent"),
    )
    note = msg(
        "The threshold is {threshold:percent}. Probabilities assume patients like those in these data, where "
        "{share:percent} of the curves are “{event}”. 0% or 100% means that the nearest curves agree, not certainty.",
        threshold=model.tuning.threshold,
        share=model.events.mean(),
        event=model.event,
    )
    reading = msg(
        "The probability comes from the diagnoses of the curves most like the patient’s. Severity is the distance from "
        "the healthy mean, whatever its cause. They support a diagnosis and do not make one."
    )
    title = msg("Scores of new patients")
    return ResultTable("new_patients", title, fields, rows, help=reading, notes=(note,), personal=True)


def _against_band(model: Model, names: list[Text], scored: Scored) -> Panels:
    curves = model.curves
    band = mean_and_band(curves.times, model.separation.aligned[~model.events], 1 - model.event_code, model.healthy)
    figures = tuple(
        Figure(
            f"new_patient_{place}",
            names[place],
            curves.time_axis,
            curves.value_axis,
            (*band, Line(curves.times, scored.aligned[place], colour="ink", name=msg("Patient"))),
        )
        for place in range(len(names))[-_MOST_DRAWN:]
    )
    reading = msg(
        "The patient’s aligned curve, over the healthy mean and the band that holds 95% of the healthy curves. The "
        "last {n} patients are drawn.",
        n=_MOST_DRAWN,
    )
    title = msg("New patients against the healthy band")
    return Panels("new_patient_curves", title, figures, min(2, len(figures)), help=reading, personal=True)


def _out_of_range(model: Model, names: list[Text], values: Floats) -> tuple[Notice, ...]:
    known, ranges = np.ptp(model.curves.values, axis=1), np.ptp(values, axis=1)
    strange = np.flatnonzero((ranges > _STRANGE_RANGE * known.max()) | (ranges < known.min() / _STRANGE_RANGE))
    if not len(strange):
        return ()
    finding = msg("The force is far outside that of every known curve for {names}.", names=[names[i] for i in strange])
    why = msg("Check that it is in the same unit, newtons or kilograms. The model has seen nothing like it.")
    return (Notice("unlike_training", finding, why, personal=True),)
