"""A raw measurement as a diagnostic test: its ROC curve, a cut-off in its own units, and its rivals."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from analysis.blocks.describing.groups import Groups, repeated_ids, require_distinct, varying
from analysis.blocks.describing.plots import box_plot
from analysis.blocks.model.options import BinaryOutcome, Event
from analysis.blocks.model.outcome import Outcome, read_outcome
from analysis.blocks.roc.blocks import roc_blocks
from analysis.blocks.roc.classification import Marker
from analysis.blocks.roc.comparison import DELONG_METHOD, delong_blocks
from analysis.core.errors import Refusal
from analysis.core.options import Choice, Number, Options, Role, changed
from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg
from analysis.data.table import Column, Table
from analysis.design.sample import Sample, select_sample
from analysis.estimators.algebra import Floats
from analysis.estimators.roc import Roc, roc_curve
from analysis.procedures.base import Procedure, remembered
from analysis.results.result import Action, Notice, Result, Section

DIRECTIONS = {"auto": msg("As the data suggest"), "high": msg("High values"), "low": msg("Low values")}
FEW_EVENTS = 10
LARGEST = 1e15
MOST_RIVALS = 7


class BiomarkerOptions(Options, frozen=True, kw_only=True):
    outcome: BinaryOutcome = ""
    event: Event = None
    marker: Annotated[str, Role(msg("Measurement"), wants="continuous", required=True)] = ""
    positive: Annotated[Literal["auto", "high", "low"], Choice(msg("The test is positive for"), DIRECTIONS)] = "auto"
    cutoff: Annotated[float | None, Number(msg("Cut-off"), -LARGEST, LARGEST, msg("Youden’s index"))] = None
    target_sensitivity: Annotated[float, Number(msg("Target sensitivity"), 0, 1)] = 0.9
    rivals: Annotated[
        tuple[str, ...],
        Role(
            msg("Compare with"),
            hint=msg("Other measurements, or the saved predictions of a model."),
            wants="continuous",
        ),
    ] = ()


@dataclass(frozen=True, eq=False)
class _Analysed:
    """All that does not depend on the cut-off."""

    sample: Sample
    outcome: Outcome
    sign: int
    roc: Roc
    sections: tuple[Section, ...]
    notices: tuple[Notice, ...]


def compute(table: Table, options: BiomarkerOptions) -> Result:
    fixed = changed(options, cutoff=None, target_sensitivity=0.9)
    found = remembered(table, "biomarker", fixed, lambda: _analyse(table, options))
    column = found.sample[options.marker]
    cutoff = found.sign * found.roc.youden_cutoff() if options.cutoff is None else options.cutoff
    marker = Marker(column.title_with_unit, found.outcome.title, found.sign)
    blocks = roc_blocks(found.roc, marker, cutoff, options.target_sensitivity, options)
    events = msg("“{event}” in {n:integer} of them.", n=found.outcome.values.sum(), event=found.outcome.title)
    return Result(
        msg("ROC analysis: {name}", name=column.title),
        found.sample.flow,
        (Section(msg("Discrimination"), blocks), *found.sections),
        (*found.notices, *_checks(found, cutoff, options)),
        (events, msg("High values are positive.") if found.sign > 0 else msg("Low values are positive.")),
        tuple(_methods(column, cutoff, options)),
    )


def _oriented(column: Column, y: Floats, positive: str) -> tuple[int, Roc]:
    checkpoint()
    roc = roc_curve(varying(column), y, 1 - y)
    if positive == "high" or (positive == "auto" and roc.area >= 0.5):
        return 1, roc
    return -1, Roc(-roc.scores[::-1], roc.events[::-1], roc.others[::-1])


def _analyse(table: Table, options: BiomarkerOptions) -> _Analysed:
    require_distinct(options.outcome, options.marker, *options.rivals)
    if len(options.rivals) > MOST_RIVALS:
        raise Refusal(msg("Compare with {n} other measurements at most.", n=MOST_RIVALS))
    sample = select_sample(table, options, [options.outcome, options.marker, *options.rivals])
    outcome, column = read_outcome(sample, options.outcome, "logit", options.event), sample[options.marker]
    y = outcome.values
    sign, roc = _oriented(column, y, options.positive)
    sections = []
    if options.rivals:
        signed = [(column, sign), *((sample[name], _oriented(sample[name], y, "auto")[0]) for name in options.rivals)]
        names = [each.title if way > 0 else msg("{name} (low values)", name=each.title) for each, way in signed]
        blocks = delong_blocks(names, [way * each.numbers for each, way in signed], y)
        sections.append(Section(msg("Comparison"), blocks))
    groups = Groups(y.astype(np.int8), (msg("Without the event"), msg("With the event")), outcome.title)
    sections.append(Section(msg("Plots"), (box_plot("box", column.as_continuous(), groups, sample.members),)))
    return _Analysed(sample, outcome, sign, roc, tuple(sections), tuple(repeated_ids(sample)))


def _checks(found: _Analysed, cutoff: float, options: BiomarkerOptions) -> Iterator[Notice]:
    roc, (low, high) = found.roc, found.roc.area_interval()
    if (rarer := min(roc.events.sum(), roc.others.sum())) < FEW_EVENTS:
        finding = msg("The rarer outcome occurs only {n:integer} times.", n=rarer)
        yield Notice("few_events", finding, msg("The area, its interval and any cut-off are then unreliable."))
    if high < 0.5:
        flip = Action(msg("Reverse the direction"), changed(options, positive="low" if found.sign > 0 else "high"))
        why = msg("The event goes with the values that you called negative.")
        yield Notice("wrong_direction", msg("The area is below 0.5."), why, actions=(flip,))
    elif low <= 0.5:
        why = msg(
            "The measurement may not discriminate at all, and then neither its direction nor a cut-off means much."
        )
        yield Notice("no_discrimination", msg("The interval of the area includes 0.5."), why)
    if not roc.scores[0] <= found.sign * cutoff <= roc.scores[-1]:
        youden = Action(msg("Use Youden’s index"), changed(options, cutoff=None))
        finding = msg("The cut-off lies outside the measured values.")
        yield Notice("cutoff_outside", finding, msg("Every patient is then classified alike."), actions=(youden,))


def _methods(column: Column, cutoff: float, options: BiomarkerOptions) -> Iterator[Text]:
    yield msg("The area under the ROC curve of {name} was given with DeLong’s 95% interval.", name=column.title)
    if options.cutoff is None:
        yield msg("The cut-off ({cutoff:short}) was chosen on the same patients, by Youden’s index.", cutoff=cutoff)
    yield msg("Sensitivity, specificity and predictive values at {cutoff:short} had exact intervals.", cutoff=cutoff)
    if options.rivals:
        yield DELONG_METHOD


PROCEDURE = Procedure(BiomarkerOptions, compute, "lbw", BiomarkerOptions(outcome="low", marker="lwt", rivals=("age",)))
