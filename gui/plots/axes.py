"""Tick labels that fit, and the axes and grid of a plot."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from PySide6.QtCore import QLineF, QRectF
from PySide6.QtGui import QPainter, QPainterStateGuard

from gui.plots.scale import Plot, Scale, placed
from gui.plots.style import CENTRE, RIGHT, Style
from gui.plots.ticks import Tick, linear_ticks, log_ticks, stepped_ticks

TICK = 4.0
GAP = TICK + 3.0
# Slanted labels stand at 45°.
SLANT = math.sqrt(0.5)


@dataclass(frozen=True)
class Labels:
    """Each tick's position and lines, and the room that they take beside the axis."""

    ticks: list[tuple[float, list[str]]]
    depth: float
    slanted: bool = False


def x_labels(scale: Scale, style: Style) -> Labels:
    font = style.body
    if scale.axis.ticks is None:
        ticks = _numbers(
            scale, style, lambda text: max(font.width(text) + 1.2 * style.em, min(scale.length / 8, 4 * style.em))
        )
        return Labels([(position, [text]) for position, text in ticks], GAP + font.line)
    ticks, slot = _names(scale, style, font.line / SLANT)
    room = slot - style.em / 2
    upright = [(position, font.wrapped(text, room, 3)) for position, text in ticks]
    if all(" ".join(lines) == text for (_, lines), (_, text) in zip(upright, ticks, strict=True)):
        return Labels(upright, GAP + font.line * max((len(lines) for _, lines in upright), default=0))
    short = [(position, [font.elided(text, 12 * style.em)]) for position, text in ticks]
    return Labels(short, GAP + SLANT * (font.widest([lines[0] for _, lines in short]) + font.line), slanted=True)


def y_labels(scale: Scale, style: Style, widest: float) -> Labels:
    font = style.body
    if scale.axis.ticks is None:
        ticks = [
            (position, [text])
            for position, text in _numbers(
                scale, style, lambda text: min(max(scale.length / 8, 1.7 * style.em), 3 * style.em)
            )
        ]
    else:
        names, slot = _names(scale, style, style.em)
        most_lines = min(3, max(1, int(slot / font.line)))
        ticks = [(position, font.wrapped(text, widest, most_lines)) for position, text in names]
    return Labels(ticks, GAP + font.widest([line for _, lines in ticks for line in lines]))


def _numbers(scale: Scale, style: Style, room: Callable[[str], float]) -> list[Tick]:
    axis = scale.axis

    def placed(read: float) -> float:
        return read + math.log10(axis.per) if axis.log else read * axis.per

    def fits(ticks: list[Tick]) -> bool:
        gaps = ((placed(b) - placed(a), room(first) + room(second)) for (a, first), (b, second) in pairwise(ticks))
        return all(abs(gap * scale.slope) >= needed / 2 for gap, needed in gaps)

    low, high = sorted(end - math.log10(axis.per) if axis.log else end / axis.per for end in scale.span)
    ticks: list[Tick] = []
    if axis.step and not axis.log:
        ticks = stepped_ticks(low, high, axis.step / axis.per, fits, style.language, percent=axis.percent)
    ticks = ticks or (log_ticks if axis.log else linear_ticks)(low, high, fits, style.language, percent=axis.percent)
    return [(placed(read), text) for read, text in ticks]


def _names(scale: Scale, style: Style, least: float) -> tuple[list[Tick], float]:
    """The named ticks in view that lie at least `least` pixels apart, and the pixels that each has."""
    named = scale.axis.ticks or ()
    positions = placed([position for position, _ in named], scale.axis)
    order = np.argsort(positions)
    order = order[(positions[order] >= min(scale.span)) & (positions[order] <= max(scale.span))]
    pixels = positions[order] * abs(scale.slope)
    if len(order) > 1 and np.diff(pixels).min() < least:
        # Where names are skipped, those left stand well apart, so that none seems to name its neighbour.
        least *= 1.4
    kept, index = [], 0
    while index < len(order):
        kept.append(index)
        index = int(np.searchsorted(pixels, pixels[index] + least))
    slot = float(np.diff(pixels[kept]).min()) if len(kept) > 1 else scale.length
    return [(float(positions[each]), style.words(named[each][1])) for each in order[kept]], slot


def draw_axes(painter: QPainter, plot: Plot, style: Style, x: Labels, y: Labels) -> None:
    """The grid, the two axis lines and their tick marks."""
    area = plot.area
    across, up = [plot.x.at(position) for position, _ in x.ticks], [plot.y.at(position) for position, _ in y.ticks]
    painter.setPen(style.pen(style.grid, 0.8))
    grid = plot.figure.look.grid
    if grid == "both":
        painter.drawLines([QLineF(pixel, area.top(), pixel, area.bottom()) for pixel in across])
    if grid != "none" or plot.figure.rows > 7:
        painter.drawLines([QLineF(area.left(), pixel, area.right(), pixel) for pixel in up])
    painter.setPen(style.pen(style.ink if style.on_paper else style.muted, 1))
    lines = [QLineF(area.bottomLeft(), area.bottomRight())]
    if not plot.figure.beside:
        lines.append(QLineF(area.topLeft(), area.bottomLeft()))
    lines += [QLineF(pixel, area.bottom(), pixel, area.bottom() + TICK) for pixel in across]
    lines += [QLineF(area.left() - TICK, pixel, area.left(), pixel) for pixel in up]
    painter.drawLines(lines)


def draw_x_labels(painter: QPainter, plot: Plot, style: Style, labels: Labels) -> None:
    write, top = partial(style.body.write, painter, colour=style.ink), plot.area.bottom() + GAP
    for position, lines in labels.ticks:
        pixel = plot.x.at(position)
        if labels.slanted:
            with QPainterStateGuard(painter):
                painter.translate(pixel, top + 2)
                painter.rotate(-45)
                write(QRectF(), lines, RIGHT)
        else:
            write(QRectF(pixel, top, 0, len(lines) * style.body.line), lines, CENTRE)


def draw_y_labels(painter: QPainter, plot: Plot, style: Style, labels: Labels) -> None:
    for position, lines in labels.ticks:
        style.body.write(painter, QRectF(plot.area.left() - GAP, plot.y.at(position), 0, 0), lines, RIGHT, style.ink)
