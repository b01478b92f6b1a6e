"""The highlight and the card that name what lies under the pointer."""

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QPainter, QPainterStateGuard

from gui.plots.geometry import path_through
from gui.plots.picking import Hit, describe, outline_of
from gui.plots.scale import Plot
from gui.plots.style import LEFT, Style, faded

PADDING = 7.0
OFFSET = 14.0


class Hover:
    def __init__(self, plot: Plot, hit: Hit, pointer: QPointF, style: Style) -> None:
        self._plot, self._hit, self._pointer, self._style = plot, hit, pointer, style
        self.lines = describe(plot, hit, style)

    def draw(self, painter: QPainter, bounds: QRectF) -> None:
        self._highlight(painter)
        style, font = self._style, self._style.body
        room = min(26 * style.em, bounds.width() - 2 * PADDING)
        lines = [part for line in self.lines for part in font.wrapped(line, room, 3)]
        card = QRectF(0, 0, font.widest(lines) + 2 * PADDING, len(lines) * font.line + PADDING)
        x, y = self._pointer.x() + OFFSET, self._pointer.y() + OFFSET
        card.moveLeft(x if x + card.width() <= bounds.right() else max(bounds.left(), x - 2 * OFFSET - card.width()))
        card.moveTop(y if y + card.height() <= bounds.bottom() else max(bounds.top(), y - 2 * OFFSET - card.height()))
        painter.setPen(style.pen(faded(style.muted, 0.6)))
        painter.setBrush(faded(style.paper, 0.96))
        painter.drawRoundedRect(card, 4, 4)
        font.write(painter, card.translated(PADDING, 0), lines, LEFT, style.ink)

    def _highlight(self, painter: QPainter) -> None:
        x, y = outline_of(self._plot, self._hit)
        with QPainterStateGuard(painter):
            painter.setClipRect(self._plot.area)
            painter.setPen(self._style.pen(self._style.ink, 1.6))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            if len(x) == 1:
                painter.drawEllipse(QPointF(x[0], y[0]), 5.5 * self._style.zoom, 5.5 * self._style.zoom)
            else:
                painter.drawPath(path_through(x, y))
