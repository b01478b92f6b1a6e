"""The axis of time, and round times to offer."""

import numpy as np

from analysis.data.follow_up import DAYS
from analysis.models.time_to_event import Hazard
from analysis.results.figure import Axis

MOST_TICKS = 8
_YEARS = 1, 2, 5, 10, 20


def time_step(outcome: Hazard, span: float, count: int) -> float:
    """A round interval that fits in the span so many times at most: whole years and their halves, where they suit."""
    year = DAYS["years"] / DAYS[outcome.scale] if outcome.scale else np.inf
    decimal = np.outer(10.0 ** (np.floor(np.log10((span or 1) / count)) + np.arange(2)), [1, 2, 5]).ravel()
    if outcome.year and span > 2 * outcome.year:
        steps = [*(outcome.year * years for years in _YEARS), *decimal[decimal > 20 * outcome.year]]
    elif outcome.scale == "months" and span > count:
        steps = [2, 3, 6, *(12 * years for years in _YEARS), *decimal[decimal > 240]]
    elif outcome.scale == "days" and span > count * year / 4:
        steps = [180, *(365 * years for years in _YEARS), *decimal[decimal > 7300]]
    else:
        steps = list(decimal)
    return float(f"{next(step for step in steps if span / step < count + 1):.6g}")


def round_times(outcome: Hazard, end: float, count: int) -> list[float]:
    step = time_step(outcome, end, count)
    return [float(f"{step * index:.6g}") for index in range(1, int(end / step) + 1)]


def round_time_before(outcome: Hazard, end: float) -> float:
    return next(reversed(round_times(outcome, end, MOST_TICKS)), end)


def usual_horizon(outcome: Hazard) -> float:
    """A round time at which a quarter of the patients are still followed."""
    return round_time_before(outcome, float(np.quantile(outcome.time, 0.75)))


def time_axis(outcome: Hazard, start: float, end: float) -> Axis:
    limits = start, end if end > start else start + 1
    if outcome.year and end - start > 2 * outcome.year:
        return Axis(
            outcome.axis_title, limits=limits, step=time_step(outcome, end - start, MOST_TICKS), per=outcome.year
        )
    return Axis(outcome.time_title, limits=limits, step=time_step(outcome, end - start, MOST_TICKS))
