"""Models side by side on the same rows, with tests between those that are nested."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from analysis.blocks.building.checks import comparison_methods, distinct_notices, model_facts, variable_notices
from analysis.blocks.building.links import open_model
from analysis.blocks.building.side_by_side import Footer, model_column, side_by_side
from analysis.blocks.model.checks import fit_notices
from analysis.blocks.roc.comparison import DELONG_METHOD, delong_blocks
from analysis.core.options import Term, Variable, changed
from analysis.core.progress import nth_stage
from analysis.core.text import Text, msg
from analysis.data.table import Table
from analysis.design.matrix import expand
from analysis.design.sample import Sample
from analysis.models.comparing import has_few_groups, is_nested, nested_test, nested_test_name
from analysis.models.family import Risks
from analysis.models.fitted import FittedModel
from analysis.models.fitting import fit_model, model_sample, with_one_dispersion
from analysis.models.spec import ModelSpec
from analysis.procedures.base import Procedure
from analysis.procedures.building.comparison.options import Compared, ComparisonOptions
from analysis.results.fields import DF, P, test_cells
from analysis.results.result import Answer, Block, Result, Section, Sentences
from analysis.results.table import Field, ResultTable

# Models whose AICs are closer than this are about equally good.
CLOSE_AIC = 2


@dataclass(frozen=True, eq=False)
class Rival:
    name: str
    terms: tuple[Term, ...]
    variables: dict[str, Variable]
    model: FittedModel[Any]


def compute(table: Table, options: ComparisonOptions) -> Result:
    sample = model_sample(table, options.spec)
    pool, rivals = with_one_dispersion(options.spec, sample), []
    for index, compared in enumerate(options.compared):
        with nth_stage(index, len(options.compared)):
            rivals.append(_fit(sample, pool, compared, compared.name or f"M{index + 1}"))
    largest = max((rival.model for rival in rivals), key=lambda model: model.fit.rank)
    outcome, discrimination = largest.outcome, tuple(_discrimination(rivals))
    columns = [model_column(rival.name, rival.model, as_ratios=outcome.is_multiplicative) for rival in rivals]
    tables = side_by_side("models", msg("Estimates"), columns, list(_footers(rivals)))
    checks = (
        notice
        for rival in rivals
        for notice in (*fit_notices(rival.model, options), *variable_notices(rival.model.design, options, outcome))
    )
    return Result(
        msg("Comparison of models for {outcome}", outcome=outcome.title),
        sample.flow,
        (
            Section(msg("Models"), tables),
            Section(msg("Which fits best"), tuple(_verdict(rivals, options))),
            *discrimination,
        ),
        distinct_notices(checks),
        (*model_facts(largest), msg("Every model is fitted on these same rows.")),
        (
            *comparison_methods(largest),
            *[msg("Their AIC and BIC were also compared.")] * largest.has_aic,
            *[DELONG_METHOD] * bool(discrimination),
        ),
        answer=Answer(supporting=True),
    )


def _fit(sample: Sample, pool: ModelSpec, compared: Compared, name: str) -> Rival:
    terms = tuple(term if len(term) > 1 else term[0] for term in expand(pool.terms) if compared.holds(term))
    variables = pool.variables | {key: changed(pool.variable(key), form=form) for key, form in compared.forms.items()}
    spec = pool.family.comparable(changed(pool, terms=terms, variables=variables))
    return Rival(name, terms, variables, fit_model(spec, sample))


def _discrimination(rivals: Sequence[Rival]) -> Iterator[Section]:
    """DeLong's test needs one independent row for each patient."""
    first = rivals[0].model
    is_plain = first.design.sample.weights is None and not first.pooling
    if isinstance(first.family, Risks) and is_plain and first.errors.clusters is None:
        risks = [first.family.risks(rival.model) for rival in rivals]
        blocks = delong_blocks([rival.name for rival in rivals], risks, first.outcome.values)
        yield Section(msg("Discrimination"), blocks)


def _footers(rivals: Sequence[Rival]) -> Iterator[Footer]:
    models = [rival.model for rival in rivals]
    for measures in zip(*(() if model.pooling else model.family.measures(model) for model in models), strict=True):
        yield Footer(measures[0][0], [value for _, value in measures], "z.3f")
    if models[0].has_aic:
        yield Footer(msg("Log-likelihood"), [model.fit.loglik for model in models])
        yield Footer("AIC", [model.fit.aic for model in models])
        yield Footer("BIC", [model.fit.bic for model in models])


def _nested_tests(rivals: Sequence[Rival]) -> Iterator[dict[str, Any]]:
    for pair in combinations(rivals, 2):
        smaller, larger = sorted(pair, key=lambda rival: len(rival.model.coefficients))
        if is_nested(smaller.model.design, larger.model.design):
            row = {"smaller": smaller.name, "larger": larger.name, "by": nested_test_name(larger.model)}
            if larger.model.is_comparable and has_few_groups(larger.model):
                ratio = larger.model.fit.against(smaller.model.fit)
                row |= {"chi2": ratio.statistic, "chi2_p": ratio.p}
            yield row | test_cells(nested_test(smaller.model, larger.model))


def _verdict(rivals: Sequence[Rival], options: ComparisonOptions) -> Iterator[Block]:
    tests = list(_nested_tests(rivals))
    if tests:
        f = Field("statistic", "F", "statistic"), DF, Field("denominator_df", msg("Denominator df"), "short")
        by = msg("By {tests}.", tests=list(dict.fromkeys(row.pop("by") for row in tests)))
        fields = (
            Field("smaller", msg("Smaller model"), "text"),
            Field("larger", msg("Larger model"), "text"),
            *[Field("chi2", "χ²", "statistic")] * any("chi2" in row for row in tests),
            *(f if any("denominator_df" in row for row in tests) else (Field("statistic", "χ²", "statistic"), DF)),
            P,
        )
        reading = msg(
            "A model is nested in another when it is a special case of it. A small p says that the larger one fits "
            "better than chance would explain. Pairs that are not listed are not nested."
        )
        yield ResultTable("nested", msg("Tests between nested models"), fields, tests, reading, (by,))
    actions = tuple(
        open_model(msg("Open {name}", name=rival.name), options, terms=rival.terms, variables=rival.variables)
        for rival in rivals
    )
    yield Sentences("best", tuple(_verdict_lines(rivals, bool(tests))), actions)


def _verdict_lines(rivals: Sequence[Rival], any_nested: bool) -> Iterator[Text]:
    if not rivals[0].model.has_aic:
        yield msg("These models have no AIC that could be compared: only the tests between nested models apply.")
        return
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
