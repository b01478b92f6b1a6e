"""The model as it bears on one group: its diagram, and the covariance of its rows."""

from collections.abc import Iterator

import numpy as np

from analysis.blocks.charts.anatomy import GROUP, Anatomy
from analysis.blocks.grouped.group_lines import MOST_LINES, GroupLines
from analysis.blocks.model.curves import curve_axis
from analysis.core.text import Text, compose, msg
from analysis.design.coding import Linear
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.results.figure import Figure, Handle, Note, Panels, Points
from analysis.results.result import Block
from analysis.results.table import Field, ResultTable

MOST_ROWS = 6


def one_group_blocks(model: FittedModel[MixedFit], lines: GroupLines | None, number: float | None) -> Iterator[Block]:
    """`number` counts the groups from 1. Without it, the group is one whose effects are plain to see."""
    part, component = (lines.part, lines.component) if lines else next(model.fit.random())
    sizes = part.groups.sizes
    # Effects of one sign keep the group's line clear of the average.
    clearness = np.where(sizes >= max(2, np.median(sizes)), component.predictions.prod(axis=1), -np.inf)
    group = int(clearness.argmax() if number is None else min(number, len(sizes)) - 1)
    [rows] = part.groups.rows_of(np.array([group]))
    if lines and _is_straight(lines):
        yield _diagram(lines, group, rows)
    yield _covariance_table(model.fit, part, lines, group, rows)


def _is_straight(lines: GroupLines) -> bool:
    coding = lines.coding
    in_terms = lines.model.design.codings.get(lines.name, coding)
    return all(each.width == 1 and (isinstance(each, Linear) or each.is_discrete) for each in (coding, in_terms))


def _ends(lines: GroupLines) -> tuple[np.ndarray, np.ndarray]:
    """Two settings, and x at each. The first is where x is 0, unless that lies far from the data or amid them."""
    ends = lines.settings[[0, -1]]
    x = lines.basis(ends)[:, 1]
    if x[1] == 0:
        return ends[::-1], x[::-1]
    if 0 < x[0] <= x[1] / 2:
        return np.array([ends[0] - x[0] * np.ptp(ends) / np.ptp(x), ends[1]]), np.array([0, x[1]])
    return ends, x


def _diagram(lines: GroupLines, group: int, rows: np.ndarray) -> Panels:
    groups, (ends, x) = lines.part.groups, _ends(lines)
    others = np.union1d(groups.spread_by_size(MOST_LINES), [group])
    average, departures = lines.average(ends), lines.departures(others, ends)
    own, at = lines.departures(np.array([group]), ends)[0], lines.position(ends)
    anatomy = Anatomy(at, average, own, lines.position(lines.coding.observed[rows]), lines.adjusted[rows], x[0] == 0)
    heights, track = average[1] + departures[:, 1], np.full(len(others), at[1])
    order = np.argsort(heights)
    layers = (
        Points(track, heights, colour="muted", faint=True, name=msg("Other groups"), members=groups.members_of(others)),
        *anatomy.layers(groups.sample.take(rows).members),
        Handle(
            "shown_group",
            group + 1,
            track=(track, heights[order], others[order] + 1.0),
            colour=GROUP,
        ),
    )
    slope, own_slope = np.diff([average, own])[:, 0] / np.diff(x)
    values = {"b0": average[0] - slope * x[0], "b1": slope, "u0": own[0] - own_slope * x[0], "u1": own_slope}
    figures = [
        compose("β₀ = {b0}", **values),
        compose("β₁ = {b1}", **values),
        *[compose("u₀ = {u0}", **values)] * (lines.part.intercept or len(lines.part.slopes) > 1),
        *[compose("u₁ = {u1}", **values)] * (lines.name in lines.part.slopes),
    ]
    name = compose("{name} (n = {n})", name=groups.names[group], n=len(rows))
    axes = anatomy.axis(curve_axis(lines.coding)), lines.outcome_axis(lines.is_adjusted)
    figure = Figure("anatomy_group", name, *axes, (*layers, Note(tuple(figures))), wide=True)
    reading = msg(
        "y = (β₀ + u₀) + (β₁ + u₁)x + ε. The average line has level β₀ and slope β₁. This group’s starts u₀ away from "
        "it, and its slope differs by u₁. Each of its rows lies ε from it. Other variables are held at their typical "
        "values, and count in these figures. Drag the ring to another group."
    )
    return Panels("anatomy", msg("β, u and ε in one group"), (figure,), 1, reading, personal=True)


def _covariance_table(
    fit: MixedFit, part: RandomPart, lines: GroupLines | None, group: int, rows: np.ndarray
) -> ResultTable:
    ordered = rows[np.argsort(lines.coding.observed[rows], kind="stable")] if lines else rows
    shown = ordered[np.linspace(0, len(rows) - 1, min(MOST_ROWS, len(rows))).round().astype(np.intp)]
    covariance = fit.residual_variance * np.eye(len(shown))
    for each, component in fit.random():
        z, codes = each.grouping.z[shown], each.groups.codes[shown]
        covariance += z @ component.covariance @ z.T * (codes[:, None] == codes)
    titles: list[Text] = [
        lines.coding.describe(lines.coding.observed[row]) if lines else str(place) for place, row in enumerate(shown, 1)
    ]
    fields = [Field(f"row_{place}", title) for place, title in enumerate(titles, 1)]
    body = [
        {"observation": title, **{field.key: value for field, value in zip(fields, values, strict=True)}}
        for title, values in zip(titles, covariance, strict=True)
    ]
    reading = msg(
        "V = ZGZ′ + σ²I, as the model implies it. Each row’s variance is on the diagonal. With a random intercept "
        "alone, every other cell is τ₀²: this is compound symmetry. With a slope, rows at x and x′ have the covariance "
        "τ₀² + τ₀₁(x + x′) + τ₁²xx′."
    )
    note = msg(
        "{group}: {name}. Rows shown: {shown} of {total}.",
        group=part.groups.title,
        name=part.groups.names[group],
        shown=len(shown),
        total=len(rows),
    )
    first = Field("observation", lines.coding.title if lines else msg("Observation"), "text")
    title = msg("Covariance of one group’s rows")
    return ResultTable("group_covariance", title, (first, *fields), body, reading, (note,), personal=True)
