"""Poisson and negative binomial regression. The variance of a count is μ + αμ², and Poisson's α is 0."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from analysis.core.memory import cached_property
from analysis.estimators.algebra import Floats, block_gram, gram, inverse
from analysis.estimators.fit import Fit, Test
from analysis.estimators.likelihood import LikelihoodFit, Separable, fit_likelihood
from analysis.estimators.mixed.between_within import BetweenWithin
from analysis.estimators.newton import Evaluation, Mask

LARGEST_EXPONENT = 300.0
# Up to here the gamma function's terms are summed one by one, which stays exact as α nears 0.
LONGEST_SUM = 10_000
# An α within this many standard errors of 0 is 0.
NEGLIGIBLE = 0.01
PEARSON_LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Poisson(Separable):
    y: Floats
    # The logarithm of each row's person-time.
    offset: Floats

    def start(self) -> Floats:
        start = np.zeros(self.x.shape[1])
        start[0] = np.log((self.weights @ self.y + 0.5) / (self.weights @ np.exp(self.offset) + 1e-300))
        return start

    def predictors(self, parameters: Floats, rows: slice = slice(None)) -> Floats:
        return np.minimum(self.x[rows] @ parameters[: self.x.shape[1]] + self.offset[rows], LARGEST_EXPONENT)

    def of_rows(self, parameters: Floats, rows: slice) -> Evaluation:
        x, weights, predictors = self.x[rows], self.weights[rows], self.predictors(parameters, rows)
        observed, expected = weights * self.y[rows], weights * np.exp(predictors)
        return observed @ predictors - expected.sum(), (observed - expected) @ x, block_gram(x, expected)

    @cached_property
    def tally(self) -> tuple[Floats, Floats, Floats]:
        """The weight of the counts above 0, 1, 2…; then the counts too large to be listed so, and their weights."""
        at = np.bincount(np.minimum(self.y, LONGEST_SUM).astype(np.intp), self.weights)
        large = self.y > LONGEST_SUM
        return np.cumsum(at[::-1], dtype=np.float64)[::-1][1:], self.y[large], self.weights[large]

    @cached_property
    def log_factorials(self) -> float:
        return self.gamma_terms(1)[0]

    def evaluate(self, parameters: Floats) -> Evaluation:
        loglik, gradient, information = super().evaluate(parameters)
        return loglik - self.log_factorials, gradient, information

    def gamma_terms(self, theta: float) -> tuple[float, float, float]:
        """The sum over rows of ln(1 + αj) for j below the count, and its two derivatives in ln α."""
        above, large, weights = self.tally
        excess = np.arange(len(above)) / theta
        top, bottom, left = large + theta, LONGEST_SUM + theta, large - LONGEST_SUM
        gap = theta * (special.digamma(top) - special.digamma(bottom))
        return (
            above @ np.log1p(excess)
            + weights @ (special.gammaln(top) - special.gammaln(bottom) - left * np.log(theta)),
            above @ (excess / (1 + excess)) + weights @ (left - gap),
            above @ (excess / (1 + excess) ** 2) + weights @ (gap - theta**2 * (_trigamma(bottom) - _trigamma(top))),
        )

    def constraints(self) -> tuple[Floats, Floats]:
        return self.x * (self.weights > 0)[:, None], -(self.y == 0).astype(np.float64)

    def lifted(self, separated: Mask) -> Self:
        return replace(self, weights=self.weights * ~separated[0])


def _trigamma(large: Any) -> Any:
    """Above `LONGEST_SUM` this series is exact to rounding, at a thirtieth of scipy's cost."""
    return (1 + (1 / 2 + 1 / (6 * large)) / large) / large


class NegativeBinomial(Poisson):
    """Its last parameter is ln α. It is fitted on the rows that Poisson's fit does not separate."""

    def of_rows(self, parameters: Floats, rows: slice) -> Evaluation:
        x, y, weights, predictors = self.x[rows], self.y[rows], self.weights[rows], self.predictors(parameters, rows)
        theta, excess = np.exp(-parameters[-1]), np.exp(predictors + parameters[-1])
        logs, share = np.log1p(excess), excess / (1 + excess)
        pull = weights * (y + theta) * share
        scores, curvatures = weights * y - pull, pull / (1 + excess)
        own, cross = theta * (weights @ logs), (share * scores) @ x
        corner = own - 2 * theta * (weights @ share) + curvatures.sum()
        information = np.block([[block_gram(x, curvatures), cross[:, None]], [cross, corner]])
        return (weights * y) @ (predictors - logs) - own, np.append(scores @ x, own - pull.sum()), information

    def evaluate(self, parameters: Floats) -> Evaluation:
        loglik, gradient, information = super().evaluate(parameters)
        value, slope, curvature = self.gamma_terms(np.exp(-parameters[-1]))
        gradient[-1] += slope
        # The likelihood is not concave in ln α. This curvature is exact at the maximum, and positive everywhere.
        cross, block = information[-1, :-1], information[:-1, :-1]
        scale = np.sqrt(np.where(block.diagonal() > 1e-100, block.diagonal(), 1))
        least = 0.0
        if np.isfinite(information).all():
            least = 1.01 * (cross / scale) @ np.linalg.lstsq(block / np.outer(scale, scale), cross / scale)[0]
        information[-1, -1] = max(information[-1, -1] - curvature + gradient[-1], least) + abs(gradient[-1])
        return loglik + value, gradient, information


@dataclass(frozen=True, eq=False, kw_only=True)
class CountFit(LikelihoodFit):
    # Of each row; 0 where it is separated.
    means: Floats
    alpha: float = 0.0
    log_alpha_variance: float = 0.0
    # Twice what α adds to the log-likelihood.
    gain: float = 0.0
    # The inverse of the information, where the covariance is something else.
    bread: Floats | None = None
    # Where α is above 0, the fit of the coefficients and ln α together.
    joint: LikelihoodFit | None = None

    @property
    def inverse_information(self) -> Floats:
        return self.covariance if self.bread is None else self.bread

    @property
    def variances(self) -> Floats:
        return self.means * (1 + self.alpha * self.means)

    @cached_property
    def zeros(self) -> tuple[float, float, float]:
        return _zero_excess(self)


@dataclass(frozen=True, eq=False, kw_only=True)
class CorrectedFit(CountFit):
    """Maximum likelihood underrates α in a small sample, as it does a variance, and under a heavy tail."""

    # What variances are multiplied by, and likelihood ratios divided by.
    factor: float

    def against(self, reduced: Fit) -> Test:
        test = super().against(reduced)
        return Test(test.statistic / self.factor, test.df)


def pearson_test(fit: CountFit) -> Test | None:
    assert isinstance(fit.likelihood, Poisson)
    weights, y = fit.likelihood.weights, fit.likelihood.y
    df = round(weights.sum()) - int(np.count_nonzero(fit.covariance.diagonal()))
    return (
        Test(float(weights @ ((y - fit.means) ** 2 / np.where(fit.means > 0, fit.variances, 1))), df)
        if df > 0
        else None
    )


def corrected(fit: CountFit) -> CountFit:
    """As in least squares, by n / (n − p) and Student's t; by Pearson's χ² / df instead where that is significant."""
    if not fit.alpha or (pearson := pearson_test(fit)) is None:
        return fit
    count = pearson.df + np.count_nonzero(fit.covariance.diagonal())
    factor = max(count, pearson.statistic if pearson.p < PEARSON_LEVEL else 0) / pearson.df
    covariance = fit.covariance * factor
    degrees = BetweenWithin(np.full(len(covariance), float(pearson.df)), covariance)
    return CorrectedFit(
        **vars(replace(fit, covariance=covariance, degrees=degrees, bread=fit.covariance)), factor=factor
    )


def fit_poisson(x: Floats, y: Floats, weights: Floats, offset: Floats | None = None) -> CountFit:
    fit = fit_likelihood(Poisson(x, weights, y, np.zeros(len(y)) if offset is None else offset))
    return CountFit(**vars(fit), means=_means(fit))


def fit_risk_ratios(x: Floats, y: Floats, weights: Floats) -> CountFit:
    """Zou's (2004) modified Poisson regression: Poisson's estimates for outcomes of 0 or 1, with a sandwich."""
    fit = fit_poisson(x, y, weights)
    robust = fit.covariance @ gram(x, weights * (y - fit.means) ** 2) @ fit.covariance * fit.n / (fit.n - 1)
    return replace(
        fit, covariance=robust, loglik=np.nan, working_loglik=fit.loglik, comparable=False, bread=fit.covariance
    )


def _means(fit: LikelihoodFit) -> Floats:
    assert isinstance(fit.likelihood, Poisson)
    return np.exp(fit.likelihood.predictors(fit.coefficients)) * (fit.likelihood.weights > 0)


def with_dispersion(poisson: CountFit) -> CountFit:
    """The negative binomial fit, which is Poisson's own where the counts vary no more than that allows.

    As in R's glm.nb, the covariance comes from the expected information, in which α is apart from the coefficients.
    """
    rows = poisson.likelihood
    assert isinstance(rows, Poisson)
    likelihood = NegativeBinomial(rows.x, rows.weights, rows.y, rows.offset)
    start = _dispersed_start(likelihood, poisson)
    if start is None:
        return poisson
    fit = fit_likelihood(likelihood, start)
    alpha, means = float(np.exp(fit.coefficients[-1])), _means(fit)
    covariance, free = np.zeros_like(poisson.covariance), np.ix_(*[poisson.covariance.diagonal() > 0] * 2)
    covariance[free] = inverse(gram(rows.x, rows.weights * means / (1 + alpha * means))[free])
    return replace(
        poisson,
        coefficients=fit.coefficients[:-1],
        covariance=covariance,
        loglik=fit.loglik,
        converged=fit.converged,
        nuisance=1,
        means=means,
        joint=fit,
        alpha=alpha,
        log_alpha_variance=fit.covariance[-1, -1],
        gain=max(2 * (fit.loglik - poisson.loglik), 0),
    )


def _dispersed_start(likelihood: NegativeBinomial, poisson: CountFit) -> Floats | None:
    weights, means, y = likelihood.weights, poisson.means, likelihood.y
    excess, squares = weights * ((y - means) ** 2 - y), weights @ means**2
    if excess.sum() > NEGLIGIBLE * np.sqrt(2 * squares):
        return np.append(poisson.coefficients, np.log(excess.sum() / squares))
    # A few large counts that fit well can hide the spread of the others behind a local maximum at α = 0.
    relative = (excess[means > 0] / means[means > 0]).sum()
    if relative > 0:
        start = np.append(poisson.coefficients, np.log(relative / (weights @ means)))
        if likelihood.evaluate(start)[0] > poisson.loglik + NEGLIGIBLE:
            return start
    return None


def chances_of_zero(means: Floats, alpha: float) -> Floats:
    return np.exp(-np.log1p(alpha * means) / alpha if alpha else -means)


def expected_up_to(fit: CountFit, weights: Floats, count: float) -> float:
    """How many rows the model expects to hold this count or less."""
    if fit.alpha:
        return float(weights @ special.betainc(1 / fit.alpha, count + 1, 1 / (1 + fit.alpha * fit.means)))
    return float(weights @ special.pdtr(count, fit.means))


def _zero_excess(fit: CountFit) -> tuple[float, float, float]:
    """The zeros observed and expected, and the z of their gap, which allows for the fit (van den Broek 1995)."""
    assert isinstance(fit.likelihood, Poisson)
    y, weights = fit.likelihood.y, fit.likelihood.weights
    chances, shrunk = chances_of_zero(fit.means, fit.alpha), fit.means / (1 + fit.alpha * fit.means)
    observed, expected = float(weights @ (y == 0)), float(weights @ chances)
    slopes, spread = (weights * chances * shrunk) @ fit.likelihood.x, float(weights @ (chances * (1 - chances)))
    by_alpha = (weights * chances) @ (np.log1p(fit.alpha * fit.means) / fit.alpha - shrunk) if fit.alpha else 0
    variance = spread - slopes @ fit.inverse_information @ slopes - by_alpha**2 * fit.log_alpha_variance
    # The observed information of α can take away more than there is. The half is a correction for continuity.
    return observed, expected, float((observed - expected - 0.5) / np.sqrt(max(float(variance), spread / 20, 1e-300)))


def exact_limits(events: Any) -> tuple[Any, Any]:
    """Garwood's 95% interval for the mean of a Poisson count."""
    return np.where(events > 0, special.gammaincinv(events, 0.025), 0), special.gammaincinv(events + 1, 0.975)


def ratio_without_events(events: float, time_ratio: float) -> tuple[float, float]:
    """For a group with no event against one with these: the upper 95% limit of the rate ratio, and twice the tail.

    Given their total, the events fall binomially between the groups. `time_ratio` is the first's time over the other's.
    """
    return float(np.expm1(-np.log(0.025) / events) / time_ratio), min(1.0, float(2 * (1 + time_ratio) ** -events))
