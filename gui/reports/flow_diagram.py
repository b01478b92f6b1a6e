"""The flow diagram, drawn as boxes and arrows."""

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QPainter, QPolygonF

from analysis.reports.flow import Box, Exclusion, FlowChart
from gui.plots.printing import DENSITY, PIXELS_PER_CM, WIDE_CM, Artwork
from gui.plots.style import CENTRE, LEFT, Style

WIDTH = WIDE_CM * PIXELS_PER_CM
TRUNK = 210.0
PADDING = 6.0
SPACE = 12.0
HEAD = 6.0
MOST_LINES = 4
MOST_ENDS_ABREAST = 3


class FlowDiagram(Artwork):
    def __init__(self, chart: FlowChart, language: str) -> None:
        self._style = Style.for_print(language, 11)
        # Each box has its lines, each with whether it is in bold, and whether they are centred.
        self._boxes: list[tuple[QRectF, list[tuple[str, bool]], bool]] = []
        self._arrows: list[QLineF] = []
        self._lines: list[QLineF] = []
        # Without tiers below it, the trunk and its side boxes are centred together.
        self._x = WIDTH / 2 - (95 if chart.trunk and not (chart.arms or chart.ends) else 0)
        bottom = self._box(chart.start, self._x - TRUNK / 2, 2, TRUNK).bottom()
        for step in chart.trunk:
            bottom = self._descend(bottom, step)
        if chart.arms:
            bottom = self._arms(bottom, chart.arms, joined=bool(chart.ends))
        if chart.ends:
            bottom = self._ends(bottom, chart.ends)
        self.size = QSizeF(WIDTH, bottom + 3)

    def _box(self, texts: Box, left: float, top: float, width: float, *, centred: bool = True) -> QRectF:
        """The first text is in bold, and so is one that follows an empty one."""
        style, lines = self._style, list[tuple[str, bool]]()
        for before, text in zip(("", *texts), texts, strict=False):
            font = style.body if before else style.bold
            lines += [(line, not before) for line in font.wrapped(text, width - 2 * PADDING, MOST_LINES) if text]
        box = QRectF(left, top, width, len(lines) * style.body.line + 2 * PADDING)
        self._boxes.append((box, lines, centred))
        return box

    def _descend(self, above: float, step: Exclusion) -> float:
        x, left = self._x, self._x + 45
        side = self._box(step.left_out, left, above + SPACE / 2, min(WIDTH - 2 - left, 270), centred=False)
        top = side.bottom() + SPACE / 2 + 2
        self._arrows += [QLineF(x, side.center().y(), left, side.center().y()), QLineF(x, above, x, top)]
        return self._box(step.remaining, x - TRUNK / 2, top, TRUNK).bottom()

    def _tier(self, bus: float, boxes: tuple[Box, ...], abreast: int, margin: float = 2) -> list[QRectF]:
        """Boxes of one height in a row, each under an arrow from the line above them."""
        width = min(TRUNK + 40, (WIDTH - 2 * margin + SPACE) / abreast - SPACE)
        left = (WIDTH - len(boxes) * (width + SPACE) + SPACE) / 2
        row = [self._box(box, left + at * (width + SPACE), bus + SPACE + 2, width) for at, box in enumerate(boxes)]
        for box in row:
            box.setHeight(max(each.height() for each in row))
            self._arrows.append(QLineF(box.center().x(), bus, box.center().x(), box.top()))
        self._lines.append(QLineF(row[0].center().x(), bus, row[-1].center().x(), bus))
        return row

    def _arms(self, above: float, arms: tuple[Box, ...], *, joined: bool) -> float:
        self._lines.append(QLineF(self._x, above, self._x, above + SPACE))
        row = self._tier(above + SPACE, arms, len(arms))
        if not joined:
            return row[0].bottom()
        join = row[0].bottom() + SPACE
        self._lines += [QLineF(box.center().x(), box.bottom(), box.center().x(), join) for box in row]
        self._lines.append(QLineF(row[0].center().x(), join, row[-1].center().x(), join))
        return join

    def _ends(self, above: float, ends: tuple[Box, ...]) -> float:
        """Further rows are reached by a line down the left margin."""
        abreast = 2 if len(ends) == 4 else min(len(ends), MOST_ENDS_ABREAST)
        first, stacked = above + SPACE, len(ends) > abreast
        self._lines.append(QLineF(self._x, above, self._x, first))
        for start in range(0, len(ends), abreast):
            bus = above + SPACE
            row = self._tier(bus, ends[start : start + abreast], abreast, SPACE if stacked else 2)
            self._lines += [QLineF(2, bus, row[0].center().x(), bus), QLineF(2, first, 2, bus)] * stacked
            above = row[0].bottom()
        return above

    def paint(self, painter: QPainter, density: float = DENSITY) -> None:
        style = self._style
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(style.pen(style.ink, 0.9))
        painter.drawLines(self._lines + self._arrows)
        painter.drawRects([box for box, _, _ in self._boxes])
        painter.setBrush(style.ink)
        for arrow in self._arrows:
            barbs = (QLineF.fromPolar(HEAD, arrow.angle() + turn).p2() + arrow.p2() for turn in (158, 202))
            painter.drawPolygon(QPolygonF([arrow.p2(), *barbs]))
        for box, lines, centred in self._boxes:
            for position, (line, strong) in enumerate(lines):
                corner = box.topLeft() + QPointF(PADDING, PADDING + position * style.body.line)
                row = QRectF(corner, QSizeF(box.width() - 2 * PADDING, style.body.line))
                font = style.bold if strong else style.body
                font.write(painter, row, [line], CENTRE if centred else LEFT, style.ink)
