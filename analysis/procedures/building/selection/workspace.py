"""The fits of one selection, kept while the user steps through it or changes its thresholds."""

from dataclasses import dataclass, replace

from analysis.blocks.building.checks import variable_notices
from analysis.blocks.building.side_by_side import ModelColumn, model_column
from analysis.blocks.model.checks import fit_notices
from analysis.core.options import Term
from analysis.core.text import Text
from analysis.data.table import Table
from analysis.design.matrix import Basis, expand
from analysis.design.selection import Model, Plan
from analysis.models.covariance import without_switch
from analysis.models.fitting import fit_model, full_design, model_sample, with_one_dispersion
from analysis.models.search import selection_fits
from analysis.models.spec import ModelSpec
from analysis.results.result import Notice


@dataclass(frozen=True, eq=False)
class ModelSummary:
    column: ModelColumn
    aic: float | None
    notices: tuple[Notice, ...]


class SelectionFits:
    def __init__(self, table: Table, spec: ModelSpec, plan: Plan) -> None:
        spec = spec.family.comparable(spec.with_terms(plan.terms))
        self.sample = model_sample(table, spec)
        spec = without_switch(with_one_dispersion(spec, self.sample))
        # Powers are searched for once, beside all the candidates, and then held.
        self.spec, self.design, self.outcome = full_design(spec, self.sample)
        self.fits = selection_fits(self.spec, self.design, self.outcome, plan)
        self.empty = fit_model(self.spec.with_terms(()), self.sample)
        self._summaries: dict[Model, ModelSummary] = {}

    def title(self, term: Term) -> Text:
        return self.design.term_title(expand([term])[-1])

    def summary(self, terms: Model) -> ModelSummary:
        if terms not in self._summaries:
            model = fit_model(self.spec.with_terms(terms), self.sample, Basis(self.design.codings))
            on_design = variable_notices(model.design, self.spec, self.outcome)
            found = (*fit_notices(model, self.spec), *(each for each in on_design if each.code == "collinear"))
            notices = tuple(replace(notice, actions=()) for notice in found)
            self._summaries[terms] = ModelSummary(
                model_column("", model), model.fit.aic if model.has_aic else None, notices
            )
        return self._summaries[terms]
