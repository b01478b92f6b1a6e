"""How well each variant classifies test curves: tables and figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from analysis.blocks.curves.distances import mean_and_sd
from analysis.core.text import Message, Text, compose, msg
from analysis.estimators.curves.operating import STEPS, mean_operating
from analysis.estimators.curves.protocol import Scores, Split, Trial
from analysis.estimators.curves.training import Variant
from analysis.results.figure import Axis, Colour, Dash, Figure, Layer, Line, Points, Rule, Segments
from analysis.results.result import Sentences
from analysis.results.table import STRONG, Field, ResultTable

_PEAK = msg("Peak force alone")
_REPRESENTATIONS = {
    "intensity": msg("Intensity"),
    "velocity": msg("Velocity"),
    "acceleration": msg("Acceleration"),
    "curvature": msg("Curvature"),
}
_METRICS: dict[str, Text] = {"l2": "L2", "spherical": msg("spherical")}
_ALIGNED = {True: msg("aligned"), False: msg("unaligned")}
# The palette's first two colours stand for the diagnoses elsewhere in the result.
_SIDE_COLOURS: dict[bool, Colour] = {True: 2, False: 3}
_SPREAD = msg(
    "Mean (standard deviation) over the splits’ test curves. Splits share curves, so their spread is not a confidence "
    "interval."
)
_SCORES = msg("MCC: Matthews’ correlation, 1 for no error and 0 for chance. MSE: mean squared error.")
_READING = msg(
    "MCC, Matthews’ correlation between the true and the predicted diagnosis, is 1 for no error and 0 for chance. MSE "
    "is the mean squared error of the probabilities; lower is better. Every score comes from test curves, which "
    "played no part in the smoothing, the template or the tuning."
)


class _Rival(NamedTuple):
    name: Message
    colour: Colour
    trials: list[Trial]


def _rivals(splits: Sequence[Split]) -> list[_Rival]:
    return [
        _Rival(msg("Chosen by validation"), "ink", [split.chosen for split in splits]),
        _Rival(msg("Aligned curves only"), _SIDE_COLOURS[True], [split.trials[split.best_aligned] for split in splits]),
        _Rival(
            msg("Unaligned curves only"), _SIDE_COLOURS[False], [split.trials[split.best_unaligned] for split in splits]
        ),
        _Rival(_PEAK, "muted", [split.baseline for split in splits]),
    ]


def variant_name(variant: Variant) -> Message:
    return compose("{shape}, {side}", shape=_shape_name(variant), side=_ALIGNED[variant.aligned])


def _shape_name(variant: Variant) -> Message:
    return compose("{what}, {metric}", what=_REPRESENTATIONS[variant.representation], metric=_METRICS[variant.metric])


def _score_fields(proportions: str) -> tuple[Field, ...]:
    scores = (
        ("mcc", msg("MCC"), "statistic"),
        ("mse", msg("MSE"), ".3f"),
        ("sensitivity", msg("Sensitivity"), proportions),
        ("specificity", msg("Specificity"), proportions),
    )
    return tuple(Field(key, title, style, beside=Field(f"{key}_sd", "", style)) for key, title, style in scores)


def _score_cells(trials: Sequence[Trial]) -> dict[str, Any]:
    columns = zip(Scores._fields, np.array([trial.scores for trial in trials]).T, strict=True)
    return {key: cell for score, values in columns for key, cell in mean_and_sd(score, values).items()}


def headline(splits: Sequence[Split], event: Text, healthy: Text) -> tuple[ResultTable, Sentences]:
    rows = [{"method": rival.name, **_score_cells(rival.trials)} for rival in _rivals(splits)]
    chosen, *_, peak = rows
    chosen[STRONG] = True
    fields = (Field("method", msg("Method"), "text"), *_score_fields("percent"))
    table = ResultTable(
        "performance", msg("Scores on test curves"), fields, rows, help=_READING, notes=(_SCORES, _SPREAD)
    )
    found = msg(
        "On curves it had never seen, the method recognised {sensitivity:percent} of “{event}” and "
        "{specificity:percent} of “{healthy}”: an MCC of {mcc:statistic}, against {peak:statistic} for peak force "
        "alone.",
        event=event,
        healthy=healthy,
        peak=peak["mcc"],
        **{key: chosen[key] for key in ("sensitivity", "specificity", "mcc")},
    )
    variant, times = Counter(split.best for split in splits).most_common(1)[0]
    usual = msg(
        "Validation most often chose “{variant}” (splits: {n} of {total}).",
        variant=variant_name(variant),
        n=times,
        total=len(splits),
    )
    return table, Sentences("performance_reading", (found, usual))


def _variants(splits: Sequence[Split]) -> list[Variant]:
    order = list(_REPRESENTATIONS)
    return sorted(splits[0].trials, key=lambda each: (order.index(each.representation), each.metric, not each.aligned))


def variants_table(splits: Sequence[Split]) -> ResultTable:
    chosen = Counter(split.best for split in splits)
    rows = [
        {
            "representation": _REPRESENTATIONS[variant.representation],
            "metric": _METRICS[variant.metric],
            "curves": _ALIGNED[variant.aligned],
            **_score_cells([split.trials[variant] for split in splits]),
            "times_chosen": chosen[variant],
            STRONG: variant == chosen.most_common(1)[0][0],
        }
        for variant in _variants(splits)
    ]
    fields = (
        Field("representation", msg("Representation"), "text"),
        Field("metric", msg("Distance"), "text"),
        Field("curves", msg("Curve"), "text"),
        *_score_fields("statistic"),
    )
    caution = msg(
        "Validation most often chose the row in bold. The best of these rows is flattered by chance: report the "
        "score under “Chosen by validation”."
    )
    reading = msg(
        "Velocity is the curve’s slope, acceleration the slope’s own slope, and curvature how sharply it bends. The L2 "
        "distance compares size and shape; the spherical distance compares shape alone."
    )
    title = msg("Every representation and distance")
    return ResultTable("variants", title, fields, rows, help=reading, notes=(_SPREAD, caution))


def variants_figure(splits: Sequence[Split]) -> Figure:
    layers: list[Layer] = []
    for aligned, offset in ((True, -0.15), (False, 0.15)):
        side = [variant for variant in _variants(splits) if variant.aligned == aligned]
        mccs = np.array([[split.trials[variant].scores.mcc for variant in side] for split in splits])
        low, high = np.quantile(mccs, (0.05, 0.95), axis=0)
        places, colour = np.arange(len(side)) + offset, _SIDE_COLOURS[aligned]
        layers += [
            Segments(low, places, high, places, colour=colour),
            Points(mccs.mean(axis=0), places, colour=colour, name=_ALIGNED[aligned]),
        ]
    peak = float(np.mean([split.baseline.scores.mcc for split in splits]))
    layers.append(Rule("x", peak, _PEAK, colour="muted"))
    y = Axis(ticks=tuple(enumerate(map(_shape_name, side))), limits=(-0.9, len(side) - 0.4), reverse=True)
    reading = msg("Each point is a mean test MCC, and its line covers the middle 90% of the splits.")
    title = msg("Test MCC of each variant")
    return Figure("variant_mcc", title, Axis(msg("MCC")), y, tuple(layers), help=reading, wide=True, rows=len(side))


def operating_figures(splits: Sequence[Split]) -> tuple[Figure, Figure]:
    ends, roc, precision = np.array([0.0, 1.0]), [], []
    for name, colour, trials in _rivals(splits):
        mean = mean_operating(trials)
        dash: Dash = "dashed" if colour == "ink" else "solid"
        scored = msg("{name} (mean AUC {area:.2f})", name=name, area=mean.area)
        roc.append(Line(np.append(0, STEPS), np.append(0, mean.sensitivity), dash, colour=colour, name=scored))
        precision.append(Line(STEPS, mean.precision, dash, colour=colour, name=name))

    def share(label: Message) -> Axis:
        return Axis(label, limits=(0, 1), percent=True)

    prevalence = splits[0].chosen.events.mean()
    return (
        Figure(
            "roc",
            msg("ROC curves"),
            share(msg("1 − specificity")),
            share(msg("Sensitivity")),
            (Line(ends, ends, "dotted", colour="muted"), *reversed(roc)),
            help=msg(
                "Test curves, averaged over the splits. Nearer the top left is better; the dotted line is chance."
            ),
            square=True,
        ),
        Figure(
            "precision_recall",
            msg("Precision–recall curves"),
            share(msg("Recall (sensitivity)")),
            share(msg("Precision (PPV)")),
            (Line(ends, np.full(2, prevalence), "dotted", colour="muted"), *reversed(precision)),
            help=msg(
                "Test curves, averaged over the splits. Nearer the top right is better; the dotted line is chance. "
                "Precision falls where the disease is rarer than in these data."
            ),
            square=True,
        ),
    )
