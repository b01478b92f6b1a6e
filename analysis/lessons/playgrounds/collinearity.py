"""Two correlated variables: what many studies would estimate for each."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Points, Rule

STUDIES, MOST_PATIENTS = 200, 200
EFFECT, SIGMA = 1.0, 2.0
_DRAWS = np.random.default_rng(1).normal(size=(3, STUDIES, MOST_PATIENTS))


def simulate(correlation: float, size: int) -> tuple[Floats, Floats]:
    """The two variables, by study and patient, and each study's two coefficients."""
    first, other, noise = _DRAWS[:, :, :size]
    x = np.stack([first, correlation * first + np.sqrt(1 - correlation**2) * other], axis=-1)
    y = EFFECT * x.sum(axis=-1) + SIGMA * noise
    centred = x - x.mean(axis=1, keepdims=True)
    return x, np.linalg.solve(centred.mT @ centred, centred.mT @ y[..., None])[..., 0]


def draw(correlation: float, size: float) -> Scene:
    x, estimates = simulate(correlation, round(size))
    cloud = (
        Rule("x", 0, colour="muted"),
        Rule("y", 0, colour="muted"),
        Points(estimates[:, 0], estimates[:, 1], faint=True, name=msg("One study")),
        Points(np.array([EFFECT]), np.array([EFFECT]), marker="diamond", colour=1, name=msg("True effects")),
    )
    values, effects = (-3.5, 3.5), (-4, 6)
    figures = (
        Figure(
            "variables",
            msg("The patients of one study"),
            Axis(msg("Weight (in SDs)"), limits=values),
            Axis(msg("Waist (in SDs)"), limits=values),
            (Points(x[0, :, 0], x[0, :, 1]),),
        ),
        Figure(
            "estimates",
            msg("What 200 such studies estimate"),
            Axis(msg("Coefficient of weight"), limits=effects),
            Axis(msg("Coefficient of waist"), limits=effects),
            cloud,
        ),
    )
    readings = (
        msg(
            "Variance inflation: {inflation:.1f}. From study to study, one coefficient has an SD of {one:.2f}, and the "
            "sum of the two an SD of {both:.2f}.",
            inflation=1 / (1 - correlation**2),
            one=estimates[:, 0].std(ddof=1),
            both=estimates.sum(axis=1).std(ddof=1),
        ),
        msg(
            "Studies in which a coefficient has the wrong sign: {share:.0%}.", share=(estimates < 0).any(axis=1).mean()
        ),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg(
        "In these simulated studies, weight and waist each raise the outcome by 1. Bring the two variables closer "
        "together, and see whether a regression can still tell which does what."
    ),
    (
        Slider("correlation", msg("Correlation of weight and waist"), 0, 0.99, 0.01, 0.3),
        Slider("size", msg("Patients in each study"), 20, MOST_PATIENTS, 10, 50, "integer"),
    ),
    draw,
)
