"""Playgrounds: a few sliders, and the figures and sentences that follow them. Importing this loads none of them."""

from importlib import import_module
from typing import TYPE_CHECKING

from analysis.core.text import msg

if TYPE_CHECKING:
    from analysis.lessons.playgrounds.base import Playground

# Each key is also the name of the module, in this package, that defines `PLAYGROUND`.
TITLES = {
    "least_squares": msg("Least squares"),
    "confounding": msg("Confounding"),
    "collinearity": msg("Collinearity"),
    "splines": msg("Splines and their knots"),
    "lasso": msg("The lasso"),
    "logistic_curve": msg("The logistic curve"),
    "odds_and_risks": msg("Odds ratio against risk ratio"),
    "anatomy": msg("β, u and ε in a mixed model"),
    "shrinkage": msg("Shrinkage against the true slopes"),
    "phase_and_amplitude": msg("Phase against amplitude"),
    "censoring": msg("Censoring"),
}


def load(key: str) -> "Playground":
    return import_module(f"{__package__}.{key}").PLAYGROUND
