"""Proportional hazards: Cox's model, cause-specific or not, and Fine and Gray's."""

from collections.abc import Callable, Iterator, Sequence
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.text import Text, joined, msg
from analysis.design.matrix import Design
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Test
from analysis.estimators.survival.cox import CoxFit, fit_cox, fits_without
from analysis.estimators.survival.risk_sets import RiskSets, Spells
from analysis.models.family import ERROR_KEYS, Family, not_converged
from analysis.models.fitted import FittedModel
from analysis.models.outcome import Outcome
from analysis.models.separation import MOST_CAUSES, pure_cells
from analysis.models.spec import ModelSpec
from analysis.models.time_to_event import Hazard, SubdistributionHazard, are_successive, read_follow_up
from analysis.results.result import Notice

CoxModel = FittedModel[CoxFit]


def hazard_of(model: CoxModel) -> Hazard:
    assert isinstance(model.outcome, Hazard)
    return model.outcome


def spells_of(model: CoxModel) -> Spells:
    return hazard_of(model).spells(model.design.sample.weights)


def is_fine_gray(spec: ModelSpec) -> bool:
    return spec.hazard == "subdistribution" and bool(spec.competing)


class CoxFamily(Family[CoxFit]):
    analysis = "cox"
    keys = ERROR_KEYS | {"event", "time", "entry", "competing", "strata", "ties", "hazard", "method", "weights"}
    choices = MappingProxyType({"method": ("ml", "firth"), "errors": (None, "model", "robust", "cluster")})
    has_intercept = False

    def uses(self, spec: ModelSpec, key: str) -> bool:
        if key == "hazard":
            return bool(spec.competing) or spec.hazard == "subdistribution"
        return not is_fine_gray(spec) if key == "ties" else super().uses(spec, key)

    def scale(self, spec: ModelSpec) -> type[Hazard]:
        return SubdistributionHazard if is_fine_gray(spec) else Hazard

    def outcome(self, sample: Sample, spec: ModelSpec) -> Hazard:
        if spec.hazard == "subdistribution" and not spec.competing:
            raise Refusal(msg("Fine and Gray’s model needs competing events. Say which values they are."))
        if is_fine_gray(spec) and (spec.entry or spec.method == "firth"):
            raise Refusal(
                msg(
                    "Fine and Gray’s model takes neither late entry nor Firth’s penalty. Use the cause-specific hazard."
                )
            )
        return read_follow_up(sample, spec, self.scale(spec))

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> CoxFit:
        assert isinstance(outcome, Hazard)
        return fit_cox(
            design.matrix,
            outcome.spells(design.sample.weights),
            efron=spec.ties == "efron",
            subdistribution=is_fine_gray(spec),
            firth=spec.method == "firth",
            start=start,
        )

    def repeats_patients(self, sample: Sample, spec: ModelSpec) -> bool:
        if not sample.flow.repeats_patients or sample.patients is None:
            return False
        return not are_successive(sample.patients, self.outcome(sample, spec).spells())

    def scores(self, design: Design, outcome: Outcome, fit: CoxFit) -> Floats:
        return fit.scores()

    def ratio_tests(self, model: CoxModel, dropped: Sequence[NDArray[np.intp]]) -> list[Test]:
        fit = model.fit
        if not fit.comparable:
            return []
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

    def title(self, model: CoxModel) -> Text:
        if is_fine_gray(model.spec):
            return msg("Fine–Gray regression: {outcome}", outcome=model.outcome.subject)
        return msg("Cox regression: {outcome}", outcome=model.outcome.subject)

    def methods(self, model: CoxModel) -> Iterator[Text]:
        spec, outcome, sample = model.spec, hazard_of(model), model.design.sample
        if is_fine_gray(spec):
            yield msg(
                "The cumulative incidence of “{event}” was modelled by Fine and Gray’s regression, with {others} as "
                "competing events.",
                event=outcome.title,
                others=outcome.competing_titles,
            )
        else:
            ties = "Efron" if spec.ties == "efron" else "Breslow"
            yield msg(
                "The time to “{event}” was modelled by Cox regression, with {name}’s method for ties.",
                event=outcome.title,
                name=ties,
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
        if spec.entry:
            yield msg("Each row entered the risk sets at “{name}”.", name=sample[spec.entry].title)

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


COX = CoxFamily()
