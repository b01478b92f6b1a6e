"""A line to drag through ten points, and the squares of its residuals."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.least_squares import fit_least_squares
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Bars, Figure, Handle, Line, Points, Rule, Segments

AGES = np.array([28.0, 33, 38, 43, 48, 52, 57, 62, 67, 72])
PRESSURES = np.array([124.0, 113, 132, 121, 140, 128, 149, 137, 158, 148])
BEST = fit_least_squares(np.column_stack([np.ones(len(AGES)), AGES]), PRESSURES)
# The ages at which the line is held, and the limits of the axes.
YOUNG, OLD = 20, 80
ACROSS, UP = (10.0, 90.0), (90.0, 180.0)
SLIDERS = (
    Slider("young", msg("Height of the line at 20"), 95, 175, 0.5, 130, ".1f"),
    Slider("old", msg("Height of the line at 80"), 95, 175, 0.5, 135, ".1f"),
)


def _handle(slider: Slider, age: float, height: float) -> Handle:
    heights = slider.values
    return Handle(slider.key, height, track=(np.full(len(heights), age), heights, heights), colour="ink")


def draw(young: float, old: float) -> Scene:
    slope = (old - young) / (OLD - YOUNG)
    intercept = young - slope * YOUNG
    fitted = intercept + slope * AGES
    residuals = PRESSURES - fitted
    total, ends = residuals @ residuals, np.array(ACROSS)
    # The plot is square, so these widths make squares on the screen. Each lies on the side away from the line.
    widths = np.abs(residuals) * np.ptp(ACROSS) / np.ptp(UP)
    centres = AGES - widths / 2 * np.where(residuals * slope < 0, -1, 1)
    low, high = np.minimum(fitted, PRESSURES), np.maximum(fitted, PRESSURES)
    squares = (
        *(Bars(centres[[at]], high[[at]], widths[at], low[[at]], colour=1) for at in range(len(AGES))),
        Segments(AGES, fitted, AGES, PRESSURES, colour=1),
        Line(ends, intercept + slope * ends, colour="ink"),
        Points(AGES, PRESSURES),
        _handle(SLIDERS[0], YOUNG, young),
        _handle(SLIDERS[1], OLD, old),
    )
    slopes, centred = np.linspace(-1.4, 1.8, 129), AGES - AGES.mean()
    turned = ((PRESSURES - fitted.mean() - slopes[:, None] * centred) ** 2).sum(axis=1)
    bowl = (
        Rule("y", BEST.residual_sum, msg("The least possible"), colour="muted"),
        Line(slopes, turned, colour="muted"),
        Points(np.array([slope]), np.array([total]), colour=1),
    )
    age, pressure = Axis(msg("Age"), limits=ACROSS), Axis(msg("Systolic pressure (mmHg)"), limits=UP)
    sums = Axis(msg("Sum of the squares"), limits=(-500, 8000))
    figures = (
        Figure("squares", msg("Each residual, squared"), age, pressure, squares, square=True),
        Figure(
            "sum", msg("Their sum, as the line turns"), Axis(msg("Slope"), limits=(-1.4, 1.8)), sums, bowl, square=True
        ),
    )
    readings = (
        msg("Your line: β₀ = {intercept:.1f} and β₁ = {slope:z.2f} mmHg a year.", intercept=intercept, slope=slope),
        msg(
            "Sum of the squares: {yours:integer}. The least possible is {best:integer}.",
            yours=total,
            best=BEST.residual_sum,
        ),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg(
        "Ten invented patients. Each square’s side is a residual: the gap between a patient and the line. Drag the "
        "two rings to make the total area as small as you can."
    ),
    SLIDERS,
    draw,
)
