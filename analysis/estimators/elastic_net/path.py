"""Coefficients along a falling sequence of penalties, and their cross-validated error."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.active_set import newton_steps
from analysis.estimators.elastic_net.curvature import Grams, Roots
from analysis.estimators.elastic_net.folds import Folds, Positions
from analysis.estimators.elastic_net.quasi_newton import QuasiNewton

PENALTIES = 100
RISING = 10
# Bounds on the weighted square of the last step. glmnet's is 1e-7; the reported fit is taken much further.
PATH_TOLERANCE = 1e-8
FINAL_TOLERANCE = 1e-20
MOST_ITERATIONS = 100
SLOW_SHRINKING = 0.02
# An L1 weight that no gradient reaches.
BARRED = 1e30


class Solver:
    """Proximal Newton for all fits at once. Each keeps its curvature for as long as its steps shrink quickly."""

    def __init__(self, folds: Folds, mix: float, factors: Floats, point: Floats) -> None:
        self.folds, self.converged = folds, True
        self._curvature = (Roots if folds.is_wide else Grams)(folds, point)
        spread, self._penalised = folds.spread, factors > 0
        self._constant = BARRED * ((spread == 0) & (np.arange(len(factors)) > 0))
        weight = factors * spread / folds.y_scale
        self._l1, self._l2 = mix * weight, (1 - mix) * weight * spread / folds.y_spread[:, None]

    def weights(self, penalty: float, fits: Positions) -> tuple[Floats, Floats]:
        """The L1 and L2 weights, by fit and column. An infinite penalty leaves only the unpenalised columns."""
        if np.isinf(penalty):
            return self._constant[fits] + BARRED * self._penalised, 0 * self._l2[fits]
        return self._constant[fits] + penalty * self._l1[fits], penalty * self._l2[fits]

    def solve(self, penalty: float, fits: Positions, start: Floats, tolerance: float) -> Floats:
        (l1, l2), binary, rough = self.weights(penalty, fits), self.folds.binary, tolerance >= PATH_TOLERANCE
        found, pending = np.empty_like(start), np.arange(len(fits))
        points, before, last = start, start, np.full(len(fits), np.inf)
        stale = np.full(len(fits), binary and self.folds.is_wide)
        # A squared error is its own quadratic model: one step is enough.
        exact = rough and not binary
        gradients = self.folds.gradients(fits, points, rough=rough and binary)
        for iteration in range(MOST_ITERATIONS):
            if stale.any():
                self._curvature.renew(fits[stale], points[stale])
            reached, sizes = self._step(fits, gradients, points, l1, l2)
            stale = binary & (sizes > last * SLOW_SHRINKING)
            if iteration:
                # Where the last step went well past the minimum along its line, take half of it back instead.
                signs = np.sign(np.where(points == 0, before, points))
                back = np.vecdot(gradients + l2 * points + l1 * signs, points - before) > last / 2
                reached[back], sizes[back], stale[back] = (points + before)[back] / 2, last[back] / 2, binary
                points = np.where(back[:, None], before, points)
            found[pending], going = reached, sizes > tolerance
            if not going.any() or exact:
                return found
            gradients[going] = self.folds.gradients(fits[going], reached[going], rough=rough)
            pending, fits, stale, l1, l2 = pending[going], fits[going], stale[going], l1[going], l2[going]
            gradients, before, points, last = gradients[going], points[going], reached[going], sizes[going]
        self.converged = False
        return found

    def _step(
        self, fits: Positions, gradients: Floats, points: Floats, l1: Floats, l2: Floats
    ) -> tuple[Floats, Floats]:
        columns, reached = self._curvature.focus(points, gradients, l1), np.zeros_like(points)
        focused = (np.ascontiguousarray(each[:, columns]) for each in (gradients, points, l1, l2))
        reached[:, columns], sizes = newton_steps(self._curvature, fits, *focused)
        return reached, sizes


@dataclass(frozen=True, eq=False)
class Solution:
    # The intercept first, on the scale of the data.
    coefficients: Floats
    # For one standard deviation of each column.
    standardised: Floats
    explained: float
    converged: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Path(ABC):
    penalties: Floats
    # By penalty, for one standard deviation of each column.
    standardised: Floats
    error: Floats
    error_se: Floats
    fold_count: int
    # Otherwise the error is a squared one.
    is_deviance: bool

    @property
    def minimum(self) -> int:
        return int(self.error.argmin())

    @property
    def one_se(self) -> int:
        """The largest penalty whose error is within one standard error of the lowest."""
        return int((self.error <= (self.error + self.error_se)[self.minimum]).argmax())

    @abstractmethod
    def at(self, penalty: float) -> Solution:
        """The exact fit on every row, at any penalty."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RowPath(Path):
    """Of a loss that is a sum over rows."""

    folds: Folds
    mix: float
    factors: Floats
    # By penalty, the intercept first, for standardised columns and outcome.
    points: Floats
    null_deviance: float

    def at(self, penalty: float) -> Solution:
        start, whole = self.points[[np.abs(self.penalties - penalty).argmin()]], np.array([len(self.folds.sizes) - 1])
        solver = Solver(self.folds, self.mix, self.factors, start[0])
        point = solver.solve(penalty, whole, start, FINAL_TOLERANCE)[0]
        # At the very penalty where a column enters, rounding may leave it a trace.
        point[np.abs(point) < 1e-10] = 0
        explained = 1 - self.folds.deviance(point) / self.null_deviance
        return Solution(self.folds.original_scale(point), point[1:] * self.folds.y_scale, explained, solver.converged)


def fit_path(
    x: Floats, y: Floats, fold: Positions, *, binary: bool, mix: float, penalised: NDArray[np.bool_]
) -> RowPath:
    """`x` has no intercept. As in glmnet, the penalty factors are scaled to sum to the number of columns."""
    folds, factors = Folds(x, y, fold, binary), np.append(0, penalised / penalised.mean())
    fits = np.arange(len(folds.sizes))
    start = np.zeros((len(fits), len(factors)))
    start[:, 0] = logit(folds.y_mean) if binary else folds.y_mean
    solver, null_deviance = Solver(folds, mix, factors, start[-1]), folds.deviance(start[-1])
    start = solver.solve(np.inf, fits, start, PATH_TOLERANCE**2)
    slopes = np.abs(folds.gradients(fits[-1:], start[-1:])[0, 1:][penalised])
    penalties = falling_penalties(slopes.max() * folds.y_scale / factors.max(), mix, x.shape)
    quick = QuasiNewton(folds) if folds.is_wide else None
    path: list[Floats] = []
    explained: list[float] = []
    while len(path) < PENALTIES and not exhausted(explained, binary):
        checkpoint(len(path) / PENALTIES)
        penalty = penalties[len(path)]
        if quick:
            path.append(quick.solve(start, *solver.weights(penalty, fits)))
        else:
            path.append(solver.solve(penalty, fits, start, PATH_TOLERANCE))
        explained.append(1 - folds.deviance(path[-1][-1]) / null_deviance)
        start = extrapolated(path, penalties[1] / penalties[0])
        is_due = quick and len(path) % 5 == 0
        if is_due and overfits(*cross_validated(folds.held_out_errors(np.array(path)), folds.held_out)):
            break
    paths = np.array(path)
    error, error_se = cross_validated(folds.held_out_errors(paths), folds.held_out)
    return RowPath(
        penalties=penalties[: len(path)],
        standardised=paths[:, -1, 1:] * folds.y_scale,
        error=error,
        error_se=error_se,
        fold_count=len(folds.held_out),
        is_deviance=binary,
        folds=folds,
        mix=mix,
        factors=factors,
        points=paths[:, -1].copy(),
        null_deviance=null_deviance,
    )


def falling_penalties(steepest: float, mix: float, shape: tuple[int, ...]) -> Floats:
    """From the one that keeps every column out, given the steepest slope there."""
    return max(steepest, 1e-12) / max(mix, 1e-3) * np.geomspace(1, 0.01 if shape[0] < shape[1] else 1e-4, PENALTIES)


def cross_validated(errors: Floats, sizes: NDArray[Any]) -> tuple[Floats, Floats]:
    """From errors by fold and penalty: their mean, and its standard error."""
    error = np.average(errors, axis=0, weights=sizes)
    return error, np.sqrt(np.average((errors - error) ** 2, axis=0, weights=sizes) / (len(errors) - 1))


def exhausted(explained: list[float], binary: bool) -> bool:
    """glmnet's rule: stop once the fit is all but perfect, or no longer improves."""
    if len(explained) < 5:
        return False
    return explained[-1] > 0.999 or explained[-1] - explained[-2] < 1e-5 * (1 if binary else explained[-1])


def overfits(error: Floats, error_se: Floats) -> bool:
    """The error keeps rising, and is far past its lowest: smaller penalties cost the most, and none would be chosen."""
    if len(error) <= RISING:
        return False
    return bool((np.diff(error[-RISING - 1 :]) > 0).all() and error[-1] > (error + 2 * error_se)[error.argmin()])


def extrapolated(path: list[Floats], ratio: float) -> Floats:
    """The next point, were the coefficients linear in the penalty. None passes through zero."""
    if len(path) < 2:
        return path[-1]
    guess = path[-1] + ratio * (path[-1] - path[-2])
    return np.where(guess * path[-1] > 0, guess, 0)
