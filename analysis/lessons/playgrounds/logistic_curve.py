"""The logistic curve, to be fitted by hand to the coronary example."""

from functools import cache

import numpy as np

from analysis.core.text import msg
from analysis.data.examples import EXAMPLES
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOGIT
from analysis.estimators.logistic import fit_binary
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Figure, Line, Points, Rule

CENTRE = 50
AGES = np.linspace(15, 85, 141)


@cache
def _patients() -> tuple[Floats, Floats, float]:
    """Their ages, their outcomes, and the greatest log-likelihood that any curve reaches."""
    table = EXAMPLES["coronary"].read()
    ages, ill = table["age"].numbers, table["chd"].numbers
    return ages, ill, fit_binary(np.column_stack([np.ones(len(ages)), ages]), ill).loglik


def draw(intercept: float, slope: float) -> Scene:
    ages, ill, best = _patients()
    logits = intercept + slope * (AGES - CENTRE)
    loglik = LOGIT.derivatives(intercept + slope * (ages - CENTRE), ill)[0].sum()
    age, centre = Axis(msg("Age"), limits=(AGES[0], AGES[-1])), Rule("x", CENTRE, colour="muted")
    curve = centre, Points(ages, ill, colour="muted", marker="ring"), Line(AGES, LOGIT.risk(logits))
    risk, logit = Axis(msg("Risk"), limits=(-0.05, 1.05), percent=True), Axis(msg("Logit"), limits=(-8, 8))
    line = centre, Rule("y", 0, colour="muted"), Line(AGES, logits)
    figures = (
        Figure("risk", msg("The risk follows an S"), age, risk, curve),
        Figure("logit", msg("Its logit follows a straight line"), age, logit, line),
    )
    at_50, at_60 = LOGIT.risk(intercept + slope * np.array([0.0, 10.0]))
    readings = (
        msg(
            "The risk is {first:percent} at 50 and {second:percent} at 60. Any ten years multiply the odds by "
            "{ratio:ratio}.",
            first=at_50,
            second=at_60,
            ratio=np.exp(10 * slope),
        ),
        msg("Log-likelihood of your curve: {yours:.1f}. The best curve reaches {best:.1f}.", yours=loglik, best=best),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg(
        "logit(risk) = β₀ + β₁ × (age − 50). The rings are 100 simulated people, with coronary disease (top) or "
        "without (bottom). Fit the curve by hand: the higher the log-likelihood, the better it explains them."
    ),
    (
        Slider("intercept", msg("β₀, the logit at 50"), -4, 4, 0.05, -1),
        Slider("slope", msg("β₁, the slope per year"), -0.3, 0.3, 0.005, 0.05, "z.3f"),
    ),
    draw,
)
