"""Cox's regression, and Fine and Gray's of the subdistribution hazard."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.estimators.algebra import EXACTLY_COLLINEAR, Floats, gram, independent_columns
from analysis.estimators.fit import Fit, widened
from analysis.estimators.newton import Evaluation, Maximum, maximise, refit_together
from analysis.estimators.survival.firth import SETTLED, PenalisedPartial, Profiles
from analysis.estimators.survival.partial import Partial, Point
from analysis.estimators.survival.risk_sets import Mask, RiskSets, Spells

SUBSAMPLE = 30_000
# The time of its profile intervals grows as the cube of the coefficients.
MOST_WITH_FIRTH = 100


@dataclass(frozen=True, eq=False, kw_only=True)
class CoxFit(Fit):
    # On the columns that have a coefficient. Where the likelihood rises for ever, it is that of its limit.
    point: Point
    kept: Mask
    # The inverse of the information, where `covariance` is a sandwich.
    bread: Floats
    # The columns whose coefficients go to infinity.
    diverging: Mask

    @property
    def partial(self) -> Partial:
        return self.point.partial

    @property
    def inverse_information(self) -> Floats:
        return self.bread

    def scores(self) -> Floats:
        scores = np.zeros((len(self.partial.x), len(self.kept)), order="F")
        scores[:, self.kept] = self.point.scores
        return scores

    def evaluate_with(self, added: Floats) -> Evaluation:
        """At these estimates, with further columns whose coefficients are zero."""
        point = Point(self.partial.on(np.hstack([self.partial.x, added])), self.point.predictors)
        return point.loglik, point.residuals @ point.partial.x, _informative(point)


def fit_cox(
    x: Floats,
    spells: Spells,
    *,
    efron: bool = True,
    subdistribution: bool = False,
    firth: bool = False,
    start: Floats | None = None,
) -> CoxFit:
    """The first column of `x` is the intercept, whose coefficient stays at zero.

    Fine and Gray's model takes Breslow's ties and a sandwich, as in R's cmprsk.
    """
    if firth and x.shape[1] - 1 > MOST_WITH_FIRTH:
        raise Refusal(
            msg(
                "This model has {count} coefficients, and Firth’s penalty takes up to {most} in a Cox model.",
                count=x.shape[1] - 1,
                most=MOST_WITH_FIRTH,
            )
        )
    partial = Partial(x[:, 1:], RiskSets(spells, subdistribution=subdistribution), efron and not subdistribution)
    fit = _fit(partial, _start(partial) if start is None else start[1:], firth)
    if not len(partial.sets.lingering):
        return fit
    inner = fit.bread[np.ix_(fit.kept, fit.kept)]
    robust = inner @ gram(fit.point.scores, spells.weights) @ inner
    return replace(fit, covariance=widened(fit.coefficients[fit.kept], robust, fit.kept)[1], comparable=False)


def _resorted(partial: Partial, x: Floats, spells: Spells) -> Partial:
    return Partial(x, RiskSets(spells, subdistribution=len(partial.sets.lingering) > 0), partial.efron)


def _start(partial: Partial) -> Floats | None:
    """On many rows, a subsample's fit saves the first few steps."""
    stride = len(partial.sets.rows) // max(SUBSAMPLE, 100 * partial.x.shape[1])
    if stride < 4:
        return None
    some = _resorted(partial, np.asfortranarray(partial.x[::stride]), partial.sets.spells.take(np.s_[::stride]))
    rough = _fit(some, None, firth=False)
    if not rough.converged or rough.undetermined is not None:
        return None
    coefficients, stepping = rough.coefficients[1:], rough.bread[1:, 1:] / stride
    # Steps with the subsample's curvature cost a fraction of Newton's. It can misjudge that of a rare category.
    best, highest = coefficients, -np.inf
    for _ in range(4):
        point = partial.at(coefficients)
        if not point.loglik > highest:
            return best
        best, highest, coefficients = (
            coefficients,
            point.loglik,
            coefficients + stepping @ (point.residuals @ partial.x),
        )
    return coefficients


def _informative(point: Point) -> Floats:
    """The information, less the rounding of a column that is constant within every risk set."""
    information = point.information()
    varies = information.diagonal() > EXACTLY_COLLINEAR * np.vecdot(point.drifts[0], point.sums[0])
    return information * np.outer(varies, varies)


def _fit(partial: Partial, start: Floats | None, firth: bool) -> CoxFit:
    size = partial.x.shape[1]
    point = partial.at(np.zeros(size) if start is None else start)
    if start is not None and not point.loglik >= Point(partial, np.zeros(len(partial.x))).loglik:
        return _fit(partial, None, firth)
    information = _informative(point)
    kept, null = independent_columns(information)
    if start is not None and not kept.all():
        return _fit(partial, None, firth)
    own, begin = (
        partial if kept.all() else partial.on(partial.x[:, kept]),
        np.zeros(kept.sum()) if start is None else start,
    )
    evaluated = point.loglik, point.residuals @ own.x, information[np.ix_(kept, kept)]
    found = maximise(PenalisedPartial(own), begin, near_enough=SETTLED) if firth else maximise(own, begin, evaluated)
    kept = np.append(False, kept)
    if not isinstance(found, Maximum):
        return _limit(partial, own, kept, found)
    coefficients, covariance = widened(found.coefficients, found.covariance, kept)
    return CoxFit(
        coefficients=coefficients,
        covariance=covariance,
        loglik=found.loglik,
        n=float(partial.sets.spells.counts.sum()),
        rank=int(kept.sum()),
        undetermined=np.vstack([np.zeros(null.shape[1]), null]) if null.size else None,
        converged=found.converged,
        comparable=not firth,
        profiled=Profiles(own, found, kept) if firth else None,
        point=own.at(found.coefficients),
        kept=kept,
        bread=covariance,
        diverging=np.zeros(len(kept), bool),
    )


def _limit(partial: Partial, own: Partial, kept: Mask, separated: Mask) -> CoxFit:
    """As coefficients go to infinity, rows that differ along them cease to be rivals: they form strata."""
    _, directions = independent_columns(gram(own.constraints[0][~separated]))
    directions = directions / np.abs(own.x @ directions).max(axis=0)
    along = own.x @ (directions @ np.random.default_rng(0).uniform(1, 2, directions.shape[1]))
    values, spells = np.unique(along), partial.sets.spells
    strata = values[np.append(True, np.diff(values) > 1e-9)].searchsorted(along, "right") - 1
    if spells.strata is not None:
        strata = distinct(strata * (spells.strata.max() + 1) + spells.strata)[1]
    if strata.max() + 1 == len(partial.sets.starts):
        raise np.linalg.LinAlgError("The likelihood rises for ever along no direction")
    fit = _fit(_resorted(partial, partial.x, replace(spells, strata=strata)), None, firth=False)
    diverging = fit.diverging.copy()
    diverging[kept] |= directions.any(axis=1)
    separated = np.bincount(strata, spells.event)[strata] == 0
    return replace(fit, diverging=diverging, separated=separated, rank=int(kept.sum()))


def fits_without(
    x: Floats, spells: Spells, fit: CoxFit, dropped: Sequence[NDArray[np.intp]]
) -> list[tuple[float, int]]:
    """The maximum log-likelihood and the rank without each set of columns in turn."""
    logliks = np.full(len(dropped), np.nan)
    if fit.converged and fit.undetermined is None and dropped:
        full = Maximum(fit.coefficients[1:], fit.bread[1:, 1:], fit.loglik, converged=True)
        logliks = refit_together(fit.partial.evaluate_many, full, [columns - 1 for columns in dropped])
    found = []
    for loglik, columns in zip(logliks, dropped, strict=True):
        refit = fit_cox(np.delete(x, columns, axis=1), spells, efron=fit.partial.efron) if np.isnan(loglik) else None
        found.append((refit.loglik, refit.rank) if refit else (float(loglik), fit.rank - len(columns)))
    return found
