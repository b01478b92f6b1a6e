"""What the user changed in a figure, and the figure as it is then printed."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count, pairwise
from string import ascii_uppercase
from typing import Any, Literal

import msgspec
import numpy as np

from analysis.core.text import compose, joined
from analysis.estimators.algebra import largest
from analysis.results.figure import Axis, Figure, Grid, Layer, LegendPlace, Look, Panels, Points
from analysis.results.figure_contents import Side, can_be_log
from analysis.results.result import Result

Drawing = Figure | Panels
SMALLEST_CM = 4.0
LARGEST_CM = 40.0
SMALLEST_PT = 5.0
LARGEST_PT = 32.0
# Points are named from the largest down, but sorting more would hold up the window.
MOST_SORTED = 100_000
Labelled = Literal["flagged", "all", "largest", "chosen"]


class AxisEdits(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """None leaves the axis's own."""

    low: float | None = None
    high: float | None = None
    step: float | None = None
    log: bool | None = None


class Edits(msgspec.Struct, frozen=True, kw_only=True):
    """An empty text or a size of 0 leaves the figure's own."""

    title: str = ""
    x_label: str = ""
    y_label: str = ""
    width_cm: float = 0.0
    height_cm: float = 0.0
    font_pt: float = 0.0
    x_axis: AxisEdits = AxisEdits()
    y_axis: AxisEdits = AxisEdits()
    grey: bool = False
    grid: Grid = "none"
    legend: LegendPlace = "above"
    # By position in the palette, where the colours do not stand for a variable's levels: the project keeps those.
    colours: dict[int, str] = msgspec.field(default_factory=dict)
    hide_ids: bool = False
    labelled: Labelled = "flagged"
    labelled_count: int = 5
    labelled_ids: tuple[str, ...] = ()
    # The keys of the figures that join this one as lettered panels. Another analysis's are “its id/key”.
    combined_with: tuple[str, ...] = ()
    columns: int = 2


@dataclass(frozen=True)
class Print:
    drawing: Drawing
    width_cm: float = 0.0
    height_cm: float = 0.0
    font_pt: float = 0.0

    @property
    def small_figure(self) -> Figure | None:
        """The figure, if it can do with half the page's width."""
        figure, sized = self.drawing, self.width_cm or self.height_cm or self.font_pt
        return figure if isinstance(figure, Figure) and not (figure.wide or figure.rows or sized) else None


def read_edits(stored: Mapping[str, Any] | None) -> Edits:
    try:
        return msgspec.convert(stored or {}, Edits, str_keys=True)
    except msgspec.ValidationError:
        return Edits()


def stored_edits(edits: Edits) -> dict[str, Any]:
    """What differs from the figure's own, as JSON values."""
    chosen, usual = (msgspec.json.decode(msgspec.json.encode(each)) for each in (edits, Edits()))
    return {name: value for name, value in chosen.items() if value != usual[name]}


def figures_of(drawing: Drawing) -> tuple[Figure, ...]:
    return drawing.figures if isinstance(drawing, Panels) else (drawing,)


def edited(drawing: Drawing, edits: Edits) -> Drawing:
    title = edits.title or drawing.title
    if isinstance(drawing, Panels):
        return replace(drawing, title=title, figures=tuple(_edited_plot(each, edits) for each in drawing.figures))
    return replace(_edited_plot(drawing, edits), title=title)


def _edited_plot(figure: Figure, edits: Edits) -> Figure:
    palette = figure.look.palette if figure.coloured_by else edits.colours
    figure = replace(
        figure,
        x=_edited_axis(figure, "x", edits.x_label, edits.x_axis),
        y=_edited_axis(figure, "y", edits.y_label, edits.y_axis),
        layers=_with_ids(figure.layers, edits),
        look=Look(edits.grey, edits.grid, figure.look.legend if edits.legend == "above" else edits.legend, palette),
    )
    return anonymous_plot(figure) if edits.hide_ids else figure


def _edited_axis(figure: Figure, side: Side, label: str, edits: AxisEdits) -> Axis:
    """An edit that does not suit today's data, such as a log axis that would lose a zero, is left aside."""
    axis: Axis = replace(getattr(figure, side), label=label) if label else getattr(figure, side)
    if axis.ticks is not None or edits == AxisEdits():
        return axis
    log = axis.log if edits.log is None else edits.log and can_be_log(figure, side)
    low, high = (None if end is None or (log and end <= 0) else end for end in (edits.low, edits.high))
    ends = (None, None) if low is not None and high is not None and low >= high else (low, high)
    step = edits.step if edits.step and edits.step > 0 else axis.step
    return replace(axis, log=log, ends=ends, step=step, limits=axis.limits if log == axis.log else None)


def _with_ids(layers: tuple[Layer, ...], edits: Edits) -> tuple[Layer, ...]:
    clouds = {layer: layer.members for layer in layers if isinstance(layer, Points) and layer.members is not None}
    if edits.labelled == "flagged" or not clouds:
        return layers
    if edits.labelled == "chosen":
        found = ([np.empty(0, np.intp), *map(members.points_named, edits.labelled_ids)] for members in clouds.values())
        named = [np.unique(np.concatenate(each)) for each in found]
    elif edits.labelled == "all" and sum(len(cloud.y) for cloud in clouds) > MOST_SORTED:
        named = [np.arange(len(cloud.y)) for cloud in clouds]
    else:
        sizes = [cloud.y if cloud.size is None else cloud.size for cloud in clouds]
        starts = np.cumsum([0, *map(len, sizes)])
        chosen = largest(
            np.abs(np.concatenate(sizes)), starts[-1] if edits.labelled == "all" else max(edits.labelled_count, 0)
        )
        named = [chosen[(chosen >= start) & (chosen < end)] - start for start, end in pairwise(starts)]
    relabelled: dict[Layer, Layer] = {each: replace(each, named=own) for each, own in zip(clouds, named, strict=True)}
    return tuple(relabelled.get(layer, layer) for layer in layers)


def anonymous(drawing: Drawing) -> Drawing:
    """The figure without the ids of its points, or the names of patients on its ticks and panels."""
    if isinstance(drawing, Figure):
        return anonymous_plot(drawing)
    figures = tuple(map(anonymous_plot, drawing.figures))
    if drawing.personal:
        figures = tuple(replace(each, title=compose("({n})", n=n)) for n, each in zip(count(1), figures))
    return replace(drawing, figures=figures)


def anonymous_plot(figure: Figure) -> Figure:
    layers = tuple(replace(layer, labelled=False) if isinstance(layer, Points) else layer for layer in figure.layers)
    x, y = _anonymous_axis(figure.x), _anonymous_axis(figure.y)
    return replace(figure, layers=layers, x=x, y=y, rows=0 if figure.y.personal else figure.rows)


def _anonymous_axis(axis: Axis) -> Axis:
    return replace(axis, ticks=()) if axis.personal else axis


def companions(result: Result, stored: Mapping[str, Any]) -> dict[str, Figure]:
    """The figures of the result that can be panels, by key, each with the edits that `stored` holds for it."""
    figures = (block for block in result.blocks() if isinstance(block, Figure))
    return {each.key: figures_of(edited(each, read_edits(stored.get(each.key))))[0] for each in figures}


def printed(drawing: Drawing, edits: Edits, others: Mapping[str, Figure]) -> Print:
    """The figure as it is saved and reported, with its panels among `others`."""
    parts = [others[key] for key in edits.combined_with if key in others]
    final = edited(drawing, edits)
    if parts and isinstance(final, Figure):
        # A journal takes one figure in colour or in grey, not a part of it.
        parts = [replace(part, look=replace(part.look, grey=True)) if edits.grey else part for part in parts]
        final = lettered([final, *parts], edits.columns)
    font_pt = min(max(edits.font_pt, SMALLEST_PT), LARGEST_PT) if edits.font_pt > 0 else 0.0
    return Print(final, _within_limits(edits.width_cm), _within_limits(edits.height_cm), font_pt)


def _within_limits(size_cm: float) -> float:
    return min(max(size_cm, SMALLEST_CM), LARGEST_CM) if size_cm > 0 else 0.0


def lettered(figures: list[Figure], columns: int) -> Panels:
    pairs = list(zip(ascii_uppercase, figures, strict=False))
    caption = joined(". ", (compose("({letter}) {title}", letter=letter, title=each.title) for letter, each in pairs))
    panels = tuple(replace(figure, title=letter) for letter, figure in pairs)
    # A forest's numbers need the whole width.
    columns = 1 if any(figure.beside for figure in figures) else max(1, columns)
    return Panels(figures[0].key, caption, panels, columns, shared_axes=False)
