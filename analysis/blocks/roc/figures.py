"""The ROC curve, and sensitivity and specificity by cut-off, each with the cut-off as a handle."""

from collections.abc import Iterable

import numpy as np

from analysis.blocks.describing.wording import with_interval
from analysis.blocks.roc.accuracy import SENSITIVITY, SPECIFICITY
from analysis.blocks.roc.classification import Marker
from analysis.core.text import Message, Text, compose, msg
from analysis.estimators.proportions import Estimate
from analysis.estimators.roc import Roc
from analysis.results.figure import Axis, Figure, Handle, Layer, Line, Note

MOST_POINTS = 1_500


def area_of(roc: Roc) -> Estimate:
    return Estimate(roc.area, *roc.area_interval())


def thinned(roc: Roc) -> np.ndarray:
    """Positions enough to draw the curve, closer together where it moves; the last is the cut-off above all scores."""
    if len(roc.scores) <= MOST_POINTS:
        return np.arange(len(roc.scores) + 1)
    travelled = roc.specificity - roc.sensitivity
    return np.unique(np.append(np.searchsorted(travelled, np.linspace(-1, 1, MOST_POINTS))[:-1], len(roc.scores)))


def roc_plot(key: str, title: Text, layers: Iterable[Layer], reading: Message) -> Figure:
    """The unit square with its diagonal, under these layers."""
    unit = np.array([0.0, 1.0])
    axes = Axis(msg("1 − specificity"), limits=(0, 1)), Axis(SENSITIVITY, limits=(0, 1))
    return Figure(key, title, *axes, (Line(unit, unit, "dashed", colour="muted"), *layers), reading, square=True)


def roc_figures(roc: Roc, marker: Marker, cutoff: float) -> tuple[Figure, Figure]:
    points = thinned(roc)
    sensitivity, specificity = roc.sensitivity[points], roc.specificity[points]
    cutoffs = marker.sign * roc.scores[points[:-1]]
    label, position = compose("{x:short}", x=cutoff), roc.position(marker.sign * cutoff)
    named = msg("Cut-off {cutoff}", cutoff=marker.positive_from(cutoff))

    def rates_at(position: int) -> Text:
        return msg("Sensitivity {a:.0%}, specificity {b:.0%}", a=roc.sensitivity[position], b=roc.specificity[position])

    def hover(vertex: int) -> tuple[Text, ...]:
        at = (msg("Cut-off {cutoff}", cutoff=marker.positive_from(each)) for each in cutoffs[vertex : vertex + 1])
        return *at, rates_at(points[vertex])

    curve = roc_plot(
        "roc",
        msg("ROC curve of {marker} for “{event}”", marker=marker.title, event=marker.event),
        (
            Line(1 - specificity, sensitivity, hover=hover),
            Note((msg("AUC {area}", area=with_interval(area_of(roc), ".3f")), rates_at(position))),
            Handle("cutoff", cutoff, named, (1 - specificity[:-1], sensitivity[:-1], cutoffs), colour="alert"),
        ),
        msg(
            "Each point of the curve is one cut-off. The closer the curve runs to the top left corner, the better. "
            "Drag the dot to change the cut-off."
        ),
    )
    # Between two scores the rates are those of the higher one, so the curves are steps.
    ends = marker.limits or (cutoffs[0], cutoffs[-1])
    edges = np.repeat(np.concatenate([ends[:1], cutoffs, ends[1:]]), 2)[1:-1]
    rates = Figure(
        "cutoffs",
        msg("Sensitivity and specificity by cut-off"),
        Axis(msg("Cut-off on {marker}", marker=marker.title_with_unit), limits=marker.limits),
        Axis(percent=True, limits=(0, 1)),
        (
            Line(edges, np.repeat(sensitivity, 2), name=SENSITIVITY),
            Line(edges, np.repeat(specificity, 2), dash="dashed", colour=1, name=SPECIFICITY),
            Handle("cutoff", cutoff, label, colour="alert"),
        ),
        msg("A stricter cut-off gives fewer false alarms but misses more patients. Drag the line to change it."),
    )
    return curve, rates
