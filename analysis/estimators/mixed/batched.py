"""Linear algebra on many tiny matrices at once. The batch is the last axis, so each entry is one fast vector."""

import numpy as np


def cholesky_plus_identity(matrices: np.ndarray) -> np.ndarray:
    """The lower Cholesky factor of each matrix plus the identity; the matrices are positive semi-definite."""
    lower = np.zeros(matrices.shape)
    for i in range(len(matrices)):
        for j in range(i + 1):
            rest = matrices[i, j]
            for k in range(j):
                rest = rest - lower[i, k] * lower[j, k]
            lower[i, j] = np.sqrt(np.maximum(rest, 0) + 1) if i == j else rest / lower[j, j]
    return lower


def log_determinant(lower: np.ndarray) -> float:
    """The summed log-determinants of the matrices with these Cholesky factors."""
    return 2 * float(np.log(lower.diagonal().prod(axis=1)).sum())


def solve_lower(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    solution = np.empty_like(right)
    for i in range(len(lower)):
        rest = right[i]
        for j in range(i):
            rest = rest - lower[i, j] * solution[j]
        np.divide(rest, lower[i, i], out=solution[i])
    return solution


def solve_upper(lower: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve with the transpose of each lower factor."""
    return solve_lower(lower.swapaxes(0, 1)[::-1, ::-1], right[::-1])[::-1]


def inverse(lower: np.ndarray) -> np.ndarray:
    """The inverses of the matrices with these Cholesky factors."""
    identity = np.eye(len(lower))[:, :, None] * np.ones(lower.shape[-1])
    return solve_upper(lower, solve_lower(lower, identity))
