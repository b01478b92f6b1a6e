"""A yes/no test against a reference standard, and other tests on the same patients."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from analysis.blocks.charts.forest import forest_plot
from analysis.blocks.describing.groups import read_event, require_distinct
from analysis.blocks.describing.patients import one_row_each
from analysis.blocks.describing.typed import typed_flow
from analysis.blocks.describing.wording import (
    EXACT_MCNEMAR,
    PAIRED_SHARES_METHOD,
    in_points,
    measure_row,
    with_interval,
)
from analysis.blocks.roc.accuracy import ACCURACY_FIELDS, ACCURACY_HELP, NPV, PPV, SENSITIVITY, SPECIFICITY, Fourfold
from analysis.blocks.roc.options import MOST_TESTS, DiagnosticOptions
from analysis.core.errors import Refusal
from analysis.core.options import Action, with_variable
from analysis.core.text import Text, first_few, listed, msg
from analysis.data.levels import findings_of, tells_presence
from analysis.data.table import Column, Level, Table
from analysis.estimators import contingency
from analysis.estimators.proportions import Estimate
from analysis.procedures.base import Procedure
from analysis.results.fields import MEASURE_FIELDS, P, under_heading, under_headings
from analysis.results.figure import Axis, Figure, Rule
from analysis.results.result import Block, Notice, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

Row = dict[str, Any]
MOST_VALUES = 6
UNNAMED = msg("the test")


@dataclass(frozen=True, eq=False)
class _Tested:
    name: Text
    counts: Fourfold


def compute(table: Table, options: DiagnosticOptions) -> Result:
    if options.source == "counts":
        cells = options.true_positives, options.false_positives, options.false_negatives, options.true_negatives
        if not (cells[0] + cells[2] and cells[1] + cells[3]):
            raise Refusal(
                msg("Type the four counts, with at least one patient who has the disease and one who has not.")
            )
        shown = Result(msg("Diagnostic accuracy"), typed_flow(sum(cells)), ())
        return _result(shown, [_Tested(UNNAMED, Fourfold(*cells))], msg("Disease"), [], options)
    require_distinct(options.outcome, *options.tests)
    if len(options.tests) > MOST_TESTS:
        raise Refusal(msg("Compare {n} tests at most.", n=MOST_TESTS))
    counted = one_row_each(table, options, [options.outcome, *options.tests])
    sample = counted.sample
    outcomes, event = read_event(sample, options.outcome, options.event)
    diseased = outcomes == 1
    results, meanings = zip(*(positives(sample[name], options) for name in options.tests), strict=True)
    tests = [
        _Tested(sample[name].title, Fourfold(*np.bincount(2 * ~positive + ~diseased, minlength=4).astype(float)))
        for name, positive in zip(options.tests, results, strict=True)
    ]
    standard = msg("The reference standard was {name}.", name=sample[options.outcome].title)
    title = msg("Diagnostic accuracy: {names}", names=first_few((each.name for each in tests), 3))
    shown = Result(title, sample.flow, (), counted.notices, tuple(filter(None, meanings)), (*counted.methods, standard))
    # How much more often each test is right than the first, among the diseased and among the others.
    gaps = [
        [
            contingency.paired_answers((each == diseased)[side], (results[0] == diseased)[side])
            for side in (diseased, ~diseased)
        ]
        for each in results[1:]
    ]
    return _result(shown, tests, event, gaps, options)


def positives(column: Column, options: DiagnosticOptions) -> tuple[np.ndarray, Text]:
    """Who tested positive, and what that means unless it is plain. A test's reference level is its negative."""
    factor = column.as_categorical().without_unused_levels() if len(np.unique(column.values)) <= MOST_VALUES else None
    if factor is None:
        raise Refusal(msg("“{name}” has many values. For a measurement, use the ROC analysis.", name=column.title))
    levels, findings = factor.levels, findings_of(factor)
    negative = [finding is False for finding in findings]
    if factor.reference is not None:
        named = [level.is_named(factor.reference) for level in levels]
        if len(levels) > 1 and not any(named):
            named[factor.level_index(factor.reference)] = True
        # A doubtful result that is counted as negative joins those that plainly are.
        joins = not any(found for found, is_named in zip(findings, named, strict=True) if is_named)
        negative = [is_named or (joins and plainly) for is_named, plainly in zip(named, negative, strict=True)]
    elif None in findings:
        raise _undecided(factor, findings, options)
    positive = [title for title, is_negative in zip(factor.level_titles, negative, strict=True) if not is_negative]
    meaning = msg("Counted as positive for {name}: {levels}.", name=column.title, levels=positive or "—")
    is_plain = factor.reference is None and all(isinstance(one.name, str) and not tells_presence(one) for one in levels)
    return ~np.array(negative)[factor.codes], "" if is_plain else meaning


def _undecided(factor: Column, findings: list[bool | None], options: DiagnosticOptions) -> Refusal:
    def as_negative(label: Text, level: Level) -> Action:
        return Action(label, with_variable(options, factor.name, reference=level.name))

    unclear = [level for level, finding in zip(factor.levels, findings, strict=True) if finding is None]
    if not (True in findings and False in findings and all(isinstance(level.name, str) for level in unclear)):
        return Refusal(
            msg("Which value of “{name}” is a negative test? Any other will count as positive.", name=factor.title),
            replies=tuple(as_negative(msg("“{level}” is negative", level=one.title), one) for one in factor.levels),
        )
    left_out = with_variable(options, factor.name, missing=tuple(level.name for level in unclear))
    replies = (
        as_negative(msg("Count them as positive"), factor.levels[findings.index(False)]),
        *[as_negative(msg("Count them as negative"), unclear[0])] * (len(unclear) == 1),
        Action(msg("Leave these patients out"), left_out),
    )
    asked = msg(
        "“{name}” has results that are neither positive nor negative: {values}. Leaving them out flatters the test.",
        name=factor.title,
        values=[level.title for level in unclear],
    )
    return Refusal(asked, replies=replies)


def _result(
    shown: Result,
    tests: list[_Tested],
    event: Text,
    gaps: list[list[tuple[Estimate, float]]],
    options: DiagnosticOptions,
) -> Result:
    own = [_rows(each.counts, options.prevalence) for each in tests]
    title = msg("Accuracy of {names} for “{event}”", names=listed(each.name for each in tests), event=event)
    accuracy = ResultTable("accuracy", title, ACCURACY_FIELDS, _by_test(tests, own), ACCURACY_HELP)
    lines = [*_sentences(tests, event, options.prevalence), *_comparisons(tests, gaps)]
    details: list[Block] = [
        each.counts.table(
            f"classification.{options.tests[at]}" if at else "classification",
            msg("Results of {name} against the reference standard", name=each.name),
            msg("Positive"),
            msg("Negative"),
        )
        for at, each in enumerate(tests)
    ]
    methods = list(dict.fromkeys(line for each in tests for line in each.counts.methods))
    if options.prevalence is not None:
        methods.append(msg("Predictive values at another prevalence were derived from the likelihood ratios."))
    if gaps:
        details.insert(0, _comparison_table(tests, gaps))
        methods += [msg("Sensitivities and specificities were compared by McNemar’s exact test."), PAIRED_SHARES_METHOD]
    first = tests[0].counts
    return replace(
        shown,
        sections=(
            Section(msg("Accuracy"), (Sentences("reading", tuple(lines)), accuracy, _figure(tests, own, event))),
            Section(msg("Counts"), tuple(details)),
        ),
        notices=(*shown.notices, *_checks(tests)),
        facts=(msg("Patients with “{event}”: {n:integer}.", n=first.hits + first.misses, event=event), *shown.facts),
        methods=(*shown.methods, *methods),
    )


def _rows(counts: Fourfold, prevalence: float | None) -> list[Row]:
    if prevalence is None:
        return counts.rows()
    elsewhere = (
        measure_row(msg("{measure}, at a prevalence of {x:short}%", measure=name, x=100 * prevalence), found, "percent")
        for name, found in zip((PPV, NPV), counts.predictive_values(prevalence), strict=True)
    )
    return [*counts.rows(), *elsewhere]


def _by_test(tests: list[_Tested], own: list[list[Row]]) -> list[Row]:
    return under_headings([each.name for each in tests], own, "measure")


def _sentences(tests: list[_Tested], event: Text, prevalence: float | None) -> Iterator[Text]:
    for each in tests:
        said = {
            "sensitivity": with_interval(each.counts.sensitivity, "percent"),
            "specificity": with_interval(each.counts.specificity, "percent"),
        }
        if each.name is UNNAMED:
            yield msg("The test had a sensitivity of {sensitivity} and a specificity of {specificity}.", **said)
        elif each is not tests[0]:
            yield msg("Those of {name} were {sensitivity} and {specificity}.", name=each.name, **said)
        else:
            yield msg(
                "For “{event}”, {name} had a sensitivity of {sensitivity} and a specificity of {specificity}.",
                event=event,
                name=each.name,
                **said,
            )
    counts = tests[0].counts
    if len(tests) == 1 and counts.hits + counts.alarms and counts.misses + counts.cleared:
        diseased = counts.hits + counts.misses
        positive, negative = (with_interval(each, "percent") for each in counts.predictive_values(prevalence))
        yield msg(
            "At a prevalence of {x:.3g}%, its positive predictive value was {positive} and its negative predictive "
            "value {negative}.",
            x=100 * (prevalence or diseased / (diseased + counts.alarms + counts.cleared)),
            positive=positive,
            negative=negative,
        )


def _comparisons(tests: list[_Tested], gaps: list[list[tuple[Estimate, float]]]) -> Iterator[Text]:
    for each, own in zip(tests[1:], gaps, strict=True):
        (sensitivity, p), (specificity, other_p) = own
        yield msg(
            "The difference in sensitivity, {name} minus {first}, was {gap}.",
            first=tests[0].name,
            name=each.name,
            gap=in_points(sensitivity, p),
        )
        yield msg("The difference in specificity was {gap}.", gap=in_points(specificity, other_p))


def _comparison_table(tests: list[_Tested], gaps: list[list[tuple[Estimate, float]]]) -> ResultTable:
    rows = []
    for each, own in zip(tests[1:], gaps, strict=True):
        cells = (
            measure_row(name, gap, "points") | {"p": p}
            for name, (gap, p) in zip((SENSITIVITY, SPECIFICITY), own, strict=True)
        )
        rows += under_heading("measure", msg("{a} against {b}", a=each.name, b=tests[0].name), cells)
    fields = MEASURE_FIELDS[0], Field("estimate", msg("Difference")), MEASURE_FIELDS[2], P
    help = msg("Sensitivities are compared among the diseased, and specificities among the others, patient by patient.")
    return ResultTable("comparison", msg("The tests compared"), fields, rows, help, (EXACT_MCNEMAR,))


def _figure(tests: list[_Tested], own: list[list[Row]], event: Text) -> Figure:
    title = msg("Sensitivity, specificity and predictive values for “{event}”", event=event)
    rows = _by_test(tests, [each[:4] for each in own])
    help = msg("Each square is a percentage, and its line the exact 95% interval.")
    plot = forest_plot(
        "shares", title, msg("Estimate"), rows, ratios=False, left=MEASURE_FIELDS[:1], right=(), reading=help
    )
    layers = tuple(layer for layer in plot.layers if not isinstance(layer, Rule))
    return replace(plot, x=Axis(percent=True, limits=(0, 1.02)), layers=layers)


def _checks(tests: list[_Tested]) -> Iterator[Notice]:
    for each in tests:
        if not (each.counts.hits + each.counts.alarms and each.counts.misses + each.counts.cleared):
            yield Notice("constant_test", msg("Every patient has the same result for {name}.", name=each.name))
    if reversed_tests := [each.name for each in tests if each.counts.likelihood_ratios[0].high < 1]:
        finding = msg(
            "Positive results are rarer with the disease than without it, for: {names}.", names=reversed_tests
        )
        yield Notice("wrong_direction", finding, msg("Check which value is positive, and which is the disease."))


PROCEDURE = Procedure(
    DiagnosticOptions, compute, "appendicitis", DiagnosticOptions(tests=("ultrasound", "ct"), outcome="appendicitis")
)
