"""Cluster-robust covariances that hold their level with few clusters, or few exposed ones.

The sandwich is Bell and McCaffrey's (2002) bias-reduced one, CR2, on rows made uncorrelated and of equal variance
under the working model. Degrees of freedom are Satterthwaite's for one contrast, and Hotelling's for several
(Pustejovsky and Tipton 2018).

In a basis where the information is the identity, cluster g holds a share B of it. Its residuals are too small by
the factor (I − B)^½, which the sandwich undoes.
"""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats, gram, independent_columns, inverse, lower_inverse, row_blocks
from analysis.estimators.fit import Test
from analysis.estimators.grouping import Runs

Codes = NDArray[np.integer]

# Under this leverage a few terms of a series give (I − B)^−½. Above it, or with many rows, B is decomposed.
LIGHT, MANY_ROWS, SERIES_ERROR = 0.01, 256, 1e-7
# A cluster that leaves the others less than this share of a direction is fitted exactly in it.
ALONE = 1e-6
# A contrast has no robust variance if more than this share of its model variance comes from such directions.
MOST_UNSEEN = 0.25
# On more cells than this, a change of 1/df that would move a critical value by under 0.0003 is not computed.
MANY_CELLS, NEGLIGIBLE = 1_000_000, 1e-4
MOST_PRODUCTS = 2e9


@dataclass(frozen=True, eq=False)
class _Shares:
    """Each cluster's B, as the sum of the outer products of its `rows`: the columns of an array in Fortran order."""

    rows: Floats
    clusters: Codes
    count: int

    def total(self, values: Floats) -> Floats:
        checkpoint()
        return np.asarray(np.bincount(self.clusters, values, self.count), np.float64)

    def weighted(self, weights: Floats) -> Floats:
        """Each cluster's weighted sum of rows, in a column."""
        from scipy.sparse import csc_array

        checkpoint()
        adding = csc_array((weights, self.clusters, np.arange(len(weights) + 1)), shape=(self.count, len(weights)))
        return (adding @ self.rows.T).T

    def times(self, vectors: Floats) -> Floats:
        """Each cluster's B times its own column of `vectors`."""
        along, rows = np.empty(len(self.clusters)), self.rows.T
        for block in row_blocks(rows):
            along[block] = np.einsum("ij,ij->i", rows[block], vectors.T[self.clusters[block]])
        return self.weighted(along)


@dataclass(frozen=True, eq=False)
class Sandwich:
    covariance: Floats
    # From the basis in which the information is the identity to the coefficients.
    _transform: Floats
    _shares: _Shares
    # What (I − B)^−½ multiplies each row of the shares by, and the trace of B(I − B)⁻¹ for each cluster.
    _inflation: Floats
    _leverages: Floats
    # The df of each set of directions met so far: the same contrast stands in several tables.
    _known: dict[bytes, float] = field(default_factory=dict)

    def of(self, matrix: Floats) -> "Sandwich":
        """The sandwich of `matrix` times the coefficients."""
        return replace(self, covariance=matrix @ self.covariance @ matrix.T, _transform=matrix @ self._transform)

    def df(self, contrasts: Floats) -> Floats:
        """For each row of `contrasts`. NaN where it rests on one cluster, whose variance nothing measures."""
        directions = np.atleast_2d(contrasts) @ self._transform
        return np.array(list(map(self._df_of, directions[:, None]))).reshape(np.shape(contrasts)[:-1])

    def test(self, contrasts: Floats, coefficients: Floats) -> Test:
        """The F test that these independent contrasts are all zero. Its statistic is NaN with too few clusters."""
        count, estimates = len(contrasts), contrasts @ coefficients
        directions = np.linalg.qr((contrasts @ self._transform).T).Q.T
        size, length = self._shares.rows.shape
        if count**2 * max(self._shares.count * size**2, 40 * length) < MOST_PRODUCTS:
            df = self._df_of(directions)
        else:
            # The variances on the diagonal alone then give the Wishart distribution's df.
            df = 1 / np.mean([1 / self._df_of(row) for row in directions[:, None]])
        variance = contrasts @ self.covariance @ contrasts.T
        if not df > count - 1 or not independent_columns(variance)[0].all():
            return Test(np.nan, count, np.nan)
        wald = estimates @ inverse(variance) @ estimates
        return Test(float(wald * (df - count + 1) / (df * count)), count, float(df - count + 1))

    def _df_of(self, directions: Floats) -> float:
        """Their lengths and signs make no difference."""
        largest = np.take_along_axis(directions, np.abs(directions).argmax(axis=1)[:, None], axis=1)
        directions = (directions / np.where(largest, largest, 1)).round(12) + 0
        if (key := directions.tobytes()) not in self._known:
            self._known[key] = self._wishart_df(directions)
        return self._known[key]

    def _wishart_df(self, directions: Floats) -> float:
        """Of the Wishart distribution with the mean and total variance of these orthogonal directions' sandwich."""
        shares, count = self._shares, len(directions)
        loads = directions @ shares.rows
        expected = loads @ loads.T
        lengths = np.linalg.norm(directions, axis=1)
        if not lengths.all() or np.linalg.eigvalsh(expected / np.outer(lengths, lengths))[0] < 1 - MOST_UNSEEN:
            return np.nan
        loads = np.dot(np.linalg.inv(np.linalg.cholesky(expected)), loads)
        own = np.array([[shares.total(first * second) for second in loads] for first in loads])
        traces = np.trace(own)
        variance = np.vdot(own, own) + traces @ traces
        # Residuals of different clusters are correlated through the fit, by no more than their leverages allow.
        if shares.rows.size < MANY_CELLS or (traces @ self._leverages / count) ** 2 > NEGLIGIBLE:
            variance += _between_clusters(np.array([shares.weighted(load * self._inflation) for load in loads]))
        return float(count * (count + 1) / variance)


def _between_clusters(pulls: Floats) -> float:
    """The sum of tr(P²) + (tr P)² over pairs of distinct clusters, where P is the product of their pulls.

    `pulls` is contrasts by coefficients by clusters.
    """
    flat, total = pulls.reshape(-1, pulls.shape[2]), 0.0
    for pull in pulls:
        checkpoint()
        cross = (flat @ pull.T).reshape(len(pulls), len(pull), len(pull))
        total += np.vdot(cross, cross) + np.einsum("tab,tba->", cross, cross)
    same = np.einsum("sag,tag->stg", pulls, pulls)
    return float(total - np.vdot(same, same) - np.trace(same) @ np.trace(same))


def cluster_sandwich(x: Floats, scores: Floats, curvatures: Floats | None, clusters: Codes) -> Sandwich:
    """For least squares and generalised linear models. Clusters are numbered from 0.

    A row adds `scores` times its x to the gradient, and `curvatures` times xx' to the information. Both include its
    frequency weight, and both are zero for a separated row. A column that the others determine gets zeros.
    """
    root = _inverse_root(gram(x, curvatures))
    return _bias_reduced(x, scores, curvatures, clusters, root, root)


def score_sandwich(scores: Floats, covariance: Floats, clusters: Codes, weights: Floats | None = None) -> Sandwich:
    """For any likelihood, from each row's gradient and the inverse of the information. `weights` are frequencies.

    A cluster's share of the information is taken to be its share of the outer products of the gradients.
    """
    cross = gram(scores, weights)
    root = _inverse_root(cross)
    counts = np.ones(len(scores)) if weights is None else weights
    return _bias_reduced(scores, counts, weights, clusters, root, covariance @ cross @ root)


def _inverse_root(information: Floats) -> Floats:
    """T for which T'·information·T is the identity, with a column for each independent one."""
    kept = independent_columns(information)[0]
    scale = np.sqrt(information.diagonal()[kept])
    lower = np.linalg.cholesky(information[np.ix_(kept, kept)] / np.outer(scale, scale))
    return np.eye(len(kept))[:, kept] @ (lower_inverse(lower) / scale).T


def _bias_reduced(
    x: Floats, scores: Floats, curvatures: Floats | None, clusters: Codes, root: Floats, transform: Floats
) -> Sandwich:
    rows, sizes = np.empty((root.shape[1], len(x)), order="F"), np.bincount(clusters)
    for block in row_blocks(x):
        np.matmul(x[block], root, out=rows.T[block])
    shares = _Shares(rows, clusters.astype(np.intp, copy=False), len(sizes))
    totals = shares.weighted(scores)
    if curvatures is not None:
        rows *= np.sqrt(curvatures)
    leverages = shares.total(np.einsum("ij,ij->j", rows, rows))
    heavy = (leverages > LIGHT) | (sizes > max(MANY_ROWS, 2 * len(rows)))
    parts = []
    if heavy.any():
        members = heavy[clusters]
        runs, order = Runs.gather((np.cumsum(heavy) - 1)[clusters[members]])
        places = np.split(np.flatnonzero(members)[order], runs.starts[1:])
        for cluster, own in zip(np.flatnonzero(heavy), places, strict=True):
            checkpoint()
            axes, held = _principal_axes(rows[:, own])
            inflation = 1 / np.sqrt(1 - held)
            totals[:, cluster] = axes @ (inflation * (totals[:, cluster] @ axes))
            leverages[cluster] = held @ inflation**2
            parts.append((axes * np.sqrt(held), np.full(len(held), cluster), inflation))
        shares = _Shares(rows.T[~members].T, shares.clusters[~members], len(sizes))
    term, power, largest = totals, 1, leverages[~heavy].max(initial=0)
    while largest**power > SERIES_ERROR:
        term = shares.times(term) * (1 - 0.5 / power)
        totals, power = totals + term, power + 1
    inflation = (1 + leverages / (2 * len(rows)))[shares.clusters]
    if parts:
        rows, owners, inflation = (
            np.hstack(each) for each in zip((shares.rows, shares.clusters, inflation), *parts, strict=True)
        )
        shares = _Shares(np.asfortranarray(rows), owners, len(sizes))
    return Sandwich(gram((transform @ totals).T), transform, shares, inflation, leverages)


def _principal_axes(rows: Floats) -> tuple[Floats, Floats]:
    """The eigenvectors and eigenvalues of one cluster's B, less the directions that it alone determines."""
    if rows.shape[1] > len(rows):
        held, axes = np.linalg.eigh(rows @ rows.T)
    else:
        axes, extents, _ = np.linalg.svd(rows, full_matrices=False)
        held = extents**2
    shared = held < 1 - ALONE
    return axes[:, shared], np.maximum(held[shared], 0)
