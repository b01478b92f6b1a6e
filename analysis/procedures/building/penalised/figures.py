"""The cross-validation curve and the coefficient path, each with the penalty as a handle."""

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.design.matrix import Design
from analysis.design.sample import Members
from analysis.estimators.elastic_net.path import Path
from analysis.results.figure import Axis, Curves, Figure, Handle, Layer, Line, Points, Rule, Segments

# The palette tells this many lines apart.
NAMED_LINES = 7
PENALTY = msg("Penalty (λ)")


def error_title(path: Path) -> Text:
    return msg("Cross-validated deviance") if path.is_deviance else msg("Cross-validated squared error")


def _figure(key: str, title: Text, y: Text, path: Path, penalty: float, layers: list[Layer], reading: Text) -> Figure:
    marks = (
        Rule("x", path.penalties[path.minimum], msg("lowest"), colour="muted"),
        Rule("x", path.penalties[path.one_se], msg("1 SE"), colour="muted"),
    )
    shown = penalty or path.penalties[-1]
    handle = Handle("penalty", shown, compose("λ = {x:number}", x=shown), colour="alert")
    reading = msg("{reading} Drag the λ line to try another penalty.", reading=reading)
    return Figure(
        key,
        title,
        Axis(PENALTY, log=True),
        Axis(y),
        (*marks[: 1 + (path.one_se != path.minimum)], *layers, handle),
        reading,
        wide=True,
    )


def error_curve(path: Path, penalty: float) -> Figure:
    x = path.penalties
    layers = [
        Segments(x, path.error - path.error_se, x, path.error + path.error_se, colour="muted"),
        Points(x, path.error),
    ]
    reading = msg(
        "The error on rows that the model has not seen, plus or minus one standard error. To the left the model "
        "follows noise; to the right it is too simple."
    )
    return _figure("cross_validation", msg("Cross-validation"), error_title(path), path, penalty, layers, reading)


def coefficient_path(design: Design, path: Path, penalty: float) -> Figure:
    lines, titles = path.standardised.T, [coefficient.title for coefficient in design.coefficients[1:]]
    order = np.argsort(-np.abs(lines).sum(axis=1), kind="stable")
    named, rest = np.split(order[lines[order].any(axis=1)], [NAMED_LINES])
    layers: list[Layer] = [Rule("y", 0, colour="muted")]
    if len(rest):
        nobody = np.empty(0, np.intp)
        names = Members(nobody, nobody, names=tuple(titles[index] for index in rest))
        layers.append(Curves(path.penalties, lines[rest], colour="muted", members=names))
    layers += (
        Line(path.penalties, lines[index], colour=colour, name=titles[index]) for colour, index in enumerate(named)
    )
    reading = msg(
        "Each line is a coefficient, for one standard deviation of its variable. As the penalty grows they shrink, "
        "and the weakest reach zero first. Hover over a grey line for its name."
    )
    return _figure("path", msg("Coefficient path"), msg("Standardised coefficient"), path, penalty, layers, reading)
