"""The pointer and the keyboard on a figure: hovering, selecting, hiding series and moving handles."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QApplication, QWidget

from analysis.reports.figure_edits import Drawing
from analysis.results.figure import Array, Handle
from gui.plots import handles
from gui.plots.hover import Hover
from gui.plots.picking import pick
from gui.plots.scale import Plot
from gui.plots.selection import Highlight, rows_within
from gui.plots.style import faded
from gui.plots.surface import Surface

Key = Qt.Key
_HANDLE_STEPS = {Key.Key_Left: -1, Key.Key_Right: 1, Key.Key_PageDown: -10, Key.Key_PageUp: 10}
_PANS = {Key.Key_Left: (-0.1, 0.0), Key.Key_Right: (0.1, 0.0), Key.Key_Up: (0.0, 0.1), Key.Key_Down: (0.0, -0.1)}


@dataclass(frozen=True)
class _Grip:
    """A handle, known by what stays the same when the figure is computed again."""

    panel: int
    option: str


class Canvas(Surface):
    rows_clicked = Signal(object)
    option_dragged = Signal(str, float)

    def __init__(self, drawing: Drawing, parent: QWidget | None = None) -> None:
        self.hover: Hover | None = None
        self._pressed_at: QPointF | None = None
        self._dragged: _Grip | None = None
        self._last_moved: _Grip | None = None
        # Handles follow the user at once; the figure catches up when its analysis has run.
        self._moved_to: dict[str, float] = {}
        self._selected: Array = np.empty(0, np.intp)
        self._marked: list[Highlight] | None = None
        # The box that a drag with Control draws around the points to select.
        self._lasso: QRectF | None = None
        super().__init__(drawing, parent)

    def mark(self, grid_rows: Array) -> None:
        self._selected, self._marked = grid_rows, None
        self.viewport().update()

    @property
    def marked(self) -> list[Highlight]:
        if self._marked is None:
            self._marked = [Highlight(plot, self._selected, self.ink) for plot in self.plots if len(self._selected)]
        return self._marked

    def _series_at(self, pointer: QPointF) -> str | None:
        boxes = (each for legend in self.arranged.legends for each in legend.boxes.items())
        return next((name for name, box in boxes if box.contains(pointer)), None)

    def set_drawing(self, drawing: Drawing) -> None:
        self.hover = None
        if self._dragged is None:
            self._moved_to.clear()
        super().set_drawing(drawing)

    def _handles(self) -> dict[_Grip, tuple[Plot, Handle]]:
        return {
            _Grip(panel, handle.option): (plot, handle)
            for panel, plot in enumerate(self.plots)
            for handle in handles.handles_of(plot)
        }

    def _value(self, handle: Handle) -> float:
        return self._moved_to.get(handle.option, handle.value)

    def _grip_at(self, pointer: QPointF) -> _Grip | None:
        plot = self.plot_at(pointer)
        within = ((grip, handle) for grip, (owner, handle) in self._handles().items() if owner is plot)
        return next(
            (grip for grip, handle in within if plot and handles.is_under(plot, handle, self._value(handle), pointer)),
            None,
        )

    def _keyboard_grip(self) -> _Grip | None:
        grips = self._handles()
        return self._last_moved if self._last_moved in grips else next(iter(grips), None)

    def _move(self, handle: Handle, value: float) -> None:
        if value != self._value(handle):
            self._moved_to[handle.option] = value
            self.viewport().update()
            self.option_dragged.emit(handle.option, value)

    def drawForeground(self, painter: QPainter, exposed: QRectF | QRect) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        for marked in self.marked:
            marked.draw(painter)
        for legend in self.arranged.legends:
            legend.draw(painter, self.hidden)
        if self._lasso is not None:
            painter.setPen(self.ink.pen(self.ink.ink, 1, "dashed"))
            painter.setBrush(faded(self.ink.highlight, 0.2))
            painter.drawRect(self._lasso)
        focused = self._keyboard_grip() if self.hasFocus() else None
        for grip, (plot, handle) in self._handles().items():
            handles.draw_handle(painter, plot, handle, self._value(handle), self.ink, grip == focused)
        if self.hover is not None:
            self.hover.draw(painter, self.arranged.bounds)
        if (
            self.hasFocus()
            and focused is None
            and self.window().testAttribute(Qt.WidgetAttribute.WA_KeyboardFocusChange)
        ):
            painter.setPen(self.ink.pen(self.ink.colour(0)))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(QRectF(self.viewport().rect()).adjusted(0.5, 0.5, -0.5, -0.5), 4, 4)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        self._show_hover(None)
        if (name := self._series_at(event.position())) is not None:
            self.toggle_series(name)
            return
        self._dragged = self._grip_at(event.position())
        if self._dragged is not None:
            self._last_moved = self._dragged
            return
        self._pressed_at = event.position()
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._lasso = QRectF(event.position(), event.position())
            return
        self.drag_draws_box(bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        super().mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        pointer = event.position()
        if self._dragged is not None:
            if found := self._handles().get(self._dragged):
                self._move(found[1], handles.value_under(*found, pointer))
        elif event.buttons():
            start = self._pressed_at
            if start is not None and (pointer - start).manhattanLength() >= QApplication.startDragDistance():
                self._pressed_at = None
            if self._lasso is None:
                super().mouseMoveEvent(event)
            else:
                self._lasso.setBottomRight(pointer)
                self.viewport().update()
        else:
            self._point_at(pointer)

    def _point_at(self, pointer: QPointF) -> None:
        plot, grip = self.plot_at(pointer), self._grip_at(pointer)
        hit = pick(plot, pointer) if plot and not grip else None
        self._show_hover(Hover(plot, hit, pointer, self.ink) if plot and hit else None)
        clickable = (hit and hit.layer.members) or self._series_at(pointer) is not None
        shape = Qt.CursorShape.PointingHandCursor if clickable else Qt.CursorShape.ArrowCursor
        self.viewport().setCursor(Qt.CursorShape.SizeHorCursor if grip else shape)

    def _show_hover(self, hover: Hover | None) -> None:
        if hover is not self.hover:
            self.hover = hover
            self.viewport().update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        clicked, self._pressed_at, self._dragged = self._pressed_at, None, None
        lasso, self._lasso = self._lasso, None
        super().mouseReleaseEvent(event)
        if clicked is not None:
            self._select_at(clicked, adding=lasso is not None)
        elif lasso is not None:
            self.rows_clicked.emit(np.unique(np.hstack([rows_within(plot, lasso.normalized()) for plot in self.plots])))
            self.viewport().update()

    def _select_at(self, pointer: QPointF, *, adding: bool) -> None:
        plot = self.plot_at(pointer)
        hit = pick(plot, pointer) if plot else None
        rows = hit.grid_rows() if hit else None
        if rows is not None:
            self.rows_clicked.emit(np.setxor1d(self._selected, rows) if adding else rows)
        elif plot and not adding and len(self._selected):
            self.rows_clicked.emit(self._selected[:0])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (name := self._series_at(event.position())) is not None:
            self.toggle_series(name)
        else:
            self.reset_zoom()

    def leaveEvent(self, event: QEvent) -> None:
        self._show_hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, grip = Key(event.key()), self._keyboard_grip()
        if grip is not None and key in _HANDLE_STEPS:
            plot, handle = self._handles()[grip]
            self._move(handle, handles.value_stepped(plot, handle, self._value(handle), _HANDLE_STEPS[key]))
        elif key in _PANS and self.is_zoomed:
            self.pan_by(*_PANS[key])
        else:
            event.ignore()

    def _invalidate(self) -> None:
        self.hover = self._marked = None
        super()._invalidate()
