"""How well predictions of a time to an event come true."""

from dataclasses import replace

import numpy as np

from analysis.estimators.algebra import Floats
from analysis.estimators.roc import roc_curve
from analysis.estimators.survival.concordance import concordance
from analysis.estimators.survival.cox import fit_cox
from analysis.estimators.survival.risk_sets import RiskSets, Spells


def performance(predictors: Floats, spells: Spells, weights: Floats, subdistribution: bool) -> Floats:
    """Harrell's C, the calibration slope and Somers' D."""
    spells, predictors = replace(spells, weights=weights).take(weights > 0), predictors[weights > 0]
    if np.isnan(predictors).any() or not spells.event.any():
        return np.full(3, np.nan)
    x = np.array([np.ones(len(spells)), predictors - predictors.mean()]).T
    fit = fit_cox(x, spells, subdistribution=subdistribution, start=np.array([0, 1.0]))
    area = concordance(predictors, RiskSets(spells, subdistribution=subdistribution))
    return np.array([area, fit.coefficients[1] if fit.undetermined is None else np.nan, 2 * area - 1])


def at_horizon(risks: Floats, spells: Spells, horizon: float) -> tuple[float, float, float]:
    """The AUC, the Brier score, and the Brier score of one risk for all, of patients followed from the origin.

    Those whose fate at the horizon is known also stand for those censored before it (Uno and others 2007).
    """
    has_ended = spells.ended & (spells.time <= horizon)
    censoring = RiskSets(Spells(spells.time, ~spells.ended, weights=spells.weights))
    is_known = has_ended | (spells.time >= horizon)
    weights = np.where(is_known, spells.counts / censoring.survival_before(np.minimum(spells.time, horizon)), 0)
    cases = weights * (has_ended & spells.event)
    share = cases.sum() / weights.sum()
    brier = (cases @ (1 - risks) ** 2 + (weights - cases) @ risks**2) / weights.sum()
    area = roc_curve(np.round(risks[is_known], 12), cases[is_known], (weights - cases)[is_known]).area
    return area, float(brier), float(share * (1 - share))
