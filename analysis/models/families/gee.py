"""Generalised estimating equations: population-averaged effects with cluster-robust errors."""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, msg
from analysis.data.table import Kind
from analysis.design.groups import Clusters, read_groups, require_several
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.design.schedule import Schedule, read_schedule
from analysis.estimators.algebra import Floats
from analysis.estimators.counts import CountFit, Poisson
from analysis.estimators.fit import Fit
from analysis.estimators.gee import GeeFit, fit_gee
from analysis.estimators.least_squares import fit_least_squares
from analysis.models.families.count import CountedFamily, offset_methods
from analysis.models.families.responses import MeasuredFamily, RiskFamily
from analysis.models.family import GEE_TWINS, Family
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames, r_offset
from analysis.models.spec import ModelSpec
from analysis.models.start import Start, count_start, logistic_start, whole_start

STRUCTURES = {"exchangeable": msg("exchangeable"), "ar1": msg("autoregressive"), "independence": msg("independent")}
POPULATION_AVERAGED = msg(
    "These odds ratios are population-averaged: they compare the risks of whole populations. They lie closer to 1 "
    "than the subject-specific ones of a mixed model. Standard errors are robust."
)


@dataclass(frozen=True, eq=False, kw_only=True)
class ClusteredFit(Fit):
    groups: Clusters
    working: GeeFit
    schedule: Schedule | None


class GeeFamily(Family[ClusteredFit]):
    analysis = "gee"
    twins = GEE_TWINS
    keys = frozenset({"cluster", "correlation", "time", "correction"})
    logistic: bool
    r_family: str
    estimation: Message

    def uses(self, spec: ModelSpec, key: str) -> bool:
        return spec.correlation == "ar1" if key == "time" else True

    @abstractmethod
    def start(self, design: Design, outcome: Outcome) -> Start: ...

    def offset(self, ordinary: Start) -> Floats | None:
        return None

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> ClusteredFit:
        ordinary = self.start(design, outcome)
        groups = read_groups(ordinary.sample, (spec.cluster,))
        _require_clusters(groups, ordinary.x)
        schedule = read_schedule(ordinary.sample, spec.time, groups) if spec.correlation == "ar1" else None
        fit = fit_gee(
            ordinary.x,
            ordinary.y,
            groups.codes,
            ordinary.fit.coefficients,
            logistic=self.logistic,
            correlation=spec.correlation,
            times=schedule.times if schedule else None,
            corrected=spec.correction != "none",
            offset=self.offset(ordinary),
        )
        return ClusteredFit(
            **ordinary.widened(fit.coefficients, fit.covariance),
            loglik=np.nan,
            working_loglik=ordinary.fit.loglik,
            comparable=False,
            degrees=fit.sandwich and fit.sandwich.of(np.eye(len(ordinary.kept))[:, ordinary.kept]),
            converged=fit.converged,
            groups=groups,
            working=fit,
            schedule=schedule,
        )

    def r_command(self, model: FittedModel[ClusteredFit], r: RNames) -> RCommand | None:
        fit, structure = model.fit, model.spec.correlation
        if fit.separated is not None:
            return None
        group, times = r.groups(fit.groups), fit.schedule and r.numbers("steps", fit.schedule.times)
        lags = f"as.matrix(dist(d${times}[rows]))" if times else "(1 - diag(length(rows)))"
        lines = [f"d <- d[order(d${group}{f', d${times}' if times else ''}), ]"]
        settings, caveat = f'corstr = "{structure}"{f", waves = {times}" if times else ""}', None
        offset = r_offset(model.spec.person_time, r)
        alpha = "0" if structure == "independence" else "fit$geese$alpha"
        if fit.working.at_limit or (fit.schedule and (np.diff(np.unique(fit.schedule.times)) != 1).any()):
            alpha, settings = repr(fit.working.correlation), 'corstr = "fixed", zcor = pairs'
            caveat = msg("geepack cannot bound the working correlation, nor use uneven times, so it is Clinistat’s.")
        lines.append(f"correlation <- function(rows) ({alpha})^{lags}")
        if caveat:
            each = "function(rows) correlation(rows)[lower.tri(diag(length(rows)))]"
            lines.append(f"pairs <- unlist(lapply(split(seq_len(nrow(d)), d${group}), {each}))")
        lines.append(
            f"fit <- geepack::geeglm({r.response} ~ {r.terms}{offset}, family = {self.r_family}, "
            f"data = d, id = {group},\n  {settings}, control = geepack::geese.control(epsilon = 1e-10, maxit = 100))"
        )
        command = RCommand("\n".join(lines), tolerance=CLOSE, caveat=caveat)
        if fit.degrees is None:
            return command
        corrected = f"{command.fit}\nrobust <- gee_cr2(fit, correlation)"
        return replace(command, fit=corrected, covariance="robust$covariance", df="robust$df")

    def facts(self, model: FittedModel[ClusteredFit]) -> Iterable[Text]:
        return *super().facts(model), model.fit.groups.summary()

    def methods(self, model: FittedModel[ClusteredFit]) -> Iterator[Text]:
        yield self.estimation
        yield msg(
            "Rows were clustered by {group}, with an {structure} working correlation and robust standard errors.",
            group=model.fit.groups.title,
            structure=STRUCTURES[model.spec.correlation],
        )
        if model.fit.degrees is not None:
            yield msg(
                "The sandwich was Bell and McCaffrey’s bias-reduced one, with Satterthwaite’s degrees of freedom."
            )


class LinearGee(GeeFamily, MeasuredFamily[ClusteredFit]):
    logistic = False
    r_family = "gaussian"
    estimation = msg("Differences in means were estimated by generalised estimating equations.")

    def start(self, design: Design, outcome: Outcome) -> Start:
        return whole_start(design, outcome, fit_least_squares(design.matrix, outcome.values, None, design.gram))

    def title(self, model: FittedModel[ClusteredFit]) -> Text:
        return msg("Linear GEE: {outcome}", outcome=model.outcome.title)


class LogisticGee(GeeFamily, RiskFamily[ClusteredFit]):
    keys = GeeFamily.keys | {"event"}
    caveat = POPULATION_AVERAGED
    logistic = True
    r_family = "binomial"
    estimation = msg("Population-averaged odds ratios were estimated by generalised estimating equations.")

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        column = sample[spec.outcome]
        if spec.event is None and column.kind is Kind.CONTINUOUS and len(np.unique(column.numbers)) > 2:
            raise Refusal(
                msg(
                    "“{name}” has more than two values. If it is a measurement, say so under “The outcome is”.",
                    name=column.title,
                )
            )
        return super().outcome(sample, spec)

    def start(self, design: Design, outcome: Outcome) -> Start:
        return logistic_start(design, outcome)

    def title(self, model: FittedModel[ClusteredFit]) -> Text:
        return msg("Logistic GEE: {outcome}", outcome=model.outcome.title)


class CountGee(GeeFamily, CountedFamily[ClusteredFit]):
    keys = GeeFamily.keys | {"person_time"}
    logistic = False
    r_family = "poisson"
    estimation = msg("Rate ratios were estimated by generalised estimating equations, with Poisson’s variance.")

    def start(self, design: Design, outcome: Outcome) -> Start:
        return count_start(design, outcome)

    def offset(self, ordinary: Start) -> Floats:
        assert isinstance(ordinary.fit, CountFit) and isinstance(ordinary.fit.likelihood, Poisson)
        return ordinary.fit.likelihood.offset

    def title(self, model: FittedModel[ClusteredFit]) -> Text:
        return msg("Poisson GEE: {outcome}", outcome=model.outcome.title)

    def methods(self, model: FittedModel[ClusteredFit]) -> Iterator[Text]:
        yield from (*super().methods(model), *offset_methods(model))


GEE_LINEAR, GEE_LOGISTIC, GEE_COUNT = LinearGee(), LogisticGee(), CountGee()


def _require_clusters(groups: Clusters, x: np.ndarray) -> None:
    require_several(groups)
    if groups.sizes.max() == 1:
        raise Refusal(msg("“{name}” differs in every row, so it groups nothing.", name=groups.title))
    if len(groups) <= x.shape[1]:
        raise Refusal(
            msg(
                "Robust errors need more groups than coefficients, but “{name}” has {groups} groups for {count} "
                "coefficients. Use a mixed model, or fewer terms.",
                name=groups.title,
                groups=len(groups),
                count=x.shape[1],
            )
        )
