"""One squeeze against a reference: what alignment removes, and what it leaves."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.curves.alignment import amplitude_distance, warps_onto
from analysis.estimators.curves.warps import compose, identity, norm, phase_distance, srvf
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Line

TIME = identity(65)


def _squeeze(time: Floats) -> Floats:
    return np.sin(np.pi * time) ** 4


def draw(delay: float, strength: float) -> Scene:
    reference = _squeeze(TIME)
    # This clock reads one half, the time of the reference's peak, at 0.5 + delay.
    pace = (0.5 + delay) / (0.5 - delay)
    patient = strength * _squeeze(TIME / (TIME + pace * (1 - TIME)))
    warp = warps_onto(reference, patient[None])
    aligned = compose(patient[None], warp)[0]
    time, force = Axis(msg("Time"), limits=(0, 1), percent=True), Axis(msg("Force"), limits=(0, 1.55), percent=True)

    def lines(curve: Floats) -> tuple[Line, ...]:
        return (
            Line(TIME, reference, name=msg("Reference")),
            Line(TIME, curve, colour=1, name=msg("Patient")),
            Line(TIME, (reference + curve) / 2, colour="ink", dash="dashed", name=msg("Average")),
        )

    figures = (
        Figure("recorded", msg("Recorded curves"), time, force, lines(patient)),
        Figure("aligned", msg("Aligned curves"), time, force, lines(aligned)),
    )
    readings = (
        msg("Point by point, the curves differ by {gap:percent}.", gap=norm(patient - reference) / norm(reference)),
        msg(
            "Phase distance: {phase:.2f}. Amplitude distance: {amplitude:.2f}.",
            phase=phase_distance(warp).item(),
            amplitude=amplitude_distance(aligned, reference) / norm(srvf(reference)),
        ),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg("Make the patient late, then weak. Which distance answers to which slider, and what becomes of the average?"),
    (
        Slider("delay", msg("Delay of the peak"), -0.2, 0.2, 0.01, 0.18, "z.0%"),
        Slider("strength", msg("Peak force"), 0.3, 1.5, 0.01, 1, ".0%"),
    ),
    draw,
)
