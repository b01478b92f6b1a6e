"""Coefficients along a falling sequence of penalties, and their cross-validated error."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.active_set import Gram, Positions, Root, newton_step
from analysis.estimators.elastic_net.folds import Folds
from analysis.progress import checkpoint

PENALTIES = 100
# Bounds on the weighted square of the last step. glmnet's is 1e-7; the reported fit is taken much further.
PATH_TOLERANCE = 1e-8
FINAL_TOLERANCE = 1e-20
MOST_ITERATIONS = 100
# An L1 weight that no gradient reaches.
BARRED = 1e30


class Solver:
    """Proximal Newton for all fits at once. Each keeps its curvature for as long as its steps shrink quickly."""

    def __init__(self, folds: Folds, mix: float, factors: Floats) -> None:
        self.folds, self.mix, self.factors = folds, mix, factors
        self.wide = len(factors) > folds.sizes[-1]
        self.grams: dict[int, Gram] = {}
        self.converged = True

    def weights(self, penalty: float) -> tuple[Floats, Floats]:
        """The L1 and L2 weights, by fit and column. An infinite penalty leaves only the unpenalised columns."""
        spread = self.folds.spread
        constant = BARRED * ((spread == 0) & (np.arange(spread.shape[1]) > 0))
        if np.isinf(penalty):
            return constant + BARRED * (self.factors > 0), np.zeros_like(spread)
        weight = penalty / self.folds.y_scale * self.factors * spread
        return constant + self.mix * weight, (1 - self.mix) * weight * spread / self.folds.y_spread[:, None]

    def solve(self, penalty: float, fits: Positions, start: Floats, tolerance: float) -> Floats:
        l1, l2 = (weights[fits] for weights in self.weights(penalty))
        points, before, last = start.copy(), start.copy(), np.full(len(fits), np.inf)
        pending = np.arange(len(fits))
        rough = self.folds.binary and tolerance >= PATH_TOLERANCE
        for iteration in range(MOST_ITERATIONS):
            gradients = self.folds.gradients(fits[pending], points[pending], rough=rough)
            for i, gradient in zip(pending, gradients, strict=True):
                checkpoint()
                point, fit = points[i].copy(), int(fits[i])
                moved = point - before[i]
                if (gradient + l2[i] * point + l1[i] * np.sign(point)) @ moved > last[i] / 2:
                    # The last step went well past the minimum along its line: take half of it back.
                    points[i] = before[i] + moved / 2
                    last[i] /= 2
                    self.grams.pop(fit, None)
                    continue
                before[i] = point
                points[i], size = self._step(fit, gradient, point, l1[i], l2[i])
                if self.folds.binary and size > max(last[i] / 50, tolerance) and iteration:
                    self.grams.pop(fit, None)
                last[i] = size
            pending = pending[last[pending] > tolerance]
            if not len(pending):
                return points
        self.converged = False
        return points

    def _step(self, fit: int, gradient: Floats, point: Floats, l1: Floats, l2: Floats) -> tuple[Floats, float]:
        columns: Positions | slice = slice(None)
        if self.wide:
            columns = np.flatnonzero((point != 0) | (np.abs(gradient) >= l1))
            curvature: Gram | Root = Root(self.folds.root(fit, point, columns))
        else:
            curvature = self.grams.get(fit) or self.grams.setdefault(fit, Gram(self.folds.gram(fit, point)))
        reached = np.zeros_like(point)
        reached[columns] = newton_step(curvature, gradient[columns], point[columns], l1[columns], l2[columns])
        step = (reached - point)[columns]
        return reached, float(step @ (curvature.times(step) + l2[columns] * step))


@dataclass(frozen=True, eq=False)
class Solution:
    # The intercept first, on the scale of the data.
    coefficients: Floats
    # For one standard deviation of each column.
    standardised: Floats
    explained: float
    converged: bool


@dataclass(frozen=True, eq=False)
class Path:
    folds: Folds
    mix: float
    factors: Floats
    penalties: Floats
    # By penalty, the intercept first, for standardised columns and outcome.
    points: Floats
    null_deviance: float
    error: Floats
    error_se: Floats

    @property
    def standardised(self) -> Floats:
        return self.points[:, 1:] * self.folds.y_scale

    @property
    def minimum(self) -> int:
        return int(self.error.argmin())

    @property
    def one_se(self) -> int:
        """The largest penalty whose error is within one standard error of the lowest."""
        return int((self.error <= (self.error + self.error_se)[self.minimum]).argmax())

    def at(self, penalty: float) -> Solution:
        """The exact fit on every row, at any penalty."""
        solver, whole = Solver(self.folds, self.mix, self.factors), np.array([len(self.folds.sizes) - 1])
        start = self.points[[np.abs(self.penalties - penalty).argmin()]]
        point = solver.solve(penalty, whole, start, FINAL_TOLERANCE)[0]
        # At the very penalty where a column enters, rounding may leave it a trace.
        point[np.abs(point) < 1e-10] = 0
        explained = 1 - self.folds.deviance(point) / self.null_deviance
        return Solution(self.folds.original_scale(point), point[1:] * self.folds.y_scale, explained, solver.converged)


def fit_path(x: Floats, y: Floats, fold: Positions, *, binary: bool, mix: float, penalised: NDArray[np.bool_]) -> Path:
    """`x` has no intercept. As in glmnet, the penalty factors are scaled to sum to the number of columns."""
    folds, factors = Folds(x, y, fold, binary), np.append(0, penalised / penalised.mean())
    solver, fits = Solver(folds, mix, factors), np.arange(len(folds.sizes))
    start = np.zeros((len(fits), len(factors)))
    start[:, 0] = logit(folds.y_mean) if binary else folds.y_mean
    null_deviance = folds.deviance(start[-1])
    start = solver.solve(np.inf, fits, start, PATH_TOLERANCE**2)
    slopes = np.abs(folds.gradients(fits[-1:], start[-1:])[0, 1:][penalised])
    largest = max(slopes.max(), 1e-12) * folds.y_scale / factors.max() / max(mix, 1e-3)
    penalties = largest * np.geomspace(1, 0.01 if len(y) < x.shape[1] else 1e-4, PENALTIES)
    path: list[Floats] = []
    explained: list[float] = []
    while len(path) < PENALTIES and not _exhausted(explained, binary):
        checkpoint(len(path) / PENALTIES)
        path.append(solver.solve(penalties[len(path)], fits, start, PATH_TOLERANCE))
        explained.append(1 - folds.deviance(path[-1][-1]) / null_deviance)
        start = _extrapolated(path, penalties[1] / penalties[0])
    paths = np.array(path)
    errors = folds.held_out_errors(paths)
    error = np.average(errors, axis=0, weights=folds.held_out)
    error_se = np.sqrt(np.average((errors - error) ** 2, axis=0, weights=folds.held_out) / (len(errors) - 1))
    return Path(folds, mix, factors, penalties[: len(path)], paths[:, -1].copy(), null_deviance, error, error_se)


def _exhausted(explained: list[float], binary: bool) -> bool:
    """glmnet's rule: stop once the fit is all but perfect, or no longer improves."""
    if len(explained) < 5:
        return False
    return explained[-1] > 0.999 or explained[-1] - explained[-2] < 1e-5 * (1 if binary else explained[-1])


def _extrapolated(path: list[Floats], ratio: float) -> Floats:
    """The next point, were the coefficients linear in the penalty. None passes through zero."""
    if len(path) < 2:
        return path[-1]
    guess = path[-1] + ratio * (path[-1] - path[-2])
    return np.where(guess * path[-1] > 0, guess, 0)
