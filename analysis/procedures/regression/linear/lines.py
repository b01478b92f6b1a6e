"""The fitted line over the data, with its confidence and prediction bands."""

from dataclasses import replace

import numpy as np

from analysis.blocks.model.curves import curve_axis, curve_colours, groups_by
from analysis.blocks.model.profiles import MOST_CURVES, natural_limits, sweep
from analysis.core.text import msg
from analysis.design.matrix import Design
from analysis.procedures.regression.linear.diagnostics import shown_points
from analysis.procedures.regression.linear.fit import Diagnosis
from analysis.procedures.regression.linear.tables import prediction_limits
from analysis.results.figure import Axis, Band, Figure, Layer, Line
from analysis.results.result import Block, Sentences


def fitted_line(linear: Diagnosis, against: str, chosen: str) -> tuple[Block, ...]:
    """Against the variable that the user chose, or else the first continuous one."""
    design = linear.design
    continuous = [name for name, coding in design.codings.items() if not coding.is_discrete]
    if not continuous:
        return ()
    name = against if against in continuous else continuous[0]
    by = _grouping(design, name, chosen)
    coding, held = design.codings[name], {key: value for key, value in design.typical.items() if key not in (name, by)}
    layers = [_adjusted_points(linear, name, by, held)]
    for colour, group in enumerate(groups_by(design, by)):
        x = sweep(coding)
        rows = design.rows({**held, **group, name: x})
        mean, low, high = natural_limits(linear.model, linear.model.wald(rows))
        individual = np.concatenate([np.append(limit, np.nan) for limit in prediction_limits(linear, rows)])
        names = msg("95% confidence band"), msg("95% prediction band")
        layers += (
            Band(x, low, high, colour=colour, name=None if by else names[0]),
            Line(np.tile(np.append(x, np.nan), 2), individual, "dashed", colour=colour, name=None if by else names[1]),
            Line(x, mean, colour=colour, name=design.describe(group) if by else None),
        )
    reading = msg(
        "The shaded band is the 95% interval of the mean. The dashed lines should hold 95% of individual patients. "
        "Each point is moved to where it would be with the other variables at the values held."
    )
    outcome = Axis(design.sample[linear.outcome.name].title_with_unit)
    figure = Figure(
        "fitted_line",
        msg("Fitted line"),
        curve_axis(coding),
        outcome,
        tuple(layers),
        reading,
        wide=True,
        coloured_by=curve_colours(design, groups_by(design, by)),
    )
    adjusted = msg("The line and its points are adjusted to: {profile}.", profile=design.describe(held))
    return (figure, Sentences("fitted_line_held", (adjusted,))) if held else (figure,)


def _grouping(design: Design, name: str, chosen: str) -> str:
    """The user's choice; else a factor that modifies the slope, or the only other variable."""
    others = [other for other in design.codings if other != name]
    wanted = (other for other in (chosen, *design.modifiers(name), *others * (len(others) == 1)) if other in others)
    codings = design.codings
    return next((key for key in wanted if codings[key].is_discrete and len(codings[key].steps()) <= MOST_CURVES), "")


def _adjusted_points(linear: Diagnosis, name: str, by: str, held: dict[str, float]) -> Layer:
    design = linear.design
    own = {key: design.codings[key].observed[linear.shown] for key in (name, by) if key}
    adjusted = linear.model.values(design.rows(held | own)) + linear.fit.residuals[linear.shown]
    points = shown_points(linear, own[name], linear.outcome.natural(adjusted))
    if not by:
        return points
    return replace(points, series=design.codings[by].level_of(own[by]).astype(np.intp))
