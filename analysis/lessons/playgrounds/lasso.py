"""The lasso on simulated patients, where it is known which variables matter."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.elastic_net.path import Path, fit_path
from analysis.lessons.playgrounds.base import SAMPLE, Playground, Scene, Slider
from analysis.results.figure import Axis, Curves, Figure, Handle, Line, Rule

PATIENTS, SIGMA = 30, 2.0
EFFECTS = np.array([2, -1.5, 1, 0.7, *[0] * 16])
MATTERS = EFFECTS != 0
PENALTIES = (0.0, 2.0)


@dataclass(frozen=True)
class _Simulated:
    x: Floats
    y: Floats
    # Between the variables, in the population.
    correlations: Floats

    def errors(self, coefficients: Floats) -> tuple[float, float]:
        """The root mean square error on these patients, and the one to expect on new ones."""
        residuals, missed = self.y - coefficients[0] - self.x @ coefficients[1:], coefficients[1:] - EFFECTS
        new = SIGMA**2 + coefficients[0] ** 2 + missed @ self.correlations @ missed
        return float(np.sqrt(np.mean(residuals**2))), float(np.sqrt(new))


def simulate(correlation: float, sample: int) -> _Simulated:
    draws = np.random.default_rng(sample).normal(size=(PATIENTS, len(EFFECTS) + 2))
    x = np.sqrt(correlation) * draws[:, :1] + np.sqrt(1 - correlation) * draws[:, 2:]
    return _Simulated(x, x @ EFFECTS + SIGMA * draws[:, 1], correlation + (1 - correlation) * np.eye(len(EFFECTS)))


@lru_cache(1)
def _fitted(mix: float, correlation: float, sample: int) -> tuple[_Simulated, Path, Floats, Floats]:
    """With its path of penalties, from the largest shown, and the coefficients at each."""
    study = simulate(correlation, sample)
    path = fit_path(study.x, study.y, np.arange(PATIENTS) % 2, binary=False, mix=mix, penalised=np.ones_like(MATTERS))
    points = np.array([path.folds.original_scale(point) for point in (path.points[0], *path.points)])
    return study, path, np.append(max(path.penalties[0], PENALTIES[1]), path.penalties), points


def draw(penalty: float, mix: float, correlation: float, sample: float) -> Scene:
    study, path, penalties, points = _fitted(mix, correlation, round(sample))
    chosen, errors = path.at(penalty).coefficients, np.array([study.errors(point) for point in points])
    handle, axis = Handle("penalty", penalty, colour="ink"), Axis(msg("Penalty (λ)"), limits=PENALTIES)
    coefficients = (
        Rule("y", 0, colour="muted"),
        Curves(penalties, points[:, 1:].T[~MATTERS], colour="muted", name=msg("Pure noise")),
        *(Line(penalties, each, name=msg("Real effect")) for each in points[:, 1:].T[MATTERS]),
        handle,
    )
    curves = (
        Line(penalties, errors[:, 0], "dashed", colour="muted", name=msg("On these patients")),
        Line(penalties, errors[:, 1], name=msg("On new patients")),
        handle,
    )
    figures = (
        Figure("path", msg("Coefficient path"), axis, Axis(msg("Coefficient"), limits=(-3, 3)), coefficients),
        Figure("errors", msg("Error of the predictions"), axis, Axis(msg("Typical error"), limits=(0, 4.5)), curves),
    )
    kept, (own, new) = chosen[1:] != 0, study.errors(chosen)
    readings = (
        msg(
            "Kept: {real} of the 4 real effects, and {noise} of the 16 others.",
            real=kept[MATTERS].sum(),
            noise=kept[~MATTERS].sum(),
        ),
        msg("Typical error: {own:.2f} on these patients and {new:.2f} on new ones.", own=own, new=new),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg(
        "30 simulated patients and 20 variables, of which 4 matter. The penalty pulls every coefficient towards 0, "
        "and sets the weakest to 0 exactly. Drag the upright line."
    ),
    (
        Slider("penalty", msg("Penalty (λ)"), 0.01, PENALTIES[1], 0.01, 0.01),
        Slider("mix", msg("Mix (1 is the lasso)"), 0.1, 1, 0.1, 1, ".1f"),
        Slider("correlation", msg("Correlation between the variables"), 0, 0.9, 0.1, 0, ".1f"),
        SAMPLE,
    ),
    draw,
)
