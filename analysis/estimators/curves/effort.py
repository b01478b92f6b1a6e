"""The clinical measures of a force recording, on its own clock and in its own units."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.resampling import Recording, false_starts

# As shares of the way from rest to the recording's peak: a squeeze stays above the first, and reaches the second.
_GRIPPING, _SQUEEZING = 0.15, 0.35
# As shares of one squeeze's height: a rise and a release are timed between them.
_FOOT, _SHOULDER = 0.1, 0.9


class Effort(NamedTuple):
    """NaN stands for what the recording does not show, such as a release that comes after its end."""

    peak: float
    time_to_peak: float
    rise_rate: float
    fatigue: float
    """The share of the squeeze's height that is lost in each unit of time while it is held."""
    area: float
    release_time: float
    variation: float
    """The coefficient of variation of the squeezes' peaks."""


def effort(recordings: Sequence[Recording]) -> Effort:
    """The highest peak, and the other measures averaged over the squeezes, of which a recording may hold several."""
    found = np.array([squeeze for recording in recordings for squeeze in _squeezes(recording)])
    peaks, rest = found[:, 0], found[:, 1:]
    known = np.isfinite(rest).sum(axis=0)
    means = np.nansum(rest, axis=0) / np.where(known, known, np.nan)
    variation = peaks.std(ddof=1) / peaks.mean() if len(peaks) > 1 else np.nan
    return Effort._make((peaks.max(), *means, variation))


def _squeezes(recording: Recording) -> list[tuple[float, ...]]:
    times, values = recording.times, recording.values
    floor, span = values.min(), np.ptp(values)
    resting = np.sort(values[values <= floor + _FOOT / 2 * span])
    rest = resting[len(resting) // 2]
    force, top = values - rest, values.max() - rest
    runs = np.flatnonzero(np.diff(force > _GRIPPING * top, prepend=False, append=False)).reshape(-1, 2).tolist()
    runs = [[start, stop] for start, stop in runs if force[start:stop].max() >= _SQUEEZING * top]
    starts, stops = [0, *(stop for _, stop in runs[:-1])], [*(start for start, _ in runs[1:]), len(force)]
    false = false_starts([float(force[start:stop].sum()) for start, stop in runs])
    found = []
    for (start, stop), first, last in compress(zip(runs, starts, stops, strict=True), np.logical_not(false)):
        apex = start + int(force[start:stop].argmax())
        found.append((values[apex], *_timed(times[first:last], force[first:last], apex - first)))
    return found


def _timed(times: Floats, force: Floats, apex: int) -> tuple[float, ...]:
    height = force[apex]
    onset = _falls_to(_FOOT * height, times[apex::-1], force[apex::-1])
    offset = _falls_to(_FOOT * height, times[apex:], force[apex:])
    high = int(np.argmax(force >= _SHOULDER * height))
    risen = _falls_to(_SHOULDER * height, times[high::-1], force[high::-1])
    first, last = times.searchsorted((onset, offset))
    knee = last - 1
    if np.isfinite(offset):
        # The hold ends at the point that stands furthest above the chord from the top of the rise to the offset.
        slope = (force[high] - _FOOT * height) / (offset - times[high])
        knee = high + int(np.argmax(force[high:last] + slope * times[high:last]))
    is_held = not times[knee] - times[high] <= offset - times[knee]
    letting_go = knee if is_held else apex
    release = offset - _falls_to(_SHOULDER * force[letting_go], times[letting_go:], force[letting_go:])
    # The force is still settling for about as long again as it took to rise.
    settled = int(times.searchsorted(2 * risen - onset))
    fatigue = -_slope(times[settled : knee + 1], force[settled : knee + 1]) / height if is_held else np.nan
    edge = _FOOT * height
    clock = np.concatenate([[onset], times[first:last], [offset]])
    area = np.trapezoid(np.concatenate([[edge], force[first:last], [edge]]), clock)
    return times[apex] - onset, (_SHOULDER - _FOOT) * height / (risen - onset), fatigue, float(area), release


def _falls_to(level: float, times: Floats, force: Floats) -> float:
    """When the force first falls below a level, between two samples; NaN if it never does."""
    after = int(np.argmax(force < level))
    if not after:
        return np.nan
    share = (force[after - 1] - level) / (force[after - 1] - force[after])
    return times[after - 1] + share * (times[after] - times[after - 1])


def _slope(times: Floats, force: Floats) -> float:
    if len(times) < 3:
        return np.nan
    centred = times - times.mean()
    return centred @ force / (centred @ centred)
