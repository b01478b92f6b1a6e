"""Proportional-odds regression, for ordered grades."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_expit

from analysis.core.text import Text, msg
from analysis.design.matrix import Design, Profile
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.likelihood import LikelihoodFit, fit_likelihood
from analysis.estimators.links import LOGIT
from analysis.estimators.ordinal import Ordinal, cut_shifts
from analysis.models.categories import Grades, Share, read_grades
from analysis.models.families.likelihood import SharesFamily
from analysis.models.family import ERROR_KEYS, ORDINARY
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import RCommand, RNames
from analysis.models.separation import cells_without
from analysis.models.spec import ModelSpec


class OrdinalFamily(SharesFamily[LikelihoodFit]):
    analysis = "ordinal"
    twins = ORDINARY
    keys = ERROR_KEYS | {"weights"}

    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return Grades

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_grades(sample, spec)

    def maximum(self, x: Floats, weights: Floats, outcome: Grades, spec: ModelSpec) -> LikelihoodFit:
        grades = len(outcome.column.levels)
        fit = fit_likelihood(Ordinal.of(x, weights, outcome.codes, grades))
        return replace(fit, rank=fit.rank - (grades - 2), nuisance=grades - 2)

    def predict(self, model: FittedModel[LikelihoodFit], profile: Profile, count: int) -> tuple[Floats, Floats]:
        assert isinstance(model.outcome, Share)
        rows, band = model.rows(profile, count), model.outcome.categories
        (first, its_slopes), (last, slopes) = (_reaching(model, rows, grade) for grade in (band.start, band.stop))
        return first - last, its_slopes - slopes

    def row_likelihood(
        self, model: FittedModel[LikelihoodFit], parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        """The gap between a row's two cuts adds the same to every candidate."""
        shifts, y = cut_shifts(parameters[len(model.coefficients) :]), model.outcome.values.astype(np.intp)
        return lambda rows, predictors: (
            log_expit(predictors[0] + shifts[y[rows]]) + log_expit(-predictors[0] - shifts[y[rows] + 1])
        )

    def causes(self, design: Design, outcome: Grades) -> Iterator[Text]:
        for grade in (0, len(outcome.titles) - 1):
            for where in cells_without(design, outcome.values != grade):
                yield msg("Every row with {where} has the grade “{grade}”.", where=where, grade=outcome.titles[grade])

    def r_command(self, model: FittedModel[LikelihoodFit], r: RNames) -> RCommand:
        return RCommand(
            f"fit <- ordinal::clm({r.response} ~ {r.terms}, data = d, control = list(gradTol = 1e-9, tol = 1e-16))\n"
            "slopes_first <- c(seq_along(fit$beta) + length(fit$alpha), seq_along(fit$alpha))",
            estimates="coef(fit)[slopes_first]",
            has_intercept=False,
            covariance="vcov(fit)[slopes_first, slopes_first]",
            scores="sandwich::estfun(fit)[, slopes_first]",
            term_test="Chisq",
        )

    def title(self, model: FittedModel[LikelihoodFit]) -> Text:
        return msg("Ordinal regression: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[LikelihoodFit]) -> Iterator[Text]:
        assert isinstance(model.outcome, Grades)
        yield msg(
            "{outcome} ({order}) was modelled by proportional-odds logistic regression; odds ratios are those of a "
            "higher grade, with Wald 95% intervals.",
            outcome=model.outcome.title,
            order=model.outcome.order,
        )


def at_cut(model: FittedModel[LikelihoodFit], rows: Floats, grade: int) -> Floats:
    """The logit of this grade or a higher one, as contrasts over all the parameters."""
    return np.hstack([rows, np.tile(np.arange(model.fit.nuisance) == grade - 2, (len(rows), 1))])


def _reaching(model: FittedModel[LikelihoodFit], rows: Floats, grade: int) -> tuple[Floats, Floats]:
    """The chance of this grade or a higher one, and its Jacobian."""
    contrasts = at_cut(model, rows, grade)
    if not 0 < grade < model.fit.nuisance + 2:
        return np.full(len(rows), float(grade == 0)), np.zeros_like(contrasts)
    logits = model.values(contrasts)
    return LOGIT.risk(logits), contrasts * LOGIT.slope(logits)[:, None]


ORDINAL = OrdinalFamily()
