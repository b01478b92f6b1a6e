"""Coffee and blood pressure, where smokers have more of both."""

import numpy as np
from scipy.special import stdtrit

from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.least_squares import fit_least_squares
from analysis.lessons.playgrounds.base import SAMPLE, Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Line, Points, Rule, Segments, category_axis

PEOPLE = 120
CUPS = np.array([0.0, 9.0])
SMOKES = np.arange(PEOPLE) % 2


def simulate(effect: float, link: float, harm: float, sample: int) -> tuple[Floats, Floats]:
    """Each person's cups a day, and their pressure."""
    random = np.random.default_rng(sample)
    cups = 4.5 + link * (SMOKES - 0.5) + random.uniform(-2.2, 2.2, PEOPLE)
    return cups, 130 + effect * (cups - 4.5) + harm * (SMOKES - 0.5) + random.normal(0, 5, PEOPLE)


def draw(effect: float, link: float, harm: float, sample: float) -> Scene:
    cups, pressure = simulate(effect, link, harm, round(sample))
    columns = np.column_stack([np.ones(PEOPLE), cups, SMOKES])
    crude, adjusted = fits = [fit_least_squares(columns[:, :count], pressure) for count in (2, 3)]
    level, slope, shift = adjusted.coefficients
    groups = msg("Non-smokers"), msg("Smokers")
    lines = (
        Points(cups, pressure, series=SMOKES, series_names=groups, faint=True),
        *(Line(CUPS, level + slope * CUPS + shift * smokes, colour=smokes) for smokes in (0, 1)),
        Line(CUPS, crude.coefficients[0] + crude.coefficients[1] * CUPS, "dashed", colour="ink", name=msg("Crude")),
    )
    slopes, places = np.array([fit.coefficients[1] for fit in fits]), np.arange(2.0)
    margins = np.array([stdtrit(fit.residual_df, 0.975) * np.sqrt(fit.covariance[1, 1]) for fit in fits])
    estimates = (
        Rule("y", effect, msg("True effect"), colour="muted"),
        Segments(places, slopes - margins, places, slopes + margins, capped=True, colour="ink"),
        Points(places, slopes, colour="ink"),
    )
    figures = (
        Figure(
            "lines",
            msg("All together, and within each group"),
            Axis(msg("Cups of coffee a day"), limits=(CUPS[0], CUPS[1])),
            Axis(msg("Systolic pressure (mmHg)"), limits=(95, 165)),
            lines,
        ),
        Figure(
            "estimates",
            msg("The two estimates, with 95% intervals"),
            category_axis("", (msg("Crude"), msg("Adjusted for smoking"))),
            Axis(msg("mmHg for each cup"), limits=(-8, 8)),
            estimates,
        ),
    )
    reading = msg(
        "For each cup: {crude:z.2f} mmHg crude, {adjusted:z.2f} adjusted. The truth is {effect:z.2f}.",
        crude=slopes[0],
        adjusted=slopes[1],
        effect=effect,
    )
    return Scene(figures, (reading,))


PLAYGROUND = Playground(
    msg(
        "120 simulated people. The dashed line ignores smoking. The two parallel lines compare smokers with smokers, "
        "and non-smokers with non-smokers: their slope is the adjusted effect of coffee."
    ),
    (
        Slider("effect", msg("True effect of a cup (mmHg)"), -3, 3, 0.25, 0),
        Slider("link", msg("Smokers’ extra cups"), -4, 4, 0.25, 3),
        Slider("harm", msg("Effect of smoking (mmHg)"), -20, 20, 1, 15, "integer"),
        SAMPLE,
    ),
    draw,
)
