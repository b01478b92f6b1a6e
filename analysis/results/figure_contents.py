"""What a figure holds: its values along each axis, its colours, and the items that stand for patients."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from analysis.core.text import Text
from analysis.results.figure import (
    Axis,
    Band,
    Bars,
    Colour,
    Curves,
    Figure,
    Handle,
    Layer,
    Line,
    Points,
    Rule,
    Segments,
    Shade,
    Tags,
    Tiles,
    Violin,
)

Side = Literal["x", "y"]


def coordinates(layer: Layer, side: Side) -> Iterator[ArrayLike]:
    across = side == "x"
    match layer:
        case Points() | Line() | Curves() | Tags():
            yield layer.x if across else layer.y
        case Band():
            yield from [layer.x] if across else [layer.low, layer.high]
        case Segments():
            yield from (layer.x0, layer.x1) if across else (layer.y0, layer.y1)
        case Violin():
            yield from (layer.x - layer.half_width, layer.x + layer.half_width) if across else [layer.y]
        case Bars() if across != layer.horizontal:
            yield from (np.asarray(layer.x) - layer.width / 2, np.asarray(layer.x) + layer.width / 2)
        case Bars():
            yield from (layer.top, [0.0] if layer.bottom is None else layer.bottom)
        case Tiles():
            yield [-0.5, layer.strengths.shape[across] - 0.5]
        case Rule() if layer.axis == side:
            yield [layer.value]
        case Handle(track=None) if across:
            yield [layer.value]


def can_be_log(figure: Figure, side: Side) -> bool:
    """A log axis must lose nothing. Intervals may reach below it, since they are seen to run off the plot."""
    axis: Axis = getattr(figure, side)
    layers = (layer for layer in figure.layers if not isinstance(layer, Band | Segments | Rule))
    columns = (column for layer in layers for column in coordinates(layer, side))
    return axis.log or (axis.ticks is None and not any((np.asarray(column) <= 0).any() for column in columns))


def points_cut_off(figure: Figure) -> int:
    """How many points lie beyond the ends that the user gave the axes."""
    count = 0
    for layer in (layer for layer in figure.layers if isinstance(layer, Points)):
        beyond = np.zeros(len(layer.x), bool)
        for values, (low, high) in ((layer.x, figure.x.ends), (layer.y, figure.y.ends)):
            beyond |= (values < (-np.inf if low is None else low)) | (values > (np.inf if high is None else high))
        count += int(beyond.sum())
    return count


def named_colours(layer: Layer) -> Iterator[tuple[Text, Colour]]:
    """What the layer puts in the legend."""
    if isinstance(layer, Points | Curves) and layer.series is not None:
        yield from ((name, position) for position, name in enumerate(layer.series_names))
    elif layer.name:
        yield layer.name, layer.colour


def palette_position(colour: Colour) -> int | None:
    return None if isinstance(colour, str) else colour.position if isinstance(colour, Shade) else int(colour)


def colours_used(figure: Figure) -> dict[int, tuple[Text, Colour]]:
    """By position in the palette, each colour and the name of what it stands for, if it has one."""
    titles = dict(enumerate(figure.coloured_by.titles if figure.coloured_by else ()))
    used: dict[int, tuple[Text, Colour]] = {}
    for layer in figure.layers:
        found = list(named_colours(layer))
        if not found and isinstance(layer, Points | Curves) and layer.series is not None:
            found = [("", position) for position in range(int(layer.series.max(initial=0)) + 1)]
        for name, colour in found or [("", layer.colour)]:
            if (position := palette_position(colour)) is not None and not used.get(position, ("",))[0]:
                used[position] = titles.get(position, name), colour
    return dict(sorted(used.items()))


def has_patients(figure: Figure) -> bool:
    """Whether it has points that can carry an id."""
    return any(isinstance(layer, Points) and layer.members is not None for layer in figure.layers)
