"""How the variance is shared out: the ICC, the median odds ratio and R²."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from analysis.blocks.grouped.intervals import interval_cells, median_ratios
from analysis.core.text import Text, msg
from analysis.estimators.mixed.components import Component
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.models.yes_no import Odds
from analysis.results.fields import MEASURE_FIELDS
from analysis.results.result import Block, Sentences
from analysis.results.table import STYLE, ResultTable

# Rows of the table, and the sentence that reads them.
Measure = tuple[list[dict[str, Any]], Text]


def share_blocks(model: FittedModel[MixedFit]) -> tuple[Block, ...]:
    measures = list(_measures(model))
    rows = [row for own, _ in measures for row in own]
    reading = msg(
        "The intraclass correlation (ICC) is the correlation between two rows of one group. With a random slope it "
        "changes along that variable, and its average is given. The marginal R² is the share of variance that the "
        "explanatory variables account for; the conditional R² adds the groups."
    )
    notes = (msg("The ICC and R² are on the latent logistic scale, whose residual variance is π²/3."),)
    fields = MEASURE_FIELDS[: 2 + any("low" in row for row in rows)]
    table = ResultTable(
        "shares", msg("Shares of variance"), fields, rows, reading, notes * isinstance(model.outcome, Odds)
    )
    return table, Sentences("share_sentences", tuple(line for _, line in measures))


def _measures(model: FittedModel[MixedFit]) -> Iterator[Measure]:
    unexplained = sum(model.fit.group_variances) + model.fit.residual_variance
    for part, component in model.fit.random():
        yield _intraclass_correlation(model, part, component, unexplained)
        if isinstance(model.outcome, Odds) and not part.slopes:
            yield _median_odds_ratio(part.groups.title, component)
    # Under separation, some of the terms' predictions are infinite.
    if model.design.terms and model.fit.undetermined is None:
        yield _explained(model, unexplained)


def _intraclass_correlation(
    model: FittedModel[MixedFit], part: RandomPart, component: Component, unexplained: float
) -> Measure:
    group, icc = (
        part.groups.title,
        sum(model.fit.group_variances[index] for index in model.fit.enclosing(part)) / unexplained,
    )
    name = msg("Average ICC, {group}", group=group) if part.slopes else msg("ICC, {group}", group=group)
    row = {"measure": name, "estimate": icc, STYLE: ".3f"}
    if len(model.fit.parts) == 1 and not part.slopes:
        residual = model.fit.residual_variance if model.fit.log_sigma_error is None else 1
        limits = 1 - residual / (residual + np.square(component.relative_interval(0)))
        row |= interval_cells(np.append(icc, limits), ".3f")
    line = msg(
        "Two rows of the same group ({group}) share {icc:percent} of the variance that the explanatory "
        "variables leave.",
        group=group,
        icc=icc,
    )
    if model.fit.serial:
        line = msg("{sentence} Rows that are close in time share more.", sentence=line)
    return [row], line


def _median_odds_ratio(group: Text, component: Component) -> Measure:
    ratios = median_ratios(np.array([component.sds[0], *component.interval(0)]))
    line = msg(
        "Between two groups ({group}) drawn at random, the odds differ by a factor above {ratio:ratio} "
        "half of the time.",
        group=group,
        ratio=ratios[0],
    )
    return [{"measure": msg("Median odds ratio, {group}", group=group), **interval_cells(ratios, "ratio")}], line


def _explained(model: FittedModel[MixedFit], unexplained: float) -> Measure:
    fit = model.fit
    deviations = fit.fixed - np.average(fit.fixed, weights=fit.weights)
    fixed = float(np.average(deviations**2, weights=fit.weights)) * fit.n / (fit.n - 1)
    marginal, conditional = np.array([fixed, fixed + sum(model.fit.group_variances)]) / (fixed + unexplained)
    rows = [
        {"measure": msg("Marginal R²"), "estimate": marginal, STYLE: ".3f"},
        {"measure": msg("Conditional R²"), "estimate": conditional, STYLE: ".3f"},
    ]
    line = msg(
        "The explanatory variables account for {marginal:percent} of the variance; with the groups, for "
        "{conditional:percent}.",
        marginal=marginal,
        conditional=conditional,
    )
    return rows, line
