"""Rows gathered by group, and the change of basis that keeps models of grouped rows well conditioned."""

from dataclasses import dataclass

import numpy as np

from analysis.estimators.algebra import gram, row_blocks
from analysis.progress import checkpoint


@dataclass(frozen=True)
class Runs:
    """Groups as consecutive runs of rows. Arrays have their rows on the last axis."""

    starts: np.ndarray
    sizes: np.ndarray

    @classmethod
    def gather(cls, codes: np.ndarray, within: np.ndarray | None = None) -> tuple["Runs", np.ndarray]:
        """The runs, and the order of rows that forms them. Codes run from 0 and leave no gap."""
        order = np.argsort(codes, kind="stable") if within is None else np.lexsort((within, codes))
        sizes = np.bincount(codes)
        return cls(np.cumsum(sizes) - sizes, sizes), order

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


def standardised_columns(x: np.ndarray, order: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """The transpose of `x @ T` with its rows in the given order, and T."""
    transform = standardiser(x)
    columns = np.empty(x.T.shape)
    for rows in row_blocks(x):
        columns[:, rows] = transform.T @ x[rows if order is None else order[rows]].T
    return columns, transform
