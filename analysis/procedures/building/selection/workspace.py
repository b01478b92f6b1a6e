"""The fits of one selection, kept while the user steps through it or changes its thresholds."""

from dataclasses import dataclass

from analysis.blocks.building.data import common_rows, fit_notices, variable_notices
from analysis.blocks.building.side_by_side import ModelColumn, model_column
from analysis.blocks.model.design import model_design
from analysis.blocks.model.regression import fit_regression
from analysis.core.options import Term, changed
from analysis.core.text import Text
from analysis.data.table import Table
from analysis.design.curved import FractionalPolynomial
from analysis.design.matrix import build_design, expand
from analysis.design.selection import Model
from analysis.estimators.subsets import Subsets
from analysis.procedures.building.selection.options import SelectionOptions
from analysis.results.result import Notice


@dataclass(frozen=True, eq=False)
class Summary:
    column: ModelColumn
    aic: float
    notices: tuple[Notice, ...]


class SelectionFits:
    def __init__(self, table: Table, options: SelectionOptions) -> None:
        self.options, plan = options, options.plan
        self.sample, self.outcome = common_rows(table, options, plan.terms)
        self.design = model_design(self.sample, plan.terms, options.variables, self.outcome, drop_duplicates=False)
        # Powers are searched for once, beside all the candidates, and then held.
        self.variables = options.variables | {
            name: changed(options.variable(name), powers=coding.powers)
            for name, coding in self.design.codings.items()
            if isinstance(coding, FractionalPolynomial)
        }
        columns = {term: self.design.columns[expand([term])[-1]] for term in plan.terms}
        self.fits = Subsets(
            self.design.matrix,
            self.outcome.values,
            None,
            columns,
            binary=self.outcome.is_binary,
            exposure=plan.exposure,
        )
        self._summaries: dict[Model, Summary] = {}

    def title(self, term: Term) -> Text:
        return self.design.term_title(expand([term])[-1])

    def summary(self, terms: Model) -> Summary:
        if terms not in self._summaries:
            model = fit_regression(build_design(self.sample, terms, self.variables), self.outcome)
            duplicates = (
                each for each in variable_notices(model.design, self.options, self.outcome) if each.code == "collinear"
            )
            self._summaries[terms] = Summary(model_column("", model), model.fit.aic, (*fit_notices(model), *duplicates))
        return self._summaries[terms]
