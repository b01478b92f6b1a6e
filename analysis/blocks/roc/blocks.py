"""The blocks of a ROC analysis in reading order, and the area under the curve."""

from analysis.blocks.roc.classification import Marker, accuracy_table, counts_table, suggestions
from analysis.blocks.roc.figures import roc_figures
from analysis.core.options import Options
from analysis.core.text import Message, msg
from analysis.estimators.roc import Roc
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import STYLE, ResultTable


def roc_blocks(roc: Roc, marker: Marker, cutoff: float, target: float, options: Options) -> tuple[Block, ...]:
    """`options` has the field `cutoff`, which the handles and buttons set; `target` is a sensitivity to reach."""
    position = roc.position(marker.sign * cutoff)
    return (
        *roc_figures(roc, marker, cutoff),
        _area_table(roc),
        _reading(roc, marker, cutoff, position),
        counts_table(roc, marker, cutoff, position),
        accuracy_table(roc, cutoff, position),
        *suggestions(roc, marker, target, options),
    )


def _area_table(roc: Roc) -> ResultTable:
    low, high = roc.area_interval()
    row = {
        "measure": msg("Area under the ROC curve (AUC)"),
        "estimate": roc.area,
        "low": low,
        "high": high,
        STYLE: ".4f",
    }
    reading = msg(
        "The chance that a patient with the event scores as more likely than one without it: 0.5 is a coin toss and 1 "
        "is perfect. The interval is DeLong’s."
    )
    return ResultTable("auc", msg("Area under the curve"), MEASURE_FIELDS, [row], reading)


def _verdict(area: float) -> Message:
    """Hosmer and Lemeshow's rule of thumb."""
    if area < 0.7:
        return msg("poor") if area > 0.5 else msg("absent")
    if area < 0.9:
        return msg("acceptable") if area < 0.8 else msg("excellent")
    return msg("outstanding")


def _reading(roc: Roc, marker: Marker, cutoff: float, position: int) -> Sentences:
    lines = (
        msg("With an AUC of {area:.2f}, discrimination is {verdict}.", area=roc.area, verdict=_verdict(roc.area)),
        msg(
            "At a cut-off of {cutoff:short}, {sensitivity:percent} of the patients with “{event}” are detected, and "
            "{specificity:percent} of the others are rightly ruled out.",
            cutoff=cutoff,
            event=marker.event,
            sensitivity=roc.sensitivity[position],
            specificity=roc.specificity[position],
        ),
    )
    return Sentences("roc_sentences", lines)
