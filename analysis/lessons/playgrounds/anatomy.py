"""Fixed effects, random effects and residuals, each with a slider."""

import numpy as np

from analysis.blocks.charts.anatomy import GROUP, LEVEL_GAP, Anatomy
from analysis.core.text import compose, msg
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.lessons.playgrounds.shrinkage import HOURS, SPREADS, loading_of
from analysis.results.figure import Axis, Curves, Figure, Line, Violin

GROUPS = 24
VISITS = np.arange(1.0, 8)
_RANDOM = np.random.default_rng(4)
# The first centre stands clear of the average, so that each gap can be seen.
_EFFECTS = np.vstack([[1.6, 1.9], _RANDOM.normal(size=(GROUPS - 1, 2))])
_NOISE = _RANDOM.normal(size=(GROUPS, len(VISITS)))
_SDS = np.linspace(-3, 3, 41)


def draw(level: float, slope: float, group: float, tau0: float, tau1: float, rho: float, sigma: float) -> Scene:
    loading, z, chosen = loading_of(tau0, tau1, rho), np.array([np.ones(2), HOURS]), round(group) - 1
    effects, average = _EFFECTS @ loading.T, level + slope * HOURS
    u0, u1 = effects[chosen]
    y = level + u0 + (slope + u1) * VISITS + sigma * _NOISE[chosen]
    one, spreads = Anatomy(HOURS, average, effects[chosen] @ z, VISITS, y), np.linalg.norm(loading.T @ z, axis=0)
    bells = (
        Violin(x, mean + sd * _SDS, 0.6 * np.exp(-(_SDS**2) / 2), colour=LEVEL_GAP)
        for x, mean, sd in zip(HOURS, average, spreads, strict=True)
        if sd > 0
    )
    every = (
        *bells,
        Curves(HOURS, average + effects @ z, colour="muted"),
        Line(HOURS, average, colour="ink", name=msg("Average")),
        Line(HOURS, average + one.departure, colour=GROUP, name=msg("This group")),
    )
    hours, outcome = one.axis(Axis(msg("Patient education"))), Axis(msg("HbA1c"), limits=(3, 13))
    figures = (
        Figure("groups", msg("The centres, and the normal distribution of their lines"), hours, outcome, every),
        Figure("group", compose("y = (β₀ + u₀) + (β₁ + u₁)x + ε"), hours, outcome, one.layers()),
    )
    readings = (
        msg(
            "This centre: u₀ = {u0:z.2f} and u₁ = {u1:z.3f}, so its slope is {slope:z.3f}.",
            u0=u0,
            u1=u1,
            slope=slope + u1,
        ),
        msg(
            "Covariance τ₀₁ = ρτ₀τ₁ = {covariance:z.3f}. The SD between centres is {first:.2f} at 0 hours and "
            "{last:.2f} at 8.",
            covariance=rho * tau0 * tau1,
            first=spreads[0],
            last=spreads[1],
        ),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg(
        "β is shared by all centres, u by the patients of one centre, and ε belongs to one patient. Set τ₁ to 0 for "
        "a random intercept alone, or τ₀ to 0 for a random slope alone."
    ),
    (
        Slider("level", msg("β₀, the average level"), 6, 10, 0.1, 8, ".1f"),
        Slider("slope", msg("β₁, the average slope"), -0.4, 0.2, 0.01, -0.15),
        Slider("group", msg("Centre"), 1, GROUPS, 1, 1, "integer"),
        *SPREADS,
    ),
    draw,
)
