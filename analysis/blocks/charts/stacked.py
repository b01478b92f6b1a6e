"""Shares of categories as stacked horizontal bars, as stroke trials print their grades."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from analysis.core.text import Text, compose, msg
from analysis.estimators.algebra import Floats
from analysis.results.figure import Axis, Bars, Figure, Grouping, Shade

# A thinner slice has no room for the sign.
THIN = 0.06


def _label(share: float) -> Text:
    if share < THIN:
        return compose("{x:.0f}" if share >= 0.005 else "<1", x=100 * share) if share else ""
    return compose("{x:.0%}", x=share)


def stacked_bars(
    key: str, title: Text, groups: Sequence[Text], levels: Grouping, counts: Floats, *, ordered: bool
) -> Figure:
    """One bar for each group, from counts of groups by levels. Ordered levels run from pale to dark."""
    totals = counts.sum(axis=1)
    shares = counts / np.where(totals > 0, totals, 1)[:, None]
    ends = shares.cumsum(axis=1)

    def hover(level: int, group: int) -> tuple[Text, ...]:
        figures = {"n": counts[group, level], "total": totals[group], "share": shares[group, level]}
        return groups[group], compose("{n:integer}/{total:integer} ({share:percent})", **figures)

    bars = tuple(
        Bars(
            np.arange(len(groups), dtype=float),
            ends[:, level],
            0.6,
            ends[:, level] - shares[:, level],
            horizontal=True,
            labels=tuple(map(_label, shares[:, level])),
            colour=Shade(level, len(levels.titles)) if ordered else level,
            name=name,
            hover=partial(hover, level),
        )
        for level, name in enumerate(levels.titles)
    )
    names = (
        compose("{name} (n\u00a0=\u00a0{n:integer})", name=name, n=n) for name, n in zip(groups, totals, strict=True)
    )
    return Figure(
        key,
        title,
        Axis(msg("Share of the group"), limits=(0, 1), percent=True),
        Axis(limits=(-0.7, len(groups) - 0.5), ticks=tuple(enumerate(names)), reverse=True),
        bars,
        msg("Each bar is one group, cut into its categories. The numbers are percentages of the group."),
        wide=True,
        rows=len(groups),
        coloured_by=levels,
    )
