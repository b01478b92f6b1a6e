"""Amplitude, phase and severity: by curve, by group and between groups."""

from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.charts.boxes import swarm
from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.measures import AMPLITUDE, PHASE, Measure, mean_and_sd
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Text, msg
from analysis.estimators.curves import Floats
from analysis.estimators.curves.alignment import elastic_distances
from analysis.estimators.curves.warps import compose, invert, norm, srvf
from analysis.results.figure import Axis, Figure, Points, Segments, category_axis, group_sizes
from analysis.results.table import GRID_ROWS, Field, ResultTable

_EXTREMES = 10
_READING = msg(
    "The amplitude distance is how much a curve differs from the mean of all curves in height and shape, once aligned, "
    "relative to that mean’s size. The phase distance is how much its timing differs, as an angle from 0 to 1.57. "
    "Severity is how far its rises and falls lie from the healthy mean’s, in size and in speed. None has a unit."
)


def by_group_table(curves: CurveSet, shown: list[Measure]) -> ResultTable:
    rows = []
    for code, name in enumerate(curves.group_names):
        own = curves.codes == code
        row: dict[str, Any] = {"group": name, "curves": int(own.sum())}
        for measure in shown:
            row |= mean_and_sd(measure.key, measure.values[own])
        rows.append(row)
    fields = (
        Field("group", msg("Group"), "text"),
        Field("curves", msg("Curves"), "integer"),
        *(Field(each.key, each.heading, beside=Field(f"{each.key}_sd", "")) for each in shown),
    )
    notes = (msg("Mean (standard deviation)."),)
    return ResultTable("groups", msg("Distances by group"), fields, rows, help=_READING, notes=notes)


def between_groups_table(curves: CurveSet, separation: Separation) -> ResultTable:
    def typical(code: int) -> Floats:
        """The group's mean shape, at the group's mean pace."""
        own = curves.codes == code
        shape = separation.aligned[own].mean(axis=0, keepdims=True)
        return compose(shape, invert(separation.warps[own].mean(axis=0)))[0]

    size, rows = norm(srvf(separation.template)), []
    means = [(name, typical(code)) for code, name in enumerate(curves.group_names)]
    for (first, one), (second, other) in combinations(means, 2):
        amplitude, phase = elastic_distances(one, other)
        rows.append({"group": first, "other": second, "amplitude": amplitude / size, "phase": phase})
    fields = (
        Field("group", msg("Group"), "text"),
        Field("other", msg("Compared with"), "text"),
        Field("amplitude", AMPLITUDE),
        Field("phase", PHASE),
    )
    reading = msg("How far apart two groups’ mean curves are, in height and shape (amplitude) and in timing (phase).")
    return ResultTable("between_groups", msg("Distances between the groups’ means"), fields, rows, help=reading)


def extremes_table(curves: CurveSet, found: list[Measure]) -> ResultTable:
    extreme = np.unique([np.argsort(-measure.values)[:_EXTREMES] for measure in found])
    leading = found[-1] if found[-1].key == "severity" else found[0]
    rows = [
        {
            "id": curves.members.label(row),
            "group": curves.group_names[curves.codes[row]],
            **{measure.key: measure.values[row] for measure in found},
            GRID_ROWS: curves.members.rows_of(row),
        }
        for row in extreme[np.argsort(-leading.values[extreme])]
    ]
    fields = (
        Field("id", msg("Curve"), "text"),
        Field("group", msg("Group"), "text"),
        *(Field(measure.key, measure.title) for measure in found),
    )
    notes = (msg("The ten largest values of each measure. The table of people has every curve’s."),)
    title = msg("The most distant curves")
    return ResultTable("extremes", title, fields, rows, help=_READING, notes=notes, personal=True)


def amplitude_phase_figure(curves: CurveSet, found: dict[str, Measure]) -> Figure:
    points = Points(
        found["phase"].values,
        found["amplitude"].values,
        series=curves.codes,
        series_names=curves.legend,
        members=curves.members,
    )
    title = msg("Amplitude and phase of each curve")
    return Figure(
        "amplitude_phase", title, Axis(PHASE), Axis(AMPLITUDE), (points,), _READING, coloured_by=curves.colours
    )


def severity_figure(curves: CurveSet, measure: Measure) -> Figure:
    severity = measure.values

    def hover(curve: int) -> tuple[Text, ...]:
        value = msg("{name}: {n}", name=measure.title, n=severity[curve])
        return curves.group_names[curves.codes[curve]], value

    places = np.arange(len(curves.group_names), dtype=float)
    spread = np.zeros(len(curves))
    for own in (curves.codes == place for place in places):
        spread[own] = swarm(severity[own], np.ptp(severity), 0.6, 0.02 * len(places))
    medians = np.array([np.median(severity[curves.codes == place]) for place in places])
    layers = (
        Points(curves.codes + spread, severity, series=curves.codes, members=curves.members, hover=hover),
        Segments(places - 0.32, medians, places + 0.32, medians, colour="ink"),
    )
    x = category_axis("", curves.group_names)
    distance = msg(
        "Each point is a curve’s distance from the healthy mean; the bars are medians. A distance has no direction: "
        "an unusually strong grip is far from the mean too."
    )
    signed = msg(
        "The share of the healthy mean’s rises and falls that each curve lacks; the bars are medians. A curve at 70% "
        "of the healthy mean scores 0.3, and a stronger one scores below zero."
    )
    is_signed = measure.key != "severity"
    return Figure(
        measure.key,
        msg("Signed severity by group") if is_signed else msg("Severity by group"),
        x,
        Axis(measure.title),
        layers,
        signed if is_signed else distance,
        below=group_sizes(np.bincount(curves.codes)),
        coloured_by=curves.colours,
    )
