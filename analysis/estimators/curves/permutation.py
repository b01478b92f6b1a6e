"""Whether two sets of curves differ, and where: a permutation test on the largest t, and the band that goes with it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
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
_STEEP = 0.8
"""As a share of the top speed of the same rise or fall."""
_LEAST_OVERLAP = 0.05
"""The share of the variance of the side that the covariates must leave."""
_BLOCK = 250


@dataclass(frozen=True)
class Sides:
    """The people who are compared, and the curves that each brings to the first side and to the second."""

    people: Integers
    first: Flags
    second: Flags
    paired: bool
    covariates: Floats | None = None
    """Where the comparison allows for them: a row for each curve."""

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

    def allowing_for(self, covariates: Floats) -> "Sides":
        """Among the people who have them all. Unchanged if too few do, or if they alone tell the sides apart."""
        known = np.isfinite(covariates).all(axis=1)
        adjusted = replace(self, first=self.first & known, second=self.second & known, covariates=covariates)
        if self.paired or not covariates.size or min(adjusted.sizes) < FEWEST_IN_A_GROUP:
            return self
        basis, side = adjusted.design()
        left = np.var(side - side @ basis @ basis.T) / np.var(side)
        return adjusted if left > _LEAST_OVERLAP and len(side) > basis.shape[1] + FEWEST_IN_A_GROUP else self

    def design(self) -> tuple[Floats, Floats]:
        """Of people who are apart: an orthonormal basis of the constant and covariates, and 1 for the first side."""
        side = np.repeat([1.0, 0.0], self.sizes)
        columns = np.empty((len(side), 0)) if self.covariates is None else np.concatenate(self.means(self.covariates))
        axes, extents, _ = np.linalg.svd(np.column_stack([np.ones(len(side)), columns - columns.mean(axis=0)]), False)
        return axes[:, extents > 1e-8 * extents[0]], side

    @property
    def sizes(self) -> tuple[int, int]:
        return len(np.unique(self.people[self.first])), len(np.unique(self.people[self.second]))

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
    contrast: Callable[[Floats, NDArray[Any]], tuple[Floats, Floats]]
    observed: NDArray[Any]
    if sides.paired:
        rows, observed, contrast = first - second, np.ones((1, len(first)), bool), _paired
    else:
        (basis, side), rows = sides.design(), np.concatenate([first, second])
        rows, side = rows - basis @ (basis.T @ rows), side - basis @ (basis.T @ side)
        observed, contrast = side[None], partial(_apart, basis)
    scale = np.sqrt(np.mean(rows**2)) or 1.0
    scaled: NDArray[Any] = (rows / scale).astype(np.float32)
    generator = np.random.default_rng(seed)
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
    """Only in the steep middle of each rise and fall. On a plateau and its shoulders, a warp follows the tilt."""
    speed = np.abs(np.gradient(mean_curve))
    slowest = np.flatnonzero((speed[1:-1] < speed[:-2]) & (speed[1:-1] <= speed[2:])) + 1
    steep = np.concatenate([stroke >= _STEEP * stroke.max() for stroke in np.split(speed, slowest)])
    moving = steep & (speed >= _MOVING * np.quantile(speed, 0.98))
    found = difference(delays[:, moving], sides, comparisons, seed)
    limits = np.full((2, len(moving)), np.nan)
    limits[:, moving] = found.low, found.high
    return Difference(np.subtract(*(side.mean(axis=0) for side in sides.means(delays))), limits[0], limits[1], found.p)


def _apart(basis: Floats, residuals: Floats, sides: NDArray[Any]) -> tuple[Floats, Floats]:
    """The side's coefficient and its HC2 error, for each row of `sides`. With no covariate, that is Welch's t."""
    sides = sides - sides @ basis @ basis.T
    weights = sides / np.maximum(np.vecdot(sides, sides), 1e-12)[:, None]
    pulls = weights**2 / np.maximum(1 - np.vecdot(basis, basis) - weights * sides, 1e-6)
    floor = _FLOOR * np.vecdot(weights, weights)[:, None]
    sides, weights, pulls = (each.astype(residuals.dtype) for each in (sides, weights, pulls))
    slope = weights @ residuals
    variance = pulls @ residuals**2 + slope * (
        slope * np.vecdot(pulls, sides**2)[:, None] - 2 * (pulls * sides) @ residuals
    )
    return slope, np.sqrt(variance + floor)


def _paired(rows: Floats, is_kept: NDArray[Any]) -> tuple[Floats, Floats]:
    n = len(rows)
    mean = (2 * is_kept.astype(rows.dtype) - 1) @ rows / n
    return mean, np.sqrt(((rows * rows).sum(axis=0) - n * mean * mean) / (n * (n - 1)) + _FLOOR / n)
