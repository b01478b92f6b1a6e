"""Models side by side on the same rows, with tests between those that are nested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from analysis.blocks.building.data import (
    common_rows,
    comparison_method,
    distinct,
    fit_notices,
    outcome_facts,
    variable_notices,
)
from analysis.blocks.building.links import open_model
from analysis.blocks.building.side_by_side import Footer, model_column, side_by_side
from analysis.blocks.model.design import model_design
from analysis.blocks.model.outcome import Outcome
from analysis.blocks.model.regression import Regression, fit_regression, fitted_risks
from analysis.blocks.model.tables import test_fields
from analysis.blocks.roc.comparison import DELONG_METHOD, delong_blocks
from analysis.core.options import Term, Variable, changed
from analysis.core.progress import nth_stage
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import expand
from analysis.design.sample import Sample
from analysis.estimators.algebra import independent_columns
from analysis.procedures.base import Procedure
from analysis.procedures.building.comparison.options import Compared, ComparisonOptions
from analysis.results.fields import DF, P, test_cells
from analysis.results.result import Block, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

# Models whose AICs are closer than this are about equally good.
CLOSE_AIC = 2


@dataclass(frozen=True, eq=False)
class Rival:
    name: str
    terms: tuple[Term, ...]
    variables: dict[str, Variable]
    model: Regression


def compute(table: Table, options: ComparisonOptions) -> Result:
    sample, outcome = common_rows(table, options, options.terms)
    rivals = []
    for index, compared in enumerate(options.compared):
        with nth_stage(index, len(options.compared)):
            rivals.append(_fit(sample, outcome, options, compared, compared.name or f"M{index + 1}"))
    columns = [model_column(rival.name, rival.model, as_ratios=outcome.is_multiplicative) for rival in rivals]
    tables = side_by_side("models", msg("Estimates"), columns, list(_footers(rivals)))
    checks = (
        notice
        for rival in rivals
        for notice in (*fit_notices(rival.model), *variable_notices(rival.model.design, options, outcome))
    )
    return Result(
        msg("Comparison of models for {outcome}", outcome=outcome.title),
        sample.flow,
        (
            Section(msg("Models"), tables),
            Section(msg("Which fits best"), tuple(_verdict(rivals, options))),
            *_discrimination(rivals),
        ),
        distinct(checks),
        (*outcome_facts(outcome), msg("Every model is fitted on these same rows.")),
        (
            comparison_method(outcome),
            msg("Models that were not nested were compared by their AIC and BIC."),
            *[DELONG_METHOD] * outcome.is_binary,
        ),
    )


def _fit(sample: Sample, outcome: Outcome, options: ComparisonOptions, compared: Compared, name: str) -> Rival:
    terms = tuple(term if len(term) > 1 else term[0] for term in expand(options.terms) if compared.holds(term))
    variables = options.variables | {
        key: changed(options.variable(key), form=form) for key, form in compared.forms.items()
    }
    return Rival(name, terms, variables, fit_regression(model_design(sample, terms, variables, outcome), outcome))


def _discrimination(rivals: Sequence[Rival]) -> Iterator[Section]:
    if (outcome := rivals[0].model.outcome).is_binary:
        risks = [fitted_risks(rival.model) for rival in rivals]
        yield Section(msg("Discrimination"), delong_blocks([rival.name for rival in rivals], risks, outcome.values))


def _footers(rivals: Sequence[Rival]) -> Iterator[Footer]:
    fits, outcome = [rival.model.fit for rival in rivals], rivals[0].model.outcome
    if not outcome.is_binary:
        errors = [outcome.values - rival.model.design.matrix @ rival.model.coefficients for rival in rivals]
        yield Footer("R²", [1 - error.var() / outcome.values.var() for error in errors], "z.3f")
    yield Footer(msg("Log-likelihood"), [fit.loglik for fit in fits])
    yield Footer("AIC", [fit.aic for fit in fits])
    yield Footer("BIC", [fit.bic for fit in fits])


def _is_nested(smaller: Regression, larger: Regression) -> bool:
    """Judged on the columns themselves, so that a straight line is nested in a spline."""
    cross = larger.design.matrix.T @ smaller.design.matrix
    kept, _ = independent_columns(np.block([[larger.design.gram, cross], [cross.T, smaller.design.gram]]))
    return smaller.fit.rank < larger.fit.rank == kept.sum()


def _nested_tests(rivals: Sequence[Rival]) -> Iterator[dict[str, Any]]:
    for pair in combinations(rivals, 2):
        smaller, larger = sorted(pair, key=lambda rival: rival.model.fit.rank)
        if _is_nested(smaller.model, larger.model):
            test = larger.model.fit.against(smaller.model.fit)
            yield {"smaller": smaller.name, "larger": larger.name, **test_cells(test)}


def _verdict(rivals: Sequence[Rival], options: ComparisonOptions) -> Iterator[Block]:
    tests, model = list(_nested_tests(rivals)), rivals[0].model
    if tests:
        ratio = Field("statistic", msg("Likelihood-ratio χ²"), "statistic"), DF, P
        fields = (
            Field("smaller", msg("Smaller model"), "text"),
            Field("larger", msg("Larger model"), "text"),
            *(ratio if model.outcome.is_binary else test_fields(model)),
        )
        reading = msg(
            "A model is nested in another when it is a special case of it. A small p says that the larger one fits "
            "better than chance would explain. Pairs that are not listed are not nested."
        )
        yield ResultTable("nested", msg("Tests between nested models"), fields, tests, reading)
    actions = tuple(
        open_model(msg("Open {name}", name=rival.name), options, terms=rival.terms, variables=rival.variables)
        for rival in rivals
    )
    yield Sentences("best", tuple(_verdict_lines(rivals, bool(tests))), actions)


def _verdict_lines(rivals: Sequence[Rival], any_nested: bool) -> Iterator[Text]:
    if not any_nested:
        yield msg("No model is nested in another, so there is no test: compare their AIC and BIC.")
    best = min(rivals, key=lambda rival: rival.model.fit.aic)
    simplest = min(rivals, key=lambda rival: rival.model.fit.bic)
    if best is simplest:
        yield msg("{name} has both the lowest AIC and the lowest BIC.", name=best.name)
    else:
        yield msg(
            "The lowest AIC is that of {aic}, and the lowest BIC that of {bic}.", aic=best.name, bic=simplest.name
        )
    close = [
        rival.name for rival in rivals if rival is not best and rival.model.fit.aic < best.model.fit.aic + CLOSE_AIC
    ]
    if close:
        yield msg("Within two points of that AIC, and so about as good: {names}.", names=close)


PROCEDURE = Procedure(ComparisonOptions, compute, "lbw", ComparisonOptions(outcome="bwt", terms=("smoke", "lwt", "ui")))
