"""The linear model with one grouping, reduced once to a few small matrices a group (Pinheiro and Bates 2000).

With Z = QR within each group, the part of the columns outside Q never depends on the random effects, and the part
inside has covariance I + R F F' R'. Nothing is ever subtracted, so large variance ratios lose no precision.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.core.parallel import in_parallel
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import block_gram, block_rows, independent_columns
from analysis.estimators.grouping import Runs, Standardised
from analysis.estimators.mixed import batched
from analysis.estimators.mixed.components import ConditionalModes
from analysis.estimators.mixed.taylor import Sums

CELLS_AT_ONCE = 50_000
FEWEST_GROUPS_AT_ONCE = 512


def _project(runs: Runs, effects: int, rest: np.ndarray) -> np.ndarray:
    """Q' times the effects and the columns that follow them in `rest`, where the columns keep what lies outside Q.

    An effect that a group cannot estimate gets a zero column of Q.
    """
    inside = np.zeros((effects, len(rest), len(runs.sizes)))
    for j, effect in enumerate(rest[:effects]):
        checkpoint()
        totals = runs.total(effect * rest[j:])
        estimable = totals[0] > 1e-14 * (totals[0] + (inside[:j, j] ** 2).sum(axis=0))
        scale = estimable / np.sqrt(np.where(estimable, totals[0], 1))
        inside[j, j:] = totals * scale
        along = runs.spread(inside[j, j + 1 :] * scale)
        along *= effect
        rest[j + 1 :] -= along
    return inside


@dataclass(frozen=True)
class OneGrouping:
    rows: float
    r: np.ndarray
    inside: np.ndarray
    """Q' times the columns: effects by columns by groups."""
    outside: np.ndarray
    """Cross-products of what is left of the columns."""
    weight: float = 1.0
    """How many groups each one stands for."""

    @classmethod
    def reduce(cls, codes: np.ndarray, z: Standardised, x: Standardised, y: np.ndarray) -> "OneGrouping":
        (runs, order), q = Runs.gather(codes), len(z.transform)
        width = q + len(x.transform) + 1
        projected = np.empty((q, width, len(runs.sizes)))

        def of_part(groups: slice) -> np.ndarray:
            rows, part = runs.part(groups)
            rest = np.empty((width, rows.stop - rows.start))
            z.take(order[rows], out=rest[:q])
            x.take(order[rows], out=rest[q:-1])
            rest[-1] = y[order[rows]]
            projected[..., groups] = _project(part, q, rest)
            return block_gram(rest[q:].T, None)

        outside = sum(in_parallel(of_part, runs.cut(block_rows(width))), np.zeros((width - q,) * 2))
        return cls(len(codes), projected[:, :q], projected[:, q:], outside)

    @property
    def full_groups(self) -> int:
        """How many groups can estimate every effect."""
        return int(np.count_nonzero(self.r.diagonal().all(axis=1)))

    def sample(self, groups: int) -> "OneGrouping":
        """A cheap likeness on about this many groups, good enough to find where the optimum lies."""
        stride = self.r.shape[-1] // groups
        if stride < 2:
            return self
        r, inside = (np.ascontiguousarray(values[..., ::stride]) for values in (self.r, self.inside))
        # It can miss a rare category, or one arm of groups that alternate.
        if not independent_columns(self.outside + sum(own @ own.T for own in inside))[0].all():
            return self
        return OneGrouping(self.rows, r, inside, self.outside, self.r.shape[-1] / r.shape[-1])

    def _factors(self, cov_factor: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The Cholesky factors of I + R F F' R', in batches that stay in the processor's cache."""
        count = max(FEWEST_GROUPS_AT_ONCE, CELLS_AT_ONCE // self.inside[..., 0].size)
        for start in range(0, self.r.shape[-1], count):
            checkpoint()
            groups = slice(start, start + count)
            loaded = cov_factor.T @ self.r[..., groups]
            yield groups, batched.cholesky_plus_identity(np.einsum("ikg,jkg->ijg", loaded, loaded))

    def products(self, cov_factors: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        log_determinant, products = 0.0, np.zeros_like(self.outside)
        for groups, lower in self._factors(cov_factors[0]):
            log_determinant += batched.log_determinant(lower)
            for whitened in batched.solve_lower(lower, self.inside[..., groups]):
                products += whitened @ whitened.T
        return self.weight * log_determinant, self.outside + self.weight * products

    def sums(self, cov_factors: Sequence[np.ndarray], weighting: np.ndarray) -> Sums:
        q, m, _ = self.inside.shape
        sums = [np.zeros(shape) for shape in ((q, q), (q, q, q, q), (q, m, q, m))]
        for groups, lower in self._factors(cov_factors[0]):
            r = batched.solve_lower(lower, self.r[..., groups])
            p = np.einsum("kig,kjg->ijg", r, r)
            d = np.einsum("kig,kjg->ijg", batched.solve_upper(lower, r), self.inside[..., groups])
            flat, weighted = d.reshape(q * m, -1), weighting @ d
            sums[0] += p.sum(axis=-1)
            sums[1] += np.inner(p, np.einsum("img,jmg->ijg", weighted, weighted) - p / 2)
            sums[2] += (flat @ flat.T).reshape(q, m, q, m)
        return self.weight * sums[0], self.weight * sums[1], self.weight * sums[2]

    def modes(self, cov_factors: Sequence[np.ndarray], combination: np.ndarray) -> list[ConditionalModes]:
        loaded = cov_factors[0].T @ self.r
        covariances = batched.inverse(batched.cholesky_plus_identity(np.einsum("kig,kjg->ijg", loaded, loaded)))
        right = np.einsum("kig,kg->ig", loaded, combination @ self.inside)
        return [ConditionalModes(np.einsum("ijg,jg->ig", covariances, right), covariances)]
