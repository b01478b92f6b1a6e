"""Local linear smoothing with a Gaussian kernel, whose width is its SD as a share of a curve's duration."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.curves import Floats, Integers
from analysis.estimators.curves.warps import identity

_NARROWEST = 0.002
_WIDEST = 0.03
_DERIVATIVE_MARGIN = 2
"""Cross-validation finds the width that is best for the values; their slopes need a wider one."""


@dataclass(frozen=True)
class WidthScores:
    """Each curve's generalised cross-validation score at each width, so any subset can choose without the rest."""

    widths: Floats
    scores: Floats

    @classmethod
    def of(cls, curves: Floats, samples: float) -> "WidthScores":
        """`samples` is the number recorded for a curve: a finer grid holds no more detail than they do."""
        points = curves.shape[1]
        narrowest = max(_NARROWEST, 0.4 / (min(points, samples) - 1))
        widths = narrowest * 1.3 ** np.arange(max(1.0, np.log(_WIDEST / narrowest) / np.log(1.3)))
        scores = []
        for width in widths:
            checkpoint()
            freedom = 1 - np.trace(_smoother(points, width)) / points
            scores.append(np.mean((curves - smooth(curves, width)) ** 2, axis=1) / freedom**2)
        return cls(widths, np.array(scores).T)

    @classmethod
    def fixed(cls, count: int, width: float) -> "WidthScores":
        return cls(np.array([width / _DERIVATIVE_MARGIN]), np.zeros((count, 1)))

    def best(self, rows: Integers | slice = slice(None)) -> float:
        return _DERIVATIVE_MARGIN * float(self.widths[self.scores[rows].sum(axis=0).argmin()])


def smooth(curves: Floats, width: float) -> Floats:
    points = curves.shape[1]
    # Under a fifth of a step, the kernel gives a sample's neighbours no weight to fit a line with.
    return curves @ _smoother(points, width).T if width * (points - 1) > 0.2 else curves


@lru_cache(maxsize=4)
def _smoother(points: int, width: float) -> Floats:
    offsets = identity(points) - identity(points)[:, None]
    kernel = np.where(np.abs(offsets) < 8 * width, np.exp(-0.5 * (offsets / width) ** 2), 0)
    first, second = ((kernel * offsets**power).sum(axis=1, keepdims=True) for power in (1, 2))
    weights = kernel * (second - offsets * first)
    return weights / weights.sum(axis=1, keepdims=True)
