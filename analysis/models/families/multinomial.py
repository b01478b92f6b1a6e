"""Multinomial logistic regression, for categories without an order."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Text, msg
from analysis.design.matrix import MOST_COLUMNS, Design, Profile
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.likelihood import LikelihoodFit, fit_likelihood
from analysis.estimators.multinomial import Multinomial, shares_of
from analysis.models.categories import Share, Unordered, read_unordered
from analysis.models.families.likelihood import SharesFamily
from analysis.models.family import ERROR_KEYS, ORDINARY
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames
from analysis.models.separation import cells_without
from analysis.models.spec import ModelSpec


class MultinomialFamily(SharesFamily[LikelihoodFit]):
    analysis = "multinomial"
    twins = ORDINARY
    keys = ERROR_KEYS | {"base", "weights"}

    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return Unordered

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_unordered(sample, spec)

    def maximum(self, x: Floats, weights: Floats, outcome: Unordered, spec: ModelSpec) -> LikelihoodFit:
        equations = len(outcome.others)
        if equations * x.shape[1] > MOST_COLUMNS:
            raise Refusal(
                msg(
                    "This model needs {n} coefficients, and the limit is {limit}. Merge categories, or drop terms.",
                    n=equations * x.shape[1],
                    limit=MOST_COLUMNS,
                )
            )
        likelihood = Multinomial.of(x, weights, outcome.ranks[outcome.codes], equations + 1)
        return replace(fit_likelihood(likelihood), equations=equations)

    def predict(self, model: FittedModel[LikelihoodFit], profile: Profile, count: int) -> tuple[Floats, Floats]:
        assert isinstance(model.outcome, Share)
        rows = model.rows(profile, count)
        logits = model.fit.coefficients.reshape(model.fit.equations, -1) @ rows.T
        if model.fit.undetermined is not None:
            logits = model.values(model.in_every_equation(rows)).reshape(-1, count)
        shares, own = shares_of(np.vstack([np.zeros(count), logits])), model.outcome.categories.start
        slopes = shares[own] * ((np.arange(len(shares)) == own)[:, None] - shares)
        return shares[own], (slopes[1:, None] * rows.T).reshape(-1, count).T

    def row_likelihood(
        self, model: FittedModel[LikelihoodFit], parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        assert isinstance(model.outcome, Unordered)
        y = model.outcome.ranks[model.outcome.codes]

        def logliks(rows: NDArray[np.intp], predictors: Floats) -> Floats:
            shares = shares_of(np.concatenate([np.zeros_like(predictors[:1]), predictors]))
            return np.log(np.take_along_axis(shares, y[rows][None, None], axis=0)[0])

        return logliks

    def causes(self, design: Design, outcome: Unordered) -> Iterator[Text]:
        for level, title in enumerate(outcome.titles):
            for where in cells_without(design, outcome.values == level):
                yield msg("No row with {where} is in the category “{level}”.", where=where, level=title)

    def r_command(self, model: FittedModel[LikelihoodFit], r: RNames) -> RCommand:
        return RCommand(
            f"fit <- nnet::multinom({r.response} ~ {r.terms}, data = d, Hess = TRUE,\n"
            "  reltol = 1e-15, maxit = 10000, MaxNWts = 10000, trace = FALSE)",
            estimates="c(t(coef(fit)))",
            covariance="solve(fit$Hessian, tol = 0)",
            scores=f"category_scores(fit, model.matrix(~ {r.terms}, d))",
            tolerance=CLOSE,
        )

    def title(self, model: FittedModel[LikelihoodFit]) -> Text:
        return msg("Multinomial regression: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[LikelihoodFit]) -> Iterator[Text]:
        assert isinstance(model.outcome, Unordered)
        yield msg(
            "{outcome} was modelled by multinomial logistic regression against “{reference}”, with Wald 95% intervals. "
            "Each term was tested across all the categories.",
            outcome=model.outcome.title,
            reference=model.outcome.titles[model.outcome.reference],
        )


MULTINOMIAL = MultinomialFamily()
