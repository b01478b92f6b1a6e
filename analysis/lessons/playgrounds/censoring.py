"""What three ways of treating lost patients make of a known survival curve."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.survival.curves import Incidence
from analysis.estimators.survival.risk_sets import Spells
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Line, Points, Segments

PATIENTS, DRAWN, YEARS, MEAN_LIFE = 1_000, 20, 5, 6
TIME = Axis(msg("Years"), limits=(0, YEARS))


def draw(lost: float, link: float) -> Scene:
    random = np.random.default_rng(4)
    life, leaving, chance = (
        random.exponential(MEAN_LIFE, PATIENTS),
        random.exponential(size=PATIENTS),
        random.random(PATIENTS),
    )
    # Under a link, some leave shortly before they would have died, in place of leaving at random.
    at_random = leaving * YEARS / max(-np.log1p(-lost * (1 - link)), 1e-12)
    leaves = np.where(chance < lost * link, 0.8 * life, at_random)
    time = np.minimum(np.minimum(life, leaves), YEARS)
    died, is_lost = time == life, time == leaves
    ways = (
        (msg("Kaplan–Meier"), Spells(time, died)),
        (msg("The lost left out"), Spells(time, died).take(~is_lost)),
        (msg("The lost taken as alive"), Spells(np.where(died, time, YEARS), died)),
    )
    curves = [Incidence(spells) for _, spells in ways]
    truth = Incidence(Spells(np.minimum(life, YEARS), life < YEARS))
    lines = (
        Line(truth.times, 1 - truth.risk, "dashed", steps=True, colour="ink", name=msg("Had nobody been lost")),
        *(
            Line(curve.times, 1 - curve.risk, steps=True, colour=colour, name=name)
            for colour, ((name, _), curve) in enumerate(zip(ways, curves, strict=True))
        ),
    )
    places, ends, dead, gone = np.arange(1.0, DRAWN + 1), time[:DRAWN], died[:DRAWN], is_lost[:DRAWN]
    patients = (
        Segments(0 * places, places, ends, places, colour="muted"),
        Points(ends[dead], places[dead], colour="ink", name=msg("Death")),
        Points(ends[gone], places[gone], colour="alert", marker="ring", name=msg("Lost to follow-up")),
    )
    figures = (
        Figure(
            "curves",
            msg("Three estimates of one curve"),
            TIME,
            Axis(msg("Survival"), limits=(0, 1), percent=True),
            lines,
        ),
        Figure(
            "patients", msg("The first twenty patients"), TIME, Axis(msg("Patient"), limits=(0, DRAWN + 1)), patients
        ),
    )
    whole, kept, dropped, alive = (1 - curve.risk[-1] for curve in (truth, *curves))
    readings = (
        msg("True survival at five years: {whole:percent}. Kaplan–Meier: {kept:percent}.", whole=whole, kept=kept),
        msg("The lost left out: {dropped:percent}. Taken as alive: {alive:percent}.", dropped=dropped, alive=alive),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg("Lose more and more patients: which estimate stays true? Then let the sickest be those who leave."),
    (
        Slider("lost", msg("Chance of being lost"), 0, 0.8, 0.05, 0.4, ".0%"),
        Slider("link", msg("Share of it due to a coming death"), 0, 1, 0.05, 0, ".0%"),
    ),
    draw,
)
