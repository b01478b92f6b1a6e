"""The fitted line over the data, with its confidence and prediction bands."""

from dataclasses import replace

import numpy as np

from analysis.blocks.model.curves import curve_axis, groups_by
from analysis.blocks.model.effects import describe
from analysis.blocks.model.profiles import MOST_CURVES, is_discrete, natural_limits, sweep
from analysis.core.text import msg
from analysis.design.matrix import Design
from analysis.procedures.regression.linear.diagnostics import shown_points
from analysis.procedures.regression.linear.fit import LinearModel
from analysis.procedures.regression.linear.options import LinearOptions
from analysis.procedures.regression.linear.tables import prediction_limits
from analysis.results.figure import Axis, Band, Figure, Layer, Line
from analysis.results.result import Block, Sentences


def fitted_line(model: LinearModel, options: LinearOptions) -> tuple[Block, ...]:
    """Against the variable that the user chose, or else the first continuous one."""
    design = model.design
    continuous = [name for name, coding in design.codings.items() if not is_discrete(coding)]
    if not continuous:
        return ()
    name = options.against if options.against in continuous else continuous[0]
    by = _grouping(design, name, options.by)
    coding, held = design.codings[name], {key: value for key, value in design.typical.items() if key not in (name, by)}
    layers = [_adjusted_points(model, name, by, held)]
    for colour, group in enumerate(groups_by(design, by)):
        x = sweep(coding)
        rows = design.rows({**held, **group, name: x})
        mean, low, high = natural_limits(model, model.wald(rows))
        individual = np.concatenate([np.append(limit, np.nan) for limit in prediction_limits(model, rows)])
        names = msg("95% confidence band"), msg("95% prediction band")
        layers += (
            Band(x, low, high, colour=colour, name=None if by else names[0]),
            Line(np.tile(np.append(x, np.nan), 2), individual, "dashed", colour=colour, name=None if by else names[1]),
            Line(x, mean, colour=colour, name=describe(design, group) if by else None),
        )
    reading = msg(
        "The shaded band is the 95% interval of the mean. The dashed lines should hold 95% of individual patients. "
        "Each point is moved to where it would be with the other variables at the values held."
    )
    outcome = Axis(design.sample[model.outcome.name].title_with_unit)
    figure = Figure("fitted_line", msg("Fitted line"), curve_axis(coding), outcome, tuple(layers), reading, wide=True)
    adjusted = msg("The line and its points are adjusted to: {profile}.", profile=describe(design, held))
    return (figure, Sentences("fitted_line_held", (adjusted,))) if held else (figure,)


def _grouping(design: Design, name: str, chosen: str) -> str:
    """The user's choice; else a factor that modifies the slope, or the only other variable."""
    others = [other for other in design.codings if other != name]
    wanted = (other for other in (chosen, *design.modifiers(name), *others * (len(others) == 1)) if other in others)
    codings = design.codings
    return next((key for key in wanted if is_discrete(codings[key]) and len(codings[key].steps()) <= MOST_CURVES), "")


def _adjusted_points(model: LinearModel, name: str, by: str, held: dict[str, float]) -> Layer:
    design = model.design
    own = {key: design.codings[key].observed[model.shown] for key in (name, by) if key}
    adjusted = model.values(design.rows(held | own)) + model.fit.residuals[model.shown]
    points = shown_points(model, own[name], model.outcome.natural(adjusted))
    if not by:
        return points
    return replace(points, series=design.codings[by].level_of(own[by]).astype(np.intp))
