"""The linear model with one grouping, reduced once to a few small matrices a group.

With Z = QR within each group, the part of the columns outside Q never depends on the random effects, and the part
inside has covariance I + R F F' R'. Nothing is ever subtracted, so large variance ratios lose no precision.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import gram
from analysis.estimators.grouping import Runs
from analysis.estimators.mixed import batched
from analysis.estimators.mixed.components import Modes
from analysis.estimators.mixed.nearby import Anchor, Products
from analysis.progress import checkpoint

CELLS_AT_ONCE = 50_000
FEWEST_GROUPS_AT_ONCE = 512


def orthogonalise(runs: Runs, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Q and R for every group at once. An effect that a group cannot estimate gets a zero column of Q."""
    q, r = z.copy(), np.zeros((len(z), len(z), len(runs.sizes)))
    for j, column in enumerate(q):
        for i in range(j):
            r[i, j] = runs.total(q[i] * column)
            column -= runs.spread(r[i, j]) * q[i]
        square = runs.total(column**2)
        estimable = square > 1e-14 * (square + (r[:j, j] ** 2).sum(axis=0))
        r[j, j] = np.sqrt(square) * estimable
        column *= runs.spread(estimable / np.where(estimable, r[j, j], 1))
    return q, r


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
    def reduce(cls, codes: np.ndarray, z: np.ndarray, columns: np.ndarray) -> "OneGrouping":
        runs, order = Runs.gather(codes)
        q, r = orthogonalise(runs, z.take(order, axis=1))
        inside = np.empty((len(q), len(columns), len(runs.sizes)))
        rest = np.empty_like(columns)
        for j, column in enumerate(rest):
            checkpoint()
            columns[j].take(order, out=column, mode="clip")
            for i, direction in enumerate(q):
                inside[i, j] = runs.total(direction * column)
                column -= runs.spread(inside[i, j]) * direction
        return cls(len(codes), r, inside, gram(rest.T))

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
        return OneGrouping(self.rows, r, inside, self.outside, self.r.shape[-1] / r.shape[-1])

    def _factors(self, loading: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """The Cholesky factors of I + R F F' R', in batches that stay in the processor's cache."""
        count = max(FEWEST_GROUPS_AT_ONCE, CELLS_AT_ONCE // self.inside[..., 0].size)
        for start in range(0, self.r.shape[-1], count):
            checkpoint()
            groups = slice(start, start + count)
            loaded = loading.T @ self.r[..., groups]
            yield groups, batched.cholesky_plus_identity(np.einsum("ikg,jkg->ijg", loaded, loaded))

    def products(self, loadings: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
        """log |V| and the cross-products of the columns under V⁻¹, where V = I + Z F F' Z'."""
        log_determinant, products = 0.0, np.zeros_like(self.outside)
        for groups, lower in self._factors(loadings[0]):
            log_determinant += batched.log_determinant(lower)
            for whitened in batched.solve_lower(lower, self.inside[..., groups]):
                products += whitened @ whitened.T
        return self.weight * log_determinant, self.outside + self.weight * products

    def near(self, anchor: Anchor) -> Products:
        """A likeness of `products` close to the anchor, for the cost of one pass over the groups."""
        q, m, _ = self.inside.shape
        sums = [np.zeros(shape) for shape in ((q, q), (q, q, q, q), (q, m, q, m))]
        for groups, lower in self._factors(anchor.loadings[0]):
            r = batched.solve_lower(lower, self.r[..., groups])
            p = np.einsum("kig,kjg->ijg", r, r)
            d = np.einsum("kig,kjg->ijg", batched.solve_upper(lower, r), self.inside[..., groups])
            flat, emphasised = d.reshape(q * m, -1), anchor.emphasis @ d
            sums[0] += p.sum(axis=-1)
            sums[1] += np.inner(p, np.einsum("img,jmg->ijg", emphasised, emphasised) - p / 2)
            sums[2] += (flat @ flat.T).reshape(q, m, q, m)
        return anchor.expanded(*(self.weight * total for total in sums))

    def modes(self, loadings: Sequence[np.ndarray], combination: np.ndarray) -> list[Modes]:
        """The effects that explain this combination of the columns."""
        loaded = loadings[0].T @ self.r
        covariances = batched.inverse(batched.cholesky_plus_identity(np.einsum("kig,kjg->ijg", loaded, loaded)))
        right = np.einsum("kig,kg->ig", loaded, combination @ self.inside)
        return [Modes(np.einsum("ijg,jg->ig", covariances, right), covariances)]
