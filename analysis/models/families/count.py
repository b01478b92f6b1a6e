"""Poisson and negative binomial regression, for counts and rates."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.options import Action, changed
from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import (
    PEARSON_LEVEL,
    CorrectedFit,
    CountFit,
    corrected,
    fit_poisson,
    pearson_test,
    with_dispersion,
)
from analysis.estimators.distributions import Z95
from analysis.estimators.fit import Test
from analysis.estimators.likelihood import LikelihoodFit
from analysis.models.counted import Count, Rate, read_count, rows_with_time
from analysis.models.families.likelihood import LikelihoodFamily, LimitFamily
from analysis.models.family import ERROR_KEYS, ORDINARY, Fitted
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames, glm_command, r_offset
from analysis.models.separation import pure_cells
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

DISPERSION_LEVEL = 0.05

# A smaller excess of zeros, as a share of the rows, changes no conclusion.
TRIVIAL_EXCESS = 0.01


class CountedFamily(LimitFamily[Fitted]):
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return Rate if spec.person_time else Count

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        return rows_with_time(sample, spec)

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_count(sample, spec)

    def causes(self, design: Design, outcome: Count) -> Iterable[Text]:
        return pure_cells(design, outcome.values, full=False)

    def notices(self, model: FittedModel[Fitted]) -> Iterator[Notice]:
        yield from super().notices(model)
        if isinstance(model.outcome, Rate) and not np.ptp(model.outcome.times):
            finding = msg("The person-time is the same in every row, so it changes no rate ratio.")
            yield Notice("constant_time", finding, level="info")


class CountFamily(CountedFamily[CountFit], LikelihoodFamily[CountFit]):
    analysis = "count"
    twins = ORDINARY
    keys = ERROR_KEYS | {"person_time", "distribution", "weights"}

    def maximum(self, x: Floats, weights: Floats, outcome: Count, spec: ModelSpec) -> CountFit:
        """Left to the data, α is always estimated: a test of it would let a mild overdispersion through."""
        fit = fit_poisson(x, outcome.values, weights, np.log(outcome.times))
        if spec.distribution == "poisson":
            return fit
        fit = replace(with_dispersion(fit), nuisance=1) if spec.distribution else with_dispersion(fit)
        return corrected(fit) if spec.errors is None else fit

    def with_every_parameter(self, model: FittedModel[CountFit]) -> LikelihoodFit | None:
        """A smaller model may need the α that this one does without."""
        if model.fit.separated is not None:
            return None
        return model.fit if model.spec.distribution == "poisson" else model.fit.joint

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        return changed(spec, distribution=spec.distribution or "negative_binomial")

    def working(self, design: Design, outcome: Outcome, fit: CountFit) -> tuple[Floats, Floats]:
        shrinking = 1 / (1 + fit.alpha * fit.means)
        return (outcome.values - fit.means) * shrinking, fit.means * shrinking

    def bread(self, fit: CountFit) -> Floats:
        return fit.inverse_information

    def dispersion(self, model: FittedModel[CountFit]) -> Test | None:
        return pearson_test(model.fit)

    def needs_robust_errors(self, model: FittedModel[CountFit]) -> bool:
        """With too many zeros, the negative binomial's variance is wrong too: its test then all but never rejects."""
        return is_overdispersed(model) if model.spec.distribution == "poisson" else excess_zeros(model) is not None

    def row_likelihood(
        self, model: FittedModel[CountFit], parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        outcome = model.outcome
        assert isinstance(outcome, Count)
        alpha = model.fit.alpha * np.exp(random.normal(0, min(np.sqrt(model.fit.log_alpha_variance), 1)))

        def logliks(rows: NDArray[np.intp], predictors: Floats) -> Floats:
            y, means = outcome.values[rows], outcome.times[rows] * np.exp(predictors[0])
            return y * predictors[0] - ((y + 1 / alpha) * np.log1p(alpha * means) if alpha else means)

        return logliks

    def r_command(self, model: FittedModel[CountFit], r: RNames) -> RCommand:
        formula = f"{r.response} ~ {r.terms}{r_offset(model.spec.person_time, r)}"
        poisson = glm_command(formula, "poisson")
        if not model.fit.alpha:
            return replace(poisson, term_test=None) if model.spec.distribution != "poisson" else poisson
        fit = f"fit <- MASS::glm.nb({formula}, data = d, control = glm.control(epsilon = 1e-11, maxit = 200))"
        command = replace(poisson, fit=fit, term_test=None, tolerance=CLOSE)
        if not isinstance(model.fit, CorrectedFit) or model.errors.kind != "model":
            return command
        pearson = 'pearson <- sum(residuals(fit, "pearson")^2)'
        is_significant = f"pearson > qchisq({1 - PEARSON_LEVEL}, df.residual(fit))"
        return replace(
            command,
            fit=f"{fit}\n{pearson}",
            covariance=f"vcov(fit) * max(nobs(fit), pearson * ({is_significant})) / df.residual(fit)",
            df="df.residual(fit)",
        )

    def title(self, model: FittedModel[CountFit]) -> Text:
        if model.fit.nuisance:
            return msg("Negative binomial regression: {outcome}", outcome=model.outcome.title)
        return msg("Poisson regression: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[CountFit]) -> Iterator[Text]:
        yield from count_methods(model, bool(model.fit.nuisance))
        if isinstance(model.fit, CorrectedFit) and model.errors.kind == "model":
            yield msg(
                "Variances were multiplied, and likelihood ratios divided, by {factor:.2f}: n / (n − p) or, where that "
                "was significant and larger, Pearson’s χ² / df. Intervals used Student’s t.",
                factor=model.fit.factor,
            )


def count_methods(model: FittedModel[Any], is_dispersed: bool) -> Iterator[Text]:
    if is_dispersed:
        yield msg("{outcome} was modelled by negative binomial regression.", outcome=model.outcome.title)
    else:
        yield msg("{outcome} was modelled by Poisson regression.", outcome=model.outcome.title)
    if model.spec.distribution is None:
        yield msg("The negative binomial model replaced Poisson’s whenever its dispersion was estimated above zero.")
    yield from offset_methods(model)


def offset_methods(model: FittedModel[Any]) -> Iterator[Text]:
    if name := model.spec.person_time:
        yield msg("The logarithm of the person-time ({name}) was the offset.", name=model.design.sample[name].title)


def is_overdispersed(model: FittedModel[CountFit]) -> bool:
    """Of a Poisson model, by the likelihood ratio of α. Zero is at the edge of its range, which halves p."""
    return Test(with_dispersion(model.fit).gain, 1).p / 2 < DISPERSION_LEVEL


def excess_zeros(model: FittedModel[CountFit]) -> tuple[float, float] | None:
    """The zeros observed and expected, where the gap is beyond chance and matters."""
    observed, expected, z = model.fit.zeros
    return (observed, expected) if z > Z95 and observed - expected > TRIVIAL_EXCESS * model.fit.n else None


def overdispersion_notice(remedy: Action, *, is_allowed_for: bool = False) -> Notice:
    finding = msg("The counts vary more than Poisson’s model allows (overdispersion).")
    if is_allowed_for:
        return Notice(
            "overdispersion", finding, msg("Intervals and tests use robust standard errors."), "info", (remedy,)
        )
    return Notice(
        "overdispersion", finding, msg("Intervals are too narrow, and p-values too small."), "problem", (remedy,)
    )


COUNT = CountFamily()
