"""Whether groups, hands or visits differ in amplitude and in phase: by how much, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.hands import AFFECTED, OTHER, Hands
from analysis.blocks.curves.measures import Measure, style_for
from analysis.blocks.curves.quantity import amount, with_unit
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Message, Text, compose, msg, render
from analysis.data.table import Column
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.permutation import PERMUTATIONS, Difference, Sides, difference, difference_in_phase
from analysis.results.fields import N, P, interval
from analysis.results.figure import Axis, Band, Figure, Line, Panels, Rule
from analysis.results.result import Block
from analysis.results.table import INDENT, STRONG, STYLE, Field, ResultTable

_MOST_IN_ALL_PAIRS = 4
_MOST_STRETCHES = 3
_READING = msg(
    "Amplitude compares the aligned curves’ heights, and phase the times at which they reach the same point. The band "
    "holds the true difference at all moments at once, 95 times in 100: where it leaves zero, the curves differ. "
    "Where it does not, a difference as large as the band is still possible. Phase is tested only where the mean "
    "curve rises or falls: on a plateau there is nothing to time."
)


@dataclass(frozen=True, eq=False)
class Factor:
    """What the curves are compared by."""

    title: Text
    names: tuple[Text, ...]
    codes: Integers

    @classmethod
    def of(cls, column: Column | None) -> "Factor | None":
        if column is None:
            return None
        return cls(column.title, tuple(level.title for level in column.levels), column.codes.astype(np.intp))

    @classmethod
    def of_hands(cls, hands: Hands) -> "Factor | None":
        codes = np.select([hands.other, hands.affected], [0, 1], -1)
        return cls(msg("affected side"), (OTHER, AFFECTED), codes) if hands.other.any() else None


@dataclass(frozen=True, eq=False)
class Pair:
    name: Text
    reference: Text
    codes: tuple[int, int]
    sides: Sides
    amplitude: Difference
    phase: Difference

    @property
    def is_adjusted(self) -> bool:
        return self.sides.covariates is not None

    @property
    def title(self) -> Message:
        return msg("{a} vs {b}", a=self.name, b=self.reference)


def compared(curves: CurveSet, separation: Separation, factor: Factor, reference: int, seed: int) -> list[Pair]:
    """Every two levels, those with the reference first; or, of many levels, each with the reference alone."""
    order = sorted(range(len(factor.names)), key=lambda code: code != reference)
    codes = [pair for pair in combinations(order, 2) if len(order) <= _MOST_IN_ALL_PAIRS or reference in pair]
    found = {(base, code): Sides.of(curves.people, factor.codes == code, factor.codes == base) for base, code in codes}
    possible = {pair: sides.allowing_for(curves.traits.covariates()) for pair, sides in found.items() if sides}
    delays = np.ptp(curves.times) * separation.warps
    return [
        Pair(
            factor.names[code],
            factor.names[base],
            (base, code),
            sides,
            difference(separation.aligned, sides, len(possible), seed),
            difference_in_phase(delays, separation.aligned.mean(axis=0), sides, len(possible), seed),
        )
        for (base, code), sides in possible.items()
    ]


def methods(curves: CurveSet, pairs: Sequence[Pair], seed: int) -> Iterator[Message]:
    yield msg(
        "Differences in amplitude (aligned curves) and in phase (warping functions) were tested by permuting people "
        "({n} permutations; seed: {seed:exact}), within each person where the comparison was paired. The statistic was "
        "the largest Welch or paired t over time, which also gave simultaneous 95% bands; Bonferroni’s correction was "
        "applied over the pairs compared. Phase was tested in the steep part of each rise and fall of the mean curve "
        "(80% of its top slope, and 20% of the curve’s).",
        n=PERMUTATIONS,
        seed=seed,
    )
    if any(pair.is_adjusted for pair in pairs):
        yield msg(
            "Comparisons between people were adjusted for {traits} by linear regression with robust (HC2) standard "
            "errors; the permutations were of the group’s residuals.",
            traits=curves.traits.named or "",
        )


def sentences(curves: CurveSet, pairs: Sequence[Pair], peak: Measure) -> Iterator[Message]:
    """On the comparisons with the reference."""
    for pair in (each for each in pairs if each.codes[0] == pairs[0].codes[0]):
        if pair.name is AFFECTED:
            yield from _share_of_the_other(pair, peak)
        yield _sentence(curves, pair)


def blocks(
    key: str, curves: CurveSet, factor: Factor, pairs: Sequence[Pair], measures: Sequence[Measure]
) -> tuple[Block, ...]:
    return (
        _table(key, curves, factor, pairs),
        _bands(key, curves, factor, pairs),
        _measures_table(key, curves, factor, pairs, measures),
    )


def _share_of_the_other(pair: Pair, peak: Measure) -> Iterator[Message]:
    # scipy takes a fifth of a second to load, which an alignment without groups can do without.
    from analysis.estimators.curves.measure_tests import measure_test

    if pair.sides.paired and peak.values.min() > 0:
        count, test = measure_test(np.log(peak.values), pair.sides)
        share, low, high = np.exp([test.estimate, *test.interval])
        yield msg(
            "In {n} patients, the peak of the affected hand was {share:percent} of the other hand’s (geometric mean; "
            "95% CI {low:percent} to {high:percent}; p {p:p_is}).",
            n=count,
            share=share,
            low=low,
            high=high,
            p=test.p,
        )


def _sentence(curves: CurveSet, pair: Pair) -> Message:
    if pair.amplitude.shown.any() or pair.phase.shown.any():
        found = msg(
            "{height}, and {timing}", height=_height(curves, pair.amplitude), timing=_timing(curves, pair.phase)
        )
    else:
        found = msg(
            "did not differ significantly in height (p {p:p_is}) or in timing (p {other:p_is})",
            p=pair.amplitude.p,
            other=pair.phase.p,
        )
    if pair.name is AFFECTED:
        return msg("The curves of the affected hand, compared with the other’s, {found}.", found=found)
    named = {"reference": pair.reference, "name": pair.name, "found": found}
    if pair.is_adjusted:
        traits = curves.traits.named or ""
        return msg(
            "Compared with “{reference}” and allowing for {traits}, the curves of “{name}” {found}.",
            traits=traits,
            **named,
        )
    return msg("Compared with “{reference}”, the curves of “{name}” {found}.", **named)


def _style(found: Difference, scale: float) -> str:
    return style_for(scale * (found.high[found.largest] - found.low[found.largest]) / 4)


def _written(value: float, style: str) -> Message:
    return compose(f"{{x:{style}}}", x=value)


def _largest(found: Difference, unit: str, scale: float = 1) -> tuple[bool, dict[str, Any]]:
    """Whether the largest difference is positive; and its size, the limits of that size and the p, for a sentence."""
    at, style = found.largest, _style(found, scale)
    low, size, high = (
        _written(x, style) for x in sorted(scale * np.abs([found.low[at], found.mean[at], found.high[at]]))
    )
    return found.mean[at] > 0, {"size": amount(size, unit), "low": low, "high": high, "p": found.p}


def _height(curves: CurveSet, found: Difference) -> Message:
    if not found.shown.any():
        return msg("showed no significant difference in height (p {p:p_is})", p=found.p)
    higher, figures = _largest(found, curves.quantity.unit)
    if higher:
        return msg("were up to {size} higher (95% CI {low} to {high}; p {p:p_is})", **figures)
    return msg("were up to {size} lower (95% CI {low} to {high}; p {p:p_is})", **figures)


def _timing(curves: CurveSet, found: Difference) -> Message:
    if not found.shown.any():
        return msg("showed no significant difference in timing (p {p:p_is})", p=found.p)
    later, said = _largest(found, *(("", 100) if curves.time_axis.percent else (curves.quantity.time_unit, 1)))
    if curves.time_axis.percent:
        said["size"] = msg("{share}% of the recording", share=said["size"])
    said["time"] = curves.moment(curves.times[found.largest])
    if later:
        return msg("came later by up to {size} (95% CI {low} to {high}; p {p:p_is}), most at about {time}", **said)
    return msg("came earlier by up to {size} (95% CI {low} to {high}; p {p:p_is}), most at about {time}", **said)


def _runs(flags: Flags) -> Integers:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _stretches(times: Floats, found: Difference) -> Text:
    """The longest few in which the band leaves zero, in order."""
    runs = _runs(found.shown)
    longest = runs[np.sort(np.argsort(runs[:, 0] - runs[:, 1], kind="stable")[:_MOST_STRETCHES])]
    style = style_for(np.ptp(times) / 10)
    ends = ((_written(times[start], style), _written(times[stop - 1], style)) for start, stop in longest)
    spans = [low if render(low) == render(high) else msg("{low} to {high}", low=low, high=high) for low, high in ends]
    return compose("{spans}", spans=[*spans, *["…"] * (len(runs) > len(spans))])


def _table(key: str, curves: CurveSet, factor: Factor, pairs: Sequence[Pair]) -> ResultTable:
    scale, time_unit = (100, "%") if curves.time_axis.percent else (1, curves.quantity.time_unit)
    times, rows = scale * curves.times, list[dict[str, Any]]()
    for pair in pairs:
        rows.append({"comparison": pair.title, "n": pair.sides.count, STRONG: True})
        for title, found, by in (
            (with_unit(msg("Amplitude"), curves.quantity.unit), pair.amplitude, 1),
            (with_unit(msg("Phase"), time_unit), pair.phase, scale),
        ):
            at = found.largest
            limits = {"estimate": by * found.mean[at], "low": by * found.low[at], "high": by * found.high[at]}
            place = {"time": times[at], "where": _stretches(times, found)}
            rows.append(
                {
                    "comparison": title,
                    **limits,
                    **place,
                    "p": found.p,
                    INDENT: True,
                    STYLE: _style(found, by),
                }
            )
    fields = (
        Field("comparison", msg("Comparison"), "text"),
        N,
        Field("estimate", msg("Largest gap")),
        interval(),
        Field("where", with_unit(msg("Where they differ"), time_unit), "text"),
        P,
    )
    notes = [msg("Permutation tests, with simultaneous bands. A negative phase is earlier."), *_notes(curves, pairs)]
    notes += [msg("The p-values and the bands allow for {n} comparisons.", n=len(pairs))] * (len(pairs) > 1)
    title = msg("Differences in amplitude and phase, by {name}", name=factor.title)
    return ResultTable(key, title, fields, rows, help=_READING, notes=tuple(notes))


def _notes(curves: CurveSet, pairs: Sequence[Pair]) -> Iterator[Message]:
    traits = curves.traits.named or ""
    if all(pair.sides.paired for pair in pairs):
        yield msg("People are compared with themselves.")
    elif any(pair.is_adjusted for pair in pairs):
        yield msg("Adjusted for {traits}.", traits=traits)
    if traits and (crude := [pair.title for pair in pairs if not (pair.is_adjusted or pair.sides.paired)]):
        yield msg("Too few people are alike in {traits} to adjust: {pairs}.", traits=traits, pairs=crude)


def _bands(key: str, curves: CurveSet, factor: Factor, pairs: Sequence[Pair]) -> Panels:
    times, time_unit = curves.times, "" if curves.time_axis.percent else curves.quantity.time_unit
    height = Axis(with_unit(msg("Difference"), curves.quantity.unit))
    delay = Axis(with_unit(msg("Delay"), time_unit), percent=curves.time_axis.percent)

    def figures() -> Iterator[Figure]:
        for place, pair in enumerate(pairs):
            for kind, title, y, found in (
                ("amplitude", msg("Amplitude"), height, pair.amplitude),
                ("phase", msg("Phase"), delay, pair.phase),
            ):
                tested = [slice(*run) for run in _runs(np.isfinite(found.low))]
                names = [msg("Simultaneous 95% band"), *[None] * len(tested)]
                layers = (
                    *(
                        Band(times[at], found.low[at], found.high[at], colour="muted", name=name)
                        for at, name in zip(tested, names, strict=False)
                    ),
                    Rule("y", 0, colour="muted"),
                    Line(times, np.where(np.isfinite(found.low), found.mean, np.nan), colour="ink"),
                    Line(
                        times, np.where(found.shown, found.mean, np.nan), colour="alert", name=msg("Where they differ")
                    ),
                )
                heading = msg("{name}: {n}", name=title, n=pair.title)
                yield Figure(f"{key}_{kind}_{place}", heading, curves.time_axis, y, layers)

    title = msg("Where the curves differ, by {name}", name=factor.title)
    return Panels(f"{key}_bands", title, tuple(figures()), columns=2, help=_READING, shared_axes=False)


def _measures_table(
    key: str, curves: CurveSet, factor: Factor, pairs: Sequence[Pair], measures: Sequence[Measure]
) -> ResultTable:
    from analysis.estimators.curves.measure_tests import measure_test

    rows: list[dict[str, Any]] = []
    for pair in pairs:
        rows.append({"measure": pair.title, STRONG: True})
        for measure in measures:
            count, test = measure_test(measure.values, pair.sides)
            low, high = test.interval
            figures = {"n": count, "estimate": test.estimate, "low": low, "high": high, "p": test.p}
            rows.append({"measure": measure.heading, **figures, INDENT: True, STYLE: style_for(test.se)})
    fields = (
        Field("measure", msg("Measure"), "text"),
        Field("n", msg("People"), "integer"),
        Field("estimate", msg("Mean difference")),
        interval(),
        P,
    )
    reading = msg(
        "Each person counts once, at the mean of their curves. One who is on both sides is their own control."
    )
    tests = dict.fromkeys(
        msg("Paired t tests, with no correction for their number.")
        if pair.sides.paired
        else msg("Linear regressions, with no correction for their number.")
        if pair.is_adjusted
        else msg("Welch’s t tests, with no correction for their number.")
        for pair in pairs
    )
    title = msg("Differences in the measures, by {name}", name=factor.title)
    return ResultTable(f"{key}_measures", title, fields, rows, help=reading, notes=(*tests, *_notes(curves, pairs)))
