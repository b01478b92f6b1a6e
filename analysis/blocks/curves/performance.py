"""How well each variant classifies test curves: tables and figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from analysis.blocks.curves.classes import Classes
from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.measures import mean_and_sd
from analysis.core.text import Message, Text, compose, msg
from analysis.estimators.curves.operating import STEPS, mean_operating
from analysis.estimators.curves.protocol import Method, Split, auc_interval, gain_interval
from analysis.estimators.curves.scores import Scores, Trial
from analysis.estimators.curves.training import Variant
from analysis.results.fields import interval
from analysis.results.figure import Axis, Colour, Dash, Figure, Layer, Line, Points, Rule, Segments
from analysis.results.result import Notice, Sentences
from analysis.results.table import STRONG, Field, ResultTable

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
_COLOURS: dict[Method, Colour] = {"chosen": 4, "aligned": 2, "unaligned": 3, "peak": "muted", "covariates": 5}
_BASELINES = "peak", "covariates", "peak_adjusted"
_AUC = Field("auc", msg("AUC"), "statistic"), interval("statistic")
_SPREAD = msg(
    "Mean (standard deviation) over the splits’ test curves. Splits share curves, so their spread is not a confidence "
    "interval."
)
_SCORES = msg("MCC: Matthews’ correlation, 1 for no error and 0 for chance. AUC: area under the ROC curve.")
_READING = msg(
    "MCC, Matthews’ correlation between the true and the predicted diagnosis, is 1 for no error and 0 for chance. MSE "
    "is the mean squared error of the probabilities; lower is better. Every score comes from test curves, which "
    "played no part in the smoothing, the template or the tuning."
)


def _names(curves: CurveSet) -> dict[Method, Message]:
    traits, is_force = curves.traits.named or "", curves.quantity.is_force
    return {
        "adjusted": msg("Curves, with {traits}", traits=traits),
        "chosen": msg("Curves alone") if traits else msg("Chosen by validation"),
        "aligned": msg("Aligned curves only"),
        "unaligned": msg("Unaligned curves only"),
        "peak": msg("Peak force alone") if is_force else msg("Highest value alone"),
        "peak_adjusted": msg("Peak, with {traits}", traits=traits),
        "covariates": msg("Only {traits}", traits=traits),
    }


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


def _with_interval(cells: dict[str, Any], sizes: Sequence[tuple[int, int]], repeats: int) -> dict[str, Any]:
    events, others = np.mean(sizes, axis=0)
    low, high = auc_interval(cells["auc"], events, others, repeats)
    return {**cells, "low": low, "high": high}


def scores_table(splits: Sequence[Split], curves: CurveSet, classes: Classes) -> ResultTable:
    sizes, names = [classes.sizes(label) for label in splits[0].final.targets], _names(curves)
    rows = [
        {
            "method": names[method],
            **_with_interval(_score_cells([each.methods[method] for each in splits]), sizes, len(splits)),
        }
        for method in splits[0].methods
    ]
    rows[0][STRONG] = True
    mcc, _, *shares = _score_fields("percent")
    fields = (
        Field("method", msg("Method"), "text"),
        mcc,
        *_AUC,
        *(Field(each.key, each.title, "percent") for each in shares),
    )
    means = msg("The AUC, sensitivity and specificity are means over the diagnoses, each against the rest.")
    notes = (_SCORES, _SPREAD, *([] if classes.is_binary else [means]))
    return ResultTable("performance", msg("Scores on test curves"), fields, rows, help=_READING, notes=notes)


def by_class_table(splits: Sequence[Split], classes: Classes) -> ResultTable:
    rows = []
    for label, name in enumerate(classes.names):
        means = Scores(*np.mean([split.final.against_the_rest(label) for split in splits], axis=0))
        cells = {"group": name, "n": classes.sizes(label)[0], "auc": means.auc}
        cells |= {"sensitivity": means.sensitivity, "specificity": means.specificity}
        rows.append(_with_interval(cells, [classes.sizes(label)], len(splits)))
    fields = (
        Field("group", msg("Diagnosis"), "text"),
        Field("n", msg("People"), "integer"),
        *_AUC,
        Field("sensitivity", msg("Sensitivity"), "percent"),
        Field("specificity", msg("Specificity"), "percent"),
    )
    return ResultTable("diagnoses", msg("Each diagnosis against the rest"), fields, rows, help=_READING)


def gains_table(splits: Sequence[Split], curves: CurveSet) -> ResultTable:
    rows = []
    for method in splits[0].methods:
        if method in _BASELINES:
            gains = np.array([split.final.scores.auc - split.methods[method].scores.auc for split in splits])
            low, high = gain_interval(gains)
            rows.append({"method": _names(curves)[method], "estimate": gains.mean(), "low": low, "high": high})
    fields = Field("method", msg("Baseline"), "text"), Field("estimate", msg("Gain in AUC"), "statistic"), _AUC[1]
    reading = msg(
        "The method’s test AUC less the baseline’s, on the same splits. The interval allows for splits sharing their "
        "people. Only one that lies above zero shows that the curves add something."
    )
    return ResultTable("gains", msg("What the curves add"), fields, rows, help=reading)


def reading(scores: ResultTable, curves: CurveSet, classes: Classes) -> Sentences:
    row, names = scores.rows[0], _names(curves)
    figures = {key: row[key] for key in ("sensitivity", "specificity", "mcc", "auc", "low", "high")}
    if classes.is_binary:
        found = msg(
            "In people kept out of training, the method told “{event}” from “{healthy}” with a sensitivity of "
            "{sensitivity:percent}, a specificity of {specificity:percent}, an MCC of {mcc:statistic} and an AUC of "
            "{auc:statistic} (95% CI {low:statistic} to {high:statistic}).",
            event=classes.names[1],
            healthy=classes.names[0],
            **figures,
        )
    else:
        found = msg(
            "In people kept out of training, the method told the {n} diagnoses apart with a mean sensitivity of "
            "{sensitivity:percent}, an MCC of {mcc:statistic} and a mean AUC of {auc:statistic} (95% CI "
            "{low:statistic} to {high:statistic}).",
            n=len(classes.names),
            **figures,
        )
    aucs = {each["method"].template: each["auc"] for each in scores.rows}
    peak = aucs[names["peak"].template]
    if traits := curves.traits.named:
        against = msg(
            "The AUC was {peak:statistic} for the peak alone, and {other:statistic} for {traits} alone.",
            peak=peak,
            other=aucs[names["covariates"].template],
            traits=traits,
        )
    else:
        against = msg("The AUC was {peak:statistic} for the peak alone.", peak=peak)
    return Sentences("performance_reading", (found, against))


def chance_notices(scores: ResultTable) -> tuple[Notice, ...]:
    finding = msg("These data do not show that the method does better than chance.")
    why = msg("The interval of the AUC does not lie above 0.5. Do not rely on a new patient’s class.")
    return () if scores.rows[0]["low"] > 0.5 else (Notice("chance_level", finding, why),)


def usual_variant(splits: Sequence[Split]) -> Sentences:
    variant, times = Counter(split.best for split in splits).most_common(1)[0]
    usual = msg(
        "Validation most often chose “{variant}” (splits: {n} of {total}).",
        variant=variant_name(variant),
        n=times,
        total=len(splits),
    )
    return Sentences("variants_reading", (usual,))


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
        "first row of “Scores on test curves”."
    )
    reading = msg(
        "Velocity is the curve’s slope, acceleration the slope’s own slope, and curvature how sharply it bends. The L2 "
        "distance compares size and shape; the spherical distance compares shape alone."
    )
    title = msg("Every representation and distance")
    return ResultTable("variants", title, fields, rows, help=reading, notes=(_SPREAD, caution))


def variants_figure(splits: Sequence[Split], curves: CurveSet) -> Figure:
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
    peak = float(np.mean([split.methods["peak"].scores.mcc for split in splits]))
    layers.append(Rule("x", peak, _names(curves)["peak"], colour="muted"))
    y = Axis(ticks=tuple(enumerate(map(_shape_name, side))), limits=(-0.9, len(side) - 0.4), reverse=True)
    reading = msg("Each point is a mean test MCC, and its line covers the middle 90% of the splits.")
    title = msg("Test MCC of each variant")
    return Figure("variant_mcc", title, Axis(msg("MCC")), y, tuple(layers), help=reading, wide=True, rows=len(side))


def operating_figures(splits: Sequence[Split], curves: CurveSet, classes: Classes) -> tuple[Figure, Figure]:
    """Of two diagnoses, a line for each method; of more, a line for each diagnosis against the rest."""
    lines: list[tuple[Text, Colour, list[Trial], int]]
    if classes.is_binary:
        final, *others = splits[0].methods
        colours: dict[Method, Colour] = {final: "ink", **{each: _COLOURS[each] for each in others if each in _COLOURS}}
        lines = [
            (_names(curves)[each], colour, [split.methods[each] for split in splits], 1)
            for each, colour in colours.items()
        ]
    else:
        lines = [(name, label, [split.final for split in splits], label) for label, name in enumerate(classes.names)]
    ends, roc, precision = np.array([0.0, 1.0]), [], []
    for name, colour, trials, label in lines:
        mean = mean_operating(trials, label)
        dash: Dash = "dashed" if colour == "ink" else "solid"
        roc.append(Line(np.append(0, STEPS), np.append(0, mean.sensitivity), dash, colour=colour, name=name))
        precision.append(Line(STEPS, mean.precision, dash, colour=colour, name=name))
    coloured_by = None if classes.is_binary else curves.colours

    def share(label: Message) -> Axis:
        return Axis(label, limits=(0, 1), percent=True)

    prevalence = splits[0].final.labels.mean() if classes.is_binary else 1 / len(classes.names)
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
            coloured_by=coloured_by,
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
            coloured_by=coloured_by,
        ),
    )
