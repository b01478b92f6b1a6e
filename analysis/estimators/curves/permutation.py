"""Whether two sets of curves differ, and where: a permutation test on the largest t, and the band that goes with it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Flags, Floats, Integers

PERMUTATIONS = 1999
LEVEL = 0.05
# With fewer people, no permutation p can fall below the level.
FEWEST_IN_A_GROUP, FEWEST_PAIRS = 4, 6
_FLOOR = 0.02
"""Of the mean variance, added at each moment: where the curves hardly vary, a trifle would give the largest t."""
_MOVING = 0.2
"""As a share of the mean curve's top speed."""
_BLOCK = 250


@dataclass(frozen=True)
class Sides:
    """The people who are compared, and the curves that each brings to the first side and to the second."""

    people: Integers
    first: Flags
    second: Flags
    paired: bool

    @classmethod
    def of(cls, people: Integers, first: Flags, second: Flags) -> "Sides | None":
        """People on both sides are compared with themselves, unless more are on one side alone. None if too few."""
        in_first, in_second = (np.bincount(people, side) > 0 for side in (first, second))
        both, apart = in_first & in_second, in_first ^ in_second
        can_pair = both.sum() >= FEWEST_PAIRS
        can_part = min((apart & in_first).sum(), (apart & in_second).sum()) >= FEWEST_IN_A_GROUP
        if not (can_pair or can_part):
            return None
        paired = bool(can_pair and (not can_part or 2 * both.sum() >= apart.sum()))
        kept = (both if paired else apart)[people]
        return cls(people, first & kept, second & kept, paired)

    @property
    def count(self) -> int:
        return len(np.unique(self.people[self.first | self.second]))

    def means(self, values: Floats) -> tuple[Floats, Floats]:
        """One row for each person on each side."""

        def of_side(side: Flags) -> Floats:
            _, owner, counts = np.unique(self.people[side], return_inverse=True, return_counts=True)
            sums = np.zeros((len(counts), values.shape[1]))
            np.add.at(sums, owner, values[side])
            return sums / counts[:, None]

        return of_side(self.first), of_side(self.second)


@dataclass(frozen=True)
class Difference:
    """The first side less the second. The band holds at all moments at once, and leaves zero exactly when p ≤ 5%.

    It is NaN at moments that were not tested.
    """

    mean: Floats
    low: Floats
    high: Floats
    p: float

    @property
    def shown(self) -> Flags:
        return (self.low > 0) | (self.high < 0)

    @property
    def largest(self) -> int:
        """The moment of the largest difference, among those that are shown if any is."""
        return int(np.argmax(np.abs(self.mean) * (self.shown if self.shown.any() else np.isfinite(self.low))))


def difference(values: Floats, sides: Sides, comparisons: int, seed: int) -> Difference:
    """People are permuted, not curves. The p and the band allow for this many comparisons, by Bonferroni's rule."""
    first, second = sides.means(values)
    rows = first - second if sides.paired else np.concatenate([first, second]) - first.mean(axis=0)
    scale = np.sqrt(np.mean(rows**2 if sides.paired else rows.var(axis=0))) or 1.0
    scaled: NDArray[Any] = (rows / scale).astype(np.float32)
    generator, observed = np.random.default_rng(seed), (np.arange(len(rows)) < len(first))[None]
    contrast = _paired if sides.paired else _welch
    mean, se = (each[0].astype(np.float64) for each in contrast(scaled, observed))
    largest = []
    for start in range(0, PERMUTATIONS, _BLOCK):
        checkpoint()
        shape = min(_BLOCK, PERMUTATIONS - start), len(rows)
        drawn = (
            generator.random(shape) < 0.5 if sides.paired else generator.permuted(observed.repeat(shape[0], 0), axis=1)
        )
        largest.append(np.abs(np.divide(*contrast(scaled, drawn))).max(axis=1))
    # Permutations that tie with the data, but for rounding, count against them.
    null = np.sort(np.concatenate(largest))[::-1] * (1 + 1e-4)
    p = (1 + np.sum(null >= np.abs(mean / se).max())) / (PERMUTATIONS + 1)
    critical = null[max(int(LEVEL / comparisons * (PERMUTATIONS + 1)) - 1, 0)]
    centre, half = scale * mean, scale * critical * se
    return Difference(centre, centre - half, centre + half, min(1.0, float(p) * comparisons))


def difference_in_phase(delays: Floats, mean_curve: Floats, sides: Sides, comparisons: int, seed: int) -> Difference:
    """Only where the mean curve moves. On a plateau there is nothing to time, and a warp follows the curve's tilt."""
    speed = np.abs(np.gradient(mean_curve))
    moving = speed >= _MOVING * np.quantile(speed, 0.98)
    found = difference(delays[:, moving], sides, comparisons, seed)
    limits = np.full((2, len(moving)), np.nan)
    limits[:, moving] = found.low, found.high
    return Difference(np.subtract(*(side.mean(axis=0) for side in sides.means(delays))), limits[0], limits[1], found.p)


def _welch(rows: Floats, is_first: Flags) -> tuple[Floats, Floats]:
    squares, picks = rows * rows, is_first.astype(rows.dtype)
    n, m = int(is_first[0].sum()), int((~is_first[0]).sum())
    sums, summed_squares = picks @ rows, picks @ squares
    one, other = sums / n, (rows.sum(axis=0) - sums) / m
    variance = (summed_squares - n * one * one) / (n * (n - 1))
    variance += (squares.sum(axis=0) - summed_squares - m * other * other) / (m * (m - 1))
    return one - other, np.sqrt(variance + _FLOOR * (1 / n + 1 / m))


def _paired(rows: Floats, is_kept: Flags) -> tuple[Floats, Floats]:
    n = len(rows)
    mean = (2 * is_kept.astype(rows.dtype) - 1) @ rows / n
    return mean, np.sqrt(((rows * rows).sum(axis=0) - n * mean * mean) / (n * (n - 1)) + _FLOOR / n)
