"""A curved relation, fitted with more or fewer knots, and cut into groups."""

import numpy as np

from analysis.core.text import msg
from analysis.design.curved import spline_columns
from analysis.estimators.algebra import Floats
from analysis.lessons.playgrounds.base import SAMPLE, Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Line, Points, Rule

MOST_PATIENTS, MOST_KNOTS = 300, 12
# With two knots, the spline is a straight line.
KNOTS = np.arange(2, MOST_KNOTS + 1)
BMIS = np.linspace(16, 40, 193)


def truth(bmi: Floats) -> Floats:
    return 6 + 5 * np.exp(-(bmi - 16) / 2.5) + 5 / (1 + np.exp(-(bmi - 32) / 2.5))


def simulate(size: int, noise: float, sample: int) -> tuple[Floats, Floats]:
    random = np.random.default_rng(sample)
    bmi = random.uniform(BMIS[0], BMIS[-1], MOST_PATIENTS)[:size]
    return bmi, truth(bmi) + noise * random.normal(size=MOST_PATIENTS)[:size]


def _knots(bmi: Floats, count: int) -> Floats:
    return np.quantile(bmi, np.linspace(0.05, 0.95, count))


def _spline(bmi: Floats, stay: Floats, count: int) -> tuple[Floats, Floats]:
    """Its values for these patients, and along `BMIS`."""
    at = np.append(bmi, BMIS)
    columns = np.column_stack([np.ones(len(at)), *spline_columns(at, _knots(bmi, count))])
    values = columns @ np.linalg.lstsq(columns[: len(bmi)], stay)[0]
    return values[: len(bmi)], values[len(bmi) :]


def _steps(bmi: Floats, stay: Floats, count: int) -> Floats:
    """The mean of each quantile group, along `BMIS`."""
    cuts = np.quantile(bmi, np.arange(1, count) / count)
    group = np.searchsorted(cuts, bmi)
    return (np.bincount(group, stay) / np.bincount(group))[np.searchsorted(cuts, BMIS)]


def draw(knots: float, size: float, noise: float, sample: float) -> Scene:
    (bmi, stay), count = simulate(round(size), noise, round(sample)), round(knots)

    def on_new_patients(curve: Floats) -> float:
        return float(np.sqrt(noise**2 + np.mean((curve - truth(BMIS)) ** 2)))

    fits, chosen = [_spline(bmi, stay, each) for each in KNOTS.tolist()], count - KNOTS[0]
    own = np.array([np.sqrt(np.mean((fitted - stay) ** 2)) for fitted, _ in fits])
    new = np.array([on_new_patients(curve) for _, curve in fits])
    curve, steps, places = fits[chosen][1], _steps(bmi, stay, count), _knots(bmi, count)
    curves = (
        Points(bmi, stay, colour="muted", faint=True),
        Line(BMIS, truth(BMIS), "dashed", colour="ink", name=msg("Truth")),
        Line(BMIS, steps, steps=True, colour=2, name=msg("Quantile groups")),
        Line(BMIS, curve, name=msg("Cubic spline")),
        Points(places, np.interp(places, BMIS, curve), marker="ring"),
    )
    errors = (
        Rule("x", count, colour="muted"),
        Line(KNOTS, own, "dashed", colour="muted", name=msg("On these patients")),
        Line(KNOTS, new, name=msg("On new patients")),
    )
    figures = (
        Figure(
            "curves",
            msg("The fitted curve"),
            Axis(msg("Body-mass index"), limits=(BMIS[0], BMIS[-1])),
            Axis(msg("Days in hospital"), limits=(0, 16)),
            curves,
        ),
        Figure(
            "errors",
            msg("Error of the spline’s predictions"),
            Axis(msg("Knots"), limits=(1.5, 12.5), step=1),
            Axis(msg("Typical error"), limits=(0.5 * noise, 1.2 * noise + 1.2)),
            errors,
        ),
    )
    reading = msg(
        "Typical error: {own:.2f} on these patients and {new:.2f} on new ones. With as many quantile groups as knots: "
        "{groups:.2f} on new ones.",
        own=own[chosen],
        new=new[chosen],
        groups=on_new_patients(steps),
    )
    return Scene(figures, (reading,))


PLAYGROUND = Playground(
    msg(
        "Simulated stays are longest for the thinnest and the heaviest. A spline joins cubic pieces smoothly at its "
        "knots (the rings). With two knots it is a straight line."
    ),
    (
        Slider("knots", msg("Knots"), 2, MOST_KNOTS, 1, 2, "integer"),
        Slider("size", msg("Patients"), 30, MOST_PATIENTS, 10, 40, "integer"),
        Slider("noise", msg("σ, residual SD"), 0.5, 3, 0.1, 1.5, ".1f"),
        SAMPLE,
    ),
    draw,
)
