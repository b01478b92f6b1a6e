"""An arrow from each group's separate estimate to its prediction by the mixed model."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis.blocks.grouped.group_lines import MIXED, SEPARATE, some_groups
from analysis.blocks.grouped.own_slopes import modified_slopes
from analysis.blocks.grouped.variation import mean_effects
from analysis.core.text import msg
from analysis.design.sample import Members
from analysis.estimators.mixed.components import Component
from analysis.models.fitted import FittedModel
from analysis.models.mixed_fit import MixedFit
from analysis.models.random_part import RandomPart
from analysis.results.figure import Axis, Figure, Layer, Points, Rule, Segments

MOST_ARROWS = 100
MOST_FLAGGED = 3
READING = msg(
    "Each arrow goes from what a group’s own rows would give to what the mixed model predicts for it. An "
    "imprecise estimate, usually from a small group, is pulled further towards the average: this is shrinkage. "
    "Groups with too few rows for an estimate of their own are not shown."
)


def shrinkage_plots(model: FittedModel[MixedFit], departures: Sequence[np.ndarray]) -> Iterator[Figure]:
    """`departures` say, for each grouping, how far each group's own estimates lie from its predictions."""
    for position, (part, component) in enumerate(model.fit.random()):
        yield from _grouping_plots(model, part, component, departures[position], position)


def _effect_axes(model: FittedModel[MixedFit], part: RandomPart) -> list[Axis]:
    slopes = [msg("Slope")] if len(part.columns) == 1 else [msg("Slope of {name}", name=name) for name in part.columns]
    if modified_slopes(model, part):
        slopes = [msg("{slope}, net of interactions", slope=slope) for slope in slopes]
    return list(map(Axis, [msg("Level")] * part.intercept + slopes))


def _grouping_plots(
    model: FittedModel[MixedFit], part: RandomPart, component: Component, pulls: np.ndarray, position: int
) -> Iterator[Figure]:
    """The first two effects against each other; then the last against the groups' sizes, or their ranks."""
    chosen = part.groups.spread_by_size(MOST_ARROWS, ~np.isnan(pulls[:, 0]))
    if not len(chosen):
        return
    groups, means, axes = part.groups, mean_effects(model, part), _effect_axes(model, part)
    mixed = means + component.predictions[chosen]
    separate, members = mixed + pulls[chosen], groups.members_of(chosen)
    is_balanced = groups.sizes.min() == groups.sizes.max()
    if len(axes) > 1:
        layers: tuple[Layer, ...] = (
            Rule("x", means[0], colour="muted"),
            *_arrows(separate[:, :2].T, mixed[:, :2].T, means[1], members),
        )
        title = some_groups(msg("Shrinkage: {group}", group=groups.title), len(chosen), len(groups))
        yield Figure(f"shrinkage_{position}", title, axes[0], axes[1], layers, READING, wide=True)
    if len(axes) == 1 or not is_balanced:
        x = np.argsort(np.argsort(separate[:, -1])) + 1.0 if is_balanced else groups.sizes[chosen].astype(np.float64)
        layers = _arrows(np.array([x, separate[:, -1]]), np.array([x, mixed[:, -1]]), means[-1], members)
        title = some_groups(msg("Shrinkage, group by group: {group}", group=groups.title), len(chosen), len(groups))
        across = Axis(msg("Rank") if is_balanced else msg("Rows in the group"))
        yield Figure(f"shrinkage_by_size_{position}", title, across, axes[-1], layers, READING, wide=True)


def _arrows(separate: np.ndarray, mixed: np.ndarray, mean: float, members: Members) -> tuple[Layer, ...]:
    """The points are given as their x, then their y."""
    furthest = np.argsort(-np.abs(separate[1] - mixed[1]))[:MOST_FLAGGED]
    return (
        Rule("y", mean, msg("Average"), colour="muted"),
        Segments(separate[0], separate[1], mixed[0], mixed[1], arrow=True, colour="muted"),
        Points(
            separate[0],
            separate[1],
            furthest,
            flagged_for=msg("the groups that shrink the most"),
            marker="ring",
            colour=SEPARATE,
            name=msg("This group alone"),
            members=members,
        ),
        Points(mixed[0], mixed[1], colour=MIXED, name=msg("Mixed model"), members=members),
    )
