"""Whether groups, hands or visits differ in amplitude and in phase: by how much, and where."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.measures import Measure, style_for
from analysis.blocks.curves.quantity import amount, with_unit
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Message, Text, compose, msg
from analysis.data.table import Column
from analysis.estimators.curves import Flags, Floats, Integers
from analysis.estimators.curves.permutation import PERMUTATIONS, Difference, Sides, difference, difference_in_phase
from analysis.results.fields import N, P, interval
from analysis.results.figure import Axis, Band, Figure, Line, Panels, Rule
from analysis.results.result import Block, Sentences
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
class Pair:
    name: Text
    reference: Text
    codes: tuple[int, int]
    sides: Sides
    amplitude: Difference
    phase: Difference

    @property
    def title(self) -> Message:
        return msg("{a} vs {b}", a=self.name, b=self.reference)


def compared(curves: CurveSet, separation: Separation, factor: Column, reference: int, seed: int) -> list[Pair]:
    """Every two levels, those with the reference first; or, of many levels, each with the reference alone."""
    order = sorted(range(len(factor.levels)), key=lambda code: code != reference)
    codes = [pair for pair in combinations(order, 2) if len(order) <= _MOST_IN_ALL_PAIRS or reference in pair]
    found = {(base, code): Sides.of(curves.people, factor.codes == code, factor.codes == base) for base, code in codes}
    possible = {pair: sides for pair, sides in found.items() if sides}
    delays = np.ptp(curves.times) * separation.warps
    return [
        Pair(
            factor.levels[code].title,
            factor.levels[base].title,
            (base, code),
            sides,
            difference(separation.aligned, sides, len(possible), seed),
            difference_in_phase(delays, separation.aligned.mean(axis=0), sides, len(possible), seed),
        )
        for (base, code), sides in possible.items()
    ]


def method(seed: int) -> Message:
    return msg(
        "Differences in amplitude (aligned curves) and in phase (warping functions) were tested by permuting people "
        "({n} permutations; seed: {seed:exact}), within each person where the comparison was paired. The statistic was "
        "the largest Welch or paired t over time, which also gave simultaneous 95% bands; Bonferroni’s correction was "
        "applied over the pairs compared. Phase was tested where the mean curve’s slope reached 20% of its steepest.",
        n=PERMUTATIONS,
        seed=seed,
    )


def blocks(
    key: str, curves: CurveSet, factor: Column, pairs: Sequence[Pair], measures: Sequence[Measure]
) -> tuple[Block, ...]:
    sentences = Sentences(
        f"{key}_reading", tuple(_sentence(curves, pair) for pair in pairs if pair.codes[0] == pairs[0].codes[0])
    )
    found = sentences, _table(key, curves, factor, pairs), _bands(key, curves, factor, pairs)
    paired = [pair for pair in pairs if pair.sides.paired]
    return (*found, _paired_table(key, factor, paired, measures)) if paired else found


def _sentence(curves: CurveSet, pair: Pair) -> Message:
    return msg(
        "Compared with “{reference}”, the curves of “{name}” {amplitude}, and {phase}.",
        reference=pair.reference,
        name=pair.name,
        amplitude=_height(curves, pair.amplitude),
        phase=_timing(curves, pair.phase),
    )


def _largest(found: Difference) -> tuple[bool, float, dict[str, float]]:
    """Whether the largest difference is positive; its size; and the limits of that size, with the p."""
    at = found.largest
    low, high = sorted(np.abs([found.low[at], found.high[at]]))
    return found.mean[at] > 0, abs(found.mean[at]), {"low": low, "high": high, "p": found.p}


def _height(curves: CurveSet, found: Difference) -> Message:
    if not found.shown.any():
        return msg("showed no significant difference in height (p {p:p_is})", p=found.p)
    higher, size, figures = _largest(found)
    size_text = amount(size, curves.quantity.unit)
    if higher:
        return msg("were up to {size} higher (95% CI {low} to {high}; p {p:p_is})", size=size_text, **figures)
    return msg("were up to {size} lower (95% CI {low} to {high}; p {p:p_is})", size=size_text, **figures)


def _timing(curves: CurveSet, found: Difference) -> Message:
    if not found.shown.any():
        return msg("showed no significant difference in timing (p {p:p_is})", p=found.p)
    later, size, figures = _largest(found)
    said = {"size": curves.moment(size), "time": curves.moment(curves.times[found.largest]), **figures}
    if curves.time_axis.percent:
        said |= {limit: compose("{x:percent}", x=figures[limit]) for limit in ("low", "high")}
    if later:
        return msg("came up to {size} later (95% CI {low} to {high}; p {p:p_is}), most at about {time}", **said)
    return msg("came up to {size} earlier (95% CI {low} to {high}; p {p:p_is}), most at about {time}", **said)


def _runs(flags: Flags) -> Integers:
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def _stretches(times: Floats, found: Difference) -> Text:
    """The longest few in which the band leaves zero, in order."""
    runs = _runs(found.shown)
    longest = runs[np.sort(np.argsort(runs[:, 0] - runs[:, 1], kind="stable")[:_MOST_STRETCHES])]
    spans = [
        msg("{low} to {high}", low=times[start], high=times[stop - 1]) if stop > start + 1 else amount(times[start], "")
        for start, stop in longest
    ]
    return compose("{spans}", spans=[*spans, *["…"] * (len(runs) > len(spans))])


def _table(key: str, curves: CurveSet, factor: Column, pairs: Sequence[Pair]) -> ResultTable:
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
                    STYLE: style_for(by * (found.high[at] - found.low[at])),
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
    notes = [msg("Permutation tests, with simultaneous bands. A negative phase is earlier.")]
    if all(pair.sides.paired for pair in pairs):
        notes.append(msg("People are compared with themselves."))
    elif curves.traits.named:
        notes.append(
            msg("They do not allow for {traits}: for that, use the table of people.", traits=curves.traits.named)
        )
    notes += [msg("The p-values and the bands allow for {n} comparisons.", n=len(pairs))] * (len(pairs) > 1)
    title = msg("Differences in amplitude and phase, by {name}", name=factor.title)
    return ResultTable(key, title, fields, rows, help=_READING, notes=tuple(notes))


def _bands(key: str, curves: CurveSet, factor: Column, pairs: Sequence[Pair]) -> Panels:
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


def _paired_table(key: str, factor: Column, pairs: Sequence[Pair], measures: Sequence[Measure]) -> ResultTable:
    """The measures of each person's one hand or visit, less those of their other."""
    # scipy takes a fifth of a second to load, which most alignments can do without.
    from analysis.estimators.means import Moments, one_sample

    rows: list[dict[str, Any]] = []
    for pair in pairs:
        rows.append({"measure": pair.title, STRONG: True})
        first, second = pair.sides.means(np.column_stack([each.values for each in measures]))
        for measure, gaps in zip(measures, (first - second).T, strict=True):
            test = one_sample(moments := Moments.of(gaps[np.isfinite(gaps)]))
            low, high = test.interval
            figures = {"n": moments.n, "estimate": test.estimate, "low": low, "high": high, "p": test.p}
            rows.append({"measure": measure.heading, **figures, INDENT: True, STYLE: style_for(high - low)})
    fields = (
        Field("measure", msg("Measure"), "text"),
        Field("n", msg("People"), "integer"),
        Field("estimate", msg("Mean difference")),
        interval(),
        P,
    )
    reading = msg("Each person is compared with themselves, so that differences between people play no part.")
    notes = (msg("Paired t tests, with no correction for their number."),)
    title = msg("Differences in the measures, by {name}", name=factor.title)
    return ResultTable(f"{key}_measures", title, fields, rows, help=reading, notes=notes)
