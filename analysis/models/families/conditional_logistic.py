"""Conditional logistic regression, for matched sets."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from analysis.core.errors import Refusal
from analysis.core.pieces import rowwise
from analysis.core.text import Text, msg
from analysis.design.groups import Clusters, read_groups
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import EXACTLY_COLLINEAR, Floats, gram, independent_columns
from analysis.estimators.conditional import ConditionalFit
from analysis.estimators.fit import Fit, Test, widened
from analysis.estimators.grouping import centred_within
from analysis.models.families.responses import YesNoFamily
from analysis.models.family import not_converged
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import RCommand, RNames
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice

WITHIN_SETS = msg(
    "These odds ratios are conditional, like subject-specific ones: they compare rows of the same matched set. The "
    "model gives no risks."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class MatchedFit(Fit):
    sets: Clusters
    # None where no column varies within the sets.
    within: ConditionalFit | None
    # The columns that do.
    kept: np.ndarray
    # A column for each direction that matching removes.
    matched: np.ndarray


class ConditionalFamily(YesNoFamily[MatchedFit]):
    analysis = "conditional_logistic"
    keys = frozenset({"event", "strata"})
    has_intercept = False
    caveat = WITHIN_SETS

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        sets = read_groups(sample, (spec.strata,))
        events = np.bincount(sets.codes, sample.events(spec.outcome, spec.event)[0])
        concordant = (events == 0) | (events == sets.sizes)
        if concordant.all():
            raise Refusal(msg("No set of “{name}” holds both a case and a control.", name=sets.title))
        return sample.without(concordant[sets.codes], msg("a matched set with only cases or only controls"))

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> MatchedFit:
        sets = read_groups(design.sample, (spec.strata,))
        centred, kept, matched = _within_sets(design, sets)
        if kept.any():
            within = ConditionalFit(centred, outcome.values, sets.codes)
            estimates, loglik = (within.coefficients, within.covariance), within.log_likelihood
            undetermined = np.hstack([matched, np.eye(len(kept))[:, kept] @ within.undetermined])
        else:
            within, estimates, undetermined = None, (np.zeros(0), np.zeros((0, 0))), matched
            events = np.bincount(sets.codes, outcome.values)
            # Every choice of a set's cases is then equally likely.
            loglik = float((gammaln(events + 1) + gammaln(sets.sizes - events + 1) - gammaln(sets.sizes + 1)).sum())
        coefficients, covariance = widened(*estimates, kept)
        return MatchedFit(
            coefficients=coefficients,
            covariance=covariance,
            loglik=loglik,
            n=len(centred),
            rank=int(kept.sum()),
            undetermined=undetermined,
            converged=within is None or within.converged,
            sets=sets,
            within=within,
            kept=kept,
            matched=matched,
        )

    def ratio_tests(self, model: FittedModel[MatchedFit], dropped: Sequence[NDArray[np.intp]]) -> list[Test]:
        return [_ratio_test(model.fit, columns) for columns in dropped]

    def r_command(self, model: FittedModel[MatchedFit], r: RNames) -> RCommand:
        formula = f"{r.response} ~ {r.terms} + strata({r.groups(model.fit.sets)})"
        return RCommand(
            f"library(survival)\nfit <- clogit({formula}, data = d, eps = 1e-11, iter.max = 100)",
            has_intercept=False,
            drops_aliases=True,
        )

    def title(self, model: FittedModel[MatchedFit]) -> Text:
        return msg("Conditional logistic regression: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[MatchedFit]) -> Iterable[Text]:
        return *super().facts(model), model.fit.sets.summary()

    def methods(self, model: FittedModel[MatchedFit]) -> Iterator[Text]:
        yield msg(
            "Odds ratios were estimated by conditional logistic regression within the sets of {name}, with the exact "
            "conditional likelihood and Wald intervals.",
            name=model.fit.sets.title,
        )

    def notices(self, model: FittedModel[MatchedFit]) -> Iterator[Notice]:
        design, fit = model.design, model.fit
        if fit.within and (diverging := design.terms_of(np.flatnonzero(fit.kept)[fit.within.undetermined.any(axis=1)])):
            finding = msg(
                "Separation: in the sets where {terms} differs, it tells cases from controls without error.",
                terms=list(map(design.term_title, diverging)),
            )
            why = msg(
                "The likelihood keeps rising as these odds ratios go to zero or infinity, so they have no estimate."
            )
            yield Notice("separation", finding, why, "problem")
        elif not fit.converged:
            yield not_converged()


def _within_sets(design: Design, sets: Clusters) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns that matching leaves, centred within sets; which they are; and the directions that it removes."""
    centred = centred_within(design.matrix, sets.codes)
    cross = gram(centred)
    varies = cross.diagonal() > EXACTLY_COLLINEAR * design.gram.diagonal()
    kept, matched = independent_columns(cross * np.outer(varies, varies))
    return rowwise(lambda rows: rows[:, kept], centred), kept, matched


def _ratio_test(fit: MatchedFit, columns: np.ndarray) -> Test:
    """Of the combinations of these columns' coefficients that matching leaves estimable."""
    removed = fit.matched[columns]
    removed = removed / np.maximum(np.abs(removed).max(axis=0), np.finfo(float).tiny)
    estimable = independent_columns(removed @ removed.T)[1].T
    if not len(estimable) or fit.within is None:
        return Test(np.nan, 0)
    contrasts = np.zeros((len(estimable), len(fit.kept)))
    contrasts[:, columns] = estimable
    reduced = fit.within.log_likelihood_without(contrasts[:, fit.kept])
    return Test(max(2 * (fit.loglik - reduced), 0), len(contrasts))


CONDITIONAL_LOGISTIC = ConditionalFamily()
