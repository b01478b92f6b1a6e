"""The random part of a model, and the coordinates in which its covariances are optimised.

A grouping's effects have covariance F F' (times σ² in a linear model), where F is the relative covariance factor, Λ in
Bates, Mächler, Bolker and Walker (2015). The effects are F u, for spherical effects u. F is block diagonal, with one
block for each set of effects that may correlate. A *point* is all the blocks, flattened: their θ.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.memory import cached_property
from analysis.estimators.grouping import Standardised, standardiser

BOUNDARY_LOSS = 1e-6
HUGE_SDS = tuple(1000 / 4**power for power in range(6))
LARGE_SDS = (3.0, 12.0, 50.0, 200.0)


@dataclass(frozen=True)
class Grouping:
    """The random effects of one way of grouping the rows."""

    codes: np.ndarray
    """Each row's group, from 0 and without gaps."""
    z: np.ndarray
    """Rows by effects: ones for a random intercept, the variable for a random slope."""
    blocks: tuple[int, ...]
    """Sizes of the consecutive sets of effects that may correlate."""

    @cached_property
    def levels(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def parameter_count(self) -> int:
        return sum(size * (size + 1) // 2 for size in self.blocks)


@dataclass(frozen=True)
class _Block:
    grouping: int
    effects: slice
    entries: slice
    resolution: float
    """The SD that one typical group can tell from noise: the smallest scale on which the likelihood changes."""

    @property
    def size(self) -> int:
        return int(self.effects.stop - self.effects.start)

    def of(self, point: np.ndarray) -> np.ndarray:
        return point[self.entries].reshape(self.size, self.size)


class Structure:
    """Groupings with standardised effects, so that neither units nor centring change the search."""

    def __init__(self, groupings: Sequence[Grouping]) -> None:
        self.transforms = [np.zeros((g.z.shape[1],) * 2) for g in groupings]
        self._blocks: list[_Block] = []
        self.size = 0
        for index, grouping in enumerate(groupings):
            resolution = np.sqrt(grouping.levels / len(grouping.codes))
            for stop, size in zip(np.cumsum(grouping.blocks), grouping.blocks, strict=True):
                effects = slice(stop - size, stop)
                self.transforms[index][effects, effects] = standardiser(grouping.z[:, effects])
                self._blocks.append(_Block(index, effects, slice(self.size, self.size + size**2), resolution))
                self.size += size**2
        block_of = np.repeat(np.arange(len(self._blocks)), [block.size for block in self._blocks])
        self._in_a_block = block_of[:, None] == block_of
        # Independent effects of an uncentred variable compete for the same variance, which makes several optima.
        self.has_uncorrelated_effects = any(len(grouping.blocks) > 1 for grouping in groupings)
        self.codes = [grouping.codes for grouping in groupings]
        self.levels = [grouping.levels for grouping in groupings]
        self.effects = [Standardised(g.z, transform) for g, transform in zip(groupings, self.transforms, strict=True)]
        self.parameter_count = sum(grouping.parameter_count for grouping in groupings)

    @cached_property
    def z(self) -> list[np.ndarray]:
        """Each grouping's standardised effects, by rows."""
        return [effects.ordered() for effects in self.effects]

    def cov_factors(self, point: np.ndarray) -> list[np.ndarray]:
        cov_factors = [np.zeros_like(transform) for transform in self.transforms]
        for block in self._blocks:
            cov_factors[block.grouping][block.effects, block.effects] = block.of(point)
        return cov_factors

    def joined(self, points: np.ndarray) -> np.ndarray:
        """For each point, one matrix with all the factors along its diagonal."""
        joined = np.zeros(points.shape[:-1] + self._in_a_block.shape)
        joined[..., self._in_a_block] = points
        return joined

    def flatten(self, cov_factors: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate([cov_factors[b.grouping][b.effects, b.effects].ravel() for b in self._blocks])

    def covariances(self, point: np.ndarray) -> list[np.ndarray]:
        """Each grouping's F F', in the units of its own effects."""
        factors = [t @ cov_factor for t, cov_factor in zip(self.transforms, self.cov_factors(point), strict=True)]
        return [factor @ factor.T for factor in factors]

    def factor_rows(self, grouping: int, effect: int, length: int) -> np.ndarray:
        """From a point of this length, which ends with the entries, to a vector as long as an effect's SD."""
        rows = [self.transforms[grouping][effect] @ self.cov_factors(unit)[grouping] for unit in np.eye(self.size)]
        return np.pad(np.transpose(rows), ((0, 0), (length - self.size, 0)))

    def principal_coordinates(self, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The same covariances as a new point, and a basis of natural steps from it.

        Steps are triangular along the principal axes, largest first. A boundary is then a last axis of length zero,
        an ordinary smooth point, whichever effect it involves. Coefficients that precede the entries keep their axes.
        """
        fixed = len(point) - self.size
        origin, steps = point.copy(), list(np.eye(fixed, len(point)))
        for block in self._blocks:
            axes, lengths, _ = np.linalg.svd(block.of(point[fixed:]))
            origin[fixed:][block.entries] = (axes * lengths).ravel()
            for i, axis in enumerate((axes * np.hypot(lengths, block.resolution)).T):
                for j in range(i + 1):
                    steps.append(np.zeros(len(point)))
                    block.of(steps[-1][fixed:])[:, j] = axis
        return origin, np.array(steps).T

    def start(self) -> np.ndarray:
        return self._spherical([0.7] * len(self._blocks))

    def _spherical(self, sds: Sequence[float]) -> np.ndarray:
        return np.concatenate([sd * np.eye(block.size).ravel() for sd, block in zip(sds, self._blocks, strict=True)])

    def scattered_starts(self, count: int) -> Iterator[np.ndarray]:
        """Points from nearly no variance to a great deal, with every kind of correlation; always the same ones."""
        rng = np.random.default_rng(0)
        for _ in range(count):
            yield np.concatenate(
                [
                    (rng.normal(size=(b.size, b.size)) * b.resolution * 10 ** rng.uniform(-1.5, 2.5, b.size)).ravel()
                    for b in self._blocks
                ]
            )

    def extreme_starts(self) -> Iterator[list[np.ndarray]]:
        """Every block huge, so that each group keeps its own estimates; then, of several, each one huge alone.

        Each start is followed by points at which the huge SDs shrink, by the same factor each time.
        """
        for huge in [self._blocks, *([block] for block in self._blocks if len(self._blocks) > 1)]:
            yield [self._spherical([sd if b in huge else 0.1 * b.resolution for b in self._blocks]) for sd in HUGE_SDS]

    def larger_variances(self, point: np.ndarray) -> Iterator[list[np.ndarray]]:
        """For each block, the point with ever larger variances in that block alone."""
        for block in self._blocks:
            points = []
            for sd in LARGE_SDS:
                if sd > 2 * np.linalg.norm(block.of(point), 2):
                    points.append(point.copy())
                    block.of(points[-1])[:] = sd * np.eye(block.size)
            yield points

    def to_boundary(
        self, point: np.ndarray, least: float, deviance: Callable[[np.ndarray], float]
    ) -> tuple[np.ndarray, list[bool]]:
        """Zero the principal axes that do not lower the deviance to `least`; say which groupings had one."""
        singular = [False] * len(self.codes)
        for block in self._blocks:
            for axis in reversed(range(block.size)):
                trial = point.copy()
                block.of(trial)[:, axis] = 0
                if deviance(trial) > least + BOUNDARY_LOSS:
                    break
                point, singular[block.grouping] = trial, True
        return point, singular
