"""Small pictures of groups that differ in level, in slope, or in both."""

from PySide6.QtCore import QLineF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPen, QPixmap

from gui.widgets import theme

SIZE = QSize(62, 42)
RESOLUTION = 3
# Each group's departure from the mean line, as fractions of the height.
LEVELS = (-0.26, -0.12, 0.12, 0.26)
SLOPES = (-0.34, -0.17, 0.17, 0.34)
SLOPES_BESIDE_LEVELS = (0.3, -0.2, 0.16, -0.38)


def sketch(levels_differ: bool, slopes_differ: bool) -> QIcon:
    pixmap = QPixmap(SIZE * RESOLUTION)
    pixmap.setDevicePixelRatio(RESOLUTION)
    pixmap.fill(Qt.GlobalColor.transparent)
    painter = QPainter(pixmap)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)

    def draw(level: float, slope: float, colour: str, width: float) -> None:
        painter.setPen(QPen(QColor(colour), width, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
        start = 0.64 - level
        painter.drawLine(QLineF(4, start * SIZE.height(), SIZE.width() - 4, (start - 0.26 - slope) * SIZE.height()))

    for level, slope in zip(LEVELS, SLOPES_BESIDE_LEVELS if levels_differ else SLOPES, strict=True):
        draw(level * levels_differ, slope * slopes_differ, theme.colours().accent, 1.2)
    draw(0, 0, theme.colours().ink, 2.2)
    painter.end()
    return QIcon(pixmap)
