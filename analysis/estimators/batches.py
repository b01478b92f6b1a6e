"""Groups of about the same size side by side, so that sums within groups run along an axis and stay in the cache."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.grouping import Runs

BATCH_ROWS = 4096
CELLS_AT_ONCE = 70_000


@dataclass(frozen=True)
class Batch:
    groups: np.ndarray
    rows: np.ndarray
    """Places by groups. A group smaller than the largest is padded with places that are not `real`."""
    real: np.ndarray

    def take(self, values: np.ndarray, padding: float = 0.0) -> np.ndarray:
        return np.where(self.real, values[self.rows], padding)

    def columns(self, x: np.ndarray, transform: np.ndarray) -> np.ndarray:
        """These rows of `x @ transform`, place after place, with zeros for padding."""
        rows = self.rows.ravel()
        columns = np.empty((len(rows), transform.shape[1]))
        for start in range(0, len(rows), BATCH_ROWS):
            checkpoint()
            part = slice(start, start + BATCH_ROWS)
            np.matmul(x[rows[part]], transform, out=columns[part])
        columns[~self.real.ravel()] = 0
        return columns

    def layers(self, count: int) -> Iterator[slice]:
        """Split so many arrays of the batch's shape into stacks of a modest size."""
        step = max(1, CELLS_AT_ONCE // self.rows.size)
        for start in range(0, count, step):
            checkpoint()
            yield slice(start, start + step)


def batches(codes: np.ndarray) -> Iterator[Batch]:
    """Codes run from 0 and leave no gap."""
    runs, order = Runs.gather(codes)
    waiting = np.argsort(-runs.sizes, kind="stable")
    while len(waiting):
        checkpoint()
        places = np.arange(runs.sizes[waiting[0]])[:, None]
        groups, waiting = np.split(waiting, [max(1, BATCH_ROWS // len(places))])
        real = places < runs.sizes[groups]
        yield Batch(groups, order[runs.starts[groups] + places * real], real)


def weighted_sums(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each group's sums of a batch's columns under each layer of weights: groups by layers by columns."""
    by_group = columns.reshape(*weights.shape[1:], -1).swapaxes(0, 1)
    return np.asarray(np.ascontiguousarray(weights.transpose(2, 0, 1)) @ by_group)
