"""What the other rows of its cluster say of a row's residual, where any two of them correlate alike."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats

MOST_CORRELATION = 0.95


@dataclass(frozen=True, eq=False)
class Likeness:
    # Each row's cluster, from 0 and without gaps.
    codes: NDArray[np.integer]

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        return np.bincount(self.codes)

    def totals(self, values: Floats) -> Floats:
        """Over each cluster's rows, which are on the last axis."""
        return np.apply_along_axis(lambda own: np.bincount(self.codes, own, len(self.sizes)), -1, values)

    def correlation(self, residuals: Floats) -> float:
        """By moments. A cluster counts for its rows, not for its pairs, or the largest would decide alone."""
        squares, others = self.totals(residuals**2), self.sizes - 1
        if not squares.any() or not others.any():
            return 0.0
        products = (self.totals(residuals) ** 2 - squares) / np.maximum(others, 1)
        return float(np.clip(products.sum() / max(squares[..., others > 0].sum(), 1e-300), 0, MOST_CORRELATION))

    def given_others(self, residuals: Floats) -> tuple[Floats, Floats]:
        """Each residual's mean given the others of its cluster, and the share of its variance that is left."""
        rho, others = self.correlation(residuals), self.sizes[self.codes] - 1
        pull = rho / (1 + (others - 1) * rho)
        return pull * (self.totals(residuals)[..., self.codes] - residuals), 1 - pull * rho * others

    def turns(self, rows: NDArray[np.intp], most: int, random: np.random.Generator) -> list[NDArray[np.intp]]:
        """These rows, dealt out so that those of one cluster are drawn in turn, each given the others."""
        dealt = rows[np.lexsort([random.random(len(rows)), self.codes[rows]])]
        count = min(most, int(np.bincount(self.codes[rows]).max()))
        return [dealt[turn::count] for turn in range(count)]
