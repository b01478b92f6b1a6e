"""Descriptions of figures. One painter draws them, for the screen and for reports."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from analysis.core.text import Message, Text, compose
from analysis.data.table import Column
from analysis.design.sample import Members
from analysis.results.table import Field, Row

Array = NDArray[Any]


@dataclass(frozen=True)
class Shade:
    """The colour of one of `count` ordered grades, from pale to dark."""

    position: int
    count: int


# A position in the colour-blind-safe palette, a grade, or a part to play.
Colour = int | Shade | Literal["ink", "muted", "alert"]
LegendPlace = Literal["above", "below", "right", "inside", "none"]
Grid = Literal["none", "horizontal", "both"]
Marker = Literal["dot", "ring", "square", "diamond", "triangle", "tick"]
Dash = Literal["solid", "dashed", "dotted"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    colour: Colour = 0
    # A layer with a name appears in the legend.
    name: Text | None = None
    # With members, hovering an item names it and a click selects its rows in the grid.
    members: Members | None = None
    # The lines that hovering an item shows in place of its x and y, from the item's position. A line's items are its
    # vertices.
    hover: Callable[[int], Sequence[Text]] | None = None


@dataclass(frozen=True, eq=False)
class Points(Layer):
    x: Array
    y: Array
    # Positions of the points to stand out and carry their ids, the most important first.
    flagged: Array | None = None
    # What sets them apart, for a report's caption.
    flagged_for: Message | None = field(default=None, kw_only=True)
    # False where flagged points stand out but must not be named, as in a report.
    labelled: bool = field(default=True, kw_only=True)
    # Bubble areas, in any unit.
    size: Array | None = None
    # A palette position for each point, in place of `colour`, and the legend's name for each position.
    series: Array | None = None
    series_names: tuple[Text, ...] = ()
    marker: Marker = "dot"
    # Small and pale, behind a box or a mean that they must not bury.
    faint: bool = field(default=False, kw_only=True)
    # The points that carry their ids, the most important first, where they are not the flagged ones.
    named: Array | None = field(default=None, kw_only=True)

    @property
    def with_ids(self) -> Array:
        chosen = self.flagged if self.named is None else self.named
        return np.asarray([] if chosen is None or not self.labelled or self.members is None else chosen, np.intp)


@dataclass(frozen=True, eq=False)
class Line(Layer):
    """NaN breaks the line."""

    x: Array
    y: Array
    dash: Dash = "solid"
    # Each y holds until the next x, as in a survival curve.
    steps: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Curves(Layer):
    """Many thin lines, one for each row of `y`. `x` is shared, or has the shape of `y`; NaN pads short curves."""

    x: Array
    y: Array
    series: Array | None = None
    series_names: tuple[Text, ...] = ()


@dataclass(frozen=True, eq=False)
class Band(Layer):
    x: Array
    low: Array
    high: Array
    steps: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Violin(Layer):
    """An outline about the vertical line at `x`, `half_width` to each side at each `y`."""

    x: float
    y: Array
    half_width: Array


@dataclass(frozen=True, eq=False)
class Segments(Layer):
    """Intervals, whiskers or arrows, from (x0, y0) to (x1, y1)."""

    x0: Array
    y0: Array
    x1: Array
    y1: Array
    arrow: bool = False
    # With a short bar across each end, as error bars have.
    capped: bool = field(default=False, kw_only=True)


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    """Rectangles centred on `x`, from `bottom` to `top`: histograms, bar charts and boxes."""

    x: Array
    top: Array
    width: float
    bottom: Array | None = None
    # Lying down: `x` is then read on the vertical axis, and `bottom` and `top` on the horizontal one.
    horizontal: bool = field(default=False, kw_only=True)
    # A text for each bar, written inside it or, where it is too small, just above. Such bars are filled solid.
    labels: tuple[Text, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True, eq=False)
class Tiles(Layer):
    """A matrix of strengths of colour, from 0 to 1: row i and column j fill the unit square at y = i, x = j."""

    strengths: Array


@dataclass(frozen=True, eq=False)
class Tags(Layer):
    """A text at each place, such as n/N above a bar or a cut-off's name. Those that would overlap are left out."""

    x: Array
    y: Array
    texts: tuple[Text, ...]
    side: Literal["above", "below", "right", "centre"] = "above"
    colour: Colour = field(default="ink", kw_only=True)


@dataclass(frozen=True, eq=False)
class Note(Layer):
    """Lines of text inside the plot, in the corner where they hide the least."""

    lines: tuple[Text, ...]
    colour: Colour = field(default="ink", kw_only=True)


@dataclass(frozen=True, eq=False)
class Bracket(Layer):
    """A comparison of the groups at two places of the x axis. Brackets stack above the plot, the shortest lowest."""

    left: float
    right: float
    text: Text
    colour: Colour = field(default="ink", kw_only=True)


@dataclass(frozen=True, eq=False)
class Rule(Layer):
    """A threshold or reference line across the plot, at `value` on `axis`."""

    axis: Literal["x", "y"]
    value: float
    label: Text | None = None


@dataclass(frozen=True, eq=False)
class Handle(Layer):
    """Dragging it sets a numeric option. It is a vertical line at `value`, or a point that slides along a track."""

    option: str
    value: float
    label: Text | None = None
    # The track's x, its y, and the option's value at each of its points.
    track: tuple[Array, Array, Array] | None = None


@dataclass(frozen=True)
class Axis:
    label: Text = ""
    # Layers always hold values in their own units, on a log axis too.
    log: bool = False
    limits: tuple[float, float] | None = None
    # Names in place of numbers; where they would overlap, the painter shows those that fit.
    ticks: tuple[tuple[float, Text], ...] | None = None
    percent: bool = False
    reverse: bool = False
    # The ticks name patients or their groups, so reports leave them out unless the user asks.
    personal: bool = False
    # The distance between ticks, such as 12 months; where they would overlap, a multiple of it.
    step: float | None = None
    # The lowest and the highest value that the user asked for.
    ends: tuple[float | None, float | None] = (None, None)
    # How many of the data's units make one of the axis's, as 365 days make a year.
    per: float = 1


def category_axis(label: Text, titles: Sequence[Text], *, reverse: bool = False) -> Axis:
    """Names at 0, 1, 2… Reversed, a vertical axis lists them from the top, as a forest plot does."""
    return Axis(label, limits=(-0.6, len(titles) - 0.4), ticks=tuple(enumerate(titles)), reverse=reverse)


@dataclass(frozen=True, eq=False)
class RowTable:
    """Columns of text beside a plot: row i stands at y = i. Rows are a `ResultTable`'s, with headings and indents."""

    # The fields left of the plot, the rows' names first, and those right of it. Short of room, the last give way.
    left: tuple[Field, ...]
    right: tuple[Field, ...]
    rows: Sequence[Row]


@dataclass(frozen=True, eq=False)
class AxisRow:
    """A line of text under the x axis, such as a group's numbers at risk. It follows the ticks, wherever they are."""

    name: Text
    text_at: Callable[[float], Text]
    colour: Colour | None = None
    # Where its texts stand, in rising order, if not at the ticks.
    places: tuple[float, ...] | None = None


@dataclass(frozen=True, eq=False)
class AxisTable:
    rows: tuple[AxisRow, ...]
    # With a title, the table stands under the axis's label; without, under its ticks, as “name = text” if it fits.
    title: Text = ""


def group_sizes(sizes: Sequence[float] | Array) -> AxisTable:
    """“n = 12” under each name of a `category_axis`."""
    return AxisTable((AxisRow("n", lambda position: compose("{n:integer}", n=sizes[round(position)])),))


@dataclass(frozen=True)
class Grouping:
    """The variable whose levels a figure's colours stand for: colour i, or grade i, is level i."""

    variable: str
    # Each level's value, as the project's colours know it.
    levels: tuple[str, ...]
    titles: tuple[Text, ...]


def grouping(factor: Column) -> Grouping:
    levels = factor.levels
    return Grouping(factor.name, tuple(str(each.value) for each in levels), factor.level_titles)


@dataclass(frozen=True)
class Look:
    grey: bool = False
    grid: Grid = "none"
    legend: LegendPlace = "above"
    # The user's colours, such as "#0072b2", by position in the palette.
    palette: Mapping[int, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Figure:
    # Unique in its result and stable between runs: the user's edits and the pane's updates go by it.
    key: str
    title: Text
    x: Axis
    y: Axis
    layers: tuple[Layer, ...]
    help: Message | None = None
    # A wide figure takes the whole row; others sit two abreast where there is room.
    wide: bool = False
    square: bool = False
    # Lines of text that the y axis must have room for, as in a forest plot.
    rows: int = 0
    beside: RowTable | None = None
    below: AxisTable | None = None
    # With it, the user's colours for that variable apply.
    coloured_by: Grouping | None = None
    look: Look = field(default_factory=Look)


@dataclass(frozen=True, eq=False)
class Panels:
    """Small figures in a grid, read as one."""

    key: str
    title: Text
    figures: tuple[Figure, ...]
    columns: int
    help: Message | None = None
    shared_axes: bool = True
    # The figures' titles name patients or their groups, so reports number them unless the user asks.
    personal: bool = False
