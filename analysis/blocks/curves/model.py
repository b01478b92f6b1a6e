"""The model trained on every diagnosed curve, which scores new patients."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.curves.classes import Classes
from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.performance import variant_name
from analysis.blocks.curves.separation import Separation
from analysis.core.text import msg
from analysis.estimators.curves import Floats
from analysis.estimators.curves.kernel import Tuning
from analysis.estimators.curves.training import Training, describe
from analysis.results.figure import Axis, Bars, Figure, Panels, Rule, Tiles
from analysis.results.table import Field, ResultTable

_BINS = 40
_MOST_IN_A_MATRIX = 60


@dataclass(frozen=True, eq=False)
class Model:
    curves: CurveSet
    classes: Classes
    separation: Separation
    training: Training

    @property
    def tuning(self) -> Tuning:
        return self.training.tunings[self.training.chosen()]

    def probabilities(self, values: Floats, covariates: Floats) -> tuple[Floats, Floats]:
        """[curve, class], and each curve's threshold. Without its covariates, a curve is judged alone."""
        variant = self.training.chosen()
        features = describe(values, self.training.width, self.training.template)[variant]
        found = self.training.classifiers[variant].probabilities(features, self.tuning.bandwidth)
        thresholds, known = np.full(len(values), self.tuning.threshold), np.isfinite(covariates).all(axis=1)
        if self.training.adjustment:
            found[known], thresholds[known] = self.training.adjusted(found[known], covariates[known])
        return self.tempered(found), self.tempered(thresholds)

    def tempered(self, probabilities: Floats) -> Floats:
        """No surer than validation bears out. Their order is kept, and so is the verdict."""
        doubt = self.training.doubt(self.curves.people, self.curves.traits.covariates())
        return (1 - doubt) * probabilities + doubt / len(self.classes.names)


def model_table(model: Model) -> ResultTable:
    row = {
        "variant": variant_name(model.training.chosen()),
        "smoothing": model.training.width,
        "bandwidth": model.tuning.bandwidth,
        "threshold": float(model.tempered(np.array((model.training.adjustment or model.tuning).threshold))),
    }
    fields = (
        Field("variant", msg("Variant"), "text"),
        Field("smoothing", msg("Smoothing"), "percent"),
        Field("bandwidth", msg("Bandwidth")),
        *[Field("threshold", msg("Threshold"), "percent")] * model.classes.is_binary,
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


def distance_matrices(model: Model) -> Panels:
    labels = model.classes.labels
    share = min(1.0, _MOST_IN_A_MATRIX / len(labels))
    classes = [np.flatnonzero(labels == label) for label in range(len(model.classes.names))]
    drawn = [own[np.linspace(0, len(own) - 1, max(2, round(share * len(own)))).astype(np.intp)] for own in classes]
    rows, edges = np.concatenate(drawn), np.cumsum([0, *map(len, drawn)]) - 0.5
    ticks = tuple(zip(((edges[:-1] + edges[1:]) / 2).tolist(), model.classes.names, strict=True))
    axes = [Axis(limits=(edges[0], edges[-1]), ticks=ticks, reverse=down) for down in (False, True)]
    borders = [Rule(side, edge, colour="ink") for side in ("x", "y") for edge in edges[1:-1]]
    figures = []
    for aligned in (False, True):
        classifier = model.training.classifiers[variant := model.training.chosen(aligned)]
        squared = classifier.distances.squared(classifier.features[rows])[:, rows]
        nearness = 1 - np.searchsorted(np.sort(squared, axis=None), (squared + squared.T) / 2) / squared.size
        layers = Tiles(nearness), *borders
        figures.append(
            Figure(f"distance_matrix_{int(aligned)}", variant_name(variant), axes[0], axes[1], layers, square=True)
        )
    reading = msg(
        "Each row and each column is a curve, sorted by diagnosis; about {n} at most are drawn. The stronger the "
        "colour, the nearer the two curves, by rank. Blocks along the diagonal mean that curves with the same "
        "diagnosis are alike. Each side shows its best variant.",
        n=_MOST_IN_A_MATRIX,
    )
    title = msg("Distances between curves, without and with alignment")
    return Panels("distance_matrices", title, tuple(figures), 2, reading, shared_axes=False)
