"""The widget on which a figure is painted, panned and zoomed."""

import time
from collections.abc import Callable

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, QSize, QSizeF, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QPainter, QResizeEvent, QWheelEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from analysis.core.journals import notation
from analysis.core.text import current_language
from analysis.reports.figure_edits import Drawing, figures_of
from gui.plots.composition import Arrangement, Composition
from gui.plots.frames import draw_frames
from gui.plots.legend import legend_entries
from gui.plots.raster import Raster
from gui.plots.scale import WHOLE, Plot, Zoom
from gui.plots.style import Style
from gui.widgets import theme

# The processor time that one repaint may spend on the data; the rest waits for the next.
SLICE_SECONDS = 0.01
# Qt's QWIDGETSIZE_MAX, which PySide does not give.
UNBOUNDED = 2**24 - 1


class Surface(pg.GraphicsView):
    """A pyqtgraph view box lies over each plot. Its range is the share of the plot's extent that is in view."""

    zoom_changed = Signal()

    def __init__(self, drawing: Drawing, parent: QWidget | None = None) -> None:
        self._layout: Arrangement | None = None
        self._framed: QImage | None = None
        self._boxes: list[pg.ViewBox] = []
        self._rasters: list[Raster] = []
        self.composition: Composition | None = None
        # The names of the series that the user has hidden by clicking the legend.
        self.hidden: set[str] = set()
        self._fills = False
        self._journal = "standard"
        super().__init__(parent, background=None)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setStyleSheet("QGraphicsView { border: none; }")
        self.finished = False
        self._resume = QTimer(self, singleShot=True, interval=0)
        self._resume.timeout.connect(self._continue)
        self._drawing = drawing
        self.ink = Style.for_screen(self.font(), self.language)
        self.set_drawing(drawing)
        theme.changed.connect(self._restyle)

    def set_drawing(self, drawing: Drawing) -> None:
        self.hidden &= legend_entries(figures_of(drawing), self.ink).keys()
        before, self._drawing, self.composition = self.composition, drawing, Composition(drawing, self.ink, self.hidden)
        if len(self._boxes) != len(self.composition.figures):
            self._make_boxes(len(self.composition.figures))
        elif before and self.is_zoomed and before.extents != self.composition.extents:
            self.reset_zoom()
        self._fit_height()
        self._invalidate()

    def _make_boxes(self, count: int) -> None:
        for box in self._boxes:
            self.scene().removeItem(box)
        self._boxes = [pg.ViewBox(enableMenu=False, defaultPadding=0.0) for _ in range(count)]
        self._rasters = [Raster() for _ in range(count)]
        for box in self._boxes:
            box.setRange(xRange=WHOLE[0], yRange=WHOLE[1])
            box.setLimits(xMin=-1, xMax=2, yMin=-1, yMax=2, minXRange=1e-4, minYRange=1e-4)
            box.sigRangeChangedManually.connect(self._moved)
            self.scene().addItem(box)

    @property
    def language(self) -> str:
        return notation(current_language(), self._journal)

    def set_journal(self, journal: str) -> None:
        if journal != self._journal:
            self._journal = journal
            self._restyle()

    def _restyle(self) -> None:
        self.ink = Style.for_screen(self.font(), self.language)
        self.set_drawing(self._drawing)

    def toggle_series(self, name: str) -> None:
        self.hidden ^= {name}
        self.set_drawing(self._drawing)

    def fill(self, fills: bool) -> None:
        """Take whatever height the layout gives, in place of the one at which the figure reads best."""
        self._fills = fills
        self.setSizePolicy(
            QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding if fills else QSizePolicy.Policy.Fixed
        )
        self.setMinimumHeight(round(10 * self.ink.em))
        self.setMaximumHeight(UNBOUNDED)
        self._fit_height()

    def _fit_height(self) -> None:
        if self.composition is not None and not self._fills:
            self.setFixedHeight(round(self.composition.height_for(self.width())))

    def _invalidate(self) -> None:
        self._layout = self._framed = None
        self.finished = False
        self.viewport().update()

    @property
    def zooms(self) -> list[Zoom]:
        return [(tuple(x), tuple(y)) for x, y in (box.viewRange() for box in self._boxes)]

    @property
    def is_zoomed(self) -> bool:
        return any(zoom != WHOLE for zoom in self.zooms)

    def _moved(self) -> None:
        """Panels that share their axes move together."""
        if self.composition is not None and self.composition.shared:
            x, y = self._boxes[self._boxes.index(self.sender())].viewRange()
            for box in self._boxes:
                box.setRange(xRange=x, yRange=y)
        self._invalidate()
        self.zoom_changed.emit()

    def reset_zoom(self) -> None:
        self._change_zoom(lambda box: box.setRange(xRange=WHOLE[0], yRange=WHOLE[1]))

    def zoom_by(self, factor: float) -> None:
        self._change_zoom(lambda box: box.scaleBy((1 / factor, 1 / factor)))

    def pan_by(self, x: float, y: float) -> None:
        """Move by these shares of the view."""
        self._change_zoom(lambda box: box.translateBy(x=x * box.viewRect().width(), y=y * box.viewRect().height()))

    def _change_zoom(self, change: Callable[[pg.ViewBox], None]) -> None:
        for box in self._boxes:
            change(box)
        self._invalidate()
        self.zoom_changed.emit()

    def drag_draws_box(self, drawn: bool) -> None:
        for box in self._boxes:
            box.setMouseMode(box.RectMode if drawn else box.PanMode)

    @property
    def arranged(self) -> Arrangement:
        assert self.composition is not None
        if self._layout is None:
            self._layout = self.composition.arrange(QSizeF(self.viewport().size()), self.zooms)
            for box, cell in zip(self._boxes, self._layout.cells, strict=True):
                if box.geometry() != cell.plot.area:
                    box.setGeometry(cell.plot.area)
                    box.updateMatrix()
        return self._layout

    @property
    def plots(self) -> list[Plot]:
        return [cell.plot for cell in self.arranged.cells]

    def plot_at(self, pointer: QPointF) -> Plot | None:
        return next((plot for plot in self.plots if plot.area.adjusted(-6, -6, 6, 6).contains(pointer)), None)

    def drawBackground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        painter.drawImage(0, 0, self._frames())
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if not self._resume.isActive():
            self._advance()
        for plot, raster in zip(self.plots, self._rasters, strict=True):
            raster.show(painter, plot)

    def _frames(self) -> QImage:
        """Axes and labels are drawn once for each layout, since a new result moves and repaints a figure many times."""
        assert self.composition is not None
        density = self.devicePixelRatioF()
        if self._framed is None or self._framed.devicePixelRatio() != density:
            self._framed = QImage((self.viewport().size() + QSize(1, 1)) * density, QImage.Format.Format_RGB32)
            self._framed.setDevicePixelRatio(density)
            self._framed.fill(self.ink.paper)
            with QPainter(self._framed) as painter:
                painter.setRenderHint(QPainter.RenderHint.Antialiasing)
                draw_frames(painter, self.composition, self.arranged)
        return self._framed

    def _advance(self) -> None:
        deadline, density = time.thread_time() + SLICE_SECONDS, self.devicePixelRatioF()
        pairs = zip(self.plots, self._rasters, strict=True)
        self.finished = all(raster.advance(plot, self.ink, density, deadline) for plot, raster in pairs)
        if not self.finished:
            self._resume.start()

    def _continue(self) -> None:
        """Draw on between repaints, and repaint once there is all to show."""
        self._advance()
        if self.finished:
            self.viewport().update()

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        self._invalidate()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        # Not within `resizeEvent`: Qt would ignore the second resize, and leave the scene out of place in the widget.
        if event.type() == QEvent.Type.Resize:
            self._fit_height()
            # While a widget is first shown, Qt drops that second resize, and the viewport would keep its old height.
            self.setViewportMargins(0, 0, 0, 0)
        return handled

    def wheelEvent(self, event: QWheelEvent) -> None:
        """The wheel alone scrolls the page."""
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            event.accept()
        else:
            event.ignore()

    def sizeHint(self) -> QSize:
        return QSize(round(32 * self.ink.em), self.minimumHeight())

    def minimumSizeHint(self) -> QSize:
        return QSize(round(18 * self.ink.em), self.minimumHeight())
