"""What the classifier sees of a curve: a representation's basis coefficients, and the distances between them."""

from functools import lru_cache
from typing import Literal

import numpy as np

from analysis.estimators.curves import Floats
from analysis.estimators.curves.warps import norm

Representation = Literal["intensity", "velocity", "acceleration", "curvature"]
Metric = Literal["l2", "spherical"]
METRICS: tuple[Metric, ...] = ("l2", "spherical")


def representations(curves: Floats) -> dict[Representation, Floats]:
    """Taken before any warping, which would otherwise absorb how fast each person's force rises and falls."""
    step = 1 / (curves.shape[1] - 1)
    velocity = np.gradient(curves, step, axis=1)
    acceleration = np.gradient(velocity, step, axis=1)
    # Curvature mixes the two axes, so it only has a meaning free of units once the curve has unit RMS slope.
    slope = _nonzero(norm(velocity))[:, None]
    stretch = 1 + (velocity / slope) ** 2
    curvature = acceleration / (slope * stretch * np.sqrt(stretch))
    return {"intensity": curves, "velocity": velocity, "acceleration": acceleration, "curvature": curvature}


def coefficients(functions: Floats) -> Floats:
    """On an orthonormal cosine basis, so that Euclidean distances between them are L2 distances on [0, 1]."""
    return functions @ _cosine_basis(functions.shape[1])


class Distances:
    """Squared distances to a fixed set of curves' coefficients."""

    def __init__(self, known: Floats, metric: Metric) -> None:
        self.metric = metric
        placed = self._place(known)
        # Centring keeps the digits that |a|² + |b|² − 2a·b would lose on curves that are nearly alike.
        self.centre = placed.mean(axis=0)
        centred = placed - self.centre
        self.known = np.column_stack([-2 * centred, np.ones(len(known)), np.sum(centred**2, axis=1)]).T

    def squared(self, queries: Floats) -> Floats:
        centred = self._place(queries) - self.centre
        squared = np.column_stack([centred, np.sum(centred**2, axis=1), np.ones(len(queries))]) @ self.known
        # Rounding can leave a distance of zero just below it.
        np.abs(squared, out=squared)
        if self.metric == "l2":
            return squared
        # The arc arccos(a·b) from its chord, which stays accurate for small angles.
        half_chord = np.sqrt(squared.astype(np.float32).clip(0, 4)) / 2
        return np.square(2 * np.arcsin(half_chord)).astype(np.float64)

    def _place(self, points: Floats) -> Floats:
        return points if self.metric == "l2" else points / _nonzero(np.linalg.norm(points, axis=1, keepdims=True))


def _nonzero(sizes: Floats) -> Floats:
    return np.where(sizes > 0, sizes, 1.0)


@lru_cache(maxsize=2)
def _cosine_basis(points: int) -> Floats:
    functions = min(points, max(40, points // 4))
    basis = np.cos(np.pi * np.outer((np.arange(points) + 0.5) / points, np.arange(functions)))
    return basis / (norm(basis.T) * points)
