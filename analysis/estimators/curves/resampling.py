"""From recordings, each on its own clock, to curves on one grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from statistics import median

import numpy as np

from analysis.estimators.curves import Floats

MIN_SAMPLES = 10
MIN_DURATION = 0.25
"""As a share of the usual duration."""
MAX_GAP = 0.1
"""As a share of the recording's own duration."""
MIN_RANGE = 0.02
"""As a share of the usual range of values."""
MIN_POINTS, MAX_POINTS = 101, 501
AT_REST = 0.2
"""An effort starts and ends within this share of its range from its lowest point."""
FALSE_START = 0.25
"""As a share of the area of the same hand's other squeezes."""
_NEARLY_ALL = 0.9


class Fault(Enum):
    SHORT = auto()
    FLAT = auto()
    GAP = auto()
    CUT = auto()
    FALSE_START = auto()


@dataclass(frozen=True)
class Recording:
    times: Floats
    """Strictly increasing."""
    values: Floats

    @classmethod
    def of(cls, times: Floats, values: Floats) -> "Recording":
        """Drop missing samples, sort the rest, and average those taken at the same time."""
        known = np.isfinite(times) & np.isfinite(values)
        times, values = times[known], values[known]
        if (np.diff(times) > 0).all():
            return cls(times, values)
        distinct, which, counts = np.unique(times, return_inverse=True, return_counts=True)
        return cls(distinct, np.bincount(which, values) / counts)

    @property
    def duration(self) -> float:
        return float(self.times[-1] - self.times[0])

    @property
    def longest_step(self) -> float:
        return float(np.diff(self.times).max()) / self.duration

    @property
    def unrest(self) -> float:
        """How high its higher end lies, as a share of its range. A file may break off within its last number."""
        return float((self.values[[0, -2, -1]].max() - self.values.min()) / np.ptp(self.values))

    @property
    def area(self) -> float:
        return float(np.trapezoid(self.values - self.values.min(), self.times))


def false_starts(areas: Sequence[float]) -> list[bool]:
    """Among one hand's squeezes. Against other people's, the weakest patients' would all be false."""
    return [
        len(areas) > 1 and area < FALSE_START * median([*areas[:at], *areas[at + 1 :]]) for at, area in enumerate(areas)
    ]


@dataclass(frozen=True)
class Usual:
    """What a set's recordings are like, by their medians: the yardstick for each of them, and for later ones."""

    samples: float
    duration: float
    value_range: float
    longest_step: float
    unrest: float
    """Of nearly all recordings, not the median."""

    @classmethod
    def among(cls, recordings: Sequence[Recording]) -> "Usual | None":
        """None where no recording has enough samples and more than one value."""
        rows = [
            (len(each.times), each.duration, np.ptp(each.values), each.longest_step, each.unrest)
            for each in recordings
            if len(each.times) >= MIN_SAMPLES and np.ptp(each.values) > 0
        ]
        if not rows:
            return None
        samples, duration, value_range, longest_step, _ = np.median(rows, axis=0).tolist()
        unrest = np.quantile([row[-1] for row in rows], _NEARLY_ALL, method="lower")
        return cls(samples, duration, value_range, longest_step, float(unrest))

    def fault(self, recording: Recording) -> Fault | None:
        if len(recording.times) < MIN_SAMPLES or recording.duration < MIN_DURATION * self.duration:
            return Fault.SHORT
        if np.ptp(recording.values) < MIN_RANGE * self.value_range:
            return Fault.FLAT
        # A sparse schedule that everyone shares is no gap.
        if recording.longest_step > max(MAX_GAP, 2 * self.longest_step) + 1e-9:
            return Fault.GAP
        # One of full length may be a patient's who cannot let go.
        if self.unrest < AT_REST and recording.unrest > 0.5 and recording.duration < _NEARLY_ALL * self.duration:
            return Fault.CUT
        return None

    def steps_each(self, squeezes: int) -> int:
        """Grid steps for each of the squeezes that make up a curve."""
        return -(-int(np.clip(squeezes * (self.samples - 1), MIN_POINTS - 1, MAX_POINTS - 1)) // squeezes)


def resample(recording: Recording, steps: int) -> Floats:
    """The recording at equal steps from its first sample to its last, whatever its duration."""
    clock = (recording.times - recording.times[0]) / recording.duration
    grid = np.linspace(0, 1, steps + 1)
    if len(clock) < 1.5 * len(grid):
        return np.interp(grid, clock, recording.values)
    # Picking a few of many samples would keep all their noise: average over each step instead.
    area = np.concatenate([[0], np.cumsum(np.diff(clock) * (recording.values[1:] + recording.values[:-1]) / 2)])
    edges = np.concatenate([[0], (grid[1:] + grid[:-1]) / 2, [1]])
    return np.diff(np.interp(edges, clock, area)) / np.diff(edges)


def combine(squeezes: Sequence[Recording], steps_each: int) -> Floats:
    """Consecutive squeezes end to end, each with an equal share of the curve."""
    curve = np.zeros(len(squeezes) * steps_each + 1)
    for place, squeeze in enumerate(squeezes):
        curve[place * steps_each : (place + 1) * steps_each + 1] += resample(squeeze, steps_each)
    curve[steps_each:-1:steps_each] /= 2
    return curve
