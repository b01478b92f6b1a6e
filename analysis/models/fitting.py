"""The only way to fit a model: from a spec to its rows, its design, its fit and its errors."""

from itertools import islice
from typing import Any

from numpy.typing import NDArray

from analysis.core.options import changed
from analysis.core.progress import stage
from analysis.data.table import Table
from analysis.design.matrix import Basis, Design, build_design
from analysis.design.sample import Sample
from analysis.models.covariance import fit_design, with_errors_of, without_switch
from analysis.models.family import Fitted
from analysis.models.fitted import FittedModel
from analysis.models.imputation import imputed_sample
from analysis.models.outcome import Outcome
from analysis.models.pooling import pooled
from analysis.models.powers import with_searched_powers
from analysis.models.spec import ModelSpec


def model_sample(table: Table, spec: ModelSpec) -> Sample:
    """The rows that this model analyses. Models that are compared share those of the largest."""
    if spec.impute:
        with stage(0, 0.8):
            return imputed_sample(table, spec)
    sample = spec.family.sample(table, spec)
    return sample.sampled_by(spec.sampling_weights) if spec.sampling_weights else sample


def fit_model(spec: ModelSpec, sample: Sample, basis: Basis | None = None) -> FittedModel[Any]:
    """With `basis`, variables keep the codings, knots and centres of an earlier fit on other rows."""
    outcome = spec.family.outcome(sample, spec)
    with stage(0.1, 0.4):
        spec = with_searched_powers(spec, sample, outcome, basis)
        whole = spec.family.with_own_terms(spec)
        design = build_design(sample, whole.terms, whole.variables, basis=basis)
    with stage(0.4, 1):
        return fit_outcome(spec, design, outcome)


def fit_outcome(spec: ModelSpec, design: Design, outcome: Outcome) -> FittedModel[Any]:
    """On a design already built, and on each of its imputed copies."""
    model, sample = fit_design(spec, design, outcome), design.sample
    if sample.imputed is None:
        return model
    settled = with_errors_of(model)

    def fit_copy(copy: Sample) -> FittedModel[Any]:
        own = build_design(copy, spec.terms, spec.variables, basis=design.basis)
        return fit_design(settled, own, outcome, model.coefficients)

    return pooled(model, map(fit_copy, islice(sample.copies(), 1, None)))


def with_one_dispersion(spec: ModelSpec, sample: Sample) -> ModelSpec:
    """For the models within this one. It alone says whether counted events are overdispersed: the others lack terms."""
    if not spec.trials or spec.errors:
        return spec
    return changed(spec, errors="scaled") if fit_model(spec, sample).errors.kind == "scaled" else without_switch(spec)


def fit_on_table(table: Table, spec: ModelSpec) -> FittedModel[Any]:
    return fit_model(spec, model_sample(table, spec))


def refit_on(model: FittedModel[Fitted], rows: NDArray[Any]) -> FittedModel[Fitted]:
    """On fewer rows, with the same columns and the same kind of errors, so that coefficients can be compared."""
    return fit_design(with_errors_of(model), model.design.on_rows(rows), model.outcome.take(rows))


def full_design(spec: ModelSpec, sample: Sample, basis: Basis | None = None) -> tuple[ModelSpec, Design, Outcome]:
    """For a search among the terms: every column, duplicates included, and the spec with its powers settled."""
    outcome = spec.family.outcome(sample, spec)
    spec = with_searched_powers(spec, sample, outcome, basis)
    whole = spec.family.with_own_terms(spec)
    return spec, build_design(sample, whole.terms, whole.variables, basis=basis, drop_duplicates=False), outcome
