"""An arrow from each group's separate estimate to its prediction by the mixed model."""

from collections.abc import Iterator

import numpy as np

from analysis.design.sample import Members
from analysis.procedures.grouped.group_lines import MIXED, SEPARATE, own_least_squares, some_groups
from analysis.procedures.grouped.mixed_model import MixedModel
from analysis.procedures.grouped.variation import mean_effects
from analysis.results.figure import Axis, Figure, Layer, Points, Rule, Segments
from analysis.text import msg

MOST_ARROWS = 100
MOST_FLAGGED = 3


def shrinkage_plots(model: MixedModel) -> Iterator[Figure]:
    reading = msg(
        "Each arrow goes from what a group’s own rows would give to what the mixed model predicts for it. An "
        "imprecise estimate, usually from a small group, is pulled further towards the average: this is shrinkage. "
        "Groups with too few rows for an estimate of their own are not shown."
    )
    for position, (part, component) in enumerate(model.random()):
        groups, z, means = part.groups, part.grouping.z, mean_effects(model, part)
        chosen = groups.spread_by_size(MOST_ARROWS, groups.sizes >= z.shape[1])
        pulls = np.array([own_least_squares(z[rows], model.residuals[rows]) for rows in groups.rows_of(chosen)])
        has_own = ~np.isnan(pulls.reshape(-1, z.shape[1])[:, 0])
        if not has_own.any():
            continue
        chosen = chosen[has_own]
        mixed = means + component.predictions[chosen]
        separate, members = mixed + pulls[has_own], groups.members_of(chosen)
        slopes = [msg("Slope of {name}", name=name) for name in part.columns]
        labels = [msg("Level")] * part.intercept + ([msg("Slope")] if len(slopes) == 1 else slopes)
        if z.shape[1] > 1:
            layers = Rule("x", means[0], colour="muted"), *_arrows(separate[:, :2].T, mixed[:, :2].T, means[1], members)
            title = some_groups(msg("Shrinkage: {group}", group=groups.title), len(chosen), len(groups))
            yield Figure(f"shrinkage_{position}", title, Axis(labels[0]), Axis(labels[1]), layers, reading, wide=True)
        is_balanced = groups.sizes.min() == groups.sizes.max()
        if is_balanced and z.shape[1] > 1:
            continue
        x = np.argsort(np.argsort(separate[:, -1])) + 1.0 if is_balanced else groups.sizes[chosen].astype(np.float64)
        yield Figure(
            f"shrinkage_by_size_{position}",
            some_groups(msg("Shrinkage, group by group: {group}", group=groups.title), len(chosen), len(groups)),
            Axis(msg("Rank") if is_balanced else msg("Rows in the group")),
            Axis(labels[-1]),
            _arrows(np.array([x, separate[:, -1]]), np.array([x, mixed[:, -1]]), means[-1], members),
            reading,
            wide=True,
        )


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
            marker="ring",
            colour=SEPARATE,
            name=msg("This group alone"),
            members=members,
        ),
        Points(mixed[0], mixed[1], colour=MIXED, name=msg("Mixed model"), members=members),
    )
