"""Residuals and leverage by covariate pattern: plotted against the risk or any variable, and offered as columns."""

from dataclasses import replace

import numpy as np

from analysis.core.pieces import distinct
from analysis.core.text import msg
from analysis.data.table import Kind, Table
from analysis.design.sample import Members, analysed_column, id_name
from analysis.estimators.algebra import Floats, largest
from analysis.procedures.regression.logistic.analysed import Analysed
from analysis.procedures.regression.logistic.influence import RISK_AXIS, beyond
from analysis.results.figure import Axis, Figure, Points, Rule
from analysis.results.result import Savable

PEARSON, DEVIANCE, LEVERAGE = msg("Standardised Pearson residual"), msg("Deviance residual"), msg("Leverage")
MOST_TICKS = 50


def _abscissa(table: Table, analysed: Analysed, name: str) -> tuple[Axis, Floats, Members, np.ndarray | slice]:
    """The axis, each point's position on it, the points' rows, and each point's pattern."""
    options, members = analysed.model.spec, analysed.members
    if not name:
        return RISK_AXIS, analysed.patterns.risk, members, slice(None)
    column = analysed_column(table, options, name).take(np.searchsorted(table.rows, members.grid_rows))
    if column.kind in (Kind.CATEGORICAL, Kind.TEXT):
        column = column.as_categorical().without_unused_levels()
        ticks = tuple((float(index), level.title) for index, level in enumerate(column.levels[:MOST_TICKS]))
        axis, x = (
            Axis(column.title, ticks=ticks, personal=name == id_name(table, options)),
            np.where(column.present, column.codes, np.nan),
        )
    else:
        axis, x = Axis(column.title_with_unit), column.numbers
    if members.owner is None:
        return axis, x, members, slice(None)
    # A variable outside the model can differ within a pattern, which then has one point for each of its values.
    first, owner = distinct(members.owner * len(x) + distinct(np.nan_to_num(x, nan=np.inf))[1])
    return axis, x[first], replace(members, owner=owner), members.owner[first]


def residual_figures(table: Table, analysed: Analysed, name: str) -> tuple[Figure, ...]:
    axis, x, members, pattern = _abscissa(table, analysed, name)
    patterns = analysed.patterns
    rules = Rule("y", 0, colour="muted"), Rule("y", -2, colour="alert"), Rule("y", 2, colour="alert")
    reading = msg(
        "Residuals should be balanced around 0 along the whole axis: a trend suggests that the variable needs another "
        "form. Only where patterns hold many patients should about 95% lie between −2 and 2."
    )
    figures = [
        Figure(
            key,
            title,
            axis,
            Axis(title),
            (
                *rules,
                Points(
                    x, values, beyond(np.abs(values), 2), flagged_for=msg("the residuals beyond ±2"), members=members
                ),
            ),
            reading,
        )
        for key, title, values in (
            ("pearson_residuals", PEARSON, patterns.standardised_pearson[pattern]),
            ("deviance_residuals", DEVIANCE, patterns.deviance[pattern]),
        )
    ]
    leverage = patterns.leverage[pattern]
    meaning = msg("Leverage is how much a pattern’s own outcome pulls its prediction. The five highest are labelled.")
    points = Points(x, leverage, largest(leverage, 5), flagged_for=msg("the highest leverages"), members=members)
    return (*figures, Figure("leverage", LEVERAGE, axis, Axis(LEVERAGE), (points,), meaning))


def savable_columns(analysed: Analysed) -> tuple[Savable, ...]:
    model, patterns, members = analysed.model, analysed.patterns, analysed.members
    everyone = model.design.sample.members
    scale = model.spec.link
    return (
        Savable("p", msg("Predicted probability"), analysed.risks, everyone),
        Savable(scale, model.outcome.predictor_title or scale, model.values(model.design.matrix), everyone),
        Savable("rstd", PEARSON, patterns.standardised_pearson, members),
        Savable("deviance", DEVIANCE, patterns.deviance, members),
        Savable("leverage", LEVERAGE, patterns.leverage, members),
        Savable("dx2", "ΔX²", patterns.delta_chi2, members),
        Savable("ddeviance", "ΔD", patterns.delta_deviance, members),
        Savable("dbeta", "Δβ", patterns.delta_beta, members),
    )
