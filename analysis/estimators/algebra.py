"""Linear algebra on tall matrices, a cache-sized block of rows at a time."""

from collections.abc import Callable, Iterable, Iterator
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.parallel import in_parallel
from analysis.core.progress import checkpoint

Floats = NDArray[np.float64]

BLOCK_CELLS = 160_000
# A thread's task is long enough to be worth handing over, and short enough for Cancel.
MOST_BLOCKS_A_TASK, MOST_PRODUCTS_A_TASK = 6, 1_000_000_000
# A column duplicates earlier ones when they leave less than this share of its sum of squares unexplained.
# A year and its square leave about 1e-8; rounding in the cross-products leaves about 1e-15.
EXACTLY_COLLINEAR = 1e-11


def block_rows(width: int) -> int:
    return max(512, BLOCK_CELLS // max(1, width))


def row_blocks(x: Floats) -> Iterator[slice]:
    size = block_rows(x.shape[1])
    for start in range(0, len(x), size):
        checkpoint()
        yield slice(start, start + size)


def over_blocks(
    x: Floats, work: Callable[[slice], tuple[Any, ...]], combine: Callable[[Any, Any], Any] = add
) -> tuple[Any, ...]:
    """What `work` returns for each block of rows, combined: on every core, and in the same order on any machine."""

    def total(parts: Iterable[tuple[Any, ...]]) -> tuple[Any, ...]:
        return reduce(lambda first, second: tuple(map(combine, first, second)), parts)

    def stretch(start: int) -> tuple[Any, ...]:
        checkpoint()
        return total(map(work, blocks[start : start + count]))

    blocks = list(row_blocks(x)) or [slice(0)]
    count = max(1, min(MOST_BLOCKS_A_TASK, MOST_PRODUCTS_A_TASK // max(1, blocks[0].stop * x.shape[1] ** 2)))
    return stretch(0) if len(blocks) <= count else total(in_parallel(stretch, range(0, len(blocks), count)))


def block_gram(block: Floats, weights: Floats | None) -> Floats:
    columns = np.ascontiguousarray(block.T) if weights is None else block.T * np.sqrt(weights)
    # `@` keeps the interpreter's lock for a product this small, and `dot` releases it.
    return np.dot(columns, columns.T)


def gram(x: Floats, weights: Floats | None = None) -> Floats:
    """X'WX, for weights that are not negative."""

    def of_block(rows: slice) -> tuple[Floats]:
        return (block_gram(x[rows], None if weights is None else weights[rows]),)

    return over_blocks(x, of_block)[0]


def inverse(matrix: Floats) -> Floats:
    """The inverse of a positive-definite matrix, as accurate whatever the variables' units. Raises LinAlgError."""
    scale = np.sqrt(np.diag(matrix))
    if not (np.isfinite(matrix).all() and scale.all()):
        raise np.linalg.LinAlgError("The matrix is not positive definite")
    root = lower_inverse(np.linalg.cholesky(matrix / np.outer(scale, scale))) / scale
    return root.T @ root


def lower_inverse(lower: Floats) -> Floats:
    """A large triangle is taken by halves: numpy would not use its zeros, nor stop for Cancel."""
    half = len(lower) // 2
    if half < 32:
        return np.asarray(np.linalg.inv(lower), np.float64)
    top, bottom = lower_inverse(lower[:half, :half]), lower_inverse(lower[half:, half:])
    corner = -bottom @ lower[half:, :half] @ top
    checkpoint()
    return np.block([[top, np.zeros_like(corner.T)], [corner, bottom]])


def row_quadratic(x: Floats, matrix: Floats) -> Floats:
    """x'Mx for each row x: leverages and the variances of predictions."""
    result = np.empty(len(x))

    def fill(rows: slice) -> tuple[()]:
        block = x[rows].T
        result[rows] = np.einsum("ij,ij->j", matrix @ block, block)
        return ()

    over_blocks(x, fill)
    return result


def independent_columns(cross: Floats) -> tuple[NDArray[np.bool_], Floats]:
    """From X'X: the columns that earlier ones do not determine, and a basis of the null space of X.

    The basis has one vector for each other column: 1 there, and minus its coefficients on the kept columns.
    """
    size = len(cross)
    scale = np.sqrt(np.diag(cross))
    scale = np.where(scale > 0, scale, 1)
    scaled = cross / np.outer(scale, scale)
    kept, lower = np.zeros(size, bool), np.zeros((size, size))
    for column in range(size):
        checkpoint()
        remainder = scaled[column:, column] - lower[column:, :column] @ lower[column, :column]
        if remainder[0] > EXACTLY_COLLINEAR:
            kept[column] = True
            lower[column:, column] = remainder / np.sqrt(remainder[0])
    null = np.eye(size)[:, ~kept]
    if kept.any() and not kept.all():
        loadings = np.linalg.solve(lower[np.ix_(kept, kept)].T, lower[np.ix_(~kept, kept)].T)
        null[kept] = -np.where(np.abs(loadings) > 1e-8, loadings, 0) * scale[~kept] / scale[kept, None]
    return kept, null


def determined(contrasts: Floats, null: Floats) -> NDArray[np.bool_]:
    """Which combinations of coefficients stay the same along every vector of `null`, and so can be estimated."""
    return (np.abs(contrasts @ null) <= 1e-6 * (np.abs(contrasts) @ np.abs(null))).all(axis=-1)


def largest(values: Floats, count: int) -> NDArray[np.intp]:
    """The positions of the largest values, the largest first, NaN left out."""
    checkpoint()
    # Partitioning sends NaN to the end, so the largest values are the smallest negatives.
    top = np.argpartition(-values, count)[:count] if len(values) > count else np.arange(len(values))
    top = top[~np.isnan(values[top])]
    return top[np.argsort(-values[top], kind="stable")]
