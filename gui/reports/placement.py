"""The list of a manuscript's parts, each with its switch: main text, appendix or out."""

from collections.abc import Sequence

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, QRect, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QPainterStateGuard
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTreeWidget, QTreeWidgetItem

from analysis.core.text import Text, msg, render, tr
from analysis.reports.places import PLACES, WHOLE, ReportPart
from analysis.reports.settings import Place
from analysis.results.result import Sentences
from analysis.results.table import ResultTable
from gui.widgets.layouts import em
from gui.widgets.messages import tooltip
from gui.widgets.theme import colours

# An analysis's id, or a setting's name; then its title, its place, and its parts.
Entry = tuple[str, Text, Place, Sequence[ReportPart]]
KEYS, CHOSEN = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_ORDER = list(PLACES)


class _Radio(QStyledItemDelegate):
    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        return super().sizeHint(option, index) + QSize(0, 8)

    def paint(
        self, painter: QPainter, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().paint(painter, option, index)
        if (chosen := index.data(CHOSEN)) is None:
            return
        ring = QRect(0, 0, *[option.fontMetrics.height() * 3 // 4] * 2)
        ring.moveCenter(option.rect.center())
        with QPainterStateGuard(painter):
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(colours().ink if chosen else colours().muted)
            painter.drawEllipse(ring)
            if chosen:
                painter.setBrush(colours().ink)
                painter.drawEllipse(ring.adjusted(3, 3, -3, -3))


class Placement(QTreeWidget):
    # An entry's id, the key of its part, and the new place.
    moved = Signal(str, str, str)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("What goes where"))
        self.setAccessibleDescription(tr("Space moves the selected part to the next place."))
        self.setHeaderLabels(["", *map(render, PLACES.values())])
        self.setItemDelegate(_Radio(self))
        self.setUniformRowHeights(True)
        self.setExpandsOnDoubleClick(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(em(self, 8))
        header = self.header()
        header.setStretchLastSection(False)
        header.setSectionsMovable(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.itemClicked.connect(self._choose)

    def show_entries(self, entries: Sequence[Entry]) -> None:
        """Rows are reused, so that what is unfolded and selected stays so."""
        root = self.invisibleRootItem()
        for item, (identity, title, place, parts) in zip(_children(root, len(entries)), entries, strict=True):
            _fill(item, identity, WHOLE, title, place)
            for child, part in zip(_children(item, len(parts)), parts, strict=True):
                _fill(child, identity, part.key, _named(part), part.place)

    def _choose(self, item: QTreeWidgetItem, column: int) -> None:
        if column:
            self.moved.emit(*item.data(0, KEYS), _ORDER[column - 1])

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and (item := self.currentItem()):
            now = next(column for column in range(1, len(_ORDER) + 1) if item.data(column, CHOSEN))
            self._choose(item, now % len(_ORDER) + 1)
        else:
            super().keyPressEvent(event)


def _children(parent: QTreeWidgetItem, count: int) -> list[QTreeWidgetItem]:
    """`count` rows in view. Spare ones are hidden: PySide does not cope with rows that Qt deletes."""
    rows = [parent.child(at) or QTreeWidgetItem(parent) for at in range(max(count, parent.childCount()))]
    for at, row in enumerate(rows):
        row.setHidden(at >= count)
    return rows[:count]


def _fill(item: QTreeWidgetItem, identity: str, key: str, title: Text, place: Place) -> None:
    item.setText(0, render(title))
    item.setToolTip(0, tooltip(title))
    item.setData(0, KEYS, (identity, key))
    spoken = render(msg("{name}: {value}", name=title, value=PLACES[place]))
    item.setData(0, Qt.ItemDataRole.AccessibleTextRole, spoken)
    for column, each in enumerate(_ORDER, 1):
        item.setData(column, CHOSEN, each == place)


def _named(part: ReportPart) -> Text:
    if part.block is None:
        return part.title
    if isinstance(part.block, Sentences):
        return msg("Text: {title}", title=part.title)
    return (
        msg("Table: {title}", title=part.title)
        if isinstance(part.block, ResultTable)
        else msg("Figure: {title}", title=part.title)
    )
