"""The decision curve of predicted risks (Vickers and Elkin 2006)."""

import numpy as np

from analysis.core.text import msg
from analysis.estimators.performance import net_benefits
from analysis.estimators.roc import Roc
from analysis.results.figure import Axis, Figure, Line
from analysis.results.table import Field, ResultTable

DRAWN = np.arange(1, 100) / 100
LISTED = np.array([0.05, 0.1, 0.2, 0.3, 0.4, 0.5])


def decision_blocks(roc: Roc) -> tuple[Figure, ResultTable]:
    prevalence = roc.true_positives[0] / (roc.true_positives[0] + roc.false_positives[0])
    # Above the highest risk nobody is treated, and the curve says nothing more.
    thresholds = DRAWN[: max(10, int(np.searchsorted(DRAWN, roc.scores[-1])) + 1)]
    model, everyone = net_benefits(roc, thresholds)
    reading = msg(
        "The threshold is the risk from which you would treat. Net benefit counts the true positives per patient, less "
        "the false ones weighted by the odds of that threshold. The model is useful where its curve lies above both "
        "others. On the patients of the fit, it is optimistic."
    )
    figure = Figure(
        "decision_curve",
        msg("Decision curve"),
        Axis(msg("Threshold risk"), limits=(0, thresholds[-1]), percent=True),
        Axis(msg("Net benefit"), limits=(-0.15 * prevalence, 1.1 * prevalence)),
        (
            Line(thresholds, np.zeros(len(thresholds)), "dotted", colour="ink", name=msg("Treat nobody")),
            Line(thresholds, everyone, "dashed", colour="muted", name=msg("Treat everyone")),
            Line(thresholds, model, name=msg("Treat by the model")),
        ),
        reading,
    )
    rows = [
        {"threshold": threshold, "net_benefit": own, "everyone": all_}
        for threshold, own, all_ in zip(LISTED, *net_benefits(roc, LISTED), strict=True)
    ]
    fields = (
        Field("threshold", msg("Threshold risk"), ".0%"),
        Field("net_benefit", msg("Treat by the model"), "z.3f"),
        Field("everyone", msg("Treat everyone"), "z.3f"),
    )
    return figure, ResultTable("net_benefit", msg("Net benefit"), fields, rows, reading)
