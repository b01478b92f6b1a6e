"""The logit, probit and log links, for an outcome of 0 or 1."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from analysis.estimators.algebra import Floats

LARGEST_EXPONENT = 700.0


@dataclass(frozen=True)
class Link:
    risk: Callable[[Floats], Floats]
    # The risk's derivative with respect to the linear predictor.
    slope: Callable[[Floats], Floats]
    # From the linear predictor and the outcome: each row's log-likelihood, its slope and its curvature.
    derivatives: Callable[[Floats, Floats], tuple[Floats, Floats, Floats]]
    predictor: Callable[[Floats], Floats]


def risks_in_place(predictors: Floats) -> Floats:
    """The logit link's risks, over the predictors: for inner loops, where scipy's expit is slow."""
    odds = np.exp(np.minimum(predictors, LARGEST_EXPONENT, out=predictors), out=predictors)
    return np.divide(odds, odds + 1, out=odds)


def _logit_derivatives(predictor: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    loglik = np.minimum(predictor, LARGEST_EXPONENT)
    risk = np.exp(loglik)
    total = risk + 1
    loglik *= y
    loglik -= np.log(total)
    complement = np.reciprocal(total, out=total)
    risk *= complement
    # y − risk would round to 0 for an event that is nearly certain, and a fit would stop there as if at its maximum.
    score = y * complement
    score -= (1 - y) * risk
    return loglik, score, np.multiply(risk, complement, out=risk)


def _normal_log_density(predictor: Floats) -> Floats:
    return -(predictor**2 + np.log(2 * np.pi)) / 2


def _probit_derivatives(predictor: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    sign = 2 * y - 1
    index = sign * predictor
    loglik = special.log_ndtr(index)
    mills = np.exp(_normal_log_density(index) - loglik)
    return loglik, sign * mills, np.maximum(mills * (mills + index), 0)


def _log_derivatives(predictor: Floats, y: Floats) -> tuple[Floats, Floats, Floats]:
    """The slope and the curvature are Poisson's, which the fit follows, since its risks may pass 1."""
    risk = np.exp(np.minimum(predictor, LARGEST_EXPONENT))
    return np.where(y > 0, np.minimum(predictor, 0), np.log1p(-np.minimum(risk, 0.99))), y - risk, risk


LOGIT = Link(special.expit, lambda eta: special.expit(eta) * special.expit(-eta), _logit_derivatives, special.logit)
PROBIT = Link(special.ndtr, lambda eta: np.exp(_normal_log_density(eta)), _probit_derivatives, special.ndtri)
LOG = Link(np.exp, np.exp, _log_derivatives, np.log)
LINKS = {"logit": LOGIT, "probit": PROBIT, "log": LOG}
