"""Scoring new patients: curves added to the analysis, and rows of the data that have no diagnosis."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.blocks.curves import measures
from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.layout import NO_GROUP, FoundCurves
from analysis.blocks.curves.measures import Measure
from analysis.blocks.curves.model import Model
from analysis.blocks.curves.options import CurveOptions, NewCurve, Squeeze
from analysis.blocks.curves.traits import Traits, Who
from analysis.core.text import Text, joined, msg
from analysis.data.recording_names import side_of
from analysis.estimators.curves import Floats
from analysis.estimators.curves.alignment import warps_onto
from analysis.estimators.curves.resampling import Recording
from analysis.estimators.curves.scores import classed
from analysis.estimators.curves.severity import profiles
from analysis.estimators.curves.smoothing import smooth
from analysis.estimators.curves.warps import compose
from analysis.results.result import Notice

_STRANGE_RANGE = 2.0


@dataclass(frozen=True, eq=False)
class Patient:
    """One curve of someone to be scored."""

    person: Text
    marks: tuple[Text, ...]
    """The hand and the visit, where there are any."""
    squeezes: Sequence[Recording]
    who: Who
    is_timed: bool = True

    @property
    def name(self) -> Text:
        return joined(" · ", (self.person, *self.marks)) if self.marks else self.person


@dataclass(frozen=True, eq=False)
class ScoredPatient:
    model: Model
    patients: list[Patient]
    probabilities: Floats
    thresholds: Floats
    aligned: Floats
    measures: list[Measure]
    """Of the diagnosed curves, then of the new ones."""
    doubts: list[list[Text]]
    """For each new curve, what its reader must know."""

    def value(self, measure: Measure, place: int) -> float:
        return float(measure.values[len(self.model.curves) + place])

    def class_of(self, place: int) -> Text:
        return self.model.classes.names[classed(self.probabilities[place, None], self.thresholds[place])[0]]


def added_patient(curve: NewCurve, curves: CurveSet) -> Patient:
    def recording(squeeze: Squeeze) -> Recording:
        values = np.array(squeeze.values)
        even = np.linspace(0, curves.grid.usual.duration, len(values))
        return Recording.of(np.array(squeeze.times) if len(squeeze.times) == len(values) else even, values)

    hands = curves.traits.hand.levels if curves.traits.hand else ()
    hand = next((level.title for level in hands if side_of(str(level.name)) == side_of(curve.hand)), curve.hand)
    squeezes, timed = list(map(recording, curve.squeezes)), all(squeeze.times for squeeze in curve.squeezes)
    return Patient(
        curve.name, tuple(filter(None, (hand, curve.visit))), squeezes, Who(curve.age, curve.sex, curve.hand), timed
    )


def undiagnosed(layout: FoundCurves, options: CurveOptions) -> list[Patient]:
    curves, sample = [curve for curve in layout.curves if curve.group == NO_GROUP], layout.sample
    if not curves:
        return []
    traits = Traits.of(sample, options, curves)
    marks = [name for name in (options.hand, options.visit, "" if options.combines else options.squeeze) if name]
    return [
        Patient(
            sample.members.label(curve.rows[0]),
            tuple(sample[mark].cell(curve.rows[0]) for mark in marks),
            curve.squeezes,
            traits.who(place),
        )
        for place, curve in enumerate(curves)
    ]


def score_patients(model: Model, patients: Sequence[Patient]) -> tuple[ScoredPatient | None, list[Notice]]:
    curves, kept, notices = model.curves, [], []
    for patient in patients:
        faults = curves.grid.faults(patient.squeezes)
        if objection := curves.grid.objection(faults):
            finding = msg("{name} was not scored because {why}.", name=patient.name, why=objection)
            advice = msg("A new recording must follow the same protocol as the others, in the same units.")
            notices.append(Notice("not_scored", finding, advice, personal=True))
        else:
            sound = [each for each, fault in zip(patient.squeezes, faults, strict=True) if not fault]
            kept.append(replace(patient, squeezes=sound))
            if len(sound) < max(len(faults), curves.grid.squeezes):
                finding = msg("{name} was scored on {n} of the squeezes.", name=patient.name, n=len(sound))
                notices.append(Notice("fewer_squeezes", finding, level="info", personal=True))
    if not kept:
        return None, notices
    values = np.array([curves.grid.curve(patient.squeezes) for patient in kept])
    covariates = curves.traits.covariates([patient.who for patient in kept])
    smoothed = smooth(values, model.separation.width)
    warps = warps_onto(model.separation.template, smoothed)
    found = _measures(model, kept, profiles(smoothed, warps))
    doubts: list[list[Text]] = [[] for _ in kept]
    for places, notice in _doubts(curves, kept, values, covariates):
        notices.append(notice)
        for place in places:
            doubts[place].append(_DOUBTS[notice.code])
    probabilities, thresholds = model.probabilities(values, covariates)
    return ScoredPatient(model, kept, probabilities, thresholds, compose(smoothed, warps), found, doubts), notices


def _measures(model: Model, patients: list[Patient], new_profiles: Floats) -> list[Measure]:
    curves, count = model.curves, len(patients)
    peak, *timed = measures.efforts([*curves.recordings, *(patient.squeezes for patient in patients)], curves.quantity)
    # A recording with no clock, or with one in other units, has a true peak and no true times.
    clocked = np.array([*[True] * len(curves), *(_keeps_time(patient, curves) for patient in patients)])
    timed = [replace(each, values=np.where(clocked | (each.key == "variation"), each.values, np.nan)) for each in timed]
    is_healthy = np.append(model.classes.is_healthy, np.zeros(count, bool))
    people = np.append(curves.people, curves.people.max() + 1 + np.arange(count))
    graded = measures.severities(np.concatenate([model.separation.profiles, new_profiles]), is_healthy, people)
    if graded:
        everyone = [*map(curves.traits.who, range(len(curves))), *(patient.who for patient in patients)]
        graded += measures.placed(
            peak, graded[1], curves.traits.covariates(everyone, with_hand=True), is_healthy, people
        )
    return [peak, *timed, *graded]


def _keeps_time(patient: Patient, curves: CurveSet) -> bool:
    return patient.is_timed and all(each.duration < 10 * curves.grid.usual.duration for each in patient.squeezes)


_DOUBTS = {
    "unlike_training": msg("This curve lies far outside every known one. Check its unit before reading this sheet."),
    "no_traits": msg("The age or the sex was not given, so the curve was judged alone."),
}


def _doubts(
    curves: CurveSet, patients: list[Patient], values: Floats, covariates: Floats
) -> Iterator[tuple[list[int], Notice]]:
    known, ranges = np.ptp(curves.values, axis=1), np.ptp(values, axis=1)
    strange = (ranges > _STRANGE_RANGE * known.max()) | (ranges < known.min() / _STRANGE_RANGE)
    if places := np.flatnonzero(strange).tolist():
        names = [patients[place].name for place in places]
        finding = msg("The values are far outside those of every known curve for {names}.", names=names)
        why = msg("Check that they are in the same unit. The model has seen nothing like them.")
        yield places, Notice("unlike_training", finding, why, personal=True)
    if places := np.flatnonzero(np.isnan(covariates).any(axis=1)).tolist():
        finding = msg("The age or the sex is missing for {names}.", names=[patients[place].name for place in places])
        why = msg("Their curves are judged alone, and get no centile. Give both under “New patients”, or in the data.")
        yield places, Notice("no_traits", finding, why, personal=True)
