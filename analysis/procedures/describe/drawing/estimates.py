"""One figure for each group, a mean or a percentage, as bars or joined over time; and bars that count categories."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from analysis.blocks.charts.stacked import stacked_bars
from analysis.blocks.describing.groups import is_measured, written
from analysis.blocks.describing.plots import value_axis
from analysis.core.errors import Refusal
from analysis.core.text import Message, Text, compose, joined, msg
from analysis.estimators.means import Moments, TTest
from analysis.estimators.proportions import wilson
from analysis.procedures.describe.drawing.scene import Cell, Scene
from analysis.results.figure import (
    Axis,
    AxisRow,
    AxisTable,
    Bars,
    Figure,
    Layer,
    Line,
    Points,
    Segments,
    Tags,
    category_axis,
    grouping,
)

# How far apart colours stand at one visit, as a share of the whole time.
DODGE = 0.012


@dataclass(frozen=True)
class DrawnEstimate:
    value: float
    low: float
    high: float
    n: int


def error_bars(scene: Scene) -> str:
    """An interval takes each value for a different patient, and a percentage has no SD worth drawing."""
    spread = scene.options.spread
    spread = "interval" if spread == "sd" and scene.counted else spread
    return "none" if spread == "interval" and scene.repeats_in_a_cell else spread


def estimate(scene: Scene, cell: Cell) -> DrawnEstimate:
    moments, spread = Moments.of(scene.values[cell.rows]), error_bars(scene)
    if spread == "none":
        ends = np.nan, np.nan
    elif spread == "sd":
        ends = moments.mean - moments.sd, moments.mean + moments.sd
    elif scene.counted:
        ends = wilson(round(moments.mean * moments.n), moments.n)
    else:
        ends = TTest(moments.mean, moments.sd / np.sqrt(moments.n), moments.n - 1).interval
    return DrawnEstimate(moments.mean, *ends, moments.n)


def _axis(scene: Scene) -> Axis:
    bars = {"interval": msg("95% CI"), "sd": msg("SD")}.get(error_bars(scene))
    if scene.level is not None:
        name: Text = msg("{name}: {level}", name=scene.y.title, level=scene.categories.level_titles[scene.level])
        return Axis(compose("{name} ({bars})", name=name, bars=bars) if bars else name, percent=True)
    axis = value_axis(scene.y)
    label = msg("{name}, mean and {bars}", name=axis.label, bars=bars) if bars else msg("{name}, mean", name=axis.label)
    return replace(axis, label=label)


def _reading(scene: Scene) -> Message:
    return {
        "interval": msg(
            "The lines are 95% intervals: they show how precisely each figure is known. They are not a test."
        ),
        "sd": msg("The lines reach one standard deviation to each side of the mean: they show how values vary."),
        "none": msg("Each mark is the mean, or the percentage, of one group."),
    }[error_bars(scene)]


def _read(scene: Scene, cell: Cell, found: DrawnEstimate) -> tuple[Text, ...]:
    value, low, high = (
        compose("{x:percent}" if scene.counted else "{x:short}", x=each)
        for each in (found.value, found.low, found.high)
    )
    if not np.isnan(found.low):
        value = msg("{value} ({low} to {high})", value=value, low=low, high=high)
    return scene.places.full_titles[cell.place], value, compose("n = {n}", n=found.n)


def bars(scene: Scene, panel: int) -> Figure:
    if scene.counted and scene.x is None:
        return _counts(scene, panel)
    if scene.counted and scene.level is None:
        return _stacked(scene, panel)
    layers = [layer for cell in scene.cells_of(panel) for layer in _bar(scene, cell)]
    below = None if scene.counted else scene.sizes(panel)
    return Figure("", "", scene.place_axis, _axis(scene), tuple(layers), _reading(scene), below=below)


def _bar(scene: Scene, cell: Cell) -> list[Layer]:
    found = estimate(scene, cell)
    x, top, low, high = np.array([[scene.position(cell)], [found.value], [found.low], [found.high]])
    lines, width = _read(scene, cell, found), scene.width * (0.9 if len(scene.colours) > 1 else 0.75)
    layers: list[Layer] = [
        Bars(x, top, width, colour=scene.colour(cell), name=scene.legend(cell), hover=lambda _: lines),
        Segments(x, low, x, high, capped=True, colour="ink", hover=lambda _: lines),
    ]
    if scene.counted:
        tag = compose("{events}/{n}", events=round(found.value * found.n), n=found.n)
        layers.append(Tags(x, np.fmax(top, high), (tag,)))
    return layers


def _counts(scene: Scene, panel: int) -> Figure:
    factor, rows = scene.categories, scene.panels.rows[panel]
    counts, x = np.bincount(factor.codes[rows], minlength=len(factor.levels)), np.arange(len(factor.levels))
    tags = tuple(compose("{n} ({share:.0%})", n=n, share=n / len(rows)) for n in counts.tolist())
    axis = category_axis(factor.title, list(factor.level_titles))
    reading = msg("Each bar counts one category.")
    return Figure("", "", axis, Axis(msg("Count")), (Bars(x, counts, 0.65), Tags(x, counts, tags)), reading)


def _stacked(scene: Scene, panel: int) -> Figure:
    factor, cells = scene.categories, list(scene.cells_of(panel))
    counts = np.array([np.bincount(factor.codes[cell.rows], minlength=len(factor.levels)) for cell in cells], float)
    names = [joined(", ", filter(None, (scene.places.titles[cell.place], scene.legend(cell)))) for cell in cells]
    figure = stacked_bars("", "", names, grouping(factor), counts, ordered=factor.ordered or is_measured(scene.y))
    return replace(figure, y=replace(figure.y, label=scene.places.name, personal=scene.place_axis.personal))


def means(scene: Scene, panel: int) -> Figure:
    if scene.x is None:
        raise needs_time()
    if scene.counted and scene.level is None:
        raise Refusal(msg("Choose the category of “{name}” whose percentage to show.", name=scene.y.title))
    axis, times = scene.place_axis, np.arange(len(scene.places), dtype=float)
    if is_measured(scene.x):
        times = np.unique(scene.x.numbers)
        axis = Axis(
            value_axis(scene.x).label, ticks=tuple((at, written(scene.x, at, "short")) for at in times.tolist())
        )
    layers = [layer for colour in range(len(scene.colours)) for layer in _joined(scene, panel, colour, times)]
    return Figure("", "", axis, _axis(scene), tuple(layers), _reading(scene), below=_seen(scene, panel, times))


def _seen(scene: Scene, panel: int, times: np.ndarray) -> AxisTable:
    """The number of values at each visit, with a line for each colour."""
    counts = np.zeros((len(scene.colours), len(times)), np.intp)
    for cell in scene.cells_of(panel):
        counts[cell.colour, cell.place] = len(cell.rows)

    def count_at(colour: int, time: float) -> Text:
        return compose("{n}", n=int(counts[colour, np.argmin(np.abs(times - time))]))

    if not scene.names_colours:
        counts[0] = counts.sum(axis=0)
        return AxisTable((AxisRow("n", partial(count_at, 0)),))
    rows = (AxisRow(name, partial(count_at, colour), colour) for colour, name in enumerate(scene.colours.titles))
    return AxisTable(tuple(rows), msg("Number of values"))


def _joined(scene: Scene, panel: int, colour: int, times: np.ndarray) -> tuple[Layer, ...]:
    cells = [cell for cell in scene.cells_of(panel) if cell.colour == colour]
    if not cells:
        return ()
    found = [estimate(scene, cell) for cell in cells]
    x = times[[cell.place for cell in cells]] + (colour - (len(scene.colours) - 1) / 2) * DODGE * np.ptp(times)
    value, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
    name, hover = scene.legend(cells[0]), lambda item: _read(scene, cells[item], found[item])
    return (
        Segments(x, low, x, high, capped=True, colour=colour, hover=hover),
        Line(x, value, colour=colour, name=name, hover=hover),
        Points(x, value, colour=colour, name=name, hover=hover),
    )


def needs_time() -> Refusal:
    return Refusal(msg("This plot needs a second variable: choose one for “{role}”.", role=msg("Against (x)")))
