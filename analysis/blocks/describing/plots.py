"""Histograms, box plots and bar charts, by group."""

from collections.abc import Sequence

import numpy as np

from analysis.blocks.charts.boxes import Box, swarm
from analysis.blocks.describing.groups import Groups
from analysis.core.text import Text, compose, msg
from analysis.data.table import Column, Kind, shown_date
from analysis.design.sample import Members
from analysis.estimators.algebra import Floats
from analysis.results.figure import (
    Axis,
    Bars,
    Bracket,
    Figure,
    Layer,
    Panels,
    Points,
    Segments,
    Tags,
    category_axis,
    group_sizes,
)

MOST_BINS = 60
MOST_POINTS_OVER_BOXES = 400
FEW_POINTS = 15
BOX_WIDTH = 0.5
SHARES = Axis(msg("Share of the group"), percent=True)

HISTOGRAM_HELP = msg(
    "Each bar counts the values in its range, the lower edge included. Look for a long tail, two humps, or values "
    "that cannot be right."
)
BOX_HELP = msg(
    "The box holds the middle half of the values, and its line is the median. The whiskers reach the last values "
    "within 1.5 box lengths. Click a point to select its row in the data."
)


def value_axis(column: Column) -> Axis:
    if column.kind is not Kind.DATE:
        return Axis(column.title_with_unit)
    days = np.unique(np.linspace(np.nanmin(column.numbers), np.nanmax(column.numbers), 5).round())
    return Axis(column.title, ticks=tuple((day, shown_date(day)) for day in days.tolist()))


def jitter(count: int, half_width: float) -> Floats:
    """Offsets that look random and fill the width evenly: multiples of the golden ratio, which need no seed."""
    return (np.arange(1, count + 1) * 0.6180339887498949 % 1 * 2 - 1) * half_width


def bin_edges(values: Floats, bins: int | None) -> Floats:
    """Without a number of bins: round edges, and whole numbers in the middle of their bars where each has its own."""
    low, high = values.min(), values.max()
    if low == high:
        return np.array([low - 0.5, high + 0.5])
    if bins:
        return np.linspace(low, high, bins + 1)
    rough = (high - low) / min(MOST_BINS, 2.5 * len(values) ** (1 / 3))
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    width = steps[np.argmin(np.abs(np.log(steps / rough)))]
    if width <= 1 and not (values % 1).any():
        return np.arange(low - 0.5, high + 1)
    # The small shift keeps a value such as 0.3 in the bar that starts at 3 × 0.1.
    return (np.arange(np.floor(low / width + 1e-9), np.floor(high / width + 1e-9) + 2) - 1e-9) * width


def histogram_bars(values: Floats, edges: Floats, unit: float = 1, colour: int = 0) -> Bars:
    """`unit` is the count that a bar of height 1 stands for."""
    return Bars((edges[:-1] + edges[1:]) / 2, np.histogram(values, edges)[0] / unit, edges[1] - edges[0], colour=colour)


def histogram(key: str, column: Column, groups: Groups, bins: int | None = None) -> Figure | Panels:
    """With several groups, one panel each, in percentages so that their shapes compare."""
    edges, axis = bin_edges(column.numbers[column.present], bins), value_axis(column)
    parts, title = groups.split(column.numbers), msg("Distribution of {name}", name=column.title)
    if len(groups) == 1:
        return Figure(key, title, axis, Axis(msg("Count")), (histogram_bars(parts[0], edges),), HISTOGRAM_HELP)
    panels = tuple(
        Figure(f"{key}.{index}", name, axis, SHARES, (histogram_bars(values, edges, len(values) or 1, index),))
        for index, (name, values) in enumerate(zip(groups.full_titles, parts, strict=True))
    )
    return Panels(key, title, panels, 2 if len(groups) in (2, 4) else 3, HISTOGRAM_HELP)


def grouped_points(x: Floats, y: Floats, groups: Groups, rows: np.ndarray, members: Members) -> Points:
    """One point for each of `rows`, in the colour of its group."""
    if not groups.name:
        return Points(x, y, members=members.take(rows))
    return Points(x, y, series=groups.codes[rows], series_names=groups.full_titles, members=members.take(rows))


def bracket(left: int, right: int, p: float) -> list[Bracket]:
    return [] if np.isnan(p) else [Bracket(left, right, msg("p {p:p_is}", p=p))]


def box_plot(key: str, column: Column, groups: Groups, members: Members, brackets: Sequence[Bracket] = ()) -> Figure:
    """Small samples show every value, pale enough not to bury the box; large ones only those beyond the whiskers."""
    values, boxes, lines = column.numbers, list[Layer](), list[Layer]()
    across, beyond = groups.codes.astype(np.float64), np.zeros(len(values), bool)
    sizes = np.bincount(groups.codes[column.present], minlength=len(groups))
    shows_all = sizes.sum() <= MOST_POINTS_OVER_BOXES
    for index in np.flatnonzero(sizes).tolist():
        rows = groups.rows[index][column.present[groups.rows[index]]]
        box = Box.of(values[rows])
        beyond[rows] = box.beyond(values[rows])
        rows = rows if shows_all else rows[beyond[rows]]
        if len(rows):
            span = np.nanmax(values) - np.nanmin(values)
            across[rows] += swarm(values[rows], span, 0.8 * BOX_WIDTH, 0.012 * (len(groups) + 1))
        outline, whiskers = box.marks(index, BOX_WIDTH, index)
        boxes.append(outline)
        lines.append(whiskers)
    points = [
        Points(across[rows], values[rows], colour="muted", members=members.take(rows), faint=faint)
        for rows, faint in (
            (np.flatnonzero(column.present & ~beyond & shows_all), bool(sizes.max() > FEW_POINTS)),
            (np.flatnonzero(beyond), False),
        )
        if len(rows)
    ]
    return Figure(
        key,
        msg("{a} by {b}", a=column.title, b=groups.name)
        if groups.name
        else msg("Box plot of {name}", name=column.title),
        category_axis(groups.name, groups.titles),
        value_axis(column),
        (*boxes, *points, *lines, *brackets),
        BOX_HELP,
        below=group_sizes(sizes),
        coloured_by=groups.colours,
    )


def share_bars(key: str, title: Text, x: Axis, measure: Text, events: Floats, totals: Floats, limits: Floats) -> Figure:
    """One percentage for each place of the axis, with its interval (`limits` has two rows) and its n/N."""
    across, shares = np.arange(len(events), dtype=np.float64), events / totals
    counts = tuple(
        compose("{n:integer}/{total:integer}", n=n, total=total) for n, total in zip(events, totals, strict=True)
    )
    return Figure(
        key,
        title,
        x,
        Axis(measure, percent=True, limits=(0, min(1.1, 1.15 * np.nanmax(limits)))),
        (
            Bars(across, shares, 0.55),
            Segments(across, limits[0], across, limits[1], capped=True, colour="ink"),
            Tags(across, limits[1], counts),
        ),
        msg("Each bar is a percentage, and its line the 95% interval. Above it stand its count and its total."),
    )


def bar_chart(key: str, name: Text, levels: Sequence[Text], counts: Floats, series: Sequence[Text]) -> Figure:
    """From counts by level and series. Several series stand side by side, each in percentages of itself."""
    several, width = len(series) > 1, 0.8 / len(series)
    tops = counts / np.maximum(counts.sum(axis=0), 1) if several else counts
    bars = tuple(
        Bars(
            np.arange(len(levels)) - 0.4 + (index + 0.5) * width,
            tops[:, index],
            width,
            colour=index,
            name=title if several else None,
        )
        for index, title in enumerate(series)
    )
    return Figure(
        key,
        msg("Distribution of {name}", name=name),
        category_axis(name, levels),
        SHARES if several else Axis(msg("Count")),
        bars,
        msg("Each bar is one category. With groups, the bars of one colour add up to 100%."),
    )
