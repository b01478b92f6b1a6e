"""What lies under the pointer: its name, its values and its rows in the grid."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QPointF

from analysis.core.number_format import format_number
from analysis.core.text import Text, msg, plural
from analysis.results.figure import Array, Axis, Bars, Curves, Layer, Line, Points, Segments, Violin
from gui.plots.geometry import bar_pixels, curve_pixels, segment_pixels, stepped
from gui.plots.points import pixels_of
from gui.plots.scale import Plot, Scale
from gui.plots.style import Style

REACH = 8.0


@dataclass(frozen=True)
class Hit:
    layer: Layer
    # The layer's items at that very spot: points often lie on top of each other.
    items: Array
    distance: float
    # Each value is a number, or the two ends of an interval.
    x: tuple[float, ...]
    y: tuple[float, ...]

    def grid_rows(self) -> Array | None:
        members = self.layer.members
        if members is None:
            return None
        return members.grid_rows[self.items if members.owner is None else np.isin(members.owner, self.items)]


def pick(plot: Plot, pointer: QPointF) -> Hit | None:
    """The nearest item within reach. Points come before lines, and patients before what was fitted to them."""
    hits = (_hit(plot, layer, pointer.x(), pointer.y()) for layer in reversed(plot.figure.layers))
    return min(
        (hit for hit in hits if hit and hit.distance <= REACH),
        key=lambda hit: (not isinstance(hit.layer, Points), hit.layer.members is None, hit.distance),
        default=None,
    )


def _hit(plot: Plot, layer: Layer, x: float, y: float) -> Hit | None:
    match layer:
        case Points():
            near = np.flatnonzero(_around(plot.x, layer.x, x) & _around(plot.y, layer.y, y))
            across, up = pixels_of(plot, layer, near)
            ties, distance = _nearest(np.hypot(across - x, up - y))
            items = near[ties]
            return Hit(layer, items, distance, (layer.x[items[0]],), (layer.y[items[0]],)) if len(items) else None
        case Segments():
            items, distance = _nearest(_to_segments(*segment_pixels(plot, layer), x, y))
            ends = [(layer.x0[item], layer.x1[item], layer.y0[item], layer.y1[item]) for item in items[:1]]
            return Hit(layer, items, distance, ends[0][:2], ends[0][2:]) if ends else None
        case Bars():
            left, top, right, bottom = bar_pixels(plot, layer)
            items = np.flatnonzero((left <= x) & (x <= right) & (top <= y) & (y <= bottom))[:1]
            sides = [layer.top] if layer.bottom is None else [layer.bottom, layer.top]
            if len(items):
                place, span = (layer.x[items[0]],), tuple(side[items[0]] for side in sides)
                return Hit(layer, items, REACH, *((span, place) if layer.horizontal else (place, span)))
        case Violin() if layer.hover:
            half = np.interp(plot.y.value(y), layer.y, layer.half_width, left=-1, right=-1)
            if abs(plot.x.value(x) - layer.x) <= half:
                return Hit(layer, np.array([0]), REACH, (layer.x,), (plot.y.value(y),))
        case Line(steps=True):
            return _hit_steps(plot, layer, x, y)
        case Curves():
            return _hit_line(plot, layer, layer.x, layer.y, x, y)
        case Line():
            return _hit_line(plot, layer, np.asarray(layer.x), np.asarray(layer.y)[None], x, y)
    return None


def _around(scale: Scale, values: Array, pixel: float) -> Array:
    low, high = sorted((scale.value(pixel - REACH), scale.value(pixel + REACH)))
    return (np.asarray(values) >= low) & (np.asarray(values) <= high)


def _nearest(distances: Array) -> tuple[Array, float]:
    least = float(np.fmin.reduce(distances, initial=np.inf))
    return np.flatnonzero(distances == least), least


def _to_segments(x0: Array, y0: Array, x1: Array, y1: Array, x: float, y: float) -> Array:
    dx, dy = x1 - x0, y1 - y0
    share = (((x - x0) * dx + (y - y0) * dy) / np.maximum(dx**2 + dy**2, 1e-12)).clip(0, 1)
    return np.hypot(x0 + share * dx - x, y0 + share * dy - y)


def _hit_line(plot: Plot, layer: Line | Curves, xs: Array, ys: Array, x: float, y: float) -> Hit | None:
    low, high = sorted((plot.x.value(x - REACH), plot.x.value(x + REACH)))
    starts, ends = xs[..., :-1], xs[..., 1:]
    passing = (np.maximum(starts, ends) >= low) & (np.minimum(starts, ends) <= high)
    curves, steps = np.nonzero(np.broadcast_to(passing, ys[:, 1:].shape))
    xs = np.broadcast_to(xs, ys.shape)
    x0, x1 = (plot.x.pixels(xs[curves, step]) for step in (steps, steps + 1))
    y0, y1 = (plot.y.pixels(ys[curves, step]) for step in (steps, steps + 1))
    ties, distance = _nearest(_to_segments(x0, y0, x1, y1, x, y))
    if not len(ties):
        return None
    best = ties[0]
    # The values shown are those of a real vertex, the nearer of the two.
    vertex = steps[best] + int(np.hypot(x1[best] - x, y1[best] - y) < np.hypot(x0[best] - x, y0[best] - y))
    item = curves[best] if isinstance(layer, Curves) else vertex
    return Hit(layer, np.array([item]), distance, (xs[curves[best], vertex],), (ys[curves[best], vertex],))


def _hit_steps(plot: Plot, layer: Line, x: float, y: float) -> Hit | None:
    """A step curve is read at the pointer's own x."""
    xs, ys = stepped(np.asarray(layer.x), np.asarray(layer.y))
    near = _hit_line(plot, layer, xs, ys[None], x, y)
    if near is None:
        return None
    place = float(np.clip(plot.x.value(x), layer.x[0], layer.x[-1]))
    step = int(np.searchsorted(layer.x, place, side="right")) - 1
    return Hit(layer, np.array([step]), near.distance, (place,), (layer.y[step],))


def outline_of(plot: Plot, hit: Hit) -> tuple[Array, Array]:
    """The pixels of the line to light up; a point has a single one."""
    if isinstance(hit.layer, Curves):
        return curve_pixels(plot, hit.layer, int(hit.items[0]))
    if isinstance(hit.layer, Bars):
        return plot.x.pixels(hit.x[-1:]), plot.y.pixels(hit.y[-1:])
    return plot.x.pixels(hit.x), plot.y.pixels(hit.y)


def describe(plot: Plot, hit: Hit, style: Style) -> list[str]:
    layer, item = hit.layer, int(hit.items[0])
    names: list[Text] = []
    if layer.members is not None:
        label, others = layer.members.label(item), len(hit.items) - 1
        names.append(plural("{ids} and {n} other", "{ids} and {n} others", others, ids=label) if others else label)
    if isinstance(layer, Points | Curves) and layer.series is not None:
        names += layer.series_names[int(layer.series[item]) :][:1]
    elif layer.name:
        names.append(layer.name)
    values = [_value_line(axis, ends, style) for axis, ends in ((plot.figure.x, hit.x), (plot.figure.y, hit.y))]
    if layer.hover is not None:
        values[isinstance(layer, Line) and layer.steps :] = layer.hover(item)
    return list(dict.fromkeys(map(style.words, [*names, *values])))


def _value_line(axis: Axis, ends: tuple[float, ...], style: Style) -> Text:
    named = dict(axis.ticks or ())
    texts = [
        named.get(end) or format_number(float(end) / axis.per, "percent" if axis.percent else "short", style.language)
        for end in dict.fromkeys(ends)
    ]
    value = texts[0] if len(texts) == 1 else msg("{low} to {high}", low=texts[0], high=texts[1])
    return msg("{name}: {n}", name=axis.label, n=value) if axis.label else value
