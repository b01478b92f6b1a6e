"""Where to start, and looking beyond the first optimum: the likelihood can have several (Hodges 2013)."""

from collections.abc import Iterator
from itertools import chain, compress, islice

import numpy as np

from analysis.estimators.mixed.structure import Structure
from analysis.estimators.trust_region import Minimum, Objective, minimise

MOST_ROWS_WITH_RESTARTS = 1000
SCREENED_STARTS = 60
# A step of 1 takes a variance straight to zero, over any optimum on the way.
CAUTIOUS_STEP = 0.5
STRAIGHT = 0.9


def moments(structure: Structure, residuals: np.ndarray) -> np.ndarray:
    """A start from an analysis of variance that removes each effect in turn, the coarsest grouping first."""
    explained: dict[int, list[tuple[float, float]]] = {}
    for index in np.argsort(structure.levels):
        codes = structure.codes[index]
        for z in structure.z[index]:
            sums, weights = np.bincount(codes, z * residuals), np.bincount(codes, z * z) + 1e-9
            residuals = residuals - z * (sums / weights)[codes]
            explained.setdefault(index, []).append((float(sums @ (sums / weights)), len(sums)))
    rows = len(residuals)
    residual_df = max(rows - sum(used for parts in explained.values() for _, used in parts), rows / 10)
    noise = max(residuals @ residuals / residual_df, 1e-6 * sum(parts[0][0] for parts in explained.values()) / rows)
    return structure.flatten(
        [
            np.diag([np.sqrt(max(squares / noise - used, used / 10) / rows) for squares, used in explained[index]])
            for index in range(len(explained))
        ]
    )


def _end_of_linear_descent(objective: Objective, points: list[np.ndarray]) -> np.ndarray:
    """Far above the spread of the groups, the deviance is a straight line in log SD, with no optimum to find."""
    values = [objective.value(point) for point in points[:2]]
    for foot, point in zip(points, points[2:], strict=False):
        values.append(objective.value(point))
        if not values[-2] - values[-1] > STRAIGHT * (values[0] - values[1]) > 0:
            return foot
    return points[-2]


def _restarts(objective: Objective, structure: Structure) -> Iterator[np.ndarray]:
    yield from (_end_of_linear_descent(objective, points) for points in structure.extreme_starts())
    scattered = list(structure.scattered_starts(SCREENED_STARTS))
    # The lowest starts tend to share a basin, so some are taken as they come.
    yield from scattered[:2]
    yield from sorted(scattered[2:], key=objective.value)[:2]


def _second_optima(objective: Objective, structure: Structure, best: Minimum) -> Iterator[np.ndarray]:
    """Larger variances at which the deviance falls again.

    However many groups there are, a term whose effects within and between them disagree makes a second optimum there.
    """
    for points in structure.larger_variances(best.point):
        values = [best.value, *map(objective.value, points)]
        yield from islice(compress(points, np.diff(values) < 0), 1)


def best_minimum(objective: Objective, structure: Structure, start: np.ndarray, restarts: int | None = None) -> Minimum:
    """Descend from the start, then from this many others: from all of them by default, or if the first one fails."""
    best = minimise(objective, start)
    others = islice(_restarts(objective, structure), restarts if best.converged else None)
    for restart in others if restarts is None else chain(others, _second_optima(objective, structure, best)):
        found = minimise(objective, restart, CAUTIOUS_STEP)
        if found.value < best.value - 1e-7 or (found.converged > best.converged and found.value < best.value + 1e-7):
            best = found
    return best
