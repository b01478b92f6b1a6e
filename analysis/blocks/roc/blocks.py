"""The blocks of a ROC analysis in reading order, and the area under the curve."""

from collections.abc import Iterator

from analysis.blocks.describing.wording import measure_row, with_interval
from analysis.blocks.roc.accuracy import Fourfold
from analysis.blocks.roc.classification import (
    Marker,
    Suggestion,
    Using,
    accuracy_table,
    counts_table,
    suggestion_blocks,
)
from analysis.blocks.roc.figures import area_of, roc_figures
from analysis.core.text import Text, msg
from analysis.estimators.proportions import Estimate
from analysis.estimators.roc import Roc
from analysis.results.evidence import shown_in
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import INDENT, ResultTable

AUC_METHOD = shown_in(
    msg(
        "The area under the ROC curve was given with the wider limits of DeLong’s interval on the logit scale and "
        "Newcombe’s score interval."
    ),
    "delong",
    "auc",
    "roc",
    "roc_curves",
    "roc_sentences",
)


def roc_blocks(
    roc: Roc, marker: Marker, cutoff: float, chosen: Suggestion | None, suggestions: list[Suggestion], using: Using
) -> tuple[Block, ...]:
    """`chosen` is the rule that gave the cut-off, if one did. The handles set the option `cutoff`."""
    counts = Fourfold.at(roc, roc.position(marker.sign * cutoff))
    area = msg(
        "For “{event}”, the area under the ROC curve of {marker} was {area}.",
        event=marker.event,
        marker=marker.title,
        area=with_interval(area_of(roc), ".3f"),
    )
    return (
        *roc_figures(roc, marker, cutoff),
        _area_table(roc),
        Sentences("roc_sentences", (area, *_at_cutoff(marker, cutoff, counts, chosen))),
        counts_table(counts, marker, cutoff),
        accuracy_table(counts, marker, cutoff, chosen),
        *suggestion_blocks(roc, marker, suggestions, using),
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


def _at_cutoff(marker: Marker, cutoff: float, counts: Fourfold, chosen: Suggestion | None) -> Iterator[Text]:
    yield msg(
        "With {marker} {cutoff} as a positive test, sensitivity was {sensitivity} and specificity {specificity}.",
        marker=marker.title,
        cutoff=marker.positive_from(cutoff),
        sensitivity=with_interval(counts.sensitivity, "percent"),
        specificity=with_interval(counts.specificity, "percent"),
    )
    if chosen and chosen.corrected[0] >= 0:
        yield msg(
            "Corrected for the choice of this cut-off on the same patients, they were {a:percent} and {b:percent}.",
            a=chosen.corrected[0],
            b=chosen.corrected[1],
        )
