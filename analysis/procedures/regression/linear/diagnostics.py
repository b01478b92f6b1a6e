"""The diagnostic plots of a linear model."""

import numpy as np
from scipy.special import ndtri

from analysis.blocks.model.curves import curve_axis
from analysis.blocks.model.profiles import is_discrete, sweep
from analysis.core.text import Text, msg
from analysis.design.coding import Coding
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.procedures.regression.linear.fit import INFLUENTIAL, MOST_SHOWN, LinearModel
from analysis.procedures.regression.linear.tables import COOK, FITTED, LEVERAGE, RESIDUAL
from analysis.results.figure import Axis, Figure, Layer, Line, Panels, Points, Rule
from analysis.results.result import Block, Sentences

LABELLED = 3
MOST_PANELS = 24
MOST_SMOOTHED = 200
STANDARDISED = msg("Standardised residual")
_EXTREME = {"residual": msg("the largest standardised residuals"), "cook": msg("the largest Cook’s distances")}


def diagnostic_plots(model: LinearModel) -> tuple[Block, ...]:
    sampled = msg(
        "The Q–Q, partial-residual and fitted-line plots and the trends use {n} rows drawn at random, and the most "
        "extreme ones.",
        n=MOST_SHOWN,
    )
    note = (Sentences("plots_sampled", (sampled,)),) * (len(model.shown) < len(model.fitted))
    if model.fit.rank == 1:
        return _normal_quantiles(model), *note
    plots = _residuals(model), _normal_quantiles(model), _scale_location(model), _leverage(model), _cook(model)
    return *plots, *_partial_residuals(model), *note


def _trend(x: Floats, y: Floats, name: Text | None = None) -> Line:
    order = np.argsort(x)
    order = order[np.isfinite(y[order])]
    # Means of consecutive rows give the same smooth, at a cost that does not grow with the sample.
    starts = np.arange(0, len(order), 1 + len(order) // MOST_SMOOTHED)
    counts = np.diff(starts, append=len(order)).astype(np.float64)
    x, y = (np.add.reduceat(values[order], starts) / counts for values in (x, y))
    return Line(*lowess(x, y, counts, bandwidth=1), colour=1, name=name)


def _points(model: LinearModel, x: Floats, y: Floats, measure: str) -> Points:
    return Points(
        x, y, model.extremes[measure][:LABELLED], flagged_for=_EXTREME[measure], members=model.design.sample.members
    )


def shown_points(model: LinearModel, x: Floats, y: Floats) -> Points:
    flagged = np.searchsorted(model.shown, model.extremes["residual"][:LABELLED])
    return Points(x, y, flagged, flagged_for=_EXTREME["residual"], members=model.shown_members)


def _against_fitted(model: LinearModel, y: Floats) -> tuple[Layer, ...]:
    return _points(model, model.fitted, y, "residual"), _trend(model.fitted[model.shown], y[model.shown])


def _residuals(model: LinearModel) -> Figure:
    layers = Rule("y", 0, colour="muted"), *_against_fitted(model, model.fit.residuals)
    reading = msg(
        "The points should form an even band around zero. A bend in the trend calls for a curved term or an "
        "interaction; a funnel, for a log outcome or robust errors."
    )
    return Figure("residuals", msg("Residuals against fitted values"), Axis(FITTED), Axis(RESIDUAL), layers, reading)


def _normal_quantiles(model: LinearModel) -> Figure:
    everyone = model.influence.standardised
    ordered, shown = np.sort(everyone[~np.isnan(everyone)]), everyone[model.shown]
    order = np.argsort(shown)
    # Tied residuals take successive ranks.
    ranks = np.empty(len(shown))
    ranks[order] = np.searchsorted(ordered, shown[order]) + np.arange(len(shown))
    ranks[order] -= np.searchsorted(shown[order], shown[order])
    expected = ndtri((ranks + 0.5) / len(ordered))
    ends = ndtri(np.array([0.5, len(ordered) - 0.5]) / len(ordered))
    return Figure(
        "normal_quantiles",
        msg("Normal Q–Q plot"),
        Axis(msg("Normal quantile")),
        Axis(STANDARDISED),
        (Line(ends, ends, colour="muted"), shown_points(model, expected, shown)),
        msg("Normal residuals follow the line. A bow means skewness; an S, tails that are too heavy or too light."),
    )


def _scale_location(model: LinearModel) -> Figure:
    return Figure(
        "scale_location",
        msg("Scale–location plot"),
        Axis(FITTED),
        Axis(msg("√|standardised residual|")),
        _against_fitted(model, np.sqrt(np.abs(model.influence.standardised))),
        msg("A flat trend means that the residuals have the same spread at every prediction, as the tests assume."),
    )


def _leverage(model: LinearModel) -> Figure:
    found = model.influence
    layers: list[Layer] = [Rule("y", 0, colour="muted"), _points(model, found.leverage, found.standardised, "cook")]
    # The contour is drawn only where it passes near the points, so that it does not stretch the axes.
    leverage = np.linspace(0, min(1.05 * found.leverage.max(), 0.999), 101)[1:]
    contour = np.sqrt(INFLUENTIAL * model.fit.rank * (1 - leverage) / leverage)
    near = contour < 1.2 * np.abs(found.standardised[model.extremes["residual"][0]])
    if near.sum() > 1 and found.cook[model.extremes["cook"][0]] > INFLUENTIAL / 2:
        x, y = (
            np.concatenate([half[near], [np.nan], sign * half[near]]) for half, sign in ((leverage, 1), (contour, -1))
        )
        layers.append(Line(x, y, "dashed", colour="alert", name=msg("Cook’s distance of {x:exact}", x=INFLUENTIAL)))
    reading = msg(
        "Points to the right have unusual profiles; points far from zero are badly predicted. A point that is both "
        "pulls the fit towards itself."
    )
    title = msg("Residuals against leverage")
    return Figure("leverage", title, Axis(LEVERAGE), Axis(STANDARDISED), tuple(layers), reading)


def _cook(model: LinearModel) -> Figure:
    points = _points(model, model.design.sample.table.rows.astype(np.float64) + 1, model.influence.cook, "cook")
    reading = msg("How far the coefficients move when a row is left out. Look at those that stand apart from the rest.")
    return Figure("cook", COOK, Axis(msg("Row")), Axis(COOK), (points,), reading)


def _partial_residuals(model: LinearModel) -> tuple[Panels, ...]:
    design = model.design
    plain = [
        (name, coding)
        for name, coding in design.codings.items()
        if not is_discrete(coding) and len(design.columns[name,]) and not design.containing((name,))
    ]
    figures = tuple(_partial_residual(model, name, coding) for name, coding in plain[:MOST_PANELS])
    reading = msg(
        "Each variable's effect with the residuals added back, the other variables being accounted for. Where the "
        "trend leaves the model's line, the variable needs another form. Variables in an interaction are not drawn."
    )
    panels = Panels("partial_residuals", msg("Partial residuals"), figures, min(len(figures), 3), reading, False)
    return (panels,) if figures else ()


def _partial_residual(model: LinearModel, name: str, coding: Coding) -> Figure:
    design, columns, x = model.design, model.design.columns[name,], coding.observed[model.shown]
    component = design.matrix[np.ix_(model.shown, columns)] @ model.coefficients[columns]
    partial = component + model.fit.residuals[model.shown]
    line = component[0] + model.values(design.difference({name: sweep(coding)}, {name: x[0]}))
    layers = (
        shown_points(model, x, partial),
        Line(sweep(coding), line, colour="ink", name=msg("Model")),
        _trend(x, partial, msg("Trend")),
    )
    return Figure(f"partial_residuals:{name}", coding.title, curve_axis(coding), Axis(msg("Partial residual")), layers)
