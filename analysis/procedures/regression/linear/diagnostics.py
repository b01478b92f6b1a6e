"""The diagnostic plots of a linear model."""

import numpy as np
from scipy.special import ndtri

from analysis.blocks.model.curves import curve_axis
from analysis.blocks.model.profiles import sweep
from analysis.core.text import Text, msg
from analysis.design.coding import Coding
from analysis.estimators.algebra import Floats
from analysis.estimators.lowess import lowess
from analysis.procedures.regression.linear.fit import INFLUENTIAL, MOST_SHOWN, Diagnosis
from analysis.procedures.regression.linear.tables import COOK, FITTED, LEVERAGE, RESIDUAL
from analysis.results.figure import Axis, Figure, Layer, Line, Panels, Points, Rule
from analysis.results.result import Block, Sentences

LABELLED = 3
MOST_PANELS = 24
MOST_SMOOTHED = 200
STANDARDISED = msg("Standardised residual")
_EXTREME = {"residual": msg("the largest standardised residuals"), "cook": msg("the largest Cook’s distances")}


def diagnostic_plots(linear: Diagnosis) -> tuple[Block, ...]:
    sampled = msg(
        "The Q–Q, partial-residual and fitted-line plots and the trends use {n} rows drawn at random, and the most "
        "extreme ones.",
        n=MOST_SHOWN,
    )
    note = (Sentences("plots_sampled", (sampled,)),) * (len(linear.shown) < len(linear.fitted))
    if linear.fit.rank == 1:
        return _normal_quantiles(linear), *note
    plots = _residuals(linear), _normal_quantiles(linear), _scale_location(linear), _leverage(linear), _cook(linear)
    return *plots, *_partial_residuals(linear), *note


def _trend(x: Floats, y: Floats, name: Text | None = None) -> Line:
    order = np.argsort(x)
    order = order[np.isfinite(y[order])]
    # Means of consecutive rows give the same smooth, at a cost that does not grow with the sample.
    starts = np.arange(0, len(order), 1 + len(order) // MOST_SMOOTHED)
    counts = np.diff(starts, append=len(order)).astype(np.float64)
    x, y = (np.add.reduceat(values[order], starts) / counts for values in (x, y))
    return Line(*lowess(x, y, counts, bandwidth=1), colour=1, name=name)


def _points(linear: Diagnosis, x: Floats, y: Floats, measure: str) -> Points:
    return Points(
        x, y, linear.extremes[measure][:LABELLED], flagged_for=_EXTREME[measure], members=linear.design.sample.members
    )


def shown_points(linear: Diagnosis, x: Floats, y: Floats) -> Points:
    flagged = np.searchsorted(linear.shown, linear.extremes["residual"][:LABELLED])
    return Points(x, y, flagged, flagged_for=_EXTREME["residual"], members=linear.shown_members)


def _against_fitted(linear: Diagnosis, y: Floats) -> tuple[Layer, ...]:
    return _points(linear, linear.fitted, y, "residual"), _trend(linear.fitted[linear.shown], y[linear.shown])


def _residuals(linear: Diagnosis) -> Figure:
    layers = Rule("y", 0, colour="muted"), *_against_fitted(linear, linear.fit.residuals)
    reading = msg(
        "The points should form an even band around zero. A bend in the trend calls for a curved term or an "
        "interaction; a funnel, for a log outcome or robust errors."
    )
    return Figure("residuals", msg("Residuals against fitted values"), Axis(FITTED), Axis(RESIDUAL), layers, reading)


def _normal_quantiles(linear: Diagnosis) -> Figure:
    everyone = linear.influence.standardised
    ordered, shown = np.sort(everyone[~np.isnan(everyone)]), everyone[linear.shown]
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
        (Line(ends, ends, colour="muted"), shown_points(linear, expected, shown)),
        msg("Normal residuals follow the line. A bow means skewness; an S, tails that are too heavy or too light."),
    )


def _scale_location(linear: Diagnosis) -> Figure:
    return Figure(
        "scale_location",
        msg("Scale–location plot"),
        Axis(FITTED),
        Axis(msg("√|standardised residual|")),
        _against_fitted(linear, np.sqrt(np.abs(linear.influence.standardised))),
        msg("A flat trend means that the residuals have the same spread at every prediction, as the tests assume."),
    )


def _leverage(linear: Diagnosis) -> Figure:
    found = linear.influence
    layers: list[Layer] = [Rule("y", 0, colour="muted"), _points(linear, found.leverage, found.standardised, "cook")]
    # The contour is drawn only where it passes near the points, so that it does not stretch the axes.
    leverage = np.linspace(0, min(1.05 * found.leverage.max(), 0.999), 101)[1:]
    contour = np.sqrt(INFLUENTIAL * linear.fit.rank * (1 - leverage) / leverage)
    near = contour < 1.2 * np.abs(found.standardised[linear.extremes["residual"][0]])
    if near.sum() > 1 and found.cook[linear.extremes["cook"][0]] > INFLUENTIAL / 2:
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


def _cook(linear: Diagnosis) -> Figure:
    points = _points(linear, linear.design.sample.table.rows.astype(np.float64) + 1, linear.influence.cook, "cook")
    reading = msg("How far the coefficients move when a row is left out. Look at those that stand apart from the rest.")
    return Figure("cook", COOK, Axis(msg("Row")), Axis(COOK), (points,), reading)


def _partial_residuals(linear: Diagnosis) -> tuple[Panels, ...]:
    design = linear.design
    plain = [
        (name, coding)
        for name, coding in design.codings.items()
        if not coding.is_discrete and len(design.columns[name,]) and not design.containing((name,))
    ]
    figures = tuple(_partial_residual(linear, name, coding) for name, coding in plain[:MOST_PANELS])
    reading = msg(
        "Each variable's effect with the residuals added back, the other variables being accounted for. Where the "
        "trend leaves the model's line, the variable needs another form. Variables in an interaction are not drawn."
    )
    panels = Panels("partial_residuals", msg("Partial residuals"), figures, min(len(figures), 3), reading, False)
    return (panels,) if figures else ()


def _partial_residual(linear: Diagnosis, name: str, coding: Coding) -> Figure:
    design, columns, x = linear.design, linear.design.columns[name,], coding.observed[linear.shown]
    component = design.matrix[np.ix_(linear.shown, columns)] @ linear.model.coefficients[columns]
    partial = component + linear.fit.residuals[linear.shown]
    line = component[0] + linear.model.values(design.difference({name: sweep(coding)}, {name: x[0]}))
    layers = (
        shown_points(linear, x, partial),
        Line(sweep(coding), line, colour="ink", name=msg("Model")),
        _trend(x, partial, msg("Trend")),
    )
    return Figure(f"partial_residuals:{name}", coding.title, curve_axis(coding), Axis(msg("Partial residual")), layers)
