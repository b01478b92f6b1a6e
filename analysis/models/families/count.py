"""Poisson and negative binomial regression, for counts and rates."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from analysis.core.options import changed
from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import CountFit, fit_poisson, with_dispersion
from analysis.estimators.fit import Test
from analysis.models.counted import Count, Rate, read_count, rows_with_time
from analysis.models.families.likelihood import LikelihoodFamily
from analysis.models.family import ERROR_KEYS, Family, Fitted
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.separation import pure_cells
from analysis.models.spec import ModelSpec

DISPERSION_LEVEL = 0.05


class CountedFamily(Family[Fitted]):
    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return Rate if spec.person_time else Count

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        return rows_with_time(sample, spec)

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_count(sample, spec)


class CountFamily(CountedFamily[CountFit], LikelihoodFamily[CountFit]):
    analysis = "count"
    keys = ERROR_KEYS | {"person_time", "distribution", "weights"}

    def maximum(self, x: Floats, weights: Floats, outcome: Count, spec: ModelSpec) -> CountFit:
        """Left to the data, α is always estimated: a test of it would let a mild overdispersion through."""
        fit = fit_poisson(x, outcome.values, weights, np.log(outcome.times))
        if spec.distribution == "poisson":
            return fit
        return replace(with_dispersion(fit), nuisance=1) if spec.distribution else with_dispersion(fit)

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        return changed(spec, distribution=spec.distribution or "negative_binomial")

    def working(self, design: Design, outcome: Outcome, fit: CountFit) -> tuple[Floats, Floats]:
        shrinking = 1 / (1 + fit.alpha * fit.means)
        return (outcome.values - fit.means) * shrinking, fit.means * shrinking

    def bread(self, fit: CountFit) -> Floats:
        return fit.covariance

    def dispersion(self, model: FittedModel[CountFit]) -> Test | None:
        fit, weights = model.fit, model.design.sample.frequencies * (model.fit.means > 0)
        df = round(weights.sum()) - int(np.count_nonzero(fit.covariance.diagonal()))
        squares = (model.outcome.values - fit.means) ** 2 / np.where(fit.means > 0, fit.variances, 1)
        return Test(float(weights @ squares), df) if df > 0 else None

    def needs_robust_errors(self, model: FittedModel[CountFit]) -> bool:
        return model.spec.distribution == "poisson" and is_overdispersed(model)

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

    def causes(self, design: Design, outcome: Count) -> Iterable[Text]:
        return pure_cells(design, outcome.values, full=False)

    def title(self, model: FittedModel[CountFit]) -> Text:
        if model.fit.nuisance:
            return msg("Negative binomial regression: {outcome}", outcome=model.outcome.title)
        return msg("Poisson regression: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[CountFit]) -> Iterator[Text]:
        if model.fit.nuisance:
            yield msg("{outcome} was modelled by negative binomial regression.", outcome=model.outcome.title)
        else:
            yield msg("{outcome} was modelled by Poisson regression.", outcome=model.outcome.title)
        if model.spec.distribution is None:
            yield msg(
                "The negative binomial model replaced Poisson’s whenever its dispersion was estimated above zero."
            )
        yield from offset_methods(model)


def offset_methods(model: FittedModel[Any]) -> Iterator[Text]:
    if name := model.spec.person_time:
        yield msg("The logarithm of the person-time ({name}) was the offset.", name=model.design.sample[name].title)


def is_overdispersed(model: FittedModel[CountFit]) -> bool:
    """Of a Poisson model, by the likelihood ratio of α. Zero is at the edge of its range, which halves p."""
    return Test(with_dispersion(model.fit).gain, 1).p / 2 < DISPERSION_LEVEL


COUNT = CountFamily()
