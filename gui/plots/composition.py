"""The layout of a figure or of a grid of panels: where each plot, title and legend stands."""

import math
from collections.abc import Sequence, Set
from dataclasses import dataclass, replace

from PySide6.QtCore import QPointF, QRectF, QSizeF

from analysis.core.memory import cached_property
from analysis.reports.figure_edits import Drawing, figures_of
from analysis.results.figure import Figure, Panels
from gui.plots import axes
from gui.plots.legend import Legend, legend_entries, without
from gui.plots.margins import TICK_LABEL_SHARE, Margins
from gui.plots.room import Room
from gui.plots.scale import WHOLE, Plot, Scale, Span, Zoom, extent, zoomed
from gui.plots.style import Style

EDGE = 4.0


@dataclass(frozen=True)
class PlotFrame:
    plot: Plot
    x: axes.Labels
    y: axes.Labels
    legend: Legend
    margins: Margins
    # The top left corner of the room that the panel has.
    corner: QPointF
    leftmost: bool
    lowest: bool


@dataclass(frozen=True)
class Arrangement:
    cells: list[PlotFrame]
    # The legend of all panels, where they have the same.
    legend: Legend
    bounds: QRectF

    @property
    def legends(self) -> list[Legend]:
        return [self.legend, *(cell.legend for cell in self.cells)]


class Composition:
    def __init__(self, drawing: Drawing, style: Style, hidden: Set[str] = frozenset()) -> None:
        """The `hidden` series keep their place in the legend and on the axes."""
        self.style = style
        self.figures = figures_of(drawing)
        self._shown = [without(figure, hidden, style) for figure in self.figures]
        self._legend_place = self.figures[0].look.legend if self.figures else "none"
        self.panelled = isinstance(drawing, Panels) and (drawing.shared_axes or len(self.figures) > 1)
        self.shared = not isinstance(drawing, Panels) or drawing.shared_axes
        self.columns = max(1, min(drawing.columns, len(self.figures))) if isinstance(drawing, Panels) else 1
        self.rows = math.ceil(len(self.figures) / self.columns)
        self._measured: tuple[float, list[Margins]] | None = None

    def _margins(self, width: float) -> list[Margins]:
        """Those of each figure, in a drawing of this width."""
        if self._measured is None or self._measured[0] != width:
            cell = (width - 2 * EDGE) / self.columns
            self._measured = width, [Margins(figure, self.style, cell) for figure in self.figures]
        return self._measured[1]

    @cached_property
    def extents(self) -> list[tuple[Span, Span]]:
        if self.shared and self.figures:
            return [(extent(self.figures, "x"), extent(self.figures, "y"))] * len(self.figures)
        return [(extent([figure], "x"), extent([figure], "y")) for figure in self.figures]

    @cached_property
    def _one_legend(self) -> bool:
        legends = (legend_entries([figure], self.style).items() for figure in self.figures)
        looks = {
            tuple((name, type(one.layer), one.style.colour(one.colour).name()) for name, drawn in each for one in drawn)
            for each in legends
        }
        return self.shared or len(looks) == 1

    def _legend(self, width: float, figures: Sequence[Figure]) -> Legend:
        upright = self._legend_place in ("right", "inside")
        return Legend(
            legend_entries(figures, self.style), self.style, width * (0.45 if upright else 1), upright=upright
        )

    def height_for(self, width: float) -> float:
        """The height at which the figure reads best."""
        em, shared_rows = self.style.em, self.rows if self.panelled and self.shared else 0
        legend = self._legend(width - 2 * EDGE, self.figures).height * (self._legend_place in ("above", "below"))
        each = [margins.height(shared_rows) for margins in self._margins(width)]
        heights = (max(each[start : start + self.columns]) for start in range(0, len(each), self.columns))
        return legend + sum(heights) + (3 * em if shared_rows else 2.5 * em * self.rows * self.panelled)

    def arrange(self, size: QSizeF, zooms: Sequence[Zoom] = ()) -> Arrangement:
        bounds = QRectF(EDGE, EDGE, size.width() - 2 * EDGE, size.height() - 2 * EDGE)
        legend = self._legend(bounds.width(), self.figures if self._one_legend else ())
        sides = {
            "above": (0, legend.height, 0, 0),
            "below": (0, 0, 0, -legend.height),
            "right": (0, 0, -legend.width, 0),
        }
        inner = bounds.adjusted(*sides.get(self._legend_place, (0, 0, 0, 0)))
        margins = self._margins(inner.width() + 2 * EDGE)
        spans = [
            (zoomed(x, zoom[0]), zoomed(y, zoom[1]))
            for (x, y), zoom in zip(self.extents, zooms or [WHOLE] * len(self.figures), strict=True)
        ]
        # Ticks depend on the room that the plots have, and that room on the ticks: a second pass settles both.
        guess = QSizeF(bounds.width() / self.columns * 0.8, bounds.height() / max(self.rows, 1) * 0.8)
        sizes, cells = [guess] * len(self.figures), []
        for _ in range(2 if self.figures else 0):
            labels = self._labels(spans, sizes, TICK_LABEL_SHARE * bounds.width() / self.columns)
            cells = self._cells(inner, spans, labels, margins, sizes[0].height() * (self.rows if self.shared else 1))
            sizes = [cell.plot.area.size() for cell in cells]
        return Arrangement(self._with_legend(cells, legend, bounds) if cells else cells, legend, bounds)

    def _with_legend(self, cells: list[PlotFrame], legend: Legend, bounds: QRectF) -> list[PlotFrame]:
        """Give the legend its place, which labels must then avoid if it is inside the plot."""
        first, last = cells[0].plot.area, cells[-1].plot.area
        if self._legend_place == "right":
            right = cells[self.columns - 1].plot.area.right() + cells[0].margins.beside.right + self.style.em
            legend.corner = QPointF(min(right, bounds.right() - legend.width), first.top())
        elif self._legend_place == "inside" and legend.height:
            whole = replace(cells[0].plot, figure=self.figures[0])
            box = Room(whole).corner(legend.width, legend.height, self.style.em / 2)
            legend.corner = box.topLeft()
            return [replace(cells[0], plot=replace(cells[0].plot, taken=(box,))), *cells[1:]]
        else:
            # It starts with the plots or, if it is wider than they are, is centred on them.
            centred = first.united(last).center().x() - legend.width / 2
            start = centred if self._legend_place == "below" else min(first.left(), centred)
            top = bounds.bottom() - legend.height + 6 if self._legend_place == "below" else bounds.top()
            legend.corner = QPointF(max(min(start, bounds.right() - legend.width), bounds.left()), top)
        return cells

    def _labels(
        self, spans: list[tuple[Span, Span]], sizes: list[QSizeF], widest: float
    ) -> list[tuple[axes.Labels, axes.Labels]]:
        labels = [
            (
                axes.x_labels(Scale(figure.x, x, (0, size.width())), self.style),
                axes.Labels([], 0)
                if figure.beside
                else axes.y_labels(Scale(figure.y, y, (0, size.height())), self.style, widest),
            )
            for figure, (x, y), size in zip(self.figures[: 1 if self.shared else None], spans, sizes, strict=False)
        ]
        return labels * len(self.figures) if self.shared else labels

    def _title_room(self, text: str, length: float) -> float:
        return len(self.style.body.wrapped(text, length, 2)) * self.style.body.line + 5 if text else 0.0

    def _left_margin(
        self, column: int, labels: list[tuple[axes.Labels, axes.Labels]], margins: list[Margins], height: float
    ) -> float:
        """`height` is about that of the axis, along which its title must fit."""
        if self.shared and column:
            return 0.0
        font, chosen = self.style.body, slice(column, None, self.columns)
        titles = [self.style.words(figure.y.label) for figure in self.figures[chosen] if figure.y.label]
        lines = max((len(font.wrapped(title, height + self.style.em, 3)) for title in titles), default=0)
        # Whole steps keep the plot still while it is dragged and its labels change.
        depth = math.ceil(max(y.depth for _, y in labels[chosen]) / 8) * 8
        return max(depth + (lines * font.line + 4 if lines else 0), *(each.below.names for each in margins[chosen]))

    def _cells(
        self,
        bounds: QRectF,
        spans: list[tuple[Span, Span]],
        labels: list[tuple[axes.Labels, axes.Labels]],
        margins: list[Margins],
        axis_height: float,
    ) -> list[PlotFrame]:
        style, count, columns = self.style, len(self.figures), self.columns
        right = style.em * (1.2 if self.shared else 1.6)
        lefts = [self._left_margin(column, labels, margins, axis_height) for column in range(columns)]
        width = max((bounds.width() - sum(lefts)) / columns - right, 10.0)
        legends = [
            Legend({} if self._one_legend else legend_entries([figure], style), style, width + right)
            for figure in self.figures
        ]
        heading = style.body.line + 4 if self.panelled else style.em / 2
        rows = [range(start, min(start + columns, count)) for start in range(0, count, columns)]
        tops = [heading + max(legends[index].height + margins[index].above for index in row) for row in rows]
        bottoms = [
            self._bottom_margin(row, labels, bounds.width() if self.shared else width)
            + max(margins[index].below.height for index in row)
            for row in rows
        ]
        # Panels on the same axes are equally tall; the others share the height as they need it.
        needs = [
            1.0 if self.shared else max(margins[index].plot_height(0) - 4 * style.em for index in row) for row in rows
        ]
        heights = [max((bounds.height() - sum(tops) - sum(bottoms)) * need / sum(needs), 10.0) for need in needs]
        cells, y = [], bounds.top()
        for row, top, height, bottom in zip(rows, tops, heights, bottoms, strict=True):
            x = bounds.left()
            for index, left in zip(row, lefts, strict=False):
                figure = self._shown[index]
                across, up = (min(width, height),) * 2 if figure.square else (width, height)
                shift = (width - across) / 2 if columns == 1 else 0.0
                # On half pixels, axis lines are sharp.
                area = QRectF(int(x + left + shift) + 0.5, int(y + top) + 0.5, int(across), int(up))
                if figure.beside:
                    # Its table takes the margins too.
                    beside = margins[index].beside
                    area.adjust(int(beside.left - left), 0, int(right - beside.right), 0)
                legends[index].corner = area.topLeft() - QPointF(0, margins[index].above + legends[index].height)
                plot, corner = Plot.within(area, figure, *spans[index]), QPointF(x + shift, y)
                cells.append(
                    PlotFrame(
                        plot,
                        *labels[index],
                        legends[index],
                        margins[index],
                        corner,
                        index == row[0],
                        index + columns >= count,
                    )
                )
                x += left + width + right
            y += top + height + bottom
        return cells

    def _bottom_margin(self, row: range, labels: list[tuple[axes.Labels, axes.Labels]], length: float) -> float:
        last, count = row[-1] == len(self.figures) - 1, len(self.figures)
        ticks = max(labels[index][0].depth for index in row)
        if self.shared and not last:
            return ticks if row[-1] + self.columns >= count else axes.GAP
        title = max(self._title_room(self.style.words(self.figures[index].x.label), length) for index in row)
        return ticks + title + (0 if last else self.style.em)
