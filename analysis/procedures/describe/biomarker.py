"""A raw measurement as a diagnostic test: its ROC curve, a cut-off in its own units, and its rivals."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np

from analysis.blocks.describing.groups import Groups, read_event, require_distinct, varying
from analysis.blocks.describing.patients import Counted, PatientOptions, one_row_each
from analysis.blocks.describing.plots import box_plot
from analysis.blocks.roc.accuracy import Fourfold
from analysis.blocks.roc.blocks import AUC_METHOD, roc_blocks
from analysis.blocks.roc.classification import TARGET, YOUDEN, CutoffRule, Marker, Suggestion, suggested, suggestion_at
from analysis.blocks.roc.comparison import DELONG_METHOD, delong_blocks
from analysis.blocks.roc.options import as_tests
from analysis.core.errors import Refusal
from analysis.core.memory import remembered
from analysis.core.options import SEED, Action, Choice, LevelOf, Number, Percentage, Role, Value, changed
from analysis.core.progress import checkpoint
from analysis.core.text import Text, msg
from analysis.data.table import Column, Table
from analysis.estimators.algebra import Floats
from analysis.estimators.roc import Roc, roc_curve
from analysis.procedures.base import Procedure
from analysis.results.evidence import ANYWHERE, shown_in
from analysis.results.result import Answer, Notice, Result, Section, Sentences

DIRECTIONS = {"auto": msg("As the data suggest"), "high": msg("High values"), "low": msg("Low values")}
RULES = {"youden": YOUDEN, "sensitivity": msg("A sensitivity to reach")}
FEW_EVENTS = 10
LARGEST = 1e15
MOST_RIVALS = 7


class BiomarkerOptions(PatientOptions, frozen=True, kw_only=True):
    outcome: Annotated[str, Role(msg("Outcome (yes/no)"), wants="binary", required=True)] = ""
    event: Annotated[Value | None, LevelOf(msg("Event"), "outcome")] = None
    marker: Annotated[str, Role(msg("Measurement"), wants="continuous", required=True)] = ""
    rivals: Annotated[
        tuple[str, ...],
        Role(
            msg("Compare with"),
            hint=msg("Other measurements, or the saved predictions of a model."),
            wants="continuous",
        ),
    ] = ()
    positive: Annotated[Literal["auto", "high", "low"], Choice(msg("The test is positive for"), DIRECTIONS)] = "auto"
    cutoff: Annotated[float | None, Number(msg("Cut-off"), -LARGEST, LARGEST, msg("Chosen on the data"))] = None
    rule: Annotated[CutoffRule, Choice(msg("Chosen by"), RULES, when=("cutoff", (None,)))] = "youden"
    target_sensitivity: Annotated[float, Percentage(TARGET, 0, 1, when=("rule", ("sensitivity",)))] = 0.9
    seed: Annotated[int, SEED] = 1


@dataclass(frozen=True, eq=False)
class _Analysed:
    """All that does not depend on the cut-off."""

    counted: Counted
    event: Text
    sign: int
    roc: Roc
    sections: tuple[Section, ...]


def compute(table: Table, options: BiomarkerOptions) -> Result:
    fixed = changed(options, cutoff=None, rule="youden", target_sensitivity=0.9)
    found = remembered(table, _analyse, table, fixed)
    sample, roc = found.counted.sample, found.roc
    column = sample[options.marker]
    suggestions = suggested(roc, options.target_sensitivity, options.seed)
    # Where both rules give one cut-off, the correction is that of the rule asked for.
    asked_first = sorted(suggestions, key=lambda each: each.key != options.rule)
    cutoff = found.sign * float(roc.scores[asked_first[0].position]) if options.cutoff is None else options.cutoff
    chosen = suggestion_at(roc, found.sign * cutoff, asked_first)
    marker = Marker(column.title, found.event, found.sign, unit=column.unit)
    blocks = roc_blocks(
        roc, marker, cutoff, chosen, suggestions, lambda rule, _: changed(options, cutoff=None, rule=rule)
    )
    events = msg("Patients with “{event}”: {n:integer}.", n=roc.events.sum(), event=found.event)
    result = Result(
        msg("ROC analysis: {name}", name=column.title),
        sample.flow,
        (Section(msg("Discrimination"), blocks), *found.sections),
        (*found.counted.notices, *_checks(found, cutoff, options)),
        (events, msg("High values are positive.") if found.sign > 0 else msg("Low values are positive.")),
        (*found.counted.methods, *_methods(options, chosen, Fourfold.at(roc, roc.position(found.sign * cutoff)))),
        answer=Answer("roc_sentences", "accuracy", "roc"),
    )
    return _led_by_the_comparison(result) if options.rivals else result


def _led_by_the_comparison(result: Result) -> Result:
    """The comparison gives the area, and the sentences on the cut-off follow it."""
    both = Sentences("roc_sentences", (*result["delong_reading"].lines, *result["roc_sentences"].lines[1:]))
    sections = (
        replace(
            each,
            blocks=tuple(both if one.key == both.key else one for one in each.blocks if one.key != "delong_reading"),
        )
        for each in result.sections
    )
    answer = Answer(both.key, "delong", "roc_curves", also=("accuracy",))
    return replace(result, sections=tuple(sections), answer=answer)


def oriented(column: Column, y: Floats, positive: str) -> tuple[int, Roc]:
    checkpoint()
    roc = roc_curve(varying(column), y, 1 - y)
    if positive == "high" or (positive == "auto" and roc.area >= 0.5):
        return 1, roc
    return -1, Roc(-roc.scores[::-1], roc.events[::-1], roc.others[::-1])


def _analyse(table: Table, options: BiomarkerOptions) -> _Analysed:
    require_distinct(options.outcome, options.marker, *options.rivals)
    if len(options.rivals) > MOST_RIVALS:
        raise Refusal(msg("Compare with {n} other measurements at most.", n=MOST_RIVALS))
    counted = one_row_each(table, options, [options.outcome, options.marker, *options.rivals])
    sample = counted.sample
    (y, event), column = read_event(sample, options.outcome, options.event), sample[options.marker]
    if column.has_worded_levels and len(sample.factor(options.marker).levels) == 2:
        why = msg("“{name}” has only two values, so there is no cut-off to choose.", name=column.title)
        raise Refusal(why, replies=(_as_yes_no_test(options),))
    sign, roc = oriented(column, y, options.positive)
    sections = []
    if options.rivals:
        signed = [(column, sign), *((sample[name], oriented(sample[name], y, "auto")[0]) for name in options.rivals)]
        names = [each.title if way > 0 else msg("{name} (low values)", name=each.title) for each, way in signed]
        blocks = delong_blocks(names, [way * each.numbers for each, way in signed], y)
        sections.append(Section(msg("Comparison"), blocks))
    groups = Groups(y.astype(np.int8), (msg("Without the event"), msg("With the event")), event)
    sections.append(Section(msg("Plots"), (box_plot("box", column.as_continuous(), groups, sample.members),)))
    return _Analysed(counted, event, sign, roc, tuple(sections))


def _as_yes_no_test(options: BiomarkerOptions) -> Action:
    tested = as_tests(options, tests=(options.marker,), outcome=options.outcome, event=options.event)
    return Action(msg("Analyse it as a yes/no test"), tested, "diagnostic")


def _checks(found: _Analysed, cutoff: float, options: BiomarkerOptions) -> Iterator[Notice]:
    roc, (low, high) = found.roc, found.roc.area_interval()
    if (rarer := min(roc.events.sum(), roc.others.sum())) < FEW_EVENTS:
        finding = msg("The rarer outcome occurs only {n:integer} times.", n=rarer)
        yield Notice("few_events", finding, msg("The area and any cut-off are then imprecise."))
    if len(roc.scores) == 2:
        finding = msg("The measurement has only two values.")
        yield Notice("two_values", finding, level="info", actions=(_as_yes_no_test(options),))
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
        youden = Action(msg("Use Youden’s index"), changed(options, cutoff=None, rule="youden"))
        finding = msg("The cut-off lies outside the measured values.")
        yield Notice("cutoff_outside", finding, msg("Every patient is then classified alike."), actions=(youden,))


def _methods(options: BiomarkerOptions, chosen: Suggestion | None, counts: Fourfold) -> Iterator[Text]:
    yield AUC_METHOD
    yield from [DELONG_METHOD] * bool(options.rivals)
    if chosen:
        how = (
            msg("The cut-off was chosen on the same patients, by Youden’s index.")
            if chosen.key == "youden"
            else msg(
                "The cut-off was chosen on the same patients, for a sensitivity of at least {target:short}%.",
                target=100 * options.target_sensitivity,
            )
        )
        yield shown_in(how, "accuracy", ANYWHERE)
        yield shown_in(
            msg("Its sensitivity and specificity were corrected for optimism by repeated cross-validation."),
            "accuracy",
            "roc_sentences",
        )
    yield from counts.methods


PROCEDURE = Procedure(BiomarkerOptions, compute, "lbw", BiomarkerOptions(outcome="low", marker="lwt", rivals=("age",)))
