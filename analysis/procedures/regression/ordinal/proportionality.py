"""Whether one odds ratio holds at every cut between grades."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from analysis.blocks.building.links import open_as
from analysis.blocks.charts.forest import POOLED, forest_plot
from analysis.blocks.model.effect_blocks import TERM_NAME, effect_cells, effect_rows
from analysis.blocks.model.effects import Effect, effects_of
from analysis.blocks.model.multiplicity import ADJUSTED, adjust, adjusted_fields
from analysis.blocks.model.options import ModelOptions
from analysis.core.text import Text, compose, listed, msg
from analysis.estimators.algebra import Floats
from analysis.estimators.fit import Fit
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import fit_binary
from analysis.estimators.ordinal import CutSlopes, cut_slopes
from analysis.estimators.sandwich import score_sandwich
from analysis.models.categories import MOST_CATEGORIES, Grades
from analysis.models.fitted import Errors, FittedModel
from analysis.results.evidence import shown_in
from analysis.results.fields import DF, TERM, P, test_cells
from analysis.results.figure import Figure
from analysis.results.result import Block, Notice
from analysis.results.table import INDENT, STRONG, Field, ResultTable

LEVEL = 0.05
# A cut with fewer patients on one side says too little to be compared.
FEWEST_BESIDE_A_CUT = 10
MOST_DRAWN = 4
# On this many patients beside every cut for each column, one step from the common fit is each cut's own maximum, unless
# the step is longer than this, in logits.
PLENTY, SHORT_STEP = 1000, 0.05


@dataclass(frozen=True, eq=False)
class ProportionalOdds:
    blocks: tuple[Block, ...]
    # The rows of the table of tests that reject it.
    failing: list[dict[str, Any]]
    lowest_p: float

    @property
    def method(self) -> Text:
        method = msg(
            "Proportional odds were checked for each term by a score form of Brant’s test, with Holm’s correction."
        )
        finding = msg("Tests of proportional odds: lowest p {p:p_is}", p=self.lowest_p)
        return shown_in(method, "proportionality", finding=finding if np.isfinite(self.lowest_p) else "")


def cut_title(outcome: Grades, cut: int) -> Text:
    return compose("≥\u00a0{grade}", grade=outcome.column.levels[cut].title)


def proportionality(model: FittedModel[Any], exposure: str) -> ProportionalOdds | None:
    """None where fewer than two cuts can be compared."""
    design, outcome, weights = model.design, model.outcome, model.design.sample.frequencies
    assert isinstance(outcome, Grades)
    below = np.cumsum(np.bincount(outcome.codes, weights))
    beside = np.minimum(below, below[-1] - below)
    cuts = [band.start for band in outcome.bands[1:] if beside[band.start - 1] >= FEWEST_BESIDE_A_CUT]
    terms = [term for term in design.terms if len(design.columns[term])]
    if len(cuts) < 2 or not terms or model.fit.undetermined is not None or not model.fit.converged:
        return None
    slopes = cut_slopes(design.matrix, outcome.values, weights, model.fit.coefficients, cuts)
    stepped, tests = _as_equations(model, slopes), []
    for term in terms:
        own = np.eye(len(design.gram))[design.columns[term]]
        test = stepped.wald_test(np.kron(np.diff(np.eye(len(cuts)), axis=0), own).astype(np.float64))
        tests.append({"term": design.term_title(term), "_names": term, **test_cells(test)})
    adjust(tests, "holm")
    failing = [row for row in tests if row.get(ADJUSTED, row["p"]) < LEVEL]
    moves = np.abs(slopes.coefficients - model.coefficients)[:, 1:] * np.sqrt(design.gram.diagonal()[1:] / below[-1])
    is_settled = beside[np.array(cuts) - 1].min() > PLENTY * len(design.gram) and moves.max() < SHORT_STEP
    at_cuts = [_at_cut(stepped, index, cut, is_settled) for index, cut in enumerate(cuts)]
    titles = [cut_title(outcome, cut) for cut in cuts]
    effects = effects_of(design)
    contrasts = np.array([effect.contrast for effect in effects])
    estimates = [one.wald(contrasts) for one in (*at_cuts, model)]
    cells = [[effect_cells(outcome, each, index) for each in estimates] for index in range(len(effects))]
    drawn = {name for row in failing for name in row["_names"]} | ({exposure} - {""}) or set(design.codings)
    chosen = [pair for pair in zip(effects, cells, strict=True) if pair[0].name in drawn and not pair[0].is_reference]
    blocks = _ratios_table(effects, cells, titles), _figure(chosen[:MOST_DRAWN], titles), _tests_table(stepped, tests)
    return ProportionalOdds(blocks, failing, np.fmin.reduce([row.get(ADJUSTED, row["p"]) for row in tests]))


def _as_equations(model: FittedModel[Any], slopes: CutSlopes) -> FittedModel[Any]:
    """An equation for each cut, with errors that allow for any clusters or sampling weights."""
    coefficients, x = slopes.coefficients.ravel(), model.design.matrix
    fit = Fit(
        coefficients=coefficients, covariance=slopes.covariance, loglik=np.nan, n=model.fit.n, rank=len(coefficients)
    )
    return _with_fit(
        model, fit, block_diag(*slopes.inverses), lambda: np.hstack([x * own[:, None] for own in slopes.residuals])
    )


def _with_fit(model: FittedModel[Any], fit: Fit, bread: Floats, scores: Callable[[], Floats]) -> FittedModel[Any]:
    clusters, sample = model.errors.clusters, model.design.sample
    if not (clusters is not None or sample.is_sampled) or not bread.any():
        return replace(model, fit=fit, errors=Errors("model", fit.covariance, np.inf))
    sandwich = score_sandwich(
        scores(), bread, np.arange(len(sample)) if clusters is None else clusters.codes, sample.weights
    )
    return replace(model, fit=fit, errors=Errors("cluster", sandwich.covariance, np.inf, sandwich, clusters))


def _at_cut(stepped: FittedModel[Any], index: int, cut: int, is_settled: bool) -> FittedModel[Any]:
    """The logistic regression of this grade or a higher one."""
    near = replace(stepped, equation=index)
    if is_settled:
        return near
    design, passes = stepped.design, (stepped.outcome.values >= cut).astype(np.float64)
    fit = fit_binary(design.matrix, passes, design.sample.weights, start=near.coefficients)
    residuals = LOGIT.derivatives(design.matrix @ fit.coefficients, passes)[1]
    residuals *= 1 if fit.separated is None else ~fit.separated
    return _with_fit(stepped, fit, fit.covariance, lambda: design.matrix * residuals[:, None])


def _ratios_table(effects: list[Effect], cells: list[list[dict[str, Any]]], titles: list[Text]) -> ResultTable:
    keys = [*(f"cut_{number}_estimate" for number in range(1, len(titles) + 1)), "estimate"]
    rows = effect_rows(effects, ({key: one["estimate"] for key, one in zip(keys, own, strict=True)} for own in cells))
    fields = (Field(key, title, "ratio") for key, title in zip(keys, (*titles, msg("Common")), strict=True))
    reading = msg(
        "Each column is a logistic regression of that grade or a higher one. The model takes these odds ratios to be "
        "equal, and gives the common one. They always differ somewhat by chance, most at the rare grades."
    )
    return ResultTable("cut_ratios", msg("Odds ratio at each cut"), (TERM_NAME, *fields), rows, reading)


def _figure(chosen: list[tuple[Effect, list[dict[str, Any]]]], titles: list[Text]) -> Figure:
    rows: list[dict[str, Any]] = []
    for effect, (*at_cuts, common) in chosen:
        rows.append(
            {"term": compose("{name} ({change})", name=effect.heading, change=effect.change.label), STRONG: True}
        )
        rows += ({"term": title, INDENT: True, **own} for title, own in zip(titles, at_cuts, strict=True))
        rows.append({"term": msg("Common"), INDENT: True, POOLED: True, **common})
    return forest_plot("cut_forest", msg("Odds ratios, cut by cut"), msg("Odds ratio"), rows, ratios=True, right=())


def _tests_table(stepped: FittedModel[Any], rows: list[dict[str, Any]]) -> ResultTable:
    statistic = Field("statistic", "F" if stepped.uses_t else "χ²", "statistic")
    reading = msg(
        "A small p says that the term’s odds ratio differs between the cuts. A small study can miss a real difference, "
        "and a very large one finds trivial ones: look at the odds ratios too."
    )
    fields = TERM, statistic, DF, P, *adjusted_fields(rows, "holm")
    return ResultTable("proportionality", msg("Tests of proportional odds"), fields, rows, reading)


def proportionality_notices(
    check: ProportionalOdds, model: FittedModel[Any], options: ModelOptions
) -> Iterator[Notice]:
    if not check.failing:
        return
    assert isinstance(model.outcome, Grades)
    finding = msg(
        "The odds ratio of {terms} is not the same at every cut (p {p:p_is}).",
        terms=listed(row["term"] for row in check.failing),
        p=min(row.get(ADJUSTED, row["p"]) for row in check.failing),
    )
    why = msg("The common odds ratio is then an average over the cuts. Report the odds ratio at each cut beside it.")
    remedy = open_as("multinomial", msg("Use the multinomial model"), options)
    yield Notice("not_proportional", finding, why, actions=(remedy,) * (len(model.outcome.titles) <= MOST_CATEGORIES))
