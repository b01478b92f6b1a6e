"""Survival curves in words: the sentences of the results, and the lines on the figure."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.survival.curves import GroupCurves
from analysis.core.number_format import SIGNIFICANCE
from analysis.core.text import Text, compose, listed, msg, number, plural
from analysis.data.clock import Scale
from analysis.procedures.time_to_event.survival.analysed import AnalysedCurves
from analysis.procedures.time_to_event.survival.tables import NOT_REACHED, median_scale, time_style
from analysis.results.result import Sentences
from analysis.results.table import Absent

MOST_QUOTED = 4
# An interval this wide needs no decimals.
WIDE = 20


def conclusion(found: AnalysedCurves) -> Sentences:
    summary = _summary(found) if len(found.curves.groups) <= MOST_QUOTED else ()
    verdict = _on_means if found.options.compare == "restricted_mean" else _on_hazards
    return Sentences("conclusion", (_events(found), *summary, *(verdict(found) if found.model else ())))


def on_the_figure(found: AnalysedCurves) -> Iterator[Text]:
    """The test and, of two groups, the effect."""
    if found.model is None:
        return
    if found.options.compare == "restricted_mean" and (means := _means(found)):
        yield msg("{measure} up to {time} ({figures})", **means[1])
        return
    if found.tests.overall.df:
        yield msg("{test}: p {p:p_is}", test=found.tests.name, p=found.tests.p)
    if ratio := _ratio(found):
        yield msg("{what}: {measure} {value}, 95% CI {low} to {high}", **ratio)


def _events(found: AnalysedCurves) -> Text:
    outcome = found.curves.outcome
    had = plural(
        "{n} of {count} patients had the event “{outcome}”",
        "{n} of {count} patients had the event “{outcome}”",
        outcome.event_count(None),
        count=outcome.headcount(np.ones(len(outcome.time), bool), None),
        outcome=outcome.subject,
    )
    if outcome.competing is not None:
        said = {"had": had, "n": int(outcome.competing.sum()), "names": outcome.competing_titles}
        had = msg("{had}, and {n} the competing event “{names}”", **said)
    if np.isnan(found.follow_up):
        return msg("In all, {had}.", had=had)
    return msg("Over a median follow-up of {time}, {had}.", time=outcome.duration(found.follow_up), had=had)


def _summary(found: AnalysedCurves) -> Iterator[Text]:
    """The medians where all are reached, and else the curves at one time."""
    curves, outcome = found.curves, found.curves.outcome
    medians = [curve.median() for curve in curves.each]
    if not curves.reading.rising and not np.isnan([median for median, *_ in medians]).any():
        scale = median_scale(curves)
        style = scale.style or time_style(outcome.time)
        values = _by_group(curves, [_median(scale, style, *own) for own in medians])
        yield msg("The median time to the event was {values}.", values=values)
    elif (time := _quoted_time(found)) is not None:
        readings: list[Text] = [
            msg("{estimate:percent} (95% CI {low:percent} to {high:percent})", **cells)
            if np.isfinite(cells["low"])
            else compose("{estimate:percent}", **cells)
            for cells in (curves.cells_at(group, time) for group in range(len(curves.groups)))
        ]
        said = {"time": outcome.duration(time), "values": _by_group(curves, readings)}
        if curves.reading.rising:
            yield msg("The cumulative incidence at {time} was {values}.", **said)
        else:
            yield msg("{measure:inline} at {time} was {values}.", measure=curves.reading.title, **said)


def _quoted_time(found: AnalysedCurves) -> float | None:
    """Beyond the median follow-up, a few events can part two curves that are alike. A chosen time stands."""
    known = [time for time in found.times if all(curve.is_known(time) for curve in found.curves.each)]
    sound = [time for time in known if found.options.at or not time > found.follow_up]
    return sound[-1] if sound else next(iter(known), None)


def _median(scale: Scale, style: str, median: float, *limits: float) -> Text:
    low, high = (NOT_REACHED if np.isnan(time) else number(time / scale.length, style) for time in limits)
    return msg("{value} (95% CI {low} to {high})", value=scale.amount(median, style), low=low, high=high)


def _by_group(curves: GroupCurves, values: list[Text]) -> Text:
    if len(values) == 1:
        return values[0]
    pairs = zip(values, curves.groups.full_titles, strict=True)
    return listed(msg("{value} for “{group}”", value=value, group=title) for value, title in pairs)


def _pair(found: AnalysedCurves) -> Text:
    titles = found.curves.groups.titles
    return msg("{first} vs {second}", first=titles[1 - found.reference], second=titles[found.reference])


def _ratio(found: AnalysedCurves) -> dict[str, Any]:
    """Empty unless there are two groups, and it has an estimate."""
    assert found.model is not None
    if len(found.curves.groups) > 2 or isinstance((cells := found.ratios[1 - found.reference])["estimate"], Absent):
        return {}
    outcome = found.model.outcome
    written = outcome.written(cells["estimate"], cells["low"], cells["high"])
    return {"what": _pair(found), "measure": outcome.effect_name, **written}


def _on_hazards(found: AnalysedCurves) -> Iterator[Text]:
    if found.tests.overall.df:
        p = found.tests.p
        yield (
            msg("The curves differed (p {p:p_is}).", p=p)
            if p < SIGNIFICANCE
            else msg("The curves did not differ significantly (p {p:p_is}).", p=p)
        )
    if ratio := _ratio(found):
        yield msg("The {measure} ({what}) was {value} (95% CI {low} to {high}).", **ratio)


def _means(found: AnalysedCurves) -> tuple[float, dict[str, Any]] | None:
    """Their p, and the words for them."""
    curves = found.curves
    if len(curves.groups) > 2:
        figures = compose("p {p:p_is}", p=(p := curves.means_test(found.horizon).p))
    else:
        cells = curves.mean_difference(found.horizon, 1 - found.reference, found.reference)
        scale, p = curves.mean_scale(found.horizon), cells["p"]
        style = scale.style or ("z.0f" if cells["high"] - cells["low"] >= WIDE else "number")
        low, high = (number(cells[key] / scale.length, style) for key in ("low", "high"))
        said = {"pair": _pair(found), "gap": scale.amount(cells["estimate"], style), "low": low, "high": high, "p": p}
        figures = msg("{pair}: {gap}, 95% CI {low} to {high}; p {p:p_is}", **said)
    words = {"time": curves.outcome.duration(found.horizon), "measure": curves.mean_title, "figures": figures}
    return None if np.isnan(p) else (p, words)


def _on_means(found: AnalysedCurves) -> Iterator[Text]:
    if means := _means(found):
        p, said = means
        survived, lost = msg("the restricted mean survival"), msg("the mean time lost to the event")
        said["measure"] = survived if found.curves.outcome.competing is None else lost
        yield (
            msg("Up to {time}, {measure} differed between the groups ({figures}).", **said)
            if p < SIGNIFICANCE
            else msg("Up to {time}, {measure} did not differ significantly ({figures}).", **said)
        )
