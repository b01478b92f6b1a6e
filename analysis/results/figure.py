"""Descriptions of figures. One painter draws them, for the screen and for reports."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from analysis.core.text import Message, Text
from analysis.design.sample import Members

Array = NDArray[Any]
# A position in the colour-blind-safe palette, or a part to play.
Colour = int | Literal["ink", "muted", "alert"]
Dash = Literal["solid", "dashed", "dotted"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    colour: Colour = 0
    # A layer with a name appears in the legend.
    name: Text | None = None
    # With members, hovering an item names it and a click selects its rows in the grid.
    members: Members | None = None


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
    marker: Literal["dot", "ring", "square"] = "dot"


@dataclass(frozen=True, eq=False)
class Line(Layer):
    """NaN breaks the line."""

    x: Array
    y: Array
    dash: Dash = "solid"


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


@dataclass(frozen=True, eq=False)
class Segments(Layer):
    """Intervals, whiskers or arrows, from (x0, y0) to (x1, y1)."""

    x0: Array
    y0: Array
    x1: Array
    y1: Array
    arrow: bool = False


@dataclass(frozen=True, eq=False)
class Bars(Layer):
    """Rectangles centred on `x`, from `bottom` to `top`: histograms, bar charts and boxes."""

    x: Array
    top: Array
    width: float
    bottom: Array | None = None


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


def category_axis(label: Text, titles: Sequence[Text], *, reverse: bool = False) -> Axis:
    """Names at 0, 1, 2… Reversed, a vertical axis lists them from the top, as a forest plot does."""
    return Axis(label, limits=(-0.6, len(titles) - 0.4), ticks=tuple(enumerate(titles)), reverse=reverse)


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
