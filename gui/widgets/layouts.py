"""Layouts, and the small containers that several parts of the window share."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cmp_to_key
from itertools import pairwise
from typing import TypeVar

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, QPoint, QRect, QSize, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QLayoutItem,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from analysis.core.text import Text
from gui.widgets.buttons import PushButton
from gui.widgets.messages import literal
from gui.widgets.theme import icon

LINE_HEIGHT = 1.3
DEEPEST_NESTING = 16
Box = TypeVar("Box", bound=QBoxLayout)
# In a row or a column, None is a stretch.
Part = QWidget | QLayout | None
Index = QModelIndex | QPersistentModelIndex


def column(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 6) -> QVBoxLayout:
    return _fill(QVBoxLayout(), parts, on, margin, spacing)


def row(*parts: Part, on: QWidget | None = None, margin: int = 0, spacing: int = 6) -> QHBoxLayout:
    return _fill(QHBoxLayout(), parts, on, margin, spacing)


def _fill(layout: Box, parts: tuple[Part, ...], on: QWidget | None, margin: int, spacing: int) -> Box:
    if on is not None:
        on.setLayout(layout)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def frame(role: str) -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    return widget


def picture(name: str, size: int) -> QLabel:
    widget = QLabel()
    widget.setPixmap(icon(name).pixmap(size, size))
    widget.setFixedSize(size, size)
    return widget


def em(widget: QWidget, count: float) -> int:
    """A length in lines of text, so that layouts grow with the type."""
    return round(widget.fontInfo().pixelSize() * LINE_HEIGHT * count)


def discard(widget: QWidget) -> None:
    """Leave the widget with its parent meanwhile, and let no stack or main window remove or replace it.

    PySide never frees a widget that has lost its parent and is then met by a search for children.
    """
    _hand_focus_outwards(widget)
    widget.hide()
    widget.deleteLater()


def _hand_focus_outwards(leaving: QWidget) -> None:
    """Qt would give it to the next widget made, which may be at the far end of the window."""
    if (focused := leaving.focusWidget()) and focused is leaving.window().focusWidget():
        around = leaving.parentWidget()
        while around and not around.focusPolicy() & Qt.FocusPolicy.TabFocus:
            around = around.parentWidget()
        if around:
            around.setFocus()


def children_of(widget: QWidget) -> list[QWidget]:
    """Use this rather than a layout's `itemAt` or `takeAt`.

    PySide is not told when Qt deletes a layout's item, and crashes once another object takes the item's address.
    """
    return widget.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)


def settle_layouts() -> None:
    """Left to itself, a change of size climbs one parent for each turn of the event loop, and each turn repaints."""
    for _ in range(DEEPEST_NESTING):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)


@contextmanager
def laid_out_once(layout: QLayout) -> Iterator[None]:
    """Showing a widget lays out all its siblings again, which is quadratic when there are hundreds to show."""
    holder = layout.parentWidget()
    outermost = (holder and holder.layout()) or layout
    outermost.setEnabled(False)
    try:
        yield
    finally:
        outermost.setEnabled(True)
        outermost.invalidate()


def refill(layout: QLayout, *widgets: QWidget) -> None:
    """Replace a layout's widgets. The new ones show at once, so that nothing jumps in between."""
    holder = layout.parentWidget()
    for old in children_of(holder) if holder else ():
        if layout.indexOf(old) >= 0:
            layout.removeWidget(old)
            if old not in widgets:
                discard(old)
    with laid_out_once(layout):
        for widget in widgets:
            layout.addWidget(widget)
            widget.show()


class Fold(QWidget):
    """A heading that shows or hides `body`."""

    def __init__(self, title: Text, body: QWidget, *, folded: bool = True, role: str = "fold") -> None:
        super().__init__()
        self.body = body
        self.heading = PushButton(literal(title))
        self.heading.setProperty("role", role)
        self.heading.setCheckable(True)
        self.heading.setMinimumWidth(1)
        column(self.heading, body, on=self)
        self.heading.setChecked(not folded)
        self.heading.toggled.connect(self._show_body)
        self._show_body(not folded)

    def _show_body(self, shown: bool) -> None:
        self.heading.setIcon(icon("down" if shown else "right"))
        self.body.setVisible(shown)


class ProjectUndo(QObject):
    """An event filter that keeps a text field from taking the keys of Undo, Redo and Export for itself."""

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() != QEvent.Type.ShortcutOverride or not isinstance(event, QKeyEvent):
            return False
        # On Linux, Ctrl+E also means the end of the line.
        is_export = event.key() == Qt.Key.Key_E and event.modifiers() == Qt.KeyboardModifier.ControlModifier
        return is_export or event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)


class TallScroll(QScrollArea):
    """Scrolls up and down, and asks for the width that its content needs."""

    def __init__(self, content: QWidget) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setWidget(content)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        # A scroll area already watches its content.
        if event.type() == QEvent.Type.LayoutRequest and (content := self.widget()):
            needed = content.minimumSizeHint().width() + self.verticalScrollBar().sizeHint().width()
            self.setMinimumWidth(min(needed, em(self, 24)))
        return super().eventFilter(watched, event)


class Enclosure(QWidget):
    """Keeps changes of layout to its content. A tab widget that hears of one repaints everything that it holds."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content, self._least = content, QSize(0, 0)
        content.setParent(self)

    def minimumSizeHint(self) -> QSize:
        return self._least

    def event(self, event: QEvent) -> bool:
        kind = event.type()
        if kind == QEvent.Type.Resize:
            self._content.resize(self.size())
        elif kind in (QEvent.Type.LayoutRequest, QEvent.Type.Show) and self._content.minimumSizeHint() != self._least:
            self._least = self._content.minimumSizeHint()
            self.updateGeometry()
        return super().event(event)


class FlowLayout(QLayout):
    """Widgets from left to right, on as many lines as they need."""

    def __init__(self) -> None:
        super().__init__()
        self._items: list[QLayoutItem] = []
        # By width. Qt asks dozens of times for each change of the page.
        self._heights: dict[int, int] = {}
        self.setContentsMargins(0, 0, 0, 0)
        self.setSpacing(6)

    def addItem(self, item: QLayoutItem) -> None:
        self._items.append(item)

    def count(self) -> int:
        return len(self._items)

    def itemAt(self, index: int) -> QLayoutItem | None:
        return self._items[index] if index < len(self._items) else None

    def takeAt(self, index: int) -> QLayoutItem | None:
        return self._items.pop(index) if index < len(self._items) else None

    def expandingDirections(self) -> Qt.Orientation:
        return Qt.Orientation(0)

    def hasHeightForWidth(self) -> bool:
        return True

    def heightForWidth(self, width: int) -> int:
        if width not in self._heights:
            self._heights[width] = max((place.bottom() + 1 for place in self._places(width)), default=0)
        return self._heights[width]

    def invalidate(self) -> None:
        self._heights = {}
        super().invalidate()

    def sizeHint(self) -> QSize:
        return QSize(0, 0)

    def setGeometry(self, area: QRect) -> None:
        super().setGeometry(area)
        for item, place in zip(self._items, self._places(area.width()), strict=True):
            item.setGeometry(place.translated(area.topLeft()))

    def _places(self, width: int) -> Iterator[QRect]:
        left = top = bottom = 0
        for item in self._items:
            size = item.sizeHint().boundedTo(QSize(width, item.sizeHint().height()))
            if left and left + size.width() > width:
                left, top = 0, bottom + self.spacing()
            yield QRect(QPoint(left, top), size)
            left, bottom = left + size.width() + self.spacing(), max(bottom, top + size.height())


def tab_in_reading_order(root: QWidget) -> None:
    """Qt tabs through widgets in the order in which they were made, which is wrong for those made on demand."""
    stops = (widget for widget in _reading_order(root) if widget.focusPolicy() & Qt.FocusPolicy.TabFocus)
    for first, second in pairwise(stop for stop in stops if not stop.focusProxy()):
        QWidget.setTabOrder(first, second)


def _reading_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    shown = (child for child in children_of(widget) if child.isVisible() and not child.isWindow())
    for child in sorted(shown, key=cmp_to_key(_comes_after)):
        yield from _reading_order(child)


def _comes_after(first: QWidget, second: QWidget) -> int:
    side_by_side = first.y() < second.y() + second.height() and second.y() < first.y() + first.height()
    return first.x() - second.x() if side_by_side else first.y() - second.y()
