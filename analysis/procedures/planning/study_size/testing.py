"""A study that ends in a test: its size, its power, or the effect that it can detect."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import Text, msg
from analysis.estimators.power import reaching
from analysis.procedures.planning.study_size.designs import TESTS, PlannedTest, Survival
from analysis.procedures.planning.study_size.options import StudySizeOptions
from analysis.procedures.planning.study_size.recruiting import PlannedStudy, patients, percent, planned, size_table
from analysis.results.figure import Axis, Figure, Handle, Line, Points, Rule
from analysis.results.result import Block, Notice, Result
from analysis.results.table import Field

SMALL_COUNT = 5


def power_plan(options: StudySizeOptions) -> Result:
    test = TESTS[options.design](options)
    study = _sized(test) if options.solve == "size" else PlannedStudy.given(options)
    found = list(_detectable(test, study)) if options.solve == "effect" else []
    if options.solve == "effect" and not found:
        raise Refusal(msg("No effect could be detected with that power in so small a study."))
    tests = [type(test)(test.with_target(value)) for value in found] or [test]
    figures: dict[Field, Any] = {}
    events = _events(tests[0], study)
    if events is not None:
        figures[Field("events", msg("Events"), "integer")] = events
    figures[Field("power", msg("Power"), "percent")] = tests[0].power(study)
    for key, value in zip(("detectable", "detectable_above"), found, strict=False):
        title = msg("Smallest margin") if options.has_margin else msg("Detectable")
        figures[Field(key, title, "percent" if "proportions" in options.design else "number")] = value
    quoted = [type(test)(test.with_target(float(f"{value:.3g}"))) for value in found] or [test]
    blocks: list[Block] = [size_table(study, figures), _curve(tests[0], study)]
    return planned(
        study, list(_sentences(quoted, study, events)), blocks, [test.method], list(_notices(tests[0], study))
    )


def _sized(test: PlannedTest) -> PlannedStudy:
    options = test.options
    if test.statistic(PlannedStudy.of_units(options, 2)).distance > 0:
        return PlannedStudy.smallest(options, lambda study: test.power(study) >= options.power)
    if options.has_margin:
        raise Refusal(msg("The expected effect is at or beyond the margin, so no study could show non-inferiority."))
    raise Refusal(msg("Give an effect to detect. To show that there is none, plan for non-inferiority."))


def _detectable(test: PlannedTest, study: PlannedStudy) -> Iterator[float]:
    for span in test.spans:
        value = reaching(lambda at: type(test)(test.with_target(at)).power(study), test.options.power, *span)
        yield from [] if value is None else [value]


def _events(test: PlannedTest, study: PlannedStudy) -> int | None:
    if not isinstance(test, Survival):
        return None
    if test.options.solve == "size" and test.options.together == 1:
        return _sized(Survival(changed(test.options, control_risk=None))).total
    return round(test.events(study))


def _sentences(tests: list[PlannedTest], study: PlannedStudy, events: int | None) -> Iterator[Text]:
    test, options = tests[0], tests[0].options
    size = msg("{n} events", n=events) if options.counts_events else patients(study.analysed)
    if events is not None and not options.counts_events:
        size = msg("{n} events among {patients}", n=events, patients=size)
    power = percent(round(test.power(study), 3) if options.solve == "power" else round(options.power, 3))
    said = {"size": size, "power": power, "effect": test.effect}
    if len(tests) > 1:
        said["effect"] = msg("{first}, or {second}", first=test.effect, second=tests[1].effect)
    if options.has_margin:
        said |= {"margin": test.margin, "alpha": percent(options.alpha / 2)}
        yield msg(
            "Assuming {effect}, {size} give a power of {power} to show non-inferiority with a margin of {margin}, at "
            "the one-sided {alpha} level.",
            **said,
        )
    elif options.solve == "size":
        yield msg(
            "To detect {effect} with a power of {power}, at the two-sided {alpha} level, the analysis requires {size}.",
            **said,
            alpha=percent(options.alpha),
        )
    else:
        yield msg(
            "An analysis of {size} has a power of {power} to detect {effect}, at the two-sided {alpha} level.",
            **said,
            alpha=percent(options.alpha),
        )
    if options.counts_events and options.ratio != 1:
        yield msg("The allocation ratio is {ratio:short} treated for each control.", ratio=options.ratio)


def _notices(test: PlannedTest, study: PlannedStudy) -> Iterator[Notice]:
    if test.rarest_count(study) < SMALL_COUNT:
        finding = msg("Very few events are expected, so this formula is only a rough guide.")
        yield Notice("small_counts", finding, msg("An exact test may then be needed, and it has less power."))
    if test.options.solve == "power":
        finding = msg("Power is for planning: use the effect that would matter, never the one that a study found.")
        why = msg("Power at the observed effect only restates the p-value.")
        yield Notice("planning_only", finding, why, "info")


def _curve(test: PlannedTest, study: PlannedStudy) -> Figure:
    options, studies = test.options, study.around()
    x, y = np.array([each.total for each in studies], np.float64), np.array([test.power(each) for each in studies])
    layers: list[Any] = [Line(x, y), Points(np.array([study.total]), np.array([test.power(study)]), colour="ink")]
    if options.solve != "power":
        layers.insert(0, Rule("y", options.power, colour="muted"))
    if options.solve == "size" and (usable := (y >= 0.5) & (y < 0.995)).sum() > 1:
        layers.append(Handle("power", options.power, track=(x[usable], y[usable], y[usable].round(2))))
    return Figure(
        "power_curve",
        msg("Power by the size of the study"),
        Axis(msg("Events in all") if options.counts_events else msg("Patients to recruit, in all")),
        Axis(msg("Power"), limits=(0, 1), percent=True),
        tuple(layers),
        msg("The chance of a significant result if the assumptions are true. The point marks this study."),
        wide=True,
    )
