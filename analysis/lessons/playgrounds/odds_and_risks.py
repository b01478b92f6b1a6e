"""The risk ratio that one odds ratio stands for, as the baseline risk moves."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.algebra import Floats
from analysis.estimators.links import LOGIT
from analysis.lessons.playgrounds.base import Playground, Scene, Slider
from analysis.results.figure import Axis, Bars, Figure, Line, Points, Rule

BASELINES = np.linspace(0.001, 0.999, 200)
BASELINE = msg("Risk of the unexposed")


def exposed_risk(baseline: Floats, odds_ratio: float) -> Floats:
    return LOGIT.risk(LOGIT.predictor(baseline) + np.log(odds_ratio))


def draw(baseline: float, odds_ratio: float) -> Scene:
    unexposed = np.array([baseline])
    exposed = exposed_risk(unexposed, odds_ratio)
    ratios = (
        Rule("y", 1, colour="muted"),
        Line(BASELINES, np.full(len(BASELINES), odds_ratio), dash="dashed", colour=1, name=msg("Odds ratio")),
        Line(BASELINES, exposed_risk(BASELINES, odds_ratio) / BASELINES, name=msg("Risk ratio")),
        Rule("x", baseline, colour="muted"),
        Points(unexposed, exposed / unexposed, colour="ink"),
    )
    groups = Axis(ticks=((0, msg("Unexposed")), (1, msg("Exposed"))), limits=(-0.6, 1.6))
    bars = Bars(np.arange(2.0), np.concatenate([unexposed, exposed]), 0.6)
    figures = (
        Figure(
            "ratios",
            msg("One odds ratio, many risk ratios"),
            Axis(BASELINE, limits=(0, 1), percent=True),
            Axis(limits=(0.09, 11), log=True),
            ratios,
        ),
        Figure("risks", msg("The two risks"), groups, Axis(msg("Risk"), limits=(0, 1), percent=True), (bars,)),
    )
    readings = (
        msg("The risk goes from {first:percent} to {second:percent}.", first=baseline, second=exposed[0]),
        msg("Odds ratio: {odds:ratio}. Risk ratio: {risk:ratio}.", odds=odds_ratio, risk=exposed[0] / baseline),
    )
    return Scene(figures, readings)


PLAYGROUND = Playground(
    msg("Keep the odds ratio fixed, and make the disease rare, then common. When do the two ratios agree?"),
    (
        Slider("baseline", BASELINE, 0.005, 0.95, 0.005, 0.2, "percent"),
        Slider("odds_ratio", msg("Odds ratio"), 0.1, 10, 0.1, 5, ".1f"),
    ),
    draw,
)
