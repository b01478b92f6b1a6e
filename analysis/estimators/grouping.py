"""Rows gathered by group, and the change of basis that keeps models of grouped rows well conditioned."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from analysis.core.pieces import order_by, sort_order
from analysis.core.progress import checkpoint
from analysis.estimators.algebra import gram, row_blocks


@dataclass(frozen=True)
class Runs:
    """Groups as consecutive runs of rows. Arrays have their rows on the last axis."""

    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def gather(cls, codes: np.ndarray, within: np.ndarray | None = None) -> tuple["Runs", np.ndarray]:
        """The runs, and the order of rows that forms them. Codes run from 0 and leave no gap."""
        order = sort_order(codes, stable=True) if within is None else order_by(codes, within)
        sizes = np.bincount(codes)
        return cls(np.cumsum(sizes) - sizes, sizes), order

    def cut(self, rows: int) -> list[slice]:
        """Consecutive groups, about so many rows at a time."""
        firsts = np.flatnonzero(np.diff(self.starts // rows, prepend=-1)).tolist()
        return [slice(*ends) for ends in pairwise([*firsts, len(self.starts)])]

    def part(self, groups: slice) -> tuple[slice, "Runs"]:
        """The rows of these groups, and their runs within those rows."""
        starts, sizes = self.starts[groups], self.sizes[groups]
        return slice(starts[0], starts[-1] + sizes[-1]), Runs(starts - starts[0], sizes)

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, axis=-1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each group's value on each of its rows."""
        return np.repeat(values, self.sizes, axis=-1)


def centred_within(x: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each column less its mean in each group. Codes run from 0 and leave no gap."""
    centred, sizes = np.empty(x.shape, order="F"), np.bincount(codes)
    for column, target in zip(x.T, centred.T, strict=True):
        checkpoint()
        np.subtract(column, (np.bincount(codes, column) / sizes)[codes], out=target)
    return centred


def standardiser(x: np.ndarray) -> np.ndarray:
    """The upper-triangular T for which the columns of `x @ T` are orthogonal, with mean square 1."""
    cross = gram(x) / len(x)
    scale = np.sqrt(cross.diagonal())
    scaled = cross / np.outer(scale, scale)
    # Cross-products are much faster than QR, but square the condition number.
    extents = np.linalg.eigvalsh(scaled)
    if extents[-1] < 1e8 * extents[0]:
        return np.linalg.inv(np.linalg.cholesky(scaled).T * scale)
    upper = np.linalg.qr(x).R
    return np.linalg.inv(upper * np.sign(upper.diagonal())[:, None]) * np.sqrt(len(x))


class Standardised:
    """The columns of `x @ transform`, which are orthogonal with mean square 1, made only for the rows asked for."""

    def __init__(self, x: np.ndarray, transform: np.ndarray | None = None) -> None:
        self.transform = standardiser(x) if transform is None else transform
        # `take` would copy a whole array that is not contiguous, at every call.
        self._raw = np.ascontiguousarray(x.T)

    def take(self, rows: np.ndarray, out: np.ndarray) -> None:
        np.dot(self.transform.T, self._raw.take(rows, axis=1), out=out)

    def ordered(self, order: np.ndarray | None = None) -> np.ndarray:
        """All the rows, on the last axis."""
        columns = np.empty(self._raw.shape)
        for rows in row_blocks(self._raw.T):
            raw = self._raw[:, rows] if order is None else self._raw.take(order[rows], axis=1)
            np.matmul(self.transform.T, raw, out=columns[:, rows])
        return columns
