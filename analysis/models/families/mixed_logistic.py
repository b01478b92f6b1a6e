"""Mixed logistic regression."""

from collections.abc import Iterable, Iterator, Sequence
from types import MappingProxyType

from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.estimators.algebra import Floats
from analysis.estimators.mixed.logistic import fit_logistic_mixed
from analysis.estimators.mixed.structure import Grouping
from analysis.models.families.responses import YesNoFamily
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import LOGISTIC_VARIANCE, MixedFit
from analysis.models.outcome import Outcome
from analysis.models.random_part import random_methods, read_random, require_estimable
from analysis.models.spec import ModelSpec
from analysis.models.start import logistic_start

SUBJECT_SPECIFIC = msg(
    "These odds ratios are subject-specific: they compare rows within one group, or groups with the same random "
    "effect. They lie further from 1 than population-averaged ones (GEE). Risks are those of a typical group."
)


class MixedLogisticFamily(YesNoFamily[MixedFit]):
    analysis = "mixed_logistic"
    keys = frozenset({"event", "random"})
    twins = MappingProxyType({"continuous": "mixed"})
    caveat = SUBJECT_SPECIFIC

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> MixedFit:
        ordinary = logistic_start(design, outcome)
        x, y, parts = ordinary.x, ordinary.y, read_random(ordinary.sample, spec)
        require_estimable(parts, x, y, outcome, with_residual=False)
        fit = fit_logistic_mixed(x, y, [part.grouping for part in parts], ordinary.fit.coefficients)

        def refit(groupings: Sequence[Grouping]) -> float:
            """With the same approximation, or the difference would measure its error too."""
            if not groupings:
                return ordinary.fit.loglik
            return fit_logistic_mixed(x, y, groupings, fit.coefficients, laplace=fit.points == 1).log_likelihood

        return MixedFit(
            **ordinary.widened(fit.coefficients, fit.covariance),
            loglik=fit.log_likelihood,
            nuisance=fit.parameter_count - x.shape[1],
            converged=fit.converged,
            x=design.matrix,
            y=outcome.values,
            parts=parts,
            components=fit.components,
            residual_variance=LOGISTIC_VARIANCE,
            points=fit.points,
            refit=refit,
        )

    def title(self, model: FittedModel[MixedFit]) -> Text:
        return msg("Mixed logistic regression: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[MixedFit]) -> Iterable[Text]:
        return *super().facts(model), *(part.groups.summary() for part in model.fit.parts)

    def methods(self, model: FittedModel[MixedFit]) -> Iterator[Text]:
        if model.fit.points == 1:
            yield msg("A mixed logistic model was fitted by maximum likelihood, with Laplace’s approximation.")
        else:
            yield msg(
                "A mixed logistic model was fitted by maximum likelihood, with {n}-point adaptive Gauss–Hermite "
                "quadrature.",
                n=model.fit.points,
            )
        yield from random_methods(model.fit.parts)
        yield msg("Odds ratios were subject-specific, with Wald intervals.")


MIXED_LOGISTIC = MixedLogisticFamily()
