"""A list of variables or terms that can be dragged to another such list."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import (
    QItemSelection,
    QMimeData,
    QSize,
    QStringListModel,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QDrag,
    QDragEnterEvent,
    QDragMoveEvent,
    QDropEvent,
    QKeyEvent,
    QPainter,
    QPainterStateGuard,
    QPaintEvent,
)
from PySide6.QtWidgets import QAbstractItemView, QListView, QStyledItemDelegate, QStyleOptionViewItem

from analysis.core.options import Term
from gui.widgets.buttons import ENTER
from gui.widgets.layouts import Index, em
from gui.widgets.messages import tooltip
from gui.widgets.theme import colours, icon

MIME_TYPE = "application/x-clinistat-terms"
Data = Qt.ItemDataRole


@dataclass(frozen=True)
class TermLook:
    icon: str
    name: str
    detail: str = ""


class _Model(QStringListModel):
    """Its strings only count the rows: each layout asks for the count once a row, which is slow in Python."""

    def __init__(self, parent: QListView, look: Callable[[Term], TermLook]) -> None:
        super().__init__(parent)
        self.terms: Sequence[Term] = ()
        self.look = look
        self.looks: dict[Term, TermLook] = {}

    def look_at(self, index: Index) -> TermLook:
        term = self.terms[index.row()]
        if term not in self.looks:
            self.looks[term] = self.look(term)
        return self.looks[term]

    def data(self, index: Index, role: int = Data.DisplayRole) -> Any:
        if role == Data.DisplayRole:
            return self.look_at(index).name
        if role == Data.DecorationRole:
            return icon(self.look_at(index).icon)
        if role == Data.AccessibleDescriptionRole:
            return self.look_at(index).detail
        if role == Data.ToolTipRole:
            return tooltip(f"{self.look_at(index).name}\n{self.look_at(index).detail}".strip())
        return None


class _Delegate(QStyledItemDelegate):
    """Writes an item's detail, muted, after its name."""

    def __init__(self, view: "TermList") -> None:
        super().__init__(view)
        self._view = view

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(1, self._view.row_height())

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        look, metrics = self._view.rows.look_at(index), self._view.fontMetrics()
        taken = self._view.iconSize().width() + metrics.horizontalAdvance(look.name) + 20
        area = option.rect.adjusted(taken, 0, -4, 0)
        if look.detail and area.width() > em(self._view, 2):
            with QPainterStateGuard(painter):
                painter.setPen(colours().muted)
                detail = metrics.elidedText(look.detail, Qt.TextElideMode.ElideRight, area.width())
                painter.drawText(area, Qt.AlignmentFlag.AlignVCenter, detail)


class TermList(QListView):
    # The terms, the field that they came from ("" for the list of variables), and the row that they fell on.
    dropped = Signal(object, str, int)
    entered_terms = Signal()
    delete_pressed = Signal()

    def __init__(self, field: str, name: str, look: Callable[[Term], TermLook]) -> None:
        super().__init__()
        self.field = field
        self.placeholder = ""
        self.rows = _Model(self, look)
        self.setModel(self.rows)
        self.setItemDelegate(_Delegate(self))
        self.setAccessibleName(name)
        self.setIconSize(QSize(em(self, 1), em(self, 1)))
        self.setUniformItemSizes(True)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setDragDropMode(QAbstractItemView.DragDropMode.DragDrop)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)

    def row_height(self) -> int:
        return em(self, 1) + 9

    def show_terms(self, terms: Sequence[Term]) -> None:
        drawn, self.rows.looks = self.rows.looks, {}
        if terms != self.rows.terms:
            selected = self.selected()
            self.selectionModel().clear()
            self.rows.terms = terms
            self.rows.setStringList([""] * len(terms))
            self.select(selected)
        elif terms and all(self.rows.look(term) == look for term, look in drawn.items()):
            self.rows.looks = drawn
            return
        self.viewport().update()

    def selected(self) -> list[Term]:
        return [self.rows.terms[at] for at in sorted(index.row() for index in self.selectedIndexes())]

    def select(self, terms: Sequence[Term]) -> None:
        model, wanted, selection = self.selectionModel(), set(terms), QItemSelection()
        for index in (self.rows.index(at) for at, term in enumerate(self.rows.terms) if term in wanted):
            selection.select(index, index)
        if not selection.isEmpty():
            model.setCurrentIndex(selection.indexes()[-1], model.SelectionFlag.NoUpdate)
        model.select(selection, model.SelectionFlag.ClearAndSelect)

    def dragged(self) -> QMimeData:
        data = QMimeData()
        data.setData(MIME_TYPE, json.dumps([self.field, self.selected()]).encode())
        return data

    def startDrag(self, actions: Qt.DropAction) -> None:
        drag = QDrag(self)
        drag.setMimeData(self.dragged())
        drag.setPixmap(self.viewport().grab(self.visualRect(self.currentIndex())))
        drag.exec(Qt.DropAction.CopyAction)

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        self.dragMoveEvent(event)

    def dragMoveEvent(self, event: QDragMoveEvent) -> None:
        # Another window's variables are another project's.
        source = event.source()
        foreign = isinstance(source, TermList) and source.window() is not self.window()
        event.setAccepted(event.mimeData().hasFormat(MIME_TYPE) and not foreign)

    def dropEvent(self, event: QDropEvent) -> None:
        field, terms = json.loads(bytes(event.mimeData().data(MIME_TYPE).data()))
        at = self.indexAt(event.position().toPoint()).row()
        event.accept()
        terms = [term if isinstance(term, str) else tuple(term) for term in terms]
        self.dropped.emit(terms, field, len(self.rows.terms) if at < 0 else at)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (*ENTER, Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            super().keyPressEvent(event)
            return
        if not self.selectedIndexes():
            self.setCurrentIndex(self.currentIndex())
        (self.entered_terms if event.key() in ENTER else self.delete_pressed).emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.rows.terms:
            painter = QPainter(self.viewport())
            painter.setPen(colours().muted)
            area = self.viewport().rect().adjusted(6, 4, -2, 0)
            fitted = self.fontMetrics().elidedText(self.placeholder, Qt.TextElideMode.ElideRight, area.width())
            can_wrap = self.height() >= 2 * self.row_height()
            painter.drawText(area, Qt.TextFlag.TextWordWrap, self.placeholder if can_wrap else fitted)
