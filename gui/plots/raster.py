"""A plot's data as an image, drawn a slice at a time so that the window never waits for it."""

import math
import time
from collections.abc import Iterator

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QImage, QPainter, QPainterStateGuard

from gui.plots.marks import draw_marks
from gui.plots.scale import Plot
from gui.plots.style import Style


class Raster:
    """Until the image of the present view is ready, the last one stands in, moved and stretched to fit."""

    def __init__(self) -> None:
        self._ready: tuple[Plot, Style, QImage] | None = None
        self._work: Iterator[None] | None = None

    def is_current(self, plot: Plot, style: Style, density: float) -> bool:
        if self._ready is None:
            return False
        drawn, drawn_style, image = self._ready
        same_view = (drawn.area, drawn.x.span, drawn.y.span) == (plot.area, plot.x.span, plot.y.span)
        return (
            same_view and drawn.figure is plot.figure and drawn_style is style and image.devicePixelRatio() == density
        )

    def advance(self, plot: Plot, style: Style, density: float, deadline: float) -> bool:
        """Draw until the thread's clock reaches the deadline. Work begun is finished, even if the view has moved."""
        while not self.is_current(plot, style, density):
            self._work = self._work or self._draw(plot, style, density)
            for _ in self._work:
                if time.thread_time() > deadline:
                    return False
            self._work = None
        return True

    def _draw(self, plot: Plot, style: Style, density: float) -> Iterator[None]:
        box = QRectF(plot.area.toAlignedRect())
        size = math.ceil(box.width() * density), math.ceil(box.height() * density)
        image = QImage(*size, QImage.Format.Format_ARGB32_Premultiplied)
        image.setDevicePixelRatio(density)
        image.fill(Qt.GlobalColor.transparent)
        with QPainter(image) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(-box.topLeft())
            yield from draw_marks(painter, plot, style, density)
        self._ready = plot, style, image

    def show(self, painter: QPainter, plot: Plot) -> None:
        if self._ready is None:
            return
        drawn, _, image = self._ready
        (left, right), (bottom, top) = map(plot.x.at, drawn.x.span), map(plot.y.at, drawn.y.span)
        with QPainterStateGuard(painter):
            painter.setClipRect(plot.area)
            painter.translate(left, top)
            painter.scale((right - left) / drawn.area.width(), (bottom - top) / drawn.area.height())
            painter.drawImage(QPointF(drawn.area.toAlignedRect().topLeft()) - drawn.area.topLeft(), image)
