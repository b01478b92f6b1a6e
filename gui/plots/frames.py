"""What surrounds the data in a figure: axes, their labels and titles."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPainterStateGuard

from gui.plots import axes
from gui.plots.composition import EDGE, Arrangement, Composition, PlotFrame
from gui.plots.style import CENTRE, LEFT, Style


def draw_frames(painter: QPainter, composition: Composition, layout: Arrangement) -> None:
    for position, cell in enumerate(layout.cells):
        area, style = cell.plot.area, composition.style.of(composition.figures[position])
        cell.margins.beside.draw(painter, style, cell.plot)
        cell.margins.brackets.draw(painter, cell.plot)
        labelled = cell.lowest or not composition.shared
        cell.margins.below.draw(
            painter,
            style,
            cell.plot,
            cell.x,
            cell.corner.x(),
            labelled=labelled,
            named=cell.leftmost or not composition.shared,
        )
        axes.draw_axes(painter, cell.plot, style, cell.x, cell.y)
        if labelled:
            axes.draw_x_labels(painter, cell.plot, style, cell.x)
        if cell.leftmost or not composition.shared:
            axes.draw_y_labels(painter, cell.plot, style, cell.y)
        if not composition.shared:
            _draw_axis_titles(painter, style, cell, area)
        if composition.panelled:
            left = area.left() if composition.shared else cell.corner.x()
            box = QRectF(left, cell.corner.y(), area.right() - left, style.body.line + 2)
            font = style.body if composition.shared else style.bold
            title = font.elided(style.words(composition.figures[position].title), box.width())
            font.write(painter, box, [title], CENTRE if composition.shared else LEFT, style.ink)
    if layout.cells:
        first, last = layout.cells[0].plot.area, layout.cells[-1].plot.area
        if composition.shared:
            whole = first.united(last).united(layout.cells[composition.columns - 1].plot.area)
            _draw_axis_titles(painter, style, layout.cells[0], whole, layout.bounds.width())


def _draw_axis_titles(painter: QPainter, style: Style, cell: PlotFrame, area: QRectF, room: float = 0.0) -> None:
    font, figure = style.body, cell.plot.figure
    lines = font.wrapped(style.words(figure.x.label), room or area.width() + cell.margins.beside.right, 2)
    width = font.widest(lines)
    left = min(area.center().x() - width / 2, area.right() + style.em - width)
    box = QRectF(
        max(left, EDGE),
        area.bottom() + cell.x.depth + cell.margins.below.before_label + 4,
        width,
        len(lines) * font.line,
    )
    font.write(painter, box, lines, CENTRE, style.ink)
    room_beside = area.left() - cell.corner.x() - cell.y.depth
    lines = font.wrapped(
        style.words(figure.y.label), area.height() + 2 * style.em, min(max(int(room_beside / font.line), 1), 3)
    )
    with QPainterStateGuard(painter):
        # It keeps near the ticks where a table under the axis has widened the margin.
        left = max(cell.corner.x(), area.left() - cell.y.depth - len(lines) * font.line - 12)
        painter.translate(left + len(lines) * font.line / 2, area.center().y())
        painter.rotate(-90)
        font.write(painter, QRectF(), lines, CENTRE, style.ink)
