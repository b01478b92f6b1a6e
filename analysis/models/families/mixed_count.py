"""Counts and rates with a random intercept."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import Text, joined, msg
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import CountFit, Poisson, with_dispersion
from analysis.estimators.mixed.between_within import BetweenWithin, between_within
from analysis.estimators.mixed.counts import fit_count_mixed
from analysis.estimators.mixed.structure import Grouping
from analysis.models.families.count import CountedFamily, count_methods
from analysis.models.family import MIXED_TWINS
from analysis.models.fitted import Estimates, FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, OWN_DF, RCommand, RNames, glmer_command, r_offset
from analysis.models.random_part import random_formula, random_methods, read_random, require_estimable
from analysis.models.spec import ModelSpec
from analysis.models.start import count_start


@dataclass(frozen=True, eq=False, kw_only=True)
class MixedCountFit(MixedFit):
    alpha: float


class MixedCountFamily(CountedFamily[MixedCountFit]):
    analysis = "mixed_count"
    twins = MIXED_TWINS
    takes_several_groupings = False
    keys = frozenset({"person_time", "distribution", "random", "weights"})

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        return changed(spec, distribution=spec.distribution or "negative_binomial")

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> MixedCountFit:
        """τ² follows the coefficients, since mean counts depend on it."""
        ordinary = count_start(design, outcome)
        poisson, parts = ordinary.fit, read_random(ordinary.sample, spec)
        assert isinstance(poisson, CountFit) and isinstance(poisson.likelihood, Poisson)
        if len(parts) > 1 or parts[0].slopes:
            raise Refusal(msg("For counts, one grouping can differ, and only in level. For more, use GEE."))
        require_estimable(parts, ordinary.x, ordinary.y, outcome, with_residual=False)
        dispersed, grouping = spec.distribution != "poisson", parts[0].grouping
        fit, alpha = fit_count_mixed(poisson.likelihood, grouping, poisson.coefficients, dispersed)

        def refit(others: Sequence[Grouping]) -> float:
            return (with_dispersion(poisson) if dispersed else poisson).loglik

        fields = ordinary.widened(np.append(fit.coefficients, fit.components[0].covariance), fit.joint_covariance)
        df = np.full(len(fields["coefficients"]), np.inf)
        df[np.flatnonzero(ordinary.kept)] = between_within(ordinary.x, [grouping], fields["n"])
        return MixedCountFit(
            **fields,
            loglik=fit.log_likelihood,
            nuisance=1 + (alpha > 0 or spec.distribution == "negative_binomial"),
            converged=fit.converged,
            degrees=BetweenWithin(df, fields["covariance"]),
            x=design.matrix if ordinary.separated is None else design.matrix[~ordinary.separated],
            y=ordinary.y,
            weights=ordinary.sample.weights,
            parts=parts,
            components=fit.components,
            residual_variance=np.nan,
            points=fit.points,
            refit=refit,
            alpha=alpha,
        )

    def patient(self, model: FittedModel[MixedCountFit], profile: Profile) -> Estimates:
        return model.wald(_averaged(model.design.rows(profile)))

    def predict(self, model: FittedModel[MixedCountFit], profile: Profile, count: int) -> tuple[Floats, Floats]:
        rows = _averaged(model.rows(profile, count))
        means = model.outcome.natural(model.values(rows))
        return means, rows * means[:, None]

    def r_command(self, model: FittedModel[MixedCountFit], r: RNames) -> RCommand | None:
        fit = model.fit
        if fit.separated is not None:
            return None
        offset = r_offset(model.spec.person_time, r)
        family = f"MASS::negative.binomial({1 / fit.alpha:.10g})" if fit.alpha else "poisson"
        dispersion = msg("glmer cannot estimate the dispersion with quadrature, so it is Clinistat’s.")
        command = glmer_command(f"{r.response} ~ {r.terms}{offset} + {random_formula(fit.parts, r)}", family, 25)
        return (
            replace(command, tolerance=50 * CLOSE, caveat=joined(" ", (OWN_DF, dispersion))) if fit.alpha else command
        )

    def title(self, model: FittedModel[MixedCountFit]) -> Text:
        if model.fit.nuisance > 1:
            return msg("Mixed negative binomial regression: {outcome}", outcome=model.outcome.title)
        return msg("Mixed Poisson regression: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[MixedCountFit]) -> Iterable[Text]:
        return *super().facts(model), model.fit.parts[0].groups.summary()

    def methods(self, model: FittedModel[MixedCountFit]) -> Iterator[Text]:
        yield from count_methods(model, model.fit.nuisance > 1)
        yield from random_methods(model.fit.parts)
        yield msg(
            "The likelihood was integrated by {n}-point adaptive Gauss–Hermite quadrature. Rate ratios had t intervals "
            "on between-within degrees of freedom, and rates were averaged over the groups.",
            n=model.fit.points,
        )


def _averaged(rows: Floats) -> Floats:
    """Over a normal intercept, the mean count's logarithm gains τ²/2."""
    return np.column_stack([rows, np.full(len(rows), 0.5)])


MIXED_COUNT = MixedCountFamily()
