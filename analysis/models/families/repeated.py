"""The mixed model for repeated measures (MMRM): a mean for each group and visit, and a covariance between visits."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from types import MappingProxyType

import numpy as np
from numpy.typing import NDArray

from analysis.core.errors import Refusal
from analysis.core.options import changed, with_variable
from analysis.core.text import Text, msg, plural
from analysis.data.patients import count_patients
from analysis.data.table import Table
from analysis.design.groups import Clusters
from analysis.design.matrix import Design, expand
from analysis.design.sample import Sample
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.estimators.mixed.between_within import Strata, strata_of
from analysis.estimators.mixed.satterthwaite import Satterthwaite
from analysis.estimators.mixed.structure import Grouping
from analysis.estimators.mixed.visits import Degenerate, fit_visits
from analysis.models.family import Family
from analysis.models.fitted import FittedModel
from analysis.models.outcome import LogMeasured, Measured, Outcome, read_measurement
from analysis.models.r_command import CLOSE, RCommand, RNames
from analysis.models.spec import ModelSpec
from analysis.models.visits import Roles, subjects_of, visit_sample
from analysis.results.result import Notice

_COVARIANCES = {
    "unstructured": msg("The covariance between a patient’s visits was unstructured."),
    "ar1": msg("The covariance between a patient’s visits was first-order autoregressive."),
    "compound": msg("The covariance between a patient’s visits was compound-symmetric."),
}


class TooFewForCovariance(Refusal):
    """A simpler covariance may still be estimated."""


@dataclass(frozen=True, eq=False, kw_only=True)
class RepeatedFit(Fit):
    subjects: NDArray[np.intp]
    between_visits: Floats
    degrees: Satterthwaite
    # Whether the covariance is Kenward and Roger's.
    is_corrected: bool

    @property
    def fewest_groups(self) -> int:
        return int(self.subjects.max()) + 1

    def strata(self, design: Design, spec: ModelSpec) -> Strata:
        """An unstructured covariance learns how to weigh the visits, which costs a df for each but one (Rao 1965)."""
        found = strata_of(design.matrix, [Grouping(self.subjects, np.ones((len(self.subjects), 1)), (1,))], self.n)
        spent = (len(self.between_visits) - 1) * (spec.covariance == "unstructured")
        return Strata(found.units, np.maximum(found.df - spent, 1))


class RepeatedFamily(Family[RepeatedFit]):
    analysis = "repeated"
    keys = frozenset(
        {"layout", "visits", "subject", "visit", "group", "baseline", "first_is_baseline", "covariance"}
        | {"method", "log_outcome"}
    )
    choices = MappingProxyType({"method": ("reml", "ml")})

    def uses(self, spec: ModelSpec, key: str) -> bool:
        is_long = spec.layout == "long"
        by_layout = {"subject": is_long, "visit": is_long, "visits": not is_long}
        return by_layout.get(key, key != "first_is_baseline" or (is_long and not spec.baseline))

    def sample(self, table: Table, spec: ModelSpec) -> Sample:
        return visit_sample(table, spec)

    def with_own_terms(self, spec: ModelSpec) -> ModelSpec:
        """The baseline says less and less about later visits, so it has a slope for each."""
        roles = Roles.of(spec)
        if roles.baseline and spec.log_outcome and spec.variable(roles.baseline).form == "linear":
            spec = with_variable(spec, roles.baseline, form="log")
        crossed = [(name, roles.visit) for name in (roles.group, roles.baseline) if name]
        return spec.with_terms(
            [*expand(spec.terms), *filter(None, (roles.group, roles.visit, roles.baseline)), *crossed]
        )

    def scale(self, spec: ModelSpec) -> type[Outcome]:
        return LogMeasured if spec.log_outcome else Measured

    def outcome(self, sample: Sample, spec: ModelSpec) -> Outcome:
        return read_measurement(sample, Roles.of(spec).outcome, log=spec.log_outcome)

    def fit(self, design: Design, outcome: Outcome, spec: ModelSpec, start: Floats | None) -> RepeatedFit:
        subjects, visits = subjects_of(design.sample, spec), design.sample.factor(Roles.of(spec).visit).codes
        if subjects.max() + 1 == len(subjects):
            raise Refusal(msg("No patient was measured at two visits. Check the choice of the patient and the visit."))
        try:
            fit = fit_visits(design.matrix, outcome.values, subjects, visits, spec.covariance, spec.method != "ml")
        except Degenerate as error:
            message = msg(
                "These data cannot estimate this covariance between visits: some visits have too few patients, or one "
                "is computed from the others. Choose a simpler covariance, or leave out the sparsest visit."
            )
            raise TooFewForCovariance(message) from error
        return RepeatedFit(
            coefficients=fit.coefficients,
            covariance=fit.covariance,
            is_corrected=fit.is_corrected,
            loglik=fit.log_likelihood,
            n=len(subjects),
            rank=len(fit.coefficients),
            nuisance=fit.parameter_count,
            comparable=spec.method == "ml",
            degrees=fit.satterthwaite,
            subjects=subjects,
            between_visits=fit.between_visits,
        )

    def comparable(self, spec: ModelSpec) -> ModelSpec:
        return changed(spec, method="ml")

    def r_command(self, model: FittedModel[RepeatedFit], r: RNames) -> RCommand:
        spec, design = model.spec, model.design
        structure = {"unstructured": "us", "ar1": "ar1", "compound": "cs"}[spec.covariance]
        patient = r.groups(Clusters(design.sample, "patient", model.fit.subjects, ()))
        visit = r.numbers("visit number", design.sample.factor(Roles.of(spec).visit).codes + 1.0)
        corrected = ', method = "Kenward-Roger", vcov = "Kenward-Roger-Linear"' * model.fit.is_corrected
        return RCommand(
            f"d${patient} <- factor(d${patient})\nd${visit} <- factor(d${visit})\n"
            f"fit <- mmrm::mmrm({r.response} ~ {r.terms} + {structure}({visit} | {patient}), data = d,\n"
            f'  reml = {str(spec.method != "ml").upper()}, optimizer = "nlminb"{corrected})',
            df="function(contrast) mmrm::df_1d(fit, contrast)$df",
            tolerance=CLOSE,
        )

    def title(self, model: FittedModel[RepeatedFit]) -> Text:
        return msg("Repeated visits: {outcome}", outcome=model.outcome.title)

    def facts(self, model: FittedModel[RepeatedFit]) -> Iterable[Text]:
        sizes, visits = np.bincount(model.fit.subjects), len(model.fit.between_visits)
        complete = plural(
            "{n} patient was measured at every visit.",
            "{n} patients were measured at every visit.",
            int((sizes == visits).sum()),
        )
        return *super().facts(model), complete

    def notices(self, model: FittedModel[RepeatedFit]) -> Iterator[Notice]:
        sample, subjects = model.design.sample, model.fit.subjects
        if sample.patients is not None and sample.ids is not None and count_patients(sample.patients) <= subjects.max():
            finding = msg(
                "Some patients ({name}) have several series of visits, which this model takes for independent.",
                name=sample.ids.title,
            )
            why = msg("Intervals may then be too narrow, and p-values too small.")
            yield Notice("repeated_ids", finding, why, "problem")

    def methods(self, model: FittedModel[RepeatedFit]) -> Iterator[Text]:
        yield msg(
            "{outcome} was analysed with a mixed model for repeated measures (MMRM), fitted by {method}.",
            outcome=model.outcome.title,
            method=msg("maximum likelihood") if model.spec.method == "ml" else msg("restricted maximum likelihood"),
        )
        yield _COVARIANCES[model.spec.covariance]
        if model.spec.log_outcome:
            yield msg("The outcome was the natural logarithm of {outcome}.", outcome=model.outcome.title)
        yield msg("Tests and intervals of fixed effects used Satterthwaite’s degrees of freedom.")
        if model.fit.is_corrected:
            yield msg("Standard errors had Kenward and Roger’s correction for small samples.")
        if model.fit.n < (model.fit.subjects.max() + 1) * len(model.fit.between_visits):
            yield msg("Patients who missed visits were kept, and those values were assumed missing at random.")


REPEATED = RepeatedFamily()
