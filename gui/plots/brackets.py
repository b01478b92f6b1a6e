"""Brackets between groups. They stand above the plot, where they can cover no data, whatever its axes show."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter

from analysis.results.figure import Bracket, Figure
from gui.plots.scale import Plot
from gui.plots.style import CENTRE, Style


class Brackets:
    def __init__(self, figure: Figure, style: Style) -> None:
        self._style, self._step = style, style.small.line + style.em / 2 + 1
        self.levels: list[list[Bracket]] = []
        brackets = (layer for layer in figure.layers if isinstance(layer, Bracket))
        for bracket in sorted(brackets, key=lambda each: abs(each.right - each.left)):
            under = (at for at, level in enumerate(self.levels) if any(_overlap(bracket, each) for each in level))
            level = max(under, default=-1) + 1
            if level == len(self.levels):
                self.levels.append([])
            self.levels[level].append(bracket)
        self.height = len(self.levels) * self._step

    def draw(self, painter: QPainter, plot: Plot) -> None:
        style, area = self._style, plot.area
        for at, level in enumerate(self.levels):
            foot = area.top() - at * self._step
            bar = int(foot - style.em / 3) + 0.5
            for bracket in level:
                left, right = sorted((plot.x.pixel(bracket.left), plot.x.pixel(bracket.right)))
                if left < area.left() or right > area.right():
                    continue
                corners = (left + 2, foot), (left + 2, bar), (right - 2, bar), (right - 2, foot)
                painter.setPen(style.pen(style.colour(bracket.colour), 0.9))
                painter.setBrush(Qt.BrushStyle.NoBrush)
                painter.drawPolyline([QPointF(*corner) for corner in corners])
                box = QRectF(left, bar - style.small.line - 1, right - left, style.small.line)
                style.small.write(painter, box, [style.words(bracket.text)], CENTRE, style.ink)


def _overlap(one: Bracket, other: Bracket) -> bool:
    (start, end), (other_start, other_end) = (sorted((each.left, each.right)) for each in (one, other))
    return start < other_end and other_start < end
