"""The linear model with one grouping, reduced once to a few small matrices a group.

With Z = QR within each group, the part of the columns outside Q never depends on the random effects, and the part
inside has covariance I + R F F' R'. Nothing is ever subtracted, so large variance ratios lose no precision.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import gram
from analysis.estimators.grouping import Runs
from analysis.estimators.mixed import batched
from analysis.estimators.mixed.components import Modes
from analysis.progress import checkpoint

CELLS_AT_ONCE = 50_000
FEWEST_GROUPS_AT_ONCE = 512

Products = Callable[[Sequence[np.ndarray]], tuple[float, np.ndarray]]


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

    def _derivatives(self, loading: np.ndarray, emphasis: np.ndarray) -> list[np.ndarray]:
        """Sums over the groups of P, P⊗P, D⊗D and P⊗DE'ED', with P = Z'V⁻¹Z and D = Z'V⁻¹ times the columns."""
        q, m, _ = self.inside.shape
        sums = [np.zeros(shape) for shape in ((q, q), (q, q, q, q), (q, m, q, m), (q, q, q, q))]
        for groups, lower in self._factors(loading):
            r = batched.solve_lower(lower, self.r[..., groups])
            p = np.einsum("kig,kjg->ijg", r, r)
            d = np.einsum("kig,kjg->ijg", batched.solve_upper(lower, r), self.inside[..., groups])
            flat, emphasised = d.reshape(q * m, -1), emphasis @ d
            sums[0] += p.sum(axis=-1)
            sums[1] += np.inner(p, p)
            sums[2] += (flat @ flat.T).reshape(q, m, q, m)
            sums[3] += np.inner(p, np.einsum("img,jmg->ijg", emphasised, emphasised))
        return [self.weight * total for total in sums]

    def near(self, loadings: Sequence[np.ndarray], known: tuple[float, np.ndarray], emphasis: np.ndarray) -> Products:
        """`products` around a point where they are known, so that differences cost one pass over the groups.

        The cross-products M are right to first order in F F'. What they lack of the second order is added to the
        log-determinant, for a deviance that changes by trace(E dM E'), where E is the emphasis.
        """
        anchor, (log_determinant, products) = loadings[0], known
        p, pp, dd, pdd = self._derivatives(anchor, emphasis)
        bend = pdd - pp / 2

        def expanded(nearby: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
            half = (nearby[0] - anchor) @ (nearby[0] + anchor).T / 2
            change = half + half.T
            return (
                log_determinant + np.vdot(change, p) + np.einsum("ij,kl,jkli", change, change, bend),
                products - np.einsum("ij,imjn", change, dd),
            )

        return expanded

    def modes(self, loadings: Sequence[np.ndarray], combination: np.ndarray) -> list[Modes]:
        """The effects that explain this combination of the columns."""
        loaded = loadings[0].T @ self.r
        covariances = batched.inverse(batched.cholesky_plus_identity(np.einsum("kig,kjg->ijg", loaded, loaded)))
        right = np.einsum("kig,kg->ig", loaded, combination @ self.inside)
        return [Modes(np.einsum("ijg,jg->ig", covariances, right), covariances)]
