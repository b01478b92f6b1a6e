"""The elastic net on the partial likelihood, on glmnet's scale and with its ties, Breslow's."""

from dataclasses import dataclass

import numpy as np

from analysis.core.progress import checkpoint
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.active_set import newton_steps
from analysis.estimators.elastic_net.folds import Positions
from analysis.estimators.elastic_net.path import (
    BARRED,
    FINAL_TOLERANCE,
    MOST_ITERATIONS,
    PATH_TOLERANCE,
    SLOW_SHRINKING,
    Path,
    Solution,
    cross_validated,
    exhausted,
    extrapolated,
    falling_penalties,
)
from analysis.estimators.survival.partial import Partial, Point
from analysis.estimators.survival.risk_sets import Mask, RiskSets, Spells

ONLY = np.zeros(1, np.intp)


@dataclass(frozen=True, eq=False)
class _Hessian:
    """The curvature of one fit, as `newton_steps` asks for it."""

    matrix: Floats

    def times(self, fits: Positions, steps: Floats) -> Floats:
        return steps @ self.matrix

    def solve(self, fit: int, at: Positions, ridge: Floats, right: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.matrix[np.ix_(at, at)] + np.diag(ridge), right), np.float64)


class _Solver:
    """Proximal Newton on some rows, over the columns that are in or want to be."""

    def __init__(self, x: Floats, rows: Positions, sets: RiskSets, mix: float, factors: Floats) -> None:
        # The folds share `x`: a copy each would take eleven times the memory.
        self._x, self._rows, spread = x, rows, np.array([column[rows].std() for column in x.T])
        self.partial = Partial(x[rows, :0], sets, efron=False)
        self._l1, self._l2 = mix * factors * spread, (1 - mix) * factors * spread**2
        self._constant, self._penalised = BARRED * (spread < 1e-6), factors > 0
        self._active, self._hessian = np.zeros(0, np.intp), _Hessian(np.zeros((0, 0)))

    def at(self, values: Floats) -> Point:
        return Point(self.partial, (self._x @ values)[self._rows])

    def gradient(self, point: Point) -> Floats:
        residuals = np.zeros(len(self._x))
        residuals[self._rows] = point.residuals
        return -(residuals @ self._x) / len(self._rows)

    def solve(self, penalty: float, start: Floats, tolerance: float) -> tuple[Floats, Point, bool]:
        l1 = self._constant + (BARRED * self._penalised if np.isinf(penalty) else penalty * self._l1)
        l2, count = self._l2 * (0 if np.isinf(penalty) else penalty), len(self._rows)

        def cost(values: Floats, point: Point) -> float:
            return float(l1 @ np.abs(values) + l2 @ values**2 / 2 - point.loglik / count)

        values, point, last, is_stale = start, self.at(start), np.inf, False
        for _ in range(MOST_ITERATIONS):
            gradient = self.gradient(point)
            wanted = np.flatnonzero((values != 0) | (np.abs(gradient) > l1))
            if not len(wanted):
                return values, point, True
            if is_stale or not np.isin(wanted, self._active).all():
                columns = self._x.T[wanted].take(self._rows, axis=1).T
                information = Point(self.partial.on(columns), point.predictors).information()
                self._active, self._hessian = wanted, _Hessian(information / count)
            at, target = self._active, values.copy()
            (target[at],), (size,) = newton_steps(
                self._hessian, ONLY, *(one[None, at] for one in (gradient, values, l1, l2))
            )
            for _ in range(30):
                if cost(target, reached := self.at(target)) <= cost(values, point) + 1e-12:
                    break
                target = (target + values) / 2
            values, point, is_stale, last = target, reached, size > last * SLOW_SHRINKING, size
            if size <= tolerance:
                return values, point, True
        return values, point, False


@dataclass(frozen=True, eq=False, kw_only=True)
class HazardPath(Path):
    solver: _Solver
    scale: Floats
    # The log-likelihood of a model that predicts the order of the events without error.
    saturated: float
    null_loglik: float

    def at(self, penalty: float) -> Solution:
        start = self.standardised[np.abs(self.penalties - penalty).argmin()]
        values, point, converged = self.solver.solve(penalty, start, FINAL_TOLERANCE)
        values = np.where(np.abs(values) < 1e-10, 0, values)
        explained = (point.loglik - self.null_loglik) / (self.saturated - self.null_loglik)
        return Solution(np.append(0, values / self.scale), values, explained, converged)


def hazard_path(
    x: Floats, spells: Spells, fold: Positions, *, subdistribution: bool, mix: float, penalised: Mask
) -> HazardPath:
    """`x` has no intercept. A fold's error is what it adds to the partial deviance (Verweij and van Houwelingen)."""
    scale = np.where(np.ptp(x, axis=0) > 0, x.std(axis=0), np.inf)
    x, factors, count = (
        np.asfortranarray((x - x.mean(axis=0)) / scale),
        penalised / penalised.mean(),
        int(fold.max()) + 1,
    )
    solvers = [
        _Solver(x, rows, RiskSets(spells.take(rows), subdistribution=subdistribution), mix, factors)
        for rows in (np.flatnonzero(fold != left_out) for left_out in range(count + 1))
    ]
    whole, zero = solvers[-1], np.zeros(x.shape[1])
    tied = whole.partial.sets.events[whole.partial.sets.events > 0]
    saturated, null_loglik = -float(tied @ np.log(tied)), whole.at(zero).loglik
    found = [solver.solve(np.inf, zero, PATH_TOLERANCE**2) for solver in solvers]
    steepest = np.abs(whole.gradient(found[-1][1])[penalised]).max()
    penalties, events = falling_penalties(steepest / factors.max(), mix, x.shape), np.bincount(fold, spells.event)
    start, path, explained, errors = np.array([each[0] for each in found]), list[Floats](), list[float](), []
    while len(path) < len(penalties) and not exhausted(explained, binary=True):
        checkpoint(len(path) / len(penalties))
        found = [
            solver.solve(penalties[len(path)], own, PATH_TOLERANCE) for solver, own in zip(solvers, start, strict=True)
        ]
        path.append(np.array([each[0] for each in found]))
        explained.append((found[-1][1].loglik - null_loglik) / (saturated - null_loglik))
        errors.append([2 * (point.loglik - whole.at(values).loglik) for values, point, _ in found[:-1]])
        start = extrapolated(path, penalties[1] / penalties[0])
    error, error_se = cross_validated(np.transpose(errors) / events[:, None], events)
    return HazardPath(
        penalties=penalties[: len(path)],
        standardised=np.array(path)[:, -1],
        error=error,
        error_se=error_se,
        fold_count=count,
        is_deviance=True,
        solver=whole,
        scale=scale,
        saturated=saturated,
        null_loglik=null_loglik,
    )
