"""The outline of a violin: a Gaussian kernel density, cut at the smallest and the largest value."""

import numpy as np

from analysis.core.quantiles import quantiles
from analysis.estimators.algebra import Floats
from analysis.results.figure import Colour, Violin

GRID = 256


def density(values: Floats) -> tuple[Floats, Floats]:
    """A grid over the values' range and the density on it, with Silverman's bandwidth (R's default)."""
    first, _, third = quantiles(values, (1, 2, 3), 4)
    spread = values.std(ddof=1)
    bandwidth = 0.9 * (min(spread, (third - first) / 1.34) or spread) * len(values) ** -0.2
    grid, step = np.linspace(values.min(), values.max(), GRID, retstep=True)
    # Each value is shared between its two neighbours on the grid, so the cost does not grow with the sample.
    below, rest = np.divmod((values - grid[0]) / step, 1)
    cells = below.astype(np.intp)
    counts = (np.bincount(cells, 1 - rest, GRID + 1) + np.bincount(cells + 1, rest, GRID + 1))[:GRID]
    kernel = np.exp(-0.5 * ((grid[:, None] - grid) / bandwidth) ** 2) / (bandwidth * np.sqrt(2 * np.pi))
    return grid, kernel @ counts / len(values)


def violin(position: float, values: Floats, width: float, colour: Colour) -> tuple[Violin, ...]:
    """Nothing where the values are too few or too alike to have a shape."""
    if len(values) < 3 or values.min() == values.max():
        return ()
    grid, heights = density(values)
    return (Violin(position, grid, heights / heights.max() * width / 2, colour=colour),)
