"""Where a diagnosis from curves goes wrong: the confusion matrix, and the curves behind it."""

from dataclasses import replace
from typing import Any

import numpy as np

from analysis.blocks.curves.model import Model
from analysis.core.text import joined, msg
from analysis.estimators.curves import Integers
from analysis.results.figure import Figure, Line, Panels
from analysis.results.result import Section
from analysis.results.table import SETS, Field, ResultTable


def section(model: Model, votes: Integers) -> Section:
    """A curve goes by the class that it got most often as a test curve. A tie with its own counts as a mistake."""
    labels, tested = model.classes.labels, votes.any(axis=1)
    usual = (votes - 0.5 * np.eye(votes.shape[1])[labels]).argmax(axis=1)
    wrong = np.flatnonzero(tested & (usual != labels))
    blocks = _confusion(model, labels[tested], usual[tested]), _misclassified(model, wrong, usual, votes)
    return Section(msg("Mistakes"), blocks if len(wrong) else blocks[:1])


def _confusion(model: Model, labels: Integers, usual: Integers) -> ResultTable:
    names, rows = model.classes.names, list[dict[str, Any]]()
    for label, name in enumerate(names):
        counts = np.bincount(usual[labels == label], minlength=len(names))
        cells = {f"as_{other}": count for other, count in enumerate(counts.tolist())}
        rows.append({"group": name, **cells, "recognised": counts[label] / counts.sum()})
    fields = (
        Field("group", msg("True diagnosis"), "text"),
        *(Field(f"as_{label}", msg("Classed as “{name}”", name=name), "integer") for label, name in enumerate(names)),
        Field("recognised", msg("Recognised"), "percent"),
    )
    note = msg(
        "Each tested curve counts once, in the class that it got most often. Such a vote can do a little better than "
        "one model: report the sensitivity of “Scores on test curves”."
    )
    reading = msg(
        "Each row is a true diagnosis, and each column what the method said. The diagonal holds its successes."
    )
    return ResultTable("confusion", msg("Confusion matrix"), fields, rows, help=reading, notes=(note,))


def _misclassified(model: Model, wrong: Integers, usual: Integers, votes: Integers) -> ResultTable:
    curves, tests = model.curves, votes.sum(axis=1)
    missed = 1 - votes[np.arange(len(votes)), model.classes.labels] / tests
    rows = [
        {
            "id": curves.members.label(curve),
            "group": curves.group_names[curves.codes[curve]],
            "class": model.classes.names[usual[curve]],
            "missed": missed[curve],
            "tests": tests[curve],
            SETS: ("opened", curve),
        }
        for curve in wrong[np.argsort(-missed[wrong], kind="stable")].tolist()
    ]
    fields = (
        Field("id", msg("Curve"), "text"),
        Field("group", msg("True diagnosis"), "text"),
        Field("class", msg("Classed as"), "text"),
        Field("missed", msg("Tests failed"), "percent"),
        Field("tests", msg("Times tested"), "integer"),
    )
    reading = msg(
        "A curve that is always missed may be a mild case, a poor recording or a wrong diagnosis. Correct only what "
        "the patient’s file shows to be wrong: removing hard cases flatters the scores."
    )
    notes = (msg("Click a row to open its curve."),)
    return ResultTable("misclassified", msg("Misclassified curves"), fields, rows, reading, notes, personal=True)


def opened_curve(model: Model, curve: int | None) -> tuple[Panels, ...]:
    curves, aligned = model.curves, model.separation.aligned
    if curve is None or not 0 <= curve < len(curves):
        return ()
    name, figures = curves.members.label(curve), []
    for key, title, values in (("raw", msg("As recorded"), curves.values), ("aligned", msg("Aligned"), aligned)):
        means = (
            Line(curves.times, values[curves.codes == code].mean(axis=0), colour=code, name=group)
            for code, group in enumerate(curves.group_names)
        )
        layers = *means, Line(curves.times, values[curve], colour="ink", name=msg("This curve"))
        figures.append(
            Figure(f"opened_{key}", title, curves.time_axis, curves.value_axis, layers, coloured_by=curves.colours)
        )
    # Reports withhold a panel's title, so the curve's name stands there.
    named = tuple(replace(figure, title=joined(" · ", (name, figure.title))) for figure in figures)
    reading = msg("The curve that was clicked, over each group’s mean.")
    return (Panels(f"opened_{curve}", msg("One curve against the groups’ means"), named, 2, reading, personal=True),)
