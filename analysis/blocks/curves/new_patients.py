"""What is shown of new patients: their scores, their curves against the healthy, and a sheet for each."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from analysis.blocks.curves.figures import mean_and_band
from analysis.blocks.curves.scoring import ScoredPatient
from analysis.core.options import Options
from analysis.core.text import Message, Text, compose, joined, msg, render
from analysis.results.figure import Figure, Line, Panels
from analysis.results.outputs import Handout, SaveHandouts
from analysis.results.result import Block, Section, Sentences
from analysis.results.table import STYLE, Field, ResultTable

_MOST_DRAWN = 6
_CURVES_ON_A_SHEET = 2
_READING = msg(
    "The probability comes from the diagnoses of the curves most like the patient’s. Severity is the distance from "
    "the healthy mean, whatever its cause. They support a diagnosis and do not make one."
)


def new_patients_section(scored: ScoredPatient, options: Options, accuracy: Sequence[Text]) -> Section:
    people: dict[str, list[int]] = defaultdict(list)
    for place, patient in enumerate(scored.patients):
        people[render(patient.person)].append(place)

    def button(label: Text, name: Text, chosen: Sequence[list[int]]) -> SaveHandouts:
        return SaveHandouts(label, options, make=partial(_sheets, scored, chosen, accuracy), name=name)

    buttons = []
    for places in list(people.values())[-_MOST_DRAWN:]:
        person = scored.patients[places[0]].person
        buttons.append(button(msg("Save the sheet of {name} as PDF…", name=person), person, [places]))
    if len(people) > 1:
        buttons.append(button(msg("Save every sheet as PDF…"), msg("New patients"), list(people.values())))
    sheets = Sentences("new_patient_sheets", (), actions=tuple(buttons))
    drawn = _against_band(scored, range(len(scored.patients))[-_MOST_DRAWN:], named=True)
    return Section(msg("New patients"), (_table(scored), sheets, drawn))


def _probabilities(scored: ScoredPatient) -> list[tuple[int, Field]]:
    classes = scored.model.classes
    return [
        (label, Field(classes.probability_key(label), msg("Probability of “{event}”", event=name), "percent"))
        for label, name in list(enumerate(classes.names))[classes.is_binary :]
    ]


def _assumptions(scored: ScoredPatient) -> tuple[Message, ...]:
    classes = scored.model.classes
    shares = np.bincount(classes.labels) / len(classes.labels)
    mix = [
        compose("{name} {share:percent}", name=name, share=share)
        for name, share in zip(classes.names, shares, strict=True)
    ]
    note = msg(
        "Probabilities assume patients like those of the study ({mix}). They are drawn towards even odds, the more so "
        "where the study is small or its validation made mistakes.",
        mix=mix,
    )
    thresholds = [compose("{x:percent}", x=each) for each in dict.fromkeys(scored.thresholds.tolist())]
    return (msg("Threshold: {thresholds}.", thresholds=thresholds), note) if classes.is_binary else (note,)


def _table(scored: ScoredPatient) -> ResultTable:
    shown = [each for each in scored.measures if each.key in ("severity", "signed_severity", "peak_centile")]
    rows, is_healthy = [], scored.model.classes.is_healthy
    for place, patient in enumerate(scored.patients):
        row = {"id": patient.name, "class": scored.class_of(place)}
        row |= {field.key: scored.probabilities[place, label] for label, field in _probabilities(scored)}
        figures: dict[str, Any] = {each.key: scored.value(each, place) for each in shown}
        if shown:
            figures["healthy_below"] = np.mean(shown[0].values[: len(is_healthy)][is_healthy] < figures["severity"])
        rows.append(row | figures)
    fields = (
        Field("id", msg("Patient"), "text"),
        Field("class", msg("Classed as"), "text"),
        *(field for _, field in _probabilities(scored)),
        *(Field(each.key, each.title, ".1f" if each.key == "peak_centile" else "statistic") for each in shown),
    )
    title = msg("Scores of new patients")
    return ResultTable("new_patients", title, fields, rows, _READING, _assumptions(scored), personal=True)


def _against_band(scored: ScoredPatient, places: Sequence[int], named: bool) -> Panels:
    curves, classes, aligned = scored.model.curves, scored.model.classes, scored.model.separation.aligned
    if classes.healthy is None:
        band = mean_and_band(curves.times, aligned, "muted", msg("All curves"))
    else:
        band = mean_and_band(
            curves.times, aligned[classes.is_healthy], classes.healthy, curves.group_names[classes.healthy]
        )
    figures = tuple(
        Figure(
            f"new_patient_{place}",
            scored.patients[place].name if named else joined(" · ", scored.patients[place].marks),
            curves.time_axis,
            curves.value_axis,
            (*band, Line(curves.times, scored.aligned[place], colour="ink", name=msg("Patient"))),
        )
        for place in places
    )
    reading = msg(
        "The patient’s aligned curve, over the healthy mean and the band that holds 95% of the healthy curves. The "
        "last {n} patients are drawn.",
        n=_MOST_DRAWN,
    )
    title = (
        msg("New patients against the healthy band")
        if named
        else msg("The aligned curve, over the mean and 95% band of the reference group")
    )
    return Panels("new_patient_curves", title, figures, min(2, len(figures)), help=reading, personal=named)


def _sheets(scored: ScoredPatient, people: Sequence[list[int]], accuracy: Sequence[Text]) -> list[Handout]:
    step = _CURVES_ON_A_SHEET
    return [_sheet(scored, own[at : at + step], accuracy) for own in people for at in range(0, len(own), step)]


def _sheet(scored: ScoredPatient, places: list[int], accuracy: Sequence[Text]) -> Handout:
    first, sexes = scored.patients[places[0]], scored.model.curves.traits.sex
    lines: list[Text] = [] if first.who.age is None else [msg("Age: {age:short}.", age=first.who.age)]
    if sexes and (sex := first.who.sex) is not None:
        lines += [msg("Sex: {sex}.", sex=level.title) for level in sexes.levels if level.is_named(sex)]
    for place in places:
        verdict, marks = scored.class_of(place), scored.patients[place].marks
        side = msg("{marks}: classed as “{name}”.", marks=joined(" · ", marks), name=verdict)
        lines.append(side if marks else msg("Classed as “{name}”.", name=verdict))
    lines += dict.fromkeys(doubt for place in places for doubt in scored.doubts[place])
    caution = msg("This sheet supports a diagnosis and does not make one.")
    blocks: tuple[Block, ...] = (
        Sentences("patient", tuple(lines)),
        _sheet_table(scored, places),
        _against_band(scored, places, named=False),
        Sentences("accuracy", (*accuracy, caution)),
    )
    return Handout(first.person, blocks)


def _sheet_table(scored: ScoredPatient, places: list[int]) -> ResultTable:
    is_healthy, keys = scored.model.classes.is_healthy, {f"curve_{place}": place for place in places}
    rows: list[dict[str, Any]] = []
    for label, field in _probabilities(scored):
        rows.append(
            {
                "measure": field.title,
                STYLE: "percent",
                **{key: scored.probabilities[at, label] for key, at in keys.items()},
            }
        )
    for measure in scored.measures:
        cells = {key: scored.value(measure, place) for key, place in keys.items()}
        healthy = measure.values[: len(is_healthy)][is_healthy]
        if not np.isfinite(list(cells.values())).any():
            continue
        row: dict[str, Any] = {"measure": measure.heading, STYLE: measure.style, **cells}
        if measure.key.endswith("centile"):
            row[STYLE] = ".1f"
        elif np.isfinite(healthy).any():
            row |= dict(zip(("low", "median", "high"), np.nanquantile(healthy, (0.05, 0.5, 0.95)), strict=True))
        rows.append(row)
    fields = (
        Field("measure", msg("Measure"), "text"),
        *(Field(key, joined(" · ", scored.patients[at].marks or (msg("Patient"),))) for key, at in keys.items()),
        *[Field("median", msg("Healthy median")), Field("low", msg("Middle 90% of the healthy"), upper="high")]
        * bool(is_healthy.any()),
    )
    notes = list(_assumptions(scored))
    if is_healthy.any():
        people = len(np.unique(scored.model.curves.people[is_healthy]))
        notes.append(
            msg(
                "The reference is {n} healthy people. A low centile is weak, and so is a signed severity above zero.",
                n=people,
            )
        )
        notes += [
            msg("Only the centiles allow for {traits}.", traits=traits)
            for traits in [scored.model.curves.traits.named]
            if traits
        ]
    return ResultTable("sheet", msg("Results"), fields, rows, notes=tuple(notes))
