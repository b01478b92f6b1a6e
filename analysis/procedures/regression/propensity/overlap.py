"""Who is compared: the scores of the two groups, and their numbers."""

import numpy as np

from analysis.blocks.model.propensity_wording import after, group_names, whom
from analysis.core.text import Text, compose, msg
from analysis.estimators.links import LOGIT
from analysis.models.propensity.balance import AFTER
from analysis.models.propensity.study import Study
from analysis.results.figure import Axis, Bars, Figure, Layer, Line, Rule, grouping
from analysis.results.result import Savable
from analysis.results.table import Field, ResultTable

BINS = 30


def overlap_figure(study: Study) -> Figure:
    """Back to back, each group as shares of itself, so that a small group shows as well as a large one."""
    scores = np.round(np.where(np.isnan(study.logits), study.treated, LOGIT.risk(study.logits)), 9)
    edges = np.histogram_bin_edges(scores, min(BINS, max(10, len(scores) // 10)))
    middles, layers, ends = (edges[1:] + edges[:-1]) / 2, list[Layer](), []
    sides = zip(study.groups, group_names(study), (1, -1), (study.level, 1 - study.level), strict=True)
    outlines = []
    for rows, name, sign, colour in sides:
        before, weighted = (np.histogram(scores[rows], edges, weights=own)[0] for own in (None, study.weights[rows]))
        shares, adjusted = before / before.sum(), weighted / weighted.sum()
        ends.append(max(shares.max(), adjusted.max()))

        def hover(item: int, counts: np.ndarray = before, name: Text = name) -> tuple[Text, ...]:
            span = msg("Scores from {low:.2f} to {high:.2f}", low=edges[item], high=edges[item + 1])
            return span, msg("{name}: {n}", name=name, n=int(counts[item]))

        layers.append(Bars(middles, sign * shares, edges[1] - edges[0], colour=colour, name=name, hover=hover))
        x, y = np.append(edges[0], edges), sign * np.concatenate([[0], adjusted, [0]])
        outlines.append(Line(x, y, steps=True, colour="ink", name=after(study) if sign > 0 else None))
    step = next(step for step in (0.02, 0.05, 0.1, 0.25) if sum(ends) <= 8 * step)
    top, bottom = ends
    ticks = tuple(
        (step * at, compose("{share:.0%}", share=step * abs(at)))
        for at in range(-int(bottom / step), int(top / step) + 1)
    )
    reading = msg(
        "The treated are above the line and the controls below. The groups can be compared only where both have "
        "patients. The outline shows them once matched or weighted: its two halves should mirror each other."
    )
    return Figure(
        "overlap",
        msg("Overlap of the propensity scores"),
        Axis(msg("Propensity score")),
        Axis(msg("Share of the group"), limits=(-bottom - step / 4, top + step / 4), ticks=ticks),
        (*layers, *outlines, Rule("y", 0, colour="muted")),
        reading,
        coloured_by=grouping(study.factor),
    )


def sizes_table(study: Study) -> ResultTable:
    effective = study.balance.effective
    rows = [
        {
            "group": name,
            "available": total,
            "left_out": total - kept,
            "compared": kept,
            "effective": effective[AFTER, at],
        }
        for at, (name, total, kept) in enumerate(zip(group_names(study), study.sizes, study.kept_sizes, strict=True))
    ]
    fields = (
        Field("group", msg("Group"), "text"),
        Field("available", msg("Patients"), "integer"),
        Field("left_out", msg("Not compared"), "integer"),
        Field("compared", msg("Compared"), "integer"),
        Field("effective", msg("Effective size"), "integer"),
    )
    notes = [whom(study)]
    if study.sample.imputed is not None:
        notes.append(msg("These figures are means over the imputed data sets."))
    reading = msg(
        "The effective size is the number of equally weighted patients who would give the same precision. It is far "
        "below the number compared where a few patients carry most of the weight."
    )
    return ResultTable("sizes", msg("Patients compared"), fields, rows, reading, tuple(notes))


def savable(study: Study) -> tuple[Savable, ...]:
    """Nothing that rests on imputed values passes into the data."""
    if study.sample.imputed is not None:
        return ()
    members = study.sample.members
    columns = [
        Savable("propensity", msg("Propensity score"), LOGIT.risk(study.logits), members),
        Savable("weight", msg("Propensity weight"), study.weights, members),
    ]
    if study.sets is not None:
        sets = np.where(study.sets < 0, np.nan, study.sets + 1)
        columns.append(Savable("matched_set", msg("Matched set"), sets, members))
    return tuple(columns)
