"""Proportional hazards: Cox's model, cause-specific or not, and Fine and Gray's."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Text, joined, msg, plural
from analysis.data.table import Table
from analysis.design.matrix import Design, Profile
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.estimators.survival.accuracy import performance
from analysis.estimators.survival.concordance import Concordance
from analysis.estimators.survival.cox import CoxFit, fit_cox, fits_without
from analysis.estimators.survival.risk_sets import RiskSets, Spells
from analysis.models.families.likelihood import is_large
from analysis.models.family import ERROR_KEYS, Family, not_converged
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.r_command import CLOSE, RCommand, RNames
from analysis.models.separation import MOST_CAUSES, pure_cells
from analysis.models.spec import ModelSpec
from analysis.models.spells import ENTRY, in_spells, onset_variables
from analysis.models.time_to_event import Hazard, SubdistributionHazard, read_follow_up, require_durations
from analysis.results.result import Notice

if TYPE_CHECKING:
    from analysis.estimators.elastic_net.path import Path

FEWEST_FOLDS = 3
CoxModel = FittedModel[CoxFit]


def hazard_of(model: CoxModel) -> Hazard:
    assert isinstance(model.outcome, Hazard)
    return model.outcome


def spells_of(model: CoxModel) -> Spells:
    return hazard_of(model).spells(model.design.sample.weights)


def is_fine_gray(spec: ModelSpec) -> bool:
    return spec.hazard == "subdistribution" and bool(spec.competing)


def spell_methods(spec: ModelSpec, sample: Sample) -> Iterator[Text]:
    if spec.entry:
        yield msg("Each row entered the risk sets at “{name}”.", name=sample[spec.entry].title)
    if spec.landmark is not None:
        yield msg(
            "A landmark was set at {time}: only patients still followed then were analysed, as they then stood.",
            time=read_follow_up(sample, spec).duration(spec.landmark),
        )
    elif spec.delayed:
        yield msg(
            "{name} was time-dependent: patients counted as unexposed until “{start}”.",
            name=sample[spec.delayed].title,
            start=sample[spec.onset].title,
        )


class CoxFamily(Family[CoxFit]):
    analysis = "cox"
    keys = ERROR_KEYS | {
        "event",
        "time",
        "entry",
        "competing",
        "strata",
        "ties",
        "hazard",
        "method",
        "weights",
        "delayed",
        "onset",
        "landmark",
    }
    choices = MappingProxyType({"method": ("ml", "firth")})
    has_intercept = False
    penalised_name = msg("Cox regression")
    performance_titles: tuple[Text, ...] = msg("Harrell’s C"), msg("Calibration slope"), msg("Somers’ Dxy")
    performance_help = msg(
        "C is the chance that, of two patients, the one whose event came first had the higher risk. A calibration "
        "slope below 1 means that the hazard ratios are too extreme."
    )

    def uses(self, spec: ModelSpec, key: str) -> bool:
        if key == "method":
            return spec.method == "firth" or not is_fine_gray(spec)
        if key == "onset":
            return bool(spec.delayed)
        if key == "hazard":
            return bool(spec.competing) or spec.hazard == "subdistribution"
        return not is_fine_gray(spec) if key == "ties" else super().uses(spec, key)

    def sample(self, table: Table, spec: ModelSpec) -> Sample:
        return self.select(table, spec, spec.model_variables(), onset_variables(table, spec))

    def rows(self, sample: Sample, spec: ModelSpec) -> Sample:
        require_durations(sample, spec)
        if spec.delayed and (spec.impute or spec.weights):
            raise Refusal(msg("An exposure that starts during follow-up takes neither imputation nor weights."))
        return in_spells(super().rows(sample, spec), spec)

    def scale(self, spec: ModelSpec) -> type[Hazard]:
        return SubdistributionHazard if is_fine_gray(spec) else Hazard

    def outcome(self, sample: Sample, spec: ModelSpec) -> Hazard:
        if spec.hazard == "subdistribution" and not spec.competing:
            raise Refusal(msg("Fine and Gray’s model needs competing events. Say which values they are."))
        if is_fine_gray(spec) and (spec.entry or ENTRY in sample.table or spec.method == "firth"):
            raise Refusal(msg("Fine and Gray’s model takes no late entry, changing exposure or Firth’s penalty."))
        return read_follow_up(sample, spec, self.scale(spec))

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> CoxFit:
        assert isinstance(outcome, Hazard)
        fit = fit_cox(
            design.matrix,
            outcome.spells(design.sample.weights),
            efron=spec.ties == "efron",
            subdistribution=is_fine_gray(spec),
            firth=spec.method == "firth",
            start=start,
        )
        return fit if outcome.owners is None else replace(fit, n=int(outcome.is_last.sum()))

    def predictors(self, model: CoxModel, profile: Profile, count: int) -> Floats:
        return np.round(self.predict(model, profile, count)[0], 11)

    def performance(self, predictors: Floats, outcome: Outcome, *weightings: Floats) -> list[Floats]:
        assert isinstance(outcome, Hazard)
        spells, lingers = outcome.spells(), isinstance(outcome, SubdistributionHazard)
        return [
            np.reshape(
                [
                    performance(row, spells, np.float64(1) * own, lingers)
                    for row, own in zip(predictors, weights, strict=True)
                ],
                (-1, 3),
            )
            for weights in weightings
        ]

    def judgement(self, how: Text, measures: Sequence[Text]) -> Text:
        area, slope, _ = measures
        return msg(
            "Judged {how}, the model had a C of {area} and a calibration slope of {slope}.",
            how=how,
            area=area,
            slope=slope,
        )

    def rank_limits(
        self, predictors: Floats, outcome: Outcome, weights: Floats, clusters: NDArray[np.integer] | None
    ) -> tuple[float, float]:
        assert isinstance(outcome, Hazard)
        sets = RiskSets(outcome.spells(weights), subdistribution=isinstance(outcome, SubdistributionHazard))
        return Concordance(predictors, sets).limits(outcome.owners if clusters is None else clusters)

    def path(
        self, design: Design, outcome: Outcome, penalised: NDArray[np.bool_], mix: float, folds: int, seed: int
    ) -> "Path":
        from analysis.estimators.elastic_net.folds import assign_folds
        from analysis.estimators.survival.lasso import hazard_path

        assert isinstance(outcome, Hazard)
        x, spells, lingers = design.matrix[:, 1:], outcome.spells(), isinstance(outcome, SubdistributionHazard)
        if (folds := min(folds, outcome.event_count(None))) < FEWEST_FOLDS:
            raise Refusal(msg("Cross-validation needs three events at least."))
        if fit_cox(design.matrix[:, np.append(True, ~penalised)], spells, subdistribution=lingers).diverging.any():
            raise Refusal(msg("A term exempt from the penalty has no finite hazard ratio. Penalise it too."))
        fold = assign_folds(np.column_stack([x, outcome.time]), outcome.values, folds, seed, stratified=True)
        return hazard_path(x, spells, fold, subdistribution=lingers, mix=mix, penalised=penalised)

    def repeats_patients(self, sample: Sample, spec: ModelSpec) -> bool:
        return sample.flow.repeats_patients and self.outcome(sample, spec).owners is None

    def scores(self, design: Design, outcome: Outcome, fit: CoxFit) -> Floats:
        return fit.scores()

    def ratio_tests(self, model: CoxModel, dropped: Sequence[NDArray[np.intp]]) -> list[Test] | None:
        fit = model.fit
        if not fit.comparable or is_large(model, model.outcome.values.sum()):
            return None
        reduced = fits_without(model.design.matrix, spells_of(model), fit, dropped)
        return [
            Test(max(2 * (fit.loglik - loglik), 0) if rank < fit.rank else np.nan, fit.rank - rank)
            for loglik, rank in reduced
        ]

    def row_likelihood(
        self, model: CoxModel, parameters: Floats, random: np.random.Generator
    ) -> Callable[[NDArray[np.intp], Floats], Floats]:
        """With Breslow's baseline hazard at these parameters."""
        sets, events = RiskSets(spells_of(model), subdistribution=is_fine_gray(model.spec)), model.outcome.values
        at_risk = sets.totals(np.exp(model.design.matrix @ parameters))[0]
        accrued = sets.accrued(np.divide(sets.events, at_risk, out=np.zeros(sets.size), where=sets.events > 0))
        return lambda rows, predictors: events[rows] * predictors[0] - accrued[rows] * np.exp(predictors[0])

    def r_command(self, model: CoxModel, r: RNames) -> RCommand | None:
        spec, outcome = model.spec, hazard_of(model)
        if is_fine_gray(spec):
            return _crr(model, r)
        times = r.numbers(spec.time, outcome.time)
        times = times if outcome.entry is None else f"{r.numbers('entry', outcome.entry)}, {times}"
        strata = f" + strata({r.groups(spec.strata)})" if spec.strata else ""
        if outcome.entry is not None and not outcome.exposure.all():
            return None
        call = f'coxph(Surv({times}, {r.response}) ~ {r.terms}{strata}, data = d, ties = "{spec.ties}"'
        if spec.method == "firth":
            return _penalised_coxph(call)
        return RCommand(
            f"library(survival)\nfit <- {call}, x = TRUE,\n  control = coxph.control(eps = 1e-11, iter.max = 100))",
            has_intercept=False,
            scores='as.matrix(residuals(fit, "score"))',
            term_test="Chisq",
            drops_aliases=True,
        )

    def title(self, model: CoxModel) -> Text:
        if is_fine_gray(model.spec):
            return msg("Fine–Gray regression: {outcome}", outcome=model.outcome.subject)
        return msg("Cox regression: {outcome}", outcome=model.outcome.subject)

    def methods(self, model: CoxModel) -> Iterator[Text]:
        spec, outcome, sample = model.spec, hazard_of(model), model.design.sample
        if is_fine_gray(spec):
            yield plural(
                "The cumulative incidence of “{event}” was modelled by Fine and Gray’s regression, with “{others}” as "
                "a competing event.",
                "The cumulative incidence of “{event}” was modelled by Fine and Gray’s regression, with {others} as "
                "competing events.",
                len(outcome.competing_titles),
                event=outcome.subject,
                others=outcome.competing_titles,
            )
        else:
            ties = msg("Efron’s method") if spec.ties == "efron" else msg("Breslow’s method")
            yield msg(
                "The time to “{event}” was modelled by Cox regression, with {method} for ties.",
                event=outcome.subject,
                method=ties,
            )
            if outcome.competing is not None:
                yield msg(
                    "Hazards were cause-specific: follow-up was censored at a competing event ({others}).",
                    others=outcome.competing_titles,
                )
        if spec.method == "firth":
            yield msg("The partial likelihood carried Firth’s penalty, and intervals were from its profile.")
        if spec.strata:
            yield msg("The baseline hazard was stratified by {name}.", name=sample[spec.strata].title)
        yield from spell_methods(spec, sample)

    def notices(self, model: CoxModel) -> Iterator[Notice]:
        design, fit = model.design, model.fit
        if diverging := design.terms_of(np.flatnonzero(fit.diverging)):
            titles = list(map(design.term_title, diverging))
            causes = list(pure_cells(design, model.outcome.values, full=False))[:MOST_CAUSES]
            ordered = msg("{terms} ranks the events without error.", terms=titles)
            why = msg(
                "The likelihood keeps rising as these hazard ratios go to zero or infinity, so they have no estimate. "
                "The other estimates are valid."
            )
            yield Notice("separation", joined(" ", causes or [ordered]), why, "problem")
        elif constant := design.terms_of(np.flatnonzero(~fit.kept)):
            finding = msg(
                "{terms} does not differ between patients at risk together, or only as other terms do.",
                terms=list(map(design.term_title, constant)),
            )
            why = msg("The strata or time itself already adjust for it, so it has no hazard ratio.")
            yield Notice("constant_in_risk_sets", finding, why, "info")
        if not fit.converged:
            yield not_converged()


def _crr(model: CoxModel, r: RNames) -> RCommand | None:
    competing, time = hazard_of(model).competing, r.numbers(model.spec.time, hazard_of(model).time)
    if model.spec.strata or model.errors.kind != "model":
        return None
    other = "" if competing is None else f" + 2 * d${r.numbers('competing', competing * 1.0)}"
    return RCommand(
        f"x <- model.matrix(~ {r.terms}, d)[, -1, drop = FALSE]\n"
        f"fit <- cmprsk::crr(d${time}, d${r.response}{other}, x, gtol = 1e-10, maxiter = 100)",
        estimates="fit$coef",
        has_intercept=False,
        covariance="fit$var",
        tolerance=CLOSE,
    )


def _penalised_coxph(call: str) -> RCommand:
    lines = (
        "library(survival)",
        f"at <- function(...) {call}, iter.max = 0, ...)",
        "penalised <- function(beta) with(at(init = beta), loglik[2] - c(determinant(var)$modulus) / 2)",
        "steps <- t(chol(at()$var))",
        'best <- optim(0 * diag(steps), function(z) -penalised(drop(steps %*% z)), method = "BFGS",',
        "  control = list(reltol = 1e-12))",
        "fit <- at(init = drop(steps %*% best$par))",
    )
    caveat = msg("survival has no Firth’s penalty: it is added to coxph’s likelihood, and only estimates are compared.")
    return RCommand("\n".join(lines), has_intercept=False, covariance=None, tolerance=CLOSE, caveat=caveat)


COX = CoxFamily()
