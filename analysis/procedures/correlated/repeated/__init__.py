"""Repeated visits: the mixed model for repeated measures (MMRM), read as trials report it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

from analysis.blocks.grouped.likelihood import fit_table
from analysis.blocks.model.multiplicity import Adjustment, adjustment_methods
from analysis.blocks.model.options import ModelOptions
from analysis.blocks.model.sections import Details, model_result
from analysis.blocks.model.wording import coding_methods
from analysis.core.memory import remembered
from analysis.core.options import Action, Role, Term, Terms, changed, to_json
from analysis.core.text import msg, render
from analysis.data.occasions import names_baseline, repeated_columns
from analysis.data.patients import count_patients, patient_numbers
from analysis.data.table import Kind, Table
from analysis.models.families.repeated import RepeatedFit, TooFewForCovariance
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_on_table
from analysis.models.kinds import GLANCED_ROWS
from analysis.models.spec import ModelSpec
from analysis.models.visits import OneVisit, Roles
from analysis.procedures.base import Procedure
from analysis.procedures.correlated.repeated import checks, figures, tables, wording
from analysis.procedures.correlated.repeated.means import Means
from analysis.results.evidence import shown_in
from analysis.results.result import Answer, Block, Result, Savable, Section


class RepeatedOptions(ModelOptions, frozen=True, kw_only=True):
    imputes = False

    model: Literal["repeated"] = "repeated"
    outcome: Annotated[str, Role(msg("Measurement"), wants="continuous", required=True, when=("layout", ("long",)))] = (
        ""
    )
    terms: Annotated[tuple[Term, ...], Terms(msg("Also adjust for"))] = ()

    @property
    def spec(self) -> ModelSpec:
        """Other analyses require an outcome, which wide data hold in several columns."""
        return changed(super().spec, outcome=self.visits[0]) if self.uses("visits") and self.visits else super().spec

    @classmethod
    def starting(cls, table: Table) -> dict[str, Any]:
        series = [names for names in repeated_columns(table) if table[names[0]].kind is Kind.CONTINUOUS]
        if (count_patients(patient_numbers(table[table.id])) < len(table)) if table.id else not series:
            return {}
        visits = tuple(series[0]) if len(series) == 1 and len(series[0]) > 2 else ()
        return to_json(cls(layout="wide", visits=visits).given("visits", visits, table))

    def given(self, field: str, terms: Iterable[Term], table: Table) -> Self:
        """A visit named as the baseline is adjusted for: otherwise a chance gap there would read as an effect."""
        if self.baseline:
            return self
        if field == "visits" and (first := next(filter(names_baseline, map(str, terms)), "")):
            return changed(self, baseline=first, visits=tuple(name for name in self.visits if name != first))
        if field == "visit" and self.visit in table:
            visits = table[self.visit].take(slice(GLANCED_ROWS)).as_categorical().without_unused_levels().levels
            return changed(self, first_is_baseline=len(visits) > 2 and names_baseline(render(visits[0].title, "en")))
        return self


def _as_regression(options: RepeatedOptions) -> tuple[Action, ...]:
    """The analysis of covariance, for one visit after the baseline."""
    later = [name for name in options.visits if name != options.baseline]
    if len(later) != 1 or not (options.baseline and options.group):
        return ()
    terms = options.group, options.baseline, *options.terms
    linear = ModelOptions(outcome=later[0], terms=terms, exposure=options.group, log_outcome=options.log_outcome)
    return (
        Action(
            msg("Compare the groups, adjusted for the baseline"), changed(linear, variables=options.variables), "linear"
        ),
    )


def _by_visit(means: Means, adjustment: Adjustment) -> tuple[Block, ...]:
    gaps, within = tables.differences(means, adjustment), tables.changes(means, adjustment)
    in_change = tables.differences_in_change(means, adjustment)
    return (
        wording.answer(means, gaps, within, in_change),
        figures.mean_figure(means),
        *(make(means, gaps, adjustment) for make in (tables.trial_table, tables.difference_table) if gaps),
        tables.change_table(means, within, in_change, adjustment),
        tables.overall_table(means),
        tables.mean_table(means),
        *([figures.difference_figure(means)] if gaps else []),
    )


def _assumptions(means: Means) -> tuple[Block, ...]:
    return checks.covariance_table(means), *checks.residual_plots(means)


def describe(table: Table, options: RepeatedOptions, model: FittedModel[RepeatedFit]) -> Details:
    means, members = remembered(table, Means, model), model.design.sample.members
    fitted = checks.fitted_values(means)
    savable = (
        Savable("predicted", msg("Prediction"), model.outcome.natural(fitted), members),
        Savable("residual", msg("Residual"), model.outcome.values - fitted, members),
    )
    misfit = checks.covariance_notices(remembered(table, checks.misfit, means), options)
    return Details(
        sections=(Section(msg("Residuals and assumptions"), remembered(table, _assumptions, means), folded=True),),
        notices=(*misfit, *checks.notices(means, options)),
        savable=savable * (options.layout == "long"),
        coefficients=(fit_table(model),),
    )


def _is_useful(action: Action, roles: Roles) -> bool:
    """The baseline is in every model, so its form has no simpler one to beat; and visits are already compared."""
    studied, pairs = (getattr(action.options, key, "") or None for key in ("studied", "pairs"))
    return studied != roles.baseline and pairs != roles.visit


def compute(table: Table, options: RepeatedOptions) -> Result:
    try:
        result = model_result(table, options, describe)
    except TooFewForCovariance as refusal:
        refusal.replies = checks.covariance_actions(options)
        raise
    except OneVisit as refusal:
        refusal.replies = _as_regression(options)
        raise
    means = remembered(table, Means, remembered(table, fit_on_table, table, options.spec))
    blocks = remembered(table, _by_visit, means, options.adjustment)
    effects, *rest = result.sections
    # The usual reading of each term would say the same at length. Its table and plot stay for the other variables.
    said = {"conclusion", "effect_sentences", *["effects", "forest"] * (not options.terms)}
    effects = replace(effects, blocks=tuple(block for block in effects.blocks if block.key not in said))
    averaged = msg("Means were averaged over the other variables of all the patients analysed.")
    # No table rests on a reference visit.
    codings = list(means.model.design.codings.values())
    unread = [*coding_methods(codings), *adjustment_methods(result.blocks(), options.adjustment)]
    methods = (
        *(line for line in result.methods if line not in unread),
        *coding_methods(coding for coding in codings if coding is not means.visit),
        *[averaged] * bool(options.terms or means.baseline is not None),
        shown_in(
            msg("F tests over several visits had Kenward and Roger’s scaling and degrees of freedom."),
            "overall_tests",
            "term_tests",
            "conclusion",
        ),
        *adjustment_methods((*blocks, *result.blocks()), options.adjustment),
    )
    return replace(
        result,
        sections=(Section(msg("Visit by visit"), blocks), *[effects] * bool(effects.blocks), *rest),
        methods=tuple(dict.fromkeys(methods)),
        actions=tuple(action for action in result.actions if _is_useful(action, means.roles)),
        answer=Answer("conclusion", "trial" if means.group else "changes", "visit_means", figure_first=True),
    )


PROCEDURE = Procedure(
    RepeatedOptions,
    compute,
    "fev",
    RepeatedOptions(outcome="FEV1", subject="USUBJID", visit="AVISIT", group="ARMCD", baseline="FEV1_BL"),
    wording.equation,
)
