"""The blocks of a ROC analysis in reading order, and the area under the curve."""

from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.blocks.roc.accuracy import Fourfold
from analysis.blocks.roc.classification import (
    Marker,
    Suggestion,
    accuracy_table,
    counts_table,
    suggested,
    suggestion_at,
    suggestion_blocks,
)
from analysis.blocks.roc.figures import area_of, roc_figures
from analysis.core.options import Options
from analysis.core.text import msg
from analysis.estimators.proportions import Estimate
from analysis.estimators.roc import Roc
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, ResultTable

AUC_METHOD = msg(
    "The area under the ROC curve was given with the wider limits of DeLong’s interval on the logit scale and "
    "Newcombe’s score interval."
)


def roc_blocks(
    roc: Roc, marker: Marker, cutoff: float, target: float, options: Options, seed: int = 1
) -> tuple[Block, ...]:
    """`options` has the field `cutoff`, which the handles and buttons set; `target` is a sensitivity to reach."""
    position, suggestions = roc.position(marker.sign * cutoff), suggested(roc, target, seed)
    chosen = suggestion_at(roc, marker.sign * cutoff, suggestions)
    counts = Fourfold.at(roc, position)
    return (
        *roc_figures(roc, marker, cutoff),
        _area_table(roc),
        _reading(roc, marker, cutoff, counts, chosen),
        counts_table(counts, marker, cutoff),
        accuracy_table(counts, marker, cutoff, chosen),
        *suggestion_blocks(roc, marker, suggestions, options),
    )


def _area_table(roc: Roc) -> ResultTable:
    delong = Estimate(roc.area, *roc.delong_interval())
    rows = [
        measure_row(msg("Area under the ROC curve (AUC)"), area_of(roc), ".3f"),
        measure_row(msg("With DeLong’s plain interval"), delong, ".3f") | {INDENT: True},
    ]
    reading = msg(
        "The chance that a patient with the event scores as more likely than one without it: 0.5 is a coin toss and 1 "
        "is perfect. From 0.7 is often called acceptable, and from 0.8 excellent; judge by the whole interval. Other "
        "programs print DeLong’s plain interval, which is too narrow near 1 or with few events."
    )
    return ResultTable("auc", msg("Area under the curve"), MEASURE_FIELDS, rows, reading)


def _reading(roc: Roc, marker: Marker, cutoff: float, counts: Fourfold, chosen: Suggestion | None) -> Sentences:
    lines = [
        msg(
            "For “{event}”, the area under the ROC curve of {marker} was {area}.",
            event=marker.event,
            marker=marker.title,
            area=with_interval(area_of(roc), ".3f"),
        ),
        msg(
            "At a cut-off {cutoff}, sensitivity was {sensitivity} and specificity {specificity}.",
            cutoff=marker.positive_from(cutoff),
            sensitivity=with_interval(counts.sensitivity, "percent"),
            specificity=with_interval(counts.specificity, "percent"),
        ),
    ]
    if chosen and chosen.corrected[0] >= 0:
        sensitivity, specificity = chosen.corrected
        lines.append(
            msg(
                "Corrected for the choice of this cut-off on the same patients, they were {a:percent} and {b:percent}.",
                a=sensitivity,
                b=specificity,
            )
        )
    return Sentences("roc_sentences", tuple(lines))
