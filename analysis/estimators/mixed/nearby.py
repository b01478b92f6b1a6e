"""A linear model's log |V| and cross-products close to a point, so that differences there cost almost nothing.

With P = Z'V⁻¹Z and D = Z'V⁻¹ times the columns, both are expanded in the change of F F'. The cross-products M are
right to first order. What they lack of the second is added to log |V|, which suits a deviance that changes by
trace(E dM E'); E is called the emphasis.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Products = Callable[[Sequence[np.ndarray]], tuple[float, np.ndarray]]


@dataclass(frozen=True)
class Anchor:
    loadings: Sequence[np.ndarray]
    log_determinant: float
    products: np.ndarray
    emphasis: np.ndarray

    def expanded(self, p: np.ndarray, bend: np.ndarray, dd: np.ndarray) -> Products:
        """From the sums over groups of P, of P⊗(DE'ED' − P/2) and of D⊗D, with all groupings' effects in a row."""
        stops = np.cumsum([len(loading) for loading in self.loadings]).tolist()
        slopes, bends = p.ravel(), bend.transpose(3, 0, 1, 2).reshape(p.size, -1)
        falls = dd.swapaxes(1, 2).reshape(p.size, -1)

        def products(nearby: Sequence[np.ndarray]) -> tuple[float, np.ndarray]:
            half = np.zeros_like(p)
            for moved, anchor, stop in zip(nearby, self.loadings, stops, strict=True):
                own = slice(stop - len(anchor), stop)
                half[own, own] = (moved - anchor) @ (moved + anchor).T
            change = (half + half.T).ravel() / 2
            return (
                self.log_determinant + change @ (slopes + bends @ change),
                self.products - (change @ falls).reshape(self.products.shape),
            )

        return products
