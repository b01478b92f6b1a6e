"""The model trained on every diagnosed curve, which scores new patients."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.performance import variant_name
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Text, msg
from analysis.estimators.curves import Flags, Floats
from analysis.estimators.curves.alignment import warps_onto
from analysis.estimators.curves.kernel import Tuning
from analysis.estimators.curves.severity import profiles, severity
from analysis.estimators.curves.smoothing import smooth
from analysis.estimators.curves.training import Training, describe
from analysis.estimators.curves.warps import compose
from analysis.results.figure import Axis, Bars, Figure, Rule
from analysis.results.table import Field, ResultTable

_BINS = 40


@dataclass(frozen=True, eq=False)
class Scored:
    probability: Floats
    severity: Floats
    aligned: Floats


@dataclass(frozen=True, eq=False)
class Model:
    curves: CurveSet
    event_code: int
    separation: Separation
    severity: Floats
    training: Training

    @property
    def events(self) -> Flags:
        return self.curves.codes == self.event_code

    @property
    def event(self) -> Text:
        return self.curves.group_names[self.event_code]

    @property
    def healthy(self) -> Text:
        return self.curves.group_names[1 - self.event_code]

    @property
    def tuning(self) -> Tuning:
        return self.training.tunings[self.training.chosen()]

    def score(self, values: Floats) -> Scored:
        variant = self.training.chosen()
        features = describe(values, self.training.width, self.training.template)[variant]
        probability = self.training.classifiers[variant].probabilities(features, self.tuning.bandwidth)
        smoothed = smooth(values, self.separation.width)
        warps = warps_onto(self.separation.template, smoothed)
        healthy = self.separation.profiles[~self.events].mean(axis=0)
        return Scored(probability, severity(profiles(smoothed, warps), healthy), compose(smoothed, warps))


def model_table(model: Model) -> ResultTable:
    row = {
        "variant": variant_name(model.training.chosen()),
        "smoothing": model.training.width,
        "bandwidth": model.tuning.bandwidth,
        "threshold": model.tuning.threshold,
    }
    fields = (
        Field("variant", msg("Variant"), "text"),
        Field("smoothing", msg("Smoothing"), "percent"),
        Field("bandwidth", msg("Bandwidth")),
        Field("threshold", msg("Threshold"), "percent"),
    )
    reading = msg(
        "The same method, trained once more on all the diagnosed curves. A new curve’s probability is the share of the "
        "diagnosis among its neighbours, weighted by their closeness; the bandwidth says how far that neighbourhood "
        "reaches. From the threshold upwards, the curve is classed as having the diagnosis."
    )
    return ResultTable("model", msg("The model that scores new patients"), fields, [row], help=reading)


def distances_figure(model: Model) -> Figure:
    within, between = model.training.classifiers[model.training.chosen()].distances_by_agreement()
    edges = np.linspace(0, np.quantile(np.concatenate([within, between]), 0.995) or 1.0, _BINS + 1)
    step = float(edges[1])
    bars = tuple(
        Bars(edges[:-1] + shift * step, np.histogram(pairs, edges)[0] / len(pairs), step / 2, colour=colour, name=name)
        for pairs, shift, colour, name in (
            (within, 0.25, 4, msg("Same diagnosis")),
            (between, 0.75, 5, msg("Different diagnoses")),
        )
    )
    return Figure(
        "distances",
        msg("Distances between curves, and the bandwidth"),
        Axis(msg("Distance")),
        Axis(msg("Share of the pairs"), percent=True),
        (*bars, Rule("x", model.tuning.bandwidth, msg("Bandwidth"), colour="ink")),
        help=msg(
            "The method works where curves with the same diagnosis are closer together than curves with different "
            "ones. A neighbour’s weight falls steeply beyond the bandwidth."
        ),
    )
