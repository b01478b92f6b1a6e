"""The Taylor expansion of a linear model's log |V| and cross-products (Wolfinger, Tobias and Sall 1994).

With P = Z'V⁻¹Z and D = Z'V⁻¹ times the columns, both are expanded in the change of F F', where F holds every
grouping's covariance factor along its diagonal. The cross-products M are right to first order. What they lack of
the second is added to log |V|, which suits a deviance that changes by trace(E dM E'); E is the weighting.
"""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import lower_inverse

Sums = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Over the groups: of P, of P⊗(DE'ED' − P/2) and of D⊗D, with all groupings' effects in a row."""


@dataclass(frozen=True)
class TaylorExpansion:
    cov_factor: np.ndarray
    log_determinant: float
    lower: np.ndarray
    """The Cholesky factor of M."""
    slopes: np.ndarray
    second_derivatives: np.ndarray
    product_slopes: np.ndarray
    """For each entry of F F', how fast M falls."""

    @classmethod
    def of(cls, cov_factor: np.ndarray, log_determinant: float, lower: np.ndarray, sums: Sums) -> "TaylorExpansion":
        p, second, dd = sums
        second_derivatives, product_slopes = (
            second.transpose(3, 0, 1, 2).reshape(p.size, -1),
            dd.swapaxes(1, 2).reshape(p.size, -1),
        )
        return cls(cov_factor, log_determinant, lower, p.ravel(), second_derivatives, product_slopes)

    def products(self, moved: np.ndarray) -> tuple[float, np.ndarray]:
        half = (moved - self.cov_factor) @ (moved + self.cov_factor).T
        change = (half + half.T).ravel() / 2
        return (
            self.log_determinant + change @ (self.slopes + self.second_derivatives @ change),
            self.lower @ self.lower.T - (change @ self.product_slopes).reshape(self.lower.shape),
        )

    def derivatives(self, steps: np.ndarray, powers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and Hessian of log |V| + Σ powers · log(diagonal of `lower`²), along these changes of F."""
        count, inverse = len(steps), lower_inverse(self.lower)
        half = steps @ self.cov_factor.T
        changes = (half + half.swapaxes(1, 2)).reshape(count, -1)
        pull = (self.slopes - self.product_slopes @ ((inverse.T * powers) @ inverse).ravel()).reshape(
            self.cov_factor.shape
        )
        whitened = changes @ self.product_slopes
        for change in whitened:
            checkpoint()
            change[:] = (inverse @ change.reshape(inverse.shape) @ inverse.T).ravel()
        # An entry of M belongs to the later of its two columns in the Cholesky factor.
        shares = powers[np.maximum.outer(*[np.arange(len(powers))] * 2)].ravel()
        half_hessian = (
            changes @ self.second_derivatives @ changes.T
            + (pull @ steps).reshape(count, -1) @ steps.reshape(count, -1).T
        )
        return changes @ pull.ravel(), half_hessian + half_hessian.T - (whitened * shares) @ whitened.T
