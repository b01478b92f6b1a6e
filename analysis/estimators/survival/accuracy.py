"""How well predictions of a time to an event come true."""

from dataclasses import replace

import numpy as np

from analysis.estimators.algebra import Floats
from analysis.estimators.roc import roc_curve
from analysis.estimators.survival.concordance import concordance
from analysis.estimators.survival.cox import fit_cox
from analysis.estimators.survival.risk_sets import Codes, RiskSets, Spells


def performance(predictors: Floats, spells: Spells, weights: Floats, subdistribution: bool) -> Floats:
    """Harrell's C, the calibration slope and Somers' D."""
    spells, predictors = replace(spells, weights=weights).take(weights > 0), predictors[weights > 0]
    if np.isnan(predictors).any() or not spells.event.any():
        return np.full(3, np.nan)
    x = np.array([np.ones(len(spells)), predictors - predictors.mean()]).T
    fit = fit_cox(x, spells, subdistribution=subdistribution, start=np.array([0, 1.0]))
    area = concordance(predictors, RiskSets(spells, subdistribution=subdistribution))
    return np.array([area, fit.coefficients[1] if fit.undetermined is None else np.nan, 2 * area - 1])


def _stand_ins(spells: Spells, horizon: float) -> tuple[Floats, Floats]:
    """The weights of those who had the event by the horizon, and of those known not to have had it.

    They also stand for those censored before it (Uno and others 2007).
    """
    has_ended = spells.ended & (spells.time <= horizon)
    censoring = RiskSets(Spells(spells.time, ~spells.ended, weights=spells.weights))
    is_known = has_ended | (spells.time >= horizon)
    weights = np.where(is_known, spells.counts / censoring.survival_before(np.minimum(spells.time, horizon)), 0)
    return weights * (has_ended & spells.event), weights * ~(has_ended & spells.event)


def at_horizon(risks: Floats, spells: Spells, horizon: float) -> tuple[float, float, float]:
    """The AUC, the Brier score, and the Brier score of one risk for all, of patients followed from the origin."""
    cases, others = _stand_ins(spells, horizon)
    total = cases.sum() + others.sum()
    share, brier = cases.sum() / total, (cases @ (1 - risks) ** 2 + others @ risks**2) / total
    return roc_curve(np.round(risks, 12), cases, others).area, float(brier), float(share * (1 - share))


def area_limits(risks: Floats, spells: Spells, horizon: float, clusters: Codes | None) -> tuple[float, float]:
    """Of that AUC, with the weights taken as known, which is slightly cautious (Blanche and others 2013).

    Each row is a cluster at least, so that its weight counts as no patients. Only frequencies do.
    """
    rows = np.round(risks, 12), *_stand_ins(spells, horizon)
    if not rows[1].any() or not rows[2].any():
        return np.nan, np.nan
    if clusters is None and spells.weights is not None and not spells.has_sampling_weights:
        patients = np.repeat(np.arange(len(spells)), spells.weights.astype(np.intp))
        return area_limits(risks[patients], replace(spells, weights=None).take(patients), horizon, None)
    return roc_curve(*rows, np.arange(len(spells)) if clusters is None else clusters).area_interval()
