"""Mixed logistic regression."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from analysis.core.text import Text, joined, msg
from analysis.design.groups import Clusters
from analysis.design.matrix import Design, Profile
from analysis.estimators.algebra import Floats
from analysis.estimators.mixed.between_within import BetweenWithin, between_within
from analysis.estimators.mixed.logistic import fit_logistic_mixed
from analysis.estimators.mixed.marginal import marginal_risks
from analysis.estimators.mixed.structure import Grouping
from analysis.models.families.responses import RiskFamily
from analysis.models.family import MIXED_TWINS
from analysis.models.fitted import Estimates, FittedModel
from analysis.models.mixed_fit import LOGISTIC_VARIANCE, MixedFit
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, OWN_DF, RCommand, RNames, glmer_command
from analysis.models.random_part import random_formula, random_methods, random_terms, read_random, require_estimable
from analysis.models.spec import ModelSpec
from analysis.models.start import logistic_start

SUBJECT_SPECIFIC = msg(
    "These odds ratios are subject-specific: they compare rows within one group, or groups with the same random "
    "effect. They lie further from 1 than population-averaged ones (GEE). Risks are averaged over the groups."
)


class MixedLogisticFamily(RiskFamily[MixedFit]):
    analysis = "mixed_logistic"
    keys = frozenset({"event", "random", "trials", "weights"})
    twins = MIXED_TWINS
    caveat = SUBJECT_SPECIFIC

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> MixedFit:
        """The entries of each grouping's covariance follow the coefficients, since risks depend on them."""
        ordinary = logistic_start(design, outcome)
        x, y, weights, parts = ordinary.x, ordinary.y, ordinary.sample.weights, read_random(ordinary.sample, spec)
        require_estimable(parts, x, y, outcome, with_residual=False)
        groupings = [part.grouping for part in parts]
        fit = fit_logistic_mixed(x, y, groupings, ordinary.fit.coefficients, weights=weights)

        def refit(others: Sequence[Grouping]) -> float:
            """With the same approximation, or the difference would measure its error too."""
            if not others:
                return ordinary.fit.loglik
            return fit_logistic_mixed(x, y, others, fit.coefficients, fit.points == 1, weights).log_likelihood

        parameters = np.concatenate([fit.coefficients, *(each.covariance.ravel() for each in fit.components)])
        fields = ordinary.widened(parameters, fit.joint_covariance)
        df = np.full(len(fields["coefficients"]), np.inf)
        df[np.flatnonzero(ordinary.kept)] = between_within(x, groupings, fields["n"])
        return MixedFit(
            **fields,
            loglik=fit.log_likelihood,
            nuisance=fit.parameter_count - x.shape[1],
            converged=fit.converged,
            degrees=BetweenWithin(df, fields["covariance"]),
            x=design.matrix if ordinary.separated is None else design.matrix[~ordinary.separated],
            y=y,
            weights=weights,
            parts=parts,
            components=fit.components,
            residual_variance=LOGISTIC_VARIANCE,
            points=fit.points,
            refit=refit,
        )

    def predict(self, model: FittedModel[MixedFit], profile: Profile, count: int) -> tuple[Floats, Floats]:
        """Averaged over the random effects."""
        rows, width = model.rows(profile, count), len(model.coefficients)
        zs = (part.z_at(profile, count) for part in model.fit.parts)
        products = np.hstack([(z[:, :, None] * z[:, None]).reshape(count, -1) for z in zs])
        risks, slopes, by_variance = marginal_risks(model.values(rows), products @ model.fit.coefficients[width:])
        return risks, np.hstack([rows * slopes[:, None], products * by_variance[:, None]])

    def patient(self, model: FittedModel[MixedFit], profile: Profile) -> Estimates:
        return model.as_logits(*self.predict(model, profile, 1))

    def r_command(self, model: FittedModel[MixedFit], r: RNames) -> RCommand | None:
        fit = model.fit
        if fit.separated is not None:
            return None
        part = fit.parts[0]
        if fit.points == 1 or len(part.numbers) == 1:
            formula = f"{r.response} ~ {r.terms} + {random_formula(fit.parts, r)}"
            return glmer_command(formula, "binomial", min(fit.points, 25))
        size = len(part.numbers)
        free = f"lower.tri(diag({size}), diag = TRUE)" if part.asked.correlated else f"diag({size}) > 0"
        own = msg("With random slopes, glmer has only Laplace’s approximation, which can be far off: it is not used.")
        return RCommand(
            f"fit <- grid_logistic(d${r.response}, model.matrix(~ {r.terms}, d),\n"
            f"  model.matrix(~ {random_terms(part, r)}, d), d${r.groups(part.groups)}, free = {free})",
            covariance="fit$covariance",
            df=None,
            tolerance=10 * CLOSE,
            caveat=joined(" ", (OWN_DF, own)),
        )

    def title(self, model: FittedModel[MixedFit]) -> Text:
        return msg("Mixed logistic regression: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[MixedFit]) -> Iterable[Text]:
        return *super().facts(model), *(_summary(part.groups) for part in model.fit.parts)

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
        yield msg("Odds ratios were subject-specific, with t intervals on between-within degrees of freedom.")
        yield msg("Risks were averaged over the random effects.")


def _summary(groups: Clusters) -> Text:
    if groups.sample.weights is None:
        return groups.summary()
    sizes = np.bincount(groups.codes, groups.sample.weights)
    said = {"name": groups.title, "n": len(groups), "low": round(sizes.min()), "high": round(sizes.max())}
    return msg("{name}: {n} groups of {low} to {high} patients.", **said)


MIXED_LOGISTIC = MixedLogisticFamily()
