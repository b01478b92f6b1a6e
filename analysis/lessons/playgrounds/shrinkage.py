"""Simulated groups, whose true slopes are known: each group's own estimate against the mixed model's."""

from dataclasses import dataclass

import numpy as np

from analysis.blocks.grouped.group_lines import MIXED, SEPARATE, own_least_squares
from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.grouping import Standardised
from analysis.estimators.mixed.one_grouping import OneGrouping
from analysis.lessons.playgrounds.base import SAMPLE, Playground, Scene, Slider
from analysis.results.figure import Axis, Curves, Figure, Line, Points, Segments

GROUPS, LARGEST_GROUP = 24, 40
MEAN_LINE = np.array([8.0, -0.15])
HOURS = np.array([0.0, 8.0])
SLOPES = np.array([-0.8, 0.5])
SPREADS = (
    Slider("tau0", msg("τ₀, SD of the levels"), 0, 1.5, 0.05, 0.7),
    Slider("tau1", msg("τ₁, SD of the slopes"), 0, 0.3, 0.01, 0.14),
    Slider("rho", msg("ρ, their correlation"), -1, 1, 0.05, -0.4),
    Slider("sigma", msg("σ, residual SD"), 0.05, 1.5, 0.05, 1),
)


@dataclass(frozen=True)
class Slopes:
    """Each group's true intercept and slope, and the two estimates of its slope."""

    lines: Floats
    separate: Floats
    mixed: Floats

    def error(self, estimates: Floats) -> float:
        return float(np.sqrt(np.mean((estimates - self.lines[:, 1]) ** 2)))


def loading_of(tau0: float, tau1: float, rho: float) -> Floats:
    """It turns two independent standard normal draws into a group's u₀ and u₁."""
    return np.array([[tau0, 0], [rho * tau1, np.sqrt(1 - rho**2) * tau1]])


def simulate(tau0: float, tau1: float, rho: float, sigma: float, size: int, sample: int) -> Slopes:
    """A sample keeps its random draws as the sliders move, so that the figures change smoothly."""
    random = np.random.default_rng(sample)
    draws, noise = random.normal(size=(GROUPS, 2)), random.normal(size=(GROUPS, LARGEST_GROUP))
    loading = loading_of(tau0, tau1, rho)
    effects = draws @ loading.T
    z = np.array([np.ones(size), np.linspace(HOURS[0], HOURS[1], size)])
    departures = effects @ z + sigma * noise[:, :size]
    separate = np.array([own_least_squares(z.T, group)[1] for group in departures])
    columns = Standardised(np.tile(z, GROUPS).T, np.eye(2))
    equations = OneGrouping.reduce(np.repeat(np.arange(GROUPS), size), columns, columns, departures.ravel())
    [modes] = equations.modes([loading / sigma], np.array([0, 0, 1]))
    return Slopes(MEAN_LINE + effects, MEAN_LINE[1] + separate, MEAN_LINE[1] + (loading / sigma @ modes.values)[1])


def draw(tau0: float, tau1: float, rho: float, sigma: float, size: float, sample: float) -> Scene:
    slopes = simulate(tau0, tau1, rho, sigma, round(size), round(sample))
    true, ends = slopes.lines[:, 1], np.array([np.ones(2), HOURS])
    lines = Curves(HOURS, slopes.lines @ ends), Line(HOURS, MEAN_LINE @ ends, colour="ink", name=msg("Average"))
    estimates = (
        Line(SLOPES, SLOPES, colour="muted", dash="dashed"),
        Segments(true, slopes.separate, true, slopes.mixed, arrow=True, colour="muted"),
        Points(true, slopes.separate, marker="ring", colour=SEPARATE, name=msg("This group alone")),
        Points(true, slopes.mixed, colour=MIXED, name=msg("Mixed model")),
    )
    hours, limits = Axis(msg("Patient education"), limits=(HOURS[0], HOURS[1])), (SLOPES[0], SLOPES[1])
    figures = (
        Figure("lines", msg("The centres’ true lines"), hours, Axis(msg("HbA1c"), limits=(2, 13)), lines),
        Figure(
            "slopes",
            msg("Estimated against true slopes"),
            Axis(msg("True slope"), limits=limits),
            Axis(msg("Estimated slope"), limits=limits),
            estimates,
        ),
    )
    reading = msg(
        "Typical error on a slope (root mean square): {separate:.3f} for each centre alone, {mixed:.3f} with the "
        "mixed model.",
        separate=slopes.error(slopes.separate),
        mixed=slopes.error(slopes.mixed),
    )
    return Scene(figures, (reading,))


PLAYGROUND = Playground(
    msg(
        "24 simulated centres. An estimate on the dashed line is exact. Here the mixed model is told the average "
        "line and the variances; with real data it has to estimate them too."
    ),
    (
        *SPREADS,
        Slider("size", msg("Patients per centre"), 2, LARGEST_GROUP, 1, 4, "integer"),
        SAMPLE,
    ),
    draw,
)
