"""The linear mixed model."""

from collections.abc import Iterable, Iterator
from types import MappingProxyType

from analysis.core.errors import Refusal
from analysis.core.options import changed
from analysis.core.text import Text, msg
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.design.schedule import read_schedule
from analysis.estimators.algebra import Floats
from analysis.estimators.mixed.linear import LinearMixedModel
from analysis.estimators.mixed.serial import Series
from analysis.models.families.responses import MeasuredFamily
from analysis.models.family import MIXED_TWINS
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames
from analysis.models.random_part import (
    RandomPart,
    random_formula,
    random_methods,
    random_terms,
    read_random,
    require_estimable,
)
from analysis.models.spec import ModelSpec


class MixedFamily(MeasuredFamily[MixedFit]):
    analysis = "mixed"
    keys = frozenset({"random", "method", "log_outcome", "residuals", "time"})
    choices = MappingProxyType({"method": ("reml", "ml")})
    twins = MIXED_TWINS

    def uses(self, spec: ModelSpec, key: str) -> bool:
        return spec.residuals == "ar1" if key == "time" else True

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> MixedFit:
        x, y, parts = design.matrix, outcome.values, read_random(design.sample, spec)
        require_estimable(parts, x, y, outcome, with_residual=True)
        series, step = _series(design.sample, spec.time, parts) if spec.residuals == "ar1" else (None, "")
        problem = LinearMixedModel(x, y, reml=spec.method != "ml", series=series)
        fit = problem.fit([part.grouping for part in parts])
        return MixedFit(
            coefficients=fit.coefficients,
            covariance=fit.covariance,
            loglik=fit.log_likelihood,
            n=len(y),
            rank=x.shape[1],
            nuisance=fit.parameter_count - x.shape[1],
            comparable=spec.method == "ml",
            converged=fit.converged,
            degrees=fit.satterthwaite,
            x=x,
            y=y,
            parts=parts,
            components=fit.components,
            residual_variance=fit.sigma**2,
            log_sigma_error=fit.log_sigma_error,
            serial=None if fit.serial is None else (step, fit.serial),
            refit=problem.log_likelihood,
        )

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        return changed(spec, method="ml")

    def r_command(self, model: FittedModel[MixedFit], r: RNames) -> RCommand | None:
        if model.spec.residuals == "ar1":
            return _lme(model, r)
        formula = f"{r.response} ~ {r.terms} + {random_formula(model.fit.parts, r)}"
        return RCommand(
            f"fit <- lmerTest::lmer({formula}, data = d, REML = {str(model.spec.method != 'ml').upper()},\n"
            '  control = lme4::lmerControl(optimizer = "bobyqa", optCtrl = list(rhoend = 1e-10)))',
            estimates="lme4::fixef(fit)",
            df="function(contrast) lmerTest::contest1D(fit, contrast)$df",
            tolerance=CLOSE,
        )

    def title(self, model: FittedModel[MixedFit]) -> Text:
        return msg("Linear mixed model: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[MixedFit]) -> Iterable[Text]:
        return *super().facts(model), *(part.groups.summary() for part in model.fit.parts)

    def methods(self, model: FittedModel[MixedFit]) -> Iterator[Text]:
        if model.spec.method == "ml":
            yield msg("A linear mixed model was fitted by maximum likelihood.")
        else:
            yield msg("A linear mixed model was fitted by restricted maximum likelihood (REML).")
        if model.spec.log_outcome:
            yield msg("The outcome was the natural logarithm of {outcome}.", outcome=model.outcome.title)
        yield from random_methods(model.fit.parts)
        if model.fit.serial:
            yield msg(
                "A group’s residuals followed a first-order autoregression in {time}.",
                time=model.design.sample[model.spec.time].title,
            )
        yield msg("Tests and intervals of fixed effects used Satterthwaite’s degrees of freedom.")


MIXED = MixedFamily()


def _lme(model: FittedModel[MixedFit], r: RNames) -> RCommand | None:
    (part, *others), spec = model.fit.parts, model.spec
    if others:
        return None
    times, group = read_schedule(model.design.sample, spec.time, part.groups).times, r.groups(part.groups)
    effects = random_terms(part, r)
    return RCommand(
        f'fit <- nlme::lme({r.response} ~ {r.terms}, data = d, method = "{(spec.method or "reml").upper()}",\n'
        f"  random = list({group} = nlme::{'pdSymm' if part.asked.correlated else 'pdDiag'}(~ {effects})),\n"
        f"  correlation = nlme::{'corCAR1' if (times % 1).any() else 'corAR1'}(form = ~ {r.numbers('steps', times)}),\n"
        '  control = nlme::lmeControl(opt = "optim", msMaxIter = 500, returnObject = TRUE))',
        estimates="nlme::fixef(fit)",
        df=None,
        tolerance=10 * CLOSE,
        caveat=msg("nlme has no Satterthwaite’s degrees of freedom, so they are Clinistat’s."),
    )


def _series(sample: Sample, time: str, parts: list[RandomPart]) -> tuple[Series, Text]:
    """The rows of each of the smallest groups, and the time over which their correlation falls to ρ."""
    groups = max((part.groups for part in parts), key=len)
    if not all(groups.is_constant(part.groups.codes) for part in parts):
        raise Refusal(msg("Residuals can correlate over time only if the groupings are nested, not crossed."))
    if groups.sizes.max() < 3:
        raise Refusal(msg("Residuals that correlate over time need groups of three rows or more."))
    schedule = read_schedule(sample, time, groups)
    return Series(groups.codes, schedule.times), schedule.step
