"""Words among the data: notes, tags, the names of thresholds and the ids of points, placed so that no two overlap."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from analysis.results.figure import Array, Bars, Note, Points, Rule, Tags
from gui.plots.geometry import bar_pixels
from gui.plots.points import pixels_of, radii
from gui.plots.room import Room
from gui.plots.scale import Plot
from gui.plots.style import LEFT, Style, Type, faded, legible_on

MOST_LABELS = 50
MOST_TAGS = 300
MOST_ASKED_FOR = 400
# Where more are flagged, only the worst are named; zooming in names the others.
LABELS_IN_A_CROWD = 15
# More would hide the cloud; the pointer and the tables give the others.
MOST_IDS_ON_A_POINT = 3
# Where a label may stand from its point, the best first: sides, then corners, ever farther away.
_DIRECTIONS = ((1, 0), (-1, 0), (0, -1), (0, 1), (0.7, -0.7), (-0.7, -0.7), (0.7, 0.7), (-0.7, 0.7))
_DISTANCES = (2.0, 10.0, 20.0, 34.0, 52.0)
_DX, _DY, _GAP = np.array([(*direction, gap) for gap in _DISTANCES for direction in _DIRECTIONS]).T


@dataclass(frozen=True)
class Label:
    box: QRectF
    lines: list[str]
    colour: QColor
    # Joins a label to its point where it could not stand next to it.
    leader: QLineF | None = None
    # Whether it is written on a patch of the paper's colour.
    backed: bool = True
    font: Type | None = None


def place_labels(plot: Plot, style: Style) -> Iterator[Label]:
    rules = [layer for layer in plot.figure.layers if isinstance(layer, Rule) and layer.label]
    named = [layer for layer in plot.figure.layers if isinstance(layer, Points) and len(layer.with_ids)]
    worded = [
        layer
        for layer in plot.figure.layers
        if isinstance(layer, Tags | Note) or (isinstance(layer, Bars) and layer.labels)
    ]
    if not rules and not named and not worded:
        return
    room, ids = Room(plot), []
    for each in sorted(worded, key=lambda layer: isinstance(layer, Note)):
        match each:
            case Bars():
                yield from _bar_labels(plot, each, style, room)
            case Tags():
                yield from _tags(plot, each, style, room)
            case Note():
                yield _note(each, style, room)
    for layer in named:
        chosen = _to_name(plot, layer)[: max(MOST_ASKED_FOR // len(named), LABELS_IN_A_CROWD)]
        # A label may stand on the rim of a large bubble: in a cluster there is no room outside them all.
        (x, y), radius = pixels_of(plot, layer, chosen), radii(plot, layer, chosen, style)
        core = np.minimum(radius, (4 if len(chosen) <= MOST_LABELS else 1) * style.zoom)
        room.reserve(np.column_stack([x - core, y - core, x + core, y + core]))
        room.named = np.concatenate([room.named, np.column_stack([x, y])])
        if layer.members is not None:
            ids += [(layer.members, *point) for point in zip(chosen.tolist(), x, y, radius, strict=True)]
    for rule in rules:
        yield from _rule_label(plot, rule, style, room)
    for members, point, x, y, radius in ids:
        yield from _id_label(style.words(members.label(point, MOST_IDS_ON_A_POINT)), x, y, radius, style, room)


def _to_name(plot: Plot, layer: Points) -> Array:
    shown = layer.with_ids[plot.holds(*pixels_of(plot, layer, layer.with_ids))]
    return shown if layer.named is not None or len(shown) <= MOST_LABELS else shown[:LABELS_IN_A_CROWD]


def _bar_labels(plot: Plot, layer: Bars, style: Style, room: Room) -> Iterator[Label]:
    font, inside = style.small, legible_on(style.colour(layer.colour))
    for text, left, top, right, bottom in zip(map(style.words, layer.labels), *bar_pixels(plot, layer), strict=True):
        bar = QRectF(QPointF(left, top), QPointF(right, bottom)) & plot.area
        box = QRectF(0, 0, font.width(text) + 2, font.line)
        box.moveCenter(bar.center())
        if bar.contains(box):
            yield Label(box, [text], inside, backed=False)
        elif text and not bar.isEmpty():
            shifts = np.array([0.0, 0.3, -0.3, 0.6, -0.6]) * box.width()
            above = np.full(len(shifts), top - box.height() - 1)
            if place := room.take(box.left() + shifts, above, box.width(), box.height(), np.abs(shifts)):
                yield Label(place[1], [text], style.ink, backed=False)


def _tags(plot: Plot, layer: Tags, style: Style, room: Room) -> Iterator[Label]:
    font, area = style.small, plot.area
    across, up = {"above": (0, -1), "below": (0, 1), "right": (1, 0), "centre": (0, 0)}[layer.side]
    slot = abs(plot.x.slope) if plot.x.axis.ticks and not across else 14 * style.em
    x, y = plot.x.pixels(layer.x), plot.y.pixels(layer.y)
    for item in np.flatnonzero(plot.holds(x, y))[:MOST_TAGS]:
        lines = font.wrapped(style.words(layer.texts[item]), slot - 4, 3)
        width, height, gap = font.widest(lines) + 2, len(lines) * font.line, 4 * style.zoom
        left = min(max(x[item] + across * 1.5 * gap + (across - 1) * width / 2, area.left()), area.right() - width)
        top = min(max(y[item] + up * gap + (up - 1) * height / 2, area.top()), area.bottom() - height)
        # Where a neighbour is in the way, it stands a little farther off.
        shifts = np.array([0, 0.35, 0.7, 1.05, 2.1]) * height * (up or -1)
        if place := room.take(np.full(len(shifts), left), top + shifts, width - 0.01, height - 0.01, 99 * abs(shifts)):
            top = place[1].top()
            for row, line in enumerate(lines):
                length = font.width(line) + 2
                box = QRectF(left + (not across) * (width - length) / 2, top + row * font.line, length, font.line)
                yield Label(box, [line], style.colour(layer.colour), backed=False)


def _note(layer: Note, style: Style, room: Room) -> Label:
    font, width = style.body, room.area.width() - style.em
    if font.widest([style.words(line) for line in layer.lines]) > 0.7 * width:
        font = style.small
    lines = [part for line in layer.lines for part in font.wrapped(style.words(line), width)]
    box = room.corner(font.widest(lines) + 2, len(lines) * font.line, style.em / 2)
    return Label(box, lines, style.colour(layer.colour), backed=False, font=font)


def _rule_label(plot: Plot, rule: Rule, style: Style, room: Room) -> Iterator[Label]:
    area, font = plot.area, style.small
    text = font.elided(style.words(rule.label or ""), area.width() * 0.8)
    width, height = font.width(text) + 2, font.line
    along = np.repeat([0.0, 1.0, 0.12, 0.88, 0.25, 0.5, 0.75], 2)
    side = np.resize([1, 0], len(along))
    if rule.axis == "y":
        left = area.right() - 3 - width - along * (area.width() - width - 6)
        top = plot.y.pixel(rule.value) + 1 - side * (height + 2)
    else:
        left = plot.x.pixel(rule.value) - width - 3 + side * (width + 6)
        top = area.top() + 1 + along * (area.height() - height - 2)
    if place := room.take(left, top, width, height, np.arange(len(along)) / 2):
        yield Label(place[1], [text], style.muted if rule.colour == "muted" else style.colour(rule.colour))


def _id_label(text: str, x: float, y: float, radius: float, style: Style, room: Room) -> Iterator[Label]:
    font = style.small
    lines = font.wrapped(text, 11 * style.em, 5)
    width, height = font.widest(lines) + 2, len(lines) * font.line - 1
    reach = radius + _GAP * style.zoom
    ends = x + _DX * reach, y + _DY * reach
    left, top = ends[0] + (np.sign(_DX) - 1) * width / 2, ends[1] + (np.sign(_DY) - 1) * height / 2
    costs = _GAP + np.arange(len(_GAP)) / 10 + 15 * room.crowding(left, top, width, height, (x, y))
    if place := room.take(left, top, width, height, costs):
        best, box = place
        start = QPointF(x + _DX[best] * radius, y + _DY[best] * radius)
        leader = QLineF(start, QPointF(ends[0][best], ends[1][best]))
        yield Label(box, lines, style.ink, None if math.isclose(_GAP[best], _DISTANCES[0]) else leader)


def draw_labels(painter: QPainter, plot: Plot, style: Style) -> Iterator[None]:
    labels = []
    for label in place_labels(plot, style):
        labels.append(label)
        yield
    write_labels(painter, labels, style)


def write_labels(painter: QPainter, labels: list[Label], style: Style) -> None:
    painter.setPen(style.pen(style.muted, 0.6))
    painter.drawLines([label.leader for label in labels if label.leader is not None])
    for label in labels:
        if label.backed:
            painter.fillRect(label.box.adjusted(0, 1, 0, -1), faded(style.paper, 0.7))
        (label.font or style.small).write(painter, label.box.translated(1, 0), label.lines, LEFT, label.colour)
