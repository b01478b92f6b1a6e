"""Figures of curves by group: recorded, smoothed, aligned, and their warps."""

from dataclasses import replace

import numpy as np

from analysis.blocks.curves.curve_set import CurveSet
from analysis.blocks.curves.quantity import with_unit
from analysis.blocks.curves.separation import Separation
from analysis.core.text import Text, joined, msg
from analysis.estimators.curves import Floats
from analysis.estimators.curves.representations import representations
from analysis.estimators.curves.warps import compose, norm
from analysis.results.figure import Axis, Band, Colour, Curves, Figure, Layer, Line, Panels, Points
from analysis.results.result import Section

_BAND = (0.025, 0.975)


def mean_and_band(times: Floats, values: Floats, colour: Colour, name: Text | None) -> tuple[Band, Line]:
    low, high = np.quantile(values, _BAND, axis=0)
    return Band(times, low, high, colour=colour), Line(times, values.mean(axis=0), colour=colour, name=name)


def _each_curve(curves: CurveSet, values: Floats) -> Curves:
    return Curves(curves.times, values, series=curves.codes, series_names=curves.legend, members=curves.members)


def group_bands(curves: CurveSet, values: Floats) -> tuple[Layer, ...]:
    pairs = [
        mean_and_band(curves.times, values[curves.codes == code], code, name)
        for code, name in enumerate(curves.group_names)
    ]
    return (*(band for band, _ in pairs), *(mean for _, mean in pairs))


def aligned_section(curves: CurveSet, separation: Separation) -> Section:
    def figure(key: str, title: Text, layers: tuple[Layer, ...]) -> Figure:
        return Figure(key, title, curves.time_axis, curves.value_axis, layers, coloured_by=curves.colours)

    bands = msg(
        "The line is the group’s mean, and the band holds the middle 95% of its curves at each moment. Before "
        "alignment, differences in timing blur the mean and widen the band."
    )
    raw = figure("raw_curves", msg("Recorded curves"), (_each_curve(curves, curves.values),))
    aligned = figure("aligned_curves", msg("Aligned curves"), (_each_curve(curves, separation.aligned),))
    before = figure("raw_means", msg("Means and bands before alignment"), group_bands(curves, curves.values))
    after = figure("aligned_means", msg("Means and bands after alignment"), group_bands(curves, separation.aligned))
    blocks = (
        replace(
            raw, wide=True, help=msg("One line for each curve. Hover to see whose it is; click to select its rows.")
        ),
        replace(
            aligned,
            wide=True,
            help=msg(
                "Each curve’s clock was sped up or slowed down until its rises and falls meet the others’. Heights "
                "are unchanged, so the gaps that remain lie in height and shape."
            ),
        ),
        replace(before, help=bands),
        replace(after, help=bands),
    )
    return Section(msg("Curves before and after alignment"), blocks)


def derivatives_section(curves: CurveSet, separation: Separation) -> Section:
    """They are taken before warping, as the classifier takes them."""
    found, duration, quantity = representations(separation.smoothed), np.ptp(curves.times), curves.quantity
    per = "" if curves.time_axis.percent else quantity.unit_of("{value}/{time}")
    shown = (
        ("velocity", msg("Velocity"), per, found["velocity"] / duration),
        ("acceleration", msg("Acceleration"), per and f"{per}²", found["acceleration"] / duration**2),
        ("curvature", msg("Curvature"), "", found["curvature"]),
    )
    figures = tuple(
        Figure(
            f"{side}_{key}",
            joined(", ", (name, side_name)),
            curves.time_axis,
            Axis(with_unit(name, unit)),
            (_each_curve(curves, drawn),),
            coloured_by=curves.colours,
        )
        for key, name, unit, values in shown
        for side, side_name, drawn in (
            ("raw", msg("unaligned"), values),
            ("aligned", msg("aligned"), compose(values, separation.warps)),
        )
    )
    reading = msg(
        "Velocity is the curve’s slope, acceleration the slope’s own slope, and curvature how sharply it bends. They "
        "are taken before alignment, so a slow rise stays slow once it is aligned."
    )
    title = msg("Derivatives before and after alignment")
    panels = Panels("derivatives", title, figures, columns=2, help=reading, shared_axes=False)
    return Section(msg("Velocity, acceleration and curvature"), (panels,))


def warps_section(curves: CurveSet, separation: Separation) -> Section:
    start, end = curves.times[[0, -1]]
    own_times = start + (end - start) * separation.warps
    x, y = (replace(curves.time_axis, label=label) for label in (msg("Common time"), msg("The curve’s own time")))
    diagonal = Line(curves.times, curves.times, dash="dashed", colour="ink")
    reading = msg(
        "A warping function says when, on its own clock, a curve reached each common moment. Above the diagonal it "
        "was late; below, early. Over all curves, the warps average to the diagonal."
    )
    each, bands = (_each_curve(curves, own_times), diagonal), (*group_bands(curves, own_times), diagonal)
    blocks = (
        Figure("warps", msg("Warping functions"), x, y, each, reading, coloured_by=curves.colours),
        Figure(
            "warp_means",
            msg("Means and bands of the warping functions"),
            x,
            y,
            bands,
            reading,
            coloured_by=curves.colours,
        ),
    )
    return Section(msg("Timing"), blocks)


def smoothing_section(curves: CurveSet, separation: Separation) -> Section:
    by_noise = np.argsort(norm(np.diff(curves.values, 2)) / np.ptp(curves.values, axis=1))
    shown = {"typical": by_noise[len(by_noise) // 2], "roughest": by_noise[-1]}
    titles = {"typical": msg("A typical curve"), "roughest": msg("The roughest curve")}

    def preview(key: str, title: Text, y: Axis, recorded: Floats, smoothed: Floats) -> Figure:
        layers = (
            Points(curves.times, recorded, colour="muted", name=msg("Recorded")),
            Line(curves.times, smoothed, colour=0, name=msg("Smoothed")),
        )
        return Figure(key, title, curves.time_axis, y, layers)

    pairs = {key: (curves.values[row], separation.smoothed[row]) for key, row in shown.items()}
    # Jitter that is invisible on a curve is plain on its slope.
    slopes = {key: np.gradient(pair, curves.times, axis=1) for key, pair in pairs.items()}
    panels = Panels(
        "smoothing",
        msg("Smoothing over {width:percent} of the duration", width=separation.width),
        (
            *(preview(key, titles[key], curves.value_axis, *pairs[key]) for key in shown),
            *(preview(f"{key}_slope", msg("Its velocity"), Axis(msg("Velocity")), *slopes[key]) for key in shown),
        ),
        shared_axes=False,
        columns=2,
        help=msg(
            "The line should follow every real rise and fall, and ignore the jitter. If it shakes, raise “Smoothing”; "
            "if it cuts the corners, lower it."
        ),
    )
    return Section(msg("Smoothing preview"), (panels,))
